//! Orders points and triangles along a space-filling curve.

use glam::Vec3A;

use super::radix;
use crate::bounding_cube::{BoundingCube, cell_at};
use crate::{Index, Remap, Vectors, chunks, index, mesh};

/// A 64-bit key has this many bits of each coordinate.
const BITS: u32 = 21;

/// Orders points along a Morton curve, so that neighbours in memory are close in space and a point cloud compresses
/// well.
///
/// ```
/// let positions = [0.0, 9.0, 1.0, 8.0].map(|x| [x, 0.0, 0.0]);
/// assert_eq!(gltfpack_core::order::points_spatially(&positions).sources(), [0, 2, 3, 1]);
/// ```
pub fn points_spatially<'a>(positions: impl Into<Vectors<'a, 3>>) -> Remap {
    order_points(&positions.into().packed())
}

fn order_points(positions: &[[f32; 3]]) -> Remap {
    let cube = BoundingCube::around(positions.into());
    Remap::from_order(morton_order(positions, |&position| cube.locate(position, 1.0)).1, positions.len())
}

/// Orders triangles along a Morton curve through their centroids.
///
/// ```
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let mut indices: [u16; 6] = [0, 2, 3, 0, 1, 2];
/// gltfpack_core::order::triangles_spatially(&mut indices, &positions);
/// assert_eq!(indices, [0, 1, 2, 0, 2, 3]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`.
pub fn triangles_spatially<'a>(indices: &mut [impl Index], positions: impl Into<Vectors<'a, 3>>) {
    index::edit(indices, |indices| order_triangles(indices, &positions.into().packed()));
}

fn order_triangles(indices: &mut [u32], positions: &[[f32; 3]]) {
    let triangles = mesh::triangles_mut(indices);
    let cube = BoundingCube::around(positions.into());
    let centroid = |triangle: &mesh::Triangle| {
        triangle.iter().map(|&vertex| Vec3A::from(positions[vertex as usize]) * (1.0 / 3.0)).sum::<Vec3A>()
    };
    let (_, order) = morton_order(triangles, |triangle| cube.locate(centroid(triangle).into(), 1.0));
    let source = triangles.to_vec();
    triangles.iter_mut().zip(order).for_each(|(triangle, index)| *triangle = source[index as usize]);
}

/// Returns the Morton key of each item, whose `point` must be in the unit cube, and the items' indices in key order.
/// Keys with a common prefix are in the same cell of a binary tree over the cube.
pub(crate) fn morton_order<T: Sync>(items: &[T], point: impl Fn(&T) -> Vec3A + Sync) -> (Vec<u64>, Vec<u32>) {
    mesh::check_count(items.len());
    let keys = chunks::map_chunks(items, |items, keys| {
        for (key, item) in keys.iter_mut().zip(items) {
            let cell = cell_at(point(item) * ((1 << BITS) - 1) as f32);
            let [x, y, z] = cell.to_array().map(|bits| spread(bits as usize));
            *key = x << 1 | y << 2 | z << 3;
        }
    });
    let order = radix::order(&keys);
    (keys, order)
}

/// Moves bit `n` to bit `3 * n`, eleven bits at a time.
#[inline]
fn spread(bits: usize) -> u64 {
    static TABLE: [u32; 1 << 11] = {
        let mut table = [0; 1 << 11];
        let mut bits = 1;
        while bits < table.len() {
            table[bits] = table[bits / 2] << 3 | bits as u32 & 1;
            bits += 1;
        }
        table
    };
    u64::from(TABLE[bits % TABLE.len()]) | u64::from(TABLE[(bits >> 11) % TABLE.len()]) << 33
}
