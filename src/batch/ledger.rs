//! The record of which files in an output folder came from which source, so that only ours are replaced or pruned.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use gltfpack_pipeline::Written;
use gltfpack_pipeline::process::replace_file;
use serde::{Deserialize, Serialize};

use super::plan::Task;
use super::prune::Pruner;
use crate::failure::{Failure, Outcome};

const NAME: &str = ".gltfpack-rs.json";
const VERSION: u32 = 1;

/// Paths are relative to the folder and have slashes, so that it can be moved along with the sources.
#[derive(Default, Serialize, Deserialize)]
struct Entries {
    version: u32,
    /// By the main file.
    models: BTreeMap<String, Model>,
    /// What a model once had, and now does without.
    leftovers: BTreeMap<String, Hash>,
    /// The outputs and output folders elsewhere whose texture folder is in this one.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    users: BTreeSet<String>,
}

/// The 64-bit XXH3 of a file, in hexadecimal. None if a run set out to write the file, and was killed.
pub(super) type Hash = Option<String>;

#[derive(Serialize, Deserialize)]
struct Model {
    source: String,
    files: Vec<(String, Hash)>,
}

/// One run's part in the record.
pub(super) struct Ledger {
    folder: PathBuf,
    real_folder: PathBuf,
    announced: Vec<String>,
    written: Vec<(String, Model)>,
    /// The files in `written` that this run did not just find in place.
    created: BTreeSet<String>,
}

pub(super) fn portable(path: &Path) -> String {
    Vec::from_iter(path.iter().map(|step| step.to_string_lossy())).join("/")
}

pub(super) fn hash_of(number: u64) -> Hash {
    Some(format!("{number:016x}"))
}

fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|entry| entry.is_file())
}

fn read(folder: &Path) -> Entries {
    let json = Some(folder.join(NAME)).filter(|path| is_plain_file(path)).and_then(|path| fs::read(path).ok());
    json.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
}

/// The main files that earlier runs wrote into a folder.
pub(super) fn known_models(folder: &Path) -> BTreeSet<String> {
    read(folder).models.into_keys().collect()
}

/// The files that earlier runs wrote for these tasks, with their hashes.
pub(super) fn recorded_files(folder: &Path, tasks: &[Task]) -> Vec<(PathBuf, u64)> {
    let mut models = read(folder).models;
    let earlier = tasks.iter().filter_map(|task| models.remove(&portable(task.output.strip_prefix(folder).ok()?)));
    let parse = |(name, hash): (String, Hash)| Some((folder.join(name), u64::from_str_radix(&hash?, 16).ok()?));
    earlier.flat_map(|model| model.files).filter_map(parse).collect()
}

/// Enters `output`, a file or a folder, in the record of each other batch whose folder holds one of its texture folders,
/// so that pruning there spares its images. Returns a warning for each record that could not be changed.
pub(crate) fn register_user<'a>(output: &Path, texture_folders: impl IntoIterator<Item = &'a Path>) -> Vec<String> {
    let Ok(real_output) = output.canonicalize() else { return Vec::new() };
    let register = |folder: &Path| {
        let ledger = Ledger::at(folder)?;
        ledger.edit(|entries| {
            entries.users.extend(ledger.way_to(&real_output));
            Ok(())
        })
    };
    let mut warnings = Vec::new();
    for real in texture_folders.into_iter().filter_map(|folder| folder.canonicalize().ok()) {
        let elsewhere = real.ancestors().take_while(|folder| !real_output.starts_with(folder));
        for folder in elsewhere.filter(|folder| is_plain_file(&folder.join(NAME)) && register(folder).is_err()) {
            let folder = folder.display();
            warnings.push(format!("{NAME} in {folder} cannot be written, so --prune there may remove these images"));
        }
    }
    warnings
}

impl Ledger {
    fn at(folder: &Path) -> Outcome<Self> {
        let real_folder = folder.canonicalize().map_err(|error| Failure::of(folder, error))?;
        Ok(Self {
            folder: folder.to_owned(),
            real_folder,
            announced: Vec::new(),
            written: Vec::new(),
            created: BTreeSet::new(),
        })
    }

    /// Enters the outputs that are about to be new, in case the run does not live to its end.
    pub(super) fn open(folder: &Path, tasks: &[Task]) -> Outcome<Self> {
        let mut ledger = Self::at(folder)?;
        let mut announced = Vec::new();
        ledger.edit(|entries| {
            for Task { input, output, .. } in tasks.iter().filter(|task| !task.output.exists()) {
                let (Ok(main), Some(source)) = (output.strip_prefix(folder), ledger.way_to(input)) else { continue };
                entries.models.entry(portable(main)).or_insert_with_key(|main| {
                    announced.push(main.clone());
                    Model { source, files: vec![(main.clone(), None)] }
                });
            }
            Ok(())
        })?;
        ledger.announced = announced;
        Ok(ledger)
    }

