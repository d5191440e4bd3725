//! The JSON report of `-r`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gltfpack_pipeline::{GENERATOR, Report};
use serde_json::{Value, json};

use super::spool::{Fragment, Spool};
use crate::results::{ModelResult, Status, Totals};

/// Returns the members of `first`, followed by those of `second` if that is an object too.
pub(crate) fn merge_objects(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}

/// Returns the whole report of a run on one model.
pub(super) fn single_report(result: &ModelResult, report: Option<&Report>) -> String {
    let status = json!({ "status": result.status.name(), "problems": result.problems });
    format!("{:#}\n", merge_objects(status, json!(report.map(Report::to_json))))
}

/// Returns one model's line in the report of a batch.
pub(super) fn batch_entry(result: &ModelResult, output: &Path, report: Option<&Report>) -> String {
    let entry = json!({
        "input": result.input,
        "output": output.to_string_lossy(),
        "status": result.status.name(),
        "problems": result.problems,
        "report": report.map(Report::to_json),
    });
    entry.to_string()
}

/// Writes the report of a batch: the totals, and then each of the `entries` on its own line.
pub(super) fn write_batch<'a>(
    results: &[&ModelResult],
    entries: impl Iterator<Item = &'a Fragment>,
    pruned: &[PathBuf],
    spool: &Spool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Totals { models, size, .. } = Totals::of(results.iter().copied());
    let counts = Status::ALL.map(|status| (status.name(), Totals::with_status(results, status).models));
    let statuses = Value::from_iter(counts);
    let totals = json!({ "files": models, "inputSize": size.before, "outputSize": size.after, "statuses": statuses });
    let pruned = Value::from_iter(pruned.iter().map(|file| file.to_string_lossy()));
    write!(out, "{{\n\"version\": {},\n\"generator\": {},\n", Report::VERSION, json!(GENERATOR))?;
    write!(out, "\"totals\": {totals},\n\"pruned\": {pruned},\n\"files\": [")?;
    for (index, entry) in entries.enumerate() {
        writeln!(out, "{}", if index == 0 { "" } else { "," })?;
        spool.copy(entry, out)?;
    }
    writeln!(out, "\n]\n}}")
}
