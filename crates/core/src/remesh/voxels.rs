//! The source geometry inside each voxel that it touches.

use glam::{UVec3, Vec3A};

use super::ColorFn;
use super::grid::Grid;
use super::samples::Sampler;
use crate::bounding_cube::cell_at;
use crate::quadric::Quadric;

/// The planes and the bounding box of some samples of the source.
#[derive(Clone, Copy)]
pub(super) struct SurfaceSample {
    /// The planes are relative to the origin of the grid.
    pub(super) planes: Quadric,
    pub(super) low: Vec3A,
    pub(super) high: Vec3A,
}

impl SurfaceSample {
    pub(super) fn empty() -> Self {
        Self { planes: Quadric::default(), low: Vec3A::MAX, high: Vec3A::MIN }
    }

    #[inline]
    pub(super) fn add(&mut self, other: &Self) {
        self.planes += other.planes;
        self.low = self.low.min(other.low);
        self.high = self.high.max(other.high);
    }
}

/// A sparse map from voxels to samples. Most voxels have none, so they are stored in bricks of 4×4×4.
pub(super) struct Voxels {
    /// This holds the index of the brick at each location. Brick 0 and sample 0 are empty, and represent all empty
    /// ones.
    directory: Vec<u32>,
    size: UVec3,
    bricks: Vec<[u32; 64]>,
    samples: Vec<SurfaceSample>,
}

impl Voxels {
    /// Voxelizes the source. Also returns which voxels have a sample.
    pub(super) fn voxelize(sampler: &Sampler, color_at: Option<ColorFn>) -> (Self, Grid) {
        let size = (sampler.size + 3) / 4;
        let directory = vec![0; size.element_product() as usize];
        let mut voxels = Self { directory, size, bricks: vec![[0; 64]], samples: vec![SurfaceSample::empty()] };
        let mut touched = Grid::new(sampler.size);
        for face in sampler.faces() {
            let [a, b, c] = face.corners;
            let planes = Quadric::plane_through(face.normal, a) * face.weight();
            let triangle_box = face.is_tiny().then(|| (a.min(b).min(c), a.max(b).max(c)));
            face.sample(|point| {
                if color_at.is_none_or(|color_at| color_at(face.surface_point(point)).is_some()) {
                    let (low, high) = triangle_box.unwrap_or((point, point));
                    voxels.sample_mut(cell_at(point), &mut touched).add(&SurfaceSample { planes, low, high });
                }
            });
        }
        (voxels, touched)
    }

    /// Returns the directory index of a voxel's brick, and the voxel's index in that brick.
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
    fn sample_mut(&mut self, voxel: UVec3, touched: &mut Grid) -> &mut SurfaceSample {
        let mut number = self.number(voxel);
        if number == 0 {
            number = self.samples.len() as u32;
            *self.number_mut(voxel) = number;
            self.samples.push(SurfaceSample::empty());
            touched.set(voxel);
        }
        &mut self.samples[number as usize]
    }

    #[inline]
    pub(super) fn sample(&self, voxel: UVec3) -> &SurfaceSample {
        &self.samples[self.number(voxel) as usize]
    }

    pub(super) fn len(&self) -> usize {
        self.samples.len()
    }

    /// Makes a voxel without a sample use the sample of another voxel.
    pub(super) fn share_sample(&mut self, voxel: UVec3, owner: UVec3) {
        *self.number_mut(voxel) = self.number(owner);
    }
}
