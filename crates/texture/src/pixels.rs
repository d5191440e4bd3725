//! An image in memory.

/// What [`Pixels::psnr`] gives for equal images, since a report cannot hold infinity. No other result is higher.
pub const EXACT_PSNR: f64 = 100.0;

/// Red, green, blue and alpha bytes, row by row from the top. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pixels {
    size: [u32; 2],
    texels: Vec<[u8; 4]>,
}

impl Pixels {
    /// An image of `size`, which is its width and height.
    ///
    /// # Panics
    /// If a side is zero, or the texels do not fill the image exactly.
    pub fn new(size: [u32; 2], texels: Vec<[u8; 4]>) -> Self {
        assert!(!texels.is_empty() && texels.len() == size[0] as usize * size[1] as usize, "texels for {size:?}");
        Self { size, texels }
    }

    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Row by row from the top.
    pub fn texels(&self) -> &[[u8; 4]] {
        &self.texels
    }

    /// The least and the greatest value of each channel.
    pub fn bounds(&self) -> [[u8; 4]; 2] {
        // Sixteen texels side by side make a loop that the compiler vectorizes.
        let (runs, rest) = self.bytes().as_chunks::<64>();
        let mut least = [u8::MAX; 64];
        let mut greatest = [0; 64];
        for run in runs.iter().map(|run| &run[..]).chain([rest]) {
            for ((least, greatest), &value) in least.iter_mut().zip(&mut greatest).zip(run) {
                *least = value.min(*least);
                *greatest = value.max(*greatest);
            }
        }
        let gather = |lanes: [u8; 64], pick: fn(u8, u8) -> u8| {
            std::array::from_fn(|channel| lanes[channel..].iter().step_by(4).copied().fold(lanes[channel], pick))
        };
        [gather(least, u8::min), gather(greatest, u8::max)]
    }

    /// The peak signal-to-noise ratio in decibels, over the `channels` that are marked.
    ///
    /// # Panics
    /// If the sizes differ.
    pub fn psnr(&self, other: &Self, channels: [bool; 4]) -> f64 {
        assert_eq!(self.size, other.size);
        let mut squares = [0u64; 4];
        for (ours, theirs) in self.texels.iter().zip(&other.texels) {
            (0..4).for_each(|at| squares[at] += u64::from(ours[at].abs_diff(theirs[at])).pow(2));
        }
        let counted: Vec<u64> = (0..4).filter(|&at| channels[at]).map(|at| squares[at]).collect();
        let mean = counted.iter().sum::<u64>() as f64 / (counted.len() * self.texels.len()) as f64;
        (10.0 * (255.0 * 255.0 / mean).log10()).min(EXACT_PSNR)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.texels.as_flattened()
    }

    pub(crate) fn row(&self, y: usize) -> &[[u8; 4]] {
        &self.texels[y * self.size[0] as usize..][..self.size[0] as usize]
    }

    pub(crate) fn texels_mut(&mut self) -> &mut [[u8; 4]] {
        &mut self.texels
    }

    pub(crate) fn is_opaque(&self) -> bool {
        self.bounds()[0][3] == u8::MAX
    }

    /// With each colour at the nearest multiple of `step`, which is from 1 up. Black, white and alpha stay. The fraction
    /// of a step is the share of the rows that take the next whole one.
    pub(crate) fn rounded(&self, step: f32) -> Self {
        let mut rounded = self.clone();
        for (row, texels) in rounded.texels.chunks_mut(self.size[0] as usize).enumerate() {
            let step = (step + row as f32 / self.size[1] as f32) as u8;
            let colors = texels.iter_mut().flat_map(|texel| &mut texel[..3]).filter(|byte| **byte != u8::MAX);
            colors.for_each(|byte| *byte = byte.saturating_add(step / 2) / step * step);
        }
        rounded
    }

    /// Whether most texels repeat the one before them, as in a drawing and not in a photograph.
    pub(crate) fn is_mostly_flat(&self) -> bool {
        2 * self.texels.array_windows().filter(|[a, b]| a == b).count() > self.texels.len()
    }

    pub(crate) fn flip(&mut self) {
        let mut rows = self.texels.chunks_exact_mut(self.size[0] as usize);
        while let (Some(top), Some(bottom)) = (rows.next(), rows.next_back()) {
            top.swap_with_slice(bottom);
        }
    }

    /// Whether at most `most` texels differ from both the one to their left and the one above. A lossless codec spends
    /// nearly all its bytes on those.
    pub fn has_at_most_details(&self, most: usize) -> bool {
        let mut count = 0;
        (0..self.size[1] as usize).all(|y| {
            let above = y.checked_sub(1).map(|y| self.row(y));
            let changes = (1..).zip(self.row(y).array_windows()).filter(|(_, [left, own])| left != own);
            count += changes.filter(|&(x, [_, own])| above.is_none_or(|above| above[x] != *own)).count();
            count <= most
        })
    }

    /// Whether the image has at most `most` distinct texel values.
    pub fn has_at_most_colors(&self, most: usize) -> bool {
        let mut seen = Vec::new();
        self.texels.chunk_by(|a, b| a == b).all(|run| {
            let color = u32::from_ne_bytes(run[0]);
            if let Err(place) = seen.binary_search(&color) {
                seen.insert(place, color);
            }
            seen.len() <= most
        })
    }
}
