//! The options of the optimizer, with their presets, their validation and their flags.

mod atlas;
mod bake;
mod edits;
pub mod flags;
mod format;
mod look;
mod mesh_rule;
mod meshlets;
mod resolve;
mod role;
mod rule;
mod simplify;
mod textures;
mod viewers;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use globset::{Glob, GlobMatcher};
use gltfpack_document::extensions::QUANTIZATION;
use gltfpack_document::{Draco, Error, Filter, Geometry, Limits};

pub use atlas::Atlas;
pub(crate) use atlas::{AtlasEntry, AtlasPage, Filters, Islands, NewImage};
pub use bake::BakeOptions;
pub use edits::{Axis, Edits, Merge, Pivot, Scale};
pub use flags::Preset;
pub use format::OutputFormat;
pub use gltfpack_core::meshlet::Limits as MeshletLimits;
pub use gltfpack_core::micromap::{Format as OpacityFormat, Options as OpacityMapOptions};
pub use gltfpack_document::Meshopt;
pub use gltfpack_texture::{BasisEncoder, Codec, Quality, Resize};
pub use look::LookOptions;
pub use mesh_rule::MeshRule;
pub(crate) use mesh_rule::MeshSetting;
pub use meshlets::{MeshletKind, MeshletOptions};
pub use role::Role;
pub use simplify::{SimplifyOptions, Target};
pub(crate) use textures::{ReadableImages, SearchedFormats};
pub use textures::{TextureOptions, TextureRule, TextureSettings};
pub(crate) use viewers::{Limitation, describe_lack};
pub use viewers::{Viewer, Viewers};

/// The options that decide an output. The defaults are those of the command without flags.
///
/// The serde form is a map with the keys of the config file, which are the long flags. It has the keys about one model,
/// so `input`, `threads`, `fail-above` and `rule` are unknown keys, and errors. As in the config file, `preset` applies
/// first, the other keys apply in order, and gltfpack's numbers are clamped. The `toml` crate keeps the order of keys
/// only with its `preserve_order` feature.
///
/// ```
/// let options: gltfpack_optimize::Options = serde_json::from_str(r#"{ "preset": "web", "simplify": 0.5 }"#)?;
/// assert!(options.keep.named_nodes && options.simplify.target.is_some());
/// # Ok::<(), serde_json::Error>(())
/// ```
///
/// Serializing leaves out defaults and the fields that only add to the report. It fails for a value that no key can
/// express.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// These options limit which files a model may read, and how large it may be.
    pub reading: Reading,
    /// These viewers have to load the output with no set-up. They decide the options for storage that are left open.
    pub viewers: Viewers,
    /// These options change the model before it is optimized.
    pub edits: Edits,
    /// These options keep names and data that would otherwise be dropped.
    pub keep: Keep,
    /// These options apply to meshes that several nodes draw.
    pub copies: Copies,
    /// These options control welding, ordering and generated attributes.
    pub mesh: MeshOptions,
    /// These options control simplification and levels of detail.
    pub simplify: SimplifyOptions,
    /// These options merge materials into atlases, and bake maps.
    pub bake: BakeOptions,
    /// If this is set, meshlets are written beside the ordinary indices.
    pub meshlets: Option<MeshletOptions>,
    /// These index lists are written beside the ordinary one.
    pub extra_indices: ExtraIndices,
    /// If this is set, masked materials get opacity micromaps.
    pub opacity_maps: Option<OpacityMapOptions>,
    /// This flag drops the source's meshlets and cluster LOD, which are otherwise kept or rebuilt.
    pub drop_meshlets: bool,
    /// This flag drops the source's meshlets, cluster LOD, extra indices and opacity maps.
    pub drop_derived: bool,
    /// These options select animations, and control their keyframes.
    pub animation: AnimationOptions,
    /// These options set the precision of vertex attributes.
    pub quantization: Quantization,
    /// These options control how images are resized, encoded and stored.
    pub textures: TextureOptions,
    /// These options control the compression of geometry and keyframes.
    pub compression: Compression,
    /// The effort trades time for a smaller file.
    pub effort: Effort,
    /// This flag drops unknown extensions, so that the objects they may refer to can be optimized.
    pub drop_unknown: bool,
    /// These options ask for the smallest output that keeps a look.
    pub look: LookOptions,
    /// The budget is in bytes. If the output's files do not fit, a search finds the best look that does, and the run
    /// fails if there is none. The files of coarser levels do not count.
    pub size_budget: Option<u64>,
    /// These options control what is measured and verified in the output.
    pub checks: Checks,
}

