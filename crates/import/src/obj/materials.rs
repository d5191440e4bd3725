//! From the materials of an MTL to those of glTF.
//!
//! No standard maps one to the other. This follows what Blender's importer makes of each statement, so a map replaces
//! the factor of the same name. `docs/inputs.md` lists the mapping, and where it departs from Blender.

use foldhash::HashMap;
use gltfpack_document::{Document, Limits, Resolver, Result, Warnings};

use super::libraries::Libraries;
use super::mtl::Definition;
use crate::material::{Alpha, Converted, Images, Maps, Surface};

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

/// This converts the materials that an OBJ uses.
pub(super) struct Materials<'a> {
    libraries: Libraries<'a>,
    images: Images<'a>,
    by_name: HashMap<String, Converted>,
}

impl<'a> Materials<'a> {
    pub(super) fn new(libraries: Libraries<'a>, resolver: &'a dyn Resolver, limits: Limits) -> Self {
        Self { libraries, images: Images::new(resolver, limits), by_name: HashMap::default() }
    }

    /// Iterates over the names of the materials that have been used, in no particular order.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// Returns the material that a `usemtl` names, and adds it to the document on its first use. Faces without one are
    /// white.
    pub(super) fn convert(
        &mut self,
        written: &str,
        document: &mut Document,
        warnings: &mut Warnings,
    ) -> Result<Converted> {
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
        let surface = definition.surface();
        let converted = surface.add_to(document, name, &mut self.images, warnings)?;
        let lacks_tangents = surface.anisotropy > 0.0 && !converted.has_normal_map;
        let unused =
            Vec::from_iter(definition.unused.iter().map(String::as_str).chain(lacks_tangents.then_some("aniso")));
        if !unused.is_empty() {
            warnings.add("mtl-unused", format_args!("material {name:?}: {} not converted", unused.join(", ")));
        }
        self.by_name.insert(name.to_owned(), converted);
        Ok(converted)
    }
}

impl Definition {
    fn surface(&self) -> Surface {
        let maps = Maps {
            // Without its PBR extension, Blender writes roughness as `map_Ns` and metalness as `map_refl`.
            roughness: self.maps.roughness.clone().or_else(|| self.specular_exponent_map.clone()),
            metallic: self.maps.metallic.clone().or_else(|| self.reflection_map.clone()),
            ..self.maps.clone()
        };
        Surface {
            base_color: self.diffuse.unwrap_or([1.0; 3]),
            opacity: self.opacity(),
            alpha: if self.has_model(&TRANSPARENT) { Alpha::MaskedColor } else { Alpha::BlendedMap },
            roughness: self.roughness_factor(),
            metallic: self.metallic_factor(),
            emission: self.emission.unwrap_or_default(),
            specular: self.specular.map_or(NEUTRAL_SPECULAR, mean).clamp(0.0, 1.0) / NEUTRAL_SPECULAR,
            specular_map_scale: NEUTRAL_SPECULAR.recip(),
            ior: self.ior,
            transmission: self.transmission(),
            sheen: [self.sheen.unwrap_or(0.0); 3],
            clearcoat: self.clearcoat.unwrap_or(0.0) * CLEARCOAT_WEIGHT,
            clearcoat_roughness: self.clearcoat_roughness.unwrap_or(0.0),
            anisotropy: self.anisotropy.unwrap_or(0.0),
            anisotropy_rotation: self.anisotropy_rotation.unwrap_or(0.0),
            maps,
            transforms_uvs: true,
            ..Surface::default()
        }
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
