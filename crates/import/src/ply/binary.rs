//! The body of a binary PLY.

use std::ops::Range;

use gltfpack_document::{Error, Result, Source};

use super::header::{Element, Encoding, Header, Scalar};
use super::table::Table;
use crate::pieces::PIECE_SIZE;

/// A file may end in a line break of this many bytes.
const MAX_TRAILER: u64 = 2;

/// This has the pieces of each element.
pub(super) struct Body(Vec<Vec<Piece>>);

/// A piece holds whole records.
pub(super) struct Piece {
    bytes: Source,
    records: Range<u64>,
    is_big_endian: bool,
}

impl Body {
    /// Also returns whether the file has more bytes than it declares.
    pub(super) fn open(header: &Header, body: &Source) -> Result<(Self, bool)> {
        let is_big_endian = header.encoding == Encoding::BigEndian;
        let mut offset = 0;
        let mut split = |element: &Element| {
            let mut pieces = Vec::new();
            let (mut done, mut window) = (0, PIECE_SIZE);
            while done < element.count {
                let rest = body.size() - offset;
                let part = |len: u64| body.slice(offset, len).expect("it is within the rest");
                match whole_records(element, &part(window.min(rest)), element.count - done, is_big_endian)? {
                    (0, _) if window >= rest => {
                        return Err(element.cut_short(done, format!("byte {}", header.size + offset)));
                    }
                    // One record, such as a triangle strip, is longer than the window.
                    (0, _) => window *= 2,
                    (count, size) => {
                        pieces.push(Piece { bytes: part(size), records: done..done + count, is_big_endian });
                        (offset, done, window) = (offset + size, done + count, PIECE_SIZE);
                    }
                }
            }
            Ok(pieces)
        };
        let elements = header.elements.iter().map(&mut split).collect::<Result<_>>()?;
        Ok((Self(elements), body.size() - offset > MAX_TRAILER))
    }

    pub(super) fn pieces(&self, element: &Element) -> &[Piece] {
        &self.0[element.index]
    }
}

/// Returns the size of every record, unless the element has a list.
fn fixed_size(element: &Element) -> Option<usize> {
    element.properties.iter().map(|property| property.length.is_none().then(|| property.scalar.size())).sum()
}

/// Returns the number and the size of the whole records at the start of `bytes`.
fn whole_records(element: &Element, bytes: &Source, max_count: u64, is_big_endian: bool) -> Result<(u64, u64)> {
    if let Some(size) = fixed_size(element) {
        let count = max_count.min(bytes.size() / size as u64);
        return Ok((count, count * size as u64));
    }
    let bytes = bytes.read()?;
    let (mut count, mut rest) = (0, &*bytes);
    while count < max_count
        && let Some(after) = visit_record(element, rest, is_big_endian, |_, _| {})
    {
        (count, rest) = (count + 1, after);
    }
    Ok((count, (bytes.len() - rest.len()) as u64))
}

/// Calls `visit` with the index and the values of each property. Returns the bytes after the record, if it is whole.
#[inline]
fn visit_record<'a>(
    element: &Element,
    mut bytes: &'a [u8],
    is_big_endian: bool,
    mut visit: impl FnMut(usize, &[u8]),
) -> Option<&'a [u8]> {
    for (index, property) in element.properties.iter().enumerate() {
        let mut count = 1;
        match property.length {
            None => {}
            Some(Scalar::U8) => count = usize::from(*bytes.split_off_first()?),
            Some(scalar) => decode(scalar, is_big_endian, bytes.split_off(..scalar.size())?, scalar.size(), |values| {
                count = values as usize;
            }),
        }
        visit(index, bytes.split_off(..count.checked_mul(property.scalar.size())?)?);
    }
    Some(bytes)
}

/// Calls `emit` with the value at each multiple of `stride`.
#[inline]
fn decode(scalar: Scalar, is_big_endian: bool, bytes: &[u8], stride: usize, mut emit: impl FnMut(f64)) {
    macro_rules! each {
        ($type:ty) => {
            for &value in bytes.chunks(stride).filter_map(<[u8]>::first_chunk) {
                emit(if is_big_endian { <$type>::from_be_bytes(value) } else { <$type>::from_le_bytes(value) } as f64);
            }
        };
    }
    match scalar {
        Scalar::I8 => each!(i8),
        Scalar::U8 => each!(u8),
        Scalar::I16 => each!(i16),
        Scalar::U16 => each!(u16),
        Scalar::I32 => each!(i32),
        Scalar::U32 => each!(u32),
        Scalar::I64 => each!(i64),
        Scalar::U64 => each!(u64),
        Scalar::F32 => each!(f32),
        Scalar::F64 => each!(f64),
    }
}

impl Piece {
    pub(super) fn table(&self, element: &Element) -> Result<Table> {
        let bytes = self.bytes.read()?;
        let mut rest = &*bytes;
        let mut table = Table::new(element, &self.records);
        if let Some(stride) = fixed_size(element) {
            for (property, column) in element.properties.iter().zip(&mut table.columns) {
                column.values.reserve_exact(table.len);
                decode(property.scalar, self.is_big_endian, rest, stride, |value| column.values.push(value));
                rest = &rest[property.scalar.size()..];
            }
            return Ok(table);
        }
        for _ in 0..table.len {
            let store = |index: usize, bytes: &[u8]| {
                let (scalar, column) = (element.properties[index].scalar, &mut table.columns[index]);
                decode(scalar, self.is_big_endian, bytes, scalar.size(), |value| column.values.push(value));
                column.ends.push(column.values.len());
            };
            rest = visit_record(element, rest, self.is_big_endian, store)
                .ok_or_else(|| Error::input("the file changed while it was read"))?;
        }
        Ok(table)
    }
}
