//! The true distance between two surfaces, and how far their attributes are apart.

use glam::{DVec2, DVec3};

use crate::{Corner, Model, Pose};

/// The triangles in a leaf of the tree.
const LEAF: usize = 4;
/// Steps of a sequence that fills a square evenly: powers of the inverse of the plastic number.
const SEQUENCE: DVec2 = DVec2::new(0.754_877_666_246_692_7, 0.569_840_290_998_053_2);

/// A place on a surface.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs, reason = "the attributes of a vertex")]
pub struct Spot {
    pub position: DVec3,
    pub normal: DVec3,
    pub uv: DVec2,
}

/// Triangles in a tree of boxes, with samples spread over them by area.
pub struct Surface {
    triangles: Vec<[Spot; 3]>,
    /// A binary heap: each node splits its triangles in the middle.
    boxes: Vec<[DVec3; 2]>,
    samples: Vec<Spot>,
    /// Where the greatest distance most often is.
    corners: Vec<DVec3>,
}

/// From each surface to the nearest place on the other.
#[derive(Clone, Copy, Debug)]
pub struct Deviation {
    /// Of the distance, as a root mean square.
    pub rms: f64,
    /// Of the distance.
    pub max: f64,
    /// Of the difference between unit normals, as a root mean square.
    pub normal: f64,
    /// As a root mean square.
    pub uv: f64,
}

/// Between the triangles that two models draw in a pose.
pub fn deviation(source: &Model, output: &Model, pose: Pose) -> Deviation {
    let [source, output] = [source, output].map(|model| {
        let spot = |Corner { position, normal, uv, .. }: Corner| Spot { position, normal, uv };
        let triangles =
            model.draw(pose).into_iter().filter_map(|element| <[Corner; 3]>::try_from(element.corners).ok());
        Surface::new(triangles.map(|corners| corners.map(spot)).collect(), 4000)
    });
    source.deviation(&output)
}

impl Surface {
    /// It is measured at so many `samples`, and at up to as many corners.
    pub fn new(mut triangles: Vec<[Spot; 3]>, samples: usize) -> Self {
        let mut corners: Vec<DVec3> = triangles.as_flattened().iter().map(|spot| spot.position).collect();
        corners.sort_by_key(|corner| corner.to_array().map(f64::to_bits));
        corners.dedup();
        let corners = corners.iter().copied().step_by(corners.len().div_ceil(samples).max(1)).collect();
        let mut boxes =
            vec![[DVec3::INFINITY, DVec3::NEG_INFINITY]; (triangles.len() / LEAF + 1).next_power_of_two() * 2];
        split(&mut triangles, &mut boxes, 1);
        Self { samples: spread(&triangles, samples), triangles, boxes, corners }
    }

    /// The longest side of its box.
    pub fn extent(&self) -> f64 {
        (self.boxes[1][1] - self.boxes[1][0]).max_element()
    }

    /// In both directions.
    pub fn deviation(&self, other: &Self) -> Deviation {
        let mut sums = DVec3::ZERO;
        let mut max = 0f64;
        let mut count = 0.0;
        for (from, to) in [(self, other), (other, self)] {
            for sample in &from.samples {
                let near = to.nearest(sample.position);
                let turn = sample.normal.normalize_or_zero().distance_squared(near.normal.normalize_or_zero());
                let squared = near.position.distance_squared(sample.position);
                sums += DVec3::new(squared, turn, near.uv.distance_squared(sample.uv));
                max = max.max(squared);
                count = count + 1.0;
            }
            max = from.corners.iter().map(|&at| to.nearest(at).position.distance_squared(at)).fold(max, f64::max);
        }
        let [rms, normal, uv] = (sums / count).to_array().map(f64::sqrt);
        Deviation { rms, max: max.sqrt(), normal, uv }
    }

    fn nearest(&self, point: DVec3) -> Spot {
        let mut best = (f64::INFINITY, Spot { position: DVec3::INFINITY, ..Spot::default() });
        self.search(point, &self.triangles, 1, &mut best);
        best.1
    }

    fn search(&self, point: DVec3, triangles: &[[Spot; 3]], node: usize, best: &mut (f64, Spot)) {
        if triangles.len() <= LEAF {
            for triangle in triangles {
                let spot = blend(triangle, nearest_weights(point, triangle.map(|spot| spot.position)));
                if spot.position.distance_squared(point) < best.0 {
                    *best = (spot.position.distance_squared(point), spot);
                }
            }
            return;
        }
        let (left, right) = triangles.split_at(triangles.len() / 2);
        let reach = |node: usize| point.clamp(self.boxes[node][0], self.boxes[node][1]).distance_squared(point);
        let mut halves = [(left, node * 2), (right, node * 2 + 1)].map(|(half, node)| (reach(node), half, node));
        halves.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (reach, half, node) in halves {
            if reach < best.0 {
                self.search(point, half, node, best);
            }
        }
    }
}

fn split(triangles: &mut [[Spot; 3]], boxes: &mut [[DVec3; 2]], node: usize) {
    let grow = |[low, high]: [DVec3; 2], spot: &Spot| [low.min(spot.position), high.max(spot.position)];
    boxes[node] = triangles.as_flattened().iter().fold(boxes[node], grow);
    if triangles.len() > LEAF {
        let axis = (boxes[node][1] - boxes[node][0]).max_position();
        let middle = triangles.len() / 2;
        let along = |triangle: &[Spot; 3]| triangle.iter().map(|spot| spot.position[axis]).sum::<f64>();
        triangles.select_nth_unstable_by(middle, |a, b| along(a).total_cmp(&along(b)));
        let (left, right) = triangles.split_at_mut(middle);
        split(left, boxes, node * 2);
        split(right, boxes, node * 2 + 1);
    }
}

fn spread(triangles: &[[Spot; 3]], count: usize) -> Vec<Spot> {
    let area = |[a, b, c]: &[Spot; 3]| (b.position - a.position).cross(c.position - a.position).length();
    let total = triangles.iter().map(area).sum::<f64>();
    let mut passed = 0.0;
    let mut samples = Vec::with_capacity(count);
    for triangle in triangles {
        passed += area(triangle);
        while samples.len() as f64 + 0.5 < passed / total * count as f64 {
            let square = (SEQUENCE * samples.len() as f64 + 0.25).fract();
            let half = if square.element_sum() > 1.0 { 1.0 - square } else { square };
            samples.push(blend(triangle, half.extend(1.0 - half.element_sum())));
        }
    }
    samples
}

fn blend([a, b, c]: &[Spot; 3], weights: DVec3) -> Spot {
    Spot {
        position: a.position * weights.x + b.position * weights.y + c.position * weights.z,
        normal: a.normal * weights.x + b.normal * weights.y + c.normal * weights.z,
        uv: a.uv * weights.x + b.uv * weights.y + c.uv * weights.z,
    }
}

/// The barycentric coordinates of the nearest place on a triangle.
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
        let share = (-start.dot(along) / along.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        ((start + along * share).length_squared(), DVec3::AXES[from].lerp(DVec3::AXES[to], share))
    };
    [(0, 1), (1, 2), (2, 0)].map(on_edge).into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
}
