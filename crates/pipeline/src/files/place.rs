//! Where the files of one output go.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use gltfpack_document::{Container, Document, Error, Result, WriteOptions};
use xxhash_rust::xxh3::xxh3_64;

use super::names::{self, Names};
use super::{Staged, holds, make_folder_for, take_turn};
use crate::packed::{Link, Packed};
use crate::{Level, Options, Report, Written, tgx};

const BUFFER_SUFFIXES: [&str; 2] = ["bin", "fallback.bin"];

pub(crate) struct Place<'a> {
    /// Of the main file, and then of each coarser level. A stream has none.
    paths: Vec<Cow<'a, Path>>,
    /// None for a header.
    container: Option<Container>,
    /// The way from the output's folder to that of the images, with a slash at its end unless it is empty.
    image_folder: Option<String>,
    /// The canonical paths of the sources that no buffer may replace.
    protected: Vec<PathBuf>,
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
            _ => return Err(blame(Error::new("the output's name must end in .glb, .gltf, .vrm or .h"))),
        };
        let levels = options.simplify.level_paths(path).into_iter().map(Cow::Owned);
        let paths: Vec<_> = [Cow::Borrowed(path)].into_iter().chain(levels).collect();
        let folders = paths.iter().map(|path| folder_of(path)).collect::<Result<Vec<_>>>()?;
        let wanted = options.textures.folder.as_deref().filter(|_| container.is_some());
        let image_folder = wanted.map(|wanted| way_to(wanted, &folders[0])).transpose()?;
        Ok(Self { paths, container, image_folder, protected: Vec::new(), follows_link: false })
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
            Some((_, what)) => Err(Error::new(format_args!("{what} needs an output file"))),
            None => Ok(Self {
                paths: vec![],
                container: Some(Container::Glb),
                image_folder: None,
                protected: vec![],
                follows_link: false,
            }),
        }
    }

    /// The name without its ending, if the output is a header.
    pub(crate) fn header_stem(&self) -> Option<Cow<'_, str>> {
        Some(self.paths.first().filter(|_| self.container.is_none())?.file_stem()?.to_string_lossy())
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

    /// Keeps the output's other files off the `sources`, which start with the model's own file.
    pub(crate) fn spare(&mut self, sources: &[PathBuf]) -> Result<()> {
        self.protected = sources.iter().filter_map(|path| path.canonicalize().ok()).collect();
        if let Some(path) = self.paths.iter().skip(1).find(|path| self.is_protected(path)) {
            return Err(Error::new("a level of detail would replace the source").in_file(path.display()));
        }
        // Who replaces the model itself means to replace its buffers too.
        if self.paths.first().and_then(|path| path.canonicalize().ok()).as_ref() == self.protected.first() {
            self.protected.clear();
        }
        Ok(())
    }

    fn is_protected(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.protected.contains(&real))
    }

    /// Names the buffers and images that go into files of their own. Returns whether an empty folder gets the same.
    pub(crate) fn name_sidecars(
        &self,
        level: usize,
        document: &mut Document,
        layout: &mut WriteOptions,
        fallback: bool,
    ) -> bool {
        let Some((path, container)) = self.paths.get(level).zip(self.container) else { return true };
        let (mut names, [main_suffix, fallback_suffix]) = (Names::beside(path), BUFFER_SUFFIXES);
        (layout.container, layout.images_apart) = (container, self.image_folder.is_some());
        if container == Container::Gltf {
            layout.bin_name = names.name_buffer(main_suffix, &self.protected);
        }
        if let Some(compression) = &mut layout.compression {
            compression.fallback = fallback.then(|| names.name_buffer(fallback_suffix, &self.protected));
        }
        match &self.image_folder {
            Some(folder) => names::name_images_by_content(document, folder),
            None if container == Container::Gltf => names.name_images(document),
            None => {}
        }
        !names.gave_way
    }

    /// Whether the names in an output that was made for an empty folder serve here too.
    pub(crate) fn has_room_for(&self, packed: &Packed) -> bool {
        self.paths.iter().zip(&packed.levels).all(|(main, files)| {
            files.sidecars.iter().all(|sidecar| match main.with_file_name(&sidecar.path) {
                path if is_buffer_of(main, &path) => !self.is_protected(&path),
                path => self.image_folder.is_some() || names::is_free_for(&path, &sidecar.bytes),
            })
        })
    }

    /// Writes every file beside its place before any is replaced, and replaces the main one last.
    pub(crate) fn deliver(&self, Packed { mut report, levels, links, .. }: Packed) -> Result<Report> {
        let beside = self.paths.first().map_or(Path::new(""), |path| path);
        for Link { image, path } in links.iter().filter(|link| !beside.with_file_name(&link.path).is_file()) {
            report
                .warnings
                .add("link-broken", format_args!("{image} links to {path:?}, which is not beside the output"));
        }
        let mut staged = Vec::new();
        for (main, files) in self.paths.iter().zip(&levels).rev() {
            for sidecar in &files.sidecars {
                let path = main.with_file_name(&sidecar.path);
                let stage = || make_folder_for(&path).and_then(|()| Staged::write(&path, &[&sidecar.bytes]));
                if path.extension() == Some("bin".as_ref()) {
                    staged.push(stage()?);
                } else if !holds(&path, &sidecar.bytes) {
                    // An image replaces no other, and there may be more of them than a process can hold open.
                    stage()?.commit()?;
                }
                report.written.push(Written { path, hash: xxh3_64(&sidecar.bytes) });
            }
            staged.push(match self.follows_link && main == beside {
                true => Staged::fill(main, |file| file.write_all(&files.main))?,
                false => Staged::write(main, &[&files.main])?,
            });
            report.written.push(Written { path: main.to_path_buf(), hash: xxh3_64(&files.main) });
        }
        // Two runs on one output must not leave the buffer of one with the JSON of the other.
        let _turn = (staged.len() > 1).then(|| take_turn(beside));
        Staged::commit_all(staged).map(|()| report)
    }
}

fn is_buffer_of(main: &Path, path: &Path) -> bool {
    BUFFER_SUFFIXES.iter().any(|suffix| main.with_extension(suffix) == path)
}

/// The canonical folder of a file that is to be written. Fails if there is no place for the file.
fn folder_of(path: &Path) -> Result<PathBuf> {
    let fail = |problem: &dyn std::fmt::Display| Error::new(problem).in_file(path.display());
    if path.is_dir() {
        return Err(fail(&"cannot be written: it is a folder"));
    }
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.canonicalize().map_err(|error| fail(&format_args!("cannot be written: its folder: {error}")))
}

/// Makes the folder `wanted`, and gives its path from the canonical folder `from`.
fn way_to(wanted: &Path, from: &Path) -> Result<String> {
    let fail = |problem: &dyn std::fmt::Display| Error::new(problem).in_file(wanted.display());
    let real = fs::create_dir_all(wanted).and_then(|()| wanted.canonicalize()).map_err(|error| fail(&error))?;
    let way = pathdiff::diff_paths(real, from).filter(|way| way.is_relative());
    let steps = way.and_then(|way| way.iter().map(|step| Some(format!("{}/", step.to_str()?))).collect());
    steps.ok_or_else(|| fail(&"no URI leads to this folder from the output"))
}
