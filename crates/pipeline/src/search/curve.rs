//! The rate-distortion curves of one setting of the geometry, from a few measured levels.

use gltfpack_compare::Distortion;

use super::cost::Cost;

/// What a level of a setting does to one group of meshes, against level 0.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    /// The bytes are multiplied by this.
    pub(super) bytes: f64,
    /// This distortion is added.
    pub(super) distortion: Distortion,
}

impl Effect {
    pub(super) fn none() -> Self {
        Self { bytes: 1.0, distortion: Distortion::default() }
    }

    /// Returns `cost` with this effect.
    pub(super) fn on(self, cost: Cost) -> Cost {
        Cost { bytes: cost.bytes * self.bytes, distortion: cost.distortion + self.distortion, ..cost }
    }
}

/// The effects of a setting on each group. Level 0 is the finest, and each further one doubles a step or a tolerance.
pub(super) struct Curves {
    /// The error is expected to grow by this factor from one level to the next.
    growth: f64,
    /// The levels that can be chosen, in rising order.
    levels: Vec<f64>,
    /// Each measured level in rising order, with its effect on each group.
    measured: Vec<(f64, Vec<Effect>)>,
    /// For each group, these are the interpolated effects of `levels`.
    effects: Vec<Vec<Effect>>,
}

impl Curves {
    /// A level counts as known within this distance of a measured one.
    const REACH: f64 = 1.0;

    /// Creates curves whose levels go up to `coarsest` in steps of `spacing`.
    pub(super) fn new(coarsest: f64, spacing: f64, growth: f64) -> Self {
        let levels = (0..=(coarsest / spacing) as u32).map(|index| f64::from(index) * spacing).collect();
        Self { growth, levels, measured: Vec::new(), effects: Vec::new() }
    }

    /// Returns whether there is any level to choose.
    pub(super) fn is_open(&self) -> bool {
        self.levels.len() > 1
    }

    /// Returns the level that can be chosen and is nearest to `level`, other than 0.
    pub(super) fn nearest(&self, level: f64) -> f64 {
        level.round().min(self.levels[self.levels.len() - 1].floor()).max(1.0)
    }

    pub(super) fn is_known(&self, level: f64) -> bool {
        level == 0.0 || self.measured.iter().any(|(measured, _)| (measured - level).abs() <= Self::REACH)
    }

    pub(super) fn add(&mut self, level: f64, effects: Vec<Effect>) {
        let groups = 0..effects.len();
        self.measured.insert(self.measured.partition_point(|(other, _)| *other < level), (level, effects));
        self.effects =
            groups.map(|group| self.levels.iter().map(|&level| self.interpolate(group, level)).collect()).collect();
    }

    /// Returns each level with its effect on a group. Unless `guesses` is set, only the known levels are included.
    pub(super) fn choices(&self, group: usize, guesses: bool) -> impl Iterator<Item = (f64, Effect)> {
        let effects = self.effects.get(group).into_iter().flatten().copied();
        let coarser =
            self.levels.iter().copied().zip(effects).skip(1).filter(move |&(level, _)| guesses || self.is_known(level));
        [(0.0, Effect::none())].into_iter().chain(coarser)
    }

    /// Both the bytes and the error are close to exponential in the level.
    pub(super) fn interpolate(&self, group: usize, level: f64) -> Effect {
        if level == 0.0 || self.measured.is_empty() {
            return Effect::none();
        }
        let upper = self.measured.partition_point(|(measured, _)| *measured < level).min(self.measured.len() - 1);
        let point = |index: usize| (self.measured[index].0, self.measured[index].1[group]);
        let (high_level, high) = point(upper);
        let (low_level, low) = upper.checked_sub(1).map_or((0.0, Effect::none()), point);
        let towards_low = (high_level - level) / (high_level - low_level);
        let error_ratio = low.distortion.weighted / high.distortion.weighted;
        let error_factor = match towards_low > 0.0 && error_ratio.is_normal() {
            true => libm::pow(error_ratio, towards_low),
            false => libm::pow(self.growth, level - high_level),
        };
        Effect {
            bytes: high.bytes * libm::pow(low.bytes / high.bytes, towards_low),
            distortion: high.distortion * error_factor,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_between_and_beyond_the_measured_ones_are_exponential() {
        let effect = |bytes, error| vec![Effect { bytes, distortion: Distortion::unmeasured(error) }];
        let mut curves = Curves::new(8.0, 1.0, 4.0);
        curves.add(4.0, effect(0.125, 18.0));
        curves.add(2.0, effect(0.5, 2.0));
        for (level, bytes, error) in [(1.0, 0.5f64.sqrt(), 0.5), (3.0, 0.25, 6.0), (5.0, 0.0625, 72.0)] {
            let effect = curves.interpolate(0, level);
            assert!((effect.bytes - bytes).abs() + (effect.distortion.weighted - error).abs() < 1e-9, "{level}");
        }
        assert_eq!(curves.choices(0, false).last().unwrap().0, 5.0);
    }
}
