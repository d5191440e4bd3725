//! Sorts splats into classes by how much they show, and rounds each class only as finely as that needs.

use glam::Vec3;
use gltfpack_core::order;
use gltfpack_document::{AccessorType, Attribute, Component, Format, Geometry, Stream, splats};
use rayon::prelude::*;

use super::field::{self, Shape, quantile};
use super::{encode, knob};
use crate::passes::quantize::{exponent_below, with_exponents};

/// An error in each class shows about half as much as in the one before it.
const CLASS_COUNT: i32 = 4;

/// Replaces the attributes of the splats by rounded ones, in an order in which neighbours are alike.
pub(super) fn sort_and_round(geometry: &mut Geometry, position_bits: Option<u32>) {
    let shapes = field::shapes(geometry);
    let classes = classify(&shapes);
    let positions = geometry.attributes[&Attribute::Position].vectors::<3>();
    let position_exponent = position_exponent(&positions, &shapes, position_bits);
    let mut order = order::points_spatially(&positions).sources().to_vec();
    order.sort_by_key(|&splat| classes[splat as usize]);
    field::select(geometry, &order);
    let splats = Vec::from_iter(order.iter().map(|&splat| (shapes[splat as usize], classes[splat as usize])));
    drop((shapes, classes, order));

    let (sb, tb, rs, os) = (knob("SB", 3.0) as i32, knob("TB", 1.0) as i32, knob("RS", 63.0) as i32, knob("OS", 4.0));
    let (c0, c1, dz) = (knob("C0", -5.0) as i32, knob("C1", -4.0) as i32, knob("DZ", 0.15));
    let harmonics = (0..splats::coefficient_count(splats::degree(geometry).unwrap_or(0))).map(splats::coefficient);
    let harmonics = Vec::from_iter(harmonics);
    let (position, rotation, scale, opacity) =
        (Attribute::Position, splats::rotation(), splats::scale(), splats::opacity());
    geometry.attributes.par_iter_mut().for_each(|(attribute, stream)| {
        let rounded = if *attribute == position {
            with_exponents(AccessorType::Vec3, &stream.values(), |_, _| position_exponent)
        } else if *attribute == rotation {
            encode::rotations(&Vec::from_iter(
                splats.iter().map(|&(shape, class)| encode::rotation(shape.rotation, (rs >> (class / 2)) as i8)),
            ))
        } else if *attribute == scale {
            let words = |&(shape, class): &(Shape, i32)| {
                let bits = sb - class / 2;
                let word = |value: f32, bits: i32| encode::multiple(value, exponent_below(value.into()) - bits);
                let Vec3 { x, y, z } = shape.scale;
                [word(x, bits), word(y, bits), word(z, if z < y / 4.0 { tb } else { bits })]
            };
            encode::vectors(&Vec::from_iter(splats.iter().map(words)))
        } else if *attribute == opacity {
            let byte = |&(shape, _): &(Shape, i32)| {
                let exact = shape.opacity * 255.0;
                (if exact < 4.0 * os { exact.round() } else { 255.0 - ((255.0 - exact) / os).round() * os }) as u8
            };
            Stream::from_slice(
                Format::normalized(Component::U8, AccessorType::Scalar),
                &Vec::from_iter(splats.iter().map(byte)),
            )
        } else if *attribute == harmonics[0] {
            coefficients(stream, splats.iter().map(|&(_, class)| c0 + class.min(2)), 0.0)
        } else if harmonics.contains(attribute) {
            coefficients(stream, splats.iter().map(|&(_, class)| c1 + class), dz)
        } else {
            return;
        };
        stream.set(rounded);
    });
}

fn classify(shapes: &[Shape]) -> Vec<i32> {
    let power = knob("PW", 0.5);
    let weight = |shape: &Shape| shape.opacity * shape.radius().powf(power);
    let reference = quantile(shapes.iter().map(weight), knob("Q", 0.75));
    shapes
        .iter()
        .map(|shape| (-exponent_below(f64::from(weight(shape) / reference))).clamp(0, CLASS_COUNT - 1))
        .collect()
}

fn position_exponent(positions: &[[f32; 3]], shapes: &[Shape], bits: Option<u32>) -> i32 {
    let (min, max) =
        positions.iter().fold((Vec3::MAX, Vec3::MIN), |(min, max), &at| (min.min(at.into()), max.max(at.into())));
    let of_extent = |bits: u32| (max - min).max_element() * encode::power_of_two(-(bits as i32));
    let of_splats = || quantile(shapes.iter().map(|shape| shape.scale.y), 0.5) / knob("P", 4.0);
    exponent_below(bits.map_or_else(|| of_splats().min(of_extent(12)), of_extent).into())
}

fn coefficients(stream: &Stream, exponents: impl Iterator<Item = i32>, dead_zone: f32) -> Stream {
    let mut previous = [0.0f32; 3];
    let round = |(color, exponent): (&[f32; 3], i32)| {
        let step = encode::power_of_two(exponent);
        std::array::from_fn(|channel| {
            let steps = color[channel] / step;
            let pulled = steps + (previous[channel] - steps).clamp(-dead_zone, dead_zone);
            previous[channel] = pulled.round();
            encode::multiple(previous[channel] * step, exponent)
        })
    };
    encode::vectors(&Vec::from_iter(stream.vectors::<3>().iter().zip(exponents).map(round)))
}
