//! Parsing the statements of an OBJ file, in pieces on all cores.

use glam::DVec3;
use rayon::prelude::*;

use super::text::{lines, numbers, split_keyword, words};
use crate::read::try_each;
use crate::{Error, Mode, Result, Warnings};

const PIECE_SIZE: usize = 256 << 10;
/// A model that is this many times further out than it is wide would lose its shape in floats.
const FAR: f64 = 64.0;
const LISTS: [(&str, &str); 3] = [("v", "vertices"), ("vt", "texture coordinates"), ("vn", "normals")];
/// Smoothing groups and hints for renderers that are long gone.
const WITHOUT_EFFECT: [&str; 9] = ["s", "mg", "vp", "lod", "bevel", "c_interp", "d_interp", "shadow_obj", "trace_obj"];

/// The position, UV and normal of a corner, counted from 0. The last two may be [`ABSENT`].
pub(super) type Corner = [u32; 3];
pub(super) const ABSENT: u32 = u32::MAX;
/// Not NaN, which a file may hold and which is repaired with a warning.
const NO_COLOR: [f32; 4] = [f32::MIN; 4];

#[derive(Default)]
pub(super) struct Vertices {
    pub(super) positions: Vec<DVec3>,
    /// As many as there are positions, or none.
    pub(super) colors: Vec<[f32; 4]>,
    pub(super) uvs: Vec<[f32; 2]>,
    pub(super) normals: Vec<[f32; 3]>,
}

