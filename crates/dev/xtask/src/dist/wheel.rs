//! Writes the wheel for PyPI. It has the program as a script, and no Python code.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::platforms::Platform;
use super::{Entry, NAME, Package};

const SUMMARY: &str = "\
This package installs the command `gltfpack-rs`, which optimizes glTF models and converts FBX, OBJ, PLY, STL and Gaussian
splats. `gltfpack-rs -i scene.gltf -o scene.glb` is the whole job, and `gltfpack-rs -h` lists the common flags.
";

pub(super) fn write(
    package: &Package,
    platform: &Platform,
    program: &Entry,
    licences: &[Entry],
    folder: &Path,
) -> Result<PathBuf> {
    let Package { version, description, license, .. } = package;
    let stem = format!("{}-{}", NAME.replace('-', "_"), version.replace('-', ""));
    let info = |name: &str| format!("{stem}.dist-info/{name}");
    let address =
        package.repository.as_ref().map_or(String::new(), |address| format!("Project-URL: Source, {address}\n"));
    let licence_files = String::from_iter(licences.iter().map(|licence| format!("License-File: {}\n", licence.path)));
    let metadata = format!(
        "Metadata-Version: 2.4\nName: {NAME}\nVersion: {version}\nSummary: {description}\nLicense-Expression: {license}\n\
         {licence_files}{address}Description-Content-Type: text/markdown\n\n{SUMMARY}"
    );
    let tags = String::from_iter(platform.wheel_tags.iter().map(|tag| format!("Tag: py3-none-{tag}\n")));
    let mut entries = vec![
        Entry { path: format!("{stem}.data/scripts/{}", program.path), ..program.clone() },
        Entry::new(info("METADATA"), metadata),
        Entry::new(info("WHEEL"), format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\n{tags}")),
    ];
    entries.extend(
        licences.iter().map(|licence| Entry::new(info(&format!("licenses/{}", licence.path)), licence.bytes.clone())),
    );
    let line = |Entry { path, bytes, .. }: &Entry| {
        format!("{path},sha256={},{}\n", BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(bytes)), bytes.len())
    };
    entries.push(Entry::new(
        info("RECORD"),
        format!("{}{},,\n", String::from_iter(entries.iter().map(line)), info("RECORD")),
    ));

    let path = folder.join(format!("{stem}-py3-none-{}.whl", platform.wheel_tags.join(".")));
    let mut wheel = ZipWriter::new(File::create(&path)?);
    for Entry { path, bytes, mode } in entries {
        wheel.start_file(path, SimpleFileOptions::default().unix_permissions(mode))?;
        wheel.write_all(&bytes)?;
    }
    wheel.finish()?;
    Ok(path)
}
