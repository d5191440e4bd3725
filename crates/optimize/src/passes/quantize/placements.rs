//! How large the scene is, seen from each mesh.

use glam::DMat4;
use gltfpack_document::{Document, Hierarchy, Id, Skin};
use rayon::prelude::*;

use crate::analysis;
use crate::analysis::largest_scale;
use crate::support::Bounds;

/// An animation that scales a joint by more than this does so on purpose.
const ENLARGED: f64 = 1.1;

/// For each mesh, the extent of all that is drawn in the mesh's own units, where it is magnified most. That may be at
/// rest or with every animated scale at its largest.
pub(super) fn scene_sizes(document: &Document, rest_bounds: &[Bounds]) -> Vec<f64> {
    let hierarchy = Hierarchy::new(&document.nodes);
    let bounds: Vec<Bounds> = (document.meshes.iter().zip(rest_bounds))
        .map(|(mesh, rest)| if rest.extent() > 0.0 { *rest } else { analysis::mesh_reach(mesh) })
        .collect();
    let world = hierarchy.world_matrices(&document.nodes);
    let at_rest = in_pose(document, &bounds, &world, &vec![0.0; document.skins.len()]);
    if !analysis::moving_nodes(document).contains(&true) {
        return at_rest;
    }
    let grown = analysis::grown_matrices(document, &hierarchy, &analysis::extremes(document));
    let most_enlarged = |skin: &Skin| {
        let scales = analysis::joint_scales(skin, &grown).into_iter().zip(analysis::joint_scales(skin, &world));
        scales.filter(|&(grown, rest)| grown > rest * ENLARGED).map(|(grown, _)| grown).fold(0.0, f64::max)
    };
    let of_skins: Vec<f64> = document.skins.iter().map(most_enlarged).collect();
    at_rest
        .into_iter()
        .zip(in_pose(document, &bounds, &grown, &of_skins))
        .map(|(rest, grown)| rest.min(grown))
        .collect()
}

/// Each skin magnifies some part of its meshes at least as much as `of_skins` says.
fn in_pose(document: &Document, bounds: &[Bounds], world: &[DMat4], of_skins: &[f64]) -> Vec<f64> {
    let of_node = |node: usize| {
        let mesh = document.nodes[Id::new(node)].mesh?;
        let mut around = Bounds::EMPTY;
        let mut scale = 0f64;
        analysis::for_each_copy(document, Id::new(node), world, |matrix| {
            let own = largest_scale(&matrix);
            if matrix.is_finite() && own > 0.0 {
                around = around.union(bounds[mesh.index()].transformed(&matrix));
                scale = scale.max(own);
            }
        });
        let of_skin = document.nodes[Id::new(node)].skin.map_or(0.0, |skin| of_skins[skin.index()]);
        Some((mesh, around, scale.max(of_skin)))
    };
    let mut all = Bounds::EMPTY;
    let mut scales = vec![0f64; document.meshes.len()];
    for (mesh, around, scale) in
        (0..document.nodes.len()).into_par_iter().map(of_node).collect::<Vec<_>>().into_iter().flatten()
    {
        all = all.union(around);
        scales[mesh.index()] = scales[mesh.index()].max(scale);
    }
    scales.into_iter().map(|scale| if scale > 0.0 { all.extent() / scale } else { f64::INFINITY }).collect()
}
