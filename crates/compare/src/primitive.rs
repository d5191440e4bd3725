//! Decodes a primitive into plain arrays.

use std::borrow::Cow;
use std::sync::OnceLock;

use glam::{DMat3, DMat4, DVec3, Vec2, Vec3, Vec4};
use gltfpack_document::{Attribute, Geometry, Id, Mode, Primitive, Stream};

use crate::bvh::{Aabb, Bvh};

type Vectors<'a, const N: usize> = Cow<'a, [[f32; N]]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Topology {
    Point,
    Line,
    Triangle,
}

/// The attributes that morph targets and skins change. An attribute that the primitive lacks is empty.
pub(crate) struct Vertices<'a> {
    pub(crate) positions: Vectors<'a, 3>,
    pub(crate) normals: Vectors<'a, 3>,
    pub(crate) tangents: Vectors<'a, 4>,
}

/// A primitive with its attributes as floats. An attribute that it lacks is empty.
pub(crate) struct DecodedPrimitive<'a> {
    pub(crate) topology: Topology,
    /// The vertex indices of each face. A point or a line repeats its last vertex.
    pub(crate) indices: Vec<[u32; 3]>,
    /// If this is not empty, each face is drawn in a false colour that its label chooses.
    pub(crate) labels: Vec<u32>,
    /// The index of the mesh that has the primitive.
    pub(crate) mesh: u32,
    pub(crate) material: Option<usize>,
    /// The other materials that `KHR_materials_variants` can give it.
    pub(crate) variants: Vec<usize>,
    pub(crate) vertices: Vertices<'a>,
    uv_sets: Vec<(u32, Vectors<'a, 2>)>,
    colors: Vec<Vec4>,
    /// Whether a vertex colour exceeds 1, which glTF forbids. The repair moves part of such colours into the material.
    pub(crate) is_overbright: bool,
    /// The joints and the weights of each set.
    influences: Vec<[Vectors<'a, 4>; 2]>,
    /// The position deltas and the normal deltas of each morph target.
    targets: Vec<[Vectors<'a, 3>; 2]>,
    undeformed_bvh: OnceLock<Bvh>,
}

fn vectors<const N: usize>(stream: Option<&Stream>) -> Vectors<'_, N> {
    stream.map(Stream::vectors).unwrap_or_default()
}

impl<'a> DecodedPrimitive<'a> {
    pub(crate) fn new(primitive: &'a Primitive, mesh: usize) -> Self {
        let geometry = &primitive.geometry;
        let others = primitive.materials().into_iter().filter(|&material| Some(material) != primitive.material);
        let mut variants = Vec::from_iter(others.map(Id::index));
        variants.sort_unstable();
        variants.dedup();
        let get = |attribute: Attribute| geometry.attributes.get(&attribute);
        let uv_set = |(attribute, stream): (&Attribute, &'a Stream)| match attribute {
            Attribute::TexCoord(set) => Some((*set, stream.vectors())),
            _ => None,
        };
        let colors: Vec<Vec4> =
            get(Attribute::Color(0)).map_or(Vec::new(), |stream| match stream.format().accessor_type.width() {
                3 => stream.vectors::<3>().iter().map(|&color| Vec3::from(color).extend(1.0)).collect(),
                _ => stream.vectors::<4>().iter().map(|&color| color.into()).collect(),
            });
        let influence =
            |set: u32| Some([get(Attribute::Joints(set))?.vectors(), get(Attribute::Weights(set))?.vectors()]);
        let deltas = geometry
            .targets
            .iter()
            .map(|target| [Attribute::Position, Attribute::Normal].map(|attribute| target.get(&attribute)));
        Self {
            topology: match geometry.mode {
                Mode::Points => Topology::Point,
                Mode::Lines | Mode::LineLoop | Mode::LineStrip => Topology::Line,
                _ => Topology::Triangle,
            },
            // Splats are not points, and are drawn apart.
            indices: if primitive.is_splats() { Vec::new() } else { face_indices(geometry) },
            labels: Vec::new(),
            undeformed_bvh: OnceLock::new(),
            mesh: mesh as u32,
            material: primitive.material.map(Id::index),
            variants,
            vertices: Vertices {
                positions: vectors(geometry.positions()),
                normals: vectors(get(Attribute::Normal)),
                tangents: vectors(get(Attribute::Tangent)),
            },
            uv_sets: geometry.attributes.iter().filter_map(uv_set).collect(),
            is_overbright: colors.iter().any(|color| color.max_element() > 1.0),
            colors,
            influences: (0..).map_while(influence).collect(),
            targets: deltas.map(|streams| streams.map(vectors)).collect(),
        }
    }

    /// Returns the tree that is refitted to each pose.
    pub(crate) fn undeformed_bvh(&self) -> &Bvh {
        let bounds = |element: u32| {
            let corners =
                self.indices[element as usize].map(|vertex| Vec3::from(self.vertices.positions[vertex as usize]));
            corners.iter().all(|corner| corner.is_finite()).then(|| Aabb::around(corners))
        };
        // Building runs other tasks, which may come here too. So it must not hold the lock.
        self.undeformed_bvh.get().unwrap_or_else(|| {
            let bvh = Bvh::new(self.indices.len(), bounds);
            self.undeformed_bvh.get_or_init(|| bvh)
        })
    }

    pub(crate) fn is_skinned(&self) -> bool {
        !self.influences.is_empty()
    }

    pub(crate) fn has_colors(&self) -> bool {
        !self.colors.is_empty()
    }

    /// Returns the UVs of three vertices, or zeros if the primitive lacks the set.
    pub(crate) fn uvs(&self, set: u32, corners: [u32; 3]) -> [Vec2; 3] {
        let uv_set = self.uv_sets.iter().find(|(number, _)| *number == set);
        corners.map(|vertex| uv_set.map_or(Vec2::ZERO, |(_, uvs)| uvs[vertex as usize].into()))
    }

    pub(crate) fn colors(&self, corners: [u32; 3]) -> [Vec4; 3] {
        corners.map(|vertex| self.colors.get(vertex as usize).copied().unwrap_or(Vec4::ONE))
    }

    /// Returns the vertices after morphing, and after skinning if there are `joints`.
    pub(crate) fn deform(&self, joints: &[DMat4], weights: &[f64]) -> Vertices<'static> {
        let morphed = |vertex: usize, attribute: usize, base: [f32; 3]| {
            let active = self.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
            let deltas =
                active.filter_map(|(target, weight)| Some(to_dvec3(*target[attribute].get(vertex)?) * *weight));
            to_dvec3(base) + deltas.sum::<DVec3>()
        };
        let unit = |direction: DVec3| direction.normalize_or_zero().as_vec3();
        let Vertices { positions, normals, tangents } = &self.vertices;
        let mut new_positions = Vec::with_capacity(positions.len());
        let mut new_normals = Vec::with_capacity(normals.len());
        let mut new_tangents = Vec::with_capacity(tangents.len());
        for (vertex, &position) in positions.iter().enumerate() {
            let matrix = self.skin_matrix(vertex, joints).unwrap_or(DMat4::IDENTITY);
            let linear = DMat3::from_mat4(matrix);
            new_positions.push((matrix * morphed(vertex, 0, position).extend(1.0)).truncate().as_vec3().to_array());
            new_normals.extend(
                normals.get(vertex).map(|&normal| unit(cofactors(&linear) * morphed(vertex, 1, normal)).to_array()),
            );
            let tangent = |&[x, y, z, sign]: &[f32; 4]| unit(linear * to_dvec3([x, y, z])).extend(sign).to_array();
            new_tangents.extend(tangents.get(vertex).map(tangent));
        }
        Vertices { positions: new_positions.into(), normals: new_normals.into(), tangents: new_tangents.into() }
    }

    /// Blends the joint matrices of a vertex. The weights are normalized, as viewers do.
    fn skin_matrix(&self, vertex: usize, joints: &[DMat4]) -> Option<DMat4> {
        let first = *joints.first()?;
        let pairs =
            self.influences.iter().flat_map(|[joints, weights]| joints[vertex].into_iter().zip(weights[vertex]));
        let mut sum = DMat4::ZERO;
        let mut total = 0.0;
        for (joint, weight) in pairs.filter(|(_, weight)| *weight > 0.0) {
            sum += *joints.get(joint as usize).unwrap_or(&first) * f64::from(weight);
            total += f64::from(weight);
        }
        Some(if total > 0.0 { sum / total } else { first })
    }
}

