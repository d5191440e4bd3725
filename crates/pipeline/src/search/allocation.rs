//! Finds the price of a byte at which the cheapest choices of all images and meshes meet a goal.

use gltfpack_compare::{Distortion, ImageFile, Studio};
use gltfpack_document::{Result, Texture};
use gltfpack_optimize::export::Layout;
use gltfpack_optimize::{GeometryTuning, Progress, Tunable};

use super::cost::{Cost, Prices, boundary};
use super::geometry::GeometrySearch;
use super::images::{Candidate, ImageSearch};
use crate::output::{self, Model, Output};

/// The price of a byte is searched in this range.
const BYTE_PRICES: [f64; 2] = [1e-11, 1e2];
/// The price of a byte of GPU memory is searched in this range, and rises by the factor while the textures do not fit.
const GPU_PRICES: [f64; 2] = [1.0 / 512.0, 8.0];
const GPU_PRICE_STEP: f64 = 4.0;
const MAX_ROUNDS: usize = 12;
/// Each round measures new levels of the geometry at most this often.
const MAX_GEOMETRY_PASSES: usize = 3;
/// The search ends once the error, or the size, is at least this ratio of its limit.
const CLOSE_ERROR: f64 = 0.88;
const CLOSE_SIZE: f64 = 0.96;
/// With a screen size, the surfaces that no picture shows may have this many times the error of the pictures.
const HIDDEN_ERROR_FACTOR: f64 = 3.0;
/// A limit is out of reach if a change of the price by the first factor moves the result by less than the second.
const STALL: [f64; 2] = [8.0, 1.02];

/// The limit that a search has to hold. It minimizes the other quantity.
#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// The mean squared error of the pictures is at most this.
    Error(f64),
    /// The output has at most this many bytes.
    Size(u64),
}

/// A complete output of the search, with its measured error.
pub(super) struct Outcome {
    pub(super) output: Output,
    pub(super) tuning: GeometryTuning,
    pub(super) error: f64,
}

impl Goal {
    /// Returns a result as a ratio of the limit.
    fn usage(self, bytes: f64, error: f64) -> f64 {
        match self {
            Self::Error(limit) => error / limit,
            Self::Size(limit) => bytes / limit as f64,
        }
    }

    pub(super) fn is_met_by(self, outcome: &Outcome) -> bool {
        self.usage(outcome.output.report.output_size as f64, outcome.error) <= 1.0
    }

    fn close(self) -> f64 {
        if matches!(self, Self::Error(_)) { CLOSE_ERROR } else { CLOSE_SIZE }
    }

    /// Returns whether a result at some `usage` asks for a higher price of a byte than it had.
    fn wants_fewer_bytes(self, usage: f64, aim: f64) -> bool {
        (usage > aim) == matches!(self, Self::Size(_))
    }

    /// Returns a key by which better outcomes sort first.
    fn rank(self, outcome: &Outcome) -> (bool, f64) {
        let misses = !self.is_met_by(outcome);
        let is_by_size = matches!(self, Self::Error(_)) != misses;
        (misses, if is_by_size { outcome.output.report.output_size as f64 } else { outcome.error })
    }
}

/// The state of a search, which keeps its measurements from one goal to the next.
pub(super) struct Allocation<'a> {
    model: &'a Model,
    layout: &'a Layout,
    tunable: &'a Tunable<'a>,
    studio: &'a Studio,
    images: Vec<ImageSearch<'a>>,
    geometry: GeometrySearch<'a>,
    prices: Prices,
    /// The last output had this many bytes more than predicted, mostly of JSON.
    extra_bytes: f64,
    /// The pictures of the last output had this many times the predicted error.
    error_factor: f64,
}

impl<'a> Allocation<'a> {
    pub(super) fn new(
        model: &'a Model,
        layout: &'a Layout,
        tunable: &'a Tunable<'a>,
        studio: &'a Studio,
    ) -> Result<Self> {
        let options = tunable.options();
        let keeps_small_parts = options.look.screen_size.is_none() && options.size_budget.is_none();
        let tasks = tunable.images().into_iter().map(|image| (image.memory(), image)).collect();
        // The images stay on this thread, which may have to wait for memory.
        let mut geometry = None;
        let images = rayon::in_place_scope(|scope| {
            scope.spawn(|_| geometry = Some(GeometrySearch::new(tunable, studio, keeps_small_parts)));
            tunable.run_image_tasks(tasks, |image| ImageSearch::new(image, studio))
        });
        Ok(Self {
            model,
            layout,
            tunable,
            studio,
            images: images.into_iter().collect::<Result<_>>()?,
            geometry: geometry.expect("the scope waits for its task")?,
            prices: Prices { byte: BYTE_PRICES[0], gpu_byte: 0.0, typical_error: Distortion::error_at(35.0) },
            extra_bytes: 0.0,
            error_factor: 1.0,
        })
    }

