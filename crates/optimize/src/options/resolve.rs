//! Choosing defaults, and checking options against each other and against the output format.

use gltfpack_document::{Error, Result, Warnings};

use super::flags::check_ranges;
use super::viewers;
use super::{
    BasisEncoder, Codec, Compression, Effort, ExtraIndices, Level, MeshRule, MeshletKind, Options, OutputFormat,
    SimplifyOptions, Target, TextureSettings,
};

impl Options {
    /// Returns the options with every default chosen for `format`, and adds a warning for each that has no effect.
    ///
    /// The warnings have the code `options`. Resolving resolved options changes nothing.
    ///
    /// # Errors
    /// If an option is out of range, or contradicts another option or the format.
    pub fn resolve(&self, format: OutputFormat, warnings: &mut Warnings) -> Result<Self> {
        check_ranges(self).map_err(Error::options)?;
        if let Some(conflict) = conflict(self, format)
            .map(str::to_owned)
            .or_else(|| draco_conflict(self))
            .or_else(|| viewers::conflict(self))
        {
            return Err(Error::options(conflict));
        }
        let resolved = with_defaults(self, format);
        let ineffective = ineffective_encoding(self, &resolved.compression, format);
        for (applies, message) in ineffective.into_iter().chain(ineffective_others(self)) {
            if applies {
                warnings.add("options", message);
            }
        }
        Ok(resolved)
    }

    /// Returns whether any mesh has a ratio, a budget or an error to be simplified to.
    fn has_simplification_target(&self) -> bool {
        self.simplify.target.is_some()
            || !self.simplify.levels.is_empty()
            || self.mesh.rules.iter().any(MeshRule::has_ratio)
    }

    /// Returns the first flag that Draco cannot go with, and the reason.
    pub(crate) fn draco_obstacle(&self) -> Option<(&'static str, &'static str)> {
        const REORDERS: &str = "Draco chooses its own order of vertices and triangles";
        let Self { mesh, .. } = self;
        let obstacles = [
            (self.meshlets.is_some(), "meshlets", REORDERS),
            (self.extra_indices != ExtraIndices::default(), "extra indices", REORDERS),
            (self.opacity_maps.is_some(), "opacity maps", REORDERS),
            (mesh.strips, "--strips", REORDERS),
            (mesh.fifo_size.is_some(), "--fifo", REORDERS),
            (mesh.overdraw_threshold.is_some(), "--overdraw", REORDERS),
            (self.keep.data, "--keep-data or --preset lossless", REORDERS),
            (mesh.interleave, "-vi", "a Draco stream has no vertex buffer to interleave"),
            (self.quantization.asks_for_integer_positions(), "-vpi or -vpn", "Draco decodes positions to floats"),
        ];
        obstacles.into_iter().find_map(|(applies, flag, reason)| applies.then_some((flag, reason)))
    }

    fn has_cluster_lod(&self) -> bool {
        self.meshlets.as_ref().is_some_and(|meshlets| meshlets.cluster_lod)
    }
}

fn with_defaults(requested: &Options, format: OutputFormat) -> Options {
    let mut options = requested.clone();
    if !options.viewers.is_empty() {
        viewers::choose_storage(&mut options);
    }
    let Options { compression, quantization, .. } = &mut options;
    // VRM importers are not known to read quantized or compressed data.
    let is_vrm = format == OutputFormat::Vrm;
    if compression.level == Level::Auto {
        let compresses = compression.is_customized() || quantization.enabled && !is_vrm && !compression.draco;
        compression.level = if compresses { Level::Basic } else { Level::Off };
    }
    if is_vrm && compression.level == Level::Off && !compression.draco && requested.viewers.is_empty() {
        quantization.enabled &= quantization.explicit || quantization.is_customized();
    }
    quantization.explicit = is_vrm && quantization.enabled && !compression.draco && requested.viewers.is_empty();
    options
}

fn draco_conflict(options: &Options) -> Option<String> {
    let (flag, reason) = options.draco_obstacle().filter(|_| options.compression.draco)?;
    Some(format!("--draco cannot go with {flag}: {reason}"))
}

