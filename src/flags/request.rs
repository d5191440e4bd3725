//! Checks the flags of a command against each other, and decides what the program is to do.

use std::path::{Path, PathBuf, is_separator};

use gltfpack_pipeline::flags::{Command, Given, Scope};
use gltfpack_pipeline::{Options, OutputFormat, Reading};

use super::config::Config;
use super::settings::Settings;
use super::table::RunSettings;
use crate::arguments::{Run, Thresholds, is_standard_stream};

const ONE_STREAM: &str = "only one output or report can go to standard output";

/// What a command line asks for.
pub(crate) enum Request {
    Print(Vec<String>),
    Pack(Box<Run>, Config),
    Inspect(Box<Run>, Thresholds),
    Compare(Box<Run>, Box<Options>),
}

impl Request {
    pub(super) fn new(command: Command, typed: Vec<Given>) -> Result<Self, String> {
        let typed = super::wildcards::expand(typed);
        let mut settings = Settings::default();
        settings.apply(&typed)?;
        let RunSettings { run, thresholds, skips_config } = settings.program;
        let options = settings.model.options;
        match (command, run.inputs.len()) {
            (Command::Pack, _) => Self::pack(run.config, skips_config, typed),
            (Command::Inspect, 0) => Err("name the models or folders: inspect PATH...".to_owned()),
            (Command::Inspect, _) => Ok(Self::Inspect(with_reading(run, options.reading), thresholds)),
            (Command::Compare, _) if run.json && run.reports.paths().any(is_standard_stream) => {
                Err(ONE_STREAM.to_owned())
            }
            (Command::Compare, 2) => Ok(Self::Compare(with_reading(run, options.reading.clone()), Box::new(options))),
            (Command::Compare, _) => Err("name two models: compare BEFORE AFTER".to_owned()),
        }
    }

    fn pack(named_config: Option<PathBuf>, skips_config: bool, typed: Vec<Given>) -> Result<Self, String> {
        let batch_flags =
            Vec::from_iter(typed.iter().map(|given| given.flag).filter(|flag| flag.scope == Scope::Batch));
        let is_found = named_config.is_none();
        let default_config = || Some(PathBuf::from("gltfpack.toml")).filter(|path| path.is_file());
        let config_path = named_config.or_else(default_config).filter(|_| !skips_config);
        let config = Config::new(config_path.as_deref(), is_found, typed)?;

        let Settings { program, model } = config.settings(&[])?;
        let merges = model.options.edits.merge.is_some();
        let mut run = with_reading(program.run, model.options.reading);
        run.config = config_path;
        run.is_batch = is_batch(&run, merges)?;
        let streams = run.reports.paths().chain([&*run.output]).filter(|path| is_standard_stream(path));
        if streams.count() > 1 {
            return Err(ONE_STREAM.to_owned());
        }
        if is_standard_stream(&run.output) && run.reports.depfile.is_some() {
            return Err("--depfile needs an output file".to_owned());
        }
        // The flags that select files, which `inspect` takes too, also select the ones to merge.
        match batch_flags.iter().find(|flag| !(run.is_batch || merges && flag.commands.contains(&Command::Inspect))) {
            Some(flag) => Err(format!("--{} is for folders and several inputs", flag.long)),
            None => Ok(Self::Pack(run, config)),
        }
    }
}

/// Returns whether the output is a folder. It fails if the inputs and the output do not fit each other.
fn is_batch(Run { inputs, output, .. }: &Run, merges: bool) -> Result<bool, String> {
    let ends_in_slash = output.to_string_lossy().ends_with(is_separator);
    let names_file = is_standard_stream(output) || !ends_in_slash && OutputFormat::from_path(output).is_ok();
    // A missing input without a file extension was meant as a folder, so the error should be about the input.
    let is_folder = |input: &Path| {
        input.is_dir() || !names_file && !input.exists() && input.extension().is_none() && !is_standard_stream(input)
    };
    let has_many = inputs.len() > 1 || inputs.iter().any(|input| is_folder(input));
    let is_batch = !names_file && (has_many || ends_in_slash || output.is_dir());
    let problem = match (inputs.is_empty(), output.as_os_str().is_empty()) {
        (true, true) => "name the files with -i INPUT -o OUTPUT; -h shows examples".to_owned(),
        (true, _) => "name the model to read with -i".to_owned(),
        (_, true) => "name the file or the folder to write with -o".to_owned(),
        _ if merges && is_batch => format!("-o {}: --merge writes one file, so name that", output.display()),
        _ if names_file && has_many && !merges => {
            format!("-o {}: several models need an output folder, or --merge", output.display())
        }
        _ if !names_file && !is_batch => {
            format!("-o {}: the name must end in .glb, .gltf, .vrm or .h, or in / for a folder", output.display())
        }
        _ if is_batch && inputs.iter().any(|input| is_standard_stream(input)) => {
            "standard input has no file name to use in a folder; name the output file".to_owned()
        }
        _ => return Ok(is_batch),
    };
    Err(problem)
}

fn with_reading(run: Run, mut reading: Reading) -> Box<Run> {
    reading.common_folder = common_folder(&run.inputs);
    Box::new(Run { reading, ..run })
}

/// Returns the innermost folder that holds all inputs, if there are several.
fn common_folder(inputs: &[PathBuf]) -> Option<PathBuf> {
    let mut canonical = inputs.iter().filter(|_| inputs.len() > 1).filter_map(|input| input.canonicalize().ok());
    let mut common = canonical.next()?;
    if !common.is_dir() {
        common.pop();
    }
    canonical.for_each(|input| while !input.starts_with(&common) && common.pop() {});
    Some(common)
}
