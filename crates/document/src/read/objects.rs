//! From JSON objects to the model's, with the checks that concern one object.

use std::collections::BTreeSet;

use super::accessors::Accessors;
use super::{ensure, lookup, parse_extension, take_extension, try_each};
use crate::extensions::{self, INSTANCING};
use crate::schema::{self, HasMeta, Real, Uint};
use crate::*;

pub(super) fn convert(mut root: schema::Root, images: Arena<Image>, accessors: &Accessors) -> Result<Document> {
    fn arena<J, T>(objects: Vec<J>, convert: impl FnMut(J) -> T) -> Arena<T> {
        objects.into_iter().map(convert).collect()
    }
    let mut document = Document {
        meta: root.take_meta(),
        asset: Asset { meta: root.asset.take_meta(), generator: root.asset.generator, copyright: root.asset.copyright },
        scene: root.scene.map(Uint::id),
        scenes: arena(root.scenes, |mut scene| Scene { meta: scene.take_meta(), nodes: ids(&scene.nodes) }),
        nodes: Arena(root.nodes.0),
        meshes: Arena(try_each(root.meshes, |index, json| mesh(Id::new(index), json, accessors))?),
        skins: Arena(try_each(root.skins, |index, json| skin(Id::new(index), json, accessors))?),
        animations: Arena(try_each(root.animations, |index, json| animation(Id::new(index), json, accessors))?),
        cameras: arena(root.cameras, |mut fields| Camera { meta: Meta::take_from(&mut fields), fields }),
        materials: arena(root.materials, |mut fields| Material { meta: Meta::take_from(&mut fields), fields }),
        samplers: arena(root.samplers, |mut fields| Sampler { meta: Meta::take_from(&mut fields), fields }),
        textures: arena(root.textures, |mut texture| Texture {
            meta: texture.take_meta(),
            source: texture.source.map(Uint::id),
            sampler: texture.sampler.map(Uint::id),
            tag: None,
        }),
        images,
        required: root.extensions_required.into_iter().collect(),
        ..Document::default()
    };
    for (id, node) in document.nodes.entries_mut().filter(|(_, node)| !node.meta.extensions.is_empty()) {
        if let Some(json) = take_extension(&mut node.meta.extensions, INSTANCING) {
            node.instances = instances(id, &json, accessors)?;
        }
    }
    extensions::vrm::distribute_material_properties(&mut document);
    extensions::manifold::unlink_positions(&mut document);
    let mut unattached: BTreeSet<String> = root.extensions_used.into_iter().chain(document.required.clone()).collect();
    unattached.retain(|name| extensions::find(name).is_none_or(|row| row.is_declared_by(&document)));
    if !unattached.is_empty() {
        document.visit_extensions(|_, name, _| _ = unattached.remove(name));
    }
    document.declared = unattached;
    Ok(document)
}

fn ids<T>(indices: &[Uint]) -> Vec<Id<T>> {
    indices.iter().map(|index| index.id()).collect()
}

fn reals(values: &[Real]) -> Vec<f64> {
    values.iter().map(|value| value.0).collect()
}

fn instances(node: Id<Node>, json: &serde_json::Value, accessors: &Accessors) -> Result<Option<Box<Instances>>> {
    let place = format!("{node}/extensions/{INSTANCING}");
    let mut json: schema::Instancing = parse_extension(json, &place)?;
    let mut instances = Instances { meta: json.take_meta(), ..Instances::default() };
    for (name, &index) in json.attributes.iter() {
        let stream = accessors.get(index, &place)?;
        let accessor_type = match name.as_str() {
            Instances::TRANSLATION | Instances::SCALE => AccessorType::Vec3,
            Instances::ROTATION => AccessorType::Vec4,
            _ => stream.format().accessor_type,
        };
        ensure(stream.format().accessor_type == accessor_type, &place, || format!("{name} has the wrong type"))?;
        let fits = stream.count() > 0 && (instances.attributes.is_empty() || stream.count() == instances.count());
        ensure(fits, &place, || {
            format!("{name} has {} elements, which is not the number of instances", stream.count())
        })?;
        instances.attributes.insert(name.clone(), stream);
    }
    Ok((!instances.attributes.is_empty()).then(|| Box::new(instances)))
}

fn mesh(id: Id<Mesh>, mut json: schema::Mesh, accessors: &Accessors) -> Result<Mesh> {
    let meta = json.take_meta();
    let primitives = try_each(json.primitives, |index, json| primitive(Owner::Primitive(id, index), json, accessors))?;
    Ok(Mesh { primitives, weights: reals(&json.weights), meta, ..Mesh::default() })
}

