//! The real binary, end to end.

mod batch;
mod cache;
mod config;
mod failures;
mod files;
mod levels;
mod papers;
mod proof;
mod running;
mod support;
mod textures;
