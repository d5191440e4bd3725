//! One level: its clusters go into groups, and the groups give the clusters of the next.

use super::locks::Locks;
use super::reduce::Patch;
use super::{Cluster, ClusterLod, Group, Options, enclose};
use crate::Vectors;
use crate::groups::Groups;
use crate::lod::Sphere;
use crate::meshlet::{Meshlet, Meshlets};
use crate::parallel::*;
use crate::simplify::Vertices;
use crate::{order, partition};

/// The fewest clusters that are worth a task, for work that only walks their vertices.
pub(super) const TASK: usize = 256;

/// Clusters that were made together, and are in no group yet.
pub(super) struct Batch {
    pub(super) meshlets: Meshlets,
    /// One for each meshlet.
    bounds: Vec<Sphere>,
    /// For each of the meshlets' vertices.
    points: Vec<u32>,
    /// None for the source.
    origin: Option<Origin>,
}

/// The group that a batch was made from.
#[derive(Clone, Copy)]
struct Origin {
    group: u32,
    bounds: Sphere,
    error: f32,
}

impl Batch {
    pub(super) fn of_source(meshlets: Meshlets, positions: Vectors<3>, locks: &Locks) -> Self {
        let bounds = spheres(&meshlets, positions);
        Self { points: locks.points(&meshlets.vertices), bounds, meshlets, origin: None }
    }

    fn members(&self) -> impl Iterator<Item = Member<'_>> {
        self.meshlets.iter().zip(&self.meshlets.spans).zip(&self.bounds).map(|((meshlet, span), &bounds)| Member {
            meshlet,
            points: &self.points[span.vertex_offset as usize..][..meshlet.vertices.len()],
            bounds,
            origin: self.origin.as_ref(),
        })
    }
}

fn spheres(meshlets: &Meshlets, positions: Vectors<3>) -> Vec<Sphere> {
    (0..meshlets.len()).into_par_iter().with_min_len(TASK).map(|at| meshlets.get(at).sphere(positions)).collect()
}

/// A cluster of the level.
#[derive(Clone, Copy)]
struct Member<'a> {
    meshlet: Meshlet<'a>,
    points: &'a [u32],
    bounds: Sphere,
    origin: Option<&'a Origin>,
}

/// A group before it is simplified.
struct Draft<'a> {
    members: Vec<Member<'a>>,
    bounds: Sphere,
}

pub(super) struct Level<'a> {
    pub(super) vertices: &'a Vertices<'a>,
    pub(super) locks: &'a mut Locks,
    pub(super) options: &'a Options,
}

impl Level<'_> {
    /// Adds the clusters of `batches` as a level, and returns those of the next.
    pub(super) fn add(&mut self, batches: &[Batch], lod: &mut ClusterLod) -> Vec<Batch> {
        let members: Vec<Member> = batches.iter().flat_map(Batch::members).collect();
        let drafts = self.drafts(&members);
        let first_group = lod.groups.len();
        // One cluster costs about the same to draw whatever is in it.
        let reduce = |(at, draft)| if members.len() > 1 { self.reduce(draft, (first_group + at) as u32) } else { None };
        let ((), next): (_, Vec<Option<Batch>>) =
            join(|| store(&drafts, lod), || drafts.par_iter().enumerate().with_max_len(1).map(reduce).collect());
        for ((group, draft), batch) in lod.groups[first_group..].iter_mut().zip(&drafts).zip(&next) {
            match batch.as_ref().and_then(|batch| batch.origin) {
                Some(origin) => group.error = origin.error,
                None => draft.members.iter().for_each(|member| self.locks.hold(member.points)),
            }
        }
        next.into_iter().flatten().collect()
    }

    /// Makes the groups, and finds their borders.
    fn drafts<'m>(&self, members: &[Member<'m>]) -> Vec<Draft<'m>> {
        let points: Vec<&[u32]> = members.iter().map(|member| member.points).collect();
        let partition = partition::clusters(&points, Some(self.vertices.positions), self.options.group_size);
        self.locks.trace(&points, &partition.groups);
        let by_group: Groups = Groups::new(partition.groups.iter().copied().zip(0..), partition.group_count);
        let draft = |group: u32| Draft::of(by_group[group].iter().map(|&at| members[at as usize]).collect());
        let groups = (0..partition.group_count as u32).into_par_iter().with_min_len(TASK / 16);
        let mut drafts: Vec<Draft> = groups.map(draft).collect();
        if self.options.sort_groups {
            let curve = order::points_spatially(&Vec::from_iter(drafts.iter().map(|draft| draft.bounds.centre)));
            let mut placed: Vec<(&u32, Draft)> = curve.table().iter().zip(drafts).collect();
            placed.sort_unstable_by_key(|(place, _)| **place);
            drafts = placed.into_iter().map(|(_, draft)| draft).collect();
        }
        drafts
    }

    /// None if the group is stuck.
    fn reduce(&self, draft: &Draft, group: u32) -> Option<Batch> {
        let patch = Patch::of(draft.members.iter().map(|member| member.meshlet), self.vertices, self.locks);
        let (meshlets, own) = patch.reduce(self.options)?;
        let inherited =
            draft.members.iter().filter_map(|member| member.origin).map(|origin| origin.error).fold(0.0, f32::max);
        let error = self.options.accumulate(own, inherited).max(enclose::error(inherited));
        let bounds = match self.options.tight_bounds {
            true => spheres(&meshlets, self.vertices.positions),
            false => vec![draft.bounds; meshlets.len()],
        };
        let origin = Some(Origin { group, bounds: draft.bounds, error });
        (error < f32::MAX).then(|| Batch { points: self.locks.points(&meshlets.vertices), meshlets, bounds, origin })
    }
}

impl<'a> Draft<'a> {
    fn of(members: Vec<Member<'a>>) -> Self {
        let below = |member: &Member| member.origin.map_or(member.bounds, |origin| origin.bounds);
        let mut spheres: Vec<Sphere> = members.iter().map(below).collect();
        spheres.dedup();
        Self { bounds: enclose::bounds(&spheres), members }
    }
}

/// Adds groups as a level in which all are stuck.
fn store(drafts: &[Draft], lod: &mut ClusterLod) {
    for Draft { members, bounds } in drafts {
        let group = lod.groups.len() as u32;
        let first_cluster = lod.clusters.len() as u32;
        let level = lod.level_count;
        let cluster_count = members.len() as u32;
        lod.groups.push(Group { bounds: *bounds, error: f32::MAX, level, first_cluster, cluster_count });
        for Member { meshlet, bounds, origin, .. } in members {
            lod.clusters.push(Cluster { group, refined: origin.map(|origin| origin.group), bounds: *bounds });
            lod.meshlets.push(*meshlet);
        }
    }
    crate::mesh::check_count(lod.meshlets.vertices.len().max(lod.meshlets.triangles.len()));
    lod.level_count += 1;
}
