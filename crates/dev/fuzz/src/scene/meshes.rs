//! Generates meshes in every primitive mode, with every kind of attribute.

use glam::{Quat, Vec2, Vec3};
use gltfpack_testkit::{accessor, floats, indices, normalized, scalars};
use serde_json::{Value, json};

use super::{Random, VARIANTS};

/// Every skin has this many joints.
pub(super) const JOINTS: usize = 3;

pub(super) struct Mesh {
    pub(super) json: Value,
    pub(super) is_skinned: bool,
    pub(super) targets: usize,
}

pub(super) fn generate(random: &mut Random, index: usize, materials: usize) -> Mesh {
    let mut mesh = Mesh {
        json: random.object(format!("m{index}")),
        is_skinned: random.chance(0.25),
        targets: random.pick(&[0, 0, 0, 1, 3]),
    };
    mesh.json["primitives"] = (0..random.pick(&[1, 1, 2, 3])).map(|_| primitive(random, &mesh, materials)).collect();
    if mesh.targets > 0 {
        random.maybe_set(0.5, &mut mesh.json, "weights", |random| weights(random, mesh.targets).into());
    }
    mesh
}

pub(super) fn weights(random: &mut Random, count: usize) -> Vec<f32> {
    (0..count).map(|_| random.between(-0.3, 1.0).max(0.0)).collect()
}

/// A saddle-shaped patch near the origin, so that no two primitives share a plane.
struct Patch {
    rotation: Quat,
    centre: Vec3,
    bend: f32,
}

impl Patch {
    fn point(&self, at: Vec2) -> Vec3 {
        self.centre + self.rotation * at.extend(self.bend * at.x * at.y)
    }

    fn normal(&self, at: Vec2) -> Vec3 {
        self.rotation * Vec3::new(-self.bend * at.y, -self.bend * at.x, 1.0).normalize()
    }

    fn tangent(&self, at: Vec2) -> Vec3 {
        self.rotation * Vec3::new(1.0, 0.0, self.bend * at.y).normalize()
    }
}

/// Returns the indices with which a primitive mode draws a square grid.
fn corners(mode: u8, side: u32) -> Vec<u32> {
    let row = side + 1;
    let quads = (0..side * side).map(|quad| quad + quad / side);
    match mode {
        4 => quads.flat_map(|at| [0, 1, row + 1, 0, row + 1, row].map(|step| at + step)).collect(),
        5 => (0..row).flat_map(|column| [column + row, column]).collect(),
        6 => [0].into_iter().chain((0..row).map(|line| line * row + side)).collect(),
        _ => (0..row * row / 2 * 2).collect(),
    }
}

fn primitive(random: &mut Random, mesh: &Mesh, materials: usize) -> Value {
    let side = random.pick(&[1, 2, 3, 6]);
    let mode = random.pick(&[0, 1, 2, 3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 5, 6]);
    let grid_point = |vertex: u32| Vec2::new((vertex % (side + 1)) as f32, (vertex / (side + 1)) as f32) / side as f32;
    let corners = corners(mode, side);
    let mut primitive = json!({ "mode": mode });
    let grid_points: Vec<Vec2> = if random.chance(0.2) {
        corners.into_iter().map(grid_point).collect()
    } else {
        let narrow = Vec::from_iter(corners.iter().map(|&corner| [corner as u8]));
        primitive["indices"] = if random.chance(0.5) { indices(&corners) } else { accessor(&narrow) };
        (0..(side + 1) * (side + 1)).map(grid_point).collect()
    };
    primitive["attributes"] = attributes(random, &grid_points, mesh.is_skinned);
    if mesh.targets > 0 {
        primitive["targets"] =
            (0..mesh.targets).map(|_| target(random, &grid_points, &primitive["attributes"])).collect();
    }
    random.maybe_set(0.85, &mut primitive, "material", |random| random.below(materials).into());
    random.maybe_extend(0.1, &mut primitive, "KHR_materials_variants", |random| {
        let mapping = |variant: usize| json!({ "material": random.below(materials), "variants": [variant] });
        json!({ "mappings": Vec::from_iter((0..VARIANTS).map(mapping)) })
    });
    random.maybe_extend(0.01, &mut primitive, "ACME_mark", |_| json!({}));
    primitive
}

