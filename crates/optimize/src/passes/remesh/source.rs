//! The primitives of a mesh as one soup of triangles, and what is found at a place on it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use glam::{Vec2, Vec4};
use gltfpack_core::remesh::Place;
use gltfpack_document::{Attribute, Geometry, Primitive, Stream};

use crate::analysis::{Layer, Look, Looks};

#[derive(Default)]
pub(super) struct Source<'a> {
    pub(super) indices: Vec<u32>,
    pub(super) positions: Vec<[f32; 3]>,
    pub(super) parts: Vec<Part<'a>>,
}

pub(super) struct Part<'a> {
    first_triangle: u32,
    pub(super) geometry: &'a Geometry,
    pub(super) look: &'a Look,
    /// Its UVs and colours.
    values: BTreeMap<&'a Attribute, Values<'a>>,
}

/// A stream as floats.
pub(super) struct Values<'a> {
    floats: Cow<'a, [f32]>,
    width: usize,
}

/// A place in one of the parts.
pub(super) struct Spot {
    pub(super) part: usize,
    corners: [u32; 3],
    weights: [f32; 3],
}

impl<'a> Source<'a> {
    pub(super) fn of(primitives: impl Iterator<Item = &'a Primitive>, looks: &'a Looks) -> Self {
        let mut source = Self::default();
        for Primitive { geometry, material, .. } in primitives {
            let painting = geometry
                .attributes
                .iter()
                .filter(|(attribute, _)| matches!(attribute, Attribute::TexCoord(_) | Attribute::Color(0)));
            let values = painting.map(|(attribute, stream)| (attribute, Values::of(stream))).collect();
            let first_triangle = (source.indices.len() / 3) as u32;
            let first_vertex = source.positions.len() as u32;
            source.parts.push(Part { first_triangle, geometry, look: looks.of(*material), values });
            source.indices.extend(geometry.index_list().iter().map(|index| index + first_vertex));
            geometry.positions().inspect(|positions| source.positions.extend_from_slice(&positions.vectors()));
        }
        source
    }

    /// In faces of voxels, of which its longest side has `voxels`.
    pub(super) fn covered(&self, voxels: u32) -> f64 {
        /// A sliver costs as much as a band of this many voxels around it.
        const SLIVER_WIDTH: f64 = 0.1;
        let scale =
            f64::from(voxels) / f64::from(gltfpack_core::simplify::scale(&self.positions).max(f32::MIN_POSITIVE));
        let area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| glam::Vec3::from(self.positions[vertex as usize]).as_dvec3() * scale);
            let outline = a.distance(b) + b.distance(c) + c.distance(a);
            ((b - a).cross(c - a).length() / 2.0).max((outline - 4.0) * SLIVER_WIDTH)
        };
        self.indices.as_chunks().0.iter().map(area).sum()
    }

    pub(super) fn spot(&self, Place { triangle, weights }: Place) -> Spot {
        let part = self.parts.partition_point(|part| part.first_triangle <= triangle) - 1;
        let own = &self.parts[part];
        Spot {
            part,
            corners: own.geometry.index_list().as_chunks().0[(triangle - own.first_triangle) as usize],
            weights,
        }
    }

    /// None where it is cut out. What glows is added, or a lamp would be black.
    pub(super) fn color(&self, place: Place) -> Option<[f32; 4]> {
        let spot = self.spot(place);
        let Part { look, values, .. } = &self.parts[spot.part];
        let tint = values.get(&Attribute::Color(0)).map_or(Vec4::ONE, |colors| colors.blend(&spot));
        let color = self.sample(&look.base, &spot) * tint;
        (color.w >= look.cutoff)
            .then(|| (color + self.sample(&look.emission, &spot)).max(Vec4::ZERO).min(Vec4::ONE).into())
    }

    pub(super) fn sample(&self, layer: &Layer, spot: &Spot) -> Vec4 {
        let uvs = |set: u32| self.parts[spot.part].values.get(&Attribute::TexCoord(set));
        layer.at(|set| uvs(set).map_or(Vec2::ZERO, |uvs| uvs.blend(spot).truncate().truncate()))
    }
}

impl<'a> Values<'a> {
    pub(super) fn of(stream: &'a Stream) -> Self {
        Self { floats: stream.values(), width: stream.format().accessor_type.width() }
    }

    /// Components that the stream lacks are one.
    fn get(&self, vertex: u32) -> Vec4 {
        let own = &self.floats[vertex as usize * self.width..][..self.width];
        std::array::from_fn(|lane| own.get(lane).copied().unwrap_or(1.0)).into()
    }

    pub(super) fn blend(&self, spot: &Spot) -> Vec4 {
        // As offsets from one corner, equal values stay exactly what they are.
        let [a, b, c] = spot.corners.map(|vertex| self.get(vertex));
        a + (b - a) * spot.weights[1] + (c - a) * spot.weights[2]
    }

    /// That of the nearest corner, for values that cannot be blended.
    pub(super) fn nearest(&self, spot: &Spot) -> Vec4 {
        self.get(spot.corners[glam::Vec3::from(spot.weights).max_position()])
    }
}
