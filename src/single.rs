//! Optimizing one model.

use std::io::{self, IsTerminal, Read};
use std::path::Path;

use gltfpack_pipeline::{Destination, Error, Options, Origin, Packer, Report, Result};

use crate::arguments::{Run, Verbosity, is_standard_stream};
use crate::failure::{Failure, Outcome};
use crate::flags::Config;
use crate::papers::{self, Journal};
use crate::progress::Bar;
use crate::terminal::{block, print, warn};
use crate::{batch, recovery, resources, summary};

pub(crate) fn run(run: &Run, config: &Config) -> Outcome {
    let input = &run.inputs[0];
    let settings = config.model_settings(&config.rules_for(input), &run.output).map_err(Failure::Usage)?;
    warn(&settings.warnings);
    let levels = settings.options.simplify.level_paths(&run.output);
    papers::check_paths(&run.reports, [input, &run.output].into_iter().chain(&levels).chain(&run.config))?;

    let packer = run.resources.packer(false)?;
    let result = recovery::working_on(input, || convert(run, &packer, &settings.options));
    warn(result.iter().flat_map(Report::warnings));
    warn(resources::finish(&packer));
    warn(batch::register_user(&run.output, settings.options.textures.folder.as_deref()));
    let breaches = result.as_ref().map_or(Vec::new(), |report| settings.thresholds.check_output(report));
    let mut journal = Journal::new(run);
    journal.add(0, input, &run.output, result.as_ref().map(|report| (report, &breaches[..])))?;
    let written = journal.write(&[]);
    let report = result?;
    written?;
    if run.verbosity > Verbosity::Quiet {
        let heading = format!("{} -> {}", input.display(), run.output.display());
        let config = run.config.iter().map(|config| ("config", config.display().to_string()));
        let rows = config.chain(summary::rows(&report, run.verbosity)).collect();
        print(papers::free_channel(run), block(heading, rows));
    }
    Failure::check(&run.output, &breaches)
}

/// A file, or standard input.
pub(crate) fn origin(path: &Path) -> Result<Origin<'_>> {
    if !is_standard_stream(path) {
        return Ok(Origin::File(path));
    }
    let mut bytes = Vec::new();
    let name = "standard input";
    io::stdin().read_to_end(&mut bytes).map_err(|error| Error::input(error).in_file(name))?;
    Ok(Origin::Piped { bytes, name, folder: Path::new("") })
}

fn convert(run: &Run, packer: &Packer, options: &Options) -> Result<Report> {
    let mut stdout = io::stdout();
    let destination = match is_standard_stream(&run.output) {
        true if stdout.is_terminal() => {
            return Err(Error::input("a GLB is not text; redirect standard output or name a file"));
        }
        true => Destination::Stream(&mut stdout),
        false => Destination::File(&run.output),
    };
    packer.pack(origin(&run.inputs[0])?, destination, options, &Bar::new(run.verbosity > Verbosity::Quiet))
}
