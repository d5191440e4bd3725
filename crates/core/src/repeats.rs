//! Finds the items of a list that equal an earlier one.
//!
//! One hash table over millions of items misses the cache on every probe and cannot be shared between threads. So a
//! long list is first split by hash into buckets, and each bucket gets a small table of its own.

use std::hash::{BuildHasher, RandomState};

use crate::groups::Groups;
use crate::mesh::{self, NONE};
use crate::parallel::*;
use crate::runs::RUN;

/// The state of a fast hash, which multiplies and folds a word at a time.
#[derive(Clone, Copy)]
pub(crate) struct Hash(u64);

impl Hash {
    /// A start for hashes that have a say in a result.
    pub(crate) const FIXED: Self = Self(0x243f_6a88_85a3_08d3);

    /// A start that no input can have been made to collide under.
    pub(crate) fn random() -> Self {
        Self(RandomState::new().hash_one(()))
    }

    #[inline]
    pub(crate) fn word(self, word: u64) -> Self {
        let product = u128::from(self.0 ^ word) * 0x9e37_79b9_7f4a_7c15;
        Self(product as u64 ^ (product >> 64) as u64)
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

/// The hash of an item and its number.
type Entry = [u32; 2];

/// Calls `found(item, first)` for each of `count` items that is `equal` to an earlier one, with the first of those.
/// The calls come from any thread and in any order.
pub(crate) fn find(
    count: usize,
    hash: impl Fn(Hash, u32) -> Hash + Sync,
    equal: impl Fn(u32, u32) -> bool + Sync,
    found: impl Fn(u32, u32) + Sync,
) {
    mesh::check_count(count);
    let seed = Hash::random();
    let entry = |item: usize| [hash(seed, item as u32).finish(), item as u32];
    if count <= RUN {
        return search(count, (0..count).map(entry), &equal, &found);
    }

    let buckets = (count / ITEMS_PER_BUCKET).min(MAX_BUCKETS);
    let bucket_of = |[hash, _]: Entry| ((u64::from(hash) * buckets as u64) >> 32) as u32;
    let sort_run = |start: usize| {
        let entries: Vec<Entry> = (start..count.min(start + RUN)).map(entry).collect();
        Groups::new(entries.iter().map(|&entry| (bucket_of(entry), entry)), buckets)
    };
    let runs: Vec<Groups<Entry>> = (0..count).into_par_iter().step_by(RUN).map(sort_run).collect();
    (0..buckets as u32).into_par_iter().for_each(|bucket| {
        let parts = runs.iter().map(|run| &run[bucket]);
        search(parts.clone().map(<[_]>::len).sum(), parts.flatten().copied(), &equal, &found);
    });
}

const ITEMS_PER_BUCKET: usize = 1 << 14;
/// Leaves each run's share of a bucket a few cache lines long.
const MAX_BUCKETS: usize = 1 << 10;

/// Puts `count` entries through an open-addressed table, indexed by the low bits of the hash.
fn search(
    count: usize,
    entries: impl Iterator<Item = Entry>,
    equal: &impl Fn(u32, u32) -> bool,
    found: &impl Fn(u32, u32),
) {
    // A sparse table makes the first probe predictable, which is worth more than its memory while it fits the cache.
    let slots = if count <= RUN / 2 { count * 4 } else { count * 2 };
    let mask = slots.next_power_of_two() - 1;
    let mut table = vec![[0, NONE]; mask + 1];
    entries.for_each(|[hash, item]| {
        let mut slot = hash as usize & mask;
        loop {
            match table[slot] {
                [_, NONE] => break table[slot] = [hash, item],
                [other, first] if other == hash && equal(first, item) => break found(item, first),
                _ => slot = (slot + 1) & mask,
            }
        }
    });
}
