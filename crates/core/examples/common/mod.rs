//! The mesh that the examples work on.

use std::f32::consts::TAU;

/// A vertex as an engine might have it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Vertex {
    pub(crate) position: [f32; 3],
    pub(crate) normal: [f32; 3],
    pub(crate) uv: [f32; 2],
}

/// A torus of `side` by `side` quads, row by row, with a seam where it closes.
pub(crate) fn torus(side: u16) -> (Vec<Vertex>, Vec<u16>) {
    let vertex = |number: u16| {
        let steps = [number % (side + 1), number / (side + 1)];
        let [(sin_u, cos_u), (sin_v, cos_v)] =
            steps.map(|step| (f32::from(step % side) / f32::from(side) * TAU).sin_cos());
        Vertex {
            position: [(2.0 + cos_v) * cos_u, (2.0 + cos_v) * sin_u, sin_v],
            normal: [cos_v * cos_u, cos_v * sin_u, sin_v],
            uv: steps.map(|step| f32::from(step) / f32::from(side)),
        }
    };
    let quad = |number: u16| [0, 1, side + 2, 0, side + 2, side + 1].map(|corner| number + number / side + corner);
    ((0..(side + 1).pow(2)).map(vertex).collect(), (0..side * side).flat_map(quad).collect())
}
