//! Telling a caller how far a run is.

/// Hears of a run's progress, from any thread. `()` ignores it.
pub trait Progress: Sync {
    /// The run is `fraction` done, from 0 to 1, and now busy with `stage`.
    fn update(&self, stage: &'static str, fraction: f32);
}

impl Progress for () {
    fn update(&self, _: &'static str, _: f32) {}
}
