//! Optimizes one model.

use std::io::{self, IsTerminal};

use gltfpack_pipeline::{Destination, Error, Options, Packer, Report, Result};

use crate::arguments::{Run, Verbosity, is_standard_stream};
use crate::failure::{Failure, Outcome};
use crate::flags::Config;
use crate::input::origin;
use crate::progress::ModelProgress;
use crate::reports::{self, Reports};
use crate::terminal::{block, print, warn};
use crate::{batch, resources, signals, summary, warnings};

pub(crate) fn run(run: &Run, config: &Config) -> Outcome {
    let input = &run.inputs[0];
    let settings = config.model_settings(&config.rules_for(input), &run.output).map_err(Failure::Usage)?;
    warn(&settings.warnings);
    let levels = settings.options.simplify.level_paths(&run.output);
    reports::check_paths(&run.reports, [input, &run.output].into_iter().chain(&levels).chain(&run.config))?;

    signals::clean_up_on_termination();
    let packer = resources::start_packer(run)?;
    let result = convert(run, &packer, &settings.options);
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
        let heading = format!("{} -> {}", input.display(), run.output.display());
        let config = run.config.iter().map(|config| ("config", config.display().to_string()));
        let rows = config.chain(summary::rows(&report, run.verbosity)).collect();
        print(summary::stream(run), block(heading, rows));
    }
    Failure::if_any(&run.output, &exceeded)
}

fn convert(run: &Run, packer: &Packer, options: &Options) -> Result<Report> {
    let mut stdout = io::stdout();
    let destination = match is_standard_stream(&run.output) {
        true if stdout.is_terminal() => {
            return Err(Error::options("a GLB is binary; redirect standard output, or name a file with -o"));
        }
        true => Destination::Stream(&mut stdout),
        false => Destination::File(&run.output),
    };
    packer.pack(origin(&run.inputs[0])?, destination, options, &ModelProgress::new(run.verbosity > Verbosity::Quiet))
}
