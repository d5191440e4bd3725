//! Each texture encoder beside native gltfpack's, on one image at a time.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gltfpack_document::extensions::CORE_MATERIAL;
use gltfpack_document::{AlphaMode, Bytes, TextureUse, read_file};
use gltfpack_testkit::shapes::{square, with};
use gltfpack_texture::{Header, Pixels, decode};
use serde_json::json;

use super::measure::{Pair, mean_ratio};
use super::table;
use super::tools::{Tool, race};

/// On a smaller image, starting the program would be much of the time.
const MIN_SIDE: u32 = 512;

/// A model of one square with one image.
struct Sample {
    name: String,
    model: PathBuf,
    image: Bytes,
    /// The channels that its slot reads.
    sampled: [bool; 4],
}

/// Seconds, CPU seconds, peak bytes, the image's bytes and its PSNR.
type Figures = [Pair; 5];

pub(crate) fn run(
    tools: &[Tool; 2],
    files: &[PathBuf],
    flag_sets: &[String],
    repeat: usize,
    scratch: &Path,
) -> Result<()> {
    let samples = write_samples(files, scratch)?;
    if samples.is_empty() {
        eprintln!("Left out the textures: no model has a PNG or a JPEG with sides of {MIN_SIDE} or more.");
        return Ok(());
    }
    for flags in flag_sets {
        let figures = |sample: &Sample| compare(tools, sample, flags, repeat).with_context(|| sample.name.clone());
        print(flags, &samples, &samples.iter().map(figures).collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}

/// Takes the images of the core slots that neither tool would resize or fold into a factor.
fn write_samples(files: &[PathBuf], scratch: &Path) -> Result<Vec<Sample>> {
    let (mut samples, mut seen) = (Vec::new(), HashSet::new());
    for file in files {
        let document = read_file(file)?.document;
        for material in document.materials.iter() {
            for TextureUse { slot, texture, .. } in material.textures() {
                let Some(image) = document.textures[texture].source.and_then(|image| document.images[image].bytes())
                else {
                    continue;
                };
                let Header { codec, size, .. } = Header::read(image)?;
                let is_core = CORE_MATERIAL.textures.iter().any(|core| core.path == slot.path);
                let is_fit = codec.is_plain() && size.iter().all(|&side| side >= MIN_SIDE && side % 4 == 0);
                if !is_core || !is_fit || !seen.insert(image.clone()) {
                    continue;
                }
                let is_blended = material.alpha_mode() != AlphaMode::Opaque;
                let [least, greatest] = decode(image)?.bounds();
                let sampled: [bool; 4] = std::array::from_fn(|at| {
                    slot.readings.iter().any(|reading| reading.channels.contains(&at))
                        && (at < 3 || is_blended && least[3] < u8::MAX)
                });
                if (0..4).all(|at| !sampled[at] || greatest[at] - least[at] <= 2) {
                    continue;
                }
                let uri = format!("{}.{}", samples.len(), codec.ending());
                let model = scratch.join(format!("{uri}.glb"));
                fs::write(scratch.join(&uri), &image[..])?;
                fs::write(&model, square_with(&uri, slot.path, is_blended))?;
                let (stem, [width, height]) = (file.file_stem().unwrap_or_default().display(), size);
                let name = format!("{stem} {} {width}x{height}", slot.name().trim_end_matches("Texture"));
                samples.push(Sample { name, model, image: image.clone(), sampled });
            }
        }
    }
    Ok(samples)
}

fn square_with(uri: &str, slot: &str, is_blended: bool) -> Vec<u8> {
    let material = slot.rsplit('/').fold(json!({ "index": 0 }), |inner, key| json!({ key: inner }));
    let mode = if is_blended { "BLEND" } else { "OPAQUE" };
    gltfpack_testkit::glb(&json!({
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [with(square(), json!({ "material": 0 }))] }],
        "materials": [with(material, json!({ "alphaMode": mode, "emissiveFactor": [1, 1, 1] }))],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": uri }],
    }))
}

fn compare(tools: &[Tool; 2], sample: &Sample, flags: &str, repeat: usize) -> Result<Figures> {
    let (costs, source) = (race(tools, &sample.model, flags, repeat)?, decode(&sample.image)?);
    let figures = |side: usize| -> Result<[f64; 5]> {
        let (cost, document) = (costs[side], read_file(&tools[side].output)?.document);
        let image = document.images.first().and_then(|image| image.bytes()).context("the image is gone")?;
        let psnr = source.psnr(&where_it_shows(&decode(image)?, &source, sample.sampled[3]), sample.sampled);
        Ok([cost.seconds, cost.cpu_seconds, cost.peak_bytes, image.len() as f64, psnr])
    };
    let (ours, peer) = (figures(0)?, figures(1)?);
    Ok(std::array::from_fn(|at| Pair { ours: ours[at], peer: peer[at] }))
}

/// `result`, but with the source's colour where that is hidden: an encoder is free to change it.
fn where_it_shows(result: &Pixels, source: &Pixels, is_blended: bool) -> Pixels {
    let texel = |(&new, &[red, green, blue, alpha]): (&[u8; 4], &[u8; 4])| {
        if is_blended && alpha == 0 { [red, green, blue, new[3]] } else { new }
    };
    Pixels::new(source.size(), result.texels().iter().zip(source.texels()).map(texel).collect())
}

fn print(flags: &str, samples: &[Sample], results: &[Figures]) {
    let row = |(sample, [time, cpu, memory, bytes, psnr]): (&Sample, &Figures)| {
        let cell = |pair: &Pair, unit: &str, scale: f64| {
            format!("{:.0} {unit}, {}", pair.ours / scale, table::ratio(pair.ratio()))
        };
        let psnr = format!("{:.2} dB, {:+.2}", psnr.ours, psnr.ours - psnr.peer);
        let (time, cpu) = (cell(time, "ms", 1e-3), table::ratio(cpu.ratio()));
        [sample.name.clone(), time, cpu, cell(memory, "MB", 1e6), cell(bytes, "kB", 1e3), psnr]
    };
    let gain = results.iter().map(|[.., psnr]| psnr.ours - psnr.peer).sum::<f64>() / results.len() as f64;
    let means = std::array::from_fn(|column| match column {
        0 => format!("Mean of {}", results.len()),
        5 => format!("{gain:+.2}"),
        _ => table::ratio(mean_ratio(results.iter().map(|figures| figures[column - 1]))),
    });
    table::print(
        &format!("Textures with `{flags}`: ours, and its ratio to gltfpack's or its difference"),
        ["Image", "Time", "CPU time", "Peak memory", "Size", "PSNR"],
        samples.iter().zip(results).map(row).chain([means]),
    );
}
