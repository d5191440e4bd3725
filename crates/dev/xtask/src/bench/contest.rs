//! One function of ours against the peer's, as a row of a table.

use super::measure::{Pair, mean_ratio, race};
use super::table;

/// The rows of one table.
pub(crate) struct Contests {
    repeat: usize,
    rows: Vec<[String; 5]>,
}

/// Figures of which less is better, by name.
pub(crate) type Figures = Vec<(&'static str, Pair)>;

impl Contests {
    pub(crate) fn new(repeat: usize) -> Self {
        Self { repeat, rows: Vec::new() }
    }

    /// For a function whose results tests hold equal to the peer's, or that cannot be better or worse.
    pub(crate) fn time<T, A, B>(
        &mut self,
        name: &str,
        models: &[Vec<T>],
        ours: impl Fn(&T) -> A,
        peer: impl Fn(&T) -> B,
    ) {
        self.judge(name, models, ours, peer, |_, _, _| Vec::new());
    }

    /// Times are sums over all inputs. Figures are summed over the inputs of each model, and those ratios averaged.
    pub(crate) fn judge<T, A, B>(
        &mut self,
        name: &str,
        models: &[Vec<T>],
        ours: impl Fn(&T) -> A,
        peer: impl Fn(&T) -> B,
        figures: impl Fn(&T, A, B) -> Figures,
    ) {
        // A round covers all the inputs, because the branch predictor would learn a small one by heart.
        let all = || models.iter().flatten();
        let time = race(
            self.repeat,
            || all().for_each(|input| drop(std::hint::black_box(ours(input)))),
            || all().for_each(|input| drop(std::hint::black_box(peer(input)))),
        );
        let add = |sum: Figures, next: Figures| {
            sum.iter().zip(next).map(|(a, b)| (a.0, [a.1, b.1].into_iter().sum())).collect()
        };
        let of_model =
            |inputs: &Vec<T>| inputs.iter().map(|input| figures(input, ours(input), peer(input))).reduce(add);
        let sums: Vec<Figures> = models.iter().filter_map(of_model).collect();
        let describe = |(at, (label, _)): (usize, &(&str, Pair))| {
            let pairs = || sums.iter().map(|figures| figures[at].1);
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

/// The same measure of both sides' results.
pub(crate) fn both<T: ?Sized>(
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
