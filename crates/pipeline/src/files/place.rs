//! Where the files of one output go.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use gltfpack_document::{Container, Document, Error, Result, WriteOptions};

use super::names::{self, BUFFER_SUFFIXES};
use super::{Sources, ownership, parent_of};
use crate::{GENERATOR, Level, Options, tgx};

pub(crate) struct Place<'a> {
    /// Of the main file, and then of each coarser level. A stream has none.
    pub(super) paths: Vec<Cow<'a, Path>>,
    /// None for a header.
    pub(super) container: Option<Container>,
    /// The way from the output's folder to that of the images, with a slash at its end unless it is empty.
    pub(super) image_folder: Option<String>,
    /// The canonical folder of the main file, and then that of the images if they have one.
    pub(super) folders: Vec<PathBuf>,
    /// The main file is written through a link, a pipe or a device that has its name.
    pub(crate) follows_link: bool,
}

impl<'a> Place<'a> {
    /// For a file, or else a stream. Fails now for what would otherwise fail after all the work.
    pub(crate) fn new(path: Option<&'a Path>, options: &Options) -> Result<Self> {
        let Some(path) = path else { return Self::of_stream(options) };
        let blame = |error: Error| error.in_file(path.display());
        let container = match path.extension().map(OsStr::to_ascii_lowercase).as_deref().and_then(OsStr::to_str) {
            Some("glb" | "vrm") => Some(Container::Glb),
            Some("gltf") => Some(Container::Gltf),
            Some("h") => tgx::check(options).map(|()| None).map_err(blame)?,
            _ => return Err(blame(Error::input("the output's name must end in .glb, .gltf, .vrm or .h"))),
        };
        let levels = options.simplify.level_paths(path).into_iter().map(Cow::Owned);
        let paths: Vec<_> = [Cow::Borrowed(path)].into_iter().chain(levels).collect();
        let mut folders = vec![folder_of(path)?];
        let wanted = options.textures.folder.as_deref().filter(|_| container.is_some());
        let image_folder = wanted.map(|wanted| way_to(wanted, &folders[0])).transpose()?;
        folders.extend(wanted.and_then(|wanted| wanted.canonicalize().ok()));
        Ok(Self { paths, container, image_folder, folders, follows_link: false })
    }

    fn of_stream(options: &Options) -> Result<Self> {
        let more_files = [
            (!options.simplify.level_paths(Path::new("-")).is_empty(), "a file for each level"),
            (
                options.compression.fallback && options.compression.level != Level::Off,
                "a fallback is a second file, so it",
            ),
            (options.textures.folder.is_some(), "a folder for images"),
        ];
        match more_files.into_iter().find(|(is_wanted, _)| *is_wanted) {
            Some((_, what)) => Err(Error::input(format_args!("{what} needs an output file"))),
            None => Ok(Self {
                paths: vec![],
                container: Some(Container::Glb),
                image_folder: None,
                folders: vec![],
                follows_link: false,
            }),
        }
    }

    /// The name without its ending, if the output is a header.
    pub(crate) fn header_stem(&self) -> Option<Cow<'_, str>> {
        Some(self.paths.first().filter(|_| self.container.is_none())?.file_stem()?.to_string_lossy())
    }

    /// None for a stream.
    pub(crate) fn main_path(&self) -> Option<&Path> {
        self.paths.first().map(|path| &**path)
    }

    pub(crate) fn level_count(&self) -> usize {
        self.paths.len().max(1)
    }

    /// All that the bytes of an output can owe to its place.
    pub(crate) fn names(&self) -> String {
        format!("{:?}", (self.paths.first().map(|path| path.file_name()), &self.image_folder))
    }

    pub(crate) fn blame(&self, level: usize, error: Error) -> Error {
        self.paths.get(level).into_iter().fold(error, |error, path| error.in_file(path.display()))
    }

    /// Fails if the name of a level is that of a source, which is more likely a slip than a wish for another name.
    pub(crate) fn check_levels(&self, sources: &Sources) -> Result<()> {
        let is_source = |path: &&Cow<Path>| path.canonicalize().is_ok_and(|real| sources.files.contains(&real));
        match self.paths.iter().skip(1).find(is_source) {
            Some(path) => Err(Error::input("a level of detail would replace the source").in_file(path.display())),
            None => Ok(()),
        }
    }

    /// The `asset.generator` of a level's file.
    pub(crate) fn generator(&self, level: usize) -> String {
        if level == 0 { GENERATOR.to_owned() } else { ownership::level_generator(&self.paths[0], level) }
    }

    /// Names the buffers and images that go into files of their own, as for an empty folder. The commit changes the names
    /// that turn out to be taken, so the bytes that are cached do not depend on what a folder holds.
    pub(crate) fn name_sidecars(
        &self,
        level: usize,
        document: &mut Document,
        layout: &mut WriteOptions,
        fallback: bool,
    ) {
        let Some((path, container)) = self.paths.get(level).zip(self.container) else { return };
        let [main_name, fallback_name] = BUFFER_SUFFIXES.map(|suffix| names::buffer_names(path, suffix).next());
        layout.container = container;
        layout.images_apart = self.image_folder.is_some();
        layout.bin_name = main_name.unwrap_or_default();
        if let Some(compression) = &mut layout.compression {
            compression.fallback = fallback_name.filter(|_| fallback);
        }
        match &self.image_folder {
            Some(folder) => names::name_images_by_content(document, folder),
            None if container == Container::Gltf => names::name_images(document),
            None => {}
        }
    }
}

/// The canonical folder of a file that is to be written. Fails if there is no place for the file.
fn folder_of(path: &Path) -> Result<PathBuf> {
    let fail = |problem: &dyn std::fmt::Display| Error::input(problem).in_file(path.display());
    if path.is_dir() {
        return Err(fail(&"cannot be written: it is a folder"));
    }
    let folder = parent_of(path);
    folder.canonicalize().map_err(|error| fail(&format_args!("cannot be written: its folder: {error}")))
}

/// Makes the folder `wanted`, and gives its path from the canonical folder `from`.
fn way_to(wanted: &Path, from: &Path) -> Result<String> {
    let fail = |problem: &dyn std::fmt::Display| Error::input(problem).in_file(wanted.display());
    let real = fs::create_dir_all(wanted).and_then(|()| wanted.canonicalize()).map_err(|error| fail(&error))?;
    let way = pathdiff::diff_paths(real, from).filter(|way| way.is_relative());
    let steps = way.and_then(|way| way.iter().map(|step| Some(format!("{}/", step.to_str()?))).collect());
    steps.ok_or_else(|| fail(&"no URI leads to this folder from the output"))
}
