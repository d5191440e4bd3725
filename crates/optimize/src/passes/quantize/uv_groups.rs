//! Groups the UV sets that must share a quantization grid.
//!
//! A material's texture transforms dequantize its UVs. So all UVs that one material samples in a set share a grid, and
//! so do all materials that sample the same UVs.

use foldhash::HashMap;
use glam::{DVec2, Vec2};
use gltfpack_document::{Attribute, Document, Id, Material, Mesh, Pin, Primitive, Stream, TextureUse};

use super::texels::TexelGrid;
use crate::support::UnionFind;

/// An image whose header cannot be read is assumed to be this many pixels wide and high.
const ASSUMED_IMAGE_SIZE: usize = 2048;

/// The combined properties of the UVs that share a quantization grid.
#[derive(Clone, Copy)]
pub(super) struct UvGroup {
    pub(super) min: DVec2,
    pub(super) max: DVec2,
    /// The largest number of texels per UV unit among the group's textures.
    pub(super) density: DVec2,
    /// The texel edges that quantization must respect.
    pub(super) texels: Option<TexelGrid>,
    /// Something besides the textures depends on the UV values, so no transform can be added or removed.
    pub(super) is_pinned: bool,
    /// A morph target moves the UVs, or a primitive lacks them and samples at zero. A new transform would change
    /// either.
    pub(super) has_other_inputs: bool,
    /// One of the group's textures is rotated.
    pub(super) is_rotated: bool,
    /// Some of the UVs are already quantized in the source.
    pub(super) is_quantized: bool,
    pub(super) has_integers: bool,
    pub(super) has_floats: bool,
}

impl UvGroup {
    const EMPTY: Self = Self {
        min: DVec2::INFINITY,
        max: DVec2::NEG_INFINITY,
        density: DVec2::ZERO,
        texels: None,
        is_pinned: false,
        has_other_inputs: false,
        is_rotated: false,
        is_quantized: false,
        has_integers: false,
        has_floats: false,
    };

    fn merge(&mut self, other: &Self) {
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.density = self.density.max(other.density);
        self.texels = self.texels.into_iter().chain(other.texels).reduce(TexelGrid::shared_with);
        self.is_pinned |= other.is_pinned;
        self.has_other_inputs |= other.has_other_inputs;
        self.is_rotated |= other.is_rotated;
        self.is_quantized |= other.is_quantized;
        self.has_integers |= other.has_integers;
        self.has_floats |= other.has_floats;
    }

    fn of_stream(stream: &Stream) -> Self {
        let grow = |(min, max): (Vec2, Vec2), &uv: &[f32; 2]| (min.min(uv.into()), max.max(uv.into()));
        let (min, max) = stream.vectors().iter().fold((Vec2::INFINITY, Vec2::NEG_INFINITY), grow);
        Self {
            min: min.as_dvec2(),
            max: max.as_dvec2(),
            is_quantized: stream.is_quantized(),
            has_integers: !stream.format().is_float(),
            has_floats: stream.format().is_float(),
            ..Self::EMPTY
        }
    }

    fn of_texture(document: &Document, texture: &TextureUse) -> Self {
        let sides = |image: Id<_>| -> [usize; 2] { document.images[image].size().unwrap_or([ASSUMED_IMAGE_SIZE; 2]) };
        let images = document.textures[texture.texture].images().into_iter();
        let sizes = images.map(|image| DVec2::from(sides(image).map(|side| side as f64)));
        let size = sizes.reduce(DVec2::max).unwrap_or(DVec2::splat(ASSUMED_IMAGE_SIZE as f64));
        let is_rotated = texture.transform.rotation != 0.0;
        let size = if is_rotated { DVec2::splat(size.max_element()) } else { size };
        let density = size * texture.transform.scale.abs();
        Self { density, texels: TexelGrid::of(document, texture), is_rotated, ..Self::EMPTY }
    }
}

/// The UV groups of a document. The maps refer to a group by its index in `groups`.
pub(super) struct UvGroups {
    pub(super) groups: Vec<UvGroup>,
    /// The group that each material samples in each UV set.
    pub(super) by_material: HashMap<(Id<Material>, u32), usize>,
    by_primitive: Vec<Vec<Vec<(u32, usize)>>>,
}

