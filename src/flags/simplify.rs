//! The rows of the flag table for simplification.

use gltfpack_core::remesh::RESOLUTIONS;
use gltfpack_pipeline::Target;

use super::Settings;
use super::flag::Takes::Value;
use super::flag::{Flag, option, switch};

pub(super) const SIMPLIFICATION: &[Flag] = &[
    option("si", "simplify", Value("R"), "keep this share of each mesh's triangles and points, 0 to 1", |to, value| {
        value.up_to(1.0).and_then(|ratio| set_target(to, Target::Ratio(ratio)))
    }),
    option("", "triangle-budget", Value("N"), "draw at most N triangles, with one error for the scene", |to, value| {
        let budget = value.parsed().ok().filter(|&budget: &u64| budget > 0);
        set_target(to, Target::Budget(budget.ok_or("expected a whole number from 1 up")?))
    }),
    switch("", "simplify-to-error", "drop all triangles that the error allows (default for -se: 0.0001)", |to| {
        to.editing().simplify.target = Some(Target::Error)
    }),
    option("", "lods", Value("R,R,..."), "add levels of detail with these shares, as MSFT_lod", |to, value| {
        value.falling_shares().map(|shares| to.editing().simplify.levels = shares)
    }),
    switch("", "lod-files", "write each level to a file of its own: scene.lod1.glb and so on", |to| {
        to.options.simplify.level_files = true
    }),
    option(
        "se",
        "simplify-error",
        Value("E"),
        "the greatest error, 0 to 1 (default: 0.01 to 0.02; --lods: 0.1)",
        |to, value| value.up_to(1.0).map(|error| to.options.simplify.error = Some(error)),
    ),
    switch("sv", "simplify-update", "move the vertices that remain to where they fit best", |to| {
        to.options.simplify.update = true
    }),
    switch("sp", "simplify-permissive", "cross the seams of normals and colours, for faceted models", |to| {
        to.options.simplify.permissive = true
    }),
    switch("sa", "simplify-aggressively", "reach the ratio at any cost", |to| to.options.simplify.at_any_cost = true),
    switch("slb", "simplify-lock-borders", "keep the vertices of open borders", |to| {
        to.options.simplify.lock_borders = true
    }),
    option(
        "",
        "remesh",
        Value("N"),
        "closed shells with vertex colours, N voxels across the scene (4 to 256)",
        |to, value| value.clamped(RESOLUTIONS).map(|voxels| to.editing().simplify.remesh = Some(voxels)),
    ),
    option(
        "",
        "mesh-rule",
        Value("GLOB=SETTINGS"),
        "for a mesh or node by name: 'face=keep', 'tree*=ratio=0.1,error=0.05,bits=10'",
        |to, value| value.parsed().map(|rule| to.editing().mesh.rules.push(rule)),
    )
    .repeating(),
];

fn set_target(to: &mut Settings, target: Target) -> Result<(), String> {
    match (to.editing().simplify.target.replace(target), target) {
        (Some(Target::Ratio(_)), Target::Budget(_)) | (Some(Target::Budget(_)), Target::Ratio(_)) => {
            Err("give -si or --triangle-budget, not both".to_owned())
        }
        _ => Ok(()),
    }
}
