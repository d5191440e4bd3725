//! MTL libraries.
//!
//! No standard maps MTL to glTF. As in gltfpack, a material is a rough dielectric whose colour is `map_Kd`, or else `Kd`.

use encoding_rs::{Encoding, UTF_8};
use foldhash::{HashMap, HashSet};
use glam::Vec2;
use serde_json::json;

use super::text::{join_continued_lines, lines, numbers, split_keyword};
use crate::read::{Limits, Resolver, Source, container, encoding, images};
use crate::{Document, Error, Id, Image, ImageData, Material, Meta, Result, Sampler, Texture, Warnings, number};

/// The illumination models that let light through.
const SEE_THROUGH: [f64; 4] = [4.0, 6.0, 7.0, 9.0];
/// The options of a map that take a word. All others take numbers.
const WORD_OPTIONS: [&str; 7] = ["-blendu", "-blendv", "-cc", "-clamp", "-imfchan", "-type", "-colorspace"];
/// In bytes. Of a longer path, not every end is tried.
const LONGEST_END: usize = 260;

/// A material, and what it does to the UVs of its faces.
#[derive(Clone, Copy)]
pub(super) struct Surface {
    pub(super) material: Option<Id<Material>>,
    pub(super) is_textured: bool,
    pub(super) scale: Vec2,
    pub(super) offset: Vec2,
}

#[derive(Clone, Default)]
struct Definition {
    diffuse: Option<[f64; 3]>,
    dissolve: Option<f64>,
    transparency: f64,
    illumination: f64,
    diffuse_map: Option<Map>,
    dissolve_map: Option<Map>,
    /// Statements that would change the look, but that the mapping has no place for.
    unused: Vec<String>,
}

#[derive(Clone)]
struct Map {
    path: String,
    scale: Vec2,
    offset: Vec2,
    clamps: bool,
    /// The path of the library and the line there.
    place: (String, usize),
}

pub(super) struct Library<'a> {
    resolver: &'a dyn Resolver,
    /// That of the OBJ, if it has more than ASCII to tell by. It overrules a guess at an old one for a library.
    encoding: Option<&'static Encoding>,
    converted: images::PixelCount,
    is_complete: bool,
    loaded: HashSet<String>,
    definitions: HashMap<String, Definition>,
    surfaces: HashMap<String, Surface>,
    images: HashMap<(String, String), Id<Image>>,
    /// The files that have been read, with their images. Any number of paths may lead to one.
    files: HashMap<FileKey, (Source, Option<Id<Image>>)>,
}

/// As [`Source::file`] gives it.
type FileKey = (usize, u64);

impl<'a> Library<'a> {
    pub(super) fn new(resolver: &'a dyn Resolver, encoding: &'static Encoding, limits: Limits) -> Self {
        let converted = images::PixelCount::new(limits);
        let (loaded, definitions, surfaces, images, files) = Default::default();
        let encoding = Some(encoding).filter(|encoding| encoding.output_encoding() != UTF_8);
        Self { resolver, encoding, converted, is_complete: true, loaded, definitions, surfaces, images, files }
    }

    /// `names` is one name, which may have spaces, or several.
    pub(super) fn load(&mut self, names: &str, warnings: &mut Warnings) -> Result<()> {
        if !self.loaded.insert(names.to_owned()) {
            return Ok(());
        }
        let open = |name: &str| {
            find(self.resolver, "", name)
                .map_err(|error| format!("cannot read {name:?}: {error}{}", encoding_hint(name)))
        };
        let are_several = names.split_ascii_whitespace().all(|name| name.to_ascii_lowercase().ends_with(".mtl"));
        let found: Vec<_> = match open(names) {
            Err(_) if are_several => names.split_ascii_whitespace().map(open).collect(),
            whole => vec![whole],
        };
        for library in found {
            match library {
                Ok((_, source)) if self.files.contains_key(&source.file()) => {}
                Ok((path, source)) => {
                    let bytes = source.read_shared().map_err(|error| Error::at(&path, error))?;
                    let own = encoding::guess(&bytes);
                    self.parse(&path, &self.encoding.filter(|_| own != UTF_8).unwrap_or(own).decode(&bytes).0)?;
                    self.files.insert(source.file(), (source, None));
                }
                Err(problem) => {
                    self.is_complete = false;
                    warnings.add("missing-material", format_args!("{problem}; its materials are white"));
                }
            }
        }
        Ok(())
    }

