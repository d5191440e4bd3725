//! Measuring one model against another.

use gltfpack_compare::{Asset, Limits};
use gltfpack_document::Result;
use gltfpack_optimize::options::{Checks, Reading};

use crate::input::{Origin, Reader};
use crate::packer::Packer;
use crate::panic::catch_panic;
use crate::report::Report;
use crate::verify;

/// Measures the model `after` against the model `before`, with the default [`Resources`](crate::Resources).
///
/// # Errors
/// It fails in the same cases as [`Packer::compare`].
pub fn compare(before: Origin, after: Origin, reading: &Reading, with_pictures: bool) -> Result<Report> {
    Packer::default().compare(before, after, reading, with_pictures)
}

/// Returns the default limits of a comparison, with those that `checks` sets in their place.
pub fn comparison_limits(checks: &Checks) -> Limits {
    verify::override_limits(Limits::default(), checks)
}

impl Packer {
    /// Measures the model `after` against the model `before`.
    ///
    /// The report has the size and the statistics of both, the [`comparison`](Report::comparison), and with
    /// `with_pictures` the [`pictures`](Report::pictures).
    ///
    /// # Errors
    /// If either is not a valid model, or the comparison would exceed the memory limit.
    pub fn compare(&self, before: Origin, after: Origin, reading: &Reading, with_pictures: bool) -> Result<Report> {
        catch_panic(&before.name(), || {
            let mut before = Reader::open(before, reading, false)?;
            let mut after = Reader::open(after, reading, false)?;
            let [old_file, new_file] = [&before, &after].map(|reader| reader.source().expect("it is not yet read"));
            let old = before.read()?;
            let new = after.read()?;
            let assets = [
                Asset { document: &old.document, file: &old_file, resolver: before.resolver() },
                Asset { document: &new.document, file: &new_file, resolver: after.resolver() },
            ];
            let mut pictures = Vec::new();
            let comparison = verify::measure(assets, &self.context.memory, with_pictures.then_some(&mut pictures));
            Ok(Report {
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
