//! Reads the Huffman tables of a stranger's BasisLZ. The transcoder takes a code with a gap, and panics in the gap.

use super::huffman::{LENGTH_ORDER, RUNS};

/// The counts and lengths that the global data starts with, and the entry of each level that follows.
const ENTRY_BYTES: usize = 20;

/// Whether the streams of the global data are all there, and their codes give each string of bits a meaning.
pub(crate) fn has_sound_codes(global_data: &[u8], levels: u32) -> bool {
    let read = || {
        let (start, rest) = global_data.split_at_checked(ENTRY_BYTES * (1 + levels as usize))?;
        let length = |word: usize| u32::from_le_bytes(start.as_chunks().0[word]) as usize;
        let (endpoints, rest) = rest.split_at_checked(length(1))?;
        let (selectors, rest) = rest.split_at_checked(length(2))?;
        let mut selectors = Reader::new(selectors);
        // Any of three flags says that the selectors have no code.
        let selector_tables = usize::from(selectors.take(3) == 0);
        [(Reader::new(endpoints), 4), (selectors, selector_tables), (Reader::new(rest.get(..length(3))?), 4)]
            .into_iter()
            .try_for_each(|(mut stream, tables)| (0..tables).try_for_each(|_| stream.skip_table()))
    };
    read().is_some()
}

/// Bits from the lowest of each byte up, and zeros after the end.
struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Reader<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    fn take(&mut self, count: u32) -> usize {
        let places = self.position..self.position + count as usize;
        self.position = places.end;
        let bit = |place: usize| self.bytes.get(place / 8).map_or(0, |byte| usize::from(byte >> (place % 8) & 1));
        places.rev().fold(0, |value, place| value << 1 | bit(place))
    }

    /// The words of one length are consecutive numbers, in the order of their symbols.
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
            let (length, (_, least, further)) = match (run(0), run(1)) {
                (Some(zeros), _) => (0, zeros),
                (_, Some(repeats)) => (*lengths.last()?, repeats),
                _ => (symbol, (symbol, 1, 0)),
            };
            lengths.resize(lengths.len() + least + self.take(further), length);
        }
        (is_complete(&code) && is_complete(&lengths)).then_some(())
    }
}

/// Kraft's sum is one, or a lone symbol has one bit.
fn is_complete(lengths: &[usize]) -> bool {
    let shares = lengths.iter().filter(|&&length| length > 0).map(|length| 1 << (16 - length));
    shares.clone().sum::<u32>() == 1 << 16 || shares.eq([1 << 15])
}
