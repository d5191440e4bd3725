//! A rasterizer that keeps the nearest few fragments of each sample (a k-buffer).
//!
//! The draw order must not show, since the optimizer changes it. So transparent fragments are blended by depth, and
//! surfaces that would z-fight are averaged.

use glam::{DAffine3, DMat3, DVec2, DVec3, Mat3, Vec2, Vec3, Vec3Swizzles, Vec4Swizzles};
use gltfpack_document::AlphaMode;
use rayon::prelude::*;

use crate::bvh::CentredBox;
use crate::instance::Instance;

use crate::primitive::Topology;
use crate::shading::Fragment;
use crate::visible_points::VisiblePoints;
use crate::world::World;

const MAX_FRAGMENTS: usize = 4;
/// Surfaces that are closer together than this ratio of the scene's diagonal are averaged.
const COPLANAR_TOLERANCE: f32 = 5e-4;
/// Points and lines are this many samples wide.
pub(crate) const STROKE_WIDTH: f32 = 4.0;
/// One task draws this many rows. So few stay in the cache, and the side of every image is a multiple of this.
pub(crate) const BAND_ROWS: usize = 8;
/// The camera leaves this ratio of the image free at each side of the model.
const MARGIN: f64 = 0.03;
/// Boxes are padded by this many samples, which is more than rounding can move a triangle's corner out of its box.
const BOX_PADDING: f32 = 1e-3;

/// An orthographic camera with a square grid of samples.
#[derive(Clone, Copy)]
pub(crate) struct Camera {
    view: Mat3,
    /// Maps world space to column, row and depth. Samples lie at whole columns and rows.
    projection: DAffine3,
    pub(crate) side: usize,
    coplanar_tolerance: f32,
}

impl Camera {
    /// Creates a camera that frames all of `world`. The direction `from` must not be vertical.
    pub(crate) fn new(from: DVec3, world: World, diagonal: f64, side: usize) -> Self {
        let back = from.normalize();
        let right = DVec3::Y.cross(from).normalize();
        let axes = [right, back.cross(right)];
        let min = DVec2::from(axes.map(|axis| world.min_along(axis)));
        let max = DVec2::from(axes.map(|axis| -world.min_along(-axis)));
        let centre = if min.is_finite() { min.midpoint(max) } else { DVec2::ZERO };
        let zoom = side as f64 * (1.0 - 2.0 * MARGIN) / (max - min).max_element().max(diagonal / 8.0);
        let view = DMat3::from_cols(axes[0], axes[1], back).transpose();
        let projection = DAffine3::from_translation(DVec2::splat(side as f64 / 2.0).extend(0.0))
            * DAffine3::from_scale(DVec3::new(zoom, -zoom, -1.0))
            * DAffine3::from_mat3_translation(view, -centre.extend(0.0));
        Self { view: view.as_mat3(), projection, side, coplanar_tolerance: COPLANAR_TOLERANCE * diagonal as f32 }
    }

    /// Returns this camera with `factor` times the magnification, centred on the sample at `centre`.
    pub(crate) fn zoomed(&self, centre: DVec2, factor: f64) -> Self {
        let zoom = DAffine3::from_translation(DVec2::splat(self.side as f64 / 2.0).extend(0.0))
            * DAffine3::from_scale(DVec3::new(factor, factor, 1.0))
            * DAffine3::from_translation(-centre.extend(0.0));
        Self { projection: zoom * self.projection, ..*self }
    }

