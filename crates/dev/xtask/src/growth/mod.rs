//! What ten times the input costs.

mod meshes;
mod scenes;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clap::Args;

use crate::bench::process::{Cost, cost_of};
use crate::bench::{table, tools};

/// A run is stopped after so many seconds of CPU time, which no sound one takes.
const PATIENCE: u32 = 20;

#[derive(Args)]
pub(crate) struct Options {
    /// Runs only the inputs whose name contains this; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// In place of each input's own flags; may be repeated
    #[arg(long, allow_hyphen_values = true)]
    flags: Vec<String>,
    /// How many times each runs; the least costs count
    #[arg(long, value_name = "N", default_value = "3")]
    repeat: usize,
    /// The gltfpack-rs to measure [default: a release build]
    #[arg(long)]
    program: Option<PathBuf>,
}

/// One way in which a model can be large.
struct Input {
    name: &'static str,
    /// The smaller of its two sizes.
    size: usize,
    make: fn(usize) -> Files,
    flags: &'static [&'static str],
}

/// With their names. More than one are converted as a folder.
type Files = Vec<(String, Vec<u8>)>;

fn one_glb(sketch: &serde_json::Value) -> Files {
    vec![("model.glb".to_owned(), gltfpack_testkit::glb(sketch))]
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let program = options.program.clone().map_or_else(tools::build_release, Ok)?;
    let is_wanted = |input: &&Input| options.only.is_empty() || options.only.iter().any(|own| input.name.contains(own));
    for input in meshes::INPUTS.iter().chain(scenes::INPUTS).filter(is_wanted) {
        let scratch = tempfile::tempdir()?;
        let [small, large] =
            [1, 10].map(|times| write(&scratch.path().join(times.to_string()), (input.make)(times * input.size)));
        let models = [small?, large?];
        let mut rows = Vec::new();
        let asked = options.flags.iter().map(String::as_str);
        for flags in asked.chain(input.flags.iter().copied().filter(|_| options.flags.is_empty())) {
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

/// Returns the input and the output to name.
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
    command.args(["-c", &format!("ulimit -t {PATIENCE}; exec \"$@\" 2>/dev/null"), "sh"]).arg(program);
    command.arg("-i").arg(input).arg("-o").arg(output).args(["-q", "--no-cache"]).args(flags.split_whitespace());
    (1..repeat).try_fold(cost_of(&command)?, |best, _| Ok(best.least(cost_of(&command)?)))
}
