//! Benchmarks the ordering inside a meshlet and the meshlet codec against the `meshopt` crate.

use std::hint::black_box;

use bytemuck::cast_slice;
use gltfpack_core::Index;
use gltfpack_core::codec::meshlet as codec;
use gltfpack_core::meshlet::{self, Limits, Meshlet, Meshlets};
use gltfpack_core::{VertexStream, order};
use gltfpack_peer as peer;

use super::measure::{Pair, brotli_size, time_both};
use super::model::{Mesh, Model};
use super::table;

const CONE_WEIGHT: f32 = 0.25;
/// The peer recommends this reordering level for its codec.
const LEVEL: u32 = 3;

pub(crate) fn run(models: &[Model], repeat: usize) {
    // A round covers all the meshlets, because the branch predictor would memorize a few.
    let mut ours = Meshlets::default();
    let mut peers = Meshlets::default();
    for mesh in models.iter().flat_map(|model| &model.meshes).map(ordered) {
        ours.append(meshlet::greedy(&mesh.indices, &mesh.positions, Limits::default(), CONE_WEIGHT));
        peer_build(&mesh).iter().for_each(|meshopt::Meshlet { vertices, triangles }| {
            peers.push(Meshlet { vertices, triangles: cast_slice(triangles) });
        });
    }
    let heading = |title| format!("{title} on one thread, over {} meshlets of {} models", peers.len(), models.len());

    let header = ["Level", "Triangles", "Time", "Bits a triangle", "Encoded", "After brotli", "With each builder"];
    let rows = (0..=meshlet::MAX_REORDER_LEVEL).map(|level| reorder_row(&ours, &peers, level, repeat));
    table::print(&heading("Order inside a meshlet"), header, rows);

    let mut meshlets = peers.clone();
    peer_reorder(&mut meshlets, LEVEL);
    let with_vertices: Vec<Meshlet> = meshlets.iter().collect();
    let without_vertices: Vec<Meshlet> = meshlets.iter().map(|meshlet| Meshlet { vertices: &[], ..meshlet }).collect();
    let rows = [
        encode_row(&meshlets, repeat),
        decode_row::<u32, u32>(&with_vertices, repeat),
        decode_row::<u32, [u8; 3]>(&with_vertices, repeat),
        decode_row::<u16, u32>(&with_vertices, repeat),
        decode_row::<u16, [u8; 3]>(&with_vertices, repeat),
        decode_row::<u32, u32>(&without_vertices, repeat),
        decode_row::<u32, [u8; 3]>(&without_vertices, repeat),
    ];
    table::print(&heading("Meshlet codec"), ["Work", "Triangles", "Time", "Encoded"], rows);
}

/// Returns the mesh with its vertices in order of first use, as the codec expects.
fn ordered(mesh: &Mesh) -> Mesh {
    let mut indices = mesh.indices.clone();
    order::for_compression(&mut indices, VertexStream::new(&mesh.positions));
    let remap = order::for_vertex_fetch(&mut indices, mesh.positions.len());
    Mesh { indices, positions: remap.apply_to_vertices(&mesh.positions), ..Mesh::default() }
}

fn peer_build(mesh: &Mesh) -> meshopt::Meshlets {
    let positions = meshopt::VertexDataAdapter::new(cast_slice(&mesh.positions), 12, 0).expect("the stride fits");
    let Limits { vertices, triangles } = Limits::default();
    meshopt::build_meshlets(&mesh.indices, &positions, vertices, triangles, CONE_WEIGHT)
}

fn peer_reorder(Meshlets { spans, vertices, triangles }: &mut Meshlets, level: u32) {
    for span in spans {
        let vertices = &mut vertices[span.vertex_offset as usize..][..span.vertex_count as usize];
        let triangles = &mut triangles[span.triangle_offset as usize..][..span.triangle_count as usize];
        meshopt::optimize_meshlet_level(vertices, triangles.as_flattened_mut(), level as u8);
    }
}

fn encode_all(meshlets: &Meshlets, encode: impl Fn(&[u32], &[[u8; 3]]) -> Vec<u8>) -> Vec<u8> {
    let mut encoded = Vec::new();
    meshlets.iter().for_each(|meshlet| encoded.extend(encode(meshlet.vertices, meshlet.triangles)));
    encoded
}

