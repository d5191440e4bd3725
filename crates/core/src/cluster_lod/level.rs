//! Builds one level: its clusters are partitioned into groups, and the simplified groups give the clusters of the next
//! level.

use super::locks::Locks;
use super::reduce::GroupMesh;
use super::{Cluster, ClusterLod, Group, Options, enclose};
use crate::Vectors;
use crate::groups::Groups;
use crate::lod::Sphere;
use crate::meshlet::{Meshlet, Meshlets};
use crate::parallel::*;
use crate::simplify::Vertices;
use crate::{order, partition};

/// Work that only visits vertices needs at least this many clusters to be worth a task.
pub(super) const MIN_TASK_LEN: usize = 256;

/// Clusters that were built together and are not in a group yet.
pub(super) struct Batch {
    pub(super) meshlets: Meshlets,
    /// There is one sphere for each meshlet.
    bounds: Vec<Sphere>,
    /// This holds the point of each entry in the meshlets' vertex list.
    points: Vec<u32>,
    /// The clusters of the source mesh have no origin.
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
    (0..meshlets.len()).into_par_iter().with_min_len(MIN_TASK_LEN).map(|i| meshlets.get(i).sphere(positions)).collect()
}

/// A cluster of the current level.
#[derive(Clone, Copy)]
struct Member<'a> {
    meshlet: Meshlet<'a>,
    points: &'a [u32],
    bounds: Sphere,
    origin: Option<&'a Origin>,
}

/// A group that has not been simplified yet.
struct PendingGroup<'a> {
    members: Vec<Member<'a>>,
    bounds: Sphere,
}

pub(super) struct Level<'a> {
    pub(super) vertices: &'a Vertices<'a>,
    pub(super) locks: &'a mut Locks,
    pub(super) options: &'a Options,
}

impl Level<'_> {
    /// Adds the clusters of `batches` as a level, and returns the clusters of the next level.
    pub(super) fn add(&mut self, batches: &[Batch], lod: &mut ClusterLod) -> Vec<Batch> {
        let members: Vec<Member> = batches.iter().flat_map(Batch::members).collect();
        let pending_groups = self.pending_groups(&members);
        let first_group = lod.groups.len();
        // A single cluster is not simplified, because it costs about the same to draw whatever it contains.
        let reduce =
            |(i, pending)| if members.len() > 1 { self.reduce(pending, (first_group + i) as u32) } else { None };
        let ((), next): (_, Vec<Option<Batch>>) = join(
            || store(&pending_groups, lod),
            || pending_groups.par_iter().enumerate().with_max_len(1).map(reduce).collect(),
        );
        for ((group, pending), batch) in lod.groups[first_group..].iter_mut().zip(&pending_groups).zip(&next) {
            match batch.as_ref().and_then(|batch| batch.origin) {
                Some(origin) => group.error = origin.error,
                None => pending.members.iter().for_each(|member| self.locks.lock(member.points)),
            }
        }
        next.into_iter().flatten().collect()
    }

    /// Partitions the clusters into groups, and finds the borders between the groups.
    fn pending_groups<'m>(&self, members: &[Member<'m>]) -> Vec<PendingGroup<'m>> {
        let points: Vec<&[u32]> = members.iter().map(|member| member.points).collect();
        let partition = partition::clusters(&points, Some(self.vertices.positions), self.options.group_size);
        self.locks.find_group_borders(&points, &partition.groups);
        let by_group: Groups = Groups::new(partition.groups.iter().copied().zip(0..), partition.group_count);
        let pending = |group: u32| PendingGroup::of(by_group[group].iter().map(|&i| members[i as usize]).collect());
        let groups = (0..partition.group_count as u32).into_par_iter().with_min_len(MIN_TASK_LEN / 16);
        let mut pending_groups: Vec<PendingGroup> = groups.map(pending).collect();
        if self.options.sort_groups {
            let curve =
                order::points_spatially(&Vec::from_iter(pending_groups.iter().map(|pending| pending.bounds.centre)));
            let mut ranked: Vec<(&u32, PendingGroup)> = curve.table().iter().zip(pending_groups).collect();
            ranked.sort_unstable_by_key(|(rank, _)| **rank);
            pending_groups = ranked.into_iter().map(|(_, pending)| pending).collect();
        }
        pending_groups
    }

    /// Simplifies a group into new clusters, or returns `None` if the group is stuck.
    fn reduce(&self, pending: &PendingGroup, group: u32) -> Option<Batch> {
        let group_mesh = GroupMesh::of(pending.members.iter().map(|member| member.meshlet), self.vertices, self.locks);
        let (meshlets, simplification_error) = group_mesh.reduce(self.options)?;
        let inherited =
            pending.members.iter().filter_map(|member| member.origin).map(|origin| origin.error).fold(0.0, f32::max);
        let error = self.options.accumulate(simplification_error, inherited).max(enclose::error(inherited));
        let bounds = match self.options.tight_bounds {
            true => spheres(&meshlets, self.vertices.positions),
            false => vec![pending.bounds; meshlets.len()],
        };
        let origin = Some(Origin { group, bounds: pending.bounds, error });
        (error < f32::MAX).then(|| Batch { points: self.locks.points(&meshlets.vertices), meshlets, bounds, origin })
    }
}

impl<'a> PendingGroup<'a> {
    fn of(members: Vec<Member<'a>>) -> Self {
        let source_bounds = |member: &Member| member.origin.map_or(member.bounds, |origin| origin.bounds);
        let mut spheres: Vec<Sphere> = members.iter().map(source_bounds).collect();
        spheres.dedup();
        Self { bounds: enclose::bounds(&spheres), members }
    }
}

/// Adds groups as a new level, each marked as not simplified.
fn store(pending_groups: &[PendingGroup], lod: &mut ClusterLod) {
    for PendingGroup { members, bounds } in pending_groups {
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
