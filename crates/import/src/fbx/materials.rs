//! Describes Lambert, Phong and physically based materials as surfaces. ufbx gives them common names.

use glam::{DVec3, Vec2};
use gltfpack_document::{Source, Warnings};
use ufbx::{MaterialMap, ShaderType, TextureType, WrapMode};

use super::is_from_blender;
use crate::material::{Channel, Map, MapTransform, Maps, Surface};

/// This finds the files and the UV sets of the textures of one material.
pub(super) struct Describer<'a> {
    pub(super) material: &'a ufbx::Material,
    /// These are the names of the UV sets of the mesh that it is drawn on.
    pub(super) uv_sets: &'a [&'a str],
    /// This has the embedded bytes of each texture file of the scene.
    pub(super) embedded: &'a [Option<Source>],
    pub(super) warnings: &'a mut Warnings,
}

fn scalar(map: &MaterialMap) -> Option<f64> {
    Some(map.value_vec4.x).filter(|value| map.has_value && !map.feature_disabled && value.is_finite())
}

fn color(map: &MaterialMap) -> Option<DVec3> {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    let color = if map.value_components < 3 { DVec3::splat(x) } else { DVec3::new(x, y, z) };
    Some(color).filter(|color| map.has_value && color.is_finite())
}

fn mean(color: DVec3) -> f64 {
    color.element_sum() / 3.0
}

