//! The opaque surfaces that can hide a point, and the rays that test whether they do.

use foldhash::HashMap;
use glam::{DMat4, Vec2, Vec3};
use gltfpack_core::raycast::{Bvh, Ray};
use gltfpack_document::{Document, Geometry, Hierarchy, Id, Mesh, Mode, Node, Primitive};

use super::{existing_levels, for_each_copy, moving_nodes};
use crate::support::group_by;

/// A ray starts this ratio of the occluders' size above its surface, so that it does not hit that surface.
const OFFSET: f32 = 1e-4;
/// Each copy in a rigid body with more triangles than this hides only itself, which bounds the memory.
const MAX_BODY_TRIANGLES: usize = 1 << 23;

/// Copies of meshes that never move relative to each other, and that are always shown together.
pub(crate) struct RigidBody {
    /// Each copy has its matrix, in a space whose origin is near the body.
    pub(crate) copies: Vec<(Id<Mesh>, DMat4)>,
    /// This is set for a skinned or morphed mesh, which is a body of its own.
    pub(crate) deforms: bool,
}

impl RigidBody {
    /// Divides all copies of meshes into bodies.
    pub(crate) fn all(document: &Document) -> Vec<Self> {
        let hierarchy = Hierarchy::new(&document.nodes);
        let world = hierarchy.world_matrices(&document.nodes);
        let mut scenes_of_root = HashMap::<_, Vec<_>>::default();
        for (id, scene) in document.scenes.entries() {
            scene.nodes.iter().for_each(|&root| scenes_of_root.entry(root).or_default().push(id));
        }
        // An extension may hide a node, or replace it with another.
        let mut is_separate = moving_nodes(document);
        existing_levels(document).into_iter().for_each(|(_, level)| is_separate[level.index()] = true);
        let bodies = hierarchy.inherit(None, |id, inherited| match (*inherited, scenes_of_root.get(&id)) {
            _ if is_separate[id.index()] || !document.nodes[id].meta.extensions.is_empty() => Some(Err(id)),
            (Some(body), _) => Some(body),
            (None, scenes) => Some(scenes.ok_or(id)),
        });

        let mut rigid = Vec::new();
        let mut all = Vec::new();
        for (id, &Node { mesh, skin, .. }) in document.nodes.entries() {
            let Some(mesh) = mesh else { continue };
            if skin.is_some() || document.meshes[mesh].primitives.iter().any(|it| !it.geometry.targets.is_empty()) {
                all.push(Self { deforms: true, ..Self::alone(mesh) });
            } else {
                for_each_copy(document, id, &world, |matrix| rigid.push((bodies[id.index()], (mesh, matrix))));
            }
        }
        for mut copies in group_by(rigid) {
            let triangles: usize = copies.iter().map(|&(mesh, _)| document.meshes[mesh].triangle_count()).sum();
            if triangles > MAX_BODY_TRIANGLES || copies.iter().any(|(_, matrix)| !matrix.determinant().is_normal()) {
                all.extend(
                    group_by(copies.iter().map(|&(mesh, _)| (mesh, mesh))).iter().map(|same| Self::alone(same[0])),
                );
            } else {
                let centred = DMat4::from_translation(-copies[0].1.w_axis.truncate());
                copies.iter_mut().for_each(|(_, matrix)| *matrix = centred * *matrix);
                all.push(Self { copies, deforms: false });
            }
        }
        all
    }

    /// Returns a body that holds one mesh, in its own space.
    pub(crate) fn alone(mesh: Id<Mesh>) -> Self {
        Self { copies: vec![(mesh, DMat4::IDENTITY)], deforms: false }
    }

    pub(crate) fn occluders(&self, document: &Document) -> Occluders {
        let primitives = self.copies.iter().flat_map(|(mesh, matrix)| {
            document.meshes[*mesh].primitives.iter().map(move |primitive| (&primitive.geometry, primitive, matrix))
        });
        Occluders::of(document, primitives)
    }
}

/// The triangles that nothing is seen through.
pub(crate) struct Occluders {
    bvh: Bvh,
    is_double_sided: Vec<bool>,
    /// This is the longest side of their bounding box.
    pub(crate) size: f32,
}

