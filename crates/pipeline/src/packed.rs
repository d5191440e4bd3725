//! From a document to the bytes of its output.

use gltfpack_document::{Container, Document, Result, Sidecar, SizeTarget, WriteOptions};
use serde::{Deserialize, Serialize};

use crate::files::Place;
use crate::{Effort, GpuMemory, Level, Options, Packer, Progress, Report, Statistics, extras, passes, tgx};

/// An output that is not yet written.
pub(crate) struct Packed {
    pub(crate) report: Report,
    /// The main file, and then that of each coarser level.
    pub(crate) levels: Vec<Files>,
    pub(crate) links: Vec<Link>,
}

/// One model.
pub(crate) struct Files {
    pub(crate) main: Vec<u8>,
    pub(crate) sidecars: Vec<Sidecar>,
}

/// An image that stays a link to the file that it came from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Link {
    pub(crate) image: String,
    pub(crate) path: String,
}

impl Files {
    pub(crate) fn contents(&self) -> impl Iterator<Item = &[u8]> {
        [&self.main[..]].into_iter().chain(self.sidecars.iter().map(|sidecar| &sidecar.bytes[..]))
    }
}

/// All that making an output needs, besides the document and the options.
pub(crate) struct Workshop<'a> {
    pub(crate) packer: &'a Packer,
    pub(crate) place: &'a Place<'a>,
    pub(crate) progress: &'a dyn Progress,
}

impl Workshop<'_> {
    pub(crate) fn make(&self, mut document: Document, mut report: Report, options: &Options) -> Result<Packed> {
        let Self { packer, place, progress } = *self;
        if let Some(stem) = place.header_stem() {
            let main = tgx::header(document, &stem, options, packer, &mut report, progress)?.into_bytes();
            let levels = vec![Files { main, sidecars: Vec::new() }];
            return Ok(Packed { report, levels, links: Vec::new() });
        }
        let options = &extras::inherit_settings(&document, options);
        passes::run(&mut document, options, packer, &mut report, progress)?;
        progress.update("compressing", 0.85);
        let links = if options.textures.link_files { link_images(&mut document, &mut report) } else { Vec::new() };

        // The main file is last, so the report ends up with its sizes.
        let count = place.level_count();
        let mut levels = Vec::new();
        for (level, mut document) in (0..count).rev().zip(std::iter::repeat_n(document, count)) {
            if count > 1 {
                passes::only_level(&mut document, level, options, &mut report)
                    .map_err(|error| place.blame(level, error))?;
            }
            let mut layout = layout(options);
            document.asset.generator = Some(place.generator(level));
            place.name_sidecars(level, &mut document, &mut layout, options.compression.fallback);
            levels.insert(
                0,
                serialize(document, &layout, options, &mut report).map_err(|error| place.blame(level, error))?,
            );
        }
        Ok(Packed { report, levels, links })
    }
}

/// The links keep their paths, as in gltfpack, wherever the output is.
fn link_images(document: &mut Document, report: &mut Report) -> Vec<Link> {
    let mut links = Vec::new();
    for (id, image) in document.images.entries_mut() {
        let is_held = image.bytes().is_some();
        match image.link_to_file() {
            Some(path) => links.push(Link { image: id.to_string(), path: path.to_owned() }),
            None if is_held => report
                .notes
                .add("link-impossible", format_args!("{id} is stored although -tr is given: no file holds it")),
            None => {}
        }
    }
    links
}

fn layout(options: &Options) -> WriteOptions {
    let crate::Compression { level, extension, .. } = options.compression;
    let size_target = match (options.effort, level) {
        // A budget counts the bytes of the file.
        _ if options.size_budget.is_some() => SizeTarget::Shortest,
        (Effort::Max, _) => SizeTarget::Searched,
        (_, Level::High) => SizeTarget::Compressible,
        _ => SizeTarget::Shortest,
    };
    let mut layout = WriteOptions::default();
    layout.container = Container::Glb;
    layout.interleave = options.mesh.interleave;
    layout.compression =
        (level != Level::Off).then_some(gltfpack_document::Compression { extension, size_target, fallback: None });
    layout
}

fn serialize(document: Document, layout: &WriteOptions, options: &Options, report: &mut Report) -> Result<Files> {
    report.output = Statistics::of(&document);
    report.gpu_memory = options.textures.describe.then(|| GpuMemory::of(&document, &report.images));
    let output = gltfpack_document::write(document, layout)?;
    let files = Files { main: output.main, sidecars: output.sidecars };
    report.output_size = files.contents().map(|file| file.len() as u64).sum();
    report.json_size = output.json_size;
    report.sizes = output.sizes;
    report.extensions_used = output.used;
    report.extensions_required = output.required;
    Ok(files)
}
