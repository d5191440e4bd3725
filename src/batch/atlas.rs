//! Builds the atlas that the models of a batch share through their folder for images.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use gltfpack_pipeline::{Atlas, Origin, Packer};

use super::plan::Task;
use crate::arguments::Run;
use crate::failure::Outcome;
use crate::terminal::warn;
use crate::warnings;

/// The atlas of each folder for images.
pub(super) type Atlases = BTreeMap<PathBuf, Arc<Atlas>>;

/// Builds an atlas for each folder. `tasks` are those of all shards, so that every shard builds the same.
pub(super) fn build(run: &Run, tasks: &[Task], packer: &Packer) -> Outcome<Atlases> {
    let mut users = BTreeMap::<_, Vec<&Task>>::new();
    tasks
        .iter()
        .filter_map(|task| Some((task.atlas_folder()?, task)))
        .for_each(|(folder, task)| users.entry(folder).or_default().push(task));
    let mut atlases = Atlases::new();
    for (folder, tasks) in users {
        let (atlas, messages) =
            packer.shared_atlas(tasks.iter().map(|task| (Origin::File(&task.input), task.options(run))))?;
        warn(warnings::lines(messages.iter(), run.verbosity));
        atlases.insert(folder.to_owned(), Arc::new(atlas));
    }
    Ok(atlases)
}
