//! Collects the licences of everything that is linked into the program.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use walkdir::WalkDir;

use super::{NAME, WASM, cargo, stdout_of};

const INTRODUCTION: &str = "\
gltfpack-rs includes the Rust standard library (MIT OR Apache-2.0) and the packages below.
";
const STATIC_LIBRARIES: &str = "
This build also includes the GNU C Library (LGPL-2.1-or-later, https://www.gnu.org/software/libc/), and libstdc++ and
libgcc (GPL-3.0-or-later WITH GCC-exception-3.1). To link it with another C library, build it from its source.
";
/// The names of licence files and their folders start with one of these. Those of bundled C code lie in subfolders.
const LICENCE_PREFIXES: [&str; 6] = ["LICENSE", "LICENCE", "UNLICENSE", "COPYING", "NOTICE", "PATENTS"];

/// Returns the third-party notices. A licence text that several packages share appears once.
pub(super) fn for_target(metadata: &Value, target: &str) -> Result<String> {
    let tree =
        ["tree", "--locked", "--package", NAME, "--target", target, "--edges=normal,no-proc-macro", "--prefix=none"];
    // These are the features of the alias `cargo wasm`.
    let features = (target == WASM).then_some(["--no-default-features", "--features=libwebp,oxipng,zstd"]);
    let tree = stdout_of(cargo().args(tree).args(features.iter().flatten()))?;
    let linked: BTreeSet<String> = tree.lines().map(|line| Vec::from_iter(line.split(' ').take(2)).join(" ")).collect();

    let mut notices = format!("{INTRODUCTION}{}\n", if target.contains("linux-gnu") { STATIC_LIBRARIES } else { "" });
    let mut texts = BTreeMap::<String, BTreeSet<String>>::new();
    for package in metadata["packages"].as_array().into_iter().flatten().filter(|package| !package["source"].is_null())
    {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if linked.contains(&name) {
            let licence = package["license"].as_str().with_context(|| format!("{name} names no licence"))?;
            writeln!(notices, "{name}: {licence} {}", field("repository"))?;
            for text in licence_texts(Path::new(field("manifest_path")).parent().context("a manifest has a folder")?)? {
                texts.entry(text).or_default().insert(name.clone());
            }
        }
    }
    for (text, names) in texts {
        writeln!(notices, "\n{}\n{}\n\n{text}", "=".repeat(80), Vec::from_iter(names).join(", "))?;
    }
    Ok(notices)
}

fn licence_texts(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in WalkDir::new(folder).max_depth(4) {
        let entry = entry?;
        let is_licence = |component: &std::ffi::OsStr| {
            LICENCE_PREFIXES.iter().any(|prefix| component.to_string_lossy().to_uppercase().starts_with(prefix))
        };
        if entry.file_type().is_file() && entry.path().strip_prefix(folder)?.iter().any(is_licence) {
            texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).replace("\r\n", "\n").trim().to_owned());
        }
    }
    Ok(texts)
}
