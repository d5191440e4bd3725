//! Builds the archive that users install.

mod notices;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Args;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use sha2::{Digest, Sha256};

const NAME: &str = "gltfpack-rs";
/// The program prints these files itself, when it is given these arguments.
const GENERATED: [(&str, &[&str]); 5] = [
    ("man/gltfpack-rs.1", &["manual"]),
    ("completions/gltfpack-rs.bash", &["completions", "bash"]),
    ("completions/_gltfpack-rs", &["completions", "zsh"]),
    ("completions/gltfpack-rs.fish", &["completions", "fish"]),
    ("completions/gltfpack-rs.ps1", &["completions", "powershell"]),
];
const COPIED: [&str; 3] = ["README.md", "LICENSE-MIT", "LICENSE-APACHE"];

#[derive(Args)]
pub(crate) struct Options {
    /// The target to build for; Cargo needs a linker and a runner for another machine's [default: this machine's]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The folder for the archive, its checksum and the install script [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let target = options.target.clone().map_or_else(host, Ok)?;
    let metadata =
        stdout_of(cargo().args(["metadata", "--locked", "--format-version=1", "--filter-platform", &target]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let target_dir = Path::new(metadata["target_directory"].as_str().context("Cargo names no target folder")?);

    let mut files = Vec::new();
    for (name, arguments) in GENERATED {
        let text = stdout_of(run_release(&target).args(arguments))?;
        files.push((name.to_owned(), text.into_bytes(), 0o644));
    }
    let program = if target.contains("windows") { format!("{NAME}.exe") } else { NAME.to_owned() };
    files.push((program.clone(), fs::read(target_dir.join(&target).join("release").join(program))?, 0o755));
    files.push(("THIRD-PARTY-NOTICES.txt".to_owned(), notices::for_target(&metadata, &target)?.into_bytes(), 0o644));
    for name in COPIED {
        files.push((name.to_owned(), fs::read(root().join(name))?, 0o644));
    }

    let folder = options.out.clone().unwrap_or(target_dir.join("dist"));
    let stem = format!("{NAME}-{target}");
    let archive = folder.join(format!("{stem}.tar.gz"));
    fs::create_dir_all(&folder)?;
    write_archive(&archive, &stem, files)?;
    let checksum: String = Sha256::digest(fs::read(&archive)?).iter().map(|byte| format!("{byte:02x}")).collect();
    fs::write(archive.with_added_extension("sha256"), format!("{checksum}  {stem}.tar.gz\n"))?;
    fs::write(folder.join("install.sh"), install_script(&metadata)?)?;
    println!("{}", archive.display());
    Ok(())
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..")
}

fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root());
    cargo
}

fn stdout_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

fn host() -> Result<String> {
    let version = stdout_of(cargo().arg("-vV"))?;
    version.lines().find_map(|line| Some(line.strip_prefix("host: ")?.to_owned())).context("Cargo names no host")
}

/// Returns a command that builds the program if necessary, and runs it with the arguments that are added.
fn run_release(target: &str) -> Command {
    let mut command = cargo();
    command.args(["run", "--locked", "--release", "--package", NAME, "--target", target, "--"]);
    let mut flags = vec!["-Cstrip=symbols"];
    // macOS does not support static executables, and its system libraries are on every machine.
    flags.extend((!target.contains("apple")).then_some("-Ctarget-feature=+crt-static"));
    command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    if target == "x86_64-unknown-linux-gnu" {
        let compiler = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/dist/baseline-cc.sh");
        command.envs(["CC", "CXX"].map(|tool| (format!("{tool}_x86_64_unknown_linux_gnu"), &compiler)));
    }
    command
}

/// Writes the archive with no owner and a fixed time, so that equal files give an equal archive.
fn write_archive(path: &Path, stem: &str, files: Vec<(String, Vec<u8>, u32)>) -> Result<()> {
    const START_OF_2020: u64 = 1_577_836_800;
    let mut archive = tar::Builder::new(GzEncoder::new(File::create(path)?, Compression::best()));
    for (name, bytes, mode) in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        header.set_mode(mode);
        header.set_mtime(START_OF_2020);
        archive.append_data(&mut header, format!("{stem}/{name}"), &bytes[..])?;
    }
    archive.into_inner()?.finish()?;
    Ok(())
}

/// Returns the install script with the project's address filled in, if `Cargo.toml` has one.
fn install_script(metadata: &Value) -> Result<String> {
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let address = packages.find(|package| package["name"] == NAME).and_then(|package| package["repository"].as_str());
    let script = fs::read_to_string(root().join("install.sh"))?;
    Ok(script.replace("repository=''", &format!("repository='{}'", address.unwrap_or_default())))
}
