//! Passes for Gaussian splats. Their extension pins them against the passes for meshes, whose attributes mean other things.

mod encode;
mod field;
mod merge;
mod quantize;
mod reduce;

use gltfpack_document::{Document, Id, Mesh, Pin, Primitive};

use super::mesh::MeshOverrides;
use crate::options::Viewer;
use crate::support::for_each_geometry;
use crate::{Level, Options, Report, Target};
use gltfpack_document::splats::EXTENSION;

/// Returns whether these passes may change a primitive. Any further extension may depend on its values.
pub(crate) fn is_optimized(primitive: &Primitive) -> bool {
    primitive.is_splats() && primitive.meta.extensions.len() == 1 && !primitive.meta.pinned(Pin::ORDER)
}

fn select(_: &Document, _: Id<Mesh>, _: usize, primitive: &Primitive) -> Option<()> {
    is_optimized(primitive).then_some(())
}

/// Drops the splats that cannot show, and the harmonics above the degree that the options ask for.
pub(crate) fn drop_unwanted(document: &mut Document, options: &Options, report: &mut Report) {
    let outcomes = for_each_geometry(document, select, |geometry, ()| {
        options.simplify.splat_degree.into_iter().for_each(|degree| reduce::limit_degree(geometry, degree as usize));
        (geometry.vertex_count(), reduce::drop_invisible(geometry), geometry.vertex_count())
    });
    for &(owner, (_, invalid, _)) in outcomes.iter().filter(|(_, (_, invalid, _))| *invalid > 0) {
        report
            .warnings
            .add("not-finite", format_args!("{owner}: {invalid} splats with NaN or infinite values were dropped"));
    }
    let (all, shown) = outcomes.iter().fold((0, 0), |sums, (_, (all, _, shown))| (sums.0 + all, sums.1 + shown));
    if all > 0 {
        let viewers =
            Vec::from_iter(Viewer::ALL.into_iter().filter(|viewer| viewer.loads(EXTENSION)).map(Viewer::title))
                .join(", ");
        let size = if options.compression.level == Level::Off {
            "; without meshopt compression they are several times as large"
        } else {
            ""
        };
        report.notes.add(
            "splats",
            format_args!("{shown} of {all} Gaussian splats can show. They draw as points, except in {viewers}{size}"),
        );
    }
}

/// Merges splats down to the ratio that the options ask for.
pub(crate) fn simplify(document: &mut Document, options: &Options, overrides: &MeshOverrides, report: &mut Report) {
    let ratio = |document: &Document, mesh, _, primitive: &Primitive| {
        let rule = overrides.of(&document.meshes[mesh]);
        let ratio = match options.simplify.target {
            _ if rule.is_exempt => 1.0,
            Some(Target::Ratio(ratio)) => rule.ratio.unwrap_or(ratio),
            _ => rule.ratio.unwrap_or(1.0),
        };
        is_optimized(primitive).then_some(ratio.to_bits())
    };
    let outcomes =
        for_each_geometry(document, ratio, |geometry, &ratio| merge::keep_ratio(geometry, f32::from_bits(ratio)));
    for (owner, merged) in outcomes.into_iter().filter(|&(_, merged)| merged > 0) {
        report.notes.add("splats-merged", format_args!("{owner}: {merged} splats were merged into their neighbours"));
    }
}

/// Sorts the splats and rounds their attributes.
pub(crate) fn quantize(document: &mut Document, options: &Options) {
    if options.quantization.enabled {
        for_each_geometry(document, select, |geometry, ()| {
            quantize::sort_and_round(geometry, options.quantization.position_bits)
        });
        document
            .primitives_mut()
            .filter(|primitive| is_optimized(primitive))
            .for_each(|primitive| primitive.meta.pins |= Pin::ORDER);
    }
}
