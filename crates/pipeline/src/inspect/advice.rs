//! Which flags would help a model most. Those for geometry are tried; those for images would take too long.

use gltfpack_document::{Document, Result};
use serde::Serialize;

use super::Inspection;
use crate::files::Place;
use crate::packed::Workshop;
use crate::{ImageReport, Level, Options, Packer, Report, Target};

/// A smaller saving is not worth a line.
const WORTH_SAYING: f64 = 0.05;
/// With fewer, nobody counts them.
const NOTABLE_CALLS: u64 = 16;
const NOTABLE_TRIANGLES: u64 = 20_000;
/// Baking more would take long, and give a file that nobody wants.
const MAX_BAKED_TRIANGLES: u64 = 2_000_000;
const LARGE_SIDE: u32 = 2048;

/// What some flags would save.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Advice {
    /// Empty for the bare command, which is held against the model as it is. Others are held against the bare command.
    pub flags: &'static str,
    /// `size`, `gpu-memory` or `draw-calls`.
    pub measure: &'static str,
    /// Without the flags.
    pub from: u64,
    /// With them.
    pub to: u64,
    /// It was worked out, and not tried.
    pub is_estimate: bool,
}

impl Advice {
    fn share_left(&self) -> f64 {
        self.to as f64 / self.from as f64
    }
}

pub(super) fn try_out(document: &Document, report: &Report, change: fn(&mut Options)) -> Result<Report> {
    let mut options = Options::default();
    options.keep.invalid = true;
    options.textures.keep_bad = true;
    options.textures.describe = true;
    change(&mut options);
    let workshop = Workshop { packer: &Packer::default(), place: &Place::new(None, &options)?, progress: &() };
    Ok(workshop.make(document.clone(), report.clone(), &options)?.report)
}

pub(super) fn for_model(document: &Document, model: &Inspection, bare: &Report) -> Vec<Advice> {
    type Measure = (&'static str, fn(&Report) -> u64);
    let size: Measure = ("size", |report| report.output_size);
    let calls: Measure = ("draw-calls", |report| report.output.draw_calls);
    let has_calls = bare.output.draw_calls >= NOTABLE_CALLS;
    let triangles = bare.output.triangles;
    type Trial = (bool, &'static str, Measure, fn(&mut Options));
    let trials: [Trial; 5] = [
        (true, "-cc", size, |to| to.compression.level = Level::High),
        (triangles >= NOTABLE_TRIANGLES, "-si 0.5", size, |to| to.simplify.target = Some(Target::Ratio(0.5))),
        (has_calls, "-mi", calls, |to| to.copies.instance = true),
        (has_calls && triangles <= MAX_BAKED_TRIANGLES, "-mm", calls, |to| to.copies.merge = true),
        (has_calls, "--palette", calls, |to| to.textures.palette = true),
    ];
    let tried = trials.into_iter().filter(|trial| trial.0).filter_map(|(_, flags, (measure, of), change)| {
        let to = of(&try_out(document, &Report::default(), change).ok()?);
        Some(Advice { flags, measure, from: of(bare), to, is_estimate: false })
    });

    let mut all =
        vec![Advice { flags: "", measure: size.0, from: model.size, to: bare.output_size, is_estimate: false }];
    all.extend(tried.chain(for_images(bare)));
    all.retain(|advice| advice.share_left() <= 1.0 - WORTH_SAYING);
    all.sort_by(|a, b| a.share_left().total_cmp(&b.share_left()));
    all
}

fn for_images(bare: &Report) -> [Advice; 3] {
    let estimate = |flags: &'static str, measure: &'static str, from: u64, saved: fn(&ImageReport) -> f64| {
        let to = from.saturating_sub(bare.images.iter().map(saved).sum::<f64>() as u64);
        Advice { flags, measure, from, to, is_estimate: true }
    };
    let gpu_memory = bare.gpu_memory.unwrap_or_default().total();
    [
        // ETC1S takes half a byte or a byte for each texel, in place of four.
        estimate("-tc", "gpu-memory", gpu_memory, |image| match &*image.format {
            "etc1s" | "uastc" => 0.0,
            _ => image.gpu_memory as f64 * 0.8,
        }),
        // A lossy WebP of a detailed texture takes about a fifth of a byte for each.
        estimate("-tw", "size", bare.output_size, |image| match &*image.format {
            "png" | "jpeg" => (image.bytes as f64 - 0.2 * f64::from(image.width) * f64::from(image.height)).max(0.0),
            _ => 0.0,
        }),
        estimate("-tl 2048", "gpu-memory", gpu_memory, |image| {
            let scale = f64::from(LARGE_SIDE) / f64::from(image.width.max(image.height).max(LARGE_SIDE));
            image.gpu_memory as f64 * (1.0 - scale * scale)
        }),
    ]
}
