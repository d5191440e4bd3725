//! Flattens the colour of fully transparent texels, so that it takes fewer bytes.
//!
//! Where alpha is opacity, the colour of such a texel reaches the screen only through filtering, which mixes it with
//! visible texels nearby. It can therefore take the mean of the visible texels in its tile. A tile without visible
//! texels takes its own mean, which leaves the coarser mip levels unchanged.

use crate::Pixels;

/// A tile has this many texels per side, which matches one chroma block of WebP.
const TILE_SIDE: usize = 8;

pub(crate) fn flatten(pixels: &mut Pixels) {
    let [width, height] = pixels.size().map(|side| side as usize);
    let span = |start: usize, side: usize| start..side.min(start + TILE_SIDE);
    let texels = pixels.texels_mut();
    for (left, top) in (0..height).step_by(TILE_SIDE).flat_map(|y| (0..width).step_by(TILE_SIDE).map(move |x| (x, y))) {
        let indices = || span(top, height).flat_map(|y| span(left, width).map(move |x| y * width + x));
        if indices().all(|i| texels[i][3] > 0) {
            continue;
        }
        let tile = || indices().map(|i| texels[i]);
        let fill = mean(tile().filter(|texel| texel[3] > 0)).or_else(|| mean(tile())).unwrap_or_default();
        for i in indices() {
            if texels[i][3] == 0 {
                texels[i][..3].copy_from_slice(&fill);
            }
        }
    }
}

fn mean(texels: impl Iterator<Item = [u8; 4]>) -> Option<[u8; 3]> {
    let add = |(sums, count): ([u32; 3], u32), texel: [u8; 4]| {
        (std::array::from_fn(|channel| sums[channel] + u32::from(texel[channel])), count + 1)
    };
    let (sums, count) = texels.fold(([0; 3], 0), add);
    (count > 0).then(|| sums.map(|sum| ((sum + count / 2) / count) as u8))
}
