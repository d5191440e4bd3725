//! The `gltfpack-rs` command.

fn main() {}
