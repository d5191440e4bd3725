//! The inner loops of the vertex codec, for any vector backend.

use super::tables::{COMPACTIONS, EXPANSIONS, UNPACKINGS};
use super::{BAND, Column, ColumnAfterPrevious, ESCAPING_WIDTHS, Escapes, Kernel, PACK_WINDOW, scalar};
use crate::codec::vertex::format::{Delta, GROUP_LEN, Group, MAX_BLOCK_LEN, MAX_GROUP_BYTES, Plane, Width, Word};
use crate::simd::Simd;

#[derive(Clone, Copy)]
pub(in crate::codec::vertex) struct Vector<S>(pub(in crate::codec::vertex) S);

impl<S: Simd> Kernel for Vector<S> {
    // Passing each kind of delta as a constant specializes the loop for it.
    #[inline(always)]
    fn split(self, planes: &mut [Plane; 4], column: &ColumnAfterPrevious, delta: Delta, groups: usize) {
        match delta {
            Delta::Bytes => split(self.0, planes, column, Delta::Bytes, groups),
            Delta::Halves => split(self.0, planes, column, Delta::Halves, groups),
            Delta::Xor { rotation } => split(self.0, planes, column, Delta::Xor { rotation }, groups),
        }
    }

    #[inline(always)]
    fn join(self, column: &mut Column, planes: &[Plane; 4], previous: Word, delta: Delta, groups: usize) {
        match delta {
            Delta::Bytes => join(self.0, column, planes, previous, Delta::Bytes, groups),
            Delta::Halves => join(self.0, column, planes, previous, Delta::Halves, groups),
            Delta::Xor { rotation } => join(self.0, column, planes, previous, Delta::Xor { rotation }, groups),
        }
    }

    #[inline(always)]
    fn count_escapes(self, plane: &Plane, groups: usize) -> Escapes {
        let simd = self.0;
        let mut escapes = Escapes::default();
        for first in register_starts::<S>(groups) {
            let deltas = simd.load(&plane.as_flattened()[first..]);
            for (counts, width) in escapes.iter_mut().zip(ESCAPING_WIDTHS) {
                let (_, mask) = saturate(simd, deltas, width);
                for group in 0..S::BYTES / GROUP_LEN {
                    counts[first / GROUP_LEN + group] = ((mask >> (GROUP_LEN * group)) as u16).count_ones() as u8;
                }
            }
        }
        escapes
    }

    #[inline(always)]
    fn pack(self, output: &mut [u8; PACK_WINDOW], group: &Group, width: Width) -> usize {
        match width {
            Width::Zero => 0,
            Width::One => pack_with_escapes(self.0, output, group, Width::One),
            Width::Two => pack_with_escapes(self.0, output, group, Width::Two),
            Width::Four => pack_with_escapes(self.0, output, group, Width::Four),
            Width::Eight => {
                output[..GROUP_LEN].copy_from_slice(group);
                GROUP_LEN
            }
        }
    }

    #[inline(always)]
    fn unpack(self, group: &mut Group, input: &[u8; MAX_GROUP_BYTES], width: Width) -> usize {
        let simd = self.0;
        let unpacking = &UNPACKINGS[width as usize];

        let bytes = simd.shuffle(simd.load_group(input), simd.load_group(&unpacking.sources));
        let fields = simd.and(bytes, simd.load_group(&unpacking.masks));
        let nibbles = simd.and(simd.or(fields, simd.shift_right_unsigned(fields, 4)), splat_u8(simd, 15));
        let values = simd.shuffle(simd.load_group(&unpacking.values), nibbles);

        let [low, high, ..] = simd.bitmask(simd.equal_u8(fields, simd.load_group(&unpacking.sentinels))).to_le_bytes();
        let low = &EXPANSIONS[usize::from(low)];
        let high = &EXPANSIONS[usize::from(high)];
        let expansion = simd.add_u8(simd.load_group(&low[8..]), simd.load_group(high));
        let escapes = simd.load_group(&input[usize::from(unpacking.escapes_start)..]);

        *group = simd.first_group(simd.or(values, simd.shuffle(escapes, expansion)));
        unpacking.count_escapes(bytemuck::pod_read_unaligned(&input[..8]))
    }

    #[inline(always)]
    fn interleave<const CHANNELS: usize>(self, block: &mut [u8], stride: usize, offset: usize, band: &[Column; BAND]) {
        // With a constant stride, the compiler merges the stores into whole registers.
        if stride == 4 * CHANNELS {
            interleave::<S, CHANNELS>(self.0, block, 4 * CHANNELS, 0, band);
        } else {
            interleave::<S, CHANNELS>(self.0, block, stride, offset, band);
        }
    }
}

