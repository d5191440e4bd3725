//! Meshes, primitives and their vertex data.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::{AccessorType, Clusters, ExtraIndices, Format, Id, Material, Meta, OpacityMaps, Stream};

/// A mesh is a list of primitives that a node draws.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub primitives: Vec<Primitive>,
    pub weights: Vec<f64>,
    pub meta: Meta,
    /// Passes use this tag to identify the mesh after its name is removed. It is not written to files.
    pub tag: Option<u32>,
    /// This is the error of each of the [`Geometry::levels`], as a ratio of the mesh's radius. It is not written to
    /// files.
    pub level_errors: Vec<f32>,
    /// If this is set, the mesh gets no coarser cluster LOD levels. It is not written to files.
    pub keeps_detail: bool,
}

impl Mesh {
    /// Returns the sum of [`Geometry::drawn_triangle_count`] over the primitives.
    pub fn triangle_count(&self) -> usize {
        self.primitives.iter().map(|primitive| primitive.geometry.drawn_triangle_count()).sum()
    }
}

/// A primitive is geometry that is drawn with one material.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Primitive {
    pub geometry: Geometry,
    pub material: Option<Id<Material>>,
    pub meta: Meta,
}

/// This maps vertex attributes to their streams, which all have the same count.
pub type Attributes = BTreeMap<Attribute, Stream>;

/// A geometry holds the vertices and indices of a primitive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Geometry {
    pub mode: Mode,
    pub attributes: Attributes,
    pub targets: Vec<Attributes>,
    /// The indices are 32-bit, as [`Stream::from_indices`] makes them, and all are below the vertex count.
    pub indices: Option<Stream>,
    /// These index buffers draw coarser levels of detail, and some may be empty. If there are none, every level uses
    /// `indices`. They are not written to files.
    pub levels: Vec<Stream>,
    /// If this is set, nothing depends on the first corner of a triangle, so the triangle codec may rotate it.
    pub can_rotate_triangles: bool,
    /// These meshlets hold the same triangles. Code that changes the geometry must rebuild or drop them.
    pub clusters: Option<Arc<Clusters>>,
    /// These index buffers hold the same triangles. Code that changes the geometry must rebuild or drop them.
    pub extra_indices: Option<Arc<ExtraIndices>>,
    /// The opacity micromaps must be rebuilt or dropped if the geometry, the material or the corner order changes.
    pub opacity_maps: Option<Arc<OpacityMaps>>,
}

impl Geometry {
    /// Returns the number of vertices, which is 0 if there are no attributes.
    pub fn vertex_count(&self) -> usize {
        self.attributes.values().next().map_or(0, Stream::count)
    }

    /// Returns the number of points, lines or triangles that are drawn.
    pub fn element_count(&self) -> usize {
        let corners = self.indices.as_ref().map_or(self.vertex_count(), Stream::count);
        match self.mode {
            Mode::Points => corners,
            Mode::Lines => corners / 2,
            Mode::LineLoop if corners < 2 => 0,
            Mode::LineLoop => corners,
            Mode::LineStrip => corners.saturating_sub(1),
            Mode::Triangles => corners / 3,
            Mode::TriangleStrip | Mode::TriangleFan => corners.saturating_sub(2),
        }
    }

    /// Returns the number of triangles, which is 0 for points and lines.
    pub fn triangle_count(&self) -> usize {
        if self.mode >= Mode::Triangles { self.element_count() } else { 0 }
    }

    /// Returns the number of triangles without the degenerate ones that join the parts of a strip.
    pub fn drawn_triangle_count(&self) -> usize {
        match &self.indices {
            Some(strip) if self.mode == Mode::TriangleStrip => {
                strip.indices().array_windows().filter(|[a, b, c]| a != b && b != c && c != a).count()
            }
            _ => self.triangle_count(),
        }
    }

    /// Returns whether the vertices have joints and weights.
    pub fn is_skinned(&self) -> bool {
        [Attribute::Joints(0), Attribute::Weights(0)].iter().all(|attribute| self.attributes.contains_key(attribute))
    }

    /// Returns whether an attribute or the index buffer is a [placeholder](Stream::is_placeholder).
    pub fn has_placeholders(&self) -> bool {
        self.attributes.values().chain(&self.indices).any(Stream::is_placeholder)
    }

    /// Returns the `POSITION` attribute.
    pub fn positions(&self) -> Option<&Stream> {
        self.attributes.get(&Attribute::Position)
    }

