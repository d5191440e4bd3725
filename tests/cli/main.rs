//! End-to-end tests that run the real binary.

mod batch;
mod cache;
mod config;
#[cfg(unix)]
mod confinement;
mod failures;
mod files;
mod lods;
mod reports;
mod sidecars;
mod single;
mod support;
#[cfg(unix)]
mod system_failures;
mod textures;
#[cfg(unix)]
mod untrusted;
mod verification;
