//! Turns the voxels that the source touches into a solid whose faces form a manifold.

use super::grid::{Grid, in_block, offset};
use super::voxels::Voxels;

/// Sets the voxels that are not connected to the outside through the faces of clear voxels.
///
/// The flood fill handles a whole row at a time, and sweeps back and forth over the rows next to one that changed.
pub(super) fn fill_inside(solid: &mut Grid) {
    let words = solid.words;
    let height = solid.size.y as usize;
    let rows = solid.bits.len() / words;
    let mut outside = vec![0u64; solid.bits.len()];
    let mut is_dirty = vec![true; rows];
    let mut flood = vec![0; words];
    let mut is_backwards = false;
    while is_dirty.contains(&true) {
        for row in (0..rows).map(|row| if is_backwards { rows - 1 - row } else { row }) {
            if !std::mem::take(&mut is_dirty[row]) {
                continue;
            }
            // The rows at the sides are entirely outside, so it does no harm that some of these indices wrap around.
            let around =
                [row.saturating_sub(1), row.saturating_sub(height), row + 1, row + height].map(|row| row.min(rows - 1));
            for (i, word) in flood.iter_mut().enumerate() {
                *word = around.iter().fold(outside[row * words + i], |seeds, other| seeds | outside[other * words + i]);
            }
            spread(&mut flood, &solid.bits[row * words..][..words]);
            let known = &mut outside[row * words..][..words];
            if known
                .iter_mut()
                .zip(&flood)
                .fold(false, |changed, (old, &new)| changed | (std::mem::replace(old, new) != new))
            {
                around.iter().for_each(|&other| is_dirty[other] = true);
            }
        }
        is_backwards = !is_backwards;
    }
    solid.bits.iter_mut().zip(outside).for_each(|(word, outside)| *word = !outside);
}

/// Extends the set bits of a row, and its two ends, up to the nearest walls on both sides.
#[inline]
fn spread(flood: &mut [u64], walls: &[u64]) {
    // The carry of an addition runs up through the free bits.
    let upwards = |seeds: u64, free: u64| ((seeds & free).wrapping_add(free) ^ free | seeds) & free;
    flood.iter_mut().zip(walls).fold(1, |carry, (word, wall)| {
        *word = upwards(*word | carry, !wall);
        *word >> 63
    });
    flood.iter_mut().zip(walls).rfold(1 << 63, |carry, (word, wall)| {
        if (*word >> 1 | carry) & !wall & !*word != 0 {
            *word = upwards((*word | carry).reverse_bits(), !wall.reverse_bits()).reverse_bits();
        }
        *word << 63
    });
}

/// Adds voxels until no two set voxels, and no two clear ones, touch at only an edge or a corner. The solid is then
/// well-composed, as defined in Latecki, "3D Well-Composed Pictures" (1997).
pub(super) fn make_manifold(solid: &mut Grid, voxels: &mut Voxels) {
    let mut corners = Vec::new();
    solid.visit_border(non_manifold_blocks, |corner, _| corners.push(corner));
    while let Some(corner) = corners.pop() {
        let Some([member, neighbour]) = member_to_fill(solid.block(corner)) else { continue };
        let voxel = in_block(corner, member);
        solid.set(voxel);
        voxels.share_sample(voxel, in_block(corner, neighbour));
        corners.extend((0..8).map(|member| voxel + offset(member)));
    }
}

/// These are the four members on each side of a block, listed as two diagonals.
const SIDES: [[usize; 4]; 6] = [[0, 3, 1, 2], [4, 7, 5, 6], [0, 5, 1, 4], [2, 7, 3, 6], [0, 6, 2, 4], [1, 7, 3, 5]];

#[inline]
fn is_checkered(members: &[u64; 8], [a, b, c, d]: [usize; 4]) -> u64 {
    !(members[a] ^ members[b]) & !(members[c] ^ members[d]) & (members[a] ^ members[c])
}

/// Returns which of 64 blocks are non-manifold. Such a block has a checkered side, or two opposite members that differ
/// from all the rest.
#[inline]
fn non_manifold_blocks(members: [u64; 8]) -> u64 {
    let mirrored = (0..4).fold(u64::MAX, |blocks, member| blocks & !(members[member] ^ members[7 - member]));
    let one_differs = members[0] ^ members[1] ^ members[2] ^ members[3];
    SIDES.iter().fold(mirrored & one_differs, |blocks, &side| blocks | is_checkered(&members, side))
}

/// Returns, for a non-manifold block, a clear member to set and a set member that shares a face with it.
fn member_to_fill(block: u8) -> Option<[u32; 2]> {
    let members: [u64; 8] = std::array::from_fn(|member| (block >> member & 1).into());
    if non_manifold_blocks(members) & 1 == 0 {
        return None;
    }
    let side = SIDES.iter().find(|&&side| is_checkered(&members, side) & 1 == 1);
    let clear = side.map_or(&[0, 1, 2, 3][..], |side| side).iter().filter(|&&member| members[member] == 0);
    let pairs = clear.flat_map(|&member| [1, 2, 4].map(|axis| [member, member ^ axis]));
    pairs.into_iter().find(|&[_, neighbour]| members[neighbour] == 1).map(|pair| pair.map(|member| member as u32))
}
