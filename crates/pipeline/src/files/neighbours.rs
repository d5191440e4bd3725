//! What else is in an output's folder, and which files other models need.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use gltfpack_document::References;
use xxhash_rust::xxh3::xxh3_64;

use super::parent_of;

/// Files with these extensions are read to find out which sidecars they refer to.
const MODEL_EXTENSIONS: [&str; 3] = ["gltf", "glb", "vrm"];

/// What is known about the folders of outputs. Each folder and each model is read once, and only when that is needed.
#[derive(Default)]
pub(crate) struct Neighbours {
    /// Each folder has its entries here, by their names in lower case.
    listings: HashMap<PathBuf, HashMap<String, Vec<PathBuf>>>,
    /// The models of these folders are in `users` or `unread`.
    searched: HashSet<PathBuf>,
    /// These models have not been read yet.
    unread: Vec<PathBuf>,
    /// Each canonical path has the models here that referred to it when they were read or written.
    users: HashMap<PathBuf, Vec<PathBuf>>,
    /// A manifest records these files, with their hashes, as outputs of the batch.
    recorded: HashMap<PathBuf, u64>,
}

fn lowercase_name(path: &Path) -> String {
    // Bytes that are not UTF-8 are escaped, so that such names stay distinct.
    format!("{:?}", path.file_name().unwrap_or_default()).to_lowercase()
}

/// A backup such as `scene.gltf.bak` or `scene.gltf~` counts too, since it needs the same files.
fn is_model(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.split(['.', '~']).skip(1).any(|part| MODEL_EXTENSIONS.contains(&part))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Neighbours {
    #[cfg(feature = "process")]
    pub(crate) fn of_batch(sources: Vec<PathBuf>, recorded: Vec<(PathBuf, u64)>) -> Self {
        Self { unread: sources, recorded: recorded.into_iter().collect(), ..Self::default() }
    }

    /// Returns whether anything has this name. Another letter case counts too, since many file systems ignore it.
    pub(super) fn is_taken(&mut self, path: &Path) -> bool {
        let exists = |path: &Path| path.symlink_metadata().is_ok();
        exists(path) || self.same_name_in_any_case(path).iter().any(|other| exists(other))
    }

    fn same_name_in_any_case(&mut self, path: &Path) -> &mut Vec<PathBuf> {
        let listing = self.listings.entry(parent_of(path).to_owned()).or_insert_with_key(|folder| {
            let mut listing = HashMap::<_, Vec<_>>::default();
            entries(folder).for_each(|entry| listing.entry(lowercase_name(&entry)).or_default().push(entry));
            listing
        });
        listing.entry(lowercase_name(path)).or_default()
    }

    /// Returns whether the manifest of the batch records the file with the content that it has.
    pub(super) fn is_recorded(&self, path: &Path) -> bool {
        self.recorded.get(path).is_some_and(|&hash| fs::read(path).is_ok_and(|bytes| xxh3_64(&bytes) == hash))
    }

    /// Records that `model` has been written, and that it refers to the file at `sidecar`.
    pub(super) fn add(&mut self, model: &Path, sidecar: &Path) {
        self.same_name_in_any_case(sidecar).push(sidecar.to_owned());
        if let Ok(canonical) = sidecar.canonicalize() {
            self.users.entry(canonical).or_default().push(model.to_owned());
        }
    }

    /// Returns whether a source of the batch, or a model beside `main`, refers to the file at the path `canonical`.
    pub(super) fn is_needed(&mut self, canonical: &Path, main: &Path) -> bool {
        if self.searched.insert(parent_of(main).to_owned()) {
            self.unread.extend(entries(parent_of(main)).filter(|path| is_model(path)));
        }
        for model in std::mem::take(&mut self.unread) {
            for file in References::files_of(&model) {
                self.users.entry(file).or_default().push(model.clone());
            }
        }
        // A model may have been replaced since it was read.
        let still_refers = |model: &PathBuf| References::files_of(model).iter().any(|file| file == canonical);
        self.users.get(canonical).is_some_and(|models| models.iter().any(still_refers))
    }
}
