//! Chooses the precision and the triangle count of each mesh.
//!
//! Each setting is measured by itself, at a few levels, against geometry that has every other setting at its finest. One
//! rendering measures all meshes at once, since each pixel's error goes to the mesh that it shows.

use gltfpack_compare::{Distortion, Studio};
use gltfpack_document::Result;
use gltfpack_optimize::{Freedom, GeometryTuning, MeshGroups, Tunable};
use rayon::prelude::*;

use super::cost::{Cost, Prices};
use super::curve::{Curves, Effect};
use super::settings::{Levels, Scale, Setting};

/// With more meshes than this, several are tuned alike. Each would show in too few pixels to be measured.
const MAX_GROUPS: usize = 128;
/// Levels are measured at the same time while they have at most this many triangles together.
const MAX_TRIANGLES_AT_ONCE: usize = 2 << 20;
/// A level is measured if the groups that want it have this ratio of the geometry's bytes.
const MIN_INTEREST: f64 = 0.1;
/// Precision leaves at least this ratio of a mesh's bytes, since its indices stay.
const MIN_PRECISION_RATIO: f64 = 0.1;
/// Errors of geometry count this many times. They gather along silhouettes and in highlights, which sparse pixels miss.
const GEOMETRY_WEIGHT: f64 = 2.0;
/// No picture is taken in motion. Doubling the tolerance of keyframes is taken to add this error, which is about what a
/// drift of a third of a pixel in a picture of 1024 adds.
const KEYFRAME_ERROR: f64 = 1.0;

/// The state of the search for the geometry.
pub(super) struct GeometrySearch<'a> {
    tunable: &'a Tunable<'a>,
    studio: &'a Studio,
    scale: Scale<'a>,
    freedom: Freedom,
    groups: MeshGroups,
    /// The costs of each group, and of the animations, with every setting at level 0.
    finest: Measurement,
    /// These are indexed by [`Setting`].
    curves: Vec<Curves>,
}

#[derive(Default)]
struct Measurement {
    groups: Vec<Cost>,
    animation_bytes: f64,
}

/// The level of each setting for each group, with the costs that the curves predict.
pub(super) struct Choice {
    levels: Vec<Levels>,
    pub(super) cost: Cost,
}

impl<'a> GeometrySearch<'a> {
    /// Measures the finest geometry, and one or two likely levels of each setting.
    pub(super) fn new(tunable: &'a Tunable<'a>, studio: &'a Studio, keeps_small_parts: bool) -> Result<Self> {
        let scale = Scale::new(studio, keeps_small_parts);
        let freedom = tunable.freedom();
        let (curves, first): (Vec<_>, Vec<_>) =
            Setting::ALL.into_iter().map(|setting| scale.curves(setting, freedom)).unzip();
        let groups = tunable.mesh_groups(MAX_GROUPS);
        let mut search = Self { tunable, studio, scale, freedom, groups, finest: Measurement::default(), curves };
        search.finest = search.measure(Setting::Positions, 0.0)?;
        let levels = Setting::ALL
            .into_iter()
            .zip(first)
            .flat_map(|(setting, levels)| levels.into_iter().map(move |level| (setting, level)));
        search.add_levels(levels.collect())?;
        Ok(search)
    }

    pub(super) fn tuning(&self, choice: &Choice) -> GeometryTuning {
        self.scale.tuning(&choice.levels, &self.groups, self.freedom)
    }

    /// Measures the levels that would be chosen at `prices` but are only guessed. Returns whether there were any.
    pub(super) fn refine(&mut self, prices: Prices) -> Result<bool> {
        let levels = self.choose(prices, true).levels;
        let total: f64 = self.finest.groups.iter().map(|cost| cost.bytes).sum();
        let most_wanted = |setting: Setting| {
            let curves = &self.curves[setting as usize];
            let bytes = self.finest.groups.iter().map(|cost| cost.bytes).chain([0.0]);
            let mut wishes = Vec::from_iter(levels.iter().map(|levels| levels[setting as usize]).zip(bytes));
            wishes.retain(|&(level, _)| !curves.is_known(level));
            wishes.sort_by(|a, b| a.0.total_cmp(&b.0));
            let interest: f64 = wishes.iter().map(|(_, bytes)| bytes).sum();
            let mut passed = 0.0;
            let (median, _) = wishes.into_iter().find(|(_, bytes)| {
                passed += bytes;
                passed >= interest / 2.0
            })?;
            (setting == Setting::Keyframes || interest >= MIN_INTEREST * total)
                .then(|| (setting, curves.nearest(median)))
        };
        let wanted = Vec::from_iter(Setting::ALL.into_iter().filter_map(most_wanted));
        let has_new_levels = !wanted.is_empty();
        self.add_levels(wanted).map(|()| has_new_levels)
    }

    fn add_levels(&mut self, levels: Vec<(Setting, f64)>) -> Result<()> {
        let triangles: usize = self.tunable.reference().meshes.iter().map(|mesh| mesh.triangle_count()).sum();
        for levels in levels.chunks((MAX_TRIANGLES_AT_ONCE / triangles.max(1)).max(1)) {
            let measure =
                |&(setting, level): &(Setting, f64)| Ok(self.effects(setting, level, &self.measure(setting, level)?));
            let effects: Vec<Result<_>> = levels.par_iter().with_max_len(1).map(measure).collect();
            for (&(setting, level), effects) in levels.iter().zip(effects) {
                self.curves[setting as usize].add(level, effects?);
            }
        }
        Ok(())
    }

