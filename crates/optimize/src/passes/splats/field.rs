//! The shapes of a field of splats.

use glam::{Mat3, Quat, Vec3, Vec4};
use gltfpack_document::{Attribute, Geometry, splats};
use rayon::prelude::*;

/// An ellipsoid, whose axes are in order of decreasing scale.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) scale: Vec3,
    pub(super) rotation: Quat,
    pub(super) opacity: f32,
}

impl Shape {
    /// Of the 24 ways to name the axes of an ellipsoid, this takes the sorted one that turns least. So each scale has a
    /// narrow range, and the real part of the rotation is its largest component.
    pub(super) fn new(scale: Vec3, rotation: Quat, opacity: f32) -> Self {
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| scale[b].total_cmp(&scale[a]));
        let [x, y] = [0, 1].map(|axis| rotation * Vec3::AXES[order[axis]]);
        let sorted = Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y)));
        let turned = Vec4::AXES.map(|half_turn| sorted * Quat::from_vec4(half_turn));
        let least = turned.into_iter().max_by(|a, b| a.w.abs().total_cmp(&b.w.abs())).unwrap_or(sorted);
        Self {
            scale: order.map(|axis| scale[axis]).into(),
            rotation: least.as_dquat().normalize().as_quat() * least.w.signum(),
            opacity,
        }
    }

    /// Returns the radius of a disc that has the area of the splat's broadest outline.
    pub(super) fn radius(&self) -> f32 {
        self.scale.x.sqrt() * self.scale.y.sqrt()
    }
}

pub(super) fn shapes(geometry: &Geometry) -> Vec<Shape> {
    let scales = geometry.attributes[&splats::scale()].vectors::<3>();
    let rotations = geometry.attributes[&splats::rotation()].vectors::<4>();
    let opacities = geometry.attributes[&splats::opacity()].values();
    let shape = |((&scale, &rotation), &opacity): ((&[f32; 3], &[f32; 4]), &f32)| {
        let rotation = Quat::from_vec4(gltfpack_document::unit_quaternion(rotation));
        Shape::new(Vec3::from(scale).abs(), rotation, opacity.clamp(0.0, 1.0))
    };
    scales.par_iter().zip(&*rotations).zip(&*opacities).with_min_len(1 << 12).map(shape).collect()
}

/// Returns the attributes of the harmonics, starting with that of degree 0.
pub(super) fn harmonics(geometry: &Geometry) -> Vec<Attribute> {
    (0..splats::degree(geometry).map_or(0, splats::coefficient_count)).map(splats::coefficient).collect()
}

/// Keeps the splats at `indices`, in that order.
pub(super) fn select(geometry: &mut Geometry, indices: &[u32]) {
    Vec::from_iter(geometry.streams_mut()).into_par_iter().for_each(|(_, stream)| stream.select(indices));
}

/// Returns the value that `ratio` of the `values` are below. There must be one.
pub(super) fn quantile(values: impl IntoIterator<Item = f32>, ratio: f32) -> f32 {
    let mut values = Vec::from_iter(values);
    let rank = ((values.len() as f32 * ratio) as usize).min(values.len() - 1);
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}
