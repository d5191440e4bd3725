//! Measures one scene of two models, at rest and under each animation.

use glam::{DMat4, DVec3};
use gltfpack_document::Animation;
use gltfpack_texture::Pixels;
use rayon::prelude::*;

use crate::comparison::{Details, Measure, Motion};
use crate::distance::{self, Side};
use crate::instance::Instance;
use crate::model::{Model, SceneNodes};
use crate::parallel::map_limited;
use crate::pose::{self, AnimatedProperties};
use crate::primitive::to_dvec3;
use crate::raster::Camera;
use crate::render::{Difference, SUPERSAMPLING, render};
use crate::splats::Splats;
use crate::world::{InstanceGroup, World};
use crate::{attributes, inventory, layers};

/// The cameras lie near the corners of a tetrahedron, so that every face is turned to one. None looks along an axis.
const VIEW_DIRECTIONS: [DVec3; 4] = [
    DVec3::new(0.55, 0.4, 0.9),
    DVec3::new(-0.7, 0.75, -0.8),
    DVec3::new(-0.95, -0.55, 0.5),
    DVec3::new(0.8, -0.6, -0.65),
];
/// A pose is rendered with this many pixels along each side, and its surface is sampled at this many points.
const AT_REST: Resolution = Resolution { pixels: 256, surface_samples: 20_000 };
const IN_MOTION: Resolution = Resolution { pixels: 96, surface_samples: 2_000 };
/// More animations than this share the samples that this many would get, so that the time hardly grows with their number.
const FULLY_SAMPLED_ANIMATIONS: usize = 6;
/// However many there are, each pose of each animation is sampled at about this many points.
const MIN_SAMPLES_IN_MOTION: usize = 150;
/// Splats are rendered with this many pixels along each side.
const SPLAT_PIXELS: usize = 512;
/// The details of about this many faces are compared.
const DETAILED_FACES: usize = 50_000;
/// The displacement between two poses is measured at up to this many vertices.
const DISPLACEMENT_VERTICES: usize = 1 << 20;
/// An animation is sampled at these ratios of its duration. The inner ones are irregular, to avoid keyframes and the
/// periods of cycles.
const SAMPLE_TIMES: [f32; 6] = [0.383, 0.131, 0.659, 0.917, 0.0, 1.0];
/// An animation that moves no vertex by this ratio of the diagonal cannot be told from a frozen one.
const MIN_DISPLACEMENT: f64 = 1e-3;
/// An animation is frozen if its displacement falls below this ratio of the source's.
const FROZEN_RATIO: f64 = 0.25;

struct Resolution {
    pixels: usize,
    surface_samples: usize,
}

/// The instances of one model's scene in the rest pose.
struct RestInstances<'a> {
    model: &'a Model<'a>,
    scene_nodes: SceneNodes,
    stationary: InstanceGroup<'a>,
    animated: InstanceGroup<'a>,
}

/// The same scene in both models.
pub(crate) struct ScenePair<'a> {
    sides: [RestInstances<'a>; 2],
    scene: usize,
    pub(crate) normalization: DMat4,
}

/// Both models in the same pose.
pub(crate) struct PosedPair<'a> {
    /// For each model, the animated instances and the stationary ones.
    groups: [[&'a InstanceGroup<'a>; 2]; 2],
    /// Distances are reported as ratios of this length.
    diagonal: f64,
}

impl<'a> ScenePair<'a> {
    pub(crate) fn new([old, new]: [&'a Model<'a>; 2], scene: usize) -> Self {
        let normalization = old.normalization(&old.scene_nodes(scene).all(), &old.pose(&AnimatedProperties::default()));
        let instantiate = |model: &'a Model<'a>| {
            let scene_nodes = model.scene_nodes(scene);
            let pose = model.pose(&AnimatedProperties::default());
            let [stationary, animated] =
                [&scene_nodes.stationary, &scene_nodes.animated].map(|nodes| model.group(nodes, &pose, &normalization));
            RestInstances { model, scene_nodes, stationary, animated }
        };
        Self { sides: rayon::join(|| instantiate(old), || instantiate(new)).into(), scene, normalization }
    }

    /// Returns the diagonal of the first model's bounding box, in world units.
    pub(crate) fn diagonal(&self) -> f64 {
        let RestInstances { stationary, animated, .. } = &self.sides[0];
        World(&[stationary, animated]).diagonal() / self.normalization.x_axis.x
    }

