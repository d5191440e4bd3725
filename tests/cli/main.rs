//! End-to-end tests that run the real binary.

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
mod reports;
mod sidecars;
mod single;
mod support;
mod textures;
#[cfg(unix)]
mod untrusted;
mod verification;
