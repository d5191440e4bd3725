//! The cluster DAG, and the cut that a view selects from it.

use std::ops::Range;

use crate::lod::{Camera, Sphere};
use crate::meshlet::Meshlets;

/// The clusters of all levels of detail of a mesh, and the groups that link them into a DAG.
///
/// # The cut
///
/// A group or a node is *fine enough* for a view if its error is below `f32::MAX` and
///
/// ```text
/// error * scale / max(distance(eye, bounds.centre) - bounds.radius, near) <= pixels
/// ```
///
/// where `scale` is `height / 2 / tan(field_of_view / 2)` and `near` is above zero. For an orthographic view the left
/// side is `error * height / extent`. All lengths are in the space of the positions.
///
/// A cluster is drawn if its [`group`](Cluster::group) is not fine enough, and its [`refined`](Cluster::refined) group
/// is fine enough or absent. Each cluster can be tested independently. No crack opens, because the clusters in a group
/// and the clusters made from it all test the same values, and a group is never fine enough before the groups below it
/// are.
///
/// No cluster below a node that is fine enough is drawn, so traversing the node trees gives the same cut with fewer
/// tests.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterLod {
    /// The triangles of each cluster. Level 0 contains each source triangle exactly once.
    pub meshlets: Meshlets,
    /// One cluster for each meshlet, sorted by group.
    pub clusters: Vec<Cluster>,
    /// The groups of all levels, sorted by level.
    pub groups: Vec<Group>,
    /// A bounding hierarchy over the groups of each level. The first `level_count` nodes are the roots, and children
    /// come after their parent.
    pub nodes: Vec<Node>,
    /// The number of levels, which is zero for a mesh without triangles.
    pub level_count: u32,
}

/// A meshlet's links in the DAG, and its culling bounds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cluster {
    /// The index of the group that contains this cluster.
    pub group: u32,
    /// The index of the finer group that was simplified to make this cluster, or `None` in level 0.
    pub refined: Option<u32>,
    /// A sphere that contains the cluster's vertices. It is for culling, and does not affect the cut.
    pub bounds: Sphere,
}

/// A set of clusters that were simplified together.
///
/// From any [`Camera`], a group's error projects to at least as many pixels as the error of each group that its
/// clusters were made from. That holds after rounding too, because both the error and the bounds include a margin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Group {
    /// A sphere that contains the group's vertices and the bounds of the groups that its clusters were made from.
    pub bounds: Sphere,
    /// The estimated distance between the simplified group and the source, attributes included, in the units of the
    /// positions. It is `f32::MAX` if the group was not simplified.
    pub error: f32,
    /// The number of times that the group's triangles have been simplified.
    pub level: u32,
    /// The index of the group's first cluster.
    pub first_cluster: u32,
    /// The number of clusters in the group, which is at least one.
    pub cluster_count: u32,
}

/// A node of the bounding hierarchy, which lets a traversal skip all groups below it. A leaf has the bounds and the
/// error of its group.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// A sphere that contains the bounds of the node's children.
    pub bounds: Sphere,
    /// An error that is at least that of each child, in the units of the positions.
    pub error: f32,
    /// The node's group or its child nodes.
    pub content: Content,
}

/// The content of a [`Node`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// The node is a leaf for the group with this index.
    Group(u32),
    /// The node has the children with these indices.
    Children(Range<u32>),
}

impl Group {
    /// Returns the indices of the group's clusters.
    pub fn clusters(&self) -> Range<u32> {
        self.first_cluster..self.first_cluster + self.cluster_count
    }
}

impl ClusterLod {
    /// Returns the indices of the clusters to draw by [the rule above](Self#the-cut), in ascending order. The camera is
    /// in the space of the positions. A negative `pixels` selects the source triangles.
    ///
    /// # Panics
    /// Panics if an index in the arrays is out of range, or a node's children do not come after it.
    pub fn cut(&self, camera: &Camera, pixels: f32) -> Vec<u32> {
        let is_fine = |error: f32, bounds: Sphere| error < f32::MAX && camera.is_within(error, bounds, pixels);
        let is_drawn = |&cluster: &u32| {
            let refined = self.clusters[cluster as usize].refined.map(|group| &self.groups[group as usize]);
            refined.is_none_or(|group| is_fine(group.error, group.bounds))
        };
        let mut stack = Vec::from_iter(0..self.level_count);
        let mut cut = Vec::new();
        while let Some(index) = stack.pop() {
            let node = &self.nodes[index as usize];
            match &node.content {
                _ if is_fine(node.error, node.bounds) => {}
                Content::Group(group) => cut.extend(self.groups[*group as usize].clusters().filter(is_drawn)),
                Content::Children(children) => {
                    assert!(children.start > index, "the children of node {index} must follow it");
                    stack.extend(children.clone());
                }
            }
        }
        cut.sort_unstable();
        cut
    }
}