pub(crate) fn to_dvec3(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

/// Returns a positive multiple of the inverse transpose, which also exists for a singular matrix.
pub(crate) fn cofactors(matrix: &DMat3) -> DMat3 {
    let [x, y, z] = [0, 1, 2].map(|axis| matrix.col(axis));
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * x.dot(y.cross(z)).signum()
}

fn face_indices(geometry: &Geometry) -> Vec<[u32; 3]> {
    let indices = geometry.indices.as_ref().map(Stream::indices);
    let count = indices.map_or(geometry.vertex_count(), <[u32]>::len);
    let slots = |at: usize| match geometry.mode {
        Mode::Points => [at; 3],
        Mode::Lines => [2 * at, 2 * at + 1, 2 * at + 1],
        Mode::LineStrip | Mode::LineLoop => [at, (at + 1) % count, (at + 1) % count],
        Mode::Triangles => [3 * at, 3 * at + 1, 3 * at + 2],
        Mode::TriangleStrip => [at, at + 1 + at % 2, at + 2 - at % 2],
        Mode::TriangleFan => [at + 1, at + 2, 0],
    };
    let elements = if geometry.positions().is_some() { geometry.element_count() } else { 0 };
    (0..elements).map(|at| slots(at).map(|slot| indices.map_or(slot as u32, |indices| indices[slot]))).collect()
}
