//! Benchmarks opacity micromaps against the `meshopt` crate, on the meshes whose base colour has cut-outs.

use std::path::PathBuf;

use gltfpack_core::micromap::{self, AlphaTexture, Format, Map, Micromaps, Options, State};
use gltfpack_document::{AlphaMode, Document, Material};
use gltfpack_texture::Pixels;
use meshopt::OpacityStates;

use super::model::{self, Mesh, triangle_list};
use super::scoreboard::{Metrics, Scoreboard, counts, measure_both};

/// The peer supports no other alpha cutoff.
const CUTOFF: f32 = 0.5;
/// The maps of each material are checked at this many points.
const SAMPLES: usize = 50_000;

/// A texture, and the triangles of one material as one mesh.
struct Cutout {
    pixels: Pixels,
    mesh: Mesh,
}

pub(crate) fn run(files: &[PathBuf], repeat: usize) {
    let documents = files.iter().filter_map(|file| model::read(file).ok());
    let models: Vec<Vec<Cutout>> =
        documents.map(|document| cutouts(&document)).filter(|cutouts| !cutouts.is_empty()).collect();
    let mut scoreboard = Scoreboard::new(repeat);
    scoreboard.time_and_score(
        "Plan",
        &models,
        |Cutout { pixels, mesh }| micromap::plan(&mesh.indices, &mesh.uvs, pixels.size(), &Options::default()),
        Cutout::peer_plan,
        |_, ours, peer| {
            let size = |level: u8| Format::FourState.map_size(level);
            let our_bytes = ours.requests.iter().map(|request| size(request.level)).sum();
            vec![counts("bytes", our_bytes, peer.levels.into_iter().map(size).sum())]
        },
    );
    for (name, format) in [("four", Format::FourState), ("two", Format::TwoState)] {
        scoreboard.time_and_score(
            &format!("Plan and rasterize, {name} states"),
            &models,
            |cutout| cutout.ours(format),
            |cutout| cutout.peers(format),
            |cutout, mut ours, peer| {
                ours.compact();
                cutout.metrics(&ours, &peer.compacted().into_ours(), format)
            },
        );
        let same_maps = |cutout: &Cutout| (cutout.peers(format).into_ours(), cutout.peers(format));
        scoreboard.time_and_score(
            &format!("Compact the same maps, {name} states"),
            &Vec::from_iter(models.iter().map(|cutouts| cutouts.iter().map(same_maps).collect())),
            |(maps, _)| {
                let mut maps = maps.clone();
                maps.compact();
                maps
            },
            |(_, maps)| maps.clone().compacted(),
            |_, ours, peer| vec![counts("bytes", bytes(&ours), bytes(&peer.into_ours()))],
        );
    }
    scoreboard.print(&format!("Opacity micromaps on one thread, over {} models", models.len()));
}

fn bytes(maps: &Micromaps) -> usize {
    maps.data.len() + size_of_val(&maps.maps[..])
}

fn cutouts(document: &Document) -> Vec<Cutout> {
    let cutout = |(id, material): (_, &Material)| {
        let base =
            material.base_texture().filter(|base| material.alpha_mode() != AlphaMode::Opaque && base.uv_set == 0)?;
        let image = *document.textures[base.texture].images().first()?;
        let pixels = gltfpack_texture::decode(document.images[image].bytes()?).ok()?;
        let mut mesh = Mesh::default();
        let primitives = document.primitives().filter(|primitive| primitive.material == Some(id));
        for part in
            primitives.filter_map(|primitive| triangle_list(&primitive.geometry)).filter(|part| !part.uvs.is_empty())
        {
            mesh.indices.extend(part.indices.iter().map(|index| index + mesh.uvs.len() as u32));
            mesh.uvs.extend(part.uvs);
        }
        let [min, max] = pixels.bounds();
        (min[3] < 128 && max[3] >= 128 && !mesh.indices.is_empty()).then_some(Cutout { pixels, mesh })
    };
    document.materials.entries().filter_map(cutout).collect()
}

impl Cutout {
    /// Builds our micromaps, including the time to prepare the texture.
    fn ours(&self, format: Format) -> Micromaps {
        let mut options = Options::default();
        options.format = format;
        let texture = AlphaTexture::from_rgba(self.pixels.texels(), self.pixels.size(), CUTOFF);
        micromap::build(&self.mesh.indices, &self.mesh.uvs, &texture, &options)
    }

