//! The result, and the cut that a view takes through it.

use std::ops::Range;

use crate::lod::{Camera, Sphere};
use crate::meshlet::Meshlets;

/// All levels of a mesh.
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
/// is, or it has none. Each cluster can be tested on its own. Those that were made from one group all get the same
/// answer about it as those in it, and a group is never fine enough before those below it are, so no crack opens.
///
/// No cluster below a node that is fine enough is drawn, so walking the trees gives the same cut with fewer tests.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterLod {
    /// The triangles of each cluster. Those of level 0 are the source's, each once.
    pub meshlets: Meshlets,
    /// One for each meshlet, sorted by group.
    pub clusters: Vec<Cluster>,
    /// Sorted by level.
    pub groups: Vec<Group>,
    /// A tree over the groups of each level. The first `level_count` are the roots, and children follow their parent.
    pub nodes: Vec<Node>,
    /// Zero for a mesh without triangles.
    pub level_count: u32,
}

/// The place of a meshlet in the graph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cluster {
    /// The group that it is in.
    pub group: u32,
    /// The group of the level below whose simplification made it. None in level 0.
    pub refined: Option<u32>,
    /// Holds its vertices. It is for culling, and has no say in a cut.
    pub bounds: Sphere,
}

/// Clusters that were simplified together.
///
/// From any [`Camera`], its error spans at least as many pixels as that of each group that its clusters were made from.
/// That holds after rounding too, since both the error and the bounds have a margin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Group {
    /// Holds its vertices, and the bounds of the groups that its clusters were made from.
    pub bounds: Sphere,
    /// How far its simplified form is from the source, attributes included, in the units of the positions. It is an
    /// estimate, and `f32::MAX` if the group has no simplified form.
    pub error: f32,
    /// How many times its triangles have been simplified.
    pub level: u32,
    /// Where its clusters start.
    pub first_cluster: u32,
    /// At least one.
    pub cluster_count: u32,
}

/// Bounds the groups below it, so that they can be passed over together. A leaf has the values of its group.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Holds those of its children.
    pub bounds: Sphere,
    /// At least that of each child.
    pub error: f32,
    /// What is below it.
    pub content: Content,
}

/// What is below a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// One group.
    Group(u32),
    /// Other nodes.
    Children(Range<u32>),
}

impl Group {
    /// The numbers of its clusters.
    pub fn clusters(&self) -> Range<u32> {
        self.first_cluster..self.first_cluster + self.cluster_count
    }
}

impl ClusterLod {
    /// The clusters to draw by [the rule above](Self#the-cut), in ascending order. The camera is in the space of the
    /// positions. A negative number of `pixels` gives the source.
    ///
    /// # Panics
    /// If a number in the arrays is out of range, or a node's children do not follow it.
    pub fn cut(&self, camera: &Camera, pixels: f32) -> Vec<u32> {
        let is_fine = |error: f32, bounds: Sphere| error < f32::MAX && camera.is_within(error, bounds, pixels);
        let is_drawn = |&cluster: &u32| {
            let refined = self.clusters[cluster as usize].refined.map(|group| &self.groups[group as usize]);
            refined.is_none_or(|group| is_fine(group.error, group.bounds))
        };
        let mut open = Vec::from_iter(0..self.level_count);
        let mut cut = Vec::new();
        while let Some(number) = open.pop() {
            let node = &self.nodes[number as usize];
            match &node.content {
                _ if is_fine(node.error, node.bounds) => {}
                Content::Group(group) => cut.extend(self.groups[*group as usize].clusters().filter(is_drawn)),
                Content::Children(children) => {
                    assert!(children.start > number, "the children of node {number} must follow it");
                    open.extend(children.clone());
                }
            }
        }
        cut.sort_unstable();
        cut
    }
}
