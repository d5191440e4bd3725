//! STL, as text or binary. It is a list of triangles that share no vertices, with no unit and no up axis.

mod ascii;
mod binary;

use glam::DVec3;
use gltfpack_core::{shading, weld};
use gltfpack_document::{
    Attribute, Document, Error, Geometry, Input, Meta, Primitive, Resolver, Result, Source, Stream, Warnings,
};
use rayon::prelude::*;

use crate::Settings;
use crate::geometry::colors::{from_bytes, gather_colors, linear_from_srgb};
use crate::geometry::{Welder, add_root, gather};
use crate::material::{Images, Surface};

/// CAD programs divide curved faces more finely than this many degrees, and chamfers are steeper.
const DEFAULT_CREASE_ANGLE: f32 = 30.0;
const WHITE: [u8; 4] = [u8::MAX; 4];

/// A solid is a named list of triangles.
#[derive(Default)]
struct Solid {
    name: String,
    /// The positions are relative to the origin. Equal ones need not be welded.
    positions: Vec<[f32; 3]>,
    origin: DVec3,
    indices: Vec<u32>,
    /// There is an sRGB colour for each triangle, or there are none.
    colors: Vec<[u8; 4]>,
}

pub(crate) fn is_stl(source: &Source) -> Result<bool> {
    Ok(binary::is_binary(source)? || ascii::is_ascii(source)?)
}

pub(crate) fn read(source: Source, resolver: &dyn Resolver, settings: &Settings) -> Result<Input> {
    let mut warnings = Warnings::default();
    let mut solids = match binary::is_binary(&source)? {
        true => vec![binary::read(&source, &mut warnings)?],
        false => ascii::read(&source, &settings.limits, &mut warnings)?,
    };
    solids.retain(|solid| !solid.indices.is_empty());
    if solids.is_empty() {
        return Err(Error::input("the STL file has no triangles"));
    }

    let crease_angle = settings.crease_angle.unwrap_or(DEFAULT_CREASE_ANGLE);
    let built: Vec<_> =
        solids.par_iter_mut().map(|solid| (solid.take_common_color(), solid.take_geometry(crease_angle))).collect();
    let mut document = Document::default();
    let mut images = Images::new(resolver, settings.limits);
    for (solid, (color, geometry)) in solids.iter().zip(built) {
        let [red, green, blue, _] = linear_from_srgb(from_bytes(color)).map(f64::from);
        let surface = Surface { base_color: [red, green, blue], ..Surface::default() };
        let material = Some(surface.add_to(&mut document, "", &mut images, &mut warnings)?.material);
        add_root(
            &mut document,
            &solid.name,
            solid.origin,
            vec![Primitive { geometry, material, meta: Meta::default() }],
        );
    }
    let mut input = Input::new(document, warnings);
    input
        .notes
        .add("unit-assumed", "STL states no unit, so metres were assumed; use --scale 0.001 for millimetres, or --fit");
    input.notes.add("axis-assumed", "STL states no up axis, so Y was assumed; most printed parts need --up-axis z");
    Ok(input)
}

impl Solid {
    /// Returns the colour for the material, and removes the triangles' own if they are all the same.
    fn take_common_color(&mut self) -> [u8; 4] {
        let common = self.colors.first().copied().filter(|first| self.colors.iter().all(|color| color == first));
        common.inspect(|_| self.colors = Vec::new()).unwrap_or(WHITE)
    }

    /// The stored normals are not used: they only repeat the winding, and are often wrong or zero.
    fn take_geometry(&mut self, crease_angle: f32) -> Geometry {
        let mut indices = std::mem::take(&mut self.indices);
        let welded = weld::by_position(&self.positions);
        let positions = welded.apply_to_vertices(&std::mem::take(&mut self.positions));
        welded.apply_to_indices(&mut indices);
        drop(welded);

        let mut geometry = Geometry::default();
        // Viewers shade a mesh without normals flat.
        if crease_angle > 0.0 {
            let split = shading::split_normals(&indices, &positions, crease_angle.to_radians());
            indices = split.indices;
            geometry
                .attributes
                .insert(Attribute::Position, gather(&split.sources, |&source| positions[source as usize]));
            geometry.attributes.insert(Attribute::Normal, Stream::from_vectors(split.normals));
        } else {
            geometry.attributes.insert(Attribute::Position, Stream::from_vectors(positions));
        }
        if !self.colors.is_empty() {
            indices = split_by_color(&mut geometry, &indices, &self.colors);
        }
        Geometry { indices: Some(Stream::from_indices(indices)), ..geometry }
    }
}

/// Gives each vertex the colour of its triangles, and returns the new indices.
fn split_by_color(geometry: &mut Geometry, indices: &[u32], colors: &[[u8; 4]]) -> Vec<u32> {
    let mut welder = Welder::new(geometry.vertex_count());
    let mut welded = welder.add_primitive();
    for (corner, &vertex) in indices.iter().enumerate() {
        welder.push(&mut welded, [vertex, u32::from_le_bytes(colors[corner / 3])]);
    }
    let (vertices, indices) = welded.finish();
    let sources = Vec::from_iter(vertices.iter().map(|vertex| vertex[0]));
    geometry.streams_mut().for_each(|(_, stream)| stream.select(&sources));
    let colors = gather_colors(&vertices, |vertex| linear_from_srgb(from_bytes(vertex[1].to_le_bytes())));
    geometry.attributes.insert(Attribute::Color(0), colors);
    indices
}
