//! The summary for a pull request.

use std::cmp::Reverse;
use std::io::{self, Write};

use indicatif::{DecimalBytes, HumanCount};

use super::{Journal, Row};
use crate::terminal::{percent, printable};

/// So many fit in a comment on GitHub.
const MAX_ROWS: usize = 200;

/// Failures come first, and then the largest outputs.
pub(super) fn write(journal: &Journal, to: &mut dyn Write) -> io::Result<()> {
    let mut rows: Vec<&Row> = journal.rows().collect();
    rows.sort_by_key(|row| (row.problems.is_empty(), Reverse(row.sizes[1])));
    writeln!(to, "| Model | Before | After | Share | Triangles | Draw calls | Status |")?;
    writeln!(to, "| --- | ---: | ---: | ---: | ---: | ---: | --- |")?;
    let (count, sizes) = journal.total(|_| true);
    let (failed, _) = journal.total(|row| !row.problems.is_empty());
    if count != 1 {
        let verdict = if failed == 0 { "passed".to_owned() } else { format!("**{failed} failed**") };
        writeln!(to, "| **All {count}** | {} | | | {verdict} |", size_cells(sizes))?;
    }
    for row in rows.iter().take(MAX_ROWS) {
        let change = |[before, after]: [u64; 2]| match row.sizes[1] {
            0 => String::new(),
            _ if before == after => HumanCount(after).to_string(),
            _ => format!("{} → {}", HumanCount(before), HumanCount(after)),
        };
        let status = match &row.problems[..] {
            [] => row.status.name().to_owned(),
            problems => format!("**{}**: {}", row.status.name(), code(&problems.join("; "))),
        };
        let name = code(&row.input);
        let sizes = size_cells(row.sizes);
        writeln!(to, "| {name} | {sizes} | {} | {} | {status} |", change(row.triangles), change(row.draw_calls))?;
    }
    if rows.len() > MAX_ROWS {
        writeln!(to, "\n{} more are left out. The JSON report has all.", rows.len() - MAX_ROWS)?;
    }
    Ok(())
}

fn size_cells([before, after]: [u64; 2]) -> String {
    if after == 0 {
        "| |".to_owned()
    } else {
        format!("{} | {} | {}", DecimalBytes(before), DecimalBytes(after), percent(after, before))
    }
}

/// A code span, in which nothing is markup, a link or a mention.
fn code(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let space = if longest > 0 { " " } else { "" };
    // Some readers take a bar after an even number of backslashes for the end of the cell.
    let text = printable(text).replace("\\|", "\\ |").replace('|', "\\|");
    format!("{fence}{space}{text}{space}{fence}")
}
