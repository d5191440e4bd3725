//! The streams of BasisLZ.

use rayon::prelude::*;

use super::endpoint::Endpoint;
use super::huffman::{Bits, Code};
use super::image::{Pick, Slice};
use super::selector::Selector;
use super::symbols::{self, Counts, RECENT, Sink, Table};
use crate::basis::{Codebooks, Payload, Slices};

pub(super) fn payload(
    slices: &[Slice],
    picks: &[Pick],
    endpoints: &[Endpoint],
    selectors: &[Selector],
    counts: &Counts,
) -> Payload {
    let codes = counts.0.each_ref().map(|counts| Code::new(counts));
    let mut tables = Bits::default();
    codes.iter().for_each(|code| code.put_table(&mut tables));
    tables.put(RECENT as u32, 13);
    let write = |slice: &Slice| {
        let mut writer = Writer { codes: &codes, bits: Bits::default() };
        symbols::emit(&picks[slice.blocks.clone()], slice.across, [endpoints.len(), selectors.len()], &mut writer);
        writer.bits.into_bytes()
    };
    let levels = slices.par_chunk_by(|_, next| next.is_alpha);
    let levels: Vec<Slices> =
        levels.map(|own| Slices { color: write(&own[0]), alpha: own.get(1).map(write).unwrap_or_default() }).collect();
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
    bits: Bits,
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

/// Each field is a difference from the endpoint before. That of a channel has a code for each third of the range.
fn endpoint_codebook(endpoints: &[Endpoint]) -> Vec<u8> {
    let is_grey = endpoints.iter().all(|endpoint| endpoint.base == [endpoint.base[0]; 3]);
    let befores = [Endpoint { base: [16; 3], ..Endpoint::default() }].into_iter().chain(endpoints.iter().copied());
    let mut symbols: Vec<(usize, u8)> = Vec::new();
    for (before, endpoint) in befores.zip(endpoints) {
        symbols.push((3, endpoint.table.wrapping_sub(before.table) & 7));
        for (&before, value) in before.base.iter().zip(endpoint.base).take(if is_grey { 1 } else { 3 }) {
            symbols.push((usize::from(before > 9) + usize::from(before > 21), value.wrapping_sub(before) & 31));
        }
    }
    let mut counts = [[0; 32]; 4];
    let mut bits = Bits::default();
    symbols.iter().for_each(|&(code, symbol)| counts[code][usize::from(symbol)] += 1);
    let codes = counts.map(|counts| Code::new(&counts));
    codes.iter().for_each(|code| code.put_table(&mut bits));
    bits.put(is_grey.into(), 1);
    symbols.iter().for_each(|&(code, symbol)| codes[code].put(&mut bits, symbol.into()));
    bits.into_bytes()
}

/// As they are, or each row as its exclusive or with that of the selector before, whichever is shorter.
fn selector_codebook(selectors: &[Selector]) -> Vec<u8> {
    let [mut raw, mut coded] = [Bits::default(), Bits::default()];
    raw.put(0b100, 3);
    selectors.iter().for_each(|selector| raw.put(selector.0, 32));

    let changes = selectors.array_windows().flat_map(|[before, selector]| (before.0 ^ selector.0).to_le_bytes());
    let mut counts = [0; 256];
    changes.clone().for_each(|change| counts[usize::from(change)] += 1);
    let code = Code::new(&counts);
    coded.put(0, 3);
    code.put_table(&mut coded);
    coded.put(selectors[0].0, 32);
    changes.for_each(|change| code.put(&mut coded, change.into()));
    std::cmp::min_by_key(raw.into_bytes(), coded.into_bytes(), Vec::len)
}
