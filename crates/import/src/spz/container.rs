//! The two containers of SPZ: one gzip stream up to version 3, and a Zstandard stream for each array in version 4.

use std::io::{self, Read};

use flate2::read::GzDecoder;
use gltfpack_document::splats::coefficient_count;
use gltfpack_document::{Error, Limits, Result, Source};
use ruzstd::StreamingDecoder;

use crate::pieces;

const MAGIC: &[u8] = b"NGSP";
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const HEADER_SIZE: usize = 16;
/// Version 4 adds the offset of its table of streams, and reserved bytes.
const LONG_HEADER_SIZE: usize = 32;
const MAX_VERSION: u32 = 4;
const MAX_DEGREE: usize = 4;
const HAS_EXTENSIONS: u8 = 2;
/// No more than this many bytes of extensions are decompressed.
const MAX_EXTENSIONS_SIZE: u64 = 1 << 20;
/// The arrays are stored in this order.
const ARRAYS: [&str; 6] = ["positions", "opacities", "colours", "scales", "rotations", "harmonics"];

pub(super) struct Header {
    version: u32,
    pub(super) count: usize,
    pub(super) degree: usize,
    pub(super) fractional_bits: u8,
    pub(super) flags: u8,
}

/// These are the decompressed contents of a file. Each array has the size that the header implies.
pub(super) struct Packed {
    pub(super) header: Header,
    pub(super) arrays: Vec<Vec<u8>>,
    pub(super) extensions: Vec<u8>,
}

pub(crate) fn is_spz(source: &Source) -> Result<bool> {
    let start = source.read_prefix(4 << 10)?;
    let mut magic = [0; MAGIC.len()];
    Ok(start.starts_with(MAGIC)
        || start.starts_with(GZIP_MAGIC) && GzDecoder::new(&*start).read_exact(&mut magic).is_ok() && magic == MAGIC)
}

impl Header {
    fn read(from: &mut impl Read, file_size: u64, limits: &Limits) -> Result<Self> {
        let bytes = read_exactly(from, HEADER_SIZE, "header")?;
        let [version, count] = [1, 2].map(|word| u32::from_le_bytes(bytes.as_chunks().0[word]));
        let header = Self {
            version,
            count: count as usize,
            degree: bytes[12].into(),
            fractional_bits: bytes[13],
            flags: bytes[14],
        };
        if !(1..=MAX_VERSION).contains(&version) {
            return Err(Error::at(
                "header",
                format!("this is version {version} of SPZ, and versions 1 to {MAX_VERSION} can be read"),
            ));
        } else if header.degree > MAX_DEGREE {
            return Err(Error::at("header", format!("SPZ has no harmonics of degree {}", header.degree)));
        } else if count == 0 {
            return Err(Error::at("header", "the file has no splats"));
        }
        let floats = 3 + 4 + 3 + 1 + 3 * coefficient_count(header.degree) as u64;
        limits.check_growth("header", u64::from(count) * 4 * floats, file_size)?;
        Ok(header)
    }

    /// Returns the bytes that one splat takes in each of the [`ARRAYS`].
    pub(super) fn sizes(&self) -> [usize; 6] {
        let position = if self.version == 1 { 6 } else { 9 };
        let rotation = if self.version < 3 { 3 } else { 4 };
        [position, 1, 3, 3, rotation, 3 * (coefficient_count(self.degree) - 1)]
    }

    /// Returns the name and the size of each array.
    fn arrays(&self) -> impl Iterator<Item = (&'static str, usize)> {
        ARRAYS.into_iter().zip(self.sizes().map(|size| size.saturating_mul(self.count)))
    }
}

impl Packed {
    pub(super) fn read(source: &Source, limits: &Limits) -> Result<Self> {
        let file = source.read_shared()?;
        if file.starts_with(MAGIC) { Self::from_streams(&file, limits) } else { Self::from_gzip(&file, limits) }
    }

    fn from_gzip(file: &[u8], limits: &Limits) -> Result<Self> {
        let mut stream = GzDecoder::new(file);
        let header = Header::read(&mut stream, file.len() as u64, limits)?;
        let arrays =
            header.arrays().map(|(name, size)| read_exactly(&mut stream, size, name)).collect::<Result<_>>()?;
        // Reading to the end also compares the checksum.
        let mut extensions = Vec::new();
        stream.take(MAX_EXTENSIONS_SIZE).read_to_end(&mut extensions).map_err(|error| damaged(error, "the end"))?;
        extensions.truncate(if header.flags & HAS_EXTENSIONS == 0 { 0 } else { usize::MAX });
        Ok(Self { header, arrays, extensions })
    }

    fn from_streams(file: &[u8], limits: &Limits) -> Result<Self> {
        let header = Header::read(&mut &*file, file.len() as u64, limits)?;
        let cut = |place: &str| damaged(io::ErrorKind::UnexpectedEof.into(), place);
        let table = file[HEADER_SIZE..].first_chunk().map(|&offset| u32::from_le_bytes(offset) as usize);
        let extensions = table.and_then(|table| file.get(LONG_HEADER_SIZE..table)).ok_or_else(|| cut("header"))?;
        // An entry has the compressed and the decompressed size of a stream. An empty array has none.
        let table =
            file[LONG_HEADER_SIZE + extensions.len()..].split_at_checked(16 * usize::from(file[HEADER_SIZE - 1]));
        let (table, mut rest) = table.ok_or_else(|| cut("table of streams"))?;
        let mut stored_sizes = table.as_chunks().0.iter().step_by(2).map(|&size| u64::from_le_bytes(size));
        let mut next_stream = |(name, size): (&'static str, usize)| {
            let stored = if size == 0 { Some(0) } else { stored_sizes.next().and_then(|size| size.try_into().ok()) };
            Ok((name, size, stored.and_then(|stored| rest.split_off(..stored)).ok_or_else(|| cut(name))?))
        };
        let streams = header.arrays().map(&mut next_stream).collect::<Result<Vec<_>>>()?;
        let arrays = pieces::map(&streams, |&(name, size, stream)| match size {
            0 => Ok(Vec::new()),
            _ => read_exactly(
                &mut StreamingDecoder::new(stream).map_err(|error| damaged(io::Error::other(error), name))?,
                size,
                name,
            ),
        })?;
        Ok(Self { header, arrays, extensions: extensions.to_vec() })
    }
}

/// The array grows as it is read, so a size that the file merely claims allocates nothing.
fn read_exactly(from: &mut impl Read, size: usize, place: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from.take(size as u64).read_to_end(&mut bytes).map_err(|error| damaged(error, place))?;
    if bytes.len() == size { Ok(bytes) } else { Err(damaged(io::ErrorKind::UnexpectedEof.into(), place)) }
}

fn damaged(error: io::Error, place: &str) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::at(place, "the file is cut short"),
        _ => Error::invalid("the file is corrupt", error).with_place(place),
    }
}
