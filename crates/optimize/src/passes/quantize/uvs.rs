//! Chooses the quantization grids for texture coordinates.

use glam::{DVec2, Vec2};
use gltfpack_document::extensions::TEXTURE_TRANSFORM;
use gltfpack_document::{AccessorType, Attribute, Component, Document, Format, Geometry, Id, Mesh, shortest_single};

use super::clamp_bits;
use super::encode::{convert, exponent_below, with_exponent, with_exponents};
use super::texels::TexelGrid;
use super::uv_groups::{UvGroup, UvGroups};
use crate::passes::mesh::MeshOverrides;
use crate::{Options, Quantization, Report};

const DEFAULT_BITS: u32 = 12;
const MAX_STEPS: f64 = u16::MAX as f64;
/// With a step of this many texels on both axes, rounding moves a UV by just under one texel.
const MAX_TEXELS_PER_STEP: f64 = 1.4;

#[derive(Clone, Copy, Debug)]
enum Grid {
    /// UVs are integer steps from an origin, and a texture transform dequantizes them.
    Integer { origin: DVec2, step: DVec2, texels: Option<TexelGrid> },
    /// UVs are floats that are rounded to multiples of a power of two, and need no transform.
    Float { exponent: i32, texels: Option<TexelGrid> },
    /// Some UVs are already quantized in the source, so all are left unchanged.
    Kept,
}

impl UvGroup {
    /// Returns the grid, and whether the default or requested bits alone would move a UV by a texel.
    /// `scale` multiplies the default step.
    fn grid(&self, options: &Quantization, scale: f64, for_draco: bool) -> (Grid, bool) {
        let bits = options.uv_bits;
        if self.min.x > self.max.x || self.is_quantized && bits.is_none() && scale <= 1.0 && !for_draco {
            return (Grid::Kept, false);
        }
        let range = self.max - self.min;
        let steps = f64::from((1 << clamp_bits(bits.unwrap_or(DEFAULT_BITS))) - 1);
        // UVs without a known texture may later be used with one, so the largest size that the default bits serve is
        // assumed.
        let density = if self.density == DVec2::ZERO { DVec2::splat((1 << DEFAULT_BITS).into()) } else { self.density };
        let too_coarse = (range / steps * density).cmpgt(DVec2::splat(MAX_TEXELS_PER_STEP));
        let default_step = DVec2::select(too_coarse, density.recip(), range / steps);
        let step = if bits.is_some() { range / steps } else { default_step * scale };

        // A grid that is coarser than the texels cannot meet all their edges.
        let skips_texels = scale > 1.0 && (step * density).max_element() > MAX_TEXELS_PER_STEP;
        let texels = self.texels.filter(|texels| bits.is_none() && (!skips_texels || texels.is_nearest));
        let (origin, step) = texels.map_or((self.min, step), |texels| texels.align(self.min, step));

        // Viewers disagree on the order of rotation and non-uniform scale, so a rotated texture gets no additional
        // scale.
        let takes_transform =
            !options.float_uvs && !for_draco && !self.is_pinned && !self.has_other_inputs && !self.is_rotated;
        let grid = if takes_transform && (self.max - origin - step * MAX_STEPS).max_element() <= 0.0 {
            // An axis with no range keeps a scale of 1, so that tangents can still be derived.
            Grid::Integer {
                origin,
                step: DVec2::select(range.cmpgt(DVec2::ZERO), step, DVec2::splat(MAX_STEPS.recip())),
                texels,
            }
        } else {
            let finest = step.to_array().into_iter().filter(|&step| step > 0.0).reduce(f64::min);
            Grid::Float { exponent: exponent_below(finest.unwrap_or(0.5 / density.max_element())), texels }
        };
        (grid, too_coarse.any() && self.density != DVec2::ZERO)
    }
}

pub(super) struct UvPlan {
    uv_groups: UvGroups,
    /// The grid of each UV group.
    grids: Vec<Grid>,
}

impl UvPlan {
    pub(super) fn new(
        document: &Document,
        all_options: &Options,
        overrides: &MeshOverrides,
        report: &mut Report,
    ) -> Self {
        let options = &all_options.quantization;
        let uv_groups = UvGroups::new(document);
        let mut scales = vec![f32::INFINITY; uv_groups.groups.len()];
        for (id, mesh) in document.meshes.entries() {
            let scale = overrides.of(mesh).tuning.uv_scale.unwrap_or(1.0);
            for &(_, group) in (0..mesh.primitives.len()).flat_map(|index| uv_groups.of_primitive(id, index)) {
                scales[group] = scales[group].min(scale);
            }
        }
        // Nothing has measured the UVs that no texture samples.
        let grid = |(group, scale): (&UvGroup, f32)| {
            group.grid(
                options,
                if scale.is_finite() && group.density != DVec2::ZERO { scale.into() } else { 1.0 },
                all_options.compression.draco,
            )
        };
        let (grids, coarse): (Vec<Grid>, Vec<bool>) = uv_groups.groups.iter().zip(scales).map(grid).unzip();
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
        Self { uv_groups, grids }
    }

    pub(super) fn grids_of(&self, mesh: Id<Mesh>, primitive: usize) -> &[(u32, usize)] {
        self.uv_groups.of_primitive(mesh, primitive)
    }

    pub(super) fn apply(&self, geometry: &mut Geometry, grids: &[(u32, usize)], is_for_draco: bool) {
        for &(set, grid) in grids {
            for (_, stream) in geometry.streams_mut().filter(|(attribute, _)| **attribute == Attribute::TexCoord(set)) {
                match self.grids[grid] {
                    Grid::Kept => {}
                    Grid::Float { exponent, texels: None } => stream.set(with_exponent(stream, exponent)),
                    // In a Draco stream, one precise value makes all others as costly.
                    Grid::Float { exponent, texels: Some(texels) }
                        if is_for_draco && !texels.is_followed_by(&stream.values()) =>
                    {
                        stream.set(with_exponent(stream, exponent))
                    }
                    Grid::Float { exponent, texels: Some(texels) } => {
                        let exponent = |at: usize, value: f32| texels.exponent_for(at % 2, value.into(), exponent);
                        stream.set(with_exponents(AccessorType::Vec2, &stream.values(), exponent));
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

    /// Folds the dequantization transform into each texture transform.
    pub(super) fn add_texture_transforms(&self, document: &mut Document) {
        let shorten = |vector: DVec2| {
            vector.map(|value| if value.abs() < 1024.0 { shortest_single(value as f32) } else { value })
        };
        for (id, material) in document.materials.entries_mut() {
            material.edit_textures(|texture| {
                if let Grid::Integer { origin, step, .. } =
                    self.grids[self.uv_groups.by_material[&(id, texture.uv_set)]]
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
