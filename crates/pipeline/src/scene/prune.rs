//! Removing what nothing reaches.

use gltfpack_document::{Animation, Channel, Document, Handle, Hierarchy, Kind, Owner, PerObject, Pin};

use crate::Report;

/// Deletes the objects that no scene, animation or pin leads to. Returns how many nodes, meshes and materials went.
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
    let marks = [Kind::Node, Kind::Mesh, Kind::Material].into_iter().flat_map(|kind| graph.reached.of(kind));
    marks.filter(|reached| !**reached).count()
}

/// [`prune`], for what the source itself left unused.
pub(crate) fn prune_and_report(document: &mut Document, report: &mut Report) {
    let count = prune(document);
    if count > 0 {
        let text =
            format_args!("dropped {count} nodes, meshes or materials that no scene shows; --keep-scene keeps them");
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
    /// Sorted by the object that holds the link.
    links: Vec<(Handle, Handle)>,
    pending: Vec<Handle>,
    reached: PerObject<bool>,
}

impl Graph {
    fn new(document: &mut Document) -> Self {
        let (mut links, mut pending) = (Vec::new(), Vec::new());
        document.visit_links(|owner, link| match owner.handle() {
            // Being animated does not make a node matter.
            Some(Handle { kind: Kind::Animation, .. }) if link.extension.is_empty() => {}
            Some(holder) => links.push((holder, link.target())),
            None => pending.push(link.target()),
        });
        // A joint outside the scene still takes its place from its ancestors.
        let hierarchy = Hierarchy::new(&document.nodes);
        links.extend(document.nodes.ids().filter_map(|node| Some((node.into(), hierarchy.parent(node)?.into()))));
        links.sort_unstable();

        // A file without scenes is a library of parts.
        let is_library = document.scenes.is_empty();
        document.visit_metas(|owner, meta| {
            if let Owner::Object(handle) = owner
                && match handle.kind {
                    Kind::Scene | Kind::Animation => true,
                    Kind::Accessor | Kind::View => false,
                    _ => is_library || meta.pinned(Pin::IDENTITY),
                }
            {
                pending.push(handle);
            }
        });
        Self { links, pending, reached: PerObject::new(document, |_| false) }
    }

    fn reach_pending(&mut self) {
        while let Some(handle) = self.pending.pop() {
            if !std::mem::replace(&mut self.reached[handle], true) {
                let own = &self.links[self.links.partition_point(|(holder, _)| *holder < handle)..];
                self.pending.extend(own.iter().take_while(|(holder, _)| *holder == handle).map(|(_, target)| target));
            }
        }
    }
}

fn drop_orphan_channels(animation: &mut Animation, reached: &PerObject<bool>) {
    let is_orphan = |channel: &Channel| channel.node.is_some_and(|node| !reached[node]);
    crate::animation::retain_channels(animation, |_, channel| !is_orphan(channel));
}
