//! The manual page.

use gltfpack_pipeline::GENERATOR;

use super::parser::{self, Help};
use super::spellings;

const DESCRIPTION: &str = "\
gltfpack-rs welds, reorders, quantizes and simplifies meshes, builds meshlets, compresses textures, and writes glTF \
with EXT_meshopt_compression. If two flags contradict each other, the later one wins. Results go to standard output, \
and progress and warnings go to standard error.";
const FILES: &str = "\
./gltfpack.toml has defaults, and [[rule]] tables for the models that match a glob. Its keys are the long flags.

~/.cache/gltfpack-rs is the cache for batches. XDG_CACHE_HOME moves it.

FOLDER/.gltfpack-rs.json records which outputs came from which sources, for --prune.";

/// Returns one page for all commands, in roff. clap's section on subcommands would refer to a page for each.
pub(super) fn page() -> String {
    let mut program = parser::program(Help::Full);
    program.build();
    let mut usage = program.get_overridden_usage().map(ToString::to_string).unwrap_or_default();
    let mut description = DESCRIPTION.to_owned();
    for subcommand in program.get_subcommands_mut() {
        usage += &subcommand.render_usage().to_string().replace("Usage: ", "\n");
        description += &format!("\n\n{}: {}.", subcommand.get_name(), subcommand.get_about().unwrap_or_default());
    }
    let command = parser::main_command(Help::Full, |_| true)
        .override_usage(usage)
        .long_about(format!("{description}\n\n{FILES}"));
    let mut page = Vec::new();
    let manual = clap_mangen::Man::new(command).title("GLTFPACK-RS").source(GENERATOR);
    manual.render(&mut page).expect("writing to memory cannot fail");
    spellings::add_to_manual(String::from_utf8_lossy(&page).into_owned())
}
