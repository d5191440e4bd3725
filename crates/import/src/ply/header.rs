//! The header of a PLY, which declares its elements and their properties.

use gltfpack_document::importer::decode_text;
use gltfpack_document::{Error, Result, Source};

use crate::text::{excerpt, lines};

/// The end of the header has to be within this many bytes.
const MAX_HEADER_SIZE: u64 = 1 << 20;
const END: &[u8] = b"end_header";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    fn parse(name: &str) -> Result<Self, String> {
        Ok(match name {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "int64" => Self::I64,
            "uint64" => Self::U64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return Err(format!("{:?} is not a type of PLY", excerpt(name))),
        })
    }

    pub(super) fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

pub(super) struct Property {
    /// The name is in lower case.
    pub(super) name: String,
    pub(super) scalar: Scalar,
    /// If the property is a list, this is the type of its length.
    pub(super) length: Option<Scalar>,
}

pub(super) struct Element {
    /// This is the element's place among those of the header.
    pub(super) index: usize,
    /// The name is in lower case.
    pub(super) name: String,
    pub(super) count: u64,
    pub(super) properties: Vec<Property>,
}

impl Element {
    /// Returns the index of the first scalar property that has any of `names`.
    pub(super) fn find(&self, names: &[&str]) -> Option<usize> {
        self.properties.iter().position(|property| property.length.is_none() && names.contains(&&*property.name))
    }

    /// Returns a scalar property for each of the lists of `names`, if all exist.
    pub(super) fn find_all<const N: usize>(&self, names: [&[&str]; N]) -> Option<[usize; N]> {
        Vec::from_iter(names.into_iter().map_while(|names| self.find(names))).try_into().ok()
    }

    /// Returns the index of the first list that has any of `names`.
    pub(super) fn find_list(&self, names: &[&str]) -> Option<usize> {
        self.properties.iter().position(|property| property.length.is_some() && names.contains(&&*property.name))
    }

    /// Iterates over the properties that are not among `used`, with their indices.
    pub(super) fn others<'a>(&'a self, used: &'a [usize]) -> impl Iterator<Item = (usize, &'a Property)> {
        self.properties.iter().enumerate().filter(|(index, _)| !used.contains(index))
    }

    /// Returns the error for a file that ends after `stored` of the records.
    pub(super) fn cut_short(&self, stored: u64, place: String) -> Error {
        Error::at(
            place,
            format!("the file is cut short: it has {stored} of the {} records of {:?}", self.count, self.name),
        )
    }
}

pub(super) struct Header {
    pub(super) encoding: Encoding,
    pub(super) elements: Vec<Element>,
    /// These are the paths in MeshLab's `TextureFile` comments, each with its line.
    pub(super) textures: Vec<(String, usize)>,
    pub(super) line_count: usize,
    pub(super) size: u64,
}

impl Header {
    /// Returns the header, and the bytes that follow it.
    pub(super) fn read(mut source: Source) -> Result<(Self, Source)> {
        let mut start = source.read_prefix(MAX_HEADER_SIZE)?;
        if encoding_rs::Encoding::for_bom(&start).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8) {
            source = decode_text(&source.read_shared()?, None).0.into_owned().into_bytes().into();
            start = source.read_prefix(MAX_HEADER_SIZE)?;
        }
        let size = size_of_header(&start)
            .ok_or_else(|| Error::at("header", "the file is cut short or corrupt: it has no `end_header`"))?;
        let mut header = Self {
            encoding: Encoding::Ascii,
            elements: Vec::new(),
            textures: Vec::new(),
            line_count: 0,
            size: size as u64,
        };
        for line in lines(&decode_text(&start[..size], None).0) {
            header.line_count += 1;
            header.declare(line.trim()).map_err(|problem| Error::at(format!("line {}", header.line_count), problem))?;
        }
        // A record without properties takes no space, so nothing bounds their number.
        header
            .elements
            .iter_mut()
            .filter(|element| element.properties.is_empty())
            .for_each(|element| element.count = 0);
        let body = source.slice(header.size, source.size() - header.size).expect("the header is in the file");
        Ok((header, body))
    }

    fn declare(&mut self, line: &str) -> Result<(), String> {
        let lowercase = line.to_lowercase();
        let words = Vec::from_iter(lowercase.split_ascii_whitespace());
        let mut add_property = |length: Option<&str>, scalar: &str, name: &[&str]| {
            let element = self.elements.last_mut().ok_or("the property belongs to no element")?;
            let (length, scalar) = (length.map(Scalar::parse).transpose()?, Scalar::parse(scalar)?);
            element.properties.push(Property { name: name.join("_"), scalar, length });
            Ok(())
        };
        match words[..] {
            ["property", "list", length, scalar, _, ..] => return add_property(Some(length), scalar, &words[4..]),
            ["property", scalar, _, ..] => return add_property(None, scalar, &words[2..]),
            ["format", "ascii", ..] => self.encoding = Encoding::Ascii,
            ["format", "binary_little_endian", ..] => self.encoding = Encoding::LittleEndian,
            ["format", "binary_big_endian", ..] => self.encoding = Encoding::BigEndian,
            ["element", name, count, ..] => {
                let count = count.parse().map_err(|_| format!("{:?} is not a number of records", excerpt(count)))?;
                self.elements.push(Element {
                    index: self.elements.len(),
                    name: name.to_owned(),
                    count,
                    properties: Vec::new(),
                });
            }
            ["format" | "element" | "property", ..] => {
                return Err(format!("{:?} is not a declaration of PLY", excerpt(line)));
            }
            ["comment", "texturefile", _, ..] => {
                let path =
                    (0..2).fold(line, |rest, _| rest.split_once([' ', '\t']).map_or("", |(_, rest)| rest.trim_start()));
                self.textures.push((path.to_owned(), self.line_count));
            }
            // Some programs write a comment without its keyword.
            _ => {}
        }
        Ok(())
    }

    /// Returns the element of a name, if it has any records.
    pub(super) fn element(&self, name: &str) -> Option<&Element> {
        self.elements.iter().find(|element| element.name == name && element.count > 0)
    }
}

/// The body may start with the byte of a line feed, so the first line shows whether a carriage return stands alone.
fn size_of_header(start: &[u8]) -> Option<usize> {
    let is_line_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let has_lone_returns = start[start.iter().position(is_line_end)?..]
        .first_chunk()
        .is_some_and(|&[end, next]| end == b'\r' && next != b'\n');
    let mut end = 0;
    for line in start.split_inclusive(is_line_end) {
        end += line.len();
        if line.trim_ascii().eq_ignore_ascii_case(END) {
            return Some(
                end + usize::from(line.ends_with(b"\r") && !has_lone_returns && start.get(end) == Some(&b'\n')),
            );
        }
    }
    None
}
