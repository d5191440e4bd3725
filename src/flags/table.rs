//! The flags for files, batches and resources, and the lookup of these together with the library's options.

use gltfpack_pipeline::flags::Command::{self, Compare, Inspect, Pack};
use gltfpack_pipeline::flags::Takes::{self, Required};
use gltfpack_pipeline::flags::{Flag, Row, Scope, TOPICS, Value};
use gltfpack_pipeline::{OutputFormat, Profile};

use crate::arguments::{Run, Thresholds, Verbosity};

pub(super) const INPUT: &str = "input";

/// What the flags of this table set.
#[derive(Default)]
pub(super) struct RunSettings {
    pub(super) run: Run,
    pub(super) thresholds: Thresholds,
    pub(super) skips_config: bool,
}

pub(super) enum Action {
    Switch(fn(&mut RunSettings)),
    Option(Setter),
}

type Setter = fn(&mut RunSettings, &mut Value) -> Result<(), String>;
type Rows = &'static [Row<Action>];

/// The help lists the first topic before those of the library, and the others after them.
static RUN_TOPICS: [(&str, Rows); 4] = [("Files", FILES), ("Checks", CHECKS), ("Batches", BATCH), ("Running", RUNNING)];

/// Returns every flag with its heading, in the order of the help.
pub(super) fn by_topic() -> impl Iterator<Item = (&'static str, &'static Flag)> {
    fn flatten<A>(
        topics: &'static [(&'static str, &'static [Row<A>])],
    ) -> impl Iterator<Item = (&'static str, &'static Flag)> {
        topics.iter().flat_map(|&(topic, rows)| rows.iter().map(move |row| (topic, &row.flag)))
    }
    flatten(&RUN_TOPICS[..1]).chain(flatten(TOPICS)).chain(flatten(&RUN_TOPICS[1..]))
}

pub(super) fn flags() -> impl Iterator<Item = &'static Flag> {
    by_topic().map(|(_, flag)| flag)
}

pub(super) fn find(long: &str) -> Option<&'static Flag> {
    flags().find(|flag| flag.long == long)
}

/// Returns the action of a flag, unless the flag is one of the library's.
pub(super) fn action(flag: &Flag) -> Option<&'static Action> {
    RUN_TOPICS.iter().flat_map(|(_, rows)| *rows).find(|row| row.flag.long == flag.long).map(|row| &row.action)
}

const fn switch(short: &'static str, long: &'static str, help: &'static str, set: fn(&mut RunSettings)) -> Row<Action> {
    Row::new(short, long, Takes::Nothing, help, Action::Switch(set)).scope(Scope::Run)
}

const fn option(short: &'static str, long: &'static str, takes: Takes, help: &'static str, set: Setter) -> Row<Action> {
    Row::new(short, long, takes, help, Action::Option(set)).scope(Scope::Run)
}

const FILES: Rows = &[
    option(
        "i",
        INPUT,
        Required("PATH"),
        "Read glTF, VRM, FBX, OBJ, PLY, STL or SPZ, folders, or - for stdin",
        |to, value| value.path().map(|path| to.run.inputs.push(path)),
    )
    .commands(Command::ALL)
    .repeats()
    .overrides(&[INPUT])
    .common(),
    option(
        "o",
        "output",
        Required("PATH"),
        "Write a .glb, .gltf, .vrm or .h file, a folder, or - for stdout",
        |to, value| {
            let earlier = std::mem::replace(&mut to.run.output, value.path()?);
            if earlier.as_os_str().is_empty() { Ok(()) } else { Err("only one output can be given".to_owned()) }
        },
    )
    .overrides(&["output"])
    .common(),
    option("r", "report", Required("FILE"), "Write a JSON report; - is standard output", |to, value| {
        value.path().map(|path| to.run.reports.report = Some(path))
    }),
    option("", "summary", Required("FILE"), "Write a Markdown table, for a pull request", |to, value| {
        value.path().map(|path| to.run.reports.summary = Some(path))
    }),
    option("", "html", Required("FILE"), "Write an HTML report with pictures", |to, value| {
        value.path().map(|path| to.run.reports.html = Some(path))
    })
    .commands(&[Pack, Compare]),
    option("", "depfile", Required("FILE"), "List the files that were read, for Ninja and Make", |to, value| {
        value.path().map(|path| to.run.reports.depfile = Some(path))
    }),
    switch("", "json", "Print the results of inspect or compare as JSON", |to| to.run.json = true)
        .scope(Scope::CommandLine)
        .commands(&[Inspect, Compare]),
    option(
        "",
        "config",
        Required("FILE"),
        "Read defaults and rules from FILE (default: ./gltfpack.toml)",
        |to, value| {
            to.run.config = Some(value.path()?);
            to.skips_config = false;
            Ok(())
        },
    )
    .scope(Scope::CommandLine),
    switch("", "no-config", "Read no config file", |to| to.skips_config = true).scope(Scope::CommandLine),
];

