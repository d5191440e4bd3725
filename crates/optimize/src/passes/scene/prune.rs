//! Removes unreachable objects.

use std::ops::Range;

use gltfpack_document::{Animation, Channel, Document, Handle, Hierarchy, Kind, Owner, PerObject, Pin};

use crate::Report;

/// Deletes the objects that no scene, animation or pin reaches. Returns how many nodes, meshes, materials and cameras
/// were deleted.
pub(crate) fn prune(document: &mut Document) -> usize {
    if document.stable_indices {
        return 0;
    }
    let mut graph = Reachability::new(document);
    graph.visit_pending();
    for animation in document.animations.iter_mut() {
        drop_orphan_channels(animation, &graph.reached);
        graph.pending.extend(animation.channels.iter().filter_map(|channel| channel.node).map(Handle::from));
    }
    graph.visit_pending();
    document.compact(&graph.reached);
    let marks =
        [Kind::Node, Kind::Mesh, Kind::Material, Kind::Camera].into_iter().flat_map(|kind| graph.reached.of(kind));
    marks.filter(|reached| !**reached).count()
}

/// Returns which objects the scenes and the pins reach.
pub(crate) fn reached(document: &mut Document) -> PerObject<bool> {
    let mut graph = Reachability::new(document);
    graph.visit_pending();
    graph.reached
}

/// Runs [`prune`] on the source, and adds a note if it had unused objects.
pub(crate) fn prune_and_report(document: &mut Document, report: &mut Report) {
    let count = prune(document);
    if count > 0 {
        let text = format_args!(
            "dropped {count} nodes, meshes, materials or cameras that no scene shows; --keep-scene keeps them"
        );
        report.notes.add("unused-dropped", text);
    }
}

/// Deletes the objects that `keep` does not mark, unless indices must stay stable or a kept object links to them.
pub(crate) fn delete_unlinked(document: &mut Document, mut keep: PerObject<bool>) {
    if document.stable_indices {
        return;
    }
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        document.visit_links(|owner, link| {
            if owner.handle().is_none_or(|source| keep[source]) {
                has_grown |= !std::mem::replace(&mut keep[link.target()], true);
            }
        });
    }
    document.compact(&keep);
}

/// The links between objects, and the state of a reachability search over them.
struct Reachability {
    /// The range of `targets` that holds the links of each object.
    links: PerObject<Range<u32>>,
    targets: Vec<Handle>,
    hierarchy: Hierarchy,
    pending: Vec<Handle>,
    reached: PerObject<bool>,
}

impl Reachability {
    fn new(document: &mut Document) -> Self {
        let mut links = PerObject::new(document, |_| 0..0);
        let mut targets = Vec::new();
        let mut pending = Vec::new();
        // All links of one object are visited consecutively.
        document.visit_links(|owner, link| match owner.handle() {
            // An animation channel alone does not keep its target node alive.
            Some(Handle { kind: Kind::Animation, .. }) if link.extension.is_empty() => {}
            Some(source) => {
                let range = &mut links[source];
                let next = targets.len() as u32;
                *range = if range.end == 0 { next..next + 1 } else { range.start..next + 1 };
                targets.push(link.target());
            }
            None => pending.push(link.target()),
        });

        // A file without scenes is an asset library, so all its objects are roots.
        let is_library = document.scenes.is_empty();
        for kind in Kind::ALL {
            let handles = (0..document.count(kind) as u32).map(|index| Handle { kind, index });
            pending.extend(handles.filter(|&handle| match kind {
                Kind::Scene | Kind::Animation => true,
                Kind::Accessor | Kind::BufferView => false,
                _ => is_library || document.meta_mut(Owner::Object(handle)).pinned(Pin::IDENTITY),
            }));
        }
        let hierarchy = Hierarchy::new(&document.nodes);
        let reached = PerObject::new(document, |_| false);
        Self { links, targets, hierarchy, pending, reached }
    }

    fn visit_pending(&mut self) {
        while let Some(handle) = self.pending.pop() {
            if !std::mem::replace(&mut self.reached[handle], true) {
                let Range { start, end } = self.links[handle];
                self.pending.extend(&self.targets[start as usize..end as usize]);
                // A joint outside the scene still inherits the transforms of its ancestors.
                self.pending.extend(handle.of().and_then(|node| self.hierarchy.parent(node)).map(Handle::from));
            }
        }
    }
}

fn drop_orphan_channels(animation: &mut Animation, reached: &PerObject<bool>) {
    let is_orphan = |channel: &Channel| channel.node.is_some_and(|node| !reached[node]);
    animation.retain_channels(|_, channel| !is_orphan(channel));
}
