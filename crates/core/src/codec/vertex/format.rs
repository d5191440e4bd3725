//! The parts of a vertex stream.
//!
//! A stream is a header, blocks and a tail. A *block* holds up to 256 vertices. Each four bytes of a vertex are a
//! *channel*, which has one kind of [`Delta`]. Within a block, each byte of a channel's deltas makes a *plane*. A
//! plane is stored as its [`Control`] says, mostly in *groups* of 16 deltas that each have their own [`Width`].

use super::Version;
use crate::codec::DecodeError;

pub(super) const MAX_STRIDE: usize = 256;
pub(super) const MAX_CHANNELS: usize = MAX_STRIDE / 4;
pub(super) const MAX_BLOCK_BYTES: usize = 8192;
pub(super) const MAX_BLOCK_LEN: usize = 256;
pub(super) const GROUP_LEN: usize = 16;
pub(super) const MAX_GROUPS: usize = MAX_BLOCK_LEN / GROUP_LEN;
/// Four bits and an escape for every delta. A tail is never shorter, so this much can be read at any group.
pub(super) const MAX_GROUP_BYTES: usize = 24;

pub(super) type Group = [u8; GROUP_LEN];
pub(super) type Plane = [Group; MAX_GROUPS];
/// One channel of one vertex.
pub(super) type Word = [u8; 4];

impl Version {
    pub(super) const fn header(self) -> u8 {
        0xa0 | self as u8
    }
}

/// The sizes that follow from a version and a stride.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) version: Version,
    pub(super) stride: usize,
}

impl Layout {
    pub(super) fn new(version: Version, stride: usize) -> Result<Self, DecodeError> {
        let valid = (4..=MAX_STRIDE).contains(&stride) && stride.is_multiple_of(4);
        valid.then_some(Self { version, stride }).ok_or(DecodeError::InvalidStride)
    }

    pub(super) fn expect(version: Version, stride: usize) -> Self {
        Self::new(version, stride).unwrap_or_else(|error| panic!("{error}"))
    }

    pub(super) fn channels(self) -> usize {
        self.stride / 4
    }

    /// The vertices in each block but the last.
    pub(super) fn block_len(self) -> usize {
        (MAX_BLOCK_BYTES / self.stride / GROUP_LEN * GROUP_LEN).min(MAX_BLOCK_LEN)
    }

    /// Version 1 has a byte for each channel at the start of a block (its controls) and in the tail (its delta).
    pub(super) fn channel_bytes(self) -> usize {
        match self.version {
            Version::V0 => 0,
            Version::V1 => self.channels(),
        }
    }

    /// The tail is padding, the vertex that the first deltas refer to, and the channel bytes.
    pub(super) fn tail_bytes(self) -> usize {
        let least = match self.version {
            Version::V0 => 32,
            Version::V1 => MAX_GROUP_BYTES,
        };
        least.max(self.stride + self.channel_bytes())
    }

    /// The most bytes that the blocks of `count` vertices take, given that no group is longer than its deltas.
    pub(super) fn blocks_bound(self, count: usize) -> usize {
        let overhead = self.channel_bytes() + self.stride * width_bytes(self.block_len() / GROUP_LEN);
        count.div_ceil(self.block_len()) * overhead + count.next_multiple_of(GROUP_LEN) * self.stride
    }

    pub(super) fn stream_bound(self, count: usize) -> usize {
        1 + self.blocks_bound(count) + self.tail_bytes()
    }
}

/// The bytes at the start of a plane that give each group's width in two bits.
pub(super) fn width_bytes(groups: usize) -> usize {
    groups.div_ceil(4)
}

/// How a channel is related to the same channel of the vertex before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Delta {
    /// Zigzag differences between its four bytes. Version 0 has no other.
    Bytes,
    /// Zigzag differences between its two 16-bit halves.
    Halves,
    /// XOR, rotated left by up to 15 bits.
    Xor { rotation: u8 },
}

impl Delta {
    pub(super) fn from_byte(byte: u8) -> Result<Self, DecodeError> {
        match (byte & 15, byte >> 4) {
            (0, 0) => Ok(Self::Bytes),
            (1, 0) => Ok(Self::Halves),
            (2, rotation) => Ok(Self::Xor { rotation }),
            _ => Err(DecodeError::Malformed),
        }
    }

    pub(super) fn to_byte(self) -> u8 {
        match self {
            Self::Bytes => 0,
            Self::Halves => 1,
            Self::Xor { rotation } => rotation << 4 | 2,
        }
    }
}

/// How version 1 stores a plane. The value is its two bits in the block's controls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Control {
    /// In groups of [`Width::NARROW`].
    Narrow,
    /// In groups of [`Width::WIDE`].
    Wide,
    /// Not at all, since every delta is zero.
    Zero,
    /// A byte for each vertex.
    Literal,
}

impl Control {
    /// The control of one of the four planes that share `byte`.
    pub(super) fn from_byte(byte: u8, plane: usize) -> Self {
        match byte >> (2 * plane) & 3 {
            0 => Self::Narrow,
            1 => Self::Wide,
            2 => Self::Zero,
            _ => Self::Literal,
        }
    }
}

/// The bits that a group gives each delta.
///
/// At one, two and four bits, the value with all bits set is the *sentinel*. It stands for a delta that is as large
/// or larger, which then follows the packed bits in a byte of its own, an *escape*.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    Zero,
    One,
    Two,
    Four,
    Eight,
}

/// The widths that the two bits of a group choose between.
pub(super) type Widths = [Width; 4];

impl Width {
    pub(super) const ALL: [Self; 5] = [Self::Zero, Self::One, Self::Two, Self::Four, Self::Eight];
    pub(super) const V0: Widths = [Self::Zero, Self::Two, Self::Four, Self::Eight];
    pub(super) const NARROW: Widths = [Self::Zero, Self::One, Self::Two, Self::Four];
    pub(super) const WIDE: Widths = [Self::One, Self::Two, Self::Four, Self::Eight];

    pub(super) const fn bits(self) -> usize {
        (1 << self as usize) / 2
    }

    /// The bytes of a group before its escapes.
    pub(super) const fn packed_bytes(self) -> usize {
        self.bits() * GROUP_LEN / 8
    }

    pub(super) const fn sentinel(self) -> u8 {
        ((1u32 << self.bits()) - 1) as u8
    }

    /// The byte of a group that holds the delta at `index`, and the position of its lowest bit there.
    pub(super) const fn locate(self, index: usize) -> (usize, usize) {
        let byte = index * self.bits() / 8;
        let before = index * self.bits() % 8;
        // Only single bits fill a byte from the bottom.
        (byte, if matches!(self, Self::One) { before } else { 8 - self.bits() - before })
    }
}
