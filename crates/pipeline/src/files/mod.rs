//! The files of an output: their names, and replacing them safely.

mod staged;

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use gltfpack_document::{Bytes, Container, Document, Error, Output, Result, WriteOptions};

pub(crate) use staged::Staged;

/// The main file of an output, and the names that are taken beside it.
pub(crate) struct OutputFiles<'a> {
    pub(crate) path: &'a Path,
    folder: PathBuf,
    container: Container,
    /// By lower-case name, since many file systems ignore case. Images have their name as written and their content.
    taken: HashMap<String, Option<(String, Bytes)>>,
}

impl<'a> OutputFiles<'a> {
    /// Fails now for what would otherwise fail after all the work.
    pub(crate) fn new(path: &'a Path) -> Result<Self> {
        let container = match path.extension().map(OsStr::to_ascii_lowercase).as_deref().and_then(OsStr::to_str) {
            Some("glb" | "vrm") => Container::Glb,
            Some("gltf") => Container::Gltf,
            _ => {
                return Err(Error::new("the output's name must end in .glb, .gltf, .vrm or .h").in_file(path.display()));
            }
        };
        let folder = folder_of(path)?;
        let own_name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(Self { path, folder, container, taken: HashMap::from_iter([(own_name, None)]) })
    }

    /// Names the buffers and images that go into files of their own. `sources` starts with the model's own file.
    pub(crate) fn name_sidecars(
        &mut self,
        document: &mut Document,
        layout: &mut WriteOptions,
        sources: &[PathBuf],
        fallback: bool,
    ) {
        // Who replaces the model itself means to replace its buffers too.
        let in_place = self.path.canonicalize().ok().as_ref() == sources.first();
        let protected = if in_place { &[] } else { sources };
        layout.container = self.container;
        layout.bin_name = self.name_buffer("bin", protected);
        if let Some(compression) = &mut layout.compression {
            compression.fallback = fallback.then(|| self.name_buffer("fallback.bin", protected));
        }
        if self.container == Container::Gltf {
            // Images that are kept apart for their names still share a file.
            let mut names = HashMap::default();
            for image in document.images.iter_mut() {
                image.path = image.path.as_deref().zip(image.bytes()).map(|(path, bytes)| {
                    names.entry(bytes.clone()).or_insert_with(|| self.name_image(path, bytes)).clone()
                });
            }
        }
    }

    fn name_buffer(&mut self, suffix: &str, protected: &[PathBuf]) -> String {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let is_free =
            |name: &String| !self.folder.join(name).canonicalize().is_ok_and(|path| protected.contains(&path));
        let mut names =
            [format!("{stem}.{suffix}")].into_iter().chain((2..).map(|copy| format!("{stem}-{copy}.{suffix}")));
        let name = names.find(is_free).expect("the sources are finite");
        self.taken.insert(name.to_lowercase(), None);
        name
    }

    /// An image keeps its path if that stays inside the folder. Other models may share the folder, so a different
    /// image is never replaced: the new one gets its content's hash in its name.
    fn name_image(&mut self, source_path: &str, bytes: &Bytes) -> String {
        let path = Path::new(source_path.trim_start_matches("./"));
        let stays_inside =
            !source_path.contains(':') && path.components().all(|part| matches!(part, Component::Normal(_)));
        let path = if stays_inside { path } else { Path::new(path.file_name().unwrap_or("image".as_ref())) };
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let hashed = path.with_extension(format!("{:016x}.{extension}", xxhash_rust::xxh3::xxh3_64(bytes)));
        let [plain, hashed] = [path, &hashed].map(|path| path.to_string_lossy().into_owned());

        let name = match self.taken.get(&plain.to_lowercase()) {
            Some(Some((name, content))) if content == bytes => name.clone(),
            None if !self.folder.join(&plain).exists() || holds(&self.folder.join(&plain), bytes) => plain,
            _ => hashed,
        };
        self.taken.insert(name.to_lowercase(), Some((name.clone(), bytes.clone())));
        name
    }

    /// Writes every file beside its place, the main one last. None is replaced until it is committed.
    pub(crate) fn stage(&self, output: &Output) -> Result<Vec<Staged>> {
        let mut staged = Vec::new();
        for sidecar in &output.sidecars {
            let path = self.path.with_file_name(&sidecar.path);
            if !holds(&path, &sidecar.bytes) {
                let made = path.parent().map_or(Ok(()), fs::create_dir_all);
                made.map_err(|error| staged::failure(&path, &error))?;
                staged.push(Staged::write(&path, &sidecar.bytes)?);
            }
        }
        staged.push(Staged::write(self.path, &output.main)?);
        Ok(staged)
    }
}

/// The canonical folder of a file that is to be written. Fails if there is no place for the file.
pub(crate) fn folder_of(path: &Path) -> Result<PathBuf> {
    let fail = |problem: &dyn std::fmt::Display| Error::new(problem).in_file(path.display());
    if path.is_dir() {
        return Err(fail(&"cannot be written: it is a folder"));
    }
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.canonicalize().map_err(|error| fail(&format_args!("cannot be written: its folder: {error}")))
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    let same_size = path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == bytes.len() as u64);
    same_size && fs::read(path).is_ok_and(|content| content == bytes)
}

/// Replaces a file in one step, so that a failure or a kill leaves the old one whole.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    Staged::write(path, bytes)?.commit()
}
