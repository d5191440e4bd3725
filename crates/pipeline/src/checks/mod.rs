//! Measuring an output before it is written.

mod limits;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::io;
use std::path::Path;

use gltfpack_compare::{Asset, Plan};
use gltfpack_document::extensions::{CLUSTER_LOD, EXTRA_INDICES, MESHLETS, OPACITY_MAPS};
use gltfpack_document::{Document, Error, Resolver, Result, Source, brotli_size, extensions};

use crate::fault::contain;
use crate::memory::{Holder, Memory};
use crate::origin::Reader;
use crate::packed::{Files, Link, Packed};
use crate::{Comparison, InputLimits, Limits, Options, Origin, Picture, Reading, Report};
use limits::Run;

/// What is measured of an output.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Checks {
    /// Reads the output back and compares it with its source. If that fails, nothing is written.
    pub verify: bool,
    /// The largest distance between the surfaces that verification accepts, as a ratio of the model's diagonal. None is
    /// the default of [`Limits`], and more for the loss that the options ask for.
    pub max_distance: Option<f64>,
    /// The lowest PSNR of the pictures that verification accepts, in decibels. None is the default of [`Limits`], and
    /// less for the loss that the options ask for.
    pub min_psnr: Option<f64>,
    /// Fills [`Report::pictures`].
    pub pictures: bool,
    /// Fills [`Report::brotli_size`].
    pub brotli: bool,
}

impl Checks {
    pub(crate) fn compares(&self) -> bool {
        self.verify || self.pictures
    }

    /// `defaults`, but for the limits that are set. Whoever allows more loss than the defaults do also accepts that
    /// loss in the details: closed gaps with the distance, and changed colours and UVs with the PSNR.
    pub fn limits(&self, defaults: Limits) -> Limits {
        let mut limits = defaults;
        limits.max_distance = self.max_distance.unwrap_or(defaults.max_distance);
        limits.min_psnr = self.min_psnr.unwrap_or(defaults.min_psnr);
        if limits.max_distance > defaults.max_distance {
            limits.max_closed_gap = limits.max_closed_gap.max(limits.max_distance);
        }
        if limits.min_psnr < defaults.min_psnr {
            limits.max_vertex_color_changes = 1.0;
            limits.max_swatch_changes = 1.0;
            limits.max_texel_edge_changes = 1.0;
        }
        limits
    }
}

/// Measures the model `after` against the model `before`. The report has the size and the counts of both, the
/// [`comparison`](Report::comparison), and [`pictures`](Report::pictures) if they are wanted.
///
/// # Errors
/// If either is not a valid model, or comparing them would take over half of the memory.
pub fn compare(before: Origin, after: Origin, reading: &Reading, with_pictures: bool) -> Result<Report> {
    compare_within(before, after, reading, with_pictures, None)
}

/// As [`compare`], with a [limit on memory](crate::Resources::memory_limit).
///
/// # Errors
/// If either is not a valid model, or comparing them would pass the limit.
pub fn compare_within(
    before: Origin,
    after: Origin,
    reading: &Reading,
    with_pictures: bool,
    memory_limit: Option<u64>,
) -> Result<Report> {
    contain(&before.name(), || {
        let mut before = Reader::open(before, reading, false)?;
        let mut after = Reader::open(after, reading, false)?;
        let [old_file, new_file] = [&before, &after].map(|reader| reader.source().expect("it is not yet read"));
        let (old, mut report) = before.read()?;
        let (new, of_new) = after.read()?;
        let assets = [
            Asset { document: &old, file: &old_file, resolver: before.resolver() },
            Asset { document: &new, file: &new_file, resolver: after.resolver() },
        ];
        let comparison = measure(assets, &Memory::new(memory_limit), with_pictures.then_some(&mut report.pictures));
        let comparison = Some(comparison.map_err(|error| error.in_file(&before.name))?);
        Ok(Report { comparison, output: of_new.input, output_size: of_new.input_size, ..report })
    })
}

