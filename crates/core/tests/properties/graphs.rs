//! The invariants of every cluster DAG, and of every cut through one.

use std::collections::BTreeMap;

use fastrand::Rng;
use glam::Vec3;
use gltfpack_core::cluster_lod::{self, Cluster, ClusterLod, Content, Options};
use gltfpack_core::lod::{Camera, Sphere};
use gltfpack_core::simplify::Vertices;
use gltfpack_core::weld;

use crate::shapes::{Shape, canonical};

/// Builds a DAG and checks its invariants.
pub(crate) fn checked(shape: &Shape, vertices: &Vertices, options: &Options) -> ClusterLod {
    let lod = cluster_lod::build(&shape.indices, vertices, options);
    check_layout(&lod, options);
    let sorted = |triangles: &[[u32; 3]]| {
        let mut triangles: Vec<[u32; 3]> = triangles.iter().copied().map(canonical).collect();
        triangles.sort_unstable();
        triangles
    };
    let source = triangles(&lod, &lod.cut(&Camera::orthographic(1.0, 1.0), -1.0));
    assert!(sorted(&source) == sorted(shape.indices.as_chunks().0), "level 0 is not the source");
    if shape.positions.as_flattened().iter().all(|value| value.abs() < 1e10) {
        check_bounds(&lod, &shape.positions);
    }
    check_cuts(&lod, shape, options.lock_border);
    lod
}

pub(crate) fn triangles(lod: &ClusterLod, cut: &[u32]) -> Vec<[u32; 3]> {
    cut.iter().flat_map(|&cluster| lod.meshlets.get(cluster as usize).corners()).collect()
}

/// Returns the triangles of the coarsest cut whose errors are at most `error`.
pub(crate) fn within(lod: &ClusterLod, error: f32) -> Vec<[u32; 3]> {
    triangles(lod, &lod.cut(&Camera::orthographic(1.0, 1.0), error))
}

fn check_layout(lod: &ClusterLod, options: &Options) {
    assert_eq!(lod.clusters.len(), lod.meshlets.len());
    for meshlet in lod.meshlets.iter() {
        assert!(meshlet.vertices.len() <= options.limits.vertices);
        assert!((1..=options.limits.triangles).contains(&meshlet.triangles.len()));
    }
    assert!(lod.groups.iter().flat_map(|group| group.clusters()).eq(0..lod.clusters.len() as u32));
    assert!(lod.groups.chunk_by(|a, b| a.level == b.level).map(|level| level[0].level).eq(0..lod.level_count));
    let mut is_terminal = vec![true; lod.groups.len()];
    for (number, group) in (0..).zip(&lod.groups) {
        assert!((1..=options.group_size * 4 / 3).contains(&(group.cluster_count as usize)) && group.error >= 0.0);
        for cluster in group.clusters().map(|cluster| lod.clusters[cluster as usize]) {
            let below = cluster.refined.map(|below| &lod.groups[below as usize]);
            assert_eq!((cluster.group, below.map_or(0, |below| below.level + 1)), (number, group.level));
            assert!(below.is_none_or(|below| below.error <= group.error));
            cluster.refined.into_iter().for_each(|below| is_terminal[below as usize] = false);
        }
    }
    assert!(lod.groups.iter().map(|group| group.error == f32::MAX).eq(is_terminal));

    let mut leaves = Vec::new();
    let mut stack: Vec<(u32, u32)> = (0..lod.level_count).map(|level| (level, level)).collect();
    while let Some((node, level)) = stack.pop() {
        match lod.nodes[node as usize].content.clone() {
            Content::Group(group) => leaves.push((group, level)),
            Content::Children(children) => {
                assert!((2..=options.hierarchy_width).contains(&children.len()));
                stack.extend(children.map(|child| (child, level)));
            }
        }
    }
    leaves.sort_unstable();
    assert!(leaves.into_iter().eq((0..).zip(lod.groups.iter().map(|group| group.level))));
}

fn check_bounds(lod: &ClusterLod, positions: &[[f32; 3]]) {
    let contains = |outer: Sphere, inner: Sphere| {
        Vec3::from(outer.centre).distance(inner.centre.into()) + inner.radius <= outer.radius
    };
    for (cluster, meshlet) in lod.clusters.iter().zip(lod.meshlets.iter()) {
        let group = lod.groups[cluster.group as usize].bounds;
        for &vertex in meshlet.vertices {
            let point = Sphere { centre: positions[vertex as usize], radius: 0.0 };
            assert!(contains(cluster.bounds, point) && contains(group, point));
        }
        assert!(cluster.refined.is_none_or(|below| contains(group, lod.groups[below as usize].bounds)));
    }
    for node in &lod.nodes {
        match node.content.clone() {
            Content::Group(group) => {
                let group = lod.groups[group as usize];
                assert_eq!((node.bounds, node.error), (group.bounds, group.error));
            }
            Content::Children(children) => {
                let mut children = children.map(|child| &lod.nodes[child as usize]);
                assert!(children.all(|child| contains(node.bounds, child.bounds) && child.error <= node.error));
            }
        }
    }
}

/// Checks random cuts. Each threshold is exactly the projected error of some group, which is where rounding would open
/// a crack.
fn check_cuts(lod: &ClusterLod, shape: &Shape, keeps_border: bool) {
    let points = weld::by_position(&shape.positions);
    let mut rng = Rng::with_seed(1);
    let border = open_edges(shape.indices.as_chunks().0, points.table());
    for _ in 0..lod.groups.len().min(12) {
        let extent = 10f32.powi(rng.i32(0..6));
        let camera = Camera::perspective([(); 3].map(|()| (rng.f32() - 0.5) * extent), 1.0, 0.01, 1000.0);
        let sample = lod.groups[rng.usize(..lod.groups.len()).max(rng.usize(..lod.groups.len()))];
        let pixels = camera.pixels(sample.error, sample.bounds);
        let is_fine = |group: u32| {
            let group = lod.groups[group as usize];
            group.error < f32::MAX && camera.pixels(group.error, group.bounds) <= pixels
        };
        let is_drawn = |cluster: &Cluster| !is_fine(cluster.group) && cluster.refined.is_none_or(is_fine);
        let cut = lod.cut(&camera, pixels);
        assert!((0..).zip(&lod.clusters).filter(|(_, cluster)| is_drawn(cluster)).map(|(at, _)| at).eq(cut.clone()));
        assert!(!cut.is_empty());
        if border.is_empty() || keeps_border {
            assert!(open_edges(&triangles(lod, &cut), points.table()) == border, "a crack has opened");
        }
    }
}

/// Returns the edges between points that more triangles use in one direction than in the other, with the difference.
pub(crate) fn open_edges(triangles: &[[u32; 3]], points: &[u32]) -> BTreeMap<[u32; 2], i32> {
    let mut edges = BTreeMap::new();
    for [a, b, c] in triangles.iter().map(|triangle| triangle.map(|vertex| points[vertex as usize])) {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *edges.entry([from.min(to), from.max(to)]).or_default() += from.cmp(&to) as i32;
        }
    }
    edges.retain(|_, excess| *excess != 0);
    edges
}
