//! Storing the same states in fewer bytes.

use super::layout::read;
use super::{Format, Map, Micromaps};
use crate::mesh::NONE;
use crate::repeats::Hash;

impl Micromaps {
    /// Lowers each map to the least level that says the same, replaces those of one state by special indices, and keeps
    /// one of each that is left and in use. No state changes.
    ///
    /// # Panics
    /// If an index or a map is out of range.
    pub fn compact(&mut self) {
        const UNSEEN: i32 = i32::MAX;
        let mut kept = Kept::new(self);
        let mut renumbered = vec![UNSEEN; self.maps.len()];
        for index in self.indices.iter_mut().filter(|index| **index >= 0) {
            let new = &mut renumbered[*index as usize];
            let map = self.maps[*index as usize];
            if *new == UNSEEN {
                *new = match map.known_format() {
                    Format::TwoState => kept.add(map, Format::TwoState, &self.data),
                    Format::FourState => kept.add(map, Format::FourState, &self.data),
                };
            }
            *index = *new;
        }
        self.data = kept.data;
        self.maps = kept.maps;
    }
}

/// Maps that are all different.
struct Kept {
    data: Vec<u8>,
    maps: Vec<Map>,
    /// An open-addressed table of their numbers.
    slots: Vec<u32>,
    seed: Hash,
}

impl Kept {
    fn new(source: &Micromaps) -> Self {
        let slots = vec![NONE; (source.maps.len() * 5 / 4 + 1).next_power_of_two()];
        Self {
            data: Vec::with_capacity(source.data.len()),
            maps: Vec::with_capacity(source.maps.len()),
            slots,
            seed: Hash::random(),
        }
    }

    /// Returns the index that stands for the map. It is inlined once for each format, which makes the shifts constant.
    #[inline(always)]
    fn add(&mut self, map: Map, format: Format, data: &[u8]) -> i32 {
        let byte = data[map.offset as usize];
        let first = read(&[byte], format, 0);
        // Most maps are a byte of one state.
        if (map.level == 0) | (map.level == 1) & (byte == format.filled_with(first) >> (8 - 4 * format as u8)) {
            return -1 - i32::from(first);
        }
        let states = &data[map.range()];
        let Some(level) = least_level(states, format, map.level as u8) else { return -1 - i32::from(first) };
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

/// The least level at which each microtriangle has one state, or none if that is the whole triangle.
#[inline(always)]
fn least_level(states: &[u8], format: Format, level: u8) -> Option<u8> {
    let bits = format as u32;
    // A state may differ from the one before it only where a microtriangle of the lower level begins. So all that
    // counts of the places where one does is the lowest bit that any of them has set.
    let mut previous = u64::from(read(states, format, 0));
    let mut within = 0;
    let mut words = 0;
    let mut visit = |number: usize, word: u64, mask: u64| {
        let changes = (word ^ (word << bits | previous)) & mask;
        previous = word >> (64 - bits);
        within = within | changes;
        words |= if changes == 0 { 0 } else { number };
        // The most common case ends early: no level can be dropped.
        within & if bits == 1 { 0xeeee_eeee_eeee_eeee } else { 0xfcfc_fcfc_fcfc_fcfc } != 0
    };
    let is_finest = match states.as_chunks() {
        ([], bytes) => {
            let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            visit(0, word, (1 << (bits << (2 * level))) - 1)
        }
        (all, _) => all.iter().enumerate().any(|(number, &word)| visit(number, u64::from_le_bytes(word), u64::MAX)),
    };
    if is_finest {
        return Some(level);
    }
    if within == 0 {
        return None;
    }
    let places =
        crate::bits::set_bits([within].into_iter()).fold(words * 64, |all, bit| all | bit as usize) / bits as usize;
    Some(level - places.trailing_zeros() as u8 / 2)
}
