//! Which model goes where. All that could do harm is found here, before anything is written.

use std::collections::BTreeSet;
use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ledger;
use crate::arguments::{Run, has_extension};
use crate::discover::{self, Discovery, Found};
use crate::failure::{Failure, Outcome};
use crate::flags::{Config, ModelSettings};

pub(super) struct Task {
    pub(super) input: PathBuf,
    /// The folder that was searched for the input, unless the user named the file itself.
    pub(super) input_folder: Option<PathBuf>,
    pub(super) output: PathBuf,
    pub(super) settings: Arc<ModelSettings>,
}

pub(super) struct Plan {
    /// Those of this shard.
    pub(super) tasks: Vec<Task>,
    /// The models of all shards.
    pub(super) sources: Vec<PathBuf>,
    /// Those that were searched.
    pub(super) folders: Vec<PathBuf>,
    pub(super) warnings: Vec<String>,
}

impl Plan {
    pub(super) fn new(run: &Run, config: &Config) -> Outcome<Self> {
        let real_output = run.output.canonicalize().ok();
        let Discovery { models, folders, met_skipped } = discover::models(run, real_output.as_deref())?;
        if models.is_empty() && !run.prune {
            return Err(discover::nothing_found(&run.inputs, &run.filter));
        }
        let mut tasks = Vec::new();
        let mut known = HashMap::new();
        for Found { path: input, relative, folder: input_folder } in models {
            let ending = run
                .format
                .map(gltfpack_pipeline::OutputFormat::file_extension)
                .unwrap_or(if has_extension(&input, "vrm") { "vrm" } else { "glb" });
            let output = run.output.join(relative.with_extension(ending));
            let settings = match known.entry((config.rules_for(&input), ending)) {
                Entry::Occupied(settings) => settings.into_mut(),
                Entry::Vacant(place) => {
                    let blame = |problem: String| Failure::Usage(format!("{}: {problem}", input.display()));
                    let settings = config.model_settings(&place.key().0, &output).map_err(blame)?;
                    place.insert(Arc::new(settings))
                }
            };
            tasks.push(Task { input, input_folder, output, settings: settings.clone() });
        }
        let mut tasks = without_clashes(tasks)?;
        real_output.iter().try_for_each(|real| spare_sources(run, real, met_skipped, &tasks))?;
        let output_folders: BTreeSet<&Path> = tasks.iter().filter_map(|task| task.output.parent()).collect();
        output_folders.into_iter().try_for_each(|folder| config.check_output_folder(folder)).map_err(Failure::Usage)?;
        let sources = tasks.iter().map(|task| task.input.clone()).collect();
        tasks.retain(|task| run.shard.is_none_or(|shard| shard.has(&task.name(run))));

        let used: Vec<usize> = known.keys().flat_map(|(rules, _)| rules).copied().collect();
        let mut warnings: Vec<String> = known.values().flat_map(|settings| &settings.warnings).cloned().collect();
        warnings.sort();
        warnings.dedup();
        warnings.extend(config.unused_rules(&used).filter(|_| run.filter.include.is_empty()));
        Ok(Self { tasks, sources, folders, warnings })
    }
}

impl Task {
    /// Of its output inside the output folder, the same on every system.
    fn name(&self, run: &Run) -> String {
        ledger::portable(self.output.strip_prefix(&run.output).unwrap_or(&self.output))
    }

    fn outputs(&self) -> impl Iterator<Item = PathBuf> {
        [self.output.clone()].into_iter().chain(self.settings.options.simplify.level_paths(&self.output))
    }
}

/// A model that is named twice is done once. Names that differ only in case clash, as they would on most desktops.
fn without_clashes(all: Vec<Task>) -> Outcome<Vec<Task>> {
    let mut tasks = Vec::<Task>::new();
    let mut owners = HashMap::<Vec<u8>, usize>::new();
    'tasks: for task in all {
        for output in task.outputs() {
            let name = output
                .to_str()
                .map_or_else(|| output.as_os_str().as_encoded_bytes().to_vec(), |name| name.to_lowercase().into());
            let Some(other) = tasks.get(*owners.entry(name).or_insert(tasks.len())) else { continue };
            if other.output == task.output && other.input.canonicalize().ok() == task.input.canonicalize().ok() {
                continue 'tasks;
            }
            let first = other.input.display();
            let second = task.input.display();
            let output = output.display();
            return Err(Failure::Usage(format!(
                "{first} and {second} would both become {output}; rename or --exclude one"
            )));
        }
        tasks.push(task);
    }
    Ok(tasks)
}

/// `real_output` is the canonical path of the output folder. One that does not exist yet holds no sources. If the search
/// `met_output`, it went around that folder, so anything there that no batch wrote may be a source.
fn spare_sources(run: &Run, real_output: &Path, met_output: bool, tasks: &[Task]) -> Outcome {
    let roots: BTreeSet<PathBuf> = run.inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    if roots.contains(real_output) {
        let problem = "the outputs would mix with their sources; name another folder";
        return Err(Failure::Usage(format!("-o {}: {problem}", run.output.display())));
    }
    let is_in_input = |real: &Path| real.ancestors().any(|above| roots.contains(above));
    let is_nested = met_output || is_in_input(real_output);
    let known = if is_nested { ledger::known_models(real_output) } else { BTreeSet::new() };
    let sources: BTreeSet<PathBuf> = tasks.iter().filter_map(|task| task.input.canonicalize().ok()).collect();
    for task in tasks {
        let is_source = |real: PathBuf| {
            sources.contains(&real) || if is_nested { !known.contains(&task.name(run)) } else { is_in_input(&real) }
        };
        if let Some(file) = task.outputs().find(|file| file.canonicalize().is_ok_and(is_source)) {
            let problem = "lies among the sources, and would be replaced; name another folder with -o";
            return Err(Failure::Usage(format!("{} {problem}", file.display())));
        }
    }
    Ok(())
}
