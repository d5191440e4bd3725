//! Benchmarks the triangle orderings against the `meshopt` crate.

use gltfpack_core::{VertexStream, order};

use super::measure::{Pair, brotli_size, cache_misses, mean_ratio, time_both};
use super::model::{Model, Quantized};
use super::table;

pub(crate) fn run(models: &[Model], repeat: usize) {
    let heading = |title| format!("{title} on one thread, over {} models", models.len());
    let prepare = |model: &Model| model.meshes.iter().map(|mesh| mesh.quantized().welded()).collect();
    let welded: Vec<Vec<Quantized>> = models.iter().map(prepare).collect();
    table::print(
        &heading("Triangle orders"),
        ["Order", "Ours", "meshopt", "Time", "ACMR", "ACMR in warps", "Encoded", "After brotli"],
        ORDERS.iter().map(|order| order.row(&welded, repeat)),
    );
}

fn time_cells(name: &str, time: Pair) -> [String; 4] {
    [name.into(), table::milliseconds(time.ours), table::milliseconds(time.peer), table::ratio(time.ratio())]
}

struct Order {
    name: &'static str,
    ours: fn(&mut [u32], &[[u16; 4]]),
    peer: fn(&[u32], usize) -> Vec<u32>,
}

const ORDERS: [Order; 3] = [
    Order {
        name: "Vertex cache",
        ours: |indices, positions| order::for_vertex_cache(indices, positions.len()),
        peer: meshopt::optimize_vertex_cache,
    },
    Order {
        name: "FIFO of 16",
        ours: |indices, positions| order::for_fifo(indices, positions.len(), 16),
        peer: |indices, vertex_count| meshopt::optimize_vertex_cache_fifo(indices, vertex_count, 16),
    },
    Order {
        name: "Compression",
        ours: |indices, positions| order::for_compression(indices, VertexStream::new(positions)),
        peer: meshopt::optimize_vertex_cache_strip,
    },
];

impl Order {
    /// Formats the total time, and the geometric means over the models of the values that [`quality`] returns.
    fn row(&self, models: &[Vec<Quantized>], repeat: usize) -> [String; 8] {
        let order_ours = |mesh: &Quantized| {
            let mut indices = mesh.indices.clone();
            (self.ours)(&mut indices, &mesh.positions);
            indices
        };
        let order_peer = |mesh: &Quantized| (self.peer)(&mesh.indices, mesh.positions.len());
        let mut times = Vec::new();
        let mut metrics = Vec::new();
        for meshes in models {
            let mut ours = Vec::new();
            let mut peer = Vec::new();
            times.push(time_both(
                repeat,
                || ours = meshes.iter().map(order_ours).collect(),
                || peer = meshes.iter().map(order_peer).collect(),
            ));
            metrics.push((quality(meshes, ours), quality(meshes, peer)));
        }
        let [name, ours, peer, time] = time_cells(self.name, times.into_iter().sum());
        let [acmr, in_warps, encoded, after_brotli] = std::array::from_fn(|at| {
            table::ratio(mean_ratio(metrics.iter().map(|(ours, peer)| Pair { ours: ours[at], peer: peer[at] })))
        });
        [name, ours, peer, time, acmr, in_warps, encoded, after_brotli]
    }
}

/// Returns the cache misses in a FIFO and in warps of 32, and the size from the peer's encoders before and after
/// brotli.
fn quality(meshes: &[Quantized], orders: Vec<Vec<u32>>) -> [f64; 4] {
    fn encode<T>(values: &[T]) -> Vec<u8> {
        if values.is_empty() { Vec::new() } else { meshopt::encode_vertex_buffer_level(values, 2, Some(0)).unwrap() }
    }
    let mut misses = 0.0;
    let mut misses_in_warps = 0.0;
    let mut views: [Vec<u8>; 4] = Default::default();
    for (mesh, mut indices) in meshes.iter().zip(orders) {
        let vertex_count = mesh.positions.len();
        misses += cache_misses(&indices, vertex_count);
        misses_in_warps +=
            f64::from(meshopt::analyze_vertex_cache(&indices, vertex_count, 32, 32, 32).vertices_transformed);
        let mut mesh = mesh.clone();
        mesh.remap_vertices(&order::for_vertex_fetch(&mut indices, vertex_count));
        views[0].extend(meshopt::encode_index_buffer(&indices, vertex_count).unwrap());
        views[1].extend(encode(&mesh.positions));
        views[2].extend(encode(&mesh.normals));
        views[3].extend(encode(&mesh.uvs));
    }
    let encoded = views.concat();
    [misses, misses_in_warps, encoded.len() as f64, brotli_size(&encoded) as f64]
}
