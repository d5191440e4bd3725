//! Measures what replacing one image does to the look of a model.

use std::sync::Arc;

use glam::{Vec2, Vec4};
use gltfpack_document::{Id, Texture};
use gltfpack_texture::{Importance, Pixels};
use rayon::prelude::*;

use super::Distortion;
use super::material::{Map, ViewerMaterial};
use super::point::Lookup;
use super::probes::Probes;
use super::scene::DecodedTexture;
use crate::images::MipChain;

/// Sensitivities are summed in a grid of this many cells along each side of an image.
const GRID_SIDE: usize = 32;
/// Footprints are told apart in steps of half a mip level, from one texel up.
const FOOTPRINT_BINS: usize = 24;
/// A colour channel and alpha are changed by this many levels to find their effect. An alpha test needs the larger step.
const STEPS: Vec4 = Vec4::new(4.0, 4.0, 4.0, 24.0);

/// The probes that sample one image.
pub struct ImageProbe<'a> {
    uses: Vec<Use<'a>>,
}

/// A material that samples the image.
struct Use<'a> {
    material: &'a ViewerMaterial,
    probes: &'a Probes,
    /// These are the indices of the material's maps that have the image.
    maps: Vec<usize>,
}

/// The errors that replacing an image causes, and where in the image they are.
#[derive(Clone, Debug, Default)]
pub struct ErrorMap {
    /// The distortion of the whole model.
    pub distortion: Distortion,
    /// For each cell of the grid, the sum of its probes' weights, and that sum with each weight multiplied by the mean
    /// error around its probe.
    cells: Vec<Vec2>,
}

/// How strongly small errors in an image show, by place, by channel and by mip level.
#[derive(Clone, Debug)]
pub struct Sensitivity {
    /// This is the weighted distortion if each colour channel of each filtered texel has a squared error of 1.
    total: f64,
    channels: Vec4,
    cells: Vec<f32>,
    /// The pixels with a footprint of √2 to the power of the index, in source texels, have this ratio of the total.
    footprints: [f32; FOOTPRINT_BINS],
    source_side: f32,
}

impl<'a> ImageProbe<'a> {
    pub(super) fn new(
        materials: impl Iterator<Item = (&'a ViewerMaterial, &'a Probes)>,
        textures: &[Id<Texture>],
    ) -> Self {
        let as_use = |(material, probes): (&'a ViewerMaterial, &'a Probes)| {
            let maps = (0..material.maps.len()).filter(|&map| textures.contains(&material.maps[map].texture));
            Use { material, probes, maps: maps.collect() }
        };
        Self { uses: materials.map(as_use).filter(|it| !it.probes.points.is_empty()).collect() }
    }

    /// Returns whether no surface of the model samples the image, so that nothing can be measured.
    pub fn is_empty(&self) -> bool {
        self.uses.is_empty()
    }

    /// Returns the errors if the image is replaced. Mip levels that `levels` lacks are made as a GPU makes them.
    pub fn errors(&self, levels: Vec<Pixels>, is_flipped: bool) -> ErrorMap {
        let is_read_as = [false, true].map(|is_srgb| self.maps().any(|map| map.sampling.is_srgb == is_srgb));
        let chains = MipChain::for_color_spaces(levels, is_read_as).map(|chain| chain.map(Arc::new));
        let texture = DecodedTexture { chains, is_flipped };
        let mut map = ErrorMap { cells: vec![Vec2::ZERO; GRID_SIDE * GRID_SIDE], ..ErrorMap::default() };
        self.uses.iter().for_each(|it| it.add_errors(&texture, &mut map));
        map
    }

    /// Measures the effect of a small change to each channel at each probe.
    pub fn sensitivity(&self) -> Sensitivity {
        let source_side = self.maps().map(|map| map.side).fold(1.0, f32::max);
        let cells = vec![0.0; GRID_SIDE * GRID_SIDE];
        let mut sums =
            Sensitivity { total: 0.0, channels: Vec4::ZERO, cells, footprints: [0.0; FOOTPRINT_BINS], source_side };
        for it in &self.uses {
            let effects: Vec<Vec4> =
                (0..it.probes.points.len()).into_par_iter().map(|probe| it.effects(probe)).collect();
            for ((lookup, cell), effects) in it.places().zip(effects) {
                let bin = (2.0 * libm::log2f(lookup.footprint * source_side) + 0.5) as usize;
                sums.channels += effects;
                sums.cells[cell] += effects.element_sum();
                sums.footprints[bin.min(FOOTPRINT_BINS - 1)] += effects.element_sum();
            }
        }
        let all = sums.channels.element_sum().max(f32::MIN_POSITIVE);
        let colors = sums.channels.truncate().element_sum();
        let total = if colors.is_normal() { colors } else { sums.channels.w };
        Sensitivity { total: total.into(), footprints: sums.footprints.map(|sum| sum / all), ..sums }
    }

    fn maps(&self) -> impl Iterator<Item = &Map> {
        self.uses.iter().flat_map(|it| it.maps.iter().map(|&map| &it.material.maps[map]))
    }
}

