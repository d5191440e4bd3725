//! Flags as they were typed, and what they come to.

use std::path::Path;

use gltfpack_pipeline::{
    BasisEncoder, Codec, Copies, Effort, Level, MeshOptions, MeshRule, MeshletKind, Meshopt, Options, Quantization,
    SimplifyOptions, Target, TextureSettings,
};

use super::flag::Given;
use crate::arguments::Thresholds;
use crate::arguments::{Run, Verbosity, has_extension, is_standard_stream};

const SIMPLIFYING_FLAGS: &str = "-si, --simplify-to-error, --triangle-budget or --lods";

/// What is to become of one model.
#[derive(Clone)]
pub(crate) struct ModelSettings {
    pub(crate) options: Options,
    pub(crate) thresholds: Thresholds,
    /// About the flags themselves.
    pub(crate) warnings: Vec<String>,
}

/// Who has turned quantization off.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Floats {
    #[default]
    Nobody,
    /// A later precision turns it on again.
    Preset,
    /// As in gltfpack, that holds wherever a precision stands.
    Asked,
}

#[derive(Default)]
pub(super) struct Settings {
    pub(super) run: Run,
    pub(super) thresholds: Thresholds,
    /// But for the two choices below, whose defaults depend on each other and on the output.
    pub(super) options: Options,
    pub(super) level: Option<Level>,
    pub(super) floats: Floats,
    /// A flag has set a precision.
    asks_precision: bool,
    pub(super) skips_config: bool,
    pub(super) wants_help: bool,
    pub(super) wants_version: bool,
    pub(super) warnings: Vec<String>,
}

