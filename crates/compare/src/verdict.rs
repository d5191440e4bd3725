//! What a comparison found, and whether that is good enough.

use std::fmt::Display;

use gltfpack_texture::EXACT_PSNR;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::Lost;

/// A rounded rotation moves the end of a limb further than a rounded position does.
const MOTION_DISTANCE_FACTOR: f64 = 5.0;
/// In decibels. That shifts edges in the picture, too.
const MOTION_PSNR_ALLOWANCE: f64 = 10.0;

/// Where a surface may stray, its creases may fall on other sides.
const TURNED_FACTOR: f64 = 5.0;
/// In seconds. Resampling may move the end of an animation by a frame.
const DURATION_TOLERANCE: f32 = 0.05;
/// A list in a sentence is cut off after so many items.
const SHORT_LIST: usize = 5;

/// How one model differs from another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Of the box around the first model's default scene, in its units.
    pub diagonal: f64,
    /// The longest side of its largest mesh times the greatest scale of that mesh's node, as a ratio of the diagonal.
    /// An error that is relative to a mesh is this many times as large in the scene, at most.
    #[serde(default, rename = "meshSize")]
    pub mesh_size: f64,
    /// The worst of all scenes.
    pub rest: Measure,
    /// What has changed at rest in places that are too small for [`Comparison::rest`] to show.
    #[serde(default)]
    pub details: Details,
    /// For each animation that both have.
    pub motion: Vec<Motion>,
    /// What only the first has.
    pub lost: Lost,
    /// A sentence for each thing that a loader or an engine needs of the second model, and finds only in the first.
    #[serde(default)]
    pub defects: Vec<String>,
}

/// Changes that show from nearby.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Details {
    /// The widest gap between parallel surfaces of different colours that has closed or is reversed, as a ratio of the
    /// diagonal.
    pub closed_gap: f64,
    /// The triangles with vertex colours. One has changed if a corner is more than 2 levels of sRGB off.
    pub vertex_colors: Tally,
    /// The triangles that sample a palette or pixel art. One has changed if it is more than 8 levels off.
    pub swatches: Tally,
    /// The triangles with a UV on the edge of an unfiltered texel. One has changed if that is over 1/32 of a texel off.
    pub texel_edges: Tally,
}

/// A count of triangles that both models have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// How many were compared.
    pub compared: u64,
    /// How many of those have changed.
    pub changed: u64,
}

/// How far two surfaces and their pictures are apart.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Measure {
    /// The greatest from either surface to the other, as a share of the scene's diagonal.
    pub distance: f64,
    /// The same, as a root mean square over the area.
    pub rms_distance: f64,
    /// The share of the area whose front or whose normals are on the other side in the other model.
    pub turned: f64,
    /// Over the pixels that either model covers, in decibels. 100 stands for equal pictures.
    pub psnr: f64,
}

/// The worst moments of one animation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Motion {
    /// Its name, or its place if it has none.
    pub animation: String,
    /// Of the parts that can move.
    #[serde(flatten, deserialize_with = "through_a_value")]
    pub measure: Measure,
    /// The greatest distance when it plays after the other animations, in a viewer that resets nothing in between. It is
    /// zero if it drives all that they do.
    #[serde(default, rename = "distanceAfterOthers")]
    pub distance_after_others: f64,
    /// It moves in the first model, and hardly or not at all in the second.
    pub frozen: bool,
    /// When it ends in each model, in seconds.
    pub ends: [f32; 2],
}

/// Flattening buffers the fields, and only a `Value` can read a number of arbitrary precision out of that buffer.
fn through_a_value<'de, D: Deserializer<'de>>(fields: D) -> Result<Measure, D::Error> {
    serde_json::from_value(Deserialize::deserialize(fields)?).map_err(de::Error::custom)
}