/// Iterates over the first vertex of each register of bytes, up to the end of `groups`.
#[inline(always)]
fn register_starts<S: Simd>(groups: usize) -> impl Iterator<Item = usize> {
    let registers = (groups * GROUP_LEN).div_ceil(S::BYTES).min(MAX_BLOCK_LEN / S::BYTES);
    (0..registers).map(|register| register * S::BYTES)
}

#[inline(always)]
fn split<S: Simd>(simd: S, planes: &mut [Plane; 4], column: &ColumnAfterPrevious, delta: Delta, groups: usize) {
    for first in register_starts::<S>(groups) {
        let mut codes = [simd.splat(0); 4];
        for (quarter, code) in codes.iter_mut().enumerate() {
            let words = column[first + quarter * S::LANES..].as_flattened();
            *code = subtract(simd, simd.load(&words[4..]), simd.load(words), delta);
        }
        for (plane, bytes) in planes.iter_mut().zip(simd.split_bytes(codes)) {
            simd.store(&mut plane.as_flattened_mut()[first..], bytes);
        }
    }
}

#[inline(always)]
fn join<S: Simd>(simd: S, column: &mut Column, planes: &[Plane; 4], previous: Word, delta: Delta, groups: usize) {
    let mut previous = simd.splat(i32::from_le_bytes(previous));
    for first in register_starts::<S>(groups) {
        let mut bytes = [simd.splat(0); 4];
        for (bytes, plane) in bytes.iter_mut().zip(planes) {
            *bytes = simd.load(&plane.as_flattened()[first..]);
        }

        // Each group's prefix sum starts from zero, so that data crosses between groups only once.
        let mut sums = simd.join_bytes(bytes);
        let mut total = simd.splat(0);
        for sums in &mut sums {
            let prefix = simd.scan(
                difference(simd, *sums, delta),
                #[inline(always)]
                |a, b| add(simd, a, b, delta),
            );
            *sums = add(simd, total, prefix, delta);
            total = simd.splat_last_lane(*sums);
        }

        let before = simd.previous_group(total);
        let start = add(simd, previous, before, delta);
        for (quarter, sums) in sums.into_iter().enumerate() {
            let words = column[first + quarter * GROUP_LEN / 4..].as_flattened_mut();
            simd.store_groups(words, GROUP_LEN * size_of::<Word>(), add(simd, start, sums, delta));
        }
        previous = add(simd, previous, simd.splat_last_group(add(simd, before, total, delta)), delta);
    }
}

/// Returns the zigzag-coded deltas, or the rotated XOR, from `previous` to `words`.
#[inline(always)]
fn subtract<S: Simd>(simd: S, words: S::Register, previous: S::Register, delta: Delta) -> S::Register {
    let (difference, sign_bit) = match delta {
        Delta::Bytes => (simd.sub_u8(words, previous), 7),
        Delta::Halves => (simd.sub_u16(words, previous), 15),
        Delta::Xor { rotation } => return rotate_left(simd, simd.xor(words, previous), rotation.into()),
    };
    let negative = spread_lowest_bit(simd, simd.shift_right_unsigned(difference, sign_bit), delta);
    simd.xor(add(simd, difference, difference, delta), negative)
}

/// Decodes the codes of [`subtract`] into the values that [`add`] combines with the previous vertex.
#[inline(always)]
fn difference<S: Simd>(simd: S, codes: S::Register, delta: Delta) -> S::Register {
    let magnitude_bits = match delta {
        Delta::Bytes => 0x7f7f_7f7f,
        Delta::Halves => 0x7fff_7fff,
        Delta::Xor { rotation } => return rotate_left(simd, codes, (32 - u32::from(rotation)) % 32),
    };
    let magnitude = simd.and(simd.shift_right_unsigned(codes, 1), simd.splat(magnitude_bits));
    simd.xor(magnitude, spread_lowest_bit(simd, codes, delta))
}

#[inline(always)]
fn add<S: Simd>(simd: S, a: S::Register, b: S::Register, delta: Delta) -> S::Register {
    match delta {
        Delta::Bytes => simd.add_u8(a, b),
        Delta::Halves => simd.add_u16(a, b),
        Delta::Xor { .. } => simd.xor(a, b),
    }
}