    /// Returns the linear colour of each sample over `background`, or `None` where nothing is drawn.
    ///
    /// Each band visits only the BVH nodes that contain one of its samples. So nothing is stored per face, and an
    /// instance that covers few samples costs little, however many triangles it has.
    pub(crate) fn draw(&self, world: World, background: Vec3) -> Vec<Option<Vec3>> {
        let has_strokes = world.instances().any(|instance| instance.primitive.topology != Topology::Triangle);
        let padding = BOX_PADDING + if has_strokes { STROKE_WIDTH / 2.0 } else { 0.0 };
        let is_dense = |Instance { primitive, material, .. }: &Instance| {
            let is_opaque = !material.is_transparent() && material.alpha_mode == AlphaMode::Opaque;
            primitive.topology == Topology::Point && primitive.indices.len() > self.side.pow(2) && is_opaque
        };
        let visible = |cloud| VisiblePoints::new(cloud, &self.projection, self.side, self.coplanar_tolerance);
        let clouds = Vec::from_iter(world.instances().filter(|instance| is_dense(instance)).map(visible));
        let mut samples = vec![None; self.side * self.side];
        samples.par_chunks_mut(self.side * BAND_ROWS).enumerate().for_each(|(number, samples)| {
            let top = number * BAND_ROWS;
            let holds_sample = |CentredBox { centre, half }: CentredBox| {
                let [min, max] = [(centre - half).as_vec3() - padding, (centre + half).as_vec3() + padding];
                !Band::between(min.y, max.y, top, BAND_ROWS).is_empty()
                    && !Band::between(min.x, max.x, 0, self.side).is_empty()
            };
            let mut band = Band { camera: self, top, lists: vec![FragmentList::EMPTY; samples.len()] };
            for (face, centre) in clouds.iter().flat_map(|cloud| cloud.in_band(number)) {
                band.point(Fragment { face, weights: Vec3::X, area: STROKE_WIDTH }, centre);
            }
            world.visit_some(
                |instance| !is_dense(instance),
                &self.projection,
                holds_sample,
                |face, corners| {
                    let [a, b, c] = corners.map(|corner| corner.as_vec3());
                    let fragment = Fragment { face, weights: Vec3::X, area: STROKE_WIDTH };
                    match face.instance.primitive.topology {
                        _ if !(a + b + c).is_finite() => {}
                        Topology::Triangle => band.triangle(fragment, [a, b, c]),
                        Topology::Line => band.line(fragment, a, b),
                        Topology::Point => band.point(fragment, a),
                    }
                },
            );
            samples.iter_mut().zip(&band.lists).for_each(|(sample, list)| *sample = list.resolve(self, background));
        });
        samples
    }
}

struct Band<'a, 'b> {
    camera: &'b Camera,
    top: usize,
    lists: Vec<FragmentList<'a>>,
}

