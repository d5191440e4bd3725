//! Selecting the options that apply to a header.

use gltfpack_document::Meshopt;

use super::meshlets::clamp_limits;
use crate::{Keep, Keys, Level, MeshletKind, Options, Quantization, Report, TextureSettings};

/// Returns the options that apply to a header, and adds a note that lists the others.
pub(super) fn applicable(options: &Options, report: &mut Report) -> Options {
    let ignored: Vec<&str> =
        ignored_options(options).into_iter().filter_map(|(is_set, flags)| is_set.then_some(flags)).collect();
    if !ignored.is_empty() {
        report.notes.add("header-options", format_args!("a header has no use for {}", ignored.join(", ")));
    }
    let mut applicable = options.clone();
    applicable.keep = Keep::default();
    applicable.copies = Default::default();
    applicable.quantization.enabled = false;
    applicable.mesh.tangents = false;
    applicable
}

/// Returns, for each group of options that a header ignores, whether it is set and its name in the note.
fn ignored_options(options: &Options) -> Vec<(bool, &'static str)> {
    let Options { keep, copies, mesh, animation, quantization, textures, compression, .. } = options;
    let Keep { named_nodes, named_materials, names, extras, attributes, scene, data, invalid } = keep;
    let keeps =
        [named_nodes, named_materials, extras, attributes, scene, data, invalid].contains(&&true) || !names.is_empty();
    let compresses = compression.level == Level::High || compression.extension != Meshopt::default();
    let bits = [animation.translation_bits, animation.rotation_bits, animation.scale_bits];
    let animates = !animation.clips.is_empty() || animation.keep_constant || animation.keys != Keys::default();
    let classes = [textures.color, textures.normal, textures.attrib];
    let sizing = |class: &TextureSettings| (class.resize, class.flip);
    let has_own_size = |class| ![sizing(&textures.color), Default::default()].contains(&sizing(class));
    let meshlets = options.meshlets.clone().unwrap_or_default();
    vec![
        (compresses || compression.fallback, "compression"),
        (*quantization != Quantization::default(), "precision flags"),
        (classes.iter().any(|class| class.codec.is_some() || class.quality.is_some()), "texture codecs"),
        (classes.iter().any(has_own_size), "the sizes of normal and attrib textures"),
        (textures.fallback, "--texture-fallback"),
        (textures.link_files, "-tr"),
        (textures.folder.is_some(), "--texture-dir"),
        (meshlets.kind != MeshletKind::Raster, "meshlet kinds other than raster"),
        (meshlets.limits.is_some_and(|limits| clamp_limits(limits) != limits), "meshlet limits over 128,255"),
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
