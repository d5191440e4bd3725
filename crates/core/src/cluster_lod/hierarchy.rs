//! Builds a bounding hierarchy over the groups of each level.

use super::{Content, Group, Node, enclose};
use crate::lod::Sphere;
use crate::partition::cells::{self, PointItem};

const UNSET: Node = Node { bounds: Sphere { centre: [0.0; 3], radius: 0.0 }, error: 0.0, content: Content::Group(0) };

pub(super) fn build(groups: &[Group], width: usize) -> Vec<Node> {
    let mut items: Vec<PointItem> =
        (0..).zip(groups).map(|(i, group)| PointItem::new(group.bounds.centre, i)).collect();
    let level = |point_item: &PointItem| groups[point_item.item as usize].level;
    let mut tree = Tree { groups, width, nodes: vec![UNSET; items.last().map_or(0, |last| level(last) as usize + 1)] };
    for (root, items) in items.chunk_by_mut(|a, b| level(a) == level(b)).enumerate() {
        tree.nodes[root] = tree.build_node(items);
    }
    tree.nodes
}

struct Tree<'a> {
    groups: &'a [Group],
    width: usize,
    nodes: Vec<Node>,
}

impl Tree<'_> {
    /// Adds a node's descendants and returns the node. Every child but the last is a full tree, which gives the fewest
    /// nodes.
    fn build_node(&mut self, items: &mut [PointItem]) -> Node {
        if let [point_item] = items {
            let Group { bounds, error, .. } = self.groups[point_item.item as usize];
            return Node { bounds, error, content: Content::Group(point_item.item) };
        }
        let groups_per_child = self.width.pow((items.len() - 1).ilog(self.width));
        cells::arrange(items, groups_per_child);
        let first = self.nodes.len();
        let end = self.nodes.len() + items.len().div_ceil(groups_per_child);
        self.nodes.resize(end, UNSET);
        for (child, items) in (first..).zip(items.chunks_mut(groups_per_child)) {
            self.nodes[child] = self.build_node(items);
        }
        let children = &self.nodes[first..end];
        Node {
            bounds: enclose::bounds(&Vec::from_iter(children.iter().map(|child| child.bounds))),
            error: enclose::error(children.iter().map(|child| child.error).fold(0.0, f32::max)),
            content: Content::Children(first as u32..end as u32),
        }
    }
}
