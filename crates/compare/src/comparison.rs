//! The result of a comparison, and the limits that it is checked against.

use std::fmt::Display;

use gltfpack_texture::EXACT_PSNR;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::lost::Lost;

/// A quantized rotation moves the end of a limb further than a quantized position moves.
const MOTION_DISTANCE_FACTOR: f64 = 5.0;
/// The same error shifts edges in the picture, so this many decibels less are accepted in motion.
const MOTION_PSNR_ALLOWANCE: f64 = 10.0;

/// Where a surface may move, its creases may fold the other way, so the flipped area grows with the allowed distance.
const TURNED_FACTOR: f64 = 5.0;
/// Resampling may move the end of an animation by a frame, so this many seconds are accepted.
const DURATION_TOLERANCE: f32 = 0.05;
/// A list in a message is cut off after this many items.
const MAX_LISTED: usize = 5;

/// The differences between two models.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The diagonal of the bounding box of the first model's default scene, in that model's units.
    pub diagonal: f64,
    /// The longest side of the first model's largest mesh times the largest scale of its node, as a ratio of the
    /// diagonal.
    ///
    /// Multiply an error that is relative to a mesh by this to bound the error relative to the scene.
    #[serde(default, rename = "meshSize")]
    pub mesh_size: f64,
    /// The difference in the rest pose. Each figure is the worst of all scenes.
    pub rest: Measure,
    /// The changes in the rest pose that are too small for [`Comparison::rest`] to show.
    #[serde(default)]
    pub details: Details,
    /// The difference under each animation that both models have.
    pub motion: Vec<Motion>,
    /// The things that only the first model has.
    pub lost: Lost,
    /// One sentence for each thing that a loader or an engine needs, and that only the first model provides.
    #[serde(default)]
    pub defects: Vec<String>,
}

/// Changes that only show in a close view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Details {
    /// The widest gap between parallel surfaces of different colours that has closed or is reversed, as a ratio of the
    /// diagonal.
    pub closed_gap: f64,
    /// The triangles with vertex colours. A triangle has changed if a corner differs by more than 2 sRGB levels.
    pub vertex_colors: Tally,
    /// The triangles that sample a palette or pixel art. A triangle has changed if it differs by more than 8 levels.
    pub swatches: Tally,
    /// The triangles with a UV on a texel's edge under nearest filtering. A triangle has changed if that UV has moved
    /// by more than 1/32 of a texel.
    pub texel_edges: Tally,
}

/// The numbers of compared and of changed triangles, among those that both models have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// The number of triangles that were compared.
    pub compared: u64,
    /// The number of compared triangles that have changed.
    pub changed: u64,
}

/// The difference between two surfaces, and between their rendered images.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Measure {
    /// The largest distance from either surface to the other (the Hausdorff distance), as a ratio of the scene's
    /// diagonal.
    pub distance: f64,
    /// The root mean square distance over the surface's area, as a ratio of the scene's diagonal.
    pub rms_distance: f64,
    /// The ratio of the surface's area whose winding or normals are flipped in the other model.
    pub turned: f64,
    /// The PSNR in decibels over the pixels that either model covers. Identical images give 100.
    pub psnr: f64,
}

/// The largest differences during one animation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Motion {
    /// The name of the animation, or its JSON pointer if it has no name.
    pub animation: String,
    /// The worst figures over the sampled times. Distances are measured on the meshes that can move.
    #[serde(flatten, deserialize_with = "via_json_value")]
    pub measure: Measure,
    /// The largest distance when the animation plays after all others in a viewer that resets nothing in between, as a
    /// ratio of the diagonal. It is zero if the animation sets every property that the others set.
    #[serde(default, rename = "distanceAfterOthers")]
    pub distance_after_others: f64,
    /// Whether the animation moves the first model, but hardly or never moves the second.
    pub frozen: bool,
    /// The time at which the animation ends in each model, in seconds.
    pub ends: [f32; 2],
}

