//! From the materials of other formats to those of glTF. Each reader describes a material as a [`Surface`].

mod images;
mod json;
mod map;
mod pixels;
mod textures;

use gltfpack_document::{AlphaMode, Document, Id, Material, Meta, Result, Warnings};

pub(crate) use images::Images;
#[cfg(feature = "ufbx")]
pub(crate) use json::float;
pub(crate) use map::{Map, MapTransform, Maps};
pub(crate) use pixels::Channel;

use textures::Textures;

/// A surface is a material in glTF's terms, whose maps are still separate files. Colours are linear.
#[derive(Clone)]
pub(crate) struct Surface {
    pub(crate) base_color: [f64; 3],
    pub(crate) opacity: f64,
    pub(crate) alpha: Alpha,
    pub(crate) roughness: f64,
    pub(crate) metallic: f64,
    pub(crate) emission: [f64; 3],
    /// This scales the emission, also that of a map.
    pub(crate) emission_strength: f64,
    /// This scales the reflectance that the index of refraction gives.
    pub(crate) specular: f64,
    /// A specular map is scaled by this.
    pub(crate) specular_map_scale: f64,
    pub(crate) ior: Option<f64>,
    pub(crate) transmission: f64,
    pub(crate) sheen: [f64; 3],
    pub(crate) sheen_roughness: f64,
    pub(crate) clearcoat: f64,
    pub(crate) clearcoat_roughness: f64,
    pub(crate) anisotropy: f64,
    /// The rotation is in turns.
    pub(crate) anisotropy_rotation: f64,
    pub(crate) is_double_sided: bool,
    pub(crate) maps: Maps,
    /// If this is set, the reader applies a transform that all maps share to the UVs, which needs no extension.
    pub(crate) transforms_uvs: bool,
}

/// This says how alpha is drawn. A surface whose opacity is below 1 is always blended.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Alpha {
    /// The texels of an opacity map decide, since exporters also write one for an opaque image.
    Detected,
    /// An opacity map is blended.
    BlendedMap,
    /// An opacity map is blended. Without one, the alpha of the base colour map is a mask.
    MaskedColor,
    /// The alpha of vertex colours is blended.
    Blended,
}

/// The default is a white dielectric, whereas glTF's default material is a metal.
impl Default for Surface {
    fn default() -> Self {
        Self {
            base_color: [1.0; 3],
            opacity: 1.0,
            alpha: Alpha::Detected,
            roughness: 1.0,
            metallic: 0.0,
            emission: [0.0; 3],
            emission_strength: 1.0,
            specular: 1.0,
            specular_map_scale: 1.0,
            ior: None,
            transmission: 0.0,
            sheen: [0.0; 3],
            // This is Blender's default.
            sheen_roughness: 0.5,
            clearcoat: 0.0,
            clearcoat_roughness: 0.0,
            anisotropy: 0.0,
            anisotropy_rotation: 0.0,
            is_double_sided: false,
            maps: Maps::default(),
            transforms_uvs: false,
        }
    }
}

/// This is a glTF material, with what it asks of the geometry that it is drawn on.
#[derive(Clone, Copy)]
pub(crate) struct Converted {
    pub(crate) material: Id<Material>,
    pub(crate) is_textured: bool,
    pub(crate) has_color_map: bool,
    pub(crate) has_normal_map: bool,
    /// This transform must be applied to the UVs.
    pub(crate) transform: MapTransform,
}

impl Surface {
    /// Adds the material and its images to a document.
    pub(crate) fn add_to(
        &self,
        document: &mut Document,
        name: &str,
        images: &mut Images,
        warnings: &mut Warnings,
    ) -> Result<Converted> {
        let textures = Textures::load(self, images, document, warnings)?;
        let alpha_mode = match (self.alpha, textures.base_color.filter(|_| textures.has_opacity)) {
            (Alpha::Detected, Some(texture)) => images.alpha_mode(texture, document)?,
            (Alpha::Blended, _) | (_, Some(_)) => AlphaMode::Blend,
            _ if self.opacity < 1.0 => AlphaMode::Blend,
            (Alpha::MaskedColor, _) if textures.has_color => AlphaMode::Mask,
            _ => AlphaMode::Opaque,
        };
        let first = textures.all().next().map(|texture| texture.map.transform);
        let shared =
            first.filter(|&first| self.transforms_uvs && textures.all().all(|texture| texture.map.transform == first));
        let info = |texture: images::MapImage| json::texture_info(texture, shared.is_none(), document);
        let mut fields = json::material(self, &textures, alpha_mode, info);
        let meta = Meta { name: (!name.is_empty()).then(|| name.to_owned()), ..Meta::take_from(&mut fields) };
        Ok(Converted {
            material: document.materials.add(Material { fields, meta }),
            is_textured: first.is_some(),
            has_color_map: textures.has_color,
            has_normal_map: textures.normal.is_some(),
            transform: shared.unwrap_or(MapTransform::IDENTITY),
        })
    }
}
