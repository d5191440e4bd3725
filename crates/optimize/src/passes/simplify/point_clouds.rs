//! Simplification of point clouds.

use gltfpack_core::simplify::{self, Vertices};
use gltfpack_document::{Attribute, Geometry, Stream};

use super::effort::scale_count;

/// Keeps `ratio` of the points and adds the coarser `levels`. Returns the point count and the error of each level.
pub(super) fn simplify_points(cloud: &mut Geometry, ratio: f32, levels: &[f32]) -> Vec<(usize, f32)> {
    let simplified = |cloud: &Geometry, count: usize| {
        let positions = cloud.attributes[&Attribute::Position].vectors();
        let colors = cloud.attributes.get(&Attribute::Color(0));
        let (values, width) =
            colors.map(|colors| (colors.values(), colors.format().accessor_type.width())).unwrap_or_default();
        simplify::points::<u32>(&Vertices::new(&positions).with_attributes(&values, &[1.0; 4][..width]), count)
    };
    let finest = scale_count(cloud.vertex_count(), ratio);
    let mut current = cloud.clone();
    let mut finest_indices = Vec::from_iter(0..finest as u32);
    let mut results = Vec::new();
    for count in [finest].into_iter().chain(levels.iter().map(|&ratio| scale_count(finest, ratio))) {
        let level = simplified(&current, count);
        current.streams_mut().for_each(|(_, stream)| stream.select(&level.indices));
        if results.is_empty() {
            *cloud = current.clone();
        } else {
            finest_indices = level.indices.iter().map(|&index| finest_indices[index as usize]).collect();
            cloud.levels.push(Stream::from_indices(finest_indices.clone()));
        }
        results.push((count, results.last().map_or(0.0, |&(_, error)| error) + level.absolute_error()));
    }
    results
}
