//! The picture of the curves.

const WIDTH: f64 = 420.0;
const HEIGHT: f64 = 320.0;
/// The left and the right of the plot within a chart, and its bottom and its top.
const PLOT: [[f64; 2]; 2] = [[55.0, WIDTH - 20.0], [HEIGHT - 50.0, 35.0]];
const SIDES: [(&str, &str); 2] = [("gltfpack-rs", "#1967d2"), ("gltfpack", "#d9730d")];

pub(crate) struct Chart {
    pub(crate) title: &'static str,
    /// Ours and the peer's.
    pub(crate) lines: [Vec<Mark>; 2],
}

pub(crate) struct Mark {
    pub(crate) level: u8,
    /// Bits for a texel, and decibels.
    pub(crate) place: [f64; 2],
}

/// The charts side by side.
pub(crate) fn svg(charts: &[Chart]) -> String {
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
    lines.join("\n") + "\n</svg>\n"
}

fn elements(chart: &Chart) -> Vec<String> {
    let ticks = [0, 1].map(|axis| ticks(chart.lines.iter().flatten().map(|mark| mark.place[axis])));
    let placed = |axis: usize, value: f64| {
        let [start, end] = PLOT[axis];
        let own = &ticks[axis];
        (start + (end - start) * (value - own[0]) / (own[own.len() - 1] - own[0])).round()
    };
    let text =
        |x: f64, y: f64, color: &str, text: &str| format!(r#"<text x="{x}" y="{y}" fill="{color}">{text}</text>"#);
    let [[left, right], [bottom, top]] = PLOT;
    let mut all = vec![
        text(WIDTH / 2.0, 20.0, "black", &format!("{}: PSNR in dB, with each -tq", chart.title)),
        text(WIDTH / 2.0, HEIGHT - 12.0, "black", "Bits for a texel, mip levels included"),
    ];
    for (value, x) in ticks[0].iter().map(|&value| (value, placed(0, value))) {
        all.push(format!(r#"<path d="M{x} {bottom}V{top}" stroke="gainsboro"/>"#));
        all.push(text(x, bottom + 16.0, "black", &value.to_string()));
    }
    for (value, y) in ticks[1].iter().map(|&value| (value, placed(1, value))) {
        all.push(format!(r#"<path d="M{left} {y}H{right}" stroke="gainsboro"/>"#));
        all.push(text(left - 22.0, y + 4.0, "black", &value.to_string()));
    }
    for (side, (marks, (name, color))) in chart.lines.iter().zip(SIDES).enumerate() {
        let places: Vec<[f64; 2]> =
            marks.iter().map(|mark| [0, 1].map(|axis| placed(axis, mark.place[axis]))).collect();
        let points = Vec::from_iter(places.iter().map(|[x, y]| format!("{x},{y}"))).join(" ");
        all.push(format!(r#"<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2"/>"#));
        for (mark, [x, y]) in marks.iter().zip(places) {
            all.push(format!(r#"<circle cx="{x}" cy="{y}" r="3" fill="{color}"/>"#));
            all.push(text(x, y + [-8.0, 17.0][side], color, &mark.level.to_string()));
        }
        all.push(text(right - 50.0, bottom - 28.0 + 16.0 * side as f64, color, name));
    }
    all
}

/// Three to nine round numbers that enclose the values.
fn ticks(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let (least, greatest) =
        values.fold((f64::MAX, f64::MIN), |(least, greatest), own| (own.min(least), own.max(greatest)));
    let step = ((greatest - least).max(0.1) / 6.0).log2().ceil().exp2();
    ((least / step).floor() as i32..=(greatest / step).floor() as i32 + 1).map(|tick| f64::from(tick) * step).collect()
}
