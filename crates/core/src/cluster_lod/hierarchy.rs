//! A tree of bounds over the groups of each level.

use super::{Content, Group, Node, enclose};
use crate::lod::Sphere;
use crate::partition::cells::{self, Site};

const UNSET: Node = Node { bounds: Sphere { centre: [0.0; 3], radius: 0.0 }, error: 0.0, content: Content::Group(0) };

pub(super) fn build(groups: &[Group], width: usize) -> Vec<Node> {
    let mut sites: Vec<Site> = (0..).zip(groups).map(|(at, group)| Site::new(group.bounds.centre, at)).collect();
    let level = |site: &Site| groups[site.item as usize].level;
    let mut tree = Tree { groups, width, nodes: vec![UNSET; sites.last().map_or(0, |last| level(last) as usize + 1)] };
    for (root, sites) in sites.chunk_by_mut(|a, b| level(a) == level(b)).enumerate() {
        tree.nodes[root] = tree.node_over(sites);
    }
    tree.nodes
}

struct Tree<'a> {
    groups: &'a [Group],
    width: usize,
    nodes: Vec<Node>,
}

impl Tree<'_> {
    /// Adds all that is below the node. Every child but the last is a full tree, which gives the fewest nodes.
    fn node_over(&mut self, sites: &mut [Site]) -> Node {
        if let [site] = sites {
            let Group { bounds, error, .. } = self.groups[site.item as usize];
            return Node { bounds, error, content: Content::Group(site.item) };
        }
        let share = self.width.pow((sites.len() - 1).ilog(self.width));
        cells::arrange(sites, share);
        let first = self.nodes.len();
        let end = self.nodes.len() + sites.len().div_ceil(share);
        self.nodes.resize(end, UNSET);
        for (child, sites) in (first..).zip(sites.chunks_mut(share)) {
            self.nodes[child] = self.node_over(sites);
        }
        let children = &self.nodes[first..end];
        Node {
            bounds: enclose::bounds(&Vec::from_iter(children.iter().map(|child| child.bounds))),
            error: enclose::error(children.iter().map(|child| child.error).fold(0.0, f32::max)),
            content: Content::Children(first as u32..end as u32),
        }
    }
}
