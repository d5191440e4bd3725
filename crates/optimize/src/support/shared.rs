//! Working on every primitive's geometry, once for each that several share.

use std::hash::Hash;

use foldhash::HashMap;
use gltfpack_document::{Document, Geometry, Id, Mesh, Owner, Primitive};
use rayon::prelude::*;

/// A primitive, by its position in its mesh.
type Place = (Id<Mesh>, usize);

/// Runs `work` on all cores for each primitive that `plan` gives a task. Primitives that share their streams and have
/// equal tasks are done once and go on sharing. Returns each result with the first primitive that it is for.
pub(crate) fn for_each_geometry<Task: Hash + Eq + Send, Outcome: Send>(
    document: &mut Document,
    mut plan: impl FnMut(&Document, Id<Mesh>, usize, &Primitive) -> Option<Task>,
    work: impl Fn(&mut Geometry, &Task) -> Outcome + Sync,
) -> Vec<(Owner, Outcome)> {
    let mut sharers: HashMap<_, Vec<Place>> = HashMap::default();
    for (id, mesh) in document.meshes.entries() {
        for (index, primitive) in mesh.primitives.iter().enumerate() {
            if let Some(task) = plan(document, id, index, primitive) {
                sharers.entry((identity(&primitive.geometry), task)).or_default().push((id, index));
            }
        }
    }
    // Taking every copy leaves the streams unshared, so that they can be edited in place and freed early.
    let mut take = |&(mesh, index): &Place| std::mem::take(&mut document.meshes[mesh].primitives[index].geometry);
    let mut jobs: Vec<_> = (sharers.into_iter())
        .map(|((_, task), places)| {
            (places.iter().map(&mut take).reduce(|first, _| first).unwrap_or_default(), task, places)
        })
        .collect();
    jobs.sort_unstable_by_key(|(_, _, places)| places[0]);

    let outcomes: Vec<Outcome> =
        jobs.par_iter_mut().with_max_len(1).map(|(geometry, task, _)| work(geometry, task)).collect();
    let put_back = |((geometry, _, places), outcome): ((Geometry, Task, Vec<Place>), Outcome)| {
        for (geometry, &(mesh, index)) in std::iter::repeat_n(geometry, places.len()).zip(&places) {
            document.meshes[mesh].primitives[index].geometry = geometry;
        }
        (Owner::Primitive(places[0].0, places[0].1), outcome)
    };
    jobs.into_iter().zip(outcomes).map(put_back).collect()
}

/// Equal for geometries that hold the very same streams in the same places.
pub(crate) fn identity(geometry: &Geometry) -> impl Hash + Eq + Send + use<> {
    let streams = geometry.streams().map(|(attribute, stream)| (attribute.clone(), stream.bytes().address()));
    let target_sizes = geometry.targets.iter().map(|target| target.len());
    let indices = geometry.indices.as_ref().map(|indices| indices.bytes().address());
    let levels = Vec::from_iter(geometry.levels.iter().map(|indices| indices.bytes().address()));
    (geometry.mode, indices, levels, streams.collect::<Vec<_>>(), target_sizes.collect::<Vec<_>>())
}
