//! How the elements of a stream are stored.

use gltfpack_core::filter;
use serde::{Deserialize, Serialize};

/// A component type is an accessor's `componentType`.
#[allow(missing_docs, reason = "named after the Rust types")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Component {
    I8 = 5120,
    U8 = 5121,
    I16 = 5122,
    U16 = 5123,
    /// glTF has no signed 32-bit type, but some exporters use it for ids. The reader or a repair pass converts it.
    I32 = 5124,
    U32 = 5125,
    F32 = 5126,
}

impl Component {
    pub(crate) fn from_code(code: u64) -> Option<Self> {
        let all = [Self::I8, Self::U8, Self::I16, Self::U16, Self::I32, Self::U32, Self::F32];
        all.into_iter().find(|&kind| kind as u64 == code)
    }

    /// Returns the size of one component in bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
        }
    }

    /// Returns whether this is an unsigned integer type, as indices require.
    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    /// Returns the stored value that represents 1 in a normalized accessor.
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

/// An accessor's `type` says whether its elements are scalars, vectors or matrices.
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
    /// Returns the number of components in one element.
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

/// A format describes one element of an accessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Format {
    /// Every component of the element has this type.
    pub component: Component,
    /// The accessor type gives the number of components.
    pub accessor_type: AccessorType,
    /// If this is set, integers are mapped to the range from 0 to 1, or from -1 to 1 if they are signed.
    pub normalized: bool,
}

impl Format {
    /// Creates a format whose components are not normalized.
    pub const fn plain(component: Component, accessor_type: AccessorType) -> Self {
        Self { component, accessor_type, normalized: false }
    }

    /// Creates a format of normalized integers.
    pub const fn normalized(component: Component, accessor_type: AccessorType) -> Self {
        Self { component, accessor_type, normalized: true }
    }

    /// Creates a format of 32-bit floats.
    pub const fn float(accessor_type: AccessorType) -> Self {
        Self::plain(Component::F32, accessor_type)
    }

    /// Returns whether the components are floats.
    pub const fn is_float(self) -> bool {
        matches!(self.component, Component::F32)
    }

    /// Returns the size of an element in bytes, including the padding that aligns the columns of a matrix.
    pub const fn size(self) -> usize {
        self.column_stride() * self.accessor_type.rows_and_columns().1
    }

    /// Returns the size of an element as a vertex attribute, which glTF aligns to four bytes.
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

/// A meshopt filter is an encoding of elements that a loader decodes after decompression.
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

    /// Decodes word-aligned elements in place. The filter must allow `stride`.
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
