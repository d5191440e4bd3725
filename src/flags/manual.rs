//! The manual page, in the `man` macros of roff.

use gltfpack_pipeline::GENERATOR;

use super::help::{EXIT_STATUS, PURPOSE, USAGE, synopsis};
use super::table::{PRESETS, TOPICS};

const DESCRIPTION: &str = "It welds, reorders, quantizes and simplifies meshes, builds meshlets, compresses textures, and \
    writes glTF with EXT_meshopt_compression. Where two flags contradict each other, the later one wins. Results go to \
    standard output, and progress and warnings to standard error.";
const FILES: [(&str, &str); 3] = [
    ("./gltfpack.toml", "Defaults, and [[rule]] tables with a match glob. The keys are the long flags."),
    ("~/.cache/gltfpack-rs", "The cache of runs over folders. XDG_CACHE_HOME moves it."),
    ("FOLDER/.gltfpack-rs.json", "Which outputs came from which sources, for --prune."),
];

pub(super) fn page() -> Vec<String> {
    let heading = |title: &str| [format!(".SH {title}")];
    let mut lines = vec![format!(".TH GLTFPACK-RS 1 \"\" \"{GENERATOR}\"")];
    lines.extend(heading("NAME").into_iter().chain([text(&format!("gltfpack-rs - {PURPOSE}"))]));
    lines.extend(heading("SYNOPSIS"));
    lines.extend(USAGE.iter().flat_map(|(usage, purpose)| item(&format!("gltfpack-rs {usage}"), purpose)));
    lines.extend(heading("DESCRIPTION").into_iter().chain([text(DESCRIPTION)]).chain(heading("OPTIONS")));
    for (topic, flags) in TOPICS {
        lines.push(format!(".SS \"{topic}\""));
        lines.extend(flags.iter().flat_map(|flag| item(synopsis(flag).trim_start(), flag.help)));
    }
    lines.extend(heading("PRESETS"));
    lines.extend(PRESETS.iter().flat_map(|(name, (purpose, flags))| item(name, &format!("{purpose}: {flags}"))));
    lines.extend(heading("FILES").into_iter().chain(FILES.iter().flat_map(|(file, purpose)| item(file, purpose))));
    lines.extend(heading("\"EXIT STATUS\"").into_iter().chain([text(EXIT_STATUS)]));
    lines
}

fn item(term: &str, meaning: &str) -> [String; 3] {
    [".TP".to_owned(), format!("\\fB{}\\fR", text(term)), text(meaning)]
}

/// The empty character in front keeps a leading dot or quote from being a request.
fn text(plain: &str) -> String {
    format!("\\&{}", plain.replace('\\', "\\e").replace('-', "\\-"))
}
