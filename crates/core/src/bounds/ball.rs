//! The centre of the smallest ball around a shape, by pivoting (Gärtner, "Fast and Robust Smallest Enclosing Balls",
//! 1999). Callers measure the radius themselves, so rounding here can cost tightness but never containment.

use glam::{Vec3, Vec4};
use smallvec::SmallVec;

/// The search ends when the squared radius is this close to the least.
const TOLERANCE: f32 = 1.004;
/// Points need about five. Spheres, whose farthest points keep moving, may need more.
const MAX_STEPS: usize = 24;

/// A centre for a shape that holds `start`, and the squared distance to the point that is `farthest` from it.
pub(super) fn centre(start: Vec3, farthest: impl Fn(Vec3) -> Vec3) -> (Vec3, f32) {
    let mut ball = Ball::at(farthest(start));
    let mut best = (start, ball.centre.distance_squared(start));
    for _ in 0..MAX_STEPS {
        let pivot = farthest(ball.centre);
        let reach = pivot.distance_squared(ball.centre);
        if reach < best.1 {
            best = (ball.centre, reach);
        }
        if best.1 <= ball.squared_radius * TOLERANCE {
            break;
        }
        let grown = Ball::at(pivot).grown_around(&ball.rim[..ball.count]);
        if grown.squared_radius <= ball.squared_radius {
            break;
        }
        ball = grown;
    }
    best
}

/// The smallest ball that has up to four given points on its rim.
#[derive(Clone, Copy)]
struct Ball {
    centre: Vec3,
    squared_radius: f32,
    rim: [Vec3; 4],
    count: usize,
    /// Orthogonal directions that span the rim, each with the inverse of its squared length.
    span: [(Vec3, f32); 3],
}

impl Ball {
    fn at(point: Vec3) -> Self {
        Self { centre: point, squared_radius: 0.0, rim: [point; 4], count: 1, span: Default::default() }
    }

    /// The smallest ball that keeps this rim and holds `points`.
    fn grown_around(&self, points: &[Vec3]) -> Self {
        let mut ball = *self;
        for (before, &point) in points.iter().enumerate() {
            if point.distance_squared(ball.centre) > ball.squared_radius
                && let Some(wider) = self.through(point)
            {
                ball = wider.grown_around(&points[..before]);
            }
        }
        ball
    }

    /// None if the point lies in the span of the rim.
    fn through(&self, point: Vec3) -> Option<Self> {
        let offset = point - self.rim[0];
        let dimensions = self.count - 1;
        let along = |&(direction, inverse): &(Vec3, f32)| direction * (offset.dot(direction) * inverse);
        let across = offset - self.span[..dimensions].iter().map(along).sum::<Vec3>();
        (dimensions < 3 && across.length_squared() > offset.length_squared() * 1e-8).then(|| {
            let inverse = across.length_squared().recip();
            let half_excess = (point.distance_squared(self.centre) - self.squared_radius) / 2.0;
            let mut ball = *self;
            ball.centre += across * (half_excess * inverse);
            ball.squared_radius += half_excess * inverse * half_excess;
            ball.rim[self.count] = point;
            ball.span[dimensions] = (across, inverse);
            ball.count = self.count + 1;
            ball
        })
    }
}

/// Points, four at a time as their x, y and z. The last quad is filled up with a copy.
pub(super) struct Cloud {
    quads: SmallVec<[[Vec4; 3]; 32]>,
}

impl Cloud {
    pub(super) fn new(mut points: impl Iterator<Item = Vec3>) -> Self {
        let mut quads = SmallVec::new();
        while let Some(a) = points.next() {
            let [b, c, d] = [(); 3].map(|()| points.next().unwrap_or(a));
            quads.push([0, 1, 2].map(|axis| Vec4::new(a[axis], b[axis], c[axis], d[axis])));
        }
        Self { quads }
    }

    /// As [`centre`]. None if there are no points.
    pub(super) fn centre(&self) -> Option<(Vec3, f32)> {
        (!self.quads.is_empty()).then(|| centre(self.point(0, 0), |from| self.farthest(from)))
    }

    pub(super) fn farthest(&self, from: Vec3) -> Vec3 {
        let mut reach = Vec4::ZERO;
        let mut holders = Vec4::ZERO;
        for (number, &[x, y, z]) in self.quads.iter().enumerate() {
            let x = x - from.x;
            let y = y - from.y;
            let z = z - from.z;
            let distance = x * x + y * y + z * z;
            holders = Vec4::select(distance.cmpgt(reach), bytemuck::cast([number as u32; 4]), holders);
            reach = reach.max(distance);
        }
        let lane = reach.cmpeq(Vec4::splat(reach.max_element())).bitmask().trailing_zeros() as usize % 4;
        self.point(holders[lane].to_bits() as usize, lane)
    }

    /// The distance to the farthest point, also where its square is too large or too small for a float.
    pub(super) fn wide_reach(&self, from: Vec3) -> f32 {
        let points = (0..self.quads.len() * 4).map(|at| self.point(at / 4, at % 4));
        points.map(|point| point.as_dvec3().distance(from.as_dvec3())).fold(0.0, f64::max) as f32
    }

    fn point(&self, quad: usize, lane: usize) -> Vec3 {
        self.quads[quad].map(|values| values[lane]).into()
    }
}
