//! A model as a C++ header with a `Mesh3Dv2`, for the TGX library on microcontrollers.
//!
//! The header holds one rigid mesh, so the document is first narrowed to what that can show. Only then is it simplified,
//! and no triangle is spent on a pose or a seam that the header would not have.

mod chains;
mod grid;
mod looks;
mod meshlets;
mod names;
mod options;
mod paint;
mod palette;
mod pose;
mod report;
mod still;
mod surfaces;
mod text;
mod tiling;

use std::fmt::Display;

use gltfpack_document::{Document, Error, Pin, Result, Warnings};

use super::{Export, Layout, ModelFiles};
use crate::passes::mesh::MeshOverrides;
use crate::passes::{mesh, pins, repair, scene, simplify};
use crate::{Context, Options, Progress, Report, Statistics, Target};
use crate::{HeaderReport, OutputFormat};
use grid::Grid;
use looks::Look;
use meshlets::Meshlet;
use paint::Paints;
use surfaces::Surface;

const MAX_MESHLETS: usize = u16::MAX as usize;
/// No header holds more, so no more are ever held in memory.
const MAX_TRIANGLES: usize = MAX_MESHLETS * meshlets::LIMITS.triangles;
/// How often a model is simplified anew to leave room in its budget for the triangles that the header adds.
const BUDGET_ATTEMPTS: usize = 8;

/// All that a header says.
struct Model {
    copyright: Option<String>,
    grid: Grid,
    meshlets: Vec<Meshlet>,
    paints: Paints,
    /// Some UVs leave the unit square, so TGX has to wrap them.
    tiles: bool,
}

/// Optimizes a source document for the TGX library, and serializes it as a C++ header.
///
/// A header has passes of its own, so this takes the place of both [`optimize`](crate::optimize) and
/// [`gltf`](super::gltf()).
///
/// # Errors
/// If the options ask for more than one mesh, or the model has no triangles or more than a TGX mesh holds.
pub fn tgx(
    mut document: Document,
    layout: &Layout,
    options: &Options,
    context: &Context,
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<Export> {
    progress.update("checking", 0.1);
    let options = options.resolve(OutputFormat::Tgx, &mut Warnings::default())?;
    let options = &options::granted(&options, report);
    pins::drop_unknown_extensions(&mut document, report);
    let overrides = MeshOverrides::settle(&mut document, options, report);
    still::narrow(&mut document, report);
    mesh::make_lists(&mut document, report);
    repair::empty_meshes(&mut document, report);
    still::keep_visible_triangles(&mut document, report);
    repair::vertices(&mut document, &crate::Keep::default(), report);
    pose::bake(&mut document);

    progress.update("textures", 0.15);
    let looks = looks::read(&mut document, &options.textures, context, report)?;
    // Looks are found by the index of their material.
    document.materials.iter_mut().for_each(|material| material.meta.pins |= Pin::IDENTITY);
    scene::prune(&mut document);
    still::drop_unread_attributes(&mut document, &looks);

    progress.update("simplifying", 0.4);
    mesh::generate_shading(&mut document, options, report);
    // A header is no glTF.
    report.warnings.remove(&[crate::report::INVALID_KEPT]);
    scene::restructure(&mut document, options)?;
    scene::prune(&mut document);
    mesh::snap_positions(&mut document, &options.mesh);
    let mut surfaces = within_budget(&document, &looks, options, &overrides, report)?;

    progress.update("meshlets", 0.7);
    let tiles = surfaces.iter().any(tiling::needs_wrapping);
    for surface in surfaces.iter_mut().filter(|_| tiles) {
        looks[surface.look].mapping.iter().for_each(|mapping| tiling::avoid_far_edges(surface, mapping));
    }
    let (paints, materials) = paint::assign(&mut surfaces, &looks, options.textures.palette, report)?;
    let grid = Grid::around(&surfaces)?;
    warn_of_collapse(&surfaces, &grid, report);
    let meshlets = meshlets::build(surfaces, &materials, &grid, options);
    if meshlets.is_empty() {
        return Err(nothing_to_draw());
    } else if meshlets.len() > MAX_MESHLETS {
        return Err(too_large(meshlets.len()));
    }

    progress.update("writing", 0.9);
    let model = Model { copyright: document.asset.copyright, grid, meshlets, paints, tiles };
    let name = &layout.file_name.file_stem().unwrap_or_default().to_string_lossy();
    let (header, statistics) = report::describe(&model, name, options.textures.describe, report);
    let text = text::Header { model: &model, name, report: &header }.to_string();
    let levels = vec![ModelFiles { main: text.into_bytes(), sidecars: Vec::new() }];
    Ok(Export { levels, statistics, header: Some(header), ..Export::default() })
}

/// The simplified model. A budget counts the header's triangles, with the backs and the pieces that only it has.
fn within_budget(
    document: &Document,
    looks: &[Look],
    options: &Options,
    overrides: &MeshOverrides,
    report: &mut Report,
) -> Result<Vec<Surface>> {
    let attempt = |target: Option<Target>| {
        let mut document = document.clone();
        let mut options = options.clone();
        let mut report = report.clone();
        options.simplify.target = target;
        simplify::run(&mut document, &options, overrides, &mut report)?;
        let drawn = Statistics::of(&document).triangles;
        if drawn > MAX_TRIANGLES as u64 {
            return Err(too_large(format_args!("at least {}", drawn.div_ceil(meshlets::LIMITS.triangles as u64))));
        }
        Ok((surfaces::gather(&document, looks, &mut report)?, drawn, report))
    };
    let (mut surfaces, mut drawn, mut outcome) = attempt(options.simplify.target)?;
    if let Some(Target::Budget(budget)) = options.simplify.target {
        for attempts in 1.. {
            let stored: u64 = surfaces.iter().map(|surface| surface.triangles.len() as u64).sum();
            if stored <= budget {
                break;
            }
            let shortfall = || {
                let why = "double-sided triangles count twice, and those that cross tiles of a texture are cut";
                Error::input(format_args!("cannot meet a budget of {budget} triangles: {stored} are left, since {why}"))
            };
            if attempts == BUDGET_ATTEMPTS {
                return Err(shortfall());
            }
            (surfaces, drawn, outcome) =
                attempt(Some(Target::Budget(drawn * budget / stored))).map_err(|_| shortfall())?;
        }
    }
    *report = outcome;
    Ok(surfaces)
}

fn warn_of_collapse(surfaces: &[Surface], grid: &Grid, report: &mut Report) {
    fn are_distinct<T: PartialEq>([a, b, c]: [T; 3]) -> bool {
        a != b && b != c && c != a
    }
    let fronts = surfaces.iter().filter(|surface| !surface.is_back).flat_map(|surface| &surface.triangles);
    let corners = fronts.map(|triangle| triangle.corners.map(|corner| corner.position));
    let lost = corners.filter(|&all| are_distinct(all) && !are_distinct(all.map(|point| grid.point(point)))).count();
    if lost > 0 {
        let step = f64::from((grid.max - grid.min).max_element()) / grid::UNIT;
        let text = format_args!("{lost} triangles are finer than the header's grid, whose step is {step:.1e}; dropped");
        report.warnings.add("header-collapsed", text);
    }
}

fn too_large(meshlets: impl Display) -> Error {
    let advice = "--triangle-budget N makes it smaller";
    Error::input(format_args!("it needs {meshlets} meshlets, and a TGX mesh holds {MAX_MESHLETS}; {advice}"))
}

fn nothing_to_draw() -> Error {
    Error::input("its default scene shows no triangles, and a TGX mesh holds nothing else")
}
