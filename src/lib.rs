//! The command line of gltfpack-rs: flags, batches, progress and printing. The work is done by `gltfpack-pipeline`.
//!
//! This is a library only so that the fuzzer can reach the flags. It has no stable API.
#![doc(hidden)]

mod arguments;
mod batch;
mod call;
mod compare;
mod discover;
mod failure;
mod flags;
mod input;
mod inspect;
mod progress;
mod reports;
mod resources;
mod results;
mod signals;
mod single;
mod summary;
mod terminal;
mod viewers;
mod warnings;
#[cfg(target_os = "wasi")]
mod wasi;

use std::path::Path;
use std::process::ExitCode;

use gltfpack_pipeline::Options;

use failure::{Failure, Outcome};
use flags::Request;
use terminal::{Stream, print};

/// Runs the program on the arguments of this process, and returns its exit code.
pub fn main() -> ExitCode {
    signals::ignore_file_size_signal();
    execute().and_then(|()| Ok(terminal::check_stdout()?)).map_or_else(Failure::print, |()| ExitCode::SUCCESS)
}

/// Returns the options that `flags` and the content of a `config` file give for converting `input` to `output`.
pub fn options(flags: &[&str], config: &[u8], input: &Path, output: &Path) -> Result<Options, String> {
    let config = flags::Config::parse("gltfpack.toml".as_ref(), config, flags::typed(flags)?)?;
    config.model_settings(&config.rules_for(input), output).map(|settings| settings.options)
}

fn execute() -> Outcome {
    #[cfg(target_os = "wasi")]
    wasi::adopt_host_folders()?;
    if std::env::args_os().skip(1).eq([call::ARGUMENT]) {
        return call::run();
    }
    match flags::parse(std::env::args_os().skip(1)).map_err(Failure::Usage)? {
        Request::Print(lines) => {
            print(Stream::Stdout, lines);
            Ok(())
        }
        Request::Pack(run, config) if run.is_batch => batch::run(&run, &config),
        Request::Pack(run, config) => single::run(&run, &config),
        Request::Inspect(run, thresholds) => inspect::run(&run, &thresholds),
        Request::Compare(run, options) => compare::run(&run, *options),
    }
}
