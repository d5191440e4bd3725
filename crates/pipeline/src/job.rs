//! One run, from the source's bytes to the output's.

use std::io::Write;
use std::path::{Path, PathBuf};

use gltfpack_core::codec::vertex::Effort;
use gltfpack_document::{Container, Document, Error, Folder, Input, Meshopt, Resolver, Result, Source, WriteOptions};

use crate::files::{self, OutputFiles, Staged};
use crate::{GENERATOR, Level, Options, Progress, Report, Statistics, passes, tgx};

/// Where a model comes from.
#[non_exhaustive]
pub enum Origin<'a> {
    /// A file, with the files that it names beside it.
    File(&'a Path),
    /// The bytes of a file that is not on disk.
    Memory {
        /// The content.
        bytes: Vec<u8>,
        /// What errors call it.
        name: &'a str,
        /// Finds the files that it names. None looks in the working folder.
        resolver: Option<&'a dyn Resolver>,
    },
}

/// Where the output goes.
#[non_exhaustive]
pub enum Destination<'a> {
    /// A `.glb`, `.vrm` or `.gltf` file, or a `.h` file with a mesh for the TGX library. Files that exist are replaced
    /// only when all new ones are complete.
    File(&'a Path),
    /// A stream, which gets a GLB.
    Stream(&'a mut dyn Write),
}

/// Optimizes one model.
///
/// # Errors
/// If the source is not a valid model or the output cannot be written. The error names the file and the place in it.
pub fn pack(origin: Origin, destination: Destination, options: &Options, progress: &dyn Progress) -> Result<Report> {
    let layout = layout(options);
    match destination {
        Destination::File(path) if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("h")) => {
            pack_header(origin, path, options, progress)
        }
        Destination::File(path) => {
            let level_paths = options.simplify.level_paths(path);
            let paths = [path].into_iter().chain(level_paths.iter().map(PathBuf::as_path));
            let outputs = paths.map(OutputFiles::new).collect::<Result<Vec<_>>>()?;
            let (mut document, mut report, sources) = load_and_optimize(origin, options, progress)?;
            if let Some(path) =
                level_paths.iter().find(|path| path.canonicalize().is_ok_and(|real| sources.contains(&real)))
            {
                return Err(Error::new("a level of detail would replace the source").in_file(path.display()));
            }
            link_images(&mut document, path, options, &mut report);
            // The main file is last, so the report ends up with its sizes.
            let mut staged = Vec::new();
            let documents = std::iter::repeat_n(document, outputs.len());
            for ((level, mut files), mut document) in outputs.into_iter().enumerate().rev().zip(documents) {
                if !level_paths.is_empty() {
                    passes::only_level(&mut document, level, options, &mut report);
                }
                let mut layout = layout.clone();
                files.name_sidecars(&mut document, &mut layout, &sources, options.compression.fallback);
                let output =
                    serialize(document, &layout, &mut report).map_err(|error| error.in_file(files.path.display()))?;
                staged.extend(files.stage(&output)?);
            }
            staged.into_iter().try_for_each(Staged::commit).map(|()| report)
        }
        Destination::Stream(_) if !options.simplify.level_paths(Path::new("-")).is_empty() => {
            Err(Error::new("a file for each level needs an output file"))
        }
        Destination::Stream(_) if layout.compression.is_some() && options.compression.fallback => {
            Err(Error::new("a fallback is a second file, so it needs an output file"))
        }
        Destination::Stream(stream) => {
            let (mut document, mut report, _) = load_and_optimize(origin, options, progress)?;
            link_images(&mut document, Path::new(""), options, &mut report);
            let output = serialize(document, &layout, &mut report)?;
            let written = stream.write_all(&output.main).and_then(|()| stream.flush());
            written.map_err(|error| Error::new(format_args!("cannot write the output: {error}")))?;
            Ok(report)
        }
    }
}

