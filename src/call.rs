//! Serves one call of the JavaScript package, which runs this program natively or as WebAssembly.
//!
//! Standard input has the request as one line of JSON, followed by the bytes of the files that it lists. Standard
//! output gets a line for each report of progress, and then the response in the form of the request. The package always
//! comes with its own version of the program, so this is no stable interface.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;

use gltfpack_pipeline::{
    Destination, Error, Options, Origin, Packer, Progress, Report, Resolver, Result, Source, comparison_limits,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::arguments::Run;
use crate::failure::Outcome;
use crate::reports::merge_objects;
use crate::resources;

/// This is the only argument of such a run.
pub(crate) const ARGUMENT: &str = "--call";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    command: Command,
    models: Vec<Model>,
    /// These are the keys of a config file.
    options: Value,
    /// The name of the main output file selects the format.
    output: String,
    cache_dir: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Command {
    Pack,
    Inspect,
    Compare,
}

#[derive(Deserialize)]
struct Model {
    path: String,
    /// This has the path and the size of each file that follows the request. Without it, the model is on disk.
    files: Option<Vec<(String, u64)>>,
}

/// The files of a model in memory, by their [`normalized`] paths.
struct Files {
    main: String,
    sources: HashMap<String, Source>,
}

/// Resolves `..`, and ignores letter case as a folder on disk does.
fn normalized(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts.join("/").to_lowercase()
}

impl Resolver for Files {
    fn open(&self, path: &str) -> io::Result<Source> {
        let source = self.sources.get(&normalized(&format!("{}/../{path}", self.main)));
        source
            .cloned()
            .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "it is not among the files that were given"))
    }
}

struct ProgressLines;

impl Progress for ProgressLines {
    fn update(&self, stage: &'static str, fraction: f32) {
        _ = io::stdout()
            .write_all(format!("{}\n", json!({ "progress": { "stage": stage, "fraction": fraction } })).as_bytes());
    }
}

pub(crate) fn run() -> Outcome {
    let mut files = BTreeMap::new();
    let response = match respond(&mut io::stdin().lock(), &mut files) {
        Ok(result) => {
            json!({ "result": result, "files": Vec::from_iter(files.iter().map(|(path, bytes)| (path, bytes.len()))) })
        }
        Err(error) => {
            let kind = format!("{:?}", error.kind());
            json!({ "error": { "kind": kind, "message": error.to_string(), "file": error.file(), "place": error.place() } })
        }
    };
    let mut stdout = io::stdout().lock();
    let written =
        writeln!(stdout, "{response}").and_then(|()| files.values().try_for_each(|bytes| stdout.write_all(bytes)));
    Ok(written.and_then(|()| stdout.flush()).map_err(Error::from)?)
}

fn respond(input: &mut impl BufRead, outputs: &mut BTreeMap<String, Vec<u8>>) -> Result<Value> {
    let mut line = String::new();
    input.read_line(&mut line)?;
    let Request { command, models, options, output, cache_dir } =
        serde_json::from_str(&line).map_err(Error::options)?;
    let mut contents = models.iter().map(|model| read_files(model, input)).collect::<Result<Vec<_>>>()?;
    let mut options: Options = serde_json::from_value(options).map_err(Error::options)?;
    let mut origins = Vec::from_iter(models.iter().zip(&mut contents).map(|(model, content)| match content {
        Some((bytes, files)) => {
            Origin::Memory { bytes: std::mem::take(bytes), name: &model.path, resolver: Some(files) }
        }
        None => Origin::File(model.path.as_ref()),
    }));
    let mut run = Run::default();
    run.resources.cache_folder = cache_dir;
    let packer = resources::start_packer(&run)?;
    let mut next = || origins.pop().ok_or_else(|| Error::options("a model is missing"));
    match command {
        Command::Inspect => Ok(json!(gltfpack_pipeline::inspect(next()?, &options.reading, true)?)),
        Command::Compare => {
            let after = next()?;
            compare(&packer, next()?, after, &options)
        }
        Command::Pack => {
            options.textures.describe = true;
            let destination = Destination::Memory { name: &output, files: outputs };
            let report = packer.pack(Origin::Several(origins), destination, &options, &ProgressLines)?;
            // A cache that cannot be written only costs time.
            _ = packer.finish();
            let sources = Vec::from_iter(report.sources.iter().map(|path| path.to_string_lossy()));
            Ok(json!({ "report": report.to_json(), "sources": sources, "isCached": report.is_cached }))
        }
    }
}

/// Returns the bytes of a model in memory, and its other files.
fn read_files(Model { path: main, files }: &Model, input: &mut impl Read) -> Result<Option<(Vec<u8>, Files)>> {
    let Some(files) = files else { return Ok(None) };
    let (mut own, mut sources) = (None, HashMap::new());
    for (path, size) in files {
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(usize::try_from(*size).unwrap_or(usize::MAX))
            .map_err(|_| Error::limit("is too large for the memory").in_file(path))?;
        input.take(*size).read_to_end(&mut bytes)?;
        match normalized(path) == normalized(main) {
            true => own = Some(bytes),
            false => _ = sources.insert(normalized(path), bytes.into()),
        }
    }
    let own = own.ok_or_else(|| Error::options("is not among the files that were given").in_file(main))?;
    Ok(Some((own, Files { main: main.clone(), sources })))
}

fn compare(packer: &Packer, before: Origin, after: Origin, options: &Options) -> Result<Value> {
    let Report { comparison, look, .. } = packer.compare(before, after, options)?;
    let comparison = comparison.unwrap_or_default();
    let mut faults = comparison.faults(comparison_limits(&options.checks));
    faults.extend(comparison.lost.animations.iter().map(|name| format!("animation {name:?} is lost")));
    Ok(merge_objects(json!({ "passed": faults.is_empty(), "faults": faults, "look": look }), json!(comparison)))
}
