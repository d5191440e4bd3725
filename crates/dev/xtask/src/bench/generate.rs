//! Generates models for a benchmark that is given none.

use std::f32::consts::TAU;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bytemuck::Pod;
use fastrand::Rng;
use glam::{Quat, Vec3};
use gltfpack_testkit::pictures::{photo, png_file};
use gltfpack_testkit::shapes::with;
use gltfpack_testkit::{join, png};
use serde_json::{Value, json};

use super::model::Mesh;

const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;

/// Writes an irregular mesh like that of a scan, a regular one, and a scene of many small parts.
pub(crate) fn write_small_models(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut rng = Rng::with_seed(1);
    let models = [
        ("irregular", Scene::in_a_row(vec![torus(300, 0.5, &mut rng)])),
        ("regular", Scene::in_a_row(vec![torus(150, 0.0, &mut rng)])),
        ("parts", Scene::in_a_row((0..200).map(|_| torus(rng.u32(4..24), 0.2, &mut rng)).collect())),
    ];
    models.into_iter().map(|(name, scene)| scene.write(folder, name)).collect()
}

/// Writes a scan of 6 million triangles, a city of 2,000 meshes, and a hierarchy of 100,000 nodes.
pub(crate) fn write_large_models(folder: &Path) -> Result<[PathBuf; 3]> {
    let mut rng = Rng::with_seed(1);
    Ok([
        Scene::in_a_row(vec![torus(1732, 0.5, &mut rng)]).write(folder, "scan")?,
        Scene::city(&mut rng).write(folder, "city")?,
        Scene::hierarchy(&mut rng).write(folder, "nodes")?,
    ])
}

/// Writes a chain of joints that each draw a small mesh, with clips in which every joint swings smoothly.
pub(super) fn write_animated(folder: &Path, name: &str, [clips, joints, keys]: [usize; 3]) -> Result<PathBuf> {
    let mut rng = Rng::with_seed(1);
    let mut buffer = Buffer::default();
    let primitive = buffer.add_primitive(&torus(8, 0.0, &mut rng), 0);
    let times = Vec::from_iter((0..keys).map(|key| key as f32 / 30.0));
    let input = buffer.add_accessor(&times, "SCALAR", FLOAT);
    (buffer.accessors[input]["min"], buffer.accessors[input]["max"]) = (json!([0]), json!([times.last()]));
    let mut sampler = |_| {
        let [speed, phase] = [(); 2].map(|()| Vec3::from([(); 3].map(|()| 1.0 + 5.0 * rng.f32())));
        let rotation = |&time: &f32| Quat::from_scaled_axis(0.8 * (speed * time + phase).map(f32::sin)).to_array();
        json!({ "input": input, "output": buffer.add_accessor(&Vec::from_iter(times.iter().map(rotation)), "VEC4", FLOAT) })
    };
    let channel = |joint: usize| json!({ "sampler": joint, "target": { "node": joint, "path": "rotation" } });
    let clip = |_| json!({ "samplers": Vec::from_iter((0..joints).map(&mut sampler)), "channels": Vec::from_iter((0..joints).map(channel)) });
    let animations = Vec::from_iter((0..clips).map(clip));
    let mut nodes = Vec::from_iter((0..joints).map(|_| json!({ "mesh": 0, "translation": [0, 5, 0] })));
    nodes.iter_mut().zip(1..joints).for_each(|(node, child)| node["children"] = json!([child]));
    let scene = json!({ "nodes": nodes, "meshes": [{ "primitives": [primitive] }], "materials": [{}], "animations": animations });
    buffer.write(scene, folder, name)
}

/// Writes a cloud of points on a sphere.
pub(super) fn write_points(folder: &Path, count: usize) -> Result<PathBuf> {
    let mut rng = Rng::with_seed(1);
    let point = |_| Vec3::from([(); 3].map(|()| rng.f32() - 0.5)).normalize_or(Vec3::X).to_array();
    let mut buffer = Buffer::default();
    let primitive = json!({ "mode": 0, "attributes": { "POSITION": buffer.add_positions(&Vec::from_iter((0..count).map(point))) } });
    buffer.write(json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [primitive] }] }), folder, "points")
}

