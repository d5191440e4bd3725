//! Users' text in the C++ source.

use crate::support::*;

#[test]
fn file_names_become_identifiers() {
    let cases = [
        ("Fox.h", "Fox_mesh"),
        ("class.H", "class_mesh"),
        ("__my  old.car-.h", "my_old_car_mesh"),
        ("3d.h", "model_3d_mesh"),
        ("+.h", "model_mesh"),
        ("\u{72d0}.h", "u72d0_mesh"),
    ];
    for (file, symbol) in cases {
        let (_, report) = try_write(&single(square()), file, |_| {}).unwrap();
        assert_eq!(report.header.unwrap().symbol, symbol);
    }
}

#[test]
#[cfg(unix)]
fn names_stay_text() {
    let name = "*/ \"; \n#error \r\0\u{202e} ??/ \\";
    let material = json!({ "name": name, "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } });
    let image = with(gltfpack_testkit::png(8, [0; 3]), json!({ "name": name }));
    let rest =
        json!({ "asset": { "version": "2.0", "copyright": name }, "textures": [{ "source": 0 }], "images": [image] });
    let (header, _) = try_write(&with(gallery(&square(), &[material]), rest), "a\"\\??=\n1é.h", |_| {}).unwrap();
    assert!(header.text.contains(r#"    "a\"\\\?\?=\0121\303\251","#));
    let mentions: Vec<&str> = header.text.lines().filter_map(|line| Some(line.split_once("#error")?.0)).collect();
    assert!(mentions.len() == 3 && mentions.iter().all(|before| before.contains("// ")));
    assert!(header.text.is_ascii());
}
