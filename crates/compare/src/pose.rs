//! Evaluates animations, and computes the world matrices of the nodes at one time.

use foldhash::{HashMap, HashSet};
use glam::{DMat4, DQuat, DVec3, DVec4};
use gltfpack_document::{
    Animation, AnimationSampler, Document, Hierarchy, Id, Interpolation, Node, Property, Transform, Trs,
};

pub(crate) struct Pose {
    pub(crate) world: Vec<DMat4>,
    /// The morph weights of the nodes that have them animated.
    pub(crate) weights: HashMap<Id<Node>, Vec<f64>>,
}

/// The node properties that animations have set. If there are none, the nodes are in the rest pose.
#[derive(Clone, Default)]
pub(crate) struct AnimatedProperties(HashMap<(Id<Node>, Property), Vec<f64>>);

impl AnimatedProperties {
    /// Sets the properties that `clip` targets to their values at `time`, and leaves the others as they are.
    pub(crate) fn play(mut self, clip: &Animation, time: f32) -> Self {
        for channel in &clip.channels {
            let Some(target) = channel.node_property() else { continue };
            let value = sample(&clip.samplers[channel.sampler], time, target.1 == Property::Rotation);
            self.0.insert(target, value);
        }
        self
    }

    /// Returns whether a property is set that `clip` does not target.
    pub(crate) fn has_property_unset_by(&self, clip: &Animation) -> bool {
        let targeted: HashSet<_> = clip.channels.iter().filter_map(|channel| channel.node_property()).collect();
        self.0.keys().any(|target| !targeted.contains(target))
    }
}

impl Pose {
    pub(crate) fn new(document: &Document, hierarchy: &Hierarchy, values: &AnimatedProperties) -> Self {
        let mut moved = HashMap::<Id<Node>, Trs>::default();
        let mut weights = HashMap::default();
        for (&(node, ref property), value) in &values.0 {
            let trs = moved.entry(node).or_insert_with(|| match &document.nodes[node].transform {
                Transform::Trs(trs) => *trs,
                Transform::Matrix(matrix) => Trs::of(matrix).unwrap_or(Trs::IDENTITY),
            });
            match (property, &value[..]) {
                (Property::Translation, &[x, y, z]) => trs.translation = DVec3::new(x, y, z),
                (Property::Rotation, &[x, y, z, w]) => trs.rotation = DQuat::from_xyzw(x, y, z, w),
                (Property::Scale, &[x, y, z]) => trs.scale = DVec3::new(x, y, z),
                (Property::Weights, _) => _ = weights.insert(node, value.clone()),
                _ => {}
            }
        }
        let local = |id: Id<Node>| moved.get(&id).map_or_else(|| document.nodes[id].transform.matrix(), Trs::matrix);
        Self { world: hierarchy.inherit(DMat4::IDENTITY, |id, parent| *parent * local(id)), weights }
    }
}

/// Returns for each node whether any animation can change what it draws.
pub(crate) fn animated_nodes(document: &Document, hierarchy: &Hierarchy) -> Vec<bool> {
    let mut is_targeted = vec![false; document.nodes.len()];
    let channels = document.animations.iter().flat_map(|clip| &clip.channels);
    channels.filter_map(|channel| channel.node_property()).for_each(|(node, _)| is_targeted[node.index()] = true);
    let is_moved = hierarchy.inherit(false, |node, parent| *parent || is_targeted[node.index()]);
    let is_skin_moved =
        Vec::from_iter(document.skins.iter().map(|skin| skin.joints.iter().any(|joint| is_moved[joint.index()])));
    let is_animated =
        |(id, node): (Id<Node>, &Node)| is_moved[id.index()] || node.skin.is_some_and(|at| is_skin_moved[at.index()]);
    document.nodes.entries().map(is_animated).collect()
}

