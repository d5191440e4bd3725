//! Exporting a model as a C++ header with a `Mesh3Dv2`, for the TGX library on microcontrollers.
//!
//! The header holds one rigid mesh, so the document is first restricted to what such a mesh can show. It is simplified
//! only then, so that no triangle is spent on a pose or a seam that the header would not have.

mod chains;
mod grid;
mod material_table;
mod materials;
mod meshlets;
mod names;
mod options;
mod palette;
mod pose;
mod report;
mod restrict;
mod surfaces;
mod text;
mod tiling;

use std::fmt::Display;

use gltfpack_document::{Document, Error, Pin, Result, Warnings};

use super::{Export, Layout, ModelFiles};
use crate::passes::mesh::MeshOverrides;
use crate::passes::{edit, mesh, pins, repair, scene, simplify};
use crate::{Context, Options, Progress, Report, Statistics, Target};
use crate::{HeaderReport, OutputFormat};
use grid::Grid;
use material_table::MaterialTable;
use materials::PhongMaterial;
use meshlets::Meshlet;
use surfaces::Surface;

const MAX_MESHLETS: usize = u16::MAX as usize;
/// No header holds more triangles, so the export stops before it has more in memory.
const MAX_TRIANGLES: usize = MAX_MESHLETS * meshlets::LIMITS.triangles;
/// A model is simplified at most this many times to make room in its budget for the triangles that the header adds.
const BUDGET_ATTEMPTS: usize = 8;

/// The contents of a header.
struct Model {
    copyright: Option<String>,
    grid: Grid,
    meshlets: Vec<Meshlet>,
    table: MaterialTable,
    /// Some UVs leave the unit square, so TGX has to wrap them.
    needs_wrapping: bool,
}

/// Optimizes a source document for the TGX library, and serializes it as a C++ header.
///
/// A header has passes of its own, so this function replaces both [`optimize`](crate::optimize) and
/// [`gltf`](super::gltf()).
///
/// # Errors
/// Fails if the options ask for more than one mesh, if the model has no triangles or more than a TGX mesh holds, or if
/// a triangle budget cannot be met.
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
    let options = &options::applicable(&edit::apply(&mut document, &options, report)?, report);
    pins::drop_unknown_extensions(&mut document, report);
    let overrides = MeshOverrides::settle(&mut document, options, report);
    restrict::to_static_scene(&mut document, report);
    mesh::make_lists(&mut document, report);
    repair::empty_meshes(&mut document, report);
    restrict::keep_visible_triangles(&mut document, report);
    repair::vertices(&mut document, &crate::Keep::default(), report);
    pose::bake(&mut document);

    progress.update("textures", 0.15);
    let materials = materials::read(&mut document, &options.textures, context, report)?;
    // The converted materials are looked up by index, so pruning must not renumber the document's materials.
    document.materials.iter_mut().for_each(|material| material.meta.pins |= Pin::IDENTITY);
    scene::prune(&mut document);
    restrict::drop_unread_attributes(&mut document, &materials);

    progress.update("simplifying", 0.4);
    mesh::generate_shading(&mut document, options, report);
    // Data that glTF forbids does no harm in a header.
    report.warnings.remove(&[crate::report::INVALID_KEPT]);
    scene::restructure(&mut document, options)?;
    scene::prune(&mut document);
    mesh::snap_positions(&mut document, &options.mesh);
    let mut surfaces = simplify_and_collect(&document, &materials, options, &overrides, report)?;

    progress.update("meshlets", 0.7);
    let needs_wrapping = surfaces.iter().any(tiling::needs_wrapping);
    for surface in surfaces.iter_mut().filter(|_| needs_wrapping) {
        materials[surface.material].mapping.iter().for_each(|mapping| tiling::avoid_far_edges(surface, mapping));
    }
    let (table, material_indices) =
        material_table::assign(&mut surfaces, &materials, options.textures.palette, report)?;
    let grid = Grid::around(&surfaces)?;
    warn_of_collapse(&surfaces, &grid, report);
    let meshlets = meshlets::build(surfaces, &material_indices, &grid, options);
    if meshlets.is_empty() {
        return Err(no_triangles());
    } else if meshlets.len() > MAX_MESHLETS {
        return Err(too_many_meshlets(meshlets.len()));
    }

    progress.update("writing", 0.9);
    let model = Model { copyright: document.asset.copyright, grid, meshlets, table, needs_wrapping };
    let name = &layout.file_name.file_stem().unwrap_or_default().to_string_lossy();
    let (header, statistics) = report::describe(&model, name, options.textures.describe, report);
    let text = text::Header { model: &model, name, report: &header }.to_string();
    let levels = vec![ModelFiles { role: crate::Role::Main, main: text.into_bytes(), sidecars: Vec::new() }];
    Ok(Export { levels, statistics, header: Some(header), ..Export::default() })
}

/// Simplifies the model and returns its surfaces. A budget counts the header's triangles, which include the back faces
/// and the pieces of clipped triangles.
fn simplify_and_collect(
    document: &Document,
    materials: &[PhongMaterial],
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
            return Err(too_many_meshlets(format_args!(
                "at least {}",
                drawn.div_ceil(meshlets::LIMITS.triangles as u64)
            )));
        }
        Ok((surfaces::collect(&document, materials, &mut report)?, drawn, report))
    };
    let (mut surfaces, mut drawn, mut attempt_report) = attempt(options.simplify.target)?;
    if let Some(Target::Budget(budget)) = options.simplify.target {
        for attempts in 1.. {
            let stored: u64 = surfaces.iter().map(|surface| surface.triangles.len() as u64).sum();
            if stored <= budget {
                break;
            }
            let over_budget = || {
                let reason = "double-sided triangles count twice, and those that cross tiles of a texture are cut";
                Error::check(format_args!(
                    "cannot meet a budget of {budget} triangles: {stored} are left, since {reason}"
                ))
            };
            if attempts == BUDGET_ATTEMPTS {
                return Err(over_budget());
            }
            (surfaces, drawn, attempt_report) =
                attempt(Some(Target::Budget(drawn * budget / stored))).map_err(|_| over_budget())?;
        }
    }
    *report = attempt_report;
    Ok(surfaces)
}

fn warn_of_collapse(surfaces: &[Surface], grid: &Grid, report: &mut Report) {
    fn are_distinct<T: PartialEq>([a, b, c]: [T; 3]) -> bool {
        a != b && b != c && c != a
    }
    let fronts = surfaces.iter().filter(|surface| !surface.is_back).flat_map(|surface| &surface.triangles);
    let corners = fronts.map(|triangle| triangle.corners.map(|corner| corner.position));
    let collapsed =
        corners.filter(|&points| are_distinct(points) && !are_distinct(points.map(|point| grid.point(point)))).count();
    if collapsed > 0 {
        let step = f64::from((grid.max - grid.min).max_element()) / grid::UNIT;
        let text = format_args!(
            "{collapsed} triangles were dropped, since they are smaller than the quantization step of {step:.1e}"
        );
        report.warnings.add("header-collapsed", text);
    }
}

fn too_many_meshlets(meshlets: impl Display) -> Error {
    let advice = "--triangle-budget N makes it smaller";
    Error::limit(format_args!("it needs {meshlets} meshlets, and a TGX mesh holds {MAX_MESHLETS}; {advice}"))
}

fn no_triangles() -> Error {
    Error::input("its default scene shows no triangles, and a TGX mesh holds nothing else")
}
