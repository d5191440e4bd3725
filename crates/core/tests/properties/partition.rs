//! Tests the partitioning of clusters into groups, and of points into clusters.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use glam::Vec3;
use gltfpack_core::meshlet::{self, Limits};
use gltfpack_core::partition::{self, Partition};

use crate::shapes::{Shape, on_1_and_5_threads};

fn sizes(partition: &Partition) -> Vec<usize> {
    let mut sizes = vec![0; partition.group_count];
    partition.groups.iter().for_each(|&group| sizes[group as usize] += 1);
    sizes
}

fn checked(clusters: &[&[u32]], positions: Option<&[[f32; 3]]>, target: usize) -> Partition {
    let partition = partition::clusters(clusters, positions.map(Into::into), target);
    assert_eq!(partition.groups.len(), clusters.len());
    assert!(sizes(&partition).iter().all(|&size| size > 0 && size * 3 <= target.saturating_mul(4)));
    let mut seen = BTreeSet::new();
    assert!(partition.groups.iter().filter(|&&group| seen.insert(group)).copied().eq(0..partition.group_count as u32));
    partition
}

/// Counts the vertices that are in more than one group.
fn border(clusters: &[&[u32]], groups: &[u32]) -> usize {
    let mut owners: BTreeMap<u32, BTreeSet<u32>> = BTreeMap::new();
    for (cluster, &group) in clusters.iter().zip(groups) {
        cluster.iter().for_each(|&vertex| _ = owners.entry(vertex).or_default().insert(group));
    }
    owners.values().filter(|groups| groups.len() > 1).count()
}

fn triangles(shape: &Shape) -> Vec<&[u32]> {
    shape.indices.chunks(3).collect()
}

#[test]
fn no_group_is_empty_or_a_third_over_the_target() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..300 {
        let mut shape = Shape::random_soup(&mut rng);
        shape.positions[0][0] = rng.choice([0.0, f32::NAN, f32::INFINITY, f32::MAX]).unwrap();
        let mut clusters: Vec<&[u32]> = shape.indices.chunks(rng.usize(1..9)).collect();
        clusters.extend(rng.bool().then_some(&[][..]));
        for target in [1, 2, 3, rng.usize(4..40), usize::MAX] {
            checked(&clusters, None, target);
            checked(&clusters, Some(&shape.positions), target);
        }
    }
}

#[test]
fn pathological_shapes_fill_their_groups() {
    for shape in Shape::pathological(40_000) {
        for target in [16, 3000] {
            let partition = checked(&triangles(&shape), Some(&shape.positions), target);
            assert!(partition.group_count <= 2 * 40_000 / target, "{} groups", partition.group_count);
        }
    }
}

#[test]
fn borders_are_no_longer_than_meshoptimizers() {
    let shape = Shape::torus(200, &mut Rng::with_seed(2));
    let meshlets = meshopt::build_meshlets(&shape.indices, &shape.meshopt_view(), 64, 124, 0.0);
    let clusters: Vec<&[u32]> = meshlets.iter().map(|meshlet| meshlet.vertices).collect();
    let counts: Vec<u32> = clusters.iter().map(|cluster| cluster.len() as u32).collect();
    for target in [4, 16, 32] {
        let mut peer = vec![0; clusters.len()];
        meshopt::partition_clusters_with_positions(
            &mut peer,
            &clusters.concat(),
            &counts,
            &shape.meshopt_view(),
            target,
        );
        let ours = checked(&clusters, Some(&shape.positions), target);
        assert!(border(&clusters, &ours.groups) <= border(&clusters, &peer), "groups of {target}");
    }
}

#[test]
fn disconnected_clusters_merge_only_with_positions() {
    let position = |vertex: u32| [(vertex / 3 % 4) as f32 * 100.0, vertex as f32 / 10.0, 0.0];
    let shape = Shape { positions: (0..96).map(position).collect(), indices: (0..96).collect() };
    assert_eq!(checked(&triangles(&shape), None, 8).group_count, 32);
    assert_eq!(checked(&triangles(&shape), Some(&shape.positions), 8).groups, [0, 1, 2, 3].repeat(8));
}

#[test]
fn vertex_indices_do_not_affect_the_result() {
    let shape = Shape::torus(40, &mut Rng::with_seed(3));
    let spread: Vec<u32> = shape.indices.iter().map(|&vertex| u32::MAX - vertex * 1_000_003).collect();
    let [dense, sparse] = [&shape.indices, &spread].map(|indices| {
        let meshlets = meshlet::scan(indices, Limits { vertices: 16, triangles: 16 });
        checked(&Vec::from_iter(meshlets.iter().map(|meshlet| meshlet.vertices)), None, 8)
    });
    assert_eq!(dense, sparse);
}

#[test]
fn point_clusters_are_as_compact_as_meshoptimizers() {
    let shape = Shape::torus(150, &mut Rng::with_seed(4)).shuffled(&mut Rng::with_seed(5));
    for size in [7, 64, 1000] {
        let width = |cluster: &[[f32; 3]]| {
            let points = cluster.iter().map(|&point| Vec3::from(point));
            points.clone().fold(Vec3::MIN, Vec3::max).distance(points.fold(Vec3::MAX, Vec3::min))
        };
        let ours = on_1_and_5_threads(|| partition::points(&shape.positions, size).apply_to_vertices(&shape.positions));
        let peer = meshopt::spatial_cluster_points(&shape.meshopt_view(), size);
        let peer: Vec<[f32; 3]> = peer.iter().map(|&point| shape.positions[point as usize]).collect();
        let [ours, peer] = [ours, peer].map(|points| points.chunks(size).map(width).sum::<f32>());
        assert!(ours <= peer * 1.02, "{ours} against {peer} for {size}");
    }
}

#[test]
fn every_point_is_in_one_cluster() {
    let mut rng = Rng::with_seed(6);
    for count in (0..60).chain([20_000]) {
        let mut value = || rng.choice([0.0, 1.0, -2.0, f32::NAN, f32::NEG_INFINITY, f32::MAX, f32::MIN]).unwrap();
        let positions: Vec<[f32; 3]> = (0..count).map(|_| [value(), value(), value()]).collect();
        for size in [1, 5, usize::MAX] {
            let mut new_indices = partition::points(&positions, size).table().to_vec();
            new_indices.sort_unstable();
            assert!(new_indices.into_iter().eq(0..count));
        }
    }
}