/// Waits until the comparison fits beside the other work that holds `memory`.
fn measure(assets: [Asset; 2], memory: &Memory, pictures: Option<&mut Vec<Picture>>) -> Result<Comparison> {
    let plan = Plan::new(assets.map(|asset| asset.document), memory.limit())?;
    let _reservation = memory.reserve(Holder::Comparison, plan.bytes);
    gltfpack_compare::compare_assets(assets, plan, pictures)
}

/// The model that an output was made from.
pub(crate) struct Original {
    pub(crate) document: Document,
    pub(crate) file: Source,
}

/// The files of an output, as a loader finds them.
struct OutputFiles<'a> {
    files: &'a Files,
    links: &'a [Link],
    of_source: &'a dyn Resolver,
}

impl OutputFiles<'_> {
    fn read(&self) -> Result<(Document, Source)> {
        let file = Source::from(self.files.main.clone());
        Ok((gltfpack_document::read(file.clone(), self, &InputLimits::NONE)?.document, file))
    }
}

impl Resolver for OutputFiles<'_> {
    fn open(&self, path: &str) -> io::Result<Source> {
        match self.files.sidecars.iter().find(|sidecar| sidecar.path == path) {
            Some(sidecar) => Ok(sidecar.bytes.clone().into()),
            None if self.links.iter().any(|link| link.path == path) => self.of_source.open(path),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

/// Measures an output, and compares it with its `source` if there is one. `resolver` opens the source's files, and
/// `destination` is the file that the output will be written to.
pub(crate) fn run(
    Packed { report, levels, links, .. }: &mut Packed,
    source: Option<&Original>,
    resolver: &dyn Resolver,
    destination: Option<&Path>,
    options: &Options,
    memory: &Memory,
) -> Result<()> {
    let checks = &options.checks;
    report.brotli_size = checks.brotli.then(|| levels[0].contents().map(brotli_size).sum());
    let Some(Original { document: source, file }) = source else { return Ok(()) };

    let fail = |problem: &dyn Display| Error::input(format_args!("its output fails --verify: {problem}"));
    let levels = Vec::from_iter(levels.iter().map(|files| OutputFiles { files, links, of_source: resolver }));
    levels[1..].iter().try_for_each(|level| level.read().map(drop)).map_err(|error| fail(&error))?;
    let (output, output_file) = levels[0].read().map_err(|error| fail(&error))?;
    // A file that an extension names may stay a link, which works if that file is beside the output.
    let is_beside = |path: &str| destination.is_some_and(|main| main.with_file_name(path).is_file());
    let output_resolver = |path: &str| match levels[0].open(path) {
        Err(_) if is_beside(path) => resolver.open(path),
        opened => opened,
    };
    let assets = [
        Asset { document: source, file, resolver },
        Asset { document: &output, file: &output_file, resolver: &output_resolver },
    ];
    match measure(assets, memory, checks.pictures.then_some(&mut report.pictures)) {
        Ok(comparison) => report.comparison = Some(comparison),
        Err(error) if checks.verify => return Err(error),
        Err(error) => report.notes.add("no-pictures", error),
    }
    let run = Run { source, output: &output, options, report };
    let faults = report.comparison.iter().filter(|_| checks.verify).flat_map(|comparison| faults(comparison, &run));
    let faults: Vec<String> = faults.collect();
    if faults.is_empty() { Ok(()) } else { Err(fail(&faults.join("; "))) }
}

/// What the options asked for is no fault.
fn faults(comparison: &Comparison, run: &Run) -> Vec<String> {
    let options = run.options;
    let mut faults = comparison.faults(options.checks.limits(run.limits(comparison)));
    let clips = comparison.lost.animations.iter().filter(|_| options.animation.clips.is_empty());
    faults.extend(clips.map(|clip| format!("animation {clip:?} is lost")));
    let may_go = |name: &str| match name {
        MESHLETS | CLUSTER_LOD => options.drop_derived || options.drop_meshlets,
        EXTRA_INDICES | OPACITY_MAPS => options.drop_derived,
        _ => options.drop_unknown && extensions::find(name).is_none(),
    };
    faults.extend(comparison.lost.extensions.iter().filter(|name| !may_go(name)).map(|name| format!("{name} is lost")));
    faults.extend(comparison.lost.values.iter().map(|name| format!("the values of {name} have changed")));
    faults
}