fn sample<const N: usize>(grid_points: &[Vec2], value: impl Fn(Vec2) -> [f32; N]) -> Value {
    floats(&Vec::from_iter(grid_points.iter().copied().map(value)))
}

fn attributes(random: &mut Random, grid_points: &[Vec2], is_skinned: bool) -> Value {
    let patch =
        Patch { rotation: random.rotation(), centre: random.vector(-1.0, 1.0), bend: random.between(-0.4, 0.4) };
    let tiles = random.pick(&[1.0, 1.0, 3.0]);
    let shift = random.pick(&[0.0, 0.0, -7.0]);
    let mut attributes = json!({
        "POSITION": sample(grid_points, |at| patch.point(at).into()),
        "TEXCOORD_0": sample(grid_points, |at| (at * tiles + shift).into()),
        "TEXCOORD_1": normalized(accessor(&Vec::from_iter(grid_points.iter().map(|at| [at.y, at.x].map(|value| (value * 6e4) as u16))))),
    });
    if random.chance(0.8) {
        attributes["NORMAL"] = sample(grid_points, |at| patch.normal(at).into());
        random.maybe_set(0.4, &mut attributes, "TANGENT", |random| {
            let sign = random.pick(&[1.0, -1.0]);
            sample(grid_points, |at| patch.tangent(at).extend(sign).into())
        });
    }
    random.maybe_set(0.3, &mut attributes, "COLOR_0", |random| match random.below(3) {
        0 => sample(grid_points, |at| [at.x, at.y, 0.5]),
        1 => sample(grid_points, |_| [1.0; 4]),
        _ => normalized(accessor(&Vec::from_iter(grid_points.iter().map(|at| [200, (at.x * 255.0) as u8, 90, 230])))),
    });
    random.maybe_set(0.1, &mut attributes, "_ID", |_| {
        scalars(&Vec::from_iter(grid_points.iter().map(|at| (at.x * 9.0).round())))
    });
    if is_skinned {
        let is_split = random.chance(0.3);
        // three.js reads only the first set, so a second set with large weights would show as a difference.
        let last = |at: Vec2| at.x * at.y * if is_split { 0.005 } else { 1.0 };
        let influences = |at: Vec2| [1.0 - at.x, at.x - last(at), last(at)];
        attributes["JOINTS_0"] = accessor(&vec![[0u8, 1, if is_split { 0 } else { 2 }, 0]; grid_points.len()]);
        attributes["WEIGHTS_0"] = sample(grid_points, |at| {
            [influences(at)[0], influences(at)[1], if is_split { 0.0 } else { influences(at)[2] }, 0.0]
        });
        if is_split {
            attributes["JOINTS_1"] = accessor(&vec![[2u16, 0, 0, 0]; grid_points.len()]);
            attributes["WEIGHTS_1"] = sample(grid_points, |at| [influences(at)[2], 0.0, 0.0, 0.0]);
        }
    }
    attributes
}

fn target(random: &mut Random, grid_points: &[Vec2], base: &Value) -> Value {
    let delta = random.vector(-0.3, 0.3);
    let edge = random.pick(&[0.0, 0.0, 0.8, 2.0]);
    let moved = |at: Vec2| (delta * (at.x - edge).max(0.0)).to_array();
    let mut target = json!({ "POSITION": sample(grid_points, moved) });
    for name in ["NORMAL", "TANGENT"].into_iter().filter(|&name| base.get(name).is_some()) {
        random.maybe_set(0.4, &mut target, name, |_| sample(grid_points, moved));
    }
    target
}
