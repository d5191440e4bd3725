//! The squared error of pictures, in a form that adds up over the parts of a model.

use std::iter::Sum;
use std::ops::{Add, Mul};

use gltfpack_texture::EXACT_PSNR;

const PEAK_SQUARED: f64 = 255.0 * 255.0;

/// A contribution to the mean squared error of a model's pictures, in 8-bit levels.
///
/// The errors of different images and meshes are nearly independent, so their distortions add up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Distortion {
    /// The error over the pixels of the pictures.
    pub pictures: f64,
    /// The error over the whole surface, including the parts that no picture from outside shows.
    pub surface: f64,
    /// The mix of both that an optimizer should minimize.
    pub weighted: f64,
    /// The same, with each error multiplied by the mean error around it. It is large where errors concentrate.
    pub concentration: f64,
}

impl Distortion {
    /// Returns the distortion of an error that is spread evenly, and that counts only for an optimizer.
    pub fn unmeasured(error: f64) -> Self {
        Self { weighted: error, ..Self::default() }
    }

    /// Returns the PSNR of a mean squared error, in decibels.
    pub fn psnr_of(error: f64) -> f64 {
        (10.0 * libm::log10(PEAK_SQUARED / error)).min(EXACT_PSNR)
    }

    /// Returns the mean squared error that has a PSNR.
    pub fn error_at(psnr: f64) -> f64 {
        PEAK_SQUARED * libm::pow(10.0, -psnr / 10.0)
    }

    /// Combines each field with the same field of `other`.
    #[must_use]
    pub fn zip_with(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            pictures: combine(self.pictures, other.pictures),
            surface: combine(self.surface, other.surface),
            weighted: combine(self.weighted, other.weighted),
            concentration: combine(self.concentration, other.concentration),
        }
    }
}

impl Add for Distortion {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip_with(other, f64::add)
    }
}

/// Multiplying scales every squared error.
impl Mul<f64> for Distortion {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        let scaled = self.zip_with(self, |value, _| value * factor);
        Self { concentration: scaled.concentration * factor, ..scaled }
    }
}

impl Sum for Distortion {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Self::add)
    }
}

/// How much one sample's squared error counts in each field of a [`Distortion`].
#[derive(Clone, Copy, Default)]
pub(super) struct Weights {
    pub(super) pictures: f32,
    pub(super) surface: f32,
    pub(super) weighted: f32,
}

impl Weights {
    pub(super) fn scaled(self, factor: f32) -> Self {
        Self { pictures: self.pictures * factor, surface: self.surface * factor, weighted: self.weighted * factor }
    }

    /// Returns the distortion of a squared `error`, where the other samples of its region have the mean `around`.
    /// The sample's own error is left out of that, or one glint would count as a whole damaged region.
    pub(super) fn apply(self, error: f32, around: f32) -> Distortion {
        let error = f64::from(error);
        let weighted = error * f64::from(self.weighted);
        Distortion {
            pictures: error * f64::from(self.pictures),
            surface: error * f64::from(self.surface),
            weighted,
            concentration: weighted * f64::from(around),
        }
    }
}
