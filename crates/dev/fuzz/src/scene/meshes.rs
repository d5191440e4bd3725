//! Meshes in every mode, with every kind of attribute.

use glam::{Quat, Vec2, Vec3};
use gltfpack_testkit::{accessor, floats, indices, normalized, scalars};
use serde_json::{Value, json};

use super::{Dice, VARIANTS};

/// Of every skin.
pub(super) const JOINTS: usize = 3;

pub(super) struct Mesh {
    pub(super) json: Value,
    pub(super) is_skinned: bool,
    pub(super) targets: usize,
}

pub(super) fn random(dice: &mut Dice, index: usize, materials: usize) -> Mesh {
    let mut mesh = Mesh {
        json: dice.object(format!("m{index}")),
        is_skinned: dice.chance(0.25),
        targets: dice.pick(&[0, 0, 0, 1, 3]),
    };
    mesh.json["primitives"] = (0..dice.pick(&[1, 1, 2, 3])).map(|_| primitive(dice, &mesh, materials)).collect();
    if mesh.targets > 0 {
        dice.perhaps(0.5, &mut mesh.json, "weights", |dice| weights(dice, mesh.targets).into());
    }
    mesh
}

pub(super) fn weights(dice: &mut Dice, count: usize) -> Vec<f32> {
    (0..count).map(|_| dice.between(-0.3, 1.0).max(0.0)).collect()
}

/// A saddle somewhere near the origin, so that no two primitives share a plane.
struct Patch {
    turn: Quat,
    centre: Vec3,
    bend: f32,
}

impl Patch {
    fn point(&self, at: Vec2) -> Vec3 {
        self.centre + self.turn * at.extend(self.bend * at.x * at.y)
    }

    fn normal(&self, at: Vec2) -> Vec3 {
        self.turn * Vec3::new(-self.bend * at.y, -self.bend * at.x, 1.0).normalize()
    }

    fn tangent(&self, at: Vec2) -> Vec3 {
        self.turn * Vec3::new(1.0, 0.0, self.bend * at.y).normalize()
    }
}

/// The vertices of a square grid that a mode draws, in their order.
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

fn primitive(dice: &mut Dice, mesh: &Mesh, materials: usize) -> Value {
    let side = dice.pick(&[1, 2, 3, 6]);
    let mode = dice.pick(&[0, 1, 2, 3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 5, 6]);
    let place = |vertex: u32| Vec2::new((vertex % (side + 1)) as f32, (vertex / (side + 1)) as f32) / side as f32;
    let corners = corners(mode, side);
    let mut primitive = json!({ "mode": mode });
    let places: Vec<Vec2> = if dice.chance(0.2) {
        corners.into_iter().map(place).collect()
    } else {
        let narrow = Vec::from_iter(corners.iter().map(|&corner| [corner as u8]));
        primitive["indices"] = if dice.chance(0.5) { indices(&corners) } else { accessor(&narrow) };
        (0..(side + 1) * (side + 1)).map(place).collect()
    };
    primitive["attributes"] = attributes(dice, &places, mesh.is_skinned);
    if mesh.targets > 0 {
        primitive["targets"] = (0..mesh.targets).map(|_| target(dice, &places, &primitive["attributes"])).collect();
    }
    dice.perhaps(0.85, &mut primitive, "material", |dice| dice.below(materials).into());
    dice.extend(0.1, &mut primitive, "KHR_materials_variants", |dice| {
        let mapping = |variant: usize| json!({ "material": dice.below(materials), "variants": [variant] });
        json!({ "mappings": Vec::from_iter((0..VARIANTS).map(mapping)) })
    });
    dice.extend(0.01, &mut primitive, "ACME_mark", |_| json!({}));
    primitive
}

fn sample<const N: usize>(places: &[Vec2], value: impl Fn(Vec2) -> [f32; N]) -> Value {
    floats(&Vec::from_iter(places.iter().copied().map(value)))
}

fn attributes(dice: &mut Dice, places: &[Vec2], is_skinned: bool) -> Value {
    let patch = Patch { turn: dice.rotation(), centre: dice.vector(-1.0, 1.0), bend: dice.between(-0.4, 0.4) };
    let tiles = dice.pick(&[1.0, 1.0, 3.0]);
    let shift = dice.pick(&[0.0, 0.0, -7.0]);
    let mut all = json!({
        "POSITION": sample(places, |at| patch.point(at).into()),
        "TEXCOORD_0": sample(places, |at| (at * tiles + shift).into()),
        "TEXCOORD_1": normalized(accessor(&Vec::from_iter(places.iter().map(|at| [at.y, at.x].map(|own| (own * 6e4) as u16))))),
    });
    if dice.chance(0.8) {
        all["NORMAL"] = sample(places, |at| patch.normal(at).into());
        dice.perhaps(0.4, &mut all, "TANGENT", |dice| {
            let sign = dice.pick(&[1.0, -1.0]);
            sample(places, |at| patch.tangent(at).extend(sign).into())
        });
    }
    dice.perhaps(0.3, &mut all, "COLOR_0", |dice| match dice.below(3) {
        0 => sample(places, |at| [at.x, at.y, 0.5]),
        1 => sample(places, |_| [1.0; 4]),
        _ => normalized(accessor(&Vec::from_iter(places.iter().map(|at| [200, (at.x * 255.0) as u8, 90, 230])))),
    });
    dice.perhaps(0.1, &mut all, "_ID", |_| scalars(&Vec::from_iter(places.iter().map(|at| (at.x * 9.0).round()))));
    if is_skinned {
        let is_split = dice.chance(0.3);
        // three.js reads one set, so a second that weighed much would show.
        let last = |at: Vec2| at.x * at.y * if is_split { 0.005 } else { 1.0 };
        let shares = |at: Vec2| [1.0 - at.x, at.x - last(at), last(at)];
        all["JOINTS_0"] = accessor(&vec![[0u8, 1, if is_split { 0 } else { 2 }, 0]; places.len()]);
        all["WEIGHTS_0"] =
            sample(places, |at| [shares(at)[0], shares(at)[1], if is_split { 0.0 } else { shares(at)[2] }, 0.0]);
        if is_split {
            all["JOINTS_1"] = accessor(&vec![[2u16, 0, 0, 0]; places.len()]);
            all["WEIGHTS_1"] = sample(places, |at| [shares(at)[2], 0.0, 0.0, 0.0]);
        }
    }
    all
}

fn target(dice: &mut Dice, places: &[Vec2], base: &Value) -> Value {
    let delta = dice.vector(-0.3, 0.3);
    let edge = dice.pick(&[0.0, 0.0, 0.8, 2.0]);
    let moved = |at: Vec2| (delta * (at.x - edge).max(0.0)).to_array();
    let mut target = json!({ "POSITION": sample(places, moved) });
    for name in ["NORMAL", "TANGENT"].into_iter().filter(|&name| base.get(name).is_some()) {
        dice.perhaps(0.4, &mut target, name, |_| sample(places, moved));
    }
    target
}
