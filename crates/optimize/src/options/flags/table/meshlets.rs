//! The rows for meshlets.

use super::Takes::{Optional, Required};
use super::{Builder, Rows, float, name_of, names, option, switch};
use crate::options::{MeshletKind, MeshletLimits, MeshletOptions};

const KINDS: [(&str, MeshletKind); 3] =
    [("raster", MeshletKind::Raster), ("raytrace", MeshletKind::RayTracing), ("scan", MeshletKind::Scan)];

pub(super) const MESHLETS: Rows = &[
    // This row overrides the others, so it has to be serialized first.
    switch(
        "",
        "no-meshlets",
        "Write no meshlets, even if the source or --preset full has them",
        |to| {
            to.options.meshlets = None;
            to.options.drop_meshlets = true;
        },
        |from| from.drop_meshlets,
    ),
    option(
        "",
        "meshlets",
        Optional("KIND"),
        "Add GPRS_meshlets: raster (the default), raytrace or scan",
        |to, value| {
            meshlets(to).kind = value.one_of_or_default(&KINDS)?;
            Ok(())
        },
        |from| name_of(&KINDS, from.meshlets.as_ref().map(|meshlets| meshlets.kind)),
    )
    .choices(|| names(&KINDS)),
    option(
        "",
        "meshlet-limits",
        Required("V,T"),
        "Limit a meshlet's vertices and triangles (default: 64,124; raytrace: 64,64)",
        |to, value| {
            let expected = "expected 3 to 256 vertices and 1 to 512 triangles, such as 64,124";
            meshlets(to).limits = Some(parse_limits(&value.parsed::<String>()?).ok_or(expected)?);
            Ok(())
        },
        |from| {
            let limits = from.meshlets.as_ref().and_then(|meshlets| meshlets.limits);
            limits.map(|limits| vec![limits.vertices, limits.triangles]).into()
        },
    ),
    option(
        "",
        "cone-weight",
        Required("W"),
        "Prefer round meshlets at 0, and flat ones at 1 (default: 0.25)",
        |to, value| value.within(0.0..=1.0).map(|weight| meshlets(to).cone_weight = Some(weight)),
        |from| float(from.meshlets.as_ref().and_then(|meshlets| meshlets.cone_weight)),
    ),
    switch(
        "",
        "cluster-lod",
        "Also add GPRS_cluster_lod, for continuous levels of detail",
        |to| meshlets(to).cluster_lod = true,
        |from| from.meshlets.as_ref().is_some_and(|meshlets| meshlets.cluster_lod),
    ),
];

/// Turns meshlets on, and returns their options.
fn meshlets(to: &mut Builder) -> &mut MeshletOptions {
    to.options.meshlets.get_or_insert_default()
}

fn parse_limits(text: &str) -> Option<MeshletLimits> {
    let (vertices, triangles) = text.split_once(',')?;
    let limits = MeshletLimits { vertices: vertices.trim().parse().ok()?, triangles: triangles.trim().parse().ok()? };
    limits.is_valid().then_some(limits)
}
