//! Drops unused vertex attributes.

use std::collections::BTreeSet;

use gltfpack_document::extensions::{Shading, TEXTURE_TRANSFORM, TextureClass};
use gltfpack_document::{Attribute, Attributes, Document, Geometry, Material, Pin, Primitive, Stream};

use crate::analysis;
use crate::support::UnionFind;
use crate::{Keep, Report};

/// The vertex attributes that a material reads, besides positions and colours.
pub(super) struct AttributeUsage {
    pub(super) normals: bool,
    /// The UV set that defines the tangent space, if the material reads tangents.
    pub(super) tangent_uvs: Option<u32>,
    /// The primitive must store tangents, since viewers derive missing ones only for the core normal texture.
    pub(super) stored_tangents: bool,
    uv_sets: BTreeSet<u32>,
}

impl AttributeUsage {
    pub(super) fn of(material: &Material) -> Self {
        let textures = material.textures();
        let has = |shading: Shading| material.layers().any(|(extension, _)| extension.shading == shading);
        let normal_map = textures.iter().find(|texture| texture.slot.class == TextureClass::Normal);
        let mut uv_sets: BTreeSet<u32> =
            textures.iter().filter(|texture| texture.slot.reads_uvs).map(|texture| texture.uv_set).collect();
        // Without a normal texture, viewers derive missing tangents from the first UV set.
        let tangent_uvs = normal_map.map(|texture| texture.uv_set).or(has(Shading::Directional).then_some(0));
        uv_sets.extend(tangent_uvs);
        let normals = !has(Shading::Unlit) || has(Shading::Toon);
        let tangent_uvs = tangent_uvs.filter(|_| normals);
        let derives_tangents = material.fields.contains_key("normalTexture") || has(Shading::Toon);
        let stored_tangents = tangent_uvs.is_some() && !derives_tangents;
        Self { normals, tangent_uvs, stored_tangents, uv_sets }
    }
}

/// Drops the attributes that no material or skin reads, and renumbers the remaining UV sets. Custom attributes and
/// additional colour sets are kept, since only the application knows what they are for.
pub(crate) fn drop_unused_attributes(document: &mut Document, keep: &Keep, report: &mut Report) {
    if keep.attributes {
        return;
    }
    let usage: Vec<AttributeUsage> = document.materials.iter().map(AttributeUsage::of).collect();
    let uv_sets = uv_sets_to_keep(document, &usage);
    for (material, sets) in document.materials.iter_mut().zip(&uv_sets) {
        material.edit_textures(|texture| {
            // Renumbering loses the fallback `texCoord` for viewers without `KHR_texture_transform`.
            document.required.extend((texture.fallback_uv_set != texture.uv_set).then(|| TEXTURE_TRANSFORM.to_owned()));
            texture.uv_set = renumber(sets, texture.uv_set).unwrap_or(texture.uv_set);
        });
    }

    let mut dropped = BTreeSet::new();
    let users = analysis::mesh_users(document);
    for (mesh, users) in document.meshes.iter_mut().zip(users) {
        let is_skinned = users.is_empty() || users.iter().any(|&node| document.nodes[node].skin.is_some());
        for primitive in mesh.primitives.iter_mut().filter(|primitive| !primitive.meta.pinned(Pin::ATTRIBUTES)) {
            let materials = primitive.materials();
            let any = |is_used: fn(&AttributeUsage) -> bool| {
                materials.iter().any(|material| is_used(&usage[material.index()]))
            };
            let geometry = &mut primitive.geometry;
            let normals = primitive.material.is_none() || any(|usage| usage.normals);
            let tangents =
                any(|usage| usage.tangent_uvs.is_some()) && geometry.attributes.contains_key(&Attribute::Normal);
            let colors = !is_plain_white(geometry);
            let mut rename = |attribute: &Attribute| {
                let renamed = match *attribute {
                    Attribute::TexCoord(set) => materials
                        .first()
                        .and_then(|material| renumber(&uv_sets[material.index()], set))
                        .map(Attribute::TexCoord),
                    Attribute::Normal if !normals => None,
                    Attribute::Tangent if !tangents => None,
                    Attribute::Color(_) if !colors => None,
                    Attribute::Joints(_) | Attribute::Weights(_) if !is_skinned => None,
                    _ => Some(attribute.clone()),
                };
                dropped.extend(renamed.is_none().then(|| attribute.to_string()));
                renamed
            };
            rename_attributes(geometry, &mut rename);
        }
    }
    if !dropped.is_empty() {
        let names = Vec::from_iter(dropped).join(", ");
        report
            .notes
            .add("attributes-dropped", format_args!("dropped {names} where no material needs it; -kv keeps it"));
    }
}

/// Returns for each material the UV sets that its primitives keep, in their new order. `None` keeps all sets under
/// their current numbers. Materials that are variants on one primitive get the same answer.
fn uv_sets_to_keep(document: &Document, usage: &[AttributeUsage]) -> Vec<Option<Vec<u32>>> {
    let variants = UnionFind::new(usage.len());
    document.primitives().for_each(|primitive| variants.join_all(primitive.materials().iter().map(|id| id.index())));
    let (groups, count) = variants.numbered();
    let mut sets = vec![Some(BTreeSet::new()); count];
    for (usage, &group) in usage.iter().zip(&groups) {
        sets[group as usize].iter_mut().for_each(|sets| sets.extend(&usage.uv_sets));
    }
    let pinned = document.materials.ids().filter(|&id| document.materials[id].meta.pinned(Pin::ATTRIBUTES));
    let on_pinned = document.primitives().filter(|primitive| primitive.meta.pinned(Pin::ATTRIBUTES));
    for material in pinned.chain(on_pinned.flat_map(Primitive::materials)) {
        sets[groups[material.index()] as usize] = None;
    }
    groups.iter().map(|&group| sets[group as usize].as_ref().map(|sets| sets.iter().copied().collect())).collect()
}

fn renumber(kept: &Option<Vec<u32>>, set: u32) -> Option<u32> {
    kept.as_ref().map_or(Some(set), |kept| kept.binary_search(&set).ok().map(|rank| rank as u32))
}

/// Returns whether the geometry has exactly one colour set, and all of it is opaque white.
fn is_plain_white(geometry: &Geometry) -> bool {
    let mut colors = geometry.streams().filter(|(attribute, _)| matches!(attribute, Attribute::Color(_)));
    colors.next().is_some_and(|(_, first)| colors.next().is_none() && first.values().iter().all(|&value| value == 1.0))
}

fn rename_attributes(geometry: &mut Geometry, rename: &mut impl FnMut(&Attribute) -> Option<Attribute>) {
    let mut apply = |attributes: &mut Attributes| {
        let entries = std::mem::take(attributes).into_iter();
        *attributes = entries.filter_map(|(attribute, stream)| Some((rename(&attribute)?, stream))).collect();
    };
    apply(&mut geometry.attributes);
    geometry.targets.iter_mut().for_each(apply);

    // A morph target cannot be empty, and some loaders misread `POSITION` if only some targets have it.
    if geometry.targets.iter().any(Attributes::is_empty) {
        let zeros = Stream::from_floats(gltfpack_document::AccessorType::Vec3, &vec![0.0; geometry.vertex_count() * 3]);
        geometry
            .targets
            .iter_mut()
            .for_each(|target| _ = target.entry(Attribute::Position).or_insert_with(|| zeros.clone()));
    }
}
