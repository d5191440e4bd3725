//! Merging untextured materials that differ only in their factors into one material with palette textures.

use foldhash::HashSet;
use gltfpack_document::extensions::{CORE_MATERIAL, Shading, TextureClass, TextureSlot};
use gltfpack_document::{
    AccessorType, AlphaMode, Attribute, Document, Id, Image, ImageData, Material, Mesh, Mode, Pin, Primitive, Result,
    Sampler, Stream, Texture,
};
use gltfpack_texture::{Pixels, encode_png, srgb_from_linear};
use serde_json::json;

use crate::Report;
use crate::analysis::image_error;
use crate::passes::pins;
use crate::support::group_by;

/// Each material gets a square of this side in texels, which is one block if the texture is compressed later.
const CELL: usize = 4;
/// A palette has at most this many cells. They form a single row, so flipping the image does not change it.
const MAX_CELLS: usize = 512;
/// glTF does not require a viewer to support more UV sets.
const MAX_UV_SETS: usize = 2;

/// A mesh and the index of a primitive in it.
type PrimitiveId = (Id<Mesh>, usize);

/// A material, and the primitives that will sample its cell of a palette.
struct Member {
    material: Id<Material>,
    /// This is the first UV set that the primitives do not use.
    uv_set: usize,
    /// For each of the [`slots`], this is the texel that encodes its factors.
    swatch: Vec<[u8; 4]>,
    primitives: Vec<PrimitiveId>,
}

/// Gives primitives a common material, so that later passes can join them. Pruning later deletes the old materials.
pub(crate) fn merge_flat_materials(document: &mut Document, report: &mut Report) -> Result<()> {
    let mut primitives = Vec::new();
    let mut pinned = HashSet::default();
    for (id, mesh) in document.meshes.entries() {
        for (index, primitive) in mesh.primitives.iter().enumerate() {
            let Primitive { geometry, material: Some(material), meta } = primitive else { continue };
            let uv_set = geometry.attributes.keys().filter(|name| matches!(name, Attribute::TexCoord(_))).count();
            if meta.pinned(Pin::all()) || document.materials[*material].meta.pinned(Pin::all()) {
                pinned.insert(*material);
            // Not every viewer applies textures to points and lines.
            } else if geometry.mode == Mode::Triangles && uv_set < MAX_UV_SETS && primitive.materials().len() == 1 {
                primitives.push(((*material, uv_set), (*material, uv_set, (id, index))));
            }
        }
    }
    let members = group_by(primitives).into_iter().filter_map(|group| {
        let (material, uv_set, _) = group[0];
        let (remainder, swatch) = split(&document.materials[material])?;
        let primitives = group.into_iter().map(|(.., primitive_id)| primitive_id).collect();
        Some(((remainder, uv_set), Member { material, uv_set, swatch, primitives }))
    });
    for compatible in group_by(members) {
        compatible
            .chunks(MAX_CELLS)
            .filter(|members| members.len() > 1)
            .try_for_each(|members| merge(document, members))?;
    }
    let count = pinned.into_iter().filter(|&material| split(&document.materials[material]).is_some()).count();
    if count > 1 {
        let reason = match pins::imposed_by(document, Pin::all()) {
            Some(names) => format!("-km (which --preset web includes), a --keep flag or {names} keeps them separate"),
            None => "-km (which --preset web includes) or a --keep flag keeps them separate".to_owned(),
        };
        report.notes.add("palette-kept", format_args!("left {count} flat materials out of the palette: {reason}"));
    }
    Ok(())
}

/// Returns the slots of the core material whose textures can replace factors.
fn slots() -> impl Iterator<Item = &'static TextureSlot> {
    CORE_MATERIAL.textures.iter().filter(|slot| slot.channel_groups.iter().all(|group| group.factor.is_some()))
}

/// Splits an untextured material into its other properties and its swatch. Blended materials gain nothing from a
/// palette, since viewers sort blended primitives by node.
fn split(material: &Material) -> Option<(Material, Vec<[u8; 4]>)> {
    let needs_real_uvs = material.layers().any(|(row, _)| row.shading == Shading::Directional);
    if material.alpha_mode() != AlphaMode::Opaque || !material.textures().is_empty() || needs_real_uvs {
        return None;
    }
    let mut remainder = with_holders(material);
    let mut swatch = Vec::new();
    for slot in slots() {
        let parent = remainder.slot_parent_mut(slot)?;
        let mut texel = [u8::MAX; 4];
        for group in slot.channel_groups {
            for (channel, value) in group.channels.clone().zip(group.factor_in(parent)?).take(3) {
                texel[channel] = match slot.class {
                    _ if !(0.0..=1.0).contains(&value) => return None,
                    TextureClass::Color => srgb_from_linear(value as f32),
                    _ => (value * 255.0).round() as u8,
                };
            }
            parent.shift_remove(group.factor?.0);
        }
        swatch.push(texel);
    }
    Some((remainder, swatch))
}

fn with_holders(material: &Material) -> Material {
    let mut material = material.clone();
    for (parent, _) in slots().filter_map(|slot| slot.path.split_once('/')) {
        material.fields.entry(parent).or_insert_with(|| json!({}));
    }
    material
}

fn merge(document: &mut Document, members: &[Member]) -> Result<()> {
    let columns = members.len().next_power_of_two();
    let uv_set = members[0].uv_set as u32;
    let fields = ["magFilter", "minFilter"].map(|key| (key.to_owned(), Sampler::NEAREST.into()));
    let sampler = Some(document.samplers.add(Sampler { fields: fields.into_iter().collect(), ..Sampler::default() }));

    let mut merged = with_holders(&document.materials[members[0].material]);
    for (layer, slot) in slots().enumerate() {
        let is_varied = members.iter().any(|member| member.swatch[layer] != members[0].swatch[layer]);
        let Some(parent) = merged.slot_parent_mut(slot).filter(|_| is_varied) else { continue };
        let row = (0..columns * CELL).map(|x| members[(x / CELL).min(members.len() - 1)].swatch[layer]);
        let png =
            encode_png(&Pixels::new([columns * CELL, CELL].map(|side| side as u32), Vec::from_iter(row).repeat(CELL)));
        let png = png.map_err(|error| image_error("the palette", error))?;
        let source = Some(document.images.add(Image::new(ImageData::Bytes(png[..].into()))));
        let texture = document.textures.add(Texture { source, sampler, ..Texture::default() });
        parent.insert(slot.name().to_owned(), json!({ "index": texture.index(), "texCoord": uv_set }));
        for (group, (key, _)) in slot.channel_groups.iter().filter_map(|group| Some((group, group.factor?))) {
            let width = group.channels.len();
            parent.insert(key.to_owned(), if width == 1 { json!(1) } else { json!(vec![1; width]) });
        }
    }
    let is_textured = !merged.textures().is_empty();
    let merged = document.materials.add(merged);

    for (cell, member) in members.iter().enumerate() {
        let uv = [(cell as f32 + 0.5) / columns as f32, 0.5];
        for &(mesh, index) in &member.primitives {
            let primitive = &mut document.meshes[mesh].primitives[index];
            let uvs = is_textured
                .then(|| Stream::from_floats(AccessorType::Vec2, &uv.repeat(primitive.geometry.vertex_count())));
            primitive.geometry.attributes.extend(uvs.map(|uvs| (Attribute::TexCoord(uv_set), uvs)));
            primitive.material = Some(merged);
        }
    }
    Ok(())
}
