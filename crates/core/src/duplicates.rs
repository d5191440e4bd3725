//! Finds the items of a list that equal an earlier one.
//!
//! One hash table over millions of items misses the cache on every probe and cannot be shared between threads. So a
//! long list is first split by hash into buckets, and each bucket gets a small table of its own.

use std::hash::{BuildHasher, RandomState};

use crate::chunks::CHUNK;
use crate::groups::Groups;
use crate::mesh::{self, NONE};
use crate::parallel::*;

/// The state of a fast hash, which multiplies and folds one word at a time.
#[derive(Clone, Copy)]
pub(crate) struct Hash(u64);

impl Hash {
    /// This seed is for hashes whose values affect a result.
    pub(crate) const FIXED: Self = Self(0x243f_6a88_85a3_08d3);

    /// Returns a random seed, so that no input can be crafted to collide.
    pub(crate) fn random() -> Self {
        Self(RandomState::new().hash_one(()))
    }

    #[inline]
    pub(crate) fn word(self, word: u64) -> Self {
        const FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
        let state = self.0 ^ word;
        // WebAssembly has no wide product, and calls a slow function for one.
        let high = if cfg!(target_family = "wasm") { high_product_by_halves } else { high_product };
        Self(state.wrapping_mul(FACTOR) ^ high(state, FACTOR))
    }

    #[inline]
    pub(crate) fn bytes(self, bytes: &[u8]) -> Self {
        let (long, rest) = bytes.as_chunks();
        let (short, tail) = rest.as_chunks();
        let hash = long.iter().fold(self, |hash, &word| hash.word(u64::from_le_bytes(word)));
        let hash = short.iter().fold(hash, |hash, &word| hash.word(u32::from_le_bytes(word).into()));
        tail.iter().fold(hash, |hash, &byte| hash.word(byte.into()))
    }

    #[inline]
    pub(crate) fn finish(self) -> u32 {
        (self.word(0).0 >> 32) as u32
    }
}

/// Returns the upper 64 bits of a product.
#[inline]
fn high_product(a: u64, b: u64) -> u64 {
    ((u128::from(a) * u128::from(b)) >> 64) as u64
}

#[inline]
fn high_product_by_halves(a: u64, b: u64) -> u64 {
    let halves = |value: u64| [value & 0xffff_ffff, value >> 32];
    let ([a_low, a_high], [b_low, b_high]) = (halves(a), halves(b));
    let [middle, carry] = halves(a_high * b_low + ((a_low * b_low) >> 32));
    a_high * b_high + carry + ((a_low * b_high + middle) >> 32)
}

/// An entry holds the hash of an item and its index.
type Entry = [u32; 2];

/// Calls `on_duplicate(item, first)` for each of `count` items that is `equal` to an earlier one, where `first` is the
/// earliest equal item. The calls come from any thread, in any order. `hash(start, hashes)` must feed item `start + i`
/// to `hashes[i]`.
pub(crate) fn find(
    count: usize,
    hash: impl Fn(u32, &mut [Hash]) + Sync,
    equal: impl Fn(u32, u32) -> bool + Sync,
    on_duplicate: impl Fn(u32, u32) + Sync,
) {
    mesh::check_count(count);
    let seed = Hash::random();
    let entries_of_chunk = |start: usize| {
        let end = count.min(start + CHUNK);
        let mut entries = Vec::with_capacity(count.min(CHUNK));
        let mut hashes = Vec::new();
        for first in (start..end).step_by(BATCH) {
            hashes.clear();
            hashes.resize(BATCH.min(end - first), seed);
            hash(first as u32, &mut hashes);
            entries.extend(hashes.iter().zip(first as u32..).map(|(hash, item)| [hash.finish(), item]));
        }
        entries
    };
    if count <= CHUNK {
        return search(entries_of_chunk(0), &equal, &on_duplicate);
    }

    let buckets = (count / ITEMS_PER_BUCKET).min(MAX_BUCKETS);
    let bucket_of = |[hash, _]: Entry| ((u64::from(hash) * buckets as u64) >> 32) as u32;
    let sort_chunk =
        |start: usize| Groups::new(entries_of_chunk(start).iter().map(|&entry| (bucket_of(entry), entry)), buckets);
    let chunks: Vec<Groups<Entry>> = (0..count).into_par_iter().step_by(CHUNK).map(sort_chunk).collect();
    (0..buckets as u32).into_par_iter().for_each(|bucket| {
        search(Vec::from_iter(chunks.iter().map(|chunk| &chunk[bucket])).concat(), &equal, &on_duplicate);
    });
}

/// Builds the `hash` argument of [`find`] from a function that hashes a single item.
pub(crate) fn one_by_one(hash: impl Fn(Hash, u32) -> Hash + Sync) -> impl Fn(u32, &mut [Hash]) + Sync {
    move |first, hashes| hashes.iter_mut().zip(first..).for_each(|(state, item)| *state = hash(*state, item))
}

const BATCH: usize = 256;
const ITEMS_PER_BUCKET: usize = 1 << 14;
/// This limit keeps each chunk's part of a bucket a few cache lines long.
const MAX_BUCKETS: usize = 1 << 10;

fn search(mut entries: Vec<Entry>, equal: &impl Fn(u32, u32) -> bool, on_duplicate: &impl Fn(u32, u32)) {
    keep_candidates(&mut entries);
    // The table uses open addressing on the low bits of the hash. A sparse table makes the first probe predictable,
    // which is worth the memory as long as it fits the cache.
    let slots = if entries.len() <= CHUNK / 2 { entries.len() * 4 } else { entries.len() * 2 };
    let mask = slots.next_power_of_two() - 1;
    let mut table = vec![[0, NONE]; mask + 1];
    for [hash, item] in entries {
        let mut slot = hash as usize & mask;
        loop {
            match table[slot] {
                [_, NONE] => break table[slot] = [hash, item],
                [other, first] if other == hash && equal(first, item) => break on_duplicate(item, first),
                _ => slot = (slot + 1) & mask,
            }
        }
    }
}

/// Keeps only the entries that share some hash bits with another entry. Most items are unique, and this filter drops
/// nearly all of those with a few bits of memory each.
fn keep_candidates(entries: &mut Vec<Entry>) {
    const CELLS_PER_WORD: usize = 32;
    let words = (entries.len() * 12 / CELLS_PER_WORD).next_power_of_two();
    let cell = |hash: u32| ((hash as usize / CELLS_PER_WORD) & (words - 1), 1u64 << (hash as usize % CELLS_PER_WORD));
    // The low half of a word marks the cells that were hit once, and the high half those that were hit again.
    let mut cells = vec![0u64; words];
    for &[hash, _] in &*entries {
        let (word, bit) = cell(hash);
        cells[word] |= bit | (cells[word] & bit) << CELLS_PER_WORD;
    }
    entries.retain(|&[hash, _]| {
        let (word, bit) = cell(hash);
        cells[word] >> CELLS_PER_WORD & bit != 0
    });
}

#[test]
fn the_product_by_halves_is_the_wide_one() {
    let values = [0, 1, 0xffff_ffff, 1 << 32, 0x9e37_79b9_7f4a_7c15, 0x243f_6a88_85a3_08d3, u64::MAX];
    for (a, b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
        assert_eq!(high_product_by_halves(a, b), high_product(a, b));
    }
}
