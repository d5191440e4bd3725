//! A bounding volume hierarchy over triangles that are already in a spatially coherent order.

use glam::{Vec3A, Vec4};
use smallvec::SmallVec;

use crate::simplify::surface::has_area;
use crate::unfused::Unfused;

/// The three vertex positions of a triangle.
pub(super) type TrianglePositions = [Vec3A; 3];

/// A search gives up after this many nodes, which bounds its time where thousands of triangles overlap.
const MAX_VISITS: usize = 1 << 12;

pub(super) struct Bvh {
    /// This holds each triangle's index in the caller's list, and its positions.
    pub(super) triangles: Vec<(u32, TrianglePositions)>,
    /// The children of node `n` start at `4 * n` in the previous level, or in the triangles for level 0.
    levels: Vec<Vec<Node>>,
}

/// The bounding boxes of four children, one in each lane.
struct Node {
    low: [Vec4; 3],
    high: [Vec4; 3],
}

type Bounds = [Vec3A; 2];
/// A stack of nodes to visit, each with its squared distance, its level and its index in that level.
type Stack = SmallVec<[(f32, usize, usize); 64]>;

impl Node {
    fn around(children: impl Iterator<Item = Bounds>) -> Self {
        let mut node = Self { low: [Vec4::INFINITY; 3], high: [Vec4::NEG_INFINITY; 3] };
        for (lane, [low, high]) in children.enumerate() {
            for axis in 0..3 {
                node.low[axis][lane] = low[axis];
                node.high[axis][lane] = high[axis];
            }
        }
        node
    }

    fn bounds(&self) -> Bounds {
        [self.low.map(Vec4::min_element).into(), self.high.map(Vec4::max_element).into()]
    }

    /// Returns the squared distance from a box to each child.
    #[inline]
    fn distances(&self, [low, high]: Bounds) -> [f32; 4] {
        let gap = |axis: usize| (self.low[axis] - high[axis]).max(low[axis] - self.high[axis]).max(Vec4::ZERO);
        let [x, y, z] = [gap(0), gap(1), gap(2)];
        (x * x + y * y + z * z).to_array()
    }
}

impl Bvh {
    pub(super) fn new(triangles: Vec<(u32, TrianglePositions)>) -> Self {
        let leaf = |chunk: &[(u32, TrianglePositions)]| Node::around(chunk.iter().map(|(_, corners)| bounds(corners)));
        let mut levels = vec![Vec::from_iter(triangles.chunks(4).map(leaf))];
        while let Some(below) = levels.last().filter(|below| below.len() > 1) {
            levels.push(below.chunks(4).map(|chunk| Node::around(chunk.iter().map(Node::bounds))).collect());
        }
        Self { triangles, levels }
    }

    /// Returns the slot and the face of the triangle nearest to a point, among those within the squared distance
    /// `max_distance`. The search widens from the slot `start`, and ends at the first triangle within the squared
    /// distance `enough`.
    pub(super) fn nearest(
        &self,
        point: Vec3A,
        mut max_distance: f32,
        enough: f32,
        start: usize,
    ) -> Option<(usize, Face)> {
        let mut nearest = None;
        let mut visits = 0;
        let mut stack = Stack::new();
        for top in (0..self.levels.len()).take_while(|_| start < self.triangles.len()) {
            stack.push((0.0, top, start >> (2 * top + 2)));
            let searched = (top > 0).then_some((top, start >> (2 * top)));
            while let Some((distance, level, node)) = stack.pop().filter(|_| visits < MAX_VISITS) {
                if distance > max_distance {
                    continue;
                }
                visits += 1;
                let first = stack.len();
                for (child, distance) in (4 * node..).zip(self.levels[level][node].distances([point; 2])) {
                    if distance > max_distance || searched == Some((level, child)) {
                        continue;
                    }
                    if level > 0 {
                        stack.push((distance, level - 1, child));
                    } else if let Some(face) = Face::of(&self.triangles[child].1) {
                        match face.distance(point) {
                            exact if exact <= enough => return Some((child, face)),
                            exact if exact <= max_distance => {
                                nearest = Some((child, face));
                                max_distance = exact;
                            }
                            _ => {}
                        }
                    }
                }
                stack[first..].sort_by(|a, b| b.0.total_cmp(&a.0));
            }
        }
        nearest
    }

    /// Iterates over the indices of the triangles whose boxes are within the squared distance `max_distance` of the box
    /// of `corners`.
    pub(super) fn near(&self, corners: &TrianglePositions, max_distance: f32) -> impl Iterator<Item = u32> {
        let query = bounds(corners);
        let mut stack = Stack::from_iter(self.triangles.first().map(|_| (0.0, self.levels.len() - 1, 0)));
        let leaves = std::iter::from_fn(move || {
            loop {
                let (_, level, node) = stack.pop()?;
                let children = (4 * node..).zip(self.levels[level][node].distances(query));
                let near = children.filter(move |&(_, distance)| distance <= max_distance);
                if level == 0 {
                    return Some(near);
                }
                stack.extend(near.map(|(child, distance)| (distance, level - 1, child)));
            }
        });
        leaves.flatten().map(|(triangle, _)| self.triangles[triangle].0)
    }
}

fn bounds(&[a, b, c]: &TrianglePositions) -> Bounds {
    [a.min(b).min(c), a.max(b).max(c)]
}

/// A non-degenerate triangle, prepared for distance queries.
#[derive(Clone, Copy)]
pub(super) struct Face {
    pub(super) corners: TrianglePositions,
    /// These are the edges that start at each corner.
    edges: [Vec3A; 3],
    normal: Vec3A,
}

impl Face {
    #[inline]
    pub(super) fn of(&corners @ [a, b, c]: &TrianglePositions) -> Option<Self> {
        let edges = [b - a, c - b, a - c];
        let normal = edges[0].unfused_cross(edges[1]);
        has_area(edges[0], edges[1]).then_some(Self { corners, edges, normal })
    }

    /// Returns the direction that points out of the triangle across an edge. It is not normalized.
    #[inline]
    pub(super) fn outward(&self, edge: usize) -> Vec3A {
        self.edges[edge].unfused_cross(self.normal)
    }

    /// Returns the squared distance from a point to the triangle.
    #[inline]
    pub(super) fn distance(&self, point: Vec3A) -> f32 {
        let mut nearest = f32::INFINITY;
        for edge in 0..3 {
            let offset = point - self.corners[edge];
            let along = self.edges[edge];
            if offset.dot(self.outward(edge)) > 0.0 {
                let t = (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0);
                nearest = nearest.min(offset.distance_squared(along * t));
            }
        }
        match nearest {
            f32::INFINITY => (point - self.corners[0]).dot(self.normal).powi(2) / self.normal.length_squared(),
            _ => nearest,
        }
    }
}
