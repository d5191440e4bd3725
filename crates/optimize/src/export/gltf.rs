//! Writing an optimized document as GLB or glTF.

use gltfpack_document::{Compression, Container, Document, Result, SizeTarget, Warnings, WriteOptions};

use super::names::{self, BUFFER_EXTENSIONS};
use super::{Export, ImageLink, Layout, ModelFiles};
use crate::{Effort, GENERATOR, GpuMemory, Level, Options, OutputFormat, Report, Statistics};

/// Serializes the documents that [`optimize`](crate::optimize) returned, given the same options.
///
/// Sidecars get the names that they would have in an empty folder.
///
/// # Errors
/// If the options are invalid, or the document holds a value or a size that glTF cannot store.
pub fn gltf(levels: Vec<Document>, layout: &Layout, options: &Options, report: &mut Report) -> Result<Export> {
    let options = &options.resolve(layout.format, &mut Warnings::default())?;
    let file_names = [layout.file_name.clone()].into_iter().chain(options.simplify.level_paths(&layout.file_name));
    let mut export = Export::default();
    for ((level, mut document), file_name) in levels.into_iter().enumerate().zip(file_names) {
        let is_main = level == 0;
        if options.textures.link_files {
            let (links, notes) = link_images(&mut document);
            if is_main {
                export.links = links;
                report.notes.append(notes);
            }
        }
        match &layout.image_folder {
            Some(folder) => names::name_images_by_content(&mut document, folder),
            None if layout.format == OutputFormat::Gltf => names::name_images(&mut document),
            None => {}
        }
        let suffix = if is_main { String::new() } else { names::level_suffix(&layout.file_name, level) };
        document.asset.generator = Some(format!("{GENERATOR}{suffix}"));
        if is_main {
            export.statistics = Statistics::of(&document);
            export.gpu_memory = options.textures.describe.then(|| GpuMemory::of(&document, &report.images));
        }

        let output =
            gltfpack_document::write(document, &write_options(&Layout { file_name, ..layout.clone() }, options))?;
        export.levels.push(ModelFiles { main: output.main, sidecars: output.sidecars });
        if is_main {
            export.json_size = output.json_size;
            export.sizes = output.sizes;
            export.extensions_used = output.used;
            export.extensions_required = output.required;
        }
    }
    Ok(export)
}

/// Turns unchanged images into references to their source files. As in gltfpack, those keep their relative paths.
fn link_images(document: &mut Document) -> (Vec<ImageLink>, Warnings) {
    let mut links = Vec::new();
    let mut notes = Warnings::default();
    for (id, image) in document.images.entries_mut() {
        let has_bytes = image.bytes().is_some();
        match image.reference_file() {
            Some(path) => links.push(ImageLink { image: id.to_string(), path: path.to_owned() }),
            None if has_bytes => {
                notes.add("link-impossible", format_args!("{id} is stored although -tr is given: no file holds it"));
            }
            None => {}
        }
    }
    (links, notes)
}

fn write_options(layout: &Layout, options: &Options) -> WriteOptions {
    let crate::Compression { level, extension, fallback } = options.compression;
    let size_target = match (options.effort, level) {
        // A size budget counts the bytes before brotli.
        _ if options.size_budget.is_some() => SizeTarget::Shortest,
        (Effort::Max, _) => SizeTarget::Searched,
        (_, Level::High) => SizeTarget::Compressible,
        _ => SizeTarget::Shortest,
    };
    let [bin_name, fallback_name] = BUFFER_EXTENSIONS.map(|kind| names::buffer_names(&layout.file_name, kind).next());
    let compression = Compression { extension, size_target, fallback: fallback_name.filter(|_| fallback) };

    let mut write = WriteOptions::default();
    write.container = if layout.format == OutputFormat::Gltf { Container::Gltf } else { Container::Glb };
    write.bin_name = bin_name.unwrap_or_default();
    write.separate_images = layout.image_folder.is_some();
    write.interleave = options.mesh.interleave;
    write.compression = (level != Level::Off).then_some(compression);
    write
}
