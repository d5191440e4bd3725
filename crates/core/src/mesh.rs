//! Triangle lists and the little geometry that several algorithms share.

use glam::{UVec3, Vec3A};

use crate::Vectors;

/// The vertices of a triangle, in winding order.
pub(crate) type Triangle = [u32; 3];

/// Stands for no vertex, corner or triangle.
pub(crate) const NONE: u32 = u32::MAX;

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
pub(crate) fn all_differ<T: Eq>([a, b, c]: [T; 3]) -> bool {
    (a != b) & (b != c) & (c != a)
}

pub(crate) fn check_range(indices: &[u32], vertex_count: usize) {
    let count = u32::try_from(vertex_count).unwrap_or(NONE);
    assert!(indices.iter().fold(true, |fit, &index| fit & (index < count)), "an index is not below {vertex_count}");
}

/// Vertices and corners are numbered in 32 bits, with [`NONE`] to spare.
pub(crate) fn check_count(count: usize) {
    assert!(count < NONE as usize, "{count} elements cannot be numbered in 32 bits");
}

/// The smallest cube, aligned with the axes, around the finite coordinates of some points.
pub(crate) struct Cube {
    origin: Vec3A,
    pub(crate) side: f32,
}

impl Cube {
    pub(crate) fn around(points: Vectors<3>) -> Self {
        // Adding a NaN takes a coordinate out of both comparisons, and only what is not finite gives one.
        let widen = |[low, high]: [Vec3A; 2], point: Vec3A| {
            let point = point + point * 0.0;
            [Vec3A::select(point.cmplt(low), point, low), Vec3A::select(point.cmpgt(high), point, high)]
        };
        // Four boxes grow side by side, so that no comparison waits for the last.
        let points = points.packed();
        let mut boxes = [[Vec3A::MAX, Vec3A::MIN]; 4];
        let (quads, rest) = points.as_chunks::<4>();
        quads.iter().for_each(|quad| boxes = std::array::from_fn(|at| widen(boxes[at], quad[at].into())));
        let merge = |a: [Vec3A; 2], b: [Vec3A; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let [low, high] = rest.iter().map(|&point| point.into()).fold(boxes.into_iter().fold(boxes[0], merge), widen);
        Self { origin: low, side: (high - low).max_element().max(0.0) }
    }

    /// The coordinates of a point when the cube spans 0 to `size`. They are clamped to that, and NaN gives 0.
    #[inline]
    pub(crate) fn locate(&self, point: [f32; 3], size: f32) -> Vec3A {
        let place = (Vec3A::from(point) - self.origin) / self.side.max(f32::MIN_POSITIVE) * size;
        Vec3A::select(place.cmpgt(Vec3A::ZERO), place, Vec3A::ZERO).min(Vec3A::splat(size))
    }
}

/// The cell of a grid of whole numbers that holds a point from 0 to 2^21. One on a wall may fall on either side. Adding
/// 1.5 * 2^23 leaves the nearest whole number in the low bits, which is faster than a cast.
#[inline]
pub(crate) fn cell_at(point: Vec3A) -> UVec3 {
    UVec3::from(((point - 0.5) + 12_582_912.0).to_array().map(|value| value.to_bits() & 0x3f_ffff))
}

pub(crate) fn subtract(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}
