//! The modes of UASTC that are written, from the Khronos Data Format Specification.
//!
//! Modes 3, 7 and 18 are left out. They lose much of what they gain when they are transcoded to BC7.

/// The values that a channel of an endpoint can take: some bits, and perhaps a digit of base 3 or 5 above them.
pub(super) struct Range {
    pub(super) bits: u32,
    pub(super) radix: u32,
    /// From one value to the next, in the lower half. The upper half mirrors it.
    pub(super) spacing: f32,
    /// The digit and the bits of each byte that is in the range.
    pub(super) codes: [u8; 256],
}

/// Added before a multiple of [`Range::spacing`] is rounded down.
pub(super) const SPACING_BIAS: f32 = 0.18;

impl Range {
    const fn new(bits: u32, radix: u32, spacing: f32) -> Self {
        let mut codes = [0; 256];
        let mut code = 0;
        while code < radix << bits {
            codes[unquantized(bits, radix, code) as usize] = code as u8;
            code += 1;
        }
        Self { bits, radix, spacing, codes }
    }

    pub(super) const fn count(&self) -> u32 {
        self.radix << self.bits
    }

    /// How many digits are packed into one number.
    pub(super) const fn digits_in_a_group(&self) -> usize {
        if self.radix == 3 { 5 } else { 3 }
    }

    /// The bits of a number that holds `digits`.
    pub(super) const fn group_bits(&self, digits: usize) -> u32 {
        self.radix.pow(digits as u32).next_power_of_two().trailing_zeros()
    }
}

/// ASTC's endpoint unquantization.
const fn unquantized(bits: u32, radix: u32, code: u32) -> u32 {
    let digit = code >> bits;
    let upper = (code & ((1 << bits) - 1)) >> 1;
    let (spread, step) = match radix << bits {
        40 => (upper << 7 | upper << 1 | upper >> 1, 26),
        48 => (upper << 6 | upper, 22),
        160 => (upper << 5 | upper >> 3, 6),
        192 => (upper << 4 | upper >> 4, 5),
        _ => return code << (8 - bits) | code >> (2 * bits - 8),
    };
    let mirror = (code & 1) * 0x1ff;
    mirror & 0x80 | ((digit * step + spread) ^ mirror) >> 2
}

static OF_16: Range = Range::new(4, 1, 17.0);
pub(super) static OF_32: Range = Range::new(5, 1, 8.25);
static OF_40: Range = Range::new(3, 5, 6.5);
static OF_48: Range = Range::new(4, 3, 65.0 / 12.0);
pub(super) static OF_64: Range = Range::new(6, 1, 4.05);
static OF_160: Range = Range::new(5, 5, 1.6);
static OF_192: Range = Range::new(6, 3, 4.0 / 3.0);
static OF_256: Range = Range::new(8, 1, 1.0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Channels {
    Rgb,
    Rgba,
    GreyAlpha,
}

impl Channels {
    pub(super) const fn stored(self) -> &'static [usize] {
        match self {
            Self::Rgb => &[0, 1, 2],
            Self::Rgba => &[0, 1, 2, 3],
            Self::GreyAlpha => &[0, 3],
        }
    }
}

/// How a block is shared among lines in colour space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Split {
    /// One line serves all.
    None,
    /// Two subsets of the texels, by one of the [`PATTERNS`].
    Texels,
    /// One channel has weights of its own.
    Channel,
}

pub(super) struct Mode {
    /// The value and the length of the code that starts a block.
    pub(super) code: (u32, u32),
    pub(super) channels: Channels,
    pub(super) split: Split,
    pub(super) range: &'static Range,
    pub(super) weight_bits: u32,
    /// Whether there is room for the second BC1 hint and for the bias of ETC1.
    pub(super) has_all_hints: bool,
}

pub(super) const SOLID_CODE: (u32, u32) = (0x17, 5);

const fn mode(code: (u32, u32), channels: Channels, split: Split, range: &'static Range, weight_bits: u32) -> Mode {
    // The three shortest codes belong to the modes that are short of room.
    Mode { code, channels, split, range, weight_bits, has_all_hints: code.1 > 3 }
}

