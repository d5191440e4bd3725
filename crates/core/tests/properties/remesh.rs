//! Tests voxel remeshing.

use std::collections::HashSet;

use fastrand::Rng;
use glam::Vec3;
use gltfpack_core::remesh::{self, Options, Place, Remeshed};
use gltfpack_core::simplify;

use crate::shapes::Shape;

/// Asserts that each edge is used once in each direction, and that the triangles at each vertex form one fan.
fn assert_manifold(mesh: &Remeshed) {
    let mut after = std::collections::HashMap::new();
    let mut degrees = vec![(0, 0); mesh.positions.len()];
    for &[a, b, c] in mesh.indices.as_chunks().0 {
        for [from, to, next] in [[a, b, c], [b, c, a], [c, a, b]] {
            assert!(from != to && after.insert((from, to), next).is_none());
            degrees[from as usize] = (degrees[from as usize].0 + 1, to);
        }
    }
    for (vertex, (degree, first)) in (0..).zip(degrees) {
        let ring = std::iter::successors(Some(first), |&to| Some(after[&(vertex, to)]).filter(|&next| next != first));
        assert!(degree >= 3 && ring.count() == degree);
    }
    assert!(mesh.positions.as_flattened().iter().all(|value| value.is_finite()));
}

fn volume(mesh: &Remeshed) -> f32 {
    let cone = |triangle: &[u32; 3]| {
        glam::Mat3::from_cols_array_2d(&triangle.map(|at| mesh.positions[at as usize])).determinant()
    };
    mesh.indices.as_chunks().0.iter().map(cone).sum::<f32>() / 6.0
}

/// Returns cubes around the origin with these half extents and this rotation.
fn cubes(sizes: &[f32], rotation: glam::Quat) -> Shape {
    let corner = |at: u32| Vec3::from([1, 2, 4].map(|bit| if at & bit == 0 { -1.0 } else { 1.0 }));
    let faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let cube = |number: u32| faces.map(|[a, b, c, d]| [a, b, c, a, c, d].map(|at| number * 8 + at)).concat();
    Shape {
        positions: sizes.iter().flat_map(|&size| (0..8).map(move |at| (rotation * corner(at) * size).into())).collect(),
        indices: (0..sizes.len() as u32).flat_map(cube).collect(),
    }
}

#[test]
fn any_soup_becomes_a_closed_manifold_within_its_bounds() {
    let mut rng = Rng::with_seed(1);
    for round in 0..300 {
        let Shape { indices, positions } = Shape::random_soup(&mut rng);
        let indices = &indices[..indices.len().min(3 * rng.usize(1..40))];
        let mut options = Options::new(if round % 50 == 0 { 70 } else { rng.u32(4..24) });
        options.hollow = rng.bool();
        let mesh = remesh::surface(indices, &positions, &options);
        assert_manifold(&mesh);
        let slack = 0.3 * simplify::scale(&positions) / options.resolution as f32;
        assert!(mesh.positions.as_flattened().iter().all(|value| (-3.0 - slack..=2.0 + slack).contains(value)));

        let painted =
            remesh::painted(indices, &positions, &options, |point| (point.weights[0] < 0.7).then_some([0.5; 4]));
        assert_manifold(&painted);
        assert!(painted.colors.len() == painted.positions.len() && painted.sources.len() == painted.positions.len());
        assert!(painted.colors.as_flattened().iter().all(|value| (value - 0.5).abs() < 1e-3));
    }
}

#[test]
fn a_torus_keeps_its_hole_its_volume_and_its_surface() {
    let Shape { indices, positions } = Shape::torus(200, &mut Rng::with_seed(2)).faceted();
    for resolution in [24, 64, 65, 150] {
        let mesh = remesh::surface(&indices, &positions, &Options::new(resolution));
        assert_manifold(&mesh);
        assert_eq!(mesh.indices.len() / 3, 2 * mesh.positions.len());
        assert!((volume(&mesh) / (4.0 * std::f32::consts::PI.powi(2)) - 1.0).abs() < 0.01);
        let distance = |&[x, y, z]: &[f32; 3]| ((x.hypot(y) - 2.0).hypot(z) - 1.0).abs();
        assert!(mesh.positions.iter().map(distance).fold(0.0, f32::max) < 0.15 * 6.0 / resolution as f32);
    }
}

#[test]
fn enclosed_parts_are_removed_unless_hollow() {
    for rotation in [glam::Quat::IDENTITY, glam::Quat::from_scaled_axis([0.3, 0.5, 0.7].into())] {
        let Shape { indices, positions } = cubes(&[1.0, 0.5], rotation);
        let mut options = Options::new(32);
        let extent = |point: &[f32; 3]| (rotation.inverse() * Vec3::from(*point)).abs().max_element();
        let solid = remesh::surface(&indices, &positions, &options);
        assert!(solid.positions.iter().all(|point| (extent(point) - 1.0).abs() < 0.03));
        assert!((volume(&solid) - 8.0).abs() < 0.03, "edges stay sharp: {}", volume(&solid));

        options.hollow = true;
        let hollow = remesh::surface(&indices, &positions, &options);
        assert!(hollow.positions.iter().any(|point| extent(point) < 0.6));
        assert!(volume(&hollow).abs() < 0.2, "the two sides enclose next to nothing of 9: {}", volume(&hollow));
    }
}

#[test]
fn a_gap_that_is_smaller_than_a_voxel_closes() {
    let mut shape = cubes(&[1.0], glam::Quat::IDENTITY).faceted();
    shape.positions[..6]
        .iter_mut()
        .for_each(|position| *position = [position[0] * 0.98, position[1] * 0.98, position[2]]);
    assert!(volume(&remesh::surface(&shape.indices, &shape.positions, &Options::new(16))) > 7.9);
}

#[test]
fn colours_come_from_the_visible_layer() {
    let Shape { indices, positions } = cubes(&[1.0, 0.96], glam::Quat::IDENTITY);
    let position_of = |Place { triangle, weights }: Place| -> Vec3 {
        (0..3)
            .map(|corner| Vec3::from(positions[indices[triangle as usize * 3 + corner] as usize]) * weights[corner])
            .sum()
    };
    let mesh = remesh::painted(&indices, &positions, &Options::new(16), |point| {
        Some(position_of(point).extend((point.triangle / 12) as f32).into())
    });
    for ((&position, color), &source) in mesh.positions.iter().zip(&mesh.colors).zip(&mesh.sources) {
        assert!(Vec3::from_slice(color).distance(position.into()) < 0.125 && color[3] < 0.05);
        assert!(source.triangle < 12 && position_of(source).distance(position.into()) < 0.125);
    }
}

#[test]
fn scale_and_position_do_not_affect_the_topology() {
    let Shape { indices, positions } = cubes(&[1.0], glam::Quat::from_rotation_x(0.4));
    let counts = [1e-30, 1.0, 1e37].map(|scale| {
        let mut moved: Vec<[f32; 3]> = positions.iter().map(|point| point.map(|value| (value + 3.0) * scale)).collect();
        moved.extend([[f32::NAN; 3], [f32::MAX; 3]]);
        let mesh = remesh::surface(&[&indices[..], &[0, 1, 8]].concat(), &moved, &Options::new(12));
        assert_manifold(&mesh);
        mesh.indices.len() as i64 / 3 - 2 * mesh.positions.len() as i64
    });
    assert_eq!(HashSet::from(counts), HashSet::from([-4]));
}
