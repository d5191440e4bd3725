//! The real binary, end to end.

mod failures;
mod files;
mod running;
mod support;
mod textures;