/// Returns the message for the first contradiction among the options and the format.
fn conflict(options: &Options, format: OutputFormat) -> Option<&'static str> {
    let Options { mesh, simplify, .. } = options;
    let is_header = format == OutputFormat::Tgx;
    let makes_textures = options.bake.maps || options.bake.occlusion || options.bake.atlas.is_some();
    let changes_meshes = options.has_simplification_target()
        || simplify.remesh.is_some()
        || mesh.strips
        || mesh.crease_angle.is_some()
        || mesh.tangents
        || !mesh.rules.is_empty()
        || simplify.remove_hidden
        || makes_textures;
    let conflicts = [
        (simplify.level_files && simplify.levels.is_empty(), "--lod-files needs --lods"),
        (options.keep.scene && makes_textures, "--keep-scene keeps every material, which --atlas and baking replace"),
        (
            options.keep.data && changes_meshes,
            "--keep-data and --preset lossless would undo the options that change meshes, such as -si and -gn",
        ),
        (
            !is_header && options.opacity_maps.is_some() && options.textures.may_flip_colors(),
            "opacity maps cannot tell whether an engine will undo a flipped texture; leave out -tfy and any rule that \
             flips, or leave out --opacity-maps and add --drop-derived",
        ),
        (
            is_header && simplify.remesh.is_some(),
            "--remesh writes glTF; remesh into a GLB, and make the header from that",
        ),
        (
            is_header && (!simplify.levels.is_empty() || options.has_cluster_lod()),
            "a TGX mesh has no levels of detail for --lods or --cluster-lod; write a header for each level, with -si \
             or --triangle-budget",
        ),
        (
            is_header && (options.size_budget.is_some() || options.checks.verify),
            "--size-budget and --verify work on glTF, and not on a header",
        ),
        (
            is_header && (options.compression.draco || !options.viewers.is_empty() || options.animation.clip_files),
            "--for, --draco and --split-animations work on glTF, and not on a header",
        ),
    ];
    conflicts.into_iter().find_map(|(applies, message)| applies.then_some(message))
}

/// Returns the warnings about compression and encoders, each with whether it applies. `compression` is resolved.
fn ineffective_encoding(
    options: &Options,
    compression: &Compression,
    format: OutputFormat,
) -> [(bool, &'static str); 5] {
    let textures = &options.textures;
    let is_header = format == OutputFormat::Tgx;
    // Without a codec, a KTX2 that is changed stays a KTX2.
    let may_be_ktx2 = |class: TextureSettings| class.codec.map_or(class.is_set(), Codec::is_ktx2);
    let may_write_ktx2 = !is_header && (textures.any_class(may_be_ktx2) || !textures.rules.is_empty());
    let is_reference = textures.basis_encoder == BasisEncoder::Reference;
    let effort_is_for_geometry = options.effort == Effort::Max && (is_reference || !may_write_ktx2);
    let has_budget = options.size_budget.is_some();
    [
        (
            is_header && options.compression.level == Level::Basic,
            "a header is not compressed, so -c, -ce and -cf have no effect",
        ),
        (
            effort_is_for_geometry && (compression.level == Level::Off && !compression.draco || is_header),
            "this output is not compressed, so --effort has no effect",
        ),
        (
            effort_is_for_geometry && has_budget && !compression.draco,
            "--size-budget counts bytes before brotli, so --effort has no effect on geometry",
        ),
        (
            is_header && options.searches(),
            "a header is not rendered, so the flags of a search for a look have no effect",
        ),
        (
            is_reference && !may_write_ktx2 && options.look.gpu_memory_budget.is_none(),
            "no KTX2 is written, so --basis-encoder has no effect",
        ),
    ]
}

/// Returns the warnings about options that depend on another one, each with whether it applies.
fn ineffective_others(options: &Options) -> [(bool, &'static str); 8] {
    let Options { bake, checks, quantization, meshlets, .. } = options;
    let SimplifyOptions { target, error, permissive, update, at_any_cost, lock_borders, .. } = options.simplify;
    let simplifies = options.has_simplification_target() || options.searches();
    [
        (options.look.never_larger && !options.searches(), "--never-larger has no effect without a search for a look"),
        (
            !checks.verify && (checks.max_distance.is_some() || checks.min_psnr.is_some()),
            "--max-distance and --min-psnr have no effect without --verify",
        ),
        (
            bake.size.is_some() && !bake.maps && !bake.occlusion,
            "--bake-size has no effect without --bake or --bake-occlusion",
        ),
        (!quantization.enabled && quantization.explicit, "precision flags have no effect with -noq"),
        (
            !simplifies && (error.is_some() || permissive || update || at_any_cost),
            "-se, -sp, -sv and -sa have no effect without -si, --simplify-to-error, --triangle-budget or --lods",
        ),
        (
            !simplifies && !options.has_cluster_lod() && lock_borders,
            "-slb has no effect without --cluster-lod, -si, --simplify-to-error, --triangle-budget or --lods",
        ),
        (
            at_any_cost && target == Some(Target::Error) && options.simplify.levels.is_empty(),
            "-sa has no effect with --simplify-to-error, which has no ratio to reach",
        ),
        (
            meshlets.as_ref().is_some_and(|all| all.cone_weight.is_some() && all.kind != MeshletKind::Raster),
            "--cone-weight has an effect only with --meshlets=raster",
        ),
    ]
}
