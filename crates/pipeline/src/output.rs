//! An output in memory, before it goes to its destination.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use gltfpack_document::{Document, Error, Result, Warnings};
use gltfpack_optimize::export::{self, Export, ImageLink, Layout, ModelFiles};
use gltfpack_optimize::{Context, Progress, Statistics, optimize};

use crate::report::{ClipReport, Report};
use crate::{Options, OutputFormat};

/// A source model, as it was read and edited.
#[derive(Clone)]
pub(crate) struct Model {
    pub(crate) document: Document,
    pub(crate) statistics: Statistics,
    /// The size of the model's file and of the files that it refers to, in bytes.
    pub(crate) size: u64,
    /// The warnings tell of the defects that reading repaired.
    pub(crate) warnings: Warnings,
    /// The notes tell of the edits.
    pub(crate) notes: Warnings,
}

impl Model {
    /// Returns the report that the passes start from.
    pub(crate) fn first_report(&self) -> gltfpack_optimize::Report {
        let mut report = gltfpack_optimize::Report::default();
        report.warnings = self.warnings.clone();
        report.notes = self.notes.clone();
        report
    }
}

/// The files of an output, with its report.
pub(crate) struct Output {
    pub(crate) report: Report,
    /// The main file comes first, then the file of each coarser level of detail, and then that of each animation.
    pub(crate) models: Vec<ModelFiles>,
    pub(crate) links: Vec<ImageLink>,
}

/// Optimizes and serializes a model.
pub(crate) fn build(
    mut model: Model,
    layout: &Layout,
    options: &Options,
    context: &Context,
    progress: &dyn Progress,
) -> Result<Output> {
    let mut passes = model.first_report();
    let document = std::mem::take(&mut model.document);
    if layout.format == OutputFormat::Tgx {
        let header = export::tgx(document, layout, options, context, &mut passes, progress)?;
        return Ok(with_report(&model, header, layout, passes));
    }
    let levels = optimize(document, options, context, &mut passes, progress)?;
    progress.update("compressing", 0.85);
    export(&model, levels, layout, options, passes)
}

/// Serializes the optimized documents of a model as glTF.
pub(crate) fn export(
    model: &Model,
    levels: Vec<Document>,
    layout: &Layout,
    options: &Options,
    mut passes: gltfpack_optimize::Report,
) -> Result<Output> {
    let files = export::gltf(levels, layout, options, &mut passes)?;
    Ok(with_report(model, files, layout, passes))
}

fn with_report(model: &Model, export: Export, layout: &Layout, passes: gltfpack_optimize::Report) -> Output {
    let size = |files: &ModelFiles| files.contents().map(|file| file.len() as u64).sum();
    let describe_clip = |files: &ModelFiles| ClipReport {
        file: files.role.path(&layout.file_name).to_string_lossy().into_owned(),
        size: size(files),
    };
    let report = Report {
        input: model.statistics.clone(),
        input_size: model.size,
        output: export.statistics,
        output_size: size(&export.levels[0]),
        clips: export.clips.iter().map(describe_clip).collect(),
        viewers: export.viewers,
        json_size: export.json_size,
        sizes: export.sizes,
        extensions_used: export.extensions_used,
        extensions_required: export.extensions_required,
        gpu_memory: export.gpu_memory,
        header: export.header,
        images: passes.images,
        simplification: passes.simplification,
        warnings: passes.warnings,
        notes: passes.notes,
        ..Report::default()
    };
    Output { report, models: export.levels.into_iter().chain(export.clips).collect(), links: export.links }
}

impl Output {
    /// Warns of each linked image that a viewer would not find beside the main file at `main`.
    pub(crate) fn warn_of_broken_links(&mut self, main: &Path) {
        for ImageLink { image, path } in self.links.iter().filter(|link| !main.with_file_name(&link.path).is_file()) {
            let message = format_args!("{image} links to {path:?}, which is not beside the output");
            self.report.warnings.add("link-broken", message);
        }
    }

    /// Writes the main file, which has to be the only one, to a stream.
    pub(crate) fn write_to(mut self, stream: &mut dyn Write) -> Result<Report> {
        let written = stream.write_all(&self.models[0].main).and_then(|()| stream.flush());
        written.map_err(|error| Error::io("cannot write the output", error))?;
        self.warn_of_broken_links("".as_ref());
        Ok(self.report)
    }

    /// Adds all files to a map, under their paths relative to the main file `name`.
    pub(crate) fn insert_into(self, files: &mut BTreeMap<String, Vec<u8>>, name: &str) -> Report {
        for ModelFiles { role, main, sidecars } in self.models {
            files.insert(role.path(name.as_ref()).file_name().unwrap_or_default().to_string_lossy().into_owned(), main);
            files.extend(sidecars.into_iter().map(|sidecar| (sidecar.path, sidecar.bytes.to_vec())));
        }
        self.report
    }
}
