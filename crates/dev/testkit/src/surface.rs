//! Measures the distance between two surfaces, and the deviation of their attributes.

use glam::{DVec2, DVec3};

use crate::draw::Corner;
use crate::model::Model;
use crate::pose::Pose;

/// A leaf of the BVH holds up to this many triangles.
const LEAF_SIZE: usize = 4;
/// This step of the R2 sequence fills a square evenly. Its components are powers of the inverse plastic number.
const R2_STEP: DVec2 = DVec2::new(0.754_877_666_246_692_7, 0.569_840_290_998_053_2);

/// A point on a surface, with its attributes.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs, reason = "the attributes of a vertex")]
pub struct SurfacePoint {
    pub position: DVec3,
    pub normal: DVec3,
    pub uv: DVec2,
}

/// Triangles in a bounding volume hierarchy, with samples spread over them by area.
pub struct Surface {
    triangles: Vec<[SurfacePoint; 3]>,
    /// The boxes in the layout of a binary heap. Each node splits its triangles at the median.
    boxes: Vec<[DVec3; 2]>,
    samples: Vec<SurfacePoint>,
    /// A sample of the vertices, where the largest distance most often is.
    corners: Vec<DVec3>,
}

/// The deviation from each surface to the nearest point on the other.
#[derive(Clone, Copy, Debug)]
pub struct Deviation {
    /// The root mean square distance.
    pub rms: f64,
    /// The largest distance.
    pub max: f64,
    /// The root mean square difference between unit normals.
    pub normal: f64,
    /// The root mean square difference between UVs.
    pub uv: f64,
}

/// Measures the deviation between the triangles that two models draw in a pose.
pub fn deviation(source: &Model, output: &Model, pose: Pose) -> Deviation {
    let [source, output] = [source, output].map(|model| {
        let vertex = |Corner { position, normal, uv, .. }: Corner| SurfacePoint { position, normal, uv };
        let triangles =
            model.draw(pose).into_iter().filter_map(|element| <[Corner; 3]>::try_from(element.corners).ok());
        Surface::new(triangles.map(|corners| corners.map(vertex)).collect(), 4000)
    });
    source.deviation(&output)
}

impl Surface {
    /// Builds a surface that is measured at `samples` points, and at up to as many vertices.
    pub fn new(mut triangles: Vec<[SurfacePoint; 3]>, samples: usize) -> Self {
        let mut corners: Vec<DVec3> = triangles.as_flattened().iter().map(|vertex| vertex.position).collect();
        corners.sort_by_key(|corner| corner.to_array().map(f64::to_bits));
        corners.dedup();
        let corners = corners.iter().copied().step_by(corners.len().div_ceil(samples).max(1)).collect();
        let mut boxes =
            vec![[DVec3::INFINITY, DVec3::NEG_INFINITY]; (triangles.len() / LEAF_SIZE + 1).next_power_of_two() * 2];
        split(&mut triangles, &mut boxes, 1);
        Self { samples: sample_by_area(&triangles, samples), triangles, boxes, corners }
    }

    /// Returns the longest side of the bounding box.
    pub fn extent(&self) -> f64 {
        (self.boxes[1][1] - self.boxes[1][0]).max_element()
    }

    /// Measures the deviation in both directions.
    pub fn deviation(&self, other: &Self) -> Deviation {
        let mut sums = DVec3::ZERO;
        let mut max = 0f64;
        let mut count = 0.0;
        for (from, to) in [(self, other), (other, self)] {
            for sample in &from.samples {
                let near = to.nearest(sample.position);
                let normal_error = sample.normal.normalize_or_zero().distance_squared(near.normal.normalize_or_zero());
                let squared = near.position.distance_squared(sample.position);
                sums += DVec3::new(squared, normal_error, near.uv.distance_squared(sample.uv));
                max = max.max(squared);
                count += 1.0;
            }
            max = from.corners.iter().map(|&at| to.nearest(at).position.distance_squared(at)).fold(max, f64::max);
        }
        let [rms, normal, uv] = (sums / count).to_array().map(f64::sqrt);
        Deviation { rms, max: max.sqrt(), normal, uv }
    }

