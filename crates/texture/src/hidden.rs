//! Spending no bytes on colour that a GPU cannot show.
//!
//! Where alpha is opacity, colour under zero alpha reaches the screen only through filters, which mix it with what
//! shows nearby. So a hidden texel can take the mean of what shows in its square. A square where nothing shows becomes
//! its own mean, which leaves the coarser mip levels as they were.

use crate::Pixels;

/// One chroma block of WebP.
const SQUARE: usize = 8;

pub(crate) fn flatten(pixels: &mut Pixels) {
    let [width, height] = pixels.size().map(|side| side as usize);
    let span = |start: usize, side: usize| start..side.min(start + SQUARE);
    let texels = pixels.texels_mut();
    for (left, top) in (0..height).step_by(SQUARE).flat_map(|y| (0..width).step_by(SQUARE).map(move |x| (x, y))) {
        let places = || span(top, height).flat_map(|y| span(left, width).map(move |x| y * width + x));
        if places().all(|at| texels[at][3] > 0) {
            continue;
        }
        let square = || places().map(|at| texels[at]);
        let fill = mean(square().filter(|texel| texel[3] > 0)).or_else(|| mean(square())).unwrap_or_default();
        for at in places() {
            if texels[at][3] == 0 {
                texels[at][..3].copy_from_slice(&fill);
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
