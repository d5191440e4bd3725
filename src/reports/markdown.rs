//! The Markdown table of `--summary`, for a pull request.

use std::cmp::Reverse;
use std::io::{self, Write};

use indicatif::{DecimalBytes, HumanCount};

use crate::results::{Change, ModelResult, Totals};
use crate::terminal::{percent, printable};

/// This many rows fit in a comment on GitHub.
const MAX_ROWS: usize = 200;

/// Writes the table, with the failures first and then the largest outputs.
pub(super) fn write(results: &[&ModelResult], out: &mut dyn Write) -> io::Result<()> {
    let mut rows = results.to_vec();
    rows.sort_by_key(|row| (!row.has_problems(), Reverse(row.size.after)));
    writeln!(out, "| Model | Before | After | Ratio | Triangles | Draw calls | Status |")?;
    writeln!(out, "| --- | ---: | ---: | ---: | ---: | ---: | --- |")?;
    let Totals { models, failed, size } = Totals::of(results.iter().copied());
    if models != 1 {
        let verdict = if failed == 0 { "passed".to_owned() } else { format!("**{failed} failed**") };
        writeln!(out, "| **All {models}** | {} | | | {verdict} |", size_cells(size))?;
    }
    for row in rows.iter().take(MAX_ROWS) {
        let [triangles, draw_calls] = [row.triangles, row.draw_calls].map(|Change { before, after }| match after {
            _ if row.size.after == 0 => String::new(),
            _ if before == after => HumanCount(after).to_string(),
            _ => format!("{} → {}", HumanCount(before), HumanCount(after)),
        });
        let status = match &row.problems[..] {
            [] => row.status.name().to_owned(),
            problems => format!("**{}**: {}", row.status.name(), code_span(&problems.join("; "))),
        };
        let name = code_span(&row.input);
        writeln!(out, "| {name} | {} | {triangles} | {draw_calls} | {status} |", size_cells(row.size))?;
    }
    if rows.len() > MAX_ROWS {
        writeln!(out, "\n{} more models are left out. The JSON report lists them all.", rows.len() - MAX_ROWS)?;
    }
    Ok(())
}

fn size_cells(Change { before, after }: Change) -> String {
    if after == 0 {
        "| |".to_owned()
    } else {
        format!("{} | {} | {}", DecimalBytes(before), DecimalBytes(after), percent(after, before))
    }
}

/// Wraps untrusted text in a code span, where nothing becomes markup, a link or a mention.
fn code_span(text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    // Some parsers end the cell at a pipe that follows an even number of backslashes.
    let text = printable(text).replace("\\|", "\\ |").replace('|', "\\|");
    format!("{fence}{padding}{text}{padding}{fence}")
}
