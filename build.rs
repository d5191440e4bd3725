//! Gives the main thread the 8 MB of stack that it has on Linux and macOS. Deeply nested JSON needs them.

fn main() {
    const STACK: u32 = 8 << 20;
    let target = std::env::var("TARGET").unwrap_or_default();
    let arguments = if target.ends_with("windows-msvc") {
        vec![format!("/STACK:{STACK}")]
    } else if target.contains("windows") {
        vec![format!("-Wl,--stack,{STACK}")]
    } else if target.starts_with("wasm32") {
        // Shared memory has a fixed maximum, which is 1 GiB by default.
        vec![format!("-zstack-size={STACK}"), format!("--max-memory={}", 1u64 << 32)]
    } else {
        Vec::new()
    };
    println!("cargo::rerun-if-changed=build.rs");
    arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
}
