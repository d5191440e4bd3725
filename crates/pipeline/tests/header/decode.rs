//! Decoding a header as TGX would. The decoder asserts every rule of the format.

use glam::{DVec2, DVec3, Vec3};

pub(crate) struct Header {
    pub(crate) text: String,
    pub(crate) meshlets: Vec<Meshlet>,
    pub(crate) materials: Vec<Material>,
    pub(crate) payload_size: usize,
    /// This is the largest rounding error of a position.
    pub(crate) rounding: f64,
}

pub(crate) struct Meshlet {
    pub(crate) centre: DVec3,
    pub(crate) radius: f64,
    pub(crate) direction: DVec3,
    pub(crate) cosine: f64,
    /// These are the numbers of positions, normals and UVs.
    pub(crate) counts: [usize; 3],
    pub(crate) material: usize,
    pub(crate) chains: usize,
    pub(crate) triangles: Vec<[Corner; 3]>,
}

/// A corner of a triangle. Attributes that the meshlet lacks are zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Corner {
    pub(crate) position: DVec3,
    pub(crate) normal: DVec3,
    pub(crate) uv: DVec2,
}

pub(crate) struct Material {
    pub(crate) texture: Option<Texture>,
    pub(crate) color: [f64; 3],
    /// These are the ambient, diffuse and specular strengths, and the exponent.
    pub(crate) phong: [f64; 4],
    /// These are the emissive colour, strength and texture, if the header has extras.
    pub(crate) emission: Option<([f64; 3], f64, Option<Texture>)>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Texture {
    pub(crate) size: [usize; 2],
    texels: Vec<u16>,
}

impl Texture {
    /// Returns the nearest texel, with wrapping, as values from 0 to 255.
    pub(crate) fn sample(&self, uv: DVec2) -> DVec3 {
        let [x, y] = [0, 1].map(|axis| (uv[axis] * self.size[axis] as f64).floor() as isize as usize % self.size[axis]);
        let texel = self.texels[y * self.size[0] + x];
        DVec3::from([texel >> 11, texel >> 5 & 63, texel & 31].map(f64::from)) / DVec3::new(31.0, 63.0, 31.0) * 255.0
    }
}

/// The tokens and the string literals of each C++ statement.
struct Source(Vec<Vec<String>>);

impl Source {
    fn new(text: &str) -> Self {
        let mut statements = vec![Vec::new()];
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
        for mut rest in text.lines().filter(|line| !line.starts_with('#')) {
            assert!(!rest.ends_with('\\') && !rest.contains(char::is_control), "{rest}");
            while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
                let length = match first {
                    '"' => rest.replace("\\\\", "..").replace("\\\"", "..")[1..].find('"').unwrap() + 2,
                    _ => rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()),
                };
                assert!(length > 0 || " {}[]()<>:,=&|;".contains(first), "{rest}");
                statements.last_mut().unwrap().extend((length > 0).then(|| rest[..length].to_owned()));
                statements.extend((first == ';').then(Vec::new));
                rest = &rest[length.max(1)..];
            }
        }
        Self(statements)
    }

    /// Returns the tokens after the first mention of a name, which is its definition.
    fn definition(&self, name: &str) -> &[String] {
        let after = |words: &'_ Vec<String>| words.iter().position(|word| word == name);
        self.0.iter().find_map(|words| Some(&words[after(words)? + 1..])).expect(name)
    }

    /// Returns the rows of an array, with `width` tokens in each.
    fn array(&self, name: &str, width: usize) -> Vec<&[String]> {
        let words = self.definition(name);
        assert_eq!((&*words[1], words.len() - 2), ("PROGMEM", number(&words[0]) as usize * width), "{name}");
        words[2..].chunks(width).collect()
    }

    fn texture(&self, name: &str) -> Option<Texture> {
        let words = (name != "nullptr").then(|| self.definition(name))?;
        let size = [1, 2].map(|i| number(&words[i]) as usize);
        let texels: Vec<u16> = self.array(&words[0], 1).iter().map(|row| number(&row[0]) as u16).collect();
        assert!(size.iter().all(|side| side.is_power_of_two()) && texels.len() == size[0] * size[1]);
        Some(Texture { size, texels })
    }
}

fn number(word: &str) -> f64 {
    match (word.strip_prefix("0x"), word.strip_suffix('f').filter(|digits| digits.contains(['.', 'e']))) {
        (Some(digits), _) => u32::from_str_radix(digits, 16).expect(word).into(),
        (_, Some(digits)) => digits.parse::<f32>().expect(word).into(),
        _ => word.parse::<i32>().expect(word).into(),
    }
}

fn numbers<const N: usize>(words: &[String]) -> [f64; N] {
    std::array::from_fn(|i| number(&words[i]))
}

