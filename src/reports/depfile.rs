//! The depfile lists what an output depends on, in the subset of Make's syntax that Ninja also reads.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use gltfpack_pipeline::Report;

/// Neither program can escape these characters, and in Make some of them start a command or a variable.
const UNQUOTABLE: [char; 4] = [';', '|', '=', '\\'];

/// Returns the files that a model read, and the folders of the missing ones, which change when such a file appears.
pub(super) fn dependencies(report: &Report) -> impl Iterator<Item = PathBuf> {
    let folders = report.missing.iter().filter_map(|file| file.parent()).map(|folder| Path::new(".").join(folder));
    report.sources.iter().cloned().chain(folders.filter(|folder| folder.is_dir()))
}

/// Writes the rule for `output`. Each dependency also gets an empty rule, or Make would stop once it is deleted.
pub(super) fn write<'a>(
    output: &Path,
    dependencies: impl Iterator<Item = &'a PathBuf>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let target = quote(output)?;
    let mut dependencies = dependencies.map(|path| quote(path)).collect::<io::Result<Vec<_>>>()?;
    let mut listed = HashSet::from([target.clone()]);
    dependencies.retain(|dependency| listed.insert(dependency.clone()));
    write!(out, "{target}:")?;
    dependencies.iter().try_for_each(|dependency| write!(out, " \\\n  {dependency}"))?;
    writeln!(out)?;
    dependencies.iter().try_for_each(|dependency| writeln!(out, "{dependency}:"))
}

fn quote(path: &Path) -> io::Result<String> {
    let normalized: PathBuf = path.components().filter(|component| *component != Component::CurDir).collect();
    let name = normalized.to_str().map(|name| name.replace(std::path::MAIN_SEPARATOR, "/"));
    let is_unquotable = |character: char| character.is_control() || UNQUOTABLE.contains(&character);
    let name = name.filter(|name| !name.contains(is_unquotable));
    let name = name.ok_or_else(|| io::Error::other(format!("a depfile cannot hold the name {path:?}")))?;
    let name = name.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:");
    Ok(if name.is_empty() {
        ".".to_owned()
    } else if name.ends_with(')') && path.is_dir() {
        // Make reads a word that ends in a parenthesis as the end of a list of archive members.
        name + "/."
    } else {
        name
    })
}
