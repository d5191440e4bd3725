//! Parsing the statements of an OBJ file, in pieces on all cores.

use glam::DVec3;
use gltfpack_document::{Error, Mode, Result, Warnings};
use rayon::prelude::*;

use super::colors::{self, NO_COLOR, Polypaint};
use super::text::{Numbers, excerpt, lines, numbers, split_keyword, without_comment, words};

const PIECE_SIZE: usize = 256 << 10;
/// A model that is this many times further from the origin than it is wide would lose too much precision in floats.
const FAR: f64 = 64.0;
const LISTS: [(&str, &str); 3] = [("v", "vertices"), ("vt", "texture coordinates"), ("vn", "normals")];
/// These statements are hints for obsolete renderers.
const WITHOUT_EFFECT: [&str; 8] = ["mg", "vp", "lod", "bevel", "c_interp", "d_interp", "shadow_obj", "trace_obj"];

/// A corner has zero-based position, UV and normal indices. The last two may be [`ABSENT`].
pub(super) type Corner = [u32; 3];
pub(super) const ABSENT: u32 = u32::MAX;
/// Faces in this smoothing group are flat-shaded.
pub(super) const FLAT: u32 = 0;

#[derive(Default)]
pub(super) struct Vertices {
    pub(super) positions: Vec<DVec3>,
    /// The colours are linear. There is one for each position, or there are none.
    pub(super) colors: Vec<[f32; 4]>,
    pub(super) uvs: Vec<[f32; 2]>,
    pub(super) normals: Vec<[f32; 3]>,
}

