//! A rasterizer that keeps the nearest few fragments of each sample.
//!
//! The order of drawing must not show, since an optimizer changes it. So layers are blended by depth, and surfaces that
//! would fight over a sample share it.

use glam::{DAffine3, DMat3, DVec2, DVec3, Mat3, Vec2, Vec3, Vec3Swizzles, Vec4Swizzles};
use rayon::prelude::*;

use crate::light::Spot;
use crate::shape::Element;
use crate::tree::Extent;
use crate::world::World;

const LAYERS: usize = 4;
/// Surfaces that are closer than this share of the scene's diagonal share their samples.
const CONTACT: f32 = 5e-4;
/// Of a point or a line, in samples.
const PEN: f32 = 4.0;
/// The rows that one task draws. So few stay in the cache, and the side of every picture is a multiple of them.
const BAND: usize = 8;
/// The share of the picture that a model leaves free at each side.
const MARGIN: f64 = 0.03;
/// In samples. It is more than rounding moves a corner of a triangle out of its box.
const ROUNDING: f32 = 1e-3;

/// An orthographic view of a square of samples.
#[derive(Clone, Copy)]
pub(crate) struct Camera {
    view: Mat3,
    /// From the world to the column and the row, whose samples lie at whole numbers, and the depth.
    projection: DAffine3,
    pub(crate) side: usize,
    contact: f32,
}

impl Camera {
    /// It looks at all of `world` from a direction that is not straight above or below.
    pub(crate) fn new(from: DVec3, world: World, diagonal: f64, side: usize) -> Self {
        let back = from.normalize();
        let right = DVec3::Y.cross(from).normalize();
        let axes = [right, back.cross(right)];
        let least = DVec2::from(axes.map(|axis| world.least_along(axis)));
        let most = DVec2::from(axes.map(|axis| -world.least_along(-axis)));
        let centre = if least.is_finite() { least.midpoint(most) } else { DVec2::ZERO };
        let zoom = side as f64 * (1.0 - 2.0 * MARGIN) / (most - least).max_element().max(diagonal / 8.0);
        let view = DMat3::from_cols(axes[0], axes[1], back).transpose();
        let projection = DAffine3::from_translation(DVec2::splat(side as f64 / 2.0).extend(0.0))
            * DAffine3::from_scale(DVec3::new(zoom, -zoom, -1.0))
            * DAffine3::from_mat3_translation(view, -centre.extend(0.0));
        Self { view: view.as_mat3(), projection, side, contact: CONTACT * diagonal as f32 }
    }

    /// The linear colour of each sample over `background`, or None where nothing is drawn.
    ///
    /// Each band takes from the trees only the boxes that hold one of its samples. So nothing is stored for a face, and
    /// a copy that covers few samples costs little, however many triangles it has.
    pub(crate) fn draw(&self, world: World, background: Vec3) -> Vec<Option<Vec3>> {
        let has_strokes = world.parts().any(|part| part.shape.element != Element::Triangle);
        let padding = ROUNDING + if has_strokes { PEN / 2.0 } else { 0.0 };
        let mut samples = vec![None; self.side * self.side];
        samples.par_chunks_mut(self.side * BAND).enumerate().for_each(|(number, samples)| {
            let top = number * BAND;
            let holds_sample = |Extent { centre, half }: Extent| {
                let [least, most] = [(centre - half).as_vec3() - padding, (centre + half).as_vec3() + padding];
                !Band::between(least.y, most.y, top, BAND).is_empty()
                    && !Band::between(least.x, most.x, 0, self.side).is_empty()
            };
            let mut band = Band { camera: self, top, stacks: vec![Stack::EMPTY; samples.len()] };
            world.visit(&self.projection, holds_sample, |face, corners| {
                let [a, b, c] = corners.map(|corner| corner.as_vec3());
                let spot = Spot { face, weights: Vec3::X, area: PEN };
                match face.part.shape.element {
                    _ if !(a + b + c).is_finite() => {}
                    Element::Triangle => band.triangle(spot, [a, b, c]),
                    Element::Line | Element::Point => band.stroke(spot, a, b),
                }
            });
            samples.iter_mut().zip(&band.stacks).for_each(|(sample, stack)| *sample = stack.resolve(self, background));
        });
        samples
    }
}

struct Band<'a, 'b> {
    camera: &'b Camera,
    top: usize,
    stacks: Vec<Stack<'a>>,
}

