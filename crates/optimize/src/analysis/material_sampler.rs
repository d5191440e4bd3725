//! Sampling materials on the CPU, as they appear from a distance.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use glam::{Vec2, Vec3, Vec4};
use gltfpack_document::{AlphaMode, Document, Id, Material, TextureUse};
use gltfpack_texture::{self as texture, Pixels, Wrap, linear_from_srgb};

use super::{MaterialInputs, TextureSampling, Workflow, material_index};
use crate::Report;

/// Images are scaled down to this side, which still leaves several texels per voxel of the finest remeshing grid.
const MAX_SIDE: u32 = 1024;
/// A blended surface with a lower alpha counts as empty. The value is low enough for glass to count as solid.
const MIN_BLENDED_ALPHA: f32 = 0.05;

static SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| linear_from_srgb(byte as u8) as f32));
static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| byte as f32 / 255.0));

/// The default material and all materials of a document, with their textures decoded.
pub(crate) struct SampledMaterials(Vec<SampledMaterial>);

/// A material that can be sampled at any UV.
pub(crate) struct SampledMaterial {
    pub(crate) base_color: SampledInput,
    pub(crate) emissive: SampledInput,
    /// Roughness is in the green channel and metalness in the blue channel.
    pub(crate) metallic_roughness: SampledInput,
    /// There is no surface where alpha is below this value.
    pub(crate) alpha_cutoff: f32,
    pub(crate) is_unlit: bool,
}

/// A factor, and the decoded texture that multiplies it.
pub(crate) struct SampledInput {
    factor: Vec4,
    texture: Option<(TextureSampling, Arc<Pixels>)>,
    /// The table converts the bytes of a texel's colour to linear values.
    to_linear: &'static [f32; 256],
}

impl SampledMaterials {
    /// Decodes each image once. An image that cannot be decoded is left out, with a warning.
    pub(crate) fn read(document: &Document, report: &mut Report) -> Self {
        let mut decoded = HashMap::default();
        let mut load = |material: &Material, info: Option<TextureUse>| {
            let sampling = TextureSampling::of(document, material, &info?)?;
            let pixels = decoded.entry(sampling.image).or_insert_with(|| match sampling.decode(document) {
                Ok(pixels) => {
                    let size = pixels.size().map(|side| side.min(MAX_SIDE));
                    Some(Arc::new(texture::resize(pixels, size, false, &sampling.usage)))
                }
                Err(error) => {
                    report.warnings.add("remesh-texture", format_args!("{error}, so remeshing ignores its colours"));
                    None
                }
            });
            Some((sampling, pixels.clone()?))
        };
        let default = Material::default();
        let materials = [&default].into_iter().chain(document.materials.iter());
        Self(materials.map(|material| SampledMaterial::new(material, |info| load(material, info))).collect())
    }

    /// Returns the material of a primitive, which is the default material for `None`.
    pub(crate) fn get(&self, material: Option<Id<Material>>) -> &SampledMaterial {
        &self.0[material_index(material)]
    }
}

impl SampledMaterial {
    fn new(
        material: &Material,
        mut load: impl FnMut(Option<TextureUse>) -> Option<(TextureSampling, Arc<Pixels>)>,
    ) -> Self {
        let MaterialInputs { base_color, emissive, workflow, is_unlit, .. } = MaterialInputs::of(material);
        let mut input = |factor, info, to_linear| SampledInput { factor, texture: load(info), to_linear };
        Self {
            base_color: input(base_color.factor.as_vec4(), base_color.texture, &SRGB),
            emissive: input(emissive.factor.as_vec3().extend(0.0), emissive.texture, &SRGB),
            metallic_roughness: match workflow {
                Workflow::MetallicRoughness { metallic, roughness, texture } => {
                    input(Vec4::new(0.0, roughness as f32, metallic as f32, 0.0), texture, &LINEAR)
                }
                Workflow::SpecularGlossiness { glossiness, .. } => {
                    input(Vec4::new(0.0, (1.0 - glossiness as f32).max(0.5), 0.0, 0.0), None, &LINEAR)
                }
            },
            alpha_cutoff: match material.alpha_mode() {
                AlphaMode::Opaque => f32::NEG_INFINITY,
                AlphaMode::Mask => material.alpha_cutoff() as f32,
                AlphaMode::Blend => MIN_BLENDED_ALPHA,
            },
            is_unlit,
        }
    }
}

impl SampledInput {
    /// Returns the linear value at a point, whose UV in a given set is returned by `uv`.
    ///
    /// It reads the nearest texel without filtering, since callers average many samples.
    pub(crate) fn sample(&self, uv: impl Fn(u32) -> Vec2) -> Vec4 {
        let Some((sampling, pixels)) = &self.texture else { return self.factor };
        let uv = sampling.transform_uv(uv(sampling.uv_set).into());
        let [x, y] = [0, 1].map(|axis| {
            let wrapped = match sampling.usage.wrap[axis] {
                Wrap::Repeat => uv[axis].rem_euclid(1.0),
                Wrap::Mirror => 1.0 - (uv[axis].rem_euclid(2.0) - 1.0).abs(),
                Wrap::Clamp => uv[axis],
            };
            ((wrapped * f64::from(pixels.size()[axis])) as u32).min(pixels.size()[axis] - 1)
        });
        let [red, green, blue, alpha] = pixels.texels()[(y * pixels.size()[0] + x) as usize];
        let color = Vec3::from([red, green, blue].map(|byte| self.to_linear[usize::from(byte)]));
        self.factor * color.extend(f32::from(alpha) / 255.0)
    }
}
