//! The vertex attributes other than position, as the weighted values that the simplifier's quadrics measure.

use glam::{Vec3, Vec4};
use gltfpack_core::simplify::uv_weight;
use gltfpack_document::{Attribute, Geometry, Stream};
use rayon::prelude::*;

use crate::support::Influences;

const NORMAL_WEIGHT: f32 = 0.5;
const COLOR_WEIGHT: f32 = 1.0;
/// This scales the UV weight at which a sliding texture would cost as much as a moving surface.
const UV_WEIGHT_SCALE: f32 = 0.35;
const SKIN_WEIGHT: f32 = 1.0;
/// Further morph targets are added to these slots with random signs, which preserves the expected sum of squares.
const MORPH_SLOTS: usize = 4;

/// The source of one column of values.
#[derive(Clone, PartialEq)]
enum Source {
    Attribute(Attribute),
    /// The value is a blend of one random direction per joint, so vertices that differ in it move apart when animated.
    Skin,
    Morph(usize),
}

struct Column {
    source: Source,
    start: usize,
    width: usize,
    /// There is one weight per primitive, which is zero if the primitive lacks the source.
    weights: Vec<f32>,
}

/// A row of attribute values for each vertex of some primitives, already multiplied by their weights.
#[derive(Default)]
pub(super) struct WeightedAttributes {
    columns: Vec<Column>,
    pub(super) values: Vec<f32>,
    /// These weights are all one, with one entry for each value in a row.
    pub(super) weights: Vec<f32>,
}

impl WeightedAttributes {
    /// Gathers the attributes. `ratio` of the triangles will remain, which determines their size and so the weights.
    pub(super) fn of(geometries: &[Geometry], ratio: f32) -> Self {
        let mut attributes = Self::default();
        let uv_sets = (0..).map(Attribute::TexCoord);
        let uv_sets = uv_sets.take_while(|set| geometries.iter().any(|geometry| geometry.attributes.contains_key(set)));
        let sources = [Attribute::Normal, Attribute::Color(0)].into_iter().chain(uv_sets).map(Source::Attribute);
        for source in sources.chain([Source::Skin]).chain((0..MORPH_SLOTS).map(Source::Morph)) {
            let (widths, weights): (Vec<usize>, Vec<f32>) =
                geometries.iter().map(|geometry| source.width_and_weight(geometry, ratio).unwrap_or_default()).unzip();
            let start = attributes.weights.len();
            let width = widths.into_iter().max().unwrap_or(0);
            attributes.weights.resize(start + width, 1.0);
            attributes.columns.extend((width > 0).then_some(Column { source, start, width, weights }));
        }
        let row = attributes.weights.len();
        attributes.values = vec![0.0; geometries.iter().map(Geometry::vertex_count).sum::<usize>() * row];
        let mut remaining = &mut attributes.values[..];
        for (index, geometry) in geometries.iter().enumerate() {
            let block = remaining.split_off_mut(..geometry.vertex_count() * row).unwrap_or_default();
            for column in attributes.columns.iter().filter(|column| column.weights[index] > 0.0) {
                let rows = block.par_chunks_exact_mut(row).with_min_len(1 << 16);
                let cells = rows.map(|row| &mut row[column.start..][..column.width]);
                column.source.fill(geometry, column.weights[index], cells);
            }
        }
        attributes
    }

    /// Writes updated rows back to some vertices of a primitive. Skin weights and morph targets are not changed.
    pub(super) fn store<'a>(
        &self,
        index: usize,
        geometry: &mut Geometry,
        rows: impl Iterator<Item = (usize, &'a [f32])> + Clone,
    ) {
        for column in self.columns.iter().filter(|column| column.weights[index] > 0.0) {
            let Source::Attribute(attribute) = &column.source else { continue };
            let Some(stream) = geometry.attributes.get_mut(attribute) else { continue };
            let width = stream.format().accessor_type.width();
            stream.edit_values(|values| {
                for (vertex, row) in rows.clone() {
                    let element = &mut values[vertex * width..][..width];
                    let new = &row[column.start..];
                    if *attribute == Attribute::Normal {
                        Vec3::from_slice(new).normalize_or(Vec3::from_slice(element)).write_to_slice(element);
                        continue;
                    }
                    let (min, max) =
                        if matches!(attribute, Attribute::Color(_)) { (0.0, 1.0) } else { (f32::MIN, f32::MAX) };
                    element
                        .iter_mut()
                        .zip(new)
                        .for_each(|(value, new)| *value = (new / column.weights[index]).clamp(min, max));
                }
            });
        }
    }
}

impl Source {
    fn width_and_weight(&self, geometry: &Geometry, ratio: f32) -> Option<(usize, f32)> {
        let indices = geometry.index_list();
        let target = geometry.element_count() as f32 * ratio;
        let (width, weight) = match self {
            Self::Attribute(attribute) => {
                let stream = geometry.attributes.get(attribute)?;
                let weight = match attribute {
                    Attribute::Normal => NORMAL_WEIGHT,
                    Attribute::Color(_) => COLOR_WEIGHT,
                    _ => UV_WEIGHT_SCALE * uv_weight(indices, &stream.vectors(), target as usize),
                };
                (stream.format().accessor_type.width(), weight)
            }
            Self::Skin => geometry.is_skinned().then_some((4, SKIN_WEIGHT))?,
            // A delta is already a distance, so the weight cancels the simplifier's scaling by the width of a triangle.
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
                    let blend: Vec4 =
                        pairs.iter().map(|&(joint, influence)| random_direction(joint.into()) * influence).sum();
                    (blend * weight).write_to_slice(cell);
                });
            }
            Self::Morph(slot) => {
                let mut sums = vec![Vec3::ZERO; geometry.vertex_count()];
                for (target, deltas) in morphs(geometry, *slot) {
                    let factor = weight.copysign(random_direction(target).x);
                    sums.iter_mut()
                        .zip(deltas.vectors().iter())
                        .for_each(|(sum, &delta)| *sum += Vec3::from(delta) * factor);
                }
                cells.zip(sums).for_each(|(cell, sum)| sum.write_to_slice(cell));
            }
        }
    }
}

/// Returns the position deltas that are summed in one slot, with the indices of their morph targets.
fn morphs(geometry: &Geometry, slot: usize) -> impl Iterator<Item = (usize, &Stream)> {
    let targets = geometry.targets.iter().enumerate().skip(slot).step_by(MORPH_SLOTS);
    targets.filter_map(|(index, target)| Some((index, target.get(&Attribute::Position)?)))
}

fn area(geometry: &Geometry, indices: &[u32]) -> f32 {
    let positions = geometry.attributes[&Attribute::Position].vectors::<3>();
    let of_triangle = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| Vec3::from(positions[vertex as usize]).as_dvec3());
        (b - a).cross(c - a).length() / 2.0
    };
    indices.as_chunks().0.iter().map(of_triangle).sum::<f64>() as f32
}

/// Returns a pseudorandom unit vector.
fn random_direction(seed: usize) -> Vec4 {
    let bytes = xxhash_rust::xxh3::xxh3_64(&(seed as u64).to_le_bytes()).to_le_bytes();
    let vector = glam::DVec4::from_array(std::array::from_fn(|lane| f64::from(bytes[lane]) - 127.5));
    vector.normalize().as_vec4()
}
