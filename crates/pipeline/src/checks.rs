//! Measuring an output before it is written.

use gltfpack_document::extensions::{CLUSTER_LOD, MESHLETS};
use gltfpack_document::{Document, Error, Resolver, Result, Source, brotli_size, extensions};

use crate::fault::contain;
use crate::origin::Reader;
use crate::packed::{Files, Packed};
use crate::{Comparison, InputLimits, Limits, MeshRule, Options, Origin, Quantization, Reading, Report};

/// In decibels, for an output whose images were changed.
const RETEXTURED_PSNR: f64 = 22.0;
/// For one whose shape or shading was. It still tells a model from a wreck.
const RESHAPED_PSNR: f64 = 14.0;
/// How far a simplified surface may be, in times the error that the simplifier estimates.
const ERROR_MARGIN: f64 = 4.0;

/// What is measured of an output.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Checks {
    /// Reads the output back and compares it with its source. If that fails, nothing is written.
    pub verify: bool,
    /// For that. None is the default of [`Limits`], and more for the loss that the options ask for.
    pub max_distance: Option<f64>,
    /// Likewise.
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

    /// `defaults`, but for the limits that are set.
    pub fn limits(&self, mut defaults: Limits) -> Limits {
        defaults.max_distance = self.max_distance.unwrap_or(defaults.max_distance);
        defaults.min_psnr = self.min_psnr.unwrap_or(defaults.min_psnr);
        defaults
    }
}

/// Measures the model `after` against the model `before`. The report has the size and the counts of both, the
/// [`comparison`](Report::comparison), and [`pictures`](Report::pictures) if they are wanted.
///
/// # Errors
/// If either is not a valid model, or a scene draws over 50 million triangles.
pub fn compare(before: Origin, after: Origin, reading: &Reading, with_pictures: bool) -> Result<Report> {
    contain(&before.name(), || measure(before, after, reading, with_pictures))
}

fn measure(before: Origin, after: Origin, reading: &Reading, with_pictures: bool) -> Result<Report> {
    let [mut before, mut after] = [Reader::open(before, reading, false)?, Reader::open(after, reading, false)?];
    let ((old, mut report), (new, of_new)) = (before.read()?, after.read()?);
    let comparison = gltfpack_compare::compare(&old, &new, with_pictures.then_some(&mut report.pictures));
    let comparison = Some(comparison.map_err(|error| error.in_file(before.name))?);
    Ok(Report { comparison, output: of_new.input, output_size: of_new.input_size, ..report })
}

/// The model that an output was made from.
pub(crate) struct Original {
    pub(crate) document: Document,
    pub(crate) file: Source,
}

/// Compares it with its `source`, if there is one. Images that stayed links come from `resolver`.
pub(crate) fn run(
    packed: &mut Packed,
    source: Option<&Original>,
    resolver: &dyn Resolver,
    options: &Options,
    _memory: &crate::memory::Memory,
) -> Result<()> {
    let (Packed { report, levels, .. }, checks) = (packed, &options.checks);
    report.brotli_size = checks.brotli.then(|| levels[0].contents().map(brotli_size).sum());
    let Some(Original { document: source, file: _file }) = source else { return Ok(()) };

    let fail = |problem: &dyn std::fmt::Display| Error::new(format_args!("its output fails --verify: {problem}"));
    levels[1..].iter().try_for_each(|level| read_back(level, resolver).map(drop)).map_err(|error| fail(&error))?;
    let output = read_back(&levels[0], resolver).map_err(|error| fail(&error))?;
    match gltfpack_compare::compare(source, &output, checks.pictures.then_some(&mut report.pictures)) {
        Ok(comparison) => report.comparison = Some(comparison),
        Err(error) if checks.verify => return Err(error),
        Err(error) => report.notes.add("no-pictures", error),
    }
    let faults = report.comparison.iter().filter(|_| checks.verify).flat_map(|found| faults(found, options, report));
    let faults: Vec<String> = faults.collect();
    if faults.is_empty() { Ok(()) } else { Err(fail(&faults.join("; "))) }
}

fn read_back(files: &Files, others: &dyn Resolver) -> Result<Document> {
    let resolver = |path: &str| match files.sidecars.iter().find(|sidecar| sidecar.path == path) {
        Some(sidecar) => Ok(Source::from(sidecar.bytes.to_vec())),
        None => others.open(path),
    };
    Ok(gltfpack_document::read(files.main.clone().into(), &resolver, &InputLimits::NONE)?.document)
}

/// What the options asked for is no fault.
fn faults(comparison: &Comparison, options: &Options, report: &Report) -> Vec<String> {
    let mut faults = comparison.faults(options.checks.limits(default_limits(comparison, options, report)));
    let clips = comparison.lost.animations.iter().filter(|_| options.animation.clips.is_empty());
    faults.extend(clips.map(|clip| format!("animation {clip:?} is lost")));
    let may_go = |name: &str| {
        [MESHLETS, CLUSTER_LOD].contains(&name) || options.drop_unknown && extensions::find(name).is_none()
    };
    faults.extend(comparison.lost.extensions.iter().filter(|name| !may_go(name)).map(|name| format!("{name} is lost")));
    faults
}

fn default_limits(comparison: &Comparison, options: &Options, report: &Report) -> Limits {
    let Options { mesh, quantization, animation, textures, simplify, .. } = options;
    let simplified = report.simplification.first().map_or(0.0, |level| f64::from(level.error) / comparison.diagonal);
    let rounded = quantization.position_bits.map_or(0.0, |bits| 0.5f64.powi(bits as i32));
    let mut limits = Limits::default();
    limits.max_distance *= animation.slack.map_or(1.0, f64::from);
    limits.max_distance += ERROR_MARGIN * simplified.max(0.0) + rounded;

    let is_simplified = simplify.target.is_some() || mesh.rules.iter().any(MeshRule::has_ratio);
    let Quantization { position_bits, uv_bits, normal_bits, color_bits, .. } = *quantization;
    let bits = [(position_bits, 14), (uv_bits, 12), (Some(normal_bits), 8), (Some(color_bits), 8)];
    let is_coarse = bits.into_iter().any(|(bits, default)| bits.is_some_and(|bits| bits < default));
    if is_simplified || is_coarse || mesh.crease_angle.is_some() {
        limits.min_psnr = RESHAPED_PSNR;
    } else if textures.may_change_images() || textures.palette || mesh.tangents {
        limits.min_psnr = RETEXTURED_PSNR;
    }
    limits
}
