//! Triangle lists, and the checks of their sizes and indices that all algorithms share.

/// The vertex indices of a triangle, in winding order.
pub(crate) type Triangle = [u32; 3];

/// This index marks a missing vertex, corner or triangle.
pub(crate) const NONE: u32 = u32::MAX;

/// A meshlet's triangles index its vertices with one byte.
pub(crate) const MAX_MESHLET_VERTICES: usize = 256;
pub(crate) const MAX_MESHLET_TRIANGLES: usize = 512;

pub(crate) fn triangles(indices: &[u32]) -> &[Triangle] {
    check_length(indices);
    indices.as_chunks().0
}

pub(crate) fn triangles_mut(indices: &mut [u32]) -> &mut [Triangle] {
    check_length(indices);
    indices.as_chunks_mut().0
}

fn check_length(indices: &[u32]) {
    assert!(indices.len().is_multiple_of(3), "{} indices are not a whole number of triangles", indices.len());
    check_count(indices.len());
}

#[inline]
pub(crate) fn all_distinct<T: Eq>([a, b, c]: [T; 3]) -> bool {
    (a != b) & (b != c) & (c != a)
}

pub(crate) fn check_range(indices: &[u32], vertex_count: usize) {
    let count = u32::try_from(vertex_count).unwrap_or(NONE);
    assert!(indices.iter().fold(true, |fit, &index| fit & (index < count)), "an index is not below {vertex_count}");
}

/// Checks that `count` elements can have 32-bit indices, with [`NONE`] left free.
pub(crate) fn check_count(count: usize) {
    assert!(count < NONE as usize, "{count} elements cannot be numbered in 32 bits");
}

/// Checks the counts of one meshlet, which may be empty.
pub(crate) fn check_meshlet_size(vertices: usize, triangles: usize) {
    let fits = vertices <= MAX_MESHLET_VERTICES && triangles <= MAX_MESHLET_TRIANGLES;
    assert!(fits, "a meshlet has at most 256 vertices and 512 triangles, not {vertices} and {triangles}");
}

pub(crate) fn subtract(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}
