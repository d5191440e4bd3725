//! From the materials of an MTL to those of glTF.
//!
//! No standard maps one to the other. This follows what Blender's importer makes of each statement, so a map replaces
//! the factor of the same name. `docs/inputs.md` lists the mapping, and where it departs from Blender.

use std::f64::consts::TAU;

use foldhash::HashMap;
use gltfpack_document::extensions::{EMISSIVE_STRENGTH, TEXTURE_TRANSFORM};
use gltfpack_document::{
    Document, Id, JsonMap, Limits, Material, Meta, Resolver, Result, Sampler, Texture, Warnings, number,
    shortest_single,
};
use serde_json::{Value, json};

use super::libraries::Libraries;
use super::maps::{Images, LoadedMap, MapImage, Part};
use super::mtl::{Definition, MapTransform};
use super::pixels::Channel;

/// This illumination model has specular highlights only.
const HIGHLIGHT: f64 = 2.0;
/// These illumination models are transparent.
const TRANSPARENT: [f64; 4] = [4.0, 6.0, 7.0, 9.0];
/// These illumination models reflect the environment.
const REFLECTIVE: [f64; 6] = [3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
/// This `Ns` means a roughness of zero.
const MAX_EXPONENT: f64 = 1000.0;
/// This `Ks` means the reflectance that the index of refraction gives.
const NEUTRAL_SPECULAR: f64 = 0.5;
/// This is the weight of a clear coat whose `Pc` is 1, as in Disney's BRDF.
const CLEARCOAT_WEIGHT: f64 = 0.25;
/// MTL has no statement for sheen roughness, so this is Blender's default.
const SHEEN_ROUGHNESS: f64 = 0.5;
const DEFAULT_IOR: f64 = 1.5;
/// On an opaque surface, an index this near the default changes the reflectance by about 0.01 at most.
const IOR_TOLERANCE: f64 = 0.075;

/// This is a glTF material, with the transform that must be applied to the UVs of its faces.
#[derive(Clone, Copy)]
pub(super) struct ConvertedMaterial {
    pub(super) material: Id<Material>,
    pub(super) is_textured: bool,
    pub(super) transform: MapTransform,
}

/// This converts the materials that an OBJ uses.
pub(super) struct Materials<'a> {
    libraries: Libraries<'a>,
    images: Images<'a>,
    by_name: HashMap<String, ConvertedMaterial>,
}

/// These are the textures of a material, named after glTF's slots.
struct Textures<'m> {
    base_color: Option<MapImage<'m>>,
    metallic_roughness: Option<MapImage<'m>>,
    normal: Option<MapImage<'m>>,
    emissive: Option<MapImage<'m>>,
    specular: Option<MapImage<'m>>,
    sheen: Option<MapImage<'m>>,
    has_diffuse: bool,
    has_opacity: bool,
    has_roughness: bool,
    has_metallic: bool,
}

impl<'a> Materials<'a> {
    pub(super) fn new(libraries: Libraries<'a>, resolver: &'a dyn Resolver, limits: Limits) -> Self {
        Self { libraries, images: Images::new(resolver, limits), by_name: HashMap::default() }
    }

    /// Iterates over the names of the materials that have been used, in no particular order.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// Returns the material that a `usemtl` names, and adds it to the document on its first use. Faces without one get
    /// a white dielectric, since glTF's default material is a metal.
    pub(super) fn convert(
        &mut self,
        written: &str,
        document: &mut Document,
        warnings: &mut Warnings,
    ) -> Result<ConvertedMaterial> {
        if let Some(&known) = self.by_name.get(written) {
            return Ok(known);
        }
        let (name, found) = self.libraries.resolve(written, warnings);
        if let Some(&known) = self.by_name.get(name) {
            return Ok(known);
        }
        if found.is_none() && self.libraries.is_complete && !name.is_empty() {
            warnings.add("missing-material", format_args!("no library has the material {name:?}; it is white"));
        }
        let white = Definition::default();
        let definition = found.unwrap_or(&white);
        let textures = Textures::load(definition, &mut self.images, document, warnings)?;
        let unused = definition.unconverted(&textures);
        if !unused.is_empty() {
            warnings.add("mtl-unused", format_args!("material {name:?}: {} not converted", unused.join(", ")));
        }

        // A transform that all textures share goes into the UVs, which needs no extension.
        let first = textures.all().next().map(|texture| texture.map.transform);
        let shared = first.filter(|&first| textures.all().all(|texture| texture.map.transform == first));
        let mut fields = definition.to_json(&textures, |texture| texture_info(texture, shared.is_none(), document));
        let meta = Meta { name: (!name.is_empty()).then(|| name.to_owned()), ..Meta::take_from(&mut fields) };
        let converted = ConvertedMaterial {
            material: document.materials.add(Material { fields, meta }),
            is_textured: first.is_some(),
            transform: shared.unwrap_or(MapTransform::IDENTITY),
        };
        self.by_name.insert(name.to_owned(), converted);
        Ok(converted)
    }
}

