//! The record of which files in an output folder came from which source, so that `--prune` removes only ours.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use gltfpack_pipeline::{Written, replace_file};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::failure::{Failure, Outcome};

const NAME: &str = ".gltfpack-rs.json";
const VERSION: u32 = 1;

/// Paths are relative to the folder and have slashes, so that it can be moved along with the sources.
#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    version: u32,
    /// By the main file.
    models: BTreeMap<String, Model>,
    /// What a model once had, and now does without.
    leftovers: BTreeMap<String, Hash>,
}

/// The 64-bit XXH3 of a file, in hexadecimal.
type Hash = String;

#[derive(Serialize, Deserialize)]
struct Model {
    source: String,
    files: Vec<(String, Hash)>,
}

/// What one run wrote.
pub(super) struct Changes {
    folder: PathBuf,
    real_folder: PathBuf,
    models: Vec<(String, Model)>,
}

pub(super) fn portable(path: &Path) -> String {
    Vec::from_iter(path.iter().map(|step| step.to_string_lossy())).join("/")
}

fn hexadecimal(hash: u64) -> Hash {
    format!("{hash:016x}")
}

impl Changes {
    pub(super) fn new(folder: &Path) -> Outcome<Self> {
        let real_folder = folder.canonicalize().map_err(|error| Failure::of(folder, error))?;
        Ok(Self { folder: folder.to_owned(), real_folder, models: Vec::new() })
    }

    /// A file outside the folder may serve another, so it is never ours to remove. Nor is one whose name is no text.
    pub(super) fn record(&mut self, source: &Path, written: &[Written]) {
        let way_to = |path: &Path| {
            let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
            let way = pathdiff::diff_paths(folder.canonicalize().ok()?.join(path.file_name()?), &self.real_folder)?;
            way.to_str().map(|text| if way.is_absolute() { text.to_owned() } else { portable(&way) })
        };
        let inside = written
            .iter()
            .filter_map(|file| Some((way_to(&file.path).filter(|way| stays_inside(way))?, hexadecimal(file.hash))));
        let files: Vec<_> = inside.collect();
        if let Some(((main, _), source)) = files.last().cloned().zip(way_to(source)) {
            self.models.push((main, Model { source, files }));
        }
    }
}

fn stays_inside(path: &str) -> bool {
    Path::new(path).components().all(|step| matches!(step, Component::Normal(_)))
}

/// Adds a run's changes, and returns the files that were pruned.
pub(super) fn update(Changes { folder, real_folder, models }: Changes, prunes: bool) -> Outcome<Vec<PathBuf>> {
    // Shards may share the folder. Where it cannot be locked, the worst is that --prune misses a file.
    let _lock = File::open(&folder).inspect(|folder| _ = folder.lock());
    let path = folder.join(NAME);
    let mut ledger: Ledger =
        fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    for (main, model) in models {
        let earlier = ledger.models.insert(main, model);
        ledger.leftovers.extend(earlier.into_iter().flat_map(|model| model.files));
    }
    if prunes {
        let is_gone =
            |_: &String, model: &mut Model| real_folder.join(&model.source).try_exists().is_ok_and(|exists| !exists);
        ledger.leftovers.extend(ledger.models.extract_if(.., is_gone).flat_map(|(_, model)| model.files));
    }
    let in_use: BTreeSet<&String> =
        ledger.models.values().flat_map(|model| &model.files).map(|(name, _)| name).collect();
    ledger.leftovers.retain(|name, _| !in_use.contains(name));

    let mut pruned = Vec::new();
    for (name, hash) in if prunes { std::mem::take(&mut ledger.leftovers) } else { BTreeMap::new() } {
        let is_inside = real_folder.join(&name).canonicalize().is_ok_and(|real| real.starts_with(&real_folder));
        let file = folder.join(name);
        // What somebody has changed is theirs.
        if is_inside && file.is_file() && fs::read(&file).is_ok_and(|bytes| hexadecimal(xxh3_64(&bytes)) == hash) {
            fs::remove_file(&file).map_err(|error| Failure::of(&file, format_args!("cannot be removed: {error}")))?;
            _ = file.ancestors().skip(1).take_while(|above| *above != folder).try_for_each(fs::remove_dir);
            pruned.push(file);
        }
    }
    ledger.version = VERSION;
    replace_file(&path, |file| Ok(serde_json::to_writer(file, &ledger)?))?;
    Ok(pruned)
}