impl<'a> Band<'a, '_> {
    /// The samples from `least` to `most` along an axis that has `count` of them from `first` on.
    fn between(least: f32, most: f32, first: usize, count: usize) -> std::ops::Range<usize> {
        // Casts take the place of rounding, which is a call into a library on older instruction sets.
        let start = (least as u32).saturating_add(u32::from((least as u32 as f32) < least));
        let end = if most < 0.0 { 0 } else { (most as u32).saturating_add(1) };
        (start as usize).max(first)..(end as usize).min(first + count)
    }

    fn rows(&self, least: f32, most: f32) -> std::ops::Range<usize> {
        Self::between(least, most, self.top, BAND)
    }

    fn triangle(&mut self, spot: Spot<'a>, [a, b, c]: [Vec3; 3]) {
        let rows = self.rows(a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y));
        let u = (b - a).xy();
        let v = (c - a).xy();
        // Rows run downwards, so a counter-clockwise triangle has a negative area.
        let area = u.perp_dot(v);
        let to_front = if spot.face.part.is_mirrored { 1.0 } else { -1.0 };
        if rows.is_empty() || area == 0.0 || area * to_front < 0.0 && !spot.face.part.look.is_double_sided {
            return;
        }
        let across = Vec3::new(u.y - v.y, v.y, -u.y) / area;
        let down = Vec3::new(v.x - u.x, -v.x, u.x) / area;
        let left = a.x.min(b.x).min(c.x) - a.x;
        let right = a.x.max(b.x).max(c.x) - a.x;
        for row in rows {
            // Each weight is linear along the row, and bounds it on one side.
            let start = Vec3::X + down * (row as f32 - a.y);
            let zeros = -start / across;
            let least = Vec3::select(across.cmpgt(Vec3::ZERO), zeros, Vec3::splat(left)).max_element();
            let most = Vec3::select(across.cmplt(Vec3::ZERO), zeros, Vec3::splat(right)).min_element();
            for column in Self::between(a.x + least, a.x + most, 0, self.camera.side) {
                let weights = (start + across * (column as f32 - a.x)).clamp(Vec3::ZERO, Vec3::ONE);
                let depth = a.z + weights.y * (b.z - a.z) + weights.z * (c.z - a.z);
                self.plot(column, row, depth, Spot { weights, area: area * to_front, ..spot });
            }
        }
    }

    /// A round pen, from one end to the other.
    fn stroke(&mut self, spot: Spot<'a>, a: Vec3, b: Vec3) {
        let along = (b - a).xy();
        let radius = PEN / 2.0;
        for row in self.rows(a.y.min(b.y) - radius, a.y.max(b.y) + radius) {
            let crossing = |y: f32| a.x + along.x * ((y - a.y) / along.y).clamp(0.0, 1.0);
            let [from, to] =
                if along.y == 0.0 { [a.x, b.x] } else { [-radius, radius].map(|by| crossing(row as f32 + by)) };
            for column in Self::between(from.min(to) - radius, from.max(to) + radius, 0, self.camera.side) {
                let offset = Vec2::new(column as f32, row as f32) - a.xy();
                let share = (offset.dot(along) / along.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
                if offset.distance(along * share) <= radius {
                    let weights = Vec3::new(1.0 - share, share, 0.0);
                    self.plot(column, row, a.z + (b.z - a.z) * share, Spot { weights, ..spot });
                }
            }
        }
    }

    fn plot(&mut self, column: usize, row: usize, depth: f32, spot: Spot<'a>) {
        let stack = &mut self.stacks[(row - self.top) * self.camera.side + column];
        if depth < stack.solid_depth + self.camera.contact && !spot.is_masked() {
            stack.insert(depth, spot);
        }
    }
}

/// The fragments of one sample, the nearest first.
#[derive(Clone, Copy)]
struct Stack<'a> {
    layers: [Option<(f32, Spot<'a>)>; LAYERS],
    /// Of the nearest fragment that hides what is behind it.
    solid_depth: f32,
}

impl<'a> Stack<'a> {
    const EMPTY: Self = Self { layers: [None; LAYERS], solid_depth: f32::INFINITY };

    fn insert(&mut self, depth: f32, spot: Spot<'a>) {
        if let Some(place) = self.layers.iter().position(|layer| layer.is_none_or(|(known, _)| depth < known)) {
            let mut carried = Some((depth, spot));
            for layer in &mut self.layers[place..] {
                let Some(new) = carried else { break };
                carried = layer.replace(new);
            }
        }
        if !spot.face.part.look.is_see_through() {
            self.solid_depth = self.solid_depth.min(depth);
        }
    }

    fn resolve(&self, camera: &Camera, background: Vec3) -> Option<Vec3> {
        self.layers[0]?;
        let mut front = Vec3::ZERO;
        let mut clear = 1.0;
        let mut solid = Vec3::ZERO;
        let mut claims = 0.0;
        for (depth, spot) in self.layers.iter().flatten() {
            let claim = (1.0 - (depth - self.solid_depth) / camera.contact).min(1.0);
            if claim <= 0.0 {
                break;
            }
            let color = spot.color(&camera.view).max(glam::Vec4::ZERO).min(glam::Vec4::ONE);
            if spot.face.part.look.is_see_through() {
                front = front + color.xyz() * color.w * claim * clear;
                clear = clear * (1.0 - color.w * claim);
            } else {
                solid = solid + color.xyz() * claim;
                claims = claims + claim;
            }
        }
        Some(front + clear * if claims > 0.0 { solid / claims } else { background })
    }
}
