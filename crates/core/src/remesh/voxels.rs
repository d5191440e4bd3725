//! What is known of the source in each voxel that it touches.

use glam::{UVec3, Vec3A};

use super::Paint;
use super::grid::Grid;
use super::samples::Sampler;
use crate::mesh::cell_at;
use crate::quadric::Quadric;

/// Some part of the source.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    /// From the origin of the grid.
    pub(super) planes: Quadric,
    pub(super) low: Vec3A,
    pub(super) high: Vec3A,
}

impl Patch {
    pub(super) fn empty() -> Self {
        Self { planes: Quadric::default(), low: Vec3A::MAX, high: Vec3A::MIN }
    }

    #[inline]
    pub(super) fn add(&mut self, other: &Self) {
        self.planes += other.planes;
        (self.low, self.high) = (self.low.min(other.low), self.high.max(other.high));
    }
}

/// Patches by voxel. Most voxels have none, so they are found through bricks of 4 by 4 by 4.
pub(super) struct Voxels {
    /// For each place of a brick, its number. Brick 0 and patch 0 are empty, and stand for all that are.
    directory: Vec<u32>,
    size: UVec3,
    bricks: Vec<[u32; 64]>,
    patches: Vec<Patch>,
}

impl Voxels {
    /// Also returns which voxels have a patch.
    pub(super) fn draw(sampler: &Sampler, paint: Option<Paint>) -> (Self, Grid) {
        let size = (sampler.size + 3) / 4;
        let directory = vec![0; size.element_product() as usize];
        let mut voxels = Self { directory, size, bricks: vec![[0; 64]], patches: vec![Patch::empty()] };
        let mut touched = Grid::new(sampler.size);
        for face in sampler.faces() {
            let [a, b, c] = face.corners;
            let planes = Quadric::plane_through(face.normal, a) * face.weight();
            let whole = face.is_tiny().then(|| (a.min(b).min(c), a.max(b).max(c)));
            face.sample(|point| {
                if paint.is_none_or(|paint| paint(face.place(point)).is_some()) {
                    let (low, high) = whole.unwrap_or((point, point));
                    voxels.patch_mut(cell_at(point), &mut touched).add(&Patch { planes, low, high });
                }
            });
        }
        (voxels, touched)
    }

    /// The place of a voxel's brick, and its own place in that.
    #[inline]
    fn address(&self, voxel: UVec3) -> (usize, usize) {
        let brick = voxel / 4;
        let within = voxel % 4;
        (
            ((brick.z * self.size.y + brick.y) * self.size.x + brick.x) as usize,
            (within.z * 16 + within.y * 4 + within.x) as usize,
        )
    }

    #[inline]
    fn number(&self, voxel: UVec3) -> u32 {
        let (brick, within) = self.address(voxel);
        self.bricks[self.directory[brick] as usize][within]
    }

    #[inline]
    fn number_mut(&mut self, voxel: UVec3) -> &mut u32 {
        let (brick, within) = self.address(voxel);
        if self.directory[brick] == 0 {
            self.directory[brick] = self.bricks.len() as u32;
            self.bricks.push([0; 64]);
        }
        &mut self.bricks[self.directory[brick] as usize][within]
    }

    #[inline]
    fn patch_mut(&mut self, voxel: UVec3, touched: &mut Grid) -> &mut Patch {
        let mut number = self.number(voxel);
        if number == 0 {
            number = self.patches.len() as u32;
            *self.number_mut(voxel) = number;
            self.patches.push(Patch::empty());
            touched.set(voxel);
        }
        &mut self.patches[number as usize]
    }

    #[inline]
    pub(super) fn patch(&self, voxel: UVec3) -> &Patch {
        &self.patches[self.number(voxel) as usize]
    }

    pub(super) fn len(&self) -> usize {
        self.patches.len()
    }

    /// Lets a voxel that has no patch share that of another.
    pub(super) fn share(&mut self, voxel: UVec3, owner: UVec3) {
        *self.number_mut(voxel) = self.number(owner);
    }
}
