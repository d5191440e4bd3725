//! Validates the Huffman tables of untrusted BasisLZ data. The transcoder accepts an incomplete code, and then panics
//! on a bit string that has no symbol.

use super::huffman::{LENGTH_ORDER, RUNS};

/// The header of the global data, and each image descriptor after it, have this length.
const ENTRY_BYTES: usize = 20;

/// Returns whether the global data contains all its streams, and all their Huffman codes are complete.
pub(crate) fn has_valid_huffman_tables(global_data: &[u8], levels: u32) -> bool {
    let read = || {
        let (start, rest) = global_data.split_at_checked(ENTRY_BYTES * (1 + levels as usize))?;
        let length = |word: usize| u32::from_le_bytes(start.as_chunks().0[word]) as usize;
        let (endpoints, rest) = rest.split_at_checked(length(1))?;
        let (selectors, rest) = rest.split_at_checked(length(2))?;
        let mut selectors = Reader::new(selectors);
        // The selector codebook has no Huffman table if any of its three flags is set.
        let selector_tables = usize::from(selectors.take(3) == 0);
        [(Reader::new(endpoints), 4), (selectors, selector_tables), (Reader::new(rest.get(..length(3))?), 4)]
            .into_iter()
            .try_for_each(|(mut stream, tables)| (0..tables).try_for_each(|_| stream.skip_table()))
    };
    read().is_some()
}

/// Reads bits, starting with the lowest bit of each byte. Bits past the end are zero.
struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Reader<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    fn take(&mut self, count: u32) -> usize {
        let positions = self.position..self.position + count as usize;
        self.position = positions.end;
        let bit =
            |position: usize| self.bytes.get(position / 8).map_or(0, |byte| usize::from(byte >> (position % 8) & 1));
        positions.rev().fold(0, |value, position| value << 1 | bit(position))
    }

    /// Decodes one symbol of a canonical code, in which the codewords of each length are consecutive and in symbol
    /// order.
    fn symbol(&mut self, lengths: &[usize]) -> Option<usize> {
        let mut rank = 0;
        (1..=*lengths.iter().max()?).find_map(|length| {
            rank = rank << 1 | self.take(1);
            let mut symbols = (0..lengths.len()).filter(|&symbol| lengths[symbol] == length);
            let Some(beyond) = rank.checked_sub(symbols.clone().count()) else { return symbols.nth(rank) };
            rank = beyond;
            None
        })
    }

    fn skip_table(&mut self) -> Option<()> {
        let used = self.take(14);
        if used == 0 {
            return Some(());
        }
        let mut code = [0; LENGTH_ORDER.len()];
        LENGTH_ORDER.get(..self.take(5))?.iter().for_each(|&symbol| code[symbol] = self.take(3));
        let mut lengths = Vec::with_capacity(used);
        while lengths.len() < used {
            let symbol = self.symbol(&code)?;
            let run = |kind: usize| RUNS[kind].into_iter().find(|run| run.0 == symbol);
            let (length, (_, min_count, extra_bits)) = match (run(0), run(1)) {
                (Some(zeros), _) => (0, zeros),
                (_, Some(repeats)) => (*lengths.last()?, repeats),
                _ => (symbol, (symbol, 1, 0)),
            };
            lengths.resize(lengths.len() + min_count + self.take(extra_bits), length);
        }
        (is_complete(&code) && is_complete(&lengths)).then_some(())
    }
}

/// Returns whether the Kraft sum is one, or the code has a single symbol of one bit.
fn is_complete(lengths: &[usize]) -> bool {
    let terms = lengths.iter().filter(|&&length| length > 0).map(|length| 1 << (16 - length));
    terms.clone().sum::<u32>() == 1 << 16 || terms.eq([1 << 15])
}
