//! Size against PSNR for ETC1S and UASTC, beside native gltfpack's.

use std::path::Path;

use anyhow::{Context, Result};
use gltfpack_testkit::pictures::{GPU_FORMATS, as_sampled};
use gltfpack_texture::{Pixels, decode};
use rayon::prelude::*;

use super::chart::{self, Chart};
use super::measure::{Pair, mean_ratio};
use super::process::Cost;
use super::samples::{self, Sample};
use super::table;
use super::tools::{Tool, race};

const FORMATS: [(&str, &str); 2] = [("ETC1S", "-tc"), ("UASTC", "-tu")];
const PEER_LEVELS: [u8; 3] = [2, 5, 8];
/// They reach past the peer's on both sides.
const OUR_LEVELS: [u8; 6] = [1, 2, 5, 8, 9, 10];
/// An image that one side stores almost without loss would decide a mean. A loss always counts in full.
const MOST_GAIN: f64 = 3.0;

/// One encoding of one image.
#[derive(Clone, Copy)]
struct Point {
    cost: Cost,
    bits_a_texel: f64,
    /// As it is stored, and then in each of the [`GPU_FORMATS`].
    psnrs: [f64; 6],
}

/// The points of one image at [`OUR_LEVELS`] and at [`PEER_LEVELS`].
struct Curves {
    ours: Vec<Point>,
    peers: Vec<Point>,
}

pub(crate) fn run(tools: &[Tool; 2], samples: &[Sample], repeat: usize, picture: Option<&Path>) -> Result<()> {
    let mut charts = Vec::new();
    for (name, flag) in FORMATS {
        let measure = |sample: &Sample| measure(tools, sample, flag, repeat).with_context(|| sample.name.clone());
        let all = samples.iter().map(measure).collect::<Result<Vec<_>>>()?;
        for (index, level) in PEER_LEVELS.into_iter().enumerate() {
            print(&format!("{name} with `-tq {level}`"), samples, &all, index);
        }
        let [ours, peers] =
            [mean_curve(&all, |own| &own.ours, &OUR_LEVELS), mean_curve(&all, |own| &own.peers, &PEER_LEVELS)];
        charts.push(Chart { title: name, lines: [ours, peers] });
    }
    picture.map_or(Ok(()), |path| std::fs::write(path, chart::svg(&charts)).context("the picture is not written"))
}

fn measure(tools: &[Tool; 2], sample: &Sample, flag: &str, repeat: usize) -> Result<Curves> {
    let source = decode(&sample.image)?;
    let mut runs = [Vec::new(), Vec::new()];
    for level in OUR_LEVELS {
        let flags = format!("{flag} -tq {level}");
        let costs = match PEER_LEVELS.contains(&level) {
            true => race(tools, &sample.model, &flags, repeat)?.to_vec(),
            false => vec![tools[0].run(&sample.model, &flags)?],
        };
        for ((cost, tool), runs) in costs.into_iter().zip(tools).zip(&mut runs) {
            runs.push((cost, samples::image_in(&tool.output)?.to_vec()));
        }
    }
    let [ours, peers] = runs.map(|runs| {
        runs.into_par_iter().map(|(cost, file)| point(sample, &source, cost, &file)).collect::<Result<_>>()
    });
    Ok(Curves { ours: ours?, peers: peers? })
}

fn point(sample: &Sample, source: &Pixels, cost: Cost, file: &[u8]) -> Result<Point> {
    let [red, green, blue, alpha] = sample.sampled;
    let psnr = |texels: &[[u8; 4]], has_alpha: bool| {
        samples::psnr(source, texels, [red, green, blue, alpha && has_alpha], alpha)
    };
    let mut psnrs = [psnr(decode(file)?.texels(), true); 6];
    for ((own, picture), (_, has_alpha)) in psnrs[1..].iter_mut().zip(as_sampled(file)).zip(GPU_FORMATS) {
        *own = psnr(picture.as_chunks().0, has_alpha);
    }
    Ok(Point { cost, bits_a_texel: 8.0 * file.len() as f64 / source.texels().len() as f64, psnrs })
}

