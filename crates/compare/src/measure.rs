//! One scene of two models, at rest and in motion.

use glam::{DMat4, DVec3};
use gltfpack_document::Animation;
use gltfpack_texture::Pixels;

use crate::distance::{self, Side};
use crate::model::{Cast, Model};
use crate::part::Part;
use crate::picture::{self, Difference, SUPERSAMPLING};
use crate::pose::{self, Values};
use crate::raster::Camera;
use crate::shape::widened;
use crate::world::{Group, World};
use crate::{Details, Measure, Motion, attributes, layers, lost};

/// About the corners of a tetrahedron, so that every face turns to one of them. None is along an axis.
const VIEWS: [DVec3; 4] = [
    DVec3::new(0.55, 0.4, 0.9),
    DVec3::new(-0.7, 0.75, -0.8),
    DVec3::new(-0.95, -0.55, 0.5),
    DVec3::new(0.8, -0.6, -0.65),
];
/// The side of a picture, and the places at which a surface is measured.
const AT_REST: (usize, usize) = (256, 20_000);
const IN_MOTION: (usize, usize) = (96, 2_000);
/// The faces whose details are compared.
const DETAILED_FACES: usize = 50_000;
/// The vertices by which the travel of a pose is measured.
const TRAVELLING_VERTICES: usize = 1 << 20;
/// As ratios of an animation. But for its ends they are uneven, to miss keys and the periods of cycles.
const MOMENTS: [f32; 6] = [0.383, 0.131, 0.659, 0.917, 0.0, 1.0];
/// An animation that moves no vertex by this ratio of the diagonal cannot be told from a frozen one.
const LEAST_TRAVEL: f64 = 1e-3;
/// Below this ratio of its travel, an animation is frozen.
const FROZEN: f64 = 0.25;

/// A model's scene at rest.
struct Stage<'a> {
    model: &'a Model<'a>,
    cast: Cast,
    still: Group<'a>,
    restless: Group<'a>,
}

pub(crate) struct Rest<'a> {
    stages: [Stage<'a>; 2],
    pub(crate) space: DMat4,
}

/// Both models from one side.
pub(crate) struct Views {
    pub(crate) camera: Camera,
    pub(crate) pictures: [Pixels; 2],
}

/// Both models in one pose.
struct Posed<'a> {
    /// For each model, the parts that can move and those that cannot.
    groups: [[&'a Group<'a>; 2]; 2],
    /// What distances are ratios of.
    diagonal: f64,
}

impl<'a> Rest<'a> {
    pub(crate) fn new([old, new]: [&'a Model<'a>; 2], scene: usize) -> Self {
        let space = old.space(&old.cast(scene), &old.pose(&Values::default()));
        let stage = |model: &'a Model<'a>| {
            let cast = model.cast(scene);
            let pose = model.pose(&Values::default());
            let [still, restless] = [&cast.still, &cast.restless].map(|nodes| model.group(nodes, &pose, &space));
            Stage { model, cast, still, restless }
        };
        Self { stages: rayon::join(|| stage(old), || stage(new)).into(), space }
    }

    /// In the units of the world.
    pub(crate) fn diagonal(&self) -> f64 {
        let Stage { still, restless, .. } = &self.stages[0];
        World(&[still, restless]).diagonal() / self.space.x_axis.x
    }

    /// The most that the longest side of a mesh times the greatest scale of its node comes to, in the units of the world.
    pub(crate) fn mesh_size(&self) -> f64 {
        let size = |part: &Part| {
            let scale = [0, 1, 2].map(|axis| part.matrix.matrix3.col(axis).length());
            part.surface.tree.extent().map_or(0.0, |all| 2.0 * all.half.max_element())
                * DVec3::from(scale).max_element()
        };
        let Stage { still, restless, .. } = &self.stages[0];
        World(&[still, restless]).parts().map(size).fold(0.0, f64::max) / self.space.x_axis.x
    }

