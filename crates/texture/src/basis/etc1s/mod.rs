//! The native encoder of ETC1S with BasisLZ supercompression.
//!
//! Every block holds an index into an endpoint codebook and an index into a selector codebook. The codebooks start as
//! the leaves of a tree ([`initial`]). Each round then assigns entries to blocks by rate-distortion cost ([`assign`]),
//! and refits each entry to its blocks. This is Lloyd's algorithm with an entropy constraint, so lambda alone decides
//! the sizes of both codebooks.

mod assign;
mod endpoint;
mod huffman;
mod image;
mod initial;
mod neighbours;
mod order;
mod rates;
mod scan;
mod selector;
mod symbols;
mod tree;
mod validate;
mod write;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::Payload;
use super::lanes::{InstructionSet, TEXELS};
use crate::{Importance, Pixels};
use endpoint::Endpoint;
use image::{Assignment, Image, METRIC_SUM, members};
use rates::Rates;
use selector::{Errors, Selector};
use symbols::{Counts, DELTA, Table};
pub(crate) use validate::has_valid_huffman_tables;

/// The largest size of a codebook. A Huffman table has at most 16,383 symbols, and some of them are not codebook
/// indices.
const MAX_ENTRIES: usize = 16128;
/// The estimated bits of a new selector that only one block uses, including its index.
const NEW_SELECTOR_BITS: f32 = 48.0;

pub(super) fn encode(
    simd: InstructionSet,
    levels: &[Pixels],
    importance: &Importance,
    lambda: f32,
    is_thorough: bool,
) -> Payload {
    let image = Image::new(levels, importance);
    let lambda = lambda * METRIC_SUM;
    let (endpoints, assignments) = initial::endpoints(simd, &image, lambda);
    let (selectors, frequencies): (_, Vec<u32>) =
        initial::selectors(simd, &image, &endpoints, &assignments, lambda).into_iter().unzip();
    let mut encoder = Encoder { simd, image, lambda, endpoints, selectors, assignments };
    for round in 0..if is_thorough { 8 } else { 2 } {
        if round > 0 {
            encoder.add_selectors();
        }
        encoder.order_endpoints();
        let mut counts = encoder.counts();
        if round == 0 {
            counts.expect_selectors(&frequencies);
        } else {
            encoder.order_selectors(&mut counts);
        }
        encoder.assignments = assign::assignments(&encoder, &Rates::new(&counts));
        encoder.refit_selectors();
        encoder.refit_endpoints();
        encoder.compact_codebooks();
    }
    encoder.restore_solid_alpha();
    encoder.order_selectors(&mut encoder.counts());
    write::payload(
        &encoder.image.slices,
        &encoder.assignments,
        &encoder.endpoints,
        &encoder.selectors,
        &encoder.counts(),
    )
}

struct Encoder {
    simd: InstructionSet,
    image: Image,
    lambda: f32,
    endpoints: Vec<Endpoint>,
    selectors: Vec<Selector>,
    assignments: Vec<Assignment>,
}

impl Encoder {
    fn counts(&self) -> Counts {
        let sizes = [self.endpoints.len(), self.selectors.len()];
        let mut counts = Counts::new(sizes);
        for slice in &self.image.slices {
            symbols::emit(&self.assignments[slice.blocks.clone()], slice.columns, sizes, &mut counts);
        }
        counts
    }

    fn refit_endpoints(&mut self) {
        let Self { simd, image, endpoints, selectors, assignments, .. } = self;
        let members = members(assignments, endpoints.len(), |assignment| assignment.endpoint);
        endpoints.par_iter_mut().zip(&members).filter(|(_, members)| !members.is_empty()).for_each(|(old, members)| {
            *old = dispatch!(*simd, simd => endpoint::refitted(simd, *old, image, members, assignments, selectors));
        });
    }

    fn refit_selectors(&mut self) {
        let Self { simd, image, endpoints, selectors, assignments, .. } = self;
        let members = members(assignments, selectors.len(), |assignment| assignment.selector);
        selectors.par_iter_mut().zip(&members).filter(|(_, members)| !members.is_empty()).for_each(|(old, members)| {
            *old = dispatch!(*simd, simd => selector::refitted(simd, image, members, assignments, endpoints));
        });
    }

    /// Gives the blocks with the largest errors a selector of their own, where that lowers the cost. The samples for
    /// the initial codebook may have missed them.
    fn add_selectors(&mut self) {
        let Self { simd, image, lambda, endpoints, selectors, assignments } = self;
        let candidate = |(block, assignment): (usize, &Assignment)| {
            let endpoint = endpoints[usize::from(assignment.endpoint)];
            let selector = selectors[usize::from(assignment.selector)];
            let (best, gain) = dispatch!(*simd, simd => {
                let errors = Errors::new(simd, &image.blocks[block], endpoint, &image.metric).excess();
                (errors.best(), errors.of(selector) * image.weights[block])
            });
            (gain > *lambda * NEW_SELECTOR_BITS).then_some((Reverse(gain.to_bits()), block as u32, best))
        };
        let mut candidates: Vec<_> =
            assignments.par_iter().enumerate().with_min_len(1024).filter_map(candidate).collect();
        candidates.par_sort_unstable();
        for (_, block, best) in candidates.into_iter().take(MAX_ENTRIES - selectors.len()) {
            assignments[block as usize].selector = selectors.len() as u16;
            selectors.push(best);
        }
        self.compact_codebooks();
    }

