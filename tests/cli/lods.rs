//! Levels of detail in separate files, and triangle budgets.

use crate::support::*;

fn with_hill() -> Folder {
    let folder = Folder::new();
    folder
        .write("hill.glb", glb(&json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [shapes::bump(20)] }] })));
    folder
}

#[test]
fn each_level_can_be_a_file_with_its_own_vertices() {
    let folder = with_hill();
    let outcome = folder.run("-i hill.glb -o out.v2.glb --lods 0.5,0.1 --lod-files -r report.json");
    assert!(outcome.status == 0 && outcome.stdout.contains("level        2: "), "{}", outcome.stdout);
    let report = folder.json("report.json");
    for (name, level) in
        ["out.v2.glb", "out.v2.lod1.glb", "out.v2.lod2.glb"].into_iter().zip(list(&report["simplification"]))
    {
        let model = Model::new(folder.read(name));
        let triangles = model.draw(Pose::Rest).len();
        let vertices = model.values(&model.primitives()[0]["attributes"]["POSITION"]).len();
        assert!(level["triangles"] == triangles && vertices < triangles && !model.uses("MSFT_lod"));
    }
    assert_eq!(folder.run("-i hill.glb -o out.gltf --lods 0.5 --lod-files").status, 0);
    assert_eq!(folder.json("out.lod1.gltf")["buffers"][0]["uri"], "out.lod1.bin");
}

#[test]
fn the_meshlets_of_a_level_index_its_own_file() {
    let folder = with_hill();
    assert_eq!(folder.run("-i hill.glb -o out.glb --lods 0.1 --lod-files --meshlets").status, 0);
    for model in ["out.glb", "out.lod1.glb"].map(|name| Model::new(folder.read(name))) {
        let primitive = model.primitives()[0];
        let words = model.view(&primitive["extensions"]["GPRS_meshlets"]["vertices"]).as_chunks().0;
        let last = words.iter().map(|&word| u32::from_le_bytes(word) as usize).max();
        assert_eq!(last, Some(model.values(&primitive["attributes"]["POSITION"]).len() - 1));
    }
}

#[test]
fn a_level_replaces_neither_the_source_nor_the_report() {
    let folder = with_hill();
    folder.write("out.lod1.glb", folder.read("hill.glb"));
    assert!(folder.fail("-i out.lod1.glb -o out.glb --lods 0.5 --lod-files", 1).contains("would replace the source"));
    assert!(folder.fail("-i hill.glb -o out.glb --lods 0.5 --lod-files -r out.lod1.glb", 1).contains("would replace"));
    assert!(folder.read("out.lod1.glb") == folder.read("hill.glb") && !folder.path("out.glb").exists());
}

#[test]
fn a_triangle_budget_that_cannot_be_met_writes_nothing() {
    let folder = with_hill();
    assert!(
        folder
            .fail("-i hill.glb -o out.glb --triangle-budget 10 -slb", 1)
            .contains("cannot meet a budget of 10 triangles")
    );
    assert!(!folder.path("out.glb").exists());
}
