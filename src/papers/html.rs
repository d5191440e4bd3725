//! One page that needs no other file: a table, a chart, and pictures of each model.

use std::cmp::Reverse;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;

use gltfpack_pipeline::{GENERATOR, Report};
use indicatif::{DecimalBytes, HumanCount};

use super::{Journal, Row, Status};
use crate::summary::describe_comparison;
use crate::terminal::{percent, printable};

const COLUMNS: [&str; 9] =
    ["Model", "Status", "Before", "After", "Share", "Triangles", "Draw calls", "Distance", "PSNR"];
const CHART_ROWS: usize = 20;

fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// The pictures and the remarks of one model.
pub(super) fn section(row: &Row, output: &Path, report: Option<&Report>) -> String {
    let mut html =
        format!("<h3>{} <span>→ {}</span></h3>\n<div>", escaped(&row.input), escaped(&output.to_string_lossy()));
    for picture in report.iter().flat_map(|report| &report.pictures) {
        let url = escaped(&picture.url);
        let caption = escaped(&picture.caption);
        _ = write!(html, r#"<figure><img src="{url}" alt="{caption}"><figcaption>{caption}</figcaption></figure>"#);
    }
    let mut remarks: Vec<(&str, String)> = row.problems.iter().map(|problem| ("problem", problem.clone())).collect();
    if let Some(report) = report {
        remarks.extend(report.comparison.iter().flat_map(describe_comparison));
        remarks.extend((!report.budget_choices.is_empty()).then(|| ("size budget", report.budget_choices.join(", "))));
        remarks.extend(report.warnings().iter().map(|warning| ("warning", warning.to_string())));
        remarks.extend(report.notes().iter().map(|note| ("note", note.to_string())));
    }
    html.push_str("</div>\n<dl>");
    remarks.iter().for_each(|(kind, text)| _ = write!(html, r#"<dt class="{kind}">{kind}<dd>{}"#, escaped(text)));
    html + "</dl>\n"
}

pub(super) fn write(journal: &Journal, to: &mut dyn Write) -> io::Result<()> {
    let (count, [before, after]) = journal.total(|_| true);
    let (failed, _) = journal.total(|row| !row.problems.is_empty());
    let models = if count == 1 { "1 model".to_owned() } else { format!("{} models", HumanCount(count)) };
    let verdict =
        if failed > 0 { format!(r#", <strong class="problem">{failed} failed</strong>"#) } else { String::new() };
    to.write_all(include_bytes!("page-head.html"))?;
    writeln!(
        to,
        "<h1>{models}: {} → {} ({}){verdict}</h1>",
        DecimalBytes(before),
        DecimalBytes(after),
        percent(after, before)
    )?;
    table(journal, to)?;
    chart(journal, to)?;
    writeln!(to, "<h2>Pictures</h2>")?;
    for (number, row) in journal.rows().enumerate() {
        writeln!(to, r#"<section id="model-{number}">"#)?;
        journal.spool.copy(&row.html, to)?;
        writeln!(to, "</section>")?;
    }
    writeln!(to, "<footer>Written by {GENERATOR}</footer>\n<script>\n{}</script>", include_str!("page.js"))
}

/// A cell's `data-value` is what it is sorted by.
fn table(journal: &Journal, to: &mut dyn Write) -> io::Result<()> {
    write!(to, r#"<div class="wide"><table><thead><tr>"#)?;
    COLUMNS.iter().try_for_each(|column| write!(to, "<th><button>{column}</button>"))?;
    writeln!(to, "<tbody>")?;
    for (number, row @ Row { sizes: [before, after], measure, .. }) in journal.rows().enumerate() {
        let status = match row.status {
            // A comparison has no output of its own.
            Status::Converted if journal.run.output.as_os_str().is_empty() => "same",
            Status::OverLimit if journal.run.output.as_os_str().is_empty() => "different",
            status => status.name(),
        };
        let class = if row.problems.is_empty() { "" } else { "problem" };
        write!(to, r##"<tr><td><a href="#model-{number}">{}</a><td class="{class}">{status}"##, escaped(&row.input))?;
        let change =
            |[before, after]: [u64; 2]| (after as f64, format!("{} → {}", HumanCount(before), HumanCount(after)));
        let figures = [
            Some((*before as f64, DecimalBytes(*before).to_string())),
            Some((*after as f64, DecimalBytes(*after).to_string())),
            Some((*after as f64 / *before as f64, percent(*after, *before))),
            Some(change(row.triangles)),
            Some(change(row.draw_calls)),
            measure.map(|own| (own.distance, format!("{:.4}%", own.distance * 100.0))),
            measure.map(|own| (own.psnr, format!("{:.1} dB", own.psnr))),
        ];
        for (value, text) in figures.map(|figure| figure.filter(|_| *after > 0).unwrap_or((-1.0, String::new()))) {
            write!(to, r#"<td data-value="{value}">{text}"#)?;
        }
        writeln!(to)?;
    }
    writeln!(to, "</table></div>")
}

fn chart(journal: &Journal, to: &mut dyn Write) -> io::Result<()> {
    let longest = |row: &Row| row.sizes[0].max(row.sizes[1]);
    let mut rows: Vec<&Row> = journal.rows().filter(|row| longest(row) > 0).collect();
    rows.sort_by_key(|row| Reverse(longest(row)));
    let which = if rows.len() > CHART_ROWS { format!(" of the {CHART_ROWS} largest") } else { String::new() };
    writeln!(to, r#"<h2>Sizes{which}, <span class="before">before</span> and <span class="after">after</span></h2>"#)?;
    writeln!(to, r#"<div class="chart">"#)?;
    for row in rows.iter().take(CHART_ROWS) {
        write!(to, "<span>{}</span><div>", escaped(&row.input))?;
        for (class, size) in ["before", "after"].into_iter().zip(row.sizes) {
            let share = size as f64 / longest(rows[0]) as f64;
            write!(to, r#"<p class="{class}" style="--share: {share:.4}">{}</p>"#, DecimalBytes(size))?;
        }
        writeln!(to, "</div>")?;
    }
    writeln!(to, "</div>")
}
