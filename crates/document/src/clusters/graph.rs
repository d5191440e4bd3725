//! The buffer views of `GPRS_cluster_lod`.

use bytemuck::{Pod, Zeroable};
use gltfpack_core::bounds::Sphere;
use gltfpack_core::cluster_lod::{Cluster, ClusterLod, Content, Group, Node};
use gltfpack_core::meshlet::Meshlets;

use super::{MeshletBuffers, records, require, store};
use crate::Bytes;

const NO_GROUP: u32 = u32::MAX;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ClusterRecord {
    group: u32,
    refined: u32,
}

/// Groups and nodes share this record layout.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Record {
    centre: [f32; 3],
    radius: f32,
    error: f32,
    /// This is the level of a group, or the group of a leaf node.
    number: u32,
    /// The range selects the clusters of a group, or the children of a node.
    first: u32,
    count: u32,
}

impl Record {
    fn new(Sphere { centre, radius }: Sphere, error: f32, [number, first, count]: [u32; 3]) -> Self {
        Self { centre, radius, error, number, first, count }
    }

    fn bounds(&self) -> Sphere {
        Sphere { centre: self.centre, radius: self.radius }
    }

    fn below<'a, T>(&self, all: &'a mut [T]) -> Option<&'a mut [T]> {
        all.get_mut(self.first as usize..)?.get_mut(..self.count as usize)
    }
}

/// These buffers hold a cluster LOD hierarchy in the layout of the `GPRS_cluster_lod` extension.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LodBuffers {
    pub(crate) level_count: usize,
    pub(crate) coarse: Option<MeshletBuffers>,
    pub(crate) clusters: Bytes,
    pub(crate) groups: Bytes,
    pub(crate) nodes: Bytes,
}

impl LodBuffers {
    pub(super) fn new(lod: &ClusterLod, coarse: Option<MeshletBuffers>) -> Self {
        let cluster = |it: &Cluster| ClusterRecord { group: it.group, refined: it.refined.unwrap_or(NO_GROUP) };
        let group = |it: &Group| Record::new(it.bounds, it.error, [it.level, it.first_cluster, it.cluster_count]);
        let node = |it: &Node| match &it.content {
            Content::Group(group) => Record::new(it.bounds, it.error, [*group, 0, 0]),
            Content::Children(all) => Record::new(it.bounds, it.error, [NO_GROUP, all.start, all.end - all.start]),
        };
        Self {
            level_count: lod.level_count as usize,
            coarse,
            clusters: store(lod.clusters.iter().map(cluster)),
            groups: store(lod.groups.iter().map(group)),
            nodes: store(lod.nodes.iter().map(node)),
        }
    }

    /// Returns the number of levels, including the finest. The first `level_count` nodes are the roots.
    pub fn level_count(&self) -> usize {
        self.level_count
    }

    /// Returns the meshlets of all levels except the finest. Their offsets assume that each buffer is appended to the
    /// corresponding buffer of the finest level.
    pub fn coarse(&self) -> Option<&MeshletBuffers> {
        self.coarse.as_ref()
    }

    /// Returns the cluster records, which take 8 bytes for each meshlet of every level.
    pub fn clusters(&self) -> &Bytes {
        &self.clusters
    }

    /// Returns the group records, which take 32 bytes each.
    pub fn groups(&self) -> &Bytes {
        &self.groups
    }

    /// Returns the records of the bounding volume hierarchy, which take 32 bytes for each node.
    pub fn nodes(&self) -> &Bytes {
        &self.nodes
    }

    pub(super) fn decode(&self, meshlets: Meshlets, spheres: impl Iterator<Item = Sphere>) -> ClusterLod {
        let cluster = |(&ClusterRecord { group, refined }, bounds)| Cluster {
            group,
            refined: (refined != NO_GROUP).then_some(refined),
            bounds,
        };
        let group = |it: &Record| Group {
            bounds: it.bounds(),
            error: it.error,
            level: it.number,
            first_cluster: it.first,
            cluster_count: it.count,
        };
        let node = |it: &Record| Node {
            bounds: it.bounds(),
            error: it.error,
            content: match it.number {
                NO_GROUP => Content::Children(it.first..it.first + it.count),
                group => Content::Group(group),
            },
        };
        ClusterLod {
            meshlets,
            clusters: records(&self.clusters).iter().zip(spheres).map(cluster).collect(),
            groups: records(&self.groups).iter().map(group).collect(),
            nodes: records(&self.nodes).iter().map(node).collect(),
            level_count: self.level_count as u32,
        }
    }

    /// Validates a hierarchy of `count` clusters, of which the first `finest_count` belong to `GPRS_meshlets`.
    pub(super) fn check(&self, finest_count: usize, count: usize) -> Result<(), &'static str> {
        let clusters: &[ClusterRecord] = records(&self.clusters);
        let groups: &[Record] = records(&self.groups);
        require(clusters.len() == count, "each meshlet needs a cluster")?;
        let end = (0..).zip(groups).try_fold(0, |start, (number, group)| {
            let own = clusters[start..].iter().take_while(|cluster| cluster.group == number).count();
            ([group.first as usize, group.count as usize] == [start, own]).then_some(start + own)
        });
        require(end == Some(count), "the groups and their clusters disagree")?;
        let has_origin = |(number, cluster): (usize, &ClusterRecord)| match number < finest_count {
            true => cluster.refined == NO_GROUP,
            false => cluster.refined < cluster.group,
        };
        require(clusters.iter().enumerate().all(has_origin), "a cluster has an invalid `refined` group")?;
        require(self.is_forest(groups.len()), "the nodes are not trees with one leaf for each group")
    }

    fn is_forest(&self, group_count: usize) -> bool {
        let nodes: &[Record] = records(&self.nodes);
        let mut reached_nodes = Vec::from_iter((0..nodes.len()).map(|number| number < self.level_count));
        let mut reached_groups = vec![false; group_count];
        let reach = |mark: &mut bool| !std::mem::replace(mark, true);
        // If every node is reached exactly once and before it is visited, each has one parent that precedes it.
        let are_valid = nodes.iter().enumerate().all(|(number, node)| match node.number {
            _ if !reached_nodes[number] => false,
            NO_GROUP => node.below(&mut reached_nodes).is_some_and(|children| children.iter_mut().all(reach)),
            group => reached_groups.get_mut(group as usize).is_some_and(reach),
        });
        are_valid && self.level_count <= nodes.len() && !reached_groups.contains(&false)
    }
}
