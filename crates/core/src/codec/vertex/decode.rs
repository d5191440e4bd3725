//! Reads a vertex stream.

use bytemuck::Zeroable;

use super::format::{
    Control, Delta, GROUP_LEN, Group, Layout, MAX_BLOCK_BYTES, MAX_CHANNELS, Plane, Width, Widths, Word, width_bytes,
};
use super::kernel::{BAND, Column, Kernel, Vector};
use crate::codec::{DecodeError, expect_tail};
use crate::simd::{self, Scalar, Simd, Task};

pub(super) fn decode(destination: &mut [u8], stride: usize, encoded: &[u8]) -> Result<(), DecodeError> {
    let (_, input) = encoded.split_first().ok_or(DecodeError::Truncated)?;
    let version = super::version(encoded);
    let layout = Layout::new(version.ok_or(DecodeError::UnknownHeader)?, stride)?;
    if !destination.len().is_multiple_of(stride) {
        return Err(DecodeError::InvalidLength);
    }
    if input.len() < layout.tail_bytes() {
        return Err(DecodeError::Truncated);
    }

    let (baseline, deltas) = input[input.len() - stride - layout.channel_bytes()..].split_at(stride);
    let mut channels = [Channel { previous: [0; 4], delta: Delta::Bytes }; MAX_CHANNELS];
    for (channel, &word) in channels.iter_mut().zip(baseline.as_chunks().0) {
        channel.previous = word;
    }
    for (channel, &byte) in channels.iter_mut().zip(deltas) {
        channel.delta = Delta::from_byte(byte)?;
    }

    let reader = Reader { layout, input, channels: &mut channels[..layout.channels()] };
    simd::run(Job { reader, destination })
}

#[derive(Clone, Copy)]
struct Channel {
    previous: Word,
    delta: Delta,
}

struct Job<'a> {
    reader: Reader<'a>,
    destination: &'a mut [u8],
}

impl Task for Job<'_> {
    type Output = Result<(), DecodeError>;

    fn scalar(self) -> Self::Output {
        self.reader.read_blocks(Scalar, self.destination)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Self::Output {
        self.reader.read_blocks(Vector(simd), self.destination)
    }
}

/// The decoder's working memory, aligned so that no register straddles two cache lines.
#[repr(C, align(64))]
struct Scratch {
    planes: [Plane; 4],
    band: [Column; BAND],
}

struct Reader<'a> {
    layout: Layout,
    /// This holds the unread blocks, followed by the tail.
    input: &'a [u8],
    channels: &'a mut [Channel],
}

impl Reader<'_> {
    #[inline(always)]
    fn read_blocks(mut self, kernel: impl Kernel, destination: &mut [u8]) -> Result<(), DecodeError> {
        let mut scratch = Scratch { planes: Zeroable::zeroed(), band: Zeroable::zeroed() };
        // Vertices of several bands are assembled in a staging buffer, because mapped GPU memory is slow unless it is
        // written in order.
        let mut staging = if self.channels.len() > BAND { Some(&mut [0; MAX_BLOCK_BYTES]) } else { None };

        for block in destination.chunks_mut(self.layout.block_len() * self.layout.stride) {
            let len = block.len();
            self.read_block(kernel, staging.as_mut().map_or(&mut *block, |staging| &mut staging[..len]), &mut scratch)?;
            if let Some(staging) = &staging {
                block.copy_from_slice(&staging[..len]);
            }
        }
        expect_tail(self.input.len(), self.layout.tail_bytes())
    }

    #[inline(always)]
    fn read_block(&mut self, kernel: impl Kernel, block: &mut [u8], scratch: &mut Scratch) -> Result<(), DecodeError> {
        let Scratch { planes, band } = scratch;
        let stride = self.layout.stride;
        let count = block.len() / stride;
        let mut controls = take(&mut self.input, self.layout.channel_bytes())?.iter();

        for (index, channels) in self.channels.chunks_mut(BAND).enumerate() {
            for (channel, column) in channels.iter_mut().zip(band.iter_mut()) {
                let controls = controls.next();
                for (index, plane) in planes.iter_mut().enumerate() {
                    let control = controls.map(|&byte| Control::from_byte(byte, index));
                    read_plane(kernel, plane, &mut self.input, control, count)?;
                }
                kernel.join(column, planes, channel.previous, channel.delta, count.div_ceil(GROUP_LEN));
                channel.previous = column[count - 1];
            }

            let offset = index * BAND * size_of::<Word>();
            match channels.len() {
                1 => kernel.interleave::<1>(block, stride, offset, band),
                2 => kernel.interleave::<2>(block, stride, offset, band),
                3 => kernel.interleave::<3>(block, stride, offset, band),
                _ => kernel.interleave::<BAND>(block, stride, offset, band),
            }
        }
        Ok(())
    }
}

/// Reads one byte plane of a block. `control` is `None` in version 0.
#[inline(always)]
fn read_plane(
    kernel: impl Kernel,
    plane: &mut Plane,
    input: &mut &[u8],
    control: Option<Control>,
    count: usize,
) -> Result<(), DecodeError> {
    let widths: &Widths = match control {
        None => &Width::V0,
        Some(Control::Narrow) => &Width::NARROW,
        Some(Control::Wide) => &Width::WIDE,
        Some(Control::Zero) => {
            *plane = Plane::default();
            return Ok(());
        }
        Some(Control::Literal) => {
            plane.as_flattened_mut()[..count].copy_from_slice(take(input, count)?);
            return Ok(());
        }
    };

    let groups = &mut plane[..count.div_ceil(GROUP_LEN)];
    let choices = take(input, width_bytes(groups.len()))?;
    let (quads, rest) = groups.as_chunks_mut::<4>();
    for (quad, &choices) in quads.iter_mut().zip(choices) {
        // Runs of zeros and of literals are common, and their length is known without reading them.
        match (choices, widths) {
            (0, [Width::Zero, ..]) => *quad = Zeroable::zeroed(),
            (u8::MAX, [.., Width::Eight]) => quad.as_flattened_mut().copy_from_slice(take(input, 4 * GROUP_LEN)?),
            _ => read_groups(kernel, quad, input, widths, choices)?,
        }
    }
    read_groups(kernel, rest, input, widths, choices.last().copied().unwrap_or(0))
}

/// Reads up to four groups, each of which has two bits in `choices`.
#[inline(always)]
fn read_groups(
    kernel: impl Kernel,
    groups: &mut [Group],
    input: &mut &[u8],
    widths: &Widths,
    choices: u8,
) -> Result<(), DecodeError> {
    for (index, group) in groups.iter_mut().enumerate() {
        let width = widths[usize::from(choices >> (2 * index) & 3)];
        let escapes = kernel.unpack(group, input.first_chunk().ok_or(DecodeError::Truncated)?, width);
        // The input advances in two steps, so that only one addition depends on the escape count.
        take(input, width.packed_bytes())?;
        take(input, escapes)?;
    }
    Ok(())
}

#[inline(always)]
fn take<'a>(input: &mut &'a [u8], len: usize) -> Result<&'a [u8], DecodeError> {
    let (taken, rest) = input.split_at_checked(len).ok_or(DecodeError::Truncated)?;
    *input = rest;
    Ok(taken)
}
