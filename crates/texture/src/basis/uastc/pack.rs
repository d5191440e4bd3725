//! From the fields of a block to its sixteen bytes.

use super::hints::Hints;
use super::modes::{Channels, Mode, PATTERNS, SOLID_CODE, Split};
use crate::basis::lanes::TEXELS;

/// Two endpoints, and how far each texel is on the way from the first to the second.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) ends: [[u8; 4]; 2],
    pub(super) weights: [u8; TEXELS],
}

#[derive(Default)]
struct Fields {
    bits: u128,
    length: u32,
}

impl Fields {
    #[inline]
    fn put(&mut self, value: impl Into<u64>, length: u32) {
        self.bits |= u128::from(value.into()).unbounded_shl(self.length);
        self.length += length;
    }
}

/// `etc1` is a table, a selector and a base colour of five bits a channel.
pub(super) fn solid(color: [u8; 4], etc1: [u8; 5]) -> [u8; 16] {
    let mut fields = Fields::default();
    fields.put(SOLID_CODE.0, SOLID_CODE.1);
    fields.put(u32::from_le_bytes(color), 32);
    fields.put(true, 1);
    etc1.into_iter().zip([3, 2, 5, 5, 5]).for_each(|(value, length)| fields.put(value, length));
    fields.bits.to_le_bytes()
}

/// `split` is the pattern or the channel of the second line. A line is turned round if its first weight needs the top
/// bit, which is not stored.
pub(super) fn interpolated(mode: &Mode, split: u8, lines: &mut [Line; 2], hints: &Hints) -> [u8; 16] {
    let pattern = if mode.split == Split::Texels { PATTERNS[usize::from(split)] } else { 0 };
    let anchors = [pattern.trailing_ones() as usize, pattern.trailing_zeros() as usize % TEXELS];
    for (line, anchor) in lines.iter_mut().zip(anchors).take(if mode.split == Split::None { 1 } else { 2 }) {
        if line.weights[anchor] > mode.top() / 2 {
            line.ends.reverse();
            line.weights = line.weights.map(|weight| mode.top() - weight);
        }
    }

    let mut fields = Fields::default();
    fields.put(mode.code.0, mode.code.1);
    put_hints(&mut fields, mode, hints);
    fields.put(if mode.split_bits() > 0 { split } else { 0 }, mode.split_bits());
    put_endpoints(&mut fields, mode, split, lines);
    debug_assert_eq!(fields.length, mode.weights_start());

    let mut weights = 0;
    let mut length = 0;
    let mut put = |line: usize, texel: usize| {
        weights |= u64::from(lines[line].weights[texel]) << length;
        length += mode.weight_bits - u32::from(texel == anchors[line]);
    };
    for texel in 0..TEXELS {
        put(usize::from(pattern >> texel & 1), texel);
        if mode.split == Split::Channel {
            put(1, texel);
        }
    }
    fields.put(weights, length);
    fields.bits.to_le_bytes()
}

fn put_hints(fields: &mut Fields, mode: &Mode, hints: &Hints) {
    let [keeps_ends, keeps_weights] = hints.bc1;
    let [is_flipped, is_differential, first, second, bias] = hints.etc1;
    fields.put(keeps_ends, 1);
    if mode.has_all_hints {
        fields.put(keeps_weights, 1);
    }
    fields.put(is_flipped | is_differential << 1 | first << 2 | second << 5, 8);
    if mode.has_all_hints {
        fields.put(bias, 5);
    }
    if mode.channels != Channels::Rgb {
        fields.put(hints.eac[0] | hints.eac[1] << 4, 8);
    }
}

fn put_endpoints(fields: &mut Fields, mode: &Mode, split: u8, lines: &[Line; 2]) {
    let range = mode.range;
    let mut codes = [0u32; 16];
    let mut count = 0;
    for subset in 0..mode.subsets() {
        for &channel in mode.channels.stored() {
            let line = subset + usize::from(mode.split == Split::Channel && channel == usize::from(split));
            for end in lines[line].ends {
                codes[count] = range.codes[usize::from(end[channel])].into();
                count += 1;
            }
        }
    }
    if range.radix > 1 {
        for group in codes[..count].chunks(range.digits_in_a_group()) {
            let number = group.iter().rfold(0, |number, code| number * range.radix + (code >> range.bits));
            fields.put(number, range.group_bits(group.len()));
        }
    }
    let low_bits = |bits: u64, &code: &u32| bits << range.bits | u64::from(code & ((1 << range.bits) - 1));
    fields.put(codes[..count].iter().rfold(0, low_bits), count as u32 * range.bits);
}
