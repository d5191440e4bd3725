//! What it costs to cut a node in two: the surface area heuristic, plus a price for the meshlets that it will take.

use super::Spatial;

/// The price of a meshlet at a fill weight of 1, as a share of the cost of a node that fills just one.
const MESHLET_PRICE: f32 = 0.85;
/// The price of a full meshlet's vertices, as a share of that.
const VERTEX_PRICE: f32 = 0.4;
/// A box costs as much as this share of the node's triangles, whatever is in it.
const BOX_PRICE: f32 = 0.25;
/// The share of a further meshlet's vertices that it will have in common with the others.
const SHARED: f32 = 0.1;

/// A node, or what lies to one side of a cut.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub(super) area: f32,
    pub(super) triangles: usize,
    /// Zero if they were not counted.
    pub(super) vertices: u32,
}

pub(super) struct Prices {
    per_meshlet: f32,
    /// In triangles.
    per_box: f32,
    /// The share of a meshlet that a triangle takes up, and that a vertex does.
    shares: [f32; 2],
}

impl Prices {
    pub(super) fn new(node: Side, options: &Spatial) -> Self {
        let shares = [options.limits.triangles, options.limits.vertices].map(|limit| 1.0 / limit as f32);
        let by_triangles = node.triangles as f32 * shares[0];
        let load = max(by_triangles, node.vertices as f32 * shares[1]);
        // A meshlet saved is less sure far above the leaves, and where the vertices run out before the triangles.
        let certainty = by_triangles / load / load.sqrt().sqrt();
        // Meshlets fill up also where there is no area to save.
        let area = node.area.max(1e-30);
        let per_meshlet = options.fill_weight.min(1e6) * MESHLET_PRICE * area * node.triangles as f32 / load;
        Self { per_meshlet: per_meshlet * certainty, per_box: node.triangles as f32 * BOX_PRICE, shares }
    }

    #[inline]
    pub(super) fn of(&self, side: Side) -> f32 {
        self.of_area(side) + self.of_meshlets(side)
    }

    #[inline]
    pub(super) fn of_area(&self, side: Side) -> f32 {
        side.area * (side.triangles as i32 as f32 + self.per_box)
    }

    #[inline]
    pub(super) fn of_meshlets(&self, side: Side) -> f32 {
        let by_triangles = side.triangles as i32 as f32 * self.shares[0];
        let by_vertices = side.vertices as i32 as f32 * self.shares[1];
        let meshlets = ceil(max(by_triangles, by_vertices + SHARED * max(by_vertices - 1.0, 0.0)));
        (meshlets + by_vertices * VERTEX_PRICE) * self.per_meshlet
    }
}

/// One instruction, as there is no NaN to mind.
#[inline]
fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Forgives a rounding error, and needs no instruction that old processors lack.
#[inline]
fn ceil(value: f32) -> f32 {
    const NO_FRACTIONS: f32 = (3 << 22) as f32;
    value + 0.499 + NO_FRACTIONS - NO_FRACTIONS
}
