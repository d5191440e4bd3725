//! Builds a chain of levels of detail over one vertex buffer, and selects a level for a camera.

mod common;

use gltfpack_core::lod::{Camera, Sphere};
use gltfpack_core::simplify::{Options, Simplifier, Vertices};
use gltfpack_core::{Vectors, VertexStream, order};

fn main() {
    let (vertices, indices) = common::torus(100);
    let positions = Vectors::field(&vertices, |vertex| &vertex.position);
    let normals = VertexStream::field(&vertices, |vertex| &vertex.normal);
    let source = Vertices::new(positions).with_attribute_stream(normals, &[0.5; 3]);

    // Each level is made from the previous one, and its error is still measured from the source.
    let mut simplifier = Simplifier::new(&indices, &source, &Options::default());
    let mut levels = vec![(indices, 0.0)];
    for _ in 0..5 {
        let level = simplifier.reduce(simplifier.triangle_count() / 3);
        let error = level.absolute_error();
        levels.push((level.indices, error));
    }
    levels.iter_mut().for_each(|(indices, _)| order::for_vertex_cache(indices, vertices.len()));

    let bounds = Sphere::around_points(positions);
    for distance in [5.0, 20.0, 80.0, 320.0] {
        let camera = Camera::perspective([0.0, 0.0, distance], 60f32.to_radians(), 0.1, 1080.0);
        let level = levels.iter().rposition(|&(_, error)| camera.is_within(error, bounds, 1.0)).unwrap_or(0);
        println!("from {distance}: level {level}, of {} triangles", levels[level].0.len() / 3);
    }
}
