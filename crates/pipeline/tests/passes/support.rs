//! Helpers that build test scenes and run the pipeline in memory.

pub(crate) use gltfpack_pipeline::{Codec, Level, Meshopt, Options, PositionFormat, Report, Resources};
pub(crate) use gltfpack_testkit::shapes::*;
pub(crate) use gltfpack_testkit::*;
pub(crate) use serde_json::{Value, json};

use gltfpack_pipeline::{Destination, Origin, Packer, Result, TextureSettings};

/// A distance of about one step of the default quantization grid, in a scene that is a few units wide.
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

pub(crate) fn run(input: &Value, change: impl FnOnce(&mut Options)) -> (Model, Report) {
    try_pack(&glb(input), &options(change)).unwrap()
}

pub(crate) fn error_of(bytes: &[u8]) -> String {
    try_pack(bytes, &Options::default()).err().expect("an error").to_string()
}

/// Asserts that the output with the options from `change` draws the same scene to within `distance`, and returns it.
#[track_caller]
pub(crate) fn survives_with(input: &Value, distance: f64, change: impl FnOnce(&mut Options)) -> Model {
    let (output, _) = run(input, change);
    assert_same_scene(&Model::of(input), &output, distance);
    output
}

/// Asserts that the output draws the same scene in every storage format, and after a second run. Returns the output of
/// the default options.
#[track_caller]
pub(crate) fn survives(input: &Value, distance: f64) -> Model {
    let configurations: [fn(&mut Options); 6] = [
        |options| options.compression.level = Level::High,
        |options| {
            options.compression.level = Level::High;
            options.compression.extension = Meshopt::Khr;
        },
        |options| {
            options.compression.level = Level::Off;
            options.quantization.enabled = false;
        },
        |options| options.quantization.position_format = PositionFormat::Normalized,
        |options| {
            options.quantization.position_format = PositionFormat::Float;
            options.quantization.float_uvs = true;
        },
        |options| {
            options.mesh.interleave = true;
            options.quantization.float_normals = true;
        },
    ];
    for configure in configurations {
        survives_with(input, distance, configure);
    }
    let output = survives_with(input, distance, |_| {});
    assert_same_scene(&Model::of(input), &try_pack(&output.bytes, &Options::default()).unwrap().0, distance);
    output
}

pub(crate) fn mesh(primitive: Value) -> Value {
    json!({ "primitives": [primitive] })
}

/// Returns a scene with one node that draws `primitive`.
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

/// Returns a material whose base colour is texture 0, with `info` merged into the texture info.
pub(crate) fn textured(info: Value) -> Value {
    json!({ "pbrMetallicRoughness": { "baseColorTexture": with(json!({ "index": 0 }), info) } })
}

/// Adds `materials` and a texture of 256 by 256 texels to a scene.
pub(crate) fn with_materials(input: Value, materials: &[Value]) -> Value {
    with(input, json!({ "materials": materials, "textures": [{ "source": 0 }], "images": [png(256, [0; 3])] }))
}

/// Returns an animation with one channel and sampler for each `(node, path, times, values)`.
pub(crate) fn clip(targets: &[(usize, &str, &[f32], Value)]) -> Value {
    let samplers = targets.iter().map(|(_, _, times, values)| json!({ "input": scalars(times), "output": values }));
    let channels = (0..)
        .zip(targets)
        .map(|(i, (node, path, ..))| json!({ "sampler": i, "target": { "node": node, "path": path } }));
    json!({ "samplers": Vec::from_iter(samplers), "channels": Vec::from_iter(channels) })
}

pub(crate) fn codes(warnings: &[gltfpack_pipeline::Warning]) -> Vec<&str> {
    warnings.iter().map(|warning| &*warning.code).collect()
}

pub(crate) fn attribute_names(primitive: &Value) -> Vec<&str> {
    primitive["attributes"].as_object().unwrap().keys().map(String::as_str).collect()
}

pub(crate) fn draw_calls(model: &Model) -> usize {
    let meshes = list(&model["nodes"]).iter().filter_map(|node| node.get("mesh"));
    meshes.map(|mesh| list(&model.follow("meshes", mesh)["primitives"]).len()).sum()
}

/// Returns the width of a texture's PNG image, by which tests tell their images apart.
pub(crate) fn image_side(model: &Model, texture: &Value) -> u8 {
    model.view(&model.follow("images", &model.follow("textures", texture)["source"])["bufferView"])[19]
}

/// Adds three textures whose images are 4, 8 and 12 texels wide.
pub(crate) fn with_three_textures(input: Value) -> Value {
    let textures = [0, 1, 2].map(|i| json!({ "source": i }));
    let images = [4, 8, 12].map(|side| png(side, [0; 3]));
    with(input, json!({ "textures": textures, "images": images }))
}

/// Returns a scene with one square for each material. Texture `n` uses image `n`.
pub(crate) fn gallery(materials: &[Value], images: &[Value]) -> Value {
    let nodes = (0..materials.len()).map(|i| json!({ "mesh": i, "translation": [2 * i, 0, 0] }));
    json!({
        "nodes": Vec::from_iter(nodes),
        "meshes": Vec::from_iter((0..materials.len()).map(|i| mesh(painted(square(), i)))),
        "materials": materials,
        "textures": Vec::from_iter((0..images.len()).map(|i| json!({ "source": i }))),
        "images": images,
    })
}

pub(crate) fn image_of(picture: &pictures::Picture) -> Value {
    pictures::embedded(&pictures::png_file(picture))
}

