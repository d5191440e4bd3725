//! Verifies that every point of a triangle is near a mesh.
//!
//! The distance to one triangle is convex, so a convex polygon is within the tolerance of it if all its corners are. A
//! polygon that fails this test is cut along an edge of the nearest triangle, and each part is tested separately.

use glam::Vec3A;
use smallvec::SmallVec;

use super::bvh::{Bvh, Face, TrianglePositions};

/// Lengths below this ratio of the tolerance are not resolved.
const RESOLUTION: f32 = 1.0 / 16.0;
/// A triangle within this ratio of the tolerance serves as well as the nearest one.
const NEAR_ENOUGH: f32 = 0.4;
/// A triangle is cut into at most the first number of parts, plus the second for each triangle of the mesh.
const MAX_PARTS: [usize; 2] = [1 << 10, 16];

type Polygon = SmallVec<[Vec3A; 6]>;

/// Tests triangles against one mesh. It is fastest if each triangle is near the previous one.
pub(super) struct Cover<'a> {
    mesh: &'a Bvh,
    tolerance: f32,
    /// This is the mesh triangle that was found last, with its slot in the BVH.
    latest: Option<(usize, Face)>,
    parts: Vec<Polygon>,
}

impl<'a> Cover<'a> {
    pub(super) fn new(mesh: &'a Bvh, tolerance: f32) -> Self {
        Self { mesh, tolerance, latest: None, parts: Vec::new() }
    }

    /// Returns whether a whole triangle is within the tolerance of the mesh. It may reject one that barely is.
    pub(super) fn covers(&mut self, triangle: &TrianglePositions) -> bool {
        self.parts.clear();
        self.parts.push(Polygon::from_slice(triangle));
        for _ in 0..MAX_PARTS[0] + MAX_PARTS[1] * self.mesh.triangles.len() {
            let Some(part) = self.parts.pop() else { return true };
            if !self.accept_or_cut(&part) {
                return false;
            }
        }
        false
    }

    /// Accepts a part or queues its halves. Returns false if a point of the part is beyond the tolerance.
    fn accept_or_cut(&mut self, part: &[Vec3A]) -> bool {
        let tolerance = self.tolerance * self.tolerance;
        if self.latest.is_some_and(|(_, face)| part.iter().all(|&corner| face.distance(corner) <= tolerance)) {
            return true;
        }
        let centre = part.iter().sum::<Vec3A>() / part.len() as f32;
        let Some(face) = self.nearest(centre) else { return false };
        let (distance, farthest) = farthest(part, |corner| face.distance(corner));
        if distance <= tolerance {
            return true;
        }
        if let Some((origin, normal)) = self.edge_towards(&face, farthest, part) {
            self.cut(part, origin, normal);
            return true;
        }
        // The part rises from the triangle or lies beside it, so it is halved across its length.
        let (length, opposite) = self::farthest(part, |corner| corner.distance_squared(farthest));
        if length < tolerance * RESOLUTION * RESOLUTION || self.nearest(farthest).is_none() {
            return false;
        }
        self.cut(part, farthest.midpoint(opposite), farthest - opposite);
        true
    }

    fn nearest(&mut self, point: Vec3A) -> Option<Face> {
        let start = self.latest.map_or(0, |(slot, _)| slot);
        let nearest =
            self.mesh.nearest(point, self.tolerance.powi(2), (self.tolerance * NEAR_ENOUGH).powi(2), start)?;
        Some(self.latest.insert(nearest).1)
    }

    /// Returns a point and the normal of the plane through an edge of `face`, perpendicular to the face, that best
    /// separates `far` from the rest of the part.
    fn edge_towards(&self, face: &Face, far: Vec3A, part: &[Vec3A]) -> Option<(Vec3A, Vec3A)> {
        let margin = self.tolerance * RESOLUTION;
        let mut best = None;
        let mut beyond = margin;
        for edge in 0..3 {
            let origin = face.corners[edge];
            let normal = face.outward(edge).normalize_or_zero();
            let side = |point: Vec3A| (point - origin).dot(normal);
            if side(far) > beyond && part.iter().any(|&corner| side(corner) < -margin) {
                best = Some((origin, normal));
                beyond = side(far);
            }
        }
        best
    }

    /// Queues the two halves of a part. The half behind the plane is tested first.
    fn cut(&mut self, part: &[Vec3A], origin: Vec3A, normal: Vec3A) {
        let mut halves = [Polygon::new(), Polygon::new()];
        for (&start, &end) in part.iter().zip(part.iter().cycle().skip(1)) {
            let [from, to] = [start, end].map(|corner| (corner - origin).dot(normal));
            halves[usize::from(from < 0.0)].push(start);
            if (from < 0.0) != (to < 0.0) {
                let crossing = start + (end - start) * (from / (from - to));
                halves.iter_mut().for_each(|half| half.push(crossing));
            }
        }
        self.parts.extend(halves.into_iter().filter(|half| !half.is_empty()));
    }
}

/// Returns the largest `distance` of a corner, and that corner.
fn farthest(part: &[Vec3A], distance: impl Fn(Vec3A) -> f32) -> (f32, Vec3A) {
    let measured = part.iter().map(|&corner| (distance(corner), corner));
    measured.fold((0.0, part[0]), |best, next| if next.0 > best.0 { next } else { best })
}
