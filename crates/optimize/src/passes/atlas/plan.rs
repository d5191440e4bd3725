//! The ways to lay out a page, from the best look to the fewest texels.

use glam::UVec2;

use super::look::SourceImage;
use super::members::Member;

/// The side of a block of KTX2, in texels.
pub(super) const BLOCK: u32 = 4;
/// The resolution of a member is halved at most this many times.
const MAX_HALVINGS: u32 = 2;
/// No side is halved to fewer texels than this, since single texels tend to matter in small images.
const MIN_HALVED_SIDE: u32 = 128;

/// One way to lay out a page.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// Islands move by multiples of this many texels. More keep more mip levels as the sources have them.
    pub(super) min_cell: u32,
    /// There is no gutter beyond the border of a source, so that whole images fit side by side.
    pub(super) clips: bool,
    /// Roughness and other data get half their resolution, which shows least.
    pub(super) halves_data: bool,
    /// Images with little detail get half their resolution.
    halves_smooth: bool,
    /// A member loses its finest mip levels while it keeps this texel density. That shows only from close up.
    min_density: Option<f64>,
}

impl Plan {
    /// This copies all texels, with a gutter around each island.
    pub(super) const EXACT: Self =
        Self { min_cell: BLOCK, clips: false, halves_data: false, halves_smooth: false, min_density: None };
    pub(super) const CLIPPED: Self = Self { clips: true, ..Self::EXACT };
    const REDUCED: Self = Self { halves_data: true, halves_smooth: true, ..Self::CLIPPED };

    /// Resolutions change only by powers of two, since any other factor blurs every mip level.
    pub(super) const ALL: [Self; 9] = [
        Self { min_cell: 4 * BLOCK, ..Self::EXACT },
        Self::EXACT,
        Self::CLIPPED,
        Self { halves_data: true, ..Self::EXACT },
        Self { halves_data: true, ..Self::CLIPPED },
        Self::REDUCED,
        Self { min_density: Some(4096.0), ..Self::REDUCED },
        Self { min_density: Some(2048.0), ..Self::REDUCED },
        Self { min_density: Some(1024.0), ..Self::REDUCED },
    ];

    /// Returns the width and the height that an image needs.
    pub(super) fn size(self, image: &SourceImage) -> UVec2 {
        let size = UVec2::from(image.header.size);
        size >> u32::from(self.halves_smooth && max_halvings(size, image.usage.is_pixelated) > 0 && image.is_smooth())
    }

    /// Returns the width and the height that the UV square of a member gets, in texels.
    pub(super) fn texels(self, member: &Member) -> UVec2 {
        let own = UVec2::from(member.look.texels());
        let excess = self.min_density.map_or(1, |density| (member.density() / density) as u32);
        let halvings = excess.max(1).ilog2().min(max_halvings(own, member.look.is_pixelated));
        member.look.images().map(|image| self.size(image)).fold(UVec2::ZERO, UVec2::max).min(own >> halvings)
    }
}

fn max_halvings(size: UVec2, is_pixelated: bool) -> u32 {
    if is_pixelated { 0 } else { (size.min_element() / MIN_HALVED_SIDE).max(1).ilog2().min(MAX_HALVINGS) }
}
