//! The summary that is printed at the end of a run.

use gltfpack_pipeline::{
    Comparison, EXACT_PSNR, HeaderReport, ImageReport, LevelReport, LookReport, Measure, Report, Statistics,
};
use indicatif::{DecimalBytes, HumanCount};

use crate::arguments::{Run, Verbosity, is_standard_stream};
use crate::terminal::{Stream, percent};
use crate::{viewers, warnings};

/// Without `-v`, the summary of a search lists this many images.
const MAX_IMAGES: usize = 16;

/// Returns the stream for the summary. That is standard output, unless the model or a report file is written there.
pub(crate) fn stream(run: &Run) -> Stream {
    if run.reports.paths().chain([&*run.output]).any(is_standard_stream) { Stream::Stderr } else { Stream::Stdout }
}

/// Returns the summary of one model, as rows of a label and a text.
pub(crate) fn rows(report: &Report, verbosity: Verbosity) -> Vec<(&'static str, String)> {
    let before = report.input_size;
    let after = report.output_size;
    let change = |count: fn(&Statistics) -> u64| {
        format!("{} -> {}", HumanCount(count(&report.input)), HumanCount(count(&report.output)))
    };
    let mut rows = vec![
        ("size", format!("{} -> {} ({})", DecimalBytes(before), DecimalBytes(after), percent(after, before))),
        ("triangles", change(|counts| counts.triangles)),
        ("draw calls", change(|counts| counts.draw_calls)),
    ];
    let levels = report.simplification.iter().enumerate();
    rows.extend(levels.filter(|&(index, level)| index > 0 || level.error > 0.0).map(describe_level));
    rows.extend(describe_meshlets(&report.output).map(|text| ("meshlets", text)));
    if let [first, ..] = &report.clips[..] {
        let size = DecimalBytes(report.clips.iter().map(|clip| clip.size).sum());
        let files = match report.clips.len() {
            1 => first.file.clone(),
            count => format!("{count} files such as {}", first.file),
        };
        rows.push(("clips", format!("{size} in {files}")));
    }
    if let Some(look) = &report.look {
        rows.push(("look", describe_look(look)));
        rows.extend((!look.geometry.is_empty()).then(|| ("geometry", look.geometry.join(", "))));
    }
    if verbosity >= Verbosity::Verbose || report.look.is_some() {
        let listed = if verbosity >= Verbosity::Verbose { usize::MAX } else { MAX_IMAGES };
        rows.extend(report.images.iter().take(listed).map(|image| ("image", describe_image(image))));
        let others = report.images.len().saturating_sub(listed);
        rows.extend((others > 0).then(|| ("image", format!("and {others} more, which -v lists"))));
    }
    rows.extend(report.comparison.iter().flat_map(describe_comparison));
    rows.extend(report.is_cached.then(|| ("cache", "unchanged since an earlier run".to_owned())));
    if verbosity >= Verbosity::Verbose {
        rows.extend([
            ("vertices", change(|counts| counts.vertices as u64)),
            ("nodes", change(|counts| counts.nodes as u64)),
            ("meshes", change(|counts| counts.meshes as u64)),
            ("materials", change(|counts| counts.materials as u64)),
            ("textures", change(|counts| counts.textures as u64)),
            ("animations", change(|counts| counts.animations as u64)),
            ("keys", change(|counts| counts.keys as u64)),
            ("JSON", DecimalBytes(report.json_size as u64).to_string()),
        ]);
    }
    if verbosity >= Verbosity::Streams {
        rows.extend(report.sizes().iter().map(|size| {
            let [stored, decoded] = [size.stored, size.decoded].map(|bytes| HumanCount(bytes as u64));
            ("stream", format!("{}: {stored} bytes, {decoded} decoded", size.label))
        }));
    }
    match &report.header {
        Some(header) => rows.extend(describe_header(header)),
        None => rows.extend(viewers::rows(&report.extensions_required, &report.viewers)),
    }
    let warning_count = warnings::about_model(report).count();
    rows.extend((warning_count > 0).then(|| ("warnings", warning_count.to_string())));
    rows.extend(warnings::lines(report.notes(), verbosity).into_iter().map(|note| ("note", note)));
    rows
}

pub(crate) fn describe_look(&LookReport { psnr, screen_size, .. }: &LookReport) -> String {
    let distance = screen_size.map_or("close range".to_owned(), |size| format!("{size} pixels"));
    if psnr < EXACT_PSNR { format!("PSNR {psnr:.1} dB at {distance}") } else { format!("identical at {distance}") }
}

pub(crate) fn describe_comparison(comparison: &Comparison) -> Vec<(&'static str, String)> {
    let describe = |Measure { distance, rms_distance, psnr, .. }: Measure| {
        let pictures = if psnr < EXACT_PSNR { format!("PSNR {psnr:.1} dB") } else { "identical pictures".to_owned() };
        format!("up to {:.4}% of the diagonal apart (rms {:.4}%), {pictures}", distance * 100.0, rms_distance * 100.0)
    };
    let in_motion = comparison.worst_motion().map(|worst| ("in motion", describe(worst)));
    [("at rest", describe(comparison.rest))].into_iter().chain(in_motion).collect()
}

fn describe_level((index, level): (usize, &LevelReport)) -> (&'static str, String) {
    let [absolute, relative] = [level.error, level.relative_error * 100.0].map(three_significant_digits);
    let mut parts = Vec::new();
    parts.extend((index > 0).then(|| format!("{index}: {} triangles", HumanCount(level.triangles))));
    parts.extend((level.points > 0).then(|| format!("{} points", HumanCount(level.points))));
    parts.push(format!("error {absolute} ({relative}% of the scene)"));
    (if index == 0 { "simplified" } else { "level" }, parts.join(", "))
}

fn three_significant_digits(value: f32) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).clamp(0.0, 12.0) as usize } else { 0 };
    format!("{value:.decimals$}")
}

fn describe_meshlets(output: &Statistics) -> Option<String> {
    match [output.meshlets, output.coarse_meshlets].map(|count| HumanCount(count as u64)) {
        [HumanCount(0), _] => None,
        [finest, HumanCount(0)] => Some(finest.to_string()),
        [finest, coarse] => Some(format!("{finest}, and {coarse} in coarser levels")),
    }
}

fn describe_header(header: &HeaderReport) -> [(&'static str, String); 4] {
    let [geometry, textures] = [header.geometry_size, header.texture_size].map(DecimalBytes);
    [
        ("cones", HumanCount(header.cones as u64).to_string()),
        ("flash", format!("{geometry} of geometry, {textures} of textures")),
        ("symbol", header.symbol.clone()),
        ("TGX needs", header.shaders.join(" | ")),
    ]
}

pub(crate) fn describe_image(image: &ImageReport) -> String {
    let ImageReport { index, format, width, height, psnr, .. } = image;
    let [bytes, gpu] = [image.bytes, image.gpu_memory].map(DecimalBytes);
    let name = image.name.clone().unwrap_or_else(|| index.to_string());
    let loss = if *psnr < EXACT_PSNR { format!(", {psnr:.1} dB") } else { String::new() };
    format!("{name}: {format} {width}x{height}, {bytes}, {gpu} on the GPU{loss}")
}
