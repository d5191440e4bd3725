//! Encodes the JPEG that has the least weighted distortion plus λ times its bits.
//!
//! The file is a progressive JFIF of ITU-T T.81, in greyscale or YCbCr. Each component has one scan for DC and one for
//! AC, whose end-of-band runs make empty blocks nearly free.

mod ac;
mod color;
mod dc;
mod dct;
mod file;
mod free_channel;
mod plane;
mod quantizer;
mod scan;
mod signal;
mod subsampling;
#[cfg(test)]
mod tests;

use crate::{Error, Importance, Pixels, Result};
use color::{FROM_RGB, Stage, Y};
use file::Component;
use free_channel::FreeChannel;
use plane::Plane;
use quantizer::Quantizer;
use signal::{Signal, Weights};

/// Beyond these values of λ, all steps are at their limits.
const LAMBDAS: [f32; 2] = [1e-4, 1e6];
/// Even flat chroma takes a DC symbol for each of its blocks, which are two for every four of luma.
const MIN_CHROMA_BITS: f32 = 0.5;
/// Decoders differ in how they double very small planes.
const MIN_HALVED_SIDE: u32 = 16;

/// Encodes the colour channels of `pixels` so that `D + lambda · bits` is least, with `D` as `importance` defines it.
/// Alpha is dropped, and a channel of weight zero may take any value.
pub(crate) fn encode(pixels: &Pixels, importance: &Importance, lambda: f32) -> Result<Vec<u8>> {
    let [Ok(width), Ok(height)] = pixels.size().map(u16::try_from) else { return Err(Error::TooLarge(pixels.size())) };
    let lambda = lambda.clamp(LAMBDAS[0], LAMBDAS[1]);
    let full = Weights::full(importance, pixels.size(), lambda);
    let channels = match importance.channels() {
        [0.0, 0.0, 0.0, _] => [1.0 / 3.0; 3],
        [red, green, blue, _] => [red, green, blue],
    };
    if is_nearly_grey(pixels, channels, &full) {
        let signal = Signal { plane: &color::plane(pixels, channels), weights: &full, weight: 1.0 };
        let quantizer = Quantizer::fitted(signal);
        return Ok(file::write([width, height], &[quantizer.encode(&quantizer.quantize(signal))], false));
    }

    let (planes, stages) = separate(pixels, channels, &full);
    let halved = (pixels.size().iter().all(|&side| side >= MIN_HALVED_SIDE))
        .then(|| Weights::halved(importance, pixels.size(), lambda))
        .filter(|halved| should_halve_chroma(&planes, &stages, &full, halved));
    Ok(file::write([width, height], &encode_stages(planes, &stages, &full, halved.as_ref()), halved.is_some()))
}

/// Returns whether the weighted mean of the channels loses less than any chroma would take.
fn is_nearly_grey(pixels: &Pixels, channels: [f32; 3], weights: &Weights) -> bool {
    let [a, b, c] = channels;
    let variance = |[red, green, blue]: [f32; 3]| {
        let [x, y, z] = [red - green, green - blue, blue - red];
        a * b * x * x + b * c * y * y + c * a * z * z
    };
    let loss = color::weighted_sum(pixels, &weights.blocks, variance) * weights.frequencies[0];
    loss <= MIN_CHROMA_BITS * weights.blocks.len() as f32
}

/// Returns Y, Cb and Cr, and the stages that quantize them.
fn separate(pixels: &Pixels, channels: [f32; 3], weights: &Weights) -> ([Plane; 3], [Stage; 3]) {
    let Some(free) = FreeChannel::find(pixels, channels, weights) else {
        return (FROM_RGB.map(|parts| color::plane(pixels, parts)), color::stages(channels));
    };
    let stages = color::stages(free.reweighted(channels));
    (free.planes(pixels, weights, &stages), stages)
}

/// Returns whether 4:2:0 costs less than 4:4:4 on the training set.
fn should_halve_chroma(planes: &[Plane; 3], stages: &[Stage; 3], full: &Weights, halved: &Weights) -> bool {
    let saving = |stage: &Stage| {
        let signal = Signal { plane: &planes[stage.component], weights: full, weight: stage.weight };
        let plane = subsampling::halved(signal.plane);
        let loss = signal.distortion(&subsampling::doubled(&plane, signal.plane.size));
        Quantizer::fitted(signal).cost
            - loss
            - Quantizer::fitted(Signal { plane: &plane, weights: halved, ..signal }).cost
    };
    stages.iter().filter(|stage| stage.component != Y).map(saving).sum::<f32>() > 0.0
}

/// Encodes each component, and feeds its error into the later ones. `halved` is given for 4:2:0.
fn encode_stages(planes: [Plane; 3], stages: &[Stage; 3], full: &Weights, halved: Option<&Weights>) -> [Component; 3] {
    let mut pending = planes.map(Some);
    let mut components = [const { None }; 3];
    for stage in stages {
        let plane = pending[stage.component].take().expect("each component has one stage");
        let halved = halved.filter(|_| stage.component != Y).map(|weights| (subsampling::halved(&plane), weights));
        let (coded, weights) = halved.as_ref().map_or((&plane, full), |(plane, weights)| (plane, weights));
        let signal = Signal { plane: coded, weights, weight: stage.weight };
        let quantizer = Quantizer::fitted(signal);
        let blocks = quantizer.quantize(signal);
        components[stage.component] = Some(quantizer.encode(&blocks));
        if pending.iter().all(Option::is_none) {
            break;
        }
        let mut decoded = quantizer.decode(&blocks, coded.size);
        if halved.is_some() {
            decoded = subsampling::doubled(&decoded, plane.size);
        }
        for (later, factor) in pending.iter_mut().zip(stage.feedback) {
            later.iter_mut().for_each(|later| later.add_error(factor, &decoded, &plane));
        }
    }
    components.map(|component| component.expect("each component has one stage"))
}
