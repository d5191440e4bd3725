//! Measures size against PSNR for ETC1S and UASTC, and compares the curves with native gltfpack's.

use std::path::Path;

use anyhow::{Context, Result};
use gltfpack_testkit::pictures::{GPU_FORMATS, as_sampled};
use gltfpack_texture::{Pixels, decode};
use rayon::prelude::*;

use super::chart::{self, Chart};
use super::measure::{Pair, mean_ratio};
use super::process::Cost;
use super::samples::{Encoding, Sample};
use super::table;
use super::tools::{Tool, run_both};

const FORMATS: [(&str, &str); 2] = [("ETC1S", "-tc"), ("UASTC", "-tu")];
const PEER_LEVELS: [u8; 3] = [2, 5, 8];
/// Our levels extend past the peer's on both sides, so that our curve covers each of its points.
const OUR_LEVELS: [u8; 6] = [1, 2, 5, 8, 9, 10];
/// Gains are capped at this many decibels, or an almost lossless image would dominate the mean. Losses count in full.
const MAX_GAIN: f64 = 3.0;

/// One encoding of one image.
#[derive(Clone, Copy)]
struct Point {
    cost: Cost,
    bits_per_texel: f64,
    /// The PSNR of the stored texels, and then of each of the [`GPU_FORMATS`].
    psnrs: [f64; 6],
}

/// The points of one image at [`OUR_LEVELS`] and at [`PEER_LEVELS`].
struct Curves {
    ours: Vec<Point>,
    peers: Vec<Point>,
}

pub(crate) fn run(tools: &[Tool; 2], samples: &[Sample], repeat: usize, chart_path: Option<&Path>) -> Result<()> {
    let mut charts = Vec::new();
    for (name, flag) in FORMATS {
        let measure = |sample: &Sample| measure(tools, sample, flag, repeat).with_context(|| sample.name.clone());
        let results = samples.iter().map(measure).collect::<Result<Vec<_>>>()?;
        for (index, level) in PEER_LEVELS.into_iter().enumerate() {
            print(&format!("{name} with `-tq {level}`"), samples, &results, index);
        }
        let ours = mean_curve(&results, |curves| &curves.ours, &OUR_LEVELS);
        let peers = mean_curve(&results, |curves| &curves.peers, &PEER_LEVELS);
        charts.push(Chart {
            title: format!("{name}: PSNR in dB, with each -tq"),
            unit: "Bits per texel, mip levels included",
            lines: [ours, peers],
        });
    }
    chart_path.map_or(Ok(()), |path| chart::write(path, &charts))
}

fn measure(tools: &[Tool; 2], sample: &Sample, flag: &str, repeat: usize) -> Result<Curves> {
    let source = decode(&sample.image)?;
    let mut runs = [Vec::new(), Vec::new()];
    for level in OUR_LEVELS {
        let flags = format!("{flag} -tq {level}");
        let costs = match PEER_LEVELS.contains(&level) {
            true => run_both(tools, &sample.model, &flags, repeat)?.to_vec(),
            false => vec![tools[0].run(&sample.model, &flags)?],
        };
        for ((cost, tool), runs) in costs.into_iter().zip(tools).zip(&mut runs) {
            runs.push((cost, Encoding::read(&tool.output)?));
        }
    }
    let [ours, peers] = runs.map(|runs| {
        runs.into_par_iter().map(|(cost, encoding)| point(sample, &source, cost, &encoding)).collect::<Result<_>>()
    });
    Ok(Curves { ours: ours?, peers: peers? })
}

fn point(sample: &Sample, source: &Pixels, cost: Cost, encoding: &Encoding) -> Result<Point> {
    let file = &encoding.file;
    let [red, green, blue, alpha] = sample.sampled;
    let psnr = |texels: &[[u8; 4]], has_alpha: bool| {
        encoding.psnr(source, texels, [red, green, blue, alpha && has_alpha], alpha)
    };
    let mut psnrs = [psnr(decode(file)?.texels(), true); 6];
    for ((slot, image), (_, has_alpha)) in psnrs[1..].iter_mut().zip(as_sampled(file)).zip(GPU_FORMATS) {
        *slot = psnr(image.as_chunks().0, has_alpha);
    }
    Ok(Point { cost, bits_per_texel: 8.0 * file.len() as f64 / source.texels().len() as f64, psnrs })
}

