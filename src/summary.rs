//! What a person wants to know at the end of a run.

use gltfpack_pipeline::{Comparison, EXACT_PSNR, HeaderReport, ImageReport, LevelReport, Measure, Report, Statistics};
use indicatif::{DecimalBytes, HumanCount};

use crate::arguments::Verbosity;
use crate::terminal::percent;

/// The extensions for which a viewer must be given a decoder.
const DECODERS: [(&str, &str); 6] = [
    ("KHR_draco_mesh_compression", "a Draco decoder"),
    ("EXT_meshopt_compression", "a meshopt decoder"),
    ("KHR_meshopt_compression", "a recent meshopt decoder"),
    ("KHR_texture_basisu", "a KTX2 transcoder"),
    ("EXT_texture_webp", "a WebP decoder"),
    ("EXT_texture_avif", "an AVIF decoder"),
];

pub(crate) fn rows(report: &Report, verbosity: Verbosity) -> Vec<(&'static str, String)> {
    let before = report.input_size;
    let after = report.output_size;
    let change = |count: fn(&Statistics) -> u64| {
        format!("{} -> {}", HumanCount(count(&report.input)), HumanCount(count(&report.output)))
    };
    let mut rows = vec![
        ("size", format!("{} -> {} ({})", DecimalBytes(before), DecimalBytes(after), percent(after, before))),
        ("triangles", change(|all| all.triangles)),
        ("draw calls", change(|all| all.draw_calls)),
    ];
    let levels = report.simplification.iter().enumerate();
    rows.extend(levels.filter(|&(level, reached)| level > 0 || reached.error > 0.0).map(describe_level));
    rows.extend(describe_meshlets(&report.output).map(|text| ("meshlets", text)));
    rows.extend((!report.budget_choices.is_empty()).then(|| ("size budget", report.budget_choices.join(", "))));
    rows.extend(report.comparison.iter().flat_map(describe_comparison));
    rows.extend(report.is_cached.then(|| ("cache", "unchanged since an earlier run".to_owned())));
    if verbosity >= Verbosity::Verbose {
        rows.extend([
            ("vertices", change(|all| all.vertices as u64)),
            ("nodes", change(|all| all.nodes as u64)),
            ("meshes", change(|all| all.meshes as u64)),
            ("materials", change(|all| all.materials as u64)),
            ("textures", change(|all| all.textures as u64)),
            ("animations", change(|all| all.animations as u64)),
            ("keys", change(|all| all.keys as u64)),
            ("JSON", DecimalBytes(report.json_size as u64).to_string()),
        ]);
        rows.extend(report.images.iter().map(|image| ("image", describe_image(image))));
    }
    if verbosity >= Verbosity::Streams {
        rows.extend(report.sizes().iter().map(|size| {
            let [stored, decoded] = [size.stored, size.decoded].map(|bytes| HumanCount(bytes as u64));
            ("stream", format!("{}: {stored} bytes, {decoded} decoded", size.label))
        }));
    }
    match &report.header {
        Some(header) => rows.extend(describe_header(header)),
        None => rows.push(("viewer needs", needs(&report.extensions_required))),
    }
    rows.extend((!report.warnings().is_empty()).then(|| ("warnings", report.warnings().len().to_string())));
    rows.extend(report.notes().iter().map(|note| ("note", note.to_string())));
    rows
}

pub(crate) fn describe_comparison(comparison: &Comparison) -> Vec<(&'static str, String)> {
    let describe = |Measure { distance, rms_distance, psnr, .. }: Measure| {
        let pictures =
            if psnr < EXACT_PSNR { format!("pictures at {psnr:.1} dB") } else { "equal pictures".to_owned() };
        format!("up to {:.4}% of the diagonal apart (rms {:.4}%), {pictures}", distance * 100.0, rms_distance * 100.0)
    };
    let in_motion = comparison.worst_motion().map(|worst| ("in motion", describe(worst)));
    [("at rest", describe(comparison.rest))].into_iter().chain(in_motion).collect()
}

fn describe_level((level, reached): (usize, &LevelReport)) -> (&'static str, String) {
    let digits = |value: f32| (2.0 - value.log10().floor()).clamp(0.0, 12.0) as usize * usize::from(value > 0.0);
    let [length, percent] =
        [reached.error, reached.relative_error * 100.0].map(|value| format!("{value:.*}", digits(value)));
    let error = format!("{length} ({percent}% of the scene)");
    let points = if reached.points > 0 { format!("{} points", HumanCount(reached.points)) } else { String::new() };
    let triangles =
        if level > 0 { format!("{level}: {} triangles", HumanCount(reached.triangles)) } else { String::new() };
    let parts: Vec<String> =
        [triangles, points, format!("error {error}")].into_iter().filter(|part| !part.is_empty()).collect();
    (if level == 0 { "simplified" } else { "level" }, parts.join(", "))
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

pub(crate) fn needs(required: &[String]) -> String {
    let describe = |extension: &String| match DECODERS.iter().find(|(name, _)| name == extension) {
        Some((_, decoder)) => format!("{extension} ({decoder})"),
        None => extension.clone(),
    };
    if required.is_empty() {
        "nothing beyond glTF 2.0".to_owned()
    } else {
        required.iter().map(describe).collect::<Vec<_>>().join(", ")
    }
}