    fn nearest(&self, point: DVec3) -> SurfacePoint {
        let mut best = (f64::INFINITY, SurfacePoint { position: DVec3::INFINITY, ..SurfacePoint::default() });
        self.search(point, &self.triangles, 1, &mut best);
        best.1
    }

    fn search(&self, point: DVec3, triangles: &[[SurfacePoint; 3]], node: usize, best: &mut (f64, SurfacePoint)) {
        if triangles.len() <= LEAF_SIZE {
            for triangle in triangles {
                let candidate =
                    interpolate(triangle, nearest_weights(point, triangle.map(|candidate| candidate.position)));
                if candidate.position.distance_squared(point) < best.0 {
                    *best = (candidate.position.distance_squared(point), candidate);
                }
            }
            return;
        }
        let (left, right) = triangles.split_at(triangles.len() / 2);
        let box_distance = |node: usize| point.clamp(self.boxes[node][0], self.boxes[node][1]).distance_squared(point);
        let mut children =
            [(left, node * 2), (right, node * 2 + 1)].map(|(half, node)| (box_distance(node), half, node));
        children.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (box_distance, half, node) in children {
            if box_distance < best.0 {
                self.search(point, half, node, best);
            }
        }
    }
}

fn split(triangles: &mut [[SurfacePoint; 3]], boxes: &mut [[DVec3; 2]], node: usize) {
    let grow = |[low, high]: [DVec3; 2], vertex: &SurfacePoint| [low.min(vertex.position), high.max(vertex.position)];
    boxes[node] = triangles.as_flattened().iter().fold(boxes[node], grow);
    if triangles.len() > LEAF_SIZE {
        let axis = (boxes[node][1] - boxes[node][0]).max_position();
        let middle = triangles.len() / 2;
        let along = |triangle: &[SurfacePoint; 3]| triangle.iter().map(|vertex| vertex.position[axis]).sum::<f64>();
        triangles.select_nth_unstable_by(middle, |a, b| along(a).total_cmp(&along(b)));
        let (left, right) = triangles.split_at_mut(middle);
        split(left, boxes, node * 2);
        split(right, boxes, node * 2 + 1);
    }
}

fn sample_by_area(triangles: &[[SurfacePoint; 3]], count: usize) -> Vec<SurfacePoint> {
    let area = |[a, b, c]: &[SurfacePoint; 3]| (b.position - a.position).cross(c.position - a.position).length();
    let total = triangles.iter().map(area).sum::<f64>();
    let mut cumulative_area = 0.0;
    let mut samples = Vec::with_capacity(count);
    for triangle in triangles {
        cumulative_area += area(triangle);
        while samples.len() as f64 + 0.5 < cumulative_area / total * count as f64 {
            let square = (R2_STEP * samples.len() as f64 + 0.25).fract();
            let half = if square.element_sum() > 1.0 { 1.0 - square } else { square };
            samples.push(interpolate(triangle, half.extend(1.0 - half.element_sum())));
        }
    }
    samples
}

fn interpolate([a, b, c]: &[SurfacePoint; 3], weights: DVec3) -> SurfacePoint {
    SurfacePoint {
        position: a.position * weights.x + b.position * weights.y + c.position * weights.z,
        normal: a.normal * weights.x + b.normal * weights.y + c.normal * weights.z,
        uv: a.uv * weights.x + b.uv * weights.y + c.uv * weights.z,
    }
}

/// Returns the barycentric coordinates of the point on a triangle that is nearest to `point`.
fn nearest_weights(point: DVec3, corners: [DVec3; 3]) -> DVec3 {
    let [a, b, c] = corners.map(|corner| corner - point);
    let normal = (b - a).cross(c - a);
    let inside = DVec3::new(b.cross(c).dot(normal), c.cross(a).dot(normal), a.cross(b).dot(normal));
    if inside.min_element() > 0.0 {
        return inside / inside.element_sum();
    }
    let on_edge = |(from, to): (usize, usize)| {
        let start = [a, b, c][from];
        let along = [a, b, c][to] - [a, b, c][from];
        let t = (-start.dot(along) / along.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        ((start + along * t).length_squared(), DVec3::AXES[from].lerp(DVec3::AXES[to], t))
    };
    [(0, 1), (1, 2), (2, 0)].map(on_edge).into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
}
