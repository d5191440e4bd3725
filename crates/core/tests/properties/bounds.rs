//! Tests that bounds contain their geometry, and that no culling test rejects anything visible.

use fastrand::Rng;
use glam::{DVec3, Mat4, Vec3, Vec4};
use gltfpack_core::bounds::{Cone, DepthRange, Frustum, Sphere};
use gltfpack_core::meshlet::{self, Limits, Meshlet};

use crate::shapes::Shape;

fn exact(point: [f32; 3]) -> DVec3 {
    Vec3::from(point).as_dvec3()
}

fn in_cube(rng: &mut Rng) -> Vec3 {
    Vec3::from([(); 3].map(|()| rng.f32() * 2.0 - 1.0))
}

/// Returns tori that are smooth, rough, quantized, tiny, huge, far from the origin and flat, followed by random soups.
fn samples(rng: &mut Rng) -> Vec<Shape> {
    let changes: [fn(Vec3, &mut Rng) -> Vec3; 7] = [
        |point, _| point,
        |point, rng| point + in_cube(rng) * 0.05,
        |point, _| (point * 20.0 + 16_000.0).round(),
        |point, _| point * 1e-9,
        |point, _| point * 1e9,
        |point, _| point + 5000.0,
        |point, _| point * Vec3::new(1.0, 1e-4, 1.0),
    ];
    let mut shapes = Vec::from(changes.map(|change| {
        let mut torus = Shape::torus(32, rng);
        torus.positions.iter_mut().for_each(|point| *point = change(Vec3::from(*point), rng).into());
        torus
    }));
    shapes.extend((0..40).map(|_| Shape::random_soup(rng)));
    shapes
}

fn for_each_meshlet(mut check: impl FnMut(Meshlet, &[[f32; 3]], &mut Rng)) {
    let mut rng = Rng::with_seed(1);
    for shape in samples(&mut rng) {
        for triangles in [2, 7, 40] {
            let meshlets = meshlet::greedy(&shape.indices, &shape.positions, Limits { vertices: 64, triangles }, 0.5);
            meshlets.iter().for_each(|meshlet| check(meshlet, &shape.positions, &mut rng));
        }
    }
}

#[test]
fn a_sphere_contains_its_vertices() {
    for_each_meshlet(|meshlet, positions, _| {
        let Sphere { centre, radius } = meshlet.sphere(positions);
        for position in meshlet.vertices.iter().map(|&vertex| positions[vertex as usize]) {
            assert!(exact(position).distance(exact(centre)) <= radius.into());
            assert!(Vec3::from(position).distance(centre.into()) <= radius);
        }
    });
}

#[test]
fn a_sphere_is_within_a_percent_of_the_smallest() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..200 {
        // Two opposite points, and any others between them, leave only the unit sphere.
        let pole = in_cube(&mut rng).normalize();
        let mut points = Vec::from_iter((0..rng.u32(..200)).map(|_| in_cube(&mut rng).clamp_length_max(1.0).into()));
        points.extend([pole.to_array(), (-pole).to_array()]);
        rng.shuffle(&mut points);
        assert!((0.9999..1.01).contains(&Sphere::around_points(&points).radius));
        let balls = Vec::from_iter(points.iter().map(|&centre| Sphere { centre, radius: 0.5 }));
        assert!((1.4999..1.515).contains(&Sphere::around_spheres(&balls).radius));
    }
}

#[test]
fn a_sphere_contains_its_spheres() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..2000 {
        let offset = 10f32.powi(rng.i32(-1..5));
        let spheres = Vec::from_iter(
            (0..rng.u32(1..20))
                .map(|_| Sphere { centre: (in_cube(&mut rng) + offset).into(), radius: rng.f32().powi(3) }),
        );
        let around = Sphere::around_spheres(&spheres);
        for Sphere { centre, radius } in spheres {
            assert!(exact(centre).distance(exact(around.centre)) + f64::from(radius) <= around.radius.into());
        }
    }
}

#[test]
fn non_finite_points_are_ignored() {
    let positions = [[0.0; 3], [2.0, 0.0, 0.0], [1.0, 1.0, 0.0], [f32::NAN; 3], [f32::INFINITY, 0.0, 0.0]];
    let sphere = Sphere::around_points(&positions);
    assert_eq!(sphere, Sphere::around_points(&positions[..3]));
    let cone = Cone::around_triangles(&[0u32, 1, 3, 0, 1, 2, 4, 1, 2, 1, 1, 2], &positions, sphere);
    assert_eq!(cone, Cone::around_triangles(&[0u32, 1, 2], &positions, sphere));
    assert_eq!([Sphere::around_points(&[]), Sphere::around_spheres(&[])], [Sphere::default(); 2]);
    assert_eq!(Cone::around_triangles(&[0u32, 0, 1], &positions, sphere), Cone::OPEN);
}

