//! The JSON of a glTF file, as both the reader and the writer see it. Nothing here is checked.

pub(crate) mod coerce;
mod fields;
mod nodes;

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use coerce::Coerce;
pub(crate) use fields::{Attributes, Real, Whole};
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

        impl Labelled for $name {
            fn labels(&mut self) -> (&mut Option<String>, &mut Option<Box<JsonMap>>, &mut Option<Box<Value>>) {
                (&mut self.name, &mut self.extensions, &mut self.extras)
            }
        }

        impl Coerce for $name {
            fn coerce(value: &mut Value, place: &dyn Display, warnings: &mut Warnings) -> bool {
                let Value::Object(object) = value else { return false };
                coerce::labels(object, place, warnings);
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
pub(crate) trait Labelled: Sized {
    fn labels(&mut self) -> (&mut Option<String>, &mut Option<Box<JsonMap>>, &mut Option<Box<Value>>);

    fn take_meta(&mut self) -> Meta {
        let (name, extensions, extras) = self.labels();
        let extensions = Extensions(extensions.take());
        Meta { name: name.take(), extras: extras.take(), extensions, pins: Pin::empty() }
    }

    fn with_meta(mut self, meta: Meta) -> Self {
        let (name, extensions, extras) = self.labels();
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
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        buffers: Vec<Buffer>,
        buffer_views: Vec<View>,
        accessors: Vec<Accessor>,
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
        scene: Option<Whole>,
    }
    Asset {
        version: String,
    } optional {
        min_version: Option<String>,
        generator: Option<String>,
        copyright: Option<String>,
    }
    Buffer {
        byte_length: Whole,
    } optional {
        uri: Option<String>,
    }
    View {
        buffer: Whole,
        byte_length: Whole,
    } optional {
        byte_offset: Whole,
        byte_stride: Option<Whole>,
        target: Option<Whole>,
    }
    PackedView {
        buffer: Whole,
        mode: Codec,
        count: Whole,
        byte_stride: Whole,
        byte_length: Whole,
    } optional {
        filter: Filter,
        byte_offset: Whole,
    }
    Accessor {
        r#type: AccessorType,
        component_type: Whole,
        count: Whole,
    } optional {
        byte_offset: Whole,
        normalized: bool,
        buffer_view: Option<Whole>,
        min: Vec<Real>,
        max: Vec<Real>,
        sparse: Option<Box<Sparse>>,
    }
    Sparse {
        count: Whole,
        indices: SparseArray,
        values: SparseArray,
    } optional {}
    SparseArray {
        buffer_view: Whole,
    } optional {
        byte_offset: Whole,
        component_type: Option<Whole>,
    }
    Image {} optional {
        uri: Option<String>,
        mime_type: Option<String>,
        buffer_view: Option<Whole>,
    }
    Texture {} optional {
        sampler: Option<Whole>,
        source: Option<Whole>,
    }
    Mesh {} optional {
        primitives: Vec<Primitive>,
        weights: Vec<Real>,
    }
    Primitive {
        attributes: Attributes,
    } optional {
        indices: Option<Whole>,
        material: Option<Whole>,
        mode: Option<Whole>,
        targets: Vec<Attributes>,
    }
    Draco {
        buffer_view: Whole,
        attributes: Attributes,
    } optional {}
    Skin {
        joints: Vec<Whole>,
    } optional {
        inverse_bind_matrices: Option<Whole>,
        skeleton: Option<Whole>,
    }
    Animation {} optional {
        samplers: Vec<Sampler>,
        channels: Vec<Channel>,
    }
    Sampler {
        input: Whole,
        output: Whole,
    } optional {
        interpolation: Interpolation,
    }
    Channel {
        sampler: Whole,
        target: Target,
    } optional {}
    Target {
        path: String,
    } optional {
        node: Option<Whole>,
    }
    Node {} optional {
        mesh: Option<Whole>,
        skin: Option<Whole>,
        camera: Option<Whole>,
        matrix: Option<Box<[Real; 16]>>,
        translation: Option<[Real; 3]>,
        rotation: Option<[Real; 4]>,
        scale: Option<[Real; 3]>,
        weights: Vec<Real>,
        children: Vec<Whole>,
    }
    Instancing {
        attributes: Attributes,
    } optional {}
    Meshlets {
        count: Whole,
        meshlets: Whole,
        cones: Whole,
        vertices: Whole,
        triangles: Whole,
    } optional {}
    ClusterLod {
        level_count: Whole,
        clusters: Whole,
        groups: Whole,
        nodes: Whole,
    } optional {
        coarse: Option<Meshlets>,
    }
    ExtraIndices {} optional {
        shadow: Option<Whole>,
        adjacency: Option<Whole>,
        tessellation: Option<Whole>,
        provoking: Option<Whole>,
        reorder: Option<Whole>,
    }
    OpacityMaps {
        indices: Whole,
    } optional {
        data: Option<Whole>,
        maps: Option<Whole>,
    }
    Scene {} optional {
        nodes: Vec<Whole>,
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
