//! The files that an output needs, in the part of Make's syntax that Ninja reads too.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

/// Neither has a way to quote these, and to Make some of them start a command or a variable.
const UNQUOTABLE: [char; 3] = [';', '|', '='];

/// Each need also gets an empty rule, or Make would stop once it is gone.
pub(super) fn write<'a>(output: &Path, needs: impl Iterator<Item = &'a PathBuf>, to: &mut dyn Write) -> io::Result<()> {
    let target = quoted(output)?;
    let mut needs = needs.map(|path| quoted(path)).collect::<io::Result<Vec<_>>>()?;
    let mut listed = HashSet::from([target.clone()]);
    needs.retain(|need| listed.insert(need.clone()));
    write!(to, "{target}:")?;
    needs.iter().try_for_each(|need| write!(to, " \\\n  {need}"))?;
    writeln!(to)?;
    needs.iter().try_for_each(|need| writeln!(to, "{need}:"))
}

fn quoted(path: &Path) -> io::Result<String> {
    let tidy: PathBuf = path.components().filter(|step| *step != Component::CurDir).collect();
    let name = tidy.to_str().map(|name| name.replace(std::path::MAIN_SEPARATOR, "/"));
    let is_unquotable =
        |character: char| character.is_control() || character == '\\' || UNQUOTABLE.contains(&character);
    let name = name.filter(|name| !name.contains(is_unquotable));
    let name = name.ok_or_else(|| io::Error::other(format!("a depfile cannot hold the name {path:?}")))?;
    let name = name.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:");
    // To Make, a word that ends in a bracket closes a list of the members of an archive.
    Ok(if name.is_empty() {
        ".".to_owned()
    } else if name.ends_with(')') && path.is_dir() {
        name + "/."
    } else {
        name
    })
}
