//! What a run did.

use std::path::PathBuf;

use gltfpack_document::{Content, Size, Sizes, Warning, Warnings};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Comparison, GENERATOR, GpuMemory, HeaderReport, LevelReport, Picture, Statistics};

/// What a run did. Its stable form is [`Report::to_json`]; serde's is for the cache, and may change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The source, as it was read.
    pub input: Statistics,
    /// The output.
    pub output: Statistics,
    /// The bytes of the source and of the files that it names.
    pub input_size: u64,
    /// The bytes of all files that were written.
    pub output_size: u64,
    /// The bytes of the output's JSON.
    pub json_size: usize,
    /// The output's `extensionsUsed`.
    pub extensions_used: Vec<String>,
    /// The output's `extensionsRequired`.
    pub extensions_required: Vec<String>,
    /// The output's images, if [`TextureOptions::describe`](crate::TextureOptions::describe) asks for them.
    pub images: Vec<ImageReport>,
    /// The output's own meshes, and then each level of detail. Empty if nothing was to be simplified.
    pub simplification: Vec<LevelReport>,
    /// What the output holds, if it is a C++ header.
    pub header: Option<HeaderReport>,
    /// If [`TextureOptions::describe`](crate::TextureOptions::describe) asks for it.
    pub gpu_memory: Option<GpuMemory>,
    /// The bytes of the same files as `output_size` after brotli, if [`Checks`](crate::Checks) asks for them.
    pub brotli_size: Option<u64>,
    /// The output against its source, if [`Checks`](crate::Checks) asks for a proof or for pictures.
    pub comparison: Option<Comparison>,
    /// If [`Checks`](crate::Checks) asks for them.
    pub pictures: Vec<Picture>,
    /// What was lowered to meet [`Options::size_budget`](crate::Options::size_budget), in words.
    pub budget_choices: Vec<String>,
    /// The output came from the cache.
    #[serde(skip)]
    pub is_cached: bool,
    /// The files that were read, the model's own first.
    #[serde(skip)]
    pub sources: Vec<PathBuf>,
    /// The files that were looked for and could not be read.
    #[serde(skip)]
    pub missing: Vec<PathBuf>,
    /// The files that make up the output, the main one last.
    #[serde(skip)]
    pub written: Vec<Written>,
    pub(crate) sizes: Sizes,
    pub(crate) warnings: Warnings,
    pub(crate) notes: Warnings,
}

impl Report {
    /// Of the keys in JSON reports. It grows only if one changes its meaning.
    pub const VERSION: u32 = 1;

    /// The bytes of each kind of stream in the output.
    pub fn sizes(&self) -> &[Size] {
        &self.sizes
    }

    /// Flaws of the source that were repaired, and damage that the options asked for.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Decisions that a user may want to change, such as names that were dropped.
    pub fn notes(&self) -> &[Warning] {
        &self.notes
    }

    /// The report as JSON. `generator`, `scene`, `render` and `data` have the keys of gltfpack's report.
    pub fn to_json(&self) -> Value {
        let output = &self.output;
        let stored = |content: Content| self.sizes.stored(content);
        let sized = |statistics: &Statistics, size: u64| -> Value {
            let mut json = json!(statistics);
            json["size"] = size.into();
            json
        };
        let mut json = json!({
            "version": Self::VERSION,
            "generator": GENERATOR,
            "scene": {
                "nodeCount": output.nodes,
                "meshCount": output.meshes,
                "materialCount": output.materials,
                "textureCount": output.textures,
                "animationCount": output.animations,
            },
            "render": {
                "drawCount": output.draw_calls,
                "instanceCount": output.instances,
                "triangleCount": output.triangles,
            },
            "data": {
                "json": self.json_size,
                "binary": self.sizes.iter().map(|size| size.stored).sum::<usize>(),
                "buffers": {
                    "vertex": stored(Content::Vertex),
                    "index": stored(Content::Index),
                    "meshlet": stored(Content::Meshlet),
                    "animation": stored(Content::Animation),
                    "transform": stored(Content::Transform),
                    "image": stored(Content::Image),
                },
            },
            "input": sized(&self.input, self.input_size),
            "output": sized(output, self.output_size),
            "streams": self.sizes,
            "images": self.images,
            "simplification": self.simplification,
            "extensionsUsed": self.extensions_used,
            "extensionsRequired": self.extensions_required,
            "warnings": self.warnings,
            "notes": self.notes,
        });
        let optional = [
            ("header", json!(self.header)),
            ("gpuMemory", json!(self.gpu_memory)),
            ("brotliSize", json!(self.brotli_size)),
            ("comparison", json!(self.comparison)),
            ("budgetChoices", json!(Some(&self.budget_choices).filter(|choices| !choices.is_empty()))),
        ];
        optional.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(key, value)| json[key] = value);
        json
    }
}

/// One file of an output.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// Where it is.
    pub path: PathBuf,
    /// The 64-bit XXH3 of its bytes.
    pub hash: u64,
    /// It is a sidecar that was there already with these bytes, so it may belong to another output too.
    pub is_reused: bool,
}

/// One image of the output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ImageReport {
    /// Its place among the output's images.
    pub index: usize,
    /// Its name if that was kept, and otherwise the path or the name that it had in the source.
    pub name: Option<String>,
    /// As [`Codec::name`](crate::Codec::name) gives it, or `rgb565` in a header.
    pub format: String,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Of its file.
    pub bytes: u64,
    /// The bytes that a GPU holds for it, with its mip levels.
    pub gpu_memory: u64,
    /// Of the sampled channels, against the source at the same size, in decibels. 100 stands for no loss.
    pub psnr: f64,
}
