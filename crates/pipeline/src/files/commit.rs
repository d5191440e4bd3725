//! Putting an output on disk.
//!
//! No sidecar ever overwrites a file. Each takes a name that is free or already holds its bytes, and one rename of the main
//! file then commits the output. Only after that are our earlier sidecars removed. If that frees a name that a new sidecar
//! wanted, the output is committed once more, so names stay the same from run to run and the model is whole at all times.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashSet;
use gltfpack_document::{Error, References, Result, Sidecar};
use gltfpack_optimize::export::ModelFiles;
use gltfpack_optimize::export::names::{
    BUFFER_EXTENSIONS, buffer_names, sanitized_file_name, sanitized_path, with_content_hash,
};
use gltfpack_optimize::options::{OutputFormat, Role};
use xxhash_rust::xxh3::xxh3_64;

use super::staged::Transaction;
use super::{Neighbours, OutputPaths, Staged, has_content, lock_folder, names, ownership};
use crate::input::Sources;
use crate::output::Output;
use crate::report::{Report, Written};

/// Writes the files of an output. During a batch, `batch` has what its runs know about their folders.
pub(crate) fn commit(
    paths: &OutputPaths,
    mut output: Output,
    sources: &Sources,
    batch: &Mutex<Option<Neighbours>>,
) -> Result<Report> {
    output.warn_of_broken_links(paths.main());
    let Output { report, models, .. } = output;
    let commit = Commit::new(paths, &models, sources);
    let is_dependency = |path: PathBuf| sources.files.contains(&path) && !sources.other_models.contains(&path);
    if !commit.is_in_place && paths.main().canonicalize().is_ok_and(is_dependency) {
        return Err(
            Error::options("the output would replace a file that its source needs").in_file(paths.main().display())
        );
    }
    if commit.is_one_file() {
        return commit.run(&mut Neighbours::default(), report).map(|(report, _)| report);
    }

    let mut batch = batch.lock().unwrap_or_else(PoisonError::into_inner);
    let mut of_this_run = Neighbours::default();
    let neighbours = batch.as_mut().unwrap_or(&mut of_this_run);
    // The set gives all runs the same order of locks.
    let _locks: Vec<_> = BTreeSet::from_iter(&paths.folders).into_iter().map(|folder| lock_folder(folder)).collect();
    let (first, has_freed_name) = commit.run(neighbours, report.clone())?;
    // If the second commit fails, the first is still a complete output.
    let Some(Ok((mut second, _))) = has_freed_name.then(|| commit.run(neighbours, report)) else {
        return Ok(first);
    };
    for (file, at_first) in second.written.iter_mut().zip(&first.written) {
        file.is_reused &= at_first.is_reused;
    }
    Ok(second)
}

/// An output that is about to be written.
struct Commit<'a> {
    paths: &'a OutputPaths,
    /// The user named this path, which is that of the finest level of detail.
    main: &'a Path,
    models: &'a [ModelFiles],
    sources: &'a Sources,
    /// This is true if the main file replaces the source model.
    is_in_place: bool,
    /// If this is true, the main file is written through a symlink, a pipe or a device that has its name.
    follows_symlink: bool,
}

impl<'a> Commit<'a> {
    fn new(paths: &'a OutputPaths, models: &'a [ModelFiles], sources: &'a Sources) -> Self {
        let main = paths.main();
        let canonical = main.canonicalize().ok();
        // A model in another folder would not find the sidecars that are beside the symlink.
        let is_elsewhere = canonical
            .as_ref()
            .is_some_and(|canonical| canonical.is_file() && canonical.parent() != Some(&paths.folders[0]));
        let follows_symlink = paths.follows_symlink && (!is_elsewhere || models[0].sidecars.is_empty());
        Self {
            paths,
            main,
            models,
            sources,
            is_in_place: canonical.is_some() && canonical == sources.model,
            follows_symlink,
        }
    }

    /// Returns whether neither this output nor the one that it replaces has other files. It then needs no lock.
    fn is_one_file(&self) -> bool {
        let had_fallback = || {
            let mut names = buffer_names(self.main, BUFFER_EXTENSIONS[1]);
            names.next().is_some_and(|name| self.main.with_file_name(name).exists())
        };
        matches!(self.models, [only] if only.sidecars.is_empty()) && !self.is_json() && !had_fallback()
    }

