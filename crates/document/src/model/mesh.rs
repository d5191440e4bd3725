//! Meshes, primitives and their vertex data.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::{AccessorType, Clusters, ExtraIndices, Format, Id, Kind, Material, Meta, OpacityMaps, Stream, extensions};

#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub primitives: Vec<Primitive>,
    pub weights: Vec<f64>,
    pub meta: Meta,
    /// For passes to know the mesh again when its name is gone. Not stored in files.
    pub tag: Option<u32>,
    /// For each of its primitives' [`Geometry::levels`], as a share of its radius. Not stored in files.
    pub level_errors: Vec<f32>,
    /// It is to get no coarser clusters. Not stored in files.
    pub keeps_detail: bool,
}

impl Mesh {
    pub fn triangle_count(&self) -> usize {
        self.primitives.iter().map(|primitive| primitive.geometry.drawn_triangle_count()).sum()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Primitive {
    pub geometry: Geometry,
    pub material: Option<Id<Material>>,
    pub meta: Meta,
}

impl Primitive {
    /// Every material that the primitive can be drawn with: its own, then those that extensions name.
    pub fn materials(&self) -> Vec<Id<Material>> {
        let linked = extensions::linked(&self.meta, Kind::Material);
        self.material.into_iter().chain(linked.into_iter().map(Id::new)).collect()
    }
}

/// Streams by attribute, all of one count.
pub type Attributes = BTreeMap<Attribute, Stream>;

/// The vertices and indices of a primitive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Geometry {
    pub mode: Mode,
    pub attributes: Attributes,
    pub targets: Vec<Attributes>,
    /// See [`Stream::from_indices`]. All are below the vertex count.
    pub indices: Option<Stream>,
    /// Indices for coarser levels of detail, some perhaps empty. Without any, all levels are alike. Not stored in
    /// files.
    pub levels: Vec<Stream>,
    /// Nothing depends on which corner of a triangle comes first, so the triangle codec may be used.
    pub free_corners: bool,
    /// Its triangles once more, as meshlets. Whoever changes the geometry must build them again or drop them.
    pub clusters: Option<Arc<Clusters>>,
    /// Further lists of its triangles. The same holds for these.
    pub extra_indices: Option<Arc<ExtraIndices>>,
    /// And for these, which also depend on its material and on which corner of a triangle comes first.
    pub opacity_maps: Option<Arc<OpacityMaps>>,
}

impl Geometry {
    pub fn vertex_count(&self) -> usize {
        self.attributes.values().next().map_or(0, Stream::count)
    }

    /// The number of points, lines or triangles drawn.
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

    pub fn triangle_count(&self) -> usize {
        if self.mode >= Mode::Triangles { self.element_count() } else { 0 }
    }

    /// [`Geometry::triangle_count`], less those that only join the parts of a strip.
    pub fn drawn_triangle_count(&self) -> usize {
        match &self.indices {
            Some(strip) if self.mode == Mode::TriangleStrip => {
                strip.indices().array_windows().filter(|[a, b, c]| a != b && b != c && c != a).count()
            }
            _ => self.triangle_count(),
        }
    }

    /// Whether it has joints and weights, so that a skin can move it.
    pub fn is_skinned(&self) -> bool {
        [Attribute::Joints(0), Attribute::Weights(0)].iter().all(|attribute| self.attributes.contains_key(attribute))
    }

    /// Whether an attribute or the indices are a [placeholder](Stream::is_placeholder).
    pub fn has_placeholders(&self) -> bool {
        self.attributes.values().chain(&self.indices).any(Stream::is_placeholder)
    }

    pub fn positions(&self) -> Option<&Stream> {
        self.attributes.get(&Attribute::Position)
    }

    /// Empty if it has none.
    pub fn index_list(&self) -> &[u32] {
        self.indices.as_ref().map_or(&[], Stream::indices)
    }

    /// The attributes, then those of each morph target.
    pub fn streams(&self) -> impl Iterator<Item = (&Attribute, &Stream)> {
        self.attributes.iter().chain(self.targets.iter().flatten())
    }

    /// The attributes, then those of each morph target.
    pub fn streams_mut(&mut self) -> impl Iterator<Item = (&Attribute, &mut Stream)> {
        self.attributes.iter_mut().chain(self.targets.iter_mut().flatten())
    }
}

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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Attribute {
    Position,
    Normal,
    Tangent,
    TexCoord(u32),
    Color(u32),
    Joints(u32),
    Weights(u32),
    /// An application's or an extension's attribute, by its full name.
    Custom(String),
}

impl Attribute {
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

    /// The name without its set, and one word for all custom attributes.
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

    /// Whether only `KHR_mesh_quantization` allows the format.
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