pub(crate) fn nodes_with_animated_weights(document: &Document) -> HashSet<Id<Node>> {
    let targets =
        document.animations.iter().flat_map(|clip| &clip.channels).filter_map(|channel| channel.node_property());
    targets.filter(|(_, property)| *property == Property::Weights).map(|(node, _)| node).collect()
}

/// Returns for each node whether `KHR_node_visibility` hides it and no animation can show it.
pub(crate) fn hidden_nodes(document: &Document, hierarchy: &Hierarchy) -> Vec<bool> {
    let hides =
        |node: &Node| node.meta.extensions.get("KHR_node_visibility").is_some_and(|json| json["visible"] == false);
    let mut is_hidden: Vec<bool> = document.nodes.iter().map(hides).collect();
    let pointers = document.animations.iter().flat_map(|clip| &clip.channels).filter_map(|channel| channel.pointer());
    pointers.filter_map(|(target, _)| target.of::<Node>()).for_each(|node| is_hidden[node.index()] = false);
    hierarchy.inherit(false, |node, parent| *parent || is_hidden[node.index()])
}

/// Returns whether a clip changes a property that no pose shows, such as a material's colour.
pub(crate) fn animates_other_properties(clip: &Animation) -> bool {
    let pointers =
        clip.channels.iter().filter(|channel| channel.pointer().is_some() && channel.node_property().is_none());
    pointers.map(|channel| &clip.samplers[channel.sampler]).any(varies)
}

/// Returns whether the keyframes of a sampler have different values.
pub(crate) fn varies(sampler: &AnimationSampler) -> bool {
    let first = sample(sampler, f32::NEG_INFINITY, false);
    let values = sampler.values.values();
    let per_key = sampler.interpolation.values_per_key();
    let mut keys = values.chunks(first.len().max(1)).skip(per_key / 2).step_by(per_key);
    keys.any(|key| key.iter().zip(&first).any(|(&value, &first)| f64::from(value) != first))
}

fn sample(sampler: &AnimationSampler, time: f32, is_rotation: bool) -> Vec<f64> {
    let times = sampler.times.values();
    let values = sampler.values.values();
    let per_key = sampler.interpolation.values_per_key();
    let width = values.len() / times.len() / per_key;
    let element = |at: usize| values[at * width..][..width].iter().map(|&value| f64::from(value));
    let value = |key: usize| element(key * per_key + per_key / 2);

    let next = times.partition_point(|&key| key <= time);
    let from = next.saturating_sub(1);
    let to = next.min(times.len() - 1);
    let interval = f64::from(times[to]) - f64::from(times[from]);
    let t = (f64::from(time) - f64::from(times[from])) / interval;
    match sampler.interpolation {
        _ if interval <= 0.0 => value(from).collect(),
        Interpolation::Step => value(from).collect(),
        Interpolation::Linear if is_rotation && width == 4 => {
            let [a, b] = [from, to].map(|key| DVec4::from_slice(&Vec::from_iter(value(key))).normalize_or(DVec4::W));
            // This is a slerp: a turn from `a` towards the part of `b` that is at right angles to it.
            let b = b * a.dot(b).signum();
            let across = b - a * a.dot(b);
            let (sin, cos) = libm::sincos(t * libm::atan2(across.length(), a.dot(b)));
            (a * cos + across.normalize_or_zero() * sin).to_array().into()
        }
        Interpolation::Linear => value(from).zip(value(to)).map(|(a, b)| a + (b - a) * t).collect(),
        Interpolation::CubicSpline => {
            let smoothstep = t * t * (3.0 - 2.0 * t);
            let tangent_weight = interval * t * (1.0 - t);
            let tangents = element(3 * from + 2).zip(element(3 * to));
            let terms = value(from).zip(value(to)).zip(tangents);
            terms
                .map(|((a, b), (outgoing, incoming))| {
                    a + (b - a) * smoothstep + tangent_weight * (outgoing * (1.0 - t) - incoming * t)
                })
                .collect()
        }
    }
}
