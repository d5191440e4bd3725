//! Compacts micromaps without changing their states.

use super::layout::read;
use super::{Format, Map, Micromaps};
use crate::duplicates::Hash;
use crate::mesh::NONE;

impl Micromaps {
    /// Compacts the maps without changing any state. Each map is reduced to the lowest level that is equivalent,
    /// uniform maps are replaced by special indices, and duplicate and unused maps are removed.
    ///
    /// # Panics
    /// Panics if an index or a map is out of range.
    pub fn compact(&mut self) {
        const UNSEEN: i32 = i32::MAX;
        let mut unique = UniqueMaps::new(self);
        let mut renumbered = vec![UNSEEN; self.maps.len()];
        for index in self.indices.iter_mut().filter(|index| **index >= 0) {
            let new = &mut renumbered[*index as usize];
            let map = self.maps[*index as usize];
            if *new == UNSEEN {
                *new = match map.known_format() {
                    Format::TwoState => unique.add(map, Format::TwoState, &self.data),
                    Format::FourState => unique.add(map, Format::FourState, &self.data),
                };
            }
            *index = *new;
        }
        self.data = unique.data;
        self.maps = unique.maps;
    }
}

/// A set of distinct maps.
struct UniqueMaps {
    data: Vec<u8>,
    maps: Vec<Map>,
    /// This open-addressing hash table holds the indices of the maps.
    slots: Vec<u32>,
    seed: Hash,
}

impl UniqueMaps {
    fn new(source: &Micromaps) -> Self {
        let slots = vec![NONE; (source.maps.len() * 5 / 4 + 1).next_power_of_two()];
        Self {
            data: Vec::with_capacity(source.data.len()),
            maps: Vec::with_capacity(source.maps.len()),
            slots,
            seed: Hash::random(),
        }
    }

    /// Adds a map and returns the index that represents it. Inlining it once for each format makes the shifts constant.
    #[inline(always)]
    fn add(&mut self, map: Map, format: Format, data: &[u8]) -> i32 {
        let byte = data[map.offset as usize];
        let first = read(&[byte], format, 0);
        // Most maps are a single byte of one state.
        if (map.level == 0) | (map.level == 1) & (byte == format.filled_with(first) >> (8 - 4 * format as u8)) {
            return -1 - i32::from(first);
        }
        let states = &data[map.range()];
        let Some(level) = lowest_level(states, format, map.level as u8) else { return -1 - i32::from(first) };
        if u16::from(level) == map.level && (level > 1 || format == Format::FourState) {
            return self.intern(states, level, format);
        }
        let mut lowered = smallvec::SmallVec::<[u8; 16]>::from_elem(0, format.map_size(level));
        for microtriangle in 0..1 << (2 * level) {
            let state = read(states, format, microtriangle << (2 * (map.level as u8 - level)));
            let bit = microtriangle * format as usize;
            lowered[bit / 8] |= state << (bit % 8);
        }
        self.intern(&lowered, level, format)
    }

    #[inline(always)]
    fn intern(&mut self, states: &[u8], level: u8, format: Format) -> i32 {
        let new = Map::new(self.data.len(), level, format);
        let mask = self.slots.len() - 1;
        let mut slot = self.seed.bytes(states).finish() as usize & mask;
        while let Some(old) = self.maps.get(self.slots[slot] as usize) {
            if (old.level, old.format) == (new.level, new.format)
                && self.data[old.offset as usize..].starts_with(states)
            {
                return self.slots[slot] as i32;
            }
            slot = (slot + 1) & mask;
        }
        self.slots[slot] = self.maps.len() as u32;
        self.data.extend_from_slice(states);
        self.maps.push(new);
        self.slots[slot] as i32
    }
}

/// Returns the lowest level at which each microtriangle has one state, or `None` if the whole triangle has one state.
#[inline(always)]
fn lowest_level(states: &[u8], format: Format, level: u8) -> Option<u8> {
    let bits = format as u32;
    // A state may differ from the previous one only where a microtriangle of the lower level begins. So only the lowest
    // set bit among the positions of all changes matters.
    let mut previous = u64::from(read(states, format, 0));
    let mut within = 0;
    let mut words = 0;
    let mut visit = |word_index: usize, word: u64, mask: u64| {
        let changes = (word ^ (word << bits | previous)) & mask;
        previous = word >> (64 - bits);
        within |= changes;
        words |= if changes == 0 { 0 } else { word_index };
        // The most common case, that no level can be dropped, ends early.
        within & if bits == 1 { 0xeeee_eeee_eeee_eeee } else { 0xfcfc_fcfc_fcfc_fcfc } != 0
    };
    let is_finest = match states.as_chunks() {
        ([], bytes) => {
            let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            visit(0, word, (1 << (bits << (2 * level))) - 1)
        }
        (words_in_map, _) => words_in_map
            .iter()
            .enumerate()
            .any(|(word_index, &word)| visit(word_index, u64::from_le_bytes(word), u64::MAX)),
    };
    if is_finest {
        return Some(level);
    }
    if within == 0 {
        return None;
    }
    let change_positions =
        crate::bits::set_bits([within].into_iter()).fold(words * 64, |mask, bit| mask | bit as usize) / bits as usize;
    Some(level - change_positions.trailing_zeros() as u8 / 2)
}
