//! Builds the `clap::Command` from the table of flags, and reads its matches.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, value_parser};
use gltfpack_pipeline::flags::{Command, Flag, Given, Takes};
use gltfpack_pipeline::{Preset, Viewer};

use super::table;

/// The id of the argument of `completions`.
pub(super) const SHELL: &str = "SHELL";
pub(super) const SHELLS: [&str; 4] = ["bash", "zsh", "fish", "powershell"];
/// The id of the models that `inspect` and `compare` take without `-i`.
const PATHS: &str = "PATH";

const NAME: &str = env!("CARGO_PKG_NAME");
const USAGE: &str = "gltfpack-rs -i INPUT -o OUTPUT [OPTIONS]\n       gltfpack-rs -i PATH... -o FOLDER/ [OPTIONS]";
const EXAMPLES: &str = "\
Examples:
  gltfpack-rs -i scene.gltf -o scene.glb -cc -tw    A small download
  gltfpack-rs -i scene.glb -o light.glb -si 0.5     Half the triangles
  gltfpack-rs -i assets -o dist/ --preset web       A whole folder, for a web page
  gltfpack-rs inspect scene.glb                     Find the flags that help a model";
const EXIT_STATUS: &str =
    "The exit status is 0 for success, 1 if an input, an output or a check failed, and 2 for wrong usage.";

/// How many flags the help of the main command lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Help {
    /// `-h` lists the common flags, and fits on one screen.
    Short,
    /// `--help` lists all flags by topic.
    Full,
}

/// Returns the whole program with its subcommands.
pub(super) fn program(help: Help) -> clap::Command {
    let models = Arg::new(PATHS).action(ArgAction::Append).value_parser(value_parser!(OsString));
    let inspect = subcommand("inspect", Command::Inspect)
        .about("Show what a model costs, which flags would help, and its faults")
        .override_usage("gltfpack-rs inspect PATH... [OPTIONS]")
        .arg(models.clone().help("The models, or folders of them"));
    let compare = subcommand("compare", Command::Compare)
        .about("Measure how far two models are apart")
        .override_usage("gltfpack-rs compare BEFORE AFTER [OPTIONS]")
        .arg(models.help("The two models"));
    let completions = clap::Command::new("completions")
        .about("Print the completions for a shell")
        .arg(Arg::new(SHELL).required(true).value_parser(SHELLS));
    let manual = clap::Command::new("manual").about("Print the manual page");
    // The setting that disables clap's own help flag is inherited.
    let help_flag = Arg::new("help").short('h').long("help").action(ArgAction::HelpShort).help("Print the help");

    main_command(help, |flag| flag.commands.contains(&Command::Pack))
        .subcommands([inspect, compare, completions.arg(help_flag.clone()), manual.arg(help_flag)])
        .args_conflicts_with_subcommands(true)
        .disable_help_subcommand(true)
}

/// Returns the main command with the flags that pass `filter`, and no subcommands.
pub(super) fn main_command(help: Help, filter: impl Fn(&Flag) -> bool) -> clap::Command {
    let arguments = table::by_topic().filter(|(_, flag)| filter(flag)).map(|(topic, flag)| match help {
        Help::Short => argument(flag).hide_short_help(!flag.is_common),
        Help::Full => argument(flag).help_heading(topic),
    });
    let after_help = match help {
        Help::Short => format!("C limits a flag to color, normal or attrib textures, as in -tu normal.\n\n{EXAMPLES}"),
        Help::Full => format!("{}\n\n{}\n\n{EXAMPLES}\n\n{EXIT_STATUS}", presets(), viewers()),
    };
    base(NAME)
        .about("Optimize a glTF model: the same scene in fewer bytes")
        .bin_name(NAME)
        .no_binary_name(true)
        .override_usage(USAGE)
        .args(arguments)
        .after_help(after_help)
}

fn subcommand(name: &'static str, command: Command) -> clap::Command {
    let flags = table::flags().filter(|flag| flag.commands.contains(&command));
    base(name).display_name(NAME).args(flags.map(|flag| argument(flag).hide(flag.long == table::INPUT)))
}

/// Returns a command whose `--help` and `--version` come from the table, and whose help has one line for each flag.
fn base(name: &'static str) -> clap::Command {
    clap::Command::new(name)
        .version(env!("CARGO_PKG_VERSION"))
        .disable_help_flag(true)
        .disable_version_flag(true)
        .term_width(0)
}

fn presets() -> String {
    let line = |preset: Preset| format!("\n  {:10}{}: {}", preset.name(), preset.purpose(), preset.command_line());
    format!("Presets, which later flags override:{}", Preset::ALL.map(line).concat())
}

fn viewers() -> String {
    format!("Viewers for --for:\n  {}", Viewer::ALL.map(Viewer::name).join(", "))
}

fn argument(flag: &'static Flag) -> Arg {
    let argument = Arg::new(flag.long).long(flag.long).short(flag.short.parse::<char>().ok()).help(flag.help);
    // Every use of a flag gets a value, since clap records the positions of values only.
    let with_values = |argument: Arg| argument.action(ArgAction::Append).value_parser(value_parser!(OsString));
    match (flag.long, flag.takes) {
        ("help", _) => argument.action(ArgAction::HelpShort),
        ("version", _) => argument.action(ArgAction::Version),
        (_, Takes::Required(name)) if flag.repeats && flag.takes_path() => {
            with_values(argument).value_name(name).num_args(1..)
        }
        (_, Takes::Nothing) => with_values(argument).num_args(0).default_missing_value(""),
        (_, Takes::Required(name)) => with_values(argument).value_name(name),
        (_, Takes::Optional(name)) => with_values(argument).value_name(name).num_args(0..=1).default_missing_value(""),
        (_, Takes::Classes) => with_values(argument).value_name("C").num_args(0..=1).default_missing_value(""),
        (_, Takes::ClassesAndValue(name)) => with_values(argument).value_name(format!("[C] {name}")),
    }
}

/// Returns every use of a flag, in the order of the command line.
pub(super) fn flags_in_order(matches: &ArgMatches) -> Vec<Given> {
    let mut uses = Vec::new();
    for id in matches.ids().map(clap::Id::as_str) {
        let Some(flag) = table::find(if id == PATHS { table::INPUT } else { id }) else { continue };
        let positions = matches.indices_of(id).into_iter().flatten();
        let values = matches.get_raw(id).into_iter().flatten();
        uses.extend(positions.zip(values.map(|value| Given { flag, value: value.to_owned() })));
    }
    uses.sort_by_key(|(position, _)| *position);
    uses.into_iter().map(|(_, given)| given).collect()
}
