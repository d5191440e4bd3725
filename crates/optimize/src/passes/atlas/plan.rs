//! The ways to lay out a page, from the best look to the fewest texels.

use glam::UVec2;
use gltfpack_texture::{Alpha, Class};

use super::look::SourceImage;
use super::members::Member;

/// The side of a block of KTX2, in texels.
pub(super) const BLOCK: u32 = 4;
/// The resolution of a member is halved at most this many times.
const MAX_HALVINGS: u32 = 2;
/// No side is halved to fewer texels than this, since single texels tend to matter in small images.
const MIN_HALVED_SIDE: u32 = 128;

/// One way to lay out a page. Each takes the steps of the one before it too.
///
/// Resolutions change only by powers of two, since any other factor blurs every mip level.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Plan {
    /// Islands move by multiples of four blocks, which keeps more mip levels as the sources have them.
    Aligned,
    /// Islands move by whole blocks.
    Exact,
    /// A page takes any shape where stored tangents look the same as those that viewers derive.
    AnyShape,
    /// There is no gutter beyond the border of a source, so that whole images fit side by side.
    Clipped,
    /// Roughness and other data get half their resolution, which shows least.
    HalvedData,
    /// Images with little detail get half their resolution.
    HalvedSmooth,
    /// A member loses its finest mip levels while it keeps this texel density. That shows only from close up.
    DensityLimited(f64),
}

impl Plan {
    pub(super) const ALL: [Self; 9] = [
        Self::Aligned,
        Self::Exact,
        Self::AnyShape,
        Self::Clipped,
        Self::HalvedData,
        Self::HalvedSmooth,
        Self::DensityLimited(4096.0),
        Self::DensityLimited(2048.0),
        Self::DensityLimited(1024.0),
    ];

    /// Returns how many of a member's `texels` one texel of its image spans, along a side.
    pub(super) fn reduction(self, image: &SourceImage, texels: UVec2) -> u32 {
        let is_halved = self >= Self::HalvedData && image.usage.class == Class::Data && max_halvings(image) > 0;
        (texels / self.size(image)).min_element().max(1) << u32::from(is_halved)
    }

    fn size(self, image: &SourceImage) -> UVec2 {
        let may_halve = self >= Self::HalvedSmooth && image.usage.class != Class::Data && max_halvings(image) > 0;
        UVec2::from(image.header.size) >> u32::from(may_halve && image.is_smooth())
    }

    /// Returns the width and the height that the UV square of a member gets, in texels.
    pub(super) fn texels(self, member: &Member) -> UVec2 {
        let excess = if let Self::DensityLimited(min_density) = self { member.density() / min_density } else { 1.0 };
        let limit = UVec2::from(member.look.texels()) >> (excess as u32).max(1).ilog2().min(MAX_HALVINGS);
        let needed = |image: &SourceImage| {
            self.size(image).min(limit).max(UVec2::from(image.header.size) >> max_halvings(image))
        };
        member.look.images().map(needed).fold(UVec2::ZERO, UVec2::max)
    }
}

/// Halving would blur pixel art, and thin out what is cut out by its alpha.
fn max_halvings(SourceImage { header, usage, .. }: &SourceImage) -> u32 {
    let is_fragile = usage.is_pixelated || matches!(usage.alpha, Alpha::Mask(_));
    if is_fragile { 0 } else { (UVec2::from(header.size).min_element() / MIN_HALVED_SIDE).max(1).ilog2() }
}
