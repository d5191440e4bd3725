//! A first pass over an OBJ, which counts what each piece holds so that the pieces can be parsed independently.

use gltfpack_document::Result;

use super::words::{join_continued_lines, split_keyword, words};
use crate::pieces;
use crate::text::{Piece, Text, is_padding, lines};

/// These are the keywords of the lists that faces index, each with the name of its entries.
pub(super) const LISTS: [(&str, &str); 3] = [("v", "vertices"), ("vt", "texture coordinates"), ("vn", "normals")];
/// Faces in this smoothing group are flat-shaded.
pub(super) const FLAT: u32 = 0;

/// This counts the lines of some text, and its entries in each of the [`LISTS`].
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) lines: usize,
    pub(super) entries: [usize; 3],
    /// This is the group of the text's last `s` statement.
    pub(super) smoothing: Option<u32>,
}

/// A section is a piece, with the counts of all text before it. A negative index counts back from there.
#[derive(Clone, Copy)]
pub(super) struct Section<'a> {
    piece: &'a Piece,
    pub(super) before: Counts,
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    /// These sections have statements for which [`is_definition`] holds.
    pub(super) definitions: Vec<Section<'a>>,
    /// These sections have any other statements.
    pub(super) elements: Vec<Section<'a>>,
    pub(super) total: Counts,
    pub(super) has_smoothing: bool,
}

#[derive(Default)]
struct Contents {
    counts: Counts,
    has_definitions: bool,
    has_elements: bool,
    has_smoothing: bool,
}

impl<'a> Outline<'a> {
    pub(super) fn of(text: &'a Text) -> Result<Self> {
        let contents = pieces::map(&text.pieces, |piece| piece.read(|text| Ok(scan(&join_continued_lines(text)))))?;
        let mut outline = Self::default();
        for (piece, Contents { counts, has_definitions, has_elements, has_smoothing }) in
            text.pieces.iter().zip(contents)
        {
            let before = outline.total;
            outline.definitions.extend(has_definitions.then_some(Section { piece, before }));
            outline.elements.extend(has_elements.then_some(Section { piece, before }));
            outline.has_smoothing |= has_smoothing;
            outline.total = Counts {
                lines: before.lines + counts.lines,
                entries: std::array::from_fn(|list| before.entries[list] + counts.entries[list]),
                smoothing: counts.smoothing.or(before.smoothing),
            };
        }
        Ok(outline)
    }
}

impl Section<'_> {
    /// Calls `visit` with the number and the text of each line. An error gets that line as its place.
    pub(super) fn for_each_line(&self, mut visit: impl FnMut(usize, &str) -> Result<()>) -> Result<()> {
        self.piece.read(|text| {
            (self.before.lines + 1..).zip(lines(&join_continued_lines(text))).try_for_each(|(number, line)| {
                visit(number, line).map_err(|error| error.with_place(format!("line {number}")))
            })
        })
    }
}

/// Returns whether a statement defines something that elements refer to, wherever in the file they are.
#[inline]
pub(super) fn is_definition(keyword: &str) -> bool {
    matches!(keyword, "v" | "vt" | "vn" | "mtllib" | "#MRGB")
}

fn scan(text: &str) -> Contents {
    let mut contents = Contents::default();
    for (keyword, arguments) in lines(text).map(split_keyword) {
        let counts = &mut contents.counts;
        counts.lines += 1;
        match keyword {
            "v" => counts.entries[0] += 1,
            "vt" => counts.entries[1] += 1,
            "vn" => counts.entries[2] += 1,
            "s" => contents.has_smoothing |= *counts.smoothing.insert(smoothing_group(arguments)) != FLAT,
            _ => {}
        }
        match is_definition(keyword) {
            true => contents.has_definitions = true,
            false => contents.has_elements |= !is_padding(keyword),
        }
    }
    contents
}

/// `off`, `null` and 0 are [`FLAT`]. Groups may be bit masks that fill 32 bits, with or without a sign.
pub(super) fn smoothing_group(arguments: &str) -> u32 {
    match words(arguments).next().and_then(|word| word.split('#').next()) {
        Some(word) if word.eq_ignore_ascii_case("on") => 1,
        word => word.and_then(|word| word.parse::<f64>().ok()).map_or(FLAT, |group| group as i64 as u32),
    }
}
