//! The changes that one batch makes to the manifest of its output folder.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use gltfpack_pipeline::Written;

use super::manifest::{Manifest, ModelFiles, OutputFolder, format_hash, portable};
use super::plan::Task;
use super::prune;
use crate::failure::Outcome;

pub(super) struct ManifestUpdate {
    folder: OutputFolder,
    /// These main files were added to the manifest before they were written.
    pending: Vec<String>,
    /// The outputs that this run wrote, each with the path of its main file.
    written: Vec<(String, ModelFiles)>,
    /// The files in `written`, except those that existed already with the same bytes.
    created: BTreeSet<String>,
}

impl ManifestUpdate {
    /// Adds the outputs that do not exist yet to the manifest, so that they are recorded even if the run is killed.
    pub(super) fn begin(folder: &Path, tasks: &[Task]) -> Outcome<Self> {
        let folder = OutputFolder::new(folder)?;
        let mut pending = Vec::new();
        folder.edit_manifest(|manifest| {
            for Task { input, output, .. } in tasks.iter().filter(|task| !task.output.exists()) {
                let Ok(main) = output.strip_prefix(&folder.path) else { continue };
                let Some(source) = folder.relative_path(input) else { continue };
                let main = portable(main);
                let placeholder = ModelFiles { source, files: vec![(main.clone(), None)] };
                let model = manifest.models.entry(main.clone()).or_insert(placeholder);
                // The placeholder may also be from a run that crashed or was killed.
                if model.files.iter().all(|(_, hash)| hash.is_none()) {
                    pending.push(main);
                }
            }
            Ok(())
        })?;
        Ok(Self { folder, pending, written: Vec::new(), created: BTreeSet::new() })
    }

    /// Records the files of one output. A file outside the folder is left out, since other outputs may share it.
    pub(super) fn record(&mut self, source: &Path, written: &[Written]) {
        let is_inside = |path: &String| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        let mut files = Vec::new();
        for file in written {
            let Some(path) = self.folder.relative_path(&file.path).filter(is_inside) else { continue };
            self.created.extend((!file.is_reused).then(|| path.clone()));
            files.push((path, format_hash(file.hash)));
        }
        if let Some(((main, _), source)) = files.last().cloned().zip(self.folder.relative_path(source)) {
            self.written.push((main, ModelFiles { source, files }));
        }
    }

    /// Writes the recorded outputs to the manifest.
    ///
    /// With `prune_inputs`, it also removes the outputs of sources that are gone from those inputs, and returns the
    /// removed files. It never removes one of the `sources`, or a file that one of them refers to.
    pub(super) fn commit(mut self, prune_inputs: Option<&[PathBuf]>, sources: &[PathBuf]) -> Outcome<Vec<PathBuf>> {
        let mut written = std::mem::take(&mut self.written);
        self.folder.edit_manifest(|manifest| {
            let Manifest { models, leftovers, .. } = manifest;
            // A sidecar that no batch in this folder created belongs to someone else, even if our outputs use it.
            let recorded = models.values().flat_map(file_names).chain(leftovers.keys());
            let owned: BTreeSet<&String> = recorded.chain(&self.created).collect();
            written.iter_mut().for_each(|(_, model)| model.files.retain(|(name, _)| owned.contains(name)));

            for main in self.pending.iter().filter(|main| !self.folder.path.join(main).exists()) {
                models.remove(main);
            }
            for (main, model) in written {
                leftovers.extend(models.insert(main, model).into_iter().flat_map(|replaced| replaced.files));
            }
            let input_folders = self.input_folders(prune_inputs.unwrap_or_default());
            let orphans = models.extract_if(.., |_, model| self.is_deleted(Path::new(&model.source), &input_folders));
            leftovers.extend(orphans.flat_map(|(_, model)| model.files));
            let in_use: BTreeSet<&String> = models.values().flat_map(file_names).collect();
            leftovers.retain(|name, _| !in_use.contains(name));
            match prune_inputs {
                Some(_) => prune::remove_unused(&self.folder, manifest, sources),
                None => Ok(Vec::new()),
            }
        })
    }

    /// Returns each input that is a folder, and the folder of each other input, relative to the output folder.
    fn input_folders(&self, inputs: &[PathBuf]) -> BTreeSet<PathBuf> {
        let canonical_folder = |input: &PathBuf| match std::path::absolute(input).ok()? {
            folder if folder.is_dir() => folder.canonicalize().ok(),
            file => file.parent()?.canonicalize().ok(),
        };
        let folders = inputs.iter().filter_map(canonical_folder);
        folders.filter_map(|folder| pathdiff::diff_paths(folder, &self.folder.canonical)).collect()
    }

    /// Returns whether a source has been deleted from one of the input folders. A missing source anywhere else belongs
    /// to another command, or its folder has only moved.
    fn is_deleted(&self, source: &Path, input_folders: &BTreeSet<PathBuf>) -> bool {
        let contains_source = |folder: &PathBuf| source.strip_prefix(folder).is_ok_and(|rest| !rest.starts_with(".."));
        input_folders.iter().any(contains_source)
            && self.folder.canonical.join(source).try_exists().is_ok_and(|exists| !exists)
    }
}

fn file_names(model: &ModelFiles) -> impl Iterator<Item = &String> {
    model.files.iter().map(|(name, _)| name)
}
