//! Sampling materials on the CPU.

use std::collections::BTreeMap;
use std::iter::successors;
use std::sync::{Arc, LazyLock};

use glam::{Affine2, Vec2, Vec3, Vec4};
use gltfpack_document::{AlphaMode, Document, Error, Id, Image, Material, Result, TextureUse, lerp};
use gltfpack_texture::{Class, Pixels, Usage, halve, linear_from_srgb};
use rayon::prelude::*;

use super::{MaterialInputs, TextureSampling, Workflow, material_index};
use crate::{Options, Report};

static SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| linear_from_srgb(byte as u8) as f32));
static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| byte as f32 / 255.0));

/// The default material and all materials of a document, with their textures decoded.
pub(crate) struct SampledMaterials {
    materials: Vec<SampledMaterial>,
    /// These are the errors of the images that could not be decoded. Their slots have only their factors.
    pub(crate) errors: Vec<Error>,
}

/// A material that can be sampled at any UV.
pub(crate) struct SampledMaterial {
    pub(crate) base_color: SampledInput,
    /// The factor does not include the emissive strength.
    pub(crate) emissive: SampledInput,
    pub(crate) emissive_strength: f32,
    /// Roughness is in the green channel and metalness in the blue channel.
    pub(crate) metallic_roughness: SampledInput,
    pub(crate) normal: SampledInput,
    pub(crate) normal_scale: f32,
    pub(crate) occlusion: SampledInput,
    pub(crate) occlusion_strength: f32,
    pub(crate) alpha_mode: AlphaMode,
    pub(crate) alpha_cutoff: f32,
    pub(crate) is_double_sided: bool,
    pub(crate) is_unlit: bool,
}

/// A factor, and the decoded texture that multiplies it.
pub(crate) struct SampledInput {
    pub(crate) factor: Vec4,
    pub(crate) texture: Option<SampledTexture>,
}

/// A decoded texture with its mip levels.
pub(crate) struct SampledTexture {
    pub(crate) uv_set: u32,
    pub(crate) transform: Affine2,
    usage: Usage,
    levels: Arc<[Pixels]>,
}

impl SampledMaterials {
    /// Decodes the `wanted` textures, each image once. Mip levels with a side over `max_side` are dropped.
    pub(crate) fn read(document: &Document, max_side: u32, wanted: impl Fn(Id<Material>, &TextureUse) -> bool) -> Self {
        let key = |sampling: &TextureSampling| (sampling.image, sampling.usage.class == Class::Color);
        let mut requests = BTreeMap::new();
        for (id, material) in document.materials.entries() {
            let infos = material.textures().into_iter().filter(|info| wanted(id, info));
            requests.extend(
                infos.filter_map(|info| TextureSampling::of(document, material, &info)).map(|it| (key(&it), it)),
            );
        }
        let decode = |(key @ (_, is_srgb), sampling): ((Id<Image>, bool), TextureSampling)| {
            let next = |level: &Pixels| (level.size() != [1, 1]).then(|| halve(level, is_srgb));
            let fits = |level: &Pixels| level.size().iter().all(|&side| side <= max_side);
            Ok((key, successors(Some(sampling.decode(document)?), next).filter(fits).collect()))
        };
        let results: Vec<Result<(_, Arc<[Pixels]>)>> = requests.into_par_iter().map(decode).collect();
        let mut errors = Vec::new();
        let decoded = BTreeMap::from_iter(
            results.into_iter().filter_map(|result| result.map_err(|error| errors.push(error)).ok()),
        );

        let load = |material: &Material, info: TextureUse| {
            let sampling = TextureSampling::of(document, material, &info)?;
            let levels = decoded.get(&key(&sampling))?.clone();
            Some(SampledTexture {
                uv_set: info.uv_set,
                transform: sampling.transform.as_affine2(),
                usage: sampling.usage,
                levels,
            })
        };
        let default = Material::default();
        let materials = [&default].into_iter().chain(document.materials.iter());
        Self {
            materials: materials.map(|material| SampledMaterial::new(material, |info| load(material, info))).collect(),
            errors,
        }
    }

