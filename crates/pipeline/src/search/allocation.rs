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
/// The price of the whole GPU memory budget is searched in this range, whose end is above any error of 8-bit pictures. It
/// rises by the factor while the textures do not fit.
const GPU_BUDGET_PRICES: [f64; 2] = [1e-2, 1e9];
const GPU_PRICE_STEP: f64 = 4.0;
/// A byte of GPU memory that costs less than this ratio of a downloaded byte changes no choice.
const MIN_GPU_PRICE_RATIO: f64 = 1.0 / 512.0;
/// Above this PSNR, errors are too small to count as concentrated anywhere.
const MAX_TYPICAL_PSNR: f64 = 50.0;
const MAX_ROUNDS: usize = 12;
/// Until a price on each side of the goal is known, the price changes by at least these factors from round to round.
const MIN_STEPS: [f64; 7] = [1.05, 1.15, 1.5, 4.0, 10.0, 100.0, f64::INFINITY];
/// If prices this close are on both sides of the goal, the result jumps between them.
const MIN_BRACKET: f64 = 1.08;
/// Choices that were measured at one price are near the best at prices within this factor of it.
const MAX_SETTLING: f64 = 1.6;
/// A prediction keeps this far within its limit, since the real output differs a little.
const SAFE_USAGE: f64 = 0.99;
/// Each round measures new levels of the geometry at most this often.
const MAX_GEOMETRY_PASSES: usize = 3;
/// The search ends once the error, or the size, is at least this ratio of its limit.
const CLOSE_ERROR: f64 = 0.88;
const CLOSE_SIZE: f64 = 0.96;
/// With a screen size, the surfaces that no picture shows may have this many times the error of the pictures.
const HIDDEN_ERROR_FACTOR: f64 = 3.0;
/// A limit is out of reach if a long step of the price moves the result by less than this factor. The step has to be long
/// enough to change the size of an image, since a lossless codec has no other way to follow the price.
const MIN_PROGRESS: f64 = 1.01;
const LONG_STEP: f64 = 30.0;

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

    fn usage_by(self, outcome: &Outcome) -> f64 {
        self.usage(outcome.output.report.output_size as f64, outcome.error)
    }

    pub(super) fn is_met_by(self, outcome: &Outcome) -> bool {
        self.usage_by(outcome) <= 1.0
    }

    fn close(self) -> f64 {
        if matches!(self, Self::Error(_)) { CLOSE_ERROR } else { CLOSE_SIZE }
    }

    fn aim(self) -> f64 {
        (1.0 + self.close()) / 2.0
    }

    /// Returns whether a result at some `usage` asks for a higher price of a byte than it had.
    fn wants_fewer_bytes(self, usage: f64) -> bool {
        (usage > self.aim()) == matches!(self, Self::Size(_))
    }
}

/// Returns a key by which usages sort from the best: those within the limit, and then by their distance from it.
fn rank(usage: f64) -> (bool, u64) {
    (usage > 1.0, (usage - 1.0).abs().to_bits())
}

