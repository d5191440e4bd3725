//! The prediction modes, their codes (section 11), and the limit on the bits that all of them may take.

use std::sync::LazyLock;

use super::bool_coder::{BoolCoder, bits};
use super::lanes::LANES;
use super::tables::SUBBLOCK_MODE_PROBABILITIES;

/// The first partition holds the frame header and all modes, and its size has 19 bits.
pub(super) const MAX_FIRST_PARTITION: usize = (1 << 19) - 1;

/// A mode that predicts a whole macroblock.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Dc,
    Vertical,
    Horizontal,
    TrueMotion,
}

/// A mode that predicts a 4×4 subblock. It is an index into the specification's order: DC, TM, VE, HE, LD, RD, VR, VL,
/// HD and HU.
pub(super) type SubblockMode = u8;
pub(super) const SUBBLOCK_MODES: usize = 10;

/// The way to a leaf of a tree: the index of each node's probability, and the branch that is taken there.
type Code = &'static [(usize, u8)];

const LUMA_PROBABILITIES: [u8; 4] = [145, 156, 163, 128];
const CHROMA_PROBABILITIES: [u8; 3] = [142, 114, 183];
const SUBBLOCK_CODES: [Code; SUBBLOCK_MODES] = [
    &[(0, 0)],
    &[(0, 1), (1, 0)],
    &[(0, 1), (1, 1), (2, 0)],
    &[(0, 1), (1, 1), (2, 1), (3, 0), (4, 0)],
    &[(0, 1), (1, 1), (2, 1), (3, 1), (6, 0)],
    &[(0, 1), (1, 1), (2, 1), (3, 0), (4, 1), (5, 0)],
    &[(0, 1), (1, 1), (2, 1), (3, 0), (4, 1), (5, 1)],
    &[(0, 1), (1, 1), (2, 1), (3, 1), (6, 1), (7, 0)],
    &[(0, 1), (1, 1), (2, 1), (3, 1), (6, 1), (7, 1), (8, 0)],
    &[(0, 1), (1, 1), (2, 1), (3, 1), (6, 1), (7, 1), (8, 1)],
];

impl Mode {
    pub(super) const ALL: [Self; 4] = [Self::Dc, Self::Vertical, Self::Horizontal, Self::TrueMotion];

    /// Returns the mode that the macroblock's subblocks count as, in the contexts of their neighbours.
    pub(super) fn as_subblock_mode(self) -> SubblockMode {
        [0, 2, 3, 1][self as usize]
    }
}

/// A mode together with the probabilities that it is coded with.
#[derive(Clone, Copy)]
pub(super) struct Symbol(Code, &'static [u8]);

impl Symbol {
    /// Without a `mode`, each subblock has its own.
    pub(super) fn luma(mode: Option<Mode>) -> Self {
        let code: Code = match mode {
            None => &[(0, 0)],
            Some(Mode::Dc) => &[(0, 1), (1, 0), (2, 0)],
            Some(Mode::Vertical) => &[(0, 1), (1, 0), (2, 1)],
            Some(Mode::Horizontal) => &[(0, 1), (1, 1), (3, 0)],
            Some(Mode::TrueMotion) => &[(0, 1), (1, 1), (3, 1)],
        };
        Self(code, &LUMA_PROBABILITIES)
    }

    pub(super) fn chroma(mode: Mode) -> Self {
        let code: Code = match mode {
            Mode::Dc => &[(0, 0)],
            Mode::Vertical => &[(0, 1), (1, 0)],
            Mode::Horizontal => &[(0, 1), (1, 1), (2, 0)],
            Mode::TrueMotion => &[(0, 1), (1, 1), (2, 1)],
        };
        Self(code, &CHROMA_PROBABILITIES)
    }

    pub(super) fn subblock(mode: SubblockMode, [above, left]: [SubblockMode; 2]) -> Self {
        Self(SUBBLOCK_CODES[usize::from(mode)], &SUBBLOCK_MODE_PROBABILITIES[usize::from(above)][usize::from(left)])
    }

    pub(super) fn bits(self) -> f32 {
        self.0.iter().map(|&(node, branch)| bits(branch == 1, self.1[node])).sum()
    }

    pub(super) fn write(self, coder: &mut BoolCoder) {
        self.0.iter().for_each(|&(node, branch)| coder.put(branch == 1, self.1[node]));
    }
}

/// Returns the bits of each subblock mode, given the modes above and to the left. The spare lanes are infinite.
pub(super) fn subblock_bits([above, left]: [SubblockMode; 2]) -> &'static [f32; LANES] {
    static BITS: LazyLock<[[[f32; LANES]; SUBBLOCK_MODES]; SUBBLOCK_MODES]> = LazyLock::new(|| {
        let bits = |mode: usize, context| match mode < SUBBLOCK_MODES {
            true => Symbol::subblock(mode as u8, context).bits(),
            false => f32::INFINITY,
        };
        use std::array::from_fn;
        from_fn(|above| from_fn(|left| from_fn(|mode| bits(mode, [above as u8, left as u8]))))
    });
    &BITS[usize::from(above)][usize::from(left)]
}

/// Returns the modes above and to the left of subblock `index`, given those of three macroblocks.
pub(super) fn subblock_context(
    index: usize,
    own: &[SubblockMode; 16],
    [above, left]: [Option<&[SubblockMode; 16]>; 2],
) -> [SubblockMode; 2] {
    [
        if index >= 4 { own[index - 4] } else { above.map_or(0, |modes| modes[index + 12]) },
        if !index.is_multiple_of(4) { own[index - 1] } else { left.map_or(0, |modes| modes[index + 3]) },
    ]
}

/// The bits of the first partition that are left for modes. The limit binds from about 4096 by 4096 texels.
#[derive(Clone, Copy)]
pub(super) struct ModeBudget {
    macroblocks: f32,
    bits: f32,
    /// Whether there is room for a segment and a skip flag in each macroblock.
    pub(super) has_flags: bool,
}

impl ModeBudget {
    /// The cheapest modes take this many bits, rounded up.
    const MIN_CHROMA_BITS: f32 = 0.86;
    const MIN_LUMA_BITS: f32 = 2.6;
    /// A segment and a skip flag take at most this many bits on average.
    const FLAG_BITS: f32 = 3.0;

    pub(super) fn new(macroblocks: usize) -> Self {
        let macroblocks = macroblocks as f32;
        // The margin is for the frame header, and for the overshoot that `price` allows.
        let bits = 0.94 * 8.0 * MAX_FIRST_PARTITION as f32;
        let has_flags = bits > 3.0 * Self::FLAG_BITS * macroblocks;
        Self { macroblocks, bits: if has_flags { bits - Self::FLAG_BITS * macroblocks } else { bits }, has_flags }
    }

    /// Returns chroma's part, which is what it needs and a fifth of the rest.
    pub(super) fn for_chroma(self) -> Self {
        let spare = self.bits - (Self::MIN_CHROMA_BITS + Self::MIN_LUMA_BITS) * self.macroblocks;
        Self { bits: Self::MIN_CHROMA_BITS * self.macroblocks + spare / 5.0, ..self }
    }

    pub(super) fn less(self, bits: f32) -> Self {
        Self { bits: self.bits - bits, ..self }
    }

    /// Returns the factor on the bits of modes, after some `macroblocks` have `spent` bits. It rises steeply from 1 as
    /// they exceed their part of the budget.
    pub(super) fn price(self, macroblocks: u32, spent: f32) -> f32 {
        let excess = (spent / self.bits - macroblocks as f32 / self.macroblocks).max(0.0) * 200.0;
        1.0 + excess * excess * excess * excess
    }
}
