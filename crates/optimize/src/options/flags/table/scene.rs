//! The rows for nodes, names and extras.

use super::Takes::Required;
use super::{Rows, option, switch, texts, toggle};
use crate::options::PositionFormat;

pub(super) const SCENE: Rows = &[
    toggle("kn", "keep-named-nodes", "Keep named nodes, and the names of meshes", |all| &mut all.keep.named_nodes)
        .common(),
    toggle("km", "keep-named-materials", "Keep named materials, and the names of textures", |all| {
        &mut all.keep.named_materials
    })
    .common(),
    toggle("ke", "keep-extras", "Keep extras, and the objects that have them", |all| &mut all.keep.extras).common(),
    option(
        "",
        "keep",
        Required("GLOB"),
        "Keep the objects whose names match; can be repeated",
        |to, value| value.parsed().map(|pattern| to.options.keep.names.push(pattern)),
        |from| texts(&from.keep.names),
    )
    .repeats(),
    switch(
        "mm",
        "merge-copies",
        "Join the copies of a mesh, for fewer draw calls but more bytes",
        |to| to.copies().merge = true,
        |from| from.copies.merge,
    ),
    switch(
        "mi",
        "instance-copies",
        "Draw the copies of a mesh with EXT_mesh_gpu_instancing",
        |to| to.copies().instance = true,
        |from| from.copies.instance,
    ),
    switch(
        "",
        "apply-transforms",
        "As -mm -vpf, and move the transforms of static meshes into their vertices",
        |to| {
            to.copies().merge = true;
            to.copies().apply_transforms = true;
            to.options.quantization.position_format = PositionFormat::Float;
        },
        |from| from.copies.apply_transforms,
    ),
    toggle("", "keep-scene", "Keep every node, mesh and material, with its name", |all| &mut all.keep.scene),
    toggle("", "keep-data", "Keep every vertex and keyframe bit for bit, even invalid ones", |all| &mut all.keep.data),
    toggle("", "keep-invalid", "Keep invalid data that cannot be repaired without loss", |all| &mut all.keep.invalid),
    toggle("", "drop-unknown", "Drop unknown extensions, and optimize what they may refer to", |all| {
        &mut all.drop_unknown
    }),
];
