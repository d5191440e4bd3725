//! Where each mesh is drawn, and how large that makes its errors.

use std::collections::BTreeSet;

use glam::{DMat4, DVec3};
use gltfpack_document::{Document, Hierarchy};
use rayon::prelude::*;

use super::poses;
use crate::scene;
use crate::support::Bounds;

pub(crate) struct Stage {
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

impl Stage {
    pub(crate) fn of(document: &Document) -> Self {
        let hierarchy = Hierarchy::new(&document.nodes);
        let at_rest = hierarchy.world_matrices(&document.nodes);
        let mut grown = scene::grown_matrices(document, &hierarchy, &scene::extremes(document));
        for (owner, level) in scene::existing_levels(document) {
            grown[level.index()] =
                hierarchy.parent(owner).map_or(DMat4::IDENTITY, |parent| grown[parent.index()]) * grown[level.index()];
        }
        let bounds: Vec<Bounds> = document.meshes.par_iter().map(scene::mesh_reach).collect();
        let of_skins: Vec<Vec<u16>> =
            document.skins.iter().map(|skin| poses::magnifying_joints(skin, &at_rest, &grown)).collect();
        let mut copies = vec![Vec::new(); bounds.len()];
        let mut scales = vec![0f64; bounds.len()];
        let mut magnifying_joints = vec![BTreeSet::new(); bounds.len()];
        let mut around = Bounds::EMPTY;
        let mut around_grown = Bounds::EMPTY;
        for ((id, node), is_shown) in document.nodes.entries().zip(scene::shown(document, &hierarchy)) {
            let Some(mesh) = node.mesh.map(|mesh| mesh.index()) else { continue };
            magnifying_joints[mesh].extend(node.skin.iter().flat_map(|skin| &of_skins[skin.index()]));
            scene::for_each_copy(document, id, &grown, |matrix| {
                scales[mesh] = scales[mesh].max(scene::largest_scale(&matrix));
                around_grown = around_grown.union(bounds[mesh].transformed(&matrix));
            });
            if is_shown {
                scene::for_each_copy(document, id, &at_rest, |matrix| {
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
