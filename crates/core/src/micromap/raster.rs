//! Rasterizes the states of one triangle.
//!
//! A subtriangle whose bounding box is all transparent or all opaque is filled at once, and the others are subdivided.
//! A microtriangle with both in its box is then tested exactly. A bilinear patch has no interior extremum, so the
//! filtered alpha has its extremes either at a texel centre or on an edge of the microtriangle.

use glam::{IVec2, Vec2};

use super::coverage::{MIXED, OPAQUE, TRANSPARENT};
use super::layout::children;
use super::texture::{bilinear, floor};
use super::{AlphaTexture, Format, State};

/// Beyond this many texels from the origin, floats are too coarse to locate a point within a texel.
const MAX_COORDINATE: f32 = (1 << 17) as f32;
/// This limit bounds the time of an exact test. A microtriangle that spans more texels counts as unknown.
const MAX_TESTED: i32 = 256;

/// Writes the map of a triangle with the given `uvs` to `destination`.
///
/// With four states, a microtriangle is transparent or opaque only if every point in it is. With two states, three
/// samples decide the remaining microtriangles.
///
/// ```
/// use gltfpack_core::micromap::{self, AlphaTexture, Format};
///
/// let texture = AlphaTexture::new(&[255], [1, 1], 0.5);
/// let mut map = vec![0; Format::TwoState.map_size(2)];
/// micromap::rasterize(&mut map, 2, Format::TwoState, [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]], &texture);
/// assert_eq!(map, [0xff, 0xff]);
/// ```
///
/// # Panics
/// Panics if `level` is out of range, or `destination` does not have its [`map_size`](Format::map_size).
pub fn rasterize(destination: &mut [u8], level: u8, format: Format, uvs: [[f32; 2]; 3], texture: &AlphaTexture) {
    assert_eq!(destination.len(), format.map_size(level), "the destination must be as long as the map");
    destination.fill(0);
    let mut raster = Raster { states: destination, format, texture };
    let corners = texture.texel_positions(uvs);
    if corners.iter().all(|corner| corner.abs().cmple(Vec2::splat(MAX_COORDINATE)).all()) {
        return raster.draw(corners, 0, level);
    }
    let coverage = texture.coverage(IVec2::ZERO, IVec2::from(texture.size().map(|side| side as i32 - 1)));
    raster.fill(0, level, State::new(coverage != MIXED || format == Format::TwoState, coverage != TRANSPARENT));
}

struct Raster<'a> {
    states: &'a mut [u8],
    format: Format,
    texture: &'a AlphaTexture<'a>,
}

