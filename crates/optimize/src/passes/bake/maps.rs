//! Shades the texels of one page, and makes a material of them.

use glam::{Mat3, Vec2, Vec3, Vec4};
use gltfpack_document::extensions::{EMISSIVE_STRENGTH, TextureClass};
use gltfpack_document::{Document, Material, Result, shortest_single};
use gltfpack_texture::{Codec, Pixels, linear_from_srgb};
use serde_json::{Value, json};

use super::Level;
use super::projection::Projection;
use super::raster::{Raster, Triangle};
use crate::analysis::SampledMaterial;
use crate::options::Filters;
use crate::passes::textures::to_texel;
use crate::{NewImage, TextureOptions};

/// Maps of up to this side take four samples for each texel, since the source has much detail within one.
const MAX_SUPERSAMPLED_SIDE: u32 = 512;
/// A channel whose bytes are within this range is constant, and becomes a factor.
const CONSTANT_RANGE: u8 = 2;
/// A normal in tangent space points at least this far out of the surface, as two-channel formats assume.
const MIN_NORMAL_Z: f32 = 0.02;
const CLASSES: [TextureClass; 4] = [TextureClass::Color, TextureClass::Data, TextureClass::Normal, TextureClass::Color];

/// One page of the atlas of a level.
pub(super) struct Maps<'a> {
    projections: &'a [Projection<'a>],
    level: &'a Level<'a>,
    raster: Raster,
    occlusion: Option<Pixels>,
}

