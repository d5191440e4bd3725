//! Each take becomes a clip. ufbx bakes its layers, Euler angles and curves into linear keyframes.

use std::collections::BTreeSet;

use foldhash::HashMap;
use gltfpack_document::{
    AccessorType, Animation, AnimationSampler, Channel, Document, Id, Interpolation, Limits, Meta, Node, Property,
    Result, Stream, Warnings,
};
use rayon::prelude::*;
use ufbx::{BakedAnim, BakedVec3, ElementType as Kind, PropFlags};

use super::nodes::NodeIds;
use super::{load, morphs, quaternion, vector};
use crate::geometry::named;

/// Curves are sampled at the file's frame rate, within this range.
const SAMPLE_RATES: std::ops::RangeInclusive<f64> = 24.0..=120.0;
/// This property is the weight of a blend channel, in percent.
const BLEND_WEIGHT: &str = "DeformPercent";

pub(super) fn add(
    scene: &ufbx::SceneRoot,
    ids: NodeIds,
    document: &mut Document,
    limits: &Limits,
    warnings: &mut Warnings,
) -> Result<()> {
    let is_morphed = Vec::from_iter(
        document.nodes.iter().map(|node| node.mesh.is_some_and(|mesh| !document.meshes[mesh].weights.is_empty())),
    );
    let bake = |index: usize| {
        let take = &scene.anim_stacks[index];
        let options = ufbx::BakeOpts {
            temp_allocator: load::allocator(limits, 0),
            result_allocator: load::allocator(limits, 0),
            trim_start_time: true,
            resample_rate: scene.settings.frames_per_second.max(*SAMPLE_RATES.start()).min(*SAMPLE_RATES.end()),
            key_reduction_enabled: true,
            ..ufbx::BakeOpts::default()
        };
        let place = format!("take {:?}", &*take.element.name);
        let baked = ufbx::bake_anim(scene, &take.anim, options)
            .map_err(|error| load::convert_error(&error).with_place(&place))?;
        let mut clip = Clip {
            animation: Animation { meta: named(&take.element.name), ..Animation::default() },
            duration: duration(&baked),
        };
        clip.add_transforms(&baked, ids);
        clip.add_weights(scene, &baked, |node| ids.of(node).filter(|id| is_morphed[id.index()]));
        Ok((clip.animation, place, unconverted_properties(scene, &baked)))
    };
    let mut size = 0;
    // Each batch is held against the limit before the next is baked.
    for batch in Vec::from_iter(0..scene.anim_stacks.len()).chunks(rayon::current_num_threads()) {
        for result in batch.par_iter().map(|&index| bake(index)).collect::<Vec<Result<_>>>() {
            let (animation, place, lost) = result?;
            size += animation.samplers.iter().map(|sampler| sampler.values.bytes().len() as u64).sum::<u64>();
            limits.check_growth(&place, size, 0)?;
            if !lost.is_empty() {
                warnings.add(
                    "unconverted",
                    format_args!("{place}: the animation of {:?} was not converted", Vec::from_iter(lost)),
                );
            }
            if !animation.channels.is_empty() {
                document.animations.add(animation);
            }
        }
    }
    Ok(())
}

/// A take states the range that is played. Without one, its keyframes do.
fn duration(baked: &BakedAnim) -> f64 {
    if baked.playback_duration > 0.0 { baked.playback_duration } else { baked.key_time_max.max(0.0) }
}

/// Returns the animated properties that would show. Those that users define only drive others, or mean nothing here.
fn unconverted_properties(scene: &ufbx::Scene, baked: &BakedAnim) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for animated in &baked.elements {
        let element = &scene.elements[animated.element_id as usize];
        let is_drawn =
            matches!(element.type_, Kind::Node | Kind::Material | Kind::Texture | Kind::Light | Kind::Camera);
        let is_custom =
            |name: &str| element.props.find_prop(name).is_some_and(|own| own.flags.has_any(PropFlags::USER_DEFINED));
        let lost =
            animated.props.iter().filter(|property| is_drawn && !property.constant_value && !is_custom(&property.name));
        names.extend(lost.map(|property| property.name.to_string()));
    }
    names
}

struct Clip {
    animation: Animation,
    duration: f64,
}

