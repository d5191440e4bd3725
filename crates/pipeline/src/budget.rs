//! Lowering the quality of an output until it fits a size.
//!
//! One number, the severity, sets every kind of loss so that all become visible at about the same distance: a texel,
//! the error of a surface and a step of the grid each stay near one size on the screen. The search is for the least
//! severity that fits.

use gltfpack_document::{Error, Result};

use crate::packed::Packed;
use crate::{Keys, Level, Options, Quality, Report, Target};

/// The search ends when this share of the budget is used.
const WELL_USED: f64 = 0.95;
/// Severities that are closer than this lie on the two sides of a jump in size.
const FINEST_STEP: f32 = 2e-3;
const MAX_ATTEMPTS: usize = 14;
/// Up to this loss images are left alone, since `-cc` may be enough.
const LEAST_LOSS: f32 = 0.01;

/// The settings at one severity.
#[derive(Clone, Copy)]
struct Rung {
    /// As [`Quality::Loss`].
    texture_loss: f32,
    texture_side: f32,
    /// No fewer triangles stay, whatever the error allows. Flat parts would otherwise all go at the first step.
    triangle_share: f32,
    /// As a share of a mesh.
    surface_error: f32,
    position_bits: f32,
    normal_bits: f32,
    /// Multiplies the tolerances of animation.
    slack: f32,
}

const fn rung(loss: f32, side: f32, share: f32, error: f32, bits: [f32; 2], slack: f32) -> Rung {
    let [position_bits, normal_bits] = bits;
    Rung {
        texture_loss: loss,
        texture_side: side,
        triangle_share: share,
        surface_error: error,
        position_bits,
        normal_bits,
        slack,
    }
}

/// At even steps of the severity, from 0 to 1.
const LADDER: [Rung; 7] = [
    rung(0.0, 16384.0, 1.0, 1e-4, [14.9, 8.9], 1.0),
    rung(0.25, 4096.0, 0.6, 2e-4, [14.5, 8.9], 1.5),
    rung(0.55, 2048.0, 0.3, 6e-4, [13.5, 8.5], 3.0),
    rung(0.7, 768.0, 0.12, 2e-3, [12.0, 7.5], 6.0),
    rung(0.8, 256.0, 0.04, 6e-3, [11.0, 6.5], 15.0),
    rung(0.9, 64.0, 0.01, 2e-2, [9.5, 5.5], 40.0),
    rung(1.0, 16.0, 0.002, 0.1, [8.0, 4.0], 100.0),
];

impl Rung {
    fn at(severity: f32) -> Self {
        let place = severity * (LADDER.len() - 1) as f32;
        let below = (place as usize).min(LADDER.len() - 2);
        let a = &LADDER[below];
        let b = &LADDER[below + 1];
        let share = place - below as f32;
        let linear = |of: fn(&Self) -> f32| of(a) + (of(b) - of(a)) * share;
        let geometric = |of: fn(&Self) -> f32| of(a) * (of(b) / of(a)).powf(share);
        Self {
            texture_loss: linear(|rung| rung.texture_loss),
            texture_side: geometric(|rung| rung.texture_side),
            triangle_share: geometric(|rung| rung.triangle_share),
            surface_error: geometric(|rung| rung.surface_error),
            position_bits: linear(|rung| rung.position_bits),
            normal_bits: linear(|rung| rung.normal_bits),
            slack: geometric(|rung| rung.slack),
        }
    }

    /// Raises nothing above what `asked` has, and needs no other decoder.
    fn lower(&self, asked: &Options) -> Options {
        let mut options = asked.clone();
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
            let asked = match (class.quality, class.codec) {
                (Some(Quality::Level(level)), _) => Quality::loss_at(level),
                (Some(Quality::Loss(loss)), _) => loss,
                (Some(_), _) => f32::INFINITY,
                (None, Some(codec)) if codec != crate::Codec::Png => Quality::loss_at(Quality::DEFAULT_LEVEL),
                (None, _) => LEAST_LOSS,
            };
            if self.texture_loss > asked {
                class.quality = Some(Quality::Loss(self.texture_loss));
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
        // Down to its default, precision is better left to be chosen for each mesh.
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
            None => (Target::Ratio(self.triangle_share), 0.0),
            Some(Target::Error) => (Target::Error, 0.0),
            Some(Target::Ratio(ratio)) => (Target::Ratio(ratio * self.triangle_share), 0.01),
            // It is an error to miss one, so it is not pressed further.
            Some(Target::Budget(_)) => return,
        };
        simplify.error = Some(simplify.error.unwrap_or(default_error).max(self.surface_error));
        simplify.target = Some(target);
        simplify.permissive = true;
    }
}

