//! `gltfpack-rs compare`.

use gltfpack_pipeline::{Comparison, ComparisonLimits, GENERATOR, Lost, Report};
use indicatif::{DecimalBytes, HumanCount};
use serde_json::json;

use crate::arguments::{Run, Verbosity};
use crate::failure::{Failure, Outcome};
use crate::papers::{self, Journal};
use crate::single::origin;
use crate::summary::describe_comparison;
use crate::terminal::{block, print, print_json};

/// Without `-v`, a list is cut off after so many.
const SHORT_LIST: usize = 5;

pub(crate) fn run(run: &Run, limits: ComparisonLimits) -> Outcome {
    let before = &run.inputs[0];
    let after = &run.inputs[1];
    papers::check_paths(&run.reports, &run.inputs)?;
    let packer = run.resources.packer(false)?;
    let with_pictures = run.reports.html.is_some();
    let report = packer.compare(origin(before)?, origin(after)?, &run.reading, with_pictures)?;
    let comparison = report.comparison.clone().unwrap_or_default();

    let mut faults = comparison.faults(limits);
    let losses = losses(&comparison.lost, run.verbosity);
    let counted = losses.iter().filter(|(kind, _)| *kind == "animations" || run.strict);
    faults.extend(counted.map(|(kind, list)| format!("{kind} are lost: {list}")));

    let mut journal = Journal::new(run);
    journal.add(0, before, after, Ok((&report, &faults)))?;
    journal.write(&[])?;
    if run.json {
        print_json(&to_json(run, &report, &comparison, &faults));
    } else if run.verbosity > Verbosity::Quiet {
        let mut rows = vec![
            ("size", format!("{} -> {}", DecimalBytes(report.input_size), DecimalBytes(report.output_size))),
            ("triangles", format!("{} -> {}", HumanCount(report.input.triangles), HumanCount(report.output.triangles))),
        ];
        rows.extend(describe_comparison(&comparison));
        rows.extend(losses.iter().map(|(kind, list)| ("lost", format!("{kind}: {list}"))));
        rows.push(("verdict", if faults.is_empty() { "the same scene" } else { "not the same scene" }.to_owned()));
        print(papers::free_channel(run), block(format!("{} -> {}", before.display(), after.display()), rows));
    }
    Failure::check(after, &faults)
}

/// Each kind of which something is lost, with a list.
fn losses(lost: &Lost, verbosity: Verbosity) -> Vec<(&'static str, String)> {
    let list = |all: &[String]| match all.split_at_checked(SHORT_LIST) {
        Some((some, rest @ [_, _, ..])) if verbosity < Verbosity::Verbose => {
            format!("{}, and {} more", some.join(", "), rest.len())
        }
        _ => all.join(", "),
    };
    let kinds = [
        ("animations", &lost.animations),
        ("extensions", &lost.extensions),
        ("values", &lost.values),
        ("names", &lost.names),
    ];
    kinds.into_iter().filter(|(_, all)| !all.is_empty()).map(|(kind, all)| (kind, list(all))).collect()
}

fn to_json(run: &Run, report: &Report, comparison: &Comparison, faults: &[String]) -> serde_json::Value {
    let sides = [(&report.input, report.input_size), (&report.output, report.output_size)];
    let [before, after] = [0, 1].map(|side| {
        let file = run.inputs[side].to_string_lossy();
        let (statistics, size) = sides[side];
        json!({ "file": file, "size": size, "statistics": statistics })
    });
    let head = json!({
        "version": Report::VERSION,
        "generator": GENERATOR,
        "passed": faults.is_empty(),
        "faults": faults,
        "before": before,
        "after": after,
    });
    papers::merged(head, json!(comparison))
}
