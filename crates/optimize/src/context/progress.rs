//! Progress reports for the caller.

/// A receiver of progress reports, which may come from any thread. The unit type `()` ignores them.
pub trait Progress: Sync {
    /// Reports that the run is now in `stage`, and that `fraction` of it is done, from 0 to 1.
    fn update(&self, stage: &'static str, fraction: f32);
}

impl Progress for () {
    fn update(&self, _: &'static str, _: f32) {}
}
