//! TGX's cone culling test, from many cameras.

use crate::decode::Meshlet;
use crate::support::*;

/// Returns whether TGX culls a meshlet. `to_camera` starts at the apex, or anywhere for an orthographic camera.
fn is_culled(meshlet: &Meshlet, to_camera: DVec3) -> bool {
    meshlet.cosine > -1.0 && meshlet.direction.normalize().dot(to_camera.normalize()) < meshlet.cosine
}

/// Asserts that no front face is culled, and returns the mean ratio of directions from which a meshlet is culled.
fn culled_ratio(primitive: Value) -> f64 {
    let (header, _) = write(&single(primitive));
    let mut random = fastrand::Rng::with_seed(7);
    let mut culled = 0;
    let cameras = 200;
    for meshlet in &header.meshlets {
        let apex = meshlet.centre - meshlet.direction * meshlet.radius;
        let planes = meshlet.triangles.iter().map(|corners| (face_normal(corners).normalize(), corners[0].position));
        let planes: Vec<(DVec3, DVec3)> = planes.collect();
        for _ in 0..cameras {
            let random_direction = DVec3::from([(); 3].map(|()| random.f64() - 0.5)).normalize();
            culled += usize::from(is_culled(meshlet, random_direction));
            // A wrong cone shows from directions just outside it.
            let axis = meshlet.direction.normalize();
            let cosine = (meshlet.cosine - 1e-7).max(-1.0);
            let grazing =
                axis * cosine + random_direction.reject_from(axis).normalize() * (1.0 - cosine * cosine).sqrt();
            for direction in [random_direction, grazing].into_iter().filter(|&direction| is_culled(meshlet, direction))
            {
                let camera = apex + direction * meshlet.radius * 10f64.powf(random.f64() * 6.0 - 3.0);
                for (normal, corner) in &planes {
                    assert!(normal.dot(camera - corner) <= 0.0, "a perspective camera loses a triangle");
                    assert!(normal.dot(direction) <= 0.0, "an orthographic camera loses a triangle");
                }
            }
        }
    }
    culled as f64 / (header.meshlets.len() * cameras) as f64
}

#[test]
fn no_cone_culls_a_front_face() {
    let bowl = |depth: f32| surface(30, move |uv| uv.extend(depth * (uv - 0.5).length_squared()));
    let rough = surface(30, |uv| uv.extend(0.01 * (uv.x * 700.0 + uv.y * uv.y * 900.0).sin()));
    let ratios = [square(), bowl(-1.0), bowl(1.0), torus(64, 0.0), torus(64, 0.1), rough].map(culled_ratio);
    let minimum = [0.4, 0.25, 0.25, 0.1, 0.02, 0.1];
    assert!(ratios.iter().zip(minimum).all(|(&ratio, minimum)| ratio > minimum), "{ratios:?}");
    (0..40).for_each(|seed| _ = culled_ratio(soup(2 + seed as usize % 3, seed)));
}

#[test]
fn a_sphere_grows_until_its_apex_is_behind_all_triangles() {
    // The two walls lean slightly. Where they face each other, the apex behind both is far below them.
    let meshlet = |lean: f32, flips: bool| {
        let wall = |side: f32| {
            let along = if flips { -side } else { side };
            surface(1, move |uv| Vec3::new(side * (0.5 + lean * uv.x), along * (uv.y - 0.5), uv.x))
        };
        let far = with(surface(1, |uv| uv.extend(20.0)), json!({ "material": 0 }));
        let meshes = json!([{ "primitives": [wall(1.0), wall(-1.0), far] }]);
        let gltf = json!({ "nodes": [{ "mesh": 0 }], "meshes": meshes, "materials": [colored([0.5; 4])] });
        write(&gltf).0.meshlets.swap_remove(0)
    };
    let inner = meshlet(0.2, false);
    let outer = meshlet(0.2, true);
    let steep = meshlet(0.055, false);
    assert!(inner.triangles.len() == 4 && inner.cosine > -1.0 && inner.radius > 3.0, "{}", inner.radius);
    assert!(outer.cosine > -1.0 && outer.radius < 3.0);
    assert!(steep.cosine == -1.0 && steep.radius < 3.0);
}
