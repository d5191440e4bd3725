//! Measuring one model against another.

use gltfpack_compare::{Asset, Limits, Studio};
use gltfpack_document::Result;
use gltfpack_optimize::MemoryUse;
use gltfpack_optimize::options::{Checks, Options};

use crate::input::{Origin, Reader};
use crate::packer::Packer;
use crate::panic::catch_panic;
use crate::report::Report;
use crate::search::LookReport;
use crate::verify;

/// Measures the model `after` against the model `before`, with the default [`Resources`](crate::Resources).
///
/// # Errors
/// It fails in the same cases as [`Packer::compare`].
pub fn compare(before: Origin, after: Origin, options: &Options) -> Result<Report> {
    Packer::default().compare(before, after, options)
}

/// Returns the default limits of a comparison, with those that `checks` sets in their place.
pub fn comparison_limits(checks: &Checks) -> Limits {
    verify::override_limits(Limits::default(), checks)
}

impl Packer {
    /// Measures the model `after` against the model `before`.
    ///
    /// The report has the size and the statistics of both, and the [`comparison`](Report::comparison). Of the options,
    /// those for reading apply, [`Checks::pictures`] adds [`pictures`](Report::pictures), and a screen size adds the
    /// [`look`](Report::look).
    ///
    /// # Errors
    /// If either is not a valid model, or the comparison would exceed the memory limit.
    pub fn compare(&self, before: Origin, after: Origin, options: &Options) -> Result<Report> {
        catch_panic(&before.name(), || {
            let mut before = Reader::open(before, &options.reading, false)?;
            let mut after = Reader::open(after, &options.reading, false)?;
            let [old_file, new_file] = [&before, &after].map(|reader| reader.source().expect("it is not yet read"));
            let old = before.read()?;
            let new = after.read()?;
            let assets = [
                Asset { document: &old.document, file: &old_file, resolver: before.resolver() },
                Asset { document: &new.document, file: &new_file, resolver: after.resolver() },
            ];
            let mut pictures = Vec::new();
            let comparison =
                verify::measure(assets, &self.context.memory, options.checks.pictures.then_some(&mut pictures));
            let look = options.look.screen_size.filter(|_| comparison.is_ok()).map(|size| {
                let _reservation = self.context.memory.reserve(MemoryUse::Comparison, Studio::memory(&old.document));
                let psnr = Studio::new(&old.document, Some(size)).measure(&new.document, |_| None).psnr();
                LookReport { psnr, screen_size: Some(size), ..LookReport::default() }
            });
            Ok(Report {
                look,
                comparison: Some(comparison.map_err(|error| error.in_file(&before.name))?),
                pictures,
                input: old.statistics,
                input_size: old.size,
                output: new.statistics,
                output_size: new.size,
                warnings: old.warnings,
                ..Report::default()
            })
        })
    }
}
