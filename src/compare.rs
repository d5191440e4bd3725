//! `gltfpack-rs compare` measures whether two models show the same scene.

use gltfpack_pipeline::{Comparison, GENERATOR, Lost, Options, Report, Statistics, comparison_limits};
use indicatif::{DecimalBytes, HumanCount};
use serde_json::json;

use crate::arguments::{Run, Verbosity};
use crate::failure::{Failure, Outcome};
use crate::input::origin;
use crate::reports::{self, Reports};
use crate::terminal::{block, print, print_json};
use crate::{resources, signals, summary};

/// Without `-v`, a long list of losses shows only this many items.
const MAX_LISTED: usize = 5;

pub(crate) fn run(run: &Run, mut options: Options) -> Outcome {
    let before = &run.inputs[0];
    let after = &run.inputs[1];
    reports::check_paths(&run.reports, &run.inputs)?;
    signals::clean_up_on_termination();
    let packer = resources::start_packer(run)?;
    options.reading = run.reading.clone();
    options.checks.pictures = run.reports.html.is_some();
    let report = packer.compare(origin(before)?, origin(after)?, &options)?;
    let comparison = report.comparison.clone().unwrap_or_default();

    let mut faults = comparison.faults(comparison_limits(&options.checks));
    let losses = describe_losses(&comparison.lost, run.verbosity);
    let failing_losses = losses.iter().filter(|(kind, _)| *kind == "animations" || run.strict);
    faults.extend(failing_losses.map(|(kind, list)| format!("{kind} are lost: {list}")));

    let mut reports = Reports::new(run, &[]);
    reports.add(0, before, after, Ok(&report), &faults)?;
    reports.write(&[], &[])?;
    if run.json {
        print_json(&to_json(run, &report, &comparison, &faults));
    } else if run.verbosity > Verbosity::Quiet {
        let mut rows = vec![
            ("size", format!("{} -> {}", DecimalBytes(report.input_size), DecimalBytes(report.output_size))),
            ("triangles", format!("{} -> {}", HumanCount(report.input.triangles), HumanCount(report.output.triangles))),
        ];
        rows.extend(summary::describe_comparison(&comparison));
        rows.extend(report.look.iter().map(|look| ("look", summary::describe_look(look))));
        rows.extend(losses.iter().map(|(kind, list)| ("lost", format!("{kind}: {list}"))));
        rows.push(("verdict", if faults.is_empty() { "the same scene" } else { "not the same scene" }.to_owned()));
        print(summary::stream(run), block(format!("{} -> {}", before.display(), after.display()), rows));
    }
    Failure::if_any(after, &faults)
}

/// Returns each kind of thing that the second model has lost, with a list of the lost items.
fn describe_losses(lost: &Lost, verbosity: Verbosity) -> Vec<(&'static str, String)> {
    let list = |items: &[String]| match items.split_at_checked(MAX_LISTED) {
        Some((listed, omitted @ [_, _, ..])) if verbosity < Verbosity::Verbose => {
            format!("{}, and {} more, which -v lists", listed.join(", "), omitted.len())
        }
        _ => items.join(", "),
    };
    let kinds = [
        ("animations", &lost.animations),
        ("extensions", &lost.extensions),
        ("values", &lost.values),
        ("names", &lost.names),
    ];
    kinds.into_iter().filter(|(_, items)| !items.is_empty()).map(|(kind, items)| (kind, list(items))).collect()
}

fn to_json(run: &Run, report: &Report, comparison: &Comparison, faults: &[String]) -> serde_json::Value {
    let model = |input: usize, size: u64, statistics: &Statistics| {
        let file = run.inputs[input].to_string_lossy();
        json!({ "file": file, "size": size, "statistics": statistics })
    };
    let mut overview = json!({
        "version": Report::VERSION,
        "generator": GENERATOR,
        "passed": faults.is_empty(),
        "faults": faults,
        "before": model(0, report.input_size, &report.input),
        "after": model(1, report.output_size, &report.output),
    });
    if let Some(look) = &report.look {
        overview["look"] = json!(look);
    }
    reports::merge_objects(overview, json!(comparison))
}
