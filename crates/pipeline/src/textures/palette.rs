//! Merging materials that differ only in flat colours into one with small textures.

use foldhash::HashMap;
use gltfpack_document::extensions::{CORE_MATERIAL, Shading, TextureClass, TextureSlot};
use gltfpack_document::{
    AlphaMode, Attribute, Document, Error, Id, Image, Material, Mesh, Mode, Pin, Result, Sampler, Shape, Stream,
    Texture,
};
use gltfpack_texture::{Pixels, encode_png, srgb_from_linear};
use serde_json::json;

use super::uses::NEAREST;
use crate::Report;
use crate::support::group_by;

/// The side of a material's square, which is one block should the texture be compressed later.
const CELL: usize = 4;
/// In one palette. Its UVs then still fit the default grid many times over.
const MAX_CELLS: usize = 64 * 64;

/// A primitive, by its position in its mesh.
type Place = (Id<Mesh>, usize);

/// A material with the primitives that take their cell of a palette.
struct Member {
    material: Id<Material>,
    /// For each of [`slots`], the texel that stands for its factors.
    swatch: Vec<[u8; 4]>,
    places: Vec<Place>,
}

/// Gives primitives the same material, so that later passes can join them. The old materials are left for pruning.
pub(crate) fn merge_flat_materials(document: &mut Document, report: &mut Report) -> Result<()> {
    let mut places = Vec::new();
    for (id, mesh) in document.meshes.entries() {
        for (index, primitive) in mesh.primitives.iter().enumerate() {
            // Not every viewer textures points and lines.
            let is_open = primitive.geometry.mode == Mode::Triangles && !primitive.meta.pinned(Pin::all());
            if let (&[material], Some(_), true) = (&primitive.materials()[..], primitive.material, is_open) {
                let sets = primitive.geometry.attributes.keys().filter(|name| matches!(name, Attribute::TexCoord(_)));
                places.push(((material, sets.count() as u32), (material, (id, index))));
            }
        }
    }
    let uv_sets: HashMap<Place, u32> = places.iter().map(|&((_, set), (_, place))| (place, set)).collect();
    let (mut members, mut named) = (Vec::new(), 0);
    for group in group_by(places) {
        let (material, places) = (group[0].0, Vec::from_iter(group.iter().map(|&(_, place)| place)));
        match split(&document.materials[material]) {
            Some((rest, _)) if rest.meta.pinned(Pin::all()) => named += 1,
            Some((rest, swatch)) => members.push(((rest, uv_sets[&places[0]]), Member { material, swatch, places })),
            None => {}
        }
    }
    for family in group_by(members) {
        for members in family.chunks(MAX_CELLS).filter(|members| members.len() > 1) {
            merge(document, members, uv_sets[&members[0].places[0]])?;
        }
    }
    if named > 1 {
        let message = format_args!("left {named} flat materials out of the palette, since they are kept as they are");
        report.notes.add("palette-kept", message);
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
    let (mut rest, mut swatch) = (with_holders(material), Vec::new());
    for slot in slots() {
        let (holder, mut texel) = (rest.holder_mut(slot)?, [u8::MAX; 4]);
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

fn merge(document: &mut Document, members: &[Member], uv_set: u32) -> Result<()> {
    let columns = ((members.len() as f64).sqrt().ceil() as usize).next_power_of_two();
    let rows = members.len().div_ceil(columns).next_power_of_two();
    let fields = [("magFilter", NEAREST), ("minFilter", NEAREST)].map(|(key, code)| (key.to_owned(), code.into()));
    let sampler = Some(document.samplers.add(Sampler { fields: fields.into_iter().collect(), ..Sampler::default() }));

    let mut merged = with_holders(&document.materials[members[0].material]);
    for (layer, slot) in slots().enumerate() {
        let is_varied = members.iter().any(|member| member.swatch[layer] != members[0].swatch[layer]);
        let Some(holder) = merged.holder_mut(slot).filter(|_| is_varied) else { continue };
        let texels = (0..rows * CELL).flat_map(|y| (0..columns * CELL).map(move |x| y / CELL * columns + x / CELL));
        let texels = texels.map(|cell| members[cell.min(members.len() - 1)].swatch[layer]).collect();
        let png = encode_png(&Pixels::new([columns, rows].map(|cells| (cells * CELL) as u32), texels));
        let png = png.map_err(|error| Error::new(format_args!("the palette {error}")))?;
        let source = Some(document.images.add(Image::embedded(png[..].into())));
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
        let uv =
            [(cell % columns, columns), (cell / columns, rows)].map(|(at, count)| (at as f32 + 0.5) / count as f32);
        for &(mesh, index) in &member.places {
            let primitive = &mut document.meshes[mesh].primitives[index];
            let uvs =
                is_textured.then(|| Stream::from_floats(Shape::Vec2, &uv.repeat(primitive.geometry.vertex_count())));
            primitive.geometry.attributes.extend(uvs.map(|uvs| (Attribute::TexCoord(uv_set), uvs)));
            primitive.material = Some(merged);
        }
    }
    Ok(())
}
