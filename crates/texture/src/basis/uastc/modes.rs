//! The UASTC modes that the encoder writes, as the Khronos Data Format Specification defines them.
//!
//! Modes 3, 7 and 18 are not used, because they lose much of their advantage when they are transcoded to BC7.

/// An ASTC quantization range for endpoints. A value consists of `bits` low bits and, if `radix` is 3 or 5, a trit or a
/// quint above them.
pub(super) struct EndpointRange {
    pub(super) bits: u32,
    pub(super) radix: u32,
    /// The distance between adjacent dequantized values in the lower half of the range. The upper half mirrors the
    /// lower.
    pub(super) spacing: f32,
    /// This table maps each dequantized byte of the range to its quantized value.
    pub(super) codes: [u8; 256],
}

/// This bias is added to a multiple of [`EndpointRange::spacing`] before it is rounded down.
pub(super) const SPACING_BIAS: f32 = 0.18;

impl EndpointRange {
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

    /// Returns how many trits or quints the bounded integer sequence encoding packs into one number.
    pub(super) const fn digits_per_group(&self) -> usize {
        if self.radix == 3 { 5 } else { 3 }
    }

    /// Returns the length in bits of a packed group of `digits` trits or quints.
    pub(super) const fn group_bits(&self, digits: usize) -> u32 {
        self.radix.pow(digits as u32).next_power_of_two().trailing_zeros()
    }
}

/// Applies ASTC's endpoint unquantization.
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

static RANGE_16: EndpointRange = EndpointRange::new(4, 1, 17.0);
pub(super) static RANGE_32: EndpointRange = EndpointRange::new(5, 1, 8.25);
static RANGE_40: EndpointRange = EndpointRange::new(3, 5, 6.5);
static RANGE_48: EndpointRange = EndpointRange::new(4, 3, 65.0 / 12.0);
pub(super) static RANGE_64: EndpointRange = EndpointRange::new(6, 1, 4.05);
static RANGE_160: EndpointRange = EndpointRange::new(5, 5, 1.6);
static RANGE_192: EndpointRange = EndpointRange::new(6, 3, 4.0 / 3.0);
static RANGE_256: EndpointRange = EndpointRange::new(8, 1, 1.0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Channels {
    Rgb,
    Rgba,
    LuminanceAlpha,
}

impl Channels {
    pub(super) const fn stored(self) -> &'static [usize] {
        match self {
            Self::Rgb => &[0, 1, 2],
            Self::Rgba => &[0, 1, 2, 3],
            Self::LuminanceAlpha => &[0, 3],
        }
    }
}

/// The way in which a mode divides a block between lines in colour space. A line is a pair of endpoints with a weight
/// for each texel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Split {
    /// One line covers all texels and channels.
    None,
    /// One of the [`PARTITIONS`] divides the texels into two subsets, each with its own line.
    TwoSubsets,
    /// One channel has a second plane of weights.
    DualPlane,
}

pub(super) struct Mode {
    /// The value and the length in bits of the mode's Huffman code, which starts a block.
    pub(super) code: (u32, u32),
    pub(super) channels: Channels,
    pub(super) split: Split,
    pub(super) range: &'static EndpointRange,
    pub(super) weight_bits: u32,
    /// The mode has room for the second BC1 hint and for the ETC1 bias.
    pub(super) has_all_hints: bool,
}

pub(super) const SOLID_CODE: (u32, u32) = (0x17, 5);

const fn mode(
    code: (u32, u32),
    channels: Channels,
    split: Split,
    range: &'static EndpointRange,
    weight_bits: u32,
) -> Mode {
    // The three shortest codes belong to the modes that have no room for all hints.
    Mode { code, channels, split, range, weight_bits, has_all_hints: code.1 > 3 }
}

