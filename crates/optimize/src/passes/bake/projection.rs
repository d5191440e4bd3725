//! Finds the point of the source that each point of a simplified surface stands for.

use std::f32::consts::PI;

use glam::{Vec3, Vec4};
use gltfpack_core::raycast::{Bvh, Hit, Ray};
use gltfpack_core::shading;
use gltfpack_document::{AlphaMode, Geometry, Mesh, Primitive};

use super::groups::material_in;
use crate::analysis::{SampledMaterial, SampledMaterials, Surface, SurfacePoint};

/// A ray reaches this many typical edges of the simplified surface, to each side of it.
const REACH_IN_EDGES: f32 = 0.5;
/// It reaches at most this ratio of the size of the source.
const MAX_REACH: f32 = 0.04;
/// A surface within this ratio of the reach is the one that the ray starts from.
const SELF_DISTANCE: f32 = 1e-3;
/// The direction of a ray has at least this cosine to the normal of its triangle.
const MIN_COSINE: f32 = 0.3;

/// The primitives of one mesh that a group is baked from.
pub(super) struct Source<'a> {
    surface: Surface<'a>,
    bvh: Bvh,
    size: f32,
    primitives: Vec<&'a Primitive>,
    materials: &'a SampledMaterials,
}

impl<'a> Source<'a> {
    pub(super) fn new(mesh: &'a Mesh, primitives: &[usize], materials: &'a SampledMaterials) -> Self {
        let primitives = Vec::from_iter(primitives.iter().map(|&index| &mesh.primitives[index]));
        let surface = Surface::of(primitives.iter().map(|primitive| &primitive.geometry));
        Self {
            bvh: Bvh::new(&surface.indices, &surface.positions),
            size: surface.size(),
            surface,
            primitives,
            materials,
        }
    }

    /// Returns the material of each part in a variant.
    pub(super) fn materials(&self, variant: Option<usize>) -> Vec<&'a SampledMaterial> {
        self.primitives.iter().map(|primitive| self.materials.get(material_in(primitive, variant))).collect()
    }
}

/// A simplified geometry, with the rays that lead from it to its source.
pub(super) struct Projection<'a> {
    pub(super) target: Surface<'a>,
    pub(super) source: &'a Source<'a>,
    bvh: Bvh,
    /// These are the directions at each corner. They are smooth across sharp edges, so that the rays leave no gap.
    directions: Vec<[Vec3; 3]>,
    reach: f32,
}

/// The point of the source that was found.
pub(super) struct Sample<'a> {
    pub(super) point: SurfacePoint<'a>,
    pub(super) material: &'a SampledMaterial,
    /// This is 1 if the simplified surface shows the front of the source, and -1 if it shows the back.
    pub(super) side: f32,
    /// This is set if the simplified surface spans a gap of the source here, and the point is only the nearest one.
    is_in_gap: bool,
}

impl<'a> Projection<'a> {
    pub(super) fn new(geometry: &'a Geometry, source: &'a Source<'a>) -> Self {
        let target = Surface::of([geometry]);
        let normals = shading::normals(&target.indices, &target.positions, PI, 0);
        let directions = (0..).zip(normals.as_chunks::<3>().0).map(|(triangle, normals)| {
            let face = target.area_vector(triangle).normalize_or_zero();
            normals
                .map(Vec3::from)
                .map(|normal| (normal + face * (MIN_COSINE - normal.dot(face)).max(0.0)).normalize_or(normal))
        });
        let area: f32 = (0..target.triangle_count()).map(|triangle| target.area_vector(triangle).length()).sum();
        let edge = (2.0 * area / target.triangle_count() as f32).sqrt();
        Self {
            bvh: Bvh::new(&target.indices, &target.positions),
            directions: directions.collect(),
            reach: (REACH_IN_EDGES * edge).min(MAX_REACH * source.size),
            target,
            source,
        }
    }

