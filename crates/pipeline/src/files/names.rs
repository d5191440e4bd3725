//! The names that the files beside a main one may get. Nothing here looks at the disk.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use gltfpack_document::{Bytes, Document, ImageFormat};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The file extensions of the main buffer, and of the uncompressed fallback.
pub(super) const BUFFER_SUFFIXES: [&str; 2] = ["bin", "fallback.bin"];

/// The names for a buffer of `main`, best first: `scene.bin`, `scene-2.bin` and so on.
pub(super) fn buffer_names(main: &Path, suffix: &'static str) -> impl Iterator<Item = String> + use<> {
    let stem = buffer_stem(main);
    (1..).map(move |number| format!("{stem}{}.{suffix}", counter(number)))
}

/// Whether `name` is among the [`buffer_names`] of `main`.
pub(super) fn is_buffer_name(main: &Path, name: &str) -> bool {
    let Some(rest) = name.strip_prefix(&buffer_stem(main)) else { return false };
    let rest = rest.strip_prefix('-').map_or(rest, |rest| rest.trim_start_matches(|own: char| own.is_ascii_digit()));
    rest.strip_prefix('.').is_some_and(|suffix| BUFFER_SUFFIXES.contains(&suffix))
}

/// A stem under which another output of the folder would name its buffers gets a hash, so that the order in which a batch
/// writes them cannot matter: `tree.fallback.gltf` and `tree.vrm` beside `tree.glb`, and names that are not UTF-8.
fn buffer_stem(main: &Path) -> String {
    let stem = main.file_stem().unwrap_or_default();
    let ends_in = |path: &Path, wanted: &str| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
    match stem.to_str() {
        Some(plain) if !ends_in(stem.as_ref(), "fallback") && !ends_in(main, "vrm") => plain.to_owned(),
        _ => format!(
            "{}.{:08x}",
            stem.to_string_lossy().replace(char::REPLACEMENT_CHARACTER, "_"),
            owner_seed(main) as u32
        ),
    }
}

/// The paths for the file of a level, best first: `scene.lod1.glb`, `scene.lod1-2.glb` and so on.
pub(super) fn level_paths(level: &Path) -> impl Iterator<Item = PathBuf> {
    (1..).map(move |number| {
        let mut name = level.file_stem().unwrap_or_default().to_owned();
        name.push(counter(number));
        level.with_file_name(name).with_added_extension(level.extension().unwrap_or_default())
    })
}

fn counter(number: usize) -> String {
    if number == 1 { String::new() } else { format!("-{number}") }
}

/// The names for an image or another resource of `main` whose own name is taken. Their hash is of the content and of the
/// name of `main`, which later proves whose file it is.
pub(super) fn owned_names(main: &Path, name: &str, bytes: &[u8]) -> impl Iterator<Item = String> + use<> {
    let hash = xxh3_64_with_seed(bytes, owner_seed(main));
    let name = PathBuf::from(name);
    (0..).map(move |retry| with_hash(&name, hash.wrapping_add(retry)))
}

/// Whether `name` is the first of the [`owned_names`] for the content that `read` gives.
pub(super) fn is_owned_name(main: &Path, name: &str, read: impl FnOnce() -> Option<Vec<u8>>) -> bool {
    let digits = name.rsplit('.').nth(1).filter(|digits| digits.len() == 16);
    let hash = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
    hash.is_some_and(|hash| read().is_some_and(|bytes| xxh3_64_with_seed(&bytes, owner_seed(main)) == hash))
}

fn owner_seed(main: &Path) -> u64 {
    xxh3_64(main.file_name().unwrap_or_default().as_encoded_bytes())
}

/// The name with the hash of the content alone, which any output may share.
pub(super) fn shared_name(name: &str, bytes: &[u8]) -> String {
    with_hash(name.as_ref(), xxh3_64(bytes))
}

fn with_hash(path: &Path, hash: u64) -> String {
    let extension = path.extension().map_or("data".into(), OsStr::to_string_lossy);
    path.with_extension(format!("{hash:016x}.{extension}")).to_string_lossy().into_owned()
}

/// A path is kept if it stays inside the output's folder and has no hidden step. Of any other, the file name is.
pub(super) fn confined(source_path: &str) -> String {
    let path = source_path.trim_start_matches("./");
    let is_plain = |step| matches!(step, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."));
    if !path.is_empty() && !path.contains(':') && Path::new(path).components().all(is_plain) {
        path.to_owned()
    } else {
        file_name(path)
    }
}

pub(super) fn file_name(path: &str) -> String {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
    Some(name.trim_start_matches('.').replace(':', "_")).filter(|name| !name.is_empty()).unwrap_or("image".into())
}

/// Gives each image that has a path a name of its own within the output. Equal images share a file.
pub(super) fn name_images(document: &mut Document) {
    // Many file systems ignore case, so the keys are in lower case. An image that stays a link keeps its name.
    let links = document.images.iter().filter(|image| image.bytes().is_none()).filter_map(|image| image.path.as_ref());
    let mut taken: foldhash::HashSet<String> = links.map(|path| confined(path).to_lowercase()).collect();
    let mut names: HashMap<Bytes, String> = HashMap::default();
    for image in document.images.iter_mut() {
        image.path = image.path.as_deref().zip(image.bytes()).map(|(path, bytes)| {
            let name = || {
                let name = with_extension_of(confined(path), image.format());
                if taken.insert(name.to_lowercase()) { name } else { shared_name(&name, bytes) }
            };
            names.entry(bytes.clone()).or_insert_with(name).clone()
        });
    }
}

/// An image gets the file extension of its format, so that untrusted bytes cannot become a script or a page.
fn with_extension_of(name: String, format: Option<ImageFormat>) -> String {
    let wanted = format.map_or("data", ImageFormat::file_extension);
    let fits =
        |found: &OsStr| found.eq_ignore_ascii_case(wanted) || wanted == "jpg" && found.eq_ignore_ascii_case("jpeg");
    let path = Path::new(&name);
    if path.extension().is_some_and(fits) { name } else { path.with_extension(wanted).to_string_lossy().into_owned() }
}

/// Gives every image a path in `folder` that follows from its bytes.
pub(super) fn name_images_by_content(document: &mut Document, folder: &str) {
    for image in document.images.iter_mut() {
        let ending = image.format().map_or("bin", |format| format.file_extension());
        image.path = image.bytes().map(|bytes| format!("{folder}{}.{ending}", &blake3::hash(bytes).to_hex()[..24]));
    }
}
