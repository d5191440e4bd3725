//! Expands wildcards in the names of inputs, which the shells of Windows leave to the program.

use std::path::Path;

use gltfpack_pipeline::flags::Given;

/// Replaces each input that has `*` or `?`, and is not itself a file, by its matches. One without any stays as it is.
pub(super) fn expand(typed: Vec<Given>) -> Vec<Given> {
    let expand_one = |given: Given| {
        let is_input = given.flag.repeats && given.flag.takes_path();
        let pattern =
            given.value.to_str().filter(|text| is_input && text.contains(['*', '?']) && !Path::new(text).exists());
        let options = glob::MatchOptions {
            case_sensitive: !cfg!(windows),
            require_literal_separator: true,
            require_literal_leading_dot: true,
        };
        // Brackets are common in the names of folders, and are no wildcard on Windows.
        let paths = pattern
            .and_then(|pattern| glob::glob_with(&pattern.replace('[', "[[]"), options).ok())
            .into_iter()
            .flatten()
            .flatten();
        let matches = Vec::from_iter(paths.map(|path| Given { value: path.into(), ..given }));
        if matches.is_empty() { vec![given] } else { matches }
    };
    typed.into_iter().flat_map(expand_one).collect()
}
