//! Cuts a large mesh into compact pieces, which are built in parallel and each within a processor's cache.

use glam::Vec3;

use super::Meshlets;
use crate::groups::Groups;
use crate::mesh::{self, Triangle};
use crate::numbering::Numbering;
use crate::parallel::*;
use crate::runs::RUN;

/// A mesh has at most one piece for so many triangles, and one more. Each ends in a meshlet that is not full.
pub(super) const PIECE: usize = 1 << 16;
/// The triangles of each piece that have a say in where the cuts go.
const SAMPLES: usize = 256;

/// Some triangles with a numbering of their own, so that no table has the size of the whole vertex array.
pub(super) struct Piece {
    pub(super) triangles: Vec<Triangle>,
    /// Scaled to lie within 1 of the origin, and zero where they were not finite: no cost overflows or is NaN.
    pub(super) positions: Vec<Vec3>,
    /// The mesh's number for each vertex.
    vertices: Vec<u32>,
}

impl Piece {
    fn new(mut triangles: Vec<Triangle>, positions: &[[f32; 3]]) -> Self {
        let mut numbering = Numbering::new(triangles.len() * 3, positions.len());
        triangles.as_flattened_mut().iter_mut().for_each(|vertex| *vertex = numbering.add(*vertex));
        let mut positions: Vec<Vec3> =
            numbering.items.iter().map(|&at| finite(positions[at as usize].into())).collect();
        let reach = positions.iter().fold(Vec3::splat(f32::MIN_POSITIVE), |reach, point| reach.max(point.abs()));
        let scale = reach.max_element().recip();
        positions.iter_mut().for_each(|point| *point *= scale);
        Self { triangles, positions, vertices: numbering.items }
    }

    #[inline]
    pub(super) fn corners(&self, [a, b, c]: Triangle) -> [Vec3; 3] {
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }
}

fn finite(point: Vec3) -> Vec3 {
    if point.is_finite() { point } else { Vec3::ZERO }
}

/// The meshlets that `build` makes of each piece of a mesh.
pub(super) fn build(indices: &[u32], positions: &[[f32; 3]], build: impl Fn(&Piece) -> Meshlets + Sync) -> Meshlets {
    let build = |triangles: Vec<Triangle>| {
        if triangles.is_empty() {
            return Meshlets::default();
        }
        let piece = Piece::new(triangles, positions);
        let mut meshlets = build(&piece);
        meshlets.vertices.iter_mut().for_each(|vertex| *vertex = piece.vertices[*vertex as usize]);
        meshlets
    };
    let triangles = mesh::triangles(indices);
    let count = triangles.len().div_ceil(PIECE);
    if count <= 1 {
        return build(triangles.to_vec());
    }

    let site = |number: usize| {
        let [a, b, c] = triangles[number].map(|vertex| Vec3::from(positions[vertex as usize]));
        Site { point: finite(a.min(b).min(c)), number: number as u32 }
    };
    let step = triangles.len() / (count * SAMPLES);
    let mut cuts = Cuts(vec![(0, 0); count]);
    cuts.place(&mut (0..count * SAMPLES).map(|sample| site(sample * step)).collect::<Vec<_>>(), 0);
    let sort_run = |(number, run): (usize, &[Triangle])| {
        let labels: Vec<u32> = (number * RUN..).take(run.len()).map(|at| cuts.piece_of(site(at))).collect();
        Groups::new(labels.iter().copied().zip(run.iter().copied()), count)
    };
    let runs: Vec<Groups<Triangle>> = triangles.par_chunks(RUN).enumerate().map(sort_run).collect();
    let gather = |piece: u32| runs.iter().map(|run| &run[piece]).collect::<Vec<_>>().concat();
    Meshlets::concat((0..count as u32).into_par_iter().with_max_len(1).map(|piece| build(gather(piece))).collect())
}

/// Where a triangle is. Its least coordinates leave a smoother cut than its centre would.
#[derive(Clone, Copy)]
struct Site {
    point: Vec3,
    number: u32,
}

impl Site {
    /// The number breaks ties, so that triangles in one place can be parted too.
    #[inline]
    fn rank(&self, axis: usize) -> u64 {
        u64::from(sortable(self.point[axis])) << 32 | u64::from(self.number)
    }
}

/// An integer that sorts as the float does.
#[inline]
pub(super) fn sortable(value: f32) -> u32 {
    value.to_bits() ^ ((value.to_bits() as i32 >> 31) as u32 | 1 << 31)
}

/// A k-d tree: for each piece but the first, the axis and the rank of the cut before it.
struct Cuts(Vec<(usize, u64)>);

impl Cuts {
    fn place(&mut self, samples: &mut [Site], first: usize) {
        let half = samples.len() / SAMPLES / 2;
        if half == 0 {
            return;
        }
        let points = samples.iter().map(|site| site.point);
        let axis = (points.clone().fold(Vec3::MIN, Vec3::max) - points.fold(Vec3::MAX, Vec3::min)).max_position();
        samples.select_nth_unstable_by_key(half * SAMPLES, |site| site.rank(axis));
        let (below, above) = samples.split_at_mut(half * SAMPLES);
        self.0[first + half] = (axis, above[0].rank(axis));
        self.place(below, first);
        self.place(above, first + half);
    }

    #[inline]
    fn piece_of(&self, site: Site) -> u32 {
        let mut first = 0;
        let mut count = self.0.len();
        while count > 1 {
            let half = count / 2;
            let (axis, rank) = self.0[first + half];
            (first, count) = if site.rank(axis) < rank { (first, half) } else { (first + half, count - half) };
        }
        first as u32
    }
}
