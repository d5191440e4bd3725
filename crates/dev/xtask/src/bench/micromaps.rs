//! Opacity micromaps beside the `meshopt` crate's, on the meshes whose base colour has cut-outs.

use std::path::PathBuf;

use gltfpack_core::micromap::{self, AlphaTexture, Format, Map, Micromaps, Options, State};
use gltfpack_document::{AlphaMode, Document, Material};
use gltfpack_texture::Pixels;
use meshopt::OpacityStates;

use super::contest::{Contests, Figures, both, counts};
use super::model::{Mesh, triangle_list};

/// The peer knows no other.
const CUTOFF: f32 = 0.5;
/// For each material.
const SAMPLES: usize = 50_000;

/// A texture, and the triangles of one material as one mesh.
struct Cutout {
    pixels: Pixels,
    mesh: Mesh,
}

pub(crate) fn run(files: &[PathBuf], repeat: usize) {
    let documents = files.iter().filter_map(|file| gltfpack_document::read_file(file).ok());
    let models: Vec<Vec<Cutout>> =
        documents.map(|input| cutouts(&input.document)).filter(|all| !all.is_empty()).collect();
    let mut contests = Contests::new(repeat);
    contests.judge(
        "Plan",
        &models,
        |Cutout { pixels, mesh }| micromap::plan(&mesh.indices, &mesh.uvs, pixels.size(), &Options::default()),
        Cutout::peer_plan,
        |_, ours, peer| {
            let size = |level: u8| Format::FourState.map_size(level);
            let own = ours.requests.iter().map(|request| size(request.level)).sum();
            vec![counts("bytes", own, peer.levels.into_iter().map(size).sum())]
        },
    );
    for (name, format) in [("four", Format::FourState), ("two", Format::TwoState)] {
        contests.judge(
            &format!("Plan and rasterize, {name} states"),
            &models,
            |cutout| cutout.ours(format),
            |cutout| cutout.peers(format),
            |cutout, mut ours, peer| {
                ours.compact();
                cutout.figures(&ours, &peer.compacted().into_ours(), format)
            },
        );
        let same_maps = |cutout: &Cutout| (cutout.peers(format).into_ours(), cutout.peers(format));
        contests.judge(
            &format!("Compact the same maps, {name} states"),
            &Vec::from_iter(models.iter().map(|all| all.iter().map(same_maps).collect())),
            |(maps, _)| {
                let mut maps = maps.clone();
                maps.compact();
                maps
            },
            |(_, maps)| maps.clone().compacted(),
            |_, ours, peer| vec![counts("bytes", bytes(&ours), bytes(&peer.into_ours()))],
        );
    }
    contests.print(&format!("Opacity micromaps on one thread, over {} models", models.len()));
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
        for part in primitives.filter_map(|own| triangle_list(&own.geometry)).filter(|part| !part.uvs.is_empty()) {
            mesh.indices.extend(part.indices.iter().map(|index| index + mesh.uvs.len() as u32));
            mesh.uvs.extend(part.uvs);
        }
        let [least, greatest] = pixels.bounds();
        (least[3] < 128 && greatest[3] >= 128 && !mesh.indices.is_empty()).then_some(Cutout { pixels, mesh })
    };
    document.materials.entries().filter_map(cutout).collect()
}

impl Cutout {
    /// With the time to read the texture.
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

    /// At places that are spread evenly over the triangles, as rays would be if those were of one size.
    fn figures(&self, ours: &Micromaps, peer: &Micromaps, format: Format) -> Figures {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut sample = |at: usize| {
            let triangle = at * ours.indices.len() / SAMPLES;
            let [u, v] = [rng.f32(), rng.f32()];
            let place = if u + v > 1.0 { [1.0 - u, 1.0 - v] } else { [u, v] };
            (triangle, place, self.is_opaque(triangle, place))
        };
        let samples: Vec<_> = (0..SAMPLES).map(&mut sample).collect();
        let count = |maps: &Micromaps, counts: fn(State, bool) -> bool| {
            samples
                .iter()
                .filter(|&&(triangle, place, is_opaque)| counts(maps.state(triangle, place), is_opaque))
                .count() as f64
        };
        let is_unknown = |state, _| matches!(state, State::UnknownOpaque | State::UnknownTransparent);
        let is_wrong = |state, is_opaque| state == if is_opaque { State::Transparent } else { State::Opaque };
        let mut figures = vec![counts("compacted bytes", bytes(ours), bytes(peer))];
        figures
            .extend((format == Format::FourState).then(|| both("unknown", ours, peer, |maps| count(maps, is_unknown))));
        figures.push(both("wrong", ours, peer, |maps| count(maps, is_wrong)));
        figures
    }

    fn is_opaque(&self, triangle: usize, [u, v]: [f32; 2]) -> bool {
        let [a, b, c] = self.corners(triangle).map(|uv| glam::Vec2::from(uv).as_dvec2());
        let size = glam::DVec2::from(self.pixels.size().map(f64::from));
        let place = (a + (b - a) * f64::from(u) + (c - a) * f64::from(v)) * size - 0.5;
        let share = |step: glam::DVec2| {
            let texel = (place.floor() + step).rem_euclid(size);
            let alpha = self.pixels.texels()[(texel.y * size.x + texel.x) as usize][3];
            f64::from(alpha) * (1.0 - (place.floor() + step - place).abs()).element_product()
        };
        [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(|step| share(step.into())).iter().sum::<f64>()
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
