//! The command line of gltfpack-rs: flags, progress and printing. The work is done by `gltfpack-pipeline`.

mod flags;
mod progress;
mod summary;
mod terminal;

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::process::ExitCode;

use gltfpack_pipeline::{Destination, Error, GENERATOR, Origin, Report, Result, pack};

use flags::{Request, Run, Verbosity};
use progress::Bar;
use terminal::{Channel, print};

const FAILURE: u8 = 1;
const WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    let fail = |message: &dyn std::fmt::Display, status: u8| {
        print(Channel::Errors, [format!("error: {message}")]);
        ExitCode::from(status)
    };
    match flags::parse(std::env::args_os().skip(1)) {
        Ok(Request::Help) => print(Channel::Results, flags::help()),
        Ok(Request::Version) => print(Channel::Results, [GENERATOR]),
        Ok(Request::Run(run)) => {
            if let Err(error) = execute(&run) {
                return fail(&error, FAILURE);
            }
        }
        Err(message) => return fail(&message, WRONG_USAGE),
    }
    ExitCode::SUCCESS
}

fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

fn execute(run: &Run) -> Result<()> {
    print(Channel::Errors, run.warnings.iter().map(|warning| format!("warning: {warning}")));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(run.threads).use_current_thread().build_global();
    pool.map_err(|error| Error::new(format_args!("cannot start {} threads: {error}", run.threads)))?;

    let report = convert(run)?;
    print(Channel::Errors, report.warnings().iter().map(|warning| format!("warning: {warning}")));
    if let Some(path) = &run.report {
        report.save(path)?;
    }
    let channel = if is_standard_stream(&run.output) { Channel::Errors } else { Channel::Results };
    print(channel, summary::lines(run, &report));
    Ok(())
}

fn convert(run: &Run) -> Result<Report> {
    let origin = if is_standard_stream(&run.input) {
        let (mut bytes, name) = (Vec::new(), "standard input");
        io::stdin().read_to_end(&mut bytes).map_err(|error| Error::new(error).in_file(name))?;
        Origin::Memory { bytes, name, resolver: None }
    } else {
        Origin::File(&run.input)
    };
    let mut stdout = io::stdout();
    let destination = match is_standard_stream(&run.output) {
        true if stdout.is_terminal() => {
            return Err(Error::new("a GLB is not text; redirect standard output or name a file"));
        }
        true => Destination::Stream(&mut stdout),
        false => Destination::File(&run.output),
    };
    let bar = Bar::new(run.verbosity > Verbosity::Quiet);
    pack(origin, destination, &run.options, &bar)
}
