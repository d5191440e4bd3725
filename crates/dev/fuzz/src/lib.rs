//! Generates random valid scenes and damaged ones, and defines the targets for a fuzzer.
//!
//! `CONTRIBUTING.md` has the commands.

mod corrupt;
mod flags;
mod scene;
mod targets;
mod trial;

pub use corrupt::{corrupt_bytes, corrupt_glb};
pub use targets::{TARGETS, Target};
pub use trial::Trial;