fn pack_header(origin: Origin, path: &Path, options: &Options, progress: &dyn Progress) -> Result<Report> {
    files::folder_of(path)?;
    tgx::check(options).map_err(|error| error.in_file(path.display()))?;
    let Loaded { document, mut report, name, .. } = load(origin, progress)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let text = tgx::header(document, &stem, options, &mut report, progress).map_err(|error| error.in_file(name))?;
    files::replace(path, text.as_bytes()).map(|()| report)
}

struct Loaded {
    document: Document,
    report: Report,
    /// What errors call the source.
    name: String,
    /// The canonical path of each file that was read, the model's own first.
    sources: Vec<PathBuf>,
}

fn load(origin: Origin, progress: &dyn Progress) -> Result<Loaded> {
    progress.update("reading", 0.0);
    let (source, name, path, resolver) = match origin {
        Origin::File(path) => (Source::open(path), path.display().to_string(), path, None),
        Origin::Memory { bytes, name, resolver } => (Ok(bytes.into()), name.to_owned(), Path::new(""), resolver),
    };
    let source = source.map_err(|error| Error::new(error).in_file(&name))?;
    let (own_size, folder) = (source.size(), Folder::beside(path));
    let input = gltfpack_document::read(source, resolver.unwrap_or(&folder));
    let Input { document, warnings, .. } = input.map_err(|error| error.in_file(&name))?;
    let (others, sizes): (Vec<PathBuf>, Vec<u64>) = folder.into_opened().into_iter().unzip();

    let input_size = own_size + sizes.iter().sum::<u64>();
    let report = Report { input: Statistics::of(&document), input_size, warnings, ..Report::default() };
    let sources = [path.canonicalize().unwrap_or_default()].into_iter().chain(others).collect();
    Ok(Loaded { document, report, name, sources })
}

/// Also returns [`Loaded::sources`].
fn load_and_optimize(
    origin: Origin,
    options: &Options,
    progress: &dyn Progress,
) -> Result<(Document, Report, Vec<PathBuf>)> {
    let Loaded { mut document, mut report, name, sources } = load(origin, progress)?;
    passes::run(&mut document, options, &mut report, progress).map_err(|error| error.in_file(&name))?;
    document.asset.generator = Some(GENERATOR.to_owned());
    progress.update("compressing", 0.85);
    Ok((document, report, sources))
}

/// The links keep their paths, as in gltfpack, wherever `output` is.
fn link_images(document: &mut Document, output: &Path, options: &Options, report: &mut Report) {
    for (id, image) in document.images.entries_mut().filter(|_| options.textures.link_files) {
        let is_held = image.bytes().is_some();
        match image.link_to_file() {
            Some(path) if !output.with_file_name(path).is_file() => report
                .warnings
                .add("link-broken", format_args!("{id} links to {path:?}, which is not beside the output")),
            None if is_held => report
                .notes
                .add("link-impossible", format_args!("{id} is stored although -tr is given: no file holds it")),
            _ => {}
        }
    }
}

fn layout(options: &Options) -> WriteOptions {
    let crate::Compression { level, extension, .. } = options.compression;
    let effort = if (level, extension) == (Level::High, Meshopt::Khr) { Effort::Best } else { Effort::Default };
    let mut layout = WriteOptions::default();
    layout.container = Container::Glb;
    layout.interleave = options.mesh.interleave;
    layout.compression =
        (level != Level::Off).then_some(gltfpack_document::Compression { extension, effort, fallback: None });
    layout
}

fn serialize(document: Document, layout: &WriteOptions, report: &mut Report) -> Result<gltfpack_document::Output> {
    report.output = Statistics::of(&document);
    let mut output = gltfpack_document::write(document, layout)?;
    report.output_size =
        (output.main.len() + output.sidecars.iter().map(|file| file.bytes.len()).sum::<usize>()) as u64;
    report.json_size = output.json_size;
    report.sizes = std::mem::take(&mut output.sizes);
    report.extensions_used = std::mem::take(&mut output.used);
    report.extensions_required = std::mem::take(&mut output.required);
    Ok(output)
}
