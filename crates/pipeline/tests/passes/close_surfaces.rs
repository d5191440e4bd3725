//! Quantization keeps close, parallel surfaces apart, so that they do not z-fight.

use glam::{Quat, Vec2, Vec3};

use crate::support::*;

const GROUND: f32 = 100.0;

/// Returns an uneven ground that sets the scene's quantization step to 6 mm, and that lies on no regular grid.
fn ground() -> Value {
    painted(surface(7, |uv| (uv * GROUND).extend(-3.0 + 0.377 * (uv.x * 9.1 + uv.y * 5.3).sin())), 0)
}

fn sheet(material: usize, corner: Vec2, size: Vec2, height: f32, tilt: Quat) -> Value {
    painted(surface(1, |uv| Vec3::new(31.7, 20.3, 1.1) + tilt * (corner + uv * size).extend(height)), material)
}

fn scene(primitives: &[Value]) -> Value {
    let nodes = Vec::from_iter((0..primitives.len()).map(|i| json!({ "mesh": i, "name": i.to_string() })));
    let meshes = Vec::from_iter(primitives.iter().cloned().map(mesh));
    json!({ "nodes": nodes, "meshes": meshes, "materials": Vec::from_iter((0..5).map(|i| red(i as f64 / 8.0))) })
}

/// Asserts that the surface of each material from 1 up keeps at least 40% of `gap` to the previous one.
#[track_caller]
fn assert_in_order(input: &Value, tilt: Quat, layer_count: usize, gap: f64) {
    let configurations: [fn(&mut Options); 6] = [
        |_| {},
        |options| options.compression.level = Level::High,
        |options| options.compression.level = Level::Off,
        |options| options.keep.named_nodes = true,
        |options| options.copies.instance = true,
        |options| options.quantization.position_format = PositionFormat::Float,
    ];
    let normal = (tilt * Vec3::Z).as_dvec3();
    for configure in configurations {
        let first = run(input, configure).0;
        for output in [try_pack(&first.bytes, &options(configure)).unwrap().0, first] {
            let drawn = output.draw(Pose::Rest);
            let heights = |layer: usize| {
                let elements =
                    drawn.iter().filter(move |element| element.look[1][0].as_f64() == Some(layer as f64 / 8.0));
                elements.flat_map(|element| &element.corners).map(|corner| corner.position.dot(normal))
            };
            for layer in 1..layer_count {
                let kept = heights(layer + 1).reduce(f64::min).unwrap() - heights(layer).reduce(f64::max).unwrap();
                assert!(kept > 0.4 * gap, "layer {layer} has a gap of {kept}");
            }
        }
    }
}

#[test]
fn a_decal_stays_in_front_of_its_panel() {
    let mut random = fastrand::Rng::with_seed(19);
    for round in 0..12 {
        let [x, y, z, height] = [(); 4].map(|()| random.f32());
        let tilt = if round < 4 { Quat::IDENTITY } else { Quat::from_euler(glam::EulerRot::XYZ, x, y, z) };
        let gap = 2e-4 + 4e-3 * random.f32();
        let panel = sheet(1, Vec2::ZERO, Vec2::splat(2.0), height, tilt);
        let decal = sheet(2, Vec2::new(x, y), Vec2::splat(0.5), height + gap, tilt);
        assert_in_order(&scene(&[ground(), panel, decal]), tilt, 2, gap.into());
    }
}

#[test]
fn sheets_keep_their_order() {
    let tilt = Quat::from_rotation_x(0.3);
    let layer = |i: usize| sheet(i, Vec2::splat(i as f32), Vec2::splat(9.0), i as f32 * 2e-4, tilt);
    assert_in_order(&scene(&[ground(), layer(1), layer(2), layer(3), layer(4)]), tilt, 4, 2e-4);
}

#[test]
fn markings_that_cross_stay_apart() {
    let along = sheet(1, Vec2::new(0.0, 2.0), Vec2::new(9.0, 0.6), 0.0, Quat::IDENTITY);
    let across = sheet(2, Vec2::new(1.0, 0.0), Vec2::new(0.6, 9.0), 5e-4, Quat::IDENTITY);
    assert_in_order(&scene(&[ground(), along, across]), Quat::IDENTITY, 2, 5e-4);
}

#[test]
fn sheets_that_overlap_in_a_narrow_strip_stay_apart() {
    let tilt = Quat::from_rotation_y(0.2);
    let below = sheet(1, Vec2::ZERO, Vec2::splat(20.0), 0.0, tilt);
    let above = sheet(2, Vec2::new(19.9, 0.0), Vec2::splat(20.0), 1e-3, tilt);
    assert_in_order(&scene(&[ground(), below, above]), tilt, 2, 1e-3);
}