/// Writes a mesh that samples all of one square image.
pub(super) fn write_textured(folder: &Path, side: u32) -> Result<PathBuf> {
    let mut buffer = Buffer::default();
    let primitive = buffer.add_primitive(&torus(8, 0.0, &mut Rng::with_seed(1)), 0);
    let scene = json!({
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [primitive] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        "textures": [{ "source": 0 }],
        "images": [{ "bufferView": buffer.add_view(&png_file(&photo(side, side))), "mimeType": "image/png" }],
    });
    buffer.write(scene, folder, &format!("{side} pixels"))
}

/// Writes one mesh as a GLB.
pub(super) fn write_mesh(mesh: Mesh, folder: &Path, name: &str) -> Result<PathBuf> {
    Scene::in_a_row(vec![mesh]).write(folder, name)
}

/// Returns a torus of `side` by `side` quads.
///
/// `disorder` is both the jitter of the vertices, in quads, and the ratio of diagonals that are flipped.
pub(super) fn torus(side: u32, disorder: f32, rng: &mut Rng) -> Mesh {
    let mut mesh = Mesh::default();
    for (row, column) in (0..=side).flat_map(|row| (0..=side).map(move |column| (row, column))) {
        let inner = |step: u32| f32::from(!step.is_multiple_of(side));
        let uv = [column, row].map(|step| (step as f32 + (rng.f32() - 0.5) * disorder * inner(step)) / side as f32);
        let [(sin_u, cos_u), (sin_v, cos_v)] = uv.map(|turns| (turns * TAU).sin_cos());
        mesh.positions.push([(2.0 + cos_v) * cos_u, (2.0 + cos_v) * sin_u, sin_v]);
        mesh.normals.push([cos_v * cos_u, cos_v * sin_u, sin_v]);
        mesh.uvs.push(uv);
        if row < side && column < side {
            let [a, b, c, d] = [0, 1, side + 2, side + 1].map(|offset| row * (side + 1) + column + offset);
            mesh.indices.extend(if rng.f32() < disorder { [a, b, d, b, c, d] } else { [a, b, c, a, c, d] });
        }
    }
    mesh
}

struct Scene {
    meshes: Vec<Mesh>,
    nodes: Vec<Value>,
    /// The first nodes are the roots, and this is their number.
    roots: usize,
    /// The meshes take this many materials in turn.
    materials: usize,
}

impl Scene {
    fn in_a_row(meshes: Vec<Mesh>) -> Self {
        let nodes = (0..meshes.len()).map(|mesh| json!({ "mesh": mesh, "translation": [0, 0, mesh * 3] })).collect();
        Self { roots: meshes.len(), meshes, nodes, materials: 1 }
    }

    /// Returns different meshes of about 1,500 triangles, each on its own node in a grid.
    fn city(rng: &mut Rng) -> Self {
        const MESHES: usize = 2000;
        const COLUMNS: usize = 50;
        let meshes = (0..MESHES).map(|_| torus(rng.u32(20..35), 0.5, rng)).collect();
        let node = |mesh: usize| {
            let position = Vec3::new((mesh % COLUMNS) as f32, 0.0, (mesh / COLUMNS) as f32) * 10.0;
            turned_node(mesh, position, rng)
        };
        Self { meshes, nodes: (0..MESHES).map(node).collect(), roots: MESHES, materials: 20 }
    }

