//! The cost of splitting a node: the surface area heuristic, plus a cost for the meshlets that each side will need.

use super::Spatial;

/// At a fill weight of 1, a meshlet costs this ratio of the cost of a node that fills exactly one meshlet.
const MESHLET_COST: f32 = 0.85;
/// The vertices of a full meshlet cost this ratio of the meshlet's cost.
const VERTEX_COST: f32 = 0.4;
/// A box costs as much as this ratio of the node's triangles, whatever it contains.
const BOX_COST: f32 = 0.25;
/// Each further meshlet is expected to share this ratio of its vertices with the others.
const SHARED: f32 = 0.1;

/// A node, or one side of a split.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub(super) area: f32,
    pub(super) triangles: usize,
    /// This is zero if the vertices were not counted.
    pub(super) vertices: u32,
}

pub(super) struct Costs {
    per_meshlet: f32,
    /// This cost is measured in triangles.
    per_box: f32,
    /// These are the fractions of a meshlet that one triangle and one vertex fill.
    fractions: [f32; 2],
}

impl Costs {
    pub(super) fn new(node: Side, options: &Spatial) -> Self {
        let fractions = [options.limits.triangles, options.limits.vertices].map(|limit| 1.0 / limit as f32);
        let by_triangles = node.triangles as f32 * fractions[0];
        let load = max(by_triangles, node.vertices as f32 * fractions[1]);
        // Saving a meshlet is less certain far above the leaves, and where the vertex limit is reached before the
        // triangle limit.
        let certainty = by_triangles / load / load.sqrt().sqrt();
        // Meshlets should fill up even where there is no area to save.
        let area = node.area.max(1e-30);
        let per_meshlet = options.fill_weight.min(1e6) * MESHLET_COST * area * node.triangles as f32 / load;
        Self { per_meshlet: per_meshlet * certainty, per_box: node.triangles as f32 * BOX_COST, fractions }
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
        let by_triangles = side.triangles as i32 as f32 * self.fractions[0];
        let by_vertices = side.vertices as i32 as f32 * self.fractions[1];
        let meshlets = ceil(max(by_triangles, by_vertices + SHARED * max(by_vertices - 1.0, 0.0)));
        (meshlets + by_vertices * VERTEX_COST) * self.per_meshlet
    }
}

/// Returns the maximum in one instruction, since there is no NaN to handle.
#[inline]
fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Rounds up, tolerating a small rounding error, without an instruction that old processors lack.
#[inline]
fn ceil(value: f32) -> f32 {
    const NO_FRACTIONS: f32 = (3 << 22) as f32;
    value + 0.499 + NO_FRACTIONS - NO_FRACTIONS
}
