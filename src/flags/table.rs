//! Every flag, once. Those of the larger topics are in files of their own.

use gltfpack_core::order::{DEFAULT_FIFO_SIZE, DEFAULT_OVERDRAW_THRESHOLD};
use gltfpack_pipeline::{Effort, Keys, Level, Meshopt, PositionFormat};

use super::engines::ENGINES;
use super::flag::Takes::{Optional, Value};
use super::flag::{Flag, option, switch};
use super::meshlets::MESHLETS;
use super::running::{BATCH, CHECKS, FILES, RUNNING, STRANGERS};
use super::settings::Floats;
use super::simplify::SIMPLIFICATION;
use super::textures::TEXTURES;

pub(super) static TOPICS: &[(&str, &[Flag])] = &[
    ("Files", FILES),
    ("Compression", COMPRESSION),
    ("Vertex precision", PRECISION),
    ("Textures (C is color, normal or attrib, or several with commas; all if left out)", TEXTURES),
    ("Meshes", MESHES),
    ("Simplification", SIMPLIFICATION),
    ("Meshlets", MESHLETS),
    ("Strips, further indices and opacity maps", ENGINES),
    ("Scene", SCENE),
    ("Animation", ANIMATION),
    ("Folders", BATCH),
    ("Checks", CHECKS),
    ("Files from strangers", STRANGERS),
    ("Running", RUNNING),
];

/// Each with its purpose and the flags that it stands for.
pub(super) static PRESETS: [(&str, (&str, &str)); 5] = [
    ("web", ("for a web page", "-cc -kn -km -ke -tc -tu normal -tl 2048")),
    ("full", ("every stage", "-cc --simplify-to-error --meshlets -tc -tu normal")),
    ("gltfpack", ("gltfpack's defaults, without its damage", "--no-compress")),
    ("plain", ("undo packing, for editors", "--no-compress -noq --keep-scene --keep-keys -ke -kv --unpack-textures")),
    ("lossless", ("compress, and change no value", "-c -noq --keep-scene --keep-keys --keep-data -ke -kv")),
];

pub(super) fn flags() -> impl Iterator<Item = &'static Flag> {
    TOPICS.iter().flat_map(|(_, flags)| *flags)
}

pub(super) fn find(word: &str) -> Option<&'static Flag> {
    match word.strip_prefix("--") {
        Some(long) => flags().find(|flag| flag.long == long),
        None => flags().find(|flag| !flag.short.is_empty() && word.strip_prefix('-') == Some(flag.short)),
    }
}

const COMPRESSION: &[Flag] = &[
    switch("c", "compress", "write EXT_meshopt_compression (the default)", |to| to.compress(Level::Basic)),
    switch("cc", "compress-more", "also order and filter data for size", |to| to.compress(Level::High)),
    switch("cz", "compress-most", "-cc with KHR_meshopt_compression, which needs a recent decoder", |to| {
        to.compress_with(Meshopt::Khr, Level::High);
    }),
    switch("cf", "compress-fallback", "also write a .fallback.bin for loaders without a decoder", |to| {
        to.options.compression.fallback = true;
        to.compress(Level::Basic);
    }),
    option("ce", "compress-extension", Value("ext|khr"), "which meshopt extension to write", |to, value| {
        value
            .one_of(&[("ext", Meshopt::Ext), ("khr", Meshopt::Khr)])
            .map(|choice| to.compress_with(choice, Level::Basic))
    }),
    option(
        "",
        "effort",
        Value("normal|max"),
        "max takes longer, for less after brotli and better KTX2",
        |to, value| {
            value.one_of(&[("normal", Effort::Normal), ("max", Effort::Max)]).map(|choice| to.options.effort = choice)
        },
    ),
    switch("", "no-compress", "quantize, but need no decoder", |to| to.level = Some(Level::Off)),
    switch("noq", "no-quantize", "keep floats; without a -c flag, add no geometry extension", |to| {
        to.floats = Floats::Asked
    }),
];

const PRECISION: &[Flag] = &[
    option("vp", "position-bits", Value("N"), "1 to 16 (default: 14, and more where a part needs it)", |to, value| {
        value.clamped(1..=16).map(|bits| to.precision().position_bits = Some(bits))
    }),
    option("vt", "uv-bits", Value("N"), "1 to 16 (default: 12, and more where a texel needs it)", |to, value| {
        value.clamped(1..=16).map(|bits| to.precision().uv_bits = Some(bits))
    }),
    option("vn", "normal-bits", Value("N"), "1 to 16, and up to 8 for tangents (default: 8)", |to, value| {
        value.clamped(1..=16).map(|bits| to.precision().normal_bits = bits)
    }),
    option("vc", "color-bits", Value("N"), "1 to 16 (default: 8, and more for dark colours)", |to, value| {
        value.clamped(1..=16).map(|bits| to.precision().color_bits = Some(bits))
    }),
    switch("vpi", "integer-positions", "store positions as integers (the default)", |to| {
        to.precision().position_format = PositionFormat::Integer;
    }),
    switch("vpn", "normalized-positions", "store positions as normalized integers", |to| {
        to.precision().position_format = PositionFormat::Normalized;
    }),
    switch("vpf", "float-positions", "store positions as rounded floats, which need no transform", |to| {
        to.precision().position_format = PositionFormat::Float;
    }),
    switch("vtf", "float-uvs", "store UVs as rounded floats, which need no transform", |to| {
        to.precision().float_uvs = true
    }),
    switch("vnf", "float-normals", "store normals as rounded floats", |to| to.precision().float_normals = true),
];