impl Options {
    /// Returns whether skinned positions stay floats. If no viewer is named, they do in any file that Blender can read.
    pub(crate) fn has_floats_in_skins(&self) -> bool {
        let needs_no_decoder = self.compression.level == Level::Off || self.compression.fallback;
        let is_needed =
            if self.viewers.is_empty() { needs_no_decoder } else { self.viewers.have(Limitation::QuantizedSkins) };
        is_needed && self.quantization.position_format != PositionFormat::Normalized
    }

    /// Returns whether attributes may have the types of `KHR_mesh_quantization`.
    pub(crate) fn allows_integer_attributes(&self) -> bool {
        self.quantization.enabled && self.viewers.load(QUANTIZATION)
    }

    /// Returns the settings of the Draco encoder, if it is in use.
    pub(crate) fn draco(&self) -> Option<Draco> {
        let mut draco = Draco::default();
        draco.skips_uncommon_attributes = self.viewers.have(Limitation::UncommonAttributesInDraco);
        // Other predictions win on small and faceted meshes, and hardly ever on a large and smooth one.
        draco.max_searched_triangles = if self.effort == Effort::Max { usize::MAX } else { 1 << 15 };
        let is_affected = self.viewers.is_empty() || self.viewers.have(Limitation::CoarseNormalsInDraco);
        draco.min_normal_bits = if is_affected { self.quantization.normal_bits.unwrap_or(8).min(8) } else { 0 };
        self.compression.draco.then_some(draco)
    }

    /// Returns whether Draco compresses a geometry, whose attributes are then rounded floats.
    pub(crate) fn uses_draco_for(&self, geometry: &Geometry) -> bool {
        self.draco().is_some_and(|draco| draco.suits(geometry))
    }
}

/// The amount of time that may be spent on a smaller file. It does not affect precision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Effort {
    /// Encodings are chosen by heuristics.
    #[default]
    Normal,
    /// More orders and encodings are tried, also in large scenes, and the smallest after brotli is kept. KTX2 gets a
    /// wider search.
    Max,
}

/// The names and data that are kept although they do not affect rendering.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Keep {
    /// This flag keeps named nodes with their transforms, and the names of meshes, skins and cameras.
    pub named_nodes: bool,
    /// This flag keeps named materials, and the names of textures, samplers and images.
    pub named_materials: bool,
    /// Objects of any kind are kept if their name matches one of these patterns.
    pub names: Vec<Pattern>,
    /// This flag keeps extras, and the objects that have them.
    pub extras: bool,
    /// This flag keeps vertex attributes that no material uses.
    pub attributes: bool,
    /// This flag keeps every node, mesh and material, with its index and its name.
    pub scene: bool,
    /// This flag keeps every vertex and keyframe bit for bit, even invalid ones. Options that change meshes, such as
    /// simplification, are then errors.
    pub data: bool,
    /// This flag keeps invalid data that cannot be repaired without loss, which is otherwise an error.
    pub invalid: bool,
}

/// The options for a mesh that several nodes draw. By default it is stored once, and has a draw call for each node.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Copies {
    /// This flag joins the copies into one mesh, and allows blended primitives to be joined.
    pub merge: bool,
    /// This flag draws the copies with `EXT_mesh_gpu_instancing`. It takes precedence over `merge`.
    pub instance: bool,
    /// This flag moves the transforms of static meshes into their vertices, even where that saves no draw call.
    pub apply_transforms: bool,
}