    /// Returns the best output that meets `goal`, or else the one that comes closest.
    pub(super) fn meet(&mut self, goal: Goal, progress: &dyn Progress) -> Result<Outcome> {
        let aim = (1.0 + goal.close()) / 2.0;
        let mut range = BYTE_PRICES;
        let mut best: Option<Outcome> = None;
        let mut last: Option<(f64, f64)> = None;
        if let Goal::Error(limit) = goal {
            self.prices.typical_error = limit;
        }
        for round in 1..=MAX_ROUNDS {
            progress.update("searching", 0.9 - 0.6 / round as f32);
            let prices = self.refine(goal, aim, range)?;
            let mut usage = self.usage(goal, self.chosen_cost(prices));
            let is_stalled = last.is_some_and(|(price, before)| {
                is_far(price, prices.byte, STALL[0]) && !is_far(before, usage, STALL[1])
            });
            let is_last = round == MAX_ROUNDS || is_stalled || !is_far(range[0], range[1], 1.03);
            let predicted = usage;
            // A prediction is only worth checking if it is close, or if nothing closer can be found.
            if is_last || !is_far(usage, aim, 1.0 / goal.close()) || usage < 1.0 && round > MAX_ROUNDS / 3 {
                let outcome = self.build(prices)?;
                usage = goal.usage(outcome.output.report.output_size as f64, outcome.error);
                best = best
                    .into_iter()
                    .chain([outcome])
                    .min_by(|a, b| goal.rank(a).partial_cmp(&goal.rank(b)).expect("no NaN"));
            }
            if std::env::var_os("TRACE").is_some() {
                eprintln!(
                    "round {round} price {:.3e} gpu {} predicted {predicted:.3} usage {usage:.3} geometry {:?}",
                    prices.byte,
                    prices.gpu_byte,
                    self.geometry.choose(prices, false).cost
                );
            }
            if (goal.close()..=1.0).contains(&usage)
                || is_last && (is_stalled || usage <= 1.0 || best.as_ref().is_some_and(|best| goal.is_met_by(best)))
            {
                break;
            }
            // A correction from a real output makes the earlier bounds, which were predictions, unreliable.
            if is_far(predicted, usage, 1.02) || is_last {
                range = BYTE_PRICES;
            }
            range[usize::from(!goal.wants_fewer_bytes(usage, aim))] = prices.byte;
            if last.is_none_or(|(_, before)| is_far(before, usage, STALL[1])) {
                last = Some((prices.byte, usage));
            } else {
                // The predictions promise a change that does not come, so the next step is longer than they suggest.
                let factor = libm::sqrt(STALL[0]);
                match goal.wants_fewer_bytes(usage, aim) {
                    true if range[1] == BYTE_PRICES[1] => range[0] = (range[0] * factor).min(range[1]),
                    false if range[0] == BYTE_PRICES[0] => range[1] = (range[1] / factor).max(range[0]),
                    _ => {}
                }
            }
        }
        Ok(best.expect("the last round builds an output"))
    }

    /// Moves the price to where the goal is predicted to be met, and measures the choices there. It returns the prices
    /// at which to choose among those.
    fn refine(&mut self, goal: Goal, aim: f64, range: [f64; 2]) -> Result<Prices> {
        for pass in 1..=MAX_GEOMETRY_PASSES + 1 {
            self.prices.byte = self.solve(goal, aim, range, true);
            if matches!(goal, Goal::Size(_)) {
                self.prices.typical_error =
                    self.error(self.predicted_cost(self.prices, true)).max(f64::MIN_POSITIVE.sqrt());
            }
            if pass > MAX_GEOMETRY_PASSES || !self.geometry.refine(self.prices)? {
                break;
            }
        }
        self.prices.byte = self.solve(goal, aim, range, false);
        let budget = self.tunable.options().look.gpu_memory_budget.map_or(f64::INFINITY, |bytes| bytes as f64);
        loop {
            let prices = self.prices;
            let tasks = self.images.iter_mut().map(|search| (search.image.memory(), search)).collect();
            self.tunable.run_image_tasks(tasks, |search| search.refine(prices)).into_iter().collect::<Result<()>>()?;
            let exceeds_budget = |gpu_byte: f64| self.image_cost(Prices { gpu_byte, ..prices }).gpu_memory > budget;
            if !exceeds_budget(0.0) {
                return Ok(Prices { gpu_byte: 0.0, ..prices });
            } else if !exceeds_budget(prices.gpu_byte) || prices.gpu_byte >= GPU_PRICES[1] {
                let [_, gpu_byte] = boundary([GPU_PRICES[0] / 64.0, prices.gpu_byte], exceeds_budget);
                return Ok(Prices { gpu_byte, ..prices });
            }
            self.prices.gpu_byte = (prices.gpu_byte * GPU_PRICE_STEP).max(GPU_PRICES[0]);
        }
    }

