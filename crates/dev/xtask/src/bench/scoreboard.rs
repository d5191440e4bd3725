//! Times functions of ours against the peer's, and collects a row of a table for each.

use super::measure::{Pair, mean_ratio, time_both};
use super::table;

/// The rows of one table.
pub(crate) struct Scoreboard {
    repeat: usize,
    rows: Vec<[String; 5]>,
}

/// Named quality metrics, for which lower is better.
pub(crate) type Metrics = Vec<(&'static str, Pair)>;

impl Scoreboard {
    pub(crate) fn new(repeat: usize) -> Self {
        Self { repeat, rows: Vec::new() }
    }

    /// Only times a function. Use it where tests assert equal results, or where a result cannot be better or worse.
    pub(crate) fn time<T, A, B>(
        &mut self,
        name: &str,
        models: &[Vec<T>],
        ours: impl Fn(&T) -> A,
        peer: impl Fn(&T) -> B,
    ) {
        self.time_and_score(name, models, ours, peer, |_, _, _| Vec::new());
    }

    /// Times a function and scores its results.
    ///
    /// Times are summed over all inputs. Metrics are summed per model, and the models' ratios are averaged.
    pub(crate) fn time_and_score<T, A, B>(
        &mut self,
        name: &str,
        models: &[Vec<T>],
        ours: impl Fn(&T) -> A,
        peer: impl Fn(&T) -> B,
        metrics: impl Fn(&T, A, B) -> Metrics,
    ) {
        // A round covers all the inputs, because the branch predictor would memorize a small one.
        let inputs = || models.iter().flatten();
        let time = time_both(
            self.repeat,
            || inputs().for_each(|input| drop(std::hint::black_box(ours(input)))),
            || inputs().for_each(|input| drop(std::hint::black_box(peer(input)))),
        );
        let add = |sum: Metrics, next: Metrics| {
            sum.iter().zip(next).map(|(a, b)| (a.0, [a.1, b.1].into_iter().sum())).collect()
        };
        let of_model =
            |inputs: &Vec<T>| inputs.iter().map(|input| metrics(input, ours(input), peer(input))).reduce(add);
        let sums: Vec<Metrics> = models.iter().filter_map(of_model).collect();
        let describe = |(at, (label, _)): (usize, &(&str, Pair))| {
            let pairs = || sums.iter().map(|metrics| metrics[at].1);
            let worst = pairs().map(Pair::ratio).filter(|ratio| ratio.is_finite()).fold(f64::NAN, f64::max);
            match pairs().sum::<Pair>() {
                Pair { ours: 0.0, peer } => format!("{label} none against {peer}"),
                _ => format!("{label} {} ({worst:.2})", table::ratio(mean_ratio(pairs()))),
            }
        };
        let quality: Vec<String> = sums.iter().take(1).flatten().enumerate().map(describe).collect();
        let [ours, peer] = [time.ours, time.peer].map(table::milliseconds);
        self.rows.push([name.to_owned(), ours, peer, table::ratio(time.ratio()), quality.join(", ")]);
    }

    pub(crate) fn print(self, heading: &str) {
        table::print(heading, ["Function", "Ours", "meshopt", "Time", "Quality (worst model)"], self.rows);
    }
}

/// Applies the same measurement to both sides' results.
pub(crate) fn measure_both<T: ?Sized>(
    label: &'static str,
    ours: &T,
    peer: &T,
    measure: impl Fn(&T) -> f64,
) -> (&'static str, Pair) {
    (label, Pair { ours: measure(ours), peer: measure(peer) })
}

pub(crate) fn counts(label: &'static str, ours: usize, peer: usize) -> (&'static str, Pair) {
    (label, Pair { ours: ours as f64, peer: peer as f64 })
}
