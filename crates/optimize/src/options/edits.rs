//! The options that change what a model shows.

use std::path::PathBuf;

/// Edits change the model before it is optimized, and verification compares the output with the edited model.
///
/// The model is first turned upright, then rotated, then scaled, and then centred.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Edits {
    /// If this is set, several inputs become one model. The pipeline reads them, so [`optimize`](crate::optimize) leaves
    /// this to [`edit::merge`](crate::edit::merge).
    pub merge: Option<Merge>,
    /// The animations of these files are added to the model, by the names of its nodes. The pipeline reads them, so
    /// [`optimize`](crate::optimize) leaves this to [`edit::add_animations`](crate::edit::add_animations).
    pub animation_files: Vec<PathBuf>,
    /// This axis of the source points up, and becomes the Y axis of glTF.
    pub up_axis: Option<Axis>,
    /// The model is rotated by these degrees, counter-clockwise about the X axis, then the Y axis, and then the Z axis.
    pub rotation: Option<[f64; 3]>,
    /// The model is scaled uniformly about the origin.
    pub scale: Option<Scale>,
    /// This point of the model's bounding box is moved to the origin.
    pub center: Option<Pivot>,
    /// This flag converts specular-glossiness materials to metallic-roughness.
    pub metal_rough: bool,
    /// This flag makes every material unlit.
    pub unlit: bool,
    /// The material variant of this name becomes the default, and all others are dropped.
    pub variant: Option<String>,
}

/// Where each input goes in a merged model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Merge {
    /// One scene has a node for each input, which is named after its file.
    #[default]
    Nodes,
    /// Each input is a scene, which is named after its file.
    Scenes,
}

/// A direction along a coordinate axis.
#[allow(missing_docs, reason = "the names say it")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    X,
    Y,
    Z,
    NegativeX,
    NegativeY,
    NegativeZ,
}

/// A uniform scale. Each number must be positive.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scale {
    /// Every length is multiplied by this factor.
    Factor(f64),
    /// The longest side of the bounding box gets this length, in metres.
    Fit(f64),
}

/// A point on the vertical line through the centre of a bounding box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pivot {
    /// The point is the centre of the box.
    #[default]
    Center,
    /// The point is the centre of the bottom face, so the model stands on the ground.
    Bottom,
    /// The point is the centre of the top face, so the model hangs from the origin.
    Top,
}
