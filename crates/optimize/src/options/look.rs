//! The options of the search for the smallest output with a given look.

use super::Options;

/// The look that an output has to keep. Any of these options, or [`Options::size_budget`], starts a search that chooses
/// each image's format, size and quality, and each mesh's precision and triangle count.
///
/// The search renders the model, so it is run by the pipeline, and not by [`optimize`](crate::optimize).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LookOptions {
    /// Rendered pictures of the output have at least this PSNR against those of the source, in decibels. Without a size
    /// budget, the default is [`Self::DEFAULT_PSNR`].
    pub target_psnr: Option<f32>,
    /// The model spans at most this many pixels on the screen, so finer detail may go. By default each surface keeps
    /// the detail that its textures give it at close range.
    pub screen_size: Option<u32>,
    /// The textures take at most this many bytes of GPU memory, with their mip levels.
    pub gpu_memory_budget: Option<u64>,
    /// This flag holds the output to the size that it would have without the search, even if that misses the target.
    pub never_larger: bool,
}

impl LookOptions {
    /// At this PSNR, in decibels, pictures that are shown side by side cannot be told apart.
    pub const DEFAULT_PSNR: f32 = 40.0;
}

impl Options {
    /// Returns whether these options ask for a search.
    pub fn searches(&self) -> bool {
        self.size_budget.is_some() || self.target_psnr().is_some()
    }

    /// Returns whether a scene with this many triangles, lines and points is worth trying several grids and orders.
    ///
    /// A search for a look would repeat that in every round, and Draco has an order of its own.
    pub(crate) fn tries_encodings(&self, elements: usize) -> bool {
        let max_elements = if self.effort == super::Effort::Max { 1 << 22 } else { 1 << 18 };
        let is_for_brotli = self.compression.level == super::Level::High && !self.compression.draco;
        is_for_brotli && !self.searches() && elements <= max_elements
    }

    /// Returns the PSNR that a search has to hold, if it has such a target.
    pub fn target_psnr(&self) -> Option<f32> {
        let LookOptions { target_psnr, screen_size, gpu_memory_budget, .. } = self.look;
        let is_implied = self.size_budget.is_none() && (screen_size.is_some() || gpu_memory_budget.is_some());
        target_psnr.or(is_implied.then_some(LookOptions::DEFAULT_PSNR))
    }
}
