//! Maps a quality to the lambdas of each codec.

use crate::basis::Format;
use crate::{BasisEncoder, Codec};

/// The lambda of JPEG and WebP at each quality level.
const LAMBDAS: [f32; 10] = [75.0, 48.0, 32.0, 21.0, 14.0, 9.4, 6.2, 4.0, 1.7, 0.4];
/// An ETC1S image with fewer texels gets a lower lambda, since it has few bytes to save.
const FEW_TEXELS: f32 = 49152.0;

/// A search for a PSNR tries up to this many lambdas, so that a bisection takes seven steps. They grow from the first
/// figure by the second, up to about 2000.
const SEARCHED_LAMBDAS: usize = 128;
const FINEST_LAMBDA: f32 = 0.02;
const LAMBDA_RATIO: f32 = 1.095;

/// The quality at which a lossy image is encoded.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Quality {
    /// The quality is a level from 1 to 10, as for gltfpack's `-tq`.
    Level(u8),
    /// The smallest encoding with at least this PSNR, in decibels, is chosen. If the codec cannot reach the PSNR, ETC1S
    /// falls back to UASTC, and lossy WebP to lossless WebP.
    Psnr(f32),
}

impl Quality {
    /// The quality level that is used when none is given.
    pub const DEFAULT_LEVEL: u8 = 8;
}

/// Returns the lambda of each quality level.
pub(crate) fn level_lambdas(codec: Codec) -> [f32; 10] {
    match codec {
        Codec::Etc1s => Format::Etc1s.lambdas(),
        Codec::Uastc => Format::Uastc.lambdas(),
        _ => LAMBDAS,
    }
}

/// Returns the factor by which the lambda of a quality level is lowered for an image of `size`.
pub(crate) fn lambda_scale(codec: Codec, [width, height]: [u32; 2]) -> f32 {
    if codec == Codec::Etc1s { (width as f32 * height as f32 / FEW_TEXELS).sqrt().min(1.0) } else { 1.0 }
}

/// Lists the lambdas to search for a PSNR, from the best quality to the smallest file.
pub(crate) fn searched_lambdas(codec: Codec, encoder: BasisEncoder) -> Vec<f32> {
    if codec.is_lossless() {
        vec![0.0]
    } else if codec.is_ktx2() && encoder == BasisEncoder::Reference {
        level_lambdas(codec).into_iter().rev().collect()
    } else {
        std::iter::successors(Some(FINEST_LAMBDA), |lambda| Some(lambda * LAMBDA_RATIO))
            .take(SEARCHED_LAMBDAS)
            .collect()
    }
}
