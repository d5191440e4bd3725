//! The options that follow from the viewers, and those that contradict them.

use gltfpack_document::extensions::{DRACO, INSTANCING, LOD, MESHOPT_EXT, QUANTIZATION, UNLIT};
use gltfpack_texture::Codec;

use super::{Viewer, describe_lack, extension_of};
use crate::options::{Level, Options, PositionFormat, ReadableImages};

/// Chooses the smallest storage that all viewers load, for the options that are still open.
pub(in crate::options) fn choose_storage(options: &mut Options) {
    let viewers = &options.viewers;
    if options.compression.level == Level::Auto && !options.compression.is_customized() {
        let is_lossy = options.quantization.enabled;
        // With both, Draco holds the triangles, and meshopt holds keyframes, morph targets, lines and points.
        options.compression.draco |= viewers.load(DRACO) && is_lossy && options.draco_obstacle().is_none();
        options.compression.level = match viewers.load(MESHOPT_EXT) {
            true if is_lossy => Level::High,
            true => Level::Basic,
            false => Level::Off,
        };
    }
    if !viewers.load(QUANTIZATION) && options.quantization.enabled {
        options.quantization.position_format = PositionFormat::Float;
        options.quantization.float_uvs = true;
        options.quantization.float_normals = true;
    }
    let [jpeg, webp, ktx2] =
        [Codec::Jpeg, Codec::Webp, Codec::Etc1s].map(|codec| viewers.lacking_codec(codec).is_none());
    options.textures.readable = ReadableImages { jpeg, webp, ktx2 };
}

/// Returns the message for the first option that asks for something which a viewer does not load.
pub(in crate::options) fn conflict(options: &Options) -> Option<String> {
    let Options { viewers, compression, simplify, .. } = options;
    let needs_meshopt = !compression.fallback
        && (compression.level > Level::Off || compression.level == Level::Auto && compression.is_customized());
    let requests = [
        (needs_meshopt, "meshopt compression (-c, -cc, -cz or -ce)", compression.extension.name()),
        (compression.draco, "--draco", DRACO),
        (options.quantization.asks_for_integer_positions(), "-vpi or -vpn", QUANTIZATION),
        (options.copies.instance, "-mi", INSTANCING),
        (!simplify.levels.is_empty() && !simplify.level_files, "--lods without --lod-files", LOD),
        (options.edits.unlit, "--unlit", UNLIT),
    ];
    let message =
        |flag: &str, viewer: Viewer, reason: String| format!("{flag} contradicts --for {}: {reason}", viewer.name());
    let of_extension = requests.into_iter().filter(|(is_given, ..)| *is_given).find_map(|(_, flag, extension)| {
        viewers.lacking(extension).map(|viewer| message(flag, viewer, describe_lack(viewer, extension)))
    });
    // A fallback makes the extension of an image optional.
    let mut codecs = options.textures.codecs().filter(|codec| codec.is_plain() || !options.textures.fallback);
    of_extension.or_else(|| {
        codecs.find_map(|codec| {
            let viewer = viewers.lacking_codec(codec)?;
            let without_decoder = || format!("{} has no JPEG decoder by default", viewer.title());
            let reason = extension_of(codec).map_or_else(without_decoder, |extension| describe_lack(viewer, extension));
            Some(message(&format!("the texture format {}", codec.name()), viewer, reason))
        })
    })
}
