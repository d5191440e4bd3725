//! Stores a model in the ways that the named viewers load, without changing how it looks.

mod instances;
mod texture_transforms;

use std::collections::BTreeSet;

use gltfpack_document::extensions::{self, INSTANCING, TEXTURE_TRANSFORM};
use gltfpack_document::{Document, Id, ImageFormat, Instances, Result, Stream};
use gltfpack_texture::Codec;

use crate::options::{Limitation, describe_lack};
use crate::passes::quantize::with_exponent;
use crate::{Options, Report};

/// Integer keyframes become multiples of two to this power, which is as fine as their 16 bits.
const KEYFRAME_EXPONENT: i32 = -15;

/// Replaces instances and texture transforms where a viewer lacks them. Later passes then optimize what replaces them.
pub(crate) fn replace_unsupported(document: &mut Document, options: &Options, report: &mut Report) -> Result<()> {
    let viewers = &options.viewers;
    if !viewers.load(INSTANCING) {
        instances::expand(document, options.reading.limits.max_growth, report)?;
    }
    let formats = [
        (ImageFormat::Jpeg, Codec::Jpeg, "JPEG"),
        (ImageFormat::Webp, Codec::Webp, "WebP"),
        (ImageFormat::Ktx2, Codec::Etc1s, "KTX2"),
    ];
    for (format, codec, name) in formats {
        let is_used = || document.images.iter().any(|image| image.format() == Some(format));
        if let Some(viewer) = viewers.lacking_codec(codec).filter(|_| is_used() && !options.textures.fallback) {
            let message = format_args!(
                "{} reads no {name} by default, so those images are converted, and may grow",
                viewer.title()
            );
            report.notes.add("images-converted", message);
        }
    }
    if !viewers.load(TEXTURE_TRANSFORM) || viewers.have(Limitation::TextureTransforms) {
        texture_transforms::bake(document, report);
    }
    Ok(())
}

/// Gives an optimized document the types, the default scene and the required extensions that the viewers accept.
pub(crate) fn finish(document: &mut Document, options: &Options, report: &mut Report) {
    let viewers = &options.viewers;
    if viewers.is_empty() {
        return;
    }
    // Some viewers show nothing without a default scene.
    document.scene = document.scene.or((!document.scenes.is_empty()).then_some(Id::new(0)));
    if viewers.have(Limitation::IntegerKeyframes) {
        let samplers = document.animations.iter_mut().flat_map(|animation| &mut animation.samplers);
        samplers.for_each(|sampler| store_as_floats(&mut sampler.values));
    }
    if viewers.have(Limitation::IntegerInstances) {
        let instances = document.nodes.iter_mut().filter_map(|node| node.instances.as_mut());
        instances.filter_map(|all| all.attributes.get_mut(Instances::ROTATION)).for_each(store_as_floats);
    }
    if viewers.have(Limitation::SparseAccessors) {
        let streams = document.primitives_mut().flat_map(|primitive| primitive.geometry.streams_mut());
        streams.for_each(|(_, stream)| stream.sparse = false);
    }
    make_optional(document, options, report);
}

fn store_as_floats(stream: &mut Stream) {
    if stream.format().normalized {
        stream.set(with_exponent(stream, KEYFRAME_EXPONENT));
    }
}

/// Stops requiring the known extensions that a viewer lacks, so that it loads the rest of the model.
fn make_optional(document: &mut Document, options: &Options, report: &mut Report) {
    let mut used = BTreeSet::new();
    // Without the format of its images, a texture would have nothing to show.
    document.visit_extensions(|_, name, _| {
        used.extend(extensions::find(name).filter(|row| row.image_format.is_none()).map(|row| row.name))
    });
    let mut ignored = Vec::new();
    for name in used {
        let Some(viewer) = options.viewers.lacking(name) else { continue };
        if document.required.remove(name) {
            let reason = describe_lack(viewer, name);
            report
                .warnings
                .add("no-longer-required", format_args!("{reason}, which the source requires; it is now optional"));
        } else if extensions::find(name).is_some_and(|row| row.is_for_materials()) {
            ignored.push(name);
        }
    }
    if !ignored.is_empty() {
        report.notes.add(
            "ignored-by-viewer",
            format_args!("kept {}, which not every viewer of --for draws", ignored.join(", ")),
        );
    }
}
