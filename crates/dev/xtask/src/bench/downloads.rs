//! Compares whole downloads at equal look: our search against the best of many settings of native gltfpack.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gltfpack_compare::Studio;

use super::chart::{self, Chart, DataPoint};
use super::measure::{Pair, brotli_size, mean_ratio};
use super::tools::Tool;
use super::{model, table};

const SCREEN_SIZE: u32 = 1024;
const TARGETS: [u8; 3] = [32, 36, 40];
/// These are the settings that a patient user would try. The last one keeps the source's images.
const PEER_FLAGS: [&str; 9] = [
    "-cc -tw -tl 256 -tq 5 -si 0.5",
    "-cc -tw -tl 512 -tq 5",
    "-cc -tw -tl 512 -tq 8",
    "-cc -tw -tl 1024 -tq 5",
    "-cc -tw -tl 1024 -tq 8",
    "-cc -tw -tl 1024 -tq 9 -vp 16 -vt 14 -vn 10",
    "-cc -tw -tl 2048 -tq 5",
    "-cc -tw -tl 2048 -tq 8 -vp 16 -vt 14 -vn 10",
    "-cc -vp 16 -vt 14 -vn 10",
];

/// One output of one model.
#[derive(Clone, Copy)]
struct Point {
    /// The size after brotli.
    bytes: f64,
    psnr: f64,
}

/// Our output for one target, with the bytes that the peer needs for the same PSNR.
struct Match {
    bytes: Pair,
    psnr: f64,
}

pub(crate) fn run(tools: &[Tool; 2], files: &[PathBuf], chart_path: Option<&Path>) -> Result<()> {
    let measure = |file: &PathBuf| measure(tools, file).with_context(|| file.display().to_string());
    let results = files.iter().map(measure).collect::<Result<Vec<_>>>()?;
    let at_target = |index: usize| results.iter().map(move |matches| &matches[index]);

    let cell = |it: &Match| format!("{} ({:.0} kB)", table::ratio(it.bytes.ratio()), it.bytes.ours / 1e3);
    let row = |name: String, [a, b, c]: [String; 3]| [name, a, b, c];
    let name = |file: &PathBuf| file.file_name().unwrap_or_default().display().to_string();
    let rows = files.iter().zip(&results).map(|(file, matches)| row(name(file), matches.each_ref().map(cell)));
    let means = std::array::from_fn(|index| table::ratio(mean_ratio(at_target(index).map(|it| it.bytes))));
    let header = row("Model".to_owned(), TARGETS.map(|target| format!("{target} dB")));
    table::print(
        "Downloads at equal look, gltfpack-rs / gltfpack",
        header.each_ref().map(String::as_str),
        rows.chain([row("Geometric mean".to_owned(), means)]),
    );

    let curve = |side: fn(Pair) -> f64| {
        let point = |index: usize| {
            let mean = |value: &dyn Fn(&Match) -> f64| at_target(index).map(value).sum::<f64>() / results.len() as f64;
            let kilobytes = mean(&|it| side(it.bytes).ln()).exp() / 1e3;
            DataPoint { label: format!("{kilobytes:.0} kB"), position: [kilobytes, mean(&|it| it.psnr)] }
        };
        (0..TARGETS.len()).map(point).collect()
    };
    let chart = Chart {
        title: format!("PSNR in dB of rendered pictures, {SCREEN_SIZE} pixels wide"),
        unit: "Download in kB, geometric mean",
        lines: [curve(|bytes| bytes.ours), curve(|bytes| bytes.peer)],
    };
    chart_path.map_or(Ok(()), |path| chart::write(path, &[chart]))
}

fn measure([ours, peer]: &[Tool; 2], file: &Path) -> Result<[Match; 3]> {
    let source = model::read(file)?;
    let studio = Studio::new(&source, Some(SCREEN_SIZE));
    let point = |tool: &Tool, flags: &str| -> Result<Point> {
        tool.run(file, flags)?;
        let psnr = studio.measure(&model::read(&tool.output)?, |_| None).psnr();
        Ok(Point { bytes: brotli_size(&std::fs::read(&tool.output)?) as f64, psnr })
    };
    let peers = PEER_FLAGS.iter().map(|flags| point(peer, flags)).collect::<Result<Vec<_>>>()?;
    let [a, b, c] = TARGETS.map(|target| -> Result<Match> {
        let Point { bytes, psnr } = point(ours, &format!("--screen-size {SCREEN_SIZE} --target-psnr {target}"))?;
        Ok(Match { bytes: Pair { ours: bytes, peer: least_bytes(&peers, psnr) }, psnr })
    });
    Ok([a?, b?, c?])
}

/// Returns the bytes at `psnr` on the Pareto front of `points`, interpolated between its neighbours on a logarithmic scale.
/// Beyond the ends of the front, it returns the bytes of the nearest point.
fn least_bytes(points: &[Point], psnr: f64) -> f64 {
    let is_beaten = |point: &Point| points.iter().any(|other| other.bytes < point.bytes && other.psnr >= point.psnr);
    let mut front = Vec::from_iter(points.iter().filter(|point| !is_beaten(point)));
    front.sort_by(|a, b| a.psnr.total_cmp(&b.psnr));
    let above = front.partition_point(|point| point.psnr < psnr);
    let [low, high] = [above.saturating_sub(1), above.min(front.len() - 1)].map(|index| front[index]);
    let ratio = if high.psnr > low.psnr { (psnr - low.psnr) / (high.psnr - low.psnr) } else { 0.0 };
    low.bytes * (high.bytes / low.bytes).powf(ratio)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_that_others_beat_are_left_out() {
        let points = [(100.0, 30.0), (900.0, 34.0), (400.0, 40.0)].map(|(bytes, psnr)| Point { bytes, psnr });
        assert_eq!([25.0, 35.0, 45.0].map(|psnr| least_bytes(&points, psnr).round()), [100.0, 200.0, 400.0]);
    }
}
