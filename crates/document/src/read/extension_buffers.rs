//! The accessors and views that extensions link to, or may link to.

use super::accessors::{self, Accessors};
use super::buffers::Views;
use crate::schema::{self, HasMeta, Uint};
use crate::{Accessor, Arena, BufferView, Document, Id, Kind, Result};

/// Gives every accessor and buffer view of the input an entry in the document. Only the entries that an extension may
/// need get data.
pub(super) fn load(document: &mut Document, accessors: &Accessors, views: &Views) -> Result<()> {
    document.buffer = views.buffer_meta.clone();
    document.accessors = accessors.json.iter().map(|_| Accessor::default()).collect();
    document.views = views.all.iter().map(|_| BufferView::default()).collect();

    let mut core_views = vec![false; views.all.len()];
    let used = accessors.json.iter().enumerate().filter(|(index, _)| accessors.is_used(*index));
    used.flat_map(|(_, json)| views_of(json)).for_each(|view| core_views[view] = true);
    accessors.consumed_views.iter().for_each(|&view| core_views[view] = true);
    document.images.iter().filter_map(|image| image.view).for_each(|view| core_views[view as usize] = true);

    let mut has_extensions = false;
    document.visit_extensions(|_, _, _| has_extensions = true);
    if !has_extensions {
        document.accessors = Arena::default();
        document.views = Arena::default();
        return Ok(());
    }
    let unknown_links = document.has_unknown_links();
    let mut wanted_accessors: Vec<bool> =
        (0..accessors.json.len()).map(|index| unknown_links && !accessors.is_used(index)).collect();
    let mut wanted_views: Vec<bool> = core_views.iter().map(|core| unknown_links && !core).collect();
    document.visit_links(|_, link| {
        let wanted = match link.kind {
            Kind::Accessor => wanted_accessors.get_mut(*link.index as usize),
            Kind::BufferView => wanted_views.get_mut(*link.index as usize),
            _ => None,
        };
        wanted.into_iter().for_each(|wanted| *wanted = true);
    });

    for (index, json) in accessors.json.iter().enumerate().filter(|(index, _)| wanted_accessors[*index]) {
        let stream = accessors::read(index, json, views)?;
        let mut json = json.clone();
        if views_of(&json).any(|view| core_views[view]) {
            // Keeping the shared view would store the core objects' data twice.
            let view = BufferView {
                bytes: Some(stream.unfiltered().bytes_at_stride(stream.format().size())),
                ..BufferView::default()
            };
            json.buffer_view = Some(document.views.add(view).into());
            json.byte_offset = Uint(0);
            json.sparse = None;
        } else {
            views_of(&json).for_each(|view| wanted_views[view] = true);
        }
        let meta = json.take_meta();
        document.accessors[Id::new(index)] = Accessor { fields: Some(accessors::fields_of(json)), meta };
    }
    for (index, view) in views.all.iter().enumerate().filter(|(index, _)| wanted_views[*index]) {
        let id = Id::new(index);
        let bytes = Some(view.read(0, view.size(), &id.to_string())?);
        document.views[id] = BufferView { bytes, stride: view.stride, target: view.target, meta: view.meta.clone() };
    }
    Ok(())
}

/// Iterates over the views of an accessor that has been read, so all of them exist.
fn views_of(accessor: &schema::Accessor) -> impl Iterator<Item = usize> {
    let sparse = accessor.sparse.iter().flat_map(|sparse| [sparse.indices.buffer_view, sparse.values.buffer_view]);
    accessor.buffer_view.into_iter().chain(sparse).map(Uint::get)
}
