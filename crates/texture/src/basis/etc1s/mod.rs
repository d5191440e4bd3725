//! Our encoder of ETC1S and BasisLZ.
//!
//! Every block names an endpoint and a selector from two codebooks. They start as the leaves of a tree ([`seeds`]).
//! Then each round lets the blocks choose by error and bits ([`assign`]), and fits each entry to the blocks that chose
//! it: Lloyd's iteration with an entropy constraint. One number, the price of a bit, sets the sizes of both codebooks.

mod assign;
mod check;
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
use super::lanes::{InstructionSet, TEXELS};
use crate::{Class, Pixels};
pub(crate) use check::has_sound_codes;
use endpoint::Endpoint;
use image::{Image, Pick, users};
use rates::Rates;
use selector::{Errors, Selector};
use symbols::{Counts, STEP, Table};

/// The error that a bit is worth, at each level of quality.
const BIT_PRICES: [f32; 10] = [1100.0, 520.0, 350.0, 260.0, 195.0, 145.0, 110.0, 84.0, 52.0, 26.0];
/// An image with fewer has few bytes to save, and may be a palette whose every texel colours a whole part.
const FEW_BLOCKS: f32 = 4096.0;
/// The Huffman tables take 16,383 symbols, and a few are not for the entries of a codebook.
const MOST_ENTRIES: usize = 16128;
/// What a selector for one block takes, with its index.
const NEW_SELECTOR_BITS: f32 = 48.0;

pub(super) fn encode(
    simd: InstructionSet,
    levels: &[Pixels],
    quality: f32,
    class: Class,
    is_thorough: bool,
) -> Payload {
    let image = Image::new(levels, class);
    let discount = (image.blocks.len() as f32 / FEW_BLOCKS).sqrt().min(1.0);
    let bit_price = super::bit_price(&BIT_PRICES, quality, class) * discount;
    let (endpoints, picks) = seeds::endpoints(simd, &image, bit_price);
    let (selectors, shares): (_, Vec<u32>) =
        seeds::selectors(simd, &image, &endpoints, &picks, bit_price).into_iter().unzip();
    let mut encoder = Encoder { simd, image, bit_price, endpoints, selectors, picks };
    for round in 0..if is_thorough { 8 } else { 2 } {
        if round > 0 {
            encoder.add_selectors();
        }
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
        encoder.drop_needless();
    }
    encoder.restore_solid_alpha();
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
    }

    fn refit_selectors(&mut self) {
        let Self { simd, image, endpoints, selectors, picks, .. } = self;
        let users = users(picks, selectors.len(), |pick| pick.selector);
        selectors.par_iter_mut().zip(&users).filter(|(_, users)| !users.is_empty()).for_each(|(old, users)| {
            *old = dispatch!(*simd, simd => selector::refitted(simd, image, users, picks, endpoints));
        });
    }

    /// Gives the worst served blocks a selector of their own, where that pays. The seeds may not have seen them.
    fn add_selectors(&mut self) {
        let Self { simd, image, bit_price, endpoints, selectors, picks } = self;
        let wish = |(block, pick): (usize, &Pick)| {
            let endpoint = endpoints[usize::from(pick.endpoint)];
            let selector = selectors[usize::from(pick.selector)];
            let (best, gain) = dispatch!(*simd, simd => {
                let errors = Errors::new(simd, &image.blocks[block], endpoint, &image.metric).excess();
                (errors.best(), errors.of(selector) * image.weights[block])
            });
            (gain > *bit_price * NEW_SELECTOR_BITS).then_some((Reverse(gain.to_bits()), block as u32, best))
        };
        let mut wishes: Vec<_> = picks.par_iter().enumerate().with_min_len(1024).filter_map(wish).collect();
        wishes.par_sort_unstable();
        for (_, block, best) in wishes.into_iter().take(MOST_ENTRIES - selectors.len()) {
            picks[block as usize].selector = selectors.len() as u16;
            selectors.push(best);
        }
        self.drop_needless();
    }

    /// Gives exact entries to the blocks that are wholly clear or opaque and would not be shown so.
    fn restore_solid_alpha(&mut self) {
        let Self { image, endpoints, selectors, picks, .. } = self;
        // The modifiers go past the limit, where they are clamped.
        for (alpha, base, selector) in [(0, 0, Selector(0)), (u8::MAX, 31, Selector(u32::MAX))] {
            let blocks = image.slices.iter().filter(|slice| slice.is_alpha).flat_map(|slice| slice.blocks.clone());
            let is_off = |&block: &usize| {
                let colors = endpoints[usize::from(picks[block].endpoint)].colors();
                let own = selectors[usize::from(picks[block].selector)];
                (0..TEXELS).any(|texel| colors[own.of_texel(texel)][0] != f32::from(alpha))
            };
            let off: Vec<usize> =
                blocks.filter(|&block| image.blocks[block][0] == [alpha; TEXELS]).filter(is_off).collect();
            if !off.is_empty() {
                let exact = Pick { endpoint: endpoints.len() as u16, selector: selectors.len() as u16 };
                endpoints.push(Endpoint { is_alpha: true, base: [base; 3], table: 0 });
                selectors.push(selector);
                off.into_iter().for_each(|block| picks[block] = exact);
            }
        }
        self.drop_needless();
    }

    fn drop_needless(&mut self) {
        let Self { endpoints, selectors, picks, .. } = self;
        let order = needed(endpoints, picks.iter().map(|pick| pick.endpoint));
        rearrange(endpoints, &order, picks.iter_mut().map(|pick| &mut pick.endpoint));
        let order = needed(selectors, picks.iter().map(|pick| pick.selector));
        rearrange(selectors, &order, picks.iter_mut().map(|pick| &mut pick.selector));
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

/// The entries that `links` name, but for those that equal an earlier one of them.
fn needed<T: Ord + Copy>(entries: &[T], links: impl Iterator<Item = u16>) -> Vec<u16> {
    let mut is_named = vec![false; entries.len()];
    let mut seen = BTreeSet::new();
    links.for_each(|link| is_named[usize::from(link)] = true);
    let entries = entries.iter().zip(is_named).zip(0..);
    entries.filter(|&((entry, is_named), _)| is_named && seen.insert(entry)).map(|(_, index)| index).collect()
}

/// Keeps the entries in `order`. Each of `links` goes to the one that equals what it named.
fn rearrange<'a, T: Ord + Copy>(entries: &mut Vec<T>, order: &[u16], links: impl Iterator<Item = &'a mut u16>) {
    let kept: Vec<T> = order.iter().map(|&index| entries[usize::from(index)]).collect();
    let places: BTreeMap<T, u16> = kept.iter().copied().zip(0..).collect();
    let moved: Vec<u16> = entries.iter().map(|entry| places.get(entry).copied().unwrap_or(0)).collect();
    links.for_each(|link| *link = moved[usize::from(*link)]);
    *entries = kept;
}
