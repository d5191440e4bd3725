//! Renders a world into an image, and measures the difference between two images.

use std::iter::Sum;

use glam::Vec3;
use gltfpack_texture::{EXACT_PSNR, Pixels, srgb_from_linear};

use crate::raster::Camera;
use crate::world::World;

/// A pixel has this many samples along each side.
pub(crate) const SUPERSAMPLING: usize = 2;
/// Black, white and grey all stand out against this background.
const BACKGROUND: Vec3 = Vec3::new(0.07, 0.09, 0.14);
/// A model counts as covering at least this ratio of an image, since one of thin lines is nothing but edges.
const MIN_COVERAGE: f64 = 0.1;

/// Renders an image whose alpha is 1 where anything is drawn, and 0 elsewhere.
pub(crate) fn render(camera: &Camera, world: World) -> Pixels {
    let samples = camera.draw(world, BACKGROUND);
    let side = camera.side / SUPERSAMPLING;
    let pixel = |at: usize| {
        let first = (at / side * camera.side + at % side) * SUPERSAMPLING;
        let subsamples = || (0..SUPERSAMPLING).flat_map(|row| &samples[first + row * camera.side..][..SUPERSAMPLING]);
        let mean = subsamples().map(|sample| sample.unwrap_or(BACKGROUND)).sum::<Vec3>() / SUPERSAMPLING.pow(2) as f32;
        let [red, green, blue] = mean.to_array().map(srgb_from_linear);
        [red, green, blue, subsamples().any(Option::is_some).into()]
    };
    Pixels::new([side as u32; 2], (0..side * side).map(pixel).collect())
}

/// The squared error between images, and the number of pixels that it is spread over.
#[derive(Clone, Copy)]
pub(crate) struct Difference {
    squared_error: f64,
    pixels: f64,
}

impl Difference {
    pub(crate) fn between([a, b]: &[Pixels; 2]) -> Self {
        let pairs = || a.texels().iter().zip(b.texels());
        let squared_error =
            pairs().flat_map(|(a, b)| (0..3).map(|at| u64::from(a[at].abs_diff(b[at])).pow(2))).sum::<u64>();
        let covered = pairs().filter(|(a, b)| a[3] | b[3] != 0).count() as f64;
        Self { squared_error: squared_error as f64, pixels: covered.max(MIN_COVERAGE * a.texels().len() as f64) }
    }

    pub(crate) fn psnr(self) -> f64 {
        (10.0 * libm::log10(255.0 * 255.0 * 3.0 * self.pixels / self.squared_error)).min(EXACT_PSNR)
    }
}

impl Sum for Difference {
    fn sum<I: Iterator<Item = Self>>(differences: I) -> Self {
        let add =
            |a: Self, b: Self| Self { squared_error: a.squared_error + b.squared_error, pixels: a.pixels + b.pixels };
        differences.fold(Self { squared_error: 0.0, pixels: 0.0 }, add)
    }
}
