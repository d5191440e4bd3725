//! The shuffles and masks with which the vector kernel handles a group, computed from the format at compile time.

use crate::codec::vertex::format::{GROUP_LEN, Group, Width};

/// The shuffle index that gives zero. It still does with up to 16 added.
const NOTHING: u8 = 0x80;

/// All that differs between widths when a group is read. As data, it costs no branch.
///
/// The shuffles treat eight bits as no packed bits and 16 escapes.
#[derive(Clone, Copy)]
#[repr(align(128))]
pub(super) struct Unpacking {
    /// The packed byte that each delta is in.
    pub(super) sources: Group,
    /// The bits of that byte that are the delta's.
    pub(super) masks: Group,
    /// What those bits are when the delta escapes.
    pub(super) sentinels: Group,
    /// From those bits, with the two nibbles folded into one, to the delta. The sentinel gives zero.
    pub(super) values: Group,
    /// The lowest bit of every field, in the first eight bytes.
    lowest_bits: u64,
    /// The highest bit of every field.
    highest_bits: u64,
    /// The other bits of every field.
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

    /// The escapes of the group that begins with these eight bytes.
    ///
    /// The next group cannot be read before this is known, and integer instructions tell it sooner than vector ones.
    #[inline(always)]
    pub(super) fn count_escapes(&self, packed: u64) -> usize {
        // Adding one to a field's lower bits carries into its highest only if they are all set.
        let sentinels = ((packed & self.lower_bits) + self.lowest_bits) & (packed & self.highest_bits);
        sentinels.count_ones() as usize
    }
}

/// By the mask of the escapes in half a group: the shuffle that deals consecutive bytes out to them.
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

/// By the mask of the escapes in half a group: the shuffle that moves them to the front.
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