/// `serde(flatten)` buffers the fields, and only a `Value` can read an arbitrary-precision number out of that buffer.
fn via_json_value<'de, D: Deserializer<'de>>(fields: D) -> Result<Measure, D::Error> {
    serde_json::from_value(Deserialize::deserialize(fields)?).map_err(de::Error::custom)
}

/// The limits that a [`Comparison`] must meet in the rest pose.
///
/// Under animation, five times the distance and 10 dB less are accepted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// The largest accepted [`Measure::distance`], as a ratio of the diagonal.
    pub max_distance: f64,
    /// The lowest accepted [`Measure::psnr`], in decibels.
    pub min_psnr: f64,
    /// The largest accepted [`Measure::turned`]. Five times [`Limits::max_distance`] is accepted in any case.
    pub max_turned: f64,
    /// The largest accepted [`Details::closed_gap`], as a ratio of the diagonal.
    pub max_closed_gap: f64,
    /// The ratio of [`Details::vertex_colors`] that may change.
    pub max_vertex_color_changes: f64,
    /// The ratio of [`Details::swatches`] that may change.
    pub max_swatch_changes: f64,
    /// The ratio of [`Details::texel_edges`] that may change.
    pub max_texel_edge_changes: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_distance: 1e-3,
            min_psnr: 30.0,
            max_turned: 0.0,
            max_closed_gap: 0.0,
            max_vertex_color_changes: 0.0,
            max_swatch_changes: 0.0,
            max_texel_edge_changes: 0.0,
        }
    }
}

impl Default for Measure {
    fn default() -> Self {
        Self { distance: 0.0, rms_distance: 0.0, turned: 0.0, psnr: EXACT_PSNR }
    }
}

impl Measure {
    pub(crate) fn worst(self, other: Self) -> Self {
        Self {
            distance: self.distance.max(other.distance),
            rms_distance: self.rms_distance.max(other.rms_distance),
            turned: self.turned.max(other.turned),
            psnr: self.psnr.min(other.psnr),
        }
    }

    fn faults(self, when: &str, Limits { max_distance, min_psnr, .. }: Limits) -> impl Iterator<Item = String> + use<> {
        let Self { distance, psnr, .. } = self;
        let too_far = (distance > max_distance).then(|| {
            let [actual, allowed] = [distance, max_distance].map(|ratio| ratio * 100.0);
            format!(
                "{when} the surfaces are {actual:.3}% of the diagonal apart, and --max-distance allows {allowed:.3}%"
            )
        });
        let too_different = (psnr < min_psnr)
            .then(|| format!("{when} the pictures agree to {psnr:.1} dB, and --min-psnr asks for {min_psnr:.1}"));
        too_far.into_iter().chain(too_different)
    }
}

impl Tally {
    /// Returns the tally of one triangle.
    pub(crate) fn of(has_changed: bool) -> Self {
        Self { compared: 1, changed: has_changed.into() }
    }

    fn sum(self, other: Self) -> Self {
        Self { compared: self.compared + other.compared, changed: self.changed + other.changed }
    }
}

impl Details {
    pub(crate) fn merged(self, other: Self) -> Self {
        Self {
            closed_gap: self.closed_gap.max(other.closed_gap),
            vertex_colors: self.vertex_colors.sum(other.vertex_colors),
            swatches: self.swatches.sum(other.swatches),
            texel_edges: self.texel_edges.sum(other.texel_edges),
        }
    }

    fn faults(self, limits: Limits) -> impl Iterator<Item = String> {
        let tallies = [
            (self.vertex_colors, limits.max_vertex_color_changes, "vertex colours are more than 2 levels off"),
            (self.swatches, limits.max_swatch_changes, "colours from a palette are more than 8 levels off"),
            (self.texel_edges, limits.max_texel_edge_changes, "UVs have left the edges of unfiltered texels"),
        ];
        let changes =
            tallies.into_iter().filter(|(tally, allowed, _)| tally.changed as f64 > allowed * tally.compared as f64);
        let changes =
            changes.map(|(tally, _, change)| format!("{change} in {} of {} triangles", tally.changed, tally.compared));
        let closed = (self.closed_gap > limits.max_closed_gap).then(|| {
            let decimals = if self.closed_gap < 1e-6 { 6 } else { 4 };
            format!(
                "surfaces that were {:.decimals$}% of the diagonal apart now touch or have swapped",
                self.closed_gap * 100.0
            )
        });
        closed.into_iter().chain(changes)
    }
}

