//! What the options can and cannot mean for a header.

use gltfpack_document::Meshopt;

use super::meshlets::within_limits;
use crate::{Keep, Keys, Level, MeshletKind, Options, Quantization, Report, TextureSettings};

/// The options that apply. The others are noted.
pub(super) fn granted(options: &Options, report: &mut Report) -> Options {
    let idle: Vec<&str> = idle(options).into_iter().filter_map(|(is_set, flags)| is_set.then_some(flags)).collect();
    if !idle.is_empty() {
        report.notes.add("header-options", format_args!("a header has no use for {}", idle.join(", ")));
    }
    let mut granted = options.clone();
    (granted.keep, granted.copies) = Default::default();
    granted.quantization.enabled = false;
    granted.mesh.tangents = false;
    granted
}

/// Whether each group of options is set, and what its user knows it by.
fn idle(options: &Options) -> Vec<(bool, &'static str)> {
    let Options { keep, copies, mesh, animation, quantization, textures, compression, .. } = options;
    let Keep { named_nodes, named_materials, names, extras, attributes, scene, data, invalid } = keep;
    let keeps =
        [named_nodes, named_materials, extras, attributes, scene, data, invalid].contains(&&true) || !names.is_empty();
    let compresses = compression.level == Level::High || compression.extension != Meshopt::default();
    let bits = [animation.translation_bits, animation.rotation_bits, animation.scale_bits];
    let animates = !animation.clips.is_empty() || animation.keep_constant || animation.keys != Keys::default();
    let classes = [textures.color, textures.normal, textures.attrib];
    let sizing = |class: &TextureSettings| (class.resize, class.flip);
    let is_apart = |class| ![sizing(&textures.color), Default::default()].contains(&sizing(class));
    let meshlets = options.meshlets.clone().unwrap_or_default();
    vec![
        (compresses || compression.fallback, "compression"),
        (*quantization != Quantization::default(), "precision flags"),
        (classes.iter().any(|class| class.codec.is_some() || class.quality.is_some()), "texture codecs"),
        (classes.iter().any(is_apart), "the sizes of normal and attrib textures"),
        (textures.fallback, "--texture-fallback"),
        (textures.link_files, "-tr"),
        (textures.folder.is_some(), "--texture-dir"),
        (meshlets.kind != MeshletKind::Raster, "other meshlets than raster"),
        (meshlets.limits.is_some_and(|limits| within_limits(limits) != limits), "meshlet limits over 128,255"),
        (keeps, "keep flags"),
        (copies.instance, "-mi"),
        (mesh.interleave, "-vi"),
        (mesh.strips, "--strips"),
        (options.extra_indices != Default::default(), "--extra-indices"),
        (options.opacity_maps.is_some(), "--opacity-maps"),
        (mesh.tangents, "-gt"),
        (mesh.fifo_size.is_some(), "--fifo"),
        (mesh.overdraw_threshold.is_some(), "--overdraw"),
        (animates || bits.iter().any(Option::is_some), "animation flags"),
    ]
}