/// What a [`Comparison`] has to hold at rest. In motion, five times the distance and 10 dB less will do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// For [`Measure::distance`]. Five times as much is the limit for [`Measure::turned`].
    pub max_distance: f64,
    /// For [`Measure::psnr`].
    pub min_psnr: f64,
    /// For [`Measure::turned`], where it is more than what [`Limits::max_distance`] allows.
    pub max_turned: f64,
    /// For [`Details::closed_gap`].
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
        let strays = (distance > max_distance).then(|| {
            let [found, most] = [distance, max_distance].map(|share| share * 100.0);
            format!("{when} the surfaces are {found:.3}% of the diagonal apart, and --max-distance allows {most:.3}%")
        });
        let differs = (psnr < min_psnr)
            .then(|| format!("{when} the pictures agree to {psnr:.1} dB, and --min-psnr asks for {min_psnr:.1}"));
        strays.into_iter().chain(differs)
    }
}

impl Tally {
    /// Of one triangle.
    pub(crate) fn of(has_changed: bool) -> Self {
        Self { compared: 1, changed: has_changed.into() }
    }

    fn plus(self, other: Self) -> Self {
        Self { compared: self.compared + other.compared, changed: self.changed + other.changed }
    }
}

impl Details {
    pub(crate) fn merged(self, other: Self) -> Self {
        Self {
            closed_gap: self.closed_gap.max(other.closed_gap),
            vertex_colors: self.vertex_colors.plus(other.vertex_colors),
            swatches: self.swatches.plus(other.swatches),
            texel_edges: self.texel_edges.plus(other.texel_edges),
        }
    }

    fn faults(self, limits: Limits) -> impl Iterator<Item = String> {
        let tallies = [
            (self.vertex_colors, limits.max_vertex_color_changes, "vertex colours are more than 2 levels off"),
            (self.swatches, limits.max_swatch_changes, "colours from a palette are more than 8 levels off"),
            (self.texel_edges, limits.max_texel_edge_changes, "UVs have left the edges of unfiltered texels"),
        ];
        let changes =
            tallies.into_iter().filter(|(tally, most, _)| tally.changed as f64 > most * tally.compared as f64);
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

/// `problem` with the first few of the `items` that have it, if there are any.
pub(crate) fn listed(problem: &str, items: impl IntoIterator<Item = impl Display>) -> Option<String> {
    let mut items = items.into_iter();
    let some = Vec::from_iter(items.by_ref().take(SHORT_LIST).map(|item| item.to_string()));
    let more = Some(items.count()).filter(|&rest| rest > 0).map_or(String::new(), |rest| format!(", and {rest} more"));
    (!some.is_empty()).then(|| format!("{problem}: {}{more}", some.join(", ")))
}

impl Comparison {
    /// The worst of all animations, if there are any.
    pub fn worst_motion(&self) -> Option<Measure> {
        self.motion.iter().map(|motion| motion.measure).reduce(Measure::worst)
    }

    /// A sentence for each limit that is passed at rest, for the first animation that passes one, and for each
    /// that is frozen or retimed, for lost scenes and features, and for each defect. What else is [lost](Self::lost) is for the caller
    /// to weigh.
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
        faults.extend(self.motion.iter().map(of_motion).find(|own| !own.is_empty()).unwrap_or_default());
        faults.extend(self.details.faults(limits));
        let lingers =
            |motion: &&Motion| motion.distance_after_others > in_motion.max_distance.max(2.0 * motion.measure.distance);
        let lingering = self.motion.iter().filter(lingers).map(|motion| &motion.animation);
        faults.extend(listed("animations no longer reset what others have moved", lingering));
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

    /// Every scene gives the same animations in the same order.
    pub(crate) fn add_motion(&mut self, mut of_scene: Vec<Motion>) {
        for (new, known) in of_scene.iter_mut().zip(&self.motion) {
            new.measure = new.measure.worst(known.measure);
            new.distance_after_others = new.distance_after_others.max(known.distance_after_others);
            new.frozen |= known.frozen;
        }
        self.motion = of_scene;
    }
}
