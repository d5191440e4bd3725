//! The cost of adding a triangle to a growing meshlet. One unit is the distance cost of a triangle on the meshlet's
//! bounding sphere.

use glam::{Vec3, Vec3A, Vec4};

use super::surface::Face;

/// This table has the cost of a corner whose vertex is outside or inside the meshlet, by its number of live triangles.
///
/// A vertex that keeps a live triangle must be stored again by another meshlet. So the fewer triangles are left, the
/// more it pays to add one, and the last one pays most.
const CORNER_COSTS: [[f32; 16]; 2] = {
    let mut costs = [[0.0; 16]; 2];
    let mut live = 1;
    while live < 16 {
        costs[0][live] = 0.17 - 0.3 / live as f32;
        costs[1][live] = if live == 1 { -1.1 } else { -0.7 / live as f32 };
        live += 1;
    }
    costs
};
/// This is the cost of a normal at right angles to the meshlet's axis, at a cone weight of 1.
const NORMAL_COST: f32 = 3.0;
/// Normals deviate little in a cone with less spread than this, so a high cone weight makes deviations cost more there.
const NARROW: f32 = 0.1;
/// This fraction of the normal cost is dropped when the cone is too wide to cull, because there is little left to save.
const NORMAL_COST_FADE: f32 = 0.6;
/// Distance gains this much weight from an empty meshlet to a full one, which can no longer even out a bulge.
const DISTANCE_RISE: f32 = 0.7;

/// Returns the cost of a corner. The live triangles at its vertex decide what is stored twice, and those at its
/// position decide whether isolated triangles are left behind.
#[inline]
pub(super) fn corner_cost(is_inside: bool, [at_vertex, at_point]: [u32; 2]) -> f32 {
    let costs = &CORNER_COSTS[usize::from(is_inside)];
    costs[at_vertex.min(15) as usize] + costs[at_point.min(15) as usize]
}

/// Estimates of the bounding sphere and the normal cone of a growing meshlet.
#[derive(Default)]
pub(super) struct Shape {
    count: f32,
    centres: Vec3A,
    normals: Vec3A,
    /// The centre and the axis are updated only by [`shape_cost`](Self::shape_cost).
    centre: Vec3A,
    axis: Vec3A,
    squared_radius: f32,
    /// This is one minus the cosine of the cone's half-angle.
    spread: f32,
}

impl Shape {
    #[inline]
    pub(super) fn add_face(&mut self, face: &Face) {
        if self.count == 0.0 {
            self.centre = face.centre.into();
        }
        self.count += 1.0;
        self.centres += Vec3A::from(face.centre);
        self.normals += Vec3A::from(face.normal);
        let axis = Vec3::from(self.axis);
        self.spread = self.spread.max(axis.dot(axis - face.normal));
    }

    #[inline]
    pub(super) fn add_vertex(&mut self, position: Vec3) {
        self.squared_radius = self.squared_radius.max(position.distance_squared(self.centre.into()));
    }

    pub(super) fn centre(&self) -> Vec3 {
        (self.centres / self.count).into()
    }

    pub(super) fn radius(&self) -> f32 {
        self.squared_radius.sqrt()
    }

    /// Returns the cost function for the current shape. `fill` is how full the meshlet is, from 0 to 1.
    #[inline]
    pub(super) fn shape_cost(&mut self, cone_weight: f32, fill: f32) -> ShapeCost {
        let centre = self.centre();
        let axis = Vec3::from(self.normals).normalize_or_zero();
        self.centre = centre.into();
        self.axis = axis.into();
        let normal_weight = cone_weight * (NORMAL_COST + cone_weight / (NARROW + self.spread));
        ShapeCost {
            centre,
            distance_weight: (1.0 + DISTANCE_RISE * (fill - 0.5)) / self.squared_radius.max(1e-30),
            axis: axis * (normal_weight * (1.0 - NORMAL_COST_FADE * self.spread).max(0.0)),
        }
    }
}

/// The part of a triangle's cost that depends on the meshlet's shape.
pub(super) struct ShapeCost {
    centre: Vec3,
    distance_weight: f32,
    /// The dot product of this axis with a normal is subtracted from the cost.
    axis: Vec3,
}

impl ShapeCost {
    /// Returns the costs of four triangles, given the x, y and z components of their centres and normals.
    #[inline]
    pub(super) fn costs(&self, [x, y, z]: [Vec4; 3], normals: [Vec4; 3]) -> Vec4 {
        let x = x - self.centre.x;
        let y = y - self.centre.y;
        let z = z - self.centre.z;
        let alignment = normals[0] * self.axis.x + normals[1] * self.axis.y + normals[2] * self.axis.z;
        (x * x + y * y + z * z) * self.distance_weight - alignment
    }
}