const CHECKS: Rows = &[
    option(
        "",
        "fail-above",
        Required("LIMITS"),
        "Fail above any of size=2MB,brotli=1MB,triangles=100k,draw-calls=50,gpu-memory=64MB",
        |to, value| to.thresholds.add(&value.parsed::<String>()?),
    )
    .scope(Scope::Model)
    .commands(&[Pack, Inspect])
    .accumulates(),
    option(
        "",
        "profile",
        Required("NAME"),
        "Fail outside the Khronos limits of 3d-commerce, mobile, desktop, planner or banner",
        |to, value| {
            value
                .one_of(&Profile::ALL.map(|profile| (profile.name(), profile)))
                .map(|profile| to.run.profile = Some(profile))
        },
    )
    .choices(|| Profile::ALL.map(Profile::name).to_vec())
    .scope(Scope::CommandLine)
    .commands(&[Inspect]),
    switch("", "strict", "Fail on any fault (inspect), or on a lost name or extension (compare)", |to| {
        to.run.strict = true
    })
    .scope(Scope::CommandLine)
    .commands(&[Inspect, Compare]),
];

const BATCH: Rows = &[
    option("", "include", Required("GLOB"), "Take only the files that match; can be repeated", |to, value| {
        value.parsed().map(|glob| to.run.filter.include.push(glob))
    })
    .scope(Scope::Batch)
    .commands(&[Pack, Inspect])
    .repeats()
    .overrides(&["include"]),
    option("", "exclude", Required("GLOB"), "Skip the files and folders that match; can be repeated", |to, value| {
        value.parsed().map(|glob| to.run.filter.exclude.push(glob))
    })
    .scope(Scope::Batch)
    .commands(&[Pack, Inspect])
    .repeats(),
    option(
        "",
        "format",
        Required("glb|gltf|vrm|h"),
        "Choose the format of the outputs (default: glb, or vrm for a VRM)",
        |to, value| {
            let formats = OutputFormat::ALL.map(|format| (format.file_extension(), format));
            value.one_of(&formats).map(|format| to.run.format = Some(format))
        },
    )
    .scope(Scope::Batch),
    option("", "shard", Required("K/N"), "Convert part K of N; a file's path alone decides its part", |to, value| {
        value.parsed().map(|shard| to.run.shard = Some(shard))
    })
    .scope(Scope::Batch),
    switch("", "prune", "Remove earlier outputs whose sources are gone", |to| to.run.prune = true).scope(Scope::Batch),
    switch("", "fail-fast", "Start no more models after one has failed", |to| to.run.fail_fast = true)
        .scope(Scope::Batch),
];

const RUNNING: Rows = &[
    option("", "threads", Required("N"), "Use N threads (default: 0, which is one for each core)", |to, value| {
        value.clamped(0..=1024).map(|threads| to.run.resources.threads = threads as usize)
    })
    .commands(Command::ALL),
    option(
        "tj",
        "texture-threads",
        Required("N"),
        "Encode images on N threads (default: as --threads)",
        |to, value| {
            let threads = value.clamped(0..=1024)?;
            to.run.resources.texture_threads = (threads > 0).then_some(threads as usize);
            Ok(())
        },
    ),
    option(
        "",
        "memory-limit",
        Required("SIZE"),
        "Limit the memory for work in parallel (default: half of all memory)",
        |to, value| value.size_with_unit().map(|bytes| to.run.resources.memory_limit = Some(bytes)),
    )
    .commands(&[Pack, Compare]),
    option(
        "",
        "cache-dir",
        Required("DIR"),
        "Cache results in DIR (default: the user's cache, for batches only)",
        |to, value| {
            to.run.resources.cache_folder = Some(value.path()?);
            to.run.resources.no_cache = false;
            Ok(())
        },
    ),
    option("", "cache-limit", Required("SIZE"), "Limit the size of the cache (default: 4GB)", |to, value| {
        value.size_with_unit().map(|bytes| to.run.resources.cache_limit = Some(bytes))
    }),
    switch("", "no-cache", "Neither read nor write a cache", |to| to.run.resources.no_cache = true),
    switch("q", "quiet", "Print only warnings and errors", |to| to.run.verbosity = Verbosity::Quiet)
        .commands(Command::ALL),
    switch("v", "verbose", "Print details and every warning", |to| to.run.verbosity = Verbosity::Verbose)
        .commands(Command::ALL)
        .common(),
    switch("vv", "very-verbose", "Also print the size of each kind of data", |to| {
        to.run.verbosity = Verbosity::Streams
    }),
    // clap acts on these two while it parses.
    switch("", "version", "Print the version, as -v alone does", |_| {})
        .scope(Scope::CommandLine)
        .commands(Command::ALL),
    switch("h", "help", "Print the common flags with -h, or all with --help", |_| {})
        .scope(Scope::CommandLine)
        .commands(Command::ALL)
        .common(),
];
