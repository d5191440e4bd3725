//! What else is in an output's folder, and which files other models need.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use gltfpack_document::References;
use xxhash_rust::xxh3::xxh3_64;

use super::parent_of;

/// The file extensions of the models that are asked which files they name.
const MODELS: [&str; 3] = ["gltf", "glb", "vrm"];

/// Each folder and each model is read once, and only when it matters, so a batch shares one of these.
#[derive(Default)]
pub(crate) struct Neighbours {
    /// The entries of a folder, by their lower case.
    listings: HashMap<PathBuf, HashMap<String, Vec<PathBuf>>>,
    /// The folders whose models are in `users` or `unread`.
    searched: HashSet<PathBuf>,
    unread: Vec<PathBuf>,
    /// By canonical path, the models that named a file when they were read or written.
    users: HashMap<PathBuf, Vec<PathBuf>>,
    /// The hashes of files that a manifest records for the outputs of a batch.
    recorded: HashMap<PathBuf, u64>,
}

fn folded_name(path: &Path) -> String {
    // Bytes that are not UTF-8 are escaped, so that such names stay distinct.
    format!("{:?}", path.file_name().unwrap_or_default()).to_lowercase()
}

/// A backup such as `scene.gltf.bak` or `scene.gltf~` counts too, since it needs the same files.
fn is_model(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.split(['.', '~']).skip(1).any(|part| MODELS.contains(&part))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Neighbours {
    pub(crate) fn of_batch(sources: Vec<PathBuf>, recorded: Vec<(PathBuf, u64)>) -> Self {
        Self { unread: sources, recorded: recorded.into_iter().collect(), ..Self::default() }
    }

    /// Whether anything has this name. Another letter case counts too, since many file systems ignore it.
    pub(super) fn is_taken(&mut self, path: &Path) -> bool {
        let exists = |path: &Path| path.symlink_metadata().is_ok();
        exists(path) || self.namesakes(path).iter().any(|other| exists(other))
    }

    fn namesakes(&mut self, path: &Path) -> &mut Vec<PathBuf> {
        let listing = self.listings.entry(parent_of(path).to_owned()).or_insert_with_key(|folder| {
            let mut listing = HashMap::<_, Vec<_>>::default();
            entries(folder).for_each(|entry| listing.entry(folded_name(&entry)).or_default().push(entry));
            listing
        });
        listing.entry(folded_name(path)).or_default()
    }

    /// Whether the manifest of the batch records the file with the content that it has.
    pub(super) fn is_recorded(&self, path: &Path) -> bool {
        self.recorded.get(path).is_some_and(|&hash| fs::read(path).is_ok_and(|bytes| xxh3_64(&bytes) == hash))
    }

    /// Notes that `model` has been written, and names the file at `sidecar`.
    pub(super) fn add(&mut self, model: &Path, sidecar: &Path) {
        self.namesakes(sidecar).push(sidecar.to_owned());
        if let Ok(real) = sidecar.canonicalize() {
            self.users.entry(real).or_default().push(model.to_owned());
        }
    }

    /// Whether a source of the batch, or a model beside `main`, names the file at the canonical path `real`.
    pub(super) fn is_needed(&mut self, real: &Path, main: &Path) -> bool {
        if self.searched.insert(parent_of(main).to_owned()) {
            self.unread.extend(entries(parent_of(main)).filter(|path| is_model(path)));
        }
        for model in std::mem::take(&mut self.unread) {
            for file in References::files_of(&model) {
                self.users.entry(file).or_default().push(model.clone());
            }
        }
        // A model may have been replaced since it was read.
        let still_names = |model: &PathBuf| References::files_of(model).iter().any(|file| file == real);
        self.users.get(real).is_some_and(|models| models.iter().any(still_names))
    }
}
