//! Generates random valid scenes, as sketches of the test kit.

mod animations;
mod materials;
mod meshes;
mod nodes;

use fastrand::Rng;
use glam::{Quat, Vec3};
use serde_json::{Map, Value, json};

/// A random number generator with helpers for building glTF.
struct Random<'a>(&'a mut Rng);

impl Random<'_> {
    fn chance(&mut self, probability: f32) -> bool {
        self.0.f32() < probability
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.usize(..count)
    }

    fn between(&mut self, min: f32, max: f32) -> f32 {
        min + (max - min) * self.0.f32()
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn vector(&mut self, min: f32, max: f32) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.between(min, max)))
    }

    fn rotation(&mut self) -> Quat {
        Quat::from_scaled_axis(self.vector(-2.0, 2.0))
    }

    /// Sets a member of `object` with the given probability.
    fn maybe_set(&mut self, probability: f32, object: &mut Value, key: &str, make: impl FnOnce(&mut Self) -> Value) {
        if self.chance(probability) {
            object[key] = make(self);
        }
    }

    /// Adds an extension to `object` with the given probability.
    fn maybe_extend(
        &mut self,
        probability: f32,
        object: &mut Value,
        name: &str,
        make: impl FnOnce(&mut Self) -> Value,
    ) {
        if self.chance(probability) {
            object["extensions"][name] = make(self);
        }
    }

    /// Returns an object that may have a name, extras and an unknown extension.
    fn object(&mut self, name: String) -> Value {
        let mut object = json!({});
        self.maybe_set(0.4, &mut object, "name", |_| name.into());
        self.maybe_set(0.1, &mut object, "extras", |random| json!({ "tag": random.below(3) }));
        self.maybe_extend(0.015, &mut object, "ACME_mark", |random| {
            random.pick(&[json!({ "on": true }), json!({ "node": 0 })])
        });
        object
    }
}

const VARIANTS: usize = 2;

pub(crate) fn generate(rng: &mut Rng) -> Value {
    let mut random = Random(rng);
    let mut sketch = materials::generate(&mut random);
    let count = sketch["materials"].as_array().map_or(0, Vec::len);
    let meshes = Vec::from_iter((0..1 + random.below(3)).map(|index| meshes::generate(&mut random, index, count)));
    nodes::add(&mut random, &mut sketch, &meshes);
    sketch["meshes"] = meshes.iter().map(|mesh| mesh.json.clone()).collect();
    if sketch["meshes"].to_string().contains("KHR_materials_variants") {
        let variants = Vec::from_iter((0..VARIANTS).map(|index| json!({ "name": format!("look{index}") })));
        sketch["extensions"]["KHR_materials_variants"] = json!({ "variants": variants });
    }
    let clips =
        (0..random.pick(&[0, 0, 1, 2])).filter_map(|index| animations::generate(&mut random, index, &sketch, &meshes));
    sketch["animations"] = Vec::from_iter(clips).into();
    let members = sketch.as_object().into_iter().flatten().filter(|(_, member)| **member != json!([]));
    members.map(|(key, member)| (key.clone(), member.clone())).collect::<Map<_, _>>().into()
}
