//! The states of one triangle.
//!
//! A part whose box holds texels of one side only is filled at once, and the others are split. A microtriangle with
//! both sides in its box is then tested exactly. A bilinear patch has no peak or pit inside, so the filtered alpha is
//! at its extremes either at the centre of a texel or on an edge of the microtriangle.

use glam::{IVec2, Vec2};

use super::layout::children;
use super::sides::{CLEAR, MIXED, SOLID};
use super::texture::{bilinear, floor};
use super::{AlphaTexture, Format, State};

/// Beyond this many texels from the origin, floats are too coarse to tell where in a texel a place is.
const MAX_PLACE: f32 = (1 << 17) as f32;
/// Bounds the time of an exact test. A microtriangle that is longer in texels counts as unknown.
const MAX_TESTED: i32 = 256;

/// Writes the map of a triangle with these `uvs`.
///
/// With four states, a microtriangle is transparent or opaque only if every place in it is. With two, three samples
/// decide the others.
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
/// If `level` is out of range, or `destination` does not have its [`map_size`](Format::map_size).
pub fn rasterize(destination: &mut [u8], level: u8, format: Format, uvs: [[f32; 2]; 3], texture: &AlphaTexture) {
    assert_eq!(destination.len(), format.map_size(level), "the destination must be as long as the map");
    destination.fill(0);
    let mut raster = Raster { states: destination, format, texture };
    let corners = texture.places(uvs);
    if corners.iter().all(|corner| corner.abs().cmple(Vec2::splat(MAX_PLACE)).all()) {
        return raster.draw(corners, 0, level);
    }
    let sides = texture.sides(IVec2::ZERO, IVec2::from(texture.size().map(|side| side as i32 - 1)));
    raster.fill(0, level, State::new(sides != MIXED || format == Format::TwoState, sides != CLEAR));
}

struct Raster<'a> {
    states: &'a mut [u8],
    format: Format,
    texture: &'a AlphaTexture<'a>,
}

impl Raster<'_> {
    /// Draws part `number` of those that are `levels` above the microtriangles.
    fn draw(&mut self, corners: [Vec2; 3], number: usize, levels: u8) {
        let [a, b, c] = corners;
        let low = floor(a.min(b).min(c));
        let high = -floor(-a.max(b).max(c));
        match (self.texture.sides(low, high), levels) {
            (MIXED, 0) if self.format == Format::TwoState => self.fill(number, 0, self.majority(corners)),
            (MIXED, 0) => self.fill(number, 0, self.verdict(corners, low, high)),
            (MIXED, _) => {
                for (child, part) in children(corners).into_iter().enumerate() {
                    self.draw(part, number * 4 + child, levels - 1);
                }
            }
            (side, _) => self.fill(number, levels, State::new(true, side == SOLID)),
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

    /// By the middles of its three outer parts. One that is near the cutoff counts for less.
    fn majority(&self, [a, b, c]: [Vec2; 3]) -> State {
        let centre = (a + b + c) / 3.0;
        let leeway = self.texture.leeway();
        let vote = |corner: Vec2| {
            let excess = self.texture.sample(corner.midpoint(centre));
            (excess.abs().min(leeway) + 1.0).copysign(excess)
        };
        State::new(true, vote(a) + vote(b) + vote(c) >= 0.0)
    }

    fn verdict(&self, corners: [Vec2; 3], low: IVec2, high: IVec2) -> State {
        let [a, b, c] = corners;
        let excess = corners.map(|corner| self.texture.sample(corner));
        let is_opaque = excess[0] + excess[1] + excess[2] >= 0.0;
        let is_known = excess.iter().all(|&excess| (excess >= 0.0) == is_opaque)
            && !self.texture.is_nearest
            && (high - low).max_element() <= MAX_TESTED
            && [(a, b), (b, c), (c, a)].iter().all(|&(from, to)| self.edge_stays(from, to, is_opaque))
            && self.centres_stay(corners, low.y + 1..high.y, if is_opaque { SOLID } else { CLEAR });
        State::new(is_known, is_opaque)
    }

    /// Whether all texels with their centres in a triangle are on one side.
    fn centres_stay(&self, mut corners: [Vec2; 3], mut rows: std::ops::Range<i32>, side: u8) -> bool {
        corners.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
        let [top, middle, bottom] = corners;
        rows.all(|row| {
            let y = row as f32;
            let cross = |from: Vec2, to: Vec2| from.x + (to.x - from.x) * ((y - from.y) / (to.y - from.y));
            let long = cross(top, bottom);
            let short = if y < middle.y { cross(top, middle) } else { cross(middle, bottom) };
            let ends = floor(Vec2::new(-long.min(short), long.max(short)));
            -ends.x > ends.y || self.texture.sides(IVec2::new(-ends.x, row), IVec2::new(ends.y, row)) == side
        })
    }

    /// Whether the filtered alpha stays on one side all along an edge. In each cell it is a parabola.
    fn edge_stays(&self, from: Vec2, to: Vec2, is_opaque: bool) -> bool {
        let mut cell = floor(from);
        let last = floor(to);
        let along = to - from;
        let mut entry = from;
        let step = (last - cell).signum();
        loop {
            // The share of the edge at which it leaves the cell along each axis.
            let walls = (cell + step.max(IVec2::ZERO)).as_vec2();
            let shares = Vec2::select(cell.cmpeq(last), Vec2::INFINITY, (walls - from) / along);
            let exit = from + along * shares.min_element().min(1.0);
            let texels = self.texture.cell(cell);
            let is_beside = |excess: f32| (excess >= 0.0) == is_opaque;
            if !texels.into_iter().all(is_beside)
                && !extremes(texels, entry - cell.as_vec2(), exit - cell.as_vec2()).into_iter().all(is_beside)
            {
                return false;
            }
            if cell == last {
                return true;
            }
            cell += if shares.x < shares.y { step.with_y(0) } else { step.with_x(0) };
            entry = exit;
        }
    }
}

/// The values of a bilinear patch at the end of a line in it, and at the apex if the line passes one.
#[inline]
fn extremes(texels @ [a, b, c, d]: [f32; 4], from: Vec2, to: Vec2) -> [f32; 2] {
    let first = bilinear(texels, from);
    let last = bilinear(texels, to);
    let bend = (a - b - c + d) * (to - from).element_product();
    let slope = last - first - bend;
    let apex = -slope / (2.0 * bend);
    [last, if apex > 0.0 && apex < 1.0 { first + slope * apex / 2.0 } else { last }]
}
