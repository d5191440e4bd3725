//! What each point remembers of the source, and so how far a move would take it from there.
//!
//! Distances follow Garland and Heckbert, "Surface simplification using quadric error metrics" (1997), and attributes
//! Hoppe, "New quadric metric for simplifying meshes with appearance attributes" (1999).

use bytemuck::Zeroable;
use glam::{Vec3A, Vec4};

use super::surface::Surface;
use super::{Options, Regularize, VertexFlags};
use crate::mesh::{NONE, Triangle};
use crate::quadric::{Quadric, sum, sums};
use crate::simd::prefetch;

/// A triangle that is thinner than this, as height over length, says nothing about how attributes change across it.
const THINNEST: f32 = 1e-2;

pub(super) struct Metric {
    pub(super) patches: Vec<Patch>,
    /// For each point, an index into `outlines`, or [`NONE`].
    outline_of: Vec<u32>,
    outlines: Vec<Outline>,
    /// For each point, the part of the attributes' error that depends on the move alone. Empty without attributes.
    shading: Vec<Quadric>,
    /// For each wedge. Empty without attributes.
    areas: Vec<f32>,
    /// For each wedge, `blocks` of them.
    slopes: Vec<Slopes>,
    blocks: usize,
}

/// The piece of the source that a point stands for. It has a third of each of its triangles.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Patch {
    pub(super) planes: Quadric,
    /// Its normal, summed by area, and its area.
    extent: Vec4,
}

impl Patch {
    #[inline]
    pub(super) fn area(&self) -> f32 {
        self.extent.w
    }

    /// As long as its area if the patch is flat, and shorter the more it bends.
    #[inline]
    pub(super) fn normal(&self) -> Vec3A {
        Vec3A::from_vec4(self.extent)
    }

    #[inline]
    fn add(&mut self, planes: Quadric, extent: Vec4) {
        self.planes += planes;
        self.extent += extent;
    }
}

/// The planes that stand on a point's borders and seams, weighted by length.
#[derive(Clone, Copy, Default)]
struct Outline {
    planes: Quadric,
    length: f32,
}

/// How four attributes change around a wedge, summed by area: along each axis, and from its own values.
#[derive(Clone, Copy, Zeroable)]
struct Slopes {
    along: [Vec4; 3],
    offset: Vec4,
}

impl Slopes {
    #[inline]
    fn at(&self, d: Vec3A) -> Vec4 {
        self.along[0] * d.x + self.along[1] * d.y + self.along[2] * d.z + self.offset
    }

    #[inline]
    fn add(&mut self, [x, y, z]: [Vec4; 3], offset: Vec4) {
        self.along = [self.along[0] + x, self.along[1] + y, self.along[2] + z];
        self.offset += offset;
    }

    #[inline]
    fn weighed(&self, by: Vec4) -> Vec3A {
        sums([self.along[0] * by, self.along[1] * by, self.along[2] * by])
    }
}

/// What one wedge remembers of the attributes.
#[derive(Clone, Copy)]
pub(super) struct Wedge<'a> {
    area: f32,
    slopes: &'a [Slopes],
    values: &'a [Vec4],
}

impl Wedge<'_> {
    /// Its part of the error when it moves by `d` and takes on other `values`. [`Metric::shading`] has the rest.
    #[inline]
    pub(super) fn error(&self, d: Vec3A, values: &[Vec4]) -> f32 {
        let add = |total: Vec4, (slopes, (&old, &new)): (&Slopes, (&Vec4, &Vec4))| {
            total + (new - old) * ((new - old) * self.area - slopes.at(d) * 2.0)
        };
        sum(self.slopes.iter().zip(self.values.iter().zip(values)).fold(Vec4::ZERO, add))
    }

    /// What to add to its weighted values for them to fit best, once it has moved by `d`.
    pub(super) fn changes(self, d: Vec3A) -> impl Iterator<Item = f32> {
        self.slopes.iter().flat_map(move |slopes| (slopes.at(d) / self.area).to_array())
    }
}

