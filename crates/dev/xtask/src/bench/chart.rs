//! Draws rate-distortion curves as SVG.

use std::path::Path;

use anyhow::{Context, Result};

const WIDTH: f64 = 420.0;
const HEIGHT: f64 = 320.0;
/// The plot spans these pixels of a chart: left to right, and bottom to top.
const PLOT: [[f64; 2]; 2] = [[55.0, WIDTH - 20.0], [HEIGHT - 50.0, 35.0]];
const SERIES: [(&str, &str); 2] = [("gltfpack-rs", "#1967d2"), ("gltfpack", "#d9730d")];

pub(crate) struct Chart {
    pub(crate) title: String,
    /// The label of the horizontal axis.
    pub(crate) unit: &'static str,
    /// Our curve and the peer's.
    pub(crate) lines: [Vec<DataPoint>; 2],
}

pub(crate) struct DataPoint {
    pub(crate) label: String,
    /// The size, and the PSNR in decibels.
    pub(crate) position: [f64; 2],
}

/// Writes an SVG file with the charts side by side.
pub(crate) fn write(path: &Path, charts: &[Chart]) -> Result<()> {
    let width = WIDTH * charts.len() as f64;
    let mut lines = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{HEIGHT}" text-anchor="middle">"#),
        format!(r#"<rect width="{width}" height="{HEIGHT}" fill="white"/>"#),
    ];
    for (index, chart) in charts.iter().enumerate() {
        let left = WIDTH * index as f64;
        lines.push(format!(r#"<g transform="translate({left})" font-family="sans-serif" font-size="12">"#));
        lines.extend(elements(chart));
        lines.push("</g>".to_owned());
    }
    std::fs::write(path, lines.join("\n") + "\n</svg>\n").context("cannot write the chart")
}

fn elements(chart: &Chart) -> Vec<String> {
    let ticks = [0, 1].map(|axis| ticks(chart.lines.iter().flatten().map(|point| point.position[axis])));
    let to_pixels = |axis: usize, value: f64| {
        let [start, end] = PLOT[axis];
        let axis_ticks = &ticks[axis];
        (start + (end - start) * (value - axis_ticks[0]) / (axis_ticks[axis_ticks.len() - 1] - axis_ticks[0])).round()
    };
    let text =
        |x: f64, y: f64, color: &str, text: &str| format!(r#"<text x="{x}" y="{y}" fill="{color}">{text}</text>"#);
    let [[left, right], [bottom, top]] = PLOT;
    let mut svg =
        vec![text(WIDTH / 2.0, 20.0, "black", &chart.title), text(WIDTH / 2.0, HEIGHT - 12.0, "black", chart.unit)];
    for (value, x) in ticks[0].iter().map(|&value| (value, to_pixels(0, value))) {
        svg.push(format!(r#"<path d="M{x} {bottom}V{top}" stroke="gainsboro"/>"#));
        svg.push(text(x, bottom + 16.0, "black", &value.to_string()));
    }
    for (value, y) in ticks[1].iter().map(|&value| (value, to_pixels(1, value))) {
        svg.push(format!(r#"<path d="M{left} {y}H{right}" stroke="gainsboro"/>"#));
        svg.push(text(left - 22.0, y + 4.0, "black", &value.to_string()));
    }
    for (side, (curve, (name, color))) in chart.lines.iter().zip(SERIES).enumerate() {
        let pixels: Vec<[f64; 2]> =
            curve.iter().map(|point| [0, 1].map(|axis| to_pixels(axis, point.position[axis]))).collect();
        let points = Vec::from_iter(pixels.iter().map(|[x, y]| format!("{x},{y}"))).join(" ");
        svg.push(format!(r#"<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2"/>"#));
        for (point, [x, y]) in curve.iter().zip(pixels) {
            svg.push(format!(r#"<circle cx="{x}" cy="{y}" r="3" fill="{color}"/>"#));
            svg.push(text(x + [-22.0, 28.0][side], y + [-6.0, 8.0][side], color, &point.label));
        }
        svg.push(text(right - 50.0, bottom - 28.0 + 16.0 * side as f64, color, name));
    }
    svg
}

/// Returns three to nine round numbers that enclose the values.
fn ticks(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let (min, max) = values.fold((f64::MAX, f64::MIN), |(min, max), value| (value.min(min), value.max(max)));
    let step = ((max - min).max(0.1) / 6.0).log2().ceil().exp2();
    ((min / step).floor() as i32..=(max / step).floor() as i32 + 1).map(|tick| f64::from(tick) * step).collect()
}