    fn is_json(&self) -> bool {
        self.paths.format == OutputFormat::Gltf
    }

    /// Commits the output once. Also returns whether that freed a name that one of its sidecars wanted.
    fn run(&self, neighbours: &mut Neighbours, mut report: Report) -> Result<(Report, bool)> {
        // Standard input may be redirected from the file that is replaced.
        let is_only_copy = self.is_in_place || self.sources.model.is_none() && self.main.is_file();
        let mut transaction = Transaction::new(is_only_copy);
        let mut naming = Naming {
            commit: self,
            neighbours,
            taken: Default::default(),
            models: HashSet::default(),
            wanted: HashSet::default(),
        };
        let mut earlier = Vec::new();
        let mut written = Vec::new();
        for files in self.models {
            let is_main = files.role == Role::Main;
            let model = naming.model_path(&files.role, &mut report);
            if !self.is_one_file() && (!model.is_symlink() || is_main && self.follows_symlink) {
                earlier
                    .extend(ownership::own_sidecars(&model, self.main).iter().map(|name| model.with_file_name(name)));
            }
            let mut renames = Vec::new();
            let mut own_files = Vec::new();
            for sidecar in &files.sidecars {
                let (name, is_new) = naming.sidecar_name(&files.role, &model, sidecar);
                let path = model.with_file_name(&name);
                if is_new {
                    transaction.add(&path, &sidecar.bytes)?;
                }
                if name != sidecar.path {
                    renames.push((sidecar.path.clone(), name));
                }
                own_files.push(Written { path, hash: xxh3_64(&sidecar.bytes), is_reused: !is_new });
            }
            let bytes = renamed(&files.main, &renames, is_main, &mut report);
            transaction.replace(match is_main && self.follows_symlink {
                true => Staged::write_through(&model, |file| file.write_all(&bytes))?,
                false => Staged::write(&model, &[&bytes])?,
            })?;
            own_files.push(Written { path: model, hash: xxh3_64(&bytes), is_reused: false });
            written.push(own_files);
        }
        let wanted = naming.wanted;
        transaction.commit()?;

        for (model, sidecars) in written.iter().filter_map(|files| files.split_last()) {
            sidecars.iter().for_each(|sidecar| neighbours.add(&model.path, &sidecar.path));
        }
        report.written = written.into_iter().rev().flatten().collect();
        let in_use: HashSet<&Path> = report.written.iter().map(|file| &*file.path).collect();
        earlier.retain(|path| !in_use.contains(&**path) && self.remove_unless_needed(path, neighbours));
        let has_freed_name = earlier.iter().any(|path| wanted.contains(path));
        Ok((report, has_freed_name))
    }

    /// Returns whether the earlier sidecar at `path` is gone.
    fn remove_unless_needed(&self, path: &Path, neighbours: &mut Neighbours) -> bool {
        let Ok(canonical) = path.canonicalize() else { return false };
        let is_source = self.sources.files.contains(&canonical) && !self.is_in_place;
        !is_source && !neighbours.is_needed(&canonical, self.main) && fs::remove_file(path).is_ok()
    }
}

/// Returns a model file with the final names of its sidecars, and updates the report if it is the main file.
fn renamed<'a>(main: &'a [u8], renames: &[(String, String)], is_main: bool, report: &mut Report) -> Cow<'a, [u8]> {
    if renames.is_empty() {
        return main.into();
    }
    let renamed = References::rename(main, renames);
    if is_main {
        let growth = renamed.len() as isize - main.len() as isize;
        report.output_size = report.output_size.saturating_add_signed(growth as i64);
        report.json_size = report.json_size.saturating_add_signed(growth);
        for (wanted, name) in renames {
            report.notes.add("name-taken", format_args!("{wanted:?} is another file, so the output has {name:?}"));
        }
    }
    renamed.into()
}

