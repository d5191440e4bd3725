//! The animation targets, materials and images that core objects link to, either directly or through extensions.

use serde_json::{Value, json};

use crate::{
    AlphaMode, Arena, Channel, Handle, Id, Image, ImageFormat, Kind, Material, Node, Primitive, Property, Texture,
    extensions,
};

impl Channel {
    /// Returns the object that `KHR_animation_pointer` targets, and the path of the property within it.
    pub fn pointer(&self) -> Option<(Handle, &str)> {
        Handle::parse_pointer(self.target.extensions.get(extensions::ANIMATION_POINTER)?.get("pointer")?.as_str()?)
    }

    /// Returns the animated property, after resolving a pointer to a node. The channel need not have a target.
    pub fn target_property(&self) -> Property {
        self.node_property().map_or_else(|| self.property.clone(), |(_, property)| property)
    }

    /// Returns the node and the core property that the channel animates, directly or through a pointer.
    pub fn node_property(&self) -> Option<(Id<Node>, Property)> {
        let (node, property) = match self.pointer() {
            Some((object, path)) => (object.of()?, Property::parse(path.strip_prefix('/')?)),
            None => (self.node?, self.property.clone()),
        };
        (!matches!(property, Property::Other(_))).then_some((node, property))
    }
}

impl Primitive {
    /// Returns every material that the primitive can be drawn with: its own, and then those that extensions link to.
    pub fn materials(&self) -> Vec<Id<Material>> {
        let linked = extensions::linked(&self.meta, Kind::Material);
        self.material.into_iter().chain(linked.into_iter().map(Id::new)).collect()
    }

    /// Returns the material that the primitive has while a variant of `KHR_materials_variants` is selected.
    pub fn material_in(&self, variant: usize) -> Option<Id<Material>> {
        let mappings = self.meta.extensions.get(extensions::VARIANTS).and_then(|json| json["mappings"].as_array());
        let applies =
            |mapping: &&Value| mapping["variants"].as_array().is_some_and(|all| all.contains(&variant.into()));
        let material = mappings.into_iter().flatten().find(applies).and_then(|mapping| mapping["material"].as_u64());
        material.map(|index| Id::new(index as usize)).or(self.material)
    }

    /// Returns whether any of those materials is alpha-blended, which makes the order of drawing visible.
    pub fn is_blended(&self, materials: &Arena<Material>) -> bool {
        self.materials().into_iter().any(|material| materials[material].alpha_mode() == AlphaMode::Blend)
    }
}

impl Texture {
    /// Returns the core source, and then the images that extensions link to.
    pub fn images(&self) -> Vec<Id<Image>> {
        self.source.into_iter().chain(extensions::linked(&self.meta, Kind::Image).into_iter().map(Id::new)).collect()
    }

    /// Removes all of [`Texture::images`] from the texture.
    pub fn clear_images(&mut self) {
        self.source = None;
        self.meta.extensions.retain(|name, _| extensions::find(name).is_none_or(|row| row.image_format.is_none()));
    }

    /// Adds an image as the core source, or under the extension that its format requires.
    pub fn add_image(&mut self, image: Id<Image>, format: ImageFormat) {
        match format.extension() {
            Some(name) => _ = self.meta.extensions.entry(name).or_insert_with(|| json!({ "source": image.index() })),
            None => self.source = Some(image),
        }
    }
}

impl ImageFormat {
    /// Returns the glTF extension that a texture needs for this format, or `None` for PNG and JPEG.
    pub fn extension(self) -> Option<&'static str> {
        extensions::TABLE.iter().find(|row| row.image_format == Some(self)).map(|row| row.name)
    }
}
