//! Renders a reference model, and measures other models against it.

use glam::Vec4;
use gltfpack_document::{Document, Id, Texture};
use rayon::prelude::*;

use super::distortion::Weights;
use super::material::{self, ViewerMaterial};
use super::probes::{self, Probes, Surface, surface_area};
use super::reference::{Reference, Renderer, ShownNodes};
use super::scene::{DecodedTexture, Scene};
use super::textures::{self, ImageFile, TextureCache};
use super::{Distortion, ImageProbe};
use crate::images::Images;
use crate::instance::Instance;
use crate::model::Model;
use crate::pose::AnimatedProperties;
use crate::world::{InstanceGroup, World};

/// At close range, each textured material has at least this ratio of an equal share of the weight.
const MIN_MATERIAL_WEIGHT: f64 = 0.5;
/// The probes and the pictures take about this many bytes.
const BASE_BYTES: u64 = 96 << 20;

/// The reference pictures and the probes of one model.
pub struct Studio {
    /// The pictures of each scene, with the default one first.
    references: Vec<Reference>,
    cache: TextureCache,
    materials: Vec<ViewerMaterial>,
    probes: Vec<Probes>,
    /// The materials that have each texture.
    users: Vec<Vec<usize>>,
    mesh_areas: Vec<f64>,
    mesh_diameters: Vec<f64>,
    screen_size: Option<u32>,
}

/// The difference between the pictures of a model and those of the reference.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Look {
    /// The distortion of all pictures.
    pub distortion: Distortion,
    /// The same, split by the mesh of the reference that each pixel shows.
    pub by_mesh: Vec<Distortion>,
}

impl Look {
    /// Returns the PSNR of the pictures from outside, in decibels, over the pixels that show either model.
    pub fn psnr(&self) -> f64 {
        Distortion::psnr_of(self.distortion.pictures)
    }
}

impl Studio {
    /// A surface that no picture from outside shows counts this much, where a screen size is given.
    pub const HIDDEN_WEIGHT: f64 = 0.2;

    /// Renders each scene of `document` in its rest pose. All scenes count equally.
    ///
    /// A scene's diameter spans `screen_size` pixels. Without that, it is seen at close range: each texture is sampled
    /// at its finest level, and all of the surface counts equally.
    pub fn new(document: &Document, screen_size: Option<u32>) -> Self {
        let no_images = Images::default();
        let materials = material::read_all(document);
        let (model, (cache, textures)) =
            rayon::join(|| Model::new(document, &no_images), || TextureCache::new(document, &materials));
        let pose = model.pose(&AnimatedProperties::default());
        let (shown, other_nodes) = ShownNodes::all(&model);
        let mut renderer = Renderer::new(screen_size, shown.len(), materials.len());
        let render = |ShownNodes { scene, nodes }: &ShownNodes| {
            let normalization = model.normalization(nodes, &pose);
            let group = model.group(nodes, &pose, &normalization);
            let reference =
                renderer.reference(*scene, &Scene::new(World(&[&group]), &materials, &textures), normalization);
            (reference, group)
        };
        let (references, groups): (Vec<Reference>, Vec<InstanceGroup>) = shown.iter().map(render).unzip();
        let others = model.group(&other_nodes, &pose, &references[0].normalization);

        let surfaces = surfaces(&groups, &others, &materials, screen_size.is_some());
        let pixel = references.iter().map(|reference| reference.pixel).fold(f64::INFINITY, f64::min);
        let mut probes = probes::on_surfaces(&materials, &surfaces, screen_size.map_or(0.0, |_| pixel));
        probes.iter_mut().zip(renderer.probes).for_each(|(probes, seen)| probes.append(seen));
        let users = users(document, &materials);
        sample_source(document, &textures, &materials, &users, &mut probes);

        let mesh_areas = mesh_areas(document, groups.iter().chain([&others]));
        let mesh_diameters = mesh_diameters(document, &references, &groups);
        Self { references, cache, materials, probes, users, mesh_areas, mesh_diameters, screen_size }
    }

    /// Estimates the peak memory of a studio for `document` while it measures a similar model, in bytes.
    pub fn memory(document: &Document) -> u64 {
        BASE_BYTES + crate::memory::of_posed_geometry(document) + textures::memory(document)
    }

