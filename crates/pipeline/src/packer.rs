//! One run, from the bytes of the source to those of the output.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use gltfpack_document::{Error, ErrorKind, Result, Warnings};
use gltfpack_optimize::export::Layout;
use gltfpack_optimize::{Context, MemoryBudget, Progress};
use rayon::ThreadPoolBuilder;

use crate::cache::{Cache, OutputEntry};
use crate::files::{self, Neighbours, OutputPaths};
use crate::input::Origin;
use crate::inputs::Inputs;
use crate::output::{self, Output};
use crate::panic::catch_panic;
use crate::report::Report;
use crate::{Level, Options, OutputFormat, search, system, verify};

/// Where an output goes.
#[non_exhaustive]
pub enum Destination<'a> {
    /// The output is a `.glb`, `.vrm` or `.gltf` file, or a `.h` file with a mesh for the TGX library.
    ///
    /// The file is replaced only when all its sidecars are complete. Those replace nothing but an earlier output of the
    /// same name. If the path is a symlink, the file that it points to is replaced.
    File(&'a Path),
    /// The output is a file whose name comes from untrusted input. If the path is a symlink, the symlink is replaced.
    Entry(&'a Path),
    /// The output is a GLB that is written to a stream.
    Stream(&'a mut dyn Write),
    /// The output's files are added to a map, and nothing is written to disk.
    Memory {
        /// The name of the main file, such as `scene.gltf`. Its file extension selects the format.
        name: &'a str,
        /// The map gets each file under its path, relative to the main file.
        files: &'a mut BTreeMap<String, Vec<u8>>,
    },
}

/// The resources that the runs of a [`Packer`] share. None of them changes an output.
#[derive(Default)]
#[non_exhaustive]
pub struct Resources {
    /// The limit on the memory for encoding images and for comparisons, in bytes. The default is half of what the
    /// machine or the container has.
    pub memory_limit: Option<u64>,
    /// The number of threads in a separate pool for encoding images. By default they use the current rayon pool.
    pub texture_threads: Option<usize>,
    /// The cache keeps encoded images and whole outputs for later runs.
    pub cache: Option<Cache>,
}

/// An optimizer for any number of models, which share its [`Resources`].
///
/// To work on several models at once, call it from threads that belong to no rayon pool. Only such threads wait for
/// memory, or for an image that another run is encoding. Their work is still done on the global pool.
pub struct Packer {
    pub(crate) context: Context,
    cache: Option<Arc<Cache>>,
    /// The runs of a batch share what they know about their folders. The lock also serializes their commits.
    pub(crate) batch: Mutex<Option<Neighbours>>,
}

/// Optimizes one model with the default [`Resources`]. Pass `&()` as `progress` to ignore progress.
///
/// # Errors
/// It fails in the same cases as [`Packer::pack`].
pub fn pack(origin: Origin, destination: Destination, options: &Options, progress: &dyn Progress) -> Result<Report> {
    Packer::default().pack(origin, destination, options, progress)
}

/// Optimizes a self-contained model in memory, and returns a GLB and the report. It reads and writes no file.
///
/// # Errors
/// It fails in the same cases as [`Packer::pack`], and if the model refers to a buffer or an image in another file.
pub fn pack_bytes(model: impl Into<Vec<u8>>, options: &Options) -> Result<(Vec<u8>, Report)> {
    let origin = Origin::Memory { bytes: model.into(), name: "input", resolver: None };
    let mut glb = Vec::new();
    let report = pack(origin, Destination::Stream(&mut glb), options, &())?;
    Ok((glb, report))
}

impl Default for Packer {
    fn default() -> Self {
        Self::new(Resources::default()).expect("the default resources start no threads")
    }
}

impl Packer {
    /// Creates a packer that uses `resources`.
    ///
    /// # Errors
    /// If the threads for images cannot be started.
    pub fn new(Resources { memory_limit, texture_threads, cache }: Resources) -> Result<Self> {
        let start_pool = |threads: usize| {
            ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| {
                Error::new(ErrorKind::Io, format_args!("cannot start {threads} threads: {error}")).with_source(error)
            })
        };
        let cache = cache.map(Arc::new);
        let mut context = Context::default();
        context.memory = MemoryBudget::new(memory_limit, system::total_memory);
        context.texture_pool = texture_threads.map(start_pool).transpose()?;
        context.image_cache = cache.clone().map(|cache| cache as _);
        Ok(Self { context, cache, batch: Mutex::default() })
    }

    /// Optimizes one model.
    ///
    /// # Errors
    /// If the options are invalid, the source is not a valid model or exceeds a limit, a budget or a check fails, or the
    /// output cannot be written. [`Error::kind`] tells these apart. A panic also becomes an error, and affects no other
    /// run.
    pub fn pack(
        &self,
        origin: Origin,
        destination: Destination,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Report> {
        catch_panic(&origin.name(), || self.run(origin, destination, options, progress))
    }

    /// Trims the cache to its limit. Call this after the last run.
    ///
    /// # Errors
    /// If an entry could not be stored in the cache. No run has failed because of that.
    pub fn finish(&self) -> Result<()> {
        *self.batch.lock().unwrap_or_else(PoisonError::into_inner) = None;
        self.cache.as_ref().map_or(Ok(()), |cache| cache.finish())
    }

    fn run(
        &self,
        origin: Origin,
        destination: Destination,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Report> {
        // Whatever is wrong with the options or the destination is found before any work is done.
        let mut layout = destination.layout(options)?;
        let mut option_warnings = Warnings::default();
        let mut options = options.resolve(layout.format, &mut option_warnings)?;
        let paths = destination.paths(&options, &mut layout)?;
        // A cached output has to serve a later run that wants a full report.
        options.textures.describe |= self.cache.is_some();

        progress.update("reading", 0.0);
        let mut inputs = Inputs::open(origin, &options, self.cache.is_some())?;
        let entry = self.cache.as_ref().and_then(|cache| OutputEntry::new(cache, inputs.readers(), &options, &layout));
        let cached = entry.as_ref().and_then(|entry| entry.get(inputs.readers()));
        paths.iter().try_for_each(|paths| paths.check_sources(&options, &inputs.sources()))?;
        let mut output = match cached {
            Some(output) => output,
            None => {
                let main_path = paths.as_ref().map(OutputPaths::main);
                let output = self.convert(&mut inputs, &layout, main_path, &options, progress)?;
                entry.inspect(|entry| entry.put(inputs.readers(), &output));
                output
            }
        };
        output.report.warnings.append(option_warnings);

        let report = match (paths, destination) {
            (Some(paths), _) => files::commit(&paths, output, &inputs.sources(), &self.batch)?,
            (None, Destination::Memory { name, files }) => output.insert_into(files, name),
            (None, Destination::Stream(stream)) => output.write_to(stream)?,
            (None, Destination::File(_) | Destination::Entry(_)) => unreachable!("a file has paths"),
        };
        Ok(Report { sources: inputs.paths(), missing: inputs.missing(), ..report })
    }

    /// Reads, edits, optimizes, serializes and verifies a model, all in memory.
    fn convert(
        &self,
        inputs: &mut Inputs,
        layout: &Layout,
        main_path: Option<&Path>,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Output> {
        let is_compared = (options.checks.verify || options.checks.pictures) && layout.format != OutputFormat::Tgx;
        let source_file = is_compared.then(|| inputs.source(options));
        let (model, options) = inputs.read(options)?;
        let original = source_file.map(|file| verify::Original { document: model.document.clone(), file });
        let built = match options.searches() && layout.format != OutputFormat::Tgx {
            true => search::run(&model, layout, &options, &self.context, progress),
            false => output::build(model, layout, &options, &self.context, progress),
        };
        let verified = built.and_then(|mut output| {
            progress.update("verifying", 0.95);
            verify::run(&mut output, original.as_ref(), inputs, main_path, &options, &self.context.memory)?;
            Ok(output)
        });
        verified.map_err(|error| error.in_file(&inputs.name))
    }
}

impl Destination<'_> {
    /// Returns the names of the output's files. On disk, [`Self::paths`] then adds the folder for images.
    fn layout(&self, options: &Options) -> Result<Layout> {
        match *self {
            Self::File(path) | Self::Entry(path) => Layout::new(path),
            Self::Memory { name, .. } => {
                let mut layout = Layout::new(name)?;
                layout.image_folder = options.textures.folder.as_deref().map(files::folder_uri).transpose()?;
                Ok(layout)
            }
            Self::Stream(_) => {
                let other_files = [
                    (options.simplify.level_files, "a file for each level"),
                    (options.animation.clip_files, "a file for each animation"),
                    (
                        options.compression.fallback && options.compression.level != Level::Off,
                        "a fallback is a second file, so it",
                    ),
                    (options.textures.folder.is_some(), "a folder for images"),
                ];
                match other_files.into_iter().find(|(is_requested, _)| *is_requested) {
                    Some((_, subject)) => Err(Error::options(format_args!("{subject} needs an output file"))),
                    None => Layout::new("output.glb"),
                }
            }
        }
    }

    /// Returns where the output's files go on disk, if they do.
    fn paths(&self, options: &Options, layout: &mut Layout) -> Result<Option<OutputPaths>> {
        let (Self::File(path) | Self::Entry(path)) = *self else { return Ok(None) };
        let follows_symlink = matches!(self, Self::File(_)) && options.reading.root.is_none();
        let paths = OutputPaths::new(path, layout.format, options, follows_symlink)?;
        layout.image_folder.clone_from(&paths.image_folder);
        Ok(Some(paths))
    }
}
