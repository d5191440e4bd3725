//! The instances of each mesh, and the scale at which they show its errors.

use std::collections::BTreeSet;

use glam::{DMat4, DVec3};
use gltfpack_document::{Document, Hierarchy, Id, Node, Skin};
use rayon::prelude::*;

use crate::analysis;
use crate::support::Bounds;

/// A part that a pose magnifies by more than this factor is not simplified.
pub(crate) const MAX_MAGNIFICATION: f32 = 4.0;

/// Where, and at what scale, each mesh is drawn. Every list has one entry per mesh.
pub(crate) struct MeshInstances {
    /// These are the world matrices of the mesh's drawn instances, in the rest pose.
    pub(crate) matrices: Vec<Vec<DMat4>>,
    /// This is the largest world scale of the mesh, at rest or in an animation.
    pub(crate) scales: Vec<f64>,
    /// This is the longest side of the smallest scene that draws the mesh, since a viewer frames one scene at a time.
    pub(crate) scene_sizes: Vec<f64>,
    /// These joints magnify a part of the mesh by more than [`MAX_MAGNIFICATION`].
    pub(crate) magnifying_joints: Vec<BTreeSet<u16>>,
    /// The bounds are in the mesh's own units, and include its morph targets.
    pub(crate) bounds: Vec<Bounds>,
    /// This is the centre of the scene's bounding box.
    pub(crate) scene_centre: DVec3,
    /// This is the longest side of the scene's bounding box, in world units.
    pub(crate) scene_size: f64,
}

impl MeshInstances {
    pub(crate) fn of(document: &Document) -> Self {
        let hierarchy = Hierarchy::new(&document.nodes);
        let at_rest = hierarchy.world_matrices(&document.nodes);
        let mut at_max_scale = analysis::grown_matrices(document, &hierarchy, &analysis::extremes(document));
        for (owner, level) in analysis::existing_levels(document) {
            at_max_scale[level.index()] =
                hierarchy.parent(owner).map_or(DMat4::IDENTITY, |parent| at_max_scale[parent.index()])
                    * at_max_scale[level.index()];
        }
        let bounds: Vec<Bounds> = document.meshes.par_iter().map(analysis::mesh_reach).collect();
        let joints_by_skin: Vec<Vec<u16>> =
            document.skins.iter().map(|skin| magnifying_joints(skin, &at_rest, &at_max_scale)).collect();
        let mut matrices = vec![Vec::new(); bounds.len()];
        let mut scales = vec![0f64; bounds.len()];
        let mut magnifying_joints = vec![BTreeSet::new(); bounds.len()];
        let mut max_scale_bounds = Bounds::EMPTY;
        let mut drawn = Vec::new();
        for ((id, node), is_in_scene) in document.nodes.entries().zip(analysis::shown(document, &hierarchy)) {
            let Some(mesh) = node.mesh.map(|mesh| mesh.index()) else { continue };
            magnifying_joints[mesh].extend(node.skin.iter().flat_map(|skin| &joints_by_skin[skin.index()]));
            analysis::for_each_copy(document, id, &at_max_scale, |matrix| {
                scales[mesh] = scales[mesh].max(analysis::largest_scale(&matrix));
                max_scale_bounds = max_scale_bounds.union(bounds[mesh].transformed(&matrix));
            });
            if is_in_scene {
                let mut node_bounds = Bounds::EMPTY;
                analysis::for_each_copy(document, id, &at_rest, |matrix| {
                    matrices[mesh].push(matrix);
                    node_bounds = node_bounds.union(bounds[mesh].transformed(&matrix));
                });
                drawn.push((id, mesh, node_bounds));
            }
        }
        // An application may draw a mesh that no node uses, and would do so unscaled.
        scales.iter_mut().filter(|scale| !scale.is_normal()).for_each(|scale| *scale = 1.0);
        let scene_bounds: Bounds = drawn.iter().map(|&(.., bounds)| bounds).collect();
        let extents = scene_extents(document, &hierarchy, drawn.iter().map(|&(node, _, bounds)| (node, bounds)));
        let scene_bounds = if scene_bounds.extent() > 0.0 { scene_bounds } else { max_scale_bounds };
        let mut scene_sizes = vec![scene_bounds.extent().max(f64::MIN_POSITIVE); bounds.len()];
        for (node, mesh, _) in drawn.into_iter().filter(|(node, ..)| extents[node.index()] > 0.0) {
            scene_sizes[mesh] = scene_sizes[mesh].min(extents[node.index()]);
        }
        Self {
            matrices,
            scales,
            scene_sizes,
            magnifying_joints,
            bounds,
            scene_centre: scene_bounds.centre(),
            scene_size: scene_bounds.extent(),
        }
    }

    /// Returns the scale of each mesh once its scene has been enlarged to the size of all together.
    pub(crate) fn framed_scales(&self) -> Vec<f64> {
        self.scales
            .iter()
            .zip(&self.scene_sizes)
            .map(|(scale, size)| scale * (self.scene_size / size).max(1.0))
            .collect()
    }
}

/// Returns for each node the longest side of the smallest scene that has it, since a viewer frames one scene at a time.
/// `drawn` has the world bounds of nodes. A node in no scene gets the side of all together.
pub(crate) fn scene_extents(
    document: &Document,
    hierarchy: &Hierarchy,
    drawn: impl IntoIterator<Item = (Id<Node>, Bounds)>,
) -> Vec<f64> {
    let roots = hierarchy.inherit(None, |node, root| root.or(Some(node.index())));
    let root_of = |node: Id<Node>| roots[node.index()].unwrap_or(node.index());
    let mut root_bounds = vec![Bounds::EMPTY; roots.len()];
    for (node, bounds) in drawn {
        root_bounds[root_of(node)] = root_bounds[root_of(node)].union(bounds);
    }
    let mut extents = vec![root_bounds.iter().copied().collect::<Bounds>().extent(); roots.len()];
    for scene in document.scenes.iter() {
        let extent = scene.nodes.iter().map(|root| root_bounds[root.index()]).collect::<Bounds>().extent();
        for root in scene.nodes.iter().filter(|_| extent > 0.0) {
            extents[root.index()] = extents[root.index()].min(extent);
        }
    }
    document.nodes.ids().map(|node| extents[root_of(node)]).collect()
}

/// Returns the joints that are scaled up far more than the body of their skin. The slices hold each node's world matrix
/// at rest and with every animated scale at its largest.
fn magnifying_joints(skin: &Skin, at_rest: &[DMat4], at_max_scale: &[DMat4]) -> Vec<u16> {
    let [mut at_rest, at_max_scale] = [at_rest, at_max_scale].map(|world| analysis::joint_scales(skin, world));
    let median = *at_rest.select_nth_unstable_by((at_max_scale.len() - 1) / 2, f64::total_cmp).1;
    // A joint that is always far smaller than the others hides a part, so it does not count as the body.
    let body_scale = at_max_scale.iter().copied().filter(|&scale| scale > median / 2.0).fold(f64::INFINITY, f64::min);
    (0..=u16::MAX)
        .zip(at_max_scale)
        .filter(|(_, scale)| *scale > body_scale * f64::from(MAX_MAGNIFICATION))
        .map(|(joint, _)| joint)
        .collect()
}