impl Metric {
    pub(super) fn empty(surface: &Surface) -> Self {
        let points = surface.positions.len();
        let wedges = surface.points.len();
        let blocks = surface.blocks;
        Self {
            patches: bytemuck::zeroed_vec(points),
            outline_of: vec![NONE; points],
            outlines: Vec::new(),
            shading: bytemuck::zeroed_vec(points * blocks.min(1)),
            areas: vec![0.0; wedges * blocks.min(1)],
            slopes: bytemuck::zeroed_vec(wedges * blocks),
            blocks,
        }
    }

    /// Of a source's triangles. Its outlines are added later.
    pub(super) fn new(surface: &Surface, options: &Options) -> Self {
        let mut metric = Self::empty(surface);
        surface.triangles.iter().for_each(|&triangle| metric.add_triangle(surface, triangle));
        let pull = match options.regularize {
            Regularize::Off => 0.0,
            Regularize::Light => 0.0003,
            Regularize::Full => 0.01,
        };
        for (patch, flags) in metric.patches.iter_mut().zip(&surface.flags) {
            let pull = if flags.has(VertexFlags::PRIORITY) { 1.0 } else { pull };
            if pull > 0.0 {
                patch.planes += Quadric::point(patch.planes.weight() * pull);
            }
        }
        metric
    }

    #[inline]
    fn add_triangle(&mut self, surface: &Surface, wedges: Triangle) {
        let points = surface.points_of(wedges);
        let origin = surface.position(points[0]);
        let u = surface.position(points[1]) - origin;
        let v = surface.position(points[2]) - origin;
        let normal = u.cross(v);
        let squared = normal.length_squared();
        if !squared.is_normal() {
            return;
        }
        let area = squared.sqrt() * (1.0 / 6.0);
        // By the root of the area, so that the small triangles of a detail are not outvoted by a large one beside them.
        let planes = Quadric::plane(normal) * (area.sqrt() / squared);
        let extent = (normal * (1.0 / 6.0)).extend(area);
        points.iter().for_each(|&point| self.patches[point as usize].add(planes, extent));
        if self.blocks == 0 {
            return;
        }

        // The gradients of the barycentric coordinates of the second and the third corner.
        let longest = u.length_squared().max(v.length_squared());
        let scaled = normal / squared.max((THINNEST * longest).powi(2));
        let toward_b = v.cross(scaled);
        let toward_c = scaled.cross(u);
        let values = surface.values(wedges[0]).iter().zip(surface.values(wedges[1])).zip(surface.values(wedges[2]));
        let mut shading = Quadric::default();
        for (block, ((a, b), c)) in values.enumerate() {
            let slope = |of_b: f32, of_c: f32| (b - a) * of_b + (c - a) * of_c;
            let [x, y, z] =
                [slope(toward_b.x, toward_c.x), slope(toward_b.y, toward_c.y), slope(toward_b.z, toward_c.z)];
            shading += Quadric::planes([x, y, z]);
            for wedge in wedges {
                self.slopes[wedge as usize * self.blocks + block].add([x * area, y * area, z * area], Vec4::ZERO);
            }
        }
        for (point, wedge) in points.into_iter().zip(wedges) {
            self.shading[point as usize] += shading * area;
            self.areas[wedge as usize] += area;
        }
    }

    /// Holds a point to the line of one of its edges, within the plane of a triangle with this `normal`. A triangle
    /// without area has a zero normal and no plane, so it holds the point in every direction across the edge.
    pub(super) fn hold_to_edge(&mut self, point: u32, edge: Vec3A, normal: Vec3A, strength: f32) {
        let length = edge.length();
        let planes = match normal == Vec3A::ZERO {
            true => Quadric::point(1.0) + Quadric::plane(edge.normalize_or_zero()) * -1.0,
            false => Quadric::plane(edge.cross(normal).normalize_or_zero()),
        };
        self.add_outline(point, planes * (length * strength), length);
    }

    fn add_outline(&mut self, point: u32, planes: Quadric, length: f32) {
        let number = &mut self.outline_of[point as usize];
        if *number == NONE {
            *number = self.outlines.len() as u32;
            self.outlines.push(Outline::default());
        }
        let outline = &mut self.outlines[*number as usize];
        (outline.planes, outline.length) = (outline.planes + planes, outline.length + length);
    }

