//! A primitive as plain numbers, and a copy of it in the world.

use std::borrow::Cow;

use glam::{DMat3, DMat4, DVec3, Vec2, Vec3, Vec4};
use gltfpack_document::{Attribute, Geometry, Mode, Stream};

use crate::look::Look;

type Vectors<'a, const N: usize> = Cow<'a, [[f32; N]]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    Point,
    Line,
    Triangle,
}

/// An attribute that it lacks is empty.
pub(crate) struct Shape<'a> {
    pub(crate) element: Element,
    /// A point or a line repeats its last vertex.
    pub(crate) corners: Vec<[u32; 3]>,
    /// For each element, a number that stands for a colour to draw it in.
    pub(crate) labels: Vec<u32>,
    pub(crate) material: Option<usize>,
    pub(crate) positions: Vectors<'a, 3>,
    normals: Vectors<'a, 3>,
    tangents: Vectors<'a, 4>,
    uv_sets: Vec<(u32, Vectors<'a, 2>)>,
    colors: Vec<Vec4>,
    /// Joints and weights.
    influences: Vec<[Vectors<'a, 4>; 2]>,
    /// The deltas of positions and of normals.
    targets: Vec<[Vectors<'a, 3>; 2]>,
}

fn vectors<const N: usize>(stream: Option<&Stream>) -> Vectors<'_, N> {
    stream.map(Stream::vectors).unwrap_or_default()
}

impl<'a> Shape<'a> {
    pub(crate) fn new(geometry: &'a Geometry, material: Option<usize>) -> Self {
        let get = |attribute: Attribute| geometry.attributes.get(&attribute);
        let uv_set = |(attribute, stream): (&Attribute, &'a Stream)| match attribute {
            Attribute::TexCoord(set) => Some((*set, stream.vectors())),
            _ => None,
        };
        let colors = get(Attribute::Color(0)).map_or(Vec::new(), |stream| match stream.format().shape.width() {
            3 => stream.vectors::<3>().iter().map(|&color| Vec3::from(color).extend(1.0)).collect(),
            _ => stream.vectors::<4>().iter().map(|&color| color.into()).collect(),
        });
        let influence =
            |set: u32| Some([get(Attribute::Joints(set))?.vectors(), get(Attribute::Weights(set))?.vectors()]);
        let deltas =
            geometry.targets.iter().map(|all| [Attribute::Position, Attribute::Normal].map(|own| all.get(&own)));
        Self {
            element: match geometry.mode {
                Mode::Points => Element::Point,
                Mode::Lines | Mode::LineLoop | Mode::LineStrip => Element::Line,
                _ => Element::Triangle,
            },
            corners: corners(geometry),
            labels: Vec::new(),
            material,
            positions: vectors(geometry.positions()),
            normals: vectors(get(Attribute::Normal)),
            tangents: vectors(get(Attribute::Tangent)),
            uv_sets: geometry.attributes.iter().filter_map(uv_set).collect(),
            colors,
            influences: (0..).map_while(influence).collect(),
            targets: deltas.map(|streams| streams.map(vectors)).collect(),
        }
    }

    pub(crate) fn is_bound(&self) -> bool {
        !self.influences.is_empty()
    }

    /// Zero for a set that it lacks.
    pub(crate) fn uvs(&self, set: u32, corners: [u32; 3]) -> [Vec2; 3] {
        let found = self.uv_sets.iter().find(|(own, _)| *own == set);
        corners.map(|vertex| found.map_or(Vec2::ZERO, |(_, all)| all[vertex as usize].into()))
    }

    pub(crate) fn colors(&self, corners: [u32; 3]) -> [Vec4; 3] {
        corners.map(|vertex| self.colors.get(vertex as usize).copied().unwrap_or(Vec4::ONE))
    }

    /// Moved by `joints` if there are any, and otherwise by `matrix`, which in both cases decides what is the front.
    pub(crate) fn place(&'a self, look: &'a Look<'a>, matrix: &DMat4, joints: &[DMat4], weights: &[f64]) -> Part<'a> {
        let morphed = |vertex: usize, which: usize, base: [f32; 3]| {
            let active = self.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
            let deltas = active.filter_map(|(target, weight)| Some(widened(*target[which].get(vertex)?) * *weight));
            widened(base) + deltas.sum::<DVec3>()
        };
        let is_mirrored = matrix.determinant() < 0.0;
        let mut part = Part { shape: self, look, is_mirrored, positions: vec![], normals: vec![], tangents: vec![] };
        part.positions.reserve(self.positions.len());
        let rigid = (*matrix, cofactors(matrix));
        for (vertex, &position) in self.positions.iter().enumerate() {
            let (matrix, turn) = self.skinning(vertex, joints).map_or(rigid, |own| (own, cofactors(&own)));
            let unit = |direction: DVec3| direction.normalize_or_zero().as_vec3();
            part.positions.push((matrix * morphed(vertex, 0, position).extend(1.0)).truncate().as_vec3());
            part.normals.extend(self.normals.get(vertex).map(|&normal| unit(turn * morphed(vertex, 1, normal))));
            part.tangents.extend(self.tangents.get(vertex).map(|&[x, y, z, sign]| {
                unit(DMat3::from_mat4(matrix) * widened([x, y, z])).extend(if is_mirrored { -sign } else { sign })
            }));
        }
        part
    }

    /// Weights are normalized, as viewers do.
    fn skinning(&self, vertex: usize, joints: &[DMat4]) -> Option<DMat4> {
        let first = *joints.first()?;
        let pairs =
            self.influences.iter().flat_map(|[joints, weights]| joints[vertex].into_iter().zip(weights[vertex]));
        let (mut sum, mut total) = (DMat4::ZERO, 0.0);
        for (joint, weight) in pairs.filter(|(_, weight)| *weight > 0.0) {
            sum += *joints.get(joint as usize).unwrap_or(&first) * f64::from(weight);
            total += f64::from(weight);
        }
        Some(if total > 0.0 { sum / total } else { first })
    }
}

pub(crate) fn widened(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

/// A positive multiple of the inverse transpose, which a flat matrix has too.
fn cofactors(matrix: &DMat4) -> DMat3 {
    let [x, y, z] = [0, 1, 2].map(|axis| matrix.col(axis).truncate());
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * x.dot(y.cross(z)).signum()
}

fn corners(geometry: &Geometry) -> Vec<[u32; 3]> {
    let indices = geometry.indices.as_ref().map(Stream::indices);
    let count = indices.map_or(geometry.vertex_count(), <[u32]>::len);
    let places = |at: usize| match geometry.mode {
        Mode::Points => [at; 3],
        Mode::Lines => [2 * at, 2 * at + 1, 2 * at + 1],
        Mode::LineStrip | Mode::LineLoop => [at, (at + 1) % count, (at + 1) % count],
        Mode::Triangles => [3 * at, 3 * at + 1, 3 * at + 2],
        Mode::TriangleStrip => [at, at + 1 + at % 2, at + 2 - at % 2],
        Mode::TriangleFan => [at + 1, at + 2, 0],
    };
    let elements = if geometry.positions().is_some() { geometry.element_count() } else { 0 };
    (0..elements).map(|at| places(at).map(|place| indices.map_or(place as u32, |all| all[place]))).collect()
}

/// One drawn copy of a shape.
pub(crate) struct Part<'a> {
    pub(crate) shape: &'a Shape<'a>,
    pub(crate) look: &'a Look<'a>,
    /// Its front faces are the clockwise ones.
    pub(crate) is_mirrored: bool,
    pub(crate) positions: Vec<Vec3>,
    pub(crate) normals: Vec<Vec3>,
    pub(crate) tangents: Vec<Vec4>,
}

/// An element in the world.
#[derive(Clone, Copy)]
pub(crate) struct Facet {
    /// Counter-clockwise, seen from the front.
    pub(crate) corners: [Vec3; 3],
    /// The sum of the normals of its corners, or else of its plane.
    pub(crate) normal: Vec3,
}

impl Facet {
    /// Its length is twice the area.
    pub(crate) fn front(&self) -> Vec3 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a)
    }

    /// Whether the other has its front and its normals on the same side. One without area has no side.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let fronts = self.front().as_dvec3().dot(other.front().as_dvec3());
        fronts > 0.0 && self.normal.dot(other.normal) >= 0.0
    }
}

impl Part<'_> {
    /// A GPU draws none that has a NaN.
    pub(crate) fn facets(&self) -> impl Iterator<Item = Facet> {
        let facet = |&[a, b, c]: &[u32; 3]| {
            let vertices = if self.is_mirrored { [a, c, b] } else { [a, b, c] }.map(|vertex| vertex as usize);
            let normal = vertices.iter().filter_map(|&vertex| self.normals.get(vertex)).sum();
            let facet = Facet { corners: vertices.map(|vertex| self.positions[vertex]), normal };
            // The normals of an unlit surface do not show, and may have been dropped.
            if self.normals.is_empty() || !self.look.is_lit { Facet { normal: facet.front(), ..facet } } else { facet }
        };
        self.shape.corners.iter().map(facet).filter(|facet| facet.corners.iter().all(|corner| corner.is_finite()))
    }
}
