//! How much each vertex shows: an error counts more where the colour stands out, and less where the surface is covered.

use foldhash::HashMap;
use glam::{DMat4, IVec3, Vec3, Vec4};
use gltfpack_core::weld;
use gltfpack_document::extensions::TextureClass;
use gltfpack_document::{AccessorType, Attribute, Document, Geometry, Mode, Primitive, Stream};
use rayon::prelude::*;

use super::job::{Job, is_drawn_as};
use crate::analysis::{Occluders, SampledMaterial, SampledMaterials, Surface, hemisphere, triangle_points};
use crate::support::group_by;

/// Until it is simplified, a geometry holds the importance of its vertices in an attribute with this name.
const ATTRIBUTE: &str = "importance";
const MAX_TEXTURE_SIDE: u32 = 512;
/// A colour is compared with the mean in a cube whose side is this ratio of the scene's.
const NEIGHBOURHOOD: f32 = 1.0 / 16.0;
/// A colour is averaged over a square whose side is this ratio of the scene's.
const DETAIL: f32 = 1.0 / 128.0;
/// Black on white makes a vertex this much more important.
const CONTRAST_WEIGHT: f32 = 4.0;
/// Only a surface within this ratio of the scene's side covers a point, since the camera may be inside a room.
const COVER_DISTANCE: f32 = 0.25;
/// A covered vertex keeps this importance, since an animation or the user may uncover it.
const COVERED_IMPORTANCE: f32 = 0.1;
const RAYS: usize = 24;

/// Gives the geometries of all jobs their importance. Without `by_color`, it depends only on what covers them.
pub(super) fn assign(document: &Document, jobs: &mut [Job], by_color: bool) {
    let materials = SampledMaterials::read(document, MAX_TEXTURE_SIDE, |_, info| {
        by_color && info.slot.class == TextureClass::Color
    });
    jobs.par_iter_mut().with_max_len(1).for_each(|job| {
        let primitives = job.geometries.iter_mut().zip(&document.meshes[job.meshes[0]].primitives);
        let (mut geometries, primitives): (Vec<&mut Geometry>, Vec<&Primitive>) =
            primitives.filter(|(geometry, _)| is_drawn_as(geometry, Mode::Triangles)).unzip();
        let pairs =
            geometries.iter().zip(&primitives).map(|(geometry, &primitive)| (&**geometry, primitive, &DMat4::IDENTITY));
        let mesh = ShadedMesh {
            surface: Surface::of(geometries.iter().map(|geometry| &**geometry)),
            materials: primitives.iter().map(|primitive| materials.get(primitive.material)).collect(),
            occluders: Occluders::of(document, pairs),
            scene_size: (job.scene_size / job.scale) as f32,
        };
        let mut values = &mesh.importance(by_color)[..];
        for geometry in &mut geometries {
            let own = values.split_off(..geometry.vertex_count()).unwrap_or_default();
            geometry
                .attributes
                .insert(Attribute::Custom(ATTRIBUTE.to_owned()), Stream::from_floats(AccessorType::Scalar, own));
        }
    });
}

/// Removes the importance from some geometries and returns it. It is empty if none was assigned.
pub(super) fn take(geometries: &mut [Geometry]) -> Vec<f32> {
    let attribute = Attribute::Custom(ATTRIBUTE.to_owned());
    let streams = geometries.iter_mut().filter_map(|geometry| geometry.attributes.remove(&attribute));
    streams.flat_map(|stream| stream.values().into_owned()).collect()
}

struct ShadedMesh<'a> {
    surface: Surface<'a>,
    materials: Vec<&'a SampledMaterial>,
    occluders: Occluders,
    /// This is the longest side of the scene, in the units of the mesh.
    scene_size: f32,
}

