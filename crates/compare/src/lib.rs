//! Whether two documents are the same scene, as a viewer would see them.
//!
//! Both are posed and put into the world. Their surfaces are then measured against each other, and drawn by a small
//! rasterizer. It shares no code with the passes that it checks, and gives the same figures for any number of threads.

mod distance;
mod gallery;
mod images;
mod light;
mod look;
mod lost;
mod measure;
mod model;
mod picture;
mod pose;
mod raster;
mod shape;
mod tree;
mod verdict;

use gltfpack_document::{Document, Result};

pub use gallery::Picture;
pub use lost::Lost;
pub use verdict::{Comparison, Limits, Measure, Motion};

use model::Model;

/// Measures `after` against `before`. If there is a `gallery`, pictures of the default scene are added to it.
///
/// # Errors
/// If a scene draws over 50 million triangles.
pub fn compare(before: &Document, after: &Document, gallery: Option<&mut Vec<Picture>>) -> Result<Comparison> {
    let images = images::decode([before, after]);
    let (old, new) = rayon::join(|| Model::new(before, &images), || Model::new(after, &images));
    let mut comparison = Comparison { lost: Lost::between(before, after), ..Comparison::default() };
    let mut gallery = gallery;
    for scene in 0..before.scenes.len().max(1) {
        let rest = measure::Rest::new([&old, &new], scene)?;
        let (measure, views) = rest.measure();
        comparison.rest = comparison.rest.worst(measure);
        comparison.add_motion(rest.motion());
        if scene == before.scene.map_or(0, |scene| scene.index()) {
            comparison.diagonal = rest.diagonal();
            if let Some(gallery) = gallery.take() {
                gallery.extend(gallery::of_views(&views)?);
                gallery.extend(gallery::of_details(after, scene, rest.space, &views.camera)?);
            }
        }
    }
    Ok(comparison)
}