impl Header {
    pub(crate) fn new(text: String, symbol: &str) -> Self {
        let source = Source::new(&text);
        let mesh = &source.definition(symbol)[1..];
        let [id, meshlet_count, material_count] = numbers(mesh);
        let sides = numbers::<6>(&mesh[6..]);
        assert!(id == 2162.0 && meshlet_count <= 65535.0 && material_count <= 256.0 && mesh.len() == 14);
        let [min, max] = [0, 1].map(|end| DVec3::new(sides[end], sides[2 + end], sides[4 + end]));
        let [low, high]: [Vec3; 2] = [min, max].map(|corner| corner.as_vec3());
        let centre = (0.5 * (low + high)).as_dvec3();
        let extent = f64::from((high - low).max_element());

        let extras = (mesh[13] != "nullptr").then(|| source.array(&mesh[13], 6));
        let material = |(i, row): (usize, &[String])| Material {
            texture: source.texture(&row[0]),
            color: numbers(&row[1..]),
            phong: numbers(&row[4..]),
            emission: extras.as_ref().map(|rows| (numbers(rows[i]), number(&rows[i][3]), source.texture(&rows[i][4]))),
        };
        let materials: Vec<Material> = source.array(&mesh[3], 8).into_iter().enumerate().map(material).collect();

        let words = source.array(&mesh[5], 1);
        let payload: Vec<u8> = words.iter().flat_map(|row| (number(&row[0]) as u32).to_le_bytes()).collect();
        let mut rest = &payload[..];
        let meshlet = |row: &[String]| {
            assert_eq!(number(&row[8]) as usize * 4, payload.len() - rest.len());
            Meshlet::new(numbers(row), centre, extent, &mut rest)
        };
        let meshlets: Vec<Meshlet> = source.array(&mesh[4], 13).into_iter().map(meshlet).collect();
        assert_eq!([meshlets.len(), materials.len(), rest.len()], [meshlet_count as usize, material_count as usize, 0]);
        for meshlet in &meshlets {
            assert!(materials[meshlet.material].texture.is_none() || meshlet.counts[2] > 0);
            for Corner { position, .. } in meshlet.triangles.as_flattened() {
                assert!(position.distance(meshlet.centre) <= meshlet.radius);
                assert!(position.cmpge(min).all() && position.cmple(max).all());
            }
        }
        Self { meshlets, materials, payload_size: payload.len(), rounding: extent / 32767.0, text }
    }

    pub(crate) fn triangles(&self) -> impl Iterator<Item = (&[Corner; 3], &Material)> {
        self.meshlets
            .iter()
            .flat_map(|meshlet| meshlet.triangles.iter().map(|corners| (corners, &self.materials[meshlet.material])))
    }
}

impl Meshlet {
    fn new(fields: [f64; 13], box_centre: DVec3, extent: f64, payload: &mut &[u8]) -> Self {
        let [.., radius, cosine, _, positions, normals, uvs, material] = fields;
        assert!(fields[..6].iter().chain([&cosine]).all(|field| field.abs() <= 32767.0) && radius <= 65535.0);
        assert!(positions <= 128.0 && normals <= 255.0 && uvs <= 255.0);
        let centre = box_centre + DVec3::from_slice(&fields) * extent / 65534.0;
        let radius = radius * extent / 65535.0;
        let counts = [positions, normals, uvs].map(|count| count as usize);
        let start = payload.len();

        let mut take = |count: usize| payload.split_off(..count).unwrap();
        let [positions, normals, uvs] = [counts[0] * 6, counts[1] * 6, counts[2] * 4].map(|size| -> Vec<f64> {
            take(size).as_chunks().0.iter().map(|&bytes| f64::from(i16::from_le_bytes(bytes)) / 32767.0).collect()
        });
        let mut triangles = Vec::new();
        let mut chains = 0;
        while let length @ 1.. = take(1)[0] {
            let mut element = || {
                let byte = usize::from(take(1)[0]);
                let uv = (counts[2] > 0).then(|| DVec2::from_slice(&uvs[usize::from(take(1)[0]) * 2..]) * 4.0);
                let normal = (counts[1] > 0).then(|| DVec3::from_slice(&normals[usize::from(take(1)[0]) * 3..]));
                let position = centre + DVec3::from_slice(&positions[byte % 128 * 3..]) * radius;
                (byte >= 128, Corner { position, normal: normal.unwrap_or_default(), uv: uv.unwrap_or_default() })
            };
            let first = [element(), element(), element()];
            assert!(first.iter().all(|(turns, _)| !turns));
            triangles.push(first.map(|(_, corner)| corner));
            for _ in 1..length {
                let [a, b, c] = triangles[triangles.len() - 1];
                let (turns, d) = element();
                triangles.push(if turns { [c, b, d] } else { [a, c, d] });
            }
            chains += 1;
        }
        let padding = (start - payload.len()).wrapping_neg() % 4;
        assert!(payload.split_off(..padding).unwrap().iter().all(|&byte| byte == 0));
        let direction = DVec3::from_slice(&fields[3..]) / 32767.0;
        let cosine = cosine / 32767.0;
        Self { centre, radius, direction, cosine, counts, material: material as usize, chains, triangles }
    }
}