impl<'a> Maps<'a> {
    /// The red channel of `occlusion` holds ambient occlusion, which is added to that of the source.
    pub(super) fn new(projections: &'a [Projection<'a>], level: &'a Level<'a>, occlusion: Option<Pixels>) -> Self {
        let geometries = projections.iter().map(|projection| (projection.target.parts[0].geometry, 0));
        Self { projections, level, raster: Raster::new(geometries, level.side), occlusion }
    }

    /// Bakes the materials that the source has in a variant, and adds the textures to the document.
    pub(super) fn material(
        &self,
        document: &mut Document,
        variant: Option<usize>,
        options: &TextureOptions,
    ) -> Result<Material> {
        let materials = Vec::from_iter(self.projections.iter().map(|projection| projection.source.materials(variant)));
        let emissions = materials.iter().flatten().map(|it| it.emissive.factor.max_element() * it.emissive_strength);
        let strength = emissions.fold(1.0, f32::max);
        let [color, finish, normal, emission] = self.raster.shade(self.level.advance, |triangle, centre| {
            self.texel(triangle, centre, &materials[triangle.geometry], strength)
        });

        let mut add = |pixels: &Pixels, class: TextureClass| -> Result<Value> {
            let image = NewImage::new(pixels, class, Codec::Jpeg, options)?;
            Ok(json!({ "index": image.add_to(document, Filters::TRILINEAR).index() }))
        };
        let mut material = self.level.group.remainder(variant).clone();
        let mut workflow = match constants(&color) {
            [Some(red), Some(green), Some(blue), Some(alpha)] => {
                let [red, green, blue] = [red, green, blue].map(linear);
                json!({ "baseColorFactor": [red, green, blue, ratio(alpha)] })
            }
            _ => json!({ "baseColorTexture": add(&color, TextureClass::Color)? }),
        };
        if !material.is_unlit() {
            let [occlusion, roughness, metalness, _] = constants(&finish);
            let has_occlusion = occlusion.is_none_or(|byte| byte < u8::MAX - CONSTANT_RANGE);
            let factors = roughness.zip(metalness);
            let texture = (has_occlusion || factors.is_none()).then(|| add(&finish, TextureClass::Data));
            let texture = texture.transpose()?;
            material
                .fields
                .extend(texture.clone().filter(|_| has_occlusion).map(|info| ("occlusionTexture".to_owned(), info)));
            match factors {
                Some((roughness, metalness)) => {
                    workflow["roughnessFactor"] = ratio(roughness).into();
                    workflow["metallicFactor"] = ratio(metalness).into();
                }
                None => workflow["metallicRoughnessTexture"] = texture.into(),
            }
            if constants(&normal)[..2].iter().any(|byte| byte.is_none_or(|byte| byte.abs_diff(128) > CONSTANT_RANGE)) {
                material.fields.insert("normalTexture".to_owned(), add(&normal, TextureClass::Normal)?);
            }
            let factor = match constants(&emission) {
                [Some(red), Some(green), Some(blue), _] => [red, green, blue].map(linear),
                _ => {
                    material.fields.insert("emissiveTexture".to_owned(), add(&emission, TextureClass::Color)?);
                    [1.0; 3]
                }
            };
            material.fields.insert("emissiveFactor".to_owned(), json!(factor));
            if strength > 1.0 {
                material
                    .meta
                    .extensions
                    .insert(EMISSIVE_STRENGTH.to_owned(), json!({ "emissiveStrength": shortest_single(strength) }));
            }
        }
        material.fields.insert("pbrMetallicRoughness".to_owned(), workflow);
        Ok(material)
    }

    /// Returns base colour, finish, normal and emission. The last is divided by `strength`.
    fn texel(
        &self,
        triangle: &Triangle,
        centre: Vec2,
        materials: &[&'a SampledMaterial],
        strength: f32,
    ) -> [[u8; 4]; 4] {
        const FOUR: [Vec2; 4] =
            [Vec2::new(-0.125, -0.375), Vec2::new(0.375, -0.125), Vec2::new(0.125, 0.375), Vec2::new(-0.375, 0.125)];
        let offsets = if self.level.side <= MAX_SUPERSAMPLED_SIDE { &FOUR[..] } else { &[Vec2::ZERO] };
        let projection = &self.projections[triangle.geometry];
        let footprint =
            projection.target.area_vector(triangle.index).length() / (triangle.area() * offsets.len() as f32).max(1.0);
        let mut color = Vec4::ZERO;
        let [mut finish, mut normal, mut emission] = [Vec3::ZERO; 3];
        let samples = offsets.iter().filter_map(|&offset| {
            projection.sample(triangle.index, triangle.weights_at(centre + offset), footprint, materials)
        });
        for sample in samples {
            color += sample.color();
            finish += sample.finish();
            normal += sample.normal();
            emission += sample.emission();
        }
        let count = offsets.len() as f32;
        let frame = projection.target.point(triangle.index, triangle.weights_at(centre)).stored_frame();
        let normal = frame.map_or(Vec3::Z, |frame| in_tangent_space(normal, frame));
        let values = [
            color / count,
            (finish / count).extend(1.0),
            (normal * 0.5 + 0.5).extend(1.0),
            (emission / (count * strength)).extend(1.0),
        ];
        let mut texels: [[u8; 4]; 4] = std::array::from_fn(|map| to_texel(values[map], CLASSES[map]));
        if let Some(occlusion) = &self.occlusion {
            texels[1][0] = texels[1][0]
                .min(occlusion.texels()[centre.y as usize * self.level.side as usize + centre.x as usize][0]);
        }
        texels
    }
}

/// Returns the texel that a viewer turns into `normal`. Interpolated frames are not orthogonal, so it takes the inverse.
fn in_tangent_space(normal: Vec3, [tangent, bitangent, up]: [Vec3; 3]) -> Vec3 {
    let local = Mat3::from_cols(tangent, bitangent, up)
        .try_inverse()
        .map_or(Vec3::Z, |inverse| (inverse * normal).normalize_or(Vec3::Z));
    local.with_z(local.z.max(MIN_NORMAL_Z)).normalize()
}

/// Returns the value of each channel that is the same all over an image.
fn constants(pixels: &Pixels) -> [Option<u8>; 4] {
    let [min, max] = pixels.bounds();
    std::array::from_fn(|channel| {
        (max[channel] - min[channel] <= CONSTANT_RANGE).then_some(min[channel].midpoint(max[channel]))
    })
}

fn linear(byte: u8) -> f64 {
    shortest_single(linear_from_srgb(byte) as f32)
}

fn ratio(byte: u8) -> f64 {
    shortest_single(f32::from(byte) / 255.0)
}
