//! One atlas for a batch.

use crate::support::*;

fn prop(seed: u8) -> Vec<u8> {
    let picture = pictures::paint(32, 32, |x, y| [8 * x as u8, 8 * y as u8, seed, 255]);
    glb(&json!({
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [shapes::with(shapes::square(), json!({ "material": 0 }))] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        "textures": [{ "source": 0 }],
        "images": [pictures::embedded(&pictures::png_file(&picture))],
    }))
}

#[test]
fn the_models_of_a_batch_share_one_image_which_follows_each_of_them() {
    let folder = Folder::new();
    let image_of = |model: &str| Model::new(folder.read(model))["images"][0]["uri"].clone();
    let mut images = Vec::new();
    folder.write("kit/a.glb", prop(0));
    for seed in [100, 200] {
        folder.write("kit/b.glb", prop(seed));
        folder.succeed("-i kit -o out --atlas --texture-dir out/images --cache-dir cache --verify");
        assert_eq!(image_of("out/a.glb"), image_of("out/b.glb"));
        images.push(image_of("out/a.glb"));
    }
    assert_ne!(images[0], images[1]);
}
