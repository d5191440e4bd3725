//! Pictures of a world, and how far two are apart.

use std::iter::Sum;

use glam::Vec3;
use gltfpack_texture::{EXACT_PSNR, Pixels, srgb_from_linear};

use crate::raster::Camera;
use crate::world::World;

/// Samples along each side of a pixel.
pub(crate) const SUPERSAMPLING: usize = 2;
/// Black, white and grey all stand out against it.
const BACKGROUND: Vec3 = Vec3::new(0.07, 0.09, 0.14);
/// A model of thin lines counts as covering this share of a picture, since it is nothing but edges.
const LEAST_COVERAGE: f64 = 0.1;

/// A pixel's alpha says whether anything is drawn in it.
pub(crate) fn take(camera: &Camera, world: World) -> Pixels {
    let samples = camera.draw(world, BACKGROUND);
    let side = camera.side / SUPERSAMPLING;
    let pixel = |at: usize| {
        let first = (at / side * camera.side + at % side) * SUPERSAMPLING;
        let own = || (0..SUPERSAMPLING).flat_map(|row| &samples[first + row * camera.side..][..SUPERSAMPLING]);
        let mean = own().map(|sample| sample.unwrap_or(BACKGROUND)).sum::<Vec3>() / SUPERSAMPLING.pow(2) as f32;
        let [red, green, blue] = mean.to_array().map(srgb_from_linear);
        [red, green, blue, own().any(Option::is_some).into()]
    };
    Pixels::new([side as u32; 2], (0..side * side).map(pixel).collect())
}

#[derive(Clone, Copy)]
pub(crate) struct Difference {
    squares: f64,
    pixels: f64,
}

impl Difference {
    pub(crate) fn between([a, b]: &[Pixels; 2]) -> Self {
        let pairs = || a.texels().iter().zip(b.texels());
        let squares = pairs().flat_map(|(a, b)| (0..3).map(|at| u64::from(a[at].abs_diff(b[at])).pow(2))).sum::<u64>();
        let covered = pairs().filter(|(a, b)| a[3] | b[3] != 0).count() as f64;
        Self { squares: squares as f64, pixels: covered.max(LEAST_COVERAGE * a.texels().len() as f64) }
    }

    pub(crate) fn psnr(self) -> f64 {
        (10.0 * (255.0 * 255.0 * 3.0 * self.pixels / self.squares).log10()).min(EXACT_PSNR)
    }
}

impl Sum for Difference {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let add = |a: Self, b: Self| Self { squares: a.squares + b.squares, pixels: a.pixels + b.pixels };
        all.fold(Self { squares: 0.0, pixels: 0.0 }, add)
    }
}