/// Returns `problem` followed by the first few `items` that have it, or `None` if there are no items.
pub(crate) fn describe_list(problem: &str, items: impl IntoIterator<Item = impl Display>) -> Option<String> {
    let mut items = items.into_iter();
    let first = Vec::from_iter(items.by_ref().take(MAX_LISTED).map(|item| item.to_string()));
    let more = Some(items.count()).filter(|&rest| rest > 0).map_or(String::new(), |rest| format!(", and {rest} more"));
    (!first.is_empty()).then(|| format!("{problem}: {}{more}", first.join(", ")))
}

impl Comparison {
    /// Returns the worst figures of all animations, or `None` if there are no animations.
    pub fn worst_motion(&self) -> Option<Measure> {
        self.motion.iter().map(|motion| motion.measure).reduce(Measure::worst)
    }

    /// Returns one sentence for each way in which the comparison fails. An empty list means that it passes.
    ///
    /// The list covers the limits exceeded at rest and by the first animation that exceeds any, frozen and retimed
    /// animations, lost scenes and features, and the [`defects`](Self::defects). The caller decides whether the other
    /// [losses](Self::lost) matter.
    pub fn faults(&self, limits: Limits) -> Vec<String> {
        let in_motion = Limits {
            max_distance: limits.max_distance * MOTION_DISTANCE_FACTOR,
            min_psnr: limits.min_psnr - MOTION_PSNR_ALLOWANCE,
            ..limits
        };
        let of_motion = |motion: &Motion| -> Vec<String> {
            motion.measure.faults(&format!("in animation {:?}", motion.animation), in_motion).collect()
        };
        let mut faults: Vec<String> = self.rest.faults("at rest", limits).collect();
        faults.extend((self.rest.turned > limits.max_turned.max(limits.max_distance * TURNED_FACTOR)).then(|| {
            format!("{:.1}% of the surface has its winding or its normals turned around", self.rest.turned * 100.0)
        }));
        faults.extend(self.motion.iter().map(of_motion).find(|faults| !faults.is_empty()).unwrap_or_default());
        faults.extend(self.details.faults(limits));
        let keeps_leftovers =
            |motion: &&Motion| motion.distance_after_others > in_motion.max_distance.max(2.0 * motion.measure.distance);
        let not_resetting = self.motion.iter().filter(keeps_leftovers).map(|motion| &motion.animation);
        faults.extend(describe_list("animations no longer reset what others have moved", not_resetting));
        let frozen = self.motion.iter().filter(|motion| motion.frozen);
        faults.extend(frozen.map(|motion| format!("animation {:?} is frozen", motion.animation)));
        for Motion { animation, ends: [old, new], .. } in &self.motion {
            let is_retimed = (old - new).abs() > DURATION_TOLERANCE;
            faults.extend(is_retimed.then(|| format!("animation {animation:?} ends after {new} s, and not {old}")));
        }
        faults.extend(self.lost.features.iter().map(|feature| format!("it has lost its {feature}")));
        faults.extend((self.lost.scenes > 0).then(|| format!("{} of its scenes are lost", self.lost.scenes)));
        faults.extend_from_slice(&self.defects);
        faults
    }

    /// Merges in the results of one scene. Every scene gives the same animations in the same order.
    pub(crate) fn add_motion(&mut self, mut of_scene: Vec<Motion>) {
        for (new, known) in of_scene.iter_mut().zip(&self.motion) {
            new.measure = new.measure.worst(known.measure);
            new.distance_after_others = new.distance_after_others.max(known.distance_after_others);
            new.frozen |= known.frozen;
        }
        self.motion = of_scene;
    }
}
