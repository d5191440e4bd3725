//! The boolean entropy coder (section 7). A probability is that of `false`, in 256ths.

use crate::basis::lanes::log2;

/// Returns the number of bits that it takes to code `value`.
pub(super) fn bits(value: bool, probability: u8) -> f32 {
    8.0 - log2(if value { 256.0 - f32::from(probability) } else { f32::from(probability) })
}

/// Returns the probability that best codes these counts of `false` and `true`.
pub(super) fn probability([falses, trues]: [u32; 2]) -> u8 {
    let total = (u64::from(falses) + u64::from(trues)).max(1);
    ((256 * u64::from(falses) + total / 2) / total).clamp(1, 255) as u8
}

pub(super) struct BoolCoder {
    bytes: Vec<u8>,
    /// The bottom of the interval has `8 + pending` bits that are not written yet, and a carry above them.
    bottom: u64,
    pending: u32,
    range: u32,
}

impl BoolCoder {
    pub(super) fn new() -> Self {
        Self { bytes: Vec::new(), bottom: 0, pending: 0, range: 255 }
    }

    #[inline(always)]
    pub(super) fn put(&mut self, value: bool, probability: u8) {
        let split = 1 + (((self.range - 1) * u32::from(probability)) >> 8);
        let (offset, range) = std::hint::select_unpredictable(value, (split, self.range - split), (0, split));
        let shift = range.leading_zeros() - 24;
        self.range = range << shift;
        self.bottom = (self.bottom + u64::from(offset)) << shift;
        self.pending += shift;
        if self.pending >= 32 {
            self.pending -= 32;
            let word = self.bottom >> (8 + self.pending);
            self.bottom -= word << (8 + self.pending);
            append(&mut self.bytes, word);
        }
    }

    pub(super) fn flag(&mut self, value: bool) {
        self.put(value, 128);
    }

    pub(super) fn literal(&mut self, value: u8, width: u32) {
        (0..width).rev().for_each(|bit| self.flag(value >> bit & 1 != 0));
    }

    /// Writes a header field that is absent if it is zero, and otherwise has a magnitude of `width` bits and a sign.
    pub(super) fn optional_signed(&mut self, value: i8, width: u32) {
        self.flag(value != 0);
        if value != 0 {
            self.literal(value.unsigned_abs(), width);
            self.flag(value < 0);
        }
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        // A decoder reads up to two bytes ahead. The padding pushes out all that it needs.
        let length = self.bytes.len() + self.pending.div_ceil(8) as usize + 2;
        while self.bytes.len() < length {
            self.flag(false);
        }
        self.bytes.truncate(length);
        self.bytes
    }
}

/// Appends the low 32 bits of `word`, and carries the bit above them into the earlier bytes.
fn append(bytes: &mut Vec<u8>, word: u64) {
    if word >> 32 != 0 {
        for byte in bytes.iter_mut().rev() {
            *byte = byte.wrapping_add(1);
            if *byte != 0 {
                break;
            }
        }
    }
    bytes.extend((word as u32).to_be_bytes());
}
