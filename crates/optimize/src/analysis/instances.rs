//! Where each mesh is drawn, and how large that makes its errors.

use std::collections::BTreeSet;

use glam::{DMat4, DVec3};
use gltfpack_document::{Document, Hierarchy, Skin};
use rayon::prelude::*;

use crate::analysis;
use crate::support::Bounds;

/// A part that grows by more than this is left as it is.
pub(crate) const MAX_GROWTH: f32 = 4.0;

pub(crate) struct MeshInstances {
    /// For each mesh, the world matrix of each copy that is drawn, at rest.
    pub(crate) copies: Vec<Vec<DMat4>>,
    /// For each mesh, the most that it is magnified, at rest or by an animation.
    pub(crate) scales: Vec<f64>,
    /// For each mesh, the joints that magnify a part of it.
    pub(crate) magnifying_joints: Vec<BTreeSet<u16>>,
    /// For each mesh, in its own units.
    pub(crate) bounds: Vec<Bounds>,
    /// Of the box around all that is drawn.
    pub(crate) centre: DVec3,
    /// Its longest side.
    pub(crate) size: f64,
}

impl MeshInstances {
    pub(crate) fn of(document: &Document) -> Self {
        let hierarchy = Hierarchy::new(&document.nodes);
        let at_rest = hierarchy.world_matrices(&document.nodes);
        let mut grown = analysis::grown_matrices(document, &hierarchy, &analysis::extremes(document));
        for (owner, level) in analysis::existing_levels(document) {
            grown[level.index()] =
                hierarchy.parent(owner).map_or(DMat4::IDENTITY, |parent| grown[parent.index()]) * grown[level.index()];
        }
        let bounds: Vec<Bounds> = document.meshes.par_iter().map(analysis::mesh_reach).collect();
        let of_skins: Vec<Vec<u16>> =
            document.skins.iter().map(|skin| magnifying_joints(skin, &at_rest, &grown)).collect();
        let mut copies = vec![Vec::new(); bounds.len()];
        let mut scales = vec![0f64; bounds.len()];
        let mut magnifying_joints = vec![BTreeSet::new(); bounds.len()];
        let mut around = Bounds::EMPTY;
        let mut around_grown = Bounds::EMPTY;
        for ((id, node), is_shown) in document.nodes.entries().zip(analysis::shown(document, &hierarchy)) {
            let Some(mesh) = node.mesh.map(|mesh| mesh.index()) else { continue };
            magnifying_joints[mesh].extend(node.skin.iter().flat_map(|skin| &of_skins[skin.index()]));
            analysis::for_each_copy(document, id, &grown, |matrix| {
                scales[mesh] = scales[mesh].max(analysis::largest_scale(&matrix));
                around_grown = around_grown.union(bounds[mesh].transformed(&matrix));
            });
            if is_shown {
                analysis::for_each_copy(document, id, &at_rest, |matrix| {
                    copies[mesh].push(matrix);
                    around = around.union(bounds[mesh].transformed(&matrix));
                });
            }
        }
        // What no node has may be shown by a program, as it is.
        scales.iter_mut().filter(|scale| !scale.is_normal()).for_each(|scale| *scale = 1.0);
        let around = if around.extent() > 0.0 { around } else { around_grown };
        Self { copies, scales, magnifying_joints, bounds, centre: around.centre(), size: around.extent() }
    }
}

/// The joints of a skin that are scaled up much more than its body, given the world matrix of each node in two poses.
fn magnifying_joints(skin: &Skin, at_rest: &[DMat4], grown: &[DMat4]) -> Vec<u16> {
    let [mut at_rest, grown] = [at_rest, grown].map(|world| analysis::joint_scales(skin, world));
    let median = *at_rest.select_nth_unstable_by((grown.len() - 1) / 2, f64::total_cmp).1;
    // A joint that is always far smaller than the rest hides something.
    let body = grown.iter().copied().filter(|&scale| scale > median / 2.0).fold(f64::INFINITY, f64::min);
    (0..=u16::MAX)
        .zip(grown)
        .filter(|(_, scale)| *scale > body * f64::from(MAX_GROWTH))
        .map(|(joint, _)| joint)
        .collect()
}
