//! Finding the models in folders.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::arguments::{Filter, PathGlob, Run, has_extension, is_standard_stream};
use crate::failure::{Failure, Outcome};

const ENDINGS: [&str; 4] = ["gltf", "glb", "vrm", "obj"];

pub(crate) struct Found {
    pub(crate) path: PathBuf,
    /// From the input folder. For a file that was named, it is the file's name.
    pub(crate) relative: PathBuf,
    /// The input folder. A file that was named has none.
    pub(crate) folder: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Discovery {
    /// By input, and in each by name.
    pub(crate) models: Vec<Found>,
    /// All that were searched.
    pub(crate) folders: Vec<PathBuf>,
    /// The search came to the folder that it was to skip.
    pub(crate) met_skipped: bool,
}

pub(crate) fn is_model(path: &Path) -> bool {
    ENDINGS.iter().any(|ending| has_extension(path, ending))
}

/// Hidden files and folders are left out, and so is the folder whose canonical path is `skipped`. A folder outside
/// the root is not searched, and a model there fails in its turn.
pub(crate) fn models(Run { inputs, filter, reading, .. }: &Run, skipped: Option<&Path>) -> Outcome<Discovery> {
    let root =
        reading.root.as_ref().map(|root| root.canonicalize().map_err(|error| Failure::of(root, error))).transpose()?;
    let is_outside = |folder: &Path| {
        root.as_ref()
            .is_some_and(|root| folder.canonicalize().is_ok_and(|real| real.is_dir() && !real.starts_with(root)))
    };
    let any_matches = |globs: &[PathGlob], path: &Path| globs.iter().any(|glob| glob.matches(path));
    let is_included = |path: &Path| filter.include.is_empty() || any_matches(&filter.include, path);
    let mut found = Discovery::default();
    for input in inputs {
        if is_outside(input) {
            return Err(Failure::of(input, "it leads out of the folder of --root"));
        }
        // A glob may name the input, but not the folders above it.
        let above = input.parent().filter(|_| input.is_dir() || input.is_absolute()).unwrap_or(Path::new(""));
        let seen = |path: &Path| path.strip_prefix(above).unwrap_or(path).to_owned();
        if !input.is_dir() {
            // A missing model fails in its turn, but nothing says what a missing folder would have held.
            if !is_model(input) && !is_standard_stream(input) {
                input.metadata().map_err(|error| Failure::of(input, error))?;
            }
            let relative = input.file_name().unwrap_or_default().into();
            let is_wanted = is_included(&seen(input)) && !any_matches(&filter.exclude, &seen(input));
            found.models.extend(is_wanted.then(|| Found { path: input.clone(), relative, folder: None }));
            continue;
        }
        let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let mut is_skipped = |entry: &DirEntry| {
            let is_it = |skipped: &Path| entry.path().canonicalize().is_ok_and(|real| real == skipped);
            let is_skipped = entry.file_type().is_dir() && skipped.is_some_and(is_it);
            found.met_skipped |= is_skipped;
            is_skipped
        };
        let is_open = |path: &Path| !is_hidden(path) && !is_outside(path) && !any_matches(&filter.exclude, &seen(path));
        let walk = WalkDir::new(input).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_skipped(entry) && is_open(entry.path())) {
            let path = match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    found.folders.push(entry.into_path());
                    continue;
                }
                Ok(entry) => entry.into_path(),
                Err(error) => match error.path().unwrap_or(input) {
                    path if error.loop_ancestor().is_some() || !is_open(path) => continue,
                    // A link to nowhere fails like any other model, if it is one.
                    path if path.is_symlink() => path.to_owned(),
                    path => return Err(Failure::of(path, error.io_error().map_or(String::new(), ToString::to_string))),
                },
            };
            if is_model(&path) && is_included(&seen(&path)) {
                let relative = path.strip_prefix(input).unwrap_or(&path).to_owned();
                found.models.push(Found { path, relative, folder: Some(input.clone()) });
            }
        }
    }
    Ok(found)
}

/// For a command that found nothing to do, which is more often a slip than meant.
pub(crate) fn nothing_found(inputs: &[PathBuf], filter: &Filter) -> Failure {
    let passing =
        if filter.include.len() + filter.exclude.len() > 0 { " that --include and --exclude let pass" } else { "" };
    Failure::of(&inputs[0], format_args!("there is no .gltf, .glb, .vrm or .obj file{passing}"))
}
