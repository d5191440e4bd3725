//! The primitives of a mesh as one triangle soup, whose attributes and materials can be sampled at any point.

use std::borrow::Cow;
use std::collections::BTreeMap;

use glam::{Vec2, Vec4};
use gltfpack_core::remesh::Place;
use gltfpack_document::{Attribute, Geometry, Primitive, Stream};

use crate::analysis::{SampledInput, SampledMaterial, SampledMaterials};

#[derive(Default)]
pub(super) struct Source<'a> {
    pub(super) indices: Vec<u32>,
    pub(super) positions: Vec<[f32; 3]>,
    pub(super) parts: Vec<Part<'a>>,
}

pub(super) struct Part<'a> {
    first_triangle: u32,
    pub(super) geometry: &'a Geometry,
    pub(super) material: &'a SampledMaterial,
    /// These are the primitive's UV sets and vertex colours.
    values: BTreeMap<&'a Attribute, FloatStream<'a>>,
}

/// The values of a stream, converted to floats.
pub(super) struct FloatStream<'a> {
    floats: Cow<'a, [f32]>,
    width: usize,
}

/// A point on a triangle of one primitive, in barycentric coordinates.
pub(super) struct SurfacePoint {
    pub(super) part: usize,
    corners: [u32; 3],
    weights: [f32; 3],
}

impl<'a> Source<'a> {
    pub(super) fn of(primitives: impl Iterator<Item = &'a Primitive>, materials: &'a SampledMaterials) -> Self {
        let mut source = Self::default();
        for Primitive { geometry, material, .. } in primitives {
            let sampled = geometry
                .attributes
                .iter()
                .filter(|(attribute, _)| matches!(attribute, Attribute::TexCoord(_) | Attribute::Color(0)));
            let values = sampled.map(|(attribute, stream)| (attribute, FloatStream::of(stream))).collect();
            let first_triangle = (source.indices.len() / 3) as u32;
            let first_vertex = source.positions.len() as u32;
            source.parts.push(Part { first_triangle, geometry, material: materials.get(*material), values });
            source.indices.extend(geometry.index_list().iter().map(|index| index + first_vertex));
            geometry.positions().inspect(|positions| source.positions.extend_from_slice(&positions.vectors()));
        }
        source
    }

    /// Returns the surface area in voxel faces, if the longest side of the bounds spans `voxels` voxels.
    pub(super) fn voxel_area(&self, voxels: u32) -> f64 {
        /// A sliver triangle costs as much as a band of this width along its perimeter, in voxels.
        const SLIVER_WIDTH: f64 = 0.1;
        let scale =
            f64::from(voxels) / f64::from(gltfpack_core::simplify::scale(&self.positions).max(f32::MIN_POSITIVE));
        let area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| glam::Vec3::from(self.positions[vertex as usize]).as_dvec3() * scale);
            let perimeter = a.distance(b) + b.distance(c) + c.distance(a);
            ((b - a).cross(c - a).length() / 2.0).max((perimeter - 4.0) * SLIVER_WIDTH)
        };
        self.indices.as_chunks().0.iter().map(area).sum()
    }

    pub(super) fn locate(&self, Place { triangle, weights }: Place) -> SurfacePoint {
        let part = self.parts.partition_point(|part| part.first_triangle <= triangle) - 1;
        let primitive = &self.parts[part];
        SurfacePoint {
            part,
            corners: primitive.geometry.index_list().as_chunks().0[(triangle - primitive.first_triangle) as usize],
            weights,
        }
    }

    /// Returns the colour at a point, or `None` where the alpha test discards it. Emission is added, since otherwise a
    /// lamp would be black.
    pub(super) fn color(&self, place: Place) -> Option<[f32; 4]> {
        let point = self.locate(place);
        let Part { material, values, .. } = &self.parts[point.part];
        let vertex_color = values.get(&Attribute::Color(0)).map_or(Vec4::ONE, |colors| colors.blend(&point));
        let color = self.sample(&material.base_color, &point) * vertex_color;
        (color.w >= material.alpha_cutoff)
            .then(|| (color + self.sample(&material.emissive, &point)).max(Vec4::ZERO).min(Vec4::ONE).into())
    }

    pub(super) fn sample(&self, input: &SampledInput, point: &SurfacePoint) -> Vec4 {
        let uvs = |set: u32| self.parts[point.part].values.get(&Attribute::TexCoord(set));
        input.sample(|set| uvs(set).map_or(Vec2::ZERO, |uvs| uvs.blend(point).truncate().truncate()))
    }
}

impl<'a> FloatStream<'a> {
    pub(super) fn of(stream: &'a Stream) -> Self {
        Self { floats: stream.values(), width: stream.format().accessor_type.width() }
    }

    /// Returns the value of a vertex. Components that the stream lacks are one.
    fn get(&self, vertex: u32) -> Vec4 {
        let element = &self.floats[vertex as usize * self.width..][..self.width];
        std::array::from_fn(|lane| element.get(lane).copied().unwrap_or(1.0)).into()
    }

    pub(super) fn blend(&self, point: &SurfacePoint) -> Vec4 {
        // Interpolating offsets from one corner reproduces equal values exactly.
        let [a, b, c] = point.corners.map(|vertex| self.get(vertex));
        a + (b - a) * point.weights[1] + (c - a) * point.weights[2]
    }

    /// Returns the value of the nearest corner, for attributes that cannot be interpolated.
    pub(super) fn nearest(&self, point: &SurfacePoint) -> Vec4 {
        self.get(point.corners[glam::Vec3::from(point.weights).max_position()])
    }
}
