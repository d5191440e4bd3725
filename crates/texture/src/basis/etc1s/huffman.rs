//! Canonical Huffman codes, and their serialization in BasisLZ, which resembles that of Deflate.

use crate::huffman::code_lengths;

/// Writes bits, starting with the lowest bit of each byte.
#[derive(Default)]
pub(super) struct BitWriter {
    bytes: Vec<u8>,
    pending: u64,
    count: u32,
}

impl BitWriter {
    /// Appends the low `length` bits of `value`. `length` is at most 32.
    #[inline]
    pub(super) fn put(&mut self, value: u32, length: u32) {
        self.pending |= u64::from(value) << self.count;
        self.count += length;
        if self.count >= 32 {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.count -= 32;
        }
    }

    pub(super) fn into_bytes(mut self) -> Vec<u8> {
        self.bytes.extend(&self.pending.to_le_bytes()[..self.count.div_ceil(8) as usize]);
        self.bytes
    }
}

pub(super) struct Code {
    /// The code length of each symbol is zero if the symbol does not occur.
    lengths: Vec<u8>,
    /// The codewords are bit-reversed, so that their first bit is lowest.
    codewords: Vec<u16>,
}

/// The lengths of the code-length code are stored in this order.
pub(super) const LENGTH_ORDER: [usize; 21] = [17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15, 16];
/// The run-length symbols for zeros and for repeats of the previous length. Each has a long and a short form, given as
/// the symbol, the minimum count and the number of extra bits.
pub(super) const RUNS: [[(usize, usize, u32); 2]; 2] = [[(18, 11, 7), (17, 3, 3)], [(20, 7, 7), (19, 3, 2)]];

impl Code {
    pub(super) fn new(counts: &[u32]) -> Self {
        Self::limited(counts, 16)
    }

    fn limited(counts: &[u32], max_length: u8) -> Self {
        let lengths = code_lengths(counts, max_length);
        let mut next = [0u32; 18];
        lengths.iter().filter(|&&length| length > 0).for_each(|&length| next[usize::from(length) + 1] += 1);
        (2..next.len()).for_each(|length| next[length] = (next[length - 1] + next[length]) << 1);
        let codeword = |&length: &u8| {
            next[usize::from(length)] += 1;
            (next[usize::from(length)] - 1).reverse_bits().unbounded_shr(32 - u32::from(length)) as u16
        };
        Self { codewords: lengths.iter().map(codeword).collect(), lengths }
    }

    #[inline]
    pub(super) fn put(&self, bits: &mut BitWriter, symbol: usize) {
        bits.put(self.codewords[symbol].into(), self.lengths[symbol].into());
    }

    pub(super) fn put_table(&self, bits: &mut BitWriter) {
        let used = self.lengths.iter().rposition(|&length| length > 0).map_or(0, |last| last + 1);
        // Each symbol comes with the value and the number of its extra bits.
        let mut symbols: Vec<(usize, usize, u32)> = Vec::new();
        for run in self.lengths[..used].chunk_by(|a, b| a == b) {
            let length = usize::from(run[0]);
            let mut remaining = run.len();
            while remaining > 0 {
                let kinds = RUNS[length.min(1)].into_iter().filter(|_| length == 0 || remaining < run.len());
                let (symbol, min_count, extra_bits) =
                    { kinds }.find(|&(_, min_count, _)| remaining >= min_count).unwrap_or((length, 1, 0));
                let extra = (remaining - min_count).min((1 << extra_bits) - 1);
                symbols.push((symbol, extra, extra_bits));
                remaining -= min_count + extra;
            }
        }
        let mut counts = [0; LENGTH_ORDER.len()];
        symbols.iter().for_each(|&(symbol, ..)| counts[symbol] += 1);
        let code = Self::limited(&counts, 7);
        let stored = LENGTH_ORDER.iter().rposition(|&symbol| code.lengths[symbol] > 0).map_or(0, |last| last + 1);
        bits.put(used as u32, 14);
        bits.put(stored as u32, 5);
        LENGTH_ORDER[..stored].iter().for_each(|&symbol| bits.put(code.lengths[symbol].into(), 3));
        for (symbol, extra, extra_bits) in symbols {
            code.put(bits, symbol);
            bits.put(extra as u32, extra_bits);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_in_the_deflate_specification_gets_its_codewords() {
        let code = Code::new(&[2, 2, 2, 2, 2, 4, 1, 1]);
        assert_eq!(code.lengths, [3, 3, 3, 3, 3, 2, 4, 4]);
        assert_eq!(code.codewords, [0b010, 0b110, 0b001, 0b101, 0b011, 0b00, 0b0111, 0b1111]);
    }

    #[test]
    fn a_skewed_code_is_limited_to_sixteen_bits_and_remains_complete() {
        let code = Code::new(&Vec::from_iter((0..30).map(|power| 1 << power).chain([1; 16000])));
        assert_eq!(code.lengths.iter().map(|&length| 1 << (16 - length)).sum::<u32>(), 1 << 16);
    }
}
