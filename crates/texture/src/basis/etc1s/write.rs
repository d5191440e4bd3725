//! Writes the codebooks, Huffman tables and slices of BasisLZ.

use rayon::prelude::*;

use super::endpoint::Endpoint;
use super::huffman::{BitWriter, Code};
use super::image::{Assignment, Slice};
use super::selector::Selector;
use super::symbols::{self, Counts, HISTORY_LEN, Sink, Table};
use crate::basis::{Codebooks, Payload, Slices};

pub(super) fn payload(
    slices: &[Slice],
    assignments: &[Assignment],
    endpoints: &[Endpoint],
    selectors: &[Selector],
    counts: &Counts,
) -> Payload {
    let codes = counts.0.each_ref().map(|counts| Code::new(counts));
    let mut tables = BitWriter::default();
    codes.iter().for_each(|code| code.put_table(&mut tables));
    tables.put(HISTORY_LEN as u32, 13);
    let write = |slice: &Slice| {
        let mut writer = Writer { codes: &codes, bits: BitWriter::default() };
        symbols::emit(
            &assignments[slice.blocks.clone()],
            slice.columns,
            [endpoints.len(), selectors.len()],
            &mut writer,
        );
        writer.bits.into_bytes()
    };
    let levels = slices.par_chunk_by(|_, next| next.is_alpha);
    let levels: Vec<Slices> = levels
        .map(|level| Slices { color: write(&level[0]), alpha: level.get(1).map(write).unwrap_or_default() })
        .collect();
    let codebooks = Codebooks {
        endpoint_count: endpoints.len() as u16,
        selector_count: selectors.len() as u16,
        endpoints: endpoint_codebook(endpoints),
        selectors: selector_codebook(selectors),
        tables: tables.into_bytes(),
    };
    Payload::Etc1s(codebooks, levels)
}

struct Writer<'a> {
    codes: &'a [Code; 4],
    bits: BitWriter,
}

impl Sink for Writer<'_> {
    #[inline]
    fn symbol(&mut self, table: Table, symbol: usize) {
        self.codes[table as usize].put(&mut self.bits, symbol);
    }

    fn number(&mut self, number: usize, chunk_bits: u32) {
        let rest = number >> chunk_bits;
        self.bits.put((number & ((1 << chunk_bits) - 1) | usize::from(rest > 0) << chunk_bits) as u32, chunk_bits + 1);
        if rest > 0 {
            self.number(rest, chunk_bits);
        }
    }
}

/// Writes the endpoint codebook. Each field is a delta from the previous endpoint, and a colour delta uses one of three
/// Huffman codes, chosen by the previous value.
fn endpoint_codebook(endpoints: &[Endpoint]) -> Vec<u8> {
    let is_grey = endpoints.iter().all(|endpoint| endpoint.base == [endpoint.base[0]; 3]);
    let predecessors = [Endpoint { base: [16; 3], ..Endpoint::default() }].into_iter().chain(endpoints.iter().copied());
    let mut symbols: Vec<(usize, u8)> = Vec::new();
    for (previous, endpoint) in predecessors.zip(endpoints) {
        symbols.push((3, endpoint.table.wrapping_sub(previous.table) & 7));
        for (&previous, value) in previous.base.iter().zip(endpoint.base).take(if is_grey { 1 } else { 3 }) {
            symbols.push((usize::from(previous > 9) + usize::from(previous > 21), value.wrapping_sub(previous) & 31));
        }
    }
    let mut counts = [[0; 32]; 4];
    let mut bits = BitWriter::default();
    symbols.iter().for_each(|&(code, symbol)| counts[code][usize::from(symbol)] += 1);
    let codes = counts.map(|counts| Code::new(&counts));
    codes.iter().for_each(|code| code.put_table(&mut bits));
    bits.put(is_grey.into(), 1);
    symbols.iter().for_each(|&(code, symbol)| codes[code].put(&mut bits, symbol.into()));
    bits.into_bytes()
}

/// Writes the selector codebook either raw or with each row XORed with that of the previous selector, whichever is
/// shorter.
fn selector_codebook(selectors: &[Selector]) -> Vec<u8> {
    let mut raw = BitWriter::default();
    raw.put(0b100, 3);
    selectors.iter().for_each(|selector| raw.put(selector.0, 32));

    let deltas = selectors.array_windows().flat_map(|[previous, selector]| (previous.0 ^ selector.0).to_le_bytes());
    let mut counts = [0; 256];
    deltas.clone().for_each(|delta| counts[usize::from(delta)] += 1);
    let code = Code::new(&counts);
    let mut coded = BitWriter::default();
    coded.put(0, 3);
    code.put_table(&mut coded);
    coded.put(selectors[0].0, 32);
    deltas.for_each(|delta| code.put(&mut coded, delta.into()));
    std::cmp::min_by_key(raw.into_bytes(), coded.into_bytes(), Vec::len)
}
