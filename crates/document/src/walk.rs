//! The one traversal of a document's structure, and the visits of names, extras and extensions built on it.

use serde_json::Value;

use crate::extensions::{self, Extension};
use crate::{Document, Handle, Id, JsonMap, Kind, Meta, Object, Owner, Stream, json};

/// A walk visits these parts of each object.
pub(crate) enum Part<'a> {
    /// This is a typed link, with the name of its property.
    Link(&'static str, Kind, &'a mut u32),
    Meta(&'a mut Meta),
    /// These properties are kept as JSON. The row describes their links, if they have any.
    Fields(&'a mut JsonMap, Option<&'static Extension>),
}

struct Walker<F> {
    owner: Owner,
    visit: F,
}

impl<F: FnMut(Owner, Part<'_>)> Walker<F> {
    fn enter(&mut self, owner: impl Into<Owner>, meta: &mut Meta) {
        self.owner = owner.into();
        self.meta(meta);
    }

    fn meta(&mut self, meta: &mut Meta) {
        (self.visit)(self.owner, Part::Meta(meta));
    }

    fn fields(&mut self, fields: &mut JsonMap, row: Option<&'static Extension>) {
        (self.visit)(self.owner, Part::Fields(fields, row));
    }

    fn links<'a, T: Object + 'a>(&mut self, property: &'static str, ids: impl IntoIterator<Item = &'a mut Id<T>>) {
        for id in ids {
            (self.visit)(self.owner, Part::Link(property, T::KIND, &mut id.raw));
        }
    }

    fn streams<'a>(&mut self, streams: impl IntoIterator<Item = &'a mut Stream>) {
        for metas in streams.into_iter().filter_map(|stream| stream.origin.metas.as_deref_mut()) {
            [&mut metas.accessor, &mut metas.view]
                .into_iter()
                .chain(&mut metas.sparse)
                .for_each(|meta| self.meta(meta));
        }
    }
}

