//! What it costs a growing meshlet to take a triangle. The unit is the price of a triangle on its bounding sphere.

use glam::{Vec3, Vec3A, Vec4};

use super::surface::Facet;

/// For a corner that the meshlet lacks and one that it holds, by the open triangles there.
///
/// A vertex that keeps an open triangle must be stored again by another meshlet. So the fewer are left, the more it
/// pays to take one, and the last pays most.
const CORNER_PRICES: [[f32; 16]; 2] = {
    let mut prices = [[0.0; 16]; 2];
    let mut open = 1;
    while open < 16 {
        prices[0][open] = 0.17 - 0.3 / open as f32;
        prices[1][open] = if open == 1 { -1.1 } else { -0.7 / open as f32 };
        open += 1;
    }
    prices
};
/// Of a normal at right angles to the meshlet's, at a cone weight of 1.
const TURN_PRICE: f32 = 3.0;
/// Turns are small in a cone with less spread than this, so a high weight prices them more dearly there.
const NARROW: f32 = 0.1;
/// How much of that price has gone when the cone is too wide to cull, and there is little left to save.
const TURN_FADE: f32 = 0.6;
/// How much distance gains in weight from an empty meshlet to a full one, which cannot even out a bulge any more.
const DISTANCE_RISE: f32 = 0.7;

/// Takes the open triangles at a vertex, which decide what is stored twice, and those at its place, which decide
/// whether scraps are left behind.
#[inline]
pub(super) fn of_corner(is_held: bool, [at_vertex, at_place]: [u32; 2]) -> f32 {
    let prices = &CORNER_PRICES[usize::from(is_held)];
    prices[at_vertex.min(15) as usize] + prices[at_place.min(15) as usize]
}

/// Estimates of the sphere and the cone of a growing meshlet.
#[derive(Default)]
pub(super) struct Shape {
    count: f32,
    centres: Vec3A,
    normals: Vec3A,
    /// As of the last [`pull`](Self::pull), and so is the axis.
    centre: Vec3A,
    axis: Vec3A,
    squared_radius: f32,
    /// One less the cosine of the cone's half-angle.
    spread: f32,
}

impl Shape {
    #[inline]
    pub(super) fn add_facet(&mut self, facet: &Facet) {
        if self.count == 0.0 {
            self.centre = facet.centre.into();
        }
        self.count += 1.0;
        self.centres += Vec3A::from(facet.centre);
        self.normals += Vec3A::from(facet.normal);
        let axis = Vec3::from(self.axis);
        self.spread = self.spread.max(axis.dot(axis - facet.normal));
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

    /// `fill` is from 0 to 1.
    #[inline]
    pub(super) fn pull(&mut self, cone_weight: f32, fill: f32) -> Pull {
        let centre = self.centre();
        let axis = Vec3::from(self.normals).normalize_or_zero();
        self.centre = centre.into();
        self.axis = axis.into();
        let per_turn = cone_weight * (TURN_PRICE + cone_weight / (NARROW + self.spread));
        Pull {
            centre,
            per_squared_distance: (1.0 + DISTANCE_RISE * (fill - 0.5)) / self.squared_radius.max(1e-30),
            axis: axis * (per_turn * (1.0 - TURN_FADE * self.spread).max(0.0)),
        }
    }
}

/// The part of a price that depends on the meshlet's shape.
pub(super) struct Pull {
    centre: Vec3,
    per_squared_distance: f32,
    /// Its dot product with a normal comes off the price.
    axis: Vec3,
}

impl Pull {
    /// Takes the centres and the normals of four triangles, as their x, y and z.
    #[inline]
    pub(super) fn prices(&self, [x, y, z]: [Vec4; 3], normals: [Vec4; 3]) -> Vec4 {
        let x = x - self.centre.x;
        let y = y - self.centre.y;
        let z = z - self.centre.z;
        let alignment = normals[0] * self.axis.x + normals[1] * self.axis.y + normals[2] * self.axis.z;
        (x * x + y * y + z * z) * self.per_squared_distance - alignment
    }
}
