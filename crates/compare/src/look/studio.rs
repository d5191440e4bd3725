//! Renders a reference model, and measures other models against it.

use foldhash::{HashMap, HashSet};
use glam::{DMat4, Vec4};
use gltfpack_document::{Document, Id, Node, Texture};
use rayon::prelude::*;

use super::distortion::Weights;
use super::material::{self, ViewerMaterial};
use super::pictures::{self, Band, Pictures, REGION_SIDE};
use super::probes::{self, Probe, Probes, Surface, surface_area};
use super::scene::{DecodedTexture, Scene};
use super::textures::{self, ImageFile, TextureCache};
use super::views::Rig;
use super::{Distortion, ImageProbe};
use crate::images::Images;
use crate::instance::Instance;
use crate::model::Model;
use crate::pose::AnimatedProperties;
use crate::world::{InstanceGroup, World};

/// About this many pixels of the outside views show the model. That measures a PSNR to about 0.15 dB.
const RENDERED_PIXELS: f64 = 42_000.0;
/// A first rendering with this many pixels along the model's diameter finds how much of the pictures it covers.
const SURVEY_SIDE: f64 = 40.0;
/// At close range, geometry is seen as if the model spanned this many pixels, or with pixels of this many metres if
/// those are smaller. That is what a person sees of a wall at arm's length.
const CLOSE_RANGE_SIZE: f64 = 2048.0;
const CLOSE_RANGE_PIXEL: f64 = 1e-3;
/// At close range, each textured material has at least this ratio of an equal share of the weight.
const MIN_MATERIAL_WEIGHT: f64 = 0.5;
/// The probes and the pictures take about this many bytes.
const BASE_BYTES: u64 = 96 << 20;

/// The reference pictures and the probes of one model.
pub struct Studio {
    normalization: DMat4,
    pictures: Pictures,
    cache: TextureCache,
    materials: Vec<ViewerMaterial>,
    probes: Vec<Probes>,
    /// The materials that have each texture.
    users: Vec<Vec<usize>>,
    mesh_areas: Vec<f64>,
    screen_size: Option<u32>,
    diameter: f64,
    pixel: f64,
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

    /// Renders the default scene of `document` in its rest pose.
    ///
    /// The model's diameter spans `screen_size` pixels. Without that, it is seen at close range: each texture is sampled
    /// at its finest level, and all of the surface counts equally.
    pub fn new(document: &Document, screen_size: Option<u32>) -> Self {
        let no_images = Images::default();
        let materials = material::read_all(document);
        let (model, (cache, textures)) =
            rayon::join(|| Model::new(document, &no_images), || TextureCache::new(document, &materials));
        let pose = model.pose(&AnimatedProperties::default());
        let [shown, others] = mesh_nodes(&model);
        let normalization = model.normalization(&shown, &pose);
        let groups = [shown, others].map(|nodes| model.group(&nodes, &pose, &normalization));
        let world = [&groups[0]];
        let scene = Scene::new(World(&world), &materials, &textures);

        let rig = Rig::around(scene.world);
        let metre = normalization.x_axis.x;
        let close_range_pixel = (rig.diameter / CLOSE_RANGE_SIZE).min(CLOSE_RANGE_PIXEL * metre);
        let pixel = screen_size.map_or(close_range_pixel, |size| rig.diameter / f64::from(size.max(1)));
        let (pictures, seen) = render_reference(&scene, &rig, pixel, screen_size.is_some(), materials.len());

        let surfaces = surfaces(&groups, &materials, screen_size.is_some());
        let mut probes = probes::on_surfaces(&materials, &surfaces, screen_size.map_or(0.0, |_| pixel));
        probes.iter_mut().zip(seen).for_each(|(probes, seen)| probes.append(seen));
        let users = users(document, &materials);
        sample_source(document, &textures, &materials, &users, &mut probes);

        let mut mesh_areas = vec![0.0; document.meshes.len()];
        let instances = || groups.iter().flat_map(|group| &group.instances);
        let total_area = instances().map(surface_area).sum::<f64>().max(f64::MIN_POSITIVE);
        instances()
            .for_each(|instance| mesh_areas[instance.primitive.mesh as usize] += surface_area(instance) / total_area);
        let [diameter, pixel] = [rig.diameter, pixel].map(|length| length / metre);
        Self { normalization, pictures, cache, materials, probes, users, mesh_areas, screen_size, diameter, pixel }
    }

    /// Estimates the peak memory of a studio for `document` while it measures a similar model, in bytes.
    pub fn memory(document: &Document) -> u64 {
        BASE_BYTES + crate::memory::of_posed_geometry(document) + textures::memory(document)
    }

    /// Returns the pixels that the model's diameter spans, or `None` at close range.
    pub fn screen_size(&self) -> Option<u32> {
        self.screen_size
    }

