//! What a comparison found, and whether that is good enough.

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

/// How one model differs from another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Of the box around the first model's default scene, in its units.
    pub diagonal: f64,
    /// The worst of all scenes.
    pub rest: Measure,
    /// For each animation that both have.
    pub motion: Vec<Motion>,
    /// What only the first has.
    pub lost: Lost,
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
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_distance: 1e-3, min_psnr: 30.0 }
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

    fn faults(self, when: &str, Limits { max_distance, min_psnr }: Limits) -> impl Iterator<Item = String> + use<> {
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

impl Comparison {
    /// The worst of all animations, if there are any.
    pub fn worst_motion(&self) -> Option<Measure> {
        self.motion.iter().map(|motion| motion.measure).reduce(Measure::worst)
    }

    /// A sentence for each limit that is passed at rest, for the first animation that passes one, and for each
    /// that is frozen or retimed, and for lost scenes and features. What else is [lost](Self::lost) is for the caller
    /// to weigh.
    pub fn faults(&self, limits: Limits) -> Vec<String> {
        let in_motion = Limits {
            max_distance: limits.max_distance * MOTION_DISTANCE_FACTOR,
            min_psnr: limits.min_psnr - MOTION_PSNR_ALLOWANCE,
        };
        let of_motion = |motion: &Motion| -> Vec<String> {
            motion.measure.faults(&format!("in animation {:?}", motion.animation), in_motion).collect()
        };
        let mut faults: Vec<String> = self.rest.faults("at rest", limits).collect();
        faults.extend((self.rest.turned > limits.max_distance * TURNED_FACTOR).then(|| {
            format!("{:.1}% of the surface has its winding or its normals turned around", self.rest.turned * 100.0)
        }));
        faults.extend(self.motion.iter().map(of_motion).find(|own| !own.is_empty()).unwrap_or_default());
        let frozen = self.motion.iter().filter(|motion| motion.frozen);
        faults.extend(frozen.map(|motion| format!("animation {:?} is frozen", motion.animation)));
        for Motion { animation, ends: [old, new], .. } in &self.motion {
            let is_retimed = (old - new).abs() > DURATION_TOLERANCE;
            faults.extend(is_retimed.then(|| format!("animation {animation:?} ends after {new} s, and not {old}")));
        }
        faults.extend(self.lost.features.iter().map(|feature| format!("it has lost its {feature}")));
        faults.extend((self.lost.scenes > 0).then(|| format!("{} of its scenes are lost", self.lost.scenes)));
        faults
    }

    /// Every scene gives the same animations in the same order.
    pub(crate) fn add_motion(&mut self, mut of_scene: Vec<Motion>) {
        for (new, known) in of_scene.iter_mut().zip(&self.motion) {
            (new.measure, new.frozen) = (new.measure.worst(known.measure), new.frozen || known.frozen);
        }
        self.motion = of_scene;
    }
}