fn texture_info(MapImage { image, map }: MapImage, with_transform: bool, document: &mut Document) -> Value {
    let clamping = || Sampler {
        fields: object(json!({ "wrapS": Sampler::CLAMP_TO_EDGE, "wrapT": Sampler::CLAMP_TO_EDGE })),
        ..Sampler::default()
    };
    let sampler = map.clamps.then(|| document.samplers.add(clamping()));
    let texture = document.textures.add(Texture { source: Some(image), sampler, ..Texture::default() });
    let mut info = json!({ "index": texture.index() });
    if with_transform && map.transform != MapTransform::IDENTITY {
        let MapTransform { scale, offset } = map.transform.flipped();
        let [scale, offset] = [scale, offset].map(|vector| vector.to_array().map(|value| float(value.into())));
        info["extensions"][TEXTURE_TRANSFORM] = json!({ "offset": offset, "scale": scale });
        document.required.insert(TEXTURE_TRANSFORM.to_owned());
    }
    info
}

impl<'m> Textures<'m> {
    fn load(
        definition: &'m Definition,
        images: &mut Images,
        document: &mut Document,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let maps = &definition.maps;
        let diffuse = maps.diffuse.as_ref().map(|map| images.load_essential(map, warnings)).transpose()?;
        let dissolve = images.load(maps.dissolve.as_ref(), warnings)?;
        let with_opacity = match (diffuse, dissolve) {
            (_, None) => None,
            (Some(diffuse), Some(dissolve)) if is_own_alpha(diffuse, dissolve) => Some(images.plain(diffuse, document)),
            (_, Some(dissolve)) => {
                images.packed(&base_color_parts(diffuse, dissolve), diffuse.is_none(), document, warnings)?
            }
        };

        // Without its PBR extension, Blender writes roughness as `map_Ns` and metalness as `map_refl`.
        let roughness = images.load(maps.roughness.as_ref().or(maps.specular_exponent.as_ref()), warnings)?;
        let metallic = images.load(maps.metallic.as_ref().or(maps.reflection.as_ref()), warnings)?;
        let parts = metallic_roughness_parts(roughness, metallic);
        // A channel without a map still multiplies its factor, so it must be 255 unless that factor is 0.
        let fills_rest = roughness.is_none() || metallic.is_none() && definition.metallic_factor() > 0.0;
        let metallic_roughness = images.packed(&parts, fills_rest, document, warnings)?;

        let normal = match images.load(maps.normal.as_ref(), warnings)? {
            Some(normal) => Some(images.plain(normal, document)),
            None => images.load(maps.bump.as_ref(), warnings)?.map(|bump| images.bump(bump, document)).transpose()?,
        };
        let base_color = with_opacity.or_else(|| Some(images.plain(diffuse?, document)));
        let mut plain = |map: &'m Option<_>| -> Result<_> {
            Ok(images.load(map.as_ref(), warnings)?.map(|loaded| images.plain(loaded, document)))
        };
        Ok(Self {
            base_color,
            metallic_roughness,
            normal,
            emissive: plain(&maps.emission)?,
            specular: plain(&maps.specular)?,
            sheen: plain(&maps.sheen)?,
            has_diffuse: diffuse.is_some(),
            has_opacity: with_opacity.is_some(),
            has_roughness: roughness.and(metallic_roughness).is_some(),
            has_metallic: metallic.and(metallic_roughness).is_some(),
        })
    }

    fn all(&self) -> impl Iterator<Item = MapImage<'m>> {
        [self.base_color, self.metallic_roughness, self.normal, self.emissive, self.specular, self.sheen]
            .into_iter()
            .flatten()
    }
}

/// Returns whether `map_d` only selects the alpha channel of `map_Kd`.
fn is_own_alpha(diffuse: LoadedMap, dissolve: LoadedMap) -> bool {
    diffuse.file == dissolve.file
        && diffuse.map.transform == dissolve.map.transform
        && dissolve.map.channel.is_none_or(|channel| channel == Channel::Alpha)
}