    /// Returns the price of a byte in `range` at which the predictions use `aim` of the goal's limit.
    fn solve(&self, goal: Goal, aim: f64, range: [f64; 2], guesses: bool) -> f64 {
        let usage = |byte: f64| self.usage(goal, self.predicted_cost(Prices { byte, ..self.prices }, guesses));
        // An error that the options cause cannot be bought back, so a few percent more than that has to do.
        let aim = if matches!(goal, Goal::Error(_)) { aim.max(usage(BYTE_PRICES[0]) * 1.03) } else { aim };
        let sides = boundary(range, |byte| goal.wants_fewer_bytes(usage(byte), aim));
        let byte = sides[usize::from(matches!(goal, Goal::Size(_)))];
        // A prediction that contradicts a measured end of the range is of no use.
        let is_bounded = range[0] > BYTE_PRICES[0] && range[1] < BYTE_PRICES[1];
        if is_bounded && range.iter().any(|&end| !is_far(end, byte, 1.01)) {
            (range[0] * range[1]).sqrt()
        } else {
            byte
        }
    }

    fn predicted_cost(&self, prices: Prices, guesses: bool) -> Cost {
        self.images.iter().map(|search| search.predict(prices)).sum::<Cost>()
            + self.geometry.choose(prices, guesses).cost
    }

    fn chosen_images(&self, prices: Prices) -> impl Iterator<Item = &Candidate> {
        self.images.iter().map(move |search| search.best(prices).expect("every image has been refined"))
    }

    fn image_cost(&self, prices: Prices) -> Cost {
        self.chosen_images(prices).map(|candidate| candidate.cost).sum()
    }

    fn chosen_cost(&self, prices: Prices) -> Cost {
        self.image_cost(prices) + self.geometry.choose(prices, false).cost
    }

    fn usage(&self, goal: Goal, cost: Cost) -> f64 {
        goal.usage(cost.bytes + self.extra_bytes, self.error(cost))
    }

    /// Returns the error that counts against a target: that of the pictures, unless the hidden surfaces are far worse.
    fn error(&self, Cost { distortion, .. }: Cost) -> f64 {
        (distortion.pictures * self.error_factor).max(distortion.surface / HIDDEN_ERROR_FACTOR)
    }

    /// Builds and renders the output for the cheapest choices, and corrects the predictions by it.
    fn build(&mut self, prices: Prices) -> Result<Outcome> {
        let choice = self.geometry.choose(prices, false);
        let predicted = self.image_cost(prices) + choice.cost;
        let tuning = self.geometry.tuning(&choice);
        let geometry = self.tunable.geometry(&tuning)?;
        let images = Vec::from_iter(self.chosen_images(prices).map(|candidate| candidate.image.clone()));
        let file = |texture: &Texture| {
            let index = self.tunable.image_of(texture)?;
            Some(ImageFile { bytes: images[index].file().clone(), is_flipped: self.images[index].image.is_flipped() })
        };
        // At close range the probes have measured each image at its own finest level, which one picture size cannot do.
        let pictures = match self.tunable.options().look.screen_size {
            Some(_) => self.studio.measure(geometry.document(), file).distortion.pictures,
            None => {
                self.studio.measure(geometry.document(), |_| None).distortion.pictures
                    + self.image_cost(prices).distortion.pictures
            }
        };
        let (levels, report) = self.tunable.finish(geometry, images, &())?;
        let output = output::export(self.model, levels, self.layout, self.tunable.options(), report)?;

        self.extra_bytes = output.report.output_size as f64 - predicted.bytes;
        self.error_factor = Some(pictures / predicted.distortion.pictures).filter(|it| it.is_normal()).unwrap_or(1.0);
        let error = pictures.max(predicted.distortion.surface / HIDDEN_ERROR_FACTOR);
        Ok(Outcome { output, tuning, error })
    }
}

/// Returns whether one of two positive numbers is more than `factor` times the other.
fn is_far(a: f64, b: f64, factor: f64) -> bool {
    a > b * factor || b > a * factor
}
