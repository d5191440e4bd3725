//! Rasterizes with four samples per pixel, and shades each face once per pixel, as a GPU's multisampling does.

use std::ops::Range;

use glam::{BVec4A, Vec2, Vec3, Vec3Swizzles, Vec4};
use gltfpack_document::AlphaMode;

use super::point::Point;
use super::scene::Scene;
use super::views::View;
use crate::bvh::CentredBox;
use crate::instance::Face;

/// The standard pattern of four samples, as offsets from the centre of a pixel.
const SAMPLES: [Vec4; 2] = [Vec4::new(-0.125, 0.375, -0.375, 0.125), Vec4::new(0.375, 0.125, -0.125, -0.375)];
/// Points and lines are twice this many pixels wide.
const STROKE_RADIUS: f32 = 1.0;
/// Depths that differ by less than this ratio of the model's diameter are equal but for rounding.
const DEPTH_TOLERANCE: f32 = 2e-6;
/// Transparent fragments behind this many others are left out.
const MAX_TRANSPARENT_LAYERS: usize = 6;

/// A face that covers some samples of a pixel.
#[derive(Clone, Copy)]
struct Fragment<'a> {
    point: Point<'a>,
    depth: Vec4,
    covered: BVec4A,
}

/// The fragments of one pixel.
#[derive(Clone)]
pub(super) struct Pixel<'a> {
    depth: Vec4,
    /// The nearest opaque face at each sample.
    opaque: [Option<Point<'a>>; 4],
    /// These are sorted from near to far.
    transparent: Vec<Fragment<'a>>,
}

/// Returns the pixels of some `rows` of a view.
pub(super) fn rasterize<'a>(scene: &Scene<'a>, view: &View, rows: Range<usize>) -> Vec<Pixel<'a>> {
    let empty = Pixel { depth: Vec4::INFINITY, opaque: [None; 4], transparent: Vec::new() };
    let width = view.size.x as usize;
    let mut pixels = vec![empty; width * rows.len()];
    let within = |min: Vec2, max: Vec2, padding: f32| {
        let padding = padding * view.pixel;
        [between(min.x - padding, max.x + padding, 0..width), between(min.y - padding, max.y + padding, rows.clone())]
    };
    let padding = if scene.has_strokes { 0.5 + STROKE_RADIUS } else { 0.5 };
    let holds_pixel = |CentredBox { centre, half }: CentredBox| {
        let [min, max] = [(centre - half).as_vec3(), (centre + half).as_vec3()];
        max.z >= view.near && !within(min.xy(), max.xy(), padding).iter().any(Range::is_empty)
    };
    scene.world.visit(&view.projection, holds_pixel, |face, corners| {
        let corners @ [a, b, c] = corners.map(|corner| corner.as_vec3());
        let [columns, lines] = within(a.min(b).min(c).xy(), a.max(b).max(c).xy(), padding);
        if columns.is_empty() || lines.is_empty() {
            return;
        }
        let material = scene.material_of(face);
        let mut plot = |column: usize, row: usize, mut fragment: Fragment<'a>| {
            let pixel = &mut pixels[(row - rows.start) * width + column];
            fragment.covered &= fragment.depth.cmpge(Vec4::splat(view.near));
            fragment.covered &= fragment.depth.cmplt(pixel.depth + DEPTH_TOLERANCE);
            if fragment.covered.any()
                && (material.alpha_mode != AlphaMode::Mask || scene.passes_alpha_test(&fragment.point))
            {
                if material.is_transparent() { pixel.add_transparent(fragment) } else { pixel.add_opaque(fragment) }
            }
        };
        if !face.is_triangle() {
            lines.for_each(|row| {
                columns.clone().for_each(|column| plot(column, row, stroke(face, [a, b], view, column, row)))
            });
        } else if let Some(triangle) =
            Triangle::new(face, corners, view).filter(|it| it.is_front || material.is_double_sided)
        {
            for row in lines {
                triangle
                    .span(row, columns.clone())
                    .for_each(|column| plot(column, row, triangle.fragment(column, row)));
            }
        }
    });
    pixels
}

/// Returns the whole numbers from `min` to `max` that lie in `range`. There are none for a NaN.
fn between(min: f32, max: f32, range: Range<usize>) -> Range<usize> {
    // Casts replace `ceil` and `floor`, which are library calls on older instruction sets.
    let start = (min as u32).saturating_add(u32::from((min as u32 as f32) < min));
    let end = if max >= 0.0 { (max as u32).saturating_add(1) } else { 0 };
    (start as usize).max(range.start)..(end as usize).min(range.end)
}

/// A triangle that is set up for rasterization.
struct Triangle<'a> {
    face: Face<'a>,
    origin: Vec2,
    depths: Vec3,
    /// The change of the barycentric weights from one column and from one row to the next.
    steps: [Vec3; 2],
    /// For each weight, these are its offsets at the four samples.
    offsets: [Vec4; 3],
    pixel: f32,
    is_front: bool,
}

