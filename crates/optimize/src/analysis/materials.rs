//! What materials look like from afar.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use glam::{Vec2, Vec3, Vec4};
use gltfpack_document::{AlphaMode, Document, Id, Material, TextureUse};
use gltfpack_texture::{self as texture, Pixels, Wrap, linear_from_srgb};

use super::Sampling;
use crate::Report;

/// Images are scaled down to this, which is still several texels for a voxel of the finest grid.
const MAX_SIDE: u32 = 1024;
/// A blended surface that is fainter counts as empty. Glass stays, since it is solid.
const FAINT: f32 = 0.05;

static SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| linear_from_srgb(byte as u8) as f32));
static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| byte as f32 / 255.0));

/// Of the default material, and then of each in the document.
pub(crate) struct Looks(Vec<Look>);

pub(crate) struct Look {
    pub(crate) base: Layer,
    pub(crate) emission: Layer,
    /// Roughness in the second channel and metalness in the third.
    pub(crate) finish: Layer,
    /// Where alpha is below this, there is no surface.
    pub(crate) cutoff: f32,
    pub(crate) is_unlit: bool,
}

/// A factor, perhaps times a texture.
pub(crate) struct Layer {
    pub(crate) factor: Vec4,
    pub(crate) texture: Option<(Sampling, Arc<Pixels>)>,
    /// From the bytes of a texel's colour to linear values.
    curve: &'static [f32; 256],
}

impl Looks {
    pub(crate) fn read(document: &Document, report: &mut Report) -> Self {
        let mut decoded = HashMap::default();
        let mut texture = |material: &Material, found: Option<TextureUse>| {
            let sampling = Sampling::of(document, material, &found?)?;
            let pixels = decoded.entry(sampling.image).or_insert_with(|| match sampling.decode(document) {
                Ok(pixels) => {
                    let size = pixels.size().map(|side| side.min(MAX_SIDE));
                    Some(Arc::new(texture::resize(pixels, size, false, &sampling.usage)))
                }
                Err(problem) => {
                    report.warnings.add("remesh-texture", format_args!("{problem}, so the shells lack its colours"));
                    None
                }
            });
            Some((sampling, pixels.clone()?))
        };
        Self(
            [&Material::default()]
                .into_iter()
                .chain(document.materials.iter())
                .map(|own| Look::new(own, &mut texture))
                .collect(),
        )
    }

    pub(crate) fn of(&self, material: Option<Id<Material>>) -> &Look {
        &self.0[material.map_or(0, |id| id.index() + 1)]
    }
}

impl Look {
    fn new(
        material: &Material,
        mut texture: impl FnMut(&Material, Option<TextureUse>) -> Option<(Sampling, Arc<Pixels>)>,
    ) -> Self {
        let slot = |name: &str| material.textures().into_iter().find(|found| found.slot.name() == name);
        let factor = |key: &str| material.workflow()[key].as_f64().unwrap_or(1.0) as f32;
        let (finish, finish_slot) = match material.is_glossy() {
            true => (Vec4::new(0.0, (1.0 - factor("glossinessFactor")).max(0.5), 0.0, 0.0), None),
            false => (
                Vec4::new(0.0, factor("roughnessFactor"), factor("metallicFactor"), 0.0),
                slot("metallicRoughnessTexture"),
            ),
        };
        let is_unlit = material.is_unlit();
        let glow = if is_unlit { Vec3::ZERO } else { material.emissive_color().map(|value| value as f32).into() };
        Self {
            base: Layer {
                factor: material.base_color().map(|value| value as f32).into(),
                texture: texture(material, material.base_texture()),
                curve: &SRGB,
            },
            emission: Layer {
                factor: glow.extend(0.0),
                texture: texture(material, slot("emissiveTexture")),
                curve: &SRGB,
            },
            finish: Layer { factor: finish, texture: texture(material, finish_slot), curve: &LINEAR },
            cutoff: match material.alpha_mode() {
                AlphaMode::Opaque => f32::NEG_INFINITY,
                AlphaMode::Mask => material.alpha_cutoff() as f32,
                AlphaMode::Blend => FAINT,
            },
            is_unlit,
        }
    }
}

impl Layer {
    /// With the nearest texel, since many samples are averaged anyway. `uv` gives that of a set.
    pub(crate) fn at(&self, uv: impl Fn(u32) -> Vec2) -> Vec4 {
        let Some((sampling, pixels)) = &self.texture else { return self.factor };
        let place = sampling.transform.transform_point2(uv(sampling.uv_set).as_dvec2());
        let [x, y] = [0, 1].map(|axis| {
            let share = match sampling.usage.wrap[axis] {
                Wrap::Repeat => place[axis].rem_euclid(1.0),
                Wrap::Mirror => 1.0 - (place[axis].rem_euclid(2.0) - 1.0).abs(),
                Wrap::Clamp => place[axis],
            };
            ((share * f64::from(pixels.size()[axis])) as u32).min(pixels.size()[axis] - 1)
        });
        let [red, green, blue, alpha] = pixels.texels()[(y * pixels.size()[0] + x) as usize];
        self.factor
            * Vec3::from([red, green, blue].map(|byte| self.curve[usize::from(byte)])).extend(f32::from(alpha) / 255.0)
    }
}