/// The options for animations. A precision that is not given follows from how far an error would move the model.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AnimationOptions {
    /// If there are any patterns, only the animations whose names match one are kept.
    pub clips: Vec<Pattern>,
    /// This flag writes each animation to its own file, which holds the nodes and none of the meshes.
    pub clip_files: bool,
    /// This flag keeps channels that only repeat the rest pose.
    pub keep_constant: bool,
    /// This chooses which keyframes are stored.
    pub keys: Keys,
    /// Translations keep this many bits of their mantissa, from 1 to 24.
    pub translation_bits: Option<u32>,
    /// Each component of a rotation has this many bits, from 4 to 16.
    pub rotation_bits: Option<u32>,
    /// Scales keep this many bits of their mantissa, from 1 to 24.
    pub scale_bits: Option<u32>,
}

/// The choice of which keyframes of a channel are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keys {
    /// The channel has either a subset of the source's keyframes or evenly spaced ones, whichever is smaller within the
    /// tolerance.
    #[default]
    Smallest,
    /// The channel has a subset of the source's keyframes, and is never resampled.
    AtSourceTimes,
    /// A linear channel is resampled at this rate, from 1 to 100, if that preserves its motion.
    PerSecond(u32),
    /// Every channel keeps all its keyframes.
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

/// This prints only the glob, since the cache's keys include the debug form of the options.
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

/// The options for welding, ordering and generated attributes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MeshOptions {
    /// Vertices are welded if they are at most this far apart, in the units of their mesh.
    pub weld_tolerance: Option<f32>,
    /// Triangles are ordered for a first-in, first-out cache of this many vertices, from 3 to 1024.
    pub fifo_size: Option<usize>,
    /// Triangles are ordered for less overdraw, with up to this many times the vertex cache misses.
    pub overdraw_threshold: Option<f32>,
    /// This flag writes triangle strips, which are joined by degenerate triangles.
    pub strips: bool,
    /// This flag interleaves the attributes of each vertex.
    pub interleave: bool,
    /// Missing normals are generated, with sharp edges where faces meet at more than this many degrees.
    pub crease_angle: Option<f32>,
    /// This flag generates MikkTSpace tangents where a material uses them, replacing any that exist.
    pub tangents: bool,
    /// These rules override the options for meshes that they match. A later rule wins.
    pub rules: Vec<MeshRule>,
}

/// The precision of vertex attributes. Each number of bits must be from 1 to 16.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quantization {
    /// If this is false, attributes are stored as floats unless core glTF allows their type.
    pub enabled: bool,
    /// This flag asks for quantization even where the output format has none by default, as VRM does. A precision
    /// that differs from the default asks for it too, and so does compression.
    pub explicit: bool,
    /// Positions have this many bits along the longest side of the scene. The default is 14, or more for meshes that
    /// need it.
    pub position_bits: Option<u32>,
    /// UVs have this many bits across the UV range of their material. The default is 12, or more where a UV would move
    /// by a texel.
    pub uv_bits: Option<u32>,
    /// Normals have this many bits, and so do tangents, up to 8. The default is 8.
    pub normal_bits: Option<u32>,
    /// Vertex colours have this many bits. The default is 8, or more for dark colours.
    pub color_bits: Option<u32>,
    /// Positions are stored in this type.
    pub position_format: PositionFormat,
    /// This flag stores UVs as rounded floats, which need no texture transform.
    pub float_uvs: bool,
    /// This flag stores normals as rounded floats.
    pub float_normals: bool,
}

impl Quantization {
    /// Returns whether `-vpi` or `-vpn` asks for integers, which are otherwise only the default.
    fn asks_for_integer_positions(&self) -> bool {
        self.enabled && (self.position_format == PositionFormat::Normalized || self.explicit && !self.is_customized())
    }

