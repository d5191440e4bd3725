//! Canonical Huffman codes and the way that BasisLZ stores them, which is much like Deflate's.

/// Bits from the lowest of each byte up.
#[derive(Default)]
pub(super) struct Bits {
    bytes: Vec<u8>,
    pending: u64,
    count: u32,
}

impl Bits {
    /// `length` is at most 32.
    #[inline]
    pub(super) fn put(&mut self, value: u32, length: u32) {
        self.pending |= u64::from(value) << self.count;
        self.count += length;
        if self.count >= 32 {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            (self.pending, self.count) = (self.pending >> 32, self.count - 32);
        }
    }

    pub(super) fn into_bytes(mut self) -> Vec<u8> {
        self.bytes.extend(&self.pending.to_le_bytes()[..self.count.div_ceil(8) as usize]);
        self.bytes
    }
}

pub(super) struct Code {
    /// Zero for a symbol that does not occur.
    lengths: Vec<u8>,
    /// With their first bit lowest.
    words: Vec<u16>,
}

/// The order in which the lengths of the code for lengths are stored.
pub(super) const LENGTH_ORDER: [usize; 21] = [17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15, 16];
/// The symbol, the least count and the further bits of long and short runs: of zeros, and of the length before.
pub(super) const RUNS: [[(usize, usize, u32); 2]; 2] = [[(18, 11, 7), (17, 3, 3)], [(20, 7, 7), (19, 3, 2)]];

impl Code {
    pub(super) fn new(counts: &[u32]) -> Self {
        Self::limited(counts, 16)
    }

    fn limited(counts: &[u32], longest: u8) -> Self {
        // Raising the rare counts flattens the tree, at a loss too small to be worth package merging.
        let mut tries = (0..u32::BITS).map(|floor| lengths(counts, 1 << floor));
        let lengths = tries.find(|all| all.iter().all(|&length| length <= longest)).expect("a flat tree fits");
        let mut next = [0u32; 18];
        lengths.iter().filter(|&&length| length > 0).for_each(|&length| next[usize::from(length) + 1] += 1);
        (2..next.len()).for_each(|length| next[length] = (next[length - 1] + next[length]) << 1);
        let word = |&length: &u8| {
            next[usize::from(length)] += 1;
            (next[usize::from(length)] - 1).reverse_bits().unbounded_shr(32 - u32::from(length)) as u16
        };
        Self { words: lengths.iter().map(word).collect(), lengths }
    }

    #[inline]
    pub(super) fn put(&self, bits: &mut Bits, symbol: usize) {
        bits.put(self.words[symbol].into(), self.lengths[symbol].into());
    }

    pub(super) fn put_table(&self, bits: &mut Bits) {
        let used = self.lengths.iter().rposition(|&length| length > 0).map_or(0, |last| last + 1);
        // Each with the value and the count of its further bits.
        let mut symbols: Vec<(usize, usize, u32)> = Vec::new();
        for run in self.lengths[..used].chunk_by(|a, b| a == b) {
            let length = usize::from(run[0]);
            let mut left = run.len();
            while left > 0 {
                let kinds = RUNS[length.min(1)].into_iter().filter(|_| length == 0 || left < run.len());
                let (symbol, least, further) = { kinds }.find(|&(_, least, _)| left >= least).unwrap_or((length, 1, 0));
                let extra = (left - least).min((1 << further) - 1);
                symbols.push((symbol, extra, further));
                left -= least + extra;
            }
        }
        let mut counts = [0; LENGTH_ORDER.len()];
        symbols.iter().for_each(|&(symbol, ..)| counts[symbol] += 1);
        let code = Self::limited(&counts, 7);
        let stored = LENGTH_ORDER.iter().rposition(|&symbol| code.lengths[symbol] > 0).map_or(0, |last| last + 1);
        bits.put(used as u32, 14);
        bits.put(stored as u32, 5);
        LENGTH_ORDER[..stored].iter().for_each(|&symbol| bits.put(code.lengths[symbol].into(), 3));
        for (symbol, extra, further) in symbols {
            code.put(bits, symbol);
            bits.put(extra as u32, further);
        }
    }
}

/// The depths in Huffman's tree, with each count that is not zero raised to `floor`. Transcoders refuse an empty table,
/// so some symbol gets a length.
fn lengths(counts: &[u32], floor: u32) -> Vec<u8> {
    let mut leaves: Vec<usize> = (0..counts.len()).filter(|&symbol| counts[symbol] > 0).collect();
    let mut lengths = vec![0; counts.len()];
    if leaves.len() < 2 {
        lengths[leaves.first().copied().unwrap_or(0)] = 1;
        return lengths;
    }
    // Joined nodes come about in rising order too, so two queues serve as a heap.
    leaves.sort_by_key(|&symbol| (counts[symbol], std::cmp::Reverse(symbol)));
    let mut weights: Vec<u64> = leaves.iter().map(|&symbol| counts[symbol].max(floor).into()).collect();
    let mut parents = vec![0; 2 * leaves.len() - 1];
    let mut heads = [0, leaves.len()];
    for node in leaves.len()..parents.len() {
        let mut weight = 0;
        for _ in 0..2 {
            let takes_leaf =
                heads[0] < leaves.len() && weights.get(heads[1]).is_none_or(|&other| weights[heads[0]] <= other);
            let head = &mut heads[usize::from(!takes_leaf)];
            weight = weight + weights[*head];
            parents[*head] = node;
            *head += 1;
        }
        weights.push(weight);
    }
    let mut depths = vec![0; parents.len()];
    (0..parents.len() - 1).rev().for_each(|node| depths[node] = depths[parents[node]] + 1);
    leaves.iter().zip(depths).for_each(|(&symbol, depth)| lengths[symbol] = depth);
    lengths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_of_deflate_gets_its_words() {
        let code = Code::new(&[2, 2, 2, 2, 2, 4, 1, 1]);
        assert_eq!(code.lengths, [3, 3, 3, 3, 3, 2, 4, 4]);
        assert_eq!(code.words, [0b010, 0b110, 0b001, 0b101, 0b011, 0b00, 0b0111, 0b1111]);
    }

    #[test]
    fn a_steep_code_is_cut_to_sixteen_bits_and_stays_complete() {
        let code = Code::new(&Vec::from_iter((0..30).map(|power| 1 << power).chain([1; 16000])));
        assert_eq!(code.lengths.iter().map(|&length| 1 << (16 - length)).sum::<u32>(), 1 << 16);
    }
}
