//! Passes over images.
//!
//! Images are planned first, while the names that rules and errors need are still there. The plan tags each texture
//! and takes the bytes along, so it is encoded beside the other passes and installed when they are done.

mod decoded;
mod describe;
mod fold;
mod inspect;
mod install;
mod islands;
mod job;
mod options;
mod palette;
mod plan;
mod repair;
mod sampling;
mod schedule;
mod swatches;
mod uses;

use gltfpack_document::{Document, Result};

pub(crate) use decoded::{Decoded, decode_slots};
pub(crate) use describe::images as describe_images;
pub(crate) use inspect::check_sides;
pub use options::{TextureOptions, TextureRule, TextureSettings};
pub(crate) use palette::merge_flat_materials;
pub(crate) use sampling::Sampling;

use crate::{Options, Packer, Report, scene};
pub(crate) use install::Results;
use plan::Plan;
use schedule::Scheduler;

/// Checks the images that materials use, folds those of one colour, and plans the rest. None if nothing is to change.
pub(crate) fn plan<'a>(
    document: &mut Document,
    options: &Options,
    packer: &'a Packer,
    report: &mut Report,
) -> Result<Option<Plan<'a>>> {
    repair::containers(document, &options.textures, report);
    if !options.textures.may_change_images() && document.images.iter().all(|image| inspect::flaw(image).is_none()) {
        return Ok(None);
    }
    let reached = scene::reached(document);
    let mut uses = uses::survey(document, &reached, &options.textures, report);
    let mut scheduler = Scheduler::new(document, packer);
    let contents = inspect::images(document, &reached, &mut uses, &mut scheduler, &options.textures, report)?;
    fold::single_colors(document, &mut uses, &contents, &options.keep, report);
    Plan::new(document, &uses, &contents, scheduler, options, report)
}

/// Installs what a plan came to, and describes the output's images.
pub(crate) fn finish(document: &mut Document, results: Results, options: &TextureOptions, report: &mut Report) {
    results.install(document, report);
    if options.describe {
        report.images = describe_images(document, &results);
    }
}
