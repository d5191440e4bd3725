//! Intra prediction (section 12).

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::lanes::{Blocks, Floats, Ints, LANES, array_of, clamp, lookup, mask, splat};
use super::modes::{Mode, SUBBLOCK_MODES};
use super::wavefront::Neighbours;

/// The samples that the decoder assumes above the image and to the left of it.
const ABOVE_IMAGE: u8 = 127;
const LEFT_OF_IMAGE: u8 = 129;

/// The reconstructed samples around one plane of a macroblock. Chroma uses the first eight of each side.
pub(super) struct Border {
    pub(super) above: [u8; 16],
    pub(super) above_right: [u8; 4],
    pub(super) left: [u8; 16],
    pub(super) corner: u8,
    pub(super) mean: u8,
}

impl Border {
    pub(super) fn new<const SIDE: usize>(neighbours: Neighbours<[[u8; SIDE]; SIDE]>) -> Self {
        let last = SIDE - 1;
        let mut above = [ABOVE_IMAGE; 16];
        let mut left = [LEFT_OF_IMAGE; 16];
        let mut sum = 0;
        let mut count = 0;
        let column = neighbours.left.map(|samples| samples.each_ref().map(|row| row[last]));
        for (side, samples) in [(&mut above, neighbours.above.map(|samples| samples[last])), (&mut left, column)] {
            if let Some(samples) = samples {
                side[..SIDE].copy_from_slice(&samples);
                sum += samples.iter().map(|&sample| usize::from(sample)).sum::<usize>();
                count += SIDE;
            }
        }
        let outside = if neighbours.above.is_some() { LEFT_OF_IMAGE } else { ABOVE_IMAGE };
        Self {
            above,
            above_right: std::array::from_fn(|x| neighbours.above_right.map_or(above[last], |right| right[last][x])),
            left,
            corner: neighbours.above_left.map_or(outside, |samples| samples[last][last]),
            mean: (sum + count / 2).checked_div(count).map_or(128, |mean| mean as u8),
        }
    }

    /// Predicts the sixteen subblocks of luma, one in each lane.
    #[inline(always)]
    pub(super) fn predict_luma<S: Simd>(&self, simd: S, mode: Mode) -> Blocks<S> {
        let lanes = Ints::load_array(simd, array_of!(lane in LANES => lane as i32));
        predict_whole(simd, self, Ints::splat(simd, mode as i32), [(lanes & 3) << 2, lanes & 12])
    }

    /// Predicts the four subblocks of a chroma plane in all four modes. Each mode has four consecutive lanes.
    #[inline(always)]
    pub(super) fn predict_chroma<S: Simd>(&self, simd: S) -> Blocks<S> {
        let lanes = Ints::load_array(simd, array_of!(lane in LANES => lane as i32));
        predict_whole(simd, self, lanes >> 2, [(lanes & 1) << 2, (lanes & 2) << 1])
    }
}

/// Predicts the subblock at each lane's `origin` in that lane's mode.
#[simd]
fn predict_whole<S: Simd>(simd: S, border: &Border, modes: Ints<S>, origin: [Ints<S>; 2]) -> Blocks<S> {
    let zero = splat(simd, 0.0);
    let is = array_of!(mode in 4 => modes.simd_eq(mode as i32));
    let uses_above = is[Mode::Vertical as usize] | is[Mode::TrueMotion as usize];
    let uses_left = is[Mode::Horizontal as usize] | is[Mode::TrueMotion as usize];
    let offset = is[Mode::Dc as usize].select(splat(simd, border.mean.into()), zero)
        - is[Mode::TrueMotion as usize].select(splat(simd, border.corner.into()), zero);
    let above = array_of!(x in 4 => uses_above.select(lookup(&border.above, origin[0] + x as i32), zero) + offset);
    let left = array_of!(y in 4 => uses_left.select(lookup(&border.left, origin[1] + y as i32), zero));
    array_of!(index in 16 => clamp(above[index % 4] + left[index / 4], 255.0))
}