pub(super) enum Statement<'a> {
    Object(&'a str),
    Group(&'a str),
    Material(&'a str),
    Library(&'a str),
    Elements(Mode, Elements),
}

/// A run of faces, polylines or groups of points.
#[derive(Default)]
pub(super) struct Elements {
    pub(super) corners: Vec<Corner>,
    /// The number of corners in each.
    pub(super) sizes: Vec<u32>,
}

impl Elements {
    pub(super) fn all_points(count: usize) -> Self {
        Self { corners: (0..count as u32).map(|vertex| [vertex, ABSENT, ABSENT]).collect(), sizes: vec![count as u32] }
    }
}

impl Vertices {
    /// What to subtract from the positions, which is zero unless the model lies far out, as a survey does.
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

    /// Scanners often write colours as bytes. A vertex without a colour is white.
    fn finish_colors(&mut self) {
        let given = || self.colors.iter().filter(|&&color| color != NO_COLOR);
        let channels = || given().flat_map(|color| &color[..3]).filter(|value| !value.is_nan());
        let are_bytes =
            channels().any(|&value| value > 1.0) && channels().all(|&value| f32::from(value as u8) == value);
        for color in &mut self.colors {
            if *color == NO_COLOR {
                *color = [1.0; 4];
            } else if are_bytes {
                let scaled = if color[3] > 1.0 { 4 } else { 3 };
                color[..scaled].iter_mut().for_each(|value| *value /= 255.0);
            }
        }
    }
}

/// How many lines, and how many entries of each of the [`LISTS`], some text holds.
#[derive(Clone, Copy, Default)]
struct Counts {
    lines: usize,
    entries: [usize; 3],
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
        total.entries = std::array::from_fn(|list| total.entries[list] + own.entries[list]);
    }
    let parsed = try_each(pieces, |index, piece| {
        let mut parser = Parser { at: starts[index], totals: total.entries, max_corners, ..Parser::default() };
        for line in lines(piece) {
            parser.at.lines += 1;
            parser.statement(line).map_err(|problem| Error::at(format!("line {}", parser.at.lines), problem))?;
        }
        Ok(parser)
    })?;

    let (mut vertices, mut statements) = (Vertices::default(), Vec::new());
    for parser in parsed {
        vertices.append(parser.vertices);
        statements.extend(parser.statements);
        warnings.append(parser.warnings);
    }
    vertices.finish_colors();
    Ok((vertices, statements))
}

fn count(piece: &str) -> Counts {
    let mut counts = Counts::default();
    for (keyword, _) in lines(piece).map(split_keyword) {
        counts.lines += 1;
        LISTS.iter().position(|(known, _)| *known == keyword).into_iter().for_each(|list| counts.entries[list] += 1);
    }
    counts
}

#[derive(Default)]
struct Parser<'a> {
    at: Counts,
    totals: [usize; 3],
    max_corners: u32,
    vertices: Vertices,
    statements: Vec<Statement<'a>>,
    warnings: Warnings,
}

impl<'a> Parser<'a> {
    fn statement(&mut self, line: &'a str) -> Result<(), String> {
        let (keyword, arguments) = split_keyword(line);
        let most = self.max_corners as usize;
        match keyword {
            "f" | "fo" if arguments.len() > most && words(arguments).nth(most).is_some() => {
                return Err(format!("the face has more than the {most} corners of --max-face-corners"));
            }
            "v" => self.vertex(arguments)?,
            "vt" => self.vertices.uvs.push(numbers(arguments, 1)?.0.map(|value| value as f32)),
            "vn" => self.vertices.normals.push(numbers(arguments, 3)?.0.map(|value| value as f32)),
            "f" | "fo" => self.element(Mode::Triangles, 3, arguments)?,
            "l" => self.element(Mode::Lines, 2, arguments)?,
            "p" => self.element(Mode::Points, 1, arguments)?,
            "o" => self.statements.push(Statement::Object(arguments)),
            "g" => self.statements.push(Statement::Group(arguments)),
            "usemtl" => self.statements.push(Statement::Material(arguments)),
            "mtllib" => self.statements.push(Statement::Library(arguments)),
            // Old files end in Ctrl-Z, and some in zeros.
            _ if keyword.trim_matches(['\0', '\x1a']).is_empty() => {}
            _ if keyword.starts_with('#') || WITHOUT_EFFECT.contains(&keyword) => {}
            _ if keyword.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') || keyword == "curv2" => {
                let message = format_args!("line {}: `{keyword}` is not supported; skipped", self.at.lines);
                self.warnings.add("obj-statement", message);
            }
            _ => return Err(format!("{:?} is not an OBJ statement", keyword.chars().take(24).collect::<String>())),
        }
        Ok(())
    }

    /// Four numbers are a position with a weight for curves; six or seven have a colour.
    fn vertex(&mut self, arguments: &str) -> Result<(), String> {
        let ([x, y, z, red, green, blue, alpha], count) = numbers(arguments, 3)?;
        if count >= 6 {
            self.vertices.colors.resize(self.vertices.positions.len(), NO_COLOR);
            self.vertices
                .colors
                .push([red, green, blue, if count > 6 { alpha } else { 1.0 }].map(|value| value as f32));
        }
        self.vertices.positions.push(DVec3::new(x, y, z));
        Ok(())
    }

    fn element(&mut self, mode: Mode, least: usize, arguments: &str) -> Result<(), String> {
        let mut run = match self.statements.pop_if(|last| matches!(last, Statement::Elements(kind, _) if *kind == mode))
        {
            Some(Statement::Elements(_, run)) => run,
            _ => Elements::default(),
        };
        let start = run.corners.len();
        for word in words(arguments) {
            run.corners.push(self.corner(word)?);
        }
        if run.corners.len() - start >= least {
            run.sizes.push((run.corners.len() - start) as u32);
        } else {
            run.corners.truncate(start);
            self.warnings.add("incomplete-element", format_args!("line {}: too few corners; dropped", self.at.lines));
        }
        self.statements.extend((!run.sizes.is_empty()).then_some(Statement::Elements(mode, run)));
        Ok(())
    }

    fn corner(&self, word: &str) -> Result<Corner, String> {
        let own = [self.vertices.positions.len(), self.vertices.uvs.len(), self.vertices.normals.len()];
        let mut corner = [ABSENT; 3];
        for (list, part) in word.splitn(3, '/').enumerate().filter(|(list, part)| *list == 0 || !part.is_empty()) {
            let written: i64 = part.parse().map_err(|_| format!("{word:?} is not a corner, such as 1/2/3"))?;
            let total = self.totals[list];
            let index = if written < 0 { (self.at.entries[list] + own[list]) as i64 + written } else { written - 1 };
            match u32::try_from(index) {
                Ok(index) if (index as usize) < total => corner[list] = index,
                // Some exporters fill all three places, whatever they have.
                _ if list > 0 && (total == 0 || written == 0) => {}
                _ => return Err(format!("index {written} is out of range; the file has {total} {}", LISTS[list].1)),
            }
        }
        Ok(corner)
    }
}