fn speed(triangles: usize, time: Pair) -> String {
    format!("{:.0} M/s", triangles as f64 / time.ours / 1e6)
}

/// Each side orders and encodes the peer's meshlets. For the last column, we also order and encode our own meshlets.
fn reorder_row(our_build: &Meshlets, peer_build: &Meshlets, level: u32, repeat: usize) -> [String; 7] {
    let mut ours = peer_build.clone();
    let mut peers = peer_build.clone();
    let time = time_both(
        repeat,
        || {
            ours.triangles.copy_from_slice(&peer_build.triangles);
            ours.vertices.copy_from_slice(&peer_build.vertices);
            ours.reorder(level);
        },
        || {
            peers.triangles.copy_from_slice(&peer_build.triangles);
            peers.vertices.copy_from_slice(&peer_build.vertices);
            peer_reorder(&mut peers, level);
        },
    );
    let mut ours_end_to_end = our_build.clone();
    ours_end_to_end.reorder(level);

    let triangles = peer_build.triangles.len();
    let [ours, ours_end_to_end] = [&ours, &ours_end_to_end].map(|meshlets| encode_all(meshlets, codec::encode));
    let peers = encode_all(&peers, peer::encode_meshlet);
    [
        level.to_string(),
        speed(triangles, time),
        table::ratio(time.ratio()),
        format!("{:.2}", 8.0 * ours.len() as f64 / triangles as f64),
        table::ratio(ours.len() as f64 / peers.len() as f64),
        table::ratio(brotli_size(&ours) as f64 / brotli_size(&peers) as f64),
        table::ratio(ours_end_to_end.len() as f64 / peers.len() as f64),
    ]
}

fn encode_row(meshlets: &Meshlets, repeat: usize) -> [String; 4] {
    let mut ours = 0;
    let mut peers = 0;
    let time = time_both(
        repeat,
        || ours = encode_all(meshlets, codec::encode).len(),
        || peers = encode_all(meshlets, peer::encode_meshlet).len(),
    );
    let size = table::ratio(ours as f64 / peers as f64);
    ["Encoding".into(), speed(meshlets.triangles.len(), time), table::ratio(time.ratio()), size]
}

/// Both sides decode the same streams.
fn decode_row<I: Index, T: codec::Triangle>(meshlets: &[Meshlet], repeat: usize) -> [String; 4] {
    let encode =
        |&Meshlet { vertices, triangles }| (vertices.len(), triangles.len(), codec::encode(vertices, triangles));
    let streams: Vec<_> = meshlets.iter().map(encode).collect();
    let mut vertices = [I::zeroed(); Limits::MAX.vertices];
    let mut triangles = [T::zeroed(); Limits::MAX.triangles];
    let mut peer_vertices = [0; _];
    let mut peer_triangles = [0; _];
    let time = time_both(
        repeat,
        || {
            for (vertex_count, triangle_count, stream) in &streams {
                codec::decode(&mut vertices[..*vertex_count], &mut triangles[..*triangle_count], stream).unwrap();
                black_box((&vertices, &triangles));
            }
        },
        || {
            for (vertex_count, triangle_count, stream) in &streams {
                let vertices = (&mut peer_vertices, *vertex_count);
                let triangles = (&mut peer_triangles, *triangle_count);
                peer::decode_meshlet::<I, T>(vertices, triangles, stream);
            }
        },
    );
    let count = meshlets.iter().map(|meshlet| meshlet.triangles.len()).sum();
    let bytes =
        count * size_of::<T>() + meshlets.iter().map(|meshlet| meshlet.vertices.len() * size_of::<I>()).sum::<usize>();
    let encoded: usize = streams.iter().map(|(.., stream)| stream.len()).sum();
    let has_references = meshlets.iter().any(|meshlet| !meshlet.vertices.is_empty());
    let references = if has_references { format!("{}-bit", 8 * size_of::<I>()) } else { "no".into() };
    [
        format!("Decoding, {references} references, {}-byte triangles", size_of::<T>()),
        format!("{}, {:.1} GB/s", speed(count, time), bytes as f64 / time.ours / 1e9),
        table::ratio(time.ratio()),
        format!("{:.2} bits a triangle", 8.0 * encoded as f64 / count as f64),
    ]
}