    /// Returns whether any precision or type differs from its default.
    fn is_customized(&self) -> bool {
        *self != Self { enabled: self.enabled, explicit: self.explicit, ..Self::default() }
    }
}

impl Default for Quantization {
    fn default() -> Self {
        Self {
            enabled: true,
            explicit: false,
            position_bits: None,
            uv_bits: None,
            normal_bits: None,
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
    /// Positions are integers, which the node's transform dequantizes.
    Integer,
    /// Positions are normalized integers, which the node's transform dequantizes.
    Normalized,
    /// Positions are rounded floats, which need no transform.
    Float,
}

/// The options for the compression of geometry and keyframes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compression {
    /// The level decides whether data is compressed, and how much.
    pub level: Level,
    /// A viewer has to support this extension.
    pub extension: Meshopt,
    /// This flag also writes an uncompressed `.fallback.bin`, which makes the extension optional.
    pub fallback: bool,
    /// This flag compresses triangles with `KHR_draco_mesh_compression`. The other fields then apply to all other data.
    pub draco: bool,
}

/// The level of meshopt compression.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// [`Options::resolve`] chooses the level. It is [`Level::Off`] for VRM, with Draco and without quantization,
    /// unless an extension or a fallback is chosen, and otherwise [`Level::Basic`]. Viewers get the highest that they load.
    #[default]
    Auto,
    /// Buffer views are not compressed.
    Off,
    /// Data is ordered for the GPU, and then compressed.
    Basic,
    /// Data is ordered for compression, and passes through the codecs' lossy filters.
    High,
}

impl Compression {
    /// Returns whether the extension or the fallback is set, either of which asks for compression.
    fn is_customized(&self) -> bool {
        self.fallback || self.extension != Meshopt::default()
    }

    /// Returns whether streams should be stored through `filter`, although that costs a little precision.
    pub(crate) fn wants(&self, filter: Filter) -> bool {
        self.level == Level::High && self.extension.allows(filter)
    }
}

/// The additional index lists that each triangle primitive gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExtraIndices {
    /// The shadow list ignores the seams of attributes that a depth pass does not read.
    pub shadow: bool,
    /// The adjacency list has six indices for each triangle, for geometry shaders.
    pub adjacency: bool,
    /// The tessellation list has twelve indices for each triangle, for tessellating without cracks.
    pub tessellation: bool,
    /// In the provoking list, the first index of each triangle is its number, for visibility buffers.
    pub provoking: bool,
}

/// The limits on what a model may read. By default it reads only inside its own folder, and never a hidden file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// The model may read only inside this folder, even through symlinks. This does not restrict a
    /// [`Resolver`](gltfpack_document::Resolver) of your own.
    pub root: Option<PathBuf>,
    /// This is the folder that was searched for the model. Without a `root`, the model may read all of it.
    pub input_folder: Option<PathBuf>,
    /// This folder holds all inputs of the run. It grants no access, but the `root` that an error suggests includes it.
    pub common_folder: Option<PathBuf>,
    /// These limits apply to the sizes in the input. The limit on growth also applies to merging copies.
    pub limits: Limits,
}

/// The measurements that are made of an output.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Checks {
    /// This flag reads the output back and compares it with its source. If that fails, nothing is written.
    pub verify: bool,
    /// Verification accepts surfaces up to this far apart, as a ratio of the model's diagonal. The default is that of a
    /// comparison, plus the loss that the options ask for.
    pub max_distance: Option<f64>,
    /// Verification accepts rendered pictures with at least this PSNR, in decibels. The default is that of a
    /// comparison, less the loss that the options ask for.
    pub min_psnr: Option<f64>,
    /// This flag adds pictures of the source and the output to the report.
    pub pictures: bool,
    /// This flag adds the size of the output after brotli to the report.
    pub brotli: bool,
}
