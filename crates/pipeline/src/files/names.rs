//! Names for the files beside a main one, which replace nothing that they should not.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use gltfpack_document::{Bytes, Document, ImageFormat};

use super::holds;

/// The names that are taken beside a main file.
pub(super) struct Names<'a> {
    path: &'a Path,
    /// By lower-case name, since many file systems ignore case. Images have their name as written and their content.
    taken: HashMap<String, Option<(String, Bytes)>>,
    /// A name gave way to a file that is in the folder.
    pub(super) gave_way: bool,
}

impl<'a> Names<'a> {
    pub(super) fn beside(path: &'a Path) -> Self {
        let own_name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        Self { path, taken: HashMap::from_iter([(own_name, None)]), gave_way: false }
    }

    /// Images that are kept apart for their names still share a file.
    pub(super) fn name_images(&mut self, document: &mut Document) {
        let mut names = HashMap::default();
        for image in document.images.iter_mut() {
            image.path = image.path.as_deref().zip(image.bytes()).map(|(path, bytes)| {
                let name = || self.name_image(&self.harmless(path, image.format()), bytes);
                names.entry(bytes.clone()).or_insert_with(name).clone()
            });
        }
    }

    /// `protected` has canonical paths.
    pub(super) fn name_buffer(&mut self, suffix: &str, protected: &[PathBuf]) -> String {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let is_free =
            |name: &String| !self.path.with_file_name(name).canonicalize().is_ok_and(|path| protected.contains(&path));
        let mut names =
            [format!("{stem}.{suffix}")].into_iter().chain((2..).map(|copy| format!("{stem}-{copy}.{suffix}")));
        let name = names.find(is_free).expect("the sources are finite");
        self.gave_way |= name != format!("{stem}.{suffix}");
        self.taken.insert(name.to_lowercase(), None);
        name
    }

    /// An image keeps its path if that stays inside the folder and in plain sight. It gets the ending of its format, so
    /// that a stranger's bytes cannot become a script or a page.
    fn harmless(&self, source_path: &str, format: Option<ImageFormat>) -> PathBuf {
        let path = Path::new(source_path.trim_start_matches("./"));
        let is_plain = |part| matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."));
        let is_link = |folder: &Path| !folder.as_os_str().is_empty() && self.path.with_file_name(folder).is_symlink();
        let stays =
            !source_path.contains(':') && path.components().all(is_plain) && !path.ancestors().skip(1).any(is_link);
        let name = || path.file_name().unwrap_or_default().to_string_lossy().trim_start_matches('.').replace(':', "_");
        let path = if stays {
            path.to_owned()
        } else {
            Some(name()).filter(|name| !name.is_empty()).unwrap_or("image".into()).into()
        };
        let ending = format.map_or("data", ImageFormat::ending);
        let fits =
            |found: &OsStr| found.eq_ignore_ascii_case(ending) || ending == "jpg" && found.eq_ignore_ascii_case("jpeg");
        if path.extension().is_some_and(fits) { path } else { path.with_extension(ending) }
    }

    /// Other models may share the folder, so a different image is never replaced: the new one gets its content's hash
    /// in its name.
    fn name_image(&mut self, path: &Path, bytes: &Bytes) -> String {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let hashed = path.with_extension(format!("{:016x}.{extension}", xxhash_rust::xxh3::xxh3_64(bytes)));
        let [plain, hashed] = [path, &hashed].map(|path| path.to_string_lossy().into_owned());

        let name = match self.taken.get(&plain.to_lowercase()) {
            Some(Some((name, content))) if content == bytes => name.clone(),
            None if is_free_for(&self.path.with_file_name(&plain), bytes) => plain,
            taken => {
                self.gave_way |= taken.is_none();
                hashed
            }
        };
        self.taken.insert(name.to_lowercase(), Some((name.clone(), bytes.clone())));
        name
    }
}

pub(super) fn is_free_for(path: &Path, bytes: &[u8]) -> bool {
    !path.exists() || holds(path, bytes)
}

/// Gives every image a path in `folder` that follows from its bytes.
pub(super) fn name_images_by_content(document: &mut Document, folder: &str) {
    for image in document.images.iter_mut() {
        let ending = image.format().map_or("bin", |format| format.ending());
        image.path = image.bytes().map(|bytes| format!("{folder}{}.{ending}", &blake3::hash(bytes).to_hex()[..24]));
    }
}
