//! The rows for simplification.

use gltfpack_core::remesh::RESOLUTIONS;

use super::Takes::Required;
use super::{Builder, Json, Rows, Value, float, option, switch, texts, toggle};
use crate::options::Target;

const MAX_LEVELS: usize = 16;

pub(super) const SIMPLIFICATION: Rows = &[
    option(
        "si",
        "simplify",
        Required("R"),
        "Keep this ratio of the triangles, points and splats, 0 to 1",
        |to, value| set_target(to, Target::Ratio(parse_ratio(value)?)),
        |from| match from.simplify.target {
            Some(Target::Ratio(ratio)) => float(Some(ratio)),
            _ => Json::Null,
        },
    )
    .overrides(&["triangle-budget"])
    .common(),
    option(
        "",
        "triangle-budget",
        Required("N"),
        "Simplify until the scene draws at most N triangles",
        |to, value| {
            let budget = value.parsed().ok().filter(|&budget: &u64| budget > 0);
            set_target(to, Target::Budget(budget.ok_or("expected a whole number from 1 up")?))
        },
        |from| match from.simplify.target {
            Some(Target::Budget(triangles)) => triangles.into(),
            _ => Json::Null,
        },
    )
    .overrides(&["simplify"]),
    switch(
        "",
        "simplify-to-error",
        "Simplify as far as -se allows, which then defaults to 0.0001",
        |to| to.editing().simplify.target = Some(Target::Error),
        |from| from.simplify.target == Some(Target::Error),
    ),
    option(
        "",
        "lods",
        Required("R,R,..."),
        "Add levels of detail with these ratios, as MSFT_lod",
        |to, value| parse_levels(value).map(|ratios| to.editing().simplify.levels = ratios),
        |from| from.simplify.levels.iter().map(|ratio| float(Some(ratio))).collect(),
    ),
    toggle("", "lod-files", "Write each level to its own file, such as scene.lod1.glb", |all| {
        &mut all.simplify.level_files
    }),
    option(
        "se",
        "simplify-error",
        Required("E"),
        "Limit the error, 0 to 1 (default: 0.01 to 0.02; --lods: 0.1)",
        |to, value| value.up_to(1.0).map(|error| to.options.simplify.error = Some(error)),
        |from| float(from.simplify.error),
    ),
    toggle("sv", "simplify-update", "Move the remaining vertices to where they fit best", |all| {
        &mut all.simplify.update
    }),
    toggle("sp", "simplify-permissive", "Collapse across normal and colour seams, for faceted models", |all| {
        &mut all.simplify.permissive
    }),
    toggle("sa", "simplify-aggressively", "Reach the ratio whatever the error", |all| &mut all.simplify.at_any_cost),
    toggle("slb", "simplify-lock-borders", "Keep the vertices of open borders", |all| &mut all.simplify.lock_borders),
    option(
        "",
        "remesh",
        Required("N"),
        "Remesh with vertex colours, at 4 to 256 voxels across each scene",
        |to, value| value.clamped(RESOLUTIONS).map(|voxels| to.editing().simplify.remesh = Some(voxels)),
        |from| from.simplify.remesh.into(),
    ),
    switch(
        "",
        "remove-hidden",
        "Remove triangles that cannot be seen from outside",
        |to| to.editing().simplify.remove_hidden = true,
        |from| from.simplify.remove_hidden,
    ),
    option(
        "",
        "splat-degree",
        Required("N"),
        "Keep the harmonics of Gaussian splats up to this degree, 0 to 3",
        |to, value| {
            value
                .one_of(&[("0", 0), ("1", 1), ("2", 2), ("3", 3)])
                .map(|degree| to.editing().simplify.splat_degree = Some(degree))
        },
        |from| from.simplify.splat_degree.into(),
    ),
    option(
        "",
        "mesh-rule",
        Required("GLOB=SETTINGS"),
        "Override by mesh or node name: 'face=keep', 'tree*=ratio=0.1,error=0.05,bits=10'",
        |to, value| value.parsed().map(|rule| to.editing().mesh.rules.push(rule)),
        |from| texts(&from.mesh.rules),
    )
    .repeats(),
];

fn set_target(to: &mut Builder, target: Target) -> Result<(), String> {
    match (to.editing().simplify.target.replace(target), target) {
        (Some(Target::Ratio(_)), Target::Budget(_)) | (Some(Target::Budget(_)), Target::Ratio(_)) => {
            Err("give -si or --triangle-budget, not both".to_owned())
        }
        _ => Ok(()),
    }
}

/// Parses a ratio. A number above 1 is probably a percentage, and clamping it would simplify nothing.
fn parse_ratio(value: &Value) -> Result<f32, String> {
    value.within(0.0..=1.0).map_err(|problem| match value.text.to_string_lossy().trim_end_matches('%').parse::<f32>() {
        Ok(percent @ 0.0..=100.0) => format!("{problem}; for {percent}%, use {}", percent / 100.0),
        _ => problem,
    })
}

fn parse_levels(value: &Value) -> Result<Vec<f32>, String> {
    let ratios: Option<Vec<f32>> =
        value.text.to_string_lossy().split(',').map(|ratio| ratio.trim().parse().ok()).collect();
    let are_valid = |ratios: &Vec<f32>| {
        ratios.len() <= MAX_LEVELS && [&[1.0], &ratios[..], &[0.0]].concat().is_sorted_by(|a, b| a > b)
    };
    let expected = || format!("expected up to {MAX_LEVELS} decreasing ratios between 1 and 0, such as 0.5,0.25,0.1");
    ratios.filter(are_valid).ok_or_else(expected)
}