impl Settings {
    pub(super) fn apply<'a>(&mut self, flags: impl IntoIterator<Item = &'a Given>) -> Result<(), String> {
        flags.into_iter().try_for_each(|Given { flag, value }| flag.apply_to(self, value))
    }

    /// As in gltfpack, `-c` after `-cc` takes nothing back.
    pub(super) fn compress(&mut self, level: Level) {
        self.level = self.level.max(Some(level));
    }

    pub(super) fn compress_with(&mut self, extension: Meshopt, level: Level) {
        self.options.compression.extension = extension;
        self.compress(level);
    }

    /// For the flags of a preset or a config file, which any later one overrides.
    pub(super) fn apply_as_defaults<'a>(&mut self, flags: impl IntoIterator<Item = &'a Given>) -> Result<(), String> {
        let before = self.floats;
        self.apply(flags)?;
        if self.floats != before {
            self.floats = Floats::Preset;
            self.asks_precision = false;
        }
        Ok(())
    }

    /// The options, for a flag that changes vertices or keys.
    pub(super) fn editing(&mut self) -> &mut Options {
        self.options.keep.data = false;
        &mut self.options
    }

    pub(super) fn precision(&mut self) -> &mut Quantization {
        self.asks_precision = true;
        if self.floats == Floats::Preset {
            self.floats = Floats::Nobody;
        }
        &mut self.editing().quantization
    }

    pub(super) fn copies(&mut self) -> &mut Copies {
        self.options.keep.scene = false;
        &mut self.editing().copies
    }

    pub(super) fn into_recipe(mut self, output: &Path) -> Result<ModelSettings, String> {
        if is_standard_stream(output) && (self.options.compression.fallback || self.options.textures.folder.is_some()) {
            return Err(
                "with -o - the GLB is all that can be written; -cf and --texture-dir need an output file".to_owned()
            );
        }
        // VRM importers are not known to read quantized or compressed data.
        let is_vrm = has_extension(output, "vrm");
        let no_quantize = self.floats != Floats::Nobody;
        let asks_packing = self.asks_precision || self.level > Some(Level::Off);
        let mut options = self.options;
        options.quantization.enabled = !no_quantize && (!is_vrm || asks_packing);
        options.compression.level = self.level.unwrap_or(if no_quantize || is_vrm { Level::Off } else { Level::Basic });
        // The library notes the other flags, but cannot tell -c from its defaults.
        if has_extension(output, "h") && self.level == Some(Level::Basic) {
            self.warnings.push("a header is not compressed, so -c, -ce and -cf have no effect".to_owned());
        }
        self.warnings.extend(idle_encoder_flags(&options, has_extension(output, "h")).map(str::to_owned));
        let Run { reports: papers, verbosity, .. } = &self.run;
        options.textures.describe =
            papers.report.is_some() || *verbosity >= Verbosity::Verbose || self.thresholds.needs_gpu_memory();
        options.checks.brotli = self.thresholds.needs_brotli();
        options.checks.pictures = papers.html.is_some();
        if !options.checks.verify && (options.checks.max_distance.is_some() || options.checks.min_psnr.is_some()) {
            self.warnings.push("--max-distance and --min-psnr have no effect without --verify".to_owned());
        }
        if has_extension(output, "h") && (options.checks.verify || options.size_budget.is_some()) {
            return Err("--size-budget and --verify work on glTF, and not on a header".to_owned());
        }
        if no_quantize && self.asks_precision {
            self.warnings.push("precision flags have no effect with -noq".to_owned());
        }
        let SimplifyOptions { target, error, permissive, update, at_any_cost, lock_borders, .. } = options.simplify;
        let has_levels = !options.simplify.levels.is_empty();
        let has_files = options.simplify.level_files;
        if has_files && (!has_levels || is_standard_stream(output)) {
            return Err("--lod-files needs --lods, and an output file".to_owned());
        }
        let simplifies = target.is_some() || has_levels || options.mesh.rules.iter().any(MeshRule::has_ratio);
        let MeshOptions { crease_angle, tangents, rules, strips, .. } = &options.mesh;
        let reshapes = simplifies || options.simplify.remesh.is_some() || *strips;
        if options.keep.data && (reshapes || crease_angle.is_some() || *tangents || !rules.is_empty()) {
            return Err("--keep-data and --preset lossless would undo the earlier flags that change meshes".to_owned());
        }
        let has_cluster_lod = options.meshlets.as_ref().is_some_and(|meshlets| meshlets.cluster_lod);
        if !simplifies && (error.is_some() || permissive || update || at_any_cost) {
            self.warnings.push(format!("-se, -sp, -sv and -sa have no effect without {SIMPLIFYING_FLAGS}"));
        }
        if !simplifies && !has_cluster_lod && lock_borders {
            self.warnings.push(format!("-slb has no effect without --cluster-lod, {SIMPLIFYING_FLAGS}"));
        }
        if at_any_cost && target == Some(Target::Error) && !has_levels {
            self.warnings.push("-sa has no effect with --simplify-to-error, which has no ratio to reach".to_owned());
        }
        if options.meshlets.as_ref().is_some_and(|all| all.cone_weight.is_some() && all.kind != MeshletKind::Raster) {
            self.warnings.push("--cone-weight has an effect only with --meshlets=raster".to_owned());
        }
        Ok(ModelSettings { options, thresholds: self.thresholds, warnings: self.warnings })
    }
}

/// The warnings for `--effort` and `--basis-encoder`, where nothing is left for them to change.
fn idle_encoder_flags(options: &Options, is_header: bool) -> impl Iterator<Item = &'static str> {
    let textures = &options.textures;
    // Without a format, a KTX2 that changes stays one.
    let may_be_ktx2 = |class: TextureSettings| class.codec.map_or(class != TextureSettings::default(), Codec::is_ktx2);
    let is_asked = [textures.color, textures.normal, textures.attrib].into_iter().any(may_be_ktx2);
    let may_write_ktx2 = !is_header && (is_asked || !textures.rules.is_empty());
    let is_reference = textures.basis_encoder == BasisEncoder::Reference;
    let is_for_geometry = options.effort == Effort::Max && (is_reference || !may_write_ktx2);
    let has_budget = options.size_budget.is_some();
    let warnings = [
        (
            is_for_geometry && (options.compression.level == Level::Off || is_header),
            "this output is not compressed, so --effort has no effect",
        ),
        (
            is_for_geometry && has_budget,
            "--size-budget counts bytes before brotli, so --effort has no effect on geometry",
        ),
        (is_reference && !may_write_ktx2 && !has_budget, "no KTX2 is written, so --basis-encoder has no effect"),
    ];
    warnings.into_iter().filter_map(|(holds, warning)| holds.then_some(warning))
}
