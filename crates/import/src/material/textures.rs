//! Arranges the maps of a material as glTF's textures.

use gltfpack_document::{Document, Result, Warnings};

use super::Surface;
use super::images::{Images, LoadedMap, MapImage, Part};
use super::pixels::Channel;

/// These are the textures of a material, named after glTF's slots.
pub(super) struct Textures<'m> {
    pub(super) base_color: Option<MapImage<'m>>,
    pub(super) metallic_roughness: Option<MapImage<'m>>,
    pub(super) normal: Option<MapImage<'m>>,
    pub(super) occlusion: Option<MapImage<'m>>,
    pub(super) emissive: Option<MapImage<'m>>,
    pub(super) specular: Option<MapImage<'m>>,
    pub(super) sheen: Option<MapImage<'m>>,
    pub(super) has_color: bool,
    pub(super) has_opacity: bool,
    pub(super) has_roughness: bool,
    pub(super) has_metallic: bool,
}

impl<'m> Textures<'m> {
    pub(super) fn load(
        surface: &'m Surface,
        images: &mut Images,
        document: &mut Document,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let maps = &surface.maps;
        let color = match &maps.base_color {
            Some(map) if !map.is_optional => Some(images.load_essential(map, warnings)?),
            map => images.load(map.as_ref(), warnings)?,
        };
        let with_opacity = match (color, images.load(maps.opacity.as_ref(), warnings)?) {
            (_, None) => None,
            (Some(color), Some(opacity)) if is_own_alpha(color, opacity) => Some(images.plain(color, document)),
            (_, Some(opacity)) => {
                images.packed(&base_color_parts(color, opacity), color.is_none(), document, warnings)?
            }
        };

        let roughness = images.load(maps.roughness.as_ref(), warnings)?;
        let metallic = images.load(maps.metallic.as_ref(), warnings)?;
        let parts = metallic_roughness_parts(roughness, metallic);
        // A channel without a map still multiplies its factor, so it must be 255 unless that factor is 0.
        let fills_rest = roughness.is_none() || metallic.is_none() && surface.metallic > 0.0;
        let metallic_roughness = images.packed(&parts, fills_rest, document, warnings)?;

        let normal = match images.load(maps.normal.as_ref(), warnings)? {
            Some(normal) => Some(images.plain(normal, document)),
            None => images.load(maps.bump.as_ref(), warnings)?.map(|bump| images.bump(bump, document)).transpose()?,
        };
        let base_color = with_opacity.or_else(|| Some(images.plain(color?, document)));
        let mut plain = |map: &'m Option<_>| -> Result<_> {
            Ok(images.load(map.as_ref(), warnings)?.map(|loaded| images.plain(loaded, document)))
        };
        Ok(Self {
            base_color,
            metallic_roughness,
            normal,
            occlusion: plain(&maps.occlusion)?,
            emissive: plain(&maps.emission)?,
            specular: plain(&maps.specular)?,
            sheen: plain(&maps.sheen)?,
            has_color: color.is_some(),
            has_opacity: with_opacity.is_some(),
            has_roughness: roughness.and(metallic_roughness).is_some(),
            has_metallic: metallic.and(metallic_roughness).is_some(),
        })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = MapImage<'m>> {
        let Self { base_color, metallic_roughness, normal, occlusion, emissive, specular, sheen, .. } = *self;
        [base_color, metallic_roughness, normal, occlusion, emissive, specular, sheen].into_iter().flatten()
    }
}

/// Returns whether the opacity map only selects the alpha channel of the base colour map.
fn is_own_alpha(color: LoadedMap, opacity_map: LoadedMap) -> bool {
    color.file == opacity_map.file
        && color.map.transform == opacity_map.map.transform
        && opacity_map.map.channel.is_none_or(|channel| channel == Channel::Alpha)
}

/// glTF has the opacity in the alpha of the base colour.
fn base_color_parts<'m>(color: Option<LoadedMap<'m>>, opacity_map: LoadedMap<'m>) -> Vec<Part<'m>> {
    let is_same_file = color.is_some_and(|color| color.file == opacity_map.file);
    let opacity = opacity_map.map.channel.unwrap_or(if is_same_file { Channel::Alpha } else { Channel::Opacity });
    let color = color.map(|color| (color, [Some(Channel::Red), Some(Channel::Green), Some(Channel::Blue), None]));
    color.into_iter().chain([(opacity_map, [None, None, None, Some(opacity)])]).collect()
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