    #[inline]
    fn outline(&self, point: u32) -> Option<Outline> {
        self.outlines.get(self.outline_of[point as usize] as usize).copied()
    }

    /// Adds what `other` has for some points and wedges, each given as its number there and here.
    pub(super) fn add_from(
        &mut self,
        other: &Self,
        points: impl Iterator<Item = (u32, u32)>,
        wedges: impl Iterator<Item = (u32, u32)>,
    ) {
        for (from, to) in points {
            let Patch { planes, extent } = other.patches[from as usize];
            self.patches[to as usize].add(planes, extent);
            other.outline(from).into_iter().for_each(|outline| self.add_outline(to, outline.planes, outline.length));
            if self.blocks > 0 {
                self.shading[to as usize] += other.shading[from as usize];
            }
        }
        for (from, to) in wedges.take_while(|_| other.blocks > 0) {
            self.areas[to as usize] += other.areas[from as usize];
            let own = &mut self.slopes[to as usize * self.blocks..];
            own.iter_mut().zip(other.slopes(from)).for_each(|(own, slopes)| own.add(slopes.along, slopes.offset));
        }
    }

    #[inline]
    fn slopes(&self, wedge: u32) -> &[Slopes] {
        &self.slopes[wedge as usize * self.blocks..][..self.blocks]
    }

    #[inline]
    pub(super) fn prefetch_point(&self, point: u32) {
        prefetch(&self.patches[point as usize]);
        prefetch(&self.outline_of[point as usize]);
        self.shading.get(point as usize).into_iter().for_each(prefetch);
    }

    #[inline]
    pub(super) fn prefetch_wedge(&self, wedge: u32) {
        if let Some(area) = self.areas.get(wedge as usize) {
            prefetch(area);
            self.slopes(wedge).iter().for_each(prefetch);
        }
    }

    /// The mean square distance from a point's planes and outlines, as a function of its move.
    #[inline(always)]
    pub(super) fn distance(&self, point: u32) -> Quadric {
        let planes = self.patches[point as usize].planes;
        let mean = |sum: Quadric, weight: f32| sum * weight.max(f32::MIN_POSITIVE).recip();
        let planes = mean(planes, planes.weight());
        self.outline(point).map_or(planes, |outline| planes + mean(outline.planes, outline.length))
    }

    /// With [`Wedge::error`] of each of its wedges, the error in a point's attributes as a function of its move.
    /// There must be attributes.
    #[inline]
    pub(super) fn shading(&self, point: u32) -> &Quadric {
        &self.shading[point as usize]
    }

    /// There must be attributes.
    #[inline]
    pub(super) fn wedge<'a>(&'a self, surface: &'a Surface, wedge: u32) -> Wedge<'a> {
        Wedge { area: self.areas[wedge as usize], slopes: self.slopes(wedge), values: surface.values(wedge) }
    }

    /// Hands all that `point` remembers to `target`, and that of each wedge to its successor.
    #[inline]
    pub(super) fn merge(&mut self, surface: &Surface, point: u32, target: u32, successors: &[[u32; 2]]) {
        let d = surface.position(target) - surface.position(point);
        let Patch { planes, extent } = self.patches[point as usize];
        self.patches[target as usize].add(planes.seen_from(d), extent);
        if let Some(outline) = self.outline(point) {
            self.add_outline(target, outline.planes.seen_from(d), outline.length);
        }
        if self.blocks == 0 {
            return;
        }
        let mut shading = self.shading[point as usize].seen_from(d);
        for &[wedge, successor] in successors {
            let area = self.areas[wedge as usize];
            self.areas[successor as usize] += area;
            for (block, (&old, &new)) in surface.values(wedge).iter().zip(surface.values(successor)).enumerate() {
                let slopes = self.slopes[wedge as usize * self.blocks + block];
                let change = new - old;
                let offset = slopes.at(d) - change * area;
                shading.lower -= slopes.weighed(change).extend(sum(change * (offset + slopes.at(d))));
                self.slopes[successor as usize * self.blocks + block].add(slopes.along, offset);
            }
        }
        self.shading[target as usize] += shading;
    }
}