impl UvGroups {
    pub(super) fn new(document: &Document) -> Self {
        let mut builder = Builder::default();
        document.materials.entries().for_each(|(id, material)| builder.add_material(document, id, material));
        let sets_of = |material: &Material| material.textures().iter().map(|texture| texture.uv_set).collect();
        let sampled_sets: Vec<Vec<u32>> = document.materials.iter().map(sets_of).collect();
        let mut add = |primitive: &Primitive| builder.add_primitive(primitive, &sampled_sets);
        let mut by_primitive: Vec<Vec<_>> =
            document.meshes.iter().map(|mesh| mesh.primitives.iter().map(&mut add).collect()).collect();

        let sets = UnionFind::new(builder.members.len());
        builder.edges.iter().for_each(|&(a, b)| sets.join(a, b));
        let (indices, count) = sets.numbered();
        let mut groups = vec![UvGroup::EMPTY; count];
        builder
            .members
            .iter()
            .zip(&indices)
            .for_each(|(member, &index_of_group)| groups[index_of_group as usize].merge(member));
        by_primitive.iter_mut().flatten().flatten().for_each(|(_, member)| *member = indices[*member] as usize);
        let sampled = builder.indices.iter().filter_map(|(member, &index)| match *member {
            Member::Sampled(material, set) => Some(((material, set), indices[index] as usize)),
            Member::Stored(_) => None,
        });
        Self { groups, by_material: sampled.collect(), by_primitive }
    }

    /// Returns each UV set of a primitive with the index of its group.
    pub(super) fn of_primitive(&self, mesh: Id<Mesh>, primitive: usize) -> &[(u32, usize)] {
        &self.by_primitive[mesh.index()][primitive]
    }
}

/// An item that stores or samples UVs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Member {
    /// A material samples this UV set.
    Sampled(Id<Material>, u32),
    /// The stream at this address stores UVs.
    Stored(usize),
}

/// Collects the members of the groups, and the edges that connect them.
#[derive(Default)]
struct Builder {
    indices: HashMap<Member, usize>,
    members: Vec<UvGroup>,
    edges: Vec<(usize, usize)>,
}

impl Builder {
    fn member(&mut self, member: Member, describe: impl FnOnce() -> UvGroup) -> usize {
        *self.indices.entry(member).or_insert_with(|| {
            self.members.push(describe());
            self.members.len() - 1
        })
    }

    fn add_material(&mut self, document: &Document, id: Id<Material>, material: &Material) {
        for texture in material.textures() {
            let member = self.member(Member::Sampled(id, texture.uv_set), || UvGroup::EMPTY);
            self.members[member].merge(&UvGroup::of_texture(document, &texture));
        }
    }

    /// Returns each UV set of the primitive with the index of its member.
    fn add_primitive(&mut self, primitive: &Primitive, sampled_sets: &[Vec<u32>]) -> Vec<(u32, usize)> {
        let geometry = &primitive.geometry;
        let materials = primitive.materials();
        // A missing UV set reads as zeros, which a transform would move.
        for &material in &materials {
            for &set in sampled_sets[material.index()]
                .iter()
                .filter(|&&set| !geometry.attributes.contains_key(&Attribute::TexCoord(set)))
            {
                self.members[self.indices[&Member::Sampled(material, set)]].has_other_inputs = true;
            }
        }
        let mut sets = Vec::new();
        for (attribute, stream) in &geometry.attributes {
            let &Attribute::TexCoord(set) = attribute else { continue };
            let member = self.member(Member::Stored(stream.bytes().address()), || UvGroup::of_stream(stream));
            let samplers = materials.iter().filter_map(|&material| self.indices.get(&Member::Sampled(material, set)));
            let edge_count = self.edges.len();
            self.edges.extend(samplers.map(|&sampler| (member, sampler)));
            let morphs = geometry.targets.iter().any(|target| target.contains_key(attribute));
            let pinned = primitive.meta.pinned(Pin::UV_SPACE | Pin::VALUES);
            self.members[member].has_other_inputs |= morphs;
            self.members[member].is_pinned |= pinned || self.edges.len() == edge_count;
            sets.push((set, member));
        }
        sets
    }
}
