//! Running the pipeline in memory.

pub(crate) use gltfpack_pipeline::{Codec, Level, Meshopt, Options, PositionFormat, Report, Resources};
pub(crate) use gltfpack_testkit::shapes::*;
pub(crate) use gltfpack_testkit::*;
pub(crate) use serde_json::{Value, json};

use gltfpack_pipeline::{Destination, Origin, Packer, Result, TextureSettings};

/// About a step of the default grid, in a scene that is a few units wide.
pub(crate) const STEP: f64 = 5e-4;

pub(crate) fn try_pack(bytes: &[u8], options: &Options) -> Result<(Model, Report)> {
    try_pack_with(Resources::default(), bytes, options)
}

pub(crate) fn try_pack_with(resources: Resources, bytes: &[u8], options: &Options) -> Result<(Model, Report)> {
    let origin = Origin::Memory { bytes: bytes.to_vec(), name: "test.glb", resolver: None };
    let mut output = Vec::new();
    let report = Packer::new(resources)?.pack(origin, Destination::Stream(&mut output), options, &())?;
    Ok((Model::new(output), report))
}

pub(crate) fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

pub(crate) fn run(sketch: &Value, change: impl FnOnce(&mut Options)) -> (Model, Report) {
    try_pack(&glb(sketch), &options(change)).unwrap()
}

pub(crate) fn error_of(bytes: &[u8]) -> String {
    try_pack(bytes, &Options::default()).err().expect("an error").to_string()
}

/// Asserts that the scene survives `change`, and returns the output.
#[track_caller]
pub(crate) fn survives_with(sketch: &Value, distance: f64, change: impl FnOnce(&mut Options)) -> Model {
    let (output, _) = run(sketch, change);
    assert_same_scene(&Model::of(sketch), &output, distance);
    output
}

/// Asserts that the scene survives every way to store it, and a second run. Returns the output of the defaults.
#[track_caller]
pub(crate) fn survives(sketch: &Value, distance: f64) -> Model {
    let ways: [fn(&mut Options); 6] = [
        |to| to.compression.level = Level::High,
        |to| (to.compression.level, to.compression.extension) = (Level::High, Meshopt::Khr),
        |to| (to.compression.level, to.quantization.enabled) = (Level::Off, false),
        |to| to.quantization.position_format = PositionFormat::Normalized,
        |to| (to.quantization.position_format, to.quantization.float_uvs) = (PositionFormat::Float, true),
        |to| (to.mesh.interleave, to.quantization.float_normals) = (true, true),
    ];
    for way in ways {
        survives_with(sketch, distance, way);
    }
    let output = survives_with(sketch, distance, |_| {});
    assert_same_scene(&Model::of(sketch), &try_pack(&output.bytes, &Options::default()).unwrap().0, distance);
    output
}

pub(crate) fn mesh(primitive: Value) -> Value {
    json!({ "primitives": [primitive] })
}

/// A scene of one node that draws `primitive`.
pub(crate) fn single(primitive: Value) -> Value {
    json!({ "nodes": [{ "mesh": 0 }], "meshes": [mesh(primitive)] })
}

pub(crate) fn painted(primitive: Value, material: usize) -> Value {
    with(primitive, json!({ "material": material }))
}

pub(crate) fn attribute(primitive: Value, name: &str, data: Value) -> Value {
    with(primitive, json!({ "attributes": { name: data } }))
}

pub(crate) fn red(level: f64) -> Value {
    json!({ "pbrMetallicRoughness": { "baseColorFactor": [level, 0, 0, 1] } })
}

/// A material whose base colour is texture 0, with `info` laid over the texture info.
pub(crate) fn textured(info: Value) -> Value {
    json!({ "pbrMetallicRoughness": { "baseColorTexture": with(json!({ "index": 0 }), info) } })
}

/// Adds `materials` to a sketch, and a texture of 256 by 256 texels.
pub(crate) fn with_materials(sketch: Value, materials: &[Value]) -> Value {
    with(sketch, json!({ "materials": materials, "textures": [{ "source": 0 }], "images": [png(256, [0; 3])] }))
}