impl Curves {
    /// Returns our PSNR at the size of the peer's point, minus the peer's PSNR.
    ///
    /// Our curve is interpolated linearly in the logarithm of the size. It is extrapolated below our first point, and
    /// constant above our last.
    fn gains(&self, peer: &Point) -> [f64; 6] {
        let mut ours = self.ours.clone();
        ours.sort_by(|a, b| a.bits_per_texel.total_cmp(&b.bits_per_texel));
        let above = ours.partition_point(|point| point.bits_per_texel <= peer.bits_per_texel).clamp(1, ours.len() - 1);
        let [low, high] = [ours[above - 1], ours[above]];
        let fraction =
            (peer.bits_per_texel / low.bits_per_texel).ln() / (high.bits_per_texel / low.bits_per_texel).ln().max(1e-3);
        std::array::from_fn(|at| low.psnrs[at] + (high.psnrs[at] - low.psnrs[at]) * fraction.min(1.0) - peer.psnrs[at])
    }
}

fn print(heading: &str, samples: &[Sample], results: &[Curves], index: usize) {
    let our_index = OUR_LEVELS.iter().position(|&level| level == PEER_LEVELS[index]).expect("we run those too");
    let metrics = |curves: &Curves| -> ([Pair; 4], Vec<f64>) {
        let ours = &curves.ours[our_index];
        let peer = &curves.peers[index];
        let [our_values, peer_values] = [ours, peer].map(|Point { cost, bits_per_texel, .. }| {
            [cost.seconds, cost.cpu_seconds, cost.peak_bytes, *bits_per_texel]
        });
        let gains = [ours.psnrs[0] - peer.psnrs[0]].into_iter().chain(curves.gains(peer));
        (std::array::from_fn(|at| Pair { ours: our_values[at], peer: peer_values[at] }), gains.collect())
    };
    let results: Vec<_> = results.iter().map(metrics).collect();
    let row = |name: &str, ratio: &dyn Fn(usize) -> f64, gain: &dyn Fn(usize) -> f64| -> [String; 12] {
        std::array::from_fn(|column| match column {
            0 => name.to_owned(),
            1..5 => table::ratio(ratio(column - 1)),
            _ => format!("{:+.2}", gain(column - 5)),
        })
    };
    let ratios = |at: usize| results.iter().map(move |result| result.0[at]);
    let gains = |at: usize| results.iter().map(move |result| result.1[at]);
    let rows = samples
        .iter()
        .zip(&results)
        .map(|(sample, (pairs, gains))| row(&sample.name, &|at| pairs[at].ratio(), &|at| gains[at]));
    let summary = [
        row("Mean", &|at| mean_ratio(ratios(at)), &|at| {
            gains(at).map(|gain| gain.min(MAX_GAIN)).sum::<f64>() / results.len() as f64
        }),
        row("Worst", &|at| ratios(at).map(Pair::ratio).fold(0.0, f64::max), &|at| {
            gains(at).fold(f64::INFINITY, f64::min)
        }),
    ];
    let [a, b, c, d, e] = GPU_FORMATS.map(|(name, _)| name);
    let header = ["Image", "Time", "CPU time", "Peak memory", "Size", "PSNR", "At equal size", a, b, c, d, e];
    table::print(&format!("{heading}: ratios to gltfpack's, and decibels above it"), header, rows.chain(summary));
}

/// Returns for each level the geometric mean of the sizes, and the PSNR of the mean squared error.
fn mean_curve(results: &[Curves], side: fn(&Curves) -> &Vec<Point>, levels: &[u8]) -> Vec<chart::DataPoint> {
    let data_point = |(index, &level): (usize, &u8)| {
        let mean = |value: fn(&Point) -> f64| {
            results.iter().map(|curves| value(&side(curves)[index])).sum::<f64>() / results.len() as f64
        };
        let error = mean(|point| 10f64.powf(point.psnrs[0] / -10.0));
        chart::DataPoint {
            label: level.to_string(),
            position: [mean(|point| point.bits_per_texel.ln()).exp(), -10.0 * error.log10()],
        }
    };
    levels.iter().enumerate().map(data_point).collect()
}
