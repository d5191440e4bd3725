//! Writing an optimized document as GLB or glTF.

use gltfpack_document::{
    Compression, Container, Document, Error, Output, Result, SizeTarget, Warnings, WriteOptions, extensions,
};

use super::names::{self, BUFFER_EXTENSIONS};
use super::{Export, ImageLink, Layout, ModelFiles, clips};
use crate::{
    Effort, Features, GENERATOR, GpuMemory, Level, Options, OutputFormat, Report, Role, Statistics, describe_lack,
};

/// Serializes the documents that [`optimize`](crate::optimize) returned, given the same options.
///
/// Sidecars get the names that they would have in an empty folder.
///
/// # Errors
/// If the options are invalid, or the document holds a value or a size that glTF cannot store, or requires an extension
/// that one of the viewers lacks.
pub fn gltf(levels: Vec<Document>, layout: &Layout, options: &Options, report: &mut Report) -> Result<Export> {
    let options = &options.resolve(layout.format, &mut Warnings::default())?;
    let mut export = Export::default();
    let mut clips = Vec::new();
    for (level, mut document) in levels.into_iter().enumerate() {
        let mut notes = Warnings::default();
        let own_clips = if options.animation.clip_files { clips::split(&mut document, &mut notes) } else { Vec::new() };
        let links = if options.textures.link_files { link_images(&mut document, &mut notes) } else { Vec::new() };
        match &layout.image_folder {
            Some(folder) => names::name_images_by_content(&mut document, folder),
            None if layout.format == OutputFormat::Gltf => names::name_images(&mut document),
            None => {}
        }
        if level > 0 {
            export.levels.push(files_of(document, Role::Level(level), layout, options)?);
            continue;
        }
        clips = own_clips;
        report.notes.append(notes);
        export.links = links;
        export.statistics = Statistics::of(&document);
        export.gpu_memory = options.textures.describe.then(|| GpuMemory::of(&document, &report.images));
        let features = Features::of(&document);
        let output = write(document, &Role::Main, layout, options)?;
        export.levels.push(ModelFiles { role: Role::Main, main: output.main, sidecars: output.sidecars });
        export.json_size = output.json_size;
        export.sizes = output.sizes;
        export.viewers = features.compatibility(&output.required, output.draco);
        export.extensions_used = output.used;
        export.extensions_required = output.required;
    }
    let labels = names::clip_labels(clips.iter().map(|clip| clip.animations.first()?.meta.name.as_deref()));
    for (clip, label) in clips.into_iter().zip(labels) {
        export.clips.push(files_of(clip, Role::Clip(label), layout, options)?);
    }
    Ok(export)
}

fn files_of(document: Document, role: Role, layout: &Layout, options: &Options) -> Result<ModelFiles> {
    let Output { main, sidecars, .. } = write(document, &role, layout, options)?;
    Ok(ModelFiles { role, main, sidecars })
}

/// Serializes one document, and fails if it requires an extension that a viewer lacks.
fn write(mut document: Document, role: &Role, layout: &Layout, options: &Options) -> Result<Output> {
    document.asset.generator = Some(format!("{GENERATOR}{}", role.generator_suffix(&layout.file_name)));
    let layout = Layout { file_name: role.path(&layout.file_name), ..layout.clone() };
    let output = gltfpack_document::write(document, &write_options(&layout, options))?;
    match output.required.iter().find_map(|name| Some((options.viewers.lacking(name)?, name))) {
        Some((viewer, name)) => {
            let advice = if extensions::find(name).is_none() { "; --drop-unknown drops it" } else { "" };
            Err(Error::input(format_args!("{}, which the model requires{advice}", describe_lack(viewer, name))))
        }
        None => Ok(output),
    }
}

/// Turns unchanged images into references to their source files. As in gltfpack, those keep their relative paths.
fn link_images(document: &mut Document, notes: &mut Warnings) -> Vec<ImageLink> {
    let mut links = Vec::new();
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
    links
}

fn write_options(layout: &Layout, options: &Options) -> WriteOptions {
    let crate::Compression { level, extension, fallback, .. } = options.compression;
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
    write.draco = options.draco();
    write.interleave = options.mesh.interleave;
    write.compression = (level != Level::Off).then_some(compression);
    write
}
