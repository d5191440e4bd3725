//! Processing each distinct geometry once, however many primitives share it.

use std::hash::Hash;

use foldhash::HashMap;
use gltfpack_document::{Document, Geometry, Id, Mesh, Owner, Primitive};
use rayon::prelude::*;

/// A mesh and the index of a primitive in it.
type PrimitiveId = (Id<Mesh>, usize);

/// Runs `work` in parallel on each primitive for which `plan` returns a task. Returns each result with the first
/// primitive that it applies to.
///
/// Primitives that share their streams and have equal tasks are processed once, and still share them afterwards.
pub(crate) fn for_each_geometry<Task: Hash + Eq + Send, Output: Send>(
    document: &mut Document,
    mut plan: impl FnMut(&Document, Id<Mesh>, usize, &Primitive) -> Option<Task>,
    work: impl Fn(&mut Geometry, &Task) -> Output + Sync,
) -> Vec<(Owner, Output)> {
    let mut users_by_task: HashMap<_, Vec<PrimitiveId>> = HashMap::default();
    for (id, mesh) in document.meshes.entries() {
        for (index, primitive) in mesh.primitives.iter().enumerate() {
            if let Some(task) = plan(document, id, index, primitive) {
                users_by_task.entry((identity(&primitive.geometry), task)).or_default().push((id, index));
            }
        }
    }
    // Taking the geometry from every user leaves the streams unshared, so they can be edited in place and freed early.
    let mut take = |&(mesh, index): &PrimitiveId| std::mem::take(&mut document.meshes[mesh].primitives[index].geometry);
    let mut jobs: Vec<_> = (users_by_task.into_iter())
        .map(|((_, task), users)| {
            (users.iter().map(&mut take).reduce(|first, _| first).unwrap_or_default(), task, users)
        })
        .collect();
    jobs.sort_unstable_by_key(|(_, _, users)| users[0]);

    let outputs: Vec<Output> =
        jobs.par_iter_mut().with_max_len(1).map(|(geometry, task, _)| work(geometry, task)).collect();
    let put_back = |((geometry, _, users), output): ((Geometry, Task, Vec<PrimitiveId>), Output)| {
        for (geometry, &(mesh, index)) in std::iter::repeat_n(geometry, users.len()).zip(&users) {
            document.meshes[mesh].primitives[index].geometry = geometry;
        }
        (Owner::Primitive(users[0].0, users[0].1), output)
    };
    jobs.into_iter().zip(outputs).map(put_back).collect()
}

/// Returns a key that is equal for geometries that share all their streams, by address.
pub(crate) fn identity(geometry: &Geometry) -> impl Hash + Eq + Send + use<> {
    let streams = geometry.streams().map(|(attribute, stream)| (attribute.clone(), stream.bytes().address()));
    let target_sizes = geometry.targets.iter().map(|target| target.len());
    let indices = geometry.indices.as_ref().map(|indices| indices.bytes().address());
    let levels = Vec::from_iter(geometry.levels.iter().map(|indices| indices.bytes().address()));
    (geometry.mode, indices, levels, streams.collect::<Vec<_>>(), target_sizes.collect::<Vec<_>>())
}
