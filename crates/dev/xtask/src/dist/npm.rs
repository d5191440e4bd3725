//! Writes the npm packages: one with the program for each platform, and the main one that depends on them all.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::platforms::{PLATFORMS, Platform};
use super::{Entry, NAME, Package, root, stdout_of, write_archive};

pub(super) fn write_platform(
    package: &Package,
    platform: &Platform,
    program: &Entry,
    licences: &[Entry],
    folder: &Path,
) -> Result<PathBuf> {
    let manifest = json!({
        "name": platform.npm_name(),
        "description": format!("The program of {NAME} for {} on {}", platform.os, platform.cpu),
        "os": [platform.os],
        "cpu": [platform.cpu],
        "preferUnplugged": true,
    });
    write(package, manifest, [std::slice::from_ref(program), licences].concat(), folder)
}

/// Builds the JavaScript and the WebAssembly, and returns the main package and the archive of the page.
pub(super) fn write_main(package: &Package, licences: &[Entry], folder: &Path) -> Result<[PathBuf; 2]> {
    let source = root().join("js");
    for arguments in [&["ci", "--ignore-scripts"][..], &["run", "build"]] {
        stdout_of(npm().args(arguments).current_dir(&source))?;
    }
    let mut manifest: Value = serde_json::from_slice(&fs::read(source.join("package.json"))?)?;
    manifest
        .as_object_mut()
        .context("package.json is no object")?
        .retain(|key, _| !["scripts", "devDependencies"].contains(&key.as_str()));
    manifest["optionalDependencies"] =
        PLATFORMS.iter().map(|platform| (platform.npm_name(), package.version.clone())).collect();
    let mut entries = [files_below(&source, "dist")?, licences.to_vec()].concat();
    entries.push(Entry::new("README.md", fs::read(root().join("docs/javascript.md"))?));
    let main = write(package, manifest, entries, folder)?;

    let page = folder.join(format!("{NAME}-page.tar.gz"));
    let three = Entry::new("LICENSE-THREE", fs::read(source.join("node_modules/three/LICENSE"))?);
    write_archive(
        &page,
        &format!("{NAME}-page"),
        &[files_below(&source.join("page/dist"), "")?, licences.to_vec(), vec![three]].concat(),
    )?;
    Ok([main, page])
}

pub(super) fn npm() -> Command {
    Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
}

fn files_below(base: &Path, folder: &str) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for entry in WalkDir::new(base.join(folder)).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() {
            entries.push(Entry::new(path.strip_prefix(base)?.to_string_lossy().replace('\\', "/"), fs::read(&path)?));
        }
    }
    Ok(entries)
}

fn write(package: &Package, mut manifest: Value, mut entries: Vec<Entry>, folder: &Path) -> Result<PathBuf> {
    manifest["version"] = package.version.as_str().into();
    manifest["license"] = package.license.as_str().into();
    if let Some(address) = &package.repository {
        manifest["repository"] = json!({ "type": "git", "url": format!("git+{address}.git") });
    }
    let path = folder.join(format!("{}-{}.tgz", manifest["name"].as_str().unwrap_or(NAME), package.version));
    entries.push(Entry::new("package.json", format!("{manifest:#}\n")));
    write_archive(&path, "package", &entries).map(|()| path)
}
