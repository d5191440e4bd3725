//! Corrupts files at random. The edits of a GLB keep it well-formed, so that they reach past the parser.

use std::borrow::Cow;

use fastrand::Rng;
use serde_json::{Value, json};

const NUMBERS: [f64; 20] = [
    0.0,
    1.0,
    2.0,
    3.0,
    4.0,
    -1.0,
    0.5,
    255.0,
    256.0,
    65535.0,
    65536.0,
    4294967295.0,
    1e-7,
    1e-30,
    1e-300,
    1e9,
    1e30,
    3e38,
    -3e38,
    1e300,
];
const FLOATS: [f32; 12] = [0.0, -0.0, 1.0, -1.0, 2.0, 1e-42, 1e-20, 1e9, 1e20, f32::MAX, f32::NAN, f32::NEG_INFINITY];
const STRINGS: &str = "SCALAR VEC2 VEC3 VEC4 MAT2 MAT3 MAT4 STEP CUBICSPLINE MASK BLEND weights rotation scale pointer spot \
    orthographic /nodes/0/weights /nodes/0/rotation /meshes/0/weights/0 /materials/0/alphaCutoff http://x/é^.png";
const KEYS: &str = "POSITION NORMAL TANGENT TEXCOORD_0 TEXCOORD_2 COLOR_0 COLOR_1 JOINTS_0 WEIGHTS_1 ID mesh skin camera \
    skeleton mode indices material sampler source node count byteOffset byteStride bufferView normalized texCoord weights";

/// Returns the file with a few bytes replaced, inserted or removed.
pub fn corrupt_bytes(file: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut file = file.to_vec();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=file.len());
        let end = file.len().min(start + rng.usize(..3));
        let from = rng.usize(..=file.len());
        let new = match rng.u8(..3) {
            0 => file[from..file.len().min(from + rng.usize(..9))].to_vec(),
            _ => (start..end).map(|_| [0, 0xff, rng.u8(..), rng.u8(b'0'..=b'9')][rng.usize(..4)]).collect(),
        };
        file.splice(start..end, new);
    }
    file
}

/// Returns the file with one edit of its JSON or its binary data, or `None` if it is not a GLB.
pub fn corrupt_glb(file: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let declared = u32::from_le_bytes(*file.get(8..)?.first_chunk()?);
    let mut glb = gltf::Glb::from_slice(Some(file).filter(|_| declared >= 12)?).ok()?;
    match glb.bin.as_mut().filter(|data| data.len() >= 4 && rng.u8(..4) == 0) {
        Some(data) => {
            let words = data.to_mut().as_chunks_mut::<4>().0;
            let value = FLOATS[rng.usize(..FLOATS.len())];
            let start = rng.usize(..words.len());
            let other = words[rng.usize(..words.len())];
            let word = if rng.u8(..4) == 0 { other } else { value.to_le_bytes() };
            words[start..].iter_mut().take(1 << rng.u8(..7)).for_each(|slot| *slot = word);
        }
        None => {
            let mut json: Value = serde_json::from_slice(&glb.json).ok()?;
            let donor = random_descendant(&mut json, rng).clone();
            edit(random_descendant(&mut json, rng), donor, rng);
            glb.json = Cow::Owned(json.to_string().into_bytes());
        }
    }
    glb.to_vec().ok()
}

/// Returns a random value inside `value`, more often a deeply nested one.
fn random_descendant<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|members| members.len())).unwrap_or(0);
    if count == 0 || value.get("asset").is_none() && rng.u8(..5) == 0 {
        return value;
    }
    let at = rng.usize(..count);
    match value {
        Value::Array(items) => random_descendant(&mut items[at], rng),
        Value::Object(members) => random_descendant(members.values_mut().nth(at).expect("it is counted"), rng),
        leaf => leaf,
    }
}

fn random_word(words: &'static str, rng: &mut Rng) -> &'static str {
    rng.choice(Vec::from_iter(words.split_whitespace())).expect("there are some")
}

fn edit(value: &mut Value, donor: Value, rng: &mut Rng) {
    match (value, rng.u8(..10)) {
        (value, 0) => *value = [Value::Null, json!([]), json!({}), json!(true), json!("")][rng.usize(..5)].clone(),
        (value, 1) => *value = donor,
        (value @ Value::Number(_), 2..6) => {
            let number = value.as_f64().unwrap_or_default();
            *value = gltfpack_document::number([number + 1.0, number - 1.0, number * 2.0, -number][rng.usize(..4)]);
        }
        (value @ Value::Number(_), _) => *value = gltfpack_document::number(NUMBERS[rng.usize(..NUMBERS.len())]),
        (Value::String(text), _) => random_word(STRINGS, rng).clone_into(text),
        (Value::Bool(flag), _) => *flag = !*flag,
        (Value::Array(items), choice) if !items.is_empty() => {
            let [a, b] = [(); 2].map(|()| rng.usize(..items.len()));
            match choice {
                2..5 => _ = items.remove(a),
                5..8 => items.push(items[a].clone()),
                _ => items.swap(a, b),
            }
        }
        (Value::Object(members), choice) => {
            let keys = Vec::from_iter(members.keys().cloned());
            let taken = rng.choice(keys).filter(|_| choice < 6).and_then(|key| members.shift_remove(&key));
            match (choice, donor) {
                (2..5, _) => {}
                (5, Value::Object(others)) => members.extend(others),
                _ => _ = members.insert(random_word(KEYS, rng).to_owned(), taken.unwrap_or(rng.u8(..5).into())),
            }
        }
        (value, _) => *value = donor,
    }
}