impl Use<'_> {
    /// Returns where each probe samples the image, with the index of that cell of the grid.
    fn places(&self) -> impl Iterator<Item = (&Lookup, usize)> {
        let wrap = self.material.maps[self.maps[0]].sampling.wrap;
        self.probes.lookups.iter().skip(self.maps[0]).step_by(self.material.maps.len()).map(move |lookup| {
            let cell = lookup.uv * GRID_SIDE as f32;
            let [x, y] = [0, 1].map(|axis| wrap[axis].apply(cell[axis].floor() as i32 as isize, GRID_SIDE));
            (lookup, y * GRID_SIDE + x)
        })
    }

    fn add_errors(&self, texture: &DecodedTexture, map: &mut ErrorMap) {
        let Self { material, probes, maps } = self;
        let error = |probe: usize| {
            let lookups = &probes.lookups[probe * material.maps.len()..];
            probes.error(material, probe, |map, old| {
                if maps.contains(&map) { texture.sample(&material.maps[map], lookups[map]) } else { old }
            })
        };
        let errors: Vec<f32> = (0..probes.points.len()).into_par_iter().with_min_len(1 << 10).map(error).collect();
        let cells = self.places().map(|(_, cell)| cell);
        let samples = Vec::from_iter(probes.points.iter().zip(errors).zip(cells));
        let mut sums = vec![Vec2::ZERO; map.cells.len()];
        for &((probe, error), cell) in &samples {
            sums[cell] += Vec2::new(1.0, error) * probe.weights.weighted;
        }
        for region in samples.chunk_by(|((a, _), _), ((b, _), _)| a.region == b.region) {
            let mean: f32 = region.iter().map(|((probe, error), _)| probe.share_of_region * error).sum();
            for &((probe, error), cell) in region {
                // A small label is lost in its region of a picture, but all pictures sample its cell.
                let weight = probe.weights.weighted;
                let in_cell = (sums[cell].y - weight * error) / sums[cell].x;
                let around = (mean - probe.share_of_region * error).max(in_cell);
                map.distortion = map.distortion + probe.weights.apply(error, around);
                map.cells[cell] += Vec2::new(1.0, around) * weight;
            }
        }
    }

    /// Returns the weighted distortion at a probe for a squared error of 1 in each channel.
    fn effects(&self, probe: usize) -> Vec4 {
        let Self { material, probes, maps } = self;
        let effect = |channel: usize| {
            if maps.iter().all(|&map| material.maps[map].channels[channel] == 0.0) {
                return 0.0;
            }
            probes.error(material, probe, |map, mut texel| {
                if maps.contains(&map) {
                    let is_srgb = material.maps[map].sampling.is_srgb && channel < 3;
                    texel[channel] = nudged(texel[channel], STEPS[channel] / 255.0, probe.is_multiple_of(2), is_srgb);
                }
                texel
            })
        };
        Vec4::from([0, 1, 2, 3].map(effect)) / (STEPS * STEPS) * probes.points[probe].weights.weighted
    }
}

/// Moves a linear value by a `step` of its encoding, up or down as far as its range allows. A square is close to sRGB.
fn nudged(value: f32, step: f32, prefers_up: bool, is_srgb: bool) -> f32 {
    let encoded = if is_srgb { value.sqrt() } else { value };
    let moved = if encoded < step || prefers_up && encoded + step <= 1.0 { encoded + step } else { encoded - step };
    if is_srgb { moved * moved } else { moved }
}

impl Sensitivity {
    /// Returns the [`Distortion::weighted`] that results if every filtered texel has a mean squared error of 1.
    pub fn total(&self) -> f64 {
        self.total
    }

    /// Returns the sensitivity of the weighted distortion plus `penalty` times its [`Distortion::concentration`], near an
    /// encoding with the given `errors`. Encoding again with it is one step of iteratively reweighted least squares.
    pub fn with_penalty(&self, errors: &ErrorMap, penalty: f64) -> Self {
        // The next encoding has less error where it gets more weight, so an unlimited step would overshoot.
        const MAX_FACTOR: f32 = 12.0;
        let factor =
            |sums: &Vec2| (1.0 + 2.0 * penalty as f32 * sums.y / sums.x.max(f32::MIN_POSITIVE)).min(MAX_FACTOR);
        let cells = Vec::from_iter(self.cells.iter().zip(&errors.cells).map(|(cell, sums)| cell * factor(sums)));
        let [before, after] = [&self.cells, &cells].map(|cells| cells.iter().sum::<f32>().max(f32::MIN_POSITIVE));
        let gain = after / before;
        Self { total: self.total * f64::from(gain), channels: self.channels * gain, cells, ..*self }
    }

    /// Returns the weights for encoding the image with a longer side of `side` texels. `coverage` says which texels and
    /// channels are sampled.
    pub fn importance(&self, coverage: &Importance, side: u32) -> Importance {
        // A channel whose effect no probe has caught must still not be given up.
        const MIN_CHANNEL_WEIGHT: f32 = 0.01;
        let is_read = Vec4::from(coverage.channels()).cmpgt(Vec4::ZERO);
        let channels = self.channels.max(Vec4::splat(MIN_CHANNEL_WEIGHT * self.total as f32));

        let mut levels = [0.0; Importance::LEVELS];
        for (bin, ratio) in self.footprints.iter().enumerate() {
            let level = bin as f32 / 2.0 - libm::log2f(self.source_side / side as f32);
            let level = level.clamp(0.0, (Importance::LEVELS - 1) as f32);
            let blend = Vec2::new(1.0 - level.fract(), level.fract()) * *ratio;
            levels[level as usize..].iter_mut().zip(blend.to_array()).for_each(|(sum, part)| *sum += part);
        }
        let importance = coverage.with_totals([GRID_SIDE as u32; 2], &self.cells).with_levels(levels);
        importance.with_channels(Vec4::select(is_read, channels, Vec4::ZERO).to_array())
    }

    /// Returns the mean ratio of a texel's area that a pixel leaves unfilled, if the image has a longer side of `side`
    /// texels. It is 0 if the image is never magnified more than its source is.
    pub fn magnification(&self, side: u32) -> f32 {
        let texel_area = (self.source_side / side as f32) * (self.source_side / side as f32);
        let unfilled = |(bin, ratio): (usize, &f32)| ratio * (1.0 - (1u32 << bin) as f32 / texel_area).max(0.0);
        self.footprints.iter().enumerate().map(unfilled).sum()
    }
}
