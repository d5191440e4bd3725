//! The rows for presets, compression and vertex precision.

use serde_json::Value as Json;

use super::Takes::Required;
use super::{Rows, name_of, option, switch, unless_default};
use crate::options::{Effort, Level, Meshopt, PositionFormat, Preset, Viewer};

const EXTENSIONS: [(&str, Meshopt); 2] = [("ext", Meshopt::Ext), ("khr", Meshopt::Khr)];
const EFFORTS: [(&str, Effort); 2] = [("normal", Effort::Normal), ("max", Effort::Max)];

/// `--for` and `--draco` replace these flags of a preset.
const MESHOPT_FLAGS: &[&str] = &["compress", "compress-more", "compress-most"];

pub(super) const COMPRESSION: Rows = &[
    option(
        "",
        "preset",
        Required("NAME"),
        "Start from web, product, full, gltfpack, plain or lossless",
        |to, value| to.apply_preset(Preset::parse(value)?),
        |_| Json::Null,
    )
    .choices(|| Preset::ALL.map(Preset::name).to_vec())
    .common(),
    option(
        "",
        "for",
        Required("VIEWERS"),
        "Write what viewers load with no set-up, such as three,blender or any",
        |to, value| {
            let viewers = value.some_of(&Viewer::ALL.map(|viewer| (viewer.name(), viewer)))?;
            let options = to.replacing_preset_compression();
            options.viewers = options.viewers.iter().chain(viewers).collect();
            Ok(())
        },
        |from| from.viewers.iter().map(Viewer::name).collect(),
    )
    .repeats()
    .choices(|| Viewer::ALL.map(Viewer::name).to_vec())
    .overrides(MESHOPT_FLAGS)
    .common(),
    switch(
        "",
        "draco",
        "Write KHR_draco_mesh_compression, and meshopt only if a -c flag asks",
        |to| to.replacing_preset_compression().compression.draco = true,
        |from| from.compression.draco,
    )
    .overrides(MESHOPT_FLAGS),
    switch(
        "c",
        "compress",
        "Write EXT_meshopt_compression (the default)",
        |to| to.compress(Level::Basic),
        |from| from.compression.level == Level::Basic,
    )
    .overrides(&["compress-more", "compress-most"]),
    switch(
        "cc",
        "compress-more",
        "Compress more, for the same viewers",
        |to| to.compress(Level::High),
        |from| from.compression.level == Level::High,
    )
    .common(),
    switch(
        "cz",
        "compress-most",
        "As -cc with KHR_meshopt_compression, which needs a recent decoder",
        |to| to.compress_with(Meshopt::Khr, Level::High),
        // The keys of -cc and -ce express this.
        |_| false,
    ),
    switch(
        "cf",
        "compress-fallback",
        "Also write a .fallback.bin for viewers without a decoder",
        |to| {
            to.options.compression.fallback = true;
            to.compress(Level::Basic);
        },
        |from| from.compression.fallback,
    ),
    option(
        "ce",
        "compress-extension",
        Required("ext|khr"),
        "Choose the meshopt extension (default: ext)",
        |to, value| value.one_of(&EXTENSIONS).map(|extension| to.compress_with(extension, Level::Basic)),
        |from| name_of(&EXTENSIONS, unless_default(from.compression.extension, Meshopt::default())),
    ),
    option(
        "",
        "effort",
        Required("normal|max"),
        "With max, take longer for a smaller download and better KTX2",
        |to, value| value.one_of(&EFFORTS).map(|effort| to.options.effort = effort),
        |from| name_of(&EFFORTS, unless_default(from.effort, Effort::default())),
    ),
    switch(
        "",
        "no-compress",
        "Only quantize, so that viewers need no meshopt decoder",
        |to| to.stop_compressing(),
        |from| from.compression.level == Level::Off,
    ),
    switch(
        "noq",
        "no-quantize",
        "Keep floats; without a -c flag, any viewer loads the output",
        |to| to.keep_floats(),
        |from| !from.quantization.enabled,
    ),
];

pub(super) const PRECISION: Rows = &[
    option(
        "vp",
        "position-bits",
        Required("N"),
        "Use 1 to 16 bits (default: 14, or more where a part needs it)",
        |to, value| value.clamped(1..=16).map(|bits| to.precision().position_bits = Some(bits)),
        |from| from.quantization.position_bits.into(),
    ),
    option(
        "vt",
        "uv-bits",
        Required("N"),
        "Use 1 to 16 bits (default: 12, or more where a texture needs it)",
        |to, value| value.clamped(1..=16).map(|bits| to.precision().uv_bits = Some(bits)),
        |from| from.quantization.uv_bits.into(),
    ),
    option(
        "vn",
        "normal-bits",
        Required("N"),
        "Use 1 to 16 bits, and at most 8 for tangents (default: 8)",
        |to, value| value.clamped(1..=16).map(|bits| to.precision().normal_bits = Some(bits)),
        |from| from.quantization.normal_bits.into(),
    ),
    option(
        "vc",
        "color-bits",
        Required("N"),
        "Use 1 to 16 bits (default: 8, or more for dark colours)",
        |to, value| value.clamped(1..=16).map(|bits| to.precision().color_bits = Some(bits)),
        |from| from.quantization.color_bits.into(),
    ),
    switch(
        "vpi",
        "integer-positions",
        "Store positions as integers (the default)",
        |to| to.precision().position_format = PositionFormat::Integer,
        // The key is only needed where no other one asks for quantization.
        |from| from.quantization.explicit && !from.quantization.is_customized(),
    ),
    switch(
        "vpn",
        "normalized-positions",
        "Store positions as normalized integers",
        |to| to.precision().position_format = PositionFormat::Normalized,
        |from| from.quantization.position_format == PositionFormat::Normalized,
    ),
    switch(
        "vpf",
        "float-positions",
        "Store positions as rounded floats, which need no transform",
        |to| to.precision().position_format = PositionFormat::Float,
        |from| from.quantization.position_format == PositionFormat::Float,
    ),
    switch(
        "vtf",
        "float-uvs",
        "Store UVs as rounded floats, which need no transform",
        |to| to.precision().float_uvs = true,
        |from| from.quantization.float_uvs,
    ),
    switch(
        "vnf",
        "float-normals",
        "Store normals as rounded floats",
        |to| to.precision().float_normals = true,
        |from| from.quantization.float_normals,
    ),
];
