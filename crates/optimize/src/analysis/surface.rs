//! Some primitives as one triangle soup, whose attributes and materials can be sampled at any point.

use std::borrow::Cow;
use std::ops::{Add, Mul, Sub};

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use gltfpack_document::{Attribute, Geometry, Stream};

use super::{SampledInput, SampledMaterial, SampledTexture};

/// The triangles of some geometries, numbered in one list.
#[derive(Default)]
pub(crate) struct Surface<'a> {
    pub(crate) indices: Vec<u32>,
    pub(crate) positions: Vec<[f32; 3]>,
    pub(crate) parts: Vec<Part<'a>>,
}

/// One geometry of a [`Surface`].
pub(crate) struct Part<'a> {
    first_triangle: u32,
    pub(crate) geometry: &'a Geometry,
    normals: Option<FloatStream<'a>>,
    tangents: Option<FloatStream<'a>>,
    colors: Option<FloatStream<'a>>,
    uv_sets: Vec<FloatStream<'a>>,
}

/// The values of a stream, converted to floats.
pub(crate) struct FloatStream<'a> {
    floats: Cow<'a, [f32]>,
    width: usize,
}

/// A point on a triangle of a [`Surface`].
#[derive(Clone, Copy)]
pub(crate) struct SurfacePoint<'a> {
    /// This is the index of the geometry.
    pub(crate) part: usize,
    streams: &'a Part<'a>,
    vertices: [u32; 3],
    corners: [Vec3; 3],
    weights: [f32; 3],
    /// Textures are filtered over this area of the surface.
    pub(crate) footprint: f32,
}

impl<'a> Surface<'a> {
    /// Joins indexed triangle lists.
    pub(crate) fn of(geometries: impl IntoIterator<Item = &'a Geometry>) -> Self {
        let mut surface = Self::default();
        for geometry in geometries {
            let values = |attribute: Attribute| geometry.attributes.get(&attribute).map(FloatStream::of);
            surface.parts.push(Part {
                first_triangle: surface.triangle_count(),
                geometry,
                normals: values(Attribute::Normal),
                tangents: values(Attribute::Tangent),
                colors: values(Attribute::Color(0)),
                uv_sets: (0..).map(Attribute::TexCoord).map_while(values).collect(),
            });
            let first_vertex = surface.positions.len() as u32;
            surface.indices.extend(geometry.index_list().iter().map(|index| index + first_vertex));
            geometry.positions().inspect(|positions| surface.positions.extend_from_slice(&positions.vectors()));
        }
        surface
    }

    pub(crate) fn triangle_count(&self) -> u32 {
        (self.indices.len() / 3) as u32
    }

    /// Returns the longest side of the bounding box.
    pub(crate) fn size(&self) -> f32 {
        gltfpack_core::simplify::scale(&self.positions)
    }

    /// Returns the vertices of a triangle, as indices into the positions.
    pub(crate) fn vertices(&self, triangle: u32) -> [u32; 3] {
        self.indices.as_chunks().0[triangle as usize]
    }

    pub(crate) fn corners(&self, triangle: u32) -> [Vec3; 3] {
        self.vertices(triangle).map(|vertex| self.positions[vertex as usize].into())
    }

    /// Returns the normal of a triangle, with its area as the length.
    pub(crate) fn area_vector(&self, triangle: u32) -> Vec3 {
        area_vector(self.corners(triangle))
    }

    pub(crate) fn part_of(&self, triangle: u32) -> usize {
        self.parts.partition_point(|part| part.first_triangle <= triangle) - 1
    }

    /// Returns the point with these barycentric coordinates.
    pub(crate) fn point(&self, triangle: u32, weights: [f32; 3]) -> SurfacePoint<'_> {
        let part = self.part_of(triangle);
        let streams = &self.parts[part];
        let vertices = streams.geometry.index_list().as_chunks().0[(triangle - streams.first_triangle) as usize];
        SurfacePoint { part, streams, vertices, corners: self.corners(triangle), weights, footprint: 0.0 }
    }
}

fn area_vector([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a) / 2.0
}

