//! A grid with one bit per voxel or per voxel corner.
//!
//! A corner has the coordinates of the voxel whose lowest corner it is. Its *block* is the eight voxels around it,
//! described by a byte in which bit `x + 2y + 4z` is the voxel at offset `(x, y, z)`.

use glam::UVec3;

pub(super) struct Grid {
    pub(super) size: UVec3,
    /// Each row along `x` has this many words.
    pub(super) words: usize,
    pub(super) bits: Vec<u64>,
}

impl Grid {
    pub(super) fn new(size: UVec3) -> Self {
        let words = size.x.div_ceil(64) as usize;
        Self { size, words, bits: vec![0; words * (size.y * size.z) as usize] }
    }

    /// Returns the index of the word that holds a voxel's bit.
    #[inline]
    pub(super) fn word(&self, voxel: UVec3) -> usize {
        (voxel.z * self.size.y + voxel.y) as usize * self.words + voxel.x as usize / 64
    }

    #[inline]
    pub(super) fn get(&self, voxel: UVec3) -> bool {
        self.bits[self.word(voxel)] >> (voxel.x % 64) & 1 == 1
    }

    #[inline]
    pub(super) fn set(&mut self, voxel: UVec3) {
        let word = self.word(voxel);
        self.bits[word] |= 1 << (voxel.x % 64);
    }

    pub(super) fn block(&self, corner: UVec3) -> u8 {
        (0..8).fold(0, |block, member| block | u8::from(self.get(in_block(corner, member))) << member)
    }

    /// Visits the corners at which set and clear voxels meet, with their blocks, in memory order. `choose` filters 64
    /// corners at a time, given the bits of each member of their blocks.
    #[inline]
    pub(super) fn visit_border(&self, choose: impl Fn([u64; 8]) -> u64, mut visit: impl FnMut(UVec3, u8)) {
        let slice = self.size.y as usize * self.words;
        for (z, y) in (1..self.size.z).flat_map(|z| (1..self.size.y).map(move |y| (z, y))) {
            let start = self.word(UVec3::new(0, y, z));
            let mut carries = [0; 4];
            for word in 0..self.words {
                let rows = [slice + self.words, slice, self.words, 0].map(|back| self.bits[start + word - back]);
                let members: [u64; 8] =
                    std::array::from_fn(|i| if i % 2 == 0 { rows[i / 2] << 1 | carries[i / 2] } else { rows[i / 2] });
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

/// Returns the offset of a block's member from its lowest member.
#[inline]
pub(super) fn offset(member: u32) -> UVec3 {
    UVec3::new(member & 1, member >> 1 & 1, member >> 2)
}

#[inline]
pub(super) fn in_block(corner: UVec3, member: u32) -> UVec3 {
    corner - 1 + offset(member)
}
