//! Which flags would help a model most.
//!
//! Flags for geometry are tried. Those for images and for the size of a large model are estimated, since that would
//! take too long.

use gltfpack_document::{Content, Result};
use gltfpack_optimize::export::Layout;
use gltfpack_optimize::options::{Level, Options, Target};
use gltfpack_optimize::{Context, ImageReport, count_draw_calls};
use serde::Serialize;

use super::Inspection;
use crate::output::{self, Model};
use crate::report::Report;

/// Flags are suggested only if they save at least this ratio.
const MIN_SAVING: f64 = 0.05;
/// A model with fewer draw calls gets no advice on them.
const MIN_DRAW_CALLS: u64 = 16;
/// A model with fewer triangles gets no advice to simplify.
const MIN_TRIANGLES: u64 = 20_000;
/// Merging copies into more triangles would take long, and give a file that nobody wants.
const MAX_MERGED_TRIANGLES: u64 = 2_000_000;
/// No flag for size is tried on a model that stores more vertices.
const MAX_TRIED_VERTICES: usize = 30_000;
/// On public models, `-si 0.5` saves about this ratio of the vertices and indices.
const SIMPLIFIED_SAVING: f64 = 0.4;
const LARGE_SIDE: u32 = 2048;

/// What a run with some flags would save, against the model as it is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Advice {
    /// The flags are spelled as on the command line. They are empty for a run without flags.
    pub flags: &'static str,
    /// The measure is `size`, `gpu-memory` or `draw-calls`.
    pub measure: &'static str,
    /// The value of the measure for the model as it is.
    pub from: u64,
    /// The value of the measure after a run with the flags.
    pub to: u64,
    /// This is true if `to` was estimated, and false if the flags were tried.
    pub is_estimate: bool,
}

/// A quantity that flags can lower.
#[derive(Clone, Copy)]
enum Measure {
    Size,
    GpuMemory,
    DrawCalls,
}

impl Measure {
    fn of_output(self, report: &Report) -> u64 {
        match self {
            Self::Size => report.output_size,
            Self::GpuMemory => report.gpu_memory.unwrap_or_default().total(),
            Self::DrawCalls => report.output.draw_calls,
        }
    }

    fn advice(self, model: &Inspection, flags: &'static str, to: u64, is_estimate: bool) -> Advice {
        let (measure, from) = match self {
            Self::Size => ("size", model.size),
            Self::GpuMemory => ("gpu-memory", model.gpu_memory.total()),
            Self::DrawCalls => ("draw-calls", model.statistics.draw_calls),
        };
        Advice { flags, measure, from, to, is_estimate }
    }
}

fn trial_options(change: fn(&mut Options)) -> Options {
    let mut options = Options::default();
    options.keep.invalid = true;
    options.textures.keep_bad = true;
    options.textures.describe = true;
    change(&mut options);
    options
}

/// Optimizes a model in memory with the default options and `change`, and returns the report.
pub(super) fn trial_run(model: &Model, context: &Context, change: fn(&mut Options)) -> Result<Report> {
    Ok(output::build(model.clone(), &Layout::new("output.glb")?, &trial_options(change), context, &())?.report)
}

