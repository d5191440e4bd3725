//! The distinct values of one attribute, as Draco takes them.

use draco_core::{AttributeValueIndex, DataType, EncoderOptions, GeometryAttributeType, PointAttribute};
use gltfpack_core::{Remap, weld};

use super::grid::{self, Grid};
use crate::{Attribute, Component, Geometry, Stream};

/// These are the numbers of Draco's prediction schemes.
#[derive(Clone, Copy)]
pub(super) enum Prediction {
    Difference = 0,
    Parallelogram = 1,
    MultiParallelogram = 4,
}

impl Prediction {
    /// Makes this the prediction of the attribute `id`.
    pub(super) fn select(self, id: i32, options: &mut EncoderOptions) {
        options.set_attribute_int(id, "prediction_scheme", self as i32);
    }
}

/// The distinct values of an attribute, and the value of each vertex. Draco finds the seams from the latter.
pub(super) struct Values<'a> {
    attribute: &'a Attribute,
    kind: GeometryAttributeType,
    distinct: Stream,
    remap: Remap,
}

impl<'a> Values<'a> {
    pub(super) fn of(geometry: &Geometry, attribute: &'a Attribute) -> Self {
        let mut distinct = geometry.attributes[attribute].unfiltered().into_owned();
        // Vertices that a morph target or a skin moves apart are not equal, or a triangle between them would be dropped.
        let is_key = |other: &Attribute| {
            other == attribute
                || *attribute == Attribute::Position && matches!(other, Attribute::Joints(_) | Attribute::Weights(_))
        };
        let keys = geometry.streams().filter(|(other, _)| is_key(other)).map(|(_, stream)| stream.view());
        let remap = weld::exact(&Vec::from_iter(keys));
        distinct.remap(&remap);
        Self { attribute, kind: kind_of(geometry, attribute), distinct, remap }
    }

    /// Returns the attribute for a mesh, and adds its quantization and its prediction to `options`.
    pub(super) fn attribute(&self, id: i32, min_normal_bits: u32, options: &mut EncoderOptions) -> PointAttribute {
        let format = self.distinct.format();
        let width = format.accessor_type.width();
        let mut bytes = self.distinct.bytes_at_stride(format.size()).to_vec();
        let mut kind = self.kind;
        if format.is_float() {
            let values = self.distinct.values();
            if kind == GeometryAttributeType::Normal
                && let Some(bits) = grid::octahedral_bits(values.as_chunks().0, min_normal_bits)
            {
                options.set_attribute_quantization(id, bits as i32);
            } else if let Some(Grid { bits, far_corner }) = Grid::of(&values, width) {
                // Draco spreads its steps over the bounds of all values, even of those that no vertex has.
                bytes.extend(bytemuck::cast_slice(&far_corner));
                options.set_attribute_quantization(id, bits as i32);
                // It would take any quantized normal for an octahedral one.
                kind = if kind == GeometryAttributeType::Normal { GeometryAttributeType::Generic } else { kind };
            }
        }
        if matches!(self.attribute, Attribute::Joints(_) | Attribute::Weights(_)) {
            Prediction::Difference.select(id, options);
        }
        let mut attribute = PointAttribute::new();
        attribute.init(kind, width as u8, data_type(format.component), format.normalized, bytes.len() / format.size());
        self.fill(attribute, &bytes)
    }

    /// Returns an attribute with the same seams, in which each value is the index of a vertex that has it.
    pub(super) fn source_vertices(&self, id: i32, options: &mut EncoderOptions) -> PointAttribute {
        let mut attribute = PointAttribute::new();
        attribute.init(self.kind, 1, DataType::Uint32, false, self.distinct.count());
        Prediction::Difference.select(id, options);
        self.fill(attribute, bytemuck::cast_slice(self.remap.sources()))
    }

    /// Returns the predictions that are worth a trial besides the one that Draco chooses.
    pub(super) fn other_predictions(&self) -> &'static [Prediction] {
        use Prediction::{Difference, MultiParallelogram, Parallelogram};
        match self.attribute {
            Attribute::Normal => &[Difference],
            Attribute::TexCoord(_) => &[MultiParallelogram, Parallelogram, Difference],
            Attribute::Joints(_) => &[],
            Attribute::Weights(_) => &[MultiParallelogram],
            _ => &[Parallelogram, Difference],
        }
    }

    fn fill(&self, mut attribute: PointAttribute, bytes: &[u8]) -> PointAttribute {
        attribute.buffer_mut().write(0, bytes);
        attribute
            .set_explicit_mapping_from(&Vec::from_iter(self.remap.table().iter().map(|&at| AttributeValueIndex(at))));
        attribute
    }
}

fn kind_of(geometry: &Geometry, attribute: &Attribute) -> GeometryAttributeType {
    // CesiumJS decodes all attributes of one kind as floats, if any of them is.
    let mut sets = geometry.attributes.iter().filter(|(other, _)| other.semantic() == attribute.semantic());
    let is_among_floats =
        !geometry.attributes[attribute].format().is_float() && sets.any(|(_, stream)| stream.format().is_float());
    match attribute {
        Attribute::Position => GeometryAttributeType::Position,
        Attribute::Normal => GeometryAttributeType::Normal,
        Attribute::TexCoord(_) if !is_among_floats => GeometryAttributeType::TexCoord,
        Attribute::Color(_) if !is_among_floats => GeometryAttributeType::Color,
        _ => GeometryAttributeType::Generic,
    }
}

fn data_type(component: Component) -> DataType {
    match component {
        Component::I8 => DataType::Int8,
        Component::U8 => DataType::Uint8,
        Component::I16 => DataType::Int16,
        Component::U16 => DataType::Uint16,
        Component::I32 => DataType::Int32,
        Component::U32 => DataType::Uint32,
        Component::F32 => DataType::Float32,
    }
}
