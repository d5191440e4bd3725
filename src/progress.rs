//! A progress bar for work that takes long enough to wait for.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use gltfpack_pipeline::Progress;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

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
        let style = ProgressStyle::with_template("{spinner} {msg:12} {bar:32} {percent:>3}% {elapsed}");
        let bar = ProgressBar::with_draw_target(Some(LENGTH), ProgressDrawTarget::hidden());
        let bar = bar.with_style(style.expect("the template is valid"));
        let painter = (wanted && io::stderr().is_terminal()).then(|| {
            let (bar, (running, stopped)) = (bar.clone(), mpsc::channel());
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
