//! Proving that every point of a triangle is near a mesh.
//!
//! The distance to one triangle is convex, so a convex polygon is within reach of it if all its corners are. A polygon
//! for which that fails is cut along an edge of the triangle nearest to it, and each part is tried by itself.

use glam::Vec3A;
use smallvec::SmallVec;

use super::bvh::{Bvh, Corners, Face};

/// Lengths below this share of the reach are not told apart.
const RESOLUTION: f32 = 1.0 / 16.0;
/// A triangle within this share of the reach serves as well as the nearest.
const NEAR_ENOUGH: f32 = 0.4;
/// A triangle is cut into at most so many parts, and so many more for each triangle of the mesh.
const MAX_PARTS: [usize; 2] = [1 << 10, 16];

type Polygon = SmallVec<[Vec3A; 6]>;

/// Tests triangles against one mesh. It is fastest if each is near the one before it.
pub(super) struct Cover<'a> {
    mesh: &'a Bvh,
    reach: f32,
    /// The triangle of the mesh that was found last, and its place.
    latest: Option<(usize, Face)>,
    parts: Vec<Polygon>,
}

impl<'a> Cover<'a> {
    pub(super) fn new(mesh: &'a Bvh, reach: f32) -> Self {
        Self { mesh, reach, latest: None, parts: Vec::new() }
    }

    /// Whether all of a triangle is within reach of the mesh. It may say no for one that is only just so.
    pub(super) fn holds(&mut self, triangle: &Corners) -> bool {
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

    /// Returns false if a point of the part is out of reach.
    fn accept_or_cut(&mut self, part: &[Vec3A]) -> bool {
        let reach = self.reach * self.reach;
        if self.latest.is_some_and(|(_, face)| part.iter().all(|&corner| face.distance(corner) <= reach)) {
            return true;
        }
        let centre = part.iter().sum::<Vec3A>() / part.len() as f32;
        let Some(face) = self.nearest(centre) else { return false };
        let (distance, farthest) = farthest(part, |corner| face.distance(corner));
        if distance <= reach {
            return true;
        }
        if let Some((origin, normal)) = self.edge_towards(&face, farthest, part) {
            self.cut(part, origin, normal);
            return true;
        }
        // The part rises from the triangle, or lies beside it. It is halved across its length.
        let (length, opposite) = self::farthest(part, |corner| corner.distance_squared(farthest));
        if length < reach * RESOLUTION * RESOLUTION || self.nearest(farthest).is_none() {
            return false;
        }
        self.cut(part, farthest.midpoint(opposite), farthest - opposite);
        true
    }

    fn nearest(&mut self, point: Vec3A) -> Option<Face> {
        let start = self.latest.map_or(0, |(place, _)| place);
        let found = self.mesh.nearest(point, self.reach.powi(2), (self.reach * NEAR_ENOUGH).powi(2), start)?;
        Some(self.latest.insert(found).1)
    }

    /// A point and the normal of the plane that stands on an edge of `face` and best parts `far` from the rest.
    fn edge_towards(&self, face: &Face, far: Vec3A, part: &[Vec3A]) -> Option<(Vec3A, Vec3A)> {
        let margin = self.reach * RESOLUTION;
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

    /// The half behind the plane is tried first.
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

/// The greatest `distance` of a corner, and that corner.
fn farthest(part: &[Vec3A], distance: impl Fn(Vec3A) -> f32) -> (f32, Vec3A) {
    let measured = part.iter().map(|&corner| (distance(corner), corner));
    measured.fold((0.0, part[0]), |most, own| if own.0 > most.0 { own } else { most })
}
