//! Tests the generation of normals and tangents.

use fastrand::Rng;
use glam::{Vec3, Vec4};
use gltfpack_core::shading::{normals, tangents};

use crate::shapes::{Shape, on_1_and_5_threads};

struct Mapped {
    shape: Shape,
    normals: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
    reference: Vec<[f32; 4]>,
}

impl bevy_mikktspace::Geometry for Mapped {
    fn num_faces(&self) -> usize {
        self.shape.indices.len() / 3
    }
    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }
    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.shape.positions[self.shape.indices[face * 3 + corner] as usize]
    }
    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.normals[self.shape.indices[face * 3 + corner] as usize]
    }
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.uvs[self.shape.indices[face * 3 + corner] as usize]
    }
    fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
        self.reference[face * 3 + corner] = space.unwrap_or_default().tangent_encoded();
    }
}

/// Returns a torus with uneven normals, and UVs that are a function of its parameters.
fn mapped_torus(map: impl Fn(f32, f32, &mut Rng) -> [f32; 2]) -> Mapped {
    let side = 24;
    let rng = &mut Rng::with_seed(1);
    let shape = Shape::torus(side, rng);
    let normal = |&position: &[f32; 3]| {
        let outward = Vec3::from(position) - Vec3::from(position).with_z(0.0).normalize() * 2.0;
        (outward + Vec3::from([(); 3].map(|()| rng.f32() * 0.2))).normalize().to_array()
    };
    let normals = shape.positions.iter().map(normal).collect();
    let uv =
        |vertex: u32| map((vertex % (side + 1)) as f32 / side as f32, (vertex / (side + 1)) as f32 / side as f32, rng);
    let uvs = (0..shape.positions.len() as u32).map(uv).collect();
    Mapped { reference: vec![[0.0; 4]; shape.indices.len()], shape, normals, uvs }
}

#[track_caller]
fn assert_agrees(mut mesh: Mapped) {
    bevy_mikktspace::generate_tangents(&mut mesh).unwrap();
    let ours = tangents(&mesh.shape.indices, &mesh.shape.positions, &mesh.normals, &mesh.uvs);
    for (corner, (ours, reference)) in ours.into_iter().zip(mesh.reference).enumerate() {
        assert!(Vec4::from(ours).abs_diff_eq(reference.into(), 1e-3), "corner {corner}: {ours:?}, not {reference:?}");
    }
}

#[test]
fn tangents_are_those_of_mikktspace() {
    assert_agrees(mapped_torus(|u, v, _| [u, v]));
    assert_agrees(mapped_torus(|u, v, _| [3.0 * v + u * u, u]));
    // The UVs are mirrored along two lines, and then so noisy that many triangles are mirrored.
    assert_agrees(mapped_torus(|u, v, _| [(u - 0.5).abs(), (v - 0.25).abs()]));
    assert_agrees(mapped_torus(|u, v, rng| [u + rng.f32() * 0.08, v + rng.f32() * 0.08]));
}

#[test]
fn tangents_agree_on_unwelded_and_degenerate_triangles() {
    let mut mesh = mapped_torus(|u, v, _| [u, v]);
    mesh.shape.indices.extend([30, 30, 31, 77, 78, 77]);
    let corners = || mesh.shape.indices.iter().map(|&index| index as usize);
    let normals = corners().map(|at| mesh.normals[at]).collect();
    let uvs = corners().map(|at| mesh.uvs[at]).collect();
    assert_agrees(Mapped { reference: vec![[0.0; 4]; corners().len()], shape: mesh.shape.faceted(), normals, uvs });
}

#[test]
fn a_crease_angle_decides_which_edges_are_sharp() {
    // The sides of this roof meet at 90 degrees. One is split in three, which must not increase its weight.
    let positions =
        [[0.0, 0.0, 1.0], [0.0, 2.0, 1.0], [1.0, 0.0, 0.0], [-1.0, 0.0, 0.0], [-0.5, 1.0, 0.5], [-0.75, 0.5, 0.25]];
    let indices = [0u32, 2, 1, 0, 1, 4, 0, 4, 5, 0, 5, 3];
    let first = |degrees: f32| Vec3::from(normals(&indices, &positions, degrees.to_radians(), 0)[0]);
    assert!(first(89.0).abs_diff_eq(Vec3::new(1.0, 0.0, 1.0).normalize(), 1e-6));
    assert!(first(90.0).abs_diff_eq(Vec3::Z, 1e-6));
}

#[test]
fn normals_are_smooth_across_seams() {
    let shape = Shape::torus(70, &mut Rng::with_seed(2)).faceted();
    let generated = on_1_and_5_threads(|| normals(&shape.indices, &shape.positions, 1.0, 0));
    for (&normal, &position) in generated.iter().zip(&shape.positions) {
        let outward = Vec3::from(position) - Vec3::from(position).with_z(0.0).normalize() * 2.0;
        assert!(outward.distance(normal.into()) < 0.01);
    }
}

#[test]
fn any_mesh_gets_unit_vectors() {
    let rng = &mut Rng::with_seed(3);
    let soups: Vec<Shape> = (0..200).map(|_| Shape::random_soup(rng)).collect();
    for Shape { positions, indices } in soups.into_iter().chain(Shape::pathological(30_000)) {
        let uvs: Vec<[f32; 2]> = positions.iter().map(|_| [rng.u8(..3).into(), rng.u8(..3).into()]).collect();
        assert!(
            normals(&indices, &positions, rng.f32() * 4.0, 0)
                .into_iter()
                .all(|normal| Vec3::from(normal).is_normalized())
        );
        for tangent in tangents(&indices, &positions, &positions, &uvs) {
            assert!(Vec3::from_slice(&tangent).is_normalized() && tangent[3].abs() == 1.0);
        }
    }
}

#[test]
fn smoothing_reduces_the_normal_error_of_a_rough_surface() {
    let mut rng = Rng::with_seed(8);
    let torus = Shape::torus(60, &mut rng);
    let points = gltfpack_core::weld::leaders_by_position(&torus.positions);
    let jittered: Vec<[f32; 3]> =
        torus.positions.iter().map(|point| point.map(|value| value + rng.f32() * 0.03)).collect();
    let rough: Vec<[f32; 3]> = points.iter().map(|&point| jittered[point as usize]).collect();
    let truth = normals(&torus.indices, &torus.positions, 3.2, 0);
    let error = |passes: u32| -> f32 {
        let generated = normals(&torus.indices, &rough, 3.2, passes);
        generated.iter().zip(&truth).map(|(&a, &b)| glam::Vec3::from(a).distance(b.into())).sum()
    };
    assert!(error(2) < error(0) / 2.0);
}
