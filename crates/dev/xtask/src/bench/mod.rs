//! Benchmarks against meshoptimizer and gltfpack. Every ratio is ours divided by the peer's.

mod chart;
mod cluster_lod;
mod codecs;
mod curves;
mod cuts;
mod downloads;
mod functions;
mod generate;
mod imports;
mod jobs;
mod measure;
mod meshlet_codec;
mod meshlets;
mod micromaps;
mod model;
mod orders;
mod output;
pub(crate) mod process;
mod remesh;
mod runs;
mod samples;
mod scoreboard;
mod simplify;
pub(crate) mod table;
mod textures;
pub(crate) mod tools;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

#[derive(Args)]
pub(crate) struct Options {
    /// Runs only this section; may be repeated
    #[arg(long, value_name = "SECTION")]
    only: Vec<Section>,
    /// Flags for both tools in the whole runs, or "OURS / THE PEER'S"; may be repeated
    #[arg(long, allow_hyphen_values = true, default_values = ["-cc", "-c"])]
    flags: Vec<String>,
    /// Flags for both tools in the runs on textures; may be repeated
    #[arg(long, allow_hyphen_values = true, default_values = ["-tw"])]
    texture_flags: Vec<String>,
    /// Draws the curves of size against PSNR into this folder, as downloads.svg and curves.svg
    #[arg(long, value_name = "FOLDER")]
    pictures: Option<PathBuf>,
    /// The gltfpack-rs to run, such as the static binary of `dist` [default: a release build]
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
    /// How many times each side runs; the best time counts
    #[arg(long, value_name = "N", default_value = "3")]
    repeat: NonZeroUsize,
    /// Generates three large models instead of the small ones: a scan, a city and a hierarchy of nodes
    #[arg(long, conflicts_with = "paths")]
    large: bool,
    /// Models, or folders to search for them [default: a few generated ones]
    #[arg(value_name = "MODEL or FOLDER")]
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// The triangle orders beside the meshopt crate, on one thread
    Orders,
    /// Every function that has no section of its own beside the meshopt crate, on one thread
    Functions,
    /// Opacity micromaps beside the meshopt crate, on one thread
    Micromaps,
    /// Voxel remeshing beside the meshopt crate, on one thread
    Remesh,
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
    /// Each kind of job on a large generated input beside that gltfpack, and the checks beside our conversion
    Jobs,
    /// OBJ, PLY and STL of a 1 GB scan beside that gltfpack, and FBX beside the Blender that BLENDER_PYTHON names
    Imports,
    /// Whole downloads at equal look: our search beside the best settings of that gltfpack
    Downloads,
    /// Each texture encoder beside that gltfpack's, on the large images of the models, one at a time
    Textures,
    /// Size against PSNR for ETC1S and UASTC on the same images, as stored and as GPUs sample them
    Curves,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let files = match options.paths.as_slice() {
        [] if options.large => generate::write_large_models(scratch.path())?.into(),
        [] => generate::write_small_models(scratch.path())?,
        paths => model::find_files(paths)?,
    };
    let wanted = |section| options.only.is_empty() || options.only.contains(&section);
    let repeat = options.repeat.get();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;

    let models = std::cell::LazyCell::new(|| model::load_all(&files));
    type Run = fn(&[model::Model], usize);
    let serial: [(Section, Run); 6] = [
        (Section::Orders, orders::run),
        (Section::Functions, functions::run),
        (Section::Remesh, remesh::run),
        (Section::Codecs, codecs::run),
        (Section::Simplify, simplify::run),
        (Section::MeshletCodec, meshlet_codec::run),
    ];
    for (_, run) in serial.into_iter().filter(|&(section, _)| wanted(section)) {
        let models = &*models;
        one_thread.install(|| run(models, repeat));
    }
    if wanted(Section::Micromaps) {
        one_thread.install(|| micromaps::run(&files, repeat));
    }
    if wanted(Section::Meshlets) {
        meshlets::run(&models, repeat, &one_thread);
    }
    if wanted(Section::ClusterLod) {
        cluster_lod::run(&models, repeat, &one_thread);
    }
    let needs_samples = wanted(Section::Textures) || wanted(Section::Curves);
    let needs_tools =
        [Section::Runs, Section::Jobs, Section::Imports, Section::Downloads].into_iter().any(wanted) || needs_samples;
    let Some(tools) = needs_tools.then(|| tools::find(options.program.clone(), scratch.path())).transpose()?.flatten()
    else {
        return Ok(());
    };
    if wanted(Section::Runs) {
        runs::run(&tools, &files, &options.flags, repeat)?;
    }
    if wanted(Section::Jobs) {
        jobs::run(&tools, scratch.path(), repeat)?;
    }
    if wanted(Section::Imports) {
        imports::run(&tools, &files, scratch.path(), repeat)?;
    }
    let picture = |name: &str| options.pictures.as_ref().map(|folder| folder.join(name));
    if wanted(Section::Downloads) {
        downloads::run(&tools, &files, picture("downloads.svg").as_deref())?;
    }
    let samples = if needs_samples { samples::write(&files, scratch.path())? } else { Vec::new() };
    if wanted(Section::Textures) && !samples.is_empty() {
        textures::run(&tools, &samples, &options.texture_flags, repeat)?;
    }
    if wanted(Section::Curves) && !samples.is_empty() {
        curves::run(&tools, &samples, repeat, picture("curves.svg").as_deref())?;
    }
    Ok(())
}
