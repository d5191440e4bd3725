//! Merging materials that differ only in flat colours into one with small textures.

use foldhash::HashSet;
use gltfpack_document::extensions::{CORE_MATERIAL, Shading, TextureClass, TextureSlot};
use gltfpack_document::{
    AccessorType, AlphaMode, Attribute, Document, Error, Id, Image, ImageData, Material, Mesh, Mode, Pin, Primitive,
    Result, Sampler, Stream, Texture,
};
use gltfpack_texture::{Pixels, encode_png, srgb_from_linear};
use serde_json::json;

use crate::Report;
use crate::support::group_by;

/// The side of a material's square, which is one block should the texture be compressed later.
const CELL: usize = 4;
/// In one palette. They stand in one row, which is the same upside down.
const MAX_CELLS: usize = 512;
/// A viewer need not have more.
const MAX_UV_SETS: usize = 2;

/// A primitive, by its position in its mesh.
type Place = (Id<Mesh>, usize);

/// A material with the primitives that take their cell of a palette.
struct Member {
    material: Id<Material>,
    /// The first that they have free.
    uv_set: usize,
    /// For each of [`slots`], the texel that stands for its factors.
    swatch: Vec<[u8; 4]>,
    places: Vec<Place>,
}

/// Gives primitives the same material, so that later passes can join them. The old materials are left for pruning.
pub(crate) fn merge_flat_materials(document: &mut Document, report: &mut Report) -> Result<()> {
    let mut places = Vec::new();
    let mut held = HashSet::default();
    for (id, mesh) in document.meshes.entries() {
        for (index, primitive) in mesh.primitives.iter().enumerate() {
            let Primitive { geometry, material: Some(material), meta } = primitive else { continue };
            let uv_set = geometry.attributes.keys().filter(|name| matches!(name, Attribute::TexCoord(_))).count();
            if meta.pinned(Pin::all()) || document.materials[*material].meta.pinned(Pin::all()) {
                held.insert(*material);
            // Not every viewer textures points and lines.
            } else if geometry.mode == Mode::Triangles && uv_set < MAX_UV_SETS && primitive.materials().len() == 1 {
                places.push(((*material, uv_set), (*material, uv_set, (id, index))));
            }
        }
    }
    let members = group_by(places).into_iter().filter_map(|group| {
        let (material, uv_set, _) = group[0];
        let (rest, swatch) = split(&document.materials[material])?;
        let places = group.into_iter().map(|(.., place)| place).collect();
        Some(((rest, uv_set), Member { material, uv_set, swatch, places }))
    });
    for family in group_by(members) {
        family
            .chunks(MAX_CELLS)
            .filter(|members| members.len() > 1)
            .try_for_each(|members| merge(document, members))?;
    }
    let count = held.into_iter().filter(|&material| split(&document.materials[material]).is_some()).count();
    if count > 1 {
        let holders = "-km (which --preset web includes), a --keep flag or an extension holds them";
        report.notes.add("palette-kept", format_args!("left {count} flat materials out of the palette: {holders}"));
    }
    Ok(())
}

/// The slots of the core material that can stand for factors.
fn slots() -> impl Iterator<Item = &'static TextureSlot> {
    CORE_MATERIAL.textures.iter().filter(|slot| slot.readings.iter().all(|reading| reading.factor.is_some()))
}

/// A flat material as its swatch and all the rest. Viewers sort blended primitives by node, so those gain nothing.
fn split(material: &Material) -> Option<(Material, Vec<[u8; 4]>)> {
    let needs_real_uvs = material.layers().any(|(row, _)| row.shading == Shading::Directional);
    if material.alpha_mode() != AlphaMode::Opaque || !material.textures().is_empty() || needs_real_uvs {
        return None;
    }
    let mut rest = with_holders(material);
    let mut swatch = Vec::new();
    for slot in slots() {
        let holder = rest.holder_mut(slot)?;
        let mut texel = [u8::MAX; 4];
        for reading in slot.readings {
            for (channel, value) in reading.channels.clone().zip(reading.factor_in(holder)?).take(3) {
                texel[channel] = match slot.class {
                    _ if !(0.0..=1.0).contains(&value) => return None,
                    TextureClass::Color => srgb_from_linear(value as f32),
                    _ => (value * 255.0).round() as u8,
                };
            }
            holder.shift_remove(reading.factor?.0);
        }
        swatch.push(texel);
    }
    Some((rest, swatch))
}

fn with_holders(material: &Material) -> Material {
    let mut material = material.clone();
    for (holder, _) in slots().filter_map(|slot| slot.path.split_once('/')) {
        material.fields.entry(holder).or_insert_with(|| json!({}));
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
        let Some(holder) = merged.holder_mut(slot).filter(|_| is_varied) else { continue };
        let row = (0..columns * CELL).map(|x| members[(x / CELL).min(members.len() - 1)].swatch[layer]);
        let png =
            encode_png(&Pixels::new([columns * CELL, CELL].map(|side| side as u32), Vec::from_iter(row).repeat(CELL)));
        let png = png.map_err(|error| Error::input(format_args!("the palette {error}")))?;
        let source = Some(document.images.add(Image::new(ImageData::Bytes(png[..].into()))));
        let texture = document.textures.add(Texture { source, sampler, ..Texture::default() });
        holder.insert(slot.name().to_owned(), json!({ "index": texture.index(), "texCoord": uv_set }));
        for (reading, (key, _)) in slot.readings.iter().filter_map(|reading| Some((reading, reading.factor?))) {
            let width = reading.channels.len();
            holder.insert(key.to_owned(), if width == 1 { json!(1) } else { json!(vec![1; width]) });
        }
    }
    let is_textured = !merged.textures().is_empty();
    let merged = document.materials.add(merged);

    for (cell, member) in members.iter().enumerate() {
        let uv = [(cell as f32 + 0.5) / columns as f32, 0.5];
        for &(mesh, index) in &member.places {
            let primitive = &mut document.meshes[mesh].primitives[index];
            let uvs = is_textured
                .then(|| Stream::from_floats(AccessorType::Vec2, &uv.repeat(primitive.geometry.vertex_count())));
            primitive.geometry.attributes.extend(uvs.map(|uvs| (Attribute::TexCoord(uv_set), uvs)));
            primitive.material = Some(merged);
        }
    }
    Ok(())
}
