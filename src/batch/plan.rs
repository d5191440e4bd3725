//! Which model goes where. All that could do harm is found here, before anything is written.

use std::collections::hash_map::{Entry, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::discover::{self, Discovery, Found};
use crate::failure::{Failure, Outcome};
use crate::flags::{Recipe, Recipes, Run, has_ending};

pub(super) struct Task {
    pub(super) input: PathBuf,
    pub(super) output: PathBuf,
    pub(super) recipe: Arc<Recipe>,
}

pub(super) struct Plan {
    /// Those of this shard.
    pub(super) tasks: Vec<Task>,
    /// Those that were searched.
    pub(super) folders: Vec<PathBuf>,
    pub(super) warnings: Vec<String>,
}

impl Plan {
    pub(super) fn new(run: &Run, recipes: &Recipes) -> Outcome<Self> {
        let real_output = run.output.canonicalize().ok();
        let Discovery { models, folders } = discover::models(&run.inputs, &run.filter, real_output.as_deref())?;
        if models.is_empty() && !run.prunes {
            return Err(discover::nothing_found(&run.inputs, &run.filter));
        }
        let (mut tasks, mut known) = (Vec::new(), HashMap::new());
        for Found { path: input, relative } in models {
            let ending = run.format.unwrap_or(if has_ending(&input, "vrm") { "vrm" } else { "glb" });
            let output = run.output.join(relative.with_extension(ending));
            let recipe = match known.entry((recipes.rules_for(&input), ending)) {
                Entry::Occupied(recipe) => recipe.into_mut(),
                Entry::Vacant(place) => {
                    let blame = |problem: String| Failure::Usage(format!("{}: {problem}", input.display()));
                    let recipe = recipes.build(&place.key().0, &output).map_err(blame)?;
                    place.insert(Arc::new(recipe))
                }
            };
            tasks.push(Task { input, output, recipe: recipe.clone() });
        }
        let mut tasks = without_clashes(tasks)?;
        real_output.iter().try_for_each(|real| spare_sources(run, real, &tasks))?;
        tasks.retain(|task| {
            run.shard.is_none_or(|shard| shard.has(task.output.strip_prefix(&run.output).unwrap_or(&task.output)))
        });

        let used: Vec<usize> = known.keys().flat_map(|(rules, _)| rules).copied().collect();
        let mut warnings: Vec<String> = known.values().flat_map(|recipe| &recipe.warnings).cloned().collect();
        warnings.sort();
        warnings.dedup();
        warnings.extend(recipes.idle_rules(&used).filter(|_| run.filter.include.is_empty()));
        Ok(Self { tasks, folders, warnings })
    }
}

impl Task {
    fn outputs(&self) -> impl Iterator<Item = PathBuf> {
        [self.output.clone()].into_iter().chain(self.recipe.options.simplify.level_paths(&self.output))
    }
}

/// A model that is named twice is done once. Names that differ only in case clash, as they would on most desktops.
fn without_clashes(all: Vec<Task>) -> Outcome<Vec<Task>> {
    let (mut tasks, mut owners) = (Vec::<Task>::new(), HashMap::<Vec<u8>, usize>::new());
    'tasks: for task in all {
        for output in task.outputs() {
            let name = output
                .to_str()
                .map_or_else(|| output.as_os_str().as_encoded_bytes().to_vec(), |name| name.to_lowercase().into());
            let Some(other) = tasks.get(*owners.entry(name).or_insert(tasks.len())) else { continue };
            if other.output == task.output && other.input.canonicalize().ok() == task.input.canonicalize().ok() {
                continue 'tasks;
            }
            let (first, second, output) = (other.input.display(), task.input.display(), output.display());
            return Err(Failure::Usage(format!(
                "{first} and {second} would both become {output}; rename or --exclude one"
            )));
        }
        tasks.push(task);
    }
    Ok(tasks)
}

/// `real_output` is the canonical path of the output folder. One that does not exist yet holds no sources.
fn spare_sources(run: &Run, real_output: &Path, tasks: &[Task]) -> Outcome {
    let roots: Vec<PathBuf> = run.inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    if roots.iter().any(|root| root == real_output) {
        let problem = "the outputs would mix with their sources; name another folder";
        return Err(Failure::Usage(format!("-o {}: {problem}", run.output.display())));
    }
    let is_nested = roots.iter().any(|root| real_output.starts_with(root));
    let mut sources: Vec<PathBuf> = tasks.iter().filter_map(|task| task.input.canonicalize().ok()).collect();
    sources.sort();
    for output in tasks.iter().flat_map(Task::outputs) {
        let Ok(real) = output.canonicalize() else { continue };
        // A folder inside the input was not searched, so what is in it may be a source all the same.
        let is_among_sources = roots.iter().any(|root| real.starts_with(root)) && !(is_nested && is_ours(&real));
        if is_among_sources || sources.binary_search(&real).is_ok() {
            return Err(Failure::Usage(format!(
                "{} would replace a source; name another folder with -o",
                output.display()
            )));
        }
    }
    Ok(())
}

/// Every kind of output names its generator at its start.
fn is_ours(path: &Path) -> bool {
    let mut start = Vec::new();
    _ = File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    String::from_utf8_lossy(&start).contains(env!("CARGO_PKG_NAME"))
}
