//! All that a vertex shows besides its position, as the numbers that the simplifier weighs.

use glam::{Vec3, Vec4};
use gltfpack_core::simplify::uv_weight;
use gltfpack_document::{Attribute, Geometry, Stream};
use rayon::prelude::*;

use crate::passes::mesh::Influences;

const NORMAL_WEIGHT: f32 = 0.5;
const COLOR_WEIGHT: f32 = 1.0;
/// Of the weight at which a texture that slides counts like a surface that moves.
const UV_SHARE: f32 = 0.35;
const SKIN_WEIGHT: f32 = 1.0;
/// Further targets are added to these with signs at random, which keeps the sum of their squares.
const MORPH_SLOTS: usize = 4;

/// Where a signal comes from.
#[derive(Clone, PartialEq)]
enum Signal {
    Attribute(Attribute),
    /// A blend of one direction for each joint. Vertices that differ in it move apart.
    Skin,
    Morph(usize),
}

struct Column {
    signal: Signal,
    start: usize,
    width: usize,
    /// For each primitive. Zero where it lacks the signal.
    weights: Vec<f32>,
}

/// A row for each vertex of some primitives, with the weights applied.
#[derive(Default)]
pub(super) struct Signals {
    columns: Vec<Column>,
    pub(super) values: Vec<f32>,
    /// A one for each value of a row.
    pub(super) weights: Vec<f32>,
}

impl Signals {
    /// `share` of the triangles are to stay, which tells how large they will be.
    pub(super) fn of(geometries: &[Geometry], share: f32) -> Self {
        let mut signals = Self::default();
        let uv_sets = (0..).map(Attribute::TexCoord);
        let uv_sets = uv_sets.take_while(|set| geometries.iter().any(|geometry| geometry.attributes.contains_key(set)));
        let attributes = [Attribute::Normal, Attribute::Color(0)].into_iter().chain(uv_sets).map(Signal::Attribute);
        for signal in attributes.chain([Signal::Skin]).chain((0..MORPH_SLOTS).map(Signal::Morph)) {
            let (widths, weights): (Vec<usize>, Vec<f32>) =
                geometries.iter().map(|geometry| signal.width_and_weight(geometry, share).unwrap_or_default()).unzip();
            let start = signals.weights.len();
            let width = widths.into_iter().max().unwrap_or(0);
            signals.weights.resize(start + width, 1.0);
            signals.columns.extend((width > 0).then_some(Column { signal, start, width, weights }));
        }
        let row = signals.weights.len();
        signals.values = vec![0.0; geometries.iter().map(Geometry::vertex_count).sum::<usize>() * row];
        let mut rest = &mut signals.values[..];
        for (number, geometry) in geometries.iter().enumerate() {
            let own = rest.split_off_mut(..geometry.vertex_count() * row).unwrap_or_default();
            for column in signals.columns.iter().filter(|column| column.weights[number] > 0.0) {
                let rows = own.par_chunks_exact_mut(row).with_min_len(1 << 16);
                let cells = rows.map(|row| &mut row[column.start..][..column.width]);
                column.signal.fill(geometry, column.weights[number], cells);
            }
        }
        signals
    }

    /// Stores new rows for some vertices of a primitive. Skins and morph targets stay as they are.
    pub(super) fn store<'a>(
        &self,
        number: usize,
        geometry: &mut Geometry,
        rows: impl Iterator<Item = (usize, &'a [f32])> + Clone,
    ) {
        for column in self.columns.iter().filter(|column| column.weights[number] > 0.0) {
            let Signal::Attribute(attribute) = &column.signal else { continue };
            let Some(stream) = geometry.attributes.get_mut(attribute) else { continue };
            let width = stream.format().accessor_type.width();
            stream.edit_values(|values| {
                for (vertex, row) in rows.clone() {
                    let own = &mut values[vertex * width..][..width];
                    let new = &row[column.start..];
                    if *attribute == Attribute::Normal {
                        Vec3::from_slice(new).normalize_or(Vec3::from_slice(own)).write_to_slice(own);
                        continue;
                    }
                    let most = if matches!(attribute, Attribute::Color(_)) { (0.0, 1.0) } else { (f32::MIN, f32::MAX) };
                    own.iter_mut()
                        .zip(new)
                        .for_each(|(own, new)| *own = (new / column.weights[number]).clamp(most.0, most.1));
                }
            });
        }
    }
}

