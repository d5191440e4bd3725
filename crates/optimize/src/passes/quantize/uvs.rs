//! Grids for texture coordinates.

use glam::{DVec2, Vec2};
use gltfpack_document::extensions::TEXTURE_TRANSFORM;
use gltfpack_document::{AccessorType, Attribute, Component, Document, Format, Geometry, Id, Mesh, shortest_single};

use super::clamp_bits;
use super::encode::{convert, exponent_below, on_lattice, on_lattices};
use super::texels::TexelGrid;
use super::uv_families::{Families, Family};
use crate::{Quantization, Report};

const DEFAULT_BITS: u32 = 12;
const MAX_STEPS: f64 = u16::MAX as f64;
/// With a step of this many texels on both axes, rounding moves a UV by just under one.
const MAX_TEXELS_PER_STEP: f64 = 1.4;

#[derive(Clone, Copy, Debug)]
enum Grid {
    /// Whole steps from an origin, which a texture transform turns back into UVs.
    Integer { origin: DVec2, step: DVec2, texels: Option<TexelGrid> },
    /// Multiples of a power of two, with their real values.
    Real { exponent: i32, texels: Option<TexelGrid> },
    /// The source has quantized some of the UVs, and all stay as they are.
    Kept,
}

impl Family {
    /// Returns the grid, and whether the bits alone would move a UV by a texel.
    fn grid(&self, options: &Quantization) -> (Grid, bool) {
        let bits = options.uv_bits;
        if self.min.x > self.max.x || self.is_quantized && bits.is_none() {
            return (Grid::Kept, false);
        }
        let range = self.max - self.min;
        let steps = f64::from((1 << clamp_bits(bits.unwrap_or(DEFAULT_BITS))) - 1);
        // UVs that no known texture samples may still meet one that is as large as the default bits serve.
        let density = if self.density == DVec2::ZERO { DVec2::splat((1 << DEFAULT_BITS).into()) } else { self.density };
        let too_coarse = (range / steps * density).cmpgt(DVec2::splat(MAX_TEXELS_PER_STEP));
        let step =
            if bits.is_some() { range / steps } else { DVec2::select(too_coarse, density.recip(), range / steps) };

        let texels = self.texels.filter(|_| bits.is_none());
        let (origin, step) = texels.map_or((self.min, step), |texels| texels.align(self.min, step));

        // Viewers disagree on the order of a rotation and an uneven scale, so a rotated texture gets no further scale.
        let takes_transform = !options.float_uvs && !self.is_pinned && !self.has_other_inputs && !self.is_rotated;
        let grid = if takes_transform && (self.max - origin - step * MAX_STEPS).max_element() <= 0.0 {
            // An axis without range keeps the scale 1, so that tangents can still be derived.
            Grid::Integer {
                origin,
                step: DVec2::select(range.cmpgt(DVec2::ZERO), step, DVec2::splat(MAX_STEPS.recip())),
                texels,
            }
        } else {
            let finest = step.to_array().into_iter().filter(|&step| step > 0.0).reduce(f64::min);
            Grid::Real { exponent: exponent_below(finest.unwrap_or(0.5 / density.max_element())), texels }
        };
        (grid, too_coarse.any() && self.density != DVec2::ZERO)
    }
}

pub(super) struct UvPlan {
    families: Families,
    /// The grid of each family.
    grids: Vec<Grid>,
}

impl UvPlan {
    pub(super) fn new(document: &Document, options: &Quantization, report: &mut Report) -> Self {
        let families = Families::new(document);
        let (grids, coarse): (Vec<Grid>, Vec<bool>) = families.all.iter().map(|family| family.grid(options)).unzip();
        match (options.uv_bits, coarse.contains(&true)) {
            (Some(bits), true) => {
                let advice = "leave out -vt to have precision chosen for each material";
                report
                    .warnings
                    .add("coarse-uvs", format_args!("at {bits} bits some UVs move by more than a texel; {advice}"));
            }
            (None, true) => report
                .notes
                .add("uvs-refined", "gave some UVs more bits to stay within a texel; -vt sets one precision"),
            (_, false) => {}
        }
        Self { families, grids }
    }

    pub(super) fn grids_of(&self, mesh: Id<Mesh>, primitive: usize) -> &[(u32, usize)] {
        self.families.of_primitive(mesh, primitive)
    }

    pub(super) fn apply(&self, geometry: &mut Geometry, grids: &[(u32, usize)]) {
        for &(set, grid) in grids {
            for (_, stream) in geometry.streams_mut().filter(|(attribute, _)| **attribute == Attribute::TexCoord(set)) {
                match self.grids[grid] {
                    Grid::Kept => {}
                    Grid::Real { exponent, texels: None } => stream.set(on_lattice(stream, exponent)),
                    Grid::Real { exponent, texels: Some(texels) } => {
                        let exponent = |at: usize, value: f32| texels.exponent_for(at % 2, value.into(), exponent);
                        stream.set(on_lattices(AccessorType::Vec2, &stream.values(), exponent));
                    }
                    Grid::Integer { origin, step, texels } => {
                        let steps = |uv: &[f32]| {
                            let uv = Vec2::from_slice(uv).as_dvec2();
                            (texels.map_or(uv, |texels| texels.keep_in_texel(uv, step)) - origin) / step + 0.5
                        };
                        let format = Format::normalized(Component::U16, AccessorType::Vec2);
                        stream.set(convert(stream, format, |uv| steps(uv).to_array().map(|steps| steps as u16)));
                    }
                }
            }
        }
    }

    /// Makes each texture transform undo the grid first.
    pub(super) fn dequantize_in_materials(&self, document: &mut Document) {
        let shorten = |vector: DVec2| {
            vector.map(|value| if value.abs() < 1024.0 { shortest_single(value as f32) } else { value })
        };
        for (id, material) in document.materials.entries_mut() {
            material.edit_textures(|texture| {
                if let Grid::Integer { origin, step, .. } = self.grids[self.families.by_material[&(id, texture.uv_set)]]
                {
                    let transform = &mut texture.transform;
                    transform.offset = shorten(transform.offset + transform.scale * origin);
                    transform.scale = shorten(transform.scale * step * MAX_STEPS);
                    document.required.insert(TEXTURE_TRANSFORM.to_owned());
                }
            });
        }
    }
}
