//! The command line of gltfpack-rs: flags, batches, progress and printing. The work is done by `gltfpack-pipeline`.

#[cfg(target_os = "linux")]
mod allocator;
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
mod single;
mod summary;
mod terminal;

use std::process::ExitCode;

use failure::{Failure, Outcome};
use flags::Request;
use terminal::{Channel, print};

fn main() -> ExitCode {
    execute().map_or_else(Failure::announce, |()| ExitCode::SUCCESS)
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