    /// Adds exact entries for the fully transparent and fully opaque blocks that would not decode as such.
    fn restore_solid_alpha(&mut self) {
        let Self { image, endpoints, selectors, assignments, .. } = self;
        // These modifiers overshoot the range of a byte, so clamping makes the result exact.
        for (alpha, base, selector) in [(0, 0, Selector(0)), (u8::MAX, 31, Selector(u32::MAX))] {
            let blocks = image.slices.iter().filter(|slice| slice.is_alpha).flat_map(|slice| slice.blocks.clone());
            let is_inexact = |&block: &usize| {
                let colors = endpoints[usize::from(assignments[block].endpoint)].colors();
                let current = selectors[usize::from(assignments[block].selector)];
                (0..TEXELS).any(|texel| colors[current.of_texel(texel)][0] != f32::from(alpha))
            };
            let inexact: Vec<usize> =
                blocks.filter(|&block| image.blocks[block][0] == [alpha; TEXELS]).filter(is_inexact).collect();
            if !inexact.is_empty() {
                let exact = Assignment { endpoint: endpoints.len() as u16, selector: selectors.len() as u16 };
                endpoints.push(Endpoint { is_alpha: true, base: [base; 3], table: 0 });
                selectors.push(selector);
                inexact.into_iter().for_each(|block| assignments[block] = exact);
            }
        }
        self.compact_codebooks();
    }

    fn compact_codebooks(&mut self) {
        let Self { endpoints, selectors, assignments, .. } = self;
        let order = distinct_used(endpoints, assignments.iter().map(|assignment| assignment.endpoint));
        reorder(endpoints, &order, assignments.iter_mut().map(|assignment| &mut assignment.endpoint));
        let order = distinct_used(selectors, assignments.iter().map(|assignment| assignment.selector));
        reorder(selectors, &order, assignments.iter_mut().map(|assignment| &mut assignment.selector));
    }

    fn order_endpoints(&mut self) {
        let mut adjacency = vec![Vec::new(); self.endpoints.len()];
        for slice in &self.image.slices {
            let assignments = &self.assignments[slice.blocks.clone()];
            for ([from, to], &prediction) in
                assignments.array_windows().zip(&symbols::predictions_of(assignments, slice.columns)[1..])
            {
                if usize::from(prediction) == DELTA {
                    adjacency[usize::from(from.endpoint)].push(to.endpoint);
                    adjacency[usize::from(to.endpoint)].push(from.endpoint);
                }
            }
        }
        let order = dispatch!(self.simd, simd => order::greedy_order(simd, &adjacency));
        reorder(&mut self.endpoints, &order, self.assignments.iter_mut().map(|assignment| &mut assignment.endpoint));
    }

    /// Sorts the selectors by descending frequency, so that their code lengths form runs. `counts` is reordered with
    /// them.
    fn order_selectors(&mut self, counts: &mut Counts) {
        let stored = &mut counts.0[Table::Selectors as usize][..self.selectors.len()];
        let mut order = Vec::from_iter(0..stored.len() as u16);
        order.sort_by_key(|&index| (Reverse(stored[usize::from(index)]), self.selectors[usize::from(index)]));
        reorder(&mut self.selectors, &order, self.assignments.iter_mut().map(|assignment| &mut assignment.selector));
        stored.sort_unstable_by_key(|&count| Reverse(count));
    }
}

/// Returns the indices of the entries that `references` refers to, without duplicates.
fn distinct_used<T: Ord + Copy>(entries: &[T], references: impl Iterator<Item = u16>) -> Vec<u16> {
    let mut is_used = vec![false; entries.len()];
    let mut seen = BTreeSet::new();
    references.for_each(|reference| is_used[usize::from(reference)] = true);
    let entries = entries.iter().zip(is_used).zip(0..);
    entries.filter(|&((entry, is_used), _)| is_used && seen.insert(entry)).map(|(_, index)| index).collect()
}

/// Replaces `entries` with those in `order`, and redirects each of `references` to the entry with the same value.
fn reorder<'a, T: Ord + Copy>(entries: &mut Vec<T>, order: &[u16], references: impl Iterator<Item = &'a mut u16>) {
    let kept: Vec<T> = order.iter().map(|&index| entries[usize::from(index)]).collect();
    let new_indices: BTreeMap<T, u16> = kept.iter().copied().zip(0..).collect();
    let remap: Vec<u16> = entries.iter().map(|entry| new_indices.get(entry).copied().unwrap_or(0)).collect();
    references.for_each(|reference| *reference = remap[usize::from(*reference)]);
    *entries = kept;
}
