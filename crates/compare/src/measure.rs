//! One scene of two models, at rest and in motion.

use glam::{DMat4, Vec3};
use gltfpack_document::{Animation, Result};
use gltfpack_texture::Pixels;
use rayon::prelude::*;

use crate::distance::{self, Side};
use crate::model::{Cast, Model};
use crate::picture::{self, Difference, SUPERSAMPLING};
use crate::raster::Camera;
use crate::shape::Part;
use crate::tree::Tree;
use crate::{Measure, Motion, lost, pose};

/// About the corners of a tetrahedron, so that every face turns to one of them. None is along an axis.
const VIEWS: [Vec3; 4] =
    [Vec3::new(0.55, 0.4, 0.9), Vec3::new(-0.7, 0.75, -0.8), Vec3::new(-0.95, -0.55, 0.5), Vec3::new(0.8, -0.6, -0.65)];
/// The side of a picture, and the places at which a surface is measured.
const AT_REST: (usize, usize) = (256, 20_000);
const IN_MOTION: (usize, usize) = (96, 2_000);
/// As shares of an animation. But for its ends they are uneven, to miss keys and the periods of cycles.
const MOMENTS: [f32; 6] = [0.383, 0.131, 0.659, 0.917, 0.0, 1.0];
/// An animation that moves no vertex by this share of the diagonal cannot be told from a frozen one.
const LEAST_TRAVEL: f32 = 1e-3;
/// Below this share of its travel, an animation is frozen.
const FROZEN: f32 = 0.25;
/// The animations of larger scenes are measured one after another, to bound the memory.
const SMALL_SCENE: u64 = 200_000;

/// Some of the parts of a model in one pose.
struct Group<'a> {
    parts: Vec<Part<'a>>,
    tree: Tree,
}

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

impl<'a> Group<'a> {
    fn new(parts: Vec<Part<'a>>) -> Self {
        Self { tree: Tree::new(&parts), parts }
    }

    /// How far a vertex is from its place in `other`, which has the same parts.
    fn travel(&self, other: &Self) -> f32 {
        let pairs = self.parts.iter().zip(&other.parts).flat_map(|(a, b)| a.positions.iter().zip(&b.positions));
        pairs.map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
    }
}

impl<'a> Rest<'a> {
    pub(crate) fn new([old, new]: [&'a Model<'a>; 2], scene: usize) -> Result<Self> {
        let (old_cast, new_cast) = (old.cast(scene)?, new.cast(scene)?);
        let space = old.space(&old_cast, &old.pose(None));
        let stage = |model: &'a Model<'a>, cast: Cast| {
            let pose = model.pose(None);
            let [still, restless] =
                [&cast.still, &cast.restless].map(|all| Group::new(model.parts(all, &pose, &space)));
            Stage { model, cast, still, restless }
        };
        Ok(Self { stages: rayon::join(|| stage(old, old_cast), || stage(new, new_cast)).into(), space })
    }

    /// In the units of the world.
    pub(crate) fn diagonal(&self) -> f64 {
        let Stage { still, restless, .. } = &self.stages[0];
        f64::from(Tree::diagonal(&[&still.tree, &restless.tree])) / self.space.x_axis.x
    }

    /// What distances are shares of, while the first model's restless parts are `moved`.
    fn size(&self, moved: &Group) -> f32 {
        let Stage { still, restless, .. } = &self.stages[0];
        Some(Tree::diagonal(&[&still.tree, &restless.tree, &moved.tree])).filter(|size| size.is_normal()).unwrap_or(1.0)
    }

    /// Also returns the first of the views.
    pub(crate) fn measure(&self) -> (Measure, Views) {
        let groups = self.stages.each_ref().map(|stage| &stage.restless);
        let mut views = Vec::from(VIEWS.map(|from| self.views(groups, from, AT_REST.0)));
        let difference: Difference = views.iter().map(|views| Difference::between(&views.pictures)).sum();
        let measure = self.distance(groups, &self.all_parts(groups), AT_REST.1);
        (Measure { psnr: difference.psnr(), ..measure }, views.swap_remove(0))
    }

    pub(crate) fn motion(&self) -> Vec<Motion> {
        let pairs = lost::paired_clips(self.stages[0].model.document, self.stages[1].model.document);
        let at_once = if self.stages[0].cast.drawn < SMALL_SCENE { 1 } else { usize::MAX };
        let pairs = pairs.into_par_iter().with_min_len(at_once);
        pairs.filter_map(|(label, old, new)| Some(self.of_clips(label, [old, new?]))).collect()
    }

    fn of_clips(&self, animation: String, clips: [&Animation; 2]) -> Motion {
        let (start, end) = clips[0].span();
        let posed = |share: f32| {
            [0, 1].map(|side| {
                let Stage { model, cast, .. } = &self.stages[side];
                let pose = model.pose(Some((clips[side], start * (1.0 - share) + end * share)));
                Group::new(model.parts(&cast.restless, &pose, &self.space))
            })
        };
        let distance =
            |groups: [&Group; 2]| self.distance(groups, &groups.map(|group| group.parts.iter().collect()), IN_MOTION.1);
        let first = posed(MOMENTS[0]);
        let psnr = Difference::between(&self.views(first.each_ref(), VIEWS[0], IN_MOTION.0).pictures).psnr();
        let (mut measure, mut travel) = (Measure { psnr, ..distance(first.each_ref()) }, [0f32; 2]);
        for later in MOMENTS[1..].iter().map(|&share| posed(share)) {
            measure = measure.worst(distance(later.each_ref()));
            travel = [0, 1].map(|side| travel[side].max(later[side].travel(&first[side])));
        }
        let stands = travel[0] > LEAST_TRAVEL * self.size(&first[0]) && travel[1] < FROZEN * travel[0];
        let frozen = stands || clips.map(pose::changes_properties) == [true, false];
        Motion { animation, measure, frozen, ends: clips.map(|clip| clip.span().1) }
    }

    fn all_parts<'b>(&'b self, restless: [&'b Group<'b>; 2]) -> [Vec<&'b Part<'b>>; 2] {
        [0, 1].map(|side| self.stages[side].still.parts.iter().chain(&restless[side].parts).collect())
    }

    fn distance(&self, restless: [&Group; 2], from: &[Vec<&Part>; 2], count: usize) -> Measure {
        let side = |at: usize| Side { parts: &from[at], trees: [&restless[at].tree, &self.stages[at].still.tree] };
        distance::between([side(0), side(1)], self.size(restless[0]), count)
    }

    fn views(&self, restless: [&Group; 2], from: Vec3, side: usize) -> Views {
        let [old, new] = self.all_parts(restless);
        let camera = Camera::new(from, &old, self.size(restless[0]), side * SUPERSAMPLING);
        Views { camera, pictures: rayon::join(|| picture::take(&camera, &old), || picture::take(&camera, &new)).into() }
    }
}
