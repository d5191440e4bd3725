//! Tests opacity micromaps.

use fastrand::Rng;
use glam::{DVec2, Vec2};
use gltfpack_core::micromap::{self, AlphaTexture, Format, Map, Micromaps, Options, State, Wrap};

use crate::shapes;

struct Case {
    alphas: Vec<u8>,
    size: [u32; 2],
    cutoff: f32,
    wrap: [Wrap; 2],
    is_nearest: bool,
    uvs: Vec<[f32; 2]>,
    indices: Vec<u32>,
    options: Options,
}

impl Case {
    /// Returns a texture of hard or soft blobs with some noise, under triangles of any size and shape.
    fn random(rng: &mut Rng) -> Self {
        let size = [(); 2].map(|()| rng.choice([1, 2, 7, 64, 65, 200]).unwrap());
        let frequency = rng.f32() * 0.6;
        let hardness = rng.choice([100.0, 10_000.0]).unwrap();
        let noise = rng.choice([0.0, 0.01]).unwrap();
        let alpha = |texel: u32| match ((texel % size[0]) as f32 * frequency).sin()
            * ((texel / size[0]) as f32 * frequency * 0.7).cos()
        {
            _ if rng.f32() < noise => rng.u8(..),
            wave => (128.0 + wave * hardness) as u8,
        };
        let alphas = (0..size[0] * size[1]).map(alpha).collect();
        let extent = rng.choice([0.02, 0.3, 1.0, 6.0]).unwrap();
        let origin = rng.choice([0.0, 0.4, -0.1, -3.0, 100.0]).unwrap();
        let mut options = Options::default();
        options.max_level = rng.u8(0..=5);
        options.edge = rng.choice([0.0, 1.0, 3.0]).unwrap();
        Self {
            alphas,
            size,
            cutoff: rng.choice([0.5, 0.5, 0.3, 0.9, 0.0, 1.0, 2.0]).unwrap(),
            wrap: [(); 2].map(|()| rng.choice([Wrap::Repeat, Wrap::Mirror, Wrap::Clamp]).unwrap()),
            is_nearest: rng.u8(..5) == 0,
            uvs: (0..6).map(|_| [(); 2].map(|()| origin + rng.f32() * extent)).collect(),
            indices: (0..24).map(|_| rng.u32(..6)).collect(),
            options,
        }
    }

    /// Returns a case that meshoptimizer supports too.
    fn basic(rng: &mut Rng) -> Self {
        let mut case = Self { cutoff: 0.5, wrap: [Wrap::Repeat; 2], is_nearest: false, ..Self::random(rng) };
        case.uvs.iter_mut().for_each(|uv| *uv = [rng.f32(), rng.f32()]);
        case
    }

    fn build(&self, format: Format) -> Micromaps {
        let texture = AlphaTexture::new(&self.alphas, self.size, self.cutoff).with_wrap(self.wrap);
        let mut options = self.options;
        options.format = format;
        micromap::build(
            &self.indices,
            &self.uvs,
            &if self.is_nearest { texture.with_nearest_filter() } else { texture },
            &options,
        )
    }

    fn corners(&self, triangle: usize) -> [[f32; 2]; 3] {
        [0, 1, 2].map(|corner| self.uvs[self.indices[triangle * 3 + corner] as usize])
    }

    /// Returns the alpha that a sampler gives, minus the cutoff.
    fn excess(&self, triangle: usize, [u, v]: [f32; 2]) -> f64 {
        let [a, b, c] = self.corners(triangle).map(|uv| Vec2::from(uv).as_dvec2());
        let position =
            (a + (b - a) * f64::from(u) + (c - a) * f64::from(v)) * DVec2::from(self.size.map(f64::from)) - 0.5;
        let texel = |coordinate: DVec2| {
            let [x, y] = [0, 1].map(|axis| {
                let coordinate = coordinate[axis] as i64;
                let size = i64::from(self.size[axis]);
                match self.wrap[axis] {
                    Wrap::Clamp => coordinate.clamp(0, size - 1),
                    Wrap::Mirror if coordinate.div_euclid(size) % 2 != 0 => size - 1 - coordinate.rem_euclid(size),
                    _ => coordinate.rem_euclid(size),
                }
            });
            f64::from(self.alphas[(y * i64::from(self.size[0]) + x) as usize])
        };
        let near = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|step| position.floor() + step);
        let filtered = near
            .iter()
            .map(|&coordinate| texel(coordinate) * (1.0 - (coordinate - position).abs()).element_product())
            .sum();
        (if self.is_nearest { texel(position.round()) } else { filtered }) - f64::from(self.cutoff) * 255.0
    }
}

