//! The self-contained page of `--html`: failures, warnings, a table, a chart of sizes, and pictures of each model.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::Path;

use gltfpack_pipeline::{EXACT_PSNR, GENERATOR, Picture, Report, Warning};
use indicatif::{DecimalBytes, HumanCount};

use super::spool::{Fragment, Spool};
use crate::arguments::Run;
use crate::results::{Change, ModelResult, Status, Totals};
use crate::summary::{describe_comparison, describe_look};
use crate::terminal::{percent, printable};
use crate::warnings;

const COLUMNS: [&str; 10] =
    ["Model", "Status", "Warnings", "Before", "After", "Ratio", "Triangles", "Draw calls", "Distance", "PSNR"];
const MAX_CHART_ROWS: usize = 20;

/// The parts of the page that need a model's whole report, which is dropped before the page is written.
#[derive(Default)]
pub(super) struct Fragments {
    /// The escaped path of the output.
    output: String,
    /// A list item for each kind of warning.
    warnings: Fragment,
    /// The pictures, the measured differences and the notes.
    details: Fragment,
}

impl Fragments {
    pub(super) fn new(output: &Path, report: &Report, spool: &mut Spool) -> io::Result<Self> {
        let warnings = warnings::about_model(report).map(|warning| format!("<li>{}", expandable(warning)));
        Ok(Self {
            output: escape(&output.to_string_lossy()),
            warnings: spool.push(&String::from_iter(warnings))?,
            details: spool.push(&details(report))?,
        })
    }
}

fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn list_items(messages: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    messages.into_iter().map(|message| format!("<li>{}", escape(message.as_ref()))).collect()
}

/// Formats a warning or a note so that a click lists its further occurrences.
fn expandable(warning: &Warning) -> String {
    let summary = escape(&warning.to_string());
    match list_items(warnings::further_occurrences(warning)) {
        items if items.is_empty() => summary,
        items => format!("<details><summary>{summary}</summary><ul>{items}</ul></details>"),
    }
}

