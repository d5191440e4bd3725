//! End-to-end tests that run the real binary.

mod atlases;
mod batch;
mod cache;
mod clips;
mod config;
#[cfg(unix)]
mod confinement;
#[cfg(target_os = "linux")]
mod crashes;
mod failures;
mod files;
mod formats;
mod html;
mod inspect;
mod lods;
mod merging;
mod portability;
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
mod viewers;
mod warnings;