/// The best output of `make` that has at most `budget` bytes, and the options that gave it.
pub(crate) fn meet(
    budget: u64,
    asked: &Options,
    make: impl Fn(&Options) -> Result<Packed>,
) -> Result<(Packed, Options)> {
    let mut asked = asked.clone();
    asked.textures.describe = true;
    let first = make(&asked)?;
    if first.report.output_size <= budget {
        return Ok((first, asked));
    }
    let unfitted = { first }.report;
    let attempt = |severity: f32| {
        let options = Rung::at(severity).lower(&asked);
        make(&options).map(|packed| (packed, options))
    };
    let mut best = attempt(1.0)?;
    let size = |made: &(Packed, Options)| made.0.report.output_size;
    if size(&best) > budget {
        let Report { output_size, json_size, output, .. } = &best.0.report;
        let advice = if output.animations > 1 { "; --animations GLOB drops clips" } else { "" };
        let least = format!("it takes at least {output_size}, of which {json_size} are JSON{advice}");
        return Err(Error::input(format_args!("cannot meet a size budget of {budget} bytes: {least}")));
    }

    // Each end has a severity and the logarithm of its size over the aim.
    let excess = |size: u64| (size as f64 / (budget as f64 * (1.0 + WELL_USED) / 2.0)).ln() as f32;
    let mut over = (0.0, excess(unfitted.output_size));
    let mut under = (1.0, excess(size(&best)));
    for _ in 0..MAX_ATTEMPTS {
        if size(&best) as f64 >= WELL_USED * budget as f64 || under.0 - over.0 < FINEST_STEP {
            break;
        }
        let severity = over.0 + (under.0 - over.0) * (over.1 / (over.1 - under.1)).clamp(0.25, 0.75);
        let made = attempt(severity)?;
        *if size(&made) > budget { &mut over } else { &mut under } = (severity, excess(size(&made)));
        if size(&made) <= budget {
            best = made;
        }
    }
    let (mut packed, options) = best;
    packed.report.budget_choices = choices(&asked, &options, &unfitted, &packed.report);
    // They would be about flags that nobody gave.
    packed.report.notes.remove(&["simplify-short"]);
    packed.report.warnings.remove(&["coarse-positions", "coarse-uvs"]);
    Ok((packed, options))
}

/// Only those that changed something.
fn choices(asked: &Options, used: &Options, before: &Report, after: &Report) -> Vec<String> {
    let longest = |report: &Report| report.images.iter().map(|image| image.width.max(image.height)).max().unwrap_or(0);
    let image_bytes = |report: &Report| report.images.iter().map(|image| image.bytes).sum::<u64>();
    let worst = after.images.iter().map(|image| image.psnr).fold(crate::EXACT_PSNR, f64::min);
    let mut formats: Vec<&str> = after.images.iter().map(|image| &*image.format).collect();
    formats.sort_unstable();
    formats.dedup();
    let error = after.simplification.first().map_or(0.0, |level| level.relative_error * 100.0);
    let old = &asked.quantization;
    let new = &used.quantization;
    let triangles = after.output.triangles;
    let slack = used.animation.slack.filter(|_| after.output.keys > 0).unwrap_or(1.0);
    let all = [
        (used.compression.level != asked.compression.level, "-cc".to_owned()),
        (longest(after) < longest(before), format!("images of up to {} pixels", longest(after))),
        (
            image_bytes(after) < image_bytes(before) && worst < crate::EXACT_PSNR,
            format!("{} at {worst:.1} dB or more", formats.join(" and ")),
        ),
        (new.position_bits != old.position_bits, format!("-vp {}", new.position_bits.unwrap_or(0))),
        (new.uv_bits != old.uv_bits && !after.images.is_empty(), format!("-vt {}", new.uv_bits.unwrap_or(0))),
        (new.normal_bits != old.normal_bits, format!("-vn {} -vc {}", new.normal_bits, new.color_bits.unwrap_or(8))),
        (triangles < before.output.triangles, format!("{triangles} triangles at an error of {error:.3}%")),
        (slack >= 1.05, format!("{slack:.1} times the tolerance in animation")),
    ];
    all.into_iter().filter_map(|(is_chosen, choice)| is_chosen.then_some(choice)).collect()
}
