//! Sorts splats into classes by how much they show, and rounds each class only as finely as that needs.

use glam::Vec3;
use gltfpack_core::order;
use gltfpack_document::{AccessorType, Attribute, Component, Format, Geometry, Stream, splats};
use rayon::prelude::*;

use super::encode;
use super::field::{self, Shape, quantile};
use crate::passes::quantize::{exponent_below, with_exponents};

/// The precision of one class of splats.
struct Precision {
    /// The coefficient of degree 0 is a multiple of 2 to this power.
    diffuse_exponent: i32,
    /// So are the higher coefficients, which take most of the bytes and cause most of the error.
    specular_exponent: i32,
    /// A scale has this many bits after its leading one.
    scale_bits: i32,
    rotation_steps: i8,
}

/// An error in each class shows about half as much as in the one before it.
const CLASSES: [Precision; 3] = [
    Precision { diffuse_exponent: -5, specular_exponent: -4, scale_bits: 3, rotation_steps: 63 },
    Precision { diffuse_exponent: -4, specular_exponent: -3, scale_bits: 3, rotation_steps: 63 },
    Precision { diffuse_exponent: -3, specular_exponent: -3, scale_bits: 2, rotation_steps: 31 },
];
/// This ratio of the splats is in the first class.
const FINEST_RATIO: f32 = 0.25;
/// The width of the median splat spans at least this many steps of a position.
const STEPS_PER_WIDTH: f32 = 6.0;
/// Positions have at least this many bits across the field, however wide its splats are.
const MIN_POSITION_BITS: u32 = 10;
/// An opacity is a multiple of this many 255ths, unless it is so low that a step would be a large part of it.
const OPACITY_STEP: f32 = 4.0;

/// Replaces the attributes of the splats by rounded ones, in an order in which neighbours are alike.
pub(super) fn sort_and_round(geometry: &mut Geometry, position_bits: Option<u32>) {
    let shapes = field::shapes(geometry);
    let classes = classify(&shapes);
    let positions = geometry.attributes[&Attribute::Position].vectors::<3>();
    let position_exponent = position_exponent(&positions, &shapes, position_bits);
    let mut order = order::points_spatially(&positions).sources().to_vec();
    order.sort_by_key(|&splat| classes[splat as usize]);
    field::select(geometry, &order);
    let sorted =
        Vec::from_iter(order.into_iter().map(|splat| (shapes[splat as usize], &CLASSES[classes[splat as usize]])));
    drop((shapes, classes));

    let harmonics = field::harmonics(geometry);
    let (rotation, scale, opacity) = (splats::rotation(), splats::scale(), splats::opacity());
    geometry.attributes.par_iter_mut().for_each(|(attribute, stream)| {
        let all = sorted.iter();
        stream.set(match attribute {
            Attribute::Position => with_exponents(AccessorType::Vec3, &stream.values(), |_, _| position_exponent),
            _ if *attribute == rotation => {
                encode::rotations(all.map(|(shape, class)| (shape.rotation, class.rotation_steps)))
            }
            _ if *attribute == scale => encode::vectors(all.map(|(shape, class)| {
                shape.scale.to_array().map(|value| (value, exponent_below(value.into()) - class.scale_bits))
            })),
            _ if *attribute == opacity => {
                let bytes = Vec::from_iter(all.map(|(shape, _)| opacity_byte(shape.opacity)));
                Stream::from_slice(Format::normalized(Component::U8, AccessorType::Scalar), &bytes)
            }
            _ if harmonics.contains(attribute) => {
                let is_diffuse = *attribute == harmonics[0];
                let exponents =
                    all.map(|(_, class)| if is_diffuse { class.diffuse_exponent } else { class.specular_exponent });
                encode::vectors(
                    stream
                        .vectors::<3>()
                        .iter()
                        .zip(exponents)
                        .map(|(color, exponent)| color.map(|value| (value, exponent))),
                )
            }
            _ => return,
        });
    });
}

/// Returns the class of each splat. Its size counts less than in proportion, since large splats tend to be far away.
fn classify(shapes: &[Shape]) -> Vec<usize> {
    let weight = |shape: &Shape| shape.opacity * shape.radius().sqrt() * shape.radius().sqrt().sqrt();
    let threshold = quantile(shapes.iter().map(weight), 1.0 - FINEST_RATIO);
    let class = |shape: &Shape| {
        (0..CLASSES.len() - 1).take_while(|&class| weight(shape) * ((1 << class) as f32) < threshold).count()
    };
    shapes.iter().map(class).collect()
}

/// A shift shows as much in a small splat as in a large one, so all share one step.
fn position_exponent(positions: &[[f32; 3]], shapes: &[Shape], bits: Option<u32>) -> i32 {
    let (min, max) =
        positions.iter().fold((Vec3::MAX, Vec3::MIN), |(min, max), &at| (min.min(at.into()), max.max(at.into())));
    let of_extent = |bits: u32| (max - min).max_element() * encode::power_of_two(-(bits.min(24) as i32));
    let of_splats = || quantile(shapes.iter().map(|shape| shape.scale.y), 0.5) / STEPS_PER_WIDTH;
    exponent_below(bits.map_or_else(|| of_splats().min(of_extent(MIN_POSITION_BITS)), of_extent).into())
}

fn opacity_byte(opacity: f32) -> u8 {
    let step = if opacity * 255.0 < OPACITY_STEP * OPACITY_STEP { 1.0 } else { OPACITY_STEP };
    (255.0 - ((1.0 - opacity) * 255.0 / step).round() * step) as u8
}
