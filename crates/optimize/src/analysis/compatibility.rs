//! Which viewers load a file.

use gltfpack_document::extensions::{INSTANCING, SPECULAR_GLOSSINESS};
use gltfpack_document::{Document, DracoUse, ImageFormat, Instances, Material, Stream};
use serde::{Deserialize, Serialize};

use crate::options::{Limitation, Viewer};

/// Whether one viewer loads a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Compatibility {
    /// This is the [name](Viewer::name) of the viewer.
    pub viewer: String,
    /// The viewer needs these calls, settings or packages before it loads the file.
    pub setup: Vec<String>,
    /// The viewer cannot load the file, or draws it wrongly, because it lacks these extensions or features.
    pub lacks: Vec<String>,
}

/// The features of a document that some viewers lack, although the file requires no extension for them.
pub struct Features {
    limitations: Vec<Limitation>,
    /// The file has no fallback for these extensions, so a viewer that ignores one draws it wrongly.
    essential: Vec<&'static str>,
}

impl Features {
    /// Finds the features of a document.
    pub fn of(document: &Document) -> Self {
        use Limitation::*;
        let geometries = || document.primitives().map(|primitive| &primitive.geometry);

        let is_integer = |stream: &Stream| !stream.format().is_float();
        let mut samplers = document.animations.iter().flat_map(|animation| &animation.samplers);
        let mut instances = document.nodes.iter().filter_map(|node| node.instances.as_ref());
        let has_own_transforms = |material: &Material| {
            let textures = material.textures();
            textures
                .iter()
                .any(|texture| texture.transform.rotation != 0.0 || texture.transform != textures[0].transform)
        };
        let lacks_fallback = |material: &Material| {
            material.is_specular_glossiness() && !material.fields.contains_key("pbrMetallicRoughness")
        };
        let essential = [
            (INSTANCING, instances.clone().next().is_some()),
            (SPECULAR_GLOSSINESS, document.materials.iter().any(lacks_fallback)),
        ];
        let features = [
            (TextureTransforms, document.materials.iter().any(has_own_transforms)),
            (Jpeg, document.images.iter().any(|image| image.format() == Some(ImageFormat::Jpeg))),
            (SparseAccessors, geometries().any(|geometry| geometry.streams().any(|(_, stream)| stream.sparse))),
            (IntegerKeyframes, samplers.any(|sampler| is_integer(&sampler.values))),
            (IntegerInstances, instances.any(|all| all.attributes.get(Instances::ROTATION).is_some_and(is_integer))),
            (
                QuantizedSkins,
                geometries().any(|geometry| geometry.is_skinned() && geometry.positions().is_some_and(is_integer)),
            ),
        ];
        Self { limitations: present(features), essential: present(essential) }
    }

    /// Returns how each viewer but [`Viewer::Any`] takes a file that has these features and `required` extensions.
    pub fn compatibility(&self, required: &[String], draco: DracoUse) -> Vec<Compatibility> {
        let describe = |limitation: &Limitation| match limitation {
            Limitation::UncommonAttributesInDraco => {
                draco.has_uncommon_attributes.then_some("custom attributes with Draco")
            }
            Limitation::MorphTargetsWithDraco => draco.has_morph_targets.then_some("morph targets with Draco"),
            _ if !self.limitations.contains(limitation) => None,
            Limitation::Jpeg => Some("a JPEG decoder"),
            Limitation::SparseAccessors => Some("sparse accessors"),
            Limitation::IntegerKeyframes => Some("quantized keyframes"),
            Limitation::IntegerInstances => Some("quantized instances"),
            Limitation::QuantizedSkins => Some("quantized skins"),

            Limitation::TextureTransforms => Some("a transform for each texture"),
            Limitation::CoarseNormalsInDraco => None,
        };
        let optional = self.essential.iter().copied().filter(|name| !required.iter().any(|other| other == name));
        let needed = Vec::from_iter(required.iter().map(String::as_str).chain(optional));
        let of_viewer = |viewer: Viewer| {
            let missing = || needed.iter().copied().filter(move |name| !viewer.loads(name));
            let extensions = missing().filter(|name| viewer.setup_for(name).is_none());
            Compatibility {
                viewer: viewer.name().to_owned(),
                setup: missing().filter_map(|name| viewer.setup_for(name)).map(str::to_owned).collect(),
                lacks: extensions.chain(viewer.limitations().iter().filter_map(describe)).map(str::to_owned).collect(),
            }
        };
        Viewer::ALL.into_iter().filter(|&viewer| viewer != Viewer::Any).map(of_viewer).collect()
    }
}

fn present<T>(features: impl IntoIterator<Item = (T, bool)>) -> Vec<T> {
    features.into_iter().filter_map(|(feature, is_present)| is_present.then_some(feature)).collect()
}
