//! The meshlet encoder. It is mostly branchless, because the next code is unpredictable.

use std::hint::select_unpredictable;

use smallvec::SmallVec;

use super::encoded_size_bound;
use super::format::{GROUP_LEN, RESTART, Tail, WIDE, WINDOW};
use crate::Index;
use crate::codec::varint::zigzag;
use crate::mesh::{MAX_MESHLET_TRIANGLES, MAX_MESHLET_VERTICES};

const LONGEST_TAIL: Tail = Tail::new(MAX_MESHLET_VERTICES, MAX_MESHLET_TRIANGLES);
static ZEROS: &[u8] = &[0; encoded_size_bound(MAX_MESHLET_VERTICES, MAX_MESHLET_TRIANGLES)];

pub(super) fn encode<I: Index>(vertices: &[I], triangles: &[[u8; 3]]) -> Vec<u8> {
    // Only the bytes that this meshlet can need are cleared.
    let mut data = SmallVec::<[u8; 4096]>::new();
    data.extend_from_slice(&ZEROS[..encoded_size_bound(vertices.len(), triangles.len())]);
    let data = &mut data[..];
    let mut controls = [0; LONGEST_TAIL.controls];
    let mut codes = [0; LONGEST_TAIL.codes];
    let mut len = write_references(data, &mut controls, vertices);
    len += write_triangles(&mut data[len..], &mut codes, triangles);

    let tail = Tail::new(vertices.len(), triangles.len());
    let zeros = &ZEROS[..tail.len() - tail.controls - tail.codes];
    [&data[..len], zeros, &controls[..tail.controls], &codes[..tail.codes]].concat()
}

/// Returns the bytes that the delta from `previous` to `reference` takes, unless its group is stored wide.
#[inline]
pub(crate) fn delta_len(previous: u32, reference: u32) -> u32 {
    byte_len(delta(previous, reference))
}

#[inline]
fn delta(previous: u32, reference: u32) -> u32 {
    zigzag(reference.wrapping_sub(previous).wrapping_sub(1))
}

#[inline]
fn byte_len(delta: u32) -> u32 {
    u32::from(delta > 0) + u32::from(delta > 0xff) + u32::from(delta > 0xffff) + u32::from(delta > 0xff_ffff)
}

/// Writes the reference deltas and their control bytes, and returns the length of the deltas.
fn write_references<I: Index>(data: &mut [u8], controls: &mut [u8], references: &[I]) -> usize {
    let mut previous = u32::MAX;
    let mut len = 0;
    for (control, group) in controls.iter_mut().zip(references.chunks(GROUP_LEN)) {
        let deltas: [u32; GROUP_LEN] = std::array::from_fn(|index| {
            let reference = group.get(index).map_or(previous.wrapping_add(1), |&reference| reference.into());
            delta(std::mem::replace(&mut previous, reference), reference)
        });
        let window = &mut data[len..][..WINDOW];
        let mut bits = 0;
        let mut used = 0;
        for (index, delta) in deltas.into_iter().enumerate() {
            let bytes = byte_len(delta) as usize;
            window[used.min(WINDOW - 4)..][..4].copy_from_slice(&delta.to_le_bytes());
            bits |= [0, 0x01, 0x10, 0x11, usize::from(WIDE)][bytes] << index;
            used += bytes;
        }
        if bits >= usize::from(WIDE) {
            window.copy_from_slice(bytemuck::bytes_of(&deltas));
            bits = WIDE.into();
            used = WINDOW;
        }
        *control = bits as u8;
        len += used;
    }
    len
}

/// Writes the triangle codes and the explicit corners, and returns the number of explicit corners.
fn write_triangles(explicit: &mut [u8], codes: &mut [u8], triangles: &[[u8; 3]]) -> usize {
    let mut writer = TriangleWriter { explicit, len: 0, counter: 0, edge_fifo: EdgeFifo::default() };
    let (pairs, rest) = triangles.as_chunks();
    for (code, &[first, second]) in codes.iter_mut().zip(pairs) {
        *code = writer.write(first) | writer.write(second) << 4;
    }
    if let &[last] = rest {
        codes[pairs.len()] = writer.write(last);
    }
    writer.len
}

struct TriangleWriter<'a> {
    explicit: &'a mut [u8],
    len: usize,
    /// The counter never wraps, because decoders handle that differently.
    counter: u32,
    edge_fifo: EdgeFifo,
}

impl TriangleWriter<'_> {
    /// Writes a triangle and returns its code. The triangle is rotated only if that saves bytes.
    #[inline(always)]
    fn write(&mut self, [a, b, c]: [u8; 3]) -> u8 {
        let mut corners = [a, b, c];
        let mut matches = self.edge_fifo.find(a, b);
        if matches == 0 {
            let second = self.edge_fifo.find(b, c);
            let third = self.edge_fifo.find(c, a);
            if second | third == 0 {
                return self.restart(corners);
            }
            matches = select_unpredictable(second != 0, second, third);
            let ring = u32::from_le_bytes([b, c, a, b]) >> (8 * u32::from(second == 0));
            corners = [ring as u8, (ring >> 8) as u8, (ring >> 16) as u8];
        }
        let is_explicit = u32::from(corners[2]) != self.counter;
        self.explicit[self.len] = corners[2];
        self.len += usize::from(is_explicit);
        self.counter += u32::from(!is_explicit);
        self.edge_fifo.push(corners);
        (matches.trailing_zeros() / 8 * 2) as u8 | u8::from(is_explicit)
    }

    #[inline(always)]
    fn restart(&mut self, [a, b, c]: [u8; 3]) -> u8 {
        let counted = |corners: [u8; 3]| {
            let [a, b, c] = corners.map(|corner| u32::from(corner).wrapping_sub(self.counter));
            u8::from(c == 0) + 2 * u8::from((b == 0) & (c == 1)) + 3 * u8::from((a == 0) & (b == 1) & (c == 2))
        };
        let mut best = (counted([a, b, c]), [a, b, c]);
        if best.0 < 3 {
            for corners in [[b, c, a], [c, a, b]] {
                best = select_unpredictable(counted(corners) > best.0, (counted(corners), corners), best);
            }
        }
        let (counted, corners) = best;
        self.explicit[self.len..][..3].copy_from_slice(&corners);
        self.len += usize::from(3 - counted);
        self.counter += u32::from(counted);
        self.edge_fifo.push(corners);
        RESTART + 3 - counted
    }
}

/// The six recent edges that a triangle can start with, stored as one byte per edge in the order of their codes.
#[derive(Default)]
struct EdgeFifo {
    firsts: u64,
    seconds: u64,
}

impl EdgeFifo {
    const ONES: u64 = 0x0101_0101_0101;

    #[inline(always)]
    fn push(&mut self, corners: [u8; 3]) {
        let [a, b, c] = corners.map(u64::from);
        self.firsts = self.firsts << 16 | c << 8 | a;
        self.seconds = self.seconds << 16 | b << 8 | c;
    }

    /// Returns a mask whose lowest set bit is in the byte of the first matching edge, or zero if none matches.
    #[inline(always)]
    fn find(&self, first: u8, second: u8) -> u64 {
        let [first, second] = [first, second].map(|corner| Self::ONES * u64::from(corner));
        let differences = (self.firsts ^ first) | (self.seconds ^ second);
        differences.wrapping_sub(Self::ONES) & !differences & Self::ONES << 7
    }
}
