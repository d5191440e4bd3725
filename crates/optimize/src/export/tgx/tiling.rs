//! UVs that TGX samples as the source does.
//!
//! It stores UVs from -4 to 4, and either repeats or clamps all textures of a mesh. Whole periods can be taken off a
//! triangle, and one that is cut where its texture clamps or mirrors has pieces that each stay inside the image.

use gltfpack_texture::Wrap;

use super::looks::Mapping;
use super::surfaces::{Corner, Surface, Triangle};
use crate::Report;

/// The greatest UV.
pub(super) const REACH: f32 = 4.0;
/// What passes an edge by no more than this is on it. Many models that mean to stay inside overshoot a little.
const OVERSHOOT: f32 = 1.0 / 1024.0;
/// The most pieces that a triangle is cut into, along one axis.
const MAX_PIECES: f32 = 64.0;

/// What is done along one axis.
#[derive(Clone, Copy)]
enum Fit {
    /// Each triangle lies within one period, and moves to the first.
    Single,
    /// Each triangle spans so few periods that it can move into reach.
    Shift,
    /// Triangles are cut into tiles that fill the reach.
    Tiles,
    Mirror,
    /// With the [`last_texel`].
    Clamp(f32),
}

/// Stops soon after the result has grown past `most` triangles.
pub(super) fn fit(mut triangles: Vec<Triangle>, mapping: &Mapping, most: usize, report: &mut Report) -> Vec<Triangle> {
    let mut is_squeezed = false;
    let fits = [0, 1].map(|axis| {
        let wrap = mapping.wrap[axis];
        triangles.iter_mut().for_each(|triangle| is_squeezed |= squeeze(&mut triangle.corners, axis, wrap));
        let ranges = || triangles.iter().map(|triangle| range(&triangle.corners, axis));
        match wrap {
            Wrap::Clamp => Fit::Clamp(last_texel(mapping, axis)),
            Wrap::Mirror => Fit::Mirror,
            Wrap::Repeat if ranges().all(|[low, high]| (low + OVERSHOOT).floor() + 1.0 >= high - OVERSHOOT) => {
                Fit::Single
            }
            Wrap::Repeat if ranges().all(|[low, high]| high.ceil() - low.floor() <= 2.0 * REACH) => Fit::Shift,
            // All are cut along the same lines, so that no corner lands in the middle of a neighbour's edge.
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
        if fitted.len() > most {
            break;
        }
    }
    fitted
}

/// Whether its texture has to repeat.
pub(super) fn needs_wrapping(surface: &Surface) -> bool {
    surface.corners().any(|corner| (corner.uv - 0.5).abs().max_element() > 0.5 + OVERSHOOT)
}

/// For a mesh that wraps, in which the far edge of a texture that does not repeat would blend with the near one.
pub(super) fn avoid_far_edges(surface: &mut Surface, mapping: &Mapping) {
    for axis in (0..2).filter(|&axis| mapping.wrap[axis] != Wrap::Repeat) {
        let corners = surface.triangles.iter_mut().flat_map(|triangle| &mut triangle.corners);
        corners.for_each(|corner| corner.uv[axis] = corner.uv[axis].clamp(0.0, last_texel(mapping, axis)));
    }
}

/// The place at which every filter reads only the last texel.
fn last_texel(mapping: &Mapping, axis: usize) -> f32 {
    1.0 - 0.95 / mapping.size[axis] as f32
}

/// Fits a triangle that would have too many pieces into one period. Returns whether it was such.
fn squeeze(corners: &mut [Corner], axis: usize, wrap: Wrap) -> bool {
    let [low, high] = range(corners, axis).map(f64::from);
    let is_too_wide = match wrap {
        Wrap::Clamp => false,
        Wrap::Mirror => high - low > f64::from(MAX_PIECES),
        Wrap::Repeat => high - low > f64::from(MAX_PIECES * 2.0 * REACH),
    };
    for corner in corners.iter_mut().filter(|_| is_too_wide) {
        corner.uv[axis] = ((f64::from(corner.uv[axis]) - low) / (high - low)) as f32;
    }
    is_too_wide
}

impl Fit {
    /// Cuts a convex polygon, and moves the UVs of each piece.
    fn pieces(self, mut rest: Vec<Corner>, axis: usize, visit: &mut dyn FnMut(Vec<Corner>)) {
        let [low, high] = range(&rest, axis);
        let (first, spacing, count) = match self {
            Self::Single | Self::Shift => (0.0, 0.0, 0),
            Self::Tiles => (tile_centre(low) + REACH, 2.0 * REACH, MAX_PIECES as usize),
            Self::Mirror => (low.ceil(), 1.0, MAX_PIECES as usize),
            Self::Clamp(_) => (0.0, 1.0, 2),
        };
        let lines = (0..count).map(|step| first + step as f32 * spacing).take_while(|line| high - line > OVERSHOOT);
        for line in lines.filter(|line| line - low > OVERSHOOT) {
            let [below, above] = cut(&rest, axis, line);
            if below.len() >= 3 && above.len() >= 3 {
                visit(self.moved(below, axis));
                rest = above;
            }
        }
        visit(self.moved(rest, axis));
    }

    fn moved(self, mut piece: Vec<Corner>, axis: usize) -> Vec<Corner> {
        let [low, high] = range(&piece, axis);
        let middle = low.midpoint(high);
        let period = middle.floor();
        let moved = |value: f32| match self {
            // Neighbours share their UVs only if they move alike, so the steps are long. Negative values are avoided:
            // TGX's nearest filter is a texel off there.
            Self::Shift => value - ((low / 3.0).floor() * 3.0).max(high.ceil() - REACH),
            Self::Tiles => value - tile_centre(middle),
            Self::Mirror if period % 2.0 != 0.0 => period + 1.0 - value,
            Self::Single | Self::Mirror => value - period,
            Self::Clamp(last) if middle >= 1.0 => last,
            Self::Clamp(_) => value.clamp(0.0, 1.0),
        };
        piece.iter_mut().for_each(|corner| corner.uv[axis] = moved(corner.uv[axis]));
        piece
    }
}

fn tile_centre(value: f32) -> f32 {
    (value / (2.0 * REACH) + 0.5).floor() * 2.0 * REACH
}

fn range(corners: &[Corner], axis: usize) -> [f32; 2] {
    let values = corners.iter().map(|corner| corner.uv[axis]);
    values.fold([f32::MAX, f32::MIN], |[low, high], value| [low.min(value), high.max(value)])
}

/// The parts of a convex polygon below and above a line (Sutherland and Hodgman, "Reentrant Polygon Clipping", 1974).
fn cut(polygon: &[Corner], axis: usize, line: f32) -> [Vec<Corner>; 2] {
    let is_below = |corner: &Corner| line - corner.uv[axis] > OVERSHOOT;
    let is_above = |corner: &Corner| corner.uv[axis] - line > OVERSHOOT;
    let mut below = Vec::new();
    let mut above = Vec::new();
    for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        below.extend(Some(from).filter(|from| !is_above(from)));
        above.extend(Some(from).filter(|from| !is_below(from)));
        // Both triangles on an edge must find the very same point, so it is always measured from below.
        let (low, high) = if is_below(from) { (from, to) } else { (to, from) };
        if is_below(low) && is_above(high) {
            let share = (line - low.uv[axis]) / (high.uv[axis] - low.uv[axis]);
            let mut crossing = Corner {
                position: low.position.lerp(high.position, share),
                normal: low.normal.lerp(high.normal, share).normalize_or(low.normal),
                uv: low.uv.lerp(high.uv, share),
            };
            crossing.uv[axis] = line;
            below.push(crossing);
            above.push(crossing);
        }
    }
    [below, above]
}
