//! How the elements of a stream are stored.

use gltfpack_core::filter;
use serde::{Deserialize, Serialize};

/// An accessor's `componentType`.
#[allow(missing_docs, reason = "named after the Rust types")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Component {
    I8 = 5120,
    U8 = 5121,
    I16 = 5122,
    U16 = 5123,
    /// glTF has no such type, but exporters of ids write it. Repairs convert it.
    I32 = 5124,
    U32 = 5125,
    F32 = 5126,
}

impl Component {
    pub(crate) fn from_code(code: u64) -> Option<Self> {
        let all = [Self::I8, Self::U8, Self::I16, Self::U16, Self::I32, Self::U32, Self::F32];
        all.into_iter().find(|&kind| kind as u64 == code)
    }

    /// In bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
        }
    }

    /// Whether it is one of the types that indices may have.
    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    /// The stored value that stands for 1 when normalized.
    pub const fn one(self) -> f32 {
        match self {
            Self::I8 => i8::MAX as f32,
            Self::U8 => u8::MAX as f32,
            Self::I16 => i16::MAX as f32,
            Self::U16 => u16::MAX as f32,
            Self::I32 => i32::MAX as f32,
            Self::U32 => u32::MAX as f32,
            Self::F32 => 1.0,
        }
    }
}

/// An accessor's `type`.
#[allow(missing_docs, reason = "the specification's own nouns")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum AccessorType {
    #[default]
    Scalar,
    Vec2,
    Vec3,
    Vec4,
    Mat2,
    Mat3,
    Mat4,
}

impl AccessorType {
    /// The number of components.
    pub const fn width(self) -> usize {
        let (rows, columns) = self.rows_and_columns();
        rows * columns
    }

    pub(crate) const fn rows_and_columns(self) -> (usize, usize) {
        match self {
            Self::Scalar => (1, 1),
            Self::Vec2 => (2, 1),
            Self::Vec3 => (3, 1),
            Self::Vec4 => (4, 1),
            Self::Mat2 => (2, 2),
            Self::Mat3 => (3, 3),
            Self::Mat4 => (4, 4),
        }
    }
}

/// The type of one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Format {
    /// The type of each component.
    pub component: Component,
    /// How many components there are.
    pub accessor_type: AccessorType,
    /// Whether integers stand for fractions of their largest value.
    pub normalized: bool,
}

impl Format {
    /// Components that mean the number that they hold.
    pub const fn plain(component: Component, accessor_type: AccessorType) -> Self {
        Self { component, accessor_type, normalized: false }
    }

    /// Integers that stand for fractions.
    pub const fn normalized(component: Component, accessor_type: AccessorType) -> Self {
        Self { component, accessor_type, normalized: true }
    }

    /// 32-bit floats.
    pub const fn float(accessor_type: AccessorType) -> Self {
        Self::plain(Component::F32, accessor_type)
    }

    /// Whether the components are floats.
    pub const fn is_float(self) -> bool {
        matches!(self.component, Component::F32)
    }

    /// In bytes, with the padding that aligns the columns of a matrix.
    pub const fn size(self) -> usize {
        self.column_stride() * self.accessor_type.rows_and_columns().1
    }

    /// The size as a vertex attribute, which is aligned to four bytes.
    pub const fn padded_size(self) -> usize {
        self.size().next_multiple_of(4)
    }

    pub(crate) const fn column_stride(self) -> usize {
        match self.accessor_type.rows_and_columns() {
            (rows, 1) => rows * self.component.size(),
            (rows, _) => (rows * self.component.size()).next_multiple_of(4),
        }
    }
}

/// A filter of the meshopt extensions, which a loader undoes after decompressing.
#[allow(missing_docs, reason = "the specification's own nouns")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl Filter {
    pub(crate) fn allows_stride(self, stride: usize) -> bool {
        match self {
            Self::None => true,
            Self::Octahedral | Self::Color => stride == 4 || stride == 8,
            Self::Quaternion => stride == 8,
            Self::Exponential => stride.is_multiple_of(4),
        }
    }

    /// Undoes the filter on word-aligned elements of an allowed `stride`.
    pub(crate) fn decode(self, data: &mut [u8], stride: usize) {
        use bytemuck::cast_slice_mut as cast;
        match (self, stride) {
            (Self::None, _) => {}
            (Self::Octahedral, 4) => filter::decode_octahedral::<i8>(cast(data)),
            (Self::Octahedral, _) => filter::decode_octahedral::<i16>(cast(data)),
            (Self::Quaternion, _) => filter::decode_quaternion(cast(data)),
            (Self::Exponential, _) => filter::decode_exponential(cast(data)),
            (Self::Color, 4) => filter::decode_color::<u8>(cast(data)),
            (Self::Color, _) => filter::decode_color::<u16>(cast(data)),
        }
    }
}