pub(super) enum Statement<'a> {
    Object(&'a str),
    Group(&'a str),
    /// The name may end in a comment, which only the libraries can tell.
    Material(&'a str),
    /// The names may end in a comment too. The number is that of the line.
    Library(&'a str, usize),
    Elements(Mode, Elements),
}

/// This is a run of consecutive faces, polylines or groups of points.
#[derive(Default)]
pub(super) struct Elements {
    pub(super) corners: Vec<Corner>,
    /// This is the number of corners in each element.
    pub(super) sizes: Vec<u32>,
    /// Each entry is the first face of a new smoothing group, with that group. Earlier faces are [`FLAT`]. Faces that
    /// have normals never start a group.
    pub(super) smoothing: Vec<(usize, u32)>,
}

impl Elements {
    pub(super) fn all_points(count: usize) -> Self {
        let corners = (0..count as u32).map(|vertex| [vertex, ABSENT, ABSENT]).collect();
        Self { corners, sizes: vec![count as u32], smoothing: Vec::new() }
    }
}

impl Vertices {
    /// Returns the offset to subtract from the positions. It is zero unless the model is far from the origin, as in a
    /// survey.
    pub(super) fn origin(&self) -> DVec3 {
        let finite = self.positions.iter().filter(|position| position.is_finite());
        let (min, max) = finite.fold((DVec3::MAX, DVec3::MIN), |(min, max), &at| (min.min(at), max.max(at)));
        let centre = (min + max) / 2.0;
        if centre.abs().max_element() > FAR * (max - min).max_element() { centre } else { DVec3::ZERO }
    }

    fn append(&mut self, mut other: Self) {
        if !(self.colors.is_empty() && other.colors.is_empty()) {
            self.colors.resize(self.positions.len(), NO_COLOR);
            other.colors.resize(other.positions.len(), NO_COLOR);
        }
        self.positions.append(&mut other.positions);
        self.colors.append(&mut other.colors);
        self.uvs.append(&mut other.uvs);
        self.normals.append(&mut other.normals);
    }
}

/// This counts the lines of some text, and its entries in each of the [`LISTS`].
#[derive(Clone, Copy, Default)]
struct Counts {
    lines: usize,
    entries: [usize; 3],
    /// This is the group of the text's last `s` statement.
    smoothing: Option<u32>,
}

pub(super) fn parse<'a>(
    text: &'a str,
    max_corners: u32,
    warnings: &mut Warnings,
) -> Result<(Vertices, Vec<Statement<'a>>)> {
    let mut rest = text;
    let next_piece = || {
        let line_end = rest.bytes().skip(PIECE_SIZE).position(|byte| byte == b'\n');
        let piece;
        (piece, rest) = rest.split_at(line_end.map_or(rest.len(), |end| PIECE_SIZE + end + 1));
        (!piece.is_empty()).then_some(piece)
    };
    let pieces: Vec<&str> = std::iter::from_fn(next_piece).collect();

    // A negative index counts back from where it stands, so each piece must know what came before it.
    let mut total = Counts::default();
    let mut starts: Vec<Counts> = pieces.par_iter().map(|piece| count(piece)).collect();
    for start in &mut starts {
        let own = std::mem::replace(start, total);
        total.lines += own.lines;
        total.smoothing = own.smoothing.or(total.smoothing);
        total.entries = std::array::from_fn(|list| total.entries[list] + own.entries[list]);
    }
    let parse_piece = |(index, piece): (usize, &'a str)| {
        let mut parser = Parser { at: starts[index], totals: total.entries, max_corners, ..Parser::default() };
        for line in lines(piece) {
            parser.at.lines += 1;
            parser.statement(line).map_err(|error| error.with_place(format!("line {}", parser.at.lines)))?;
        }
        Ok(parser)
    };
    // All results are collected, so that the error is the first in the file whatever the scheduling.
    let parsed: Vec<Result<Parser>> = pieces.into_par_iter().enumerate().map(parse_piece).collect();

    let mut vertices = Vertices::default();
    let mut statements = Vec::new();
    let mut polypaint = Polypaint::default();
    let mut first_error = None;
    for parser in parsed {
        let parser = parser?;
        vertices.append(parser.vertices);
        statements.extend(parser.statements);
        polypaint.append(parser.polypaint);
        first_error = first_error.or(parser.first_error);
        warnings.append(parser.warnings);
    }
    colors::finish(&mut vertices, polypaint);
    if !statements.iter().any(|statement| matches!(statement, Statement::Elements(..))) {
        // A mesh that has lost all of its faces must not pass for a point cloud.
        if let Some(error) = first_error {
            return Err(error);
        }
        statements.push(Statement::Elements(Mode::Points, Elements::all_points(vertices.positions.len())));
    }
    Ok((vertices, statements))
}

fn count(piece: &str) -> Counts {
    let mut counts = Counts::default();
    for (keyword, arguments) in lines(piece).map(split_keyword) {
        counts.lines += 1;
        LISTS.iter().position(|(known, _)| *known == keyword).into_iter().for_each(|list| counts.entries[list] += 1);
        if keyword == "s" {
            counts.smoothing = Some(smoothing_group(arguments));
        }
    }
    counts
}

/// `off`, `null` and 0 are [`FLAT`]. Groups may be bit masks that fill 32 bits, with or without a sign.
fn smoothing_group(arguments: &str) -> u32 {
    match words(arguments).next().and_then(|word| word.split('#').next()) {
        Some(word) if word.eq_ignore_ascii_case("on") => 1,
        word => word.and_then(|word| word.parse::<f64>().ok()).map_or(FLAT, |group| group as i64 as u32),
    }
}

/// Returns whether an unrecognized line is a malformed vertex. Skipping it would shift the indices of all later ones.
fn resembles_vertex(line: &str) -> bool {
    let Some(rest) = line.trim_start().strip_prefix(['v', 'V']) else { return false };
    let rest = rest.strip_prefix(['t', 'T', 'n', 'N']).unwrap_or(rest);
    let words = rest.split(|letter: char| letter.is_whitespace() || letter == ';').filter(|word| !word.is_empty());
    words.take(2).filter(|word| word.parse::<f64>().is_ok()).count() == 2
}

#[derive(Default)]
struct Parser<'a> {
    at: Counts,
    totals: [usize; 3],
    max_corners: u32,
    vertices: Vertices,
    polypaint: Polypaint,
    statements: Vec<Statement<'a>>,
    /// This is the first problem that was skipped. It becomes the error if no valid element remains.
    first_error: Option<Error>,
    warnings: Warnings,
}

impl<'a> Parser<'a> {
    fn statement(&mut self, line: &'a str) -> Result<()> {
        let (keyword, arguments) = split_keyword(line);
        let max_corners = self.max_corners as usize;
        match keyword {
            "f" | "fo" if arguments.len() > max_corners && words(arguments).nth(max_corners).is_some() => {
                return Err(Error::limit(format!(
                    "the face has more than the {max_corners} corners of --max-face-corners"
                )));
            }
            "v" => self.vertex(arguments)?,
            "vt" => {
                let uv = self.numbers(arguments)?.values;
                self.vertices.uvs.push(uv.map(|value| value as f32));
            }
            "vn" => {
                let normal = self.numbers(arguments)?.values;
                self.vertices.normals.push(normal.map(|value| value as f32));
            }
            "f" | "fo" => self.element(Mode::Triangles, 3, arguments),
            "l" => self.element(Mode::Lines, 2, arguments),
            "p" => self.element(Mode::Points, 1, arguments),
            "s" => self.at.smoothing = Some(smoothing_group(arguments)),
            "o" => self.name(Statement::Object, arguments),
            "g" => self.name(Statement::Group, arguments),
            "usemtl" => self.statements.push(Statement::Material(arguments)),
            "mtllib" => self.statements.push(Statement::Library(arguments, self.at.lines)),
            "#MRGB" => self.polypaint.read(arguments, self.at.entries[0] + self.vertices.positions.len()),
            // Old files end in Ctrl-Z, and some in zeros.
            _ if keyword.trim_matches(['\0', '\x1a']).is_empty() => {}
            _ if keyword.starts_with('#') || WITHOUT_EFFECT.contains(&keyword) => {}
            _ if resembles_vertex(line) => {
                return Err(Error::input(format!(
                    "{:?} is not an OBJ statement; write `v`, `vt` or `vn` and a space",
                    excerpt(line)
                )));
            }
            _ => {
                let message = format_args!("line {}: {:?} is not supported; skipped", self.at.lines, excerpt(keyword));
                self.warnings.add("obj-statement", message);
            }
        }
        Ok(())
    }

    fn warn_of_stray_text(&mut self, text: &str) {
        let message = format_args!("line {}: the stray text in {:?} was ignored", self.at.lines, excerpt(text));
        self.warnings.add("stray-text", message);
    }

    fn numbers<const N: usize>(&mut self, arguments: &'a str) -> Result<Numbers<'a, N>> {
        let found = numbers(arguments).map_err(Error::input)?;
        found.stray.into_iter().for_each(|word| self.warn_of_stray_text(word));
        Ok(found)
    }

    fn name(&mut self, statement: fn(&'a str) -> Statement<'a>, arguments: &'a str) {
        let name = without_comment(arguments);
        if name != arguments {
            self.warn_of_stray_text(arguments);
        }
        self.statements.push(statement(name));
    }

    /// Four numbers are a position with a weight for curves; six or seven have a colour.
    fn vertex(&mut self, arguments: &'a str) -> Result<()> {
        let Numbers { values: [x, y, z, red, green, blue, alpha], count, .. } = self.numbers(arguments)?;
        if count < 3 {
            // Viewers count the line, so skipping it would shift the indices of all later vertices.
            let place = format!("line {}", self.at.lines);
            let problem = format!("expected 3 numbers, but found {count} in {:?}", excerpt(arguments));
            self.warnings.add("obj-position", format_args!("{place}: {problem}; the others are 0"));
            self.first_error.get_or_insert_with(|| Error::at(place, problem));
        }
        if count >= 6 {
            let color = [red, green, blue, if count > 6 { alpha } else { 1.0 }];
            self.vertices.colors.resize(self.vertices.positions.len(), NO_COLOR);
            self.vertices.colors.push(color.map(|value| value as f32));
        }
        self.vertices.positions.push(DVec3::new(x, y, z));
        Ok(())
    }

    fn element(&mut self, mode: Mode, min_corners: usize, arguments: &str) {
        let mut run = match self.statements.pop_if(|last| matches!(last, Statement::Elements(kind, _) if *kind == mode))
        {
            Some(Statement::Elements(_, run)) => run,
            _ => Elements::default(),
        };
        let start = run.corners.len();
        let outcome = self.corners(arguments, min_corners, &mut run.corners);
        let corners = &run.corners[start..];
        let line = self.at.lines;
        match outcome {
            Ok(()) if corners.len() >= min_corners => {
                let group = self.at.smoothing.filter(|_| mode == Mode::Triangles).unwrap_or(FLAT);
                let current = run.smoothing.last().map_or(FLAT, |&(_, group)| group);
                if group != current && corners.iter().any(|corner| corner[2] == ABSENT) {
                    run.smoothing.push((run.sizes.len(), group));
                }
                run.sizes.push(corners.len() as u32);
            }
            Ok(()) => {
                run.corners.truncate(start);
                self.warnings.add("incomplete-element", format_args!("line {line}: too few corners; dropped"));
            }
            Err(problem) => {
                run.corners.truncate(start);
                self.warnings.add("obj-element", format_args!("line {line}: {problem}; the element was dropped"));
                self.first_error.get_or_insert_with(|| Error::at(format!("line {line}"), problem));
            }
        }
        self.statements.extend((!run.sizes.is_empty()).then_some(Statement::Elements(mode, run)));
    }

    /// Appends the corners of one element. Text may follow them once there are `least`.
    fn corners(&mut self, arguments: &str, min_corners: usize, corners: &mut Vec<Corner>) -> Result<(), String> {
        for (count, word) in words(arguments).enumerate() {
            if let Some(corner) = self.corner(word)? {
                corners.push(corner);
                continue;
            }
            let (indices, rest) =
                word.split_at(word.find(|letter| !matches!(letter, '0'..='9' | '/' | '-')).unwrap_or(0));
            match self.corner(indices)? {
                Some(corner) => corners.push(corner),
                None if count >= min_corners => {}
                None => return Err(format!("{:?} is not a corner, such as 1/2/3", excerpt(word))),
            }
            self.warn_of_stray_text(word);
            if indices.is_empty() || !matches!(rest, "," | ";" | ".0") {
                break;
            }
        }
        Ok(())
    }

    /// Returns `None` if the word is not a corner, and an error if its vertex does not exist.
    fn corner(&mut self, word: &str) -> Result<Option<Corner>, String> {
        let own = [self.vertices.positions.len(), self.vertices.uvs.len(), self.vertices.normals.len()];
        let mut corner = [ABSENT; 3];
        for (list, part) in word.splitn(3, '/').enumerate().filter(|(list, part)| *list == 0 || !part.is_empty()) {
            let Ok(written) = part.parse::<i64>() else { return Ok(None) };
            let total = self.totals[list];
            let index = if written < 0 { (self.at.entries[list] + own[list]) as i64 + written } else { written - 1 };
            let problem = || format!("index {written} is out of range; the file has {total} {}", LISTS[list].1);
            match u32::try_from(index) {
                Ok(index) if (index as usize) < total => corner[list] = index,
                _ if list == 0 => return Err(problem()),
                // Some exporters fill all three places, whatever they have.
                _ if total == 0 || written == 0 => {}
                _ => self.warnings.add("obj-index", format_args!("line {}: {}; ignored", self.at.lines, problem())),
            }
        }
        Ok(Some(corner))
    }
}