impl Describer<'_> {
    pub(super) fn surface(&mut self) -> Surface {
        let ufbx::Material { pbr, fbx, features, shader_type, .. } = self.material;
        let emission_strength = scalar(&pbr.emission_factor).unwrap_or(1.0);
        let emission_map = self.map(&pbr.emission_color).or_else(|| self.map(&pbr.emission_factor));
        let glossiness = self.map(&pbr.glossiness).map(inverted);
        // Programs put height maps in the slot for normals too, and the reverse.
        let normals = self.map(&pbr.normal_map).or_else(|| self.map(&fbx.normal_map)).or_else(|| self.map(&fbx.bump));
        let strength = scalar(&fbx.bump_factor).filter(|&factor| factor != 0.0).unwrap_or(1.0) as f32;
        let common = Surface {
            base_color: color(&pbr.base_color).or(color(&fbx.diffuse_color)).unwrap_or(DVec3::ONE).to_array(),
            roughness: scalar(&pbr.roughness).unwrap_or(1.0),
            metallic: scalar(&pbr.metalness).unwrap_or(0.0),
            emission: color(&pbr.emission_color).unwrap_or_default().to_array(),
            emission_strength,
            is_double_sided: features.double_sided.enabled,
            maps: Maps {
                base_color: self.map(&pbr.base_color).or_else(|| self.map(&fbx.diffuse_color)),
                roughness: self.map(&pbr.roughness).or(glossiness),
                metallic: self.map(&pbr.metalness),
                occlusion: self.map(&pbr.ambient_occlusion),
                emission: emission_map.filter(|_| emission_strength > 0.0),
                specular: self.map(&pbr.specular_color).or_else(|| self.map(&pbr.specular_factor)),

                bump: normals.map(|map| Map { strength, ..map }),
                ..Maps::default()
            },
            ..Surface::default()
        };
        for (slot, name) in [
            (&pbr.displacement_map, "displacement"),
            (&fbx.displacement, "displacement"),
            (&fbx.reflection_color, "reflection"),
        ] {
            if self.map(slot).is_some() {
                self.warn(format_args!("glTF has no {name} maps"));
            }
        }
        match shader_type {
            ShaderType::Unknown | ShaderType::FbxLambert | ShaderType::FbxPhong => self.classic(common),
            _ => self.physical(common),
        }
    }

    /// Completes a Lambert or Phong material. Like other importers, this ignores the diffuse factor.
    fn classic(&mut self, mut surface: Surface) -> Surface {
        let ufbx::Material { element, fbx, .. } = self.material;
        // Programs disagree on the factor and the colour, but those that write `Opacity` agree on that.
        let transparency =
            scalar(&fbx.transparency_factor).unwrap_or(0.0) * color(&fbx.transparency_color).map_or(1.0, mean);
        let stated = element.props.props.iter().find(|property| property.name == "Opacity");
        surface.opacity = stated
            .map(|property| property.value_vec4.x)
            .filter(|value| value.is_finite())
            .unwrap_or(1.0 - transparency);
        surface.maps.opacity = self.map(&fbx.transparency_color).or_else(|| self.map(&fbx.transparency_factor));
        // A shininess map is bright where the surface is smooth.
        surface.maps.roughness = surface.maps.roughness.map(inverted);
        let highlight = scalar(&fbx.specular_factor).unwrap_or(1.0) * color(&fbx.specular_color).map_or(0.0, mean);
        if highlight <= 0.0 && surface.maps.specular.is_none() {
            surface.roughness = 1.0;
        }
        surface
    }

    fn physical(&mut self, mut surface: Surface) -> Surface {
        let ufbx::Material { pbr, fbx, features, shader_type, .. } = self.material;
        let enabled = |feature: &ufbx::MaterialFeatureInfo, value: Option<f64>| value.filter(|_| feature.enabled);
        let weight = scalar(&pbr.base_factor).unwrap_or(1.0);
        surface.transmission = enabled(&features.transmission, scalar(&pbr.transmission_factor)).unwrap_or(0.0);
        // glTF tints the transmitted light by the base colour.
        let filter = color(&pbr.transmission_color).unwrap_or(surface.base_color.into());
        surface.base_color =
            (DVec3::from(surface.base_color) * weight).lerp(filter, surface.transmission.clamp(0.0, 1.0)).to_array();
        surface.opacity = color(&pbr.opacity).map_or(1.0, mean);
        surface.maps.opacity = self.map(&pbr.opacity);
        surface.ior = enabled(&features.ior, scalar(&pbr.specular_ior));
        surface.specular = enabled(&features.specular, scalar(&pbr.specular_factor)).unwrap_or(1.0);
        surface.anisotropy = scalar(&pbr.specular_anisotropy).filter(|_| features.specular.enabled).unwrap_or(0.0);
        surface.anisotropy_rotation = scalar(&pbr.specular_rotation).unwrap_or(0.0);
        surface.clearcoat = enabled(&features.coat, scalar(&pbr.coat_factor)).unwrap_or(0.0);
        surface.clearcoat_roughness = scalar(&pbr.coat_roughness).unwrap_or(0.0);
        if features.sheen.enabled {
            surface.sheen =
                (color(&pbr.sheen_color).unwrap_or_default() * scalar(&pbr.sheen_factor).unwrap_or(1.0)).to_array();
            surface.sheen_roughness = scalar(&pbr.sheen_roughness).unwrap_or(surface.sheen_roughness);
            surface.maps.sheen = self.map(&pbr.sheen_color);
        }
        if *shader_type == ShaderType::BlenderPhong {
            surface.maps.opacity = surface.maps.opacity.or_else(|| self.map(&fbx.transparency_color));
        }
        if scalar(&pbr.subsurface_factor).is_some_and(|weight| weight > 0.0) {
            self.warn("glTF has no subsurface scattering");
        }
        for slot in [&pbr.transmission_factor, &pbr.coat_factor, &pbr.coat_roughness, &pbr.coat_normal] {
            if self.map(slot).is_some() {
                self.warn("a map of its transmission or its coat was not converted");
            }
        }
        surface
    }

    fn warn(&mut self, problem: impl std::fmt::Display) {
        self.warnings.add("unconverted", format_args!("material {:?}: {problem}", &*self.material.element.name));
    }

    /// Returns the image in a slot. A shader or a stack of layers stands for the first image that it has.
    fn map(&mut self, slot: &MaterialMap) -> Option<Map> {
        let connected = slot.texture.as_ref().filter(|_| slot.texture_enabled && !slot.feature_disabled)?;
        let Some(texture) = connected.file_textures.iter().find(|texture| texture.has_file) else {
            if connected.type_ != TextureType::File {
                self.warn(format_args!("the procedural texture {:?} was not converted", &*connected.element.name));
            }
            return None;
        };
        if connected.file_textures.len() > 1 {
            self.warn(format_args!("only the first image of the texture {:?} was converted", &*connected.element.name));
        }
        let names = [&texture.relative_filename, &texture.absolute_filename, &texture.filename];
        let path = names.into_iter().find(|name| !name.is_empty())?;
        let ufbx::Transform { translation, rotation, scale } = texture.uv_transform;
        let mut transform = MapTransform {
            scale: Vec2::new(scale.x as f32, scale.y as f32),
            rotation: 2.0 * libm::atan2(rotation.z, rotation.w) as f32,
            offset: Vec2::new(translation.x as f32, translation.y as f32),
        };
        // Blender writes radians in place of degrees, and moves the image and not the UVs.
        if is_from_blender(&self.material.element.scene) {
            transform.rotation = transform.rotation.to_degrees();
            let (sin, cos) = libm::sincosf(transform.rotation);
            transform.offset = -transform.scale * Vec2::new(cos, sin).rotate(transform.offset);
        }
        Some(Map {
            embedded: self.embedded.get(texture.file_index as usize).cloned().flatten(),
            is_optional: true,
            uv_set: self.uv_sets.iter().position(|name| texture.uv_set == *name).unwrap_or(0) as u32,
            transform: if texture.has_uv_transform { transform } else { MapTransform::IDENTITY },
            clamps: [texture.wrap_u, texture.wrap_v].map(|mode| mode == WrapMode::Clamp),
            ..Map::new(path, format!("material {:?}", &*self.material.element.name))
        })
    }
}

fn inverted(map: Map) -> Map {
    Map { channel: Some(Channel::InverseLuminance), ..map }
}
