//! What a run did.

use std::path::Path;

use gltfpack_document::{
    Content, Document, Hierarchy, LodBuffers, Mesh, MeshletBuffers, Result, Size, Sizes, Warning, Warnings,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{GENERATOR, HeaderReport, LevelReport, files, scene};

/// What a run did.
#[derive(Clone, Debug, Default)]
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
    pub(crate) sizes: Sizes,
    pub(crate) warnings: Warnings,
    pub(crate) notes: Warnings,
}

impl Report {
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

    /// Writes [`Report::to_json`] to a file.
    ///
    /// # Errors
    /// If the file cannot be written. One that exists is then left whole.
    pub fn save(&self, path: &Path) -> Result<()> {
        files::replace(path, self.to_json().as_bytes())
    }

    /// The report as indented JSON. `generator`, `scene`, `render` and `data` have the keys of gltfpack's report.
    pub fn to_json(&self) -> String {
        let (output, stored) = (&self.output, |content: Content| self.sizes.stored(content));
        let sized = |statistics: &Statistics, size: u64| -> Value {
            let mut json = json!(statistics);
            json["size"] = size.into();
            json
        };
        let mut json = json!({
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
        if let Some(header) = &self.header {
            json["header"] = json!(header);
        }
        format!("{json:#}\n")
    }
}

/// One image of the output.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ImageReport {
    /// Its place among the output's images.
    pub index: usize,
    /// Its name if that was kept, and otherwise the path or the name that it had in the source.
    pub name: Option<String>,
    /// As [`Codec::name`](crate::Codec::name) gives it, or `rgb565` in a header.
    pub format: &'static str,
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

/// The size of a scene. What is drawn is counted over all scenes, and a node that several share counts once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "counts of the specification's own nouns")]
pub struct Statistics {
    pub nodes: usize,
    pub meshes: usize,
    pub materials: usize,
    pub textures: usize,
    pub animations: usize,
    /// Stored vertices, however often they are drawn.
    pub vertices: usize,
    /// Stored meshlets that hold the primitives' own triangles.
    pub meshlets: usize,
    /// Stored meshlets of the coarser levels of cluster LOD.
    pub coarse_meshlets: usize,
    /// Stored animation keys.
    pub keys: usize,
    /// Primitives of nodes. All instances of an instanced node are one call.
    pub draw_calls: u64,
    /// Drawn copies of primitives.
    pub instances: u64,
    /// Drawn triangles.
    pub triangles: u64,
}

impl Statistics {
    pub(crate) fn of(document: &Document) -> Self {
        let mut stored = foldhash::HashSet::default();
        let positions = document.primitives().filter_map(|primitive| primitive.geometry.positions());
        let curves = document.animations.iter().flat_map(|animation| &animation.curves);
        let mut statistics = Self {
            nodes: document.nodes.len(),
            meshes: document.meshes.len(),
            materials: document.materials.len(),
            textures: document.textures.len(),
            animations: document.animations.len(),
            vertices: positions
                .filter(|stream| stored.insert(stream.bytes().address()))
                .map(|stream| stream.count())
                .sum(),
            keys: curves.map(|curve| curve.times.count()).sum(),
            ..Self::default()
        };
        let clusters = document.primitives().filter_map(|primitive| primitive.geometry.clusters.as_deref());
        for clusters in clusters.filter(|clusters| stored.insert(clusters.finest().meshlets().address())) {
            statistics.meshlets += clusters.finest().count();
            statistics.coarse_meshlets += clusters.lod().and_then(LodBuffers::coarse).map_or(0, MeshletBuffers::count);
        }
        let triangles: Vec<usize> = document.meshes.iter().map(Mesh::triangle_count).collect();
        let shown = scene::shown(document, &Hierarchy::new(&document.nodes));
        for (node, _) in document.nodes.iter().zip(shown).filter(|(_, shown)| *shown) {
            let Some(mesh) = node.mesh else { continue };
            let copies = node.instances.as_ref().map_or(1, |instances| instances.count()) as u64;
            let primitives = document.meshes[mesh].primitives.len() as u64;
            statistics.draw_calls += primitives;
            statistics.instances += primitives * copies;
            statistics.triangles += triangles[mesh.index()] as u64 * copies;
        }
        statistics
    }
}
