//! Writes small files in the other input formats.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

/// An FBX in centimetres with Z up. It has a skinned, textured and morphed strip, a pivoted square, a camera, a spot
/// light, and a take that turns a joint and fades the blend shape in.
pub const ARM_FBX: &str = include_str!("arm.fbx");

/// The encodings of a PLY, as its header names them.
pub const PLY_ENCODINGS: [&str; 3] = ["ascii", "binary_little_endian", "binary_big_endian"];

/// Returns a PLY. `declarations` are the lines of its header, and each record has its values, with those of a list
/// after its length.
///
/// # Panics
/// Panics if the records do not fit the declarations.
pub fn ply(encoding: &str, declarations: &str, records: &[&[f64]]) -> Vec<u8> {
    let mut file = format!("ply\nformat {encoding} 1.0\n{}\nend_header\n", declarations.trim()).into_bytes();
    let mut records = records.iter();
    for element in declarations.split("element ").skip(1) {
        let count = element.split_whitespace().nth(1).unwrap().parse().unwrap();
        let properties = element.lines().filter_map(|line| line.trim().strip_prefix("property "));
        for record in records.by_ref().take(count) {
            let mut values = record.iter().copied();
            let mut write = |scalar: &str| {
                let value = values.next().unwrap();
                let mut bytes = match scalar {
                    _ if encoding == "ascii" => format!("{value} ").into_bytes(),
                    "uchar" => vec![value as u8],
                    "ushort" => (value as u16).to_le_bytes().into(),
                    "int" => (value as i32).to_le_bytes().into(),
                    "float" => (value as f32).to_le_bytes().into(),
                    _ => value.to_le_bytes().into(),
                };
                if encoding == "binary_big_endian" {
                    bytes.reverse();
                }
                file.extend(bytes);
                value
            };
            for words in properties.clone().map(|property| Vec::from_iter(property.split(' '))) {
                match words[..] {
                    ["list", length, scalar, _] => (0..write(length) as usize).for_each(|_| _ = write(scalar)),
                    _ => _ = write(words[0]),
                }
            }
            file.extend((encoding == "ascii").then_some(b'\n'));
        }
    }
    file
}

/// Returns the PLY of trained splats. A record has a position, 3 and then 45 coefficients, an opacity, three scales and
/// a rotation.
pub fn splat_ply(records: &[[f64; 59]]) -> Vec<u8> {
    let numbered = |prefix: &'static str, count: usize| (0..count).map(move |number| format!("{prefix}_{number}"));
    let names = ["x", "y", "z"].map(String::from).into_iter().chain(numbered("f_dc", 3)).chain(numbered("f_rest", 45));
    let names = names.chain(["opacity".to_owned()]).chain(numbered("scale", 3)).chain(numbered("rot", 4));
    let declarations = format!(
        "element vertex {}\n{}",
        records.len(),
        String::from_iter(names.map(|name| format!("property float {name}\n")))
    );
    ply(PLY_ENCODINGS[1], &declarations, &Vec::from_iter(records.iter().map(|record| &record[..])))
}

/// Returns a binary STL. Each facet has its corners and its 16 bits of colour.
pub fn binary_stl(header: &[u8], facets: &[([[f32; 3]; 3], u16)]) -> Vec<u8> {
    let mut file = header.to_vec();
    file.resize(80, b' ');
    file.extend((facets.len() as u32).to_le_bytes());
    for (corners, color) in facets {
        file.extend([0.0; 3].iter().chain(corners.as_flattened()).flat_map(|value| value.to_le_bytes()));
        file.extend(color.to_le_bytes());
    }
    file
}

/// Returns one solid of an STL as text.
pub fn ascii_stl(name: &str, facets: &[[[f32; 3]; 3]]) -> String {
    let facet = |corners: &[[f32; 3]; 3]| {
        let vertices = corners.map(|[x, y, z]| format!("   vertex {x} {y} {z}\n")).concat();
        format!(" facet normal 0 0 0\n  outer loop\n{vertices}  endloop\n endfacet\n")
    };
    format!("solid {name}\n{}endsolid {name}\n", String::from_iter(facets.iter().map(facet)))
}

/// Compresses bytes with gzip.
///
/// # Panics
/// Panics if the encoder fails.
pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Returns an SPZ of one splat with harmonics of degree 1, before any gzip. Its position is (1, -2, 0.5), its opacity
/// 0.8, its scales 1, 1/e and 1/e², and it is turned about Z by 60 degrees.
pub fn spz(version: u8) -> Vec<u8> {
    let position = [1i32 << 12, -2 << 12, 1 << 11].map(|fixed| fixed.to_le_bytes()[..3].to_vec()).concat();
    let rotation = if version < 3 { vec![128, 128, 191] } else { (3 << 30 | 361u32).to_le_bytes().into() };
    let harmonics = vec![192, 128, 128, 128, 160, 128, 128, 128, 144];
    let arrays = [position, vec![204], vec![166, 128, 89], vec![160, 144, 128], rotation, harmonics];
    let header = [&b"NGSP"[..], &[version, 0, 0, 0, 1, 0, 0, 0, 1, 12, 0, 6]].concat();
    if version < 4 {
        return [header, arrays.concat()].concat();
    }
    // A Zstandard frame may hold its bytes as they are, in one last block.
    let frame = |bytes: &Vec<u8>| {
        [&[0x28, 0xb5, 0x2f, 0xfd, 0x20, bytes.len() as u8, (bytes.len() as u8) << 3 | 1, 0, 0], &bytes[..]].concat()
    };
    let table =
        arrays.iter().flat_map(|array| [frame(array).len(), array.len()]).flat_map(|size| (size as u64).to_le_bytes());
    [header, vec![32], vec![0; 15], table.collect(), arrays.iter().flat_map(frame).collect()].concat()
}
