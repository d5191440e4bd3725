//! The error metric: the quadrics that each point accumulates from the source, which give the error of a move.
//!
//! Distances follow Garland and Heckbert, "Surface Simplification Using Quadric Error Metrics" (1997). Attributes
//! follow Hoppe, "New Quadric Metric for Simplifying Meshes with Appearance Attributes" (1999).

use bytemuck::Zeroable;
use glam::{Vec3A, Vec4};

use super::surface::Surface;
use super::{Options, Regularize, VertexFlags};
use crate::mesh::{NONE, Triangle};
use crate::quadric::{Quadric, sum, sums};
use crate::simd::prefetch;
use crate::unfused::Unfused;

/// A triangle whose height over length is below this gives no reliable attribute gradient.
const MIN_ASPECT: f32 = 1e-2;

pub(super) struct Metric {
    pub(super) regions: Vec<Region>,
    /// This holds each point's index into `edge_quadrics`, or [`NONE`].
    edge_quadric_of: Vec<u32>,
    edge_quadrics: Vec<EdgeQuadric>,
    /// This holds the integral of the importance over each point's region. It is empty if the vertices have none.
    importance: Vec<f32>,
    /// This holds, for each point, the part of the attribute error that depends only on the move. It is empty without
    /// attributes.
    attribute_quadrics: Vec<Quadric>,
    /// This holds the area of each wedge. It is empty without attributes.
    areas: Vec<f32>,
    /// Each wedge has `blocks` entries.
    gradients: Vec<Gradients>,
    blocks: usize,
}

/// The region of the source that a point represents. It includes a third of each of the point's triangles.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Region {
    pub(super) planes: Quadric,
    /// This holds the area-weighted sum of normals in `xyz`, and the area in `w`.
    normal_and_area: Vec4,
}

impl Region {
    #[inline]
    pub(super) fn area(&self) -> f32 {
        self.normal_and_area.w
    }

    /// Returns the summed normal. Its length equals the area if the region is flat, and is less the more the region
    /// bends.
    #[inline]
    pub(super) fn normal(&self) -> Vec3A {
        Vec3A::from_vec4(self.normal_and_area)
    }

    #[inline]
    fn add(&mut self, planes: Quadric, normal_and_area: Vec4) {
        self.planes += planes;
        self.normal_and_area += normal_and_area;
    }
}

/// The planes perpendicular to the surface through a point's border and seam edges, weighted by edge length.
#[derive(Clone, Copy, Default)]
struct EdgeQuadric {
    planes: Quadric,
    length: f32,
}

/// The area-weighted gradients of four attributes around a wedge, and their offset from the wedge's own values.
#[derive(Clone, Copy, Zeroable)]
struct Gradients {
    along: [Vec4; 3],
    offset: Vec4,
}

impl Gradients {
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
    fn weighted(&self, by: Vec4) -> Vec3A {
        sums([self.along[0] * by, self.along[1] * by, self.along[2] * by])
    }
}

/// The attribute data that one wedge has accumulated.
#[derive(Clone, Copy)]
pub(super) struct Wedge<'a> {
    area: f32,
    gradients: &'a [Gradients],
    values: &'a [Vec4],
}

impl Wedge<'_> {
    /// Returns the wedge's part of the error when it moves by `d` and takes other `values`.
    /// [`Metric::attribute_quadric`] has the rest.
    #[inline]
    pub(super) fn error(&self, d: Vec3A, values: &[Vec4]) -> f32 {
        let add = |total: Vec4, (gradients, (&old, &new)): (&Gradients, (&Vec4, &Vec4))| {
            total + (new - old) * ((new - old) * self.area - gradients.at(d) * 2.0)
        };
        sum(self.gradients.iter().zip(self.values.iter().zip(values)).fold(Vec4::ZERO, add))
    }

    /// Returns what to add to the wedge's weighted values so that they fit best after a move by `d`.
    pub(super) fn changes(self, d: Vec3A) -> impl Iterator<Item = f32> {
        self.gradients.iter().flat_map(move |gradients| (gradients.at(d) / self.area).to_array())
    }
}

impl Metric {
    pub(super) fn empty(surface: &Surface) -> Self {
        let points = surface.positions.len();
        let wedges = surface.points.len();
        let blocks = surface.blocks;
        Self {
            regions: bytemuck::zeroed_vec(points),
            edge_quadric_of: vec![NONE; points],
            edge_quadrics: Vec::new(),
            importance: vec![0.0; surface.importance.len()],
            attribute_quadrics: bytemuck::zeroed_vec(points * blocks.min(1)),
            areas: vec![0.0; wedges * blocks.min(1)],
            gradients: bytemuck::zeroed_vec(wedges * blocks),
            blocks,
        }
    }

