//! Prints Markdown tables.

/// Prints a table under a heading, with the first column aligned left and the others aligned right.
pub(crate) fn print<const N: usize>(heading: &str, header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let rows: Vec<[String; N]> = rows.into_iter().collect();
    let header = header.map(String::from);
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().chain([&header]).map(|row| row[column].chars().count()).fold(3, usize::max)
    });
    let rule = std::array::from_fn(|column| "-".repeat(widths[column] - 1) + if column == 0 { "-" } else { ":" });

    println!("## {heading}\n");
    for row in [&header, &rule].into_iter().chain(&rows) {
        print!("| {:<1$} |", row[0], widths[0]);
        (1..N).for_each(|column| print!(" {:>1$} |", row[column], widths[column]));
        println!();
    }
    println!();
}

/// Formats a ratio as a cell, which is empty if there was nothing to measure.
pub(crate) fn ratio(ratio: f64) -> String {
    if ratio.is_finite() { format!("{ratio:.3}") } else { String::new() }
}

/// Formats a duration as a cell.
pub(crate) fn milliseconds(seconds: f64) -> String {
    format!("{:.1} ms", seconds * 1e3)
}
