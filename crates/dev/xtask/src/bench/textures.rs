//! Benchmarks each texture encoder against native gltfpack's, on one image at a time.

use anyhow::{Result, ensure};
use gltfpack_texture::decode;

use super::measure::{Pair, mean_ratio};
use super::samples::{Encoding, Sample};
use super::table;
use super::tools::{Tool, run_both};

/// The seconds, the CPU seconds, the peak bytes, the bytes of the image and its PSNR.
type Metrics = [Pair; 5];

pub(crate) fn run(tools: &[Tool; 2], samples: &[Sample], flag_sets: &[String], repeat: usize) -> Result<()> {
    for flags in flag_sets {
        let measure = |sample| {
            let metrics = compare(tools, sample, flags, repeat);
            metrics.inspect_err(|error| eprintln!("Left out {}: {error:#}", sample.name)).ok().zip(Some(sample))
        };
        let (results, measured): (Vec<_>, Vec<_>) = samples.iter().filter_map(measure).unzip();
        ensure!(!results.is_empty(), "no image went through both tools with `{flags}`");
        print(flags, &measured, &results);
    }
    Ok(())
}

fn compare(tools: &[Tool; 2], sample: &Sample, flags: &str, repeat: usize) -> Result<Metrics> {
    let costs = run_both(tools, &sample.model, flags, repeat)?;
    let source = decode(&sample.image)?;
    let metrics = |side: usize| -> Result<[f64; 5]> {
        let cost = costs[side];
        let encoding = Encoding::read(&tools[side].output)?;
        let decoded = decode(&encoding.file)?;
        ensure!(decoded.size() == source.size(), "{} has resized it", tools[side].name);
        let psnr = encoding.psnr(&source, decoded.texels(), sample.sampled, sample.sampled[3]);
        Ok([cost.seconds, cost.cpu_seconds, cost.peak_bytes, encoding.file.len() as f64, psnr])
    };
    let ours = metrics(0)?;
    let peer = metrics(1)?;
    Ok(std::array::from_fn(|at| Pair { ours: ours[at], peer: peer[at] }))
}

fn print(flags: &str, samples: &[&Sample], results: &[Metrics]) {
    let row = |(sample, [time, cpu, memory, bytes, psnr]): (&Sample, &Metrics)| {
        let cell = |pair: &Pair, unit: &str, scale: f64| {
            format!("{:.0} {unit}, {}", pair.ours / scale, table::ratio(pair.ratio()))
        };
        let psnr = format!("{:.2} dB, {:+.2}", psnr.ours, psnr.ours - psnr.peer);
        let time = cell(time, "ms", 1e-3);
        let cpu = table::ratio(cpu.ratio());
        [sample.name.clone(), time, cpu, cell(memory, "MB", 1e6), cell(bytes, "kB", 1e3), psnr]
    };
    let gain = results.iter().map(|[.., psnr]| psnr.ours - psnr.peer).sum::<f64>() / results.len() as f64;
    let means = std::array::from_fn(|column| match column {
        0 => format!("Mean of {}", results.len()),
        5 => format!("{gain:+.2}"),
        _ => table::ratio(mean_ratio(results.iter().map(|metrics| metrics[column - 1]))),
    });
    table::print(
        &format!("Textures with `{flags}`: ours, and its ratio to gltfpack's or its difference"),
        ["Image", "Time", "CPU time", "Peak memory", "Size", "PSNR"],
        samples.iter().copied().zip(results).map(row).chain([means]),
    );
}