impl<'a> Band<'a, '_> {
    /// Returns the samples between `min` and `max` on an axis that has `count` samples starting at `first`.
    fn between(min: f32, max: f32, first: usize, count: usize) -> std::ops::Range<usize> {
        // Casts replace `ceil` and `floor`, which are library calls on older instruction sets.
        let start = (min as u32).saturating_add(u32::from((min as u32 as f32) < min));
        let end = if max < 0.0 { 0 } else { (max as u32).saturating_add(1) };
        (start as usize).max(first)..(end as usize).min(first + count)
    }

    fn rows(&self, min: f32, max: f32) -> std::ops::Range<usize> {
        Self::between(min, max, self.top, BAND_ROWS)
    }

    fn triangle(&mut self, fragment: Fragment<'a>, [a, b, c]: [Vec3; 3]) {
        let rows = self.rows(a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y));
        let u = (b - a).xy();
        let v = (c - a).xy();
        // Rows run downwards, so a counter-clockwise triangle has a negative area.
        let area = u.perp_dot(v);
        let to_front = if fragment.face.instance.is_mirrored { 1.0 } else { -1.0 };
        if rows.is_empty() || area == 0.0 || area * to_front < 0.0 && !fragment.face.instance.material.is_double_sided {
            return;
        }
        let across = Vec3::new(u.y - v.y, v.y, -u.y) / area;
        let down = Vec3::new(v.x - u.x, -v.x, u.x) / area;
        let left = a.x.min(b.x).min(c.x) - a.x;
        let right = a.x.max(b.x).max(c.x) - a.x;
        for row in rows {
            // Each barycentric weight is linear along the row, and bounds the span on one side.
            let start = Vec3::X + down * (row as f32 - a.y);
            let zeros = -start / across;
            let min = Vec3::select(across.cmpgt(Vec3::ZERO), zeros, Vec3::splat(left)).max_element();
            let max = Vec3::select(across.cmplt(Vec3::ZERO), zeros, Vec3::splat(right)).min_element();
            for column in Self::between(a.x + min, a.x + max, 0, self.camera.side) {
                let weights = (start + across * (column as f32 - a.x)).clamp(Vec3::ZERO, Vec3::ONE);
                let depth = a.z + weights.y * (b.z - a.z) + weights.z * (c.z - a.z);
                self.plot(column, row, depth, Fragment { weights, area: area * to_front, ..fragment });
            }
        }
    }

    fn point(&mut self, fragment: Fragment<'a>, centre: Vec3) {
        let radius = STROKE_WIDTH / 2.0;
        let columns = Self::between(centre.x - radius, centre.x + radius, 0, self.camera.side);
        for row in self.rows(centre.y - radius, centre.y + radius) {
            let remaining = radius * radius - (row as f32 - centre.y).powi(2);
            for column in columns.clone().filter(|&column| (column as f32 - centre.x).powi(2) <= remaining) {
                self.plot(column, row, centre.z, fragment);
            }
        }
    }

    /// Draws a line with round caps.
    fn line(&mut self, fragment: Fragment<'a>, a: Vec3, b: Vec3) {
        let along = (b - a).xy();
        let radius = STROKE_WIDTH / 2.0;
        for row in self.rows(a.y.min(b.y) - radius, a.y.max(b.y) + radius) {
            let crossing = |y: f32| a.x + along.x * ((y - a.y) / along.y).clamp(0.0, 1.0);
            let [from, to] =
                if along.y == 0.0 { [a.x, b.x] } else { [-radius, radius].map(|by| crossing(row as f32 + by)) };
            for column in Self::between(from.min(to) - radius, from.max(to) + radius, 0, self.camera.side) {
                let offset = Vec2::new(column as f32, row as f32) - a.xy();
                let t = (offset.dot(along) / along.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
                if offset.distance(along * t) <= radius {
                    let weights = Vec3::new(1.0 - t, t, 0.0);
                    self.plot(column, row, a.z + (b.z - a.z) * t, Fragment { weights, ..fragment });
                }
            }
        }
    }

    #[inline(always)]
    fn plot(&mut self, column: usize, row: usize, depth: f32, fragment: Fragment<'a>) {
        let list = &mut self.lists[(row - self.top) * self.camera.side + column];
        if depth < list.opaque_depth + self.camera.coplanar_tolerance && !fragment.is_masked() {
            list.insert(depth, fragment);
        }
    }
}

/// The fragments of one sample, from near to far.
#[derive(Clone, Copy)]
struct FragmentList<'a> {
    layers: [Option<(f32, Fragment<'a>)>; MAX_FRAGMENTS],
    /// The depth of the nearest opaque fragment.
    opaque_depth: f32,
}

impl<'a> FragmentList<'a> {
    const EMPTY: Self = Self { layers: [None; MAX_FRAGMENTS], opaque_depth: f32::INFINITY };

    fn insert(&mut self, depth: f32, fragment: Fragment<'a>) {
        if let Some(slot) = self.layers.iter().position(|layer| layer.is_none_or(|(other, _)| depth < other)) {
            let mut carried = Some((depth, fragment));
            for layer in &mut self.layers[slot..] {
                let Some(new) = carried else { break };
                carried = layer.replace(new);
            }
        }
        if !fragment.face.instance.material.is_transparent() {
            self.opaque_depth = self.opaque_depth.min(depth);
        }
    }

    fn resolve(&self, camera: &Camera, background: Vec3) -> Option<Vec3> {
        self.layers[0]?;
        let mut transparent = Vec3::ZERO;
        let mut transmittance = 1.0;
        let mut opaque = Vec3::ZERO;
        let mut total_weight = 0.0;
        for (depth, fragment) in self.layers.iter().flatten() {
            let weight = (1.0 - (depth - self.opaque_depth) / camera.coplanar_tolerance).min(1.0);
            if weight <= 0.0 {
                break;
            }
            let color = fragment.color(&camera.view).max(glam::Vec4::ZERO).min(glam::Vec4::ONE);
            if fragment.face.instance.material.is_transparent() {
                transparent += color.xyz() * color.w * weight * transmittance;
                transmittance *= 1.0 - color.w * weight;
            } else {
                opaque += color.xyz() * weight;
                total_weight += weight;
            }
        }
        Some(transparent + transmittance * if total_weight > 0.0 { opaque / total_weight } else { background })
    }
}
