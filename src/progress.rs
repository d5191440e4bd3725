//! Progress bars for long runs.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use gltfpack_pipeline::Progress;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::terminal::{Stream, print, printable};

/// A single model shows its bar only after this delay.
const DELAY: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);
/// The number of steps in a model's bar.
const LENGTH: u64 = 1000;

/// The progress bar of one model. Dropping it clears its line.
pub(crate) struct ModelProgress {
    bar: ProgressBar,
    /// The thread that redraws the bar. It ends when the sender is dropped.
    ticker: Option<(Sender<()>, JoinHandle<()>)>,
}

impl ModelProgress {
    pub(crate) fn new(is_enabled: bool) -> Self {
        let bar = hidden_bar("{spinner} {msg:12} {bar:32} {percent:>3}% {elapsed}", LENGTH);
        let ticker = (is_enabled && io::stderr().is_terminal()).then(|| {
            let bar = bar.clone();
            let (keep_alive, stopped) = mpsc::channel();
            let redraw = move || {
                let wait = |time: Duration| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
                if wait(DELAY) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    bar.tick();
                    while wait(TICK) {
                        bar.tick();
                    }
                }
            };
            (keep_alive, thread::spawn(redraw))
        });
        Self { bar, ticker }
    }
}

fn hidden_bar(template: &str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::with_draw_target(Some(length), ProgressDrawTarget::hidden()).with_style(style)
}

impl Progress for ModelProgress {
    fn update(&self, stage: &'static str, fraction: f32) {
        self.bar.set_message(stage);
        self.bar.set_position(self.bar.position().max((fraction * LENGTH as f32) as u64));
    }
}

impl Drop for ModelProgress {
    fn drop(&mut self) {
        if let Some((keep_alive, ticker)) = self.ticker.take() {
            drop(keep_alive);
            _ = ticker.join();
        }
        self.bar.finish_and_clear();
    }
}

/// The bar of a whole batch, above a bar for each model in progress. It draws nothing without a terminal.
pub(crate) struct BatchProgress {
    bars: MultiProgress,
    overall: ProgressBar,
}

impl BatchProgress {
    pub(crate) fn new(models: usize, is_enabled: bool) -> Self {
        let target = if is_enabled { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        let bars = MultiProgress::with_draw_target(target);
        let overall = bars.add(hidden_bar("{spinner} {pos:>5}/{len:6} {bar:32} {elapsed}", models as u64));
        if !bars.is_hidden() {
            overall.enable_steady_tick(TICK);
        }
        Self { bars, overall }
    }

    pub(crate) fn start(&self, name: &str) -> ModelProgress {
        let bar = hidden_bar("  {msg:12} {bar:32} {prefix:30!}", LENGTH).with_prefix(printable(name));
        ModelProgress { bar: self.bars.add(bar), ticker: None }
    }

    /// Counts the model as done, and prints `lines` above the bars.
    pub(crate) fn finish(&self, bar: ModelProgress, lines: &[String]) {
        self.bars.remove(&bar.bar);
        self.overall.inc(1);
        if !lines.is_empty() {
            self.bars.suspend(|| print(Stream::Stderr, lines));
        }
    }
}

impl Drop for BatchProgress {
    fn drop(&mut self) {
        self.overall.finish_and_clear();
    }
}