    /// Builds and renders the geometry with one setting at `level`, and all others at their finest.
    fn measure(&self, setting: Setting, level: f64) -> Result<Measurement> {
        let mut levels = Levels::default();
        levels[setting as usize] = level;
        let tuning = self.scale.tuning(&vec![levels; self.groups.count.max(1)], &self.groups, self.freedom);
        let geometry = self.tunable.geometry(&tuning)?;
        let has_animations = setting == Setting::Keyframes || level == 0.0;
        let animation_bytes = if has_animations { self.tunable.animation_size(&geometry) as f64 } else { 0.0 };
        if setting == Setting::Keyframes {
            return Ok(Measurement { groups: Vec::new(), animation_bytes });
        }
        let (sizes, look) = rayon::join(
            || self.tunable.mesh_sizes(&geometry, &self.groups),
            || self.studio.measure(geometry.document(), |_| None),
        );
        let mut groups = Vec::from_iter(sizes.into_iter().map(|bytes| Cost { bytes: bytes as f64, ..Cost::default() }));
        for (&group, distortion) in self.groups.of_mesh.iter().zip(look.by_mesh) {
            groups[group].distortion = groups[group].distortion + distortion;
        }
        Ok(Measurement { groups, animation_bytes })
    }

    fn effects(&self, setting: Setting, level: f64, measured: &Measurement) -> Vec<Effect> {
        let ratio = |bytes: f64, finest: f64| (bytes + 1.0) / (finest + 1.0);
        if setting == Setting::Keyframes {
            let distortion = Distortion::unmeasured(KEYFRAME_ERROR * libm::exp2(2.0 * (level - 1.0)));
            return vec![Effect { bytes: ratio(measured.animation_bytes, self.finest.animation_bytes), distortion }];
        }
        let effect = |(cost, finest): (&Cost, &Cost)| Effect {
            bytes: ratio(cost.bytes, finest.bytes),
            distortion: cost.distortion.zip_with(finest.distortion, |error, finest| (error - finest).max(0.0)),
        };
        let mut effects = Vec::from_iter(measured.groups.iter().zip(&self.finest.groups).map(effect));
        // A mesh that the pictures show little or nothing of is taken to suffer like the others, by its area. One
        // without any area, such as a mesh that no node draws, counts as an average one.
        let total: f64 = effects.iter().map(|effect| effect.distortion.weighted).sum();
        let areas = self.studio.mesh_areas();
        for (&group, &area) in self.groups.of_mesh.iter().zip(areas) {
            let area = if area > 0.0 { area } else { (areas.len() as f64).recip() };
            effects[group].distortion.weighted += Studio::HIDDEN_WEIGHT * area * total;
        }
        effects.iter_mut().for_each(|effect| effect.distortion.weighted *= GEOMETRY_WEIGHT);
        effects
    }

    /// Returns the cheapest levels at `prices`. Unless `guesses` is set, they are all close to measured ones.
    pub(super) fn choose(&self, prices: Prices, guesses: bool) -> Choice {
        let curves = |setting: Setting| &self.curves[setting as usize];
        let at_position_level = |(level, _): (f64, Effect)| {
            let of_group = |group: usize| self.choose_for(group, level, prices, guesses);
            let (levels, costs): (Vec<Levels>, Vec<Cost>) = (0..self.groups.count).map(of_group).unzip();
            Choice { levels, cost: costs.into_iter().sum() }
        };
        let choices = curves(Setting::Positions).choices(0, guesses).map(at_position_level);
        let mut choice = prices.cheapest(choices, |choice| choice.cost).expect("level 0 can always be chosen");

        let cost =
            |&(_, effect): &(f64, Effect)| effect.on(Cost { bytes: self.finest.animation_bytes, ..Cost::default() });
        let keyframes = prices
            .cheapest(curves(Setting::Keyframes).choices(0, guesses), cost)
            .expect("level 0 can always be chosen");
        choice.levels.resize(self.groups.count.max(1), Levels::default());
        choice.levels[0][Setting::Keyframes as usize] = keyframes.0;
        Choice { cost: choice.cost + cost(&keyframes), ..choice }
    }

    /// Chooses the levels of one group. Fewer vertices make precision cheaper, so it is chosen for each triangle count.
    fn choose_for(&self, group: usize, position_level: f64, prices: Prices, guesses: bool) -> (Levels, Cost) {
        let positions = self.curves[Setting::Positions as usize].interpolate(group, position_level);
        let with_triangles = |(triangle_level, triangles): (f64, Effect)| {
            let simplified = triangles.on(self.finest.groups[group]);
            let mut levels = Levels::default();
            levels[Setting::Positions as usize] = position_level;
            levels[Setting::Triangles as usize] = triangle_level;
            let mut precision = positions;
            for setting in Setting::ATTRIBUTES {
                let choices = self.curves[setting as usize].choices(group, guesses);
                let (level, effect) = prices
                    .cheapest(choices, |(_, effect)| effect.on(simplified))
                    .expect("level 0 can always be chosen");
                levels[setting as usize] = level;
                precision.bytes = (precision.bytes + effect.bytes - 1.0).max(MIN_PRECISION_RATIO);
                precision.distortion = precision.distortion + effect.distortion;
            }
            (levels, precision.on(simplified))
        };
        let choices = self.curves[Setting::Triangles as usize].choices(group, guesses).map(with_triangles);
        prices.cheapest(choices, |&(_, cost)| cost).expect("level 0 can always be chosen")
    }
}
