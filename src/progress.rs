//! Progress bars for work that takes long enough to wait for.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use gltfpack_pipeline::Progress;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::terminal::{Channel, print, printable};

/// Shorter runs show nothing.
const DELAY: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);
const LENGTH: u64 = 1000;

/// Dropping it clears the line.
pub(crate) struct Bar {
    bar: ProgressBar,
    /// The thread that draws, which ends when the sender is dropped.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Bar {
    pub(crate) fn new(wanted: bool) -> Self {
        let bar = hidden_bar("{spinner} {msg:12} {bar:32} {percent:>3}% {elapsed}", LENGTH);
        let painter = (wanted && io::stderr().is_terminal()).then(|| {
            let bar = bar.clone();
            let (running, stopped) = mpsc::channel();
            let paint = move || {
                let wait = |time: Duration| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
                if wait(DELAY) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    bar.tick();
                    while wait(TICK) {
                        bar.tick();
                    }
                }
            };
            (running, thread::spawn(paint))
        });
        Self { bar, painter }
    }
}

fn hidden_bar(template: &str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::with_draw_target(Some(length), ProgressDrawTarget::hidden()).with_style(style)
}

impl Progress for Bar {
    fn update(&self, stage: &'static str, fraction: f32) {
        self.bar.set_message(stage);
        self.bar.set_position(self.bar.position().max((fraction * LENGTH as f32) as u64));
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some((running, painter)) = self.painter.take() {
            drop(running);
            _ = painter.join();
        }
        self.bar.finish_and_clear();
    }
}

/// The bar of a batch, over one for each model that is in work. Where there is no terminal, it draws nothing.
pub(crate) struct Board {
    bars: MultiProgress,
    overall: ProgressBar,
}

impl Board {
    pub(crate) fn new(models: usize, wanted: bool) -> Self {
        let target = if wanted { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        let bars = MultiProgress::with_draw_target(target);
        let overall = bars.add(hidden_bar("{spinner} {pos:>5}/{len:6} {bar:32} {elapsed}", models as u64));
        if !bars.is_hidden() {
            overall.enable_steady_tick(TICK);
        }
        Self { bars, overall }
    }

    pub(crate) fn start(&self, name: &str) -> Bar {
        let bar = hidden_bar("  {msg:12} {bar:32} {prefix:30!}", LENGTH).with_prefix(printable(name));
        Bar { bar: self.bars.add(bar), painter: None }
    }

    /// Counts the model as done, and prints `lines` above the bars.
    pub(crate) fn finish(&self, bar: Bar, lines: &[String]) {
        self.bars.remove(&bar.bar);
        self.overall.inc(1);
        if !lines.is_empty() {
            self.bars.suspend(|| print(Channel::Errors, lines));
        }
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        self.overall.finish_and_clear();
    }
}
