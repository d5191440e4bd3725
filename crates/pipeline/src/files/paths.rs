//! Where the files of one output go on disk.

use std::fs;
use std::path::{Path, PathBuf};

use gltfpack_document::{Error, ErrorKind, Result};
use gltfpack_optimize::export::names::sanitized_file_name;
use gltfpack_optimize::options::{Options, OutputFormat};

use super::parent_of;
use crate::input::Sources;

pub(crate) struct OutputPaths {
    main: PathBuf,
    pub(super) format: OutputFormat,
    /// The path from the output's folder to the folder for images, as [`folder_uri`] gives it.
    pub(crate) image_folder: Option<String>,
    /// The canonical folder of the main file comes first, and then that of the images if they have one.
    pub(super) folders: Vec<PathBuf>,
    /// If this is true, the main file is written through a symlink, a pipe or a device that has its name.
    pub(super) follows_symlink: bool,
}

impl OutputPaths {
    /// Checks that the main file can go to `main`, and creates the folder for images if there is to be one.
    pub(crate) fn new(main: &Path, format: OutputFormat, options: &Options, follows_symlink: bool) -> Result<Self> {
        let mut folders = vec![canonical_parent(main).map_err(|error| error.in_file(main.display()))?];
        let mut image_folder = None;
        if let Some(folder) = options.textures.folder.as_deref().filter(|_| format != OutputFormat::Tgx) {
            let canonical = fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
            let canonical = canonical.map_err(|error| Error::from(error).in_file(folder.display()))?;
            let relative = pathdiff::diff_paths(&canonical, &folders[0]);
            image_folder = Some(folder_uri(relative.as_ref().unwrap_or(&canonical))?);
            folders.push(canonical);
        }
        Ok(Self { main: main.to_owned(), format, image_folder, folders, follows_symlink })
    }

    pub(crate) fn main(&self) -> &Path {
        &self.main
    }

    /// Fails if a level would have the name of a source, or the model that of a file with its animations. Either is most
    /// likely a mistake.
    pub(crate) fn check_sources(&self, options: &Options, sources: &Sources) -> Result<()> {
        let is_source = |path: &&PathBuf| path.canonicalize().is_ok_and(|canonical| sources.files.contains(&canonical));
        if let Some(path) = options.simplify.level_paths(&self.main).iter().find(is_source) {
            return Err(Error::options("a level of detail would replace the source").in_file(path.display()));
        }
        let main = self.main.canonicalize().ok();
        match options.edits.animation_files.iter().find(|path| main.is_some() && path.canonicalize().ok() == main) {
            Some(path) => {
                Err(Error::options("the output would replace the source of its animations").in_file(path.display()))
            }
            None => Ok(()),
        }
    }
}

/// Returns the canonical folder of a file that is to be written.
fn canonical_parent(path: &Path) -> Result<PathBuf> {
    if path.is_dir() {
        return Err(Error::new(ErrorKind::Io, "cannot be written: it is a folder"));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if cfg!(windows) && sanitized_file_name(&name) != name.trim_start_matches('.') {
        return Err(Error::new(ErrorKind::Io, "cannot be written: Windows reserves this name, or a character in it"));
    }
    parent_of(path).canonicalize().map_err(|error| Error::io("cannot be written: its folder", error))
}

/// Returns the relative path of a folder with a slash after each component, as the start of a URI.
pub(crate) fn folder_uri(folder: &Path) -> Result<String> {
    let uri: Option<String> = folder.iter().map(|component| Some(format!("{}/", component.to_str()?))).collect();
    uri.filter(|_| folder.is_relative())
        .ok_or_else(|| Error::options("no URI leads to this folder from the output").in_file(folder.display()))
}
