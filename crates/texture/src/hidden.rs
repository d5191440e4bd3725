//! Spending no bytes on colour that a GPU cannot show.
//!
//! Where alpha is opacity, colour under zero alpha still reaches the screen: filters take it from beside what shows,
//! and mip levels take its mean from further away. A square that is well clear of what shows can become its mean, and
//! neither changes.

use crate::Pixels;

/// One chroma block of WebP.
const SQUARE: usize = 8;

pub(crate) fn flatten(pixels: &mut Pixels) {
    let [width, height] = pixels.size().map(|side| side as usize);
    let [across, down] = [width, height].map(|side| side.div_ceil(SQUARE));
    let places = |column: usize, row: usize| {
        let span = |at: usize, side: usize| at * SQUARE..side.min((at + 1) * SQUARE);
        span(row, height).flat_map(move |y| span(column, width).map(move |x| y * width + x))
    };
    let squares = || (0..down).flat_map(|row| (0..across).map(move |column| (column, row)));
    let texels = pixels.texels_mut();
    let is_hidden: Vec<bool> =
        squares().map(|(column, row)| places(column, row).all(|at| texels[at][3] == 0)).collect();

    // Edges are taken to repeat, which spares the most.
    let around = |at: usize, count: usize| [at + count - 1, at, at + 1].map(|at| at % count);
    let is_clear = |&(column, row): &(usize, usize)| {
        around(row, down).iter().all(|row| around(column, across).iter().all(|column| is_hidden[row * across + column]))
    };
    for (column, row) in squares().filter(is_clear) {
        let count = places(column, row).count();
        let sum = |channel: usize| places(column, row).map(|at| usize::from(texels[at][channel])).sum::<usize>();
        let mean = [0, 1, 2, 3].map(|channel| ((sum(channel) + count / 2) / count) as u8);
        places(column, row).for_each(|at| texels[at] = mean);
    }
}
