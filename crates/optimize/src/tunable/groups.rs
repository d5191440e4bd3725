//! Which choices about geometry a search has, and for which meshes.

use foldhash::HashMap;
use gltfpack_document::extensions::{Shading, TextureClass};
use gltfpack_document::{Attribute, Document, Material, Mesh, Pin, Primitive, Texture};

use crate::passes::mesh::{GeometryTuning, MeshTuning};
use crate::support::UnionFind;
use crate::{Keys, Options};

/// A partition of the meshes into sets that are tuned alike.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MeshGroups {
    /// The index of each mesh's group.
    pub of_mesh: Vec<usize>,
    /// The number of groups.
    pub count: usize,
}

impl MeshGroups {
    pub(super) fn new(document: &Document, max_count: usize) -> Self {
        let sets = UnionFind::new(document.meshes.len());
        let mut first_users = HashMap::default();
        for (index, mesh) in document.meshes.iter().enumerate() {
            for (_, stream) in mesh.primitives.iter().flat_map(|primitive| primitive.geometry.streams()) {
                sets.join(*first_users.entry(stream.bytes().address()).or_insert(index), index);
            }
        }
        let (sets, set_count) = sets.numbered();
        let count = set_count.min(max_count);
        Self { of_mesh: sets.into_iter().map(|set| set as usize * count / set_count).collect(), count }
    }
}

/// The choices about geometry that are open. Each is false if an option has made it, or if it would change nothing.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Freedom {
    /// The step of positions can be chosen.
    pub positions: bool,
    /// The step of UVs can be chosen.
    pub uvs: bool,
    /// The bits of normals can be chosen.
    pub normals: bool,
    /// The bits of vertex colours can be chosen.
    pub colors: bool,
    /// Tangents can be dropped.
    pub tangents: bool,
    /// Meshes can be simplified.
    pub triangles: bool,
    /// The tolerance of keyframes can be raised.
    pub keyframes: bool,
}

impl Freedom {
    pub(super) fn of(
        document: &Document,
        Options { quantization, keep, mesh, simplify, bake, animation, .. }: &Options,
    ) -> Self {
        let has = |attribute: Attribute| {
            !keep.data && document.primitives().any(|primitive| primitive.geometry.attributes.contains_key(&attribute))
        };
        let may_round =
            |attribute: Attribute, bits: Option<u32>| quantization.enabled && bits.is_none() && has(attribute);
        Self {
            positions: may_round(Attribute::Position, quantization.position_bits),
            uvs: may_round(Attribute::TexCoord(0), quantization.uv_bits) && !document.textures.is_empty(),
            normals: may_round(Attribute::Normal, quantization.normal_bits),
            colors: may_round(Attribute::Color(0), quantization.color_bits),
            tangents: has(Attribute::Tangent) && !keep.attributes && !mesh.tangents,
            triangles: has(Attribute::Position) && simplify.target.is_none() && !bake.maps,
            keyframes: !keep.data && !document.animations.is_empty() && animation.keys != Keys::All,
        }
    }
}

/// Returns `tuning` without the choices that a mesh cannot take. `is_searched` says whether a texture may be filtered.
pub(super) fn restricted(
    tuning: &GeometryTuning,
    document: &Document,
    options: &Options,
    is_searched: impl Fn(&Texture) -> bool,
) -> GeometryTuning {
    // A UV that moves by a fraction of a texel of a palette can recolour a face.
    let has_plain_textures = |material: &Material| {
        options.textures.search.is_none()
            || material.textures().iter().all(|info| is_searched(&document.textures[info.texture]))
    };
    let by_material =
        Vec::from_iter(document.materials.iter().map(|it| [has_plain_textures(it), derives_tangents(it)]));
    let restrict = |(&tuning, mesh): (&MeshTuning, &Mesh)| {
        let materials = || mesh.primitives.iter().flat_map(Primitive::materials);
        let [may_move_uvs, derives_tangents] = [0, 1].map(|test| materials().all(|id| by_material[id.index()][test]));
        let is_pinned = mesh.primitives.iter().any(|primitive| primitive.meta.pinned(Pin::ATTRIBUTES | Pin::VALUES));
        MeshTuning {
            uv_scale: tuning.uv_scale.map(|scale| if may_move_uvs { scale } else { scale.min(1.0) }),
            drops_tangents: tuning.drops_tangents && derives_tangents && !is_pinned,
            ..tuning
        }
    };
    let mut restricted = tuning.clone();
    restricted.meshes = tuning.meshes.iter().zip(document.meshes.iter()).map(restrict).collect();
    restricted
}

/// Returns whether every viewer can do without stored tangents, which holds for the core normal texture alone.
fn derives_tangents(material: &Material) -> bool {
    let normal_textures = material.textures().iter().filter(|info| info.slot.class == TextureClass::Normal).count();
    normal_textures == usize::from(material.fields.contains_key("normalTexture"))
        && material.layers().all(|(row, _)| matches!(row.shading, Shading::Ordinary | Shading::Unlit))
}