    /// Returns what a viewer would see of the source at a point of the target: the outermost surface that faces the same
    /// way. The ray starts at most halfway to the next surface of the target, which has a source of its own.
    pub(super) fn sample(
        &self,
        triangle: u32,
        weights: [f32; 3],
        footprint: f32,
        materials: &[&'a SampledMaterial],
    ) -> Option<Sample<'a>> {
        let Source { surface, bvh, .. } = self.source;
        let own = self.target.point(triangle, weights);
        let position = own.position();
        let outward = own.blend(self.directions[triangle as usize]).normalize_or(Vec3::Z);
        let sample = |hit: &Hit| {
            let mut point = surface.point(hit.triangle, hit.weights);
            point.footprint = footprint;
            let side = if surface.area_vector(hit.triangle).dot(outward) < 0.0 { -1.0 } else { 1.0 };
            Sample { point, material: materials[point.part], side, is_in_gap: false }
        };
        let has_masks = materials.iter().any(|material| material.alpha_mode == AlphaMode::Mask);
        let is_solid = |hit: &Hit| !has_masks || !sample(hit).is_cut_out();
        let cast = |height: f32| {
            let ray = Ray::new(position + outward * height, -outward, height + self.reach);
            (ray, bvh.first_hit(&ray, |hit| hit.is_front && is_solid(hit)))
        };
        let (mut ray, mut hit) = cast(self.reach);
        // Only a hit above the target can belong to a neighbour, so most texels need a short second ray or none.
        let height = hit.map_or(self.reach, |hit| self.reach - hit.distance);
        let is_other = |hit: &Hit| hit.triangle != triangle && hit.distance > SELF_DISTANCE * self.reach;
        if height > 0.0
            && let Some(neighbour) = self.bvh.first_hit(&Ray::new(position, outward, 2.0 * height), is_other)
        {
            (ray, hit) = cast(neighbour.distance / 2.0);
        }
        let hit = hit.or_else(|| has_masks.then(|| bvh.first_hit(&ray, |hit| hit.is_front)).flatten());
        if let Some(hit) = hit {
            return Some(sample(&hit));
        }
        let hit = bvh.nearest(position, self.reach, |hit| surface.area_vector(hit.triangle).dot(outward) > 0.0);
        let hit = hit.or_else(|| bvh.nearest(position, f32::INFINITY, |_| true))?;
        let is_in_gap = has_masks && hit.distance * hit.distance > footprint && !bvh.is_blocked(&ray, |_| true);
        Some(Sample { is_in_gap, ..sample(&hit) })
    }
}

impl Sample<'_> {
    /// Returns the base colour. Alpha is 1 if the material ignores it, and is rescaled so that a mask's cutoff is a half.
    /// Where the baked material is masked anyway, it cuts out the gaps of the source, such as those of a net.
    pub(super) fn color(&self) -> Vec4 {
        let color = self.point.color(self.material);
        let cutoff = self.material.alpha_cutoff;
        color.with_w(match self.material.alpha_mode {
            _ if self.is_in_gap => 0.0,
            AlphaMode::Blend => color.w,
            AlphaMode::Mask if color.w < cutoff => 0.5 * color.w / cutoff,
            AlphaMode::Mask if cutoff < 1.0 => 0.5 + 0.5 * (color.w - cutoff) / (1.0 - cutoff),
            _ => 1.0,
        })
    }

    fn is_cut_out(&self) -> bool {
        self.material.alpha_mode == AlphaMode::Mask && self.color().w < 0.5
    }

    /// Returns the normal that lighting uses on the side that is seen.
    pub(super) fn normal(&self) -> Vec3 {
        self.point.shading_normal(self.material) * self.side
    }

    /// Returns occlusion, roughness and metalness, in the channels that glTF gives them.
    pub(super) fn finish(&self) -> Vec3 {
        self.point.sample(&self.material.metallic_roughness).truncate().with_x(self.point.occlusion(self.material))
    }

    /// Returns the emission, with its strength.
    pub(super) fn emission(&self) -> Vec3 {
        self.point.sample(&self.material.emissive).truncate() * self.material.emissive_strength
    }
}