/// Fills each byte, or each 16-bit half, with its lowest bit.
#[inline(always)]
fn spread_lowest_bit<S: Simd>(simd: S, a: S::Register, delta: Delta) -> S::Register {
    if delta == Delta::Bytes {
        simd.sub_u8(simd.splat(0), simd.and(a, simd.splat(0x0101_0101)))
    } else {
        simd.sub_u16(simd.splat(0), simd.and(a, simd.splat(0x0001_0001)))
    }
}

#[inline(always)]
fn rotate_left<S: Simd>(simd: S, a: S::Register, count: u32) -> S::Register {
    simd.or(simd.shift_left(a, count), simd.shift_right_unsigned(a, (32 - count) % 32))
}

/// Replaces the deltas that do not fit in `width` with the sentinel, and also returns a bit mask of them.
#[inline(always)]
fn saturate<S: Simd>(simd: S, deltas: S::Register, width: Width) -> (S::Register, u32) {
    let sentinel = splat_u8(simd, width.sentinel());
    let fields = simd.min_u8(deltas, sentinel);
    (fields, simd.bitmask(simd.equal_u8(fields, sentinel)))
}

#[inline(always)]
fn pack_with_escapes<S: Simd>(simd: S, output: &mut [u8; PACK_WINDOW], group: &Group, width: Width) -> usize {
    let deltas = simd.load_group(group);
    let (fields, mask) = saturate(simd, deltas, width);

    // Adjacent fields are merged into the first byte of each pair, and then of each four. One-bit fields equal the
    // mask.
    let pairs = simd.or(simd.shift_left(fields, width.bits() as u32), simd.shift_right_unsigned(fields, 8));
    let quads = simd.or(simd.shift_left(pairs, 4), simd.shift_right_unsigned(pairs, 16));
    let packed = match width {
        Width::Four => simd.shuffle(pairs, simd.load_group(&[0, 2, 4, 6, 8, 10, 12, 14, 0, 0, 0, 0, 0, 0, 0, 0])),
        Width::Two => simd.shuffle(quads, simd.splat(i32::from_le_bytes([0, 4, 8, 12]))),
        _ => simd.splat(mask as i32),
    };
    output[..8].copy_from_slice(&simd.first_group(packed)[..8]);

    let mut len = width.packed_bytes();
    for half in 0..2 {
        let mask = (mask >> (8 * half)) as u8;
        let compaction = simd.add_u8(simd.load_group(&COMPACTIONS[usize::from(mask)]), splat_u8(simd, 8 * half));
        output[len..][..8].copy_from_slice(&simd.first_group(simd.shuffle(deltas, compaction))[..8]);
        len += mask.count_ones() as usize;
    }
    len
}

#[inline(always)]
fn interleave<S: Simd, const CHANNELS: usize>(
    simd: S,
    block: &mut [u8],
    stride: usize,
    offset: usize,
    band: &[Column; BAND],
) {
    let mut first = 0;
    for vertices in block.chunks_exact_mut(S::LANES * stride) {
        let mut columns = [simd.splat(0); BAND];
        for channel in 0..CHANNELS {
            columns[channel] = simd.load(band[channel][first..].as_flattened());
        }

        // Three channels are transposed as four.
        let mut rows = [0; 128];
        for (index, register) in transpose::<S, CHANNELS>(simd, columns).into_iter().enumerate() {
            simd.store(&mut rows[index * S::BYTES..], register);
        }
        for lane in 0..S::LANES {
            let row = &rows[lane * 4 * CHANNELS.next_power_of_two()..][..4 * CHANNELS];
            vertices[lane * stride + offset..][..4 * CHANNELS].copy_from_slice(row);
        }
        first += S::LANES;
    }
    scalar::interleave_from::<CHANNELS>(first, block, stride, offset, band);
}

#[inline(always)]
fn transpose<S: Simd, const CHANNELS: usize>(simd: S, [x, y, z, w]: [S::Register; BAND]) -> [S::Register; BAND] {
    match CHANNELS {
        1 => [x, y, z, w],
        2 => {
            let [low, high] = simd.zip(x, y);
            [low, high, z, w]
        }
        _ => {
            let [xz_low, xz_high] = simd.zip(x, z);
            let [yw_low, yw_high] = simd.zip(y, w);
            let [first, second] = simd.zip(xz_low, yw_low);
            let [third, fourth] = simd.zip(xz_high, yw_high);
            [first, second, third, fourth]
        }
    }
}

#[inline(always)]
fn splat_u8<S: Simd>(simd: S, byte: u8) -> S::Register {
    simd.splat(i32::from_le_bytes([byte; 4]))
}
