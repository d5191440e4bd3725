//! Renders the reference pictures of each scene, which is framed by itself as in a viewer.

use foldhash::{HashMap, HashSet};
use glam::DMat4;
use gltfpack_document::{Id, Node};
use rayon::prelude::*;

use super::Studio;
use super::distortion::Weights;
use super::pictures::{self, Band, Pictures, REGION_SIDE};
use super::probes::{Probe, Probes};
use super::scene::Scene;
use super::views::Rig;
use crate::model::Model;

/// About this many pixels of the outside views show the model. That measures a PSNR to about 0.15 dB.
const RENDERED_PIXELS: f64 = 42_000.0;
/// A first rendering with this many pixels along the model's diameter finds how much of the pictures it covers.
const SURVEY_SIDE: f64 = 40.0;
/// At close range, geometry is seen as if the model spanned this many pixels, or with pixels of this many metres if
/// those are smaller. That is what a person sees of a wall at arm's length.
const CLOSE_RANGE_SIZE: f64 = 2048.0;
const CLOSE_RANGE_PIXEL: f64 = 1e-3;
/// At most this many scenes are pictured. Further ones count like meshes that are in no scene.
const MAX_SCENES: usize = 64;

/// The mesh nodes that one scene shows.
pub(super) struct ShownNodes {
    /// This is the index of the scene, or `None` for the default one.
    pub(super) scene: Option<usize>,
    pub(super) nodes: Vec<Id<Node>>,
}

impl ShownNodes {
    /// Returns the nodes of one scene. If the default scene shows no mesh, all are taken as shown.
    pub(super) fn of(model: &Model, scene: Option<usize>) -> Self {
        let mut nodes = model.scene_nodes(scene.unwrap_or(default_scene(model))).all();
        if nodes.is_empty() && scene.is_none() {
            nodes.extend(mesh_nodes(model));
        }
        Self { scene, nodes }
    }

    /// Returns the default scene and each other that shows something else, and then the mesh nodes that none shows.
    pub(super) fn all(model: &Model) -> (Vec<Self>, Vec<Id<Node>>) {
        let mut scenes = vec![Self::of(model, None)];
        let indices = (0..model.document.scenes.len()).filter(|&index| index != default_scene(model));
        for scene in indices.take(MAX_SCENES - 1).map(|index| Self::of(model, Some(index))) {
            if !scene.nodes.is_empty() && scenes.iter().all(|other| other.nodes != scene.nodes) {
                scenes.push(scene);
            }
        }
        let shown = HashSet::from_iter(scenes.iter().flat_map(|scene| &scene.nodes));
        let others = Vec::from_iter(mesh_nodes(model).filter(|node| !shown.contains(node)));
        (scenes, others)
    }
}

fn default_scene(model: &Model) -> usize {
    model.document.scene.map_or(0, Id::index)
}

fn mesh_nodes(model: &Model) -> impl Iterator<Item = Id<Node>> {
    model.document.nodes.entries().filter(|(_, node)| node.mesh.is_some()).map(|(id, _)| id)
}

/// The pictures of one scene. Its lengths are those after `normalization`.
pub(super) struct Reference {
    /// This is the index of the scene, or `None` for the default one.
    pub(super) scene: Option<usize>,
    pub(super) normalization: DMat4,
    pub(super) pictures: Pictures,
    pub(super) diameter: f64,
    pub(super) pixel: f64,
}

/// Renders scenes that have equal weights, and collects the probes that they show. Those are kept only with a screen size.
pub(super) struct Renderer {
    screen_size: Option<u32>,
    scene_count: usize,
    /// This many bands have been rendered. Their numbers tell the regions of probes apart.
    band_count: usize,
    /// The probes of each material.
    pub(super) probes: Vec<Probes>,
}

impl Renderer {
    pub(super) fn new(screen_size: Option<u32>, scene_count: usize, material_count: usize) -> Self {
        let probes = Vec::from_iter((0..material_count).map(|_| Probes::default()));
        Self { screen_size, scene_count, band_count: 0, probes }
    }

    pub(super) fn reference(&mut self, index: Option<usize>, scene: &Scene, normalization: DMat4) -> Reference {
        let rig = Rig::around(scene.world);
        let close_range_pixel = (rig.diameter / CLOSE_RANGE_SIZE).min(CLOSE_RANGE_PIXEL * normalization.x_axis.x);
        let pixel = self.screen_size.map_or(close_range_pixel, |size| rig.diameter / f64::from(size.max(1)));
        let pictures = self.pictures(scene, &rig, pixel);
        Reference { scene: index, normalization, pictures, diameter: rig.diameter, pixel }
    }

    fn pictures(&mut self, scene: &Scene, rig: &Rig, pixel: f64) -> Pictures {
        let has_screen_size = self.screen_size.is_some();
        // The mean over several scenes is as precise with fewer pixels of each.
        let rendered_pixels = RENDERED_PIXELS / (self.scene_count as f64).sqrt();
        let survey_spacing = rig.diameter / SURVEY_SIDE;
        let survey = pictures::bands(rig.views(survey_spacing, survey_spacing / 4.0));
        let covered: usize =
            survey.par_iter().filter(|band| !band.view.is_cutaway()).map(|band| band.coverage(scene)).sum();
        let bands = pictures::bands(rig.views(survey_spacing * (covered as f64 / rendered_pixels).sqrt(), pixel));

        let render = |(number, band): (usize, Band)| {
            let keeps_probes = has_screen_size && !band.view.is_cutaway();
            let mut seen = HashMap::<usize, Probes>::default();
            let pixels = band.render(scene, |point, &frame, region, ratio| {
                let material = scene.material_of(point.face);
                if keeps_probes && !material.maps.is_empty() {
                    let probe = Probe {
                        frame,
                        weights: Weights { pictures: ratio, surface: 0.0, weighted: ratio },
                        region: !((self.band_count + number) << 16 | region) as u32,
                        share_of_region: ratio / (REGION_SIDE * REGION_SIDE) as f32,
                    };
                    seen.entry(scene.material_index(point.face)).or_default().add(material, point, probe);
                }
            });
            ((band, pixels), seen)
        };
        let (bands, seen): (Vec<_>, Vec<_>) = bands.into_par_iter().enumerate().with_max_len(1).map(render).unzip();
        self.band_count += bands.len();

        let [outside, cutaway] = [false, true].map(|is_cutaway| {
            let pixels =
                bands.iter().filter(|(band, _)| band.view.is_cutaway() == is_cutaway).flat_map(|(_, pixels)| pixels);
            ((pixels.filter(|pixel| pixel.mesh.is_some()).count().max(1) * self.scene_count) as f32).recip()
        });
        for (material, mut seen) in seen.into_iter().flatten() {
            seen.points.iter_mut().for_each(|probe| probe.weights = probe.weights.scaled(outside));
            self.probes[material].append(seen);
        }
        let mix = if has_screen_size { [1.0, Studio::HIDDEN_WEIGHT as f32] } else { [0.5, 0.5] };
        let weights = [
            Weights { pictures: 1.0, surface: 0.0, weighted: mix[0] }.scaled(outside),
            Weights { pictures: 0.0, surface: 1.0, weighted: mix[1] }.scaled(cutaway),
        ];
        Pictures { bands, weights }
    }
}
