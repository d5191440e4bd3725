//! The report of a run.

use std::path::PathBuf;

use gltfpack_compare::{Comparison, Picture};
use gltfpack_document::{Content, Size, Sizes, Warning, Warnings};
use gltfpack_optimize::{Compatibility, GENERATOR, GpuMemory, HeaderReport, ImageReport, LevelReport, Statistics};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::search::LookReport;

/// The report of a run.
///
/// [`Report::to_json`] gives its stable form. The form that serde gives is for the cache, and may change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// These statistics count what the source stores and draws.
    pub input: Statistics,
    /// These statistics count what the output stores and draws.
    pub output: Statistics,
    /// The size of the source and of the files that it refers to, in bytes.
    pub input_size: u64,
    /// The size of the output and of its sidecars, in bytes. The files of coarser levels and of clips do not count.
    pub output_size: u64,
    /// The size of the output's JSON, in bytes.
    pub json_size: usize,
    /// The output's `extensionsUsed`.
    pub extensions_used: Vec<String>,
    /// The output's `extensionsRequired`.
    pub extensions_required: Vec<String>,
    /// The list says which viewers load the output. It is empty for a TGX header.
    pub viewers: Vec<Compatibility>,
    /// The list has the file of each animation, if those are split from the model.
    pub clips: Vec<ClipReport>,
    /// The output's images are listed if [`TextureOptions::describe`](crate::TextureOptions::describe) is set.
    pub images: Vec<ImageReport>,
    /// The first entry describes the output's own meshes, and each further one a level of detail. The list is empty if
    /// no simplification was requested.
    pub simplification: Vec<LevelReport>,
    /// The header is described if the output is a TGX header.
    pub header: Option<HeaderReport>,
    /// The output's GPU memory is computed if [`TextureOptions::describe`](crate::TextureOptions::describe) is set.
    pub gpu_memory: Option<GpuMemory>,
    /// The size of the output after brotli, in bytes, is measured if [`Checks::brotli`](crate::Checks::brotli) is set.
    pub brotli_size: Option<u64>,
    /// The output is compared with its source if [`Checks`](crate::Checks) asks for verification or for pictures.
    pub comparison: Option<Comparison>,
    /// Pictures of the source and the output are drawn if [`Checks::pictures`](crate::Checks::pictures) is set.
    pub pictures: Vec<Picture>,
    /// The look is measured by a search, and by a comparison with a screen size.
    pub look: Option<LookReport>,
    /// Each entry describes a setting that was lowered to meet [`Options::size_budget`](crate::Options::size_budget).
    pub budget_choices: Vec<String>,
    /// This is true if the output came from the cache.
    #[serde(skip)]
    pub is_cached: bool,
    /// These files were read from disk, starting with the model's own.
    #[serde(skip)]
    pub sources: Vec<PathBuf>,
    /// These files were looked for on disk and could not be read.
    #[serde(skip)]
    pub missing: Vec<PathBuf>,
    /// These files on disk make up the output. The main file is last.
    #[serde(skip)]
    pub written: Vec<Written>,
    pub(crate) sizes: Sizes,
    pub(crate) warnings: Warnings,
    pub(crate) notes: Warnings,
}

impl Report {
    /// The version of the JSON report. It increases only if a key changes its meaning.
    pub const VERSION: u32 = 1;

    /// Returns the size of each kind of stream in the output.
    pub fn sizes(&self) -> &[Size] {
        &self.sizes
    }

    /// Returns the defects of the source that were repaired, and the damage that the options asked for.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Returns the decisions that a user may want to change, such as names that were dropped.
    pub fn notes(&self) -> &[Warning] {
        &self.notes
    }

    /// Returns the report as JSON. `generator`, `scene`, `render` and `data` have the keys of gltfpack's report.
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
            "viewers": self.viewers,
            "warnings": self.warnings,
            "notes": self.notes,
        });
        let optional = [
            ("header", json!(self.header)),
            ("gpuMemory", json!(self.gpu_memory)),
            ("brotliSize", json!(self.brotli_size)),
            ("comparison", json!(self.comparison)),
            ("look", json!(self.look)),
            ("clips", json!(Some(&self.clips).filter(|clips| !clips.is_empty()))),
            ("budgetChoices", json!(Some(&self.budget_choices).filter(|choices| !choices.is_empty()))),
        ];
        optional.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(key, value)| json[key] = value);
        json
    }
}

/// The file of one animation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClipReport {
    /// The name of the file, which is beside the main one.
    pub file: String,
    /// The size of the file and of its sidecars, in bytes.
    pub size: u64,
}

/// One file of an output on disk.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The path of the file.
    pub path: PathBuf,
    /// The 64-bit XXH3 of the file's bytes.
    pub hash: u64,
    /// This is true for a sidecar that existed already with the same bytes, and so may belong to another output too.
    pub is_reused: bool,
}
