//! The vertices of a mesh or a point cloud.

use std::ops::Range;

use glam::{DVec3, Vec3};
use gltfpack_document::{Attribute, Attributes, Error, Result, Stream, Warnings};
use rayon::prelude::*;

use super::custom::Custom;
use super::header::{Element, Scalar};
use super::table::{Body, Table};
use crate::geometry::colors::{are_bytes, linear_from_srgb};
use crate::geometry::{CHUNK, gather, origin};

pub(super) const POSITION: [&[&str]; 3] = [&["x"], &["y"], &["z"]];
pub(super) const NORMAL: [&[&str]; 3] = [&["nx", "normal_x"], &["ny", "normal_y"], &["nz", "normal_z"]];
const UV: [&[&str]; 2] = [&["s", "u", "texture_s", "texture_u"], &["t", "v", "texture_t", "texture_v"]];
const COLOR: [&[&str]; 3] =
    [&["red", "r", "diffuse_red"], &["green", "g", "diffuse_green"], &["blue", "b", "diffuse_blue"]];
const ALPHA: &[&str] = &["alpha", "a", "diffuse_alpha"];

/// This says which properties of an element hold its colour.
#[derive(Clone, Copy)]
pub(super) struct ColorProperties {
    rgb: [usize; 3],
    alpha: Option<usize>,
}

impl ColorProperties {
    pub(super) fn of(element: &Element) -> Option<Self> {
        Some(Self { rgb: element.find_all(COLOR)?, alpha: element.find(ALPHA) })
    }

    pub(super) fn all(self) -> impl Iterator<Item = usize> {
        self.rgb.into_iter().chain(self.alpha)
    }

    /// Returns the colours as they are stored.
    pub(super) fn read(self, table: &Table) -> Vec<[f32; 4]> {
        let [red, green, blue] = self.rgb;
        table.floats([red, green, blue, self.alpha.unwrap_or(red)])
    }

    /// Converts all colours of the element to linear light.
    pub(super) fn finish(self, element: &Element, colors: &mut [[f32; 4]]) {
        let white = |property: usize, channels: Range<usize>, are_bytes: &dyn Fn() -> bool| match element.properties
            [property]
            .scalar
        {
            Scalar::F32 | Scalar::F64 if !are_bytes() => 1.0,
            // Scanners also store 8-bit colours in wider integers.
            Scalar::U16 | Scalar::I32 | Scalar::U32 if exceeds(colors, channels.clone(), 255.0) => 65535.0,
            _ => 255.0,
        };
        let full = white(self.rgb[0], 0..3, &|| are_bytes(colors.iter()));
        let opaque = self.alpha.map(|alpha| white(alpha, 3..4, &|| exceeds(colors, 3..4, 1.0)));
        // Many programs fill alpha with zeros or with ones, whatever its type.
        let opaque = opaque.filter(|&opaque| exceeds(colors, 3..4, if opaque == 1.0 { 0.0 } else { 1.0 }));
        colors.par_iter_mut().with_min_len(CHUNK).for_each(|color| {
            let [red, green, blue, alpha] = *color;
            *color =
                linear_from_srgb([red / full, green / full, blue / full, opaque.map_or(1.0, |opaque| alpha / opaque)]);
        });
    }
}

fn exceeds(colors: &[[f32; 4]], channels: Range<usize>, limit: f32) -> bool {
    colors.iter().any(|color| color[channels.clone()].iter().any(|&value| value > limit))
}

pub(super) struct Vertices {
    /// This has everything but the colours. The positions are relative to the origin.
    pub(super) attributes: Attributes,
    pub(super) origin: DVec3,
    /// The colours are linear. There is one for each vertex, or there are none.
    pub(super) colors: Vec<[f32; 4]>,
}

impl Vertices {
    pub(super) fn read(body: &Body, element: &Element, warnings: &mut Warnings) -> Result<Self> {
        let position = element
            .find_all(POSITION)
            .ok_or_else(|| Error::at("header", "the vertices lack one of the properties x, y and z"))?;
        let (normal, uv, color) = (element.find_all(NORMAL), element.find_all(UV), ColorProperties::of(element));
        let mut used = Vec::from_iter(color.into_iter().flat_map(ColorProperties::all).chain(position));
        used.extend(normal.into_iter().flatten().chain(uv.into_iter().flatten()));

        let mut custom = Custom::new(element, &used, warnings);
        let (mut positions, mut normals, mut uvs, mut colors) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let convert = |table: Table| {
            let positions = table.points(position);
            let mut normals = normal.map_or(Vec::new(), |normal| table.floats(normal));
            normals.iter_mut().for_each(|normal| *normal = Vec3::from(*normal).normalize_or_zero().into());
            let uvs = uv.map_or(Vec::new(), |uv| table.floats(uv));
            Ok((positions, normals, uvs, color.map_or(Vec::new(), |color| color.read(&table)), table))
        };
        body.read(element, convert, |later| {
            positions.extend(later.0);
            normals.extend(later.1);
            uvs.extend(later.2.into_iter().map(|[u, v]| [u, 1.0 - v]));
            colors.extend(later.3);
            custom.append(&later.4);
        })?;

        let origin = origin(&positions);
        let mut attributes = custom.finish(element, warnings);
        attributes
            .insert(Attribute::Position, gather(&positions, |&position| (position - origin).as_vec3().to_array()));
        // Zeros stand for no normals.
        if normals.iter().any(|&normal| normal != [0.0; 3]) {
            attributes.insert(Attribute::Normal, Stream::from_vectors(normals));
        }
        attributes.extend(uv.map(|_| (Attribute::TexCoord(0), Stream::from_vectors(uvs))));
        color.into_iter().for_each(|color| color.finish(element, &mut colors));
        Ok(Self { attributes, origin, colors })
    }
}
