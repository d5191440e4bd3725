//! What a model costs as it is, and what is wrong with it.

mod advice;
mod efficiency;

use gltfpack_document::{Document, Inventory, Result, Size, Warning, Warnings};
use rayon::prelude::*;
use serde::Serialize;

pub use advice::Advice;
pub use efficiency::Efficiency;

use crate::fault::contain;
use crate::origin::Reader;
use crate::{GpuMemory, ImageReport, Origin, Reading, Statistics, textures};

/// What [`inspect`] found.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Inspection {
    /// The bytes of the model and of the files that it names.
    pub size: u64,
    /// The same after brotli, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brotli_size: Option<u64>,
    /// Without the data URIs in it. An OBJ has none.
    pub json_size: usize,
    /// The bytes of each kind of stream, but for images.
    pub streams: Vec<Size>,
    /// Those that can be read.
    pub images: Vec<ImageReport>,
    /// For the data as it is stored.
    pub gpu_memory: GpuMemory,
    /// What is stored and drawn.
    pub statistics: Statistics,
    /// None without triangles.
    pub efficiency: Option<Efficiency>,
    /// The file's `extensionsUsed`.
    pub extensions_used: Vec<String>,
    /// The file's `extensionsRequired`.
    pub extensions_required: Vec<String>,
    /// What saves the greatest share comes first.
    pub advice: Vec<Advice>,
    /// What a run would repair, and images that cannot be read. There is one for each kind.
    pub faults: Vec<Warning>,
}

/// Looks at a model without writing anything. It takes a few times as long as optimizing it without texture options.
///
/// # Errors
/// If the source is not a valid model.
pub fn inspect(origin: Origin, reading: &Reading, with_brotli: bool) -> Result<Inspection> {
    contain(&origin.name(), || examine(Reader::open(origin, reading, false)?, with_brotli))
}

fn examine(mut reader: Reader, with_brotli: bool) -> Result<Inspection> {
    let source = reader.source();
    let (document, report) = reader.read()?;
    let blame = |error: gltfpack_document::Error| error.in_file(&reader.name);
    let inventory = source.clone().map(Inventory::of).transpose().map_err(blame)?.flatten().unwrap_or_default();
    let others = reader.lookups().into_iter().filter_map(|(name, _)| reader.resolver().open(&name).ok());
    let files = source.into_iter().chain(others).filter_map(|file| file.read().ok());

    let images = textures::describe_images(&document, &textures::Results::default());
    let mut inspection = Inspection {
        size: report.input_size,
        brotli_size: with_brotli.then(|| files.map(|file| gltfpack_document::brotli_size(&file)).sum()),
        json_size: inventory.json_size,
        streams: inventory.sizes.to_vec(),
        gpu_memory: GpuMemory::of(&document, &images),
        images,
        statistics: report.input.clone(),
        efficiency: Efficiency::of(&document),
        extensions_used: inventory.used,
        extensions_required: inventory.required,
        advice: Vec::new(),
        faults: Vec::new(),
    };
    let bare = advice::try_out(&document, &report, |_| {}).map_err(blame)?;
    inspection.advice = advice::for_model(&document, &inspection, &bare);
    inspection.faults = faults(&document, bare.warnings);
    Ok(inspection)
}

/// A run reads only the headers of the images that it passes through, so the rest is checked here.
fn faults(document: &Document, mut warnings: Warnings) -> Vec<Warning> {
    warnings.remove(&["mtl-unused"]);
    let flaw = |image: &gltfpack_document::Image| {
        let bytes = image.bytes().filter(|bytes| gltfpack_texture::Header::read_within_limits(bytes).is_ok())?;
        gltfpack_texture::decode(bytes).err()
    };
    let flaws: Vec<_> = document.images.par_iter().map(flaw).collect();
    for (id, flaw) in document.images.ids().zip(flaws).filter_map(|(id, flaw)| Some((id, flaw?))) {
        warnings.add("bad-image", format_args!("{id} {flaw}"));
    }
    let mut faults = warnings.to_vec();
    for fault in faults.iter_mut().filter(|fault| fault.code == crate::repair::INVALID_KEPT) {
        fault.message += "; --keep-invalid passes that through";
    }
    faults
}
