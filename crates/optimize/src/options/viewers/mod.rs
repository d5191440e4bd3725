//! The viewers that an output is written for.

mod choices;
mod table;

use std::collections::BTreeSet;

use gltfpack_texture::Codec;

pub(super) use choices::{choose_storage, conflict};

/// A program or a library that loads glTF.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Viewer {
    /// This is `GLTFLoader` of three.js.
    Three,
    /// This is Babylon.js.
    Babylon,
    /// This is the PlayCanvas engine.
    PlayCanvas,
    /// This is the `<model-viewer>` element.
    ModelViewer,
    /// This is CesiumJS.
    Cesium,
    /// This is Godot 4.
    Godot,
    /// This is Unity with the package glTFast.
    Unity,
    /// This is Bevy.
    Bevy,
    /// This is the importer of Blender.
    Blender,
    /// This is a viewer of glTF 2.0 that knows no extension.
    Any,
}

/// Something that glTF allows, and that a viewer refuses or draws wrongly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limitation {
    /// The viewer has no JPEG decoder.
    Jpeg,
    /// The viewer ignores the values of sparse accessors.
    SparseAccessors,
    /// The viewer does not normalize integer keyframes.
    IntegerKeyframes,
    /// The viewer reads the transforms of instances only as floats.
    IntegerInstances,
    /// The viewer applies a part of the base colour's texture transform to all textures.
    TextureTransforms,
    /// The viewer takes the rest pose of a skeleton from the inverse bind matrices. If those also dequantize, it puts the
    /// bones thousands of units away, where floats are too coarse for their directions.
    QuantizedSkins,
    /// The viewer drops custom attributes, and further sets of colours, joints and weights, from a Draco stream.
    UncommonAttributesInDraco,
    /// The viewer decodes Draco's normals with one step too many, which shows if there are fewer than 8 bits.
    CoarseNormalsInDraco,
    /// The viewer drops the morph targets of a primitive that Draco compresses.
    MorphTargetsWithDraco,
}

impl Viewer {
    /// This array lists every viewer. [`Viewer::Any`] is last.
    pub const ALL: [Self; 10] = {
        use Viewer::*;
        [Three, Babylon, PlayCanvas, ModelViewer, Cesium, Godot, Unity, Bevy, Blender, Any]
    };

    /// Returns the name that `--for` takes.
    pub fn name(self) -> &'static str {
        table::row(self).name
    }

    /// Returns the name that the viewer's makers use.
    pub fn title(self) -> &'static str {
        table::row(self).title
    }

    /// Returns whether the viewer loads an extension with no set-up.
    pub fn loads(self, extension: &str) -> bool {
        table::row(self).extensions.iter().any(|list| list.contains(&extension))
    }

    /// Returns the call, the setting or the package that makes the viewer load an extension, if it needs one.
    pub fn setup_for(self, extension: &str) -> Option<&'static str> {
        table::row(self).with_setup.iter().find(|(name, _)| *name == extension).map(|(_, setup)| *setup)
    }

    pub(crate) fn limitations(self) -> &'static [Limitation] {
        table::row(self).limitations
    }
}

/// The viewers that all have to load an output with no set-up. An empty set restricts nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Viewers(BTreeSet<Viewer>);

impl Viewers {
    /// Returns whether no viewer is named.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Iterates over the viewers, in the order of [`Viewer::ALL`].
    pub fn iter(&self) -> impl Iterator<Item = Viewer> {
        self.0.iter().copied()
    }

    /// Returns whether every viewer loads an extension with no set-up.
    pub(crate) fn load(&self, extension: &str) -> bool {
        self.lacking(extension).is_none()
    }

    /// Returns the first viewer that does not load an extension with no set-up.
    pub(crate) fn lacking(&self, extension: &str) -> Option<Viewer> {
        self.iter().find(|viewer| !viewer.loads(extension))
    }

    /// Returns the first viewer that has a limitation.
    pub(crate) fn limited_by(&self, limitation: Limitation) -> Option<Viewer> {
        self.iter().find(|viewer| viewer.limitations().contains(&limitation))
    }

    /// Returns whether any viewer has a limitation.
    pub(crate) fn have(&self, limitation: Limitation) -> bool {
        self.limited_by(limitation).is_some()
    }

    /// Returns the first viewer that cannot decode the images of a codec.
    pub(crate) fn lacking_codec(&self, codec: Codec) -> Option<Viewer> {
        match extension_of(codec) {
            Some(extension) => self.lacking(extension),
            None => self.limited_by(Limitation::Jpeg).filter(|_| codec == Codec::Jpeg),
        }
    }
}

impl FromIterator<Viewer> for Viewers {
    fn from_iter<I: IntoIterator<Item = Viewer>>(viewers: I) -> Self {
        Self(viewers.into_iter().collect())
    }
}

fn extension_of(codec: Codec) -> Option<&'static str> {
    (!codec.is_plain()).then_some(if codec.is_ktx2() { table::KTX2 } else { table::WEBP })
}

/// Says that a viewer lacks an extension, or what it needs to load it.
pub(crate) fn describe_lack(viewer: Viewer, extension: &str) -> String {
    let title = viewer.title();
    match viewer.setup_for(extension) {
        Some(setup) => format!("{title} loads {extension} only with {setup}"),
        None => format!("{title} has no {extension}"),
    }
}
