//! The shuffles and masks with which the SIMD kernel handles a group, computed from the format at compile time.

use crate::codec::vertex::format::{GROUP_LEN, Group, Width};

/// This shuffle index gives zero, even with up to 16 added to it.
const NOTHING: u8 = 0x80;

/// The constants for unpacking a group of one width. Keeping them in a table avoids a branch on the width.
///
/// The shuffles treat eight bits as no packed bits and 16 escapes.
#[derive(Clone, Copy)]
#[repr(align(128))]
pub(super) struct Unpacking {
    /// This shuffle selects the packed byte that holds each delta.
    pub(super) sources: Group,
    /// These masks select each delta's bits in its byte.
    pub(super) masks: Group,
    /// These are the values of the masked bits when a delta escapes.
    pub(super) sentinels: Group,
    /// This table maps the masked bits, with the two nibbles folded into one, to the delta. The sentinel gives zero.
    pub(super) values: Group,
    /// This mask has the lowest bit of every field in the first eight bytes.
    lowest_bits: u64,
    /// This mask has the highest bit of every field.
    highest_bits: u64,
    /// This mask has all bits of every field but the highest.
    lower_bits: u64,
    pub(super) escapes_start: u8,
}

pub(super) static UNPACKINGS: [Unpacking; Width::ALL.len()] = {
    let [zero, one, two, four, eight] = Width::ALL;
    [Unpacking::new(zero), Unpacking::new(one), Unpacking::new(two), Unpacking::new(four), Unpacking::new(eight)]
};

impl Unpacking {
    const fn new(width: Width) -> Self {
        let mut this = Self {
            sources: [NOTHING; GROUP_LEN],
            masks: [0; GROUP_LEN],
            sentinels: [if matches!(width, Width::Eight) { 0 } else { 0xff }; GROUP_LEN],
            values: [0; GROUP_LEN],
            lowest_bits: 0,
            highest_bits: 0,
            lower_bits: 0,
            escapes_start: 0,
        };
        if matches!(width, Width::Zero | Width::Eight) {
            return this;
        }

        this.escapes_start = width.packed_bytes() as u8;
        let mut index = 0;
        while index < GROUP_LEN {
            let (byte, shift) = width.locate(index);
            this.sources[index] = byte as u8;
            this.masks[index] = width.sentinel() << shift;
            this.lowest_bits |= 1 << (8 * byte + shift);
            let mut value = 0;
            while value < width.sentinel() {
                this.values[(value as usize) << (shift % 4)] = value;
                value += 1;
            }
            index += 1;
        }
        this.sentinels = this.masks;
        this.highest_bits = this.lowest_bits << (width.bits() - 1);
        this.lower_bits = this.highest_bits - this.lowest_bits;
        this
    }

    /// Counts the escapes of the group that begins with these eight bytes.
    ///
    /// The next group cannot be read before the count is known, and integer instructions give it sooner than vector
    /// ones.
    #[inline(always)]
    pub(super) fn count_escapes(&self, packed: u64) -> usize {
        // Adding one to a field's lower bits carries into its highest only if they are all set.
        let sentinels = ((packed & self.lower_bits) + self.lowest_bits) & (packed & self.highest_bits);
        sentinels.count_ones() as usize
    }
}

/// This table maps the escape mask of half a group to the shuffle that distributes consecutive bytes to the escapes.
///
/// An entry is eight zeros, the shuffle, and its count of escapes eight times. So the last 16 bytes of the low half's
/// entry, added to the first 16 of the high half's, are the shuffle of the whole group.
pub(super) static EXPANSIONS: [[u8; 32]; 256] = {
    let mut table = [[0; 32]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let mask = index / 8;
        let bit = index % 8;
        table[mask][8 + bit] = if mask >> bit & 1 == 1 { (mask % (1 << bit)).count_ones() as u8 } else { NOTHING };
        table[mask][16 + bit] = mask.count_ones() as u8;
        index += 1;
    }
    table
};

/// This table maps the escape mask of half a group to the shuffle that moves the escapes to the front.
pub(super) static COMPACTIONS: [Group; 256] = {
    let mut table = [[NOTHING; GROUP_LEN]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let mask = index / 8;
        let bit = index % 8;
        if mask >> bit & 1 == 1 {
            table[mask][(mask % (1 << bit)).count_ones() as usize] = bit as u8;
        }
        index += 1;
    }
    table
};
