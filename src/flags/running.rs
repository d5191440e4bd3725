//! The rows of the flag table for files, folders, checks and the machine.

use gltfpack_pipeline::{InputLimits, OutputFormat};

use super::flag::Command::{self, Compare, Inspect, Pack};
use super::flag::Reach::{Batch, Run, Typed};
use super::flag::Takes::Value;
use super::flag::{Flag, option, switch};
use crate::arguments::Verbosity;

const ALL: &[Command] = &[Pack, Inspect, Compare];

pub(super) const FILES: &[Flag] = &[
    option(
        "i",
        "input",
        Value("PATH"),
        "a .gltf, .glb, .vrm or .obj, a folder, or several; - is standard input",
        |to, value| value.path().map(|path| to.run.inputs.push(path)),
    )
    .of(Run)
    .serving(ALL)
    .repeating(),
    option(
        "o",
        "output",
        Value("PATH"),
        "a .glb, .gltf, .vrm, .h for TGX, or a folder; - is a GLB on standard output",
        |to, value| {
            let earlier = std::mem::replace(&mut to.run.output, value.path()?);
            if earlier.as_os_str().is_empty() { Ok(()) } else { Err("only one output can be given".to_owned()) }
        },
    )
    .of(Run),
    option("r", "report", Value("FILE"), "write a JSON report; - is standard output", |to, value| {
        value.path().map(|path| to.run.reports.report = Some(path))
    })
    .of(Run),
    option("", "summary", Value("FILE"), "write a Markdown table, for a pull request", |to, value| {
        value.path().map(|path| to.run.reports.summary = Some(path))
    })
    .of(Run),
    option("", "html", Value("FILE"), "write one page with a table, a chart and pictures", |to, value| {
        value.path().map(|path| to.run.reports.html = Some(path))
    })
    .of(Run)
    .serving(&[Pack, Compare]),
    option("", "depfile", Value("FILE"), "write the files that were read, for Ninja and Make", |to, value| {
        value.path().map(|path| to.run.reports.depfile = Some(path))
    })
    .of(Run),
    switch("", "json", "inspect and compare: print JSON", |to| to.run.json = true)
        .of(Typed)
        .serving(&[Inspect, Compare]),
    option("", "preset", Value("NAME"), "the flags of a preset below; later flags override them", |to, value| {
        to.apply_as_defaults(&super::preset_flags(value.text)?)
    }),
    option(
        "",
        "config",
        Value("FILE"),
        "take defaults and rules from there (default: ./gltfpack.toml)",
        |to, value| value.path().map(|path| (to.run.config, to.skips_config) = (Some(path), false)),
    )
    .of(Typed),
    switch("", "no-config", "read no config file", |to| to.skips_config = true).of(Typed),
];

pub(super) const BATCH: &[Flag] = &[
    option("", "include", Value("GLOB"), "take only the files that match; can be repeated", |to, value| {
        value.parsed().map(|glob| to.run.filter.include.push(glob))
    })
    .of(Batch)
    .serving(&[Pack, Inspect])
    .repeating(),
    option("", "exclude", Value("GLOB"), "leave out the files and folders that match; can be repeated", |to, value| {
        value.parsed().map(|glob| to.run.filter.exclude.push(glob))
    })
    .of(Batch)
    .serving(&[Pack, Inspect])
    .repeating(),
    option("", "format", Value("glb|gltf|vrm|h"), "of the outputs (default: glb, and vrm for a VRM)", |to, value| {
        value
            .one_of(&OutputFormat::ALL.map(|format| (format.file_extension(), format)))
            .map(|ending| to.run.format = Some(ending))
    })
    .of(Batch),
    option("", "shard", Value("K/N"), "do part K of N; a file stays in its part as others come and go", |to, value| {
        value.parsed().map(|shard| to.run.shard = Some(shard))
    })
    .of(Batch),
    switch("", "prune", "remove earlier outputs whose source is gone", |to| to.run.prune = true).of(Batch),
    switch("", "fail-fast", "start no more files once one has failed", |to| to.run.fail_fast = true).of(Batch),
];

