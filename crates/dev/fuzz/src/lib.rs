//! Input that nobody has thought of: random valid scenes, damaged ones, and targets for a fuzzer.
//!
//! `docs/reliability.md` has the commands.

mod damage;
mod flags;
mod scene;
mod targets;
mod trial;

pub use damage::{damage_bytes, damage_glb};
pub use targets::{TARGETS, Target};
pub use trial::Trial;
