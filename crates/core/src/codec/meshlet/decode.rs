//! The meshlet decoder's entry point, and the scalar kernel that serves as the reference for the SIMD one.

use super::format::{self, GROUP_LEN, Source, Tail, WINDOW};
use super::{Triangle, vector};
use crate::Index;
use crate::codec::varint::unzigzag;
use crate::codec::{DecodeError, expect_tail};
use crate::simd::{Simd, Task};

pub(super) struct Decoding<'a, I, T> {
    pub(super) vertices: &'a mut [I],
    pub(super) triangles: &'a mut [T],
    pub(super) encoded: &'a [u8],
}

impl<I: Index, T: Triangle> Task for Decoding<'_, I, T> {
    type Output = Result<(), DecodeError>;

    fn scalar(self) -> Self::Output {
        let (mut input, controls, codes) = Input::split(self.encoded, self.vertices.len(), self.triangles.len())?;
        references(self.vertices, controls, &mut input)?;
        triangles(self.triangles, codes, &mut input)?;
        input.finish()
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Self::Output {
        let (mut input, controls, codes) = Input::split(self.encoded, self.vertices.len(), self.triangles.len())?;
        vector::references(simd, self.vertices, controls, &mut input)?;
        vector::triangles(simd, self.triangles, codes, &mut input)?;
        input.finish()
    }
}

/// A reader of the reference deltas and the explicit corners.
pub(super) struct Input<'a> {
    encoded: &'a [u8],
    position: usize,
    tail: usize,
}

impl<'a> Input<'a> {
    /// Splits a stream into a reader, the control bytes and the triangle codes.
    #[inline(always)]
    fn split(encoded: &'a [u8], vertices: usize, triangles: usize) -> Result<(Self, &'a [u8], &'a [u8]), DecodeError> {
        let tail = Tail::new(vertices, triangles);
        if encoded.len() < tail.len() {
            return Err(DecodeError::Truncated);
        }
        let (rest, codes) = encoded.split_at(encoded.len() - tail.codes);
        // A code for a triangle past the last one would make the kernels that decode two at a time read further.
        if codes.last().is_some_and(|&pair| usize::from(pair >> 4) * (triangles % 2) != 0) {
            return Err(DecodeError::Malformed);
        }
        Ok((Self { encoded, position: 0, tail: tail.len() }, &rest[rest.len() - tail.controls..], codes))
    }

    /// Returns a window that starts with the next `len` bytes.
    #[inline(always)]
    pub(super) fn take(&mut self, len: usize) -> Result<&'a [u8], DecodeError> {
        if self.position > self.encoded.len() - WINDOW {
            return Err(DecodeError::Truncated);
        }
        let window = &self.encoded[self.position..][..WINDOW];
        self.position += len;
        Ok(window)
    }

    #[inline(always)]
    fn finish(self) -> Result<(), DecodeError> {
        expect_tail(self.encoded.len().saturating_sub(self.position), self.tail)
    }
}

fn references<I: Index>(references: &mut [I], controls: &[u8], input: &mut Input) -> Result<(), DecodeError> {
    let mut previous = u32::MAX;
    for (group, &control) in references.chunks_mut(GROUP_LEN).zip(controls) {
        for step in 0..GROUP_LEN {
            let len = format::delta_len(control, step);
            let word: u32 = bytemuck::pod_read_unaligned(&input.take(len)?[..4]);
            previous = previous.wrapping_add(unzigzag(word & ((1u64 << (8 * len)) - 1) as u32)).wrapping_add(1);
            if let Some(reference) = group.get_mut(step) {
                *reference = I::truncate(previous);
            }
        }
    }
    Ok(())
}

fn triangles<T: Triangle>(triangles: &mut [T], codes: &[u8], input: &mut Input) -> Result<(), DecodeError> {
    let mut earlier = [[0; 3]; 3];
    let mut counter = u8::MAX;
    for (triangle, code) in triangles.iter_mut().zip(codes.iter().flat_map(|pair| [pair & 15, pair >> 4])) {
        let mut corners = [0; 3];
        for (corner, source) in corners.iter_mut().zip(format::sources(code)) {
            *corner = match source {
                Source::Earlier { age, corner } => earlier[age][corner],
                Source::Explicit => input.take(1)?[0],
                Source::Counter => {
                    counter = counter.wrapping_add(1);
                    counter
                }
            };
        }
        earlier = [corners, earlier[0], earlier[1]];
        *triangle = T::from_low_bytes(u32::from_le_bytes([corners[0], corners[1], corners[2], 0]));
    }
    Ok(())
}
