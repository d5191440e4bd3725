//! The limits of verification, widened for the loss that the options ask for.
//!
//! Each kind of loss is allowed some noise in the pictures, and the noise powers add up. A kind that was requested but did
//! not occur, such as a codec for a model without images, is allowed none.

use foldhash::HashSet;
use gltfpack_compare::{Comparison, Limits};
use gltfpack_document::{Document, Image, Primitive};
use gltfpack_optimize::options::{
    Checks, Codec, MeshRule, Options, Quality, Quantization, SimplifyOptions, Target, TextureSettings,
};
use gltfpack_optimize::{LevelReport, SimplifyEffort};

use crate::report::Report;

/// A simplified surface may be this many times as far from its source as the simplifier estimates.
const ESTIMATE_MARGIN: f64 = 4.0;
/// This many times the error is the ratio of the surface that may flip, since a thinner wall can lose one side.
const FLIPPED_FACTOR: f64 = 20.0;
/// Simplification may change the details of this ratio of the triangles, since one that absorbs a sliver still matches.
const SIMPLIFIED_CHANGES: f64 = 0.02;
/// A lossy codec has to hold the first PSNR at its default quality or above, and the second at its lowest.
const CODEC_PSNR: [f64; 2] = [29.0, 20.0];
/// A resized image has to hold this PSNR.
const RESAMPLED_PSNR: f64 = 29.0;
/// A picture shows about this many texels along the side of an image.
const PICTURED_TEXELS: f64 = 512.0;
/// Magnification adds at most this many decibels to the error of a codec.
const MAX_MAGNIFIED_NOISE: f64 = 10.0;
/// Generated tangents replace the source's or the viewer's, and have to hold this PSNR.
const TANGENTS_PSNR: f64 = 23.0;
/// Generated normals replace flat shading, and have to hold this PSNR.
const NORMALS_PSNR: f64 = 16.0;
/// Baked maps resample every texture, and have to hold this PSNR.
const BAKED_PSNR: f64 = 26.0;
/// Baked occlusion darkens the model, and has to hold this PSNR.
const OCCLUSION_PSNR: f64 = 18.0;
/// An atlas has other mip levels than its sources, and has to hold this PSNR.
const ATLAS_PSNR: f64 = 28.0;
/// These pictures have other lights and another size than those of a search, so they may be this many decibels worse.
const SEARCH_MARGIN: f64 = 8.0;
/// No combination of options lowers the limit below this PSNR, which a ruined model still fails.
const MIN_PSNR: f64 = 14.0;

/// Replaces the limits that `checks` sets.
///
/// A user who allows more loss than `defaults` also accepts it in the details: a larger distance allows gaps to close,
/// and a lower PSNR allows colours and UVs to change.
pub(crate) fn override_limits(defaults: Limits, checks: &Checks) -> Limits {
    let mut limits = defaults;
    limits.max_distance = checks.max_distance.unwrap_or(defaults.max_distance);
    limits.min_psnr = checks.min_psnr.unwrap_or(defaults.min_psnr);
    if limits.max_distance > defaults.max_distance {
        limits.max_closed_gap = limits.max_closed_gap.max(limits.max_distance);
    }
    if limits.min_psnr < defaults.min_psnr {
        limits.max_vertex_color_changes = 1.0;
        limits.max_swatch_changes = 1.0;
        limits.max_texel_edge_changes = 1.0;
    }
    limits
}

/// The source, the output, the options and the report of one run.
pub(super) struct Run<'a> {
    pub(super) source: &'a Document,
    pub(super) output: &'a Document,
    pub(super) options: &'a Options,
    pub(super) report: &'a Report,
}

