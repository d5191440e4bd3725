//! The JSON of a glTF file, as both the reader and the writer see it. Nothing here is checked.

pub(crate) mod coerce;
mod fields;
mod nodes;

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use coerce::Coerce;
pub(crate) use fields::{Attributes, Real, Uint};
pub(crate) use nodes::Nodes;

use crate::{AccessorType, Extensions, Filter, Interpolation, JsonMap, Meta, Pin, Warnings};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares glTF objects. Each gets `name`, `extensions` and `extras`; `optional` properties may be absent or null,
/// and are not written when they have their default value.
macro_rules! objects {
    ($($name:ident { $($field:ident: $kind:ty,)* } optional { $($option:ident: $option_kind:ty,)* })*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "camelCase", expecting = "an object")]
        pub(crate) struct $name {
            $(pub(crate) $field: $kind,)*
            $(#[serde(default, deserialize_with = "fields::or_default", skip_serializing_if = "is_default")]
            pub(crate) $option: $option_kind,)*
            #[serde(skip_serializing_if = "Option::is_none")]
            pub(crate) name: Option<String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            pub(crate) extensions: Option<Box<JsonMap>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            pub(crate) extras: Option<Box<Value>>,
        }

        impl HasMeta for $name {
            fn meta_fields(&mut self) -> (&mut Option<String>, &mut Option<Box<JsonMap>>, &mut Option<Box<Value>>) {
                (&mut self.name, &mut self.extensions, &mut self.extras)
            }
        }

        impl Coerce for $name {
            fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
                let Value::Object(object) = value else { return false };
                coerce::name_and_extensions(object, place, warnings);
                $(coerce::required::<$kind>(object, &coerce::camel_case(stringify!($field)), place, warnings);)*
                $(coerce::optional::<$option_kind>(object, &coerce::camel_case(stringify!($option)), place, warnings);)*
                true
            }

            fn placeholder() -> Option<Value> {
                JsonMap::placeholder()
            }
        }
    )*};
}

/// Moves a [`Meta`] in and out of a JSON object.
pub(crate) trait HasMeta: Sized {
    fn meta_fields(&mut self) -> (&mut Option<String>, &mut Option<Box<JsonMap>>, &mut Option<Box<Value>>);

    fn take_meta(&mut self) -> Meta {
        let (name, extensions, extras) = self.meta_fields();
        let extensions = Extensions(extensions.take());
        Meta { name: name.take(), extras: extras.take(), extensions, pins: Pin::empty() }
    }

    fn with_meta(mut self, meta: Meta) -> Self {
        let (name, extensions, extras) = self.meta_fields();
        *name = meta.name;
        *extras = meta.extras;
        *extensions = meta.extensions.into_json();
        self
    }
}

objects! {
    Root {
        asset: Asset,
    } optional {
        buffers: Vec<Buffer>,
        buffer_views: Vec<View>,
        scene: Option<Uint>,
        accessors: Vec<Accessor>,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        samplers: Vec<JsonMap>,
        images: Vec<Image>,
        textures: Vec<Texture>,
        materials: Vec<JsonMap>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        cameras: Vec<JsonMap>,
        animations: Vec<Animation>,
        nodes: Nodes,
        scenes: Vec<Scene>,
    }
    Asset {
        version: String,
    } optional {
        min_version: Option<String>,
        generator: Option<String>,
        copyright: Option<String>,
    }
    Buffer {
        byte_length: Uint,
    } optional {
        uri: Option<String>,
    }
    View {
        buffer: Uint,
        byte_length: Uint,
    } optional {
        byte_offset: Uint,
        byte_stride: Option<Uint>,
        target: Option<Uint>,
    }
    MeshoptView {
        mode: Codec,
        count: Uint,
        byte_stride: Uint,
        buffer: Uint,
        byte_length: Uint,
    } optional {
        byte_offset: Uint,
        filter: Filter,
    }
    Accessor {
        r#type: AccessorType,
        component_type: Uint,
        count: Uint,
    } optional {
        byte_offset: Uint,
        normalized: bool,
        buffer_view: Option<Uint>,
        max: Vec<Real>,
        min: Vec<Real>,
        sparse: Option<Box<Sparse>>,
    }
    Sparse {
        count: Uint,
        indices: SparseArray,
        values: SparseArray,
    } optional {}
    SparseArray {
        buffer_view: Uint,
    } optional {
        byte_offset: Uint,
        component_type: Option<Uint>,
    }
    Image {} optional {
        uri: Option<String>,
        mime_type: Option<String>,
        buffer_view: Option<Uint>,
    }
    Texture {} optional {
        sampler: Option<Uint>,
        source: Option<Uint>,
    }
    Mesh {} optional {
        primitives: Vec<Primitive>,
        weights: Vec<Real>,
    }
    Primitive {
        attributes: Attributes,
    } optional {
        indices: Option<Uint>,
        material: Option<Uint>,
        mode: Option<Uint>,
        targets: Vec<Attributes>,
    }
    Draco {
        buffer_view: Uint,
        attributes: Attributes,
    } optional {}
    Skin {
        joints: Vec<Uint>,
    } optional {
        inverse_bind_matrices: Option<Uint>,
        skeleton: Option<Uint>,
    }
    Animation {} optional {
        samplers: Vec<Sampler>,
        channels: Vec<Channel>,
    }
    Sampler {
        input: Uint,
        output: Uint,
    } optional {
        interpolation: Interpolation,
    }
    Channel {
        sampler: Uint,
        target: Target,
    } optional {}
    Target {
        path: String,
    } optional {
        node: Option<Uint>,
    }
    Node {} optional {
        mesh: Option<Uint>,
        skin: Option<Uint>,
        camera: Option<Uint>,
        matrix: Option<Box<[Real; 16]>>,
        translation: Option<[Real; 3]>,
        rotation: Option<[Real; 4]>,
        scale: Option<[Real; 3]>,
        weights: Vec<Real>,
        children: Vec<Uint>,
    }
    Instancing {
        attributes: Attributes,
    } optional {}
    Meshlets {
        count: Uint,
        meshlets: Uint,
        cones: Uint,
        vertices: Uint,
        triangles: Uint,
    } optional {}
    ClusterLod {
        level_count: Uint,
        clusters: Uint,
        groups: Uint,
        nodes: Uint,
    } optional {
        coarse: Option<Meshlets>,
    }
    ExtraIndices {} optional {
        shadow: Option<Uint>,
        adjacency: Option<Uint>,
        tessellation: Option<Uint>,
        provoking: Option<Uint>,
        reorder: Option<Uint>,
    }
    OpacityMaps {
        indices: Uint,
    } optional {
        data: Option<Uint>,
        maps: Option<Uint>,
    }
    Scene {} optional {
        nodes: Vec<Uint>,
    }
}

/// The codec is the `mode` of a compressed buffer view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Codec {
    #[default]
    Attributes,
    Triangles,
    Indices,
}
