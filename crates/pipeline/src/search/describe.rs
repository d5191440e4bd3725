//! Says what a search has chosen, and what look it has reached.

use gltfpack_compare::Distortion;
use gltfpack_optimize::options::Options;
use gltfpack_optimize::{GeometryTuning, MeshTuning};
use serde::{Deserialize, Serialize};

use super::allocation::Outcome;
use super::settings::position_step;
use crate::output::Output;
use crate::report::Report;

/// How an output looks beside its source, in rendered pictures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LookReport {
    /// The PSNR of the pictures, in decibels.
    pub psnr: f64,
    /// The PSNR that a search was asked to hold.
    pub target_psnr: Option<f32>,
    /// The model spans this many pixels in the pictures. Without a size, they are taken at close range.
    pub screen_size: Option<u32>,
    /// The step of the positions that a search chose, as a ratio of the model's diameter.
    pub position_step: Option<f64>,
    /// The factor by which a search raised the tolerances of keyframes.
    pub animation_slack: Option<f32>,
    /// Each entry describes a choice of a search about the geometry. Those about images are in [`Report::images`].
    pub geometry: Vec<String>,
}

/// Returns the output of a search, with the search's part of the report.
pub(super) fn finish(
    Outcome { mut output, tuning, error }: Outcome,
    screen_size: Option<u32>,
    options: &Options,
) -> Output {
    let report = &mut output.report;
    let look = LookReport {
        psnr: Distortion::psnr_of(error),
        target_psnr: options.target_psnr(),
        screen_size,
        position_step: position_step(&tuning),
        animation_slack: tuning.animation_slack,
        geometry: geometry_choices(&tuning, report),
    };
    if let Some(target) = look.target_psnr.filter(|&target| look.psnr < f64::from(target) - 0.05) {
        let message = format_args!(
            "the budgets and the other flags allow {:.1} dB at most, and the target is {target} dB",
            look.psnr
        );
        // A preset's target gives way to its limits by design.
        let messages = if options.look.never_larger { &mut report.notes } else { &mut report.warnings };
        messages.add("target-unreached", message);
    }
    if options.size_budget.is_some() {
        let longest = report.images.iter().map(|image| image.width.max(image.height)).max();
        report.budget_choices.extend(longest.map(|side| format!("images of up to {side} pixels")));
        report.budget_choices.extend(look.geometry.iter().cloned());
    }
    report.look = Some(look);
    output
}

fn geometry_choices(tuning: &GeometryTuning, report: &Report) -> Vec<String> {
    let range = |bits: fn(&MeshTuning) -> Option<u32>| {
        let bits = || tuning.meshes.iter().filter_map(bits);
        let [min, max] = [bits().min()?, bits().max()?];
        Some(if min == max { min.to_string() } else { format!("{min} to {max}") })
    };
    let [before, after] = [&report.input, &report.output].map(|statistics| statistics.triangles);
    let choices = [
        (after < before && tuning.meshes.iter().any(|mesh| mesh.error.is_some())).then(|| format!("{after} triangles")),
        position_step(tuning).map(|step| format!("positions of {} bits", (-2.0 * libm::log2(step)).round() / 2.0)),
        range(|mesh| mesh.normal_bits).map(|bits| format!("normals of {bits} bits")),
        range(|mesh| mesh.color_bits).map(|bits| format!("colours of {bits} bits")),
        tuning.meshes.iter().any(|mesh| mesh.drops_tangents).then(|| "tangents left to the viewer".to_owned()),
        tuning.animation_slack.map(|slack| format!("{slack} times the tolerance in animation")),
    ];
    choices.into_iter().flatten().collect()
}
