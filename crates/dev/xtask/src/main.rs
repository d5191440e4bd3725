//! Development tasks, run as `cargo xtask`.

mod bench;
mod dist;
mod fixtures;
mod growth;
mod options_type;

use std::ffi::OsString;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Runs gltfpack-rs and its peers alternately, and prints ratios as Markdown tables
    Bench(bench::Options),
    /// Measures what ten times the input costs, for every kind of size and for awkward shapes
    Growth(growth::Options),
    /// Builds what users install: the archive, the npm packages, the wheel and the page
    Dist(dist::Options),
    /// Regenerates the models in fixtures/
    Fixtures,
    /// Regenerates the TypeScript type of the options
    OptionsType,
    /// Runs a program, and prints its seconds, its CPU seconds and its peak memory in bytes
    #[command(hide = true)]
    Measure {
        program: OsString,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Growth(options) => growth::run(&options),
        Task::Dist(options) => dist::run(&options),
        Task::Fixtures => fixtures::write(),
        Task::OptionsType => options_type::write(),
        Task::Measure { program, arguments } => bench::process::report_cost(&program, &arguments),
    }
}
