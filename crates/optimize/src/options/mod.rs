//! What a run is asked to do. The defaults are those of the bare command.

mod format;
mod mesh_rule;
mod meshlets;
mod resolve;
mod rule;
mod simplify;
mod textures;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use globset::{Glob, GlobMatcher};
use gltfpack_document::{Error, Filter, Limits};

pub use format::OutputFormat;
pub use gltfpack_core::meshlet::Limits as MeshletLimits;
pub use gltfpack_core::micromap::{Format as OpacityFormat, Options as OpacityMapOptions};
pub use gltfpack_document::Meshopt;
pub use gltfpack_texture::{BasisEncoder, Codec, Quality, Resize};
pub use mesh_rule::MeshRule;
pub(crate) use mesh_rule::MeshSetting;
pub use meshlets::{MeshletKind, MeshletOptions};
pub use simplify::{SimplifyOptions, Target};
pub use textures::{TextureOptions, TextureRule, TextureSettings};

/// Everything that decides the output.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What the source may name and claim.
    pub reading: Reading,
    /// What stays although nothing draws it.
    pub keep: Keep,
    /// What becomes of a mesh that several nodes draw.
    pub copies: Copies,
    /// Welding and ordering.
    pub mesh: MeshOptions,
    /// Fewer triangles, and levels of detail.
    pub simplify: SimplifyOptions,
    /// Meshlets and cluster LOD, beside the ordinary indices.
    pub meshlets: Option<MeshletOptions>,
    /// Further index lists, beside the ordinary one.
    pub extra_indices: ExtraIndices,
    /// Opacity micromaps for masked materials.
    pub opacity_maps: Option<OpacityMapOptions>,
    /// Drops the source's meshlets and cluster LOD, which are otherwise kept or built again.
    pub drop_meshlets: bool,
    /// Drops those, and the source's extra indices and opacity maps too.
    pub drop_derived: bool,
    /// Clips and their keys.
    pub animation: AnimationOptions,
    /// The precision of vertex attributes.
    pub quantization: Quantization,
    /// What becomes of images.
    pub textures: TextureOptions,
    /// How buffer views are stored.
    pub compression: Compression,
    /// How much time may be spent on a smaller file.
    pub effort: Effort,
    /// Removes extensions that this version does not know, and with them the caution that they call for.
    pub drop_unknown: bool,
    /// In bytes. Textures, precision and triangles are lowered until the output's files fit, and the run fails if
    /// nothing does. The files of coarser levels do not count.
    pub size_budget: Option<u64>,
    /// What is measured of the output.
    pub checks: Checks,
}

impl Options {
    /// Whether skinned positions keep their real values, as they must in a file that Blender can read.
    ///
    /// Blender has no meshopt decoder, and takes the rest pose of an armature from the inverse bind matrices. With a grid
    /// in them it puts the bones thousands of units away, where floats no longer hold their directions.
    pub(crate) fn has_floats_in_skins(&self) -> bool {
        let needs_no_decoder = self.compression.level == Level::Off || self.compression.fallback;
        needs_no_decoder && self.quantization.position_format != PositionFormat::Normalized
    }
}

/// How much time may be spent on a smaller file. Precision is the same for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Effort {
    /// Choices follow rules.
    #[default]
    Normal,
    /// Several encodings of each view are tried, and the smallest after brotli stays. KTX2 gets a wider search.
    Max,
}

/// What stays although nothing draws it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Keep {
    /// Named nodes with their frames, and the names of meshes, skins and cameras.
    pub named_nodes: bool,
    /// Named materials, and the names of textures, samplers and images.
    pub named_materials: bool,
    /// Objects of any kind whose name matches.
    pub names: Vec<Pattern>,
    /// Extras, and the objects that have them.
    pub extras: bool,
    /// Vertex attributes that no material needs.
    pub attributes: bool,
    /// Every object, with its name and its place.
    pub scene: bool,
    /// Every vertex and every key, bit for bit, valid or not. Compression is then the only change to data.
    pub data: bool,
    /// What glTF forbids and no repair removes without a loss, which is otherwise an error.
    pub invalid: bool,
}

/// What becomes of a mesh that several nodes draw. With neither option it is stored once and drawn by each.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Copies {
    /// Bakes the copies into one mesh, and lets blended primitives be joined.
    pub merge: bool,
    /// Draws the copies with `EXT_mesh_gpu_instancing`. Where both apply, this wins.
    pub instance: bool,
}

/// Clips and their keys. A precision that is not given follows from how far an error would move the model.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AnimationOptions {
    /// If there are any, only the clips whose name matches one stay.
    pub clips: Vec<Pattern>,
    /// Keeps constant tracks that equal the rest pose.
    pub keep_constant: bool,
    /// Which keys are stored.
    pub keys: Keys,
    /// Of the mantissa, from 1 to 24.
    pub translation_bits: Option<u32>,
    /// Of each component, from 4 to 16.
    pub rotation_bits: Option<u32>,
    /// Of the mantissa, from 1 to 24.
    pub scale_bits: Option<u32>,
    /// This factor multiplies every tolerance. A size budget raises it.
    pub slack: Option<f32>,
}

/// Which keys of a track are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keys {
    /// Those of the source, some of them, or evenly spaced ones: whichever is smallest within the error.
    #[default]
    Smallest,
    /// The same, but never at a time that the source does not have.
    AtSourceTimes,
    /// This many in a second, for linear tracks that keep their motion that way.
    PerSecond(u32),
    /// Those of the source, in every track.
    All,
}

