//! The choices that a search makes about geometry.

use gltfpack_document::{Attribute, Document};

/// The choices of a search for a whole scene. The default makes none.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GeometryTuning {
    /// There is an entry for each mesh, or none at all.
    pub meshes: Vec<MeshTuning>,
    /// This factor multiplies the default step of positions. It is one for the scene, so that meshes that touch stay
    /// closed.
    pub position_scale: Option<f32>,
    /// This flag lets parts lose their shape if they are small beside that step.
    pub ignores_small_parts: bool,
    /// This factor multiplies the tolerances of keyframes.
    pub animation_slack: Option<f32>,
}

/// The choices of a search for one mesh. The default makes none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MeshTuning {
    /// The mesh is simplified up to this error, in world units.
    pub error: Option<f32>,
    /// This factor multiplies the default step of UVs. UVs that share a grid get the finest of their steps.
    pub uv_scale: Option<f32>,
    /// Normals have this many bits.
    pub normal_bits: Option<u32>,
    /// Vertex colours have this many bits.
    pub color_bits: Option<u32>,
    /// This flag drops the tangents, which viewers then derive.
    pub drops_tangents: bool,
}

pub(crate) fn drop_tangents(document: &mut Document, tuning: &GeometryTuning) {
    let meshes = document.meshes.iter_mut().zip(&tuning.meshes).filter(|(_, tuning)| tuning.drops_tangents);
    for geometry in meshes.flat_map(|(mesh, _)| &mut mesh.primitives).map(|primitive| &mut primitive.geometry) {
        // A morph target cannot be empty.
        if geometry.targets.iter().all(|target| target.keys().any(|attribute| *attribute != Attribute::Tangent)) {
            geometry.attributes.remove(&Attribute::Tangent);
            geometry.targets.iter_mut().for_each(|target| _ = target.remove(&Attribute::Tangent));
        }
    }
}