impl Signal {
    fn width_and_weight(&self, geometry: &Geometry, share: f32) -> Option<(usize, f32)> {
        let indices = geometry.index_list();
        let target = geometry.element_count() as f32 * share;
        let (width, weight) = match self {
            Self::Attribute(attribute) => {
                let stream = geometry.attributes.get(attribute)?;
                let weight = match attribute {
                    Attribute::Normal => NORMAL_WEIGHT,
                    Attribute::Color(_) => COLOR_WEIGHT,
                    _ => UV_SHARE * uv_weight(indices, &stream.vectors(), target as usize),
                };
                (stream.format().accessor_type.width(), weight)
            }
            Self::Skin => geometry.is_skinned().then_some((4, SKIN_WEIGHT))?,
            // A delta is a distance already, so the weight undoes the width of the patch.
            Self::Morph(slot) => {
                (3, morphs(geometry, *slot).next().map(|_| (target.max(1.0) / area(geometry, indices)).sqrt())?)
            }
        };
        weight.is_normal().then_some((width, weight))
    }

    fn fill<'a>(&self, geometry: &Geometry, weight: f32, cells: impl IndexedParallelIterator<Item = &'a mut [f32]>) {
        match self {
            Self::Attribute(attribute) => {
                let stream = &geometry.attributes[attribute];
                cells.zip(stream.values().par_chunks_exact(stream.format().accessor_type.width())).for_each(
                    |(cell, values)| {
                        cell.iter_mut().zip(values).for_each(|(cell, value)| *cell = value * weight);
                    },
                );
            }
            Self::Skin => {
                let Some(influences) = Influences::read(geometry) else { return };
                cells.zip(Vec::from_iter(influences.vertices())).for_each(|(cell, pairs)| {
                    let blend: Vec4 = pairs.iter().map(|&(joint, share)| direction(joint.into()) * share).sum();
                    (blend * weight).write_to_slice(cell);
                });
            }
            Self::Morph(slot) => {
                let mut sums = vec![Vec3::ZERO; geometry.vertex_count()];
                for (target, deltas) in morphs(geometry, *slot) {
                    let factor = weight.copysign(direction(target).x);
                    sums.iter_mut()
                        .zip(deltas.vectors().iter())
                        .for_each(|(sum, &delta)| *sum += Vec3::from(delta) * factor);
                }
                cells.zip(sums).for_each(|(cell, sum)| sum.write_to_slice(cell));
            }
        }
    }
}

/// The position deltas that go into a slot, with the numbers of their targets.
fn morphs(geometry: &Geometry, slot: usize) -> impl Iterator<Item = (usize, &Stream)> {
    let targets = geometry.targets.iter().enumerate().skip(slot).step_by(MORPH_SLOTS);
    targets.filter_map(|(number, target)| Some((number, target.get(&Attribute::Position)?)))
}

fn area(geometry: &Geometry, indices: &[u32]) -> f32 {
    let positions = geometry.attributes[&Attribute::Position].vectors::<3>();
    let of_triangle = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| Vec3::from(positions[vertex as usize]).as_dvec3());
        (b - a).cross(c - a).length() / 2.0
    };
    indices.as_chunks().0.iter().map(of_triangle).sum::<f64>() as f32
}

/// A unit vector that looks random.
fn direction(seed: usize) -> Vec4 {
    let bytes = xxhash_rust::xxh3::xxh3_64(&(seed as u64).to_le_bytes()).to_le_bytes();
    let vector = glam::DVec4::from_array(std::array::from_fn(|lane| f64::from(bytes[lane]) - 127.5));
    vector.normalize().as_vec4()
}
