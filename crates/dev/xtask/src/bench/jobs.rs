//! Benchmarks each kind of job on a large generated input: beside gltfpack, or for a check beside our own conversion.

use std::path::Path;

use anyhow::Result;

use super::process::{Cost, cost_of};
use super::runs::serial_fraction;
use super::tools::{Tool, run_both};
use super::{generate, table};

const SIMPLIFIED: &str = "-cc -si 0.1";

pub(super) fn run(tools: &[Tool; 2], scratch: &Path, repeat: usize) -> Result<()> {
    let [scan, city, nodes] = generate::write_large_models(scratch)?;
    let clips = generate::write_animated(scratch, "clips", [2000, 20, 60])?;
    let keys = generate::write_animated(scratch, "keys", [1, 10, 100_000])?;
    let [small, large] = [1024, 8192].map(|side| generate::write_textured(scratch, side));
    let (small, large) = (small?, large?);
    let jobs = [
        (&scan, "-cc"),
        (&city, "-cc"),
        (&nodes, "-cc"),
        (&scan, SIMPLIFIED),
        (&city, SIMPLIFIED),
        (&clips, "-cc"),
        (&keys, "-cc"),
        (&small, "-tc"),
        (&small, "-tu"),
        (&small, "-tw"),
        (&large, "-tw"),
    ];
    let row = |(file, flags): (&_, &str)| match run_both(tools, file, flags, repeat) {
        Ok(costs) => Some(cells(file, flags, costs)),
        Err(error) => {
            eprintln!("Left out `{flags}` on {}: {error:#}", name(file));
            None
        }
    };
    let header = ["Job", "Seconds", "Time", "CPU time", "Peak memory", "Serial fraction"];
    table::print(
        "Jobs, gltfpack-rs / gltfpack",
        header,
        jobs.into_iter().filter_map(|(file, flags)| row((file.as_path(), flags))),
    );

    let ours = &tools[0];
    let best =
        |run: &dyn Fn() -> Result<Cost>| (1..repeat).try_fold(run()?, |best, _| run().map(|cost| best.min(cost)));
    let character = generate::write_animated(scratch, "76 clips", [76, 40, 60])?;
    let mut rows = Vec::new();
    for file in [&character, &generate::write_points(scratch, 2_000_000)?] {
        rows.push(cells(
            file,
            "--verify",
            [best(&|| ours.run(file, "-cc --verify"))?, best(&|| ours.run(file, "-cc"))?],
        ));
    }
    let inspection = best(&|| cost_of(ours.command().arg("inspect").arg(&city)))?;
    rows.push(cells(&city, "inspect", [inspection, best(&|| ours.run(&city, "-cc"))?]));
    table::print("Checks / the conversion with `-cc`", header, rows);
    Ok(())
}

fn name(file: &Path) -> String {
    file.file_stem().unwrap_or_default().display().to_string()
}

fn cells(file: &Path, flags: &str, [ours, other]: [Cost; 2]) -> [String; 6] {
    [
        format!("{}, `{flags}`", name(file)),
        format!("{:.2}", ours.seconds),
        table::ratio(ours.seconds / other.seconds),
        table::ratio(ours.cpu_seconds / other.cpu_seconds),
        table::ratio(ours.peak_bytes / other.peak_bytes),
        table::ratio(serial_fraction(ours)),
    ]
}