/// glTF has the opacity in the alpha of the base colour.
fn base_color_parts<'m>(diffuse: Option<LoadedMap<'m>>, dissolve: LoadedMap<'m>) -> Vec<Part<'m>> {
    let is_same_file = diffuse.is_some_and(|diffuse| diffuse.file == dissolve.file);
    let opacity = dissolve.map.channel.unwrap_or(if is_same_file { Channel::Alpha } else { Channel::Opacity });
    let color = diffuse.map(|diffuse| (diffuse, [Some(Channel::Red), Some(Channel::Green), Some(Channel::Blue), None]));
    color.into_iter().chain([(dissolve, [None, None, None, Some(opacity)])]).collect()
}

/// glTF stores roughness in green and metalness in blue. A file that is named for both is assumed to be packed already.
fn metallic_roughness_parts<'m>(roughness: Option<LoadedMap<'m>>, metallic: Option<LoadedMap<'m>>) -> Vec<Part<'m>> {
    let is_same_file = roughness.zip(metallic).is_some_and(|(roughness, metallic)| roughness.file == metallic.file);
    let channel = |loaded: LoadedMap, own: Channel| {
        loaded.map.channel.or(Some(if is_same_file { own } else { Channel::Luminance }))
    };
    let roughness = roughness.map(|loaded| (loaded, [None, channel(loaded, Channel::Green), None, None]));
    let metallic = metallic.map(|loaded| (loaded, [None, None, channel(loaded, Channel::Blue), None]));
    roughness.into_iter().chain(metallic).collect()
}

impl Definition {
    /// Returns the glTF material. `info` adds a texture to the document, and returns its texture info.
    fn to_json(&self, textures: &Textures, mut info: impl FnMut(MapImage) -> Value) -> JsonMap {
        let [red, green, blue] = self.diffuse.filter(|_| !textures.has_diffuse).unwrap_or([1.0; 3]);
        let opacity = if textures.has_opacity { 1.0 } else { self.opacity() };
        let color = [red, green, blue, opacity].map(unit);
        let mut material = json!({});
        let pbr = &mut material["pbrMetallicRoughness"];
        pbr["baseColorFactor"] = color.into();
        pbr["metallicFactor"] = unit(if textures.has_metallic { 1.0 } else { self.metallic_factor() });
        if !textures.has_roughness && self.roughness_factor() < 1.0 {
            pbr["roughnessFactor"] = unit(self.roughness_factor());
        }
        if let Some(texture) = textures.base_color {
            pbr["baseColorTexture"] = info(texture);
        }
        if let Some(texture) = textures.metallic_roughness {
            pbr["metallicRoughnessTexture"] = info(texture);
        }
        if textures.has_opacity || opacity < 1.0 {
            material["alphaMode"] = "BLEND".into();
        } else if textures.has_diffuse && self.has_model(&TRANSPARENT) {
            material["alphaMode"] = "MASK".into();
        }
        if let Some(texture) = textures.normal {
            material["normalTexture"] = info(texture);
            if texture.map.strength != 1.0 {
                material["normalTexture"]["scale"] = float(texture.map.strength.into());
            }
        }
        self.add_emission(&mut material, textures.emissive.map(&mut info));
        self.add_specular(&mut material, textures.specular.map(&mut info));
        self.add_layers(&mut material, textures.sheen.map(&mut info));
        object(material)
    }

    fn add_emission(&self, material: &mut Value, texture: Option<Value>) {
        let color = if texture.is_some() { [1.0; 3] } else { self.emission.unwrap_or_default() };
        let peak = color.into_iter().fold(0.0, f64::max);
        if peak > 0.0 {
            material["emissiveFactor"] = color.map(|value| unit(value / peak.max(1.0))).into();
        }
        if peak > 1.0 {
            material["extensions"][EMISSIVE_STRENGTH]["emissiveStrength"] = float(peak);
        }
        if let Some(texture) = texture {
            material["emissiveTexture"] = texture;
        }
    }

    /// `Ks` scales the reflectance that `Ni` gives. Only the colour factor of glTF can raise it.
    fn add_specular(&self, material: &mut Value, texture: Option<Value>) {
        let level = if texture.is_some() { 1.0 } else { self.specular.map_or(NEUTRAL_SPECULAR, mean) };
        let factor = level.clamp(0.0, 1.0) / NEUTRAL_SPECULAR;
        if factor != 1.0 {
            let specular = &mut material["extensions"]["KHR_materials_specular"];
            match factor < 1.0 {
                true => specular["specularFactor"] = unit(factor),
                false => specular["specularColorFactor"] = vec![float(factor); 3].into(),
            }
            if let Some(texture) = texture {
                specular["specularColorTexture"] = texture;
            }
        }
        let tolerance = if self.transmission() > 0.0 { 0.0 } else { IOR_TOLERANCE };
        if let Some(ior) = self.ior.filter(|&ior| ior >= 1.0 && (ior - DEFAULT_IOR).abs() > tolerance) {
            material["extensions"]["KHR_materials_ior"]["ior"] = float(ior);
        }
    }