    fn edit<T>(&self, change: impl FnOnce(&mut Entries) -> Outcome<T>) -> Outcome<T> {
        // Shards may share the folder. Where it cannot be locked, the worst is that --prune misses a file.
        let _lock = File::open(&self.folder).inspect(|folder| _ = folder.lock());
        let mut entries = Entries { version: VERSION, ..read(&self.folder) };
        let result = change(&mut entries)?;
        // An upload that is converted in place may have brought a link or a pipe of this name.
        let path = self.folder.join(NAME);
        if !is_plain_file(&path) {
            _ = fs::remove_file(&path);
        }
        replace_file(&path, |file| Ok(serde_json::to_writer(file, &entries)?))?;
        Ok(result)
    }

    /// From the folder, by the path that the file was named with. None if that is no text.
    fn way_to(&self, path: &Path) -> Option<String> {
        let path = std::path::absolute(path).ok()?;
        let real = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
        let way = pathdiff::diff_paths(real, &self.real_folder)?;
        way.to_str().map(|text| if way.is_absolute() { text.to_owned() } else { portable(&way) })
    }

    /// A file outside the folder may serve another, so it is never ours to remove.
    pub(super) fn record(&mut self, source: &Path, written: &[Written]) {
        let stays_inside = |way: &String| Path::new(way).components().all(|step| matches!(step, Component::Normal(_)));
        let entry = |file: &Written| Some((self.way_to(&file.path).filter(stays_inside)?, hash_of(file.hash)));
        let files: Vec<_> = written.iter().filter_map(entry).collect();
        let created: Vec<_> = written.iter().filter(|file| !file.is_reused).filter_map(entry).collect();
        self.created.extend(created.into_iter().map(|(name, _)| name));
        if let Some(((main, _), source)) = files.last().cloned().zip(self.way_to(source)) {
            self.written.push((main, Model { source, files }));
        }
    }

    /// Enters what was written. If there are `inputs` to prune for, it returns the files that were removed. None
    /// of those is among the `sources`, or named by one.
    pub(super) fn close(mut self, inputs: Option<&[PathBuf]>, sources: &[PathBuf]) -> Outcome<Vec<PathBuf>> {
        let mut written = std::mem::take(&mut self.written);
        self.edit(|Entries { models, leftovers, users, .. }| {
            // A sidecar that no batch in this folder created belongs to someone else, though our outputs use it too.
            let recorded = models.values().flat_map(|model| &model.files).map(|file| &file.0).chain(leftovers.keys());
            let ours: BTreeSet<&String> = recorded.chain(&self.created).collect();
            written.iter_mut().for_each(|(_, model)| model.files.retain(|(name, _)| ours.contains(name)));

            self.announced
                .iter()
                .filter(|main| !self.folder.join(main).exists())
                .for_each(|main| _ = models.remove(main));
            for (main, model) in written {
                leftovers.extend(models.insert(main, model).into_iter().flat_map(|earlier| earlier.files));
            }
            let roots = self.roots(inputs.unwrap_or_default());
            let orphans = models.extract_if(.., |_, model| self.is_gone(Path::new(&model.source), &roots));
            leftovers.extend(orphans.flat_map(|(_, model)| model.files));
            let in_use: BTreeSet<&String> =
                models.values().flat_map(|model| &model.files).map(|file| &file.0).collect();
            leftovers.retain(|name, _| !in_use.contains(name));
            match inputs {
                Some(_) => {
                    Pruner { folder: &self.folder, real_folder: &self.real_folder }.run(leftovers, sources, users)
                }
                None => Ok(Vec::new()),
            }
        })
    }

    /// The ways to the input folders, and to those of the input files.
    fn roots(&self, inputs: &[PathBuf]) -> BTreeSet<PathBuf> {
        let real_folder = |input: &PathBuf| match std::path::absolute(input).ok()? {
            folder if folder.is_dir() => folder.canonicalize().ok(),
            file => file.parent()?.canonicalize().ok(),
        };
        inputs.iter().filter_map(|input| pathdiff::diff_paths(real_folder(input)?, &self.real_folder)).collect()
    }

    /// A source from elsewhere is another command's, or only seems gone because a folder has moved.
    fn is_gone(&self, source: &Path, roots: &BTreeSet<PathBuf>) -> bool {
        let is_below = |root: &PathBuf| source.strip_prefix(root).is_ok_and(|rest| !rest.starts_with(".."));
        roots.iter().any(is_below) && self.real_folder.join(source).try_exists().is_ok_and(|exists| !exists)
    }
}