    /// Returns the largest width of the model in any picture, in world units.
    pub fn diameter(&self) -> f64 {
        self.diameter
    }

    /// Returns the side of a pixel of the pictures, in world units.
    pub fn pixel(&self) -> f64 {
        self.pixel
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
        let [shown, _] = mesh_nodes(&model);
        let group = model.group(&shown, &model.pose(&AnimatedProperties::default()), &self.normalization);
        let by_mesh =
            self.pictures.compare(&Scene::new(World(&[&group]), &materials, &textures), self.mesh_areas.len());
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

/// Returns the mesh nodes that the default scene shows, and all others. If it shows none, all are taken as shown.
fn mesh_nodes(model: &Model) -> [Vec<Id<Node>>; 2] {
    let shown = model.scene_nodes(model.document.scene.map_or(0, Id::index)).all();
    let is_shown = HashSet::from_iter(&shown);
    let nodes = model.document.nodes.entries().filter(|(id, node)| node.mesh.is_some() && !is_shown.contains(id));
    let others = Vec::from_iter(nodes.map(|(id, _)| id));
    if shown.is_empty() { [others, shown] } else { [shown, others] }
}

/// Returns the pictures, and for each material the probes that they show. Those are kept only with a screen size.
fn render_reference(
    scene: &Scene,
    rig: &Rig,
    pixel: f64,
    has_screen_size: bool,
    material_count: usize,
) -> (Pictures, Vec<Probes>) {
    let survey_spacing = rig.diameter / SURVEY_SIDE;
    let survey = pictures::bands(rig.views(survey_spacing, survey_spacing / 4.0));
    let covered: usize =
        survey.par_iter().filter(|band| !band.view.is_cutaway()).map(|band| band.coverage(scene)).sum();
    let bands = pictures::bands(rig.views(survey_spacing * (covered as f64 / RENDERED_PIXELS).sqrt(), pixel));

    let render = |(number, band): (usize, Band)| {
        let keeps_probes = has_screen_size && !band.view.is_cutaway();
        let mut seen = HashMap::<usize, Probes>::default();
        let pixels = band.render(scene, |point, &frame, region, ratio| {
            let material = scene.material_of(point.face);
            if keeps_probes && !material.maps.is_empty() {
                let probe = Probe {
                    frame,
                    weights: Weights { pictures: ratio, surface: 0.0, weighted: ratio },
                    region: !(number << 16 | region) as u32,
                    share_of_region: ratio / (REGION_SIDE * REGION_SIDE) as f32,
                };
                seen.entry(scene.material_index(point.face)).or_default().add(material, point, probe);
            }
        });
        ((band, pixels), seen)
    };
    let (bands, seen): (Vec<_>, Vec<_>) = bands.into_par_iter().enumerate().with_max_len(1).map(render).unzip();

    let [outside, cutaway] = [false, true].map(|is_cutaway| {
        let pixels =
            bands.iter().filter(|(band, _)| band.view.is_cutaway() == is_cutaway).flat_map(|(_, pixels)| pixels);
        (pixels.filter(|pixel| pixel.mesh.is_some()).count().max(1) as f32).recip()
    });
    let mut probes = Vec::from_iter((0..material_count).map(|_| Probes::default()));
    for (material, mut seen) in seen.into_iter().flatten() {
        seen.points.iter_mut().for_each(|probe| probe.weights = probe.weights.scaled(outside));
        probes[material].append(seen);
    }
    let mix = if has_screen_size { [1.0, Studio::HIDDEN_WEIGHT as f32] } else { [0.5, 0.5] };
    let weights = [
        Weights { pictures: 1.0, surface: 0.0, weighted: mix[0] }.scaled(outside),
        Weights { pictures: 0.0, surface: 1.0, weighted: mix[1] }.scaled(cutaway),
    ];
    (Pictures { bands, weights }, probes)
}

/// Returns, for each material, the instances that have it in some variant. The first group is that of the pictures.
fn surfaces<'a>(
    groups: &'a [InstanceGroup<'a>; 2],
    materials: &[ViewerMaterial],
    has_screen_size: bool,
) -> Vec<Vec<Surface<'a>>> {
    let [shown, others] = groups.each_ref().map(|group| group.instances.iter().map(surface_area).sum::<f64>());
    let mut surfaces = Vec::from_iter(materials.iter().map(|_| Vec::new()));
    let mut add = |instance: &'a Instance<'a>, is_shown: bool| {
        let per_area = if is_shown { shown } else { shown.max(others) }.recip() as f32;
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
    groups[0].instances.iter().for_each(|instance| add(instance, true));
    groups[1].instances.iter().for_each(|instance| add(instance, false));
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
