//! The command line of gltfpack-rs: flags, progress and printing. The work is done by `gltfpack-pipeline`.

#[cfg(target_os = "linux")]
mod allocator;
mod flags;
mod progress;
mod summary;
mod terminal;

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::process::ExitCode;

use gltfpack_pipeline::{Destination, Error, GENERATOR, Origin, Report, Result, pack};

use flags::{Request, Run, Verbosity, is_standard_stream};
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

fn execute(run: &Run) -> Result<()> {
    print(Channel::Errors, run.warnings.iter().map(|warning| format!("warning: {warning}")));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(run.threads).use_current_thread().build_global();
    pool.map_err(|error| Error::new(format_args!("cannot start {} threads: {error}", run.threads)))?;

    let report_file = run.report.as_deref().filter(|path| !is_standard_stream(path));
    report_file.map_or(Ok(()), |path| check_report_path(path, run))?;
    let report = convert(run)?;
    print(Channel::Errors, report.warnings().iter().map(|warning| format!("warning: {warning}")));
    match (report_file, &run.report) {
        (Some(path), _) => report.save(path)?,
        (None, Some(_)) => print(Channel::Results, report.to_json().lines()),
        (None, None) => {}
    }
    let is_taken = run.report.iter().chain([&run.output]).any(|path| is_standard_stream(path));
    let channel = if is_taken { Channel::Errors } else { Channel::Results };
    print(channel, summary::lines(run, &report));
    Ok(())
}

/// Fails now for what would otherwise fail, or do harm, after the output has been replaced.
fn check_report_path(path: &Path, run: &Run) -> Result<()> {
    let fail = |problem: &str| Err(Error::new(problem).in_file(path.display()));
    let real = |path: &Path| {
        let in_folder = || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder)
    };
    let levels = run.options.simplify.level_paths(&run.output);
    match real(path) {
        None => fail("cannot be written: its folder does not exist"),
        Some(report) if report.is_dir() => fail("cannot be written: it is a folder"),
        report if [&run.input, &run.output].into_iter().chain(&levels).any(|model| real(model) == report) => {
            fail("the report would replace the model")
        }
        Some(_) => Ok(()),
    }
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
