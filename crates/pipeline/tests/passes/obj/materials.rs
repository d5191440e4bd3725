//! The mapping from MTL to glTF.

use gltfpack_testkit::pictures::{Picture, paint, picture, png_file};

use super::*;

fn converted(mtl: &str, images: &[(&str, Picture)]) -> (Model, Report) {
    let mtl = format!("newmtl paint\n{mtl}\n");
    let files = Vec::from_iter(images.iter().map(|(name, image)| (*name, png_file(image))));
    let files = files.iter().map(|(name, bytes)| (*name, &bytes[..])).chain([("a.mtl", mtl.as_bytes())]);
    read(&format!("mtllib a.mtl\nusemtl paint\n{TRIANGLE}f 1/1 2/2 3/3\n"), &Vec::from_iter(files)).unwrap()
}

fn material(mtl: &str) -> Value {
    converted(mtl, &[]).0["materials"][0].clone()
}

/// Returns an image of four texels in one row.
fn row(texel: impl Fn(u8) -> [u8; 4]) -> Picture {
    paint(4, 1, |x, _| texel(x as u8))
}

fn ramp(step: u8) -> Picture {
    row(|x| [x * step, x * step, x * step, 255])
}

/// Returns the texels of the texture at `pointer` in the first material.
fn texels(model: &Model, pointer: &str) -> Picture {
    picture(file_of(model, model["materials"][0].pointer(pointer).unwrap()).0)
}

const BASE_COLOR: &str = "/pbrMetallicRoughness/baseColorTexture";
const METALLIC_ROUGHNESS: &str = "/pbrMetallicRoughness/metallicRoughnessTexture";

#[test]
fn the_pbr_statements_become_factors_and_extensions() {
    let gold = material("Kd 1 0.77 0.34\nKs 0.5 0.5 0.5\nKe 2 1 0\nNi 1.45\nNs 10\nPr 0.2\nPm 1\nPs 0\nPc 0\nPcr 0.03");
    let pbr = json!({ "baseColorFactor": [1, 0.77, 0.34, 1], "roughnessFactor": 0.2 });
    assert_eq!((&gold["pbrMetallicRoughness"], &gold["emissiveFactor"]), (&pbr, &json!([1, 0.5, 0])));
    assert_eq!(gold["extensions"], json!({ "KHR_materials_emissive_strength": { "emissiveStrength": 2 } }));

    let layered = material("Pr 0\nKs 0.25\nNi 1.33\nTf 1 1 1\nPs 0.5\nPc 2\nPcr 0.1");
    let extensions = json!({
        "KHR_materials_specular": { "specularFactor": 0.5 },
        "KHR_materials_ior": { "ior": 1.33 },
        "KHR_materials_transmission": { "transmissionFactor": 1 },
        "KHR_materials_sheen": { "sheenColorFactor": [0.5, 0.5, 0.5], "sheenRoughnessFactor": 0.5 },
        "KHR_materials_clearcoat": { "clearcoatFactor": 0.5, "clearcoatRoughnessFactor": 0.1 },
    });
    assert_eq!(layered["extensions"], extensions);
}

#[test]
fn classic_statements_are_converted_to_pbr_factors() {
    let factors = |mtl: &str| {
        let pbr = &material(mtl)["pbrMetallicRoughness"];
        ["roughnessFactor", "metallicFactor"].map(|key| pbr[key].as_f64().unwrap_or(1.0))
    };
    assert_eq!(factors("Ns 250\nKa 1 1 1\nillum 2"), [0.5, 0.0]);
    assert_eq!(factors("Ns 4000\nKa 0.75 0.75 0.75\nillum 3"), [0.0, 0.75]);
    assert_eq!(factors("Kd 1 0 0"), [1.0, 0.0]);
    assert_eq!(material("Tf 1 1 1\nillum 4\nKa 0 0 0")["extensions"], Value::Null);
}

#[test]
fn a_separate_opacity_map_becomes_the_alpha_of_the_base_colour() {
    let images =
        [("c.png", row(|x| [x, 200, 9, 255])), ("grey.png", ramp(60)), ("cut.png", row(|x| [5, 6, 7, 10 * x]))];
    let (leaf, report) = converted("map_Kd c.png\nmap_d grey.png", &images);
    assert!(texels(&leaf, BASE_COLOR) == row(|x| [x, 200, 9, 60 * x]));
    assert_eq!((&leaf["materials"][0]["alphaMode"], leaf.count("images")), (&json!("BLEND"), 1));
    assert!(report.warnings().is_empty());

    let base_color = |mtl: &str| texels(&converted(mtl, &images).0, BASE_COLOR);
    assert!(base_color("map_Kd c.png\nmap_d cut.png") == row(|x| [x, 200, 9, 10 * x]));
    assert!(base_color("map_Kd c.png\nmap_d -imfchan g cut.png") == row(|x| [x, 200, 9, 6]));
    assert!(base_color("Kd 1 0 0\nmap_d cut.png") == row(|x| [255, 255, 255, 10 * x]));
    assert!(base_color("map_Kd c.png\nmap_d c.png") == images[0].1);
}

#[test]
fn an_opacity_map_replaces_the_factor() {
    let packed = |mtl: &str| converted(mtl, &[("grey.png", ramp(60))]).0.bytes;
    assert!(packed("d 0.5\nmap_d grey.png") == packed("map_d grey.png"));
}

