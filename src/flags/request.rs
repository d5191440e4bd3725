//! What a command line comes to.

use std::path::{Path, PathBuf, is_separator};

use gltfpack_pipeline::{ComparisonLimits, OutputFormat};

use super::flag::{Command, Flag, Given, Reach};
use super::{Config, Settings};
use crate::arguments::{Run, Thresholds, is_standard_stream};

/// The innermost folder that holds all of several inputs.
fn common_folder(inputs: &[PathBuf]) -> Option<PathBuf> {
    let mut real = inputs.iter().filter(|_| inputs.len() > 1).filter_map(|input| input.canonicalize().ok());
    let mut common = real.next()?;
    if !common.is_dir() {
        common.pop();
    }
    real.for_each(|input| while !input.starts_with(&common) && common.pop() {});
    Some(common)
}

pub(crate) enum Request {
    Print(Vec<String>),
    Pack(Box<Run>, Config),
    Inspect(Box<Run>, Thresholds),
    Compare(Box<Run>, ComparisonLimits),
}

impl Command {
    /// The word that asks for it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Pack => "",
            Self::Inspect => "inspect",
            Self::Compare => "compare",
        }
    }

    pub(super) fn admit(self, flag: &Flag) -> Result<(), String> {
        let spelling = || flag.spellings().next().unwrap_or_default();
        match self {
            _ if flag.commands.contains(&self) => Ok(()),
            Self::Pack => {
                let names: Vec<&str> = flag.commands.iter().map(|command| command.name()).collect();
                Err(format!("{} is a flag of {}", spelling(), names.join(" and ")))
            }
            _ => Err(format!("{0} has no flag {1}; {0} -h lists its flags", self.name(), spelling())),
        }
    }
}

impl Request {
    /// `settings` has what was `typed`.
    pub(super) fn new(command: Command, settings: Settings, typed: Vec<Given>) -> Result<Self, String> {
        let Settings { run, thresholds, options, skips_config, .. } = settings;
        let mut run = Run { reading: options.reading, ..run };
        run.reading.common_folder = common_folder(&run.inputs);
        match (command, run.inputs.len()) {
            (Command::Pack, _) => Self::pack(run.config, skips_config, typed),
            (Command::Inspect, 0) => Err("name the models or folders: inspect PATH...".to_owned()),
            (Command::Inspect, _) => Ok(Self::Inspect(Box::new(run), thresholds)),
            (Command::Compare, _) if run.json && run.reports.paths().any(is_standard_stream) => {
                Err("only one thing can go to standard output".to_owned())
            }
            (Command::Compare, 2) => {
                Ok(Self::Compare(Box::new(run), gltfpack_pipeline::comparison_limits(&options.checks)))
            }
            (Command::Compare, _) => Err("name two models: compare BEFORE AFTER".to_owned()),
        }
    }

    fn pack(config: Option<PathBuf>, skips_config: bool, typed: Vec<Given>) -> Result<Self, String> {
        let for_batch = typed.iter().map(|given| given.flag).find(|flag| flag.reach == Reach::Batch);
        let is_found = config.is_none();
        let default = || Some(PathBuf::from("gltfpack.toml")).filter(|path| path.is_file());
        let config = config.or_else(default).filter(|_| !skips_config);
        let recipes = Config::new(config.as_deref(), is_found, typed)?;
        let Settings { run, options, .. } = recipes.settings(&[])?;
        let mut run = Run { config, reading: options.reading, ..run };
        run.reading.common_folder = common_folder(&run.inputs);

        let output = &run.output;
        let is_stream = is_standard_stream(&run.output);
        let ends_in_slash = output.to_string_lossy().ends_with(is_separator);
        let names_file = is_stream || !ends_in_slash && OutputFormat::from_path(output).is_ok();
        // A missing input without an ending was meant as a folder, and is what to complain of.
        let is_folder = |input: &Path| {
            input.is_dir()
                || !names_file && !input.exists() && input.extension().is_none() && !is_standard_stream(input)
        };
        let has_many = run.inputs.len() > 1 || run.inputs.iter().any(|input| is_folder(input));
        run.is_batch = !names_file && (has_many || ends_in_slash || output.is_dir());
        let streams = run.reports.paths().chain([&**output]).filter(|path| is_standard_stream(path)).count();
        let problem = match (run.inputs.is_empty(), output.as_os_str().is_empty()) {
            (true, true) => "name the files with -i INPUT -o OUTPUT; -h lists all flags".to_owned(),
            (true, _) => "name the model to read with -i".to_owned(),
            (_, true) => "name the file or the folder to write with -o".to_owned(),
            _ if names_file && has_many => format!("-o {}: several models need a folder to go into", output.display()),
            _ if !names_file && !run.is_batch => {
                format!("-o {}: the name must end in .glb, .gltf, .vrm or .h, or in / for a folder", output.display())
            }
            _ if run.is_batch && run.inputs.iter().any(|input| is_standard_stream(input)) => {
                "standard input has no name to get in a folder; name the output file".to_owned()
            }
            _ if streams > 1 => "only one thing can go to standard output".to_owned(),
            _ if is_stream && run.reports.depfile.is_some() => "--depfile needs an output file".to_owned(),
            _ => match for_batch.filter(|_| !run.is_batch) {
                Some(flag) => format!("--{} is for folders and several inputs", flag.long),
                None => return Ok(Self::Pack(Box::new(run), recipes)),
            },
        };
        Err(problem)
    }
}
