//! Flags as they were typed, and what they come to.

use std::path::{Path, PathBuf};

use gltfpack_pipeline::{
    Copies, Level, MeshOptions, MeshRule, MeshletKind, Meshopt, Options, Quantization, SimplifyOptions, Target,
};

const SIMPLIFYING_FLAGS: &str = "-si, --simplify-to-error, --triangle-budget or --lods";

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub(crate) enum Request {
    Help,
    Version,
    Run(Box<Run>),
}

pub(crate) struct Run {
    pub(crate) input: PathBuf,
    pub(crate) output: PathBuf,
    pub(crate) report: Option<PathBuf>,
    pub(crate) options: Options,
    /// Zero is one for each core.
    pub(crate) threads: usize,
    pub(crate) verbosity: Verbosity,
    /// About the flags themselves.
    pub(crate) warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
    Streams,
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
    pub(super) input: Option<PathBuf>,
    pub(super) output: Option<PathBuf>,
    pub(super) report: Option<PathBuf>,
    /// But for the two choices below, whose defaults depend on each other and on the output.
    pub(super) options: Options,
    pub(super) level: Option<Level>,
    pub(super) floats: Floats,
    /// A flag has set a precision.
    asks_precision: bool,
    pub(super) threads: usize,
    pub(super) verbosity: Verbosity,
    pub(super) wants_help: bool,
    pub(super) wants_version: bool,
    pub(super) warnings: Vec<String>,
}

impl Settings {
    /// As in gltfpack, `-c` after `-cc` takes nothing back.
    pub(super) fn compress(&mut self, level: Level) {
        self.level = self.level.max(Some(level));
    }

    pub(super) fn compress_with(&mut self, extension: Meshopt, level: Level) {
        self.options.compression.extension = extension;
        self.compress(level);
    }

    pub(super) fn apply_preset(&mut self, flags: &str) -> Result<(), String> {
        let before = self.floats;
        super::apply(flags.split(' ').map(Into::into), self)?;
        if self.floats != before {
            (self.floats, self.asks_precision) = (Floats::Preset, false);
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

    pub(super) fn resolve(mut self) -> Result<Request, String> {
        let (input, output) = match (self.input, self.output) {
            _ if self.wants_help => return Ok(Request::Help),
            _ if self.wants_version => return Ok(Request::Version),
            (None, None) if self.verbosity == Verbosity::Verbose => return Ok(Request::Version),
            (Some(input), Some(output)) => (input, output),
            (None, None) => return Err("name the files with -i INPUT -o OUTPUT; -h lists all flags".to_owned()),
            (None, _) => return Err("name the model to read with -i".to_owned()),
            (_, None) => return Err("name the file to write with -o".to_owned()),
        };
        let has_extension = |wanted: &str| output.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
        if is_standard_stream(&output) {
            if self.options.compression.fallback || self.report.as_deref().is_some_and(is_standard_stream) {
                return Err("with -o - the GLB is all that can be written; -cf and -r - need an output file".to_owned());
            }
        } else if !["glb", "gltf", "vrm", "h"].into_iter().any(has_extension) {
            return Err(format!("-o {}: the name must end in .glb, .gltf, .vrm or .h", output.display()));
        }
        // VRM importers are not known to read quantized or compressed data.
        let (is_vrm, no_quantize) = (has_extension("vrm"), self.floats != Floats::Nobody);
        let asks_packing = self.asks_precision || self.level > Some(Level::Off);
        let mut options = self.options;
        options.quantization.enabled = !no_quantize && (!is_vrm || asks_packing);
        options.compression.level = self.level.unwrap_or(if no_quantize || is_vrm { Level::Off } else { Level::Basic });
        // The library notes the other flags, but cannot tell -c from its defaults.
        if has_extension("h") && self.level == Some(Level::Basic) {
            self.warnings.push("a header is not compressed, so -c, -ce and -cf have no effect".to_owned());
        }
        options.textures.describe = self.report.is_some() || self.verbosity >= Verbosity::Verbose;
        if no_quantize && self.asks_precision {
            self.warnings.push("precision flags have no effect with -noq".to_owned());
        }
        let SimplifyOptions { target, error, permissive, update, at_any_cost, lock_borders, .. } = options.simplify;
        let (has_levels, has_files) = (!options.simplify.levels.is_empty(), options.simplify.level_files);
        if has_files && (!has_levels || is_standard_stream(&output)) {
            return Err("--lod-files needs --lods, and an output file".to_owned());
        }
        let simplifies = target.is_some() || has_levels || options.mesh.rules.iter().any(MeshRule::has_ratio);
        let MeshOptions { crease_angle, tangents, rules, .. } = &options.mesh;
        if options.keep.data && (simplifies || crease_angle.is_some() || *tangents || !rules.is_empty()) {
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
        let Self { report, threads, verbosity, warnings, .. } = self;
        Ok(Request::Run(Box::new(Run { input, output, report, options, threads, verbosity, warnings })))
    }
}
