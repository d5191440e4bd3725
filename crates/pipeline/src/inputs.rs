//! All models that one output is made from.

use std::io;
use std::path::PathBuf;

use gltfpack_document::{Error, Resolver, Result, Source};
use gltfpack_optimize::edit::{self, Part};
use gltfpack_optimize::options::Edits;
use gltfpack_optimize::{Options, Statistics};

use crate::input::{Origin, Reader, Sources};
use crate::output::Model;

/// The readers of the models, followed by those of the files whose animations are added.
pub(crate) struct Inputs<'a> {
    /// Errors about the whole output use this name.
    pub(crate) name: String,
    readers: Vec<Reader<'a>>,
    model_count: usize,
}

impl<'a> Inputs<'a> {
    /// Opens the main file of each input. With `hashes_files`, every file is hashed when it is opened.
    pub(crate) fn open(origin: Origin<'a>, options: &'a Options, hashes_files: bool) -> Result<Self> {
        let name = origin.name();
        let models = match origin {
            Origin::Several(origins) => origins,
            only => vec![only],
        };
        match models.len() {
            0 => return Err(Error::options("there is no model to merge")),
            2.. if options.edits.merge.is_none() => return Err(Error::options("several models need --merge")),
            _ => {}
        }
        let open = |origin| {
            Ok(Reader::open(origin, &options.reading, hashes_files)?.with_crease_angle(options.mesh.crease_angle))
        };
        let mut readers = models.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        let model_count = readers.len();
        // The user has named these files, so they need not be in the folder that a batch searches.
        let mut reading = options.reading.clone();
        reading.input_folder = None;
        for path in &options.edits.animation_files {
            readers.push(Reader::open(Origin::File(path), &reading, hashes_files)?);
        }
        Ok(Self { name, readers, model_count })
    }

    pub(crate) fn readers(&self) -> &[Reader<'a>] {
        &self.readers
    }

    /// Returns the file that the model is read from, which is empty for a merged model. Call it before [`Self::read`].
    pub(crate) fn source(&self, options: &Options) -> Source {
        self.readers[0].source().filter(|_| options.edits.merge.is_none()).unwrap_or_else(|| Vec::new().into())
    }

    /// Reads, merges and edits the models. Also returns the options for the result, which have no edits left.
    pub(crate) fn read(&mut self, options: &Options) -> Result<(Model, Options)> {
        let mut report = gltfpack_optimize::Report::default();
        let mut size = 0;
        let mut models = Vec::new();
        let is_alone = self.readers.len() == 1;
        for reader in &mut self.readers {
            let Model { document, size: own_size, warnings, notes, .. } = reader.read()?;
            size += own_size;
            for (all, own) in [(&mut report.warnings, warnings), (&mut report.notes, notes)] {
                all.append(if is_alone { own } else { own.in_file(&reader.name) });
            }
            models.push(Part { name: reader.name.clone(), document });
        }
        let Edits { scale, up_axis, rotation, .. } = &options.edits;
        // The user has stated what the format does not.
        let answered = [(scale.is_some(), "unit-assumed"), (up_axis.is_some() || rotation.is_some(), "axis-assumed")];
        report
            .notes
            .remove(&Vec::from_iter(answered.into_iter().filter_map(|(is_stated, code)| is_stated.then_some(code))));
        let animations = models.split_off(self.model_count);
        let mut document = match options.edits.merge {
            Some(_) => edit::merge(models, options, &mut report)?,
            None => models.swap_remove(0).document,
        };
        edit::add_animations(&mut document, animations, &mut report)?;
        let statistics = Statistics::of(&document);
        let options = edit::apply(&mut document, options, &mut report).map_err(|error| error.in_file(&self.name))?;
        Ok((Model { document, statistics, size, warnings: report.warnings, notes: report.notes }, options))
    }

    /// Returns the files that an output must not overwrite.
    pub(crate) fn sources(&self) -> Sources {
        let mut sources = self.readers[0].sources();
        for other in self.readers[1..].iter().map(Reader::sources) {
            sources.files.extend(other.files);
            sources.other_models.extend(other.model);
        }
        sources
    }

    /// Returns the paths of the files that were opened on disk, starting with the first model's own.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.readers.iter().flat_map(Reader::paths).collect()
    }

    /// Returns the paths on disk that were asked for and could not be opened.
    pub(crate) fn missing(&self) -> Vec<PathBuf> {
        self.readers.iter().flat_map(Reader::missing).collect()
    }
}

/// This opens a file for the first model that has it, and records nothing.
impl Resolver for Inputs<'_> {
    fn open(&self, name: &str) -> io::Result<Source> {
        let mut results = self.readers[..self.model_count].iter().map(|reader| reader.resolver().open(name));
        results.find(Result::is_ok).unwrap_or_else(|| self.readers[0].resolver().open(name))
    }
}
