//! `gltfpack-rs inspect`.

use std::cmp::Reverse;
use std::path::Path;

use gltfpack_pipeline::{Advice, Efficiency, GENERATOR, Inspection, Report, Statistics};
use indicatif::{DecimalBytes, HumanCount};
use serde_json::json;

use crate::arguments::Thresholds;
use crate::arguments::{Run, Verbosity};
use crate::discover::{self, Found};
use crate::failure::{Failure, Outcome};
use crate::papers::merged;
use crate::recovery;
use crate::single::origin;
use crate::summary::{describe_image, needs};
use crate::terminal::{Channel, block, percent, print, print_json};

/// Without `-v`, only so many images get a line of their own.
const LARGEST_IMAGES: usize = 12;

pub(crate) fn run(run: &Run, thresholds: &Thresholds) -> Outcome {
    let models = discover::models(run, None)?.models;
    if models.is_empty() {
        return Err(discover::nothing_found(&run.inputs, &run.filter));
    }
    run.resources.start_pool(false)?;
    let mut errors = Vec::new();
    let mut entries = Vec::new();
    for Found { path, folder, .. } in &models {
        let mut reading = run.reading.clone();
        reading.input_folder.clone_from(folder);
        let inspect =
            || origin(path).and_then(|origin| gltfpack_pipeline::inspect(origin, &reading, thresholds.needs_brotli()));
        let found = recovery::working_on(path, inspect);
        let problems: Vec<String> = match &found {
            Err(error) => vec![error.to_string()],
            Ok(model) => {
                let faults = model.faults.iter().filter(|_| run.strict).map(ToString::to_string);
                thresholds
                    .check_model(model)
                    .into_iter()
                    .chain(faults)
                    .map(|own| format!("{}: {own}", path.display()))
                    .collect()
            }
        };
        if run.json {
            let head = json!({ "file": path.to_string_lossy(), "passed": problems.is_empty(), "problems": problems });
            entries.push(merged(head, json!(found.ok())));
        } else if let Some(model) = found.ok().filter(|_| run.verbosity > Verbosity::Quiet) {
            print(Channel::Results, lines(path, &model, run.verbosity));
        }
        errors.extend(problems);
    }
    if run.json {
        let is_single = matches!(&run.inputs[..], [only] if !only.is_dir());
        let body = if is_single { entries.swap_remove(0) } else { json!({ "files": entries }) };
        let all = merged(json!({ "version": Report::VERSION, "generator": GENERATOR }), body);
        print_json(&all);
    }
    if errors.is_empty() { Ok(()) } else { Err(Failure::Errors(errors)) }
}

fn lines(path: &Path, model: &Inspection, verbosity: Verbosity) -> Vec<String> {
    let gpu = model.gpu_memory;
    let Statistics { triangles, draw_calls, vertices, nodes, materials, animations, .. } = &model.statistics;
    let [total, geometry, images] = [gpu.total(), gpu.geometry, gpu.images].map(DecimalBytes);
    let brotli = model.brotli_size.map(|size| format!(", {} after brotli", DecimalBytes(size))).unwrap_or_default();
    let mut rows = vec![("size", format!("{}{brotli}", DecimalBytes(model.size)))];
    rows.extend(parts(model).into_iter().map(|part| ("", part)));
    rows.push(("GPU memory", format!("{total}: {geometry} of geometry, {images} of images")));

    let mut by_size = Vec::from_iter(&model.images);
    by_size.sort_by_key(|image| Reverse(image.bytes));
    let rest = by_size.split_off(if verbosity < Verbosity::Verbose {
        by_size.len().min(LARGEST_IMAGES)
    } else {
        by_size.len()
    });
    rows.extend(by_size.into_iter().map(|image| ("image", describe_image(image))));
    rows.extend((!rest.is_empty()).then(|| ("image", format!("{} smaller ones, which -v lists", rest.len()))));

    rows.push(("draw calls", HumanCount(*draw_calls).to_string()));
    rows.push((
        "triangles",
        format!("{} drawn, {} vertices stored", HumanCount(*triangles), HumanCount(*vertices as u64)),
    ));
    rows.push(("objects", format!("nodes: {nodes}, materials: {materials}, animations: {animations}")));
    rows.extend(model.efficiency.into_iter().flat_map(describe_efficiency));
    rows.push(("viewer needs", needs(&model.extensions_required)));
    rows.extend(model.advice.iter().map(|advice| ("would help", describe_advice(advice))));
    rows.extend(model.faults.iter().map(|fault| ("fault", fault.to_string())));
    rows.extend(model.faults.is_empty().then(|| ("faults", "none".to_owned())));
    block(path.display().to_string(), rows)
}

/// Where the bytes go, the most first.
fn parts(model: &Inspection) -> Vec<String> {
    let streams = model.streams.iter().map(|stream| (stream.stored as u64, &*stream.label, stream.decoded as u64));
    let images = model.images.iter().map(|image| image.bytes).sum();
    let mut parts: Vec<_> = streams.chain([(model.json_size as u64, "JSON", 0), (images, "images", 0)]).collect();
    let rest = model.size.saturating_sub(parts.iter().map(|part| part.0).sum());
    let label = if model.json_size == 0 { "text" } else { "base64 and padding" };
    parts.extend((rest > model.size / 100).then_some((rest, label, 0)));
    parts.sort_by_key(|part| Reverse(part.0));
    let describe = |(stored, label, decoded): (u64, &str, u64)| {
        let decoded = if decoded > stored { format!(", {} decoded", DecimalBytes(decoded)) } else { String::new() };
        format!("{:>6} {:>10}  {label}{decoded}", percent(stored, model.size), DecimalBytes(stored).to_string())
    };
    parts.into_iter().filter(|part| part.0 > 0).map(describe).collect()
}

fn describe_efficiency(
    Efficiency { acmr, atvr, overfetch, overdraw, coverage, .. }: Efficiency,
) -> [(&'static str, String); 4] {
    [
        ("vertex cache", format!("{acmr:.2} transforms for a triangle, {atvr:.2} for a vertex")),
        ("vertex fetch", format!("{overfetch:.2} times the bytes")),
        ("overdraw", format!("{overdraw:.2} times the pixels")),
        ("coverage", format!("{:.0}% of the bounds", coverage * 100.0)),
    ]
}

fn describe_advice(&Advice { flags, measure, from, to, is_estimate, .. }: &Advice) -> String {
    let [from, to] =
        [from, to].map(|own| if measure == "draw-calls" { own.to_string() } else { DecimalBytes(own).to_string() });
    let flags = if flags.is_empty() { "the bare command" } else { flags };
    let about = if is_estimate { "about " } else { "" };
    format!("{flags}: {measure} from {from} to {about}{to}")
}