    /// Returns the indices, or an empty slice if the geometry is not indexed.
    pub fn index_list(&self) -> &[u32] {
        self.indices.as_ref().map_or(&[], Stream::indices)
    }

    /// Iterates over the attributes, and then over those of each morph target.
    pub fn streams(&self) -> impl Iterator<Item = (&Attribute, &Stream)> {
        self.attributes.iter().chain(self.targets.iter().flatten())
    }

    /// Iterates mutably over the attributes, and then over those of each morph target.
    pub fn streams_mut(&mut self) -> impl Iterator<Item = (&Attribute, &mut Stream)> {
        self.attributes.iter_mut().chain(self.targets.iter_mut().flatten())
    }
}

/// The mode is the topology of a primitive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Points,
    Lines,
    LineLoop,
    LineStrip,
    #[default]
    Triangles,
    TriangleStrip,
    TriangleFan,
}

impl Mode {
    pub(crate) fn from_code(code: usize) -> Option<Self> {
        use Mode::*;
        [Points, Lines, LineLoop, LineStrip, Triangles, TriangleStrip, TriangleFan].get(code).copied()
    }
}

/// An attribute is the semantic of a vertex stream, with its set index where it has one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Attribute {
    Position,
    Normal,
    Tangent,
    TexCoord(u32),
    Color(u32),
    Joints(u32),
    Weights(u32),
    /// An application or an extension defines this attribute, which keeps its full name.
    Custom(String),
}

impl Attribute {
    /// Parses an attribute name, such as `TEXCOORD_0`. A name that glTF does not define is custom.
    pub fn parse(name: &str) -> Self {
        let numbered = name.split_once('_').and_then(|(semantic, set)| Some((semantic, set.parse().ok()?)));
        let attribute = match (name, numbered) {
            ("POSITION", _) => Self::Position,
            ("NORMAL", _) => Self::Normal,
            ("TANGENT", _) => Self::Tangent,
            (_, Some(("TEXCOORD", set))) => Self::TexCoord(set),
            (_, Some(("COLOR", set))) => Self::Color(set),
            (_, Some(("JOINTS", set))) => Self::Joints(set),
            (_, Some(("WEIGHTS", set))) => Self::Weights(set),
            _ => Self::Custom(name.to_owned()),
        };
        // `TEXCOORD_01` is not `TEXCOORD_1`.
        if attribute.to_string() == name { attribute } else { Self::Custom(name.to_owned()) }
    }

    /// Returns the name without its set index, or `custom` for any custom attribute.
    pub fn semantic(&self) -> &'static str {
        match self {
            Self::Position => "POSITION",
            Self::Normal => "NORMAL",
            Self::Tangent => "TANGENT",
            Self::TexCoord(_) => "TEXCOORD",
            Self::Color(_) => "COLOR",
            Self::Joints(_) => "JOINTS",
            Self::Weights(_) => "WEIGHTS",
            Self::Custom(_) => "custom",
        }
    }

    /// Returns whether the attribute is neither custom, nor a further set of colours, joints or weights.
    pub fn is_common(&self) -> bool {
        !matches!(self, Self::Custom(_) | Self::Color(1..) | Self::Joints(1..) | Self::Weights(1..))
    }

    pub(crate) fn allows(&self, accessor_type: AccessorType, in_target: bool) -> bool {
        match self {
            Self::Position | Self::Normal => accessor_type == AccessorType::Vec3,
            Self::Tangent if in_target => accessor_type == AccessorType::Vec3,
            Self::Tangent | Self::Joints(_) | Self::Weights(_) => accessor_type == AccessorType::Vec4,
            Self::TexCoord(_) => accessor_type == AccessorType::Vec2,
            Self::Color(_) => accessor_type == AccessorType::Vec3 || accessor_type == AccessorType::Vec4,
            Self::Custom(_) => true,
        }
    }

    /// Returns whether the attribute needs `KHR_mesh_quantization` to be stored in `format`.
    pub fn is_quantized_as(&self, format: Format, in_target: bool) -> bool {
        match self {
            Self::Position | Self::Normal | Self::Tangent => !format.is_float(),
            Self::TexCoord(_) => {
                !(format.is_float() || format.normalized && (in_target || format.component.is_unsigned()))
            }
            _ => false,
        }
    }
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Position | Self::Normal | Self::Tangent => f.write_str(self.semantic()),
            Self::TexCoord(set) | Self::Color(set) | Self::Joints(set) | Self::Weights(set) => {
                write!(f, "{}_{set}", self.semantic())
            }
            Self::Custom(name) => f.write_str(name),
        }
    }
}
