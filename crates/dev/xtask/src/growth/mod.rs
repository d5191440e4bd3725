//! Measures how time and memory grow with ten times the input.

mod meshes;
mod scenes;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clap::Args;

use crate::bench::process::{Cost, cost_of};
use crate::bench::{table, tools};

/// A run is stopped after this much CPU time, which no healthy run needs.
const CPU_LIMIT_SECONDS: u32 = 20;

#[derive(Args)]
pub(crate) struct Options {
    /// Runs only the inputs whose name contains this; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Flags to use instead of each input's own; may be repeated
    #[arg(long, allow_hyphen_values = true)]
    flags: Vec<String>,
    /// How many times each input runs; the lowest costs count
    #[arg(long, value_name = "N", default_value = "3")]
    repeat: usize,
    /// The gltfpack-rs to measure [default: a release build]
    #[arg(long)]
    program: Option<PathBuf>,
}

/// One way in which a model can be large.
struct Input {
    name: &'static str,
    /// The smaller of the two sizes that are measured.
    size: usize,
    make: fn(usize) -> Files,
    flags: &'static [&'static str],
}

/// The names and contents of an input's files. Several files are converted as a folder.
type Files = Vec<(String, Vec<u8>)>;

fn one_glb(sketch: &serde_json::Value) -> Files {
    vec![("model.glb".to_owned(), gltfpack_testkit::glb(sketch))]
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let program = options.program.clone().map_or_else(tools::build_release, Ok)?;
    let is_wanted =
        |input: &&Input| options.only.is_empty() || options.only.iter().any(|name| input.name.contains(name));
    for input in meshes::INPUTS.iter().chain(scenes::INPUTS).filter(is_wanted) {
        let scratch = tempfile::tempdir()?;
        let write_scaled =
            |factor: usize| write(&scratch.path().join(factor.to_string()), (input.make)(factor * input.size));
        let models = [write_scaled(1)?, write_scaled(10)?];
        let mut rows = Vec::new();
        let requested = options.flags.iter().map(String::as_str);
        for flags in requested.chain(input.flags.iter().copied().filter(|_| options.flags.is_empty())) {
            let [small, large] = models.each_ref().map(|model| measure(&program, model, flags, options.repeat));
            rows.push(match small.and_then(|small| Ok((small, large?))) {
                Ok((small, large)) => [
                    flags.to_owned(),
                    table::milliseconds(large.cpu_seconds),
                    format!("{:.1}", large.cpu_seconds / small.cpu_seconds),
                    format!("{:.1}", large.peak_bytes / small.peak_bytes),
                ],
                Err(error) => [flags.to_owned(), error.to_string(), String::new(), String::new()],
            });
        }
        let heading = format!("{}: {} and ten times that", input.name, input.size);
        table::print(&heading, ["Flags", "CPU time of the larger", "Time ratio", "Memory ratio"], rows);
    }
    Ok(())
}

/// Writes the files, and returns the paths to pass as the input and the output.
fn write(folder: &Path, files: Files) -> Result<[PathBuf; 2]> {
    fs::create_dir_all(folder.join("in"))?;
    files.iter().try_for_each(|(name, bytes)| fs::write(folder.join("in").join(name), bytes))?;
    Ok(match &files[..] {
        [(only, _)] => [folder.join("in").join(only), folder.join("out.glb")],
        _ => [folder.join("in"), folder.join("out")],
    })
}

fn measure(program: &Path, [input, output]: &[PathBuf; 2], flags: &str, repeat: usize) -> Result<Cost> {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ulimit -t {CPU_LIMIT_SECONDS}; exec \"$@\" 2>/dev/null"), "sh"]).arg(program);
    command.arg("-i").arg(input).arg("-o").arg(output).args(["-q", "--no-cache"]).args(flags.split_whitespace());
    (1..repeat).try_fold(cost_of(&command)?, |best, _| Ok(best.min(cost_of(&command)?)))
}