    /// Returns the largest product of a mesh's longest side and its node's largest scale, in world units.
    pub(crate) fn mesh_size(&self) -> f64 {
        let size = |instance: &Instance| {
            let scale = [0, 1, 2].map(|axis| instance.matrix.matrix3.col(axis).length());
            instance.surface.bvh.extent().map_or(0.0, |bounds| 2.0 * bounds.half.max_element())
                * DVec3::from(scale).max_element()
        };
        let RestInstances { stationary, animated, .. } = &self.sides[0];
        World(&[stationary, animated]).instances().map(size).fold(0.0, f64::max) / self.normalization.x_axis.x
    }

    fn posed<'b>(&'b self, animated: [&'b InstanceGroup<'b>; 2]) -> PosedPair<'b> {
        let first = &self.sides[0];
        let diagonal = World(&[&first.stationary, &first.animated, animated[0]]).diagonal();
        let groups = [0, 1].map(|side| [animated[side], &self.sides[side].stationary]);
        PosedPair { groups, diagonal: if diagonal.is_normal() { diagonal } else { 1.0 } }
    }

    pub(crate) fn at_rest(&self) -> PosedPair<'_> {
        self.posed(self.sides.each_ref().map(|side| &side.animated))
    }

    pub(crate) fn measure_at_rest(&self) -> (Measure, Details) {
        let posed = self.at_rest();
        let worlds = posed.worlds();
        let difference: Difference = VIEW_DIRECTIONS.iter().map(|&from| posed.difference(from, AT_REST.pixels)).sum();
        let sides = worlds.map(|whole| Side { sampled: whole, whole });
        let measure = distance::between(sides, posed.diagonal, AT_REST.surface_samples);

        let faces = worlds[0].sample_visible_faces(posed.diagonal, DETAILED_FACES);
        let closed_gap = layers::widest_closed_gap(worlds, posed.diagonal, DETAILED_FACES);
        let details = Details { closed_gap, ..attributes::compare(&faces, worlds, posed.diagonal) };
        let of_splats = self
            .splat_pictures(&VIEW_DIRECTIONS)
            .map(|views| views.iter().map(Difference::between).sum::<Difference>());
        (
            Measure {
                psnr: of_splats.into_iter().fold(difference.psnr(), |psnr, own| psnr.min(own.psnr())),
                ..measure
            },
            details,
        )
    }

    /// Returns the pictures of both models' splats from the front, the right and above, if the first has any.
    pub(crate) fn front_splat_pictures(&self) -> Option<[Pixels; 2]> {
        self.splat_pictures(&VIEW_DIRECTIONS[..1])?.pop()
    }

    fn splat_pictures(&self, directions: &[DVec3]) -> Option<Vec<[Pixels; 2]>> {
        let [old, new] = self.sides.each_ref().map(|side| Splats::of(side.model, self.scene, self.normalization));
        let framing = old.framing()?;
        let view = |from: &DVec3| [&old, &new].map(|splats| splats.render(framing, from.as_vec3a(), SPLAT_PIXELS));
        Some(directions.par_iter().map(view).collect())
    }

    /// Measures up to `at_once` animations at a time.
    pub(crate) fn measure_animations(&self, at_once: usize) -> Vec<Motion> {
        let pairs = inventory::paired_clips(self.sides[0].model.document, self.sides[1].model.document);
        let pairs = Vec::from_iter(pairs.into_iter().filter_map(|(label, old, new)| Some((label, [old, new?]))));
        // One clip may overwrite what another leaves behind, so they are played in both orders.
        let clips = || pairs.iter().map(|&(_, clips)| clips);
        let leftover_states = [
            clips().fold(Default::default(), |values, clips| play(values, clips, 1.0)),
            clips().rfold(Default::default(), |values, clips| play(values, clips, SAMPLE_TIMES[0])),
        ];
        let shared = IN_MOTION.surface_samples * FULLY_SAMPLED_ANIMATIONS / pairs.len().max(FULLY_SAMPLED_ANIMATIONS);
        let samples = shared.max(MIN_SAMPLES_IN_MOTION);
        map_limited(&pairs, at_once, |(label, clips)| {
            self.measure_animation(label.clone(), *clips, &leftover_states, samples)
        })
    }

    fn measure_animation(
        &self,
        animation: String,
        clips: [&Animation; 2],
        leftover_states: &[[AnimatedProperties; 2]],
        samples: usize,
    ) -> Motion {
        let moved = |values: [AnimatedProperties; 2]| {
            let group = |side: usize| {
                let RestInstances { model, scene_nodes, .. } = &self.sides[side];
                model.group(&scene_nodes.animated, &model.pose(&values[side]), &self.normalization)
            };
            <[InstanceGroup; 2]>::from(rayon::join(|| group(0), || group(1)))
        };
        let first = moved(play(Default::default(), clips, SAMPLE_TIMES[0]));
        let posed = self.posed(first.each_ref());
        let psnr = posed.difference(VIEW_DIRECTIONS[0], IN_MOTION.pixels).psnr();
        let mut measure = Measure { psnr, ..posed.distance_in_motion(samples) };
        let mut displacements = [0f64; 2];
        for (index, &ratio) in SAMPLE_TIMES.iter().enumerate().skip(1) {
            let later = moved(play(Default::default(), clips, ratio));
            // Another count puts the samples of each pose in other places.
            measure = measure.worst(self.posed(later.each_ref()).distance_in_motion(samples + index));
            displacements = [0, 1].map(|side| displacements[side].max(max_displacement(&first[side], &later[side])));
        }
        let has_stopped =
            displacements[0] > MIN_DISPLACEMENT * posed.diagonal && displacements[1] < FROZEN_RATIO * displacements[0];
        let frozen = has_stopped || clips.map(pose::animates_other_properties) == [true, false];

        // A leftover value can only show in a property that the second model's clip does not set.
        let after_others =
            leftover_states.iter().filter(|values| values[1].has_property_unset_by(clips[1])).map(|values| {
                self.posed(moved(play(values.clone(), clips, SAMPLE_TIMES[0])).each_ref())
                    .distance_in_motion(samples)
                    .distance
            });
        let distance_after_others = after_others.fold(0.0, f64::max);
        Motion { animation, measure, distance_after_others, frozen, ends: clips.map(|clip| clip.span().1) }
    }
}

