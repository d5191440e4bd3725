//! All parts of a scene in one pose, and searches among their faces.

use glam::{DAffine3, DMat3, DVec3};

use crate::part::{Face, Part, length_and_width};
use crate::shape::Element;
use crate::tree::{Extent, Tree};

/// A triangle that is longer than the first ratio of the diagonal and thinner than the second is never seen.
const NEEDLE: [f64; 2] = [1e-3, 1e-4];
/// How many faces are tried for each sample, in search of one that can be seen.
const TRIES: usize = 64;

/// Some parts, with a tree over their boxes. Each part's surface has a tree of its own.
pub(crate) struct Group<'a> {
    pub(crate) parts: Vec<Part<'a>>,
    tree: Tree,
}

/// The groups that make up a scene, or a portion of it.
#[derive(Clone, Copy)]
pub(crate) struct World<'a>(pub(crate) &'a [&'a Group<'a>]);

impl<'a> Group<'a> {
    pub(crate) fn new(parts: Vec<Part<'a>>) -> Self {
        Self { tree: Tree::new(parts.len(), |part| parts[part as usize].bounds()), parts }
    }
}

impl<'a> World<'a> {
    /// Those that draw something.
    pub(crate) fn parts(self) -> impl Iterator<Item = &'a Part<'a>> {
        self.0.iter().flat_map(|group| &group.parts).filter(|part| part.bounds().is_some())
    }

    /// [`Tree::minimize`] over the parts of all groups.
    fn minimize(self, best: f64, bound: &impl Fn(Extent) -> f64, improve: impl Fn(&'a Part<'a>, f64) -> f64) -> f64 {
        self.0.iter().fold(best, |best, Group { parts, tree }| {
            tree.minimize(best, bound, &|part, best| improve(&parts[part as usize], best))
        })
    }

    /// The least coordinate of any corner along a direction. It is infinite in an empty world.
    pub(crate) fn least_along(self, direction: DVec3) -> f64 {
        let bound =
            |direction: DVec3, Extent { centre, half }: Extent| direction.dot(centre) - direction.abs().dot(half);
        self.minimize(f64::INFINITY, &|extent| bound(direction, extent), |part, best| {
            let local = part.matrix.matrix3.transpose() * direction;
            let offset = direction.dot(part.matrix.translation);
            let improve = |element: u32, best: f64| {
                let corners = Face { part, element }.corners_by(&DAffine3::IDENTITY);
                corners.into_iter().fold(best, |best, corner| best.min(local.dot(corner) + offset))
            };
            part.surface.tree.minimize(best, &|extent| bound(local, extent) + offset, &improve)
        })
    }

    /// Of the box around it. It is zero for an empty world.
    pub(crate) fn diagonal(self) -> f64 {
        DVec3::from(DVec3::AXES.map(|axis| -self.least_along(-axis) - self.least_along(axis))).max(DVec3::ZERO).length()
    }

    /// The distance to the nearest face that `counts`, if one is within `most`.
    pub(crate) fn distance(self, point: DVec3, most: f64, counts: impl Fn(Face) -> bool) -> Option<f64> {
        let squared = self.minimize(most * most, &|extent| extent.squared_distance(point), |part, best| {
            if part
                .surface
                .tree
                .extent()
                .is_none_or(|all| all.transformed(&part.matrix).squared_distance(point) >= best)
            {
                return best;
            }
            // Along the part's own axes its boxes stay tight.
            let to_axes = DAffine3::from_mat3(axes(&part.matrix.matrix3).transpose());
            let matrix = to_axes * DAffine3 { translation: part.matrix.translation - point, ..part.matrix };
            let improve = |element: u32, best: f64| {
                let face = Face { part, element };
                let corners @ [a, b, c] = face.corners_by(&matrix);
                if a.min(b).min(c).max(-a.max(b).max(c)).max(DVec3::ZERO).length_squared() >= best {
                    return best;
                }
                Some(squared_distance(corners)).filter(|&own| own < best && counts(face)).unwrap_or(best)
            };
            part.surface.tree.minimize(
                best,
                &|extent| extent.transformed(&matrix).squared_distance(DVec3::ZERO),
                &improve,
            )
        });
        (squared < most * most).then(|| squared.sqrt())
    }

    /// Visits the faces in the boxes that it `enters`. The boxes, and the corners that come with each face, are
    /// transformed by `frame`.
    pub(crate) fn visit(
        self,
        frame: &DAffine3,
        enters: impl Fn(Extent) -> bool,
        mut visit: impl FnMut(Face<'a>, [DVec3; 3]),
    ) {
        for Group { parts, tree } in self.0 {
            tree.visit(&|extent| enters(extent.transformed(frame)), &mut |part| {
                let part = &parts[part as usize];
                let matrix = *frame * part.matrix;
                part.surface.tree.visit(&|extent| enters(extent.transformed(&matrix)), &mut |element| {
                    let face = Face { part, element };
                    visit(face, face.corners_by(&matrix));
                });
            });
        }
    }

    /// About `count` faces that can be seen.
    pub(crate) fn some_faces(self, diagonal: f64, count: usize) -> Vec<Face<'a>> {
        let shows = |face: &Face| {
            let corners = face.corners();
            let (length, width) = length_and_width(corners);
            let is_needle = length >= NEEDLE[0] * diagonal && width <= NEEDLE[1] * diagonal;
            corners.iter().all(|corner| corner.is_finite())
                && match face.part.shape.element {
                    Element::Point => true,
                    Element::Line => length > 0.0,
                    Element::Triangle => width > 0.0 && !is_needle,
                }
        };
        self.some_faces_where(count, shows)
    }

    /// About `count` faces that are wanted, with some of every part, so that none is too small to be missed.
    pub(crate) fn some_faces_where(self, count: usize, is_wanted: impl Fn(&Face) -> bool + Copy) -> Vec<Face<'a>> {
        let stride = self.parts().map(|part| part.shape.corners.len()).sum::<usize>().div_ceil(count).max(1);
        let of_part = |(number, part): (usize, &'a Part<'a>)| {
            let count = part.shape.corners.len();
            (0..count).step_by(stride).filter_map(move |start| {
                // Each copy of a shape gives other faces.
                let len = stride.min(count - start);
                let step = len.div_ceil(TRIES);
                let elements = (0..len).step_by(step).map(|at| (start + (number + at) % len) as u32);
                elements.map(|element| Face { part, element }).find(is_wanted)
            })
        };
        self.parts().enumerate().flat_map(of_part).collect()
    }
}

/// A rotation whose first two axes follow those of `matrix`.
fn axes(matrix: &DMat3) -> DMat3 {
    let x = matrix.x_axis.normalize_or(DVec3::X);
    let z = x.cross(matrix.y_axis.normalize_or_zero());
    let z = if z.length_squared() > 1e-6 { z.normalize() } else { x.any_orthonormal_vector() };
    DMat3::from_cols(x, z.cross(x), z)
}

/// From the origin to a triangle.
fn squared_distance([a, b, c]: [DVec3; 3]) -> f64 {
    let normal = (b - a).cross(c - a);
    let edges = [(a, b), (b, c), (c, a)];
    if edges.iter().all(|(from, to)| from.cross(*to).dot(normal) > 0.0) {
        return a.dot(normal).powi(2) / normal.length_squared();
    }
    let nearest = edges.map(|(from, to)| {
        let along = from.dot(from - to) / from.distance_squared(to).max(f64::MIN_POSITIVE);
        from.lerp(to, along.clamp(0.0, 1.0)).length_squared()
    });
    nearest[0].min(nearest[1]).min(nearest[2])
}