    fn peer_plan(&self) -> meshopt::OpacityMapMeasure {
        let [width, height] = self.pixels.size();
        let Options { max_level, edge, .. } = Options::default();
        meshopt::opacity_map_measure(&self.mesh.indices, &self.mesh.uvs, width, height, max_level, edge)
    }

    fn peers(&self, format: Format) -> PeerMaps {
        let meshopt::OpacityMapMeasure { levels, sources, indices } = self.peer_plan();
        let states = states(format);
        let [width, height] = self.pixels.size();
        let data = &self.pixels.texels().as_flattened()[3..];
        let texture = meshopt::AlphaTexture { data, stride: 4, pitch: width as usize * 4, width, height };
        let (offsets, len) = meshopt::opacity_map_layout(&levels, states);
        let mut data = vec![0; len];
        for ((&level, &offset), triangle) in levels.iter().zip(&offsets).zip(sources) {
            let map = &mut data[offset as usize..][..format.map_size(level)];
            meshopt::opacity_map_rasterize(map, level, states, &self.corners(triangle as usize), &texture);
        }
        PeerMaps { data, levels, offsets, indices, format }
    }

    fn corners(&self, triangle: usize) -> [[f32; 2]; 3] {
        [0, 1, 2].map(|corner| self.mesh.uvs[self.mesh.indices[triangle * 3 + corner] as usize])
    }

    /// Checks both sides' maps at random points. Each triangle gets as many, as if all were of the same size.
    fn metrics(&self, ours: &Micromaps, peer: &Micromaps, format: Format) -> Metrics {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut sample = |at: usize| {
            let triangle = at * ours.indices.len() / SAMPLES;
            let u = rng.f32();
            let v = rng.f32();
            let position = if u + v > 1.0 { [1.0 - u, 1.0 - v] } else { [u, v] };
            (triangle, position, self.is_opaque(triangle, position))
        };
        let samples: Vec<_> = (0..SAMPLES).map(&mut sample).collect();
        let count = |maps: &Micromaps, counts: fn(State, bool) -> bool| {
            samples
                .iter()
                .filter(|&&(triangle, position, is_opaque)| counts(maps.state(triangle, position), is_opaque))
                .count() as f64
        };
        let is_unknown = |state, _| matches!(state, State::UnknownOpaque | State::UnknownTransparent);
        let is_wrong = |state, is_opaque| state == if is_opaque { State::Transparent } else { State::Opaque };
        let mut metrics = vec![counts("compacted bytes", bytes(ours), bytes(peer))];
        metrics.extend(
            (format == Format::FourState).then(|| measure_both("unknown", ours, peer, |maps| count(maps, is_unknown))),
        );
        metrics.push(measure_both("wrong", ours, peer, |maps| count(maps, is_wrong)));
        metrics
    }

    fn is_opaque(&self, triangle: usize, [u, v]: [f32; 2]) -> bool {
        let [a, b, c] = self.corners(triangle).map(|uv| glam::Vec2::from(uv).as_dvec2());
        let size = glam::DVec2::from(self.pixels.size().map(f64::from));
        let position = (a + (b - a) * f64::from(u) + (c - a) * f64::from(v)) * size - 0.5;
        let weighted_alpha = |step: glam::DVec2| {
            let texel = (position.floor() + step).rem_euclid(size);
            let alpha = self.pixels.texels()[(texel.y * size.x + texel.x) as usize][3];
            f64::from(alpha) * (1.0 - (position.floor() + step - position).abs()).element_product()
        };
        [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(|step| weighted_alpha(step.into())).iter().sum::<f64>()
            >= f64::from(CUTOFF) * 255.0
    }
}

fn states(format: Format) -> OpacityStates {
    if format == Format::TwoState { OpacityStates::Two } else { OpacityStates::Four }
}

#[derive(Clone)]
struct PeerMaps {
    data: Vec<u8>,
    levels: Vec<u8>,
    offsets: Vec<u32>,
    indices: Vec<i32>,
    format: Format,
}

impl PeerMaps {
    fn compacted(mut self) -> Self {
        meshopt::opacity_map_compact(
            &mut self.data,
            &mut self.levels,
            &mut self.offsets,
            &mut self.indices,
            states(self.format),
        );
        self
    }

    fn into_ours(self) -> Micromaps {
        let map = |(&offset, &level): (&u32, &u8)| Map { offset, level: level.into(), format: self.format as u16 };
        Micromaps {
            maps: self.offsets.iter().zip(&self.levels).map(map).collect(),
            data: self.data,
            indices: self.indices,
        }
    }
}
