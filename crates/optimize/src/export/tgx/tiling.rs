//! Rewriting UVs so that TGX samples the same texels as a glTF viewer.
//!
//! TGX stores UVs from -4 to 4, and either repeats or clamps all textures of a mesh. Whole periods can be subtracted
//! from a triangle's UVs. A triangle that is clipped where its texture clamps or mirrors has pieces that each stay
//! inside the image.

use gltfpack_texture::Wrap;

use super::materials::Mapping;
use super::surfaces::{Corner, Surface, Triangle};
use crate::Report;

/// This is the largest UV that TGX can store.
pub(super) const MAX_UV: f32 = 4.0;
/// A UV within this distance of an edge counts as on it, since many models overshoot the unit square slightly.
const EDGE_TOLERANCE: f32 = 1.0 / 1024.0;
/// A triangle is clipped into at most this many pieces along each axis.
const MAX_PIECES: f32 = 64.0;

/// The way in which UVs are brought into range along one axis.
#[derive(Clone, Copy)]
enum Fit {
    /// Each triangle lies within one period, and is shifted into the first.
    Single,
    /// Each triangle spans few enough periods to be shifted into range.
    Shift,
    /// Triangles are clipped into tiles that each span the whole range.
    Tiles,
    Mirror,
    /// The value is the coordinate of the [`last_texel`].
    Clamp(f32),
}

/// Clips and shifts triangles until their UVs are in range. It stops soon after the result exceeds `limit` triangles.
pub(super) fn fit(mut triangles: Vec<Triangle>, mapping: &Mapping, limit: usize, report: &mut Report) -> Vec<Triangle> {
    let mut is_squeezed = false;
    let fits = [0, 1].map(|axis| {
        let wrap = mapping.wrap(axis);
        triangles.iter_mut().for_each(|triangle| is_squeezed |= squeeze(&mut triangle.corners, axis, wrap));
        let ranges = || triangles.iter().map(|triangle| range(&triangle.corners, axis));
        match wrap {
            Wrap::Clamp => Fit::Clamp(last_texel(mapping, axis)),
            Wrap::Mirror => Fit::Mirror,
            Wrap::Repeat
                if ranges().all(|[low, high]| (low + EDGE_TOLERANCE).floor() + 1.0 >= high - EDGE_TOLERANCE) =>
            {
                Fit::Single
            }
            Wrap::Repeat if ranges().all(|[low, high]| high.ceil() - low.floor() <= 2.0 * MAX_UV) => Fit::Shift,
            // All triangles are clipped along the same lines, so that no T-junctions arise.
            Wrap::Repeat => Fit::Tiles,
        }
    });
    if is_squeezed {
        let text = "a texture repeats too often within one triangle for TGX, and is stretched over it once";
        report.warnings.add("header-repeats", text);
    }

    let mut fitted = Vec::with_capacity(triangles.len());
    for Triangle { corners, color } in triangles {
        fits[0].pieces(corners.into(), 0, &mut |strip| {
            fits[1].pieces(strip, 1, &mut |piece| {
                let fan = piece[1..].windows(2).map(|edge| [piece[0], edge[0], edge[1]]);
                fitted.extend(fan.map(|corners| Triangle { corners, color }));
            });
        });
        if fitted.len() > limit {
            break;
        }
    }
    fitted
}

/// Returns whether a surface's texture has to repeat.
pub(super) fn needs_wrapping(surface: &Surface) -> bool {
    surface.corners().any(|corner| (corner.uv - 0.5).abs().max_element() > 0.5 + EDGE_TOLERANCE)
}

/// Keeps the UVs of a non-repeating texture off its far edge, which would blend with the near edge in a mesh that
/// wraps.
pub(super) fn avoid_far_edges(surface: &mut Surface, mapping: &Mapping) {
    for axis in (0..2).filter(|&axis| mapping.wrap(axis) != Wrap::Repeat) {
        let corners = surface.triangles.iter_mut().flat_map(|triangle| &mut triangle.corners);
        corners.for_each(|corner| corner.uv[axis] = corner.uv[axis].clamp(0.0, last_texel(mapping, axis)));
    }
}

/// Returns the coordinate at which every filter reads only the last texel.
fn last_texel(mapping: &Mapping, axis: usize) -> f32 {
    1.0 - 0.95 / mapping.size[axis] as f32
}

