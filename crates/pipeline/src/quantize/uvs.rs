//! Grids for texture coordinates.
//!
//! A material's texture transforms undo the grid, so all UVs that one material samples in a set share a grid, and so
//! do all materials that sample the same UVs.

use foldhash::HashMap;
use glam::{DVec2, Vec2};
use gltfpack_document::extensions::TEXTURE_TRANSFORM;
use gltfpack_document::{
    Attribute, Component, Document, Format, Geometry, Id, Material, Mesh, Pin, Primitive, Shape, Stream, TextureUse,
    shortest_single,
};

use super::clamp_bits;
use super::encode::{convert, exponent_below, is_quantized, on_lattice};
use crate::support::UnionFind;
use crate::{Quantization, Report};

const DEFAULT_BITS: u32 = 12;
const MAX_STEPS: f64 = u16::MAX as f64;
/// With a step of this many texels on both axes, rounding moves a UV by just under one.
const MAX_TEXELS_PER_STEP: f64 = 1.4;
/// For an image whose header cannot be read.
const ASSUMED_SIDE: usize = 2048;

#[derive(Clone, Copy, Debug)]
enum Grid {
    /// Whole steps from an origin, which a texture transform turns back into UVs.
    Integer { origin: DVec2, step: DVec2 },
    /// Multiples of a power of two, with their real values.
    Real { exponent: i32 },
    /// The source has quantized some of the UVs, and all stay as they are.
    Kept,
}

/// All that is known about UVs that share a grid.
#[derive(Clone, Copy)]
struct Family {
    min: DVec2,
    max: DVec2,
    /// The most texels that any texture has in one unit.
    density: DVec2,
    /// No transform can be added.
    real: bool,
    quantized: bool,
}

impl Family {
    const EMPTY: Self =
        Self { min: DVec2::INFINITY, max: DVec2::NEG_INFINITY, density: DVec2::ZERO, real: false, quantized: false };

    fn merge(&mut self, other: &Self) {
        (self.min, self.max, self.density) =
            (self.min.min(other.min), self.max.max(other.max), self.density.max(other.density));
        (self.real, self.quantized) = (self.real || other.real, self.quantized || other.quantized);
    }

    fn of_stream(stream: &Stream) -> Self {
        let grow = |(min, max): (Vec2, Vec2), &uv: &[f32; 2]| (min.min(uv.into()), max.max(uv.into()));
        let (min, max) = stream.vectors().iter().fold((Vec2::INFINITY, Vec2::NEG_INFINITY), grow);
        Self { min: min.as_dvec2(), max: max.as_dvec2(), quantized: is_quantized(stream), ..Self::EMPTY }
    }

    fn of_texture(document: &Document, texture: &TextureUse) -> Self {
        let sides = |image: Id<_>| -> [usize; 2] { document.images[image].size().unwrap_or([ASSUMED_SIDE; 2]) };
        let sizes = document.textures[texture.texture]
            .images()
            .into_iter()
            .map(|image| DVec2::from(sides(image).map(|side| side as f64)));
        let size = sizes.reduce(DVec2::max).unwrap_or(DVec2::splat(ASSUMED_SIDE as f64));
        // Viewers disagree on the order of a rotation and an uneven scale, so a turned texture gets no further scale.
        let turned = texture.transform.rotation != 0.0;
        let size = if turned { DVec2::splat(size.max_element()) } else { size };
        Self { density: size * texture.transform.scale.abs(), real: turned, ..Self::EMPTY }
    }

    /// Also says whether `bits` alone would move a UV by a texel.
    fn grid(&self, bits: Option<u32>) -> (Grid, bool) {
        if self.min.x > self.max.x || self.quantized && bits.is_none() {
            return (Grid::Kept, false);
        }
        let range = self.max - self.min;
        let steps = f64::from((1 << clamp_bits(bits.unwrap_or(DEFAULT_BITS))) - 1);
        // UVs that no known texture samples may still meet one that is as large as the default bits serve.
        let density = if self.density == DVec2::ZERO { DVec2::splat((1 << DEFAULT_BITS).into()) } else { self.density };
        let too_coarse = (range / steps * density).cmpgt(DVec2::splat(MAX_TEXELS_PER_STEP));
        let step =
            if bits.is_some() { range / steps } else { DVec2::select(too_coarse, density.recip(), range / steps) };

        let grid = if !self.real && (range - step * MAX_STEPS).max_element() <= 0.0 {
            // An axis without range keeps the scale 1, so that tangents can still be derived.
            Grid::Integer {
                origin: self.min,
                step: DVec2::select(range.cmpgt(DVec2::ZERO), step, DVec2::splat(MAX_STEPS.recip())),
            }
        } else {
            let finest = step.to_array().into_iter().filter(|&step| step > 0.0).reduce(f64::min);
            Grid::Real { exponent: exponent_below(finest.unwrap_or(0.5 / density.max_element())) }
        };
        (grid, too_coarse.any() && self.density != DVec2::ZERO)
    }
}

/// Something that has UVs or samples them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Member {
    Sampled(Id<Material>, u32),
    /// A stream, by its address.
    Stored(usize),
}

#[derive(Default)]
struct Survey {
    numbers: HashMap<Member, usize>,
    members: Vec<Family>,
    ties: Vec<(usize, usize)>,
}

