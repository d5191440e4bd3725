//! Our encoder of ETC1S and BasisLZ.
//!
//! Every block names an endpoint and a selector from two codebooks. They start as the leaves of a tree ([`seeds`]). Then
//! each round lets the blocks choose by error and bits ([`assign`]), and fits each entry to the blocks that chose it:
//! Lloyd's iteration with an entropy constraint. One number, the price of a bit, sets the sizes of both codebooks.

mod assign;
mod endpoint;
mod huffman;
mod image;
mod neighbours;
mod order;
mod rates;
mod scan;
mod seeds;
mod selector;
mod symbols;
mod tree;
mod write;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::Payload;
use super::lanes::InstructionSet;
use crate::{Class, Pixels};
use endpoint::Endpoint;
use image::{Image, Pick, users};
use rates::Rates;
use selector::Selector;
use symbols::{Counts, STEP, Table};

/// The error that a bit is worth, at each level of quality.
const BIT_PRICES: [f32; 10] = [1100.0, 520.0, 350.0, 260.0, 195.0, 145.0, 110.0, 84.0, 52.0, 26.0];
/// An error in a normal shows as a facet in every highlight.
const NORMAL_DISCOUNT: f32 = 0.75;

pub(super) fn encode(
    simd: InstructionSet,
    levels: &[Pixels],
    quality: f32,
    class: Class,
    is_thorough: bool,
) -> Payload {
    let image = Image::new(levels, class);
    let bit_price =
        super::at_quality(&BIT_PRICES, quality) * if class == Class::Normal { NORMAL_DISCOUNT } else { 1.0 };
    let (endpoints, picks) = seeds::endpoints(simd, &image, bit_price);
    let (selectors, shares): (_, Vec<u32>) =
        seeds::selectors(simd, &image, &endpoints, &picks, bit_price).into_iter().unzip();
    let mut encoder = Encoder { simd, image, bit_price, endpoints, selectors, picks };
    for round in 0..if is_thorough { 8 } else { 2 } {
        encoder.order_endpoints();
        let mut counts = encoder.counts();
        if round == 0 {
            counts.expect_selectors(&shares);
        } else {
            encoder.order_selectors(&mut counts);
        }
        encoder.picks = assign::picks(&encoder, &Rates::new(&counts));
        encoder.refit_selectors();
        encoder.refit_endpoints();
    }
    encoder.order_selectors(&mut encoder.counts());
    write::payload(&encoder.image.slices, &encoder.picks, &encoder.endpoints, &encoder.selectors, &encoder.counts())
}

struct Encoder {
    simd: InstructionSet,
    image: Image,
    bit_price: f32,
    endpoints: Vec<Endpoint>,
    selectors: Vec<Selector>,
    picks: Vec<Pick>,
}

impl Encoder {
    fn counts(&self) -> Counts {
        let sizes = [self.endpoints.len(), self.selectors.len()];
        let mut counts = Counts::new(sizes);
        for slice in &self.image.slices {
            symbols::emit(&self.picks[slice.blocks.clone()], slice.across, sizes, &mut counts);
        }
        counts
    }

    fn refit_endpoints(&mut self) {
        let Self { simd, image, endpoints, selectors, picks, .. } = self;
        let users = users(picks, endpoints.len(), |pick| pick.endpoint);
        endpoints.par_iter_mut().zip(&users).filter(|(_, users)| !users.is_empty()).for_each(|(old, users)| {
            *old = dispatch!(*simd, simd => endpoint::refitted(simd, *old, image, users, picks, selectors));
        });
        rearrange(endpoints, &needed(endpoints, &users), picks.iter_mut().map(|pick| &mut pick.endpoint));
    }

    fn refit_selectors(&mut self) {
        let Self { simd, image, endpoints, selectors, picks, .. } = self;
        let users = users(picks, selectors.len(), |pick| pick.selector);
        selectors.par_iter_mut().zip(&users).filter(|(_, users)| !users.is_empty()).for_each(|(old, users)| {
            *old = dispatch!(*simd, simd => selector::refitted(simd, image, users, picks, endpoints));
        });
        rearrange(selectors, &needed(selectors, &users), picks.iter_mut().map(|pick| &mut pick.selector));
    }

    fn order_endpoints(&mut self) {
        let mut partners = vec![Vec::new(); self.endpoints.len()];
        for slice in &self.image.slices {
            let picks = &self.picks[slice.blocks.clone()];
            for ([from, to], &source) in picks.array_windows().zip(&symbols::sources_of(picks, slice.across)[1..]) {
                if usize::from(source) == STEP {
                    partners[usize::from(from.endpoint)].push(to.endpoint);
                    partners[usize::from(to.endpoint)].push(from.endpoint);
                }
            }
        }
        let order = dispatch!(self.simd, simd => order::chain(simd, &partners));
        rearrange(&mut self.endpoints, &order, self.picks.iter_mut().map(|pick| &mut pick.endpoint));
    }

    /// The most often stored first, so that the lengths of their codes form runs. Their `counts` move with them.
    fn order_selectors(&mut self, counts: &mut Counts) {
        let stored = &mut counts.0[Table::Selectors as usize][..self.selectors.len()];
        let mut order = Vec::from_iter(0..stored.len() as u16);
        order.sort_by_key(|&index| (Reverse(stored[usize::from(index)]), self.selectors[usize::from(index)]));
        rearrange(&mut self.selectors, &order, self.picks.iter_mut().map(|pick| &mut pick.selector));
        stored.sort_unstable_by_key(|&count| Reverse(count));
    }
}

/// The entries that have users, but for those that equal an earlier one of them.
fn needed<T: Ord + Copy>(entries: &[T], users: &[Vec<u32>]) -> Vec<u16> {
    let mut seen = BTreeSet::new();
    let entries = entries.iter().zip(users).zip(0..);
    entries.filter(|((entry, users), _)| !users.is_empty() && seen.insert(*entry)).map(|(_, index)| index).collect()
}

/// Keeps the entries in `order`. Each of `links` goes to the one that equals what it named.
fn rearrange<'a, T: Ord + Copy>(entries: &mut Vec<T>, order: &[u16], links: impl Iterator<Item = &'a mut u16>) {
    let kept: Vec<T> = order.iter().map(|&index| entries[usize::from(index)]).collect();
    let places: BTreeMap<T, u16> = kept.iter().copied().zip(0..).collect();
    let moved: Vec<u16> = entries.iter().map(|entry| places.get(entry).copied().unwrap_or(0)).collect();
    links.for_each(|link| *link = moved[usize::from(*link)]);
    *entries = kept;
}