    fn parse(&mut self, path: &str, text: &str) -> Result<()> {
        let mut current = &mut Definition::default();
        for (line, (keyword, arguments)) in (1..).zip(lines(&join_continued_lines(text)).map(split_keyword)) {
            if keyword == "newmtl" {
                if is_garbled(arguments) && self.definitions.contains_key(arguments) {
                    let problem = format!("this name cannot be told from an earlier one{}", encoding_hint(arguments));
                    return Err(Error::at(format!("{path}, line {line}"), problem));
                }
                current = self.definitions.entry(arguments.to_owned()).insert_entry(Definition::default()).into_mut();
            } else {
                let outcome = current.apply(keyword, arguments, (path, line));
                outcome.map_err(|problem| Error::at(format!("{path}, line {line}"), problem))?;
            }
        }
        Ok(())
    }

    /// The material with a name, which is added to the document on its first use.
    pub(super) fn surface(&mut self, name: &str, document: &mut Document, warnings: &mut Warnings) -> Result<Surface> {
        let mut surface = Surface { material: None, is_textured: false, scale: Vec2::ONE, offset: Vec2::ZERO };
        if let Some(known) = self.surfaces.get(name).copied().or(name.is_empty().then_some(surface)) {
            return Ok(known);
        }
        if self.is_complete && !self.definitions.contains_key(name) {
            warnings.add("missing-material", format_args!("no library has the material {name:?}; it is white"));
        }
        let definition = self.definitions.remove(name).unwrap_or_default();
        let mut fields = definition.fields();
        if let Some(map) = &definition.diffuse_map {
            let texture = self.texture(map, document);
            fields["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": texture.index() });
            surface = Surface { is_textured: true, scale: map.scale, offset: map.offset, ..surface };
        }
        let [diffuse, dissolve] = [definition.diffuse_map, definition.dissolve_map].map(|map| map.map(|map| map.path));
        let mut unused = definition.unused;
        unused.extend((dissolve.is_some() && dissolve != diffuse).then(|| "map_d".to_owned()));
        if !unused.is_empty() {
            warnings.add("mtl-unused", format_args!("material {name:?}: {} not converted", unused.join(", ")));
        }
        let (fields, meta) = (object(fields), Meta { name: Some(name.to_owned()), ..Meta::default() });
        surface.material = Some(document.materials.add(Material { fields, meta }));
        self.surfaces.insert(name.to_owned(), surface);
        Ok(surface)
    }

    fn texture(&mut self, map: &Map, document: &mut Document) -> Id<Texture> {
        let (library, line) = &map.place;
        let key = (library.clone(), map.path.clone());
        if !self.images.contains_key(&key) {
            let folder = &library[..library.rfind('/').map_or(0, |slash| slash + 1)];
            let image = self.image(folder, &map.path, document).unwrap_or_else(|error| {
                let problem =
                    format!("{library}, line {line}: cannot read {:?}: {error}{}", map.path, encoding_hint(&map.path));
                let uri = crate::write::escape(&format!("{folder}{}", map.path));
                document.images.add(Image::new(ImageData::Unreadable { uri, problem }))
            });
            self.images.insert(key.clone(), image);
        }
        let clamping = || Sampler {
            fields: object(json!({ "wrapS": Sampler::CLAMP_TO_EDGE, "wrapT": Sampler::CLAMP_TO_EDGE })),
            ..Sampler::default()
        };
        let sampler = map.clamps.then(|| document.samplers.add(clamping()));
        document.textures.add(Texture { source: Some(self.images[&key]), sampler, ..Texture::default() })
    }

    fn image(&mut self, folder: &str, name: &str, document: &mut Document) -> Result<Id<Image>> {
        let (path, source) = find(self.resolver, folder, name).map_err(Error::new)?;
        if let Some(&(_, Some(known))) = self.files.get(&source.file()) {
            return Ok(known);
        }
        let data = ImageData::Bytes(source.read_shared().map_err(Error::new)?);
        let mut image = Image { path: Some(path), is_on_disk: true, ..Image::new(data) };
        if image.format().is_none() {
            self.converted.admit(&image, name)?;
            images::convert_to_png(&mut image).map_err(Error::new)?;
        }
        let id = document.images.add(image);
        self.files.insert(source.file(), (source, Some(id)));
        Ok(id)
    }
}

pub(super) fn is_garbled(name: &str) -> bool {
    name.contains(char::REPLACEMENT_CHARACTER)
}

fn encoding_hint(name: &str) -> &'static str {
    if is_garbled(name) { "; the name is in no known encoding, so save the OBJ and its MTL as UTF-8" } else { "" }
}

fn object(json: serde_json::Value) -> crate::JsonMap {
    json.as_object().cloned().unwrap_or_default()
}