/// A clip of `(node, path, times, values)` tracks.
pub(crate) fn clip(tracks: &[(usize, &str, &[f32], Value)]) -> Value {
    let samplers = tracks.iter().map(|(_, _, times, values)| json!({ "input": scalars(times), "output": values }));
    let channels = (0..)
        .zip(tracks)
        .map(|(at, (node, path, ..))| json!({ "sampler": at, "target": { "node": node, "path": path } }));
    json!({ "samplers": Vec::from_iter(samplers), "channels": Vec::from_iter(channels) })
}

pub(crate) fn codes(remarks: &[gltfpack_pipeline::Warning]) -> Vec<&str> {
    remarks.iter().map(|remark| &*remark.code).collect()
}

pub(crate) fn attribute_names(primitive: &Value) -> Vec<&str> {
    primitive["attributes"].as_object().unwrap().keys().map(String::as_str).collect()
}

pub(crate) fn draw_calls(model: &Model) -> usize {
    let meshes = list(&model["nodes"]).iter().filter_map(|node| node.get("mesh"));
    meshes.map(|mesh| list(&model.follow("meshes", mesh)["primitives"]).len()).sum()
}

/// The side of the image of the texture that a link points to, which tells the images of a test apart.
pub(crate) fn image_side(model: &Model, texture: &Value) -> u8 {
    model.view(&model.follow("images", &model.follow("textures", texture)["source"])["bufferView"])[19]
}

/// Textures with images of 4, 8 and 12 texels.
pub(crate) fn with_three_textures(sketch: Value) -> Value {
    let textures = [0, 1, 2].map(|at| json!({ "source": at }));
    let images = [4, 8, 12].map(|side| png(side, [0; 3]));
    with(sketch, json!({ "textures": textures, "images": images }))
}

/// A square for each material. Texture `n` has image `n`.
pub(crate) fn gallery(materials: &[Value], images: &[Value]) -> Value {
    let nodes = (0..materials.len()).map(|at| json!({ "mesh": at, "translation": [2 * at, 0, 0] }));
    json!({
        "nodes": Vec::from_iter(nodes),
        "meshes": Vec::from_iter((0..materials.len()).map(|at| mesh(painted(square(), at)))),
        "materials": materials,
        "textures": Vec::from_iter((0..images.len()).map(|at| json!({ "source": at }))),
        "images": images,
    })
}

pub(crate) fn image_of(picture: &pictures::Picture) -> Value {
    pictures::embedded(&pictures::png_file(picture))
}

/// Changes the settings of all texture classes.
pub(crate) fn each_class(options: &mut Options, change: impl Fn(&mut TextureSettings)) {
    let all = &mut options.textures;
    [&mut all.color, &mut all.normal, &mut all.attrib].into_iter().for_each(change);
}

pub(crate) fn encode_as(options: &mut Options, codec: Codec) {
    each_class(options, |class| class.codec = Some(codec));
}

/// The file that a texture info gives a viewer which knows every extension, and its MIME type.
pub(crate) fn file_of<'a>(model: &'a Model, info: &Value) -> (&'a [u8], &'a str) {
    let texture = model.follow("textures", &info["index"]);
    let holder = texture["extensions"].as_object().and_then(|all| all.values().next()).unwrap_or(texture);
    let image = model.follow("images", &holder["source"]);
    (model.view(&image["bufferView"]), image["mimeType"].as_str().unwrap())
}

pub(crate) fn base_color(material: &Value) -> &Value {
    &material["pbrMetallicRoughness"]["baseColorTexture"]
}

/// A GLB in which each JSON key of that name has become one that no reader knows.
pub(crate) fn without_key(glb: &[u8], key: &str) -> Vec<u8> {
    let quoted = format!("\"{key}\":");
    let mut bytes = glb.to_vec();
    for (at, _) in glb.windows(quoted.len()).enumerate().filter(|(_, window)| *window == quoted.as_bytes()) {
        bytes[at + 1] = b'_';
    }
    bytes
}
