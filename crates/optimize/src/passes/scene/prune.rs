//! Removing what nothing reaches.

use std::ops::Range;

use gltfpack_document::{Animation, Channel, Document, Handle, Hierarchy, Kind, Owner, PerObject, Pin};

use crate::Report;

/// Deletes the objects that no scene, animation or pin leads to. Returns how many of the main kinds went.
pub(crate) fn prune(document: &mut Document) -> usize {
    if document.stable_indices {
        return 0;
    }
    let mut graph = Graph::new(document);
    graph.reach_pending();
    for animation in document.animations.iter_mut() {
        drop_orphan_channels(animation, &graph.reached);
        graph.pending.extend(animation.channels.iter().filter_map(|channel| channel.node).map(Handle::from));
    }
    graph.reach_pending();
    document.compact(&graph.reached);
    let marks =
        [Kind::Node, Kind::Mesh, Kind::Material, Kind::Camera].into_iter().flat_map(|kind| graph.reached.of(kind));
    marks.filter(|reached| !**reached).count()
}

/// Marks what the scenes and the pins lead to.
pub(crate) fn reached(document: &mut Document) -> PerObject<bool> {
    let mut graph = Graph::new(document);
    graph.reach_pending();
    graph.reached
}

/// [`prune`], for what the source itself left unused.
pub(crate) fn prune_and_report(document: &mut Document, report: &mut Report) {
    let count = prune(document);
    if count > 0 {
        let text = format_args!(
            "dropped {count} nodes, meshes, materials or cameras that no scene shows; --keep-scene keeps them"
        );
        report.notes.add("unused-dropped", text);
    }
}

/// Deletes the objects that `keep` does not mark, but for any that must keep their index or that a kept one links to.
pub(crate) fn delete_unlinked(document: &mut Document, mut keep: PerObject<bool>) {
    if document.stable_indices {
        return;
    }
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        document.visit_links(|owner, link| {
            if owner.handle().is_none_or(|holder| keep[holder]) {
                has_grown |= !std::mem::replace(&mut keep[link.target()], true);
            }
        });
    }
    document.compact(&keep);
}

struct Graph {
    /// Where in `targets` the links of each object are.
    links: PerObject<Range<u32>>,
    targets: Vec<Handle>,
    hierarchy: Hierarchy,
    pending: Vec<Handle>,
    reached: PerObject<bool>,
}

impl Graph {
    fn new(document: &mut Document) -> Self {
        let mut links = PerObject::new(document, |_| 0..0);
        let mut targets = Vec::new();
        let mut pending = Vec::new();
        // All links of one object are visited in a row.
        document.visit_links(|owner, link| match owner.handle() {
            // Being animated does not make a node matter.
            Some(Handle { kind: Kind::Animation, .. }) if link.extension.is_empty() => {}
            Some(holder) => {
                let own = &mut links[holder];
                let at = targets.len() as u32;
                *own = if own.end == 0 { at..at + 1 } else { own.start..at + 1 };
                targets.push(link.target());
            }
            None => pending.push(link.target()),
        });

        // A file without scenes is a library of parts.
        let is_library = document.scenes.is_empty();
        for kind in Kind::ALL {
            let handles = (0..document.count(kind) as u32).map(|index| Handle { kind, index });
            pending.extend(handles.filter(|&handle| match kind {
                Kind::Scene | Kind::Animation => true,
                Kind::Accessor | Kind::View => false,
                _ => is_library || document.meta_mut(Owner::Object(handle)).pinned(Pin::IDENTITY),
            }));
        }
        let hierarchy = Hierarchy::new(&document.nodes);
        let reached = PerObject::new(document, |_| false);
        Self { links, targets, hierarchy, pending, reached }
    }

    fn reach_pending(&mut self) {
        while let Some(handle) = self.pending.pop() {
            if !std::mem::replace(&mut self.reached[handle], true) {
                let Range { start, end } = self.links[handle];
                self.pending.extend(&self.targets[start as usize..end as usize]);
                // A joint outside the scene still takes its place from its ancestors.
                self.pending.extend(handle.of().and_then(|node| self.hierarchy.parent(node)).map(Handle::from));
            }
        }
    }
}

fn drop_orphan_channels(animation: &mut Animation, reached: &PerObject<bool>) {
    let is_orphan = |channel: &Channel| channel.node.is_some_and(|node| !reached[node]);
    animation.retain_channels(|_, channel| !is_orphan(channel));
}
