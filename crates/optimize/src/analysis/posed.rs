//! The geometry of a document as its rest pose shows it.

use glam::{DMat4, Vec3};
use gltfpack_document::{Document, Geometry, Hierarchy, Id, Node, Primitive};

use crate::analysis;
use crate::support::Bounds;
use crate::support::deform::{apply_morph_targets, apply_skin};

/// Calls `visit` for each visible primitive of each node, with its geometry after morphing and skinning, and with the
/// world matrix of each of its instances.
pub(crate) fn for_each_posed(document: &Document, mut visit: impl FnMut(&Primitive, &Geometry, &[DMat4])) {
    let hierarchy = Hierarchy::new(&document.nodes);
    let world = hierarchy.world_matrices(&document.nodes);
    let is_shown = analysis::shown(document, &hierarchy);
    let is_hidden = analysis::hidden_nodes(document, &hierarchy);
    let is_visible = |(id, _): &(Id<Node>, &Node)| is_shown[id.index()] && !is_hidden[id.index()];
    for (id, node) in document.nodes.entries().filter(is_visible) {
        let Some(mesh) = node.mesh.map(|mesh| &document.meshes[mesh]) else { continue };
        let weights = if node.weights.is_empty() { &mesh.weights } else { &node.weights };
        let joints = node.skin.map(|skin| Vec::from_iter(analysis::bind_matrices(&document.skins[skin], &world)));
        let matrices = match &node.instances {
            Some(instances) => instances.transforms().iter().map(|copy| world[id.index()] * copy.matrix()).collect(),
            None => vec![world[id.index()]],
        };
        for primitive in &mesh.primitives {
            let mut geometry = primitive.geometry.clone();
            apply_morph_targets(&mut geometry, weights);
            match joints.as_ref().filter(|_| geometry.is_skinned()) {
                Some(joints) => {
                    apply_skin(&mut geometry, joints, false);
                    visit(primitive, &geometry, &[DMat4::IDENTITY]);
                }
                None => visit(primitive, &geometry, &matrices),
            }
        }
    }
}

/// Returns the exact bounds of the vertices that the scenes draw at rest, after the transform `outer`.
pub(crate) fn posed_bounds(document: &Document, outer: &DMat4) -> Bounds {
    let mut bounds = Bounds::EMPTY;
    // The copies of a mesh share its positions, unless they are deformed.
    let mut known = foldhash::HashMap::default();
    for_each_posed(document, |primitive, geometry, matrices| {
        let Some(positions) = geometry.positions() else { return };
        let local = match primitive.geometry.positions().map(|stream| stream.bytes().address()) {
            Some(address) if address == positions.bytes().address() => {
                *known.entry(address).or_insert_with(|| analysis::rest_bounds(geometry))
            }
            _ => analysis::rest_bounds(geometry),
        };
        for matrix in matrices.iter().map(|matrix| *outer * *matrix) {
            // Most copies in a large scene lie inside the bounds so far.
            if bounds.union(local.transformed(&matrix)) == bounds && local.extent().is_finite() {
                continue;
            }
            let points = positions.vectors::<3>();
            let place = |point: &[f32; 3]| {
                Some(matrix.transform_point3(Vec3::from(*point).as_dvec3())).filter(|point| point.is_finite())
            };
            bounds = bounds.union(match &geometry.indices {
                Some(list) => {
                    list.indices().iter().filter_map(|&at| place(&points[at as usize])).map(Bounds::at).collect()
                }
                None => points.iter().filter_map(place).map(Bounds::at).collect(),
            });
        }
    });
    bounds
}
