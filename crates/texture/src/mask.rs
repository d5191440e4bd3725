//! A set of texels.

/// One flag for each texel of an image, row by row.
#[derive(Clone)]
pub(crate) struct Mask {
    width: usize,
    flags: Vec<bool>,
}

impl Mask {
    pub(crate) fn new(width: usize, flags: Vec<bool>) -> Self {
        Self { width, flags }
    }

    pub(crate) fn flags(&self) -> &[bool] {
        &self.flags
    }

    pub(crate) fn row(&self, y: usize) -> &[bool] {
        &self.flags[y * self.width..][..self.width]
    }

    pub(crate) fn is_full(&self) -> bool {
        !self.flags.contains(&false)
    }

    /// Adds the eight neighbours of each texel, which bilinear filtering reads too. They always wrap around the edges,
    /// since samplers with different wrap modes may share an image.
    pub(crate) fn dilated(&self) -> Self {
        let height = self.flags.len() / self.width;
        let mut flags = Vec::with_capacity(self.flags.len());
        let mut padded = vec![false; self.width + 2];
        for y in 0..height {
            let [above, row, below] = [y + height - 1, y, y + 1].map(|y| self.row(y % height));
            for (flag, ((above, middle), below)) in padded[1..].iter_mut().zip(above.iter().zip(row).zip(below)) {
                *flag = above | middle | below;
            }
            padded[0] = padded[self.width];
            padded[self.width + 1] = padded[1];
            let neighbours = padded.iter().zip(&padded[1..]).zip(&padded[2..]);
            flags.extend(neighbours.map(|((left, middle), right)| left | middle | right));
        }
        Self { width: self.width, flags }
    }

    /// Returns the squares of 2×2 that hold any texel of the set.
    pub(crate) fn halved(&self) -> Self {
        let mut flags = Vec::with_capacity(self.flags.len() / 4);
        for rows in self.flags.chunks(2 * self.width) {
            let [upper, lower] = [&rows[..self.width], &rows[rows.len() - self.width..]].map(<[bool]>::as_chunks::<2>);
            flags.extend(upper.0.iter().zip(lower.0).map(|([a, b], [c, d])| a | b | c | d));
            flags.extend(upper.1.iter().zip(lower.1).map(|(a, b)| a | b));
        }
        Self { width: self.width.div_ceil(2), flags }
    }
}
