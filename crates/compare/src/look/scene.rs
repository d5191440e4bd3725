//! A posed model with its materials and decoded textures, ready to be shaded.

use std::sync::Arc;

use glam::{Vec2, Vec4};

use super::material::{Input, Map, NO_TEXELS, Texels, ViewerMaterial};
use super::point::{Lookup, Point};
use crate::images::MipChain;
use crate::instance::Face;
use crate::primitive::Topology;
use crate::world::World;

/// The mip levels of one texture, as sRGB colours and as linear data. Only those that some slot reads exist.
#[derive(Clone, Default)]
pub(super) struct DecodedTexture {
    pub(super) chains: [Option<Arc<MipChain>>; 2],
    /// The image is stored upside down, for an engine whose V axis points upwards.
    pub(super) is_flipped: bool,
}

impl DecodedTexture {
    /// Returns the texel at a place, which is 1 if the image could not be decoded.
    pub(super) fn sample(&self, map: &Map, Lookup { uv, footprint }: Lookup) -> Vec4 {
        let Some(chain) = &self.chains[usize::from(map.sampling.is_srgb)] else { return Vec4::ONE };
        chain.sample_footprint(if self.is_flipped { Vec2::new(uv.x, 1.0 - uv.y) } else { uv }, footprint, map.sampling)
    }
}

pub(super) struct Scene<'a> {
    pub(super) world: World<'a>,
    /// The default material is last.
    materials: &'a [ViewerMaterial],
    textures: &'a [DecodedTexture],
    pub(super) has_strokes: bool,
}

impl<'a> Scene<'a> {
    pub(super) fn new(world: World<'a>, materials: &'a [ViewerMaterial], textures: &'a [DecodedTexture]) -> Self {
        let has_strokes = world.instances().any(|instance| instance.primitive.topology != Topology::Triangle);
        Self { world, materials, textures, has_strokes }
    }

    pub(super) fn material_index(&self, face: Face) -> usize {
        face.instance.primitive.material.unwrap_or(self.materials.len() - 1)
    }

    pub(super) fn material_of(&self, face: Face) -> &'a ViewerMaterial {
        &self.materials[self.material_index(face)]
    }

    fn sample(&self, map: &Map, point: &Point) -> Vec4 {
        self.textures[map.texture.index()].sample(map, point.lookup(map))
    }

    pub(super) fn texels(&self, material: &ViewerMaterial, point: &Point) -> Texels {
        let mut texels = NO_TEXELS;
        for map in &material.maps {
            map.input.inspect(|&input| texels[input as usize] = self.sample(map, point));
        }
        texels
    }

    pub(super) fn passes_alpha_test(&self, point: &Point) -> bool {
        let material = self.material_of(point.face);
        let map = material.maps.iter().find(|map| map.input == Some(Input::BaseColor));
        let alpha = map.map_or(1.0, |map| self.sample(map, point).w);
        alpha * material.factor(Input::BaseColor).w * point.color().w >= material.alpha_cutoff
    }
}
