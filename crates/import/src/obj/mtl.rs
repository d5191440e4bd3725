//! The statements of one material in an MTL file.

use glam::Vec2;
use gltfpack_document::Warnings;

use super::words::{Numbers, numbers, split_keyword};
use crate::material::{Channel, Map, Maps};
use crate::text::{excerpt, is_padding, without_comment};

/// These map options take a word. All others take numbers.
const WORD_OPTIONS: [&str; 7] = ["-blendu", "-blendv", "-cc", "-clamp", "-imfchan", "-type", "-colorspace"];
/// These statements are hints for obsolete renderers.
const WITHOUT_EFFECT: [&str; 3] = ["sharpness", "map_aat", "km"];

/// A definition is a material as its library states it.
#[derive(Clone, Default)]
pub(super) struct Definition {
    pub(super) ambient: Option<[f64; 3]>,
    pub(super) diffuse: Option<[f64; 3]>,
    pub(super) specular: Option<[f64; 3]>,
    pub(super) emission: Option<[f64; 3]>,
    pub(super) transmission_filter: Option<[f64; 3]>,
    pub(super) specular_exponent: Option<f64>,
    pub(super) ior: Option<f64>,
    pub(super) dissolve: Option<f64>,
    pub(super) transparency: Option<f64>,
    pub(super) illumination: Option<f64>,
    pub(super) roughness: Option<f64>,
    pub(super) metallic: Option<f64>,
    pub(super) sheen: Option<f64>,
    pub(super) clearcoat: Option<f64>,
    pub(super) clearcoat_roughness: Option<f64>,
    pub(super) anisotropy: Option<f64>,
    pub(super) anisotropy_rotation: Option<f64>,
    pub(super) maps: Maps,
    pub(super) specular_exponent_map: Option<Map>,
    pub(super) reflection_map: Option<Map>,
    /// These are the keywords of statements that affect appearance, but have no glTF equivalent.
    pub(super) unused: Vec<String>,
}

/// This identifies a line of a library.
#[derive(Clone)]
pub(super) struct Location {
    pub(super) library: String,
    pub(super) line: usize,
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, line {}", self.library, self.line)
    }
}