    fn posed<'b>(&'b self, restless: [&'b Group<'b>; 2]) -> Posed<'b> {
        let first = &self.stages[0];
        let diagonal = World(&[&first.still, &first.restless, restless[0]]).diagonal();
        let groups = [0, 1].map(|side| [restless[side], &self.stages[side].still]);
        Posed { groups, diagonal: if diagonal.is_normal() { diagonal } else { 1.0 } }
    }

    /// Also returns the first of the views.
    pub(crate) fn measure(&self) -> (Measure, Details, Views) {
        let posed = self.posed(self.stages.each_ref().map(|stage| &stage.restless));
        let worlds = posed.worlds();
        let mut views = Vec::from(VIEWS.map(|from| posed.views(from, AT_REST.0)));
        let difference: Difference = views.iter().map(|views| Difference::between(&views.pictures)).sum();
        let measure = distance::between(worlds.map(|whole| Side { sampled: whole, whole }), posed.diagonal, AT_REST.1);

        let faces = worlds[0].some_faces(posed.diagonal, DETAILED_FACES);
        let closed_gap = layers::widest_closed_gap(worlds, posed.diagonal, DETAILED_FACES);
        let details = Details { closed_gap, ..attributes::compare(&faces, worlds, posed.diagonal) };
        (Measure { psnr: difference.psnr(), ..measure }, details, views.swap_remove(0))
    }

    /// Measures up to `at_once` animations at a time.
    pub(crate) fn motion(&self, at_once: usize) -> Vec<Motion> {
        let pairs = lost::paired_clips(self.stages[0].model.document, self.stages[1].model.document);
        let pairs = Vec::from_iter(pairs.into_iter().filter_map(|(label, old, new)| Some((label, [old, new?]))));
        // What one clip leaves behind, the next may cover up. So they are played in both orders.
        let clips = || pairs.iter().map(|&(_, clips)| clips);
        let leftovers = [
            clips().fold(Default::default(), |values, clips| play(values, clips, 1.0)),
            clips().rfold(Default::default(), |values, clips| play(values, clips, MOMENTS[0])),
        ];
        crate::map_limited(&pairs, at_once, |(label, clips)| self.of_clips(label.clone(), *clips, &leftovers))
    }

    fn of_clips(&self, animation: String, clips: [&Animation; 2], leftovers: &[[Values; 2]]) -> Motion {
        let moved = |values: [Values; 2]| {
            let group = |side: usize| {
                let Stage { model, cast, .. } = &self.stages[side];
                model.group(&cast.restless, &model.pose(&values[side]), &self.space)
            };
            <[Group; 2]>::from(rayon::join(|| group(0), || group(1)))
        };
        let first = moved(play(Default::default(), clips, MOMENTS[0]));
        let posed = self.posed(first.each_ref());
        let psnr = Difference::between(&posed.views(VIEWS[0], IN_MOTION.0).pictures).psnr();
        let mut measure = Measure { psnr, ..posed.distance_in_motion() };
        let mut travels = [0f64; 2];
        for later in MOMENTS[1..].iter().map(|&ratio| moved(play(Default::default(), clips, ratio))) {
            measure = measure.worst(self.posed(later.each_ref()).distance_in_motion());
            travels = [0, 1].map(|side| travels[side].max(travel(&first[side], &later[side])));
        }
        let stands = travels[0] > LEAST_TRAVEL * posed.diagonal && travels[1] < FROZEN * travels[0];
        let frozen = stands || clips.map(pose::changes_properties) == [true, false];

        // Only a property that the second clip leaves alone can keep a value that the first resets.
        let after_others = leftovers.iter().filter(|values| values[1].outlasts(clips[1])).map(|values| {
            self.posed(moved(play(values.clone(), clips, MOMENTS[0])).each_ref()).distance_in_motion().distance
        });
        let distance_after_others = after_others.fold(0.0, f64::max);
        Motion { animation, measure, distance_after_others, frozen, ends: clips.map(|clip| clip.span().1) }
    }
}

impl Posed<'_> {
    fn worlds(&self) -> [World<'_>; 2] {
        self.groups.each_ref().map(|groups| World(groups))
    }

    fn distance_in_motion(&self) -> Measure {
        let sides = self.groups.each_ref().map(|groups| Side { sampled: World(&groups[..1]), whole: World(groups) });
        distance::between(sides, self.diagonal, IN_MOTION.1)
    }

    fn views(&self, from: DVec3, side: usize) -> Views {
        let [old, new] = self.worlds();
        let camera = Camera::new(from, old, self.diagonal, side * SUPERSAMPLING);
        Views { camera, pictures: rayon::join(|| picture::take(&camera, old), || picture::take(&camera, new)).into() }
    }
}

/// Plays a clip in each model, up to a `ratio` of the first one's time.
fn play([old, new]: [Values; 2], clips: [&Animation; 2], ratio: f32) -> [Values; 2] {
    let (start, end) = clips[0].span();
    let time = start * (1.0 - ratio) + end * ratio;
    [old.play(clips[0], time), new.play(clips[1], time)]
}

/// The furthest that a vertex moves between two poses of the same parts.
fn travel(from: &Group, to: &Group) -> f64 {
    let count: usize = from.parts.iter().map(|part| part.vertices().positions.len()).sum();
    let stride = count.div_ceil(TRAVELLING_VERTICES).max(1);
    let of_part = |(from, to): (&Part, &Part)| {
        let pairs = from.vertices().positions.iter().zip(to.vertices().positions.iter()).step_by(stride);
        let place = |part: &Part, position: [f32; 3]| part.matrix.transform_point3(widened(position));
        pairs.map(|(&a, &b)| place(from, a).distance(place(to, b))).fold(0.0, f64::max)
    };
    from.parts.iter().zip(&to.parts).map(of_part).fold(0.0, f64::max)
}