/// The samples around a subblock: up its left side, through the corner, and along eight samples above it. The first and
/// the last of these thirteen are repeated.
pub(super) type Edge = [u8; 18];
const CORNER: usize = 5;

/// Predicts a subblock in all ten modes, one in each lane.
#[simd]
pub(super) fn predict_subblock<S: Simd>(simd: S, edge: &Edge) -> Blocks<S> {
    let wide = array_of!(at in 18 => u16::from(edge[at]));
    let mut triples = array_of!(at in 16 => ((wide[at] + 2 * wide[at + 1] + wide[at + 2] + 2) >> 2) as u8);
    let mut pairs = array_of!(at in 16 => ((wide[at] + wide[at + 1] + 1) >> 1) as u8);
    pairs[MEAN] = ((wide[1..CORNER].iter().chain(&wide[CORNER + 1..CORNER + 5]).sum::<u16>() + 4) >> 3) as u8;
    pairs[NONE] = 0;
    triples[NONE] = 0;

    let is_true_motion = mask(simd, 1 << 1);
    let above = array_of!(x in 4 => splat(simd, f32::from(edge[CORNER + 1 + x]) - f32::from(edge[CORNER])));
    let left = array_of!(y in 4 => splat(simd, edge[CORNER - 1 - y].into()));
    array_of!(index in 16 => {
        let [pair, triple] = &TAPS[index];
        let filtered: Floats<S> =
            lookup(&pairs, Ints::load_array_ref(simd, pair)) + lookup(&triples, Ints::load_array_ref(simd, triple));
        is_true_motion.select(clamp(above[index % 4] + left[index / 4], 255.0), filtered)
    })
}

/// These entries of the filtered edges are not needed for filters, and hold the edge's mean and zero.
const MEAN: usize = 14;
const NONE: usize = 15;

/// For each sample of a subblock and each mode, the index of the pair and that of the triple that predict it.
static TAPS: [[[i32; LANES]; 2]; 16] = {
    let mut taps = [[[NONE as i32; LANES]; 2]; 16];
    let mut entry = 0;
    while entry < 16 * SUBBLOCK_MODES {
        let (index, mode) = (entry % 16, entry / 16);
        match tap(mode, index % 4, index / 4) {
            Tap::Pair(first) => taps[index][0][mode] = first as i32,
            Tap::Triple(centre) => taps[index][1][mode] = centre as i32 - 1,
        }
        entry += 1;
    }
    taps
};

enum Tap {
    /// The mean of this sample of the edge and the next.
    Pair(usize),
    /// The 1-2-1 filter around this sample of the edge.
    Triple(usize),
}

const fn tap(mode: usize, x: usize, y: usize) -> Tap {
    use Tap::{Pair, Triple};
    match mode {
        // DC, and TM, whose lane is replaced.
        0 | 1 => Pair(MEAN),
        // Vertical, horizontal, left and down, right and down.
        2 => Triple(CORNER + 1 + x),
        3 => Triple(CORNER - 1 - y),
        4 => Triple(CORNER + 2 + x + y),
        5 => Triple(CORNER + x - y),
        // Vertical and right.
        6 if x == 0 && y >= 2 => Triple(CORNER + 1 - y),
        6 if y.is_multiple_of(2) => Pair(CORNER + x - y / 2),
        6 => Triple(CORNER + x - y / 2),
        // Vertical and left.
        7 if x == 3 && y >= 2 => Triple(CORNER + 4 + y),
        7 if y.is_multiple_of(2) => Pair(CORNER + 1 + x + y / 2),
        7 => Triple(CORNER + 2 + x + y / 2),
        // Horizontal and down.
        8 if y == 0 && x >= 2 => Triple(CORNER - 1 + x),
        8 if x.is_multiple_of(2) => Pair(CORNER - 1 - y + x / 2),
        8 => Triple(CORNER - y + x / 2),
        // Horizontal and up.
        _ if y + x / 2 >= 3 => Pair(0),
        _ if x.is_multiple_of(2) => Pair(CORNER - 2 - y - x / 2),
        _ => Triple(CORNER - 2 - y - x / 2),
    }
}
