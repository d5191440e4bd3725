//! Builds meshlets for a mesh shader, with the bounds by which a task shader culls them.

mod common;

use gltfpack_core::meshlet::{self, DEFAULT_CONE_WEIGHT, Limits};
use gltfpack_core::{Vectors, codec};

fn main() {
    let (vertices, indices) = common::torus(100);
    let positions = Vectors::field(&vertices, |vertex| &vertex.position);

    let mut meshlets = meshlet::greedy(&indices, positions, Limits::default(), DEFAULT_CONE_WEIGHT);
    meshlets.reorder(3);
    println!("{} meshlets, with {} references to {} vertices", meshlets.len(), meshlets.vertices.len(), vertices.len());

    let camera = [0.0, 0.0, 10.0];
    let is_culled = |meshlet: &meshlet::Meshlet| {
        let sphere = meshlet.sphere(positions);
        meshlet.cone(positions, sphere).packed().culls(sphere, camera)
    };
    println!("{} face away from the camera", meshlets.iter().filter(is_culled).count());

    let bytes: usize =
        meshlets.iter().map(|meshlet| codec::meshlet::encode(meshlet.vertices, meshlet.triangles).len()).sum();
    println!("they are stored in {:.2} bytes a triangle", bytes as f64 / meshlets.triangles.len() as f64);
}
