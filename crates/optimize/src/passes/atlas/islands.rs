//! Finds the islands of a material, which are the connected sets of cells that its triangles sample.

use std::ops::Range;

use glam::{BVec2, IVec2, UVec2, Vec2};
use gltfpack_core::atlas::{Footprint, UvTriangle};
use rayon::prelude::*;

use super::areas::uv_area;
use super::members::Member;
use super::plan::BLOCK;
use crate::options::Islands;
use crate::support::UnionFind;

/// UVs may span this many tiles along an axis, and cover the second number of them.
const MAX_TILES: [f32; 2] = [4.0, 1.5];
/// A tiled texture may always be repeated up to this many texels.
const FEW_TEXELS: f32 = 256.0 * 256.0;
/// A gutter has at least this ratio of the side of its image, so it holds down to the mip level with the inverse side.
const GUTTER_RATIO: f32 = 1.0 / 256.0;
/// A material without textures gets a square with at least twice this side, which a lossy codec leaves flat inside.
const SWATCH_RADIUS: f32 = 8.0;
/// A UV that is this many texels outside its image still counts as inside.
const BORDER_TOLERANCE: f32 = 0.5;
/// An image keeps its gutter if it has fewer cells along a side, since moving its UVs inwards would show.
const MIN_CLIPPED_CELLS: u32 = 32;
/// Clipping may stretch this ratio of the area of a member.
const MAX_MOVED_RATIO: f64 = 0.1;
const TASK_TRIANGLES: usize = 1 << 12;

/// When islands end at the border of their image, with no gutter beyond it. UVs there move inwards by half a texel.
#[derive(Clone, Copy)]
pub(super) enum Clipping {
    Never,
    WhereUnseen,
    Always,
}

/// Returns whether the texels that a member samples are not many more than its images have.
pub(super) fn fit_few_tiles(member: &Member) -> bool {
    let [min, max] = member.bounds();
    let texels = UVec2::from(member.look.texels()).as_vec2();
    let is_near = min.abs().max(max.abs()).max_element() <= 4.0 * MAX_TILES[0];
    let budget = (MAX_TILES[1] * texels.element_product()).max(FEW_TEXELS);
    let area = |islands: Islands| {
        islands.runs.iter().map(|(_, cells, _)| cells.len()).sum::<usize>() as f32 * BLOCK.pow(2) as f32
    };
    let is_finite = member.triangles.as_flattened().as_flattened().iter().all(|value| value.is_finite());
    is_finite
        && is_near
        && (((max - min) * texels).element_product() <= budget
            || (max - min).max_element() <= MAX_TILES[0]
                && area(Islands::of(member, BLOCK, member.look.texels().into(), Clipping::Never)) <= budget)
}

impl Islands {
    /// Finds the islands on a grid with this `cell`, where the UV square has this many `texels`. Their offsets move each
    /// to the origin.
    pub(super) fn of(member: &Member, cell: u32, texels: UVec2, clipping: Clipping) -> Self {
        let texels = texels.to_array();
        let size = UVec2::from(texels).as_vec2();
        let [min, max] = member.bounds().map(|corner| corner * size);
        let is_inside = min.cmpge(Vec2::splat(-BORDER_TOLERANCE))
            & max.cmple(size + BORDER_TOLERANCE)
            & size.cmpge(Vec2::splat((MIN_CLIPPED_CELLS * cell) as f32));
        let is_clipped = is_inside
            & BVec2::splat(match clipping {
                Clipping::Never => false,
                // Half a texel shows at the sharp edges of magnified texels.
                _ if member.look.is_pixelated => false,
                Clipping::WhereUnseen => seldom_touches_border(member, size, cell),
                Clipping::Always => true,
            });
        let gutter = if texels == [0; 2] {
            SWATCH_RADIUS
        } else {
            (size.max_element() * GUTTER_RATIO).max(BLOCK.max(cell / 2) as f32)
        };
        let first = Vec2::select(is_clipped, Vec2::ZERO, (min - gutter) / cell as f32).floor();
        let end = Vec2::select(is_clipped, size, max + gutter) / cell as f32;
        let grid: [u32; 2] = (end.ceil() - first).as_uvec2().into();

        let mut islands = Self { texels, cell, is_clipped: is_clipped.into(), runs: Vec::new(), offsets: Vec::new() };
        let in_grid = |uvs: &UvTriangle| uvs.map(|uv| (islands.position(uv) / cell as f32 - first).into());
        let cover = |triangles: &[UvTriangle]| {
            Footprint::of_triangles(grid, triangles.iter().map(in_grid), gutter / cell as f32)
        };
        let parts: Vec<Footprint> = member.triangles.par_chunks(TASK_TRIANGLES).map(cover).collect();
        let covered = Footprint::new(grid, parts.iter().flat_map(|part| part.runs().iter().cloned()));

        let (labels, count) = connected(covered.runs());
        let first = first.as_ivec2();
        islands.offsets = vec![IVec2::MIN; count];
        for ((row, cells), label) in covered.runs().iter().zip(labels) {
            let start = IVec2::new(cells.start as i32, *row as i32) + first;
            islands.runs.push((start.y, start.x..start.x + cells.len() as i32, label as usize));
            islands.offsets[label as usize] = islands.offsets[label as usize].max(-start);
        }
        islands
    }

