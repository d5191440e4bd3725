//! Triangle lists and the little geometry that several algorithms share.

/// The vertices of a triangle, in winding order.
pub(crate) type Triangle = [u32; 3];

/// Stands for no vertex, corner or triangle.
pub(crate) const NONE: u32 = u32::MAX;

pub(crate) fn triangles(indices: &[u32]) -> &[Triangle] {
    check_length(indices);
    indices.as_chunks().0
}

pub(crate) fn triangles_mut(indices: &mut [u32]) -> &mut [Triangle] {
    check_length(indices);
    indices.as_chunks_mut().0
}

fn check_length(indices: &[u32]) {
    assert!(indices.len().is_multiple_of(3), "{} indices are not a whole number of triangles", indices.len());
    check_count(indices.len());
}

/// Vertices and corners are numbered in 32 bits, with [`NONE`] to spare.
pub(crate) fn check_count(count: usize) {
    assert!(count < NONE as usize, "{count} elements cannot be numbered in 32 bits");
}

/// The smallest cube, aligned with the axes, around the finite coordinates of some points.
pub(crate) struct Cube {
    origin: [f32; 3],
    pub(crate) side: f32,
}

impl Cube {
    pub(crate) fn around(points: impl IntoIterator<Item = [f32; 3]>) -> Self {
        let (mut low, mut high) = ([f32::MAX; 3], [f32::MIN; 3]);
        for point in points {
            for axis in (0..3).filter(|&axis| point[axis].is_finite()) {
                low[axis] = low[axis].min(point[axis]);
                high[axis] = high[axis].max(point[axis]);
            }
        }
        Self { origin: low, side: subtract(high, low).into_iter().fold(0.0, f32::max) }
    }

    /// The coordinates of a point when the cube spans 0 to `size`.
    pub(crate) fn locate(&self, point: [f32; 3], size: f32) -> [f32; 3] {
        subtract(point, self.origin).map(|offset| offset / self.side.max(f32::MIN_POSITIVE) * size)
    }
}

pub(crate) fn subtract(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

pub(crate) fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(crate) fn cross(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

pub(crate) fn centroid([a, b, c]: [[f32; 3]; 3]) -> [f32; 3] {
    [0, 1, 2].map(|axis| (a[axis] + b[axis] + c[axis]) / 3.0)
}
