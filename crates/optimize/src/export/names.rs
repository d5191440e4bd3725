//! The names of an output's files. They follow from the main file's name and from content, never from a folder.

use std::ffi::OsStr;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use gltfpack_document::{Bytes, Document, ImageFormat};
use xxhash_rust::xxh3::xxh3_64;

use crate::support::UniqueNames;

/// The file extensions of the main buffer and of the uncompressed fallback buffer.
pub const BUFFER_EXTENSIONS: [&str; 2] = ["bin", "fallback.bin"];

/// Returns the names for a buffer of the model `main`, in order of preference: `scene.bin`, `scene-2.bin` and so on.
pub fn buffer_names(main: &Path, extension: &'static str) -> impl Iterator<Item = String> + use<> {
    let stem = buffer_stem(main);
    let first = format!("{stem}.{extension}");
    [first].into_iter().chain((2..).map(move |number| format!("{stem}-{number}.{extension}")))
}

/// Returns whether `name` is one of the [`buffer_names`] of `main`.
pub fn is_buffer_name(main: &Path, name: &str) -> bool {
    let Some(rest) = name.strip_prefix(&buffer_stem(main)) else { return false };
    let rest =
        rest.strip_prefix('-').map_or(rest, |rest| rest.trim_start_matches(|digit: char| digit.is_ascii_digit()));
    rest.strip_prefix('.').is_some_and(|extension| BUFFER_EXTENSIONS.contains(&extension))
}

/// Returns the file stem of `main`, with a hash if another output in the folder could name its buffers the same.
///
/// That applies to `tree.fallback.gltf` and `tree.vrm` beside `tree.glb`, and to names that are not UTF-8. The hash makes
/// the names independent of the order in which a batch writes its outputs.
fn buffer_stem(main: &Path) -> String {
    let stem = main.file_stem().unwrap_or_default();
    let has_extension = |path: &Path, wanted: &str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
    match stem.to_str() {
        Some(text) if !has_extension(stem.as_ref(), "fallback") && !has_extension(main, "vrm") => text.to_owned(),
        _ => {
            let readable = stem.to_string_lossy().replace(char::REPLACEMENT_CHARACTER, "_");
            format!("{readable}.{:08x}", file_name_hash(main) as u32)
        }
    }
}

/// Returns the 64-bit XXH3 of the last component of `path`.
pub fn file_name_hash(path: &Path) -> u64 {
    xxh3_64(path.file_name().unwrap_or_default().as_encoded_bytes())
}

/// Returns a label for each animation that any file system takes, and that differs from the others in any letter case.
pub(super) fn clip_labels<'a>(names: impl Iterator<Item = Option<&'a str>>) -> Vec<String> {
    const MAX_CHARACTERS: usize = 40;
    let mut taken = UniqueNames::default();
    let label = |(index, name): (usize, Option<&str>)| {
        let safe = |letter: char| if letter.is_alphanumeric() || letter == '-' { letter } else { '_' };
        let name = name.filter(|name| !name.is_empty());
        let label: String =
            name.map_or(index.to_string(), |name| name.chars().take(MAX_CHARACTERS).map(safe).collect());
        let folded = label.to_lowercase();
        label + &taken.claim(&folded)[folded.len()..]
    };
    names.enumerate().map(label).collect()
}

/// Returns `name` with the hash of its content before the file extension. Any output may share such a file.
pub fn with_content_hash(name: &str, bytes: &[u8]) -> String {
    with_hash(name.as_ref(), xxh3_64(bytes))
}

/// Returns `path` with `hash` as sixteen hexadecimal digits before the file extension.
pub fn with_hash(path: &Path, hash: u64) -> String {
    let extension = path.extension().map_or("data".into(), OsStr::to_string_lossy);
    path.with_extension(format!("{hash:016x}.{extension}")).to_string_lossy().into_owned()
}

/// Returns `path` if it stays inside the output's folder and every system takes it as it is, and otherwise its file name.
pub fn sanitized_path(path: &str) -> String {
    let path = path.trim_start_matches("./");
    let is_portable =
        |(at, part): (usize, &str)| sanitized_file_name(part) == part || at > 0 && matches!(part, "" | ".");
    if path.split('/').enumerate().all(is_portable) && !path.ends_with(['/', '.']) {
        path.to_owned()
    } else {
        sanitized_file_name(path)
    }
}

/// Returns the last component of `path`, changed so that it is not empty, not hidden and valid on Windows too.
pub fn sanitized_file_name(path: &str) -> String {
    let last = path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or_default();
    let is_forbidden = |letter: char| letter.is_control() || r#"<>:"|?*"#.contains(letter);
    let name = last.trim_start_matches('.').trim_end_matches(['.', ' ']).replace(is_forbidden, "_");
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let is_device = matches!(
        stem.as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    );
    match name {
        _ if name.is_empty() => "image".to_owned(),
        _ if is_device => format!("_{name}"),
        _ => name,
    }
}

/// Gives each image that has a path a name that is unique within the output. Equal images share one file.
pub(super) fn name_images(document: &mut Document) {
    // Many file systems ignore case, so names are compared in lower case. A linked image keeps its name.
    let links = document.images.iter().filter(|image| image.bytes().is_none()).filter_map(|image| image.path.as_ref());
    let mut taken: HashSet<String> = links.map(|path| sanitized_path(path).to_lowercase()).collect();
    let mut names: HashMap<Bytes, String> = HashMap::default();
    for image in document.images.iter_mut() {
        image.path = image.path.as_deref().zip(image.bytes()).map(|(path, bytes)| {
            let new_name = || {
                let name = with_format_extension(sanitized_path(path), image.format());
                if taken.insert(name.to_lowercase()) { name } else { with_content_hash(&name, bytes) }
            };
            names.entry(bytes.clone()).or_insert_with(new_name).clone()
        });
    }
}

/// Gives a name the file extension of the image's format, so that untrusted bytes cannot become a script or a page.
fn with_format_extension(name: String, format: Option<ImageFormat>) -> String {
    let wanted = format.map_or("data", ImageFormat::file_extension);
    let matches = |extension: &OsStr| {
        extension.eq_ignore_ascii_case(wanted) || wanted == "jpg" && extension.eq_ignore_ascii_case("jpeg")
    };
    let path = Path::new(&name);
    if path.extension().is_some_and(matches) {
        name
    } else {
        path.with_extension(wanted).to_string_lossy().into_owned()
    }
}

/// Gives every image a path in `folder` that is the hash of its bytes.
pub(super) fn name_images_by_content(document: &mut Document, folder: &str) {
    for image in document.images.iter_mut() {
        let extension = image.format().map_or("bin", ImageFormat::file_extension);
        image.path = image.bytes().map(|bytes| format!("{folder}{}.{extension}", &blake3::hash(bytes).to_hex()[..24]));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_names_of_images_are_valid_on_every_system() {
        let changed = [
            ("maps/AUX.png", "_AUX.png"),
            ("a?b.png", "a_b.png"),
            ("maps./a.png", "a.png"),
            ("C:\\a.png", "a.png"),
            ("/a.png", "a.png"),
        ];
        for (path, expected) in changed.into_iter().chain([("./maps/console.png", "maps/console.png")]) {
            assert_eq!(super::sanitized_path(path), expected);
        }
    }
}