/// The comment after each mode is its number in the specification.
pub(super) static MODES: [Mode; 15] = [
    mode((0x35, 6), Channels::Rgb, Split::None, &RANGE_256, 2), // 1
    mode((0x0b, 5), Channels::Rgb, Split::None, &RANGE_256, 3), // 5
    mode((0x01, 4), Channels::Rgb, Split::None, &RANGE_192, 4), // 0
    mode((0x05, 7), Channels::LuminanceAlpha, Split::None, &RANGE_256, 4), // 15
    mode((0x0d, 5), Channels::Rgba, Split::None, &RANGE_256, 2), // 14
    mode((0x06, 3), Channels::Rgba, Split::None, &RANGE_192, 3), // 12
    mode((0x02, 3), Channels::Rgba, Split::None, &RANGE_48, 4), // 10
    mode((0x13, 5), Channels::Rgb, Split::TwoSubsets, &RANGE_40, 2), // 4
    mode((0x1d, 5), Channels::Rgb, Split::TwoSubsets, &RANGE_16, 3), // 2
    mode((0x0f, 5), Channels::Rgba, Split::TwoSubsets, &RANGE_16, 2), // 9
    mode((0x15, 6), Channels::LuminanceAlpha, Split::TwoSubsets, &RANGE_256, 2), // 16
    mode((0x1b, 5), Channels::Rgb, Split::DualPlane, &RANGE_160, 2), // 6
    mode((0x00, 2), Channels::Rgba, Split::DualPlane, &RANGE_48, 2), // 11
    mode((0x1f, 5), Channels::Rgba, Split::DualPlane, &RANGE_256, 1), // 13
    mode((0x25, 6), Channels::LuminanceAlpha, Split::DualPlane, &RANGE_256, 2), // 17
];

/// The two-subset partition patterns. Each has a bit set for every texel of the second subset.
pub(super) const PARTITIONS: [u16; 30] = [
    0xcccc, 0x8888, 0x1111, 0xecc8, 0x377f, 0xfeec, 0x0137, 0x137f, 0xc800, 0x0013, 0xfe80, 0x17ff, 0x0017, 0x00ff,
    0xfff0, 0x0fff, 0xff71, 0x8eff, 0x08ce, 0x008c, 0x7310, 0xceff, 0x7331, 0x088c, 0xceef, 0x6666, 0xf00f, 0x5555,
    0x0f0f, 0x36c9,
];

impl Mode {
    /// Returns the largest quantized weight.
    pub(super) const fn max_weight(&self) -> u8 {
        (1 << self.weight_bits) - 1
    }

    pub(super) const fn subsets(&self) -> usize {
        if matches!(self.split, Split::TwoSubsets) { 2 } else { 1 }
    }

    /// Returns the length in bits of the field that holds the partition pattern or the dual-plane channel.
    pub(super) const fn split_bits(&self) -> u32 {
        match (self.split, self.channels) {
            (Split::None, _) | (Split::DualPlane, Channels::LuminanceAlpha) => 0,
            (Split::DualPlane, _) => 2,
            (Split::TwoSubsets, _) => 5,
        }
    }

    /// Returns the bit offset of the weights.
    pub(super) const fn weights_start(&self) -> u32 {
        let hints =
            if self.has_all_hints { 15 } else { 9 } + if matches!(self.channels, Channels::Rgb) { 0 } else { 8 };
        let values = 2 * self.subsets() * self.channels.stored().len();
        let group = self.range.digits_per_group();
        let digits = (values / group) as u32 * self.range.group_bits(group) + self.range.group_bits(values % group);
        self.code.1 + hints + self.split_bits() + digits + values as u32 * self.range.bits
    }

    /// Returns the length of a block in bits, without its zero padding.
    pub(super) const fn bit_length(&self) -> u32 {
        self.weights_start()
            + match self.split {
                Split::None => 16 * self.weight_bits - 1,
                Split::TwoSubsets => 16 * self.weight_bits - 2,
                Split::DualPlane => 32 * self.weight_bits - 2,
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modes_are_as_long_as_the_specification_says() {
        assert_eq!(
            MODES.each_ref().map(Mode::bit_length),
            [100, 115, 128, 125, 123, 128, 128, 119, 119, 127, 128, 128, 128, 124, 123]
        );
    }

    #[test]
    fn the_spacing_gives_every_value_of_a_range() {
        for range in MODES.iter().map(|mode| mode.range).chain([&RANGE_32]) {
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
