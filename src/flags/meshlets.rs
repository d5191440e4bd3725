//! The rows of the flag table for meshlets.

use gltfpack_pipeline::{MeshletKind, MeshletLimits, MeshletOptions};

use super::Settings;
use super::flag::Takes::{Optional, Value};
use super::flag::{Flag, option, switch};

pub(super) const KINDS: [(&str, MeshletKind); 3] =
    [("raster", MeshletKind::Raster), ("raytrace", MeshletKind::RayTracing), ("scan", MeshletKind::Scan)];

pub(super) const MESHLETS: &[Flag] = &[
    option(
        "",
        "meshlets",
        Optional("KIND"),
        "add GPRS_meshlets: raster (the default), raytrace or scan",
        |to, value| {
            let kind = if value.is_absent() { Ok(MeshletKind::default()) } else { value.one_of(&KINDS) };
            kind.map(|kind| wanted(to).kind = kind)
        },
    ),
    option(
        "",
        "meshlet-limits",
        Value("V,T"),
        "the most vertices and triangles in one (64,124; raytrace: 64,64)",
        |to, value| {
            let expected = "expected 3 to 256 vertices and 1 to 512 triangles, such as 64,124";
            wanted(to).limits = Some(limits(&value.parsed::<String>()?).ok_or(expected)?);
            Ok(())
        },
    ),
    option("", "cone-weight", Value("W"), "0 for round meshlets to 1 for flat ones (default: 0.25)", |to, value| {
        value.within(0.0..=1.0).map(|weight| wanted(to).cone_weight = Some(weight))
    }),
    switch("", "cluster-lod", "also add GPRS_cluster_lod: coarser meshlets for continuous detail", |to| {
        wanted(to).cluster_lod = true
    }),
    switch("", "no-meshlets", "write no meshlets, even if the source or --preset full has them", |to| {
        to.options.meshlets = None;
        to.options.drop_meshlets = true;
    }),
];

fn wanted(to: &mut Settings) -> &mut MeshletOptions {
    to.options.meshlets.get_or_insert_default()
}

fn limits(text: &str) -> Option<MeshletLimits> {
    let (vertices, triangles) = text.split_once(',')?;
    let limits = MeshletLimits { vertices: vertices.trim().parse().ok()?, triangles: triangles.trim().parse().ok()? };
    limits.is_valid().then_some(limits)
}
