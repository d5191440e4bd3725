//! Divides a mesh into charts, each of which faces one way and so can be projected onto a plane.

use glam::{Vec2, Vec3A};

use super::flatten::{relax, unfolded_corner};
use super::overlap::{overlap, overlapping};
use super::{Chart, orient, signed_area};
use crate::bounding_cube::BoundingCube;
use crate::corners::CornerTable;
use crate::mesh::{self, NONE, Triangle};
use crate::numbering::Numbering;
use crate::opposite_edges::OppositeEdges;
use crate::order::morton_order;
use crate::parallel::*;
use crate::unfused::Unfused;
use crate::{Index, Vectors, index};

/// The normals of a chart are within the angle of its axis that has this cosine.
const MIN_COSINE: f32 = 0.45;
/// A chart is grown this many times around the mean normal of the try before.
const RECENTRINGS: usize = 2;
const MAX_CHART_TRIANGLES: usize = 1 << 12;
/// A mesh is divided into parts of this many triangles, which are unwrapped in parallel.
const PART_TRIANGLES: usize = 1 << 16;
/// The triangles of a chart that has at most this many are moved to larger neighbours, where they fit.
const MAX_DISSOLVED_TRIANGLES: usize = 4;
/// A triangle may fill a notch of a chart if that leaves it this ratio of its area, or the inverse.
const MAX_NOTCH_STRETCH: f32 = 2.5;

