//! Lowering the quality of an output until it fits a size.
//!
//! One number, the severity, sets every kind of loss so that all become visible at about the same distance: a texel, the
//! error of a surface and a step of the quantization grid each stay near one size on the screen. The search finds the
//! lowest severity that fits.

use gltfpack_document::{Error, Result};
use gltfpack_optimize::options::{Codec, Keys, Level, Options, Quality, Target};
use gltfpack_texture::EXACT_PSNR;

use crate::output::Output;
use crate::report::Report;

/// The search ends when the output uses this ratio of the budget.
const MIN_UTILIZATION: f64 = 0.95;
/// If severities this close are on both sides of the budget, the size jumps between them.
const MIN_SEVERITY_STEP: f32 = 2e-3;
const MAX_ATTEMPTS: usize = 14;

/// The settings at one severity.
#[derive(Clone, Copy)]
struct Settings {
    /// This runs from 0 for the source to 1 for the lowest quality level.
    texture_loss: f32,
    texture_side: f32,
    /// At least this ratio of the triangles stays. Flat parts would otherwise lose all theirs at the first step.
    triangle_ratio: f32,
    /// The limit on the error of simplification is a ratio of the mesh's size.
    surface_error: f32,
    position_bits: f32,
    normal_bits: f32,
    /// This factor multiplies the tolerances of animation.
    slack: f32,
}

const fn settings(loss: f32, side: f32, ratio: f32, error: f32, bits: [f32; 2], slack: f32) -> Settings {
    let [position_bits, normal_bits] = bits;
    Settings {
        texture_loss: loss,
        texture_side: side,
        triangle_ratio: ratio,
        surface_error: error,
        position_bits,
        normal_bits,
        slack,
    }
}

/// The settings are interpolated between these, which are at even steps of the severity from 0 to 1.
const KNOTS: [Settings; 7] = [
    settings(0.0, 16384.0, 1.0, 1e-4, [14.9, 8.9], 1.0),
    settings(0.25, 4096.0, 0.6, 2e-4, [14.5, 8.9], 1.5),
    settings(0.55, 2048.0, 0.3, 6e-4, [13.5, 8.5], 3.0),
    settings(0.7, 768.0, 0.12, 2e-3, [12.0, 7.5], 6.0),
    settings(0.8, 256.0, 0.04, 6e-3, [11.0, 6.5], 15.0),
    settings(0.9, 64.0, 0.01, 2e-2, [9.5, 5.5], 40.0),
    settings(1.0, 16.0, 0.002, 0.1, [8.0, 4.0], 100.0),
];

impl Settings {
    fn at(severity: f32) -> Self {
        let position = severity * (KNOTS.len() - 1) as f32;
        let below = (position as usize).min(KNOTS.len() - 2);
        let a = &KNOTS[below];
        let b = &KNOTS[below + 1];
        let fraction = position - below as f32;
        let linear = |field: fn(&Self) -> f32| field(a) + (field(b) - field(a)) * fraction;
        let geometric = |field: fn(&Self) -> f32| field(a) * (field(b) / field(a)).powf(fraction);
        Self {
            texture_loss: linear(|settings| settings.texture_loss),
            texture_side: geometric(|settings| settings.texture_side),
            triangle_ratio: geometric(|settings| settings.triangle_ratio),
            surface_error: geometric(|settings| settings.surface_error),
            position_bits: linear(|settings| settings.position_bits),
            normal_bits: linear(|settings| settings.normal_bits),
            slack: geometric(|settings| settings.slack),
        }
    }

    /// Returns `requested` with these settings. No quality is raised, and the output needs no other decoder.
    fn lower(&self, requested: &Options) -> Options {
        let mut options = requested.clone();
        self.lower_textures(&mut options);
        if !options.keep.data {
            self.lower_precision(&mut options);
            self.lower_triangles(&mut options);
        }
        options
    }

    fn lower_textures(&self, Options { textures, .. }: &mut Options) {
        let side = self.texture_side.round() as u32;
        for class in [&mut textures.color, &mut textures.normal, &mut textures.attrib] {
            let level = (11.0 - 10.0 * self.texture_loss).round() as u8;
            let requested = match (class.quality, class.codec) {
                (Some(Quality::Level(level)), _) => level,
                (Some(_), _) => 0,
                (None, Some(codec)) if codec != Codec::Png => Quality::DEFAULT_LEVEL,
                (None, _) => 11,
            };
            if level < requested {
                class.quality = Some(Quality::Level(level));
            }
            class.resize.limit = Some(class.resize.limit.map_or(side, |limit| limit.min(side)));
        }
    }

    fn lower_precision(&self, Options { quantization, compression, animation, .. }: &mut Options) {
        animation.slack = (animation.keys != Keys::All).then_some(self.slack);
        if !quantization.enabled {
            return;
        }
        if compression.level == Level::Basic {
            compression.level = Level::High;
        }
        // Down to its default, precision is best chosen for each mesh.
        let lower = |bits: &mut Option<u32>, default: u32, lowered: f32| {
            *bits = Some(lowered as u32).filter(|&lowered| lowered < bits.unwrap_or(default)).or(*bits);
        };
        lower(&mut quantization.position_bits, 14, self.position_bits);
        lower(&mut quantization.uv_bits, 12, self.texture_side.log2().max(6.0) + 2.0);
        quantization.normal_bits = quantization.normal_bits.min(self.normal_bits as u32);
        lower(&mut quantization.color_bits, 8, self.normal_bits);
    }

