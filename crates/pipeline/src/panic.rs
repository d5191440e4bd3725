//! Turning a panic into an error, so that it fails only the model that caused it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gltfpack_document::{Error, ErrorKind, Result};

/// Runs `work` for the model `name`.
///
/// Other runs of the same [`Packer`](crate::Packer) can continue after a panic, since a run releases all shared state
/// on drop.
pub(crate) fn catch_panic<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let message = format!("hit a fault in gltfpack-rs ({})", text.unwrap_or("a panic"));
        Err(Error::new(ErrorKind::Internal, message).in_file(name))
    })
}
