//! Benchmarks beside meshoptimizer and gltfpack. Every ratio is ours over the peer's.

mod algorithms;
mod cluster_lod;
mod codecs;
mod cuts;
mod generate;
mod measure;
mod meshlet_codec;
mod meshlets;
mod model;
pub(crate) mod process;
mod runs;
mod simplify;
mod table;
mod textures;
mod tools;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

#[derive(Args)]
pub(crate) struct Options {
    /// Runs only this section; may be repeated
    #[arg(long, value_name = "SECTION")]
    only: Vec<Section>,
    /// Flags for both tools in the whole runs; may be repeated
    #[arg(long, allow_hyphen_values = true, default_values = ["-cc", "-c"])]
    flags: Vec<String>,
    /// Flags for both tools in the runs on textures; may be repeated
    #[arg(long, allow_hyphen_values = true, default_values = ["-tc", "-tu", "-tw"])]
    texture_flags: Vec<String>,
    /// How many times each side runs; the best time counts
    #[arg(long, value_name = "N", default_value = "3")]
    repeat: NonZeroUsize,
    /// Models, or folders to search for them [default: a few generated ones]
    #[arg(value_name = "MODEL or FOLDER")]
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// Welding, ordering and analysis beside the meshopt crate, on one thread
    Core,
    /// The codecs and filters beside the meshopt crate, on one thread
    Codecs,
    /// Simplification beside the meshopt crate, on one thread
    Simplify,
    /// The meshlet builders and bounds beside the meshopt crate, on one thread and on all
    Meshlets,
    /// Cluster LOD and partitioning beside the meshopt crate, on one thread and on all
    ClusterLod,
    /// The order inside a meshlet and the meshlet codec beside the meshopt crate, on one thread
    MeshletCodec,
    /// Whole runs beside the native gltfpack that the GLTFPACK variable names
    Runs,
    /// Each texture encoder beside that gltfpack's, on the large images of the models, one at a time
    Textures,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let files = match options.paths.as_slice() {
        [] => generate::write_models(scratch.path())?,
        paths => model::find_files(paths)?,
    };
    let wanted = |section| options.only.is_empty() || options.only.contains(&section);
    let repeat = options.repeat.get();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;

    let models = std::cell::LazyCell::new(|| model::load_all(&files));
    if wanted(Section::Core) {
        let models = &*models;
        one_thread.install(|| algorithms::run(models, repeat));
    }
    if wanted(Section::Codecs) {
        let models = &*models;
        one_thread.install(|| codecs::run(models, repeat));
    }
    if wanted(Section::Simplify) {
        let models = &*models;
        one_thread.install(|| simplify::run(models, repeat));
    }
    if wanted(Section::Meshlets) {
        meshlets::run(&models, repeat, &one_thread);
    }
    if wanted(Section::ClusterLod) {
        cluster_lod::run(&models, repeat, &one_thread);
    }
    if wanted(Section::MeshletCodec) {
        let models = &*models;
        one_thread.install(|| meshlet_codec::run(models, repeat));
    }
    let needs_tools = wanted(Section::Runs) || wanted(Section::Textures);
    let Some(tools) = needs_tools.then(|| tools::find(scratch.path())).transpose()?.flatten() else { return Ok(()) };
    if wanted(Section::Runs) {
        runs::run(&tools, &files, &options.flags, repeat)?;
    }
    if wanted(Section::Textures) {
        textures::run(&tools, &files, &options.texture_flags, repeat, scratch.path())?;
    }
    Ok(())
}
