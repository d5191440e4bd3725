//! Tracks which models were in progress when a batch's process crashed, to find the one that caused it.
//!
//! After a crash, each of those models runs alone. One that crashes while it runs alone fails, and is not tried again.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux has a supervisor to record crashes"))]

use std::sync::atomic::{AtomicBool, Ordering};

/// What earlier crashes of this batch say about one model.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Verdict {
    Clear,
    /// The model was one of several in progress during a crash, so it has to run alone.
    Suspect,
    /// The model was the only one in progress during the crash that the text describes.
    Crashed(String),
}

/// Models are identified by their index in the plan.
pub(super) struct CrashHistory {
    in_progress: &'static [AtomicBool],
    verdicts: Vec<Verdict>,
}

impl CrashHistory {
    /// `in_progress` has a flag for each model, in memory that outlives a crash.
    pub(super) fn new(in_progress: &'static [AtomicBool]) -> Self {
        Self { in_progress, verdicts: vec![Verdict::Clear; in_progress.len()] }
    }

    pub(super) fn verdict(&self, model: usize) -> &Verdict {
        &self.verdicts[model]
    }

    /// Marks a model as in progress for as long as `work` runs.
    pub(super) fn track<T>(&self, model: usize, work: impl FnOnce() -> T) -> T {
        self.in_progress[model].store(true, Ordering::SeqCst);
        let result = work();
        self.in_progress[model].store(false, Ordering::SeqCst);
        result
    }

    /// Attributes a crash to the models that were in progress, and returns them.
    pub(super) fn record_crash(&mut self, description: &str) -> Vec<usize> {
        let take_flag = |&model: &usize| self.in_progress[model].swap(false, Ordering::SeqCst);
        let models: Vec<usize> = (0..self.verdicts.len()).filter(take_flag).collect();
        let verdict = if models.len() == 1 { Verdict::Crashed(description.to_owned()) } else { Verdict::Suspect };
        models.iter().for_each(|&model| self.verdicts[model] = verdict.clone());
        models
    }
}
