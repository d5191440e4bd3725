//! Whole runs of gltfpack-rs beside native gltfpack.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::measure::{Pair, brotli_size, cache_misses, mean_ratio};
use super::tools::{Tool, race};
use super::{model, table};

/// With more models than this, only the means are shown.
const MAX_ROWS: usize = 12;

pub(crate) fn run(tools: &[Tool; 2], files: &[PathBuf], flag_sets: &[String], repeat: usize) -> Result<()> {
    for flags in flag_sets {
        let mut results = Vec::new();
        for file in files {
            match compare(tools, file, flags, repeat) {
                Ok(figures) => results.push((file.file_name().unwrap_or_default().display().to_string(), figures)),
                Err(error) => eprintln!("Left out {}: {error:#}", file.display()),
            }
        }
        ensure!(!results.is_empty(), "no model went through both tools with `{flags}`");
        print(flags, &results);
    }
    Ok(())
}

/// The size of a tool's latest output before and after brotli, and the ACMR of its triangles.
fn inspect_output(tool: &Tool) -> Result<[f64; 3]> {
    let context = || format!("the output of {}", tool.name);
    let bytes = fs::read(&tool.output).with_context(context)?;
    let meshes = model::load(&tool.output).with_context(context)?.meshes;
    let misses: f64 = meshes.iter().map(|mesh| cache_misses(&mesh.indices, mesh.positions.len())).sum();
    let triangles: usize = meshes.iter().map(|mesh| mesh.indices.len() / 3).sum();
    Ok([bytes.len() as f64, brotli_size(&bytes) as f64, misses / triangles as f64])
}

/// Seconds, peak bytes, output bytes, the same after brotli, and ACMR.
type Figures = [Pair; 5];

fn compare(tools: &[Tool; 2], file: &Path, flags: &str, repeat: usize) -> Result<Figures> {
    let best = race(tools, file, flags, repeat)?.map(|cost| [cost.seconds, cost.peak_bytes]);
    let (ours, peer) = rayon::join(|| inspect_output(&tools[0]), || inspect_output(&tools[1]));
    let (ours, peer) = ([&best[0][..], &ours?].concat(), [&best[1][..], &peer?].concat());
    Ok(std::array::from_fn(|at| Pair { ours: ours[at], peer: peer[at] }))
}

fn print(flags: &str, results: &[(String, Figures)]) {
    let row = |(name, [time, memory, size, brotli, acmr]): &(String, Figures)| {
        let cell = |pair: &Pair, unit: &str, scale: f64| {
            format!("{:.0} / {:.0} {unit} = {}", pair.ours / scale, pair.peer / scale, table::ratio(pair.ratio()))
        };
        let [brotli, acmr] = [brotli, acmr].map(|pair| table::ratio(pair.ratio()));
        [name.clone(), cell(time, "ms", 1e-3), cell(memory, "MB", 1e6), cell(size, "B", 1.0), brotli, acmr]
    };
    let means = std::array::from_fn(|column| match column {
        0 => format!("Geometric mean of {}", results.len()),
        _ => table::ratio(mean_ratio(results.iter().map(|(_, figures)| figures[column - 1]))),
    });
    let shown = if results.len() <= MAX_ROWS { results } else { &[] };
    table::print(
        &format!("Whole runs with `{flags}`, gltfpack-rs / gltfpack"),
        ["Model", "Time", "Peak memory", "Size", "After brotli", "ACMR"],
        shown.iter().map(row).chain((results.len() > 1).then_some(means)),
    );
}