impl Run<'_> {
    pub(super) fn limits(&self, comparison: &Comparison) -> Limits {
        let Options { bake, mesh, quantization, simplify, textures, .. } = self.options;
        let search = self.report.look.as_ref();
        let mut limits = Limits::default();
        let position_bits =
            mesh.rules.iter().filter_map(MeshRule::position_bits).chain(quantization.position_bits).min();
        let step = position_bits.map_or(0.0, |bits| 0.5f64.powi(bits as i32));
        let step = search.and_then(|look| look.position_step).map_or(step, |searched| step.max(searched));
        let estimate = self.simplified().map_or(0.0, |level| f64::from(level.error) / comparison.diagonal).max(0.0);
        let error_limit = self.error_limit(comparison).unwrap_or(ESTIMATE_MARGIN * estimate);
        // A model that stayed well within the limit has to look as good as its actual error implies.
        let error = error_limit.min(ESTIMATE_MARGIN * estimate);
        let slack = search.and_then(|look| look.animation_slack).map_or(1.0, f64::from);
        limits.max_distance = limits.max_distance * slack + error_limit + step;
        limits.max_turned = FLIPPED_FACTOR * error;

        let Quantization { uv_bits, normal_bits, color_bits, .. } = *quantization;
        let psnrs = [
            Some(limits.min_psnr),
            self.simplified().map(|_| simplified_psnr(error)),
            position_bits.filter(|&bits| bits < 14).map(|bits| rounded_psnr(bits, 14)),
            uv_bits.filter(|&bits| bits < 12).map(|bits| rounded_psnr(bits, 12)),
            Some(normal_bits.unwrap_or(8).min(color_bits.unwrap_or(8)))
                .filter(|&bits| bits < 8)
                .map(|bits| rounded_psnr(bits, 8)),
            mesh.crease_angle.map(|_| NORMALS_PSNR),
            mesh.tangents.then_some(TANGENTS_PSNR),
            bake.maps.then_some(BAKED_PSNR),
            bake.occlusion.then_some(OCCLUSION_PSNR),
            bake.atlas.map(|_| ATLAS_PSNR),
            self.has_reduced_splats().then_some(MIN_PSNR),
            search.map_or_else(|| self.images_psnr(), |look| Some(look.psnr - SEARCH_MARGIN)),
        ];
        let noise: f64 = psnrs.into_iter().flatten().map(|psnr| libm::exp10(-psnr / 10.0)).sum();
        limits.min_psnr = ((-100.0 * libm::log10(noise)).round() / 10.0).max(MIN_PSNR);
        if self.has_removed_points() {
            // Each removed point leaves a hole of full contrast, so only the distance is meaningful.
            limits.min_psnr = 0.0;
        }

        if simplify.remove_hidden {
            // What was removed may be anywhere inside the model, so only the pictures are meaningful.
            (limits.max_distance, limits.max_turned) = (1.0, 1.0);
        }
        let welded = if mesh.weld_tolerance.is_some() || simplify.remove_hidden { f64::INFINITY } else { 0.0 };
        limits.max_closed_gap = 2.0 * (error_limit + step) + welded;
        let moves_vertices = search.is_some()
            || simplify.update
            || bake.maps
            || matches!(simplify.target, Some(Target::Budget(_)))
            || simplify.remesh.is_some()
            || position_bits.is_some_and(|bits| bits < 14);
        let is_sloppy = self.simplified().is_some_and(|level| level.effort == SimplifyEffort::Sloppy);
        let default = self.simplified().map_or(0.0, |_| SIMPLIFIED_CHANGES);
        let allowed = |is_requested: bool| if is_requested || moves_vertices || is_sloppy { 1.0 } else { default };
        // Dark colours need 12 bits.
        limits.max_vertex_color_changes = allowed(color_bits.is_some_and(|bits| bits < 12));
        limits.max_swatch_changes = allowed(uv_bits.is_some() || textures.may_flip_colors());
        limits.max_texel_edge_changes = allowed(uv_bits.is_some() || bake.atlas.is_some());
        limits
    }

    /// Returns the finest level, if simplification has changed it.
    fn simplified(&self) -> Option<&LevelReport> {
        let Options { mesh, simplify, .. } = self.options;
        let is_requested =
            simplify.target.is_some() || mesh.rules.iter().any(MeshRule::has_ratio) || self.is_simplified_by_search();
        let Report { simplification, input, output, .. } = self.report;
        simplification.first().filter(|level| is_requested && (level.error > 0.0 || output.triangles < input.triangles))
    }

    /// Returns whether the options gave up splats or harmonics, for which there is no estimate of the error.
    fn has_reduced_splats(&self) -> bool {
        let Options { mesh, simplify, .. } = self.options;
        let is_requested = simplify.splat_degree.is_some()
            || matches!(simplify.target, Some(Target::Ratio(_)))
            || mesh.rules.iter().any(MeshRule::has_ratio);
        is_requested && self.source.primitives().any(Primitive::is_splats)
    }

    fn is_simplified_by_search(&self) -> bool {
        self.report.look.is_some() && self.options.simplify.target.is_none()
    }

    /// Returns whether points were removed. Only a target ratio or a search does that, and no limit on the error applies to it.
    fn has_removed_points(&self) -> bool {
        let keeps_points = matches!(self.options.simplify.target, Some(Target::Error | Target::Budget(_)));
        !keeps_points && self.simplified().is_some_and(|level| level.points > 0)
    }

    /// Returns how far the options let simplification move a surface, as a ratio of the diagonal, if they set a limit.
    fn error_limit(&self, comparison: &Comparison) -> Option<f64> {
        let Options { mesh, simplify, .. } = self.options;
        let has_no_limit = simplify.at_any_cost || self.is_simplified_by_search() || self.has_removed_points();
        if has_no_limit || self.simplified()?.effort == SimplifyEffort::Sloppy {
            return None;
        }
        let asked = simplify.error.unwrap_or(if simplify.target == Some(Target::Error) {
            SimplifyOptions::INVISIBLE_ERROR
        } else {
            SimplifyOptions::DEFAULT_ERROR
        });
        let asked = mesh.rules.iter().filter_map(MeshRule::error).fold(asked, f32::max);
        Some(f64::from(asked) * comparison.mesh_size.max(1.0))
    }

    /// Returns the PSNR that the changes to images allow, if any image may have lost something.
    fn images_psnr(&self) -> Option<f64> {
        let textures = &self.options.textures;
        let known: HashSet<_> = self.source.images.iter().map(Image::bytes).collect();
        let new = Vec::from_iter(self.output.images.iter().filter(|image| !known.contains(&image.bytes())));
        if new.is_empty() || !textures.may_change_images() {
            return None;
        }
        let classes = [textures.color, textures.normal, textures.attrib];
        let of_classes = classes.into_iter().filter_map(codec_psnr);
        let of_codecs = of_classes.chain(textures.rules.first().map(|_| CODEC_PSNR[1])).reduce(f64::min);

        let longest = |image: &Image| image.size().map(|[width, height]| width.max(height));
        let old_sides: HashSet<usize> = self.source.images.iter().filter_map(longest).collect();
        let new_sides = Vec::from_iter(new.into_iter().filter_map(longest));
        // The error of a codec averages out only in an image that the pictures minify.
        let magnified = new_sides.iter().copied().map(magnification).fold(0.0, f64::max);
        let of_codecs = of_codecs.map(|psnr| psnr - magnified.min(MAX_MAGNIFIED_NOISE));

        let shrinks = |class: TextureSettings| {
            let limit = class.resize.limit.map_or(usize::MAX, |limit| limit as usize);
            class.resize.scale.is_some_and(|scale| scale < 1.0) || old_sides.iter().any(|&side| side > limit)
        };
        let may_shrink = classes.into_iter().any(shrinks);
        let resampled = new_sides.into_iter().filter(|side| may_shrink || !old_sides.contains(side));
        resampled.map(|side| RESAMPLED_PSNR - magnification(side)).chain(of_codecs).reduce(f64::min)
    }
}

