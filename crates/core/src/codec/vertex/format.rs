//! The layout of a vertex stream.
//!
//! A stream consists of a header, blocks and a tail. A *block* holds up to 256 vertices. Each four bytes of a vertex
//! are a *channel*, which has one [`Delta`] mode. Within a block, each byte of a channel's deltas forms a *plane*. A
//! plane's [`Control`] says how it is stored, which is usually in *groups* of 16 deltas that each have their own
//! [`Width`].

use super::Version;
use crate::codec::DecodeError;

pub(super) const MAX_STRIDE: usize = 256;
pub(super) const MAX_CHANNELS: usize = MAX_STRIDE / 4;
pub(super) const MAX_BLOCK_BYTES: usize = 8192;
pub(super) const MAX_BLOCK_LEN: usize = 256;
pub(super) const GROUP_LEN: usize = 16;
pub(super) const MAX_GROUPS: usize = MAX_BLOCK_LEN / GROUP_LEN;
/// A group takes at most four bits and an escape per delta. The tail is never shorter, so this many bytes can be read
/// at any group.
pub(super) const MAX_GROUP_BYTES: usize = 24;

pub(super) type Group = [u8; GROUP_LEN];
pub(super) type Plane = [Group; MAX_GROUPS];
/// A word is one channel of one vertex.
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

    /// Returns the number of vertices in each block but the last.
    pub(super) fn block_len(self) -> usize {
        (MAX_BLOCK_BYTES / self.stride / GROUP_LEN * GROUP_LEN).min(MAX_BLOCK_LEN)
    }

    /// Returns the size of the per-channel data. Version 1 has one byte per channel at the start of a block (the
    /// controls) and in the tail (the delta mode).
    pub(super) fn channel_bytes(self) -> usize {
        match self.version {
            Version::V0 => 0,
            Version::V1 => self.channels(),
        }
    }

    /// Returns the size of the tail, which holds padding, the baseline vertex and the channel bytes.
    pub(super) fn tail_bytes(self) -> usize {
        let minimum = match self.version {
            Version::V0 => 32,
            Version::V1 => MAX_GROUP_BYTES,
        };
        minimum.max(self.stride + self.channel_bytes())
    }

    /// Returns the most bytes that the blocks of `count` vertices take, given that no group is longer than its deltas.
    pub(super) fn blocks_bound(self, count: usize) -> usize {
        let overhead = self.channel_bytes() + self.stride * width_bytes(self.block_len() / GROUP_LEN);
        count.div_ceil(self.block_len()) * overhead + count.next_multiple_of(GROUP_LEN) * self.stride
    }

    pub(super) fn stream_bound(self, count: usize) -> usize {
        1 + self.blocks_bound(count) + self.tail_bytes()
    }
}

/// Returns the size of a plane's header, which gives each group's width in two bits.
pub(super) fn width_bytes(groups: usize) -> usize {
    groups.div_ceil(4)
}

/// The way in which a channel is predicted from the same channel of the previous vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Delta {
    /// Each of the four bytes is a zigzag difference. This is the only mode in version 0.
    Bytes,
    /// Each of the two 16-bit halves is a zigzag difference.
    Halves,
    /// The word is XORed with the previous one, and rotated left by up to 15 bits.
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

/// The way in which version 1 stores a plane. The discriminant is the plane's two bits in the block's controls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Control {
    /// The plane is stored in groups with the widths of [`Width::NARROW`].
    Narrow,
    /// The plane is stored in groups with the widths of [`Width::WIDE`].
    Wide,
    /// The plane is not stored, because every delta is zero.
    Zero,
    /// The plane is stored as one byte per vertex.
    Literal,
}

impl Control {
    /// Returns the control of one of the four planes that share `byte`.
    pub(super) fn from_byte(byte: u8, plane: usize) -> Self {
        match byte >> (2 * plane) & 3 {
            0 => Self::Narrow,
            1 => Self::Wide,
            2 => Self::Zero,
            _ => Self::Literal,
        }
    }
}

/// The number of bits per delta in a group.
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

/// The widths that a group's two header bits select from.
pub(super) type Widths = [Width; 4];

impl Width {
    pub(super) const ALL: [Self; 5] = [Self::Zero, Self::One, Self::Two, Self::Four, Self::Eight];
    pub(super) const V0: Widths = [Self::Zero, Self::Two, Self::Four, Self::Eight];
    pub(super) const NARROW: Widths = [Self::Zero, Self::One, Self::Two, Self::Four];
    pub(super) const WIDE: Widths = [Self::One, Self::Two, Self::Four, Self::Eight];

    pub(super) const fn bits(self) -> usize {
        (1 << self as usize) / 2
    }

    /// Returns the size of a group without its escapes.
    pub(super) const fn packed_bytes(self) -> usize {
        self.bits() * GROUP_LEN / 8
    }

    pub(super) const fn sentinel(self) -> u8 {
        ((1u32 << self.bits()) - 1) as u8
    }

    /// Returns the byte of a group that holds the delta at `index`, and the position of its lowest bit in that byte.
    pub(super) const fn locate(self, index: usize) -> (usize, usize) {
        let byte = index * self.bits() / 8;
        let before = index * self.bits() % 8;
        // Only one-bit deltas fill a byte from the lowest bit up.
        (byte, if matches!(self, Self::One) { before } else { 8 - self.bits() - before })
    }
}