impl<'a> Triangle<'a> {
    fn new(face: Face<'a>, [a, b, c]: [Vec3; 3], view: &View) -> Option<Self> {
        let [u, v] = [(b - a).xy(), (c - a).xy()];
        let area = Some(u.perp_dot(v)).filter(|area| area.is_normal())?;
        let steps = [Vec3::new(u.y - v.y, v.y, -u.y) / area, Vec3::new(v.x - u.x, -v.x, u.x) / area];
        Some(Self {
            face,
            origin: a.xy(),
            depths: Vec3::new(a.z, b.z, c.z),
            steps,
            offsets: [0, 1, 2]
                .map(|corner| (SAMPLES[0] * steps[0][corner] + SAMPLES[1] * steps[1][corner]) * view.pixel),
            pixel: view.pixel,
            is_front: (area > 0.0) != face.instance.is_mirrored,
        })
    }

    /// Returns the `columns` of a row in which the triangle may cover a sample.
    fn span(&self, row: usize, columns: Range<usize>) -> Range<usize> {
        // Each weight is linear along the row, and bounds the span on one side.
        let largest =
            Vec3::X + self.steps[1] * (row as f32 - self.origin.y) + Vec3::from(self.offsets.map(Vec4::max_element));
        let zeros = -largest / self.steps[0];
        let min = Vec3::select(self.steps[0].cmpgt(Vec3::ZERO), zeros, Vec3::NEG_INFINITY).max_element();
        let max = Vec3::select(self.steps[0].cmplt(Vec3::ZERO), zeros, Vec3::INFINITY).min_element();
        between(self.origin.x + min, self.origin.x + max, columns)
    }

    fn fragment(&self, column: usize, row: usize) -> Fragment<'a> {
        let offset = Vec2::new(column as f32, row as f32) - self.origin;
        let weights = Vec3::X + self.steps[0] * offset.x + self.steps[1] * offset.y;
        let [a, b, c] = [0, 1, 2].map(|corner| self.offsets[corner] + weights[corner]);
        Fragment {
            point: Point {
                face: self.face,
                weights,
                gradients: self.steps.map(|step| step * self.pixel),
                is_front: self.is_front,
            },
            depth: b * (self.depths.y - self.depths.x) + c * (self.depths.z - self.depths.x) + self.depths.x,
            covered: a.min(b).min(c).cmpge(Vec4::ZERO),
        }
    }
}

/// Returns the fragment of a line with round caps. A point is a line of no length.
fn stroke<'a>(face: Face<'a>, [a, b]: [Vec3; 2], view: &View, column: usize, row: usize) -> Fragment<'a> {
    let along = (b - a).xy();
    let offset = Vec2::new(column as f32, row as f32) - a.xy();
    let t = (offset.dot(along) / along.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
    let [x, y] = [0, 1].map(|axis| SAMPLES[axis] + (offset - along * t)[axis] / view.pixel);
    Fragment {
        point: Point { face, weights: Vec3::new(1.0 - t, t, 0.0), gradients: [Vec3::ZERO; 2], is_front: true },
        depth: Vec4::splat(a.z + (b.z - a.z) * t),
        covered: (x * x + y * y).cmple(Vec4::splat(STROKE_RADIUS * STROKE_RADIUS)),
    }
}

impl<'a> Pixel<'a> {
    fn add_opaque(&mut self, Fragment { point, depth, covered }: Fragment<'a>) {
        // The optimizer changes the order of drawing, so that must not decide between coplanar faces.
        let rank = |point: &Point| (point.face.instance.primitive.material, point.is_front);
        for sample in (0..4).filter(|&sample| covered.test(sample)) {
            let is_nearer = depth[sample] < self.depth[sample] - DEPTH_TOLERANCE;
            if is_nearer || self.opaque[sample].is_none_or(|other| rank(&point) > rank(&other)) {
                self.opaque[sample] = Some(point);
                self.depth[sample] = depth[sample];
            }
        }
    }

    fn add_transparent(&mut self, fragment: Fragment<'a>) {
        let slot = self.transparent.partition_point(|other| other.nearest() <= fragment.nearest());
        self.transparent.insert(slot, fragment);
        self.transparent.truncate(MAX_TRANSPARENT_LAYERS);
    }

    /// Calls `shade` from near to far with each visible point and the ratio of the pixel that it lies in front of, and
    /// which nothing nearer hides. `shade` returns the point's alpha. The result is the ratio that shows the backdrop.
    pub(super) fn composite(&self, mut shade: impl FnMut(&Point<'a>, f32) -> f32) -> f32 {
        let mut uncovered = Vec4::splat(0.25);
        let mut add = |point: &Point<'a>, covered: BVec4A| {
            let samples = Vec4::select(covered, uncovered, Vec4::ZERO);
            if samples != Vec4::ZERO {
                uncovered -= samples * shade(point, samples.element_sum());
            }
        };
        for Fragment { point, depth, covered } in &self.transparent {
            add(point, *covered & depth.cmplt(self.depth + DEPTH_TOLERANCE));
        }
        let faces =
            self.opaque.map(|point| point.map(|point| (std::ptr::from_ref(point.face.instance), point.face.element)));
        for (sample, point) in
            self.opaque.iter().enumerate().filter(|&(sample, _)| !faces[..sample].contains(&faces[sample]))
        {
            point.inspect(|point| add(point, BVec4A::from_array(faces.map(|face| face == faces[sample]))));
        }
        uncovered.element_sum()
    }
}

impl Fragment<'_> {
    fn nearest(&self) -> f32 {
        Vec4::select(self.covered, self.depth, Vec4::INFINITY).min_element()
    }
}
