//! Repairs the names, the types and the number of a primitive's attributes.

use std::collections::btree_map::Entry;

use foldhash::HashMap;

use crate::read::ensure;
use crate::{
    AccessorType, Attribute, Attributes, Bytes, Component, Document, Format, Geometry, Owner, Result, Stream, Warnings,
};

/// At most this many UV sets are filled in, which is more than viewers sample.
const MAX_UV_SETS: u32 = 8;

/// This caches generated streams, since many primitives may need the same one.
#[derive(Default)]
struct StreamCache {
    zeros: HashMap<(AccessorType, usize), Stream>,
    /// Each result is stored with its source stream, so that the address in the key stays unique.
    converted: HashMap<(usize, &'static str), (Stream, Stream)>,
}

impl StreamCache {
    fn zeros(&mut self, accessor_type: AccessorType, count: usize) -> Stream {
        let format = Format::float(accessor_type);
        let make = || Stream::new(format, format.size(), Bytes::zeroed(count * format.size()));
        self.zeros.entry((accessor_type, count)).or_insert_with(make).clone()
    }

    fn convert(&mut self, stream: &mut Stream, attribute: &Attribute) {
        let make = || {
            let values = stream.values();
            let format = stream.format();
            let converted = match attribute {
                Attribute::Joints(_) => {
                    let joints = Vec::from_iter(values.iter().map(|&joint| joint as u16));
                    Stream::from_slice(Format::plain(Component::U16, format.accessor_type), joints.as_chunks::<4>().0)
                }
                // Integer colours above 1 come from an exporter that left out `normalized`.
                Attribute::Color(_) if format.component.size() < 4 && values.iter().any(|&value| value > 1.0) => {
                    let fractions = Vec::from_iter(values.iter().map(|value| value / format.component.one()));
                    Stream::from_floats(format.accessor_type, &fractions)
                }
                _ => Stream::from_floats(format.accessor_type, &values),
            };
            (stream.clone(), converted)
        };
        let converted =
            self.converted.entry((stream.bytes().address(), attribute.semantic())).or_insert_with(make).1.clone();
        stream.set(converted);
    }
}

pub(super) fn repair(document: &mut Document, warnings: &mut Warnings) -> Result<()> {
    let sets_of = |material: &crate::Material| {
        material
            .textures()
            .iter()
            .filter(|texture| texture.slot.reads_uvs)
            .map(|texture| texture.uv_set.max(texture.fallback_uv_set).saturating_add(1))
            .max()
            .unwrap_or(0)
    };
    let sampled = Vec::from_iter(document.materials.iter().map(sets_of));
    let mut cache = StreamCache::default();
    for (id, mesh) in document.meshes.entries_mut() {
        let targets = mesh.primitives.iter().map(|primitive| primitive.geometry.targets.len()).max().unwrap_or(0);
        if !mesh.weights.is_empty() && mesh.weights.len() != targets {
            warnings.add("morph-weights", format_args!("{id} did not have one weight for each morph target; repaired"));
            mesh.weights.resize(targets, 0.0);
        }
        for (index, primitive) in mesh.primitives.iter_mut().enumerate() {
            let place = Owner::Primitive(id, index);
            let needed = primitive.materials().iter().map(|material| sampled[material.index()]).max().unwrap_or(0);
            let geometry = &mut primitive.geometry;
            names(geometry, place, warnings);
            types(geometry, &mut cache, place, warnings);
            if geometry.positions().is_some() {
                uv_sets(geometry, needed, &mut cache, place, warnings)?;
                morph_targets(geometry, targets, &mut cache, place, warnings);
            }
        }
    }
    Ok(())
}

fn is_of_extension(attribute: &str) -> bool {
    attribute.split_once(':').is_some_and(|(extension, _)| extension.contains('_'))
}

/// Viewers ignore invalid attribute names and colour sets after a gap, so these become custom attributes.
fn names(geometry: &mut Geometry, place: Owner, warnings: &mut Warnings) {
    let colors = (0..).take_while(|&set| geometry.attributes.contains_key(&Attribute::Color(set))).count() as u32;
    let is_misnamed = |attribute: &Attribute| match attribute {
        Attribute::Custom(name) => !name.starts_with('_') && !is_of_extension(name),
        Attribute::Color(set) => *set > colors,
        _ => false,
    };
    for set in geometry.targets.iter_mut().chain([&mut geometry.attributes]) {
        for (attribute, stream) in Vec::from_iter(set.extract_if(.., |attribute, _| is_misnamed(attribute))) {
            warnings.add(
                "attribute-name",
                format_args!("{place}: {attribute} is not a valid attribute here; renamed to _{attribute}"),
            );
            set.entry(Attribute::Custom(format!("_{attribute}"))).or_insert(stream);
        }
    }
}

/// This allows the types of `KHR_mesh_quantization`, which the writer declares where it is needed.
fn has_valid_type(attribute: &Attribute, stream: &Stream, in_target: bool) -> bool {
    let Format { component, normalized, .. } = stream.format();
    let is_signed = !component.is_unsigned();
    match attribute {
        // Integers that a float would round are left to a pass, which can keep them exact.
        Attribute::Custom(_) if component == Component::U32 => stream.indices().iter().any(|&id| id > 1 << 24),
        Attribute::Custom(_) if component == Component::I32 => {
            stream.indices().iter().any(|&id| id.cast_signed().unsigned_abs() > 1 << 24)
        }
        Attribute::Custom(_) => true,
        Attribute::Joints(_) => component.size() < 4 && !is_signed && !normalized,
        _ if component.size() == 4 => component == Component::F32,
        Attribute::Position => is_signed || !in_target,
        Attribute::Normal | Attribute::Tangent => is_signed && normalized,
        Attribute::TexCoord(_) => is_signed || normalized || !in_target,
        Attribute::Color(_) => normalized && (in_target || !is_signed),
        Attribute::Weights(_) => normalized && !is_signed,
    }
}

fn types(geometry: &mut Geometry, cache: &mut StreamCache, place: Owner, warnings: &mut Warnings) {
    let base_streams = geometry.attributes.len();
    for (index, (attribute, stream)) in geometry.streams_mut().enumerate() {
        if !has_valid_type(attribute, stream, index >= base_streams) {
            warnings
                .add("attribute-type", format_args!("{place}: {attribute} had a type that glTF forbids; converted"));
            cache.convert(stream, attribute);
        }
    }
}

/// A GPU reads zeros from an attribute that is absent.
fn uv_sets(
    geometry: &mut Geometry,
    needed: u32,
    cache: &mut StreamCache,
    place: Owner,
    warnings: &mut Warnings,
) -> Result<()> {
    let stored = geometry.attributes.keys().map(|name| if let Attribute::TexCoord(set) = *name { set } else { 0 });
    let last = stored.max().unwrap_or(0);
    let vertices = geometry.vertex_count();
    for set in (0..needed.max(last)).map(Attribute::TexCoord) {
        if let Entry::Vacant(vacant) = geometry.attributes.entry(set.clone()) {
            ensure(needed.max(last) <= MAX_UV_SETS, place, || {
                format!("has no {set}, and uses too high a set index to fill the gap")
            })?;
            warnings.add("uvs-missing", format_args!("{place} needs {set} and has none; filled with zeros"));
            vacant.insert(cache.zeros(AccessorType::Vec2, vertices));
        }
    }
    Ok(())
}

fn morph_targets(
    geometry: &mut Geometry,
    count: usize,
    cache: &mut StreamCache,
    place: Owner,
    warnings: &mut Warnings,
) {
    let vertices = geometry.vertex_count();
    let Geometry { attributes, targets, .. } = geometry;
    let is_movable = |attribute: &Attribute| {
        attributes.contains_key(attribute) && !matches!(attribute, Attribute::Joints(_) | Attribute::Weights(_))
    };
    let is_valid = |target: &Attributes| !target.is_empty() && target.keys().all(is_movable);
    if targets.len() == count && targets.iter().all(is_valid) {
        return;
    }
    warnings.add("morph-targets", format_args!("{place}: its morph targets did not fit its mesh; repaired"));
    targets.resize(count, Attributes::new());
    for target in targets {
        target.retain(|attribute, _| is_movable(attribute));
        if target.is_empty() {
            target.insert(Attribute::Position, cache.zeros(AccessorType::Vec3, vertices));
        }
    }
}
