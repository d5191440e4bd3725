//! The colours and the lighting of a header's materials.

use crate::support::*;

fn metallic_roughness(metalness: f64, roughness: f64) -> Value {
    json!({ "pbrMetallicRoughness": { "metallicFactor": metalness, "roughnessFactor": roughness } })
}

#[test]
fn colors_are_srgb_and_equal_materials_are_merged() {
    let glossy = json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": { "diffuseFactor": [0, 1, 0, 1] } } });
    let named = with(colored([1.0, 0.5, 0.0, 1.0]), json!({ "name": "orange" }));
    let (header, _) = write(&gallery(&square(), &[colored([1.0, 0.5, 0.0, 1.0]), glossy, named]));
    assert_eq!(header.materials.len(), 2);
    for (corners, material) in header.triangles() {
        let expected = if (1.5..3.5).contains(&corners[0].position.x) { DVec3::Y } else { DVec3::new(1.0, 0.737, 0.0) };
        assert!(expected.distance(material.color.into()) < 1e-3 && material.emission.is_none());
    }
}

#[test]
fn a_smoother_surface_has_a_brighter_and_tighter_highlight() {
    let unlit = json!({ "extensions": { "KHR_materials_unlit": {} } });
    let materials = [
        metallic_roughness(0.0, 1.0),
        metallic_roughness(0.0, 0.7),
        metallic_roughness(0.0, 0.0),
        metallic_roughness(1.0, 0.0),
        unlit,
    ];
    let (header, _) = write(&gallery(&square(), &materials));
    let [matte, satin, smooth, metal, unlit] = std::array::from_fn(|i| header.materials[i].phong);
    assert_eq!((matte[0] + matte[1], matte[2], matte[3]), (1.0, 0.0, 0.0));
    assert!(0.0 < satin[2] && satin[2] < smooth[2] && smooth[2] < metal[2] && satin[3] < smooth[3]);
    assert_eq!((unlit, header.meshlets[4].counts[1]), ([1.0, 0.0, 0.0, 0.0], 0));
}

#[test]
fn emission_is_stored_and_shows_in_the_color() {
    let strength = json!({ "KHR_materials_emissive_strength": { "emissiveStrength": 4 } });
    let lamp = with(colored([0.0, 0.0, 0.0, 1.0]), json!({ "emissiveFactor": [1, 0, 1], "extensions": strength }));
    let (header, _) = write(&gallery(&square(), &[lamp, json!({})]));
    assert_eq!(header.materials[0].color, [1.0, 0.0, 1.0]);
    assert_eq!(header.materials[0].emission, Some(([1.0, 0.0, 1.0], 4.0, None)));
    assert_eq!(header.materials[1].emission, Some(([0.0; 3], 0.0, None)));
}

#[test]
fn translucent_surfaces_become_opaque_and_invisible_ones_are_dropped() {
    let blended = |alpha: f64| with(colored([1.0, 1.0, 1.0, alpha]), json!({ "alphaMode": "BLEND" }));
    let (header, report) = write(&gallery(&square(), &[blended(0.5), blended(0.0)]));
    assert!(header.triangles().map(|(corners, _)| corners[0].position.x < 1.5).eq([true, true]));
    assert_eq!(codes(report.notes()), ["header-opaque"]);
}

#[test]
fn vertex_colors_come_from_a_palette() {
    let color = |column: f64, row: f64| DVec3::new(column, row, 1.0 - column);
    let colors = (0..36).map(|i| color(f64::from(i % 6) / 5.0, f64::from(i / 6) / 5.0).as_vec3().to_array());
    let (header, report) = write(&single(with_attribute(bump(5), "COLOR_0", floats(&Vec::from_iter(colors)))));
    for (corners, material) in header.triangles() {
        let middle = corners.iter().map(|corner| corner.position).sum::<DVec3>() / 3.0;
        let expected = color(middle.x, middle.y).map(|linear| 255.0 * (1.055 * linear.powf(1.0 / 2.4) - 0.055));
        let texture = material.texture.as_ref().unwrap();
        // The bilinear filter also reads the next texel.
        let next = DVec2::from(texture.size.map(|side| 1.0 / side as f64));
        for uv in corners.iter().flat_map(|corner| [corner.uv, corner.uv + next]) {
            assert!(texture.sample(uv).abs_diff_eq(expected, 5.0));
        }
    }
    assert_eq!(codes(report.notes()), ["header-colors"]);

    let (header, _) = write(&single(with_attribute(square(), "COLOR_0", floats(&[[0.0, 0.0, 1.0, 1.0]; 4]))));
    assert_eq!((&header.materials[0].texture, header.materials[0].color), (&None, [0.0, 0.0, 1.0]));
}

#[test]
fn an_unlit_material_has_no_emission() {
    let unlit = json!({ "emissiveFactor": [1, 0, 0], "extensions": { "KHR_materials_unlit": {} } });
    let (header, _) = write(&gallery(&square(), &[with(colored([0.0, 0.0, 1.0, 1.0]), unlit)]));
    assert_eq!(header.materials[0].color, [0.0, 0.0, 1.0]);
}