impl Document {
    pub(crate) fn walk(&mut self, visit: impl FnMut(Owner, Part<'_>)) {
        let mut walker = Walker { owner: Owner::Root, visit };
        [&mut self.meta, &mut self.asset.meta, &mut self.buffer].into_iter().for_each(|meta| walker.meta(meta));
        walker.links("scene", &mut self.scene);
        self.walk_scene_graph(&mut walker);
        self.walk_resources(&mut walker);
    }

    fn walk_scene_graph(&mut self, walker: &mut Walker<impl FnMut(Owner, Part<'_>)>) {
        for (id, scene) in self.scenes.entries_mut() {
            walker.enter(id, &mut scene.meta);
            walker.links("nodes", &mut scene.nodes);
        }
        for (id, node) in self.nodes.entries_mut() {
            walker.enter(id, &mut node.meta);
            walker.links("children", &mut node.children);
            walker.links("mesh", &mut node.mesh);
            walker.links("skin", &mut node.skin);
            walker.links("camera", &mut node.camera);
            if let Some(instances) = &mut node.instances {
                walker.meta(&mut instances.meta);
                walker.streams(instances.attributes.values_mut());
            }
        }
        for (id, skin) in self.skins.entries_mut() {
            walker.enter(id, &mut skin.meta);
            walker.links("joints", &mut skin.joints);
            walker.links("skeleton", &mut skin.skeleton);
            walker.streams(&mut skin.inverse_bind_matrices);
        }
        for (id, camera) in self.cameras.entries_mut() {
            walker.enter(id, &mut camera.meta);
            walker.fields(&mut camera.fields, None);
        }
        for (id, animation) in self.animations.entries_mut() {
            walker.enter(id, &mut animation.meta);
            for channel in &mut animation.channels {
                walker.links("channels/*/target/node", &mut channel.node);
                walker.meta(&mut channel.target);
                walker.meta(&mut channel.meta);
            }
            for sampler in &mut animation.samplers {
                walker.meta(&mut sampler.meta);
                walker.streams([&mut sampler.times, &mut sampler.values]);
            }
        }
    }

    fn walk_resources(&mut self, walker: &mut Walker<impl FnMut(Owner, Part<'_>)>) {
        for (id, mesh) in self.meshes.entries_mut() {
            walker.enter(id, &mut mesh.meta);
            for (index, primitive) in mesh.primitives.iter_mut().enumerate() {
                walker.enter(Owner::Primitive(id, index), &mut primitive.meta);
                walker.links("material", &mut primitive.material);
                walker.streams(&mut primitive.geometry.indices);
                walker.streams(primitive.geometry.streams_mut().map(|(_, stream)| stream));
            }
        }
        for (id, material) in self.materials.entries_mut() {
            walker.enter(id, &mut material.meta);
            walker.fields(&mut material.fields, Some(&extensions::CORE_MATERIAL));
        }
        for (id, texture) in self.textures.entries_mut() {
            walker.enter(id, &mut texture.meta);
            walker.links("source", &mut texture.source);
            walker.links("sampler", &mut texture.sampler);
        }
        self.samplers.entries_mut().for_each(|(id, sampler)| walker.enter(id, &mut sampler.meta));
        self.images.entries_mut().for_each(|(id, image)| walker.enter(id, &mut image.meta));
        self.views.entries_mut().for_each(|(id, view)| walker.enter(id, &mut view.meta));
        for (id, accessor) in self.accessors.entries_mut() {
            walker.enter(id, &mut accessor.meta);
            accessor.fields.iter_mut().for_each(|fields| walker.fields(fields, Some(&extensions::CORE_ACCESSOR)));
        }
    }

    /// Returns the name, extras, extensions and pins of an owner. Lights and variants share those of the root.
    pub fn meta_mut(&mut self, owner: Owner) -> &mut Meta {
        let Handle { kind, index } = match owner {
            Owner::Root => return &mut self.meta,
            Owner::Primitive(mesh, index) => return &mut self.meshes[mesh].primitives[index].meta,
            Owner::Object(handle) => handle,
        };
        let index = index as usize;
        match kind {
            Kind::Scene => &mut self.scenes.0[index].meta,
            Kind::Node => &mut self.nodes.0[index].meta,
            Kind::Mesh => &mut self.meshes.0[index].meta,
            Kind::Skin => &mut self.skins.0[index].meta,
            Kind::Camera => &mut self.cameras.0[index].meta,
            Kind::Animation => &mut self.animations.0[index].meta,
            Kind::Material => &mut self.materials.0[index].meta,
            Kind::Texture => &mut self.textures.0[index].meta,
            Kind::Sampler => &mut self.samplers.0[index].meta,
            Kind::Image => &mut self.images.0[index].meta,
            Kind::Accessor => &mut self.accessors.0[index].meta,
            Kind::BufferView => &mut self.views.0[index].meta,
            Kind::Light | Kind::Variant => &mut self.meta,
        }
    }

    /// Visits the [`Meta`] of every object and of its parts. The owner's own comes first.
    pub fn visit_metas(&mut self, mut visit: impl FnMut(Owner, &mut Meta)) {
        self.walk(|owner, part| {
            if let Part::Meta(meta) = part {
                visit(owner, meta);
            }
        });
    }

    /// Removes the extras of nested JSON objects, such as texture infos, for which `keep` is false. Extras inside
    /// extensions are not visited.
    pub fn retain_nested_extras(&mut self, mut keep: impl FnMut(Owner) -> bool) {
        fn descend(object: &mut JsonMap, keep: &mut dyn FnMut() -> bool) {
            object.retain(|key, _| key != "extras" || keep());
            let members = object.iter_mut().filter(|(key, _)| *key != "extras" && *key != "extensions");
            members.filter_map(|(_, member)| member.as_object_mut()).for_each(|member| descend(member, keep));
        }
        let cameras = self.cameras.entries_mut().map(|(id, camera)| (id.into(), &mut camera.fields));
        let materials = self.materials.entries_mut().map(|(id, material)| (id.into(), &mut material.fields));
        cameras.chain(materials).for_each(|(owner, fields)| descend(fields, &mut || keep(owner)));
    }

    /// Visits every extension, including those nested in known ones, and removes those for which `keep` is false.
    pub fn retain_extensions(&mut self, mut keep: impl FnMut(Owner, &str, &mut Value) -> bool) {
        self.walk(|owner, part| part.retain_extensions(&mut |name, value| keep(owner, name, value)));
    }

    /// Visits every extension, those nested in known ones included.
    pub fn visit_extensions(&mut self, mut visit: impl FnMut(Owner, &str, &Value)) {
        self.retain_extensions(|owner, name, value| {
            visit(owner, name, value);
            true
        });
    }
}

type Keep<'a> = dyn FnMut(&str, &mut Value) -> bool + 'a;

impl Part<'_> {
    pub(crate) fn retain_extensions(self, keep: &mut Keep<'_>) {
        match self {
            Self::Meta(meta) if !meta.extensions.is_empty() => retain_listed(&mut meta.extensions, keep),
            Self::Fields(fields, _) => retain_in_object(fields, &[], keep),
            Self::Meta(_) | Self::Link(..) => {}
        }
    }
}

fn retain_listed(list: &mut JsonMap, keep: &mut Keep<'_>) {
    list.retain(|name, value| {
        let kept = keep(name, value);
        if kept && let Some(row) = extensions::find(name) {
            retain_in_value(value, row.dictionaries, keep);
        }
        kept
    });
}

/// `dictionaries` are the paths from `object` to the objects whose keys are data. An empty one is `object` itself.
fn retain_in_object(object: &mut JsonMap, dictionaries: &[&str], keep: &mut Keep<'_>) {
    let is_dictionary = dictionaries.contains(&"");
    object.retain(|key, member| match (key.as_str(), member) {
        ("extras", _) if !is_dictionary => true,
        ("extensions", Value::Object(list)) if !is_dictionary => {
            retain_listed(list, keep);
            !list.is_empty()
        }
        (key, member) => {
            retain_in_value(member, &json::paths_below(dictionaries, key), keep);
            true
        }
    });
}

fn retain_in_value(value: &mut Value, dictionaries: &[&str], keep: &mut Keep<'_>) {
    match value {
        Value::Object(object) => retain_in_object(object, dictionaries, keep),
        Value::Array(items) => {
            let below = json::paths_below(dictionaries, "*");
            items.iter_mut().for_each(|item| retain_in_value(item, &below, keep));
        }
        _ => {}
    }
}
