//! Flags as they were typed, and what they come to.

use std::path::PathBuf;

use gltfpack_pipeline::{Level, Meshopt, Options, Quantization};

pub(crate) enum Request {
    Help,
    Version,
    Run(Box<Run>),
}

pub(crate) struct Run {
    pub(crate) input: PathBuf,
    pub(crate) output: PathBuf,
    pub(crate) report: Option<PathBuf>,
    pub(crate) options: Options,
    /// Zero is one for each core.
    pub(crate) threads: usize,
    pub(crate) verbosity: Verbosity,
    /// About the flags themselves.
    pub(crate) warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
    Streams,
}

#[derive(Default)]
pub(super) struct Settings {
    pub(super) input: Option<PathBuf>,
    pub(super) output: Option<PathBuf>,
    pub(super) report: Option<PathBuf>,
    /// But for the two choices below, whose defaults depend on each other and on the output.
    pub(super) options: Options,
    pub(super) level: Option<Level>,
    pub(super) no_quantize: bool,
    /// A flag has set a precision.
    asks_precision: bool,
    pub(super) threads: usize,
    pub(super) verbosity: Verbosity,
    pub(super) wants_help: bool,
    pub(super) wants_version: bool,
    pub(super) warnings: Vec<String>,
}

impl Settings {
    /// As in gltfpack, `-c` after `-cc` takes nothing back.
    pub(super) fn compress(&mut self, level: Level) {
        self.level = self.level.max(Some(level));
    }

    pub(super) fn compress_with(&mut self, extension: Meshopt, level: Level) {
        self.options.compression.extension = extension;
        self.compress(level);
    }

    pub(super) fn precision(&mut self) -> &mut Quantization {
        self.asks_precision = true;
        &mut self.options.quantization
    }

    pub(super) fn resolve(mut self) -> Result<Request, String> {
        let (input, output) = match (self.input, self.output) {
            _ if self.wants_help => return Ok(Request::Help),
            _ if self.wants_version => return Ok(Request::Version),
            (None, None) if self.verbosity == Verbosity::Verbose => return Ok(Request::Version),
            (Some(input), Some(output)) => (input, output),
            (None, None) => return Err("name the files with -i INPUT -o OUTPUT; -h lists all flags".to_owned()),
            (None, _) => return Err("name the model to read with -i".to_owned()),
            (_, None) => return Err("name the file to write with -o".to_owned()),
        };
        // VRM importers are not known to read quantized or compressed data.
        let is_vrm = output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vrm"));
        let asks_packing = self.asks_precision || self.level > Some(Level::Off);
        let mut options = self.options;
        options.quantization.enabled = !self.no_quantize && (!is_vrm || asks_packing);
        options.compression.level =
            self.level.unwrap_or(if self.no_quantize || is_vrm { Level::Off } else { Level::Basic });
        if self.no_quantize && self.asks_precision {
            self.warnings.push("precision flags have no effect with -noq".to_owned());
        }
        let Self { report, threads, verbosity, warnings, .. } = self;
        Ok(Request::Run(Box::new(Run { input, output, report, options, threads, verbosity, warnings })))
    }
}
