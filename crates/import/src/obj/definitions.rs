//! Parses the vertices of an OBJ, and the names of its libraries.

use glam::DVec3;
use gltfpack_document::{Error, Result};

use super::colors::{self, NO_COLOR, Polypaint};
use super::outline::{Outline, Section};
use super::problems::Problems;
use super::words::{Numbers, numbers, split_keyword};
use crate::pieces;
use crate::text::excerpt;

#[derive(Default)]
pub(super) struct Vertices {
    pub(super) positions: Vec<DVec3>,
    /// The colours are linear. There is one for each position, or there are none.
    pub(super) colors: Vec<[f32; 4]>,
    pub(super) uvs: Vec<[f32; 2]>,
    pub(super) normals: Vec<[f32; 3]>,
}

#[derive(Default)]
pub(super) struct Definitions {
    pub(super) vertices: Vertices,
    /// These are the arguments and the line of each `mtllib` statement.
    pub(super) libraries: Vec<(String, usize)>,
    pub(super) problems: Problems,
    polypaint: Polypaint,
}

impl Definitions {
    pub(super) fn read(outline: &Outline) -> Result<Self> {
        let mut all = Self::default();
        let [positions, uvs, normals] = outline.total.entries;
        all.vertices.positions.reserve_exact(positions);
        all.vertices.uvs.reserve_exact(uvs);
        all.vertices.normals.reserve_exact(normals);
        pieces::in_order(&outline.definitions, Self::parse, |later| {
            all.append(later);
            Ok(())
        })?;
        colors::finish(&mut all.vertices, std::mem::take(&mut all.polypaint));
        Ok(all)
    }

    fn parse(section: &Section) -> Result<Self> {
        let mut own = Self::default();
        section.for_each_line(|line, text| {
            match split_keyword(text) {
                ("v", arguments) => own.vertex(line, arguments)?,
                ("vt", arguments) => {
                    let uv = own.numbers(line, arguments)?.values;
                    own.vertices.uvs.push(uv.map(|value| value as f32));
                }
                ("vn", arguments) => {
                    let normal = own.numbers(line, arguments)?.values;
                    own.vertices.normals.push(normal.map(|value| value as f32));
                }
                ("mtllib", names) => own.libraries.push((names.to_owned(), line)),
                ("#MRGB", digits) => {
                    own.polypaint.read(digits, section.before.entries[0] + own.vertices.positions.len())
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(own)
    }

    fn numbers<'a, const N: usize>(&mut self, line: usize, arguments: &'a str) -> Result<Numbers<'a, N>> {
        let found = numbers(arguments).map_err(Error::input)?;
        found.stray.into_iter().for_each(|word| self.problems.stray_text(line, word));
        Ok(found)
    }

    /// Four numbers are a position with a weight for curves; six or seven have a colour.
    fn vertex(&mut self, line: usize, arguments: &str) -> Result<()> {
        let Numbers { values: [x, y, z, red, green, blue, alpha], count, .. } = self.numbers(line, arguments)?;
        if count < 3 {
            // Viewers count the line, so skipping it would shift the indices of all later vertices.
            let problem = format!("expected 3 numbers, but found {count} in {:?}", excerpt(arguments));
            self.problems.loss("obj-position", line, &problem, "the others are 0");
        }
        if count >= 6 {
            let color = [red, green, blue, if count > 6 { alpha } else { 1.0 }];
            self.vertices.colors.resize(self.vertices.positions.len(), NO_COLOR);
            self.vertices.colors.push(color.map(|value| value as f32));
        }
        self.vertices.positions.push(DVec3::new(x, y, z));
        Ok(())
    }

    fn append(&mut self, later: Self) {
        let (own, mut other) = (&mut self.vertices, later.vertices);
        if !(own.colors.is_empty() && other.colors.is_empty()) {
            own.colors.resize(own.positions.len(), NO_COLOR);
            other.colors.resize(other.positions.len(), NO_COLOR);
        }
        own.positions.append(&mut other.positions);
        own.colors.append(&mut other.colors);
        own.uvs.append(&mut other.uvs);
        own.normals.append(&mut other.normals);
        self.libraries.extend(later.libraries);
        self.polypaint.append(later.polypaint);
        self.problems.append(later.problems);
    }
}
