//! The `gltfpack-rs` program.

fn main() -> std::process::ExitCode {
    gltfpack_rs::main()
}