    /// Converts a UV to texels. Where there is no gutter, it stays far enough inside that filtering reads no neighbour.
    fn position(&self, uv: [f32; 2]) -> Vec2 {
        let size = UVec2::from(self.texels).as_vec2();
        let position = Vec2::from(uv) * size;
        let inset = inset(self.cell);
        Vec2::select(self.is_clipped.into(), position.min(size - inset).max(inset), position)
    }

    /// Returns the position of a UV in the atlas, in texels.
    pub(super) fn place(&self, uv: [f32; 2]) -> Vec2 {
        let position = self.position(uv);
        let cell = (position / self.cell as f32).floor().as_ivec2();
        let after = self.runs.partition_point(|(row, cells, _)| (*row, cells.start) <= (cell.y, cell.x));
        position + (self.offsets[self.runs[after.saturating_sub(1)].2] * self.cell as i32).as_vec2()
    }

    /// Returns the footprint of each island, while the offsets still move it to the origin.
    pub(super) fn footprints(&self) -> Vec<Footprint> {
        let mut runs = vec![Vec::new(); self.offsets.len()];
        for (row, cells, island) in &self.runs {
            let [x, y] = (IVec2::new(cells.start, *row) + self.offsets[*island]).as_uvec2().into();
            runs[*island].push((y, x..x + cells.len() as u32));
        }
        let footprint = |runs: Vec<(u32, Range<u32>)>| {
            let size = runs.iter().fold(UVec2::ZERO, |size, (row, cells)| size.max(UVec2::new(cells.end, row + 1)));
            Footprint::new(size.into(), runs)
        };
        runs.into_iter().map(footprint).collect()
    }
}

/// Returns half a texel of the coarsest image, of which a cell is one block.
fn inset(cell: u32) -> Vec2 {
    Vec2::splat((cell / BLOCK) as f32 / 2.0)
}

/// Returns whether few of a member's texels are on triangles that clipping would stretch, by moving a UV inwards.
fn seldom_touches_border(member: &Member, size: Vec2, cell: u32) -> bool {
    let margin = inset(cell) / size;
    let is_moved = |uv: &[f32; 2]| Vec2::from(*uv).min(1.0 - Vec2::from(*uv)).cmplt(margin).any();
    let moved: f64 = member.triangles.iter().filter(|uvs| uvs.iter().any(is_moved)).map(uv_area).sum();
    moved <= MAX_MOVED_RATIO * member.triangles.iter().map(uv_area).sum::<f64>()
}

/// Labels sorted runs by their connected component, and returns the number of those.
fn connected(runs: &[(u32, Range<u32>)]) -> (Vec<u32>, usize) {
    let sets = UnionFind::new(runs.len());
    let mut above = 0;
    for (index, (row, cells)) in runs.iter().enumerate() {
        while (runs[above].0 + 1, runs[above].1.end) < (*row, cells.start) {
            above += 1;
        }
        let touching =
            (above..index).take_while(|&other| runs[other].0 + 1 == *row && runs[other].1.start <= cells.end);
        touching.for_each(|other| sets.join(other, index));
    }
    sets.numbered()
}
