//! Thinning out primitives of points.

use gltfpack_core::simplify::{self, Vertices};
use gltfpack_document::{Attribute, Geometry, Stream};

use super::effort::part;

/// Returns the points and the error of each level.
pub(super) fn thin_out(cloud: &mut Geometry, share: f32, levels: &[f32]) -> Vec<(usize, f32)> {
    let thinned = |cloud: &Geometry, count: usize| {
        let positions = cloud.attributes[&Attribute::Position].vectors();
        let colors = cloud.attributes.get(&Attribute::Color(0));
        let (values, width) =
            colors.map(|colors| (colors.values(), colors.format().accessor_type.width())).unwrap_or_default();
        simplify::points::<u32>(&Vertices::new(&positions).with_attributes(&values, &[1.0; 4][..width]), count)
    };
    let finest = part(cloud.vertex_count(), share);
    let mut current = cloud.clone();
    let mut numbers = Vec::from_iter(0..finest as u32);
    let mut reached = Vec::new();
    for count in [finest].into_iter().chain(levels.iter().map(|&share| part(finest, share))) {
        let level = thinned(&current, count);
        current.streams_mut().for_each(|(_, stream)| stream.select(&level.indices));
        if reached.is_empty() {
            *cloud = current.clone();
        } else {
            numbers = level.indices.iter().map(|&at| numbers[at as usize]).collect();
            cloud.levels.push(Stream::from_indices(numbers.clone()));
        }
        reached.push((count, reached.last().map_or(0.0, |&(_, error)| error) + level.absolute_error()));
    }
    reached
}
