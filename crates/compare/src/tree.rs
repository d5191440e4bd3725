//! The distance from a point to the nearest of many triangles.

use glam::Vec3;

use crate::shape::{Facet, Part};

const LEAF: usize = 6;
/// A smaller branch is built by one task.
const SERIAL: usize = 1 << 14;

#[derive(Clone, Copy)]
struct Extent {
    least: Vec3,
    most: Vec3,
}

/// Each branch halves its triangles. Its box comes first, then those of its first half, then those of its second.
pub(crate) struct Tree {
    triangles: Vec<Facet>,
    boxes: Vec<Extent>,
}

impl Extent {
    const EMPTY: Self = Self { least: Vec3::INFINITY, most: Vec3::NEG_INFINITY };

    fn around(points: impl Iterator<Item = Vec3>) -> Self {
        points.fold(Self::EMPTY, |all, point| Self { least: all.least.min(point), most: all.most.max(point) })
    }

    fn squared_distance(&self, point: Vec3) -> f32 {
        (self.least - point).max(point - self.most).max(Vec3::ZERO).length_squared()
    }
}

impl Tree {
    pub(crate) fn new(parts: &[Part]) -> Self {
        let mut triangles: Vec<_> = parts.iter().flat_map(Part::facets).collect();
        let mut boxes = vec![Extent::EMPTY; 2 * triangles.len().div_ceil(LEAF).next_power_of_two() - 1];
        build(&mut triangles, &mut boxes);
        Self { triangles, boxes }
    }

    /// Of the box around all of `trees`. It is zero if they are empty.
    pub(crate) fn diagonal(trees: &[&Self]) -> f32 {
        let filled = trees.iter().filter(|tree| !tree.triangles.is_empty());
        let Extent { least, most } = Extent::around(filled.flat_map(|tree| [tree.boxes[0].least, tree.boxes[0].most]));
        (most - least).max(Vec3::ZERO).length()
    }

    /// The squared distance to the nearest triangle that `counts`, if that is below `best`, and otherwise `best`.
    pub(crate) fn nearer(&self, point: Vec3, best: f32, counts: &impl Fn(&Facet) -> bool) -> f32 {
        search(&self.triangles, &self.boxes, point, best, counts)
    }
}

fn build(triangles: &mut [Facet], boxes: &mut [Extent]) {
    let Some((own, below)) = boxes.split_first_mut() else { return };
    if below.is_empty() {
        *own = Extent::around(triangles.iter().flat_map(|facet| facet.corners));
        return;
    }
    let centre = |Facet { corners: [a, b, c], .. }: &Facet| a + b + c;
    let Extent { least, most } = Extent::around(triangles.iter().map(centre));
    let (axis, count) = ((most - least).max_position(), triangles.len());
    triangles.select_nth_unstable_by(count / 2, |a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));

    let ((first, second), (first_boxes, second_boxes)) =
        (triangles.split_at_mut(count / 2), below.split_at_mut(below.len() / 2));
    if count > SERIAL {
        rayon::join(|| build(first, first_boxes), || build(second, second_boxes));
    } else {
        build(first, first_boxes);
        build(second, second_boxes);
    }
    *own = Extent::around([first_boxes[0], second_boxes[0]].into_iter().flat_map(|half| [half.least, half.most]));
}

fn search(triangles: &[Facet], boxes: &[Extent], point: Vec3, best: f32, counts: &impl Fn(&Facet) -> bool) -> f32 {
    if boxes.len() == 1 {
        return triangles
            .iter()
            .filter(|facet| counts(facet))
            .map(|facet| squared_distance(&facet.corners, point))
            .fold(best, f32::min);
    }
    let ((first, second), (first_boxes, second_boxes)) =
        (triangles.split_at(triangles.len() / 2), boxes[1..].split_at(boxes.len() / 2));
    let [a, b] = [(first, first_boxes), (second, second_boxes)].map(|half| (half.1[0].squared_distance(point), half));
    let visit = |best: f32, (reach, (triangles, boxes))| {
        if reach < best { search(triangles, boxes, point, best, counts) } else { best }
    };
    if a.0 <= b.0 { [a, b] } else { [b, a] }.into_iter().fold(best, visit)
}

/// In doubles, since a long and thin triangle has no normal to speak of in floats.
fn squared_distance(triangle: &[Vec3; 3], point: Vec3) -> f32 {
    let [a, b, c] = triangle.map(|corner| corner.as_dvec3() - point.as_dvec3());
    let (normal, edges) = ((b - a).cross(c - a), [(a, b), (b, c), (c, a)]);
    if edges.iter().all(|(from, to)| from.cross(*to).dot(normal) > 0.0) {
        return (a.dot(normal).powi(2) / normal.length_squared()) as f32;
    }
    let nearest = edges.map(|(from, to)| {
        let share = from.dot(from - to) / from.distance_squared(to).max(f64::MIN_POSITIVE);
        from.lerp(to, share.clamp(0.0, 1.0)).length_squared()
    });
    nearest[0].min(nearest[1]).min(nearest[2]) as f32
}