/// Cuts a mesh into charts, and lays each flat with little stretch. Every triangle is in one chart.
///
/// Triangles are neighbours if they share two indices, so weld the mesh first, except along edges that should be seams.
/// Degenerate triangles and non-manifold edges are allowed.
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`.
pub fn unwrap<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>) -> Vec<Chart> {
    unwrap_parts(mesh::triangles(&index::widen(indices)), positions.into())
}

fn unwrap_parts(triangles: &[Triangle], positions: Vectors<3>) -> Vec<Chart> {
    let cube = BoundingCube::around(positions);
    let points: Vec<Vec3A> = positions.iter().map(|position| cube.locate(position, 1.0)).collect();
    let (_, order) = morton_order(triangles, |triangle| points[triangle[0] as usize]);
    let unwrap_part = |part: &[u32]| {
        let mut vertices = Numbering::new(3 * part.len(), points.len());
        let local =
            Vec::from_iter(part.iter().map(|&face| triangles[face as usize].map(|vertex| vertices.add(vertex))));
        let mut charts = Segmentation::new(&local, &vertices.gather(&points)).into_charts();
        for chart in &mut charts {
            chart.triangles.iter_mut().for_each(|face| *face = part[*face as usize]);
            orient::align_with_axes(chart);
            chart.scale(cube.side.min(f32::MAX / 4.0));
        }
        charts
    };
    let parts: Vec<Vec<Chart>> = order.par_chunks(PART_TRIANGLES).map(unwrap_part).collect();
    parts.into_iter().flatten().collect()
}

struct Segmentation<'a> {
    triangles: &'a [Triangle],
    corners: Vec<[Vec3A; 3]>,
    /// Each normal has twice the area of its triangle as its length.
    normals: Vec<Vec3A>,
    opposites: OppositeEdges,
    /// This is the chart of each triangle, or [`NONE`].
    labels: Vec<u32>,
    uvs: Vec<[Vec2; 3]>,
    charts: Vec<Vec<u32>>,
}

impl<'a> Segmentation<'a> {
    fn new(triangles: &'a [Triangle], points: &[Vec3A]) -> Self {
        let corners = Vec::from_iter(triangles.iter().map(|triangle| triangle.map(|vertex| points[vertex as usize])));
        Self {
            triangles,
            normals: corners.iter().map(|&[a, b, c]| (b - a).unfused_cross(c - a)).collect(),
            corners,
            opposites: OppositeEdges::new(&CornerTable::new(triangles), points.len()),
            labels: vec![NONE; triangles.len()],
            uvs: vec![[Vec2::ZERO; 3]; triangles.len()],
            charts: Vec::new(),
        }
    }

    fn into_charts(mut self) -> Vec<Chart> {
        let mut seeds = Vec::from_iter(0..self.triangles.len() as u32);
        seeds.sort_by_key(|&face| !self.normals[face as usize].length_squared().to_bits());
        for seed in seeds {
            if self.labels[seed as usize] == NONE {
                self.add_chart(seed);
            }
        }
        self.dissolve_small_charts();
        let chart = |triangles: Vec<u32>| {
            let uvs = triangles.iter().map(|&face| self.uvs[face as usize].map(Into::into)).collect();
            Chart { triangles, uvs, page: 0 }
        };
        self.charts.into_iter().filter(|faces| !faces.is_empty()).map(chart).collect()
    }

    /// Returns the triangle across an edge, and the corner at which the same edge starts in that triangle.
    fn neighbour(&self, face: u32, edge: usize) -> Option<(u32, usize)> {
        let edge = 4 * face + edge as u32;
        let opposite = self.opposites.opposite(edge);
        (!self.opposites.is_border(edge)).then_some((opposite / 4, opposite as usize % 4))
    }

    fn faces_along(&self, face: u32, axis: Vec3A) -> bool {
        let normal = self.normals[face as usize];
        normal.dot(axis) >= MIN_COSINE * normal.length()
    }

    /// Returns the free triangles around `seed` that face along `axis`, nearest first.
    fn flood(&mut self, seed: u32, axis: Vec3A) -> Vec<u32> {
        let label = self.charts.len() as u32;
        let mut faces = vec![seed];
        self.labels[seed as usize] = label;
        let mut next = 0;
        while let Some(&face) = faces.get(next).filter(|_| faces.len() < MAX_CHART_TRIANGLES) {
            for edge in 0..3 {
                let Some((other, _)) = self.neighbour(face, edge) else { continue };
                if self.labels[other as usize] == NONE && self.faces_along(other, axis) {
                    self.labels[other as usize] = label;
                    faces.push(other);
                }
            }
            next += 1;
        }
        faces.iter().for_each(|&face| self.labels[face as usize] = NONE);
        faces
    }

    fn add_chart(&mut self, seed: u32) {
        let mut axis = self.normals[seed as usize].normalize_or(Vec3A::Z);
        let mut faces = self.flood(seed, axis);
        for _ in 0..RECENTRINGS {
            let mean = faces.iter().map(|&face| self.normals[face as usize]).sum::<Vec3A>().normalize_or(axis);
            if self.faces_along(seed, mean) {
                axis = mean;
                faces = self.flood(seed, axis);
            }
        }
        let (u, v) = axis.any_orthonormal_pair();
        let origin = self.corners[seed as usize][0];
        let project = |corner: Vec3A| Vec2::new((corner - origin).dot(u), (corner - origin).dot(v));
        let mut uvs = Vec::from_iter(faces.iter().map(|&face| self.corners[face as usize].map(project)));
        // A surface can face one way and still cover itself, as a spiral ramp does.
        let is_covered = overlapping(&uvs);
        (faces, uvs) = (0..faces.len()).filter(|&at| !is_covered[at]).map(|at| (faces[at], uvs[at])).unzip();
        let (triangles, corners): (Vec<_>, Vec<_>) =
            faces.iter().map(|&face| (self.triangles[face as usize], self.corners[face as usize])).unzip();
        relax(&triangles, &corners, &mut uvs);
        for (&face, uvs) in faces.iter().zip(uvs) {
            self.labels[face as usize] = self.charts.len() as u32;
            self.uvs[face as usize] = uvs;
        }
        self.charts.push(faces);
    }

    /// Each chart costs a gutter and the vertices along its border, so the smallest ones go to their neighbours.
    fn dissolve_small_charts(&mut self) {
        for chart in (0..self.charts.len()).rev() {
            for _ in 0..self.charts[chart].len() {
                if self.charts[chart].len() > MAX_DISSOLVED_TRIANGLES {
                    break;
                }
                let mut faces = self.charts[chart].iter().enumerate();
                let Some((at, (host, uvs))) = faces.find_map(|(at, &face)| Some((at, self.attachment(face)?))) else {
                    break;
                };
                let face = self.charts[chart].remove(at);
                self.charts[host as usize].push(face);
                self.labels[face as usize] = host;
                self.uvs[face as usize] = uvs;
            }
        }
    }

    /// Returns a larger chart that has room for a triangle along one of its edges, and the triangle's UVs there.
    fn attachment(&self, face: u32) -> Option<(u32, [Vec2; 3])> {
        let corners = self.corners[face as usize];
        let own = self.labels[face as usize];
        let size = |chart: u32| self.charts[chart as usize].len();
        // This is the chart across an edge, with its UVs for the start and the end of that edge.
        let across = |edge: usize| {
            let (other, start) = self.neighbour(face, edge % 3)?;
            let uvs = self.uvs[other as usize];
            Some((self.labels[other as usize], [uvs[(start + 1) % 3], uvs[start]]))
        };
        let attach = |edge: usize, fills_notch: bool| {
            let is_larger = |host: u32| host != own && (size(own)..2 * MAX_CHART_TRIANGLES).contains(&size(host));
            let (host, [start, end]) = across(edge).filter(|&(host, _)| is_larger(host))?;
            let apex = match fills_notch {
                true => across(edge + 1).filter(|&(chart, [joint, _])| chart == host && joint == end)?.1[1],
                false => unfolded_corner([0, 1, 2].map(|step| corners[(edge + step) % 3]), start, end),
            };
            let mut uvs = [start, end, apex];
            uvs.rotate_right(edge);
            let stretch = 2.0 * signed_area(uvs) / self.normals[face as usize].length();
            let is_free = || !self.charts[host as usize].iter().any(|&other| overlap(uvs, self.uvs[other as usize]));
            ((MAX_NOTCH_STRETCH.recip()..MAX_NOTCH_STRETCH).contains(&stretch) && is_free()).then_some((host, uvs))
        };
        let mut edges = [0, 1, 2];
        edges.sort_by_key(|&edge| !corners[edge].distance_squared(corners[(edge + 1) % 3]).to_bits());
        edges
            .iter()
            .find_map(|&edge| attach(edge, true))
            .or_else(|| attach(edges[0], false))
            .or_else(|| attach(edges[1], false))
    }
}
