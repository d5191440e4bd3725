//! Tests the analyzers against meshoptimizer's, and against cases with known results.

use fastrand::Rng;
use gltfpack_core::analyze::{self, CacheModel};

use crate::shapes::Shape;

fn shapes() -> impl Iterator<Item = Shape> {
    let mut rng = Rng::with_seed(1);
    let tori = [Shape::torus(12, &mut rng), Shape::torus(90, &mut rng).shuffled(&mut rng)];
    (0..50).map(move |_| Shape::random_soup(&mut rng)).chain(tori)
}

#[test]
fn cache_statistics_match_meshoptimizer() {
    for Shape { positions, indices } in shapes() {
        for [size, warp, group] in [[3, 0, 0], [16, 0, 0], [32, 32, 32], [14, 64, 128], [128, 0, 20]] {
            let mut model = CacheModel::fifo(size as usize);
            model.warp_size = (warp > 0).then_some(warp as usize);
            model.primitive_group_size = (group > 0).then_some(group as usize);
            let ours = analyze::vertex_cache(&indices, positions.len(), &model);
            let peers = meshopt::analyze_vertex_cache(&indices, positions.len(), size, warp, group);
            assert_eq!(ours.vertices_transformed, peers.vertices_transformed as usize, "{model:?}");
            assert_eq!((ours.acmr, ours.atvr), (peers.acmr, peers.atvr));
        }
    }
}

#[test]
fn batches_end_at_either_limit() {
    let indices: Vec<u32> = (0..30).collect();
    let mut model = CacheModel::default();
    assert_eq!(analyze::vertex_cache(&indices, 30, &model).batches, 1);
    model.primitive_group_size = Some(4);
    assert_eq!(analyze::vertex_cache(&indices, 30, &model).batches, 3);
    model.warp_size = Some(8);
    assert_eq!(analyze::vertex_cache(&indices, 30, &model).batches, 5);
}

#[test]
fn fetch_statistics_match_meshoptimizer() {
    for Shape { positions, indices } in shapes() {
        for size in [4, 12, 64, 100] {
            let ours = analyze::vertex_fetch(&indices, positions.len(), size);
            let peers = meshopt::analyze_vertex_fetch(&indices, positions.len(), size);
            assert_eq!((ours.bytes_fetched, ours.overfetch), (peers.bytes_fetched as usize, peers.overfetch));
        }
    }
}

#[test]
fn pixel_counts_are_close_to_meshoptimizer() {
    let mut rng = Rng::with_seed(2);
    for shape in [Shape::torus(9, &mut rng), Shape::torus(60, &mut rng).shuffled(&mut rng)] {
        let close = |ours: f32, peers: f32| assert!((ours / peers - 1.0).abs() < 0.01, "{ours} against {peers}");
        let peers = meshopt::analyze_overdraw(&shape.indices, &shape.meshopt_view());
        close(analyze::overdraw(&shape.indices, &shape.positions).pixels_covered as f32, peers.pixels_covered as f32);
        close(analyze::overdraw(&shape.indices, &shape.positions).overdraw, peers.overdraw);

        let ours = analyze::coverage(&shape.indices, &shape.positions);
        let peers = meshopt::analyze_coverage(&shape.indices, &shape.meshopt_view());
        (0..3).for_each(|axis| close(ours.along_axis[axis], peers.coverage[axis]));
        assert_eq!(ours.extent, peers.extent);
    }
}

#[test]
fn a_hidden_square_is_shaded_only_if_it_is_drawn_first() {
    let positions = [0.0, 2.0].map(|z| [[0.0, 0.0, z], [2.0, 0.0, z], [2.0, 2.0, z], [0.0, 2.0, z]]).concat();
    let far = [0u32, 1, 2, 0, 2, 3];
    let near = [4, 5, 6, 4, 6, 7];
    assert_eq!(analyze::overdraw(&[near, far].concat(), &positions).overdraw, 1.0);
    assert_eq!(analyze::overdraw(&[far, near].concat(), &positions).overdraw, 2.0);
    assert_eq!(analyze::coverage(&far, &positions).along_axis, [0.0, 0.0, 1.0]);
}

#[test]
fn an_empty_mesh_measures_zero() {
    assert_eq!(analyze::vertex_cache(&[0u32; 0], 0, &CacheModel::default()).acmr, 0.0);
    assert_eq!(analyze::vertex_fetch(&[0u32; 0], 0, 12).overfetch, 0.0);
    assert_eq!(analyze::overdraw(&[0u32; 0], &[]).overdraw, 0.0);
    assert_eq!(analyze::coverage(&[0u32; 0], &[]).extent, 0.0);
}
