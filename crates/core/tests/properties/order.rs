//! Tests the guarantees of the triangle and vertex orders, and compares their quality with meshoptimizer's.

use fastrand::Rng;
use gltfpack_core::{VertexStream, order};

use crate::shapes::{Shape, canonical, on_1_and_5_threads};

type Order = fn(&mut [u32], &[[f32; 3]]);

const CACHE: Order = |indices, positions| order::for_vertex_cache(indices, positions.len());
const FIFO: Order = |indices, positions| order::for_fifo(indices, positions.len(), order::DEFAULT_FIFO_SIZE);
const TINY_FIFO: Order = |indices, positions| order::for_fifo(indices, positions.len(), 3);
const HUGE_FIFO: Order = |indices, positions| order::for_fifo(indices, positions.len(), usize::MAX);
const COMPRESSION: Order = |indices, positions| order::for_compression(indices, VertexStream::new(positions));
const OVERDRAW: Order = |indices, positions| order::for_overdraw(indices, positions, order::DEFAULT_OVERDRAW_THRESHOLD);
const SPATIAL: Order = |indices, positions| order::triangles_spatially(indices, positions);
const DELTAS: Order =
    |indices, positions| order::for_small_deltas(indices, positions, &[VertexStream::new(positions)], 2);
const ORDERS: [Order; 8] = [CACHE, FIFO, TINY_FIFO, HUGE_FIFO, COMPRESSION, DELTAS, OVERDRAW, SPATIAL];

/// Orders a shape, and checks that it keeps its triangles and their winding.
fn ordered(shape: &Shape, order: Order) -> Vec<u32> {
    let sorted = |indices: &[u32]| {
        let mut triangles: Vec<_> = indices.as_chunks().0.iter().copied().map(canonical).collect();
        triangles.sort_unstable();
        triangles
    };
    let mut indices = shape.indices.clone();
    order(&mut indices, &shape.positions);
    assert!(sorted(&indices) == sorted(&shape.indices), "the triangles changed");
    indices
}

fn acmr(indices: &[u32], shape: &Shape, cache_size: u32) -> f32 {
    meshopt::analyze_vertex_cache(indices, shape.positions.len(), cache_size, 0, 0).acmr
}

fn encoded_size(mut indices: Vec<u32>, shape: &Shape) -> usize {
    let quantize = |&[x, y, z]: &[f32; 3]| [x, y, z, -3.0].map(|value| ((value + 3.0) * 2730.0) as u16);
    let quantized: Vec<_> = shape.positions.iter().map(quantize).collect();
    let vertices = order::for_vertex_fetch(&mut indices, quantized.len()).apply_to_vertices(&quantized);
    meshopt::encode_index_buffer(&indices, vertices.len()).unwrap().len()
        + meshopt::encode_vertex_buffer_level(&vertices, 2, Some(0)).unwrap().len()
}

#[test]
fn every_order_keeps_the_triangles_of_any_mesh() {
    let mut rng = Rng::with_seed(1);
    let not_finite = Shape { positions: vec![[f32::NAN, f32::INFINITY, 0.0]; 3], indices: vec![0, 1, 2, 2, 1, 0] };
    let empty = Shape::of(0, [].into_iter());
    for shape in (0..300).map(|_| Shape::random_soup(&mut rng)).chain([not_finite, empty]) {
        for order in ORDERS {
            assert_eq!(ordered(&shape, order).len(), shape.indices.len());
        }
    }
}

/// A quadratic step would take minutes here. The larger size is split into patches.
#[test]
fn pathological_shapes_are_ordered_in_linear_time() {
    for (count, orders) in [(60_000, &ORDERS[..]), (300_000, &[CACHE, COMPRESSION])] {
        for shape in Shape::pathological(count) {
            for &order in orders {
                assert_eq!(ordered(&shape, order).len(), shape.indices.len());
            }
        }
    }
}

#[test]
fn a_large_shuffled_mesh_is_ordered_as_well_as_a_small_one_on_any_threads() {
    let mut rng = Rng::with_seed(2);
    let [small, large] = [200, 500].map(|side| Shape::torus(side, &mut rng).shuffled(&mut rng));
    for order in [CACHE, COMPRESSION] {
        let indices = on_1_and_5_threads(|| ordered(&large, order));
        assert!(acmr(&indices, &large, 16) < acmr(&ordered(&small, order), &small, 16) * 1.02);
    }
}

#[test]
fn the_cache_orders_are_as_good_as_meshoptimizers() {
    let mut rng = Rng::with_seed(3);
    let shape = Shape::torus(80, &mut rng).shuffled(&mut rng);
    let peers = meshopt::optimize_vertex_cache(&shape.indices, shape.positions.len());
    assert!(acmr(&ordered(&shape, CACHE), &shape, 16) <= acmr(&peers, &shape, 16) * 1.02);
    for size in [8, 16, 32, 64] {
        let mut ours = shape.indices.clone();
        order::for_fifo(&mut ours, shape.positions.len(), size as usize);
        let peers = meshopt::optimize_vertex_cache_fifo(&shape.indices, shape.positions.len(), size);
        assert!(acmr(&ours, &shape, size) <= acmr(&peers, &shape, size) * 1.02, "a cache of {size}");
    }
}

