//! Triangulates polygons.

use glam::{DVec2, DVec3};

/// Returns the unit normal by Newell's method, which suits concave and non-planar polygons, or zero if there is no
/// area.
pub(crate) fn normal(points: &[DVec3]) -> DVec3 {
    points.windows(2).map(|edge| (edge[0] - points[0]).cross(edge[1] - points[0])).sum::<DVec3>().normalize_or_zero()
}

/// Emits a fan from the first corner, as other readers do. If a triangle would face backwards, ear clipping is used.
pub(crate) fn triangulate(points: &[DVec3], normal: DVec3, mut emit: impl FnMut([usize; 3])) {
    let fan = (2..points.len()).map(|last| [0, last - 1, last]);
    let opposes = |[a, b, c]: [usize; 3]| (points[b] - points[a]).cross(points[c] - points[a]).dot(normal) < 0.0;
    if !fan.clone().any(opposes) {
        return fan.for_each(emit);
    }
    let (right, up) = normal.any_orthonormal_pair();
    let at = |corner: usize| DVec2::from([right, up].map(|axis| axis.dot(points[corner] - points[0])));
    let mut corners = Vec::new();
    earcut::Earcut::new().earcut((0..points.len()).map(|corner| at(corner).to_array()), &[], &mut corners);
    if corners.is_empty() {
        return fan.for_each(emit);
    }
    for &[a, b, c] in corners.as_chunks().0 {
        emit(if (at(b) - at(a)).perp_dot(at(c) - at(a)) < 0.0 { [a, c, b] } else { [a, b, c] });
    }
}
