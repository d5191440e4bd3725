//! Builds what users install: an archive, an npm package and a wheel for each target, and the main npm package.

mod notices;
mod npm;
mod platforms;
mod wheel;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Args;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use platforms::Platform;

const NAME: &str = "gltfpack-rs";
/// The main npm package and the page are built for this target.
const WASM: &str = "wasm32-wasip1-threads";
/// The program prints these files itself, when it is given these arguments.
const GENERATED: [(&str, &[&str]); 5] = [
    ("man/gltfpack-rs.1", &["manual"]),
    ("completions/gltfpack-rs.bash", &["completions", "bash"]),
    ("completions/_gltfpack-rs", &["completions", "zsh"]),
    ("completions/gltfpack-rs.fish", &["completions", "fish"]),
    ("completions/gltfpack-rs.ps1", &["completions", "powershell"]),
];
const LICENCES: [&str; 2] = ["LICENSE-MIT", "LICENSE-APACHE"];

#[derive(Args)]
pub(crate) struct Options {
    /// The target to build for; Cargo needs a linker and a runner for another machine's [default: this machine's,
    /// and wasm32-wasip1-threads if that and npm are installed]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The folder for the files [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

/// What `Cargo.toml` says of the program. Every package takes its version from there.
#[derive(Deserialize)]
struct Package {
    version: String,
    description: String,
    license: String,
    repository: Option<String>,
}

/// A file in an archive.
#[derive(Clone)]
struct Entry {
    path: String,
    bytes: Vec<u8>,
    mode: u32,
}

impl Entry {
    fn new(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), bytes: bytes.into(), mode: 0o644 }
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let targets = match &options.target {
        Some(target) => vec![target.clone()],
        None if can_build_wasm() => vec![host()?, WASM.to_owned()],
        None => {
            eprintln!("Left out the main npm package and the page: they need npm and the Rust target {WASM}.");
            vec![host()?]
        }
    };
    for target in targets {
        build(&target, options.out.as_deref())?.iter().for_each(|file| println!("{}", file.display()));
    }
    Ok(())
}

fn can_build_wasm() -> bool {
    let libraries = stdout_of(Command::new("rustc").args(["--print=target-libdir", "--target", WASM]));
    libraries.is_ok_and(|folder| Path::new(folder.trim()).is_dir()) && npm::npm().arg("--version").output().is_ok()
}

/// Returns the paths of the packages that it has written.
fn build(target: &str, folder: Option<&Path>) -> Result<Vec<PathBuf>> {
    let metadata =
        stdout_of(cargo().args(["metadata", "--locked", "--format-version=1", "--filter-platform", target]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let target_dir = Path::new(metadata["target_directory"].as_str().context("Cargo names no target folder")?);
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == NAME);
    let package = Package::deserialize(package.context("Cargo does not list the program")?)?;
    let folder = &folder.map_or(target_dir.join("dist"), Path::to_owned);
    fs::create_dir_all(folder)?;

    let copy = |name: &str| Ok(Entry::new(name, fs::read(root().join(name))?));
    let notices = Entry::new("THIRD-PARTY-NOTICES.txt", notices::for_target(&metadata, target)?);
    let licences = LICENCES.into_iter().map(copy).chain([Ok(notices)]).collect::<Result<Vec<_>>>()?;
    if target == WASM {
        return npm::write_main(&package, &licences, folder).map(Vec::from);
    }

    let generate =
        |(path, arguments): (&str, &[&str])| Ok(Entry::new(path, stdout_of(run_release(target).args(arguments))?));
    let generated = GENERATED.into_iter().map(generate).collect::<Result<Vec<_>>>()?;
    let name = if target.contains("windows") { format!("{NAME}.exe") } else { NAME.to_owned() };
    let program =
        Entry { mode: 0o755, ..Entry::new(&name, fs::read(target_dir.join(target).join("release").join(&name))?) };

    let stem = format!("{NAME}-{target}");
    let archive = folder.join(format!("{stem}.tar.gz"));
    write_archive(&archive, &stem, &[generated, vec![program.clone(), copy("README.md")?], licences.clone()].concat())?;
    let checksum: String = Sha256::digest(fs::read(&archive)?).iter().map(|byte| format!("{byte:02x}")).collect();
    fs::write(archive.with_added_extension("sha256"), format!("{checksum}  {stem}.tar.gz\n"))?;
    fs::write(folder.join("install.sh"), install_script(&package)?)?;

    let mut written = vec![archive];
    if let Some(platform) = Platform::of(target) {
        written.push(npm::write_platform(&package, platform, &program, &licences, folder)?);
        written.push(wheel::write(&package, platform, &program, &licences, folder)?);
    }
    Ok(written)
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
fn write_archive(path: &Path, stem: &str, entries: &[Entry]) -> Result<()> {
    const START_OF_2020: u64 = 1_577_836_800;
    let mut archive = tar::Builder::new(GzEncoder::new(File::create(path)?, Compression::best()));
    for Entry { path, bytes, mode } in entries {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        header.set_mode(*mode);
        header.set_mtime(START_OF_2020);
        archive.append_data(&mut header, format!("{stem}/{path}"), &bytes[..])?;
    }
    archive.into_inner()?.finish()?;
    Ok(())
}

/// Returns the install script with the project's address filled in, if `Cargo.toml` has one.
fn install_script(package: &Package) -> Result<String> {
    let script = fs::read_to_string(root().join("install.sh"))?;
    Ok(script.replace("repository=''", &format!("repository='{}'", package.repository.as_deref().unwrap_or_default())))
}