impl Curves {
    /// Our PSNR at the size of the peer's point, less its own. The curve is straight between our points on a scale of
    /// logarithms. It goes on falling before the first, and is level after the last.
    fn gains(&self, peer: &Point) -> [f64; 6] {
        let mut ours = self.ours.clone();
        ours.sort_by(|a, b| a.bits_a_texel.total_cmp(&b.bits_a_texel));
        let above = ours.partition_point(|own| own.bits_a_texel <= peer.bits_a_texel).clamp(1, ours.len() - 1);
        let [low, high] = [ours[above - 1], ours[above]];
        let share = (peer.bits_a_texel / low.bits_a_texel).ln() / (high.bits_a_texel / low.bits_a_texel).ln().max(1e-3);
        std::array::from_fn(|at| low.psnrs[at] + (high.psnrs[at] - low.psnrs[at]) * share.min(1.0) - peer.psnrs[at])
    }
}

fn print(heading: &str, samples: &[Sample], all: &[Curves], index: usize) {
    let our_index = OUR_LEVELS.iter().position(|&level| level == PEER_LEVELS[index]).expect("we run those too");
    let figures = |curves: &Curves| -> ([Pair; 4], Vec<f64>) {
        let ours = &curves.ours[our_index];
        let peer = &curves.peers[index];
        let [mine, theirs] = [ours, peer]
            .map(|Point { cost, bits_a_texel, .. }| [cost.seconds, cost.cpu_seconds, cost.peak_bytes, *bits_a_texel]);
        let gains = [ours.psnrs[0] - peer.psnrs[0]].into_iter().chain(curves.gains(peer));
        (std::array::from_fn(|at| Pair { ours: mine[at], peer: theirs[at] }), gains.collect())
    };
    let all: Vec<_> = all.iter().map(figures).collect();
    let row = |name: &str, ratio: &dyn Fn(usize) -> f64, gain: &dyn Fn(usize) -> f64| -> [String; 12] {
        std::array::from_fn(|column| match column {
            0 => name.to_owned(),
            1..5 => table::ratio(ratio(column - 1)),
            _ => format!("{:+.2}", gain(column - 5)),
        })
    };
    let ratios = |at: usize| all.iter().map(move |own| own.0[at]);
    let gains = |at: usize| all.iter().map(move |own| own.1[at]);
    let rows = samples
        .iter()
        .zip(&all)
        .map(|(sample, (pairs, gains))| row(&sample.name, &|at| pairs[at].ratio(), &|at| gains[at]));
    let summary = [
        row("Mean", &|at| mean_ratio(ratios(at)), &|at| {
            gains(at).map(|gain| gain.min(MOST_GAIN)).sum::<f64>() / all.len() as f64
        }),
        row("Worst", &|at| ratios(at).map(Pair::ratio).fold(0.0, f64::max), &|at| {
            gains(at).fold(f64::INFINITY, f64::min)
        }),
    ];
    let [a, b, c, d, e] = GPU_FORMATS.map(|(name, _)| name);
    let header = ["Image", "Time", "CPU time", "Peak memory", "Size", "PSNR", "At equal size", a, b, c, d, e];
    table::print(&format!("{heading}: ratios to gltfpack's, and decibels above it"), header, rows.chain(summary));
}

/// For each level the geometric mean of the sizes, and the PSNR of the mean squared error.
fn mean_curve(all: &[Curves], side: fn(&Curves) -> &Vec<Point>, levels: &[u8]) -> Vec<chart::Mark> {
    let mark = |(index, &level): (usize, &u8)| {
        let mean =
            |value: fn(&Point) -> f64| all.iter().map(|own| value(&side(own)[index])).sum::<f64>() / all.len() as f64;
        let error = mean(|point| 10f64.powf(point.psnrs[0] / -10.0));
        chart::Mark { level, place: [mean(|point| point.bits_a_texel.ln()).exp(), -10.0 * error.log10()] }
    };
    levels.iter().enumerate().map(mark).collect()
}
