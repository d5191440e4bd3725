//! Edits, which change what a model shows. They run before every other pass.

mod clips;
mod lengths;
mod merge;
mod metal_rough;
mod placement;
mod roots;
mod unlit;
mod variant;

use gltfpack_document::extensions::{IOR, SPECULAR, SPECULAR_GLOSSINESS};
use gltfpack_document::{Document, PerObject, Result};

pub use clips::{add_animations, join_animations};
pub use merge::merge;

use crate::passes::{pins, scene};
use crate::{Edits, Options, Report};

/// A model that is combined with others.
pub struct Part {
    /// Errors and warnings use this name, such as the path of a file. Its stem names what is added to the output.
    pub name: String,
    /// The document is the model as it was read.
    pub document: Document,
}

impl Part {
    fn stem(&self) -> String {
        std::path::Path::new(&self.name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// Applies the edits that need no other file, and returns the options without any edits.
///
/// [`optimize`](crate::optimize) does this too. Call it yourself to keep the edited model, as a comparison needs it.
///
/// # Errors
/// If the model has no such variant, has no size to fit, or has an image that is needed and cannot be decoded.
pub fn apply(document: &mut Document, options: &Options, report: &mut Report) -> Result<Options> {
    let Options { edits, viewers, .. } = options;
    if let Some(name) = &edits.variant {
        dropping_released(document, options, report, |document, report| variant::select(document, name, report))?;
    }
    let converts = edits.metal_rough || edits.unlit || options.bake.maps || !viewers.load(SPECULAR_GLOSSINESS);
    if converts && document.materials.iter().any(|material| material.is_specular_glossiness()) {
        let reflection = match !options.bake.maps && viewers.load(SPECULAR) && viewers.load(IOR) {
            _ if edits.unlit => metal_rough::Reflection::Dropped,
            true => metal_rough::Reflection::Extensions,
            false => metal_rough::Reflection::Metalness,
        };
        dropping_released(document, options, report, |document, report| {
            metal_rough::convert(document, reflection, report)
        })?;
    }
    if edits.unlit {
        dropping_released(document, options, report, |document, report| {
            unlit::convert(document, report);
            Ok(())
        })?;
    }
    placement::apply(document, edits, report)?;
    Ok(Options { edits: Edits::default(), ..options.clone() })
}

/// Runs `edit`, and deletes the objects that it leaves without a user. A flag that keeps names would keep them otherwise.
fn dropping_released(
    document: &mut Document,
    options: &Options,
    report: &mut Report,
    edit: impl FnOnce(&mut Document, &mut Report) -> Result<()>,
) -> Result<()> {
    if options.drop_unknown {
        pins::drop_unknown_extensions(document, report);
    }
    document.stable_indices = document.has_unknown_links();
    let before = scene::reached(document);
    edit(document, report)?;
    let after = scene::reached(document);
    let was_reached = |kind, index: u32| before.of(kind).get(index as usize) == Some(&true);
    let keep = PerObject::new(document, |object| after[object] || !was_reached(object.kind, object.index));
    scene::delete_unlinked(document, keep);
    Ok(())
}
