//! Finds the models in the input folders.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gltfpack_import::file_extensions;
use walkdir::{DirEntry, WalkDir};

use crate::arguments::{Filter, PathGlob, Run, has_extension, is_standard_stream};
use crate::failure::{Failure, Outcome};

/// A folder often has a model in several formats. These give way to glTF and OBJ, and each to those before it.
const SECONDARY_FORMATS: [&str; 4] = ["fbx", "ply", "stl", "spz"];

pub(crate) struct ModelPath {
    pub(crate) path: PathBuf,
    /// The path relative to the input folder, or only the file name if the user named the file itself.
    pub(crate) relative: PathBuf,
    /// The input folder in which the model was found. It is `None` if the user named the file itself.
    pub(crate) input_folder: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Discovery {
    /// The models are in the order of the inputs, and sorted by name within each input.
    pub(crate) models: Vec<ModelPath>,
    /// These are all the folders that were searched.
    pub(crate) folders: Vec<PathBuf>,
    /// This is true if the search came across the output folder.
    pub(crate) skipped_output: bool,
}

/// Returns whether `path` has the file extension of a format that can be read.
pub(crate) fn is_model(path: &Path) -> bool {
    file_extensions().any(|extension| has_extension(path, extension))
}

/// Finds the models that the inputs name or contain.
///
/// The search skips hidden files and folders, the output folder, and folders outside `--root`. A model outside
/// `--root` is listed, and fails when it is read.
pub(crate) fn models(run: &Run, canonical_output: Option<&Path>) -> Outcome<Discovery> {
    let root = run.reading.root.as_ref().map(|root| root.canonicalize().map_err(|error| Failure::at(root, error)));
    let root = root.transpose()?;
    let mut discovery = Discovery::default();
    for input in &run.inputs {
        let search = Search { input, is_folder: input.is_dir(), filter: &run.filter, root: root.as_deref() };
        if search.is_outside_root(input) {
            return Err(Failure::at(input, "it leads out of the folder of --root"));
        } else if search.is_folder {
            search.walk_folder(canonical_output, &mut discovery)?;
        } else {
            discovery.models.extend(search.named_file()?);
        }
    }
    Ok(discovery)
}

/// Removes the models that were found beside a preferred format of the same name, and returns a warning if there are any.
pub(crate) fn skip_other_formats(models: &mut Vec<ModelPath>) -> Option<String> {
    let rank = |path: &Path| SECONDARY_FORMATS.iter().position(|format| has_extension(path, format));
    let mut best = HashMap::new();
    for ModelPath { path, .. } in models.iter() {
        best.entry(path.with_extension("")).and_modify(|best| *best = rank(path).min(*best)).or_insert(rank(path));
    }
    let gives_way = |model: &mut ModelPath| {
        model.input_folder.is_some() && best[&model.path.with_extension("")] < rank(&model.path)
    };
    let skipped = Vec::from_iter(models.extract_if(.., gives_way));
    let first = skipped.first()?.path.display();
    let others = if skipped.len() > 1 { format!(" (and {} more like it)", skipped.len() - 1) } else { String::new() };
    Some(format!(
        "{first} was skipped for a model of the same name in another format{others}; --exclude chooses between them"
    ))
}

/// Returns the failure of a run that found no model, which is more often a mistake than intended.
pub(crate) fn no_models(Run { inputs, filter, .. }: &Run) -> Failure {
    let extensions = Vec::from_iter(file_extensions().map(|extension| format!(".{extension}"))).join(", ");
    let is_filtered = !filter.include.is_empty() || !filter.exclude.is_empty();
    let condition = if is_filtered { " that passes --include and --exclude" } else { "" };
    Failure::at(&inputs[0], format_args!("there is no model ({extensions}){condition}"))
}

/// The search of one input.
struct Search<'a> {
    input: &'a Path,
    is_folder: bool,
    filter: &'a Filter,
    /// The canonical path of `--root`.
    root: Option<&'a Path>,
}

impl Search<'_> {
    fn named_file(&self) -> Outcome<Option<ModelPath>> {
        let input = self.input;
        // A missing model fails later by itself. A missing folder fails now, since its models cannot be listed.
        if !is_model(input) && !is_standard_stream(input) {
            input.metadata().map_err(|error| Failure::at(input, error))?;
        }
        let relative = input.file_name().unwrap_or_default().into();
        let is_selected = self.is_included(input) && !self.matches(&self.filter.exclude, input);
        Ok(is_selected.then(|| ModelPath { path: input.to_owned(), relative, input_folder: None }))
    }

    fn walk_folder(&self, canonical_output: Option<&Path>, discovery: &mut Discovery) -> Outcome {
        let mut is_output = |entry: &DirEntry| {
            let is_same = |output: &Path| entry.path().canonicalize().is_ok_and(|path| path == output);
            let is_output = entry.file_type().is_dir() && canonical_output.is_some_and(is_same);
            discovery.skipped_output |= is_output;
            is_output
        };
        let walk = WalkDir::new(self.input).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_output(entry) && self.may_visit(entry.path()))
        {
            let path = match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    discovery.folders.push(entry.into_path());
                    continue;
                }
                Ok(entry) => entry.into_path(),
                Err(error) => match error.path().unwrap_or(self.input) {
                    path if error.loop_ancestor().is_some() || !self.may_visit(path) => continue,
                    // A dangling symlink with the name of a model fails later, like any unreadable model.
                    path if path.is_symlink() => path.to_owned(),
                    path => return Err(Failure::at(path, error.io_error().map_or(String::new(), ToString::to_string))),
                },
            };
            if is_model(&path) && self.is_included(&path) {
                let relative = path.strip_prefix(self.input).unwrap_or(&path).to_owned();
                discovery.models.push(ModelPath { path, relative, input_folder: Some(self.input.to_owned()) });
            }
        }
        Ok(())
    }

    fn may_visit(&self, path: &Path) -> bool {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !is_hidden && !self.is_outside_root(path) && !self.matches(&self.filter.exclude, path)
    }

    /// Returns whether `path` is a folder that resolves to somewhere outside `--root`.
    fn is_outside_root(&self, path: &Path) -> bool {
        self.root.is_some_and(|root| path.canonicalize().is_ok_and(|path| path.is_dir() && !path.starts_with(root)))
    }

    fn is_included(&self, path: &Path) -> bool {
        self.filter.include.is_empty() || self.matches(&self.filter.include, path)
    }

    /// A glob may match the name of the input, but not the folders above it.
    fn matches(&self, globs: &[PathGlob], path: &Path) -> bool {
        let base = self.input.parent().filter(|_| self.is_folder || self.input.is_absolute());
        let visible = base.and_then(|base| path.strip_prefix(base).ok()).unwrap_or(path);
        globs.iter().any(|glob| glob.matches(visible))
    }
}