fn primitive(place: Owner, mut json: schema::Primitive, accessors: &Accessors) -> Result<Primitive> {
    let meta = json.take_meta();
    let mut vertex_count = None;
    let mut attributes = |members: &schema::Attributes, in_target: bool| -> Result<Attributes> {
        let read = |(name, &index): (&String, &Uint)| {
            let attribute = Attribute::parse(name);
            let mut stream = accessors.get(index, format_args!("{place}: {name}"))?;
            stream.sparse = in_target && accessors.is_sparse(index);
            ensure(attribute.allows(stream.format().accessor_type, in_target), place, || {
                format!("{name} has the wrong type")
            })?;
            let count = stream.count();
            let expected = *vertex_count.get_or_insert(stream.count());
            ensure(count == expected, place, || format!("{name} has {count} vertices, but others have {expected}"))?;
            Ok((attribute, stream))
        };
        members.iter().map(read).collect()
    };
    let mode = json.mode.map_or(Some(Mode::Triangles), |mode| Mode::from_code(mode.get()));
    let mut geometry = Geometry {
        mode: mode.ok_or_else(|| Error::at(place, "its mode is not one of 0 to 6"))?,
        attributes: attributes(&json.attributes, false)?,
        targets: json.targets.iter().map(|target| attributes(target, true)).collect::<Result<_>>()?,
        ..Geometry::default()
    };
    if let Some(index) = json.indices {
        let place = format_args!("{place}/indices");
        geometry.indices = Some(accessors.indices(index, geometry.vertex_count(), place)?);
    }
    Ok(Primitive { geometry, material: json.material.map(Uint::id), meta })
}

fn skin(id: Id<Skin>, mut json: schema::Skin, accessors: &Accessors) -> Result<Skin> {
    ensure(!json.joints.is_empty(), id, || "has no joints")?;
    let matrices = json.inverse_bind_matrices.map(|index| accessors.get(index, id)).transpose()?;
    let enough =
        |stream: &Stream| stream.format() == Format::float(AccessorType::Mat4) && stream.count() >= json.joints.len();
    ensure(matrices.as_ref().is_none_or(enough), id, || "inverseBindMatrices must hold a float MAT4 for each joint")?;
    let skeleton = json.skeleton.map(Uint::id);
    Ok(Skin { meta: json.take_meta(), joints: ids(&json.joints), skeleton, inverse_bind_matrices: matrices })
}

fn animation(id: Id<Animation>, mut json: schema::Animation, accessors: &Accessors) -> Result<Animation> {
    let mut animation = Animation { meta: json.take_meta(), ..Animation::default() };
    for (index, mut json) in json.samplers.into_iter().enumerate() {
        let place = format_args!("{id}/samplers/{index}");
        let times = accessors.get(json.input, place)?;
        let values = accessors.get(json.output, place)?;
        let has_keys = times.format() == Format::float(AccessorType::Scalar) && times.count() > 0;
        ensure(
            has_keys && times.values().iter().all(|time| time.is_finite()),
            place,
            || "input must hold finite times",
        )?;
        let fits =
            values.count() > 0 && values.count().is_multiple_of(times.count() * json.interpolation.values_per_key());
        ensure(fits, place, || format!("{} output values do not fit {} keys", values.count(), times.count()))?;
        animation.samplers.push(AnimationSampler {
            times,
            values,
            interpolation: json.interpolation,
            meta: json.take_meta(),
        });
    }
    for (index, mut json) in json.channels.into_iter().enumerate() {
        let place = format_args!("{id}/channels/{index}");
        let sampler = lookup(&animation.samplers, json.sampler, "samplers", place)?;
        let channel = Channel {
            sampler: json.sampler.get(),
            node: json.target.node.map(Uint::id),
            property: Property::parse(&json.target.path),
            target: json.target.take_meta(),
            meta: json.take_meta(),
        };
        let accessor_type = sampler.values.format().accessor_type;
        let one_per_key = sampler.values.count() == sampler.times.count() * sampler.interpolation.values_per_key();
        let fits = match channel.target_property() {
            Property::Translation | Property::Scale => accessor_type == AccessorType::Vec3 && one_per_key,
            Property::Rotation => accessor_type == AccessorType::Vec4 && one_per_key,
            Property::Weights => accessor_type == AccessorType::Scalar,
            Property::Other(_) => true,
        };
        ensure(fits, place, || "the output of its sampler does not fit its target")?;
        animation.channels.push(channel);
    }
    Ok(animation)
}