    /// Fails if an image could not be decoded, unless the options allow that.
    pub(crate) fn unless_damaged(self, options: &Options, report: &mut Report) -> Result<Self> {
        for error in &self.errors {
            if !options.textures.keep_bad {
                return Err(Error::input(format_args!("{error}; --keep-bad-images bakes without it")));
            }
            report.warnings.add("bad-image", format_args!("{error}, so it is not baked"));
        }
        Ok(self)
    }

    /// Returns the material of a primitive, which is the default material for `None`.
    pub(crate) fn get(&self, material: Option<Id<Material>>) -> &SampledMaterial {
        &self.materials[material_index(material)]
    }
}

impl SampledMaterial {
    fn new(material: &Material, load: impl Fn(TextureUse) -> Option<SampledTexture>) -> Self {
        let MaterialInputs { base_color, emissive, emissive_strength, workflow, is_unlit, .. } =
            MaterialInputs::of(material);
        let input = |factor: Vec4, info: Option<TextureUse>| SampledInput { factor, texture: info.and_then(&load) };
        let core = |slot: &str| input(Vec4::ONE, material.textures().into_iter().find(|info| info.slot.path == slot));
        let amount =
            |slot: &str, key: &str| material.fields.get(slot).and_then(|info| info[key].as_f64()).unwrap_or(1.0) as f32;
        Self {
            base_color: input(base_color.factor.as_vec4(), base_color.texture),
            emissive: input(emissive.factor.as_vec3().extend(0.0), emissive.texture),
            emissive_strength: emissive_strength as f32,
            metallic_roughness: match workflow {
                Workflow::MetallicRoughness { metallic, roughness, texture } => {
                    input(Vec4::new(0.0, roughness as f32, metallic as f32, 0.0), texture)
                }
                Workflow::SpecularGlossiness { glossiness, .. } => {
                    input(Vec4::new(0.0, (1.0 - glossiness as f32).max(0.5), 0.0, 0.0), None)
                }
            },
            normal: core("normalTexture"),
            normal_scale: amount("normalTexture", "scale"),
            occlusion: core("occlusionTexture"),
            occlusion_strength: amount("occlusionTexture", "strength"),
            alpha_mode: material.alpha_mode(),
            alpha_cutoff: material.alpha_cutoff() as f32,
            is_double_sided: material.is_double_sided(),
            is_unlit,
        }
    }
}

impl SampledTexture {
    /// Returns the linear value at a transformed UV, filtered over `area` of UV space.
    pub(crate) fn sample(&self, uv: Vec2, area: f32) -> Vec4 {
        let texels = if self.usage.has_mips { area * self.levels[0].texels().len() as f32 } else { 0.0 };
        let level = &self.levels[((texels as u32).max(1).ilog2() as usize / 2).min(self.levels.len() - 1)];
        filtered(level, uv * Vec2::from(level.size().map(|side| side as f32)), &self.usage)
    }
}

/// Returns the linear value that a GPU reads from one mip level, at a position in texels.
pub(crate) fn filtered(pixels: &Pixels, position: Vec2, usage: &Usage) -> Vec4 {
    let to_linear = if usage.class == Class::Color { &*SRGB } else { &*LINEAR };
    let size = pixels.size().map(|side| side as usize);
    let wrapped = |axis: usize, texel: isize| match texel as usize {
        inside if inside < size[axis] => inside,
        _ => usage.wrap[axis].apply(texel, size[axis]),
    };
    let texel = |x: isize, y: isize| {
        let [red, green, blue, alpha] = pixels.texels()[wrapped(1, y) * size[0] + wrapped(0, x)];
        Vec3::from([red, green, blue].map(|byte| to_linear[usize::from(byte)])).extend(f32::from(alpha) / 255.0)
    };
    let corner = if usage.is_pixelated { position.floor() } else { position - 0.5 };
    let [x, y] = corner.floor().as_ivec2().to_array().map(|texel| texel as isize);
    let fraction = Some(corner - corner.floor()).filter(|fraction| fraction.is_finite()).unwrap_or_default();
    if fraction == Vec2::ZERO {
        return texel(x, y);
    }
    let row = |y: isize| lerp(texel(x, y), texel(x + 1, y), fraction.x);
    lerp(row(y), row(y + 1), fraction.y)
}