const MESHES: &[Flag] = &[
    switch("vi", "interleave", "store the attributes of a vertex side by side (larger)", |to| {
        to.options.mesh.interleave = true
    }),
    switch("kv", "keep-attributes", "keep attributes that no material needs", |to| to.options.keep.attributes = true),
    option(
        "gn",
        "generate-normals",
        Value("A"),
        "add missing normals, sharp where faces turn over A degrees",
        |to, value| value.up_to(180.0).map(|angle| to.editing().mesh.crease_angle = Some(angle)),
    ),
    switch("gt", "generate-tangents", "make MikkTSpace tangents where a material reads them", |to| {
        to.editing().mesh.tangents = true
    }),
    option("", "weld-tolerance", Value("D"), "join vertices up to D apart, in the units of their mesh", |to, value| {
        value.at_least(0.0).map(|distance| to.editing().mesh.weld_tolerance = Some(distance))
    }),
    option("", "overdraw", Optional("T"), "reduce overdraw at up to T times the cache misses (1.05)", |to, value| {
        let threshold = if value.is_absent() { Ok(DEFAULT_OVERDRAW_THRESHOLD) } else { value.at_least(1.0) };
        threshold.map(|threshold| to.editing().mesh.overdraw_threshold = Some(threshold))
    }),
    option("", "fifo", Optional("N"), "order triangles for a FIFO cache of N vertices (16)", |to, value| {
        let size =
            if value.is_absent() { Ok(DEFAULT_FIFO_SIZE) } else { value.clamped(3..=1024).map(|size| size as usize) };
        size.map(|size| to.editing().mesh.fifo_size = Some(size))
    }),
];

const SCENE: &[Flag] = &[
    switch("kn", "keep-named-nodes", "keep named nodes with their frames, and the names of meshes", |to| {
        to.options.keep.named_nodes = true;
    }),
    switch("km", "keep-named-materials", "keep named materials, and the names of textures and images", |to| {
        to.options.keep.named_materials = true;
    }),
    switch("ke", "keep-extras", "keep extras, and the objects that have them", |to| to.options.keep.extras = true),
    option("", "keep", Value("GLOB"), "keep the objects whose name matches; can be repeated", |to, value| {
        value.parsed().map(|pattern| to.options.keep.names.push(pattern))
    })
    .repeating(),
    switch("", "keep-scene", "keep every node, mesh and material, with its name", |to| to.options.keep.scene = true),
    switch("", "keep-data", "keep every vertex and key bit for bit: no welding, ordering, rounding or repair", |to| {
        to.options.keep.data = true
    }),
    switch("", "keep-invalid", "pass through what glTF forbids and no repair removes without a loss", |to| {
        to.options.keep.invalid = true
    }),
    switch("mm", "merge-copies", "bake the copies of a mesh and join them: fewer calls, more bytes", |to| {
        to.copies().merge = true
    }),
    switch("mi", "instance-copies", "draw the copies of a mesh with EXT_mesh_gpu_instancing", |to| {
        to.copies().instance = true
    }),
    switch("", "drop-unknown", "drop unknown extensions, and optimize what they held in place", |to| {
        to.options.drop_unknown = true
    }),
];

const ANIMATION: &[Flag] = &[
    option("", "animations", Value("GLOB"), "keep only the clips whose name matches; can be repeated", |to, value| {
        value.parsed().map(|pattern| to.options.animation.clips.push(pattern))
    })
    .repeating(),
    option("at", "translation-bits", Value("N"), "1 to 24 (default: what the model's size needs)", |to, value| {
        value.clamped(1..=24).map(|bits| to.editing().animation.translation_bits = Some(bits))
    }),
    option("ar", "rotation-bits", Value("N"), "4 to 16 (default: what each node's reach needs)", |to, value| {
        value.clamped(4..=16).map(|bits| to.editing().animation.rotation_bits = Some(bits))
    }),
    option("as", "scale-bits", Value("N"), "1 to 24 (default: what each node's reach needs)", |to, value| {
        value.clamped(1..=24).map(|bits| to.editing().animation.scale_bits = Some(bits))
    }),
    option("af", "frame-rate", Value("N"), "resample at 1 to 100 keys a second; 0 adds no new times", |to, value| {
        let keys = |rate: u32| if rate == 0 { Keys::AtSourceTimes } else { Keys::PerSecond(rate) };
        value.clamped(0..=100).map(|rate| to.editing().animation.keys = keys(rate))
    }),
    switch("ac", "keep-constant", "keep tracks that only repeat the rest pose", |to| {
        to.options.animation.keep_constant = true
    }),
    switch("", "keep-keys", "keep every track and every key", |to| to.options.animation.keys = Keys::All),
];