impl PosedPair<'_> {
    pub(crate) fn worlds(&self) -> [World<'_>; 2] {
        self.groups.each_ref().map(|groups| World(groups))
    }

    fn distance_in_motion(&self, samples: usize) -> Measure {
        let sides = self.groups.each_ref().map(|groups| Side { sampled: World(&groups[..1]), whole: World(groups) });
        distance::between(sides, self.diagonal, samples)
    }

    /// Returns a camera that shows the whole first model from the front, the right and above.
    pub(crate) fn front_camera(&self, pixels: usize) -> Camera {
        self.camera(VIEW_DIRECTIONS[0], pixels)
    }

    fn camera(&self, from: DVec3, pixels: usize) -> Camera {
        Camera::new(from, self.worlds()[0], self.diagonal, pixels * SUPERSAMPLING)
    }

    fn difference(&self, from: DVec3, pixels: usize) -> Difference {
        let [old, new] = self.worlds();
        let camera = self.camera(from, pixels);
        Difference::between(&rayon::join(|| render(&camera, old), || render(&camera, new)).into())
    }
}

/// Plays a clip in each model, up to a `ratio` of the first clip's duration.
fn play([old, new]: [AnimatedProperties; 2], clips: [&Animation; 2], ratio: f32) -> [AnimatedProperties; 2] {
    let (start, end) = clips[0].span();
    let time = start * (1.0 - ratio) + end * ratio;
    [old.play(clips[0], time), new.play(clips[1], time)]
}

/// Returns the furthest that a vertex moves between two poses of the same instances.
fn max_displacement(from: &InstanceGroup, to: &InstanceGroup) -> f64 {
    let count: usize = from.instances.iter().map(|instance| instance.vertices().positions.len()).sum();
    let stride = count.div_ceil(DISPLACEMENT_VERTICES).max(1);
    let of_instance = |(from, to): (&Instance, &Instance)| {
        let pairs = from.vertices().positions.iter().zip(to.vertices().positions.iter()).step_by(stride);
        let world_position =
            |instance: &Instance, position: [f32; 3]| instance.matrix.transform_point3(to_dvec3(position));
        pairs.map(|(&a, &b)| world_position(from, a).distance(world_position(to, b))).fold(0.0, f64::max)
    };
    from.instances.iter().zip(&to.instances).map(of_instance).fold(0.0, f64::max)
}
