//! The coarser grids that the highest level of compression tries.

use glam::{Vec2, Vec3};
use gltfpack_document::brotli_size;

use crate::support::*;

fn smallest(input: &Value, change: impl FnOnce(&mut Options)) -> Model {
    let compress = |options: &mut Options| {
        options.compression.level = Level::High;
        options.checks.verify = true;
        change(options);
    };
    run(input, compress).0
}

fn steps_across(model: &Model) -> usize {
    let maxima = |primitive: &&Value| model.follow("accessors", &primitive["attributes"]["POSITION"])["max"].clone();
    model.primitives().iter().map(maxima).map(|max| index(&max[0]).max(index(&max[1]))).max().unwrap()
}

/// Returns a point of a smooth slope. It is moved along the slope, so that the vertices form no regular grid.
fn slope(uv: Vec2) -> Vec3 {
    let at = uv + 0.004 * Vec2::new((uv.y * 431.0).sin(), (uv.x * 317.0).cos()) * (uv.x * 213.0 + uv.y * 171.0).sin();
    at.extend(0.57 * at.x + 0.31 * at.y + 0.05 * (at.x * 3.0).sin())
}

#[test]
fn a_smooth_surface_gets_a_coarser_grid_and_stays_as_near() {
    let input = single(surface(48, slope));
    let [coarse, plain] =
        [None, Some(14)].map(|bits| smallest(&input, |options| options.quantization.position_bits = bits));
    assert!(steps_across(&coarse) < 13_000 && steps_across(&plain) == 16_383, "{}", steps_across(&coarse));
    assert!(brotli_size(&coarse.bytes) < brotli_size(&plain.bytes));
    let [coarse, plain] = [coarse, plain].map(|output| deviation(&Model::of(&input), &output, Pose::Rest).rms);
    assert!(coarse < 1.05 * plain, "{coarse} against {plain}");
}

#[test]
fn a_textured_surface_keeps_the_default_grid() {
    let input = with_materials(single(painted(surface(48, slope), 0)), &[textured(json!({}))]);
    assert_eq!(steps_across(&smallest(&input, |_| {})), 16_383);
}

#[test]
fn a_tile_keeps_the_default_grid() {
    let tile = surface(48, |uv| uv.extend(0.4 * (uv.x * 2.0 + uv.y).sin() + 0.001 * (uv.x * uv.y * 999.0).sin()));
    assert_eq!(steps_across(&smallest(&single(tile), |_| {})), 16_383);
}

#[test]
fn primitives_that_meet_stay_closed_on_a_coarser_grid() {
    let half = |side: usize| painted(surface(32, |uv| slope(Vec2::new((uv.x + side as f32) / 2.0, uv.y))), side);
    let input = json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [half(0), half(1)] }], "materials": [red(0.2), red(0.8)] });
    let output = smallest(&input, |_| {});
    let corners = output.draw(Pose::Rest).into_iter().flat_map(|face| face.corners);
    let points =
        std::collections::BTreeSet::from_iter(corners.map(|corner| corner.position.to_array().map(f64::to_bits)));
    assert!(steps_across(&output) < 16_383);
    assert_eq!(points.len(), 65 * 33);
}
