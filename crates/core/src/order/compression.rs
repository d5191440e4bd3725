//! The order that compresses best.

use super::surface::{Surface, next, previous};
use crate::{VertexStream, mesh, weld};

/// Orders triangles so that both the indices and the vertices, once in fetch order, compress well.
///
/// # Panics
/// If `indices` is not a triangle list over `positions`.
pub fn for_compression(indices: &mut [u32], positions: VertexStream) {
    let triangles = mesh::triangles_mut(indices);
    let mut surface = Surface::new(triangles, weld::leaders(&[positions]).len());
    let (mut drawn, mut gates) = (0, Vec::new());
    for start in (0..triangles.len() as u32).map(|triangle| triangle * 3) {
        gates.push(start);
        gates.extend(surface.across(start));
        while let Some(gate) = gates.pop() {
            if surface.is_open(gate) {
                triangles[drawn] = surface.draw(gate);
                drawn += 1;
                gates.extend([previous(gate), next(gate)].into_iter().filter_map(|edge| surface.across(edge)));
            }
        }
    }
}