/// Each bit below the default doubles the error.
fn rounded_psnr(bits: u32, default: u32) -> f64 {
    32.0 - 6.0 * f64::from(default - bits)
}

/// `error` is a ratio of the diagonal. Real models stay 5 dB or more above the result, at 0.0001 and at 0.01.
fn simplified_psnr(error: f64) -> f64 {
    35.0 - 6.0 * libm::log10(error / 1e-4).max(0.0)
}

/// Returns the PSNR that the codec of a texture class has to hold, unless the codec is lossless.
fn codec_psnr(class: TextureSettings) -> Option<f64> {
    let [best, worst] = CODEC_PSNR;
    let of_level = |level: u8| {
        let default = f64::from(Quality::DEFAULT_LEVEL);
        best + (worst - best) * ((default - f64::from(level)) / (default - 1.0)).max(0.0)
    };
    match (class.quality, class.codec) {
        (_, Some(Codec::Png | Codec::LosslessWebp)) => None,
        (Some(Quality::Level(level)), _) => Some(of_level(level)),
        (Some(Quality::Psnr(psnr)), _) => Some(best.min(f64::from(psnr) - 3.0)),
        // A lossy source keeps its codec when it changes.
        _ => (class != TextureSettings::default()).then_some(best),
    }
}

/// Returns by how many decibels magnification raises the error of an image whose longest side has `side` texels.
fn magnification(side: usize) -> f64 {
    3.0 * libm::log2(PICTURED_TEXELS / side as f64).max(0.0)
}
