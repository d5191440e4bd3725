//! Quantizes vertex attributes. The grids are planned for the whole scene, and then each primitive is quantized
//! separately.

mod coarsening;
mod colors;
mod components;
mod dequantize;
mod detail;
mod directions;
mod encode;
mod layers;
mod positions;
mod refinement;
mod scene_size;
mod source_grid;
mod texels;
mod transforms;
mod uv_groups;
mod uvs;
mod weights;

use gltfpack_document::{Attribute, Document, Geometry, Pin, Primitive};

use crate::passes::mesh::MeshOverrides;
use crate::support::for_each_geometry;
use crate::{Options, Report};
pub(crate) use dequantize::dequantize;
pub(crate) use directions::quantize as directions;
pub(crate) use encode::{exponent_below, rotations, with_exponent, with_exponents, with_mantissa_bits};
use positions::PositionPlan;
use uvs::UvPlan;

/// Quantizes the vertex attributes of every primitive, and adds the dequantization transforms. If quantization is off,
/// it converts the attributes that need `KHR_mesh_quantization` to floats instead.
pub(crate) fn vertices(document: &mut Document, options: &Options, overrides: &MeshOverrides, report: &mut Report) {
    if !options.quantization.enabled {
        for_each_geometry(document, |_, _, _, _| Some(()), |geometry, ()| convert_to_floats(geometry));
        return;
    }
    let positions = PositionPlan::new(document, options, overrides, report);
    let uvs = UvPlan::new(document, options, overrides, report);
    let plan = |document: &Document, mesh, index, primitive: &Primitive| {
        let tuning = overrides.of(&document.meshes[mesh]).tuning;
        let bits = [
            options.quantization.normal_bits.or(tuning.normal_bits),
            options.quantization.color_bits.or(tuning.color_bits),
        ];
        (!primitive.meta.pinned(Pin::VALUES))
            .then(|| (positions.grid_of(mesh, primitive), uvs.grids_of(mesh, index), bits))
    };
    for_each_geometry(document, plan, |geometry, &(position_grid, uv_grids, [normal_bits, color_bits])| {
        let is_for_draco = options.uses_draco_for(geometry);
        positions.apply(geometry, position_grid);
        uvs.apply(geometry, uv_grids, is_for_draco);
        directions::quantize(geometry, normal_bits, options);
        colors::quantize(geometry, color_bits, options);
        weights::quantize(geometry);
        if is_for_draco {
            convert_to_floats(geometry);
        }
    });
    if !options.allows_integer_attributes() {
        for_each_geometry(document, |_, _, _, _| Some(()), |geometry, ()| convert_to_floats(geometry));
    }
    transforms::add_to_scene(document, &positions, options);
    uvs.add_texture_transforms(document);
}

/// Converts the attributes that need `KHR_mesh_quantization` to floats with the same values.
fn convert_to_floats(geometry: &mut Geometry) {
    let base_streams = geometry.attributes.len();
    for (index, (attribute, stream)) in geometry.streams_mut().enumerate() {
        let in_target = index >= base_streams;
        if attribute.is_quantized_as(stream.format(), in_target) {
            let width = stream.format().accessor_type.width();
            let is_direction = !in_target && matches!(attribute, Attribute::Normal | Attribute::Tangent);
            stream.edit_values(|values| {
                values
                    .chunks_exact_mut(width)
                    .filter(|_| is_direction)
                    .for_each(|vector| directions::unit(vector).write_to_slice(vector));
            });
        }
    }
}

/// The options are public fields, so their range is enforced where they are read.
fn clamp_bits(bits: u32) -> u32 {
    bits.clamp(1, 16)
}
