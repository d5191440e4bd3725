//! Wavefront OBJ, with its MTL libraries.
//!
//! The file is read in three passes: one counts the statements, one parses the vertices, and one turns the faces into
//! indices. So neither its text nor the corners of its faces are ever in memory as a whole.

mod colors;
mod definitions;
mod elements;
mod geometry;
mod libraries;
mod materials;
mod mtl;
mod outline;
mod problems;
mod scene;
mod smoothing;
mod words;

use gltfpack_document::{Error, Input, Mode, Resolver, Result, Source};

use crate::text::Text;
use crate::{Settings, pieces};
use definitions::Definitions;
use elements::{ABSENT, Context, Elements, Statement};
use libraries::Libraries;
use materials::Materials;
use outline::Outline;
use scene::SceneBuilder;

/// Reads a file that no other format has claimed.
pub(crate) fn read(source: Source, resolver: &dyn Resolver, Settings { limits, .. }: &Settings) -> Result<Input> {
    let text = Text::open(&source)?;
    let outline = Outline::of(&text)?;
    // OBJ has no signature, but every OBJ file has a vertex.
    if outline.total.entries[0] == 0 {
        let is_empty = outline.definitions.is_empty() && outline.elements.is_empty();
        let problem =
            if is_empty { "the file is empty" } else { "this is not a glTF, GLB, FBX, OBJ, PLY, STL or SPZ file" };
        return Err(Error::input(problem));
    }
    let Definitions { vertices, libraries: names, mut problems, .. } = Definitions::read(&outline)?;
    let mut libraries = Libraries::new(resolver, text.legacy_encoding);
    names.iter().try_for_each(|(names, line)| libraries.load(names, *line, &mut problems.warnings))?;

    let mut scene = SceneBuilder::new(&vertices, Materials::new(libraries, resolver, *limits));
    let context =
        Context { vertices: &vertices, limits, needs_normals: outline.has_smoothing || !vertices.normals.is_empty() };
    pieces::in_order(
        &outline.elements,
        |section| elements::parse(section, context),
        |(statements, later)| {
            problems.append(later);
            statements.into_iter().try_for_each(|statement| scene.add(statement, &mut problems.warnings))
        },
    )?;
    if scene.is_empty() {
        // A mesh that has lost all of its faces must not pass for a point cloud.
        problems.first_error.map_or(Ok(()), Err)?;
        let list = Vec::from_iter(0..vertices.positions.len() as u32);
        let corners = list.iter().map(|&vertex| [vertex, ABSENT, ABSENT]).collect();
        scene.add(
            Statement::Elements(Mode::Points, Elements { corners, list, ..Elements::default() }),
            &mut problems.warnings,
        )?;
    }
    let document = scene.finish(&mut problems.warnings);
    Ok(Input::new(document, problems.warnings))
}
