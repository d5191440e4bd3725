//! Applies flags to the settings of a run and to the options of a model.

use std::path::Path;

use gltfpack_pipeline::flags::{Builder, Given};
use gltfpack_pipeline::{Options, OutputFormat, Warnings};

use super::table::{self, Action, RunSettings};
use crate::arguments::{Thresholds, Verbosity, is_standard_stream};

/// The settings for one model.
#[derive(Clone)]
pub(crate) struct ModelSettings {
    pub(crate) options: Options,
    pub(crate) thresholds: Thresholds,
    /// These warnings are about the flags, and not about the model.
    pub(crate) warnings: Vec<String>,
}

/// The result of the flags that have been applied so far.
#[derive(Default)]
pub(super) struct Settings {
    pub(super) program: RunSettings,
    pub(super) model: Builder,
}

impl Settings {
    pub(super) fn apply<'a>(&mut self, flags: impl IntoIterator<Item = &'a Given>) -> Result<(), String> {
        for given in flags {
            match table::action(given.flag) {
                None => self.model.apply(given)?,
                Some(Action::Switch(set)) => set(&mut self.program),
                Some(Action::Option(set)) => {
                    self.model.warnings.extend(given.read(|value| set(&mut self.program, value))?);
                }
            }
        }
        Ok(())
    }

    /// Applies the flags of a config file, all of which a later flag can override.
    pub(super) fn apply_defaults(&mut self, flags: &[Given]) -> Result<(), String> {
        let (for_model, for_run): (Vec<_>, Vec<_>) =
            flags.iter().partition(|given| table::action(given.flag).is_none());
        self.model.apply_defaults(for_model)?;
        self.apply(for_run)
    }

    /// Checks the options against the output, so that wrong usage is reported before any model is read.
    pub(super) fn for_output(self, output: &Path) -> Result<ModelSettings, String> {
        let RunSettings { run, thresholds, .. } = self.program;
        let Builder { mut options, mut warnings, .. } = self.model;
        let has_sidecars = options.compression.fallback
            || options.textures.folder.is_some()
            || options.simplify.level_files
            || options.animation.clip_files;
        if is_standard_stream(output) && has_sidecars {
            return Err(
                "-o - writes only one GLB; -cf, --texture-dir, --lod-files and --split-animations need an output file"
                    .to_owned(),
            );
        }
        options.textures.describe =
            run.reports.report.is_some() || run.verbosity >= Verbosity::Verbose || thresholds.needs_gpu_memory();
        options.checks.brotli = thresholds.needs_brotli();
        options.checks.pictures = run.reports.html.is_some();

        let mut ineffective = Warnings::default();
        let format = OutputFormat::from_path(output).unwrap_or_default();
        options.resolve(format, &mut ineffective).map_err(|error| error.to_string())?;
        for warning in ineffective.iter() {
            warnings.extend([&warning.message].into_iter().chain(&warning.others).cloned());
        }
        Ok(ModelSettings { options, thresholds, warnings })
    }
}