#[test]
fn no_cone_culls_a_front_face() {
    let mut culled = [0; 5];
    for_each_meshlet(|meshlet, positions, rng| {
        let sphere = meshlet.sphere(positions);
        let cone = meshlet.cone(positions, sphere);
        let planes = Vec::from_iter(meshlet.corners().map(|triangle| {
            let [a, b, c] = triangle.map(|vertex| exact(positions[vertex as usize]));
            (a, (b - a).cross(c - a))
        }));
        let apex = Vec3::from(cone.apex);
        let axis = Vec3::from(cone.axis);
        for sample in 0..60 {
            // Every other camera is close to the boundary of the region that culls.
            let across = axis.cross(in_cube(rng)).normalize_or_zero();
            let boundary = -axis * cone.cutoff() + across * cone.cosine * (1.0 - rng.f32().powi(6));
            let (from, towards) = if sample % 2 == 0 { (apex, boundary) } else { (sphere.centre.into(), in_cube(rng)) };
            let camera = (from + towards * sphere.radius * 10f32.powf(rng.f32() * 6.0 - 2.0)).to_array();
            let sees_a_front = planes.iter().any(|&(corner, normal)| (exact(camera) - corner).dot(normal) > 0.0);
            let results = [
                cone.culls(camera),
                (apex - Vec3::from(camera)).normalize().dot(axis) >= cone.cutoff(),
                cone.packed().culls(sphere, camera),
                cone.packed().culls(Sphere { centre: cone.apex, radius: 0.0 }, camera),
            ];
            assert!(!(sees_a_front && results.contains(&true)), "{results:?} {cone:?} from {camera:?}");
            let along = cone.culls_along((-towards).into());
            assert!(!along || planes.iter().all(|(_, normal)| towards.as_dvec3().dot(*normal) <= 0.0));
            let every_result = results.into_iter().chain([along]);
            culled.iter_mut().zip(every_result).for_each(|(count, culls)| *count += u32::from(culls));
        }
    });
    assert!(culled.iter().all(|&count| count > 50_000), "{culled:?}");
}

#[test]
fn a_cone_has_the_axis_and_cutoff_of_meshoptimizer() {
    // This roof has sides that lean 30 degrees from the axis.
    let drop = -30f32.to_radians().tan();
    let positions = [[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 0.0, drop], [-1.0, 0.0, drop]];
    let indices = [0, 2, 1, 0, 1, 3];
    let cone = Cone::around_triangles(&indices, &positions, Sphere::around_points(&positions));
    let peer = meshopt::compute_cluster_bounds(
        &indices,
        &Shape { positions: positions.into(), indices: Vec::new() }.meshopt_view(),
    );
    assert!((cone.cosine - 0.866).abs() < 1e-3 && (cone.cutoff() - peer.cone_cutoff).abs() < 1e-3);
    assert!(Vec3::from(cone.axis).abs_diff_eq(peer.cone_axis.into(), 1e-3));
}

#[test]
fn a_frustum_culls_only_what_is_outside() {
    let mut rng = Rng::with_seed(4);
    let projection = |depth: [f32; 2]| {
        Mat4::from_cols(Vec4::X * 1.2, Vec4::Y * 1.6, Vec4::new(0.0, 0.0, depth[0], -1.0), Vec4::Z * depth[1])
    };
    // The depth runs from 1 to 9 in both ranges, and then is reversed with no far plane.
    let cases = [
        (projection([-1.25, -2.25]), DepthRange::MinusOneToOne, -1.0),
        (projection([-1.125, -1.125]), DepthRange::ZeroToOne, 0.0),
        (projection([0.0, 1.0]), DepthRange::ZeroToOne, 0.0),
    ];
    for (projection, range, lowest) in cases {
        let to_clip = projection * Mat4::from_rotation_y(0.7) * Mat4::from_scale(Vec3::new(2.0, 1.0, -0.5));
        let frustum = Frustum::new(&to_clip.to_cols_array_2d(), range);
        let is_inside = |point: Vec3| {
            let [x, y, z, w] = (to_clip * point.extend(1.0)).to_array();
            x.abs() <= w && y.abs() <= w && (lowest * w..=w).contains(&z)
        };
        for _ in 0..20_000 {
            let centre = in_cube(&mut rng) * 12.0;
            let radius = rng.f32() * 2.0;
            assert_eq!(frustum.culls(Sphere { centre: centre.into(), radius: 0.0 }), !is_inside(centre));
            let mut boundary = (0..20).map(|_| centre + in_cube(&mut rng).normalize() * radius * 0.999);
            assert!(!(frustum.culls(Sphere { centre: centre.into(), radius }) && boundary.any(is_inside)));
        }
    }
}

#[test]
fn a_sphere_contains_its_points_at_any_scale() {
    let mut rng = Rng::with_seed(9);
    for scale in [1e-30, 1e-25, 1e-20, 1e19, 1e30] {
        let points = [(); 20].map(|()| (in_cube(&mut rng) * scale).to_array());
        let Sphere { centre, radius } = Sphere::around_points(&points);
        assert!(points.iter().all(|&point| exact(point).distance(exact(centre)) <= radius.into()), "{scale}");
        assert!(radius < 4.0 * scale, "{scale}");
        let Sphere { centre, radius } = Sphere::around_spheres(&points.map(|centre| Sphere { centre, radius: 0.0 }));
        assert!(points.iter().all(|&point| exact(point).distance(exact(centre)) <= radius.into()), "{scale}");
        assert!(!Cone::OPEN.culls([0.0, 0.0, -scale]) && !Cone::OPEN.culls([0.0, 0.0, scale]));
    }
}
