//! Parents and top-down order of the nodes. Nothing here recurses, so any depth works.

use glam::DMat4;

use crate::{Arena, Id, Node};

/// A hierarchy records the parent of every node, and an order in which parents precede their children.
#[derive(Clone, Debug)]
pub struct Hierarchy {
    parents: Vec<Option<Id<Node>>>,
    top_down: Vec<Id<Node>>,
}

impl Hierarchy {
    /// Builds the hierarchy of `nodes`, each of which must have at most one parent.
    pub fn new(nodes: &Arena<Node>) -> Self {
        let mut parents = vec![None; nodes.len()];
        let mut is_parent = vec![false; nodes.len()];
        for (id, node) in nodes.entries().filter(|(_, node)| !node.children.is_empty()) {
            is_parent[id.index()] = true;
            node.children.iter().for_each(|child| parents[child.index()] = Some(id));
        }
        let mut top_down: Vec<_> = nodes.ids().filter(|id| parents[id.index()].is_none()).collect();
        let mut next = 0;
        while let Some(&id) = top_down.get(next) {
            if is_parent[id.index()] {
                top_down.extend(&nodes[id].children);
            }
            next += 1;
        }
        Self { parents, top_down }
    }

    /// Returns the parent of a node, or `None` for a root.
    pub fn parent(&self, node: Id<Node>) -> Option<Id<Node>> {
        self.parents[node.index()]
    }

    /// Returns all nodes, with each parent before its children.
    pub fn top_down(&self) -> &[Id<Node>] {
        &self.top_down
    }

    /// Computes a value for each node from that of its parent. The result is indexed as the nodes are.
    pub fn inherit<V: Clone>(&self, above_roots: V, mut value: impl FnMut(Id<Node>, &V) -> V) -> Vec<V> {
        let mut values = vec![above_roots.clone(); self.parents.len()];
        for &id in &self.top_down {
            values[id.index()] = value(id, self.parent(id).map_or(&above_roots, |parent| &values[parent.index()]));
        }
        values
    }

    /// Marks the ancestors of each marked node. `marks` is indexed as the nodes are.
    pub fn mark_ancestors(&self, marks: &mut [bool]) {
        for &id in self.top_down.iter().rev() {
            if let Some(parent) = self.parent(id) {
                marks[parent.index()] |= marks[id.index()];
            }
        }
    }

    /// Returns the world matrix of each node in the rest pose.
    pub fn world_matrices(&self, nodes: &Arena<Node>) -> Vec<DMat4> {
        self.inherit(DMat4::IDENTITY, |id, parent| *parent * nodes[id].transform.matrix())
    }
}
