//! Finds the centre of the smallest enclosing ball by pivoting, after Gärtner, "Fast and Robust Smallest Enclosing
//! Balls" (1999). Callers measure the radius themselves, so rounding here can cost tightness but never containment.

use glam::{Vec3, Vec4};
use smallvec::SmallVec;

/// The search ends when the squared radius is within this factor of the minimum.
const TOLERANCE: f32 = 1.004;
/// Points need about five steps. Spheres may need more, because their farthest points move with the centre.
const MAX_STEPS: usize = 24;

/// Returns a centre for a shape that contains `start`, and the squared distance from that centre to the shape's
/// `farthest` point.
pub(super) fn centre(start: Vec3, farthest: impl Fn(Vec3) -> Vec3) -> (Vec3, f32) {
    let mut ball = Ball::at(farthest(start));
    let mut best = (start, ball.centre.distance_squared(start));
    for _ in 0..MAX_STEPS {
        let pivot = farthest(ball.centre);
        let squared_distance = pivot.distance_squared(ball.centre);
        if squared_distance < best.1 {
            best = (ball.centre, squared_distance);
        }
        if best.1 <= ball.squared_radius * TOLERANCE {
            break;
        }
        let grown = Ball::at(pivot).grown_around(&ball.support[..ball.count]);
        if grown.squared_radius <= ball.squared_radius {
            break;
        }
        ball = grown;
    }
    best
}

/// The smallest ball that has up to four support points on its surface.
#[derive(Clone, Copy)]
struct Ball {
    centre: Vec3,
    squared_radius: f32,
    support: [Vec3; 4],
    count: usize,
    /// These orthogonal directions span the support points. Each comes with the inverse of its squared length.
    basis: [(Vec3, f32); 3],
}

impl Ball {
    fn at(point: Vec3) -> Self {
        Self { centre: point, squared_radius: 0.0, support: [point; 4], count: 1, basis: Default::default() }
    }

    /// Returns the smallest ball that keeps these support points and contains `points`.
    fn grown_around(&self, points: &[Vec3]) -> Self {
        let mut ball = *self;
        for (before, &point) in points.iter().enumerate() {
            if point.distance_squared(ball.centre) > ball.squared_radius
                && let Some(wider) = self.with_support(point)
            {
                ball = wider.grown_around(&points[..before]);
            }
        }
        ball
    }

    /// Adds a support point, or returns `None` if it lies in the span of the others.
    fn with_support(&self, point: Vec3) -> Option<Self> {
        let offset = point - self.support[0];
        let dimensions = self.count - 1;
        let along = |&(direction, inverse): &(Vec3, f32)| direction * (offset.dot(direction) * inverse);
        let perpendicular = offset - self.basis[..dimensions].iter().map(along).sum::<Vec3>();
        (dimensions < 3 && perpendicular.length_squared() > offset.length_squared() * 1e-8).then(|| {
            let inverse = perpendicular.length_squared().recip();
            let half_excess = (point.distance_squared(self.centre) - self.squared_radius) / 2.0;
            let mut ball = *self;
            ball.centre += perpendicular * (half_excess * inverse);
            ball.squared_radius += half_excess * inverse * half_excess;
            ball.support[self.count] = point;
            ball.basis[dimensions] = (perpendicular, inverse);
            ball.count = self.count + 1;
            ball
        })
    }
}

/// Points in groups of four, stored as their x, y and z components. The last group is padded with a copy of a point.
pub(super) struct PointSet {
    quads: SmallVec<[[Vec4; 3]; 32]>,
}

impl PointSet {
    pub(super) fn new(mut points: impl Iterator<Item = Vec3>) -> Self {
        let mut quads = SmallVec::new();
        while let Some(a) = points.next() {
            let [b, c, d] = [(); 3].map(|()| points.next().unwrap_or(a));
            quads.push([0, 1, 2].map(|axis| Vec4::new(a[axis], b[axis], c[axis], d[axis])));
        }
        Self { quads }
    }

    /// Calls [`centre`] for these points, or returns `None` if there are none.
    pub(super) fn centre(&self) -> Option<(Vec3, f32)> {
        (!self.quads.is_empty()).then(|| centre(self.point(0, 0), |from| self.farthest(from)))
    }

    pub(super) fn farthest(&self, from: Vec3) -> Vec3 {
        let mut max_distances = Vec4::ZERO;
        let mut best_quads = Vec4::ZERO;
        for (quad, &[x, y, z]) in self.quads.iter().enumerate() {
            let x = x - from.x;
            let y = y - from.y;
            let z = z - from.z;
            let distance = x * x + y * y + z * z;
            best_quads = Vec4::select(distance.cmpgt(max_distances), bytemuck::cast([quad as u32; 4]), best_quads);
            max_distances = max_distances.max(distance);
        }
        let lane =
            max_distances.cmpeq(Vec4::splat(max_distances.max_element())).bitmask().trailing_zeros() as usize % 4;
        self.point(best_quads[lane].to_bits() as usize, lane)
    }

    /// Returns the distance to the farthest point, even where its square overflows or underflows an `f32`.
    pub(super) fn max_distance_f64(&self, from: Vec3) -> f32 {
        let points = (0..self.quads.len() * 4).map(|i| self.point(i / 4, i % 4));
        points.map(|point| point.as_dvec3().distance(from.as_dvec3())).fold(0.0, f64::max) as f32
    }

    fn point(&self, quad: usize, lane: usize) -> Vec3 {
        self.quads[quad].map(|values| values[lane]).into()
    }
}
