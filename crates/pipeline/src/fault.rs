//! Keeping a fault of our own to the model that ran into it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gltfpack_document::{Error, Result};

/// Runs that share a [`Packer`](crate::Packer) stay sound, since what they hold of it is given back on drop.
pub(crate) fn contain<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::input(format_args!("hit a fault in gltfpack-rs ({})", message.unwrap_or("a panic"))).in_file(name))
    })
}