    /// Returns the pixels that the model's diameter spans, or `None` at close range.
    pub fn screen_size(&self) -> Option<u32> {
        self.screen_size
    }

    /// Returns for each mesh the diameter of the smallest scene that shows it, in world units. That is the scene's largest
    /// width in any picture.
    pub fn mesh_diameters(&self) -> &[f64] {
        &self.mesh_diameters
    }

    /// Returns the side of a pixel as a ratio of the diameter, in the scene where that is least.
    pub fn relative_pixel(&self) -> f64 {
        self.references.iter().map(|reference| reference.pixel / reference.diameter).fold(f64::INFINITY, f64::min)
    }

    /// Returns the ratio of the whole surface that each mesh has, with all its instances.
    pub fn mesh_areas(&self) -> &[f64] {
        &self.mesh_areas
    }

    /// Renders `document` like the reference, and measures the difference. A texture for which `replacement` returns a
    /// file has that in place of its own image.
    pub fn measure(&self, document: &Document, replacement: impl Fn(&Texture) -> Option<ImageFile>) -> Look {
        let no_images = Images::default();
        let materials = material::read_all(document);
        let file = |texture: &Texture| replacement(texture).or_else(|| textures::file_of(document, texture));
        let files = Vec::from_iter(document.textures.iter().map(file));
        let (model, textures) =
            rayon::join(|| Model::new(document, &no_images), || self.cache.textures(&files, &materials));
        let pose = model.pose(&AnimatedProperties::default());
        let mut by_mesh = vec![Distortion::default(); self.mesh_areas.len().max(1)];
        for Reference { scene, normalization, pictures, .. } in &self.references {
            let group = model.group(&ShownNodes::of(&model, *scene).nodes, &pose, normalization);
            pictures.compare(&Scene::new(World(&[&group]), &materials, &textures), &mut by_mesh);
        }
        Look { distortion: by_mesh.iter().copied().sum(), by_mesh }
    }

    /// Returns the probes for an image that some `textures` of the reference have.
    pub fn image(&self, textures: &[Id<Texture>]) -> ImageProbe<'_> {
        let mut users = Vec::from_iter(textures.iter().flat_map(|texture| &self.users[texture.index()]).copied());
        users.sort_unstable();
        users.dedup();
        ImageProbe::new(users.into_iter().map(|user| (&self.materials[user], &self.probes[user])), textures)
    }
}

fn mesh_areas<'a>(document: &Document, groups: impl Iterator<Item = &'a InstanceGroup<'a>> + Clone) -> Vec<f64> {
    let instances = groups.flat_map(|group| &group.instances);
    let total = instances.clone().map(surface_area).sum::<f64>().max(f64::MIN_POSITIVE);
    let mut areas = vec![0.0; document.meshes.len()];
    instances.for_each(|instance| areas[instance.primitive.mesh as usize] += surface_area(instance) / total);
    areas
}

/// A mesh that no scene shows gets the diameter of the default scene.
fn mesh_diameters(document: &Document, references: &[Reference], groups: &[InstanceGroup]) -> Vec<f64> {
    let in_world = |reference: &Reference| reference.diameter / reference.normalization.x_axis.x;
    let mut diameters = vec![None; document.meshes.len()];
    for (diameter, group) in references.iter().map(in_world).zip(groups) {
        for instance in &group.instances {
            let least = diameters[instance.primitive.mesh as usize].get_or_insert(diameter);
            *least = diameter.min(*least);
        }
    }
    diameters.into_iter().map(|diameter| diameter.unwrap_or(in_world(&references[0]))).collect()
}

