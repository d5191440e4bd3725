//! The real binary, end to end.

mod batch;
#[cfg(unix)]
mod boundary;
mod cache;
mod config;
mod failures;
#[cfg(unix)]
mod faults;
mod files;
mod levels;
mod papers;
mod proof;
mod running;
mod sidecars;
#[cfg(unix)]
mod strangers;
mod support;
mod textures;
