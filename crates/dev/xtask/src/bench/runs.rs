//! Benchmarks whole runs of gltfpack-rs against native gltfpack.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::measure::{self, Pair, mean_ratio};
use super::output::{Glb, acmr};
use super::process::Cost;
use super::table;
use super::tools::{Tool, draco, run_both};

/// With more models than this, only the means are shown.
const MAX_ROWS: usize = 12;
const DECODING_ROUNDS: usize = 7;

pub(crate) fn run(tools: &[Tool; 2], files: &[PathBuf], flag_sets: &[String], repeat: usize) -> Result<()> {
    for flags in flag_sets {
        let mut results = Vec::new();
        for file in files {
            match compare(tools, file, flags, repeat) {
                Ok(metrics) => results.push((file.file_name().unwrap_or_default().display().to_string(), metrics)),
                Err(error) => eprintln!("Left out {}: {error:#}", file.display()),
            }
        }
        ensure!(!results.is_empty(), "no model went through both tools with `{flags}`");
        print(flags, &results);
    }
    Ok(())
}

/// The seconds, the peak bytes, the bytes of geometry (uncompressed, after gzip and after brotli), the seconds to
/// decode, the ACMR, and the brotli size with Draco's output in place of ours.
type Pairs = [Pair; 8];

struct Metrics {
    pairs: Pairs,
    serial_fraction: f64,
}

/// Returns the serial fraction of a run by Amdahl's law, from its wall time and its CPU time.
pub(super) fn serial_fraction(Cost { seconds, cpu_seconds, .. }: Cost) -> f64 {
    let cores = rayon::current_num_threads() as f64;
    (cores * seconds / cpu_seconds - 1.0) / (cores - 1.0)
}

fn compare(tools: &[Tool; 2], file: &Path, flags: &str, repeat: usize) -> Result<Metrics> {
    let costs = run_both(tools, file, flags, repeat)?;
    let inspect = |tool: &Tool| -> Result<_> {
        let glb = Glb::read(&tool.output)?;
        Ok((glb.geometry_sizes()?, acmr(&tool.output)?, glb))
    };
    let inspect = |tool: &Tool| inspect(tool).with_context(|| format!("the output of {}", tool.name));
    let (ours, peer) = rayon::join(|| inspect(&tools[0]), || inspect(&tools[1]));
    let (sizes, acmr, glb) = ours?;
    let (peer_sizes, peer_acmr, peer_glb) = peer?;
    let decoding = measure::time_both(DECODING_ROUNDS, glb.decoding(), peer_glb.decoding());
    let output = &tools[0].output;
    let draco = draco(file, output).and_then(|()| Glb::read(output).ok()?.geometry_sizes().ok());

    let pair = |[ours, peer]: [f64; 2]| Pair { ours, peer };
    let [raw, gzip, brotli] = [0, 1, 2].map(|kind| pair([sizes[kind], peer_sizes[kind]]));
    let time = pair(costs.map(|cost| cost.seconds));
    let memory = pair(costs.map(|cost| cost.peak_bytes));
    let draco = pair([draco.map_or(f64::NAN, |[.., size]| size), brotli.peer]);
    let pairs = [time, memory, raw, gzip, brotli, decoding, pair([acmr, peer_acmr]), draco];
    Ok(Metrics { pairs, serial_fraction: serial_fraction(costs[0]) })
}

fn print(flags: &str, results: &[(String, Metrics)]) {
    let row = |(name, Metrics { pairs, serial_fraction }): &(String, Metrics)| {
        let cell = |pair: Pair, unit: &str, scale: f64| {
            format!("{:.0} / {:.0} {unit} = {}", pair.ours / scale, pair.peer / scale, table::ratio(pair.ratio()))
        };
        std::array::from_fn(|column| match column {
            0 => name.clone(),
            1 => cell(pairs[0], "ms", 1e-3),
            2 => cell(pairs[1], "MB", 1e6),
            3 => cell(pairs[2], "B", 1.0),
            9 => table::ratio(*serial_fraction),
            _ => table::ratio(pairs[column - 1].ratio()),
        })
    };
    let means = std::array::from_fn(|column| match column {
        0 => format!("Geometric mean of {}", results.len()),
        9 => String::new(),
        _ => table::ratio(mean_ratio(results.iter().map(|(_, metrics)| metrics.pairs[column - 1]))),
    });
    let shown = if results.len() <= MAX_ROWS { results } else { &[] };
    table::print(
        &format!("Whole runs with `{flags}`, gltfpack-rs / gltfpack"),
        ["Model", "Time", "Peak memory", "Geometry", "Gzip", "Brotli", "Decoding", "ACMR", "Draco", "Serial fraction"],
        shown.iter().map(row).chain((results.len() > 1).then_some(means)),
    );
}
