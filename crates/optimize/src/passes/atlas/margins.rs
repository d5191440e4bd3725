//! Crops the margins of a page that a clamping sampler restores, such as the blank space around a label.

use glam::UVec2;
use gltfpack_document::Result;

use super::canvas::Canvas;
use super::layout::Layout;
use super::plan::BLOCK;

/// At least this many texels of a margin stay, so that a lossy codec leaves the edge blank.
const MIN_GUTTER: u32 = 2 * BLOCK;

/// Narrows the window of each image. Normal maps keep theirs, since viewers derive tangents from its shape.
///
/// Half of each margin stays. At coarse mip levels the content bleeds into the edge texels, and clamping repeats those. The
/// cropped half is then narrower than one such texel, so no streak shows.
pub(super) fn cropped<'a>(layout: &Layout<'a>) -> Result<Layout<'a>> {
    let mut cropped = layout.clone();
    let peaks = layout.peaks();
    let cell = layout.islands[0].cell;
    for map in cropped.maps.iter_mut().filter(|map| !map.is_normal(&layout.members)) {
        let canvas = Canvas::paint(layout, map, &peaks)?;
        let size = map.size();
        let texel = |at: UVec2| {
            let at = (at.y * size.x + at.x) as usize;
            canvas.is_covered[at].then(|| canvas.texels[at])
        };
        let in_cells = |margins: UVec2| {
            (margins / 2).min(margins.saturating_sub(UVec2::splat(MIN_GUTTER))) * map.reduction / cell * cell
        };
        let [start, end] = map.window;
        let start = start + in_cells(margins(size, texel));
        // Opposite margins overlap if all rows or all columns are equal.
        let end = (end - in_cells(margins(size, |at| texel(size - 1 - at)))).max(start + cell);
        map.window = [start, end];
    }
    Ok(cropped)
}

/// Returns the width of the left and the top margin, in which all columns or rows are equal. Unused texels are `None`.
fn margins(size: UVec2, texel: impl Fn(UVec2) -> Option<[u8; 4]>) -> UVec2 {
    let along = |axis: UVec2, across: UVec2| {
        let repeats_into_next = |&line: &u32| {
            let mut positions = (0..size.dot(across)).map(|step| axis * line + across * step);
            positions.all(|at| texel(at).is_none_or(|value| texel(at + axis) == Some(value)))
        };
        1 + (0..size.dot(axis) - 1).take_while(repeats_into_next).count() as u32
    };
    UVec2::new(along(UVec2::X, UVec2::Y), along(UVec2::Y, UVec2::X))
}
