//! Finds and runs the two programs that are compared.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::process::{Cost, cost_of};

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    program: PathBuf,
    pub(crate) output: PathBuf,
}

impl Tool {
    pub(crate) fn command(&self) -> Command {
        Command::new(&self.program)
    }

    pub(crate) fn run(&self, file: &Path, flags: &str) -> Result<Cost> {
        let mut command = self.command();
        command.arg("-i").arg(file).arg("-o").arg(&self.output).args(flags.split_whitespace());
        cost_of(&command).context(self.name)
    }
}

/// Returns our program, which is built unless it is given, and the peer. Returns `None` if there is no peer.
pub(crate) fn find(ours: Option<PathBuf>, scratch: &Path) -> Result<Option<[Tool; 2]>> {
    let Some(peer) = env::var_os("GLTFPACK") else {
        eprintln!("Left out the runs beside gltfpack: set GLTFPACK to the path of a native one.");
        return Ok(None);
    };
    Ok(Some([
        Tool { name: "gltfpack-rs", program: ours.map_or_else(build_release, Ok)?, output: scratch.join("ours.glb") },
        Tool { name: "gltfpack", program: peer.into(), output: scratch.join("peer.glb") },
    ]))
}

/// Builds gltfpack-rs, and returns the path of the executable.
pub(crate) fn build_release() -> Result<PathBuf> {
    let build = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--quiet", "--release", "--package=gltfpack-rs", "--message-format=json-render-diagnostics"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(build.status.success(), "gltfpack-rs did not build");
    let mut messages = serde_json::Deserializer::from_slice(&build.stdout).into_iter::<serde_json::Value>().flatten();
    messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).context("Cargo built no program")
}

/// Has glTF-Transform compress a file with Draco at gltfpack's precision.
///
/// Returns `None` if `GLTF_TRANSFORM` does not name that program, or if it fails.
pub(crate) fn draco(file: &Path, output: &Path) -> Option<()> {
    const PRECISION: &str = "--quantize-position 14 --quantize-normal 8 --quantize-texcoord 12 --quantize-color 8";
    let mut command = Command::new(env::var_os("GLTF_TRANSFORM")?);
    command.arg("draco").args([file, output]).args(PRECISION.split(' ')).args(["--quantization-volume", "scene"]);
    command.output().ok()?.status.success().then_some(())
}

/// Runs the tools alternately, and returns the minimum of each cost. Their output files are left in place.
pub(crate) fn run_both(tools: &[Tool; 2], file: &Path, flags: &str, repeat: usize) -> Result<[Cost; 2]> {
    let (ours, peers) = flags.split_once(" / ").unwrap_or((flags, flags));
    let mut best = [Cost { seconds: f64::INFINITY, cpu_seconds: f64::INFINITY, peak_bytes: f64::INFINITY }; 2];
    for _ in 0..repeat {
        for ((tool, flags), best) in tools.iter().zip([ours, peers]).zip(&mut best) {
            *best = best.min(tool.run(file, flags)?);
        }
    }
    Ok(best)
}
