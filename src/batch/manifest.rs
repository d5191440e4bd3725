//! The manifest of an output folder records which files came from which source.
//!
//! It lets a batch replace and prune only the files that batches wrote. Its paths are relative to the folder and use
//! forward slashes, so the folder can be moved along with the sources.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use gltfpack_pipeline::process::{lock_folder, replace_file};
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Outcome};

const FILE_NAME: &str = ".gltfpack-rs.json";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    version: u32,
    /// The key is the path of the output's main file.
    pub(super) models: BTreeMap<String, ModelFiles>,
    /// These files were part of an output once, and are candidates for pruning.
    pub(super) leftovers: BTreeMap<String, Hash>,
    /// These outputs and output folders are elsewhere, but have their texture folder inside this one.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) users: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ModelFiles {
    pub(super) source: String,
    pub(super) files: Vec<(String, Hash)>,
}

/// The 64-bit XXH3 of a file, in hexadecimal. It is `None` if the run that was to write the file was killed.
pub(super) type Hash = Option<String>;

pub(super) fn format_hash(hash: u64) -> Hash {
    Some(format!("{hash:016x}"))
}

/// Formats a relative path with forward slashes, so that it is the same on every system.
pub(super) fn portable(path: &Path) -> String {
    Vec::from_iter(path.iter().map(|component| component.to_string_lossy())).join("/")
}

fn is_regular_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
}

impl Manifest {
    /// Reads the manifest of a folder. A missing or damaged one counts as empty.
    pub(super) fn read(folder: &Path) -> Self {
        let path = folder.join(FILE_NAME);
        let json = is_regular_file(&path).then(|| fs::read(path).ok()).flatten();
        json.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
    }

    /// Returns the paths and hashes of the files that earlier batches wrote for these `outputs` in `folder`.
    pub(super) fn files_of<'a>(
        mut self,
        folder: &Path,
        outputs: impl Iterator<Item = &'a Path>,
    ) -> Vec<(PathBuf, u64)> {
        let models = outputs.filter_map(|output| self.models.remove(&portable(output.strip_prefix(folder).ok()?)));
        let parse = |(name, hash): (String, Hash)| Some((folder.join(name), u64::from_str_radix(&hash?, 16).ok()?));
        models.flat_map(|model| model.files).filter_map(parse).collect()
    }
}

/// An existing folder that has a manifest, or is about to get one.
pub(super) struct OutputFolder {
    /// The path as the user gave it.
    pub(super) path: PathBuf,
    pub(super) canonical: PathBuf,
}

impl OutputFolder {
    pub(super) fn new(path: &Path) -> Outcome<Self> {
        let canonical = path.canonicalize().map_err(|error| Failure::at(path, error))?;
        Ok(Self { path: path.to_owned(), canonical })
    }

    /// Reads, changes and replaces the manifest while the folder is locked.
    pub(super) fn edit_manifest<T>(&self, change: impl FnOnce(&mut Manifest) -> Outcome<T>) -> Outcome<T> {
        // Shards may share the folder. On a file system without locks, --prune can at worst miss a file.
        let _lock = lock_folder(&self.path);
        let mut manifest = Manifest { version: VERSION, ..Manifest::read(&self.path) };
        let result = change(&mut manifest)?;
        // An untrusted folder that is converted in place may contain a symlink or a pipe of this name.
        let path = self.path.join(FILE_NAME);
        if !is_regular_file(&path) {
            _ = fs::remove_file(&path);
        }
        replace_file(&path, |file| Ok(serde_json::to_writer(file, &manifest)?))?;
        Ok(result)
    }

    /// Returns the path from this folder to `file`, which is not followed if it is a symlink itself.
    ///
    /// Returns `None` if the file's folder does not exist, or the path is not UTF-8.
    pub(super) fn relative_path(&self, file: &Path) -> Option<String> {
        let file = std::path::absolute(file).ok()?;
        let resolved = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
        let relative = pathdiff::diff_paths(resolved, &self.canonical)?;
        relative.to_str().map(|text| if relative.is_absolute() { text.to_owned() } else { portable(&relative) })
    }
}

/// Adds `output`, a file or a folder, to the manifest of each other batch whose folder contains one of its texture
/// folders, so that pruning there keeps its images. Returns a warning for each manifest that could not be changed.
pub(crate) fn register_texture_user<'a>(
    output: &Path,
    texture_folders: impl IntoIterator<Item = &'a Path>,
) -> Vec<String> {
    let Ok(output) = output.canonicalize() else { return Vec::new() };
    let register = |folder: &Path| {
        let folder = OutputFolder::new(folder)?;
        folder.edit_manifest(|manifest| {
            manifest.users.extend(folder.relative_path(&output));
            Ok(())
        })
    };
    let mut warnings = Vec::new();
    for texture_folder in texture_folders.into_iter().filter_map(|folder| folder.canonicalize().ok()) {
        for folder in texture_folder.ancestors().take_while(|folder| !output.starts_with(folder)) {
            if is_regular_file(&folder.join(FILE_NAME)) && register(folder).is_err() {
                let consequence = "so --prune there may remove this output's images";
                warnings.push(format!("{FILE_NAME} in {} cannot be written, {consequence}", folder.display()));
            }
        }
    }
    warnings
}
