//! The surface that is remeshed, with its colours.

use glam::Vec4;
use gltfpack_core::remesh::Place;
use gltfpack_document::{AlphaMode, Primitive};

use crate::analysis::{SampledMaterial, SampledMaterials, Surface, SurfacePoint};

/// A blended surface with a lower alpha counts as empty. The value is low enough for glass to count as solid.
const MIN_BLENDED_ALPHA: f32 = 0.05;

pub(super) struct Source<'a> {
    pub(super) surface: Surface<'a>,
    /// There is one material for each part of the surface.
    pub(super) materials: Vec<&'a SampledMaterial>,
}

impl<'a> Source<'a> {
    pub(super) fn of(primitives: impl Iterator<Item = &'a Primitive>, materials: &'a SampledMaterials) -> Self {
        let (geometries, materials): (Vec<_>, _) =
            primitives.map(|primitive| (&primitive.geometry, materials.get(primitive.material))).unzip();
        Self { surface: Surface::of(geometries), materials }
    }

    /// Returns the surface area in voxel faces, if the longest side of the bounds spans `voxels` voxels.
    pub(super) fn voxel_area(&self, voxels: u32) -> f64 {
        /// A sliver triangle costs as much as a band of this width along its perimeter, in voxels.
        const SLIVER_WIDTH: f64 = 0.1;
        let scale = f64::from(voxels) / f64::from(self.surface.size().max(f32::MIN_POSITIVE));
        let area = |triangle: u32| {
            let [a, b, c] = self.surface.corners(triangle).map(|corner| corner.as_dvec3() * scale);
            let perimeter = a.distance(b) + b.distance(c) + c.distance(a);
            ((b - a).cross(c - a).length() / 2.0).max((perimeter - 4.0) * SLIVER_WIDTH)
        };
        (0..self.surface.triangle_count()).map(area).sum()
    }

    pub(super) fn locate(&self, Place { triangle, weights }: Place) -> SurfacePoint<'_> {
        self.surface.point(triangle, weights)
    }

    /// Returns the colour at a point, or `None` where the alpha test discards it. Emission is added, since otherwise a
    /// lamp would be black.
    pub(super) fn color(&self, place: Place) -> Option<[f32; 4]> {
        let point = self.locate(place);
        let material = self.materials[point.part];
        let color = point.color(material);
        let cutoff = match material.alpha_mode {
            AlphaMode::Opaque => f32::NEG_INFINITY,
            AlphaMode::Mask => material.alpha_cutoff,
            AlphaMode::Blend => MIN_BLENDED_ALPHA,
        };
        (color.w >= cutoff).then(|| (color + point.sample(&material.emissive)).max(Vec4::ZERO).min(Vec4::ONE).into())
    }
}
