//! The symbols of progressive scans and their Huffman coding, as in T.81, sections F.1.2.1 and G.1.2.2.

use crate::huffman::code_lengths;

pub(super) const MAX_CODE_LENGTH: u8 = 16;
/// The symbol for a run of sixteen zeros.
pub(super) const ZRL: usize = 0xf0;
const MAX_EOB_RUN: u32 = 0x7fff;

/// The quantized coefficients of a block, in zig-zag order.
#[derive(Clone)]
pub(super) struct Block {
    pub(super) levels: [i16; 64],
    /// A bit is set for each AC level that is not zero.
    pub(super) nonzero: u64,
}

impl Block {
    pub(super) const ZERO: Self = Self { levels: [0; 64], nonzero: 0 };
}

/// The coefficients of a scan. Splitting the AC coefficients further costs more in ends of bands than it saves.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Band {
    Dc,
    Ac,
}

/// Returns the positions of the bits that are set.
pub(super) fn positions(mut rest: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (rest != 0).then(|| rest.trailing_zeros() as usize);
        rest &= rest.wrapping_sub(1);
        position
    })
}

/// Returns the magnitude category of a value, which is also the number of extra bits after its symbol.
pub(super) fn category(value: i32) -> usize {
    (2 * value.unsigned_abs() + 1).ilog2() as usize
}

/// Calls `emit` with each symbol of a scan, and with the value and the number of its extra bits.
fn for_each_symbol(blocks: &[Block], band: Band, mut emit: impl FnMut(usize, i32, usize)) {
    // A negative value is stored as its ones' complement.
    let extra_bits = |value: i32| value + (value >> 31);
    if band == Band::Dc {
        let mut previous = 0;
        for block in blocks {
            let difference = i32::from(block.levels[0] - std::mem::replace(&mut previous, block.levels[0]));
            emit(category(difference), extra_bits(difference), category(difference));
        }
        return;
    }
    let mut eob_run: u32 = 0;
    for (index, block) in blocks.iter().enumerate() {
        let mut previous = 0;
        for position in positions(block.nonzero) {
            let run = position - std::mem::replace(&mut previous, position) - 1;
            let level = i32::from(block.levels[position]);
            (0..run / 16).for_each(|_| emit(ZRL, 0, 0));
            emit((run % 16) << 4 | category(level), extra_bits(level), category(level));
        }
        eob_run += u32::from(previous < 63);
        if eob_run == MAX_EOB_RUN || eob_run > 0 && blocks.get(index + 1).is_none_or(|next| next.nonzero != 0) {
            let length = eob_run.ilog2() as usize;
            emit(length << 4, std::mem::take(&mut eob_run) as i32, length);
        }
    }
}

/// Returns how often each symbol occurs in a scan.
pub(super) fn count_symbols(blocks: &[Block], band: Band) -> [u32; 256] {
    let mut counts = [0; 256];
    for_each_symbol(blocks, band, |symbol, _, _| counts[symbol] += 1);
    counts
}

/// Returns the code lengths to expect from the `counts` of a training set. Symbols that it lacks remain possible.
pub(super) fn expected_lengths<const N: usize>(counts: &[u32; N]) -> Vec<u8> {
    code_lengths(&counts.map(|count| count.saturating_mul(8) | 1), MAX_CODE_LENGTH)
}

/// One band of one component, with a Huffman table of its own.
pub(super) struct Scan {
    /// The length and the symbol of each code, in the order of the codes.
    pub(super) table: Vec<(u8, u8)>,
    pub(super) data: Vec<u8>,
}

impl Scan {
    pub(super) fn new(blocks: &[Block], band: Band) -> Self {
        // No code may be all ones, so a 257th symbol takes that one.
        let lengths = code_lengths(&[&count_symbols(blocks, band)[..], &[1]].concat(), MAX_CODE_LENGTH);
        let mut table = Vec::from_iter(lengths.into_iter().zip(0..=u8::MAX).filter(|&(length, _)| length > 0));
        table.sort_unstable();
        let mut codes = [(0, 0); 256];
        let mut next = 0;
        for &(length, symbol) in &table {
            codes[usize::from(symbol)] = (next >> (MAX_CODE_LENGTH - length), usize::from(length));
            next += 1 << (MAX_CODE_LENGTH - length);
        }
        let mut writer = BitWriter::default();
        for_each_symbol(blocks, band, |symbol, extra, count| {
            let (code, length) = codes[symbol];
            writer.put(code << count | extra as u32 & ((1 << count) - 1), length + count);
        });
        Self { table, data: writer.into_stuffed_bytes() }
    }
}

/// Writes bits, starting with the highest bit of each byte.
#[derive(Default)]
struct BitWriter {
    bytes: Vec<u8>,
    pending: u64,
    count: usize,
}

impl BitWriter {
    /// Appends a `value` of `length` bits, which are at most 32.
    #[inline]
    fn put(&mut self, value: u32, length: usize) {
        self.pending = self.pending << length | u64::from(value);
        self.count += length;
        if self.count >= 32 {
            self.count -= 32;
            self.bytes.extend(((self.pending >> self.count) as u32).to_be_bytes());
        }
    }

    /// Pads the last byte with ones, and puts a zero after each byte that would start a marker.
    fn into_stuffed_bytes(mut self) -> Vec<u8> {
        let length = self.bytes.len() + self.count.div_ceil(8);
        self.put(u32::MAX, 32);
        Vec::from_iter(self.bytes[..length].split(|&byte| byte == 0xff)).join(&[0xff, 0][..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn symbols(blocks: &[Block], band: Band) -> Vec<(usize, i32)> {
        let mut symbols = Vec::new();
        for_each_symbol(blocks, band, |symbol, extra, count| symbols.push((symbol, extra & ((1 << count) - 1))));
        symbols
    }

    #[test]
    fn long_runs_of_zeros_and_of_empty_blocks_are_split() {
        let mut blocks = vec![Block::ZERO; 0x7fff + 5];
        blocks[2].levels[19] = -5;
        blocks[2].nonzero = 1 << 19;
        assert_eq!(symbols(&blocks, Band::Ac), [(0x10, 0), (ZRL, 0), (0x23, 0b010), (0xe0, 0x3fff), (0x10, 1)]);
    }

    #[test]
    fn a_level_at_the_last_position_needs_no_end_of_band() {
        let block = Block { levels: [1; 64], nonzero: 1 << 63 };
        assert_eq!(symbols(&[block], Band::Ac), [(ZRL, 0), (ZRL, 0), (ZRL, 0), (0xe1, 1)]);
    }

    #[test]
    fn bytes_of_ones_are_stuffed_even_in_the_padding() {
        let mut writer = BitWriter::default();
        writer.put(0x12ff34, 24);
        writer.put(0b11, 2);
        assert_eq!(writer.into_stuffed_bytes(), [0x12, 0xff, 0, 0x34, 0xff, 0]);
    }
}