/// Scales the UVs of a triangle into one period if clipping would give too many pieces. Returns whether it did.
fn squeeze(corners: &mut [Corner], axis: usize, wrap: Wrap) -> bool {
    let [low, high] = range(corners, axis).map(f64::from);
    let is_too_wide = match wrap {
        Wrap::Clamp => false,
        Wrap::Mirror => high - low > f64::from(MAX_PIECES),
        Wrap::Repeat => high - low > f64::from(MAX_PIECES * 2.0 * MAX_UV),
    };
    for corner in corners.iter_mut().filter(|_| is_too_wide) {
        corner.uv[axis] = ((f64::from(corner.uv[axis]) - low) / (high - low)) as f32;
    }
    is_too_wide
}

impl Fit {
    /// Clips a convex polygon, and visits each piece with its UVs shifted into range.
    fn pieces(self, mut remainder: Vec<Corner>, axis: usize, visit: &mut dyn FnMut(Vec<Corner>)) {
        let [low, high] = range(&remainder, axis);
        let (first, spacing, count) = match self {
            Self::Single | Self::Shift => (0.0, 0.0, 0),
            Self::Tiles => (tile_centre(low) + MAX_UV, 2.0 * MAX_UV, MAX_PIECES as usize),
            Self::Mirror => (low.ceil(), 1.0, MAX_PIECES as usize),
            Self::Clamp(_) => (0.0, 1.0, 2),
        };
        let lines =
            (0..count).map(|step| first + step as f32 * spacing).take_while(|line| high - line > EDGE_TOLERANCE);
        for line in lines.filter(|line| line - low > EDGE_TOLERANCE) {
            let [below, above] = clip(&remainder, axis, line);
            if below.len() >= 3 && above.len() >= 3 {
                visit(self.shifted(below, axis));
                remainder = above;
            }
        }
        visit(self.shifted(remainder, axis));
    }

    fn shifted(self, mut piece: Vec<Corner>, axis: usize) -> Vec<Corner> {
        let [low, high] = range(&piece, axis);
        let middle = low.midpoint(high);
        let period = middle.floor();
        let shift = |value: f32| match self {
            // Neighbours share their UVs only if they are shifted equally, so the steps are long. Negative values are
            // avoided, since TGX's nearest filter is off by one texel there.
            Self::Shift => value - ((low / 3.0).floor() * 3.0).max(high.ceil() - MAX_UV),
            Self::Tiles => value - tile_centre(middle),
            Self::Mirror if period % 2.0 != 0.0 => period + 1.0 - value,
            Self::Single | Self::Mirror => value - period,
            Self::Clamp(last) if middle >= 1.0 => last,
            Self::Clamp(_) => value.clamp(0.0, 1.0),
        };
        piece.iter_mut().for_each(|corner| corner.uv[axis] = shift(corner.uv[axis]));
        piece
    }
}

fn tile_centre(value: f32) -> f32 {
    (value / (2.0 * MAX_UV) + 0.5).floor() * 2.0 * MAX_UV
}

fn range(corners: &[Corner], axis: usize) -> [f32; 2] {
    let values = corners.iter().map(|corner| corner.uv[axis]);
    values.fold([f32::MAX, f32::MIN], |[low, high], value| [low.min(value), high.max(value)])
}

/// Returns the parts of a convex polygon below and above a line (Sutherland and Hodgman, "Reentrant Polygon Clipping",
/// 1974).
fn clip(polygon: &[Corner], axis: usize, line: f32) -> [Vec<Corner>; 2] {
    let is_below = |corner: &Corner| line - corner.uv[axis] > EDGE_TOLERANCE;
    let is_above = |corner: &Corner| corner.uv[axis] - line > EDGE_TOLERANCE;
    let mut below = Vec::new();
    let mut above = Vec::new();
    for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        below.extend(Some(from).filter(|from| !is_above(from)));
        above.extend(Some(from).filter(|from| !is_below(from)));
        // Both triangles on an edge must compute the same point, so the interpolation always starts from below.
        let (low, high) = if is_below(from) { (from, to) } else { (to, from) };
        if is_below(low) && is_above(high) {
            let fraction = (line - low.uv[axis]) / (high.uv[axis] - low.uv[axis]);
            let mut crossing = Corner {
                position: low.position.lerp(high.position, fraction),
                normal: low.normal.lerp(high.normal, fraction).normalize_or(low.normal),
                uv: low.uv.lerp(high.uv, fraction),
            };
            crossing.uv[axis] = line;
            below.push(crossing);
            above.push(crossing);
        }
    }
    [below, above]
}
