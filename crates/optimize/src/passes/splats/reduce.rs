//! Removes invisible splats, and harmonics.

use gltfpack_document::Geometry;
use gltfpack_document::splats::{self, MAX_DEGREE, coefficient_count};

use super::field;
use crate::passes::mesh::has_non_finite;

/// Training and viewers skip a splat wherever it is fainter than this.
const MIN_OPACITY: f32 = 1.0 / 255.0;

/// The harmonics are orthogonal, so the lower degrees are already the best fit without the higher ones.
pub(super) fn limit_degree(geometry: &mut Geometry, degree: usize) {
    for attribute in (coefficient_count(degree.min(MAX_DEGREE))..coefficient_count(MAX_DEGREE)).map(splats::coefficient)
    {
        geometry.targets.iter_mut().chain([&mut geometry.attributes]).for_each(|set| _ = set.remove(&attribute));
    }
}

/// Drops the splats that are transparent or have invalid values, and returns the number of the latter.
pub(super) fn drop_invisible(geometry: &mut Geometry) -> usize {
    let mut is_valid = vec![true; geometry.vertex_count()];
    for stream in geometry.attributes.values().filter(|stream| has_non_finite(stream)) {
        let values = stream.values();
        let elements = values.chunks_exact(stream.format().accessor_type.width());
        is_valid
            .iter_mut()
            .zip(elements)
            .for_each(|(is_valid, element)| *is_valid &= element.iter().all(|value| value.is_finite()));
    }
    let opacities = geometry.attributes[&splats::opacity()].values();
    // A morph target may fade a splat in.
    let shows = |splat: usize| opacities[splat] >= MIN_OPACITY || !geometry.targets.is_empty();
    let kept =
        Vec::from_iter((0..is_valid.len() as u32).filter(|&splat| is_valid[splat as usize] && shows(splat as usize)));
    if kept.len() < is_valid.len() {
        // A primitive cannot be empty.
        field::select(geometry, if kept.is_empty() { &[0] } else { &kept });
    }
    if kept.is_empty() {
        geometry.attributes.values_mut().for_each(|stream| stream.edit_values(|values| values.fill(0.0)));
    }
    is_valid.iter().filter(|is_valid| !**is_valid).count()
}
