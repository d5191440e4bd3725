//! The rows for vertex attributes, welding and ordering.

use gltfpack_core::order::{DEFAULT_FIFO_SIZE, DEFAULT_OVERDRAW_THRESHOLD};

use super::Takes::{Optional, Required};
use super::{Rows, float, option, switch, toggle};

pub(super) const MESHES: Rows = &[
    toggle("vi", "interleave", "Interleave vertex attributes, which makes the file larger", |all| {
        &mut all.mesh.interleave
    }),
    toggle("kv", "keep-attributes", "Keep vertex attributes that no material uses", |all| &mut all.keep.attributes),
    option(
        "gn",
        "generate-normals",
        Required("A"),
        "Generate missing normals, with a crease angle of A degrees",
        |to, value| value.up_to(180.0).map(|angle| to.editing().mesh.crease_angle = Some(angle)),
        |from| float(from.mesh.crease_angle),
    ),
    switch(
        "gt",
        "generate-tangents",
        "Generate MikkTSpace tangents where a material uses them",
        |to| to.editing().mesh.tangents = true,
        |from| from.mesh.tangents,
    ),
    option(
        "",
        "weld-tolerance",
        Required("D"),
        "Weld vertices up to D apart, in the units of their mesh",
        |to, value| value.at_least(0.0).map(|distance| to.editing().mesh.weld_tolerance = Some(distance)),
        |from| float(from.mesh.weld_tolerance),
    ),
    option(
        "",
        "overdraw",
        Optional("T"),
        "Reduce overdraw, with up to T times the cache misses (default: 1.05)",
        |to, value| {
            let threshold = if value.is_absent() { DEFAULT_OVERDRAW_THRESHOLD } else { value.at_least(1.0)? };
            to.editing().mesh.overdraw_threshold = Some(threshold);
            Ok(())
        },
        |from| float(from.mesh.overdraw_threshold),
    ),
    option(
        "",
        "fifo",
        Optional("N"),
        "Order triangles for a FIFO cache of N vertices (default: 16)",
        |to, value| {
            let size = if value.is_absent() { DEFAULT_FIFO_SIZE } else { value.clamped(3..=1024)? as usize };
            to.editing().mesh.fifo_size = Some(size);
            Ok(())
        },
        |from| from.mesh.fifo_size.into(),
    ),
];
