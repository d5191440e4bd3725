//! Whether two documents are the same scene, as a viewer would see them.
//!
//! Both are posed and put into the world. Their surfaces are then measured against each other, and drawn by a small
//! rasterizer. It shares no code with the passes that it checks, and gives the same figures for any number of threads.

mod attributes;
mod bindings;
mod distance;
mod gallery;
mod images;
mod layers;
mod light;
mod look;
mod lost;
mod measure;
mod memory;
mod model;
mod outline;
mod part;
mod picture;
mod pose;
mod raster;
mod requirements;
mod shape;
mod tree;
mod values;
mod verdict;
mod world;

use gltfpack_document::{Document, Resolver, Result, Source};
use percent_encoding::percent_decode_str;
use rayon::prelude::*;

pub use gallery::Picture;
pub use lost::Lost;
pub use memory::Plan;
pub use verdict::{Comparison, Details, Limits, Measure, Motion, Tally};

use model::Model;
use outline::Outline;
use requirements::SINGLE_ROOT;
use values::Stored;
use verdict::listed;

/// A document with the files that it was read from.
#[derive(Clone, Copy)]
pub struct Asset<'a> {
    /// What was read.
    pub document: &'a Document,
    /// The `.gltf`, the GLB or the OBJ.
    pub file: &'a Source,
    /// Opens the files that it names.
    pub resolver: &'a dyn Resolver,
}

/// Measures `after` against `before`. If there is a `gallery`, pictures of the default scene are added to it.
///
/// # Errors
/// If a picture cannot be encoded.
pub fn compare(before: &Document, after: &Document, gallery: Option<&mut Vec<Picture>>) -> Result<Comparison> {
    let file = Source::from(Vec::new());
    let resolver = |_: &str| Err(std::io::ErrorKind::NotFound.into());
    let assets = [before, after].map(|document| Asset { document, file: &file, resolver: &resolver });
    compare_assets(assets, Plan::new([before, after], u64::MAX)?, gallery)
}

/// As [`compare`], within the memory of a `plan`. It also checks what only the files show, such as their declarations.
///
/// # Errors
/// If a picture cannot be encoded.
pub fn compare_assets(assets: [Asset; 2], plan: Plan, gallery: Option<&mut Vec<Picture>>) -> Result<Comparison> {
    let mut comparison = compare_scenes(assets.map(|asset| asset.document), plan, gallery)?;
    add_losses(&mut comparison, assets);
    Ok(comparison)
}

fn compare_scenes(documents: [&Document; 2], plan: Plan, mut gallery: Option<&mut Vec<Picture>>) -> Result<Comparison> {
    let [before, after] = documents;
    let images = images::decode(documents, plan.images);
    let (old, new) = rayon::join(|| Model::new(before, &images), || Model::new(after, &images));
    let default_scene = before.scene.map_or(0, |scene| scene.index());
    let mut comparison = Comparison::default();
    let mut default_view = None;
    for scene in 0..before.scenes.len().max(1) {
        let rest = measure::Rest::new([&old, &new], scene);
        let (measure, details, views) = rest.measure();
        comparison.rest = comparison.rest.worst(measure);
        comparison.details = comparison.details.merged(details);
        comparison.add_motion(rest.motion(plan.clips));
        let diagonal = rest.diagonal();
        if diagonal > 0.0 {
            comparison.mesh_size = comparison.mesh_size.max(rest.mesh_size() / diagonal);
        }
        if scene == default_scene {
            comparison.diagonal = diagonal;
            default_view = Some((views, rest.space));
        }
    }
    // The pictures of details need a model of their own.
    drop((old, new));
    if let Some((gallery, (views, space))) = gallery.as_mut().zip(default_view) {
        gallery.extend(gallery::of_views(&views)?);
        gallery.extend(gallery::of_details(after, default_scene, space, &views.camera)?);
    }
    Ok(comparison)
}

/// Adds all that no pose shows.
fn add_losses(Comparison { lost, defects, diagonal, .. }: &mut Comparison, assets: [Asset; 2]) {
    let documents @ [before, after] = assets.map(|asset| asset.document);
    let [old, new] = documents.map(Stored::of);
    let outlines = assets.map(|asset| Outline::read(asset.file));
    *lost = Lost { values: values::changed(documents, [&old, &new]), ..Lost::between(before, after) };
    defects.extend(bindings::defects(documents, outlines.each_ref().map(Option::as_ref)));
    defects.extend(requirements::defects(documents, *diagonal));

    let opens = |asset: &Asset, uri: &str| asset.resolver.open(&percent_decode_str(uri).decode_utf8_lossy()).is_ok();
    let is_dangling = |uri: &&String| !opens(&assets[1], uri) && (!old.uris.contains(*uri) || opens(&assets[0], uri));
    defects.extend(listed("files that extensions name are missing", new.uris.iter().filter(is_dangling)));

    let [Some(old_outline), Some(new_outline)] = &outlines else { return };
    defects.extend(old_outline.defects(new_outline, lost::shown_meshes(before).into_iter().map(|mesh| mesh.index())));
    if new_outline.declares(SINGLE_ROOT) && documents.map(requirements::has_single_root) == [true, false] {
        defects.push(format!("it declares {SINGLE_ROOT}, but node 0 is not the only root, or has a transform"));
    }
    let unused = new_outline.unused_new_declarations(old_outline, after, &new);
    defects.extend(listed("it declares extensions that no object has", unused));
    // One that sits on an object counts only if a scene shows that object.
    let undeclared = old_outline.lost_declarations(new_outline).filter(|name| !old.has(name) || new.has(name));
    lost.extensions.extend(undeclared.cloned());
}

/// Maps `items` in parallel, but no more than `at_once` of them at a time.
fn map_limited<T: Sync, R: Send>(items: &[T], at_once: usize, map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let runs = items.par_chunks(items.len().div_ceil(at_once).max(1));
    runs.flat_map_iter(|run| run.iter().map(&map)).collect()
}
