//! Primitive restart indices.

use crate::support::*;

const KHR: &str = "KHR_mesh_primitive_restart";
const EXT: &str = "EXT_mesh_primitive_restart";

fn part(mode: u32, indices: Value) -> Value {
    let positions = Vec::from_iter((0..9).map(|i| [(i / 2) as f32, (i % 2) as f32, (i * i) as f32 / 16.0]));
    json!({ "mode": mode, "attributes": { "POSITION": floats(&positions) }, "indices": indices })
}

/// Returns the two strips as separate primitives.
fn separate(mode: u32) -> Value {
    let primitives = [part(mode, indices(&[0, 1, 2, 3, 4])), part(mode, indices(&[5, 6, 7, 8]))];
    json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": primitives }] })
}

/// Returns both strips in one index list for each index type, with an empty strip between them and a last one that is
/// too short to draw.
fn joined() -> [Value; 3] {
    let list = [0, 1, 2, 3, 4, u32::MAX, u32::MAX, 5, 6, 7, 8, u32::MAX, 2];
    [accessor(&list.map(|index| [index as u8])), accessor(&list.map(|index| [index as u16])), indices(&list)]
}

#[test]
fn loops_strips_and_fans_are_split_where_they_restart() {
    for mode in [2, 3, 5, 6] {
        for indices in joined() {
            let declared = json!({ "extensionsUsed": [KHR], "extensionsRequired": [KHR] });
            let (output, report) = run(&with(single(part(mode, indices)), declared), |_| {});
            assert_same_scene(&Model::of(&separate(mode)), &output, 2.0 * STEP);
            assert!(report.warnings().is_empty() && !output.uses(KHR));
        }
    }
}

#[test]
fn a_restart_that_is_not_declared_is_repaired() {
    let [bytes, ..] = joined();
    let (output, report) = run(&single(part(5, bytes)), |_| {});
    assert_same_scene(&Model::of(&separate(5)), &output, 2.0 * STEP);
    assert_eq!(codes(report.warnings()), ["primitive-restart"]);
}

#[test]
fn a_group_of_primitives_is_read_from_its_fallback() {
    let [bytes, ..] = joined();
    let mut input = with(separate(3), json!({ "extensionsUsed": [EXT] }));
    input["meshes"][0]["extensions"][EXT] = json!({ "primitiveGroups": [{ "primitives": [0, 1], "indices": bytes }] });
    let (output, _) = run(&input, |_| {});
    assert_same_scene(&Model::of(&separate(3)), &output, 2.0 * STEP);
    assert!(!output.json.to_string().contains(EXT) && draw_calls(&output) == 1);
}