/// Returns, for each material, the instances that have it in some variant. No picture shows the `others`.
fn surfaces<'a>(
    scenes: &'a [InstanceGroup<'a>],
    others: &'a InstanceGroup<'a>,
    materials: &[ViewerMaterial],
    has_screen_size: bool,
) -> Vec<Vec<Surface<'a>>> {
    let area = |group: &InstanceGroup| group.instances.iter().map(surface_area).sum::<f64>();
    let mut surfaces = Vec::from_iter(materials.iter().map(|_| Vec::new()));
    let mut add = |instance: &'a Instance<'a>, total_area: f64, is_shown: bool| {
        let per_area = total_area.recip() as f32;
        let materials = instance.primitive.material.iter().chain(&instance.primitive.variants);
        // Only one variant shows at a time. Their errors neither add up nor make up for each other.
        let surface = (materials.clone().count() as f32).sqrt().recip();
        for &material in materials {
            let is_pictured = is_shown && instance.primitive.material == Some(material);
            let weights = match (is_pictured, has_screen_size) {
                (true, true) => Weights { pictures: 0.0, surface, weighted: Studio::HIDDEN_WEIGHT as f32 },
                (true, false) => Weights { pictures: 1.0, surface, weighted: 1.0 },
                (false, _) => Weights { pictures: 0.0, surface, weighted: 1.0 },
            };
            surfaces[material].push(Surface { instance, weights: weights.scaled(per_area) });
        }
    };
    for scene in scenes {
        let total_area = area(scene) * scenes.len() as f64;
        scene.instances.iter().for_each(|instance| add(instance, total_area, true));
    }
    let total_area = area(&scenes[0]).max(area(others));
    others.instances.iter().for_each(|instance| add(instance, total_area, false));
    if !has_screen_size {
        raise_small_materials(&mut surfaces, materials);
    }
    surfaces
}

/// Gives each textured material a minimum weight. At close range, a small object can fill the screen like a large one.
fn raise_small_materials(surfaces: &mut [Vec<Surface>], materials: &[ViewerMaterial]) {
    let is_textured =
        |(surfaces, material): &(&mut Vec<Surface>, &ViewerMaterial)| !surfaces.is_empty() && !material.maps.is_empty();
    let textured = Vec::from_iter(surfaces.iter_mut().zip(materials).filter(is_textured));
    let minimum = MIN_MATERIAL_WEIGHT / textured.len() as f64;
    for (surfaces, _) in textured {
        let weight: f64 = surfaces.iter().map(|it| f64::from(it.weights.weighted) * surface_area(it.instance)).sum();
        let factor = (minimum / weight) as f32;
        if factor > 1.0 && factor.is_finite() {
            surfaces.iter_mut().for_each(|surface| surface.weights = surface.weights.scaled(factor));
        }
    }
}

fn users(document: &Document, materials: &[ViewerMaterial]) -> Vec<Vec<usize>> {
    let mut users = vec![Vec::new(); document.textures.len()];
    for (index, material) in materials.iter().enumerate() {
        material.maps.iter().for_each(|map| users[map.texture.index()].push(index));
    }
    users.iter_mut().for_each(Vec::dedup);
    users
}

/// Gives the probes the source's texels and colours. An image whose finest levels the pictures lack is decoded again.
fn sample_source(
    document: &Document,
    textures: &[DecodedTexture],
    materials: &[ViewerMaterial],
    users: &[Vec<usize>],
    probes: &mut [Probes],
) {
    probes.iter_mut().for_each(|probes| probes.texels = vec![Vec4::ONE; probes.lookups.len()]);
    for ((id, texture), (decoded, users)) in document.textures.entries().zip(textures.iter().zip(users)) {
        let is_read_as = decoded.chains.each_ref().map(Option::is_some);
        let file = textures::file_of(document, texture)
            .filter(|_| decoded.chains.iter().flatten().any(|chain| chain.is_cut()));
        let chains =
            file.map_or_else(|| decoded.chains.clone(), |file| textures::decode(&file.bytes, is_read_as, u32::MAX));
        let decoded = DecodedTexture { chains, is_flipped: false };
        for &user in users {
            let maps = &materials[user].maps;
            let Probes { texels, lookups, .. } = &mut probes[user];
            texels.par_chunks_mut(maps.len()).zip(lookups.par_chunks(maps.len())).for_each(|(texels, lookups)| {
                for (index, map) in maps.iter().enumerate().filter(|(_, map)| map.texture == id) {
                    texels[index] = decoded.sample(map, lookups[index]);
                }
            });
        }
    }
    probes.par_iter_mut().zip(materials).for_each(|(probes, material)| probes.shade_source(material));
}
