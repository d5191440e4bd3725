//! The records of a PLY as columns of numbers, whatever their encoding.

use std::ops::Range;

use glam::DVec3;
use gltfpack_document::{Result, Source, Warnings};

use super::header::{Element, Encoding, Header};
use super::{ascii, binary};

#[derive(Clone, Default)]
pub(super) struct Column {
    pub(super) values: Vec<f64>,
    /// A list has the end of each record's values here.
    pub(super) ends: Vec<usize>,
}

/// A table holds consecutive records of one element, with a column for each property.
pub(super) struct Table {
    /// This is the index of the first record in its element.
    pub(super) first: u64,
    pub(super) len: usize,
    pub(super) columns: Vec<Column>,
}

impl Table {
    pub(super) fn new(element: &Element, records: &Range<u64>) -> Self {
        let columns = vec![Column::default(); element.properties.len()];
        Self { first: records.start, len: (records.end - records.start) as usize, columns }
    }

    /// Returns the values of some scalar properties in one record.
    #[inline]
    pub(super) fn get<const N: usize>(&self, properties: [usize; N], record: usize) -> [f64; N] {
        properties.map(|property| self.columns[property].values[record])
    }

    /// Returns the values of some scalar properties in every record, as floats.
    pub(super) fn floats<const N: usize>(&self, properties: [usize; N]) -> Vec<[f32; N]> {
        (0..self.len).map(|record| self.get(properties, record).map(|value| value as f32)).collect()
    }

    pub(super) fn points(&self, properties: [usize; 3]) -> Vec<DVec3> {
        (0..self.len).map(|record| self.get(properties, record).into()).collect()
    }

    #[inline]
    pub(super) fn list(&self, property: usize, record: usize) -> &[f64] {
        let Column { values, ends } = &self.columns[property];
        &values[record.checked_sub(1).map_or(0, |previous| ends[previous])..ends[record]]
    }
}

/// The body of a file, which is known to hold every record that the header declares.
pub(super) enum Body {
    Ascii(ascii::Body),
    Binary(binary::Body),
}

impl Body {
    pub(super) fn open(header: &Header, bytes: &Source, warnings: &mut Warnings) -> Result<Self> {
        let (body, is_longer) = match header.encoding {
            Encoding::Ascii => ascii::Body::open(header, bytes).map(|(body, rest)| (Self::Ascii(body), rest))?,
            _ => binary::Body::open(header, bytes).map(|(body, rest)| (Self::Binary(body), rest))?,
        };
        if is_longer {
            warnings.add(
                "trailing-data",
                "the file goes on after the records that its header declares; the rest was ignored",
            );
        }
        Ok(body)
    }

    /// Runs `convert` on the records of an element in parallel, and passes its results to `consume` in order.
    pub(super) fn read<T: Send>(
        &self,
        element: &Element,
        convert: impl Fn(Table) -> Result<T> + Sync,
        mut consume: impl FnMut(T) + Send,
    ) -> Result<()> {
        let consume = |converted| {
            consume(converted);
            Ok(())
        };
        match self {
            Self::Ascii(body) => {
                crate::pieces::in_order(&body.pieces(element), |piece| convert(piece.table(element)?), consume)
            }
            Self::Binary(body) => {
                crate::pieces::in_order(body.pieces(element), |piece| convert(piece.table(element)?), consume)
            }
        }
    }
}
