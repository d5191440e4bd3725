//! The classic pipeline: index a triangle soup, order it for the GPU, quantize it and compress it.

mod common;

use gltfpack_core::analyze::{self, CacheModel};
use gltfpack_core::codec::{DecodeError, triangles, vertex};
use gltfpack_core::{Vectors, VertexStream, order, quantize, weld};

use common::Vertex;

#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Packed {
    /// The position is stored as half floats.
    position: [u16; 4],
    normal: [i8; 4],
    uv: [u16; 2],
}

fn pack(&Vertex { position: [x, y, z], normal: [i, j, k], uv }: &Vertex) -> Packed {
    Packed {
        position: [x, y, z, 0.0].map(quantize::to_half),
        normal: [i, j, k, 0.0].map(|value| quantize::snorm(value, 8) as i8),
        uv: uv.map(|value| quantize::unorm(value, 16) as u16),
    }
}

fn main() -> Result<(), DecodeError> {
    let (vertices, indices) = common::torus(100);
    let soup: Vec<Vertex> = indices.iter().map(|&index| vertices[usize::from(index)]).collect();

    let welded = weld::exact(&[VertexStream::new(&soup)]);
    let vertices = welded.apply_to_vertices(&soup);
    let mut indices = welded.table().to_vec();
    let misses = |indices: &[u32]| analyze::vertex_cache(indices, vertices.len(), &CacheModel::default()).acmr;
    println!(
        "{} corners are {} vertices, transformed {:.2} times a triangle",
        soup.len(),
        vertices.len(),
        misses(&indices)
    );

    order::for_vertex_cache(&mut indices, vertices.len());
    let positions = Vectors::field(&vertices, |vertex| &vertex.position);
    order::for_overdraw(&mut indices, positions, order::DEFAULT_OVERDRAW_THRESHOLD);
    println!(
        "in order, {:.2} times, with an overdraw of {:.3}",
        misses(&indices),
        analyze::overdraw(&indices, positions).overdraw
    );

    let vertices = order::for_vertex_fetch(&mut indices, vertices.len()).apply_to_vertices(&vertices);
    let packed: Vec<Packed> = vertices.iter().map(pack).collect();
    let stride = size_of::<Packed>();
    let stored = vertex::encode(bytemuck::cast_slice(&packed), stride, vertex::Version::V1, vertex::Effort::Default);
    let stored_indices = triangles::encode(&indices, triangles::Version::V1);
    println!("{} bytes became {}", size_of_val(&soup[..]), stored.len() + stored_indices.len());

    let mut loaded: Vec<Packed> = bytemuck::zeroed_vec(packed.len());
    vertex::decode(bytemuck::cast_slice_mut(&mut loaded), stride, &stored)?;
    assert!(loaded == packed);
    triangles::decode(&mut vec![0u16; indices.len()], &stored_indices)
}