    fn lower_triangles(&self, Options { simplify, .. }: &mut Options) {
        let (target, default_error) = match simplify.target {
            None => (Target::Ratio(self.triangle_ratio), 0.0),
            Some(Target::Error) => (Target::Error, 0.0),
            Some(Target::Ratio(ratio)) => (Target::Ratio(ratio * self.triangle_ratio), 0.01),
            // Missing a triangle budget is an error, so it is not lowered.
            Some(_) => return,
        };
        simplify.error = Some(simplify.error.unwrap_or(default_error).max(self.surface_error));
        simplify.target = Some(target);
        simplify.permissive = true;
    }
}

/// Returns the best output of `build` that has at most `budget` bytes, and the options that gave it.
pub(crate) fn meet(
    budget: u64,
    requested: &Options,
    build: impl Fn(&Options) -> Result<Output>,
) -> Result<(Output, Options)> {
    let mut requested = requested.clone();
    requested.textures.describe = true;
    let first = build(&requested)?;
    if first.report.output_size <= budget {
        return Ok((first, requested));
    }
    let unconstrained = { first }.report;
    let attempt = |severity: f32| {
        let options = Settings::at(severity).lower(&requested);
        build(&options).map(|output| (output, options))
    };
    let mut best = attempt(1.0)?;
    let size = |result: &(Output, Options)| result.0.report.output_size;
    if size(&best) > budget {
        let Report { output_size, json_size, output, .. } = &best.0.report;
        let advice = if output.animations > 1 { "; --animations GLOB drops clips" } else { "" };
        let minimum = format!("it takes at least {output_size}, of which {json_size} are JSON{advice}");
        return Err(Error::check(format_args!("cannot meet a size budget of {budget} bytes: {minimum}")));
    }

    // This is regula falsi. Each end of the bracket has a severity and the logarithm of its size over the target.
    let excess = |size: u64| (size as f64 / (budget as f64 * (1.0 + MIN_UTILIZATION) / 2.0)).ln() as f32;
    let mut over = (0.0, excess(unconstrained.output_size));
    let mut under = (1.0, excess(size(&best)));
    for _ in 0..MAX_ATTEMPTS {
        if size(&best) as f64 >= MIN_UTILIZATION * budget as f64 || under.0 - over.0 < MIN_SEVERITY_STEP {
            break;
        }
        let severity = over.0 + (under.0 - over.0) * (over.1 / (over.1 - under.1)).clamp(0.25, 0.75);
        let result = attempt(severity)?;
        *if size(&result) > budget { &mut over } else { &mut under } = (severity, excess(size(&result)));
        if size(&result) <= budget {
            best = result;
        }
    }
    let (mut output, options) = best;
    output.report.budget_choices = choices(&requested, &options, &unconstrained, &output.report);
    // These messages would be about flags that the user did not give.
    output.report.notes.remove(&["simplify-short"]);
    output.report.warnings.remove(&["coarse-positions", "coarse-uvs"]);
    Ok((output, options))
}

/// Describes the lowered settings that changed the output.
fn choices(requested: &Options, used: &Options, before: &Report, after: &Report) -> Vec<String> {
    let longest = |report: &Report| report.images.iter().map(|image| image.width.max(image.height)).max().unwrap_or(0);
    let image_bytes = |report: &Report| report.images.iter().map(|image| image.bytes).sum::<u64>();
    let worst = after.images.iter().map(|image| image.psnr).fold(EXACT_PSNR, f64::min);
    let mut formats: Vec<&str> = after.images.iter().map(|image| &*image.format).collect();
    formats.sort_unstable();
    formats.dedup();
    let error = after.simplification.first().map_or(0.0, |level| level.relative_error * 100.0);
    let old = &requested.quantization;
    let new = &used.quantization;
    let triangles = after.output.triangles;
    let slack = used.animation.slack.filter(|_| after.output.keys > 0).unwrap_or(1.0);
    let choices = [
        (used.compression.level != requested.compression.level, "-cc".to_owned()),
        (longest(after) < longest(before), format!("images of up to {} pixels", longest(after))),
        (
            image_bytes(after) < image_bytes(before) && worst < EXACT_PSNR,
            format!("{} at {worst:.1} dB or more", formats.join(" and ")),
        ),
        (new.position_bits != old.position_bits, format!("-vp {}", new.position_bits.unwrap_or(0))),
        (new.uv_bits != old.uv_bits && !after.images.is_empty(), format!("-vt {}", new.uv_bits.unwrap_or(0))),
        (new.normal_bits != old.normal_bits, format!("-vn {} -vc {}", new.normal_bits, new.color_bits.unwrap_or(8))),
        (triangles < before.output.triangles, format!("{triangles} triangles at an error of {error:.3}%")),
        (slack >= 1.05, format!("{slack:.1} times the tolerance in animation")),
    ];
    choices.into_iter().filter_map(|(is_chosen, choice)| is_chosen.then_some(choice)).collect()
}
