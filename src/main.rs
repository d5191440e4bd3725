//! The `gltfpack-rs` program.

#[cfg(target_os = "linux")]
mod allocator;

fn main() -> std::process::ExitCode {
    gltfpack_rs::main()
}