/// Chooses the names for one commit.
struct Naming<'a> {
    commit: &'a Commit<'a>,
    neighbours: &'a mut Neighbours,
    /// The sidecars that have a name so far are here, by that name in lower case.
    taken: foldhash::HashMap<String, Sidecar>,
    /// These are the names of the levels and clips so far, in lower case, since many file systems ignore case.
    models: HashSet<String>,
    /// A sidecar would have preferred each of these paths, which held something else.
    wanted: HashSet<PathBuf>,
}

impl Naming<'_> {
    /// The main file has the name that the user gave. The file of a level or a clip replaces only an earlier one of its own.
    fn model_path(&mut self, role: &Role, report: &mut Report) -> PathBuf {
        let Commit { main, sources, .. } = self.commit;
        let wanted = &role.path(main);
        if *role == Role::Main {
            return wanted.clone();
        }
        let is_usable = |path: &PathBuf| {
            let is_source = || path.canonicalize().is_ok_and(|canonical| sources.files.contains(&canonical));
            let is_own = || ownership::has_role(path, main, role) || self.neighbours.is_recorded(path);
            !path.is_symlink() && is_own() && !is_source() || !self.neighbours.is_taken(path)
        };
        let mut paths = names::model_paths(wanted).filter(is_usable);
        let path = paths
            .find(|path| self.models.insert(path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()));
        let path = path.expect("a folder has only so many files");
        if path != *wanted {
            let [old_name, new_name] =
                [wanted, &path].map(|path| path.file_name().unwrap_or_default().to_string_lossy());
            report
                .clips
                .iter_mut()
                .filter(|clip| clip.file == old_name)
                .for_each(|clip| clip.file = new_name.to_string());
            let [wanted, path] = [wanted, &path].map(|path| path.display());
            let problem = "is not known to be an earlier file of this output, and stays";
            report.warnings.add("level-renamed", format_args!("{wanted} {problem}; {role} is {path}"));
        }
        path
    }

    /// Returns the first name that is free or already holds the sidecar's bytes, and whether the file is still to be written.
    fn sidecar_name(&mut self, role: &Role, model: &Path, sidecar: &Sidecar) -> (String, bool) {
        let is_buffer = |extension: &&'static str| {
            buffer_names(&role.path(self.commit.main), extension).next().as_ref() == Some(&sidecar.path)
        };
        let chosen = match BUFFER_EXTENSIONS.into_iter().find(is_buffer) {
            Some(extension) => buffer_names(model, extension).find_map(|name| self.claim(model, name, sidecar)),
            None => self.resource_name(model, sidecar),
        };
        chosen.expect("a folder has only so many files")
    }

    fn resource_name(&mut self, model: &Path, sidecar: &Sidecar) -> Option<(String, bool)> {
        let image_folder = self.commit.paths.image_folder.as_deref();
        let name = match image_folder.and_then(|folder| Some((folder, sidecar.path.strip_prefix(folder)?))) {
            Some((folder, name)) => format!("{folder}{}", sanitized_file_name(name)),
            None => match sanitized_path(&sidecar.path) {
                name if ownership::crosses_symlink(model, &name) => sanitized_file_name(&name),
                name => name,
            },
        };
        self.claim(model, name.clone(), sidecar).or_else(|| {
            let shared = with_content_hash(&name, &sidecar.bytes);
            let existing = has_content(&model.with_file_name(&shared), &sidecar.bytes).then_some(shared);
            let mut names = existing.into_iter().chain(names::owned_names(self.commit.main, &name, &sidecar.bytes));
            names.find_map(|name| self.claim(model, name, sidecar))
        })
    }

    fn claim(&mut self, model: &Path, name: String, Sidecar { bytes, .. }: &Sidecar) -> Option<(String, bool)> {
        if let Some(other) = self.taken.get(&name.to_lowercase()) {
            return (other.bytes == *bytes).then(|| (other.path.clone(), false));
        }
        let path = model.with_file_name(&name);
        let is_new = !has_content(&path, bytes);
        if is_new && self.neighbours.is_taken(&path) {
            self.wanted.insert(path);
            return None;
        }
        self.taken.insert(name.to_lowercase(), Sidecar { path: name.clone(), bytes: bytes.clone() });
        Some((name, is_new))
    }
}
