//! Maps each model of a batch to its output and its settings, and finds conflicts before anything is written.

use std::collections::BTreeSet;
use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gltfpack_pipeline::{Options, OutputFormat};

use super::manifest::{Manifest, portable};
use crate::arguments::{Run, has_extension};
use crate::discover::{self, Discovery, ModelPath};
use crate::failure::{Failure, Outcome};
use crate::flags::{Config, ModelSettings};

/// The conversion of one model.
#[derive(Clone)]
pub(super) struct Task {
    pub(super) input: PathBuf,
    /// The input folder in which the model was found. It is `None` if the user named the file itself.
    pub(super) input_folder: Option<PathBuf>,
    pub(super) output: PathBuf,
    pub(super) settings: Arc<ModelSettings>,
}

pub(super) struct Plan {
    /// The tasks of this shard.
    pub(super) tasks: Vec<Task>,
    /// The tasks of all shards that share an atlas.
    pub(super) atlas_tasks: Vec<Task>,
    /// The inputs of all shards.
    pub(super) sources: Vec<PathBuf>,
    pub(super) searched_folders: Vec<PathBuf>,
    /// The warnings about the options and the config file, each only once.
    pub(super) warnings: Vec<String>,
}

impl Plan {
    pub(super) fn new(run: &Run, config: &Config) -> Outcome<Self> {
        let canonical_output = run.output.canonicalize().ok();
        let Discovery { mut models, folders, skipped_output } = discover::models(run, canonical_output.as_deref())?;
        if models.is_empty() && !run.prune {
            return Err(discover::no_models(run));
        }
        let skipped = discover::skip_other_formats(&mut models);
        let mut tasks = Vec::new();
        // Models with the same config rules and output format share their settings.
        let mut shared_settings = HashMap::new();
        for ModelPath { path: input, relative, input_folder } in models {
            let extension = run.format.unwrap_or_else(|| default_format(&input)).file_extension();
            let output = run.output.join(relative.with_extension(extension));
            let settings = match shared_settings.entry((config.rules_for(&input), extension)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let usage_error = |problem: String| Failure::Usage(format!("{}: {problem}", input.display()));
                    let (rules, _) = entry.key();
                    let settings = config.model_settings(rules, &output).map_err(usage_error)?;
                    entry.insert(Arc::new(settings))
                }
            };
            tasks.push(Task { input, input_folder, output, settings: settings.clone() });
        }

        let mut tasks = deduplicate(tasks)?;
        if let Some(canonical_output) = &canonical_output {
            protect_sources(run, canonical_output, skipped_output, &tasks)?;
        }
        let output_folders: BTreeSet<&Path> = tasks.iter().filter_map(|task| task.output.parent()).collect();
        output_folders.into_iter().try_for_each(|folder| config.check_output_folder(folder)).map_err(Failure::Usage)?;
        let sources = tasks.iter().map(|task| task.input.clone()).collect();
        let atlas_tasks = tasks.iter().filter(|task| task.atlas_folder().is_some()).cloned().collect();
        tasks.retain(|task| run.shard.is_none_or(|shard| shard.contains(&task.output_name(run))));

        let used_rules: Vec<usize> = shared_settings.keys().flat_map(|(rules, _)| rules).copied().collect();
        let warnings: BTreeSet<&String> = shared_settings.values().flat_map(|settings| &settings.warnings).collect();
        let unused_rules = config.unused_rules(&used_rules).filter(|_| run.filter.include.is_empty());
        let warnings = warnings.into_iter().cloned().chain(unused_rules).chain(skipped).collect();
        Ok(Self { tasks, atlas_tasks, sources, searched_folders: folders, warnings })
    }
}

impl Task {
    pub(super) fn texture_folder(&self) -> Option<&Path> {
        self.settings.options.textures.folder.as_deref()
    }

    /// Returns the folder for images, if the model shares an atlas with the others that use it.
    pub(super) fn atlas_folder(&self) -> Option<&Path> {
        self.texture_folder().filter(|_| self.settings.options.bake.atlas.is_some())
    }

    /// Returns the options, with the folders that the model may read.
    pub(super) fn options(&self, run: &Run) -> Options {
        let mut options = self.settings.options.clone();
        options.reading.input_folder.clone_from(&self.input_folder);
        options.reading.common_folder.clone_from(&run.reading.common_folder);
        options
    }

    /// Returns the output's path inside the output folder, in a form that is the same on every system.
    fn output_name(&self, run: &Run) -> String {
        portable(self.output.strip_prefix(&run.output).unwrap_or(&self.output))
    }

    /// Returns the path of the output, and those of its levels of detail if they are separate files.
    fn outputs(&self) -> impl Iterator<Item = PathBuf> {
        [self.output.clone()].into_iter().chain(self.settings.options.simplify.level_paths(&self.output))
    }
}

/// Without `--format`, a VRM stays a VRM and any other model becomes a GLB.
fn default_format(input: &Path) -> OutputFormat {
    if has_extension(input, OutputFormat::Vrm.file_extension()) { OutputFormat::Vrm } else { OutputFormat::Glb }
}

/// Keeps one task for a model that was named twice, and fails if different models have the same output.
///
/// Names that differ only in letter case count as the same, as they do on most desktop file systems.
fn deduplicate(tasks: Vec<Task>) -> Outcome<Vec<Task>> {
    let mut unique = Vec::<Task>::new();
    let mut task_of_output = HashMap::<Vec<u8>, usize>::new();
    'tasks: for task in tasks {
        for output in task.outputs() {
            let name = match output.to_str() {
                Some(name) => name.to_lowercase().into_bytes(),
                None => output.as_os_str().as_encoded_bytes().to_vec(),
            };
            let Some(other) = unique.get(*task_of_output.entry(name).or_insert(unique.len())) else { continue };
            if other.output == task.output && other.input.canonicalize().ok() == task.input.canonicalize().ok() {
                continue 'tasks;
            }
            let [first, second, output] = [&other.input, &task.input, &output].map(|path| path.display());
            let problem = format!("{first} and {second} would both become {output}; rename or --exclude one");
            return Err(Failure::Usage(problem));
        }
        unique.push(task);
    }
    Ok(unique)
}

/// Fails if an output would replace a source, or a file that may be one.
///
/// If the output folder is inside an input, discovery skips it, so any model there that no batch wrote may be a source.
fn protect_sources(run: &Run, canonical_output: &Path, skipped_output: bool, tasks: &[Task]) -> Outcome {
    let inputs: BTreeSet<PathBuf> = run.inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    if inputs.contains(canonical_output) {
        let problem = "the outputs would mix with their sources; name another folder";
        return Err(Failure::Usage(format!("-o {}: {problem}", run.output.display())));
    }
    let is_in_input = |path: &Path| path.ancestors().any(|ancestor| inputs.contains(ancestor));
    let is_nested = skipped_output || is_in_input(canonical_output);
    let manifest = is_nested.then(|| Manifest::read(canonical_output));
    let sources: BTreeSet<PathBuf> = tasks.iter().filter_map(|task| task.input.canonicalize().ok()).collect();
    for task in tasks {
        let may_be_source = |path: PathBuf| match &manifest {
            _ if sources.contains(&path) => true,
            Some(manifest) => !manifest.models.contains_key(&task.output_name(run)),
            None => is_in_input(&path),
        };
        if let Some(file) = task.outputs().find(|file| file.canonicalize().is_ok_and(may_be_source)) {
            let problem = "is among the sources, and would be replaced; name another folder with -o";
            return Err(Failure::Usage(format!("{} {problem}", file.display())));
        }
    }
    Ok(())
}