/// Changes the settings of all texture classes.
pub(crate) fn each_class(options: &mut Options, change: impl Fn(&mut TextureSettings)) {
    let textures = &mut options.textures;
    [&mut textures.color, &mut textures.normal, &mut textures.attrib].into_iter().for_each(change);
}

pub(crate) fn encode_as(options: &mut Options, codec: Codec) {
    each_class(options, |class| class.codec = Some(codec));
}

/// Returns the bytes and the MIME type of the image that a viewer with every extension loads for a texture info.
pub(crate) fn file_of<'a>(model: &'a Model, info: &Value) -> (&'a [u8], &'a str) {
    let texture = model.follow("textures", &info["index"]);
    let owner = texture["extensions"].as_object().and_then(|extensions| extensions.values().next()).unwrap_or(texture);
    let image = model.follow("images", &owner["source"]);
    (model.view(&image["bufferView"]), image["mimeType"].as_str().unwrap())
}

pub(crate) fn base_color(material: &Value) -> &Value {
    &material["pbrMetallicRoughness"]["baseColorTexture"]
}

/// Returns a copy of a GLB in which every JSON key with that name is renamed, so that readers ignore it.
pub(crate) fn without_key(glb: &[u8], key: &str) -> Vec<u8> {
    let quoted = format!("\"{key}\":");
    let mut bytes = glb.to_vec();
    for (i, _) in glb.windows(quoted.len()).enumerate().filter(|(_, window)| *window == quoted.as_bytes()) {
        bytes[i + 1] = b'_';
    }
    bytes
}

/// Returns a square that is skinned to nodes 1 and 2, of which the second is animated.
pub(crate) fn rig(primitive: Value) -> Value {
    let primitive = attribute(primitive, "JOINTS_0", accessor::<u8, 4>(&[[0, 1, 0, 0]; 4]));
    let weights = [1.0, 0.6, 0.2, 0.0].map(|weight: f32| [weight, 1.0 - weight, 0.0, 0.0]);
    json!({
        "nodes": [{ "mesh": 0, "skin": 0, "translation": [9, 9, 9] }, { "children": [2] }, { "translation": [0, 0, 0.5] }],
        "meshes": [mesh(attribute(primitive, "WEIGHTS_0", floats(&weights)))],
        "skins": [{ "joints": [1, 2] }],
        "animations": [clip(&[(2, "rotation", &[0.0, 1.0], floats(&[[0.0, 0.0, 0.0, 1.0], [0.0, 0.6, 0.0, 0.8]]))])],
    })
}

/// Returns the options for the keys of a config file.
pub(crate) fn keys(keys: Value) -> Options {
    serde_json::from_value(keys).unwrap()
}

/// Packs a scene with the keys of a config file, and with verification.
#[track_caller]
pub(crate) fn run_keys(input: &Value, config: Value) -> (Model, Report) {
    try_pack(&glb(input), &keys(with(json!({ "verify": true }), config))).unwrap()
}

/// Returns the error of packing a scene with the keys of a config file.
#[track_caller]
pub(crate) fn error_with_keys(input: &Value, config: Value) -> String {
    try_pack(&glb(input), &keys(config)).err().expect("an error").to_string()
}

/// Returns a model without compression and with the same values, since the test kit does not decode Draco.
pub(crate) fn decoded(model: &Model) -> Model {
    try_pack(&model.bytes, &keys(json!({ "preset": "lossless", "no-compress": true }))).unwrap().0
}

pub(crate) fn required(model: &Model) -> Vec<&str> {
    list(&model["extensionsRequired"]).iter().filter_map(Value::as_str).collect()
}

/// Returns a bump with two morph targets, of which a clip animates the weights.
pub(crate) fn morphing() -> Value {
    let target =
        |scale: f32| json!({ "POSITION": floats(&Vec::from_iter((0..25).map(|i| [0.0, 0.0, scale * i as f32]))) });
    let mut input = single(with(bump(4), json!({ "targets": [target(0.01), target(-0.02)] })));
    input["animations"] = json!([clip(&[(0, "weights", &[0.0, 1.0], scalars(&[0.0, 0.5, 1.0, 0.0]))])]);
    input
}

/// Returns the texel of a texture that the surface has at a point. It must have the UVs of the base colour.
#[track_caller]
pub(crate) fn texel_at(model: &Model, info: &Value, point: [f64; 3]) -> [u8; 4] {
    let point = glam::DVec3::from(point);
    let uv = model.draw(Pose::Rest).iter().find_map(|element| {
        let [a, b, c] = [0, 1, 2].map(|corner| &element.corners[corner]);
        let area = |p: &Corner, q: &Corner| (p.position - point).cross(q.position - point).z;
        let weights = glam::DVec3::new(area(b, c), area(c, a), area(a, b));
        let weights = weights / weights.element_sum();
        let z = weights.dot(glam::DVec3::new(a.position.z, b.position.z, c.position.z));
        (weights.min_element() >= 0.0 && (z - point.z).abs() < 2e-3)
            .then(|| a.uv * weights.x + b.uv * weights.y + c.uv * weights.z)
    });
    let uv = uv.expect("a triangle at the point");
    let picture = pictures::picture(file_of(model, info).0);
    let clamped = |coordinate: f64, side: u32| ((coordinate * f64::from(side)) as u32).min(side - 1);
    picture[(clamped(uv.x, picture.width()), clamped(uv.y, picture.height()))].0
}
