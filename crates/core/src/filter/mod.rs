//! The filters of `KHR_meshopt_compression`, which are lossy encodings of unit vectors, rotations, floats and colours
//! that the [vertex codec](crate::codec::vertex) compresses well. The formats were designed for meshoptimizer.
//!
//! An encoder turns floats into the filtered form. A decoder turns that form, in place, into the values that glTF
//! accessors describe. Encoders accept any floats: NaN counts as zero, and values out of range are clamped. Decoders
//! accept any bits. Filters run on the calling thread.

mod color;
mod exponential;
mod octahedral;
mod quaternion;
mod transform;

pub use color::{decode_color, encode_color};
pub use exponential::{ExponentMode, decode_exponential, encode_exponential, encode_exponential_fixed};
pub use octahedral::{decode_octahedral, encode_octahedral};
pub use quaternion::{decode_quaternion, encode_quaternion};

/// A signed normalized component, which is either `i8` or `i16`.
pub trait Snorm: sealed::Component {}
impl Snorm for i8 {}
impl Snorm for i16 {}

/// An unsigned normalized component, which is either `u8` or `u16`.
pub trait Unorm: sealed::Component {}
impl Unorm for u8 {}
impl Unorm for u16 {}

mod sealed {
    pub trait Component: bytemuck::Pod {
        const BITS: u32 = 8 * size_of::<Self>() as u32;
    }
    impl Component for i8 {}
    impl Component for i16 {}
    impl Component for u8 {}
    impl Component for u16 {}
}

/// Returns the integer that represents 1.0 in an snorm of `bits` bits.
const fn snorm_one(bits: u32) -> i32 {
    (1 << (bits - 1)) - 1
}

/// Returns the integer that represents 1.0 in a unorm of `bits` bits.
const fn unorm_one(bits: u32) -> i32 {
    (1 << bits) - 1
}