/// A field receives the arguments of a statement.
enum Field<'a> {
    Color(&'a mut Option<[f64; 3]>),
    Number(&'a mut Option<f64>),
    Map(&'a mut Option<Map>),
}

impl Definition {
    fn field(&mut self, keyword: &str) -> Option<Field<'_>> {
        Some(match keyword {
            "ka" => Field::Color(&mut self.ambient),
            "kd" => Field::Color(&mut self.diffuse),
            "ks" => Field::Color(&mut self.specular),
            "ke" => Field::Color(&mut self.emission),
            "tf" | "kt" => Field::Color(&mut self.transmission_filter),
            "ns" => Field::Number(&mut self.specular_exponent),
            "ni" => Field::Number(&mut self.ior),
            "d" => Field::Number(&mut self.dissolve),
            "tr" => Field::Number(&mut self.transparency),
            "illum" => Field::Number(&mut self.illumination),
            "pr" => Field::Number(&mut self.roughness),
            "pm" => Field::Number(&mut self.metallic),
            "ps" => Field::Number(&mut self.sheen),
            "pc" => Field::Number(&mut self.clearcoat),
            "pcr" => Field::Number(&mut self.clearcoat_roughness),
            "aniso" => Field::Number(&mut self.anisotropy),
            "anisor" => Field::Number(&mut self.anisotropy_rotation),
            "map_kd" => Field::Map(&mut self.maps.base_color),
            "map_d" => Field::Map(&mut self.maps.opacity),
            "map_ks" => Field::Map(&mut self.maps.specular),
            "map_ns" => Field::Map(&mut self.specular_exponent_map),
            "map_ke" => Field::Map(&mut self.maps.emission),
            "map_pr" => Field::Map(&mut self.maps.roughness),
            "map_pm" => Field::Map(&mut self.maps.metallic),
            "refl" | "map_refl" => Field::Map(&mut self.reflection_map),
            "map_ps" => Field::Map(&mut self.maps.sheen),
            "norm" | "map_norm" | "map_kn" => Field::Map(&mut self.maps.normal),
            "bump" | "map_bump" => Field::Map(&mut self.maps.bump),
            _ => return None,
        })
    }

    /// Applies one statement. Only a decimal comma is an error.
    pub(super) fn apply(
        &mut self,
        keyword: &str,
        arguments: &str,
        place: &Location,
        warnings: &mut Warnings,
    ) -> Result<(), String> {
        let lowercase = keyword.to_ascii_lowercase();
        let stray = match self.field(&lowercase) {
            Some(Field::Color(color)) => {
                let Numbers { values, count, stray } = numbers(arguments)?;
                // One number is a grey.
                let rgb = if count < 3 { [values[0]; 3] } else { values };
                *color = Some(rgb).filter(|rgb| count > 0 && rgb.iter().all(|value| value.is_finite())).or(*color);
                stray
            }
            Some(Field::Number(number)) => {
                let Numbers { values: [value], count, stray } = numbers(arguments.trim_start_matches("-halo"))?;
                *number = Some(value).filter(|value| count > 0 && value.is_finite()).or(*number);
                stray
            }
            // A reflection map with a `-type` is an environment map, and says nothing about the surface.
            Some(Field::Map(map)) if !(lowercase.ends_with("refl") && arguments.contains("-type ")) => {
                *map = parse_map(arguments, place).or(map.take());
                None
            }
            _ if is_padding(keyword) => None,
            _ if keyword.starts_with('#') || WITHOUT_EFFECT.contains(&lowercase.as_str()) => None,
            _ if lowercase.starts_with("map_") || matches!(lowercase.as_str(), "disp" | "decal" | "refl") => {
                self.unused.extend((!arguments.is_empty()).then(|| excerpt(keyword)));
                None
            }
            _ => {
                warnings
                    .add("obj-statement", format_args!("{place}: {:?} is not supported; skipped", excerpt(keyword)));
                None
            }
        };
        if let Some(word) = stray {
            warnings.add("stray-text", format_args!("{place}: the stray text in {:?} was ignored", excerpt(word)));
        }
        Ok(())
    }
}

/// Options come first, and all that follows them is the file's name, spaces included.
fn parse_map(arguments: &str, place: &Location) -> Option<Map> {
    let mut map = Map::new("", place.to_string());
    map.folder = place.library[..place.library.rfind('/').map_or(0, |slash| slash + 1)].to_owned();
    let rest = read_options(&mut map, arguments);
    // Maya writes `-bm` after the name.
    let (path, options) = rest.split_at(rest.find(" -bm ").unwrap_or(rest.len()));
    read_options(&mut map, options);
    map.path = path.trim_ascii_end().to_owned();
    (!without_comment(path).is_empty()).then_some(map)
}

/// Returns the text after the options.
fn read_options<'a>(map: &mut Map, mut rest: &'a str) -> &'a str {
    while let (option, after) = split_keyword(rest)
        && option.starts_with('-')
        && !after.is_empty()
    {
        let max_values = match option {
            "-s" | "-o" | "-t" => 3,
            "-mm" => 2,
            _ => 1,
        };
        let mut values = Vec::new();
        rest = after;
        while let (word, after) = split_keyword(rest)
            && values.len() < max_values
            && (WORD_OPTIONS.contains(&option) || word.parse::<f32>().is_ok_and(f32::is_finite))
        {
            values.push(word);
            rest = after;
        }
        let number = |at: usize, default: f32| values.get(at).and_then(|word| word.parse().ok()).unwrap_or(default);
        match option {
            "-s" => map.transform.scale = Vec2::new(number(0, 1.0), number(1, 1.0)),
            "-o" => map.transform.offset = Vec2::new(number(0, 0.0), number(1, 0.0)),
            "-bm" => map.strength = number(0, 1.0),
            "-clamp" => map.clamps = [values == ["on"]; 2],
            "-imfchan" => map.channel = values.first().and_then(|word| channel(word)),
            _ => {}
        }
    }
    rest
}

/// Returns the channel that the argument of `-imfchan` names.
fn channel(word: &str) -> Option<Channel> {
    match word {
        "r" => Some(Channel::Red),
        "g" => Some(Channel::Green),
        "b" => Some(Channel::Blue),
        "m" => Some(Channel::Alpha),
        "l" => Some(Channel::Luminance),
        _ => None,
    }
}
