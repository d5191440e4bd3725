//! A radix sort for keys that are spread over their high bits.

use crate::buckets::{Buckets, split_by_sizes};
use crate::parallel::*;
use crate::prefetch::MIN_TABLE_LEN;

const DIGIT_BITS: u32 = 11;
/// With fewer keys than this, clearing the counters costs more than a comparison sort.
const MIN_RADIX_LEN: usize = 1 << 10;

/// Returns the indices of the keys in ascending order of the keys. The sort is stable.
///
/// Three counting passes sort by the high half of each key, with the index in place of the low half. The few keys that
/// then tie are compared. A long list is first split by its top bits, and the parts are sorted in parallel.
pub(super) fn order(keys: &[u64]) -> Vec<u32> {
    let entry = |index: usize| keys[index] & !0xffff_ffff | index as u64;
    if keys.len() <= MIN_TABLE_LEN {
        let mut entries = Vec::from_iter((0..keys.len()).map(entry));
        let mut order = vec![0; keys.len()];
        if keys.len() < MIN_RADIX_LEN {
            entries.sort_unstable()
        } else {
            sort_high_halves(&mut entries)
        }
        break_ties(&mut order, &entries, keys);
        return order;
    }
    let labels: Vec<u16> = keys.par_iter().map(|key| (key >> (u64::BITS - DIGIT_BITS)) as u16).collect();
    let Buckets { mut items, sizes } = Buckets::new(&labels, 1 << DIGIT_BITS, entry);
    let mut order = vec![0; keys.len()];
    split_by_sizes(&mut items, &sizes).into_par_iter().zip(split_by_sizes(&mut order, &sizes)).for_each(
        |(entries, order)| {
            entries.par_sort_unstable();
            break_ties(order, entries, keys);
        },
    );
    order
}

fn break_ties(order: &mut [u32], entries: &[u64], keys: &[u64]) {
    order.iter_mut().zip(entries).for_each(|(index, &entry)| *index = entry as u32);
    let mut start = 0;
    for ties in entries.chunk_by(|a, b| (a ^ b) >> 32 == 0).map(<[_]>::len) {
        if ties > 1 {
            order[start..start + ties].sort_by_key(|&index| keys[index as usize]);
        }
        start += ties;
    }
}

fn sort_high_halves(entries: &mut Vec<u64>) {
    let digit = |entry: u64, pass: usize| (entry >> (32 + DIGIT_BITS * pass as u32)) as usize % (1 << DIGIT_BITS);
    let mut counts = bytemuck::zeroed_box::<[[u32; 1 << DIGIT_BITS]; 3]>();
    for &entry in entries.iter() {
        (0..3).for_each(|pass| counts[pass][digit(entry, pass)] += 1);
    }
    let mut sorted = vec![0; entries.len()];
    for (pass, cursors) in counts.iter_mut().enumerate() {
        cursors.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &entry in entries.iter() {
            let cursor = &mut cursors[digit(entry, pass)];
            sorted[*cursor as usize] = entry;
            *cursor += 1;
        }
        std::mem::swap(entries, &mut sorted);
    }
}
