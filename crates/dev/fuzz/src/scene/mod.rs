//! Random valid scenes, as sketches of the test kit.

mod animations;
mod materials;
mod meshes;
mod nodes;

use fastrand::Rng;
use glam::{Quat, Vec3};
use serde_json::{Map, Value, json};

/// Random choices.
struct Dice<'a>(&'a mut Rng);

impl Dice<'_> {
    fn chance(&mut self, share: f32) -> bool {
        self.0.f32() < share
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.usize(..count)
    }

    fn between(&mut self, least: f32, most: f32) -> f32 {
        least + (most - least) * self.0.f32()
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn vector(&mut self, least: f32, most: f32) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.between(least, most)))
    }

    fn rotation(&mut self) -> Quat {
        Quat::from_scaled_axis(self.vector(-2.0, 2.0))
    }

    /// Sets a member of `object` now and then.
    fn perhaps(&mut self, share: f32, object: &mut Value, key: &str, make: impl FnOnce(&mut Self) -> Value) {
        if self.chance(share) {
            object[key] = make(self);
        }
    }

    /// Adds an extension now and then.
    fn extend(&mut self, share: f32, object: &mut Value, name: &str, make: impl FnOnce(&mut Self) -> Value) {
        if self.chance(share) {
            object["extensions"][name] = make(self);
        }
    }

    /// An object with what any object may have.
    fn object(&mut self, name: String) -> Value {
        let mut object = json!({});
        self.perhaps(0.4, &mut object, "name", |_| name.into());
        self.perhaps(0.1, &mut object, "extras", |dice| json!({ "tag": dice.below(3) }));
        self.extend(0.015, &mut object, "ACME_mark", |dice| dice.pick(&[json!({ "on": true }), json!({ "node": 0 })]));
        object
    }
}

const VARIANTS: usize = 2;

pub(crate) fn random(rng: &mut Rng) -> Value {
    let mut dice = Dice(rng);
    let mut sketch = materials::random(&mut dice);
    let count = sketch["materials"].as_array().map_or(0, Vec::len);
    let meshes = Vec::from_iter((0..1 + dice.below(3)).map(|index| meshes::random(&mut dice, index, count)));
    nodes::add(&mut dice, &mut sketch, &meshes);
    sketch["meshes"] = meshes.iter().map(|mesh| mesh.json.clone()).collect();
    if sketch["meshes"].to_string().contains("KHR_materials_variants") {
        let variants = Vec::from_iter((0..VARIANTS).map(|index| json!({ "name": format!("look{index}") })));
        sketch["extensions"]["KHR_materials_variants"] = json!({ "variants": variants });
    }
    let clips =
        (0..dice.pick(&[0, 0, 1, 2])).filter_map(|index| animations::random(&mut dice, index, &sketch, &meshes));
    sketch["animations"] = Vec::from_iter(clips).into();
    let members = sketch.as_object().into_iter().flatten().filter(|(_, member)| **member != json!([]));
    members.map(|(key, member)| (key.clone(), member.clone())).collect::<Map<_, _>>().into()
}
