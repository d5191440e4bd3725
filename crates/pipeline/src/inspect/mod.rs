//! What a model costs as it is, and what is wrong with it.

mod advice;
mod profile;

use gltfpack_document::{Document, Error, Image, Inventory, Result, Size, Warning, Warnings};
use gltfpack_optimize::options::Reading;
use gltfpack_optimize::{
    Compatibility, Context, Dimensions, Efficiency, Features, GpuMemory, INVALID_KEPT, ImageReport, MemoryBudget,
    Statistics,
};
use rayon::prelude::*;
use serde::Serialize;

pub use advice::Advice;
pub use profile::{Profile, ProfileCheck};

use crate::input::{Origin, Reader};
use crate::panic::catch_panic;
use crate::system;

/// The description of a model that [`inspect`] returns.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Inspection {
    /// The size of the model and of the files that it refers to, in bytes.
    pub size: u64,
    /// The size of the same files after brotli, in bytes, if that was requested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brotli_size: Option<u64>,
    /// The size of the JSON without its data URIs, in bytes. It is 0 for a format without JSON.
    pub json_size: usize,
    /// The size of each kind of stream, except images.
    pub streams: Vec<Size>,
    /// The images that can be read are described here.
    pub images: Vec<ImageReport>,
    /// The GPU memory is that of the data as it is stored.
    pub gpu_memory: GpuMemory,
    /// The statistics count what the model stores and draws.
    pub statistics: Statistics,
    /// The efficiency on a GPU is measured if the model has triangles.
    pub efficiency: Option<Efficiency>,
    /// The file's `extensionsUsed`.
    pub extensions_used: Vec<String>,
    /// The file's `extensionsRequired`.
    pub extensions_required: Vec<String>,
    /// The list says which viewers load the file. It is empty for a format other than glTF.
    pub viewers: Vec<Compatibility>,
    /// The dimensions are those of the rest pose.
    pub dimensions: Dimensions,
    /// The advice lists flags that would help, with the largest relative saving first.
    pub advice: Vec<Advice>,
    /// There is one entry for each kind of defect that a run would repair, and one for images that cannot be decoded.
    pub faults: Vec<Warning>,
}

/// Describes a model without writing anything. It takes about twice as long as optimizing it without texture options.
///
/// # Errors
/// If the source cannot be read or is not a valid model.
pub fn inspect(origin: Origin, reading: &Reading, with_brotli: bool) -> Result<Inspection> {
    catch_panic(&origin.name(), || describe(Reader::open(origin, reading, false)?, with_brotli))
}

fn describe(mut reader: Reader, with_brotli: bool) -> Result<Inspection> {
    let source = reader.source();
    let model = reader.read()?;
    let with_name = |error: Error| error.in_file(&reader.name);
    let inventory = source.clone().map(Inventory::of).transpose().map_err(with_name)?.flatten();
    let compatibility =
        |inventory: &Inventory| Features::of(&model.document).compatibility(&inventory.required, inventory.draco);
    let viewers = inventory.as_ref().map(compatibility).unwrap_or_default();
    let inventory = inventory.unwrap_or_default();
    let dependencies = reader.dependencies().into_iter().filter_map(|(name, _)| reader.resolver().open(&name).ok());
    let files = source.into_iter().chain(dependencies).filter_map(|file| file.read().ok());

    let images = gltfpack_optimize::describe_images(&model.document);
    let mut inspection = Inspection {
        size: model.size,
        brotli_size: with_brotli.then(|| files.map(|file| gltfpack_document::brotli_size(&file)).sum()),
        json_size: inventory.json_size,
        streams: inventory.sizes.to_vec(),
        gpu_memory: GpuMemory::of(&model.document, &images),
        images,
        statistics: model.statistics.clone(),
        efficiency: Efficiency::of(&model.document),
        extensions_used: inventory.used,
        extensions_required: inventory.required,
        viewers,
        dimensions: Dimensions::of(&model.document),
        advice: Vec::new(),
        faults: Vec::new(),
    };
    let mut context = Context::default();
    context.memory = MemoryBudget::new(None, system::total_memory);
    let default_run = advice::trial_run(&model, &context, |_| {}).map_err(with_name)?;
    inspection.advice = advice::for_model(&model, &context, &inspection, &default_run);
    inspection.faults = defects(&model.document, default_run.warnings);
    Ok(inspection)
}

/// Returns the warnings of a run, with the images that do not decode. A run reads only the header of an image it keeps.
fn defects(document: &Document, mut warnings: Warnings) -> Vec<Warning> {
    warnings.remove(&["mtl-unused", "unconverted"]);
    let decoding_error = |image: &Image| {
        let bytes = image.bytes().filter(|bytes| gltfpack_texture::Header::read_within_limits(bytes).is_ok())?;
        gltfpack_texture::decode(bytes).err()
    };
    let errors: Vec<_> = document.images.par_iter().map(decoding_error).collect();
    for (id, error) in document.images.ids().zip(errors).filter_map(|(id, error)| Some((id, error?))) {
        warnings.add("bad-image", format_args!("{id} {error}"));
    }
    let mut defects = warnings.to_vec();
    for defect in defects.iter_mut().filter(|defect| defect.code == INVALID_KEPT) {
        defect.message += "; --keep-invalid passes that through";
    }
    defects
}
