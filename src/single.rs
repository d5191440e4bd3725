//! Writes one output, from one model or from several that are merged.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use gltfpack_pipeline::{Destination, Error, Options, Origin, Packer, Report, Result, Role};

use crate::arguments::{Run, Verbosity, is_standard_stream};
use crate::failure::{Failure, Outcome};
use crate::flags::Config;
use crate::input::origin;
use crate::progress::ModelProgress;
use crate::reports::{self, Reports};
use crate::terminal::{block, print, warn};
use crate::{batch, discover, resources, signals, summary, warnings};

pub(crate) fn run(run: &Run, config: &Config) -> Outcome {
    let input = &run.inputs[0];
    // The rules of a config file are for single models, so none applies to several.
    let rules = if run.inputs.len() == 1 { config.rules_for(input) } else { Vec::new() };
    let mut settings = config.model_settings(&rules, &run.output).map_err(Failure::Usage)?;
    let models = match settings.options.edits.merge {
        Some(_) => models_to_merge(run, &mut settings.options)?,
        None => vec![input.clone()],
    };
    warn(&settings.warnings);
    let levels = settings.options.simplify.level_paths(&run.output);
    reports::check_paths(
        &run.reports,
        models
            .iter()
            .chain(&settings.options.edits.animation_files)
            .chain([&run.output])
            .chain(&levels)
            .chain(&run.config),
    )?;

    signals::clean_up_on_termination();
    let packer = resources::start_packer(run)?;
    let result = convert(run, &models, &packer, &settings.options);
    warn(warnings::lines(result.iter().flat_map(warnings::about_model), run.verbosity));
    warn(resources::finish(&packer));
    warn(batch::register_texture_user(&run.output, settings.options.textures.folder.as_deref()));

    let exceeded = result.as_ref().map_or(Vec::new(), |report| settings.thresholds.check_output(report));
    let mut reports = Reports::new(run, &settings.warnings);
    reports.add(0, input, &run.output, result.as_ref(), &exceeded)?;
    // The report files also describe a failure, but the model's error takes precedence over theirs.
    let written = reports.write(&[], &[]);
    let report = result?;
    written?;

    if run.verbosity > Verbosity::Quiet {
        let heading = match &models[..] {
            [only] => format!("{} -> {}", only.display(), run.output.display()),
            _ => format!("{} models -> {}", models.len(), run.output.display()),
        };
        let config = run.config.iter().map(|config| ("config", config.display().to_string()));
        let rows = config.chain(summary::rows(&report, run.verbosity)).collect();
        print(summary::stream(run), block(heading, rows));
    }
    Failure::if_any(&run.output, &exceeded)
}

/// Returns the models that the inputs name or contain. The files of an earlier output are not among them.
fn models_to_merge(run: &Run, options: &mut Options) -> Outcome<Vec<PathBuf>> {
    let mut models = discover::models(run, None)?.models;
    let output = run.output.canonicalize().ok();
    let is_output = |path: PathBuf| output.as_ref().is_some_and(|main| Role::of(&path, main).is_some());
    models.retain(|model| model.input_folder.is_none() || !model.path.canonicalize().is_ok_and(is_output));
    warn(discover::skip_other_formats(&mut models));
    let first = models.first().ok_or_else(|| discover::no_models(run))?;
    let has_one_folder = models.iter().all(|model| model.input_folder == first.input_folder);
    options.reading.input_folder = first.input_folder.clone().filter(|_| has_one_folder);
    Ok(models.into_iter().map(|model| model.path).collect())
}

fn convert(run: &Run, models: &[PathBuf], packer: &Packer, options: &Options) -> Result<Report> {
    let mut stdout = io::stdout();
    let destination = match is_standard_stream(&run.output) {
        true if stdout.is_terminal() => {
            return Err(Error::options("a GLB is binary; redirect standard output, or name a file with -o"));
        }
        true => Destination::Stream(&mut stdout),
        false => Destination::File(&run.output),
    };
    let origins = models.iter().map(|path| origin(path)).collect::<Result<_>>()?;
    packer.pack(Origin::Several(origins), destination, options, &ModelProgress::new(run.verbosity > Verbosity::Quiet))
}