fn sample_points(rng: &mut Rng, count: usize) -> Vec<(usize, [f32; 2])> {
    let position = |[u, v]: [f32; 2]| if u + v > 1.0 { [1.0 - u, 1.0 - v] } else { [u, v] };
    (0..count).map(|at| (at % 8, position([rng.f32(), rng.f32()]))).collect()
}

#[test]
fn states_never_contradict_the_texture() {
    let mut rng = Rng::with_seed(1);
    let mut known = 0;
    for _ in 0..600 {
        let case = Case::random(&mut rng);
        let [four, two] = [Format::FourState, Format::TwoState].map(|format| case.build(format));
        for (triangle, position) in sample_points(&mut rng, 4000) {
            let state = four.state(triangle, position);
            let excess = case.excess(triangle, position);
            // Floats locate a microtriangle to about a ten-thousandth of a texel.
            assert!(
                !(state == State::Opaque && excess < -0.05 || state == State::Transparent && excess > 0.05),
                "{state:?} at {excess}"
            );
            if matches!(state, State::Opaque | State::Transparent) {
                assert_eq!(two.state(triangle, position), state);
                known += 1;
            }
        }
    }
    assert!(known > 600 * 4000 / 2, "{known}");
}

#[test]
fn a_single_texel_or_a_dip_between_two_texels_is_detected() {
    let state = |alphas: &[u8], side: u32, uvs| {
        let mut map = [0];
        let texture = AlphaTexture::new(alphas, [side; 2], 0.5).with_wrap([Wrap::Clamp; 2]);
        micromap::rasterize(&mut map, 0, Format::FourState, uvs, &texture);
        map[0]
    };
    let mut alphas = vec![255; 64 * 64];
    alphas[50 * 64 + 50] = 0;
    assert_eq!(state(&alphas, 64, [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]), State::Opaque as u8);
    assert_eq!(state(&alphas, 64, [[1.0, 1.0], [1.0, 0.0], [0.0, 1.0]]), State::UnknownOpaque as u8);
    let sliver = [[0.25, 0.25], [0.75, 0.75], [0.74, 0.75]];
    assert_eq!(state(&[200, 0, 0, 200], 2, sliver), State::UnknownOpaque as u8);
    assert_eq!(state(&[200, 100, 100, 200], 2, sliver), State::Opaque as u8);
}

#[test]
fn the_layout_and_the_levels_match_meshoptimizer() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..200 {
        let case = Case::basic(&mut rng);
        let maps = case.build(Format::FourState);
        let [width, height] = case.size;
        let Options { max_level, edge, .. } = case.options;
        let plan = meshopt::opacity_map_measure(&case.indices, &case.uvs, width, height, max_level, edge);
        let texture = meshopt::AlphaTexture { data: &case.alphas, stride: 1, pitch: width as usize, width, height };
        for triangle in (0..8).filter(|_| width.min(height) >= 64) {
            let map = maps.maps[maps.indices[triangle] as usize];
            assert_eq!(map.level, plan.levels[plan.indices[triangle] as usize].into());
            let mut peer = vec![0; meshopt::opacity_map_entry_size(map.level as u8, meshopt::OpacityStates::Four)];
            meshopt::opacity_map_rasterize(
                &mut peer,
                map.level as u8,
                meshopt::OpacityStates::Four,
                &case.corners(triangle),
                &texture,
            );
            assert_eq!(peer.len(), map.range().len());
            for at in 0..1 << (2 * map.level) {
                let [ours, peer] = [&maps.data[map.range()], &peer].map(|states| states[at / 4] >> (at % 4 * 2) & 3);
                assert!(ours >= 2 || ours == peer & 1);
            }
        }
    }
}

#[test]
fn triangles_with_the_same_uvs_share_a_request() {
    let uvs = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, 0.0]];
    let plan = micromap::plan(&[0u32, 1, 2, 1, 2, 0, 3, 1, 2], &uvs, [4096; 2], &Options::default());
    assert_eq!(plan.indices, [0, 1, 0]);
    assert_eq!(Vec::from_iter(plan.requests.iter().map(|request| (request.triangle, request.level))), [(0, 6), (1, 6)]);
}