pub(super) const CHECKS: &[Flag] = &[
    option(
        "",
        "fail-above",
        Value("LIMITS"),
        "such as size=2MB,brotli=1MB,triangles=100k,draw-calls=50,gpu-memory=64MB",
        |to, value| to.thresholds.add(&value.parsed::<String>()?),
    )
    .serving(&[Pack, Inspect])
    .repeating(),
    option(
        "",
        "size-budget",
        Value("SIZE"),
        "lower textures, precision and triangles until each output fits",
        |to, value| value.size().map(|bytes| to.options.size_budget = Some(bytes)),
    ),
    switch("", "verify", "compare each output with its source before it is written", |to| {
        to.options.checks.verify = true
    }),
    switch("", "no-verify", "take that back, as of a config file", |to| to.options.checks.verify = false),
    option(
        "",
        "max-distance",
        Value("D"),
        "for --verify and compare, as a share of the diagonal (default: 0.001)",
        |to, value| {
            value.at_least(0.0).and_then(|_| value.parsed()).map(|share| to.options.checks.max_distance = Some(share))
        },
    )
    .serving(&[Pack, Compare]),
    option("", "min-psnr", Value("DB"), "for --verify and compare, of the pictures (default: 30)", |to, value| {
        value.within(0.0..=100.0).map(|least| to.options.checks.min_psnr = Some(least.into()))
    })
    .serving(&[Pack, Compare]),
    switch("", "strict", "inspect: fail on any fault; compare: on a lost name or extension", |to| to.run.strict = true)
        .of(Typed)
        .serving(&[Inspect, Compare]),
];

pub(super) const STRANGERS: &[Flag] = &[
    option("", "root", Value("DIR"), "models may read only there (default: the input's folder)", |to, value| {
        value.path().map(|path| to.options.reading.root = Some(path))
    })
    .of(Run)
    .serving(ALL),
    option("", "max-growth", Value("SIZE"), "the most that decoding, or -mm, may add (default: 2GiB)", |to, value| {
        value.bytes().map(|bytes| to.options.reading.limits.max_growth = bytes)
    })
    .serving(ALL),
    option("", "max-objects", Value("N"), "the most objects in the JSON (default: 10000000)", |to, value| {
        let count = value.parsed().map_err(|_| "expected a whole number from 0 up".to_owned());
        count.map(|count| to.options.reading.limits.max_objects = count)
    })
    .serving(ALL),
    option("", "max-depth", Value("N"), "the most levels in the JSON, up to 512 (default: 128)", |to, value| {
        value.clamped(1..=InputLimits::DEPTH_CEILING).map(|depth| to.options.reading.limits.max_depth = depth)
    })
    .serving(ALL),
    option("", "max-image-side", Value("N"), "in pixels, up to 65535 (default: 16384)", |to, value| {
        value.clamped(1..=u16::MAX.into()).map(|side| to.options.reading.limits.max_image_side = side)
    })
    .serving(ALL),
    option("", "max-face-corners", Value("N"), "of one face of an OBJ (default: 10000)", |to, value| {
        value.clamped(3..=1 << 24).map(|corners| to.options.reading.limits.max_face_corners = corners)
    })
    .serving(ALL),
];

pub(super) const RUNNING: &[Flag] = &[
    option("", "threads", Value("N"), "how many to use (default: 0, one for each core)", |to, value| {
        value.clamped(0..=1024).map(|threads| to.run.resources.threads = threads as usize)
    })
    .of(Run)
    .serving(ALL),
    option("tj", "texture-threads", Value("N"), "how many encode images (default: --threads)", |to, value| {
        value
            .clamped(0..=1024)
            .map(|threads| to.run.resources.texture_threads = (threads > 0).then_some(threads as usize))
    })
    .of(Run),
    option(
        "",
        "memory-limit",
        Value("SIZE"),
        "for images, comparisons and models at a time (default: half the memory)",
        |to, value| value.bytes().map(|bytes| to.run.resources.memory_limit = Some(bytes)),
    )
    .of(Run)
    .serving(&[Pack, Compare]),
    option(
        "",
        "cache-dir",
        Value("DIR"),
        "keep results there (default: for folders, in the user's cache)",
        |to, value| {
            value.path().map(|path| (to.run.resources.cache_folder, to.run.resources.no_cache) = (Some(path), false))
        },
    )
    .of(Run),
    option("", "cache-limit", Value("SIZE"), "the most that the cache holds (default: 4GB)", |to, value| {
        value.bytes().map(|bytes| to.run.resources.cache_limit = Some(bytes))
    })
    .of(Run),
    switch("", "no-cache", "neither read nor write a cache", |to| to.run.resources.no_cache = true).of(Run),
    switch("q", "quiet", "print only warnings and errors", |to| to.run.verbosity = Verbosity::Quiet)
        .of(Run)
        .serving(ALL),
    switch("v", "verbose", "print more; alone, print the version", |to| to.run.verbosity = Verbosity::Verbose)
        .of(Run)
        .serving(ALL),
    switch("vv", "very-verbose", "also print the size of each kind of stream", |to| {
        to.run.verbosity = Verbosity::Streams
    })
    .of(Run),
    switch("", "version", "print the version", |to| to.wants_version = true).of(Typed).serving(ALL),
    switch("h", "help", "print this help", |to| to.wants_help = true).of(Typed).serving(ALL),
];