#[test]
fn roughness_and_metalness_share_one_image() {
    let images = [("r.png", ramp(10)), ("m.png", ramp(70)), ("both.png", row(|x| [1, 20 * x, 200, 255]))];
    for mtl in ["Pr 0.5\nPm 0\nmap_Pr r.png\nmap_Pm m.png", "Ns 250\nmap_Ns r.png\nmap_refl m.png"] {
        let (output, _) = converted(mtl, &images);
        assert!(texels(&output, METALLIC_ROUGHNESS) == row(|x| [255, 10 * x, 70 * x, 255]));
        let pbr = &output["materials"][0]["pbrMetallicRoughness"];
        assert_eq!((&pbr["roughnessFactor"], &pbr["metallicFactor"]), (&Value::Null, &Value::Null));
    }
    let packed = |mtl: &str| texels(&converted(mtl, &images).0, METALLIC_ROUGHNESS);
    assert!(packed("Pm 1\nmap_Pr r.png") == row(|x| [255, 10 * x, 255, 255]));
    assert!(packed("Pr 0.5\nmap_Pm m.png") == row(|x| [255, 255, 70 * x, 255]));
    // These cases need no new image.
    assert!(packed("map_Pr r.png") == images[0].1);
    assert!(packed("map_Pr both.png\nmap_Pm both.png") == images[2].1);
}

#[test]
fn maps_with_different_sizes_and_scales_are_resampled_for_packing() {
    let stripes = paint(2, 1, |x, _| [200 * x as u8, 200 * x as u8, 200 * x as u8, 255]);
    let images = [("stripes.png", stripes), ("dot.png", paint(1, 1, |_, _| [90, 90, 90, 255]))];
    let (output, _) = converted("map_Pr -s 2 1 1 stripes.png\nmap_Pm dot.png", &images);
    assert!(texels(&output, METALLIC_ROUGHNESS) == row(|x| [255, 200 * (x % 2), 90, 255]));
    assert!(!output.uses("KHR_texture_transform"));
}

#[test]
fn each_map_keeps_its_own_transform() {
    let images = [("c.png", ramp(1)), ("e.png", ramp(2))];
    let (output, _) = converted("Ke 0 0 0\nmap_Kd c.png\nmap_Ke -s 2 3 1 -o 0.5 0.25 0 e.png", &images);
    let material = &output["materials"][0];
    let transform = &material["emissiveTexture"]["extensions"]["KHR_texture_transform"];
    assert_eq!(transform, &json!({ "offset": [0.5, -2.25], "scale": [2, 3] }));
    assert_eq!((&material["emissiveFactor"], &base_color(material)["extensions"]), (&json!([1, 1, 1]), &Value::Null));
}

#[test]
fn a_bump_map_is_a_normal_map_unless_it_is_grey() {
    let rising_right_and_down = paint(4, 4, |x, y| [(60 * x + 20 * y) as u8; 4]);
    let images = [("n.png", row(|x| [128 + x, 128, 255, 255])), ("h.png", rising_right_and_down)];
    for mtl in ["map_Bump -bm 0.5 n.png", "bump n.png -bm 0.5", "norm -bm 0.5 n.png\nbump h.png"] {
        let (output, _) = converted(&format!("{mtl}\naniso 0.8"), &images);
        let material = &output["materials"][0];
        assert!(texels(&output, "/normalTexture") == images[0].1 && material["normalTexture"]["scale"] == 0.5);
        assert_eq!(material["extensions"]["KHR_materials_anisotropy"]["anisotropyStrength"], 0.8);
    }
    let normals = texels(&converted("bump h.png", &images).0, "/normalTexture");
    assert_eq!(normals.get_pixel(1, 1).0, [98, 137, 251, 255]);
}

#[test]
fn a_missing_secondary_map_is_only_a_warning() {
    let (output, report) = converted("Pr 0.25\nmap_Pr gone.png\nbump gone.png\nmap_d gone.png", &[]);
    assert_eq!(output["materials"][0]["pbrMetallicRoughness"]["roughnessFactor"], 0.25);
    assert_eq!((codes(report.warnings()), output.count("images")), (vec!["missing-map"], 0));
}

#[test]
fn a_file_that_may_not_be_read_is_an_error() {
    let resolver = |path: &str| match path {
        "a.mtl" => Ok(Source::from(b"newmtl paint\nbump ../maps/n.png".to_vec())),
        _ if path.starts_with("../") => Err(io::Error::new(io::ErrorKind::PermissionDenied, "add --root ..")),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    for (library, place) in [("../materials/b.mtl", "line 1"), ("a.mtl", "a.mtl, line 2")] {
        let bytes = format!("mtllib {library}\nusemtl paint\n{TRIANGLE}f 1 2 3").into_bytes();
        let origin = Origin::Memory { bytes, name: "test.obj", resolver: Some(&resolver) };
        let error =
            pack(origin, Destination::Stream(&mut Vec::new()), &Options::default(), &()).unwrap_err().to_string();
        assert!(error.starts_with(&format!("test.obj: {place}: ")) && error.ends_with("add --root .."), "{error}");
    }
}
