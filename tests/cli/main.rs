//! The real binary, end to end.

mod failures;
mod files;
mod levels;
mod running;
mod support;
mod textures;
