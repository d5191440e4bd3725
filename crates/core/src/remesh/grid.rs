//! A bit for each voxel, or for each corner of one.
//!
//! A corner has the number of the voxel whose lowest corner it is. Its *block* is the eight voxels around it, which a
//! byte describes: bit `x + 2y + 4z` is for the one that is on the high side along the axes that are 1.

use glam::UVec3;

pub(super) struct Grid {
    pub(super) size: UVec3,
    /// In each row along `x`.
    pub(super) words: usize,
    pub(super) bits: Vec<u64>,
}

impl Grid {
    pub(super) fn new(size: UVec3) -> Self {
        let words = size.x.div_ceil(64) as usize;
        Self { size, words, bits: vec![0; words * (size.y * size.z) as usize] }
    }

    /// The word that holds a voxel's bit.
    #[inline]
    pub(super) fn word(&self, at: UVec3) -> usize {
        (at.z * self.size.y + at.y) as usize * self.words + at.x as usize / 64
    }

    #[inline]
    pub(super) fn get(&self, at: UVec3) -> bool {
        self.bits[self.word(at)] >> (at.x % 64) & 1 == 1
    }

    #[inline]
    pub(super) fn set(&mut self, at: UVec3) {
        let word = self.word(at);
        self.bits[word] |= 1 << (at.x % 64);
    }

    pub(super) fn block(&self, corner: UVec3) -> u8 {
        (0..8).fold(0, |block, member| block | u8::from(self.get(in_block(corner, member))) << member)
    }

    /// Visits the corners at which set and clear voxels meet, with their blocks, in the order of their bits. `choose`
    /// narrows them down 64 at a time, from the bits of each member of their blocks.
    #[inline]
    pub(super) fn visit_border(&self, choose: impl Fn([u64; 8]) -> u64, mut visit: impl FnMut(UVec3, u8)) {
        let slice = self.size.y as usize * self.words;
        for (z, y) in (1..self.size.z).flat_map(|z| (1..self.size.y).map(move |y| (z, y))) {
            let start = self.word(UVec3::new(0, y, z));
            let mut carries = [0; 4];
            for word in 0..self.words {
                let rows = [slice + self.words, slice, self.words, 0].map(|back| self.bits[start + word - back]);
                let members: [u64; 8] =
                    std::array::from_fn(
                        |at| if at % 2 == 0 { rows[at / 2] << 1 | carries[at / 2] } else { rows[at / 2] },
                    );
                carries = rows.map(|row| row >> 63);
                let border = members.iter().fold(0, |differ, member| differ | (member ^ members[0]));
                let mut corners = if border == 0 { 0 } else { border & choose(members) };
                while corners != 0 {
                    let bit = corners.trailing_zeros();
                    let block = members.iter().rfold(0, |block, member| block << 1 | (member >> bit & 1) as u8);
                    visit(UVec3::new(word as u32 * 64 + bit, y, z), block);
                    corners &= corners - 1;
                }
            }
        }
    }
}

/// The step from the lowest member of a block to another.
#[inline]
pub(super) fn offset(member: u32) -> UVec3 {
    UVec3::new(member & 1, member >> 1 & 1, member >> 2)
}

#[inline]
pub(super) fn in_block(corner: UVec3, member: u32) -> UVec3 {
    corner - 1 + offset(member)
}
