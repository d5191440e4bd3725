//! The command line of gltfpack-rs: flags, batches, progress and printing. The work is done by `gltfpack-pipeline`.
//!
//! This is a library only so that the fuzzer can reach the flags. Nothing in it is a promise.
#![doc(hidden)]

mod batch;
mod compare;
mod discover;
mod failure;
mod flags;
mod gate;
mod inspect;
mod machine;
mod papers;
mod progress;
mod recovery;
#[cfg(unix)]
mod signals;
mod single;
mod summary;
mod terminal;

use std::path::Path;
use std::process::ExitCode;

use gltfpack_pipeline::Options;

pub use recovery::out_of_memory;

use failure::{Failure, Outcome};
use flags::Request;
use terminal::{Channel, print};

/// The whole program.
pub fn main() -> ExitCode {
    #[cfg(unix)]
    signals::clean_up_before_dying();
    execute().and(terminal::finish()).map_or_else(Failure::announce, |()| ExitCode::SUCCESS)
}

/// What `flags` and the content of a `config` file ask for the model `input`, which is to become `output`.
pub fn options(flags: &[&str], config: &[u8], input: &Path, output: &Path) -> Result<Options, String> {
    let recipes = flags::Recipes::parse("gltfpack.toml".as_ref(), config, flags::typed(flags)?)?;
    recipes.build(&recipes.rules_for(input), output).map(|recipe| recipe.options)
}

fn execute() -> Outcome {
    match flags::parse(std::env::args_os().skip(1)).map_err(Failure::Usage)? {
        Request::Print(lines) => {
            print(Channel::Results, lines);
            Ok(())
        }
        Request::Pack(run, recipes) if run.is_batch => batch::run(&run, &recipes),
        Request::Pack(run, recipes) => single::run(&run, &recipes),
        Request::Inspect(run, gate) => inspect::run(&run, &gate),
        Request::Compare(run, limits) => compare::run(&run, limits),
    }
}