impl ShadedMesh<'_> {
    /// Returns the importance of each vertex. It is equal at equal positions, so it adds no seam.
    fn importance(&self, by_color: bool) -> Vec<f32> {
        // The simplifier weighs errors by the root of a width, which has to mean the same in every mesh.
        let unit = (DETAIL * self.scene_size).sqrt().recip();
        let mut of_triangles = self.openness();
        if by_color {
            of_triangles
                .iter_mut()
                .zip(self.contrast())
                .for_each(|(value, contrast)| *value *= 1.0 + CONTRAST_WEIGHT * contrast);
        }
        let leaders = weld::leaders_by_position(&self.surface.positions);
        let mut of_points = vec![COVERED_IMPORTANCE; leaders.len()];
        for (triangle, value) in (0..).zip(of_triangles) {
            for point in self.surface.vertices(triangle).map(|vertex| leaders[vertex as usize] as usize) {
                of_points[point] = of_points[point].max(value);
            }
        }
        leaders.iter().map(|&point| of_points[point as usize] * unit).collect()
    }

    /// Returns the centre of a triangle, on a grid whose cells are `ratio` of the scene's side.
    fn centre(&self, triangle: u32, ratio: f32) -> Vec3 {
        (self.surface.corners(triangle).iter().sum::<Vec3>() / (3.0 * ratio * self.scene_size)).clamp_length_max(1e9)
    }

    /// Returns for each triangle how much of the sky it sees. Small triangles that face one way share their rays.
    fn openness(&self) -> Vec<f32> {
        let key = |triangle: u32| {
            let normal = self.surface.area_vector(triangle);
            let axis = normal.abs().max_position();
            (self.centre(triangle, 2.0 * DETAIL).floor().as_ivec3(), axis, normal[axis] > 0.0)
        };
        let patches = group_by((0..self.surface.triangle_count()).map(|triangle| (key(triangle), triangle)));
        let measure = |patch: &Vec<u32>| {
            let escapes = |&(ray, weights): &(usize, [f32; 3])| {
                let point = self.surface.point(patch[ray * patch.len() / RAYS], weights);
                let is_seen_from = |normal: Vec3| {
                    let direction = hemisphere(normal, patch[0]).nth(ray).unwrap_or(normal);
                    self.occluders.show(point.position(), normal, direction, COVER_DISTANCE * self.scene_size)
                };
                is_seen_from(point.face_normal())
                    || self.materials[point.part].is_double_sided && is_seen_from(-point.face_normal())
            };
            ((0..RAYS).zip(triangle_points(patch[0])).filter(escapes).count() as f32 / RAYS as f32).sqrt()
        };
        let mut values = vec![0.0; self.surface.triangle_count() as usize];
        for (patch, value) in patches.iter().zip(patches.par_iter().map(measure).collect::<Vec<_>>()) {
            patch.iter().for_each(|&triangle| values[triangle as usize] = value);
        }
        values
    }

    /// Returns for each triangle how far its colour is from that of its neighbourhood, from 0 to 1.
    fn contrast(&self) -> Vec<f32> {
        let color = |triangle: u32| {
            let mut point = self.surface.point(triangle, [1.0 / 3.0; 3]);
            point.footprint = (DETAIL * self.scene_size).powi(2);
            let material = self.materials[point.part];
            // The square root is close enough to the brightness that the eye perceives.
            (point.color(material) + point.sample(&material.emissive))
                .truncate()
                .clamp(Vec3::ZERO, Vec3::ONE)
                .map(f32::sqrt)
        };
        let triangles = 0..self.surface.triangle_count();
        let colors: Vec<Vec3> = triangles.clone().into_par_iter().map(color).collect();
        let cell = |triangle: u32| self.centre(triangle, NEIGHBOURHOOD / 2.0);
        let mut sums = HashMap::<IVec3, Vec4>::default();
        for (triangle, color) in triangles.clone().zip(&colors) {
            *sums.entry(cell(triangle).floor().as_ivec3()).or_default() +=
                color.extend(1.0) * self.surface.area_vector(triangle).length();
        }
        let contrast = |triangle: u32| {
            let first = (cell(triangle) - 0.5).floor().as_ivec3();
            let cells = (0..8).map(|corner| first + IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2));
            let sum: Vec4 = cells.filter_map(|cell| sums.get(&cell)).sum();
            let contrast = (colors[triangle as usize] - sum.truncate() / sum.w).abs().max_element();
            if contrast.is_finite() { contrast } else { 0.0 }
        };
        triangles.into_par_iter().map(contrast).collect()
    }
}
