#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod asset;
mod attributes;
mod bindings;
mod bvh;
mod comparison;
mod distance;
mod extension_values;
mod gallery;
mod images;
mod instance;
mod inventory;
mod layers;
mod look;
mod lost;
mod material;
mod measure;
mod memory;
mod model;

mod parallel;
mod pose;
mod primitive;
mod raster;
mod raw_json;
mod render;
mod requirements;
mod shading;
mod splats;
mod visible_points;
mod world;

use gltfpack_document::{Document, Result, Source};

pub use asset::Asset;
pub use comparison::{Comparison, Details, Limits, Measure, Motion, Tally};
pub use gallery::Picture;
pub use look::{Distortion, ErrorMap, ImageFile, ImageProbe, Look, Sensitivity, Studio};
pub use lost::Lost;
pub use memory::Plan;

use images::MEASURED_SIDE;
use measure::ScenePair;
use model::Model;

/// Measures `after` against `before`, with no limit on memory.
///
/// If a `gallery` is given, pictures of the default scene are added to it.
///
/// # Errors
/// Returns an error if a picture cannot be encoded.
pub fn compare(before: &Document, after: &Document, gallery: Option<&mut Vec<Picture>>) -> Result<Comparison> {
    let file = Source::from(Vec::new());
    let resolver = |_: &str| Err(std::io::ErrorKind::NotFound.into());
    let assets = [before, after].map(|document| Asset { document, file: &file, resolver: &resolver });
    compare_assets(assets, Plan::new([before, after], u64::MAX)?.for_gallery(), gallery)
}

/// Measures the second asset against the first, within the memory of a `plan`.
///
/// Unlike [`compare`], this also checks what only the files show, such as their declared extensions.
///
/// # Errors
/// Returns an error if a picture cannot be encoded.
pub fn compare_assets(assets: [Asset; 2], plan: Plan, gallery: Option<&mut Vec<Picture>>) -> Result<Comparison> {
    let mut comparison = compare_scenes(assets.map(|asset| asset.document), plan, gallery)?;
    asset::add_losses(&mut comparison, assets);
    Ok(comparison)
}

fn compare_scenes(documents: [&Document; 2], plan: Plan, gallery: Option<&mut Vec<Picture>>) -> Result<Comparison> {
    let [before, _] = documents;
    let default_scene = before.scene.map_or(0, |scene| scene.index());
    let mut images = images::decode(documents, MEASURED_SIDE, plan.images);
    let mut comparison = Comparison::default();
    let models = Model::pair(documents, &images);
    for scene in 0..before.scenes.len().max(1) {
        let pair = ScenePair::new(models.each_ref(), scene);
        let (measure, details) = pair.measure_at_rest();
        comparison.rest = comparison.rest.worst(measure);
        comparison.details = comparison.details.merged(details);
        comparison.add_motion(pair.measure_animations(plan.clips));
        let diagonal = pair.diagonal();
        if diagonal > 0.0 {
            comparison.mesh_size = comparison.mesh_size.max(pair.mesh_size() / diagonal);
        }
        if scene == default_scene {
            comparison.diagonal = diagonal;
        }
    }
    // The gallery builds its own models and may decode finer images. The plan has room for only one set of each.
    drop(models);
    if let Some(gallery) = gallery {
        if plan.gallery_side > MEASURED_SIDE {
            images.clear();
            images = images::decode(documents, plan.gallery_side, plan.images);
        }
        gallery.extend(gallery::draw(documents, &images, default_scene)?);
    }
    Ok(comparison)
}