    /// Returns a complete tree of nodes, each of which draws one of a few small meshes.
    fn hierarchy(rng: &mut Rng) -> Self {
        const NODES: usize = 100_000;
        const CHILDREN: usize = 10;
        const MESHES: usize = 200;
        let meshes = (0..MESHES).map(|_| torus(rng.u32(3..7), 0.2, rng)).collect();
        let node = |id: usize| {
            let offset = Vec3::from([(); 3].map(|()| 200.0 * rng.f32() - 100.0));
            let mut node = turned_node(rng.usize(..MESHES), offset, rng);
            let children = id * CHILDREN + 1..NODES.min((id + 1) * CHILDREN + 1);
            if !children.is_empty() {
                node["children"] = children.collect();
            }
            node
        };
        Self { meshes, nodes: (0..NODES).map(node).collect(), roots: 1, materials: 1 }
    }

    fn write(self, folder: &Path, name: &str) -> Result<PathBuf> {
        let mut buffer = Buffer::default();
        let mesh =
            |(id, mesh): (usize, &Mesh)| json!({ "primitives": [buffer.add_primitive(mesh, id % self.materials)] });
        let meshes = Vec::from_iter(self.meshes.iter().enumerate().map(mesh));
        let material = |id: usize| {
            let grey = (id + 1) as f64 / self.materials as f64;
            json!({ "pbrMetallicRoughness": { "baseColorFactor": [grey, grey, grey, 1], "baseColorTexture": { "index": 0 } } })
        };
        let json = json!({
        "scenes": [{ "nodes": Vec::from_iter(0..self.roots) }],
        "nodes": self.nodes,
        "meshes": meshes,
        "materials": Vec::from_iter((0..self.materials).map(material)),
        // Without a texture, both tools would drop the UVs.
        "textures": [{ "source": 0 }],
        "images": [png(8, [200, 40, 40])],
        });
        buffer.write(json, folder, name)
    }
}

fn turned_node(mesh: usize, translation: Vec3, rng: &mut Rng) -> Value {
    let rotation = Quat::from_rotation_y(rng.f32() * TAU);
    json!({ "mesh": mesh, "translation": translation.to_array(), "rotation": rotation.to_array() })
}

/// The binary chunk of a GLB. The test kit's sketches hold their data as text, which is too slow for large meshes.
#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    /// Writes a GLB. Its scene has the first node, unless `json` has scenes.
    fn write(self, json: Value, folder: &Path, name: &str) -> Result<PathBuf> {
        let base = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "accessors": self.accessors,
            "bufferViews": self.views,
            "buffers": [{ "byteLength": self.bytes.len() }],
        });
        let file = folder.join(name).with_extension("glb");
        std::fs::write(&file, join(&with(base, json), self.bytes))?;
        Ok(file)
    }

    fn add_positions(&mut self, positions: &[[f32; 3]]) -> usize {
        let id = self.add_accessor(positions, "VEC3", FLOAT);
        let points = || positions.iter().copied().map(Vec3::from);
        self.accessors[id]["min"] = json!(points().fold(Vec3::MAX, Vec3::min).as_dvec3().to_array());
        self.accessors[id]["max"] = json!(points().fold(Vec3::MIN, Vec3::max).as_dvec3().to_array());
        id
    }

    fn add_primitive(&mut self, mesh: &Mesh, material: usize) -> Value {
        json!({
            "attributes": {
                "POSITION": self.add_positions(&mesh.positions),
                "NORMAL": self.add_accessor(&mesh.normals, "VEC3", FLOAT),
                "TEXCOORD_0": self.add_accessor(&mesh.uvs, "VEC2", FLOAT),
            },
            "indices": self.add_accessor(&mesh.indices, "SCALAR", UNSIGNED_INT),
            "material": material,
        })
    }

    /// Appends an accessor with a buffer view of its own, and returns its index.
    fn add_accessor<T: Pod>(&mut self, elements: &[T], accessor_type: &str, component_type: u32) -> usize {
        let view = self.add_view(bytemuck::cast_slice(elements));
        self.accessors.push(
            json!({ "bufferView": view, "type": accessor_type, "componentType": component_type, "count": elements.len() }),
        );
        self.accessors.len() - 1
    }

    fn add_view(&mut self, bytes: &[u8]) -> usize {
        self.views.push(json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() }));
        self.bytes.extend_from_slice(bytes);
        self.views.len() - 1
    }
}