    /// Builds the metric of a source's triangles. Edge quadrics are added later.
    pub(super) fn new(surface: &Surface, options: &Options) -> Self {
        let mut metric = Self::empty(surface);
        surface.triangles.iter().for_each(|&triangle| metric.add_triangle(surface, triangle));
        for ((sum, region), own) in metric.importance.iter_mut().zip(&metric.regions).zip(&surface.importance) {
            *sum = own * region.area();
        }
        let regularization = match options.regularize {
            Regularize::Off => 0.0,
            Regularize::Light => 0.0003,
            Regularize::Full => 0.01,
        };
        for (region, flags) in metric.regions.iter_mut().zip(&surface.flags) {
            let regularization = if flags.has(VertexFlags::PRIORITY) { 1.0 } else { regularization };
            if regularization > 0.0 {
                region.planes += Quadric::point(region.planes.weight() * regularization);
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
        let normal = u.unfused_cross(v);
        let squared = normal.length_squared();
        if !squared.is_normal() {
            return;
        }
        let area = squared.sqrt() * (1.0 / 6.0);
        // Planes are weighted by the root of the area, so that a large triangle does not outweigh the small triangles
        // of a detail next to it.
        let planes = Quadric::plane(normal) * (area.sqrt() / squared);
        let normal_and_area = (normal * (1.0 / 6.0)).extend(area);
        points.iter().for_each(|&point| self.regions[point as usize].add(planes, normal_and_area));
        if self.blocks == 0 {
            return;
        }

        // These are the gradients of the barycentric coordinates of the second and third corner.
        let longest = u.length_squared().max(v.length_squared());
        let scaled = normal / squared.max((MIN_ASPECT * longest).powi(2));
        let toward_b = v.unfused_cross(scaled);
        let toward_c = scaled.unfused_cross(u);
        let values = surface.values(wedges[0]).iter().zip(surface.values(wedges[1])).zip(surface.values(wedges[2]));
        let mut attribute_quadric = Quadric::default();
        for (block, ((a, b), c)) in values.enumerate() {
            let gradient = |of_b: f32, of_c: f32| (b - a) * of_b + (c - a) * of_c;
            let [x, y, z] =
                [gradient(toward_b.x, toward_c.x), gradient(toward_b.y, toward_c.y), gradient(toward_b.z, toward_c.z)];
            attribute_quadric += Quadric::planes([x, y, z]);
            for wedge in wedges {
                self.gradients[wedge as usize * self.blocks + block].add([x * area, y * area, z * area], Vec4::ZERO);
            }
        }
        for (point, wedge) in points.into_iter().zip(wedges) {
            self.attribute_quadrics[point as usize] += attribute_quadric * area;
            self.areas[wedge as usize] += area;
        }
    }

    /// Constrains a point to the line of one of its edges, within the plane of a triangle with this `normal`. A
    /// degenerate triangle has a zero normal and no plane, so it constrains the point in every direction across the
    /// edge.
    pub(super) fn add_edge_constraint(&mut self, point: u32, edge: Vec3A, normal: Vec3A, strength: f32) {
        let length = edge.length();
        let planes = match normal == Vec3A::ZERO {
            true => Quadric::point(1.0) + Quadric::plane(edge.normalize_or_zero()) * -1.0,
            false => Quadric::plane(edge.unfused_cross(normal).normalize_or_zero()),
        };
        self.add_edge_quadric(point, planes * (length * strength), length);
    }

    fn add_edge_quadric(&mut self, point: u32, planes: Quadric, length: f32) {
        let number = &mut self.edge_quadric_of[point as usize];
        if *number == NONE {
            *number = self.edge_quadrics.len() as u32;
            self.edge_quadrics.push(EdgeQuadric::default());
        }
        let edge_quadric = &mut self.edge_quadrics[*number as usize];
        edge_quadric.planes += planes;
        edge_quadric.length += length;
    }

    #[inline]
    fn edge_quadric(&self, point: u32) -> Option<EdgeQuadric> {
        self.edge_quadrics.get(self.edge_quadric_of[point as usize] as usize).copied()
    }

    /// Adds the data that `other` has for some points and wedges, each given as its index there and its index here.
    pub(super) fn add_from(
        &mut self,
        other: &Self,
        points: impl Iterator<Item = (u32, u32)>,
        wedges: impl Iterator<Item = (u32, u32)>,
    ) {
        for (from, to) in points {
            let Region { planes, normal_and_area } = other.regions[from as usize];
            self.regions[to as usize].add(planes, normal_and_area);
            if let Some(sum) = self.importance.get_mut(to as usize) {
                *sum += other.importance[from as usize];
            }
            other
                .edge_quadric(from)
                .into_iter()
                .for_each(|edge_quadric| self.add_edge_quadric(to, edge_quadric.planes, edge_quadric.length));
            if self.blocks > 0 {
                self.attribute_quadrics[to as usize] += other.attribute_quadrics[from as usize];
            }
        }
        for (from, to) in wedges.take_while(|_| other.blocks > 0) {
            self.areas[to as usize] += other.areas[from as usize];
            let sums = &mut self.gradients[to as usize * self.blocks..];
            sums.iter_mut()
                .zip(other.gradients(from))
                .for_each(|(sums, gradients)| sums.add(gradients.along, gradients.offset));
        }
    }

    #[inline]
    fn gradients(&self, wedge: u32) -> &[Gradients] {
        &self.gradients[wedge as usize * self.blocks..][..self.blocks]
    }

    #[inline]
    pub(super) fn prefetch_point(&self, point: u32) {
        prefetch(&self.regions[point as usize]);
        prefetch(&self.edge_quadric_of[point as usize]);
        self.attribute_quadrics.get(point as usize).into_iter().for_each(prefetch);
    }

    #[inline]
    pub(super) fn prefetch_wedge(&self, wedge: u32) {
        if let Some(area) = self.areas.get(wedge as usize) {
            prefetch(area);
            self.gradients(wedge).iter().for_each(prefetch);
        }
    }

    /// Returns the factor for a point's squared errors. It is the width of its region, times its squared mean importance.
    #[inline]
    pub(super) fn error_factor(&self, point: u32) -> f32 {
        if self.importance.is_empty() {
            1.0
        } else {
            self.squared_importance(point) * self.regions[point as usize].area().sqrt()
        }
    }

    /// Returns the square of the mean importance of a point's region.
    #[inline]
    pub(super) fn squared_importance(&self, point: u32) -> f32 {
        let mean = |sum: &f32| sum / self.regions[point as usize].area().max(f32::MIN_POSITIVE);
        self.importance.get(point as usize).map_or(1.0, |sum| mean(sum) * mean(sum))
    }

    /// Returns the mean squared distance from a point's planes and edges, as a function of its move.
    #[inline(always)]
    pub(super) fn distance(&self, point: u32) -> Quadric {
        let planes = self.regions[point as usize].planes;
        let mean = |sum: Quadric, weight: f32| sum * weight.max(f32::MIN_POSITIVE).recip();
        let planes = mean(planes, planes.weight());
        self.edge_quadric(point).map_or(planes, |edge_quadric| planes + mean(edge_quadric.planes, edge_quadric.length))
    }

    /// Returns the quadric that gives a point's attribute error, together with [`Wedge::error`] of each of its wedges.
    /// The surface must have attributes.
    #[inline]
    pub(super) fn attribute_quadric(&self, point: u32) -> &Quadric {
        &self.attribute_quadrics[point as usize]
    }

    /// Returns the data of a wedge. The surface must have attributes.
    #[inline]
    pub(super) fn wedge<'a>(&'a self, surface: &'a Surface, wedge: u32) -> Wedge<'a> {
        Wedge { area: self.areas[wedge as usize], gradients: self.gradients(wedge), values: surface.values(wedge) }
    }

    /// Adds the quadrics of `point` to those of `target`, and the data of each wedge to its successor.
    #[inline]
    pub(super) fn merge(&mut self, surface: &Surface, point: u32, target: u32, successors: &[[u32; 2]]) {
        let d = surface.position(target) - surface.position(point);
        let Region { planes, normal_and_area } = self.regions[point as usize];
        self.regions[target as usize].add(planes.translated(d), normal_and_area);
        if let Some(&sum) = self.importance.get(point as usize) {
            self.importance[target as usize] += sum;
        }
        if let Some(edge_quadric) = self.edge_quadric(point) {
            self.add_edge_quadric(target, edge_quadric.planes.translated(d), edge_quadric.length);
        }
        if self.blocks == 0 {
            return;
        }
        let mut attribute_quadric = self.attribute_quadrics[point as usize].translated(d);
        for &[wedge, successor] in successors {
            let area = self.areas[wedge as usize];
            self.areas[successor as usize] += area;
            for (block, (&old, &new)) in surface.values(wedge).iter().zip(surface.values(successor)).enumerate() {
                let gradients = self.gradients[wedge as usize * self.blocks + block];
                let change = new - old;
                let offset = gradients.at(d) - change * area;
                attribute_quadric.linear_and_constant -=
                    gradients.weighted(change).extend(sum(change * (offset + gradients.at(d))));
                self.gradients[successor as usize * self.blocks + block].add(gradients.along, offset);
            }
        }
        self.attribute_quadrics[target as usize] += attribute_quadric;
    }
}
