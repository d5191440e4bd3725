//! The body of a PLY as text, which has one record on each line.

use std::ops::Range;

use gltfpack_document::{Error, Result, Source};

use super::header::{Element, Header};
use super::table::Table;
use crate::pieces;
use crate::text::{self, Text, is_padding, lines, required_number};

pub(super) struct Body {
    text: Text,
    /// Each piece of the text has the number of its first line, and its records among those of all elements.
    starts: Vec<(usize, Range<u64>)>,
    /// This is the first record of each element.
    first_records: Vec<u64>,
}

/// This is the part of one element that lies in one piece of the text.
pub(super) struct Piece<'a> {
    text: &'a text::Piece,
    first_line: usize,
    /// This many records of other elements come first.
    skipped: usize,
    records: Range<u64>,
}

fn is_record(line: &str) -> bool {
    !is_padding(line) && !line.trim_ascii_start().starts_with(['#', 'c', 'C'])
}

impl Body {
    /// Also returns whether the file has more records than it declares.
    pub(super) fn open(header: &Header, bytes: &Source) -> Result<(Self, bool)> {
        let text = Text::open(bytes)?;
        let count = |text: &str| {
            Ok(lines(text).fold((0, 0), |(all, records), line| (all + 1, records + u64::from(is_record(line)))))
        };
        let (mut last_line, mut stored) = (header.line_count, 0);
        let mut starts = Vec::new();
        for (line_count, records) in pieces::map(&text.pieces, |piece| piece.read(count))? {
            starts.push((last_line + 1, stored..stored + records));
            last_line += line_count;
            stored += records;
        }
        let mut first_records = Vec::new();
        let mut declared = 0;
        for element in &header.elements {
            if element.count > stored - declared {
                return Err(element.cut_short(stored - declared, format!("line {last_line}")));
            }
            first_records.push(declared);
            declared += element.count;
        }
        Ok((Self { text, starts, first_records }, declared < stored))
    }

    pub(super) fn pieces(&self, element: &Element) -> Vec<Piece<'_>> {
        let first = self.first_records[element.index];
        let piece = |(text, (first_line, own)): (_, &(usize, Range<u64>))| {
            let (start, end) = (own.start.max(first), own.end.min(first + element.count));
            (start < end).then(|| Piece {
                text,
                first_line: *first_line,
                skipped: (start - own.start) as usize,
                records: start - first..end - first,
            })
        };
        self.text.pieces.iter().zip(&self.starts).filter_map(piece).collect()
    }
}

impl Piece<'_> {
    pub(super) fn table(&self, element: &Element) -> Result<Table> {
        self.text.read(|text| {
            let mut table = Table::new(element, &self.records);
            let mut records =
                (self.first_line..).zip(lines(text)).filter(|(_, line)| is_record(line)).skip(self.skipped);
            for _ in 0..table.len {
                let (number, line) =
                    records.next().ok_or_else(|| Error::input("the file changed while it was read"))?;
                parse_record(line, element, &mut table)
                    .map_err(|problem| Error::at(format!("line {number}"), problem))?;
            }
            Ok(table)
        })
    }
}

fn parse_record(line: &str, element: &Element, table: &mut Table) -> Result<(), String> {
    let mut words = line.split_ascii_whitespace();
    for (property, column) in element.properties.iter().zip(&mut table.columns) {
        // Some programs leave out an empty list.
        let value = required_number(words.next().or(property.length.map(|_| "0")))?;
        if property.length.is_none() {
            column.values.push(value);
            continue;
        }
        for _ in 0..value as usize {
            column.values.push(required_number(words.next())?);
        }
        column.ends.push(column.values.len());
    }
    Ok(())
}