    /// Adds transmission, sheen, a clear coat and anisotropy.
    fn add_layers(&self, material: &mut Value, sheen_texture: Option<Value>) {
        if self.transmission() > 0.0 {
            material["extensions"]["KHR_materials_transmission"]["transmissionFactor"] = unit(self.transmission());
        }
        if let Some(weight) = if sheen_texture.is_some() { Some(1.0) } else { positive(self.sheen) } {
            let sheen = &mut material["extensions"]["KHR_materials_sheen"];
            *sheen = json!({ "sheenColorFactor": vec![unit(weight); 3], "sheenRoughnessFactor": SHEEN_ROUGHNESS });
            if let Some(texture) = sheen_texture {
                sheen["sheenColorTexture"] = texture;
            }
        }
        if let Some(thickness) = positive(self.clearcoat) {
            material["extensions"]["KHR_materials_clearcoat"] = json!({
                "clearcoatFactor": unit(thickness * CLEARCOAT_WEIGHT),
                "clearcoatRoughnessFactor": unit(self.clearcoat_roughness.unwrap_or(0.0)),
            });
        }
        // An OBJ has no tangents, and viewers derive them only for a material with a normal map.
        if let Some(strength) = positive(self.anisotropy).filter(|_| material.get("normalTexture").is_some()) {
            material["extensions"]["KHR_materials_anisotropy"] = json!({
                "anisotropyStrength": unit(strength),
                "anisotropyRotation": float(self.anisotropy_rotation.unwrap_or(0.0) * TAU),
            });
        }
    }

    /// Returns the keywords of the statements that affect appearance but are not converted.
    fn unconverted(&self, textures: &Textures) -> Vec<&str> {
        let lacks_tangents = positive(self.anisotropy).is_some() && textures.normal.is_none();
        self.unused.iter().map(String::as_str).chain(lacks_tangents.then_some("aniso")).collect()
    }

    fn has_model(&self, models: &[f64]) -> bool {
        self.illumination.is_some_and(|model| models.contains(&model))
    }

    fn opacity(&self) -> f64 {
        // MeshLab writes `Tr 1` for opaque.
        self.dissolve.unwrap_or(1.0 - self.transparency.unwrap_or(0.0) % 1.0)
    }

    fn roughness_factor(&self) -> f64 {
        let of_exponent = |exponent: f64| 1.0 - (exponent / MAX_EXPONENT).clamp(0.0, 1.0).sqrt();
        let of_model = if self.has_model(&[HIGHLIGHT]) { 0.0 } else { 1.0 };
        self.roughness.or(self.specular_exponent.map(of_exponent)).unwrap_or(of_model)
    }

    /// Without its PBR extension, Blender writes metalness as `Ka` under a reflective model.
    fn metallic_factor(&self) -> f64 {
        let of_model = if self.has_model(&REFLECTIVE) { self.ambient.map_or(1.0, mean) } else { 0.0 };
        self.metallic.unwrap_or(of_model)
    }

    /// 3ds Max and Maya write `Tf 1 1 1` for opaque materials. So `Tf` counts only beside `Pr`, as Blender writes it,
    /// or where it filters the light of a model that lets some through.
    fn transmission(&self) -> f64 {
        let counts = |&filter: &f64| self.roughness.is_some() || self.has_model(&TRANSPARENT) && filter < 1.0;
        self.transmission_filter.map(mean).filter(counts).unwrap_or(0.0)
    }
}

fn mean(color: [f64; 3]) -> f64 {
    color.iter().sum::<f64>() / 3.0
}

fn positive(value: Option<f64>) -> Option<f64> {
    value.filter(|&value| value > 0.0)
}

/// Returns the shortest JSON number that a viewer reads as the same float.
fn float(value: f64) -> Value {
    number(shortest_single(value.clamp(f32::MIN.into(), f32::MAX.into()) as f32))
}

/// Returns a factor clamped to the range from 0 to 1.
fn unit(value: f64) -> Value {
    float(value.clamp(0.0, 1.0))
}

fn object(json: Value) -> JsonMap {
    json.as_object().cloned().unwrap_or_default()
}