impl Clip {
    fn add_transforms(&mut self, baked: &BakedAnim, ids: NodeIds) {
        for source in &baked.nodes {
            let Some(node) = ids.get(source.typed_id) else { continue };
            for (property, keys) in
                [(Property::Translation, &source.translation_keys), (Property::Scale, &source.scale_keys)]
            {
                let value = |time| vector(ufbx::evaluate_baked_vec3(keys, time)).to_array();
                self.add_channel(node, property, AccessorType::Vec3, keys.iter().map(|key| key.time), value);
            }
            let keys = &source.rotation_keys;
            let value = |time| quaternion(ufbx::evaluate_baked_quat(keys, time)).normalize().to_array();
            self.add_channel(node, Property::Rotation, AccessorType::Vec4, keys.iter().map(|key| key.time), value);
        }
    }

    /// glTF animates all weights of a mesh together, so they share the times of all its channels.
    fn add_weights(&mut self, scene: &ufbx::Scene, baked: &BakedAnim, id_of: impl Fn(&ufbx::Node) -> Option<Id<Node>>) {
        let mut curves: HashMap<u32, &[BakedVec3]> = HashMap::default();
        for element in &baked.elements {
            let weight =
                element.props.iter().find(|property| property.name == BLEND_WEIGHT && !property.keys.is_empty());
            curves.extend(weight.map(|property| (element.element_id, &*property.keys)));
        }
        for mesh in scene.meshes.iter().filter(|mesh| !curves.is_empty() && morphs::shapes(mesh).next().is_some()) {
            let channels =
                morphs::channels(mesh).map(|channel| (channel, curves.get(&channel.element.element_id).copied()));
            let times =
                Vec::from_iter(channels.clone().flat_map(|(channel, keys)| bends(channel, keys.unwrap_or_default())));
            let weights = |time: f64| {
                let weight = move |keys| ufbx::evaluate_baked_vec3(keys, time).x / 100.0;
                channels.clone().flat_map(move |(channel, keys)| {
                    morphs::shape_weights(channel, keys.map_or(channel.weight, weight))
                })
            };
            let weights = |time| Vec::from_iter(weights(time));
            for node in mesh.element.instances.iter().filter_map(|node| id_of(node)) {
                self.add_channel(node, Property::Weights, AccessorType::Scalar, times.iter().copied(), weights);
            }
        }
    }

    /// Adds a keyframe at each of `times` within the clip, and at both of its ends.
    fn add_channel<V: IntoIterator<Item = f64>>(
        &mut self,
        node: Id<Node>,
        property: Property,
        accessor_type: AccessorType,
        times: impl ExactSizeIterator<Item = f64>,
        value: impl Fn(f64) -> V,
    ) {
        if times.len() == 0 {
            return;
        }
        let duration = self.duration.min(f32::MAX.into());
        let mut times = Vec::from_iter(times.filter(|time| (0.0..duration).contains(time)).chain([0.0, duration]));
        times.sort_by(f64::total_cmp);
        times.dedup_by_key(|time| *time as f32);
        let values = Vec::from_iter(times.iter().flat_map(|&time| value(time)).map(|value| value as f32));
        let times = Stream::from_vectors(times.iter().map(|&time| [time as f32]).collect());
        let Animation { channels, samplers, .. } = &mut self.animation;
        channels.push(Channel {
            sampler: samplers.len(),
            node: Some(node),
            property,
            target: Meta::default(),
            meta: Meta::default(),
        });
        let values = Stream::from_floats(accessor_type, &values);
        samplers.push(AnimationSampler { times, values, interpolation: Interpolation::Linear, meta: Meta::default() });
    }
}

/// Returns the times at which the weights of a channel's shapes bend: its keyframes, and where it passes a shape.
fn bends(channel: &ufbx::BlendChannel, keys: &[BakedVec3]) -> Vec<f64> {
    let mut times = Vec::from_iter(keys.iter().map(|key| key.time));
    let stops = channel.keyframes.iter().map(|keyframe| 100.0 * keyframe.target_weight).chain([0.0]);
    for stop in stops.filter(|_| channel.keyframes.len() > 1) {
        for [from, to] in keys.array_windows() {
            let ratio = (stop - from.value.x) / (to.value.x - from.value.x);
            times.extend((ratio > 0.0 && ratio < 1.0).then_some(from.time + ratio * (to.time - from.time)));
        }
    }
    times
}
