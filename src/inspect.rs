//! `gltfpack-rs inspect` describes models, and suggests flags for them.

use std::cmp::Reverse;
use std::path::Path;

use gltfpack_pipeline::{Advice, Efficiency, GENERATOR, Inspection, ProfileCheck, Report, Statistics};
use indicatif::{DecimalBytes, HumanCount};
use serde_json::json;

use crate::arguments::{Run, Thresholds, Verbosity};
use crate::discover::{self, ModelPath};
use crate::failure::{Failure, Outcome};
use crate::input::origin;
use crate::reports::merge_objects;
use crate::summary::describe_image;
use crate::terminal::{Stream, block, percent, print, print_json};
use crate::{resources, viewers, warnings};

/// Without `-v`, only this many of the largest images are listed.
const MAX_IMAGES: usize = 12;

pub(crate) fn run(run: &Run, thresholds: &Thresholds) -> Outcome {
    let models = discover::models(run, None)?.models;
    if models.is_empty() {
        return Err(discover::no_models(run));
    }
    resources::start_pool(run)?;
    let mut errors = Vec::new();
    let mut entries = Vec::new();
    for ModelPath { path, input_folder, .. } in &models {
        let mut reading = run.reading.clone();
        reading.input_folder.clone_from(input_folder);
        let inspection =
            origin(path).and_then(|origin| gltfpack_pipeline::inspect(origin, &reading, thresholds.needs_brotli()));
        let checks = run.profile.zip(inspection.as_ref().ok()).map(|(profile, model)| profile.check(model));
        let problems: Vec<String> = match &inspection {
            Err(error) => vec![error.to_string()],
            Ok(model) => {
                let faults = warnings::lines(model.faults.iter().filter(|_| run.strict), run.verbosity);
                let problems = thresholds
                    .check_model(model)
                    .into_iter()
                    .chain(checks.iter().flatten().filter(|check| !check.passed).map(describe_check))
                    .chain(faults);
                problems.map(|problem| format!("{}: {problem}", path.display())).collect()
            }
        };
        if run.json {
            let status = json!({ "file": path.to_string_lossy(), "passed": problems.is_empty(), "problems": problems });
            let profile = checks.map_or(json!({}), |checks| json!({ "profile": checks }));
            entries.push(merge_objects(merge_objects(status, json!(inspection.ok())), profile));
        } else if let Some(model) = inspection.ok().filter(|_| run.verbosity > Verbosity::Quiet) {
            print(Stream::Stdout, lines(path, &model, checks.as_deref().unwrap_or_default(), run.verbosity));
        }
        errors.extend(problems);
    }
    if run.json {
        let is_single = matches!(&run.inputs[..], [input] if !input.is_dir());
        let body = if is_single { entries.swap_remove(0) } else { json!({ "files": entries }) };
        print_json(&merge_objects(json!({ "version": Report::VERSION, "generator": GENERATOR }), body));
    }
    if errors.is_empty() { Ok(()) } else { Err(Failure::Errors(errors)) }
}