#[test]
fn a_line_stays_above_its_panel() {
    let tilt = Quat::from_rotation_x(0.3);
    let line = with(
        sheet(2, Vec2::splat(0.3), Vec2::ONE, 1e-3, tilt),
        json!({ "mode": 1, "indices": indices(&[0, 3, 1, 2]) }),
    );
    assert_in_order(&scene(&[ground(), sheet(1, Vec2::ZERO, Vec2::splat(2.0), 0.0, tilt), line]), tilt, 2, 1e-3);
}

#[test]
fn the_halves_of_a_folded_sheet_stay_apart() {
    for base in [1.1, 1.102, 1.104] {
        let fold = |uv: Vec2| {
            let [along, height] = [[0.0, 0.0], [2.0, 0.0], [2.0, 1e-3], [0.0, 1e-3]][(uv.x * 3.0).round() as usize];
            Vec3::new(31.7 + along, 20.3 + 2.0 * uv.y, base + height)
        };
        let mut input = scene(&[ground(), painted(surface(3, fold), 1)]);
        input["materials"][1]["doubleSided"] = true.into();
        let corners = run(&input, |_| {}).0.draw(Pose::Rest).into_iter().flat_map(|element| element.corners);
        let heights = Vec::from_iter(corners.map(|corner| corner.position.z).filter(|&height| height > 0.0));
        let gap = heights.iter().copied().fold(0.0, f64::max) - heights.iter().copied().fold(2.0, f64::min);
        assert!(gap > 5e-4, "{gap}");
    }
}

#[test]
fn copies_of_a_decal_stay_in_front_of_another_mesh() {
    let panel = sheet(1, Vec2::ZERO, Vec2::splat(9.0), 0.0, Quat::IDENTITY);
    let copy = |x: f64| json!({ "mesh": 2, "translation": [x, 22, 1.101], "scale": [0.9, 0.9, 0.9] });
    let nodes = json!({ "nodes": [{ "mesh": 0 }, { "mesh": 1 }, copy(33.0), copy(35.0), copy(37.0)] });
    assert_in_order(&with(scene(&[ground(), panel, painted(square(), 2)]), nodes), Quat::IDENTITY, 2, 1e-3);
}

#[test]
fn only_surfaces_that_would_merge_get_finer_positions() {
    // Rounding may preserve a gap by chance, so each case is tried at several heights.
    let is_refined = |corner: f32, gap: f32, change: fn(&mut Options)| {
        [0.0, 0.002, 0.004].into_iter().any(|height| {
            let panel = sheet(1, Vec2::ZERO, Vec2::splat(2.0), height, Quat::IDENTITY);
            let decal = sheet(2, Vec2::splat(corner), Vec2::ONE, height + gap, Quat::IDENTITY);
            codes(run(&scene(&[ground(), panel, decal]), change).1.notes()).contains(&"layers-refined")
        })
    };
    assert!(is_refined(0.5, 1e-3, |_| {}));
    assert!(!is_refined(0.5, 0.05, |_| {}), "it is far enough");
    assert!(!is_refined(0.5, 0.0, |_| {}), "it is coplanar in the source");
    assert!(!is_refined(2.5, 1e-3, |_| {}), "it lies beside the panel");
    assert!(!is_refined(0.5, 1e-3, |options| options.quantization.position_bits = Some(14)), "the precision is given");
}

#[test]
fn refinement_opens_no_cracks_to_neighbours() {
    let panel = sheet(1, Vec2::ZERO, Vec2::splat(2.0), 0.0, Quat::IDENTITY);
    let decal = sheet(2, Vec2::splat(0.3), Vec2::splat(0.5), 1e-3, Quat::IDENTITY);
    let neighbour = sheet(3, Vec2::new(2.0, 0.0), Vec2::splat(2.0), 0.0, Quat::IDENTITY);
    let (output, _) = run(&scene(&[ground(), panel, decal, neighbour]), |options| options.keep.named_nodes = true);
    let corners = output.draw(Pose::Rest).into_iter().flat_map(|element| element.corners);
    let on_border = corners.map(|corner| corner.position).filter(|point| point.z > 0.0 && (point.x - 33.7).abs() < 0.1);
    let distinct: std::collections::HashSet<_> = on_border.map(|point| point.to_array().map(f64::to_bits)).collect();
    assert_eq!(distinct.len(), 2);
}