impl Occluders {
    /// Takes the opaque ones among some geometries, each with the primitive that has its materials, and its matrix.
    pub(crate) fn of<'a>(
        document: &Document,
        primitives: impl Iterator<Item = (&'a Geometry, &'a Primitive, &'a DMat4)>,
    ) -> Self {
        let mut triangles: Vec<[u32; 3]> = Vec::new();
        let mut positions: Vec<[f32; 3]> = Vec::new();
        let mut is_double_sided = Vec::new();
        for (geometry, primitive, matrix) in primitives {
            let materials = Vec::from_iter(primitive.materials().into_iter().map(|id| &document.materials[id]));
            let hides = geometry.mode == Mode::Triangles && materials.iter().all(|material| super::is_opaque(material));
            let Some(stream) = geometry.positions().filter(|_| hides) else { continue };
            let first = positions.len() as u32;
            let order = if matrix.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
            triangles.extend(geometry.index_list().chunks_exact(3).map(|corners| order.map(|at| first + corners[at])));
            let place = |point: &[f32; 3]| matrix.transform_point3(Vec3::from(*point).as_dvec3()).as_vec3().to_array();
            positions.extend(stream.vectors().iter().map(place));
            let has_back = primitive.material.is_some() && materials.iter().all(|material| material.is_double_sided());
            is_double_sided.resize(triangles.len(), has_back);
        }
        let size = gltfpack_core::simplify::scale(&positions);
        Self { bvh: Bvh::new(triangles.as_flattened(), &positions), is_double_sided, size }
    }

    /// Returns whether an eye that is `distance` away in `direction` sees a point. It sees through culled back faces.
    pub(crate) fn show(&self, point: Vec3, normal: Vec3, direction: Vec3, distance: f32) -> bool {
        let ray = Ray::new(point + normal * (OFFSET * self.size), direction, distance);
        !self.bvh.is_blocked(&ray, |hit| !hit.is_front || self.is_double_sided[hit.triangle as usize])
    }

    /// Returns how far the nearest occluder is from a point in `direction`, if it is within `distance`.
    pub(crate) fn distance(&self, point: Vec3, normal: Vec3, direction: Vec3, distance: f32) -> Option<f32> {
        let ray = Ray::new(point + normal * (OFFSET * self.size), direction, distance);
        self.bvh.first_hit(&ray, |_| true).map(|hit| hit.distance)
    }
}

/// Iterates over evenly spread points of the unit square, by the R2 sequence of Roberts (2018).
fn square_points(seed: u32) -> impl Iterator<Item = Vec2> {
    const STEPS: [u32; 2] = [3_242_174_889, 2_447_445_414];
    let start = xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes()) as u32;
    (0..u32::MAX).map(move |index| {
        Vec2::from(STEPS.map(|step| (start.wrapping_add(index).wrapping_mul(step) >> 8) as f32 / (1 << 24) as f32))
    })
}

/// Iterates over directions around a unit `normal`, as dense as the cosine to it. Each seed gives others.
pub(crate) fn hemisphere(normal: Vec3, seed: u32) -> impl Iterator<Item = Vec3> {
    let (tangent, bitangent) = normal.any_orthonormal_pair();
    let disc = square_points(seed).map(|point| point * 2.0 - 1.0).filter(|point| point.length_squared() < 1.0);
    disc.map(move |point| tangent * point.x + bitangent * point.y + normal * (1.0 - point.length_squared()).sqrt())
}

/// Iterates over barycentric coordinates that cover a triangle evenly, independently of [`hemisphere`].
pub(crate) fn triangle_points(seed: u32) -> impl Iterator<Item = [f32; 3]> {
    (0..u32::MAX).map(move |index| {
        let bits = xxhash_rust::xxh3::xxh3_64(&(u64::from(seed) << 32 | u64::from(index)).to_le_bytes());
        let [a, b] = [bits as u16, (bits >> 16) as u16].map(|value| (f32::from(value) + 0.5) / 65536.0);
        [a.min(b), (a - b).abs(), 1.0 - a.max(b)]
    })
}