fn lines(path: &Path, model: &Inspection, checks: &[ProfileCheck], verbosity: Verbosity) -> Vec<String> {
    let gpu = model.gpu_memory;
    let Statistics { triangles, draw_calls, vertices, nodes, materials, animations, .. } = model.statistics;
    let [total, geometry, images] = [gpu.total(), gpu.geometry, gpu.images].map(DecimalBytes);
    let brotli = model.brotli_size.map(|size| format!(", {} after brotli", DecimalBytes(size))).unwrap_or_default();
    let mut rows = vec![("size", format!("{}{brotli}", DecimalBytes(model.size)))];
    rows.extend(size_breakdown(model).into_iter().map(|part| ("", part)));
    rows.push(("GPU memory", format!("{total}: {geometry} of geometry, {images} of images")));

    let mut images = Vec::from_iter(&model.images);
    images.sort_by_key(|image| Reverse(image.bytes));
    let omitted = if verbosity < Verbosity::Verbose { images.len().saturating_sub(MAX_IMAGES) } else { 0 };
    rows.extend(images[..images.len() - omitted].iter().map(|image| ("image", describe_image(image))));
    rows.extend((omitted > 0).then(|| ("image", format!("{omitted} smaller ones, which -v lists"))));

    let [triangles, vertices] = [triangles, vertices as u64].map(HumanCount);
    rows.push(("draw calls", HumanCount(draw_calls).to_string()));
    rows.push(("triangles", format!("{triangles} drawn, {vertices} vertices stored")));
    rows.push(("objects", format!("nodes: {nodes}, materials: {materials}, animations: {animations}")));
    rows.extend(model.efficiency.into_iter().flat_map(describe_efficiency));
    rows.extend(viewers::rows(&model.extensions_required, &model.viewers));
    if !model.advice.is_empty() {
        rows.push(("would help", "each line compares one run with the model as it is now".to_owned()));
        rows.extend(model.advice.iter().map(|advice| ("", describe_advice(advice))));
    }
    rows.extend(warnings::lines(model.faults.iter(), verbosity).into_iter().map(|fault| ("fault", fault)));
    rows.extend(model.faults.is_empty().then(|| ("faults", "none".to_owned())));
    rows.extend(checks.iter().map(|check| (if check.passed { "passes" } else { "fails" }, describe_check(check))));
    block(path.display().to_string(), rows)
}

/// Returns a line for each kind of content in the model's files, the largest first.
fn size_breakdown(model: &Inspection) -> Vec<String> {
    struct Part<'a> {
        label: &'a str,
        stored: u64,
        decoded: u64,
    }
    let uncompressed = |label, stored| Part { label, stored, decoded: stored };
    let mut parts = Vec::new();
    for stream in model.streams.iter() {
        parts.push(Part { label: &stream.label, stored: stream.stored as u64, decoded: stream.decoded as u64 });
    }
    parts.push(uncompressed("JSON", model.json_size as u64));
    parts.push(uncompressed("images", model.images.iter().map(|image| image.bytes).sum()));
    let remainder = model.size.saturating_sub(parts.iter().map(|part| part.stored).sum());
    if remainder > model.size / 100 {
        parts.push(uncompressed(if model.json_size == 0 { "text" } else { "base64 and padding" }, remainder));
    }
    parts.sort_by_key(|part| Reverse(part.stored));
    let describe = |Part { label, stored, decoded }| {
        let decoded = if decoded > stored { format!(", {} decoded", DecimalBytes(decoded)) } else { String::new() };
        format!("{:>6} {:>10}  {label}{decoded}", percent(stored, model.size), DecimalBytes(stored).to_string())
    };
    parts.into_iter().filter(|part| part.stored > 0).map(describe).collect()
}

fn describe_efficiency(
    Efficiency { acmr, atvr, overfetch, overdraw, coverage, .. }: Efficiency,
) -> [(&'static str, String); 4] {
    [
        ("vertex cache", format!("{acmr:.2} transforms per triangle (ACMR), {atvr:.2} per vertex (ATVR)")),
        ("vertex fetch", format!("{overfetch:.2} bytes fetched per byte stored")),
        ("overdraw", format!("{overdraw:.2} pixels shaded per pixel covered")),
        ("coverage", format!("{:.0}% of the bounds", coverage * 100.0)),
    ]
}

fn describe_check(ProfileCheck { measure, value, limit, flags, .. }: &ProfileCheck) -> String {
    let advice = flags.as_ref().map(|flags| format!("; pack it with {flags}")).unwrap_or_default();
    format!("{measure}: {value}, and the profile allows {limit}{advice}")
}

fn describe_advice(&Advice { flags, measure, from, to, is_estimate, .. }: &Advice) -> String {
    let [from, to] = [from, to].map(|value| match measure {
        "draw-calls" => HumanCount(value).to_string(),
        _ => DecimalBytes(value).to_string(),
    });
    let flags = if flags.is_empty() { "no flags" } else { flags };
    let about = if is_estimate { "about " } else { "" };
    format!("{flags}: {measure} from {from} to {about}{to}")
}
