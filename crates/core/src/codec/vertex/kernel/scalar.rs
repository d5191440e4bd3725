//! The inner loops of the vertex codec, one byte at a time.

use std::array;

use super::{BAND, Column, ColumnAfterPrevious, ESCAPING_WIDTHS, Escapes, Kernel, PACK_WINDOW};
use crate::codec::vertex::format::{Delta, GROUP_LEN, Group, MAX_GROUP_BYTES, Plane, Width, Word};
use crate::simd::Scalar;

impl Kernel for Scalar {
    fn split(self, planes: &mut [Plane; 4], column: &ColumnAfterPrevious, delta: Delta, groups: usize) {
        for vertex in 0..groups * GROUP_LEN {
            for (plane, byte) in planes.iter_mut().zip(subtract(column[vertex + 1], column[vertex], delta)) {
                plane.as_flattened_mut()[vertex] = byte;
            }
        }
    }

    fn join(self, column: &mut Column, planes: &[Plane; 4], mut previous: Word, delta: Delta, groups: usize) {
        for (vertex, word) in column[..groups * GROUP_LEN].iter_mut().enumerate() {
            *word = add(previous, array::from_fn(|byte| planes[byte].as_flattened()[vertex]), delta);
            previous = *word;
        }
    }

    fn count_escapes(self, plane: &Plane, _groups: usize) -> Escapes {
        ESCAPING_WIDTHS
            .map(|width| plane.map(|group| group.iter().map(|&delta| u8::from(delta >= width.sentinel())).sum()))
    }

    fn pack(self, output: &mut [u8; PACK_WINDOW], group: &Group, width: Width) -> usize {
        let mut len = width.packed_bytes();
        match width {
            Width::Zero => {}
            Width::Eight => output[..len].copy_from_slice(group),
            Width::One | Width::Two | Width::Four => {
                output[..len].fill(0);
                for (index, &delta) in group.iter().enumerate() {
                    let (byte, shift) = width.locate(index);
                    output[byte] |= delta.min(width.sentinel()) << shift;
                    output[len] = delta;
                    len += usize::from(delta >= width.sentinel());
                }
            }
        }
        len
    }

    fn unpack(self, group: &mut Group, input: &[u8; MAX_GROUP_BYTES], width: Width) -> usize {
        let mut len = width.packed_bytes();
        match width {
            Width::Zero => group.fill(0),
            Width::Eight => group.copy_from_slice(&input[..len]),
            Width::One | Width::Two | Width::Four => {
                for (index, delta) in group.iter_mut().enumerate() {
                    let (byte, shift) = width.locate(index);
                    let field = input[byte] >> shift & width.sentinel();
                    *delta = if field == width.sentinel() { input[len] } else { field };
                    len += usize::from(field == width.sentinel());
                }
            }
        }
        len - width.packed_bytes()
    }

    #[inline(always)]
    fn interleave<const CHANNELS: usize>(self, block: &mut [u8], stride: usize, offset: usize, band: &[Column; BAND]) {
        interleave_from::<CHANNELS>(0, block, stride, offset, band);
    }
}

/// Does [`Kernel::interleave`] for the vertices from `first` on.
#[inline(always)]
pub(super) fn interleave_from<const CHANNELS: usize>(
    first: usize,
    block: &mut [u8],
    stride: usize,
    offset: usize,
    band: &[Column; BAND],
) {
    for (index, vertex) in (first..).zip(block[first * stride..].chunks_exact_mut(stride)) {
        let words: [Word; CHANNELS] = array::from_fn(|channel| band[channel][index]);
        vertex[offset..][..4 * CHANNELS].copy_from_slice(words.as_flattened());
    }
}

fn subtract(word: Word, previous: Word, delta: Delta) -> Word {
    match delta {
        Delta::Bytes => array::from_fn(|byte| {
            let difference = word[byte].wrapping_sub(previous[byte]) as i8;
            (difference << 1 ^ difference >> 7) as u8
        }),
        Delta::Halves => for_halves(word, previous, |half, previous| {
            let difference = half.wrapping_sub(previous) as i16;
            (difference << 1 ^ difference >> 15) as u16
        }),
        Delta::Xor { rotation } => {
            (u32::from_le_bytes(word) ^ u32::from_le_bytes(previous)).rotate_left(rotation.into()).to_le_bytes()
        }
    }
}

fn add(previous: Word, code: Word, delta: Delta) -> Word {
    match delta {
        Delta::Bytes => {
            array::from_fn(|byte| previous[byte].wrapping_add(code[byte] >> 1 ^ (code[byte] & 1).wrapping_neg()))
        }
        Delta::Halves => {
            for_halves(previous, code, |previous, code| previous.wrapping_add(code >> 1 ^ (code & 1).wrapping_neg()))
        }
        Delta::Xor { rotation } => {
            (u32::from_le_bytes(previous) ^ u32::from_le_bytes(code).rotate_right(rotation.into())).to_le_bytes()
        }
    }
}

fn for_halves(a: Word, b: Word, combine: impl Fn(u16, u16) -> u16) -> Word {
    let a: [u16; 2] = bytemuck::cast(a);
    let b: [u16; 2] = bytemuck::cast(b);
    bytemuck::cast([combine(a[0], b[0]), combine(a[1], b[1])])
}
