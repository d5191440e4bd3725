//! Encodes an image with any codec, at a trade-off between error and bytes.
//!
//! One number sets that trade-off for every lossy codec: lambda, the distortion that one bit is worth, in the units of
//! [`Importance`].

use std::borrow::Cow;

use crate::basis::{self, Format};
use crate::ktx::{self, Layout};
use crate::{BasisEncoder, Class, Codec, Importance, Pixels, Result, Usage, channels, fill, jpeg, mips, png, webp};

/// Returns the levels that [`encode_at`] takes for `codec`: the image, and its mip levels if the codec stores them.
///
/// The channels and the texels that nothing samples are replaced with values that take few bytes.
pub(crate) fn prepare(mut pixels: Pixels, codec: Codec, usage: &Usage, importance: &Importance) -> Vec<Pixels> {
    channels::replace_unsampled(&mut pixels, codec, usage);
    if codec.is_ktx2() {
        // The levels are filled after they are made, so that no filled texel reaches a sampled one.
        let mut levels = mips::levels(pixels, usage);
        levels.iter_mut().for_each(|level| fill::fill(level, importance, &Usage { has_mips: false, ..*usage }));
        return levels;
    }
    let fill = if codec.is_lossless() { fill::fill_flat } else { fill::fill };
    fill(&mut pixels, importance, usage);
    vec![pixels]
}

/// Encodes the `levels` from [`prepare`], minimizing the distortion plus `lambda` times the bits. A lossless codec
/// ignores lambda.
///
/// Owned levels are freed as early as possible, which lowers the peak memory of a KTX2.
pub(crate) fn encode_at(
    levels: Cow<[Pixels]>,
    codec: Codec,
    lambda: f32,
    usage: &Usage,
    importance: &Importance,
    basis_encoder: BasisEncoder,
) -> Result<Vec<u8>> {
    let size = levels[0].size();
    let format = match codec {
        Codec::Png => return png::encode(&levels[0]),
        Codec::LosslessWebp => return webp::encode_lossless(&levels[0]),
        Codec::Jpeg => return jpeg::encode(&levels[0], &importance.with_gutter(size), lambda),
        Codec::Webp => return webp::encode(&levels[0], &importance.with_gutter(size), lambda),
        Codec::Etc1s => Format::Etc1s,
        Codec::Uastc => Format::Uastc,
    };
    let layout = match levels.iter().all(Pixels::is_opaque) {
        true if usage.is_red_only() => Layout::Red,
        true => Layout::Rgb,
        false => Layout::Rgba,
    };
    let settings = basis::Settings { format, lambda, class: usage.class, encoder: basis_encoder };
    ktx::write(basis::encode(levels, settings, importance)?, size, layout, usage.class == Class::Color)
}
