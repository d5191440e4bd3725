//! The search for the smallest output with a given look, or for the best look in a given size.
//!
//! It is rate-distortion optimization over the whole asset. The distortion is the squared error of rendered pictures, and
//! one price per byte decides for every image and mesh, so that the last byte buys the same everywhere.

mod allocation;
mod cost;
mod curve;
mod describe;
mod geometry;
mod images;
mod settings;

use gltfpack_compare::{Distortion, Studio};
use gltfpack_document::{Error, Primitive, Result, brotli_size};
use gltfpack_optimize::export::Layout;
use gltfpack_optimize::options::{Options, Target};
use gltfpack_optimize::{Context, MemoryUse, Progress, Tunable};

use crate::output::{self, Model, Output};
use crate::report::Report;
use allocation::{Allocation, Goal};
pub use describe::LookReport;

/// Returns the output for options that ask for a search.
pub(crate) fn run(
    model: &Model,
    layout: &Layout,
    options: &Options,
    context: &Context,
    progress: &dyn Progress,
) -> Result<Output> {
    let mut options = options.clone();
    options.textures.describe = true;
    // The search's pictures show no splats, so a PSNR of them would say nothing.
    if model.document.primitives().next().is_some() && model.document.primitives().all(Primitive::is_splats) {
        let mut plain = output::build(model.clone(), layout, &options, context, progress)?;
        plain
            .report
            .notes
            .add("search-idle", "no search applies to Gaussian splats; -si and --splat-degree reduce them");
        return overrun(&plain.report, &options).map_or(Ok(plain), |message| Err(Error::check(message)));
    }
    let has_target = options.target_psnr().is_some();
    let needs_plain = !has_target || options.look.never_larger;
    let mut plain = needs_plain.then(|| output::build(model.clone(), layout, &options, context, &())).transpose()?;
    let plain_size = plain.as_ref().filter(|_| options.look.never_larger).map(|plain| plain.report.output_size);
    plain.take_if(|plain| overrun(&plain.report, &options).is_some());
    if let Some(plain) = plain.take_if(|_| !has_target) {
        return Ok(plain);
    }

    // An output that keeps to the budgets without a search needs no search for its size either.
    let max_size = options.size_budget.into_iter().chain(plain_size).min().filter(|_| plain.is_none());
    let mut output = search(model, layout, &options, max_size, context, progress)?;
    if let Some(mut plain) = plain.filter(|plain| is_smaller(plain, &output)) {
        plain.report.notes.add("search-idle", "the search found nothing smaller that holds the target PSNR");
        return Ok(plain);
    }
    if overrun(&output.report, &options).is_some()
        && let Some(relaxed) = without_fixed_qualities(&options)
    {
        output = search(model, layout, &relaxed, max_size, context, progress)?;
        output
            .report
            .notes
            .add("budget-overrides", "the budget could be met only below the quality that other flags set");
    }
    overrun(&output.report, &options).map_or(Ok(output), |message| Err(Error::check(message)))
}

/// Searches for the target PSNR of the options, and then for `max_size` if the result is larger than that.
fn search(
    model: &Model,
    layout: &Layout,
    options: &Options,
    max_size: Option<u64>,
    context: &Context,
    progress: &dyn Progress,
) -> Result<Output> {
    progress.update("checking", 0.1);
    let tunable = Tunable::new(model.document.clone(), options, layout.format, context, model.first_report())?;
    progress.update("rendering", 0.15);
    let memory = Studio::memory(tunable.reference());
    let _reservation = context.memory.reserve(MemoryUse::Comparison, memory);
    let screen_size = options.look.screen_size.filter(|_| !tunable.has_growing_nodes());
    let studio = Studio::new(tunable.reference(), screen_size);
    progress.update("measuring", 0.2);
    let mut allocation = Allocation::new(model, layout, &tunable, &studio)?;

    let target = options.target_psnr().map(|psnr| Goal::Error(Distortion::error_at(psnr.into())));
    let mut outcome = target.map(|goal| allocation.meet(goal, progress)).transpose()?;
    if let Some(goal) = max_size.map(Goal::Size).filter(|goal| outcome.as_ref().is_none_or(|it| !goal.is_met_by(it))) {
        outcome = Some(allocation.meet(goal, progress)?);
    }
    let mut output = describe::finish(outcome.expect("a search has a target or a budget"), screen_size, options);
    if screen_size != options.look.screen_size {
        output.report.notes.add("close-range", "an animation enlarges a node, so close-range detail is kept");
    }
    if memory > context.memory.limit() {
        let [needed, limit] = [memory.div_ceil(1_000_000), context.memory.limit() / 1_000_000];
        let message = format_args!("rendering the model may need {needed} MB, and the memory limit is {limit} MB");
        output.report.warnings.add("memory-limit", message);
    }
    Ok(output)
}

/// Returns whether `plain` is smaller than `searched`, as it is or as a download.
fn is_smaller(plain: &Output, searched: &Output) -> bool {
    let [plain_size, searched_size] = [plain, searched].map(|output| output.report.output_size);
    let download = |output: &Output| output.models[0].contents().map(brotli_size).sum::<u64>();
    // Brotli is slow, and does not make up for a factor of four between two compressed files.
    plain_size <= searched_size || plain_size < 4 * searched_size && download(plain) < download(searched)
}

/// Returns the message for a budget that an output exceeds.
fn overrun(report: &Report, options: &Options) -> Option<String> {
    let Report { output_size, json_size, output, gpu_memory, .. } = report;
    let texture_memory = gpu_memory.unwrap_or_default().images;
    if let Some(budget) = options.size_budget.filter(|budget| budget < output_size) {
        let hints = [
            (output.animations > 1, "; --animations GLOB drops clips"),
            (output.triangles == 0 && output.draw_calls > 0, "; -si R drops points"),
        ];
        let advice = String::from_iter(hints.into_iter().filter_map(|(applies, hint)| applies.then_some(hint)));
        let minimum = format!("it takes at least {output_size}, of which {json_size} are JSON{advice}");
        return Some(format!("cannot meet a size budget of {budget} bytes: {minimum}"));
    }
    let budget = options.look.gpu_memory_budget.filter(|&budget| budget < texture_memory)?;
    Some(format!("cannot meet a GPU memory budget of {budget} bytes: the textures take at least {texture_memory}"))
}

/// Returns the options without the flags that fix a quality, if they have any and a size budget has to be met.
fn without_fixed_qualities(options: &Options) -> Option<Options> {
    let mut relaxed = options.clone();
    let Options { quantization, simplify, textures, .. } = &mut relaxed;
    let bits = [
        &mut quantization.position_bits,
        &mut quantization.uv_bits,
        &mut quantization.normal_bits,
        &mut quantization.color_bits,
    ];
    let qualities =
        [&mut textures.color, &mut textures.normal, &mut textures.attrib].map(|class| class.quality.take().is_some());
    // Missing a triangle budget is an error, so that stays.
    let target = simplify.target.take_if(|target| !matches!(target, Target::Budget(_)));
    let has_changed =
        bits.map(|bits| bits.take().is_some()).contains(&true) || qualities.contains(&true) || target.is_some();
    (has_changed && options.size_budget.is_some()).then_some(relaxed)
}
