//! Passes over animations.

mod channels;

pub(crate) use channels::{drop_unused_curves, retain_channels};
