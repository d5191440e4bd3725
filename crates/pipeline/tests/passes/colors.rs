//! The precision of vertex colours.

use crate::support::*;

fn srgb_level(linear: f64) -> f64 {
    255.0 * if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// Returns a grid whose columns have the given colours.
fn strip(color: impl Fn(f32) -> [f32; 4]) -> Value {
    let colors = Vec::from_iter((0..41 * 41).map(|vertex| color((vertex % 41) as f32 / 40.0)));
    single(attribute(surface(40, |uv| uv.extend(0.0)), "COLOR_0", floats(&colors)))
}

fn component_type(model: &Model) -> &Value {
    &model.follow("accessors", &model.primitives()[0]["attributes"]["COLOR_0"])["componentType"]
}

#[test]
fn dark_colours_keep_their_srgb_levels() {
    let brown = |x: f32| [0.002 + 0.03 * x, 0.001 + 0.012 * x, 0.005 * x, 1.0];
    for (level, extension, limit) in [(Level::Basic, Meshopt::Ext, 0.6), (Level::High, Meshopt::Khr, 1.5)] {
        let (output, _) = run(&strip(brown), |options| {
            options.compression.level = level;
            options.compression.extension = extension;
        });
        for corner in output.draw(Pose::Rest).into_iter().flat_map(|element| element.corners) {
            let expected = brown((corner.position.x as f32 * 40.0).round() / 40.0).map(f64::from);
            let error = |channel: usize| (srgb_level(corner.color[channel]) - srgb_level(expected[channel])).abs();
            assert!((0..3).all(|channel| error(channel) < limit) && corner.color.w == 1.0, "{:?}", corner.color);
        }
    }
}

#[test]
fn bright_colours_keep_8_bits() {
    let (output, _) = run(&strip(|x| [0.1 + 0.9 * x, 0.5, 0.0, 1.0]), |_| {});
    assert_eq!(component_type(&output), 5121);
}

#[test]
fn explicit_bits_apply_to_dark_colours_too() {
    let (output, _) = run(&strip(|x| [0.01 * x, 0.0, 0.0, 1.0]), |options| options.quantization.color_bits = Some(8));
    assert_eq!(component_type(&output), 5121);
}