/// One price that has been tried.
#[derive(Clone, Copy)]
struct Round {
    prices: Prices,
    /// These are the costs of the cheapest measured choices, added up.
    cost: Cost,
    /// This is the usage of the limit by the real output, if that has been built.
    measured_usage: Option<f64>,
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
        // No picture shows a morph target, just as none shows a small part at close range.
        let is_morphed = tunable.reference().primitives().any(|primitive| !primitive.geometry.targets.is_empty());
        let keeps_small_parts =
            (studio.screen_size().is_none() || is_morphed) && tunable.options().size_budget.is_none();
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
        if let Goal::Error(limit) = goal {
            self.prices.typical_error = limit;
        }
        let mut rounds: Vec<Round> = Vec::new();
        let mut best: Option<Outcome> = None;
        let mut range = BYTE_PRICES;
        loop {
            progress.update("searching", 0.9 - 0.6 / (rounds.len() + 1) as f32);
            let prices = self.refine(goal, range)?;
            let prices = self.settle(goal, prices).unwrap_or(prices);
            // New candidates may be cheaper at the prices of earlier rounds too.
            for round in &mut rounds {
                let cost = self.chosen_cost(round.prices);
                if cost.bytes != round.cost.bytes {
                    *round = Round { cost, measured_usage: None, ..*round };
                }
            }
            let mut round = Round { prices, cost: self.chosen_cost(prices), measured_usage: None };
            // A prediction is only worth checking if it is close.
            if !is_far(self.usage(goal, round.cost), goal.aim(), 1.0 / goal.close()) {
                round.measured_usage = Some(self.check(goal, prices, &mut best)?);
            }
            rounds.push(round);
            if round.measured_usage.is_some_and(|usage| (goal.close()..=1.0).contains(&usage)) {
                break;
            }
            let mut next = self.next_range(goal, &rounds);
            // Where the predictions lead no further, the best of them is checked. Its correction may reopen the search.
            while next.is_none()
                && let Some(round) = self.best_round(goal, &mut rounds).filter(|round| round.measured_usage.is_none())
            {
                round.measured_usage = Some(self.check(goal, round.prices, &mut best)?);
                next = self.next_range(goal, &rounds);
            }
            let Some(next) = next else { break };
            range = next;
        }
        Ok(best.expect("the best round has been checked"))
    }

    /// Returns prices near `prices` at which the choices that have been measured already come close to the goal.
    fn settle(&self, goal: Goal, prices: Prices) -> Option<Prices> {
        let usage = |byte: f64| self.usage(goal, self.chosen_cost(Prices { byte, ..prices }));
        let range = [prices.byte / MAX_SETTLING, prices.byte * MAX_SETTLING];
        let sides = boundary(range, |byte| (usage(byte) <= SAFE_USAGE) == matches!(goal, Goal::Error(_)));
        let settled = Prices { byte: sides[usize::from(matches!(goal, Goal::Size(_)))], ..prices };
        let fits_gpu = self.image_cost(settled).gpu_memory <= self.gpu_memory_budget();
        (fits_gpu && (goal.close()..=SAFE_USAGE).contains(&usage(settled.byte))).then_some(settled)
    }

    fn gpu_memory_budget(&self) -> f64 {
        self.tunable.options().look.gpu_memory_budget.map_or(f64::INFINITY, |bytes| bytes.max(1) as f64)
    }

    /// Builds the output for `prices`, keeps it if it is the `best` so far, and returns its usage of the goal's limit.
    fn check(&mut self, goal: Goal, prices: Prices, best: &mut Option<Outcome>) -> Result<f64> {
        let outcome = self.build(prices)?;
        let usage = goal.usage_by(&outcome);
        let key = |outcome: &Outcome| {
            let texture_memory = outcome.output.report.gpu_memory.unwrap_or_default().images;
            (texture_memory as f64 > self.gpu_memory_budget(), rank(goal.usage_by(outcome)))
        };
        if best.as_ref().is_none_or(|best| key(&outcome) <= key(best)) {
            *best = Some(outcome);
        }
        Ok(usage)
    }

    fn usage_in(&self, goal: Goal, round: &Round) -> f64 {
        round.measured_usage.unwrap_or_else(|| self.usage(goal, round.cost))
    }

    fn best_round<'r>(&self, goal: Goal, rounds: &'r mut [Round]) -> Option<&'r mut Round> {
        // Of rounds with the same error, the last one has gone furthest in saving bytes.
        rounds.iter_mut().rev().min_by_key(|round| rank(self.usage_in(goal, round)))
    }

    /// Returns the range for the next price of a byte, or `None` if no price can come closer to the goal.
    fn next_range(&self, goal: Goal, rounds: &[Round]) -> Option<[f64; 2]> {
        let on_side = |is_low: bool| {
            let is_on_side = move |round: &&Round| goal.wants_fewer_bytes(self.usage_in(goal, round)) == is_low;
            rounds.iter().filter(is_on_side).map(|round| round.prices.byte)
        };
        let [low, high] = [on_side(true).reduce(f64::max), on_side(false).reduce(f64::min)];
        if let Some((low, high)) = low.zip(high) {
            // Each round takes at least a fifth off the bracket, however wrong the predictions are.
            let margin = libm::pow(high / low, 0.2);
            return (high > low * MIN_BRACKET && rounds.len() < MAX_ROUNDS).then_some([low * margin, high / margin]);
        }
        // While the goal stays on one side, the steps have to grow. A long one that changes nothing shows it out of reach.
        let step = *MIN_STEPS.get(rounds.len() - 1)?;
        let is_stalled = matches!(rounds, [.., a, b] if is_far(a.prices.byte, b.prices.byte, LONG_STEP)
            && !is_far(self.usage(goal, a.cost), self.usage(goal, b.cost), MIN_PROGRESS));
        let [min, max] = BYTE_PRICES;
        let range = [low.map_or(min, |low| (low * step).min(max)), high.map_or(max, |high| (high / step).max(min))];
        let is_at_end = low.is_some_and(|low| low >= max) || high.is_some_and(|high| high <= min);
        // A missed size budget fails the model, so it is given up only at the highest price.
        let must_go_on = matches!(goal, Goal::Size(_)) && low.is_some();
        (!is_at_end && (must_go_on || !is_stalled)).then_some(range)
    }

    /// Moves the price to where the goal is predicted to be met, and measures the choices there. It returns the prices
    /// at which to choose among those.
    fn refine(&mut self, goal: Goal, range: [f64; 2]) -> Result<Prices> {
        for pass in 1..=MAX_GEOMETRY_PASSES + 1 {
            self.prices.byte = self.solve(goal, range, true);
            if matches!(goal, Goal::Size(_)) {
                self.prices.typical_error =
                    self.error(self.predicted_cost(self.prices, true)).max(Distortion::error_at(MAX_TYPICAL_PSNR));
            }
            if pass > MAX_GEOMETRY_PASSES || !self.geometry.refine(self.prices)? {
                break;
            }
        }
        self.prices.byte = self.solve(goal, range, false);
        let budget = self.gpu_memory_budget();
        loop {
            let prices = self.prices;
            let tasks = self.images.iter_mut().map(|search| (search.image.memory(), search)).collect();
            self.tunable.run_image_tasks(tasks, |search| search.refine(prices)).into_iter().collect::<Result<()>>()?;
            let exceeds_budget = |gpu_byte: f64| self.image_cost(Prices { gpu_byte, ..prices }).gpu_memory > budget;
            if !exceeds_budget(0.0) {
                return Ok(Prices { gpu_byte: 0.0, ..prices });
            } else if !exceeds_budget(prices.gpu_byte) || prices.gpu_byte * budget >= GPU_BUDGET_PRICES[1] {
                let [_, gpu_byte] = boundary([prices.gpu_byte / 256.0, prices.gpu_byte], exceeds_budget);
                return Ok(Prices { gpu_byte, ..prices });
            }
            let lowest = (MIN_GPU_PRICE_RATIO * prices.byte).max(GPU_BUDGET_PRICES[0] / budget);
            self.prices.gpu_byte = (prices.gpu_byte * GPU_PRICE_STEP).max(lowest);
        }
    }

    /// Returns the price of a byte in `range` at which the predictions come closest to the goal.
    fn solve(&self, goal: Goal, range: [f64; 2], guesses: bool) -> f64 {
        let usage = |byte: f64| self.usage(goal, self.predicted_cost(Prices { byte, ..self.prices }, guesses));
        // An error that the options cause cannot be bought back, so a few percent more than that has to do.
        let floor = if matches!(goal, Goal::Error(_)) { usage(BYTE_PRICES[0]) * 1.03 } else { 0.0 };
        let sides = boundary(range, |byte| usage(byte) <= floor || goal.wants_fewer_bytes(usage(byte)));
        sides[usize::from(matches!(goal, Goal::Size(_)))]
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
        let pictures = match self.studio.screen_size() {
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
