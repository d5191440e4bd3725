//! Measures the size of the scene in the local units of each mesh.

use glam::DMat4;
use gltfpack_document::{Document, Hierarchy, Id, Skin};
use rayon::prelude::*;

use crate::analysis;
use crate::analysis::largest_scale;
use crate::support::Bounds;

/// A joint counts as deliberately enlarged if an animation scales it by more than this factor.
const MIN_ENLARGEMENT: f64 = 1.1;

/// Returns for each mesh the extent of its scene in that mesh's units, at its most magnified instance. That may
/// be in the rest pose or with every animated scale at its maximum.
pub(super) fn scene_sizes(document: &Document, rest_bounds: &[Bounds]) -> Vec<f64> {
    let hierarchy = Hierarchy::new(&document.nodes);
    let bounds: Vec<Bounds> = (document.meshes.iter().zip(rest_bounds))
        .map(|(mesh, rest)| if rest.extent() > 0.0 { *rest } else { analysis::mesh_reach(mesh) })
        .collect();
    let world = hierarchy.world_matrices(&document.nodes);
    let at_rest = in_pose(document, &hierarchy, &bounds, &world, &vec![0.0; document.skins.len()]);
    if !analysis::moving_nodes(document).contains(&true) {
        return at_rest;
    }
    let grown = analysis::grown_matrices(document, &hierarchy, &analysis::extremes(document));
    let most_enlarged = |skin: &Skin| {
        let scales = analysis::joint_scales(skin, &grown).into_iter().zip(analysis::joint_scales(skin, &world));
        scales.filter(|&(grown, rest)| grown > rest * MIN_ENLARGEMENT).map(|(grown, _)| grown).fold(0.0, f64::max)
    };
    let skin_scales: Vec<f64> = document.skins.iter().map(most_enlarged).collect();
    at_rest
        .into_iter()
        .zip(in_pose(document, &hierarchy, &bounds, &grown, &skin_scales))
        .map(|(rest, grown)| rest.min(grown))
        .collect()
}

/// Returns the scene sizes for one pose. Each skin magnifies some part of its meshes by at least its entry in
/// `skin_scales`.
fn in_pose(
    document: &Document,
    hierarchy: &Hierarchy,
    bounds: &[Bounds],
    world: &[DMat4],
    skin_scales: &[f64],
) -> Vec<f64> {
    let of_node = |node: usize| {
        let mesh = document.nodes[Id::new(node)].mesh?;
        let mut world_bounds = Bounds::EMPTY;
        let mut scale = 0f64;
        analysis::for_each_copy(document, Id::new(node), world, |matrix| {
            let copy_scale = largest_scale(&matrix);
            if matrix.is_finite() && copy_scale > 0.0 {
                world_bounds = world_bounds.union(bounds[mesh.index()].transformed(&matrix));
                scale = scale.max(copy_scale);
            }
        });
        let skin_scale = document.nodes[Id::new(node)].skin.map_or(0.0, |skin| skin_scales[skin.index()]);
        Some((mesh, Id::new(node), world_bounds, scale.max(skin_scale)))
    };
    let drawn: Vec<_> = (0..document.nodes.len()).into_par_iter().filter_map(of_node).collect();
    let extents =
        analysis::scene_extents(document, hierarchy, drawn.iter().map(|&(_, node, bounds, _)| (node, bounds)));
    let mut sizes = vec![f64::INFINITY; document.meshes.len()];
    for (mesh, node, _, scale) in drawn.into_iter().filter(|&(.., scale)| scale > 0.0) {
        sizes[mesh.index()] = sizes[mesh.index()].min(extents[node.index()] / scale);
    }
    sizes
}