impl Raster<'_> {
    /// Rasterizes subtriangle `number` among those that are `levels` above the microtriangles.
    fn draw(&mut self, corners: [Vec2; 3], number: usize, levels: u8) {
        let [a, b, c] = corners;
        let low = floor(a.min(b).min(c));
        let high = -floor(-a.max(b).max(c));
        match (self.texture.coverage(low, high), levels) {
            (MIXED, 0) if self.format == Format::TwoState => self.fill(number, 0, self.majority(corners)),
            (MIXED, 0) => self.fill(number, 0, self.exact_state(corners, low, high)),
            (MIXED, _) => {
                for (child, part) in children(corners).into_iter().enumerate() {
                    self.draw(part, number * 4 + child, levels - 1);
                }
            }
            (side, _) => self.fill(number, levels, State::new(true, side == OPAQUE)),
        }
    }

    #[inline]
    fn fill(&mut self, number: usize, levels: u8, state: State) {
        let bits = (self.format as usize) << (2 * levels);
        let pattern = self.format.filled_with(state as u8);
        if bits < 8 {
            self.states[number * bits / 8] |= (pattern & ((1 << bits) - 1)) << (number * bits % 8);
        } else {
            self.states[number * bits / 8..][..bits / 8].fill(pattern);
        }
    }

    /// Votes with the centres of the three outer subtriangles. A sample near the cutoff counts for less.
    fn majority(&self, [a, b, c]: [Vec2; 3]) -> State {
        let centre = (a + b + c) / 3.0;
        let cutoff_margin = self.texture.cutoff_margin();
        let vote = |corner: Vec2| {
            let excess = self.texture.sample(corner.midpoint(centre));
            (excess.abs().min(cutoff_margin) + 1.0).copysign(excess)
        };
        State::new(true, vote(a) + vote(b) + vote(c) >= 0.0)
    }

    fn exact_state(&self, corners: [Vec2; 3], low: IVec2, high: IVec2) -> State {
        let [a, b, c] = corners;
        let excess = corners.map(|corner| self.texture.sample(corner));
        let is_opaque = excess[0] + excess[1] + excess[2] >= 0.0;
        let is_known = excess.iter().all(|&excess| (excess >= 0.0) == is_opaque)
            && !self.texture.is_nearest
            && (high - low).max_element() <= MAX_TESTED
            && [(a, b), (b, c), (c, a)].iter().all(|&(from, to)| self.is_edge_uniform(from, to, is_opaque))
            && self.are_texels_uniform(corners, low.y + 1..high.y, if is_opaque { OPAQUE } else { TRANSPARENT });
        State::new(is_known, is_opaque)
    }

    /// Returns whether all texels whose centres lie in a triangle are on the given side of the cutoff.
    fn are_texels_uniform(&self, mut corners: [Vec2; 3], mut rows: std::ops::Range<i32>, side: u8) -> bool {
        corners.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
        let [top, middle, bottom] = corners;
        rows.all(|row| {
            let y = row as f32;
            let cross = |from: Vec2, to: Vec2| from.x + (to.x - from.x) * ((y - from.y) / (to.y - from.y));
            let long = cross(top, bottom);
            let short = if y < middle.y { cross(top, middle) } else { cross(middle, bottom) };
            let ends = floor(Vec2::new(-long.min(short), long.max(short)));
            -ends.x > ends.y || self.texture.coverage(IVec2::new(-ends.x, row), IVec2::new(ends.y, row)) == side
        })
    }

    /// Returns whether the filtered alpha stays on one side of the cutoff along an edge. Within each cell it is a
    /// parabola.
    fn is_edge_uniform(&self, from: Vec2, to: Vec2, is_opaque: bool) -> bool {
        let mut cell = floor(from);
        let last = floor(to);
        let along = to - from;
        let mut entry = from;
        let step = (last - cell).signum();
        loop {
            // These are the fractions of the edge at which it leaves the cell along each axis.
            let boundaries = (cell + step.max(IVec2::ZERO)).as_vec2();
            let fractions = Vec2::select(cell.cmpeq(last), Vec2::INFINITY, (boundaries - from) / along);
            let exit = from + along * fractions.min_element().min(1.0);
            let texels = self.texture.cell(cell);
            let is_same_side = |excess: f32| (excess >= 0.0) == is_opaque;
            if !texels.into_iter().all(is_same_side)
                && !extremes(texels, entry - cell.as_vec2(), exit - cell.as_vec2()).into_iter().all(is_same_side)
            {
                return false;
            }
            if cell == last {
                return true;
            }
            cell += if fractions.x < fractions.y { step.with_y(0) } else { step.with_x(0) };
            entry = exit;
        }
    }
}

/// Returns the values of a bilinear patch at the end of a segment, and at the parabola's apex if the segment passes it.
#[inline]
fn extremes(texels @ [a, b, c, d]: [f32; 4], from: Vec2, to: Vec2) -> [f32; 2] {
    let first = bilinear(texels, from);
    let last = bilinear(texels, to);
    let curvature = (a - b - c + d) * (to - from).element_product();
    let slope = last - first - curvature;
    let apex = -slope / (2.0 * curvature);
    [last, if apex > 0.0 && apex < 1.0 { first + slope * apex / 2.0 } else { last }]
}
