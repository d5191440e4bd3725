//! Animations.

use serde::{Deserialize, Serialize};

use crate::{Id, Meta, Node, Stream};

/// An animation is a set of channels, and the samplers that hold their keyframes.
#[derive(Clone, Debug, Default)]
pub struct Animation {
    pub channels: Vec<Channel>,
    /// The samplers hold the keyframes, and several channels may share one.
    pub samplers: Vec<AnimationSampler>,
    pub meta: Meta,
}

impl Animation {
    /// Returns the first and the last keyframe time over all samplers, in seconds.
    pub fn span(&self) -> (f32, f32) {
        let spans = self.samplers.iter().map(AnimationSampler::span);
        spans.reduce(|all, own| (all.0.min(own.0), all.1.max(own.1))).unwrap_or_default()
    }
}

/// A channel connects an animation sampler to the property that it animates.
#[derive(Clone, Debug)]
pub struct Channel {
    /// This is an index into the samplers of the animation.
    pub sampler: usize,
    pub node: Option<Id<Node>>,
    pub property: Property,
    /// This holds the extensions and extras of the channel's `target` object.
    pub target: Meta,
    pub meta: Meta,
}

/// A property is the `path` of a channel's target.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    /// An extension defines this path.
    Other(String),
}

impl Property {
    pub(crate) fn parse(path: &str) -> Self {
        [Self::Translation, Self::Rotation, Self::Scale, Self::Weights]
            .into_iter()
            .find(|property| property.name() == path)
            .unwrap_or_else(|| Self::Other(path.to_owned()))
    }

    pub(crate) fn name(&self) -> &str {
        if let Self::Other(path) = self { path } else { self.kind() }
    }

    /// Returns the path of a core property, or `other`.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Translation => "translation",
            Self::Rotation => "rotation",
            Self::Scale => "scale",
            Self::Weights => "weights",
            Self::Other(_) => "other",
        }
    }
}

/// An animation sampler holds keyframes and the way to interpolate between them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AnimationSampler {
    /// The times are the sampler's `input`, in seconds. There is at least one, and all are finite.
    pub times: Stream,
    /// The values are the sampler's `output`. Every keyframe has the same number, which a cubic spline triples.
    pub values: Stream,
    pub interpolation: Interpolation,
    pub meta: Meta,
}

impl AnimationSampler {
    /// Returns the first and the last keyframe time, in seconds.
    pub fn span(&self) -> (f32, f32) {
        let times = self.times.values();
        (times[0], times[times.len() - 1])
    }
}

/// The interpolation determines the value of a sampler between two keyframes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    #[default]
    Linear,
    Step,
    CubicSpline,
}

impl Interpolation {
    /// Returns 3 for a cubic spline, whose keyframes have an in-tangent, a value and an out-tangent, and 1 otherwise.
    pub fn values_per_key(self) -> usize {
        if self == Self::CubicSpline { 3 } else { 1 }
    }
}