/// Each with its number in the specification.
pub(super) static MODES: [Mode; 15] = [
    mode((0x35, 6), Channels::Rgb, Split::None, &OF_256, 2), // 1
    mode((0x0b, 5), Channels::Rgb, Split::None, &OF_256, 3), // 5
    mode((0x01, 4), Channels::Rgb, Split::None, &OF_192, 4), // 0
    mode((0x05, 7), Channels::GreyAlpha, Split::None, &OF_256, 4), // 15
    mode((0x0d, 5), Channels::Rgba, Split::None, &OF_256, 2), // 14
    mode((0x06, 3), Channels::Rgba, Split::None, &OF_192, 3), // 12
    mode((0x02, 3), Channels::Rgba, Split::None, &OF_48, 4), // 10
    mode((0x13, 5), Channels::Rgb, Split::Texels, &OF_40, 2), // 4
    mode((0x1d, 5), Channels::Rgb, Split::Texels, &OF_16, 3), // 2
    mode((0x0f, 5), Channels::Rgba, Split::Texels, &OF_16, 2), // 9
    mode((0x15, 6), Channels::GreyAlpha, Split::Texels, &OF_256, 2), // 16
    mode((0x1b, 5), Channels::Rgb, Split::Channel, &OF_160, 2), // 6
    mode((0x00, 2), Channels::Rgba, Split::Channel, &OF_48, 2), // 11
    mode((0x1f, 5), Channels::Rgba, Split::Channel, &OF_256, 1), // 13
    mode((0x25, 6), Channels::GreyAlpha, Split::Channel, &OF_256, 2), // 17
];

/// A bit for each texel of the second subset.
pub(super) const PATTERNS: [u16; 30] = [
    0xcccc, 0x8888, 0x1111, 0xecc8, 0x377f, 0xfeec, 0x0137, 0x137f, 0xc800, 0x0013, 0xfe80, 0x17ff, 0x0017, 0x00ff,
    0xfff0, 0x0fff, 0xff71, 0x8eff, 0x08ce, 0x008c, 0x7310, 0xceff, 0x7331, 0x088c, 0xceef, 0x6666, 0xf00f, 0x5555,
    0x0f0f, 0x36c9,
];

impl Mode {
    /// The greatest weight.
    pub(super) const fn top(&self) -> u8 {
        (1 << self.weight_bits) - 1
    }

    pub(super) const fn subsets(&self) -> usize {
        if matches!(self.split, Split::Texels) { 2 } else { 1 }
    }

    /// The bits that say which pattern or channel is split off.
    pub(super) const fn split_bits(&self) -> u32 {
        match (self.split, self.channels) {
            (Split::None, _) | (Split::Channel, Channels::GreyAlpha) => 0,
            (Split::Channel, _) => 2,
            (Split::Texels, _) => 5,
        }
    }

    /// The bit at which the weights start.
    pub(super) const fn weights_start(&self) -> u32 {
        let hints =
            if self.has_all_hints { 15 } else { 9 } + if matches!(self.channels, Channels::Rgb) { 0 } else { 8 };
        let values = 2 * self.subsets() * self.channels.stored().len();
        let group = self.range.digits_in_a_group();
        let digits = (values / group) as u32 * self.range.group_bits(group) + self.range.group_bits(values % group);
        self.code.1 + hints + self.split_bits() + digits + values as u32 * self.range.bits
    }

    /// The bits before the zeros that fill a block.
    pub(super) const fn length(&self) -> u32 {
        self.weights_start()
            + match self.split {
                Split::None => 16 * self.weight_bits - 1,
                Split::Texels => 16 * self.weight_bits - 2,
                Split::Channel => 32 * self.weight_bits - 2,
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modes_are_as_long_as_the_specification_says() {
        assert_eq!(
            MODES.each_ref().map(Mode::length),
            [100, 115, 128, 125, 123, 128, 128, 119, 119, 127, 128, 128, 128, 124, 123]
        );
    }

    #[test]
    fn the_spacing_gives_every_value_of_a_range() {
        for range in MODES.iter().map(|mode| mode.range).chain([&OF_32]) {
            let mut values: Vec<u32> =
                (0..range.count()).map(|code| unquantized(range.bits, range.radix, code)).collect();
            values.sort_unstable();
            for rank in 0..values.len() / 2 {
                let spaced = (rank as f32 * range.spacing + SPACING_BIAS) as u32;
                assert_eq!([values[rank], values[values.len() - 1 - rank]], [spaced, 255 - spaced]);
            }
        }
    }
}