/// A glob for names, with `*`, `?`, `[a-z]` and `{this,that}`. It also matches its own text.
#[derive(Clone)]
pub struct Pattern(GlobMatcher);

impl Pattern {
    pub(crate) fn matches(&self, name: &str) -> bool {
        self.0.glob().glob() == name || self.0.is_match(name)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.glob().fmt(f)
    }
}

/// Only the text, since the cache knows options by this form.
impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0.glob().glob())
    }
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(glob: &str) -> Result<Self, Error> {
        Glob::new(glob).map(|glob| Self(glob.compile_matcher())).map_err(|error| Error::input(error.kind()))
    }
}

/// Welding and ordering.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MeshOptions {
    /// Joins vertices that are at most this far apart, in the units of their mesh.
    pub weld_tolerance: Option<f32>,
    /// Orders triangles for a first-in, first-out cache of this many vertices, at least 3.
    pub fifo_size: Option<usize>,
    /// Reduces overdraw, at up to this many times the vertex cache misses.
    pub overdraw_threshold: Option<f32>,
    /// Writes triangles as strips, joined by degenerate ones.
    pub strips: bool,
    /// Stores the attributes of a vertex side by side.
    pub interleave: bool,
    /// Generates missing normals, with sharp edges where faces turn by more than this many degrees.
    pub crease_angle: Option<f32>,
    /// Generates MikkTSpace tangents where a material reads them, in place of any that are there.
    pub tangents: bool,
    /// For meshes that differ from the rest. A later one wins.
    pub rules: Vec<MeshRule>,
}

/// The precision of vertex attributes. Bit counts are held to 1 to 16.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quantization {
    /// Without it, attributes that only `KHR_mesh_quantization` allows become floats.
    pub enabled: bool,
    /// For the longest side of the scene. None is 14, and more for meshes that need it.
    pub position_bits: Option<u32>,
    /// For the range of a material's UVs. None is 12, and more where a UV would move by a texel.
    pub uv_bits: Option<u32>,
    /// For normals, and up to 8 of them for tangents.
    pub normal_bits: u32,
    /// The bits of vertex colours. None is 8, and more for dark colours.
    pub color_bits: Option<u32>,
    /// The type of positions.
    pub position_format: PositionFormat,
    /// Rounds UVs, but stores them as floats with their real values.
    pub float_uvs: bool,
    /// Rounds normals, but stores them as floats.
    pub float_normals: bool,
}

impl Default for Quantization {
    fn default() -> Self {
        Self {
            enabled: true,
            position_bits: None,
            uv_bits: None,
            normal_bits: 8,
            color_bits: None,
            position_format: PositionFormat::Integer,
            float_uvs: false,
            float_normals: false,
        }
    }
}

/// The type of quantized positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PositionFormat {
    /// Steps of a grid, which a transform turns into lengths.
    Integer,
    /// The same, as fractions of 65,535.
    Normalized,
    /// Rounded floats with their real values, which need no transform.
    Float,
}

/// How buffer views are stored.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compression {
    /// How far to go.
    pub level: Level,
    /// Which extension a loader must know.
    pub extension: Meshopt,
    /// Also writes an uncompressed `.fallback.bin`, which makes the extension optional.
    pub fallback: bool,
}

/// How far compression goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// Views are stored as they are.
    Off,
    /// The codecs, on data that is ordered for the GPU.
    #[default]
    Basic,
    /// Data is ordered for the codecs and goes through their lossy filters.
    High,
}

impl Compression {
    /// Whether streams should be stored through `filter`, although that costs a little precision.
    pub(crate) fn wants(&self, filter: Filter) -> bool {
        self.level == Level::High && self.extension.allows(filter)
    }
}

/// Which further index lists each primitive of triangles gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExtraIndices {
    /// Triangles that ignore the seams of attributes that a depth pass does not read.
    pub shadow: bool,
    /// Six indices for each triangle, for geometry shaders.
    pub adjacency: bool,
    /// Twelve for each triangle, for tessellating without cracks.
    pub tessellation: bool,
    /// Triangles whose first index is their number, for visibility buffers.
    pub provoking: bool,
}

/// What a source may name and claim. By default a model reads only inside its own folder. It never reads a hidden file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// A model may read inside this folder and nowhere else, whichever way leads there. A [`Resolver`](gltfpack_document::Resolver) of your own is
    /// not held to it.
    pub root: Option<PathBuf>,
    /// The folder that was searched for the model. Without a `root`, the model may read all of it.
    pub input_folder: Option<PathBuf>,
    /// A folder that holds all inputs of the run. It allows nothing, but the `root` that an error advises includes it.
    pub common_folder: Option<PathBuf>,
    /// Its growth also bounds what baking copies may add.
    pub limits: Limits,
}

/// What is measured of an output.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Checks {
    /// Reads the output back and compares it with its source. If that fails, nothing is written.
    pub verify: bool,
    /// The largest distance between the surfaces that verification accepts, as a ratio of the model's diagonal. None is
    /// the default of the comparison, and more for the loss that the options ask for.
    pub max_distance: Option<f64>,
    /// The lowest PSNR of the pictures that verification accepts, in decibels. None is the default of the comparison, and
    /// less for the loss that the options ask for.
    pub min_psnr: Option<f64>,
    /// Adds pictures of the source and the output to the report.
    pub pictures: bool,
    /// Adds the size of the output after brotli to the report.
    pub brotli: bool,
}
