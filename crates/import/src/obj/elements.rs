//! Parses the faces, lines and points of an OBJ, and the statements that group them.

use glam::{DVec3, Vec3};
use gltfpack_document::{Error, Limits, Mode, Result};

use super::definitions::Vertices;
use super::outline::{FLAT, LISTS, Section, is_definition, smoothing_group};
use super::problems::Problems;
use super::smoothing::{self, Contribution};
use super::words::{split_keyword, words};
use crate::geometry::{check_face, polygon};
use crate::text::{excerpt, is_padding, without_comment};

/// These statements are hints for obsolete renderers.
const WITHOUT_EFFECT: [&str; 8] = ["mg", "vp", "lod", "bevel", "c_interp", "d_interp", "shadow_obj", "trace_obj"];

/// A corner has zero-based position, UV and normal indices. The last two may be [`ABSENT`].
pub(super) type Corner = [u32; 3];
pub(super) const ABSENT: u32 = u32::MAX;

pub(super) enum Statement {
    Object(String),
    Group(String),
    /// The name may end in a comment, which only the libraries can tell.
    Material(String),
    Elements(Mode, Elements),
}

/// This is a run of consecutive faces, polylines or groups of points.
#[derive(Default)]
pub(super) struct Elements {
    pub(super) corners: Vec<Corner>,
    /// These are indices into `corners`, for each triangle, line or point.
    pub(super) list: Vec<u32>,
    /// There is one of these for each corner whose normal has to be generated.
    pub(super) contributions: Vec<Contribution>,
}

/// This holds what is known of the whole file.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub(super) vertices: &'a Vertices,
    pub(super) limits: &'a Limits,
    /// If any face has normals, the others get theirs too.
    pub(super) needs_normals: bool,
}

pub(super) fn parse(section: &Section, context: Context) -> Result<(Vec<Statement>, Problems)> {
    let Vertices { positions, uvs, normals, .. } = context.vertices;
    let mut parser = Parser {
        context,
        line: 0,
        defined: section.before.entries,
        totals: [positions.len(), uvs.len(), normals.len()],
        group: section.before.smoothing.unwrap_or(FLAT),
        corners: Vec::new(),
        points: Vec::new(),
        statements: Vec::new(),
        problems: Problems::default(),
    };
    section.for_each_line(|line, text| {
        parser.line = line;
        parser.statement(text)
    })?;
    Ok((parser.statements, parser.problems))
}

/// Returns whether an unrecognized line is a malformed vertex. Skipping it would shift the indices of all later ones.
fn resembles_vertex(line: &str) -> bool {
    let Some(rest) = line.trim_start().strip_prefix(['v', 'V']) else { return false };
    let rest = rest.strip_prefix(['t', 'T', 'n', 'N']).unwrap_or(rest);
    let words = rest.split(|letter: char| letter.is_whitespace() || letter == ';').filter(|word| !word.is_empty());
    words.take(2).filter(|word| word.parse::<f64>().is_ok()).count() == 2
}

/// Parses the integer at the start of `text`, and returns it with the rest.
#[inline]
fn integer(text: &[u8]) -> Option<(i64, &[u8])> {
    let (sign, digits) = match text {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let (mut value, mut rest) = (0i64, digits);
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        value = value.checked_mul(10)?.checked_add(i64::from(digit - b'0'))?;
        rest = after;
    }
    (rest.len() < digits.len()).then_some((sign * value, rest))
}

/// Parses the indices of the corner at the start of `text` as they are written, and returns them with the rest.
#[inline]
fn written_indices(text: &[u8]) -> Option<([Option<i64>; 3], &[u8])> {
    let (position, mut rest) = integer(text)?;
    let mut indices = [Some(position), None, None];
    for index in &mut indices[1..] {
        let [b'/', after @ ..] = rest else { break };
        (*index, rest) = integer(after).map_or((None, after), |(value, rest)| (Some(value), rest));
    }
    Some((indices, rest))
}

struct Parser<'a> {
    context: Context<'a>,
    line: usize,
    /// This counts the entries of each list before the current line.
    defined: [usize; 3],
    totals: [usize; 3],
    group: u32,
    /// These are the corners of the current element, and their positions.
    corners: Vec<Corner>,
    points: Vec<DVec3>,
    statements: Vec<Statement>,
    problems: Problems,
}