#[test]
fn compacting_keeps_states_and_removes_duplicates() {
    let mut rng = Rng::with_seed(3);
    for format in [Format::FourState, Format::TwoState].into_iter().cycle().take(400) {
        let maps = Case::random(&mut rng).build(format);
        let mut alone = maps.clone();
        let mut both = maps.clone();
        both.append(&maps);
        alone.compact();
        both.compact();
        assert_eq!((&both.data, &both.maps, &both.indices), (&alone.data, &alone.maps, &alone.indices.repeat(2)));
        assert!(
            sample_points(&mut rng, 2000)
                .into_iter()
                .all(|(triangle, position)| alone.state(triangle, position) == maps.state(triangle, position))
        );

        let states =
            if format == Format::TwoState { meshopt::OpacityStates::Two } else { meshopt::OpacityStates::Four };
        let (mut levels, mut offsets): (Vec<u8>, Vec<u32>) =
            maps.maps.iter().map(|map| (map.level as u8, map.offset)).unzip();
        let Micromaps { mut data, mut indices, .. } = maps;
        meshopt::opacity_map_compact(&mut data, &mut levels, &mut offsets, &mut indices, states);
        assert!(alone.data.len() <= data.len());
        assert!(alone.indices.iter().zip(indices).all(|(&ours, peer)| ours.min(0) == peer.min(0)));
    }
}

#[test]
fn a_map_that_is_finer_than_its_states_is_lowered() {
    let data = [[0x55; 16], [0; 16], [0xff; 16], [0xaa; 16]].concat();
    let mut maps = Micromaps { data, maps: vec![Map { offset: 0, level: 4, format: 2 }], indices: vec![0, -4] };
    maps.compact();
    assert_eq!((maps.data, maps.maps[0].level, maps.indices), (vec![0b10_11_00_01], 1, vec![0, -4]));
}

#[test]
fn every_layout_of_a_texture_gives_the_same_maps_on_any_threads() {
    let case = Case {
        size: [200; 2],
        alphas: (0..200 * 200).map(|at| (at * 7 % 900 / 4) as u8).collect(),
        ..Case::basic(&mut Rng::with_seed(4))
    };
    let expected = shapes::on_1_and_5_threads(|| case.build(Format::FourState));
    let rgba: Vec<[u8; 4]> = case.alphas.iter().map(|&alpha| [!alpha, 0, 255, alpha]).collect();
    let padded: Vec<u8> =
        case.alphas.chunks(200).flat_map(|row| row.iter().flat_map(|&alpha| [alpha, 9]).chain([0; 5])).collect();
    for texture in
        [AlphaTexture::from_rgba(&rgba, case.size, 0.5), AlphaTexture::strided(&padded, case.size, 2, 405, 0.5)]
    {
        assert_eq!(micromap::build(&case.indices, &case.uvs, &texture, &case.options), expected);
    }
}

#[test]
fn huge_and_non_finite_uvs_give_unknown_states() {
    let texture = AlphaTexture::new(&[0, 255], [2, 1], 0.5);
    for far in [f32::NAN, f32::INFINITY, -1e30, 3e9, 1e6] {
        for list in [[0u16, 1, 2], [2, 0, 1]] {
            let maps = micromap::build(&list, &[[0.0, 0.0], [0.0, 1.0], [far, 0.0]], &texture, &Options::default());
            assert_eq!(maps.state(0, [0.3, 0.3]), State::UnknownOpaque);
        }
    }
}

#[test]
fn two_states_follow_the_larger_part_at_any_cutoff() {
    for (cutoff, few, many) in [(0.9, 0, 255), (1.0, 0, 255), (0.1, 255, 0)] {
        let alphas = Vec::from_iter((0..64).map(|x| if x > 40 { few } else { many }));
        let mut map = [0];
        let texture = AlphaTexture::new(&alphas, [64, 1], cutoff).with_wrap([Wrap::Clamp; 2]);
        micromap::rasterize(&mut map, 0, Format::TwoState, [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]], &texture);
        assert_eq!(map[0], many / 255);
    }
}
