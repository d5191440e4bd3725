//! Which viewers load a file.

use gltfpack_document::{Document, DracoUse, ImageFormat, Instances, Stream};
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

/// The features of a document that some viewers lack, although they need no extension.
pub struct Features(Vec<Limitation>);

impl Features {
    /// Finds the features of a document.
    pub fn of(document: &Document) -> Self {
        use Limitation::*;
        let geometries = || document.primitives().map(|primitive| &primitive.geometry);

        let is_integer = |stream: &Stream| !stream.format().is_float();
        let mut samplers = document.animations.iter().flat_map(|animation| &animation.samplers);
        let mut instances = document.nodes.iter().filter_map(|node| node.instances.as_ref());
        let features = [
            (Jpeg, document.images.iter().any(|image| image.format() == Some(ImageFormat::Jpeg))),
            (SparseAccessors, geometries().any(|geometry| geometry.streams().any(|(_, stream)| stream.sparse))),
            (IntegerKeyframes, samplers.any(|sampler| is_integer(&sampler.values))),
            (IntegerInstances, instances.any(|all| all.attributes.get(Instances::ROTATION).is_some_and(is_integer))),
            (
                QuantizedSkins,
                geometries().any(|geometry| geometry.is_skinned() && geometry.positions().is_some_and(is_integer)),
            ),
        ];
        Self(features.into_iter().filter_map(|(feature, is_present)| is_present.then_some(feature)).collect())
    }

    /// Returns how each viewer but [`Viewer::Any`] takes a file that has these features and `required` extensions.
    pub fn compatibility(&self, required: &[String], draco: DracoUse) -> Vec<Compatibility> {
        let describe = |limitation: &Limitation| match limitation {
            Limitation::UncommonAttributesInDraco => {
                draco.has_uncommon_attributes.then_some("custom attributes with Draco")
            }
            Limitation::MorphTargetsWithDraco => draco.has_morph_targets.then_some("morph targets with Draco"),
            _ if !self.0.contains(limitation) => None,
            Limitation::Jpeg => Some("a JPEG decoder"),
            Limitation::SparseAccessors => Some("sparse accessors"),
            Limitation::IntegerKeyframes => Some("quantized keyframes"),
            Limitation::IntegerInstances => Some("quantized instances"),
            Limitation::QuantizedSkins => Some("quantized skins"),

            Limitation::TextureTransforms | Limitation::CoarseNormalsInDraco => None,
        };
        let of_viewer = |viewer: Viewer| {
            let missing = || required.iter().filter(move |name| !viewer.loads(name));
            let extensions = missing().filter(|name| viewer.setup_for(name).is_none()).map(String::as_str);
            Compatibility {
                viewer: viewer.name().to_owned(),
                setup: missing().filter_map(|name| viewer.setup_for(name)).map(str::to_owned).collect(),
                lacks: extensions.chain(viewer.limitations().iter().filter_map(describe)).map(str::to_owned).collect(),
            }
        };
        Viewer::ALL.into_iter().filter(|&viewer| viewer != Viewer::Any).map(of_viewer).collect()
    }
}