#[test]
fn the_compression_order_encodes_smaller_than_meshoptimizers() {
    let mut rng = Rng::with_seed(4);
    let smooth = Shape::torus(80, &mut rng).shuffled(&mut rng);
    for shape in [smooth.faceted(), smooth] {
        let peers = meshopt::optimize_vertex_cache_strip(&shape.indices, shape.positions.len());
        assert!(encoded_size(ordered(&shape, COMPRESSION), &shape) < encoded_size(peers, &shape));
    }
}

#[test]
fn the_overdraw_order_shades_less_within_its_threshold() {
    let mut shape = Shape::torus(100, &mut Rng::with_seed(5));
    shape.indices = ordered(&shape, CACHE);
    let overdraw = |indices: &[u32]| meshopt::analyze_overdraw(indices, &shape.meshopt_view()).overdraw;
    for threshold in [1.0, 1.01, 1.05, 1.5, 3.0] {
        let mut indices = shape.indices.clone();
        order::for_overdraw(&mut indices, &shape.positions, threshold);
        assert!(acmr(&indices, &shape, 16) <= acmr(&shape.indices, &shape, 16) * threshold);
        assert!(threshold < 1.05 || overdraw(&indices) - 1.0 < (overdraw(&shape.indices) - 1.0) / 2.0);
    }
}

#[test]
fn the_fetch_order_numbers_vertices_by_first_use() {
    let mut rng = Rng::with_seed(6);
    for Shape { positions, indices } in (0..100).map(|_| Shape::random_soup(&mut rng)) {
        let mut ours = indices.clone();
        let mut peers = indices;
        let remap = order::for_vertex_fetch(&mut ours, positions.len());
        assert_eq!(remap.apply_to_vertices(&positions), meshopt::optimize_vertex_fetch(&mut peers, &positions));
        assert_eq!(ours, peers);
    }
}

#[test]
fn the_spatial_orders_put_neighbours_together() {
    let mut rng = Rng::with_seed(7);
    let shape = Shape::torus(100, &mut rng).shuffled(&mut rng);
    let step = |pair: &[[f32; 3]]| (0..3).map(|axis| (pair[0][axis] - pair[1][axis]).abs()).sum::<f32>();
    let path = |points: &[[f32; 3]]| points.windows(2).map(step).sum::<f32>();

    let remap = order::points_spatially(&shape.positions);
    let sorted = remap.apply_to_vertices(&shape.positions);
    assert!(remap.table().iter().map(|&new| &sorted[new as usize]).eq(&shape.positions));
    assert!(path(&sorted) < path(&shape.positions) / 10.0);

    let sorted = Shape { indices: ordered(&shape, SPATIAL), ..shape.clone() };
    let first_corners = |shape: &Shape| shape.faceted().positions.into_iter().step_by(3).collect::<Vec<_>>();
    assert!(path(&first_corners(&sorted)) < path(&first_corners(&shape)) / 10.0);
    assert_eq!(order::points_spatially(&[]).vertex_count(), 0);
}

#[test]
fn long_lists_get_the_orders_of_short_ones() {
    const COUNT: u32 = 300_000;
    let mut rng = fastrand::Rng::with_seed(1);
    let source = Vec::from_iter((0..3 * COUNT).map(|_| rng.u32(..COUNT)));
    let mut indices = source.clone();
    let mut seen = vec![false; COUNT as usize];
    let first_uses =
        Vec::from_iter(source.iter().copied().filter(|&at| !std::mem::replace(&mut seen[at as usize], true)));
    let remap = order::for_vertex_fetch(&mut indices, COUNT as usize);
    assert!(
        remap.sources() == first_uses && indices.iter().map(|&new| first_uses[new as usize]).eq(source.iter().copied())
    );

    let points = Vec::from_iter(source[..COUNT as usize].iter().map(|&x| [x as f32, 0.0, 0.0]));
    assert!(order::points_spatially(&points).sources().is_sorted_by_key(|&point| (source[point as usize], point)));
}

#[test]
fn a_grid_of_quads_is_ordered_along_its_short_edges() {
    const SIDE: u32 = 40;
    let point = |vertex: u32| [vertex % (SIDE + 1) * 401, vertex / (SIDE + 1) * 3].map(|value| value as u16);
    let points = Vec::from_iter((0..(SIDE + 1).pow(2)).map(point));
    let positions = Vec::from_iter(points.iter().map(|&[x, y]| [x.into(), y.into(), 0.0]));
    let quads = (0..SIDE * SIDE).map(|quad| quad / SIDE * (SIDE + 1) + quad % SIDE);
    let mut indices =
        Vec::from_iter(quads.flat_map(|at| [0, 1, SIDE + 2, 0, SIDE + 2, SIDE + 1].map(|step| at + step)));
    order::for_small_deltas(&mut indices, &positions, &[VertexStream::new(&points)], 4);
    let fetched = order::for_vertex_fetch(&mut indices, points.len()).apply_to_vertices(&points);
    let long_edges = fetched.windows(2).filter(|pair| pair[0][0] != pair[1][0]).count();
    assert!(long_edges < points.len() / 8, "{long_edges} of {}", points.len());
}
