//! Deleting objects and renumbering the rest.

use crate::{Arena, Document, Kind, Object, PerObject};

impl Document {
    /// Deletes the objects that `keep` does not mark, and renumbers all links. Lights and variants always stay.
    ///
    /// # Panics
    /// Panics if a kept object links to a deleted one.
    pub fn compact(&mut self, keep: &PerObject<bool>) {
        fn retain<T: Object>(arena: &mut Arena<T>, keep: &PerObject<bool>) {
            let mut marks = keep.of(T::KIND).iter();
            arena.0.retain(|_| marks.next() == Some(&true));
        }
        let is_whole = |kind: Kind| matches!(kind, Kind::Light | Kind::Variant) || !keep.of(kind).contains(&false);
        if Kind::ALL.into_iter().all(is_whole) {
            return;
        }
        let mut next = [0; Kind::ALL.len()];
        let renumbered = PerObject::new(self, |handle| {
            (keep[handle] || matches!(handle.kind, Kind::Light | Kind::Variant)).then(|| {
                next[handle.kind as usize] += 1;
                next[handle.kind as usize] - 1
            })
        });
        retain(&mut self.scenes, keep);
        retain(&mut self.nodes, keep);
        retain(&mut self.meshes, keep);
        retain(&mut self.skins, keep);
        retain(&mut self.cameras, keep);
        retain(&mut self.animations, keep);
        retain(&mut self.materials, keep);
        retain(&mut self.textures, keep);
        retain(&mut self.samplers, keep);
        retain(&mut self.images, keep);
        retain(&mut self.accessors, keep);
        retain(&mut self.views, keep);
        self.visit_links(|owner, link| {
            let target = link.target();
            *link.index = renumbered[target].unwrap_or_else(|| panic!("{owner} links to the deleted {target}"));
        });
    }
}
