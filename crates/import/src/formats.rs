//! The table of input formats.

use gltfpack_document::importer::GIT_LFS_SIGNATURE;
use gltfpack_document::{Error, Input, Resolver, Result, Source};

use crate::{Settings, obj, ply, spz, stl, text};

/// No magic number in the table is longer than this many bytes.
const MAX_MAGIC_LEN: u64 = 32;

/// A format is a kind of file that [`read`](crate::read) recognizes, whether or not it can read it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Format {
    /// The name is the one that users know the format by, such as `glTF`.
    pub name: &'static str,
    /// These are the format's file extensions, in lower case and without the dot. Recognition does not use them.
    pub file_extensions: &'static [&'static str],
    signature: Signature,
    /// A format without a reader has the error message that tells the user what to do.
    reader: Result<Reader, &'static str>,
}

type Reader = fn(Source, &dyn Resolver, &Settings) -> Result<Input>;

/// A signature says how a format is recognized from the first bytes of a file.
#[derive(Debug)]
enum Signature {
    /// The file starts with one of these magic numbers, in either letter case.
    Magic(&'static [&'static [u8]]),
    /// The function accepts the file.
    Test(fn(&Source) -> Result<bool>),
    /// The format has no signature. Its reader gets every file that no earlier row matches.
    Fallback,
}

/// This table lists every recognized format. The first row that matches a file decides how it is read.
pub static FORMATS: &[Format] = &[
    Format {
        name: "FBX",
        file_extensions: &["fbx"],
        signature: Signature::Test(is_fbx),
        #[cfg(feature = "ufbx")]
        reader: Ok(crate::fbx::read),
        #[cfg(not(feature = "ufbx"))]
        reader: Err("this is an FBX file, and this build lacks the ufbx feature; export it as glTF first"),
    },
    Format { name: "PLY", file_extensions: &["ply"], signature: Signature::Test(ply::is_ply), reader: Ok(ply::read) },
    Format { name: "SPZ", file_extensions: &["spz"], signature: Signature::Test(spz::is_spz), reader: Ok(spz::read) },
    // The header of a binary STL may start with any of the magic numbers below.
    Format { name: "STL", file_extensions: &["stl"], signature: Signature::Test(stl::is_stl), reader: Ok(stl::read) },
    Format {
        name: "Blender",
        file_extensions: &["blend"],
        signature: Signature::Magic(&[b"BLENDER"]),
        reader: Err("this is a Blender file; export it as glTF first"),
    },
    Format {
        name: "USD",
        file_extensions: &["usd", "usda", "usdc"],
        signature: Signature::Magic(&[b"#usda", b"PXR-USDC"]),
        reader: Err("this is a USD file; export it as glTF first"),
    },
    not_a_model(
        "Git LFS pointer",
        &[GIT_LFS_SIGNATURE],
        "this is a Git LFS pointer, not the model; run `git lfs pull`",
    ),
    not_a_model("ZIP", &[b"PK\x03\x04"], "this is a ZIP archive; unpack it first"),
    not_a_model("gzip", &[b"\x1f\x8b"], "this is a gzip file; unpack it first"),
    not_a_model("HTML", &[b"<!doctype html", b"<html"], "this is a web page, not the model; download it again"),
    // This row precedes that of glTF, whose JSON starts with the same brace.
    not_a_model(
        "UTF-16 without a byte order mark",
        &[b"{\0", b"\0{", b"#\0", b"\0#"],
        "this is UTF-16 without a byte order mark; save it as UTF-8",
    ),
    Format {
        name: "glTF",
        file_extensions: &["gltf", "glb", "vrm"],
        signature: Signature::Test(gltfpack_document::is_gltf),
        reader: Ok(|source, resolver, settings| gltfpack_document::read(source, resolver, &settings.limits)),
    },
    Format { name: "OBJ", file_extensions: &["obj"], signature: Signature::Fallback, reader: Ok(obj::read) },
];

/// The text form has no magic number, but starts with a comment or with its header.
fn is_fbx(source: &Source) -> Result<bool> {
    let start = text::start_of(source)?;
    let first_node = text::lines(&start).map(str::trim_start).find(|line| !line.is_empty() && !line.starts_with(';'));
    Ok(["Kaydara FBX Binary", "; FBX"].iter().any(|magic| start.starts_with(magic))
        || first_node.is_some_and(|line| line.starts_with("FBXHeaderExtension:")))
}

/// Returns the row for a kind of file that users pass by mistake under the name of a model.
const fn not_a_model(name: &'static str, magic: &'static [&'static [u8]], advice: &'static str) -> Format {
    Format { name, file_extensions: &[], signature: Signature::Magic(magic), reader: Err(advice) }
}

impl Format {
    /// Returns whether this crate has a reader for the format.
    pub fn is_readable(&self) -> bool {
        self.reader.is_ok()
    }

    pub(crate) fn recognize(source: &Source) -> Result<&'static Self> {
        let prefix = source.read_prefix(MAX_MAGIC_LEN)?;
        let has_magic =
            |magic: &&[u8]| prefix.get(..magic.len()).is_some_and(|start| start.eq_ignore_ascii_case(magic));
        for format in FORMATS {
            let is_match = match format.signature {
                Signature::Magic(magic_numbers) => magic_numbers.iter().any(has_magic),
                Signature::Test(test) => test(source)?,
                Signature::Fallback => true,
            };
            if is_match {
                return Ok(format);
            }
        }
        unreachable!("the last row matches every file")
    }

    pub(crate) fn read(&self, source: Source, resolver: &dyn Resolver, settings: &Settings) -> Result<Input> {
        let reader = self.reader.map_err(Error::input)?;
        reader(source, resolver, settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name_of(file: &[u8]) -> &'static str {
        Format::recognize(&file.to_vec().into()).unwrap().name
    }

    #[test]
    fn each_magic_number_selects_its_own_row() {
        for format in FORMATS {
            if let Signature::Magic(magic_numbers) = format.signature {
                magic_numbers.iter().for_each(|magic| assert_eq!(name_of(&magic.to_ascii_uppercase()), format.name));
            }
        }
    }

    #[test]
    fn json_is_distinguished_from_obj_after_any_amount_of_whitespace() {
        for (content, name) in [("{}", "glTF"), ("v 0 0 0", "OBJ")] {
            for whitespace in [0, 3, 100_000] {
                let text = "\n".repeat(whitespace) + content;
                let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes));
                assert_eq!(name_of(text.as_bytes()), name);
                assert_eq!(name_of(format!("\u{feff}{text}").as_bytes()), name);
                assert_eq!(name_of(&utf16), name);
            }
        }
    }
}
