//! STL as text: solids of facets, each with a loop of vertices.

use glam::DVec3;
use gltfpack_document::{Error, Limits, Result, Source, Warnings};

use super::Solid;
use crate::geometry::{check_face, origin, polygon};
use crate::pieces;
use crate::text::{self, Text, excerpt, is_padding, lines, required_number};

/// These words give the file its structure, but say nothing that the others do not.
const WITHOUT_EFFECT: [&str; 5] = ["facet", "outer", "loop", "endloop", "end"];

enum Token {
    Solid(String),
    Vertex(DVec3),
    EndFacet,
    EndSolid,
    Unknown(String),
    Invalid(String),
}

pub(super) fn is_ascii(source: &Source) -> Result<bool> {
    Ok(text::start_of(source)?.split_ascii_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("solid")))
}

pub(super) fn read(source: &Source, limits: &Limits, warnings: &mut Warnings) -> Result<Vec<Solid>> {
    let mut parser = Parser { solids: Vec::new(), facet: Vec::new(), is_open: false, limits, warnings };
    let mut lines_before = 0;
    let tokenize = |text: &str| {
        let (mut tokens, mut line_count) = (Vec::new(), 0);
        for line in lines(text) {
            line_count += 1;
            tokenize_line(line, |token| tokens.push((line_count, token)));
        }
        Ok((tokens, line_count))
    };
    pieces::in_order(
        &Text::open(source)?.pieces,
        |piece| piece.read(tokenize),
        |(tokens, line_count)| {
            for (line, token) in tokens {
                let line = lines_before + line;
                parser.accept(token, line).map_err(|error| error.with_place(format!("line {line}")))?;
            }
            lines_before += line_count;
            Ok(())
        },
    )?;
    if !parser.facet.is_empty() {
        return Err(Error::at(format!("line {lines_before}"), "the file is cut short inside a facet"));
    } else if parser.is_open {
        parser.warnings.add("stl-unfinished", "the file ends without `endsolid`, so it may be cut short");
    }
    let finish = |(name, corners): (String, Vec<DVec3>)| {
        let origin = origin(&corners);
        let positions = corners.iter().map(|&corner| (corner - origin).as_vec3().to_array()).collect();
        Solid { name, positions, origin, indices: (0..corners.len() as u32).collect(), colors: Vec::new() }
    };
    Ok(parser.solids.into_iter().map(finish).collect())
}

/// Most files have one statement on each line, but some have a whole facet or solid.
fn tokenize_line(line: &str, mut emit: impl FnMut(Token)) {
    let mut words = line.trim_start_matches('\u{feff}').split_ascii_whitespace().peekable();
    while let Some(word) = words.next() {
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
        if is("vertex") {
            let mut number = || required_number(words.next());
            let mut vertex = || Ok(DVec3::new(number()?, number()?, number()?));
            emit(vertex().map_or_else(Token::Invalid, Token::Vertex));
        } else if is("normal") {
            words.nth(2);
        } else if is("endfacet") {
            emit(Token::EndFacet);
        } else if is("solid") || is("endsolid") {
            // A name may be any text, so it ends early only on a line that goes on with vertices.
            let has_facets = words.clone().any(|word| word.eq_ignore_ascii_case("vertex"));
            let is_name =
                |word: &&str| !has_facets || !["facet", "solid"].iter().any(|next| word.eq_ignore_ascii_case(next));
            let name = Vec::from_iter(std::iter::from_fn(|| words.next_if(is_name))).join(" ");
            emit(if is("solid") { Token::Solid(name) } else { Token::EndSolid });
        } else if word.starts_with(['#', ';']) || word.starts_with("//") {
            break;
        } else if !WITHOUT_EFFECT.into_iter().any(is) && !is_padding(word) {
            return emit(Token::Unknown(excerpt(word)));
        }
    }
}

struct Parser<'a> {
    /// Each solid has its name, and three corners for each triangle.
    solids: Vec<(String, Vec<DVec3>)>,
    facet: Vec<DVec3>,
    is_open: bool,
    limits: &'a Limits,
    warnings: &'a mut Warnings,
}

impl Parser<'_> {
    fn accept(&mut self, token: Token, line: usize) -> Result<()> {
        match token {
            Token::Vertex(position) => {
                self.facet.push(position);
                check_face(self.facet.len(), self.limits)?;
            }
            Token::EndFacet if self.facet.len() < 3 => {
                return Err(Error::input(format!("the facet has {} vertices, and needs 3", self.facet.len())));
            }
            Token::EndFacet => {
                let (_, corners) = self.solids.last_mut().ok_or_else(|| Error::input("the facet is in no solid"))?;
                let facet = &self.facet;
                polygon::triangulate(facet, polygon::normal(facet), |triangle| {
                    corners.extend(triangle.map(|at| facet[at]))
                });
                self.facet.clear();
                self.is_open = true;
            }
            Token::Solid(_) | Token::EndSolid if !self.facet.is_empty() => {
                return Err(Error::input("the last facet of the solid lacks its `endfacet`"));
            }
            Token::Solid(name) => self.solids.push((name, Vec::new())),
            Token::EndSolid => self.is_open = false,
            Token::Unknown(word) => {
                self.warnings.add("stl-statement", format_args!("line {line}: {word:?} is not STL; skipped"))
            }
            Token::Invalid(problem) => return Err(Error::input(problem)),
        }
        Ok(())
    }
}