impl Survey {
    fn member(&mut self, member: Member, describe: impl FnOnce() -> Family) -> usize {
        *self.numbers.entry(member).or_insert_with(|| {
            self.members.push(describe());
            self.members.len() - 1
        })
    }

    fn add_material(&mut self, document: &Document, id: Id<Material>, material: &Material) {
        for texture in material.textures() {
            let member = self.member(Member::Sampled(id, texture.uv_set), || Family::EMPTY);
            self.members[member].merge(&Family::of_texture(document, &texture));
        }
    }

    /// Returns each UV set of the primitive with its member.
    fn add_primitive(&mut self, primitive: &Primitive, sampled_sets: &[Vec<u32>], all_real: bool) -> Vec<(u32, usize)> {
        let (geometry, materials) = (&primitive.geometry, primitive.materials());
        // A set that a primitive lacks reads as zeros, and a transform would move those.
        for &material in &materials {
            for &set in sampled_sets[material.index()]
                .iter()
                .filter(|&&set| !geometry.attributes.contains_key(&Attribute::TexCoord(set)))
            {
                self.members[self.numbers[&Member::Sampled(material, set)]].real = true;
            }
        }
        let mut sets = Vec::new();
        for (attribute, stream) in &geometry.attributes {
            let &Attribute::TexCoord(set) = attribute else { continue };
            let member = self.member(Member::Stored(stream.bytes().address()), || Family::of_stream(stream));
            let samplers = materials.iter().filter_map(|&material| self.numbers.get(&Member::Sampled(material, set)));
            let tie_count = self.ties.len();
            self.ties.extend(samplers.map(|&sampler| (member, sampler)));
            let morphs = geometry.targets.iter().any(|target| target.contains_key(attribute));
            let pinned = primitive.meta.pinned(Pin::REAL_UVS | Pin::VALUES);
            self.members[member].real |= all_real || morphs || pinned || self.ties.len() == tie_count;
            sets.push((set, member));
        }
        sets
    }
}

pub(super) struct UvPlan {
    grids: Vec<Grid>,
    /// For each primitive of each mesh, its UV sets with indices into `grids`.
    by_primitive: Vec<Vec<Vec<(u32, usize)>>>,
    by_material: HashMap<(Id<Material>, u32), usize>,
}

impl UvPlan {
    pub(super) fn new(document: &Document, options: &Quantization, report: &mut Report) -> Self {
        let mut survey = Survey::default();
        document.materials.entries().for_each(|(id, material)| survey.add_material(document, id, material));
        let sets_of = |material: &Material| material.textures().iter().map(|texture| texture.uv_set).collect();
        let sampled_sets: Vec<Vec<u32>> = document.materials.iter().map(sets_of).collect();
        let mut add = |primitive: &Primitive| survey.add_primitive(primitive, &sampled_sets, options.float_uvs);
        let mut by_primitive: Vec<Vec<_>> =
            document.meshes.iter().map(|mesh| mesh.primitives.iter().map(&mut add).collect()).collect();

        let sets = UnionFind::new(survey.members.len());
        survey.ties.iter().for_each(|&(a, b)| sets.join(a, b));
        let (numbers, count) = sets.numbered();
        let mut families = vec![Family::EMPTY; count];
        survey.members.iter().zip(&numbers).for_each(|(member, &number)| families[number as usize].merge(member));
        by_primitive.iter_mut().flatten().flatten().for_each(|(_, member)| *member = numbers[*member] as usize);
        let sampled = survey.numbers.iter().filter_map(|(member, &index)| match *member {
            Member::Sampled(material, set) => Some(((material, set), numbers[index] as usize)),
            Member::Stored(_) => None,
        });

        let bits = options.uv_bits;
        let (grids, coarse): (Vec<Grid>, Vec<bool>) = families.iter().map(|family| family.grid(bits)).unzip();
        match (bits, coarse.contains(&true)) {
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
        Self { grids, by_primitive, by_material: sampled.collect() }
    }

    pub(super) fn grids_of(&self, mesh: Id<Mesh>, primitive: usize) -> &[(u32, usize)] {
        &self.by_primitive[mesh.index()][primitive]
    }

    pub(super) fn apply(&self, geometry: &mut Geometry, grids: &[(u32, usize)]) {
        for &(set, grid) in grids {
            for (_, stream) in geometry.streams_mut().filter(|(attribute, _)| **attribute == Attribute::TexCoord(set)) {
                match self.grids[grid] {
                    Grid::Kept => {}
                    Grid::Real { exponent } => stream.set(on_lattice(stream, exponent)),
                    Grid::Integer { origin, step } => {
                        let steps = |uv: &[f32]| (Vec2::from_slice(uv).as_dvec2() - origin) / step + 0.5;
                        let format = Format::normalized(Component::U16, Shape::Vec2);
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
                if let Grid::Integer { origin, step } = self.grids[self.by_material[&(id, texture.uv_set)]] {
                    let transform = &mut texture.transform;
                    transform.offset = shorten(transform.offset + transform.scale * origin);
                    transform.scale = shorten(transform.scale * step * MAX_STEPS);
                    document.required.insert(TEXTURE_TRANSFORM.to_owned());
                }
            });
        }
    }
}
