//! Packs the fields of a UASTC block into its sixteen bytes.

use super::hints::Hints;
use super::modes::{Channels, Mode, PARTITIONS, SOLID_CODE, Split};
use crate::basis::lanes::TEXELS;

/// Two endpoints, and the quantized weight that places each texel between them.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) endpoints: [[u8; 4]; 2],
    pub(super) weights: [u8; TEXELS],
}

#[derive(Default)]
struct BlockWriter {
    bits: u128,
    length: u32,
}

impl BlockWriter {
    #[inline]
    fn put(&mut self, value: impl Into<u64>, length: u32) {
        self.bits |= u128::from(value.into()).unbounded_shl(self.length);
        self.length += length;
    }
}

/// Packs a solid-colour block. `etc1` holds the hints: an intensity table, a selector and a 5-bit base colour.
pub(super) fn solid(color: [u8; 4], etc1: [u8; 5]) -> [u8; 16] {
    let mut writer = BlockWriter::default();
    writer.put(SOLID_CODE.0, SOLID_CODE.1);
    writer.put(u32::from_le_bytes(color), 32);
    writer.put(true, 1);
    etc1.into_iter().zip([3, 2, 5, 5, 5]).for_each(|(value, length)| writer.put(value, length));
    writer.bits.to_le_bytes()
}

/// Packs a block with weights. `split` is the partition pattern or the dual-plane channel. The top bit of an anchor
/// weight is not stored, so a line that would need it has its endpoints swapped.
pub(super) fn interpolated(mode: &Mode, split: u8, lines: &mut [Line; 2], hints: &Hints) -> [u8; 16] {
    let pattern = if mode.split == Split::TwoSubsets { PARTITIONS[usize::from(split)] } else { 0 };
    let anchors = [pattern.trailing_ones() as usize, pattern.trailing_zeros() as usize % TEXELS];
    for (line, anchor) in lines.iter_mut().zip(anchors).take(if mode.split == Split::None { 1 } else { 2 }) {
        if line.weights[anchor] > mode.max_weight() / 2 {
            line.endpoints.reverse();
            line.weights = line.weights.map(|weight| mode.max_weight() - weight);
        }
    }

    let mut writer = BlockWriter::default();
    writer.put(mode.code.0, mode.code.1);
    put_hints(&mut writer, mode, hints);
    writer.put(if mode.split_bits() > 0 { split } else { 0 }, mode.split_bits());
    put_endpoints(&mut writer, mode, split, lines);
    debug_assert_eq!(writer.length, mode.weights_start());

    let mut weights = 0;
    let mut length = 0;
    let mut put = |line: usize, texel: usize| {
        weights |= u64::from(lines[line].weights[texel]) << length;
        length += mode.weight_bits - u32::from(texel == anchors[line]);
    };
    for texel in 0..TEXELS {
        put(usize::from(pattern >> texel & 1), texel);
        if mode.split == Split::DualPlane {
            put(1, texel);
        }
    }
    writer.put(weights, length);
    writer.bits.to_le_bytes()
}

fn put_hints(writer: &mut BlockWriter, mode: &Mode, hints: &Hints) {
    let [reuses_endpoints, reuses_weights] = hints.bc1;
    let [is_flipped, is_differential, first, second, bias] = hints.etc1;
    writer.put(reuses_endpoints, 1);
    if mode.has_all_hints {
        writer.put(reuses_weights, 1);
    }
    writer.put(is_flipped | is_differential << 1 | first << 2 | second << 5, 8);
    if mode.has_all_hints {
        writer.put(bias, 5);
    }
    if mode.channels != Channels::Rgb {
        writer.put(hints.eac[0] | hints.eac[1] << 4, 8);
    }
}

fn put_endpoints(writer: &mut BlockWriter, mode: &Mode, split: u8, lines: &[Line; 2]) {
    let range = mode.range;
    let mut codes = [0u32; 16];
    let mut count = 0;
    for subset in 0..mode.subsets() {
        for &channel in mode.channels.stored() {
            let line = subset + usize::from(mode.split == Split::DualPlane && channel == usize::from(split));
            for endpoint in lines[line].endpoints {
                codes[count] = range.codes[usize::from(endpoint[channel])].into();
                count += 1;
            }
        }
    }
    if range.radix > 1 {
        for group in codes[..count].chunks(range.digits_per_group()) {
            let number = group.iter().rfold(0, |number, code| number * range.radix + (code >> range.bits));
            writer.put(number, range.group_bits(group.len()));
        }
    }
    let low_bits = |bits: u64, &code: &u32| bits << range.bits | u64::from(code & ((1 << range.bits) - 1));
    writer.put(codes[..count].iter().rfold(0, low_bits), count as u32 * range.bits);
}