fn details(report: &Report) -> String {
    let figure = |picture: &Picture| {
        let caption = escape(&picture.caption);
        let image = format!(r#"<img src="{}" alt="{caption}">"#, escape(&picture.url));
        format!("<figure><button>{image}</button><figcaption>{caption}</figcaption></figure>")
    };
    let figures = String::from_iter(report.pictures.iter().map(figure));

    let mut facts = Vec::from_iter(report.comparison.iter().flat_map(describe_comparison));
    facts.extend(report.look.iter().map(|look| ("look", describe_look(look))));
    facts.extend((!report.budget_choices.is_empty()).then(|| ("size budget", report.budget_choices.join(", "))));
    let facts = facts.iter().map(|(label, text)| format!("<dt>{label}<dd>{}", escape(text)));
    let notes = report.notes().iter().map(|note| format!("<dt>note<dd>{}", expandable(note)));
    let facts = String::from_iter(facts.chain(notes));
    format!("<div class=\"pictures\">{figures}</div>\n<dl class=\"facts\">{facts}</dl>\n")
}

fn count_of(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

struct Model<'a> {
    /// The `id` of the model's section.
    anchor: String,
    result: &'a ModelResult,
    fragments: &'a Fragments,
}

impl Model<'_> {
    /// Only a model with an output has a section of pictures.
    fn has_output(&self) -> bool {
        !matches!(self.result.status, Status::Failed | Status::Skipped)
    }

    /// Returns the model's name, as a link to its section if it has one.
    fn link(&self) -> String {
        let name = escape(&self.result.input);
        if self.has_output() { format!(r##"<a href="#{}">{name}</a>"##, self.anchor) } else { name }
    }
}

pub(super) struct Page<'a> {
    /// The models with problems come first.
    models: Vec<Model<'a>>,
    option_warnings: &'a [String],
    is_comparison: bool,
    spool: &'a Spool,
}

impl<'a> Page<'a> {
    pub(super) fn new(
        run: &Run,
        models: impl Iterator<Item = (&'a ModelResult, &'a Fragments)>,
        option_warnings: &'a [String],
        spool: &'a Spool,
    ) -> Self {
        let model = |(index, (result, fragments))| Model { anchor: format!("model-{index}"), result, fragments };
        let mut models: Vec<Model> = models.enumerate().map(model).collect();
        models.sort_by_key(|model| !model.result.has_problems());
        // Only `compare` writes a page without having an output path.
        Self { models, option_warnings, is_comparison: run.output.as_os_str().is_empty(), spool }
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(include_bytes!("page-head.html"))?;
        self.write_headline(out)?;
        self.write_failures(out)?;
        self.write_warnings(out)?;
        self.write_table(out)?;
        self.write_chart(out)?;
        self.write_pictures(out)?;
        writeln!(out, "<footer>Written by {GENERATOR}</footer>")?;
        writeln!(out, "<script>\n{}{}</script>", include_str!("sort.js"), include_str!("viewer.js"))
    }

    fn warning_count(&self) -> usize {
        self.option_warnings.len() + self.models.iter().map(|model| model.result.warning_count).sum::<usize>()
    }

    fn write_headline(&self, out: &mut dyn Write) -> io::Result<()> {
        let Totals { models, failed, size: Change { before, after } } =
            Totals::of(self.models.iter().map(|model| model.result));
        write!(out, "<h1>{}", count_of(models, "model"))?;
        if failed > 0 {
            write!(out, r#", <strong class="problem">{} failed</strong>"#, HumanCount(failed))?;
        }
        if let count @ 1.. = self.warning_count() {
            write!(out, r#", <strong class="warning">{}</strong>"#, count_of(count as u64, "warning"))?;
        }
        if after > 0 {
            write!(out, ": {} → {} ({})", DecimalBytes(before), DecimalBytes(after), percent(after, before))?;
        }
        writeln!(out, "</h1>")
    }

    fn write_failures(&self, out: &mut dyn Write) -> io::Result<()> {
        let failures = &self.models[..self.models.partition_point(|model| model.result.has_problems())];
        if failures.is_empty() {
            return Ok(());
        }
        writeln!(out, r#"<h2 class="problem">Failures</h2><dl class="messages problem">"#)?;
        for model in failures {
            writeln!(out, "<dt>{}<dd><ul>{}</ul>", model.link(), list_items(&model.result.problems))?;
        }
        writeln!(out, "</dl>")
    }

    fn write_warnings(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.warning_count() == 0 {
            return Ok(());
        }
        writeln!(out, r#"<h2 class="warning">Warnings</h2><dl class="messages warning">"#)?;
        if !self.option_warnings.is_empty() {
            writeln!(out, "<dt>Options<dd><ul>{}</ul>", list_items(self.option_warnings))?;
        }
        for model in self.models.iter().filter(|model| model.result.warning_count > 0) {
            write!(out, "<dt>{}<dd><ul>", model.link())?;
            self.spool.copy(&model.fragments.warnings, out)?;
            writeln!(out, "</ul>")?;
        }
        writeln!(out, "</dl>")
    }

    /// The script sorts a column by the `data-value` of its cells, or else by their text.
    fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, r#"<div class="wide"><table><thead><tr>"#)?;
        COLUMNS.iter().try_for_each(|column| write!(out, "<th><button>{column}</button>"))?;
        writeln!(out, "<tbody>")?;
        for model in &self.models {
            let result = model.result;
            let status = match result.status {
                Status::Converted if self.is_comparison => "same",
                Status::OverLimit if self.is_comparison => "different",
                status => status.name(),
            };
            let class = if result.has_problems() { "problem" } else { "" };
            write!(out, r#"<tr><td>{}<td class="{class}">{status}"#, model.link())?;
            for cell in numeric_cells(result) {
                let (value, text) = cell.filter(|_| model.has_output()).unwrap_or((-1.0, String::new()));
                write!(out, r#"<td data-value="{value}">{text}"#)?;
            }
            writeln!(out)?;
        }
        writeln!(out, "</table></div>")
    }

    fn write_chart(&self, out: &mut dyn Write) -> io::Result<()> {
        let larger_size = |result: &ModelResult| result.size.before.max(result.size.after);
        let mut rows = Vec::from_iter(self.models.iter().map(|model| model.result).filter(|row| larger_size(row) > 0));
        // The headline already gives the sizes of a single model.
        if rows.len() < 2 {
            return Ok(());
        }
        rows.sort_by_key(|row| Reverse(larger_size(row)));
        let scope =
            if rows.len() > MAX_CHART_ROWS { format!(" of the {MAX_CHART_ROWS} largest") } else { String::new() };
        let legend = r#"<span class="before">before</span> and <span class="after">after</span>"#;
        writeln!(out, r#"<h2>Sizes{scope}, {legend}</h2><div class="chart">"#)?;
        for row in rows.iter().take(MAX_CHART_ROWS) {
            write!(out, "<span>{}</span><div>", escape(&row.input))?;
            for (class, size) in [("before", row.size.before), ("after", row.size.after)] {
                let ratio = size as f64 / larger_size(rows[0]) as f64;
                write!(out, r#"<p class="{class}" style="--ratio: {ratio:.4}">{}</p>"#, DecimalBytes(size))?;
            }
            writeln!(out, "</div>")?;
        }
        writeln!(out, "</div>")
    }

    fn write_pictures(&self, out: &mut dyn Write) -> io::Result<()> {
        if !self.models.iter().any(Model::has_output) {
            return Ok(());
        }
        writeln!(out, "<h2>Pictures</h2>")?;
        writeln!(out, r#"<p class="hint">Click a picture to enlarge it, then flip with the arrow keys.</p>"#)?;
        for Model { anchor, result, fragments } in self.models.iter().filter(|model| model.has_output()) {
            let name = escape(&result.input);
            writeln!(out, r#"<section id="{anchor}"><h3>{name} <span>→ {}</span></h3>"#, fragments.output)?;
            // In a batch, the lists at the top of the page are far from most pictures.
            if self.models.len() > 1 {
                write!(out, r#"<ul class="problem">{}</ul><ul class="warning">"#, list_items(&result.problems))?;
                self.spool.copy(&fragments.warnings, out)?;
                writeln!(out, "</ul>")?;
            }
            self.spool.copy(&fragments.details, out)?;
            writeln!(out, "</section>")?;
        }
        Ok(())
    }
}

/// Returns the sort key and the text of each cell after the status, or `None` for an empty cell.
fn numeric_cells(result: &ModelResult) -> [Option<(f64, String)>; COLUMNS.len() - 2] {
    let bytes = |size: u64| (size as f64, DecimalBytes(size).to_string());
    let counts = |Change { before, after }| (after as f64, format!("{} → {}", HumanCount(before), HumanCount(after)));
    let decibels = |psnr: f64| if psnr < EXACT_PSNR { format!("{psnr:.1} dB") } else { "identical".to_owned() };
    let Change { before, after } = result.size;
    [
        (result.warning_count > 0).then(|| (result.warning_count as f64, result.warning_count.to_string())),
        Some(bytes(before)),
        Some(bytes(after)),
        Some((after as f64 / before as f64, percent(after, before))),
        Some(counts(result.triangles)),
        Some(counts(result.draw_calls)),
        result.difference.map(|measure| (measure.distance, format!("{:.4}%", measure.distance * 100.0))),
        result.difference.map(|measure| (measure.psnr, decibels(measure.psnr))),
    ]
}