impl SurfacePoint<'_> {
    /// Interpolates the values of the corners. Offsets from one of them reproduce equal values exactly.
    pub(crate) fn blend<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>>(
        &self,
        [a, b, c]: [T; 3],
    ) -> T {
        a + (b - a) * self.weights[1] + (c - a) * self.weights[2]
    }

    pub(crate) fn position(&self) -> Vec3 {
        self.blend(self.corners)
    }

    pub(crate) fn face_normal(&self) -> Vec3 {
        area_vector(self.corners).normalize_or(Vec3::Z)
    }

    /// Returns the interpolated normal, or that of the triangle if the vertices have none.
    pub(crate) fn normal(&self) -> Vec3 {
        let stored = self.streams.normals.as_ref().and_then(|normals| normals.blend(self).xyz().try_normalize());
        stored.unwrap_or_else(|| self.face_normal())
    }

    /// Returns the tangent, the bitangent and the normal, if the vertices have tangents.
    pub(crate) fn stored_frame(&self) -> Option<[Vec3; 3]> {
        let tangent = self.streams.tangents.as_ref()?.blend(self);
        let normal = self.normal();
        let bitangent = normal.cross(tangent.xyz()) * tangent.w;
        Some([tangent.xyz().normalize_or_zero(), bitangent.normalize_or_zero(), normal])
    }

    /// Returns the base colour, with the vertex colour.
    pub(crate) fn color(&self, material: &SampledMaterial) -> Vec4 {
        self.sample(&material.base_color) * self.streams.colors.as_ref().map_or(Vec4::ONE, |colors| colors.blend(self))
    }

    /// Returns the ratio of ambient light that the occlusion texture lets through.
    pub(crate) fn occlusion(&self, material: &SampledMaterial) -> f32 {
        1.0 + material.occlusion_strength * (self.sample(&material.occlusion).x - 1.0)
    }

    /// Returns the normal that lighting uses, after the normal texture.
    pub(crate) fn shading_normal(&self, material: &SampledMaterial) -> Vec3 {
        let Some(texture) = &material.normal.texture else { return self.normal() };
        let [tangent, bitangent, normal] = self.stored_frame().unwrap_or_else(|| self.derived_frame(texture));
        let texel = self.sample(&material.normal) * 2.0 - 1.0;
        ((tangent * texel.x + bitangent * texel.y) * material.normal_scale + normal * texel.z).normalize_or(normal)
    }

    /// Returns the linear value of an input.
    pub(crate) fn sample(&self, input: &SampledInput) -> Vec4 {
        let Some(texture) = &input.texture else { return input.factor };
        let [a, b, c] = self.uvs(texture);
        let density = (b - a).perp_dot(c - a).abs() / 2.0 / area_vector(self.corners).length();
        input.factor * texture.sample(self.blend([a, b, c]), self.footprint * density)
    }

    fn uvs(&self, texture: &SampledTexture) -> [Vec2; 3] {
        let uvs = self.streams.uv_sets.get(texture.uv_set as usize);
        self.vertices
            .map(|vertex| texture.transform.transform_point2(uvs.map_or(Vec2::ZERO, |uvs| uvs.get(vertex).xy())))
    }

    /// Returns the frame that viewers derive from the gradients of the UVs. Its bitangent points up the image.
    fn derived_frame(&self, texture: &SampledTexture) -> [Vec3; 3] {
        let normal = self.normal();
        let [a, b, c] = self.corners;
        let [uv_a, uv_b, uv_c] = self.uvs(texture);
        let gradient =
            |axis: usize| (c - a).cross(normal) * (uv_b - uv_a)[axis] + normal.cross(b - a) * (uv_c - uv_a)[axis];
        let [along_u, along_v] = [0, 1].map(gradient);
        let scale = along_u.length().max(along_v.length()).max(f32::MIN_POSITIVE).recip();
        [along_u * scale, -along_v * scale, normal]
    }
}

impl<'a> FloatStream<'a> {
    pub(crate) fn of(stream: &'a Stream) -> Self {
        Self { floats: stream.values(), width: stream.format().accessor_type.width() }
    }

    /// Returns the value of a vertex. Components that the stream lacks are one.
    pub(crate) fn get(&self, vertex: u32) -> Vec4 {
        let element = &self.floats[vertex as usize * self.width..][..self.width];
        std::array::from_fn(|lane| element.get(lane).copied().unwrap_or(1.0)).into()
    }

    pub(crate) fn blend(&self, point: &SurfacePoint) -> Vec4 {
        point.blend(point.vertices.map(|vertex| self.get(vertex)))
    }

    /// Returns the value of the nearest corner, for attributes that cannot be interpolated.
    pub(crate) fn nearest(&self, point: &SurfacePoint) -> Vec4 {
        self.get(point.vertices[Vec3::from(point.weights).max_position()])
    }
}
