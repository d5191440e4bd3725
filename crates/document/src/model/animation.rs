//! Animations.

use serde::{Deserialize, Serialize};

use crate::{Handle, Id, Meta, Node, Stream, extensions, links};

#[derive(Clone, Debug, Default)]
pub struct Animation {
    pub channels: Vec<Channel>,
    /// The specification's `samplers`.
    pub samplers: Vec<AnimationSampler>,
    pub meta: Meta,
}

impl Animation {
    /// The first and the last time of any curve.
    pub fn span(&self) -> (f32, f32) {
        let spans = self.samplers.iter().map(AnimationSampler::span);
        spans.reduce(|all, own| (all.0.min(own.0), all.1.max(own.1))).unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub struct Channel {
    /// An index into the animation's curves.
    pub sampler: usize,
    pub node: Option<Id<Node>>,
    pub property: Property,
    /// Of the `target` object.
    pub target: Meta,
    pub meta: Meta,
}

impl Channel {
    /// The object that `KHR_animation_pointer` names, and the path of the property inside it.
    pub fn pointer(&self) -> Option<(Handle, &str)> {
        links::parse_pointer(self.target.extensions.get(extensions::ANIMATION_POINTER)?.get("pointer")?.as_str()?)
    }

    /// What kind of values it has, whether or not it has a target.
    pub fn driven(&self) -> Property {
        self.node_property().map_or_else(|| self.property.clone(), |(_, property)| property)
    }

    /// The node and the core property that the channel drives, whether directly or through a pointer.
    pub fn node_property(&self) -> Option<(Id<Node>, Property)> {
        let (node, property) = match self.pointer() {
            Some((object, path)) => (object.of()?, Property::parse(path.strip_prefix('/')?)),
            None => (self.node?, self.property.clone()),
        };
        (!matches!(property, Property::Other(_))).then_some((node, property))
    }
}

/// A channel's `path`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    /// One that an extension defines.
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

    /// The path of a core property, and one word for all others.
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

/// An animation sampler.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AnimationSampler {
    /// At least one, all finite.
    pub times: Stream,
    /// A whole number of elements for each key, and three times that for cubic splines.
    pub values: Stream,
    pub interpolation: Interpolation,
    pub meta: Meta,
}

impl AnimationSampler {
    /// The first and the last time.
    pub fn span(&self) -> (f32, f32) {
        let times = self.times.values();
        (times[0], times[times.len() - 1])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    #[default]
    Linear,
    Step,
    CubicSpline,
}

impl Interpolation {
    /// A cubic key is an in-tangent, a value and an out-tangent.
    pub fn values_per_key(self) -> usize {
        if self == Self::CubicSpline { 3 } else { 1 }
    }
}
