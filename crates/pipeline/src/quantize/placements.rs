//! How large the scene is, seen from each mesh.

use glam::DMat4;
use gltfpack_document::{Document, Hierarchy, Node, Skin};
use rayon::prelude::*;

use crate::scene::{self, largest_scale};
use crate::support::Bounds;

/// For each mesh, the extent of all that is drawn in the mesh's own units, where it is magnified most. That may be at
/// rest or with every animated scale at its largest.
pub(super) fn scene_sizes(document: &Document, rest_bounds: &[Bounds]) -> Vec<f64> {
    let hierarchy = Hierarchy::new(&document.nodes);
    let bounds: Vec<Bounds> = (document.meshes.iter().zip(rest_bounds))
        .map(|(mesh, rest)| if rest.extent() > 0.0 { *rest } else { scene::mesh_reach(mesh) })
        .collect();
    let at_rest = in_pose(document, &bounds, &hierarchy.world_matrices(&document.nodes));
    if !scene::moving_nodes(document).contains(&true) {
        return at_rest;
    }
    let grown = scene::grown_matrices(document, &hierarchy, &scene::extremes(document));
    at_rest.into_iter().zip(in_pose(document, &bounds, &grown)).map(|(rest, grown)| rest.min(grown)).collect()
}

fn in_pose(document: &Document, bounds: &[Bounds], world: &[DMat4]) -> Vec<f64> {
    let of_node = |(node, matrix): (&Node, &DMat4)| {
        let (mesh, mut around, mut scale) = (node.mesh?, Bounds::EMPTY, 0f64);
        let mut place = |matrix: DMat4| {
            let own = largest_scale(&matrix);
            if matrix.is_finite() && own > 0.0 {
                (around, scale) = (around.union(bounds[mesh.index()].transformed(&matrix)), scale.max(own));
            }
        };
        match (node.skin, &node.instances) {
            (Some(skin), _) => place(bind_matrix(&document.skins[skin], world)),
            (None, Some(instances)) => instances.transforms().iter().for_each(|copy| place(*matrix * copy.matrix())),
            (None, None) => place(*matrix),
        }
        Some((mesh, around, scale))
    };
    let (mut all, mut scales) = (Bounds::EMPTY, vec![0f64; document.meshes.len()]);
    for (mesh, around, scale) in
        document.nodes.par_iter().zip(world).map(of_node).collect::<Vec<_>>().into_iter().flatten()
    {
        (all, scales[mesh.index()]) = (all.union(around), scales[mesh.index()].max(scale));
    }
    scales.into_iter().map(|scale| if scale > 0.0 { all.extent() / scale } else { f64::INFINITY }).collect()
}

/// Where a skin puts its mesh. Its first joint stands for all, as they agree in the bind pose.
fn bind_matrix(skin: &Skin, world: &[DMat4]) -> DMat4 {
    let stored = skin.inverse_bind_matrices.as_ref().map(|matrices| matrices.vectors::<16>()[0].map(f64::from));
    world[skin.joints[0].index()] * stored.map_or(DMat4::IDENTITY, |matrix| DMat4::from_cols_array(&matrix))
}
