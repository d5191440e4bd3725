//! Importing FBX, PLY and STL.

mod fbx;
mod ply;
mod stl;

use std::io;

use gltfpack_pipeline::{Destination, Origin, Result, Source, pack};

use crate::support::*;

/// Converts a file without loss. Each name in `images` is a small PNG.
fn try_convert(file: &[u8], images: &[&str], config: Value) -> Result<(Model, Report)> {
    let resolver = |path: &str| {
        let index = images.iter().position(|name| *name == path).ok_or(io::ErrorKind::NotFound)?;
        Ok(Source::from(pictures::png_file(&pictures::photo(4 + 4 * index as u32, 4))))
    };
    let origin = Origin::Memory { bytes: file.into(), name: "test", resolver: Some(&resolver) };
    let mut options = keys(config);
    options.quantization.enabled = false;
    (options.keep.scene, options.keep.named_nodes, options.keep.extras) = (true, true, true);
    let mut output = Vec::new();
    pack(origin, Destination::Stream(&mut output), &options, &()).map(|report| (Model::new(output), report))
}

#[track_caller]
fn convert(file: impl AsRef<[u8]>) -> (Model, Report) {
    try_convert(file.as_ref(), &[], json!({ "verify": true })).unwrap()
}

/// Returns the distinct values of a property of the corners that are drawn, sorted and rounded to thousandths.
fn distinct<const N: usize>(model: &Model, pose: Pose, value: impl Fn(&Corner) -> [f64; N]) -> Vec<[f64; N]> {
    let elements = model.draw(pose);
    let rounded = |corner: &Corner| value(corner).map(|value| (value * 1e3).round() / 1e3 + 0.0);
    let mut values = Vec::from_iter(elements.iter().flat_map(|element| &element.corners).map(rounded));
    values.sort_by(|a, b| a.partial_cmp(b).unwrap());
    values.dedup();
    values
}

fn positions(model: &Model, pose: Pose) -> Vec<[f64; 3]> {
    distinct(model, pose, |corner| corner.position.into())
}

fn colors(model: &Model) -> Vec<[f64; 4]> {
    distinct(model, Pose::Rest, |corner| corner.color.into())
}