/// Exporters write paths of the machine that they ran on, so ever shorter ends of the path are tried beside the model.
fn find(resolver: &dyn Resolver, folder: &str, written: &str) -> std::io::Result<(String, Source)> {
    let path = written.trim_matches('"').replace('\\', "/");
    let ends = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
    let ends = ends.filter(|end| !end.starts_with('/') && end.len() <= LONGEST_END);
    let open = |path: String| container::open_named(resolver, &path).map(|source| (path, source));
    let whole = open(if path.starts_with('/') { path.clone() } else { format!("{folder}{path}") });
    whole.or_else(|error| ends.filter_map(|end| open(format!("{folder}{end}")).ok()).next().ok_or(error))
}

impl Definition {
    fn apply(&mut self, keyword: &str, arguments: &str, (path, line): (&str, usize)) -> Result<(), String> {
        let single = |arguments: &str| numbers::<1>(arguments, 1).map(|([value], _)| value);
        let map = || Map::parse(arguments, (path.to_owned(), line));
        match keyword.to_ascii_lowercase().as_str() {
            _ if arguments.is_empty() => {}
            "kd" if arguments.starts_with(char::is_alphabetic) => self.unused.push(keyword.to_owned()),
            // One number is a grey.
            "kd" => {
                self.diffuse =
                    Some(numbers(arguments, 1).map(|(rgb, count)| if count < 3 { [rgb[0]; 3] } else { rgb })?)
            }
            "d" => self.dissolve = Some(single(arguments.trim_start_matches("-halo"))?),
            "tr" => self.transparency = single(arguments)?,
            "illum" => self.illumination = single(arguments)?,
            "map_kd" => self.diffuse_map = map(),
            "map_d" => self.dissolve_map = map(),
            "ks" | "ke" | "pm" | "pc" | "ps"
                if numbers::<3>(arguments, 1).is_ok_and(|(values, _)| values == [0.0; 3]) => {}
            "ks" | "ke" | "pm" | "pc" | "ps" | "pr" | "bump" | "norm" | "disp" | "decal" | "refl" => {
                self.unused.push(keyword.to_owned())
            }
            other if other.starts_with("map_") => self.unused.push(keyword.to_owned()),
            _ => {}
        }
        Ok(())
    }

    fn fields(&self) -> serde_json::Value {
        let unit = |value: f64| if value.is_nan() { 1.0 } else { value.clamp(0.0, 1.0) };
        let [red, green, blue] = self.diffuse.filter(|_| self.diffuse_map.is_none()).unwrap_or([1.0; 3]);
        // MeshLab writes `Tr 1` for opaque.
        let opacity = self.dissolve.unwrap_or(1.0 - self.transparency % 1.0);
        // Some exporters write `d 0` beside a map that is to replace it.
        let color =
            [red, green, blue, if self.dissolve_map.is_some() && opacity == 0.0 { 1.0 } else { opacity }].map(unit);
        let mut fields =
            json!({ "pbrMetallicRoughness": { "baseColorFactor": color.map(number), "metallicFactor": 0 } });
        if self.dissolve_map.is_some() || color[3] < 1.0 {
            fields["alphaMode"] = "BLEND".into();
        } else if self.diffuse_map.is_some() && SEE_THROUGH.contains(&self.illumination) {
            fields["alphaMode"] = "MASK".into();
        }
        fields
    }
}

impl Map {
    /// Options come first, and all that follows them is the file's name, spaces included.
    fn parse(mut rest: &str, place: (String, usize)) -> Option<Self> {
        let mut map = Self { path: String::new(), scale: Vec2::ONE, offset: Vec2::ZERO, clamps: false, place };
        while let (option, after) = split_keyword(rest)
            && option.starts_with('-')
            && !after.is_empty()
        {
            let (mut values, most) =
                (Vec::new(), if matches!(option, "-s" | "-o" | "-t") { 3 } else { 1 + usize::from(option == "-mm") });
            rest = after;
            while let (word, after) = split_keyword(rest)
                && values.len() < most
                && (WORD_OPTIONS.contains(&option) || word.parse::<f32>().is_ok_and(f32::is_finite))
            {
                values.push(word);
                rest = after;
            }
            let vector = |default: f32| {
                Vec2::from([0, 1].map(|axis| values.get(axis).and_then(|word| word.parse().ok()).unwrap_or(default)))
            };
            match option {
                "-s" => map.scale = vector(1.0),
                "-o" => map.offset = vector(0.0),
                "-clamp" => map.clamps = values == ["on"],
                _ => {}
            }
        }
        // `#` is common in names, but not after a space and before another.
        let path = rest.split(" # ").next().unwrap_or_default().trim_ascii_end();
        (!path.is_empty()).then(|| Self { path: path.to_owned(), ..map })
    }
}
