//! Says where a file loads, for the summary and for `inspect`.

use gltfpack_pipeline::{Compatibility, Viewer};

/// A viewer has to be given a decoder for each of these extensions.
const DECODERS: [(&str, &str); 6] = [
    ("KHR_draco_mesh_compression", "a Draco decoder"),
    ("EXT_meshopt_compression", "a meshopt decoder"),
    ("KHR_meshopt_compression", "a recent meshopt decoder"),
    ("KHR_texture_basisu", "a KTX2 transcoder"),
    ("EXT_texture_webp", "a WebP decoder"),
    ("EXT_texture_avif", "an AVIF decoder"),
];

/// Returns the rows about a file with these required extensions. A row that would name no viewer is left out.
pub(crate) fn rows(required: &[String], viewers: &[Compatibility]) -> Vec<(&'static str, String)> {
    let title = |entry: &Compatibility| {
        Viewer::ALL.into_iter().find(|viewer| viewer.name() == entry.viewer).map_or("", Viewer::title)
    };
    let (loading, refusing): (Vec<_>, Vec<_>) = viewers.iter().partition(|entry| entry.lacks.is_empty());
    let (ready, with_setup): (Vec<_>, Vec<_>) = loading.into_iter().partition(|entry| entry.setup.is_empty());
    let list = |entries: &[&Compatibility], describe: &dyn Fn(&Compatibility) -> String, separator: &str| {
        Vec::from_iter(entries.iter().map(|entry| describe(entry))).join(separator)
    };
    let titles = |entries| list(entries, &|entry| title(entry).to_owned(), ", ");
    let advice = format!(
        "; for those, add --for {} and drop any compression flag",
        list(&refusing, &|entry| entry.viewer.clone(), ",")
    );
    let rows = [
        ("viewer needs", describe_required_extensions(required)),
        ("loads in", titles(&ready)),
        ("with set-up", list(&with_setup, &|entry| format!("{} ({})", title(entry), entry.setup.join(", ")), ", ")),
        ("not in", if refusing.is_empty() { String::new() } else { titles(&refusing) + &advice }),
    ];
    rows.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

fn describe_required_extensions(required: &[String]) -> String {
    let describe = |extension: &String| match DECODERS.iter().find(|(name, _)| name == extension) {
        Some((_, decoder)) => format!("{extension} ({decoder})"),
        None => extension.clone(),
    };
    if required.is_empty() {
        "nothing beyond glTF 2.0".to_owned()
    } else {
        required.iter().map(describe).collect::<Vec<_>>().join(", ")
    }
}