impl Parser<'_> {
    fn statement(&mut self, line: &str) -> Result<()> {
        let (keyword, arguments) = split_keyword(line);
        match keyword {
            "f" | "fo" => self.element(Mode::Triangles, 3, arguments)?,
            "v" => self.defined[0] += 1,
            "vt" => self.defined[1] += 1,
            "vn" => self.defined[2] += 1,
            "l" => self.element(Mode::Lines, 2, arguments)?,
            "p" => self.element(Mode::Points, 1, arguments)?,
            "s" => self.group = smoothing_group(arguments),
            "o" => self.name(Statement::Object, arguments),
            "g" => self.name(Statement::Group, arguments),
            "usemtl" => self.statements.push(Statement::Material(arguments.to_owned())),
            _ if is_padding(keyword) || is_definition(keyword) => {}
            _ if keyword.starts_with('#') || WITHOUT_EFFECT.contains(&keyword) => {}
            _ if resembles_vertex(line) => {
                let problem =
                    format!("{:?} is not an OBJ statement; write `v`, `vt` or `vn` and a space", excerpt(line));
                return Err(Error::input(problem));
            }
            _ => {
                let message = format_args!("line {}: {:?} is not supported; skipped", self.line, excerpt(keyword));
                self.problems.warnings.add("obj-statement", message);
            }
        }
        Ok(())
    }

    fn name(&mut self, statement: fn(String) -> Statement, arguments: &str) {
        let name = without_comment(arguments);
        if name != arguments {
            self.problems.stray_text(self.line, arguments);
        }
        self.statements.push(statement(name.to_owned()));
    }

    fn element(&mut self, mode: Mode, min_corners: usize, arguments: &str) -> Result<()> {
        let line = self.line;
        match self.read_corners(arguments, min_corners) {
            Ok(()) if self.corners.len() >= min_corners => self.add_element(mode)?,
            Ok(()) => {
                self.problems.warnings.add("incomplete-element", format_args!("line {line}: too few corners; dropped"))
            }
            Err(problem) => self.problems.loss("obj-element", line, &problem, "the element was dropped"),
        }
        Ok(())
    }

    fn add_element(&mut self, mode: Mode) -> Result<()> {
        if !matches!(self.statements.last(), Some(Statement::Elements(last, _)) if *last == mode) {
            self.statements.push(Statement::Elements(mode, Elements::default()));
        }
        let Some(Statement::Elements(_, run)) = self.statements.last_mut() else { unreachable!("it was just added") };
        let (first, corners) = (run.corners.len() as u32, &self.corners);
        run.corners.extend_from_slice(corners);
        let all = first..run.corners.len() as u32;
        let lacks_normals = self.context.needs_normals && corners.iter().any(|corner| corner[2] == ABSENT);
        match mode {
            Mode::Lines => run.list.extend(all.skip(1).flat_map(|end| [end - 1, end])),
            Mode::Triangles if corners.len() > 3 || lacks_normals => {
                check_face(corners.len(), self.context.limits)?;
                self.points.clear();
                self.points.extend(corners.iter().map(|corner| self.context.vertices.positions[corner[0] as usize]));
                let normal = polygon::normal(&self.points);
                polygon::triangulate(&self.points, normal, |triangle| {
                    run.list.extend(triangle.map(|at| first + at as u32))
                });
                for at in (0..corners.len()).filter(|&at| lacks_normals && corners[at][2] == ABSENT) {
                    let weight = if self.group == FLAT { 1.0 } else { smoothing::angle(&self.points, at) };
                    let normal: Vec3 = normal.as_vec3() * weight;
                    run.contributions.push(Contribution { corner: first + at as u32, group: self.group, normal });
                }
            }
            _ => run.list.extend(all),
        }
        Ok(())
    }

    /// Reads the corners of one element. Text may follow them once there are `min_corners`.
    fn read_corners(&mut self, arguments: &str, min_corners: usize) -> Result<(), String> {
        self.corners.clear();
        let mut text = arguments;
        while !text.is_empty() {
            let written = written_indices(text.as_bytes());
            if let Some((indices, rest @ ([] | [b' ' | b'\t', ..]))) = written {
                self.add_corner(indices)?;
                text = text[text.len() - rest.len()..].trim_ascii_start();
                continue;
            }
            let Some(word) = words(text).next() else { break };
            match written {
                Some((indices, _)) => self.add_corner(indices)?,
                None if self.corners.len() >= min_corners => {}
                None => return Err(format!("{:?} is not a corner, such as 1/2/3", excerpt(word))),
            }
            self.problems.stray_text(self.line, word);
            let suffix = written.and_then(|(_, rest)| word.get(text.len() - rest.len()..));
            if !matches!(suffix, Some("" | "," | ";" | ".0")) {
                break;
            }
            text = text[word.len()..].trim_ascii_start();
        }
        Ok(())
    }

    /// Fails if the position does not exist.
    #[inline]
    fn add_corner(&mut self, indices: [Option<i64>; 3]) -> Result<(), String> {
        let mut corner = [ABSENT; 3];
        for (list, written) in indices.into_iter().enumerate() {
            let Some(written) = written else { continue };
            let total = self.totals[list];
            let index = if written < 0 { self.defined[list] as i64 + written } else { written - 1 };
            let problem = || format!("index {written} is out of range; the file has {total} {}", LISTS[list].1);
            match u32::try_from(index) {
                Ok(index) if (index as usize) < total => corner[list] = index,
                _ if list == 0 => return Err(problem()),
                // Some exporters fill all three places, whatever they have.
                _ if total == 0 || written == 0 => {}
                _ => {
                    self.problems.warnings.add("obj-index", format_args!("line {}: {}; ignored", self.line, problem()))
                }
            }
        }
        self.corners.push(corner);
        Ok(())
    }
}
