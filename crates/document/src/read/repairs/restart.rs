//! Primitive restart, which core glTF forbids. The output draws the same lines and triangles without it.

use foldhash::HashMap;

use crate::read::accessors::Accessors;
use crate::schema::{self, Uint};
use crate::{AccessorType, Component, Filter, Mode, Stream, Warnings};

/// This extension lets the largest index of a type restart a strip, a fan or a loop.
const KHR_RESTART: &str = "KHR_mesh_primitive_restart";
/// This extension replaces several primitives with one that restarts. The originals stay in the file as a fallback.
const EXT_RESTART: &str = "EXT_mesh_primitive_restart";

/// Turns each strip, fan or loop that restarts into a list of lines or triangles.
pub(in crate::read) fn split_at_restarts(root: &mut schema::Root, accessors: &mut Accessors, warnings: &mut Warnings) {
    let is_declared = root.extensions_used.iter().chain(&root.extensions_required).any(|name| name == KHR_RESTART);
    // Many primitives may share one accessor.
    let mut lists: HashMap<(Uint, Mode), Option<Uint>> = HashMap::default();
    for (mesh_index, mesh) in root.meshes.iter_mut().enumerate() {
        mesh.extensions.iter_mut().for_each(|all| _ = all.shift_remove(EXT_RESTART));
        for (index, primitive) in mesh.primitives.iter_mut().enumerate() {
            let mode = primitive.mode.and_then(|code| Mode::from_code(code.get())).unwrap_or_default();
            let list_mode = match mode {
                Mode::LineLoop | Mode::LineStrip => Mode::Lines,
                Mode::TriangleStrip | Mode::TriangleFan => Mode::Triangles,
                Mode::Points | Mode::Lines | Mode::Triangles => continue,
            };
            let Some(accessor) = primitive.indices else { continue };
            // An invalid accessor is reported when the primitive is converted.
            let Ok(indices) = accessors.get(accessor, "") else { continue };
            let Some(restart) = restart_index(&indices) else { continue };
            let vertices = primitive.attributes.values().next().and_then(|&first| accessors.get(first, "").ok());
            let names_vertex = vertices.is_some_and(|vertices| vertices.count() > restart as usize);
            if names_vertex && !is_declared {
                continue;
            }
            let list = *lists
                .entry((accessor, mode))
                .or_insert_with(|| unroll(&indices, restart, mode).map(|list| accessors.fill(None, list)));
            if list.is_none() {
                continue;
            }
            primitive.indices = list;
            primitive.mode = Some(Uint(list_mode as u64));
            if !is_declared {
                let place = format_args!("/meshes/{mesh_index}/primitives/{index}");
                warnings.add("primitive-restart", format_args!("{place} restarts without {KHR_RESTART}; split there"));
            }
        }
    }
}

/// Returns the largest value of the index type, or `None` for a type that indices cannot have.
fn restart_index(indices: &Stream) -> Option<u32> {
    let format = indices.format();
    let is_valid = format.component.is_unsigned()
        && format.accessor_type == AccessorType::Scalar
        && indices.filter() == Filter::None;
    is_valid.then(|| u32::MAX >> (32 - 8 * format.component.size()))
}

/// Returns the lines or triangles between restarts as one list, or `None` if there is no restart.
fn unroll(indices: &Stream, restart: u32, mode: Mode) -> Option<Stream> {
    let indices: Vec<u32> = match indices.format().component {
        Component::U32 => indices.indices().to_vec(),
        Component::U16 => bytemuck::cast_slice::<u8, u16>(indices.bytes()).iter().map(|&index| index.into()).collect(),
        _ => indices.bytes().iter().map(|&index| index.into()).collect(),
    };
    if !indices.contains(&restart) {
        return None;
    }
    let mut list = Vec::new();
    for run in indices.split(|&index| index == restart) {
        match mode {
            Mode::TriangleStrip => {
                let wind = |(at, &[a, b, c]): (usize, &[u32; 3])| if at % 2 == 0 { [a, b, c] } else { [a, c, b] };
                list.extend(run.array_windows().enumerate().flat_map(wind));
            }
            Mode::TriangleFan => list.extend(run.array_windows().skip(1).flat_map(|&[b, c]| [b, c, run[0]])),
            _ => list.extend(run.windows(2).flatten()),
        }
        if let (Mode::LineLoop, &[first, .., last]) = (mode, run) {
            list.extend([last, first]);
        }
    }
    Some(Stream::from_indices(list))
}
