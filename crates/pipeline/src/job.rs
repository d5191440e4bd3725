//! One run, from the source's bytes to the output's.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use gltfpack_document::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cache::Shelf;
use crate::fault::contain;
use crate::files::{self, Neighbours, Place};
use crate::memory::{Holder, Memory};
use crate::origin::Reader;
use crate::packed::{Packed, Workshop};
use crate::{Cache, Options, Origin, Progress, Report, Reservation, budget, checks};

/// Where the output goes.
#[non_exhaustive]
pub enum Destination<'a> {
    /// A `.glb`, `.vrm` or `.gltf` file, or a `.h` file with a mesh for the TGX library. It is replaced only when all
    /// its other files are complete, and those replace nothing but an earlier output of the same name.
    File(&'a Path),
    /// The same, under a name that a stranger may have chosen. A link that has it is replaced, and not followed.
    Entry(&'a Path),
    /// A stream, which gets a GLB.
    Stream(&'a mut dyn Write),
}

/// What runs may use. None of it changes an output.
#[derive(Default)]
#[non_exhaustive]
pub struct Resources {
    /// In bytes, for images, comparisons and [reservations](Packer::reserve). None is half of what the machine or the
    /// container has.
    pub memory_limit: Option<u64>,
    /// Encodes images on this many threads of their own. None shares the current rayon pool.
    pub texture_threads: Option<usize>,
    /// For encoded images and whole outputs.
    pub cache: Option<Cache>,
}

/// Optimizes any number of models, which share its [`Resources`].
///
/// To work on several at once, call it from threads that belong to no rayon pool. Only those wait for memory, or for an
/// image that another run is encoding; their work is done on the global pool all the same.
#[derive(Default)]
pub struct Packer {
    pub(crate) memory: Memory,
    pub(crate) texture_pool: Option<ThreadPool>,
    pub(crate) cache: Option<Cache>,
    /// Some during a batch. The lock lets one output with sidecars be committed at a time.
    batch: Mutex<Option<Neighbours>>,
}

/// Optimizes one model, with the default [`Resources`].
///
/// # Errors
/// As [`Packer::pack`].
pub fn pack(origin: Origin, destination: Destination, options: &Options, progress: &dyn Progress) -> Result<Report> {
    Packer::default().pack(origin, destination, options, progress)
}

impl Packer {
    /// # Errors
    /// If threads cannot be started.
    pub fn new(Resources { memory_limit, texture_threads, cache }: Resources) -> Result<Self> {
        let start = |threads: usize| {
            let pool = ThreadPoolBuilder::new().num_threads(threads).build();
            pool.map_err(|error| Error::input(format_args!("cannot start {threads} threads: {error}")))
        };
        let texture_pool = texture_threads.map(start).transpose()?;
        Ok(Self { memory: Memory::new(memory_limit), texture_pool, cache, batch: Mutex::default() })
    }

    /// Makes the runs until [`Packer::finish`] one batch, which searches each output folder only once.
    ///
    /// No run then removes a file that one of the models in `sources` names. `recorded` has the [paths and
    /// hashes](crate::Written) of the files that an earlier batch wrote for the same outputs, which proves them ours.
    pub fn start_batch(&self, sources: Vec<PathBuf>, recorded: Vec<(PathBuf, u64)>) {
        *self.batch.lock().unwrap_or_else(PoisonError::into_inner) = Some(Neighbours::of_batch(sources, recorded));
    }

    /// Waits until a model that needs so many bytes fits the limit, or would be the only one.
    pub fn reserve(&self, bytes: u64) -> Reservation<'_> {
        self.memory.reserve(Holder::Model, bytes)
    }

    /// Ends a batch, and brings the cache within its limit.
    ///
    /// # Errors
    /// If something could not be stored in the cache. No run has failed for that.
    pub fn finish(&self) -> Result<()> {
        *self.batch.lock().unwrap_or_else(PoisonError::into_inner) = None;
        self.cache.as_ref().map_or(Ok(()), Cache::finish)
    }

    /// Optimizes one model.
    ///
    /// # Errors
    /// If the source is not a valid model, a budget or a check fails, or the output cannot be written. The error names
    /// the file and the place in it. A panic becomes an error too, and costs no other model.
    pub fn pack(
        &self,
        origin: Origin,
        destination: Destination,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Report> {
        contain(&origin.name(), || self.run(origin, destination, options, progress))
    }

    fn run(
        &self,
        origin: Origin,
        destination: Destination,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Report> {
        let path = if let Destination::File(path) | Destination::Entry(path) = destination { Some(path) } else { None };
        let mut place = Place::new(path, options)?;
        place.follows_link = matches!(destination, Destination::File(_)) && options.reading.root.is_none();
        let mut options = options.clone();
        // So that an entry serves a later run that wants a report.
        options.textures.describe |= self.cache.is_some();

        progress.update("reading", 0.0);
        let mut reader = Reader::open(origin, &options.reading, self.cache.is_some())?;
        let shelf = self.cache.as_ref().and_then(|cache| Shelf::new(cache, &reader, &options, &place.names()));
        let stored = shelf.as_ref().and_then(|shelf| shelf.get(&reader));
        place.check_levels(&reader.sources())?;
        let packed = match stored {
            Some(packed) => packed,
            None => {
                let packed = self.make(&mut reader, &place, &options, progress)?;
                shelf.inspect(|shelf| shelf.put(&reader, &packed));
                packed
            }
        };
        if let Destination::Stream(stream) = destination {
            let written = stream.write_all(&packed.levels[0].main).and_then(|()| stream.flush());
            written.map_err(|error| Error::input(format_args!("cannot write the output: {error}")))?;
        }
        let report = files::commit(&place, packed, &reader.sources(), &self.batch)?;
        Ok(Report { sources: reader.paths(), missing: reader.missing(), ..report })
    }

    fn make(&self, reader: &mut Reader, place: &Place, options: &Options, progress: &dyn Progress) -> Result<Packed> {
        let file = reader.source().filter(|_| options.checks.compares() && place.header_stem().is_none());
        let (document, report) = reader.read()?;
        let source = file.map(|file| checks::Original { document: document.clone(), file });
        let workshop = Workshop { packer: self, place, progress };
        let made = match options.size_budget {
            None => workshop.make(document, report, options).map(|packed| (packed, options.clone())),
            Some(bytes) => budget::meet(bytes, options, |tried| workshop.make(document.clone(), report.clone(), tried)),
        };
        let checked = made.and_then(|(mut packed, used)| {
            progress.update("verifying", 0.95);
            checks::run(&mut packed, source.as_ref(), reader.resolver(), place.main_path(), &used, &self.memory)
                .map(|()| packed)
        });
        checked.map_err(|error| error.in_file(&reader.name))
    }
}
