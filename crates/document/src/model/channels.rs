//! Removing channels without changing the duration of an animation.

use crate::{AccessorType, Animation, AnimationSampler, Channel, Interpolation, Meta, Property, Stream};

impl Animation {
    /// Removes the channels for which `should_remove` is true. If that would empty or shorten the animation, a channel
    /// without a target is added to preserve its duration.
    pub fn remove_channels(&mut self, should_remove: impl Fn(&Channel) -> bool) {
        let count = self.channels.len();
        let (start, end) = self.span();
        self.channels.retain(|channel| !should_remove(channel));
        if count > 0 && self.channels.len() == count {
            return;
        }
        self.drop_unused_samplers();
        if self.channels.is_empty() || self.span() != (start, end) {
            let times = if start < end { vec![start, end] } else { vec![end] };
            let values = Stream::from_floats(AccessorType::Vec3, &[0.0; 3].repeat(times.len()));
            let times = Stream::from_floats(AccessorType::Scalar, &times);
            let sampler = self.samplers.len();
            let property = Property::Translation;
            self.samplers.push(AnimationSampler {
                times,
                values,
                interpolation: Interpolation::Linear,
                meta: Meta::default(),
            });
            self.channels.push(Channel {
                sampler,
                node: None,
                property,
                target: Meta::default(),
                meta: Meta::default(),
            });
        }
    }

    /// Removes the channels for which `wanted` is false, except any that define the animation's start or end time.
    pub fn retain_channels(&mut self, mut wanted: impl FnMut(usize, &Channel) -> bool) {
        let mut keep: Vec<bool> =
            self.channels.iter().enumerate().map(|(index, channel)| wanted(index, channel)).collect();
        let spans: Vec<(f32, f32)> =
            self.channels.iter().map(|channel| self.samplers[channel.sampler].span()).collect();
        for reach in [|(_, end): (f32, f32)| end, |(start, _): (f32, f32)| -start] {
            let furthest = (0..keep.len())
                .max_by(|&a, &b| reach(spans[a]).total_cmp(&reach(spans[b])).then(keep[a].cmp(&keep[b])));
            furthest.into_iter().for_each(|channel| keep[channel] = true);
        }
        let mut keep = keep.into_iter();
        self.channels.retain(|_| keep.next() == Some(true));
        self.drop_unused_samplers();
    }

    /// Removes the samplers that no channel uses, and numbers the rest in the order of their first use.
    pub fn drop_unused_samplers(&mut self) {
        let mut unused: Vec<Option<AnimationSampler>> =
            std::mem::take(&mut self.samplers).into_iter().map(Some).collect();
        let mut renumbered = vec![0; unused.len()];
        for channel in &mut self.channels {
            if let Some(sampler) = unused[channel.sampler].take() {
                renumbered[channel.sampler] = self.samplers.len();
                self.samplers.push(sampler);
            }
            channel.sampler = renumbered[channel.sampler];
        }
    }
}