/// Returns the advice for a model, with the largest saving first. `default` is the report of a run without flags.
pub(super) fn for_model(model: &Model, context: &Context, inspection: &Inspection, default: &Report) -> Vec<Advice> {
    let triangles = default.output.triangles;
    let has_many_calls = default.output.draw_calls >= MIN_DRAW_CALLS;
    let can_merge = has_many_calls && triangles <= MAX_MERGED_TRIANGLES;
    let is_small = default.output.vertices <= MAX_TRIED_VERTICES;
    let may_simplify = triangles >= MIN_TRIANGLES;
    type Trial = (bool, &'static str, fn(&mut Options));
    let for_size: [Trial; 2] = [
        (is_small, "-cc", |to| to.compression.level = Level::High),
        (is_small && may_simplify, "-si 0.5", |to| to.simplify.target = Some(Target::Ratio(0.5))),
    ];
    let tried_sizes = for_size.into_iter().filter(|trial| trial.0).filter_map(|(_, flags, change)| {
        Some((flags, Measure::Size, trial_run(model, context, change).ok()?.output_size, false))
    });
    let geometry = default.sizes.stored(Content::Vertex) + default.sizes.stored(Content::Index);
    let simplified = default.output_size - (geometry as f64 * SIMPLIFIED_SAVING) as u64;
    let sizes = tried_sizes.chain((!is_small && may_simplify).then_some(("-si 0.5", Measure::Size, simplified, true)));
    // Without copies, a run leaves one node for each mesh.
    let has_copies = default.output.nodes > default.output.meshes;
    let for_draw_calls: [Trial; 3] = [
        (has_many_calls && has_copies, "-mi", |to| to.copies.instance = true),
        (can_merge, "-mm", |to| to.copies.merge = true),
        (has_many_calls && default.output.materials > 1, "--palette", |to| to.textures.palette = true),
    ];
    let draw_calls = for_draw_calls.into_iter().filter(|trial| trial.0).filter_map(|(_, flags, change)| {
        let count = count_draw_calls(model.document.clone(), &trial_options(change), context).ok()?;
        Some((flags, Measure::DrawCalls, count, false))
    });
    let estimated = IMAGE_ESTIMATES.map(|(flags, measure, saving)| {
        let saved: f64 = default.images.iter().map(saving).sum();
        (flags, measure, measure.of_output(default).saturating_sub(saved as u64), true)
    });

    let saves_enough = |from: u64, to: u64| to as f64 / from as f64 <= 1.0 - MIN_SAVING;
    let mut advice = vec![Measure::Size.advice(inspection, "", default.output_size, false)];
    for (flags, measure, to, is_estimate) in sizes.chain(draw_calls).chain(estimated) {
        // A flag gets no credit for what a run without it saves anyway.
        if saves_enough(measure.of_output(default), to) {
            advice.push(measure.advice(inspection, flags, to, is_estimate));
        }
    }
    advice.retain(|advice| saves_enough(advice.from, advice.to));
    let remaining = |advice: &Advice| advice.to as f64 / advice.from as f64;
    advice.sort_by(|a, b| remaining(a).total_cmp(&remaining(b)));
    advice
}

/// The flags, the measure that they lower, and a function that estimates by how much they lower it for one image.
type Estimate = (&'static str, Measure, fn(&ImageReport) -> f64);

const IMAGE_ESTIMATES: [Estimate; 5] = [
    // On public product models, the search leaves about this many bytes for each texel that can be seen.
    ("--preset web", Measure::Size, |image| bytes_above(image, 0.1, 2048)),
    ("--preset product", Measure::Size, |image| bytes_above(image, 0.1, 1024)),
    // ETC1S takes half a byte or a byte for each texel, in place of four.
    ("-tc", Measure::GpuMemory, |image| match &*image.format {
        "etc1s" | "uastc" => 0.0,
        _ => image.gpu_memory as f64 * 0.8,
    }),
    // A lossy WebP of a detailed texture takes about a fifth of a byte for each texel.
    ("-tw", Measure::Size, |image| bytes_above(image, 0.2, u32::MAX)),
    ("-tl 2048", Measure::GpuMemory, |image| {
        let scale = f64::from(LARGE_SIDE) / f64::from(image.width.max(image.height).max(LARGE_SIDE));
        image.gpu_memory as f64 * (1.0 - scale * scale)
    }),
];

/// Returns by how much a PNG or a JPEG exceeds `bytes_per_texel`, once no side is longer than `max_side`.
fn bytes_above(image: &ImageReport, bytes_per_texel: f64, max_side: u32) -> f64 {
    let texels: f64 = [image.width, image.height].map(|side| f64::from(side.min(max_side))).iter().product();
    match &*image.format {
        "png" | "jpeg" => (image.bytes as f64 - bytes_per_texel * texels).max(0.0),
        _ => 0.0,
    }
}
