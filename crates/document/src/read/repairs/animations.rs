//! Repairs keyframe times, and channels that do not match their targets.

use foldhash::HashSet;

use super::nodes::target_count;
use crate::extensions::ANIMATION_POINTER;
use crate::read::ensure;
use crate::{
    AccessorType, Animation, AnimationSampler, Arena, Channel, Component, Document, Id, Interpolation, Mesh, Meta,
    Node, Property, Result, Stream, Transform, Warnings,
};

pub(super) fn repair(document: &mut Document, warnings: &mut Warnings) -> Result<()> {
    for (id, clip) in document.animations.entries_mut() {
        clip.samplers.iter_mut().try_for_each(|sampler| keys(id, sampler, warnings))?;
        // Of two channels for one property, viewers show the later.
        let mut seen = HashSet::default();
        for channel in clip.channels.iter_mut().rev() {
            let sampler = &mut clip.samplers[channel.sampler];
            let problem = target(id, channel, sampler, &mut document.nodes, &document.meshes)?;
            let pointer = channel.target.extensions.get(ANIMATION_POINTER).map(|json| json["pointer"].to_string());
            let key = match channel.node_property() {
                Some((node, property)) => Some((Some(node), property)),
                None if channel.node.is_some() => Some((channel.node, channel.property.clone())),
                None => pointer.map(|pointer| (None, Property::Other(pointer))),
            };
            let is_repeat = key.is_some_and(|key| !seen.insert(key));
            if let Some(problem) = problem.or(is_repeat.then_some("has the same target as a later one")) {
                warnings.add("channel-target", format_args!("{id}: a channel {problem}; its target was removed"));
                // The channel is kept, since it may define the duration of the animation.
                channel.target.extensions.shift_remove(ANIMATION_POINTER);
                channel.node = None;
                let times = sampler.times.clone();
                let values = Stream::from_floats(AccessorType::Scalar, &vec![0.0; times.count()]);
                channel.property = Property::Weights;
                channel.sampler = clip.samplers.len();
                clip.samplers.push(AnimationSampler {
                    times,
                    values,
                    interpolation: Interpolation::Step,
                    meta: Meta::default(),
                });
            }
        }
    }
    Ok(())
}

/// Repairs the target of a channel. Returns the reason if the channel cannot animate it.
fn target(
    id: Id<Animation>,
    channel: &mut Channel,
    sampler: &mut AnimationSampler,
    nodes: &mut Arena<Node>,
    meshes: &Arena<Mesh>,
) -> Result<Option<&'static str>> {
    let pointer = channel.target.extensions.get(ANIMATION_POINTER).and_then(|json| json["pointer"].as_str());
    match (pointer, channel.property.name() == "pointer") {
        (Some(pointer), true) if is_json_pointer(pointer) => channel.node = None,
        (None, false) => {}
        _ => return Ok(Some("has a broken animation pointer")),
    }
    let Some((node, property)) = channel.node_property() else { return Ok(None) };
    let node = &mut nodes[node];
    let format = sampler.values.format();
    let allows_normalized = matches!(property, Property::Rotation | Property::Weights);
    if format.component != Component::F32 && !(allows_normalized && format.normalized) {
        sampler.values.edit_values(|_| ());
    }
    if property == Property::Weights {
        let targets = node.mesh.map_or(0, |mesh| target_count(&meshes[mesh]));
        let per_key = sampler.values.count() / (sampler.times.count() * sampler.interpolation.values_per_key());
        ensure(targets == 0 || targets == per_key, id, || {
            format!("has {per_key} weights for {targets} morph targets")
        })?;
        return Ok((targets == 0).then_some("animates the weights of a node without morph targets"));
    }
    node.transform = Transform::Trs(node.transform.parts());
    Ok(None)
}

fn is_json_pointer(text: &str) -> bool {
    text.starts_with('/') && text.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']))
}

fn keys(id: Id<Animation>, sampler: &mut AnimationSampler, warnings: &mut Warnings) -> Result<()> {
    let times = sampler.times.values();
    ensure(times.is_sorted(), id, || "the times of a sampler go backwards")?;
    let is_increasing = times.is_sorted_by(|a, b| a < b);
    let before_start = times.partition_point(|&time| time < 0.0);
    if before_start > 0 {
        warnings
            .add("key-times", format_args!("{id}: its keyframes before time 0, which no viewer plays, were dropped"));
        cut_at_zero(sampler, before_start);
    }
    if !is_increasing {
        warnings.add(
            "key-times",
            format_args!("{id}: keyframes at equal times were moved apart by the smallest possible step"),
        );
        let last = sampler.times.edit_values(|times| {
            (1..times.len()).for_each(|key| times[key] = times[key].max(times[key - 1].next_up()));
            times[times.len() - 1]
        });
        ensure(last.is_finite(), id, || "its times are too large")?;
    }
    if sampler.interpolation == Interpolation::CubicSpline && sampler.times.count() == 1 {
        let width = sampler.values.count() as u32 / 3;
        sampler.values.select(&Vec::from_iter(width..2 * width));
        sampler.interpolation = Interpolation::Step;
    }
    Ok(())
}

/// Moves the last keyframe before time 0 to time 0. A linear sampler gets the interpolated value.
fn cut_at_zero(sampler: &mut AnimationSampler, before_start: usize) {
    let count = sampler.times.count();
    let times = sampler.times.values().into_owned();
    let first = before_start - usize::from(times.get(before_start) != Some(&0.0));
    let tail = |stream: &mut Stream| {
        let per_key = stream.count() / count;
        stream.select(&Vec::from_iter((first * per_key) as u32..stream.count() as u32));
    };
    tail(&mut sampler.times);
    tail(&mut sampler.values);
    sampler.times.edit_values(|times| times[0] = 0.0);
    if let (Interpolation::Linear, &[start, end, ..]) = (sampler.interpolation, &times[first..])
        && start < 0.0
    {
        let is_rotation = sampler.values.format().accessor_type.width() == 4;
        sampler.values.edit_values(|values| {
            let (from, to) = values.split_at_mut(values.len() / (count - first));
            let is_opposed = is_rotation && from.iter().zip(&*to).map(|(a, b)| a * b).sum::<f32>() < 0.0;
            let sign = if is_opposed { -1.0 } else { 1.0 };
            from.iter_mut().zip(&*to).for_each(|(from, to)| *from += (sign * to - *from) * (start / (start - end)));
        });
    }
}
