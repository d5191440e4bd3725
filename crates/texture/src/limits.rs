//! The limits on the size of an image.

/// The largest width or height that is encoded, in texels. It is also the limit of most GPUs.
pub const MAX_SIDE: u32 = 16384;
/// The largest width or height that is decoded, in texels.
///
/// A small file can declare an image of this size, so check its [`Header`](crate::Header) against your own memory limit
/// before you decode it.
pub const MAX_SOURCE_SIDE: u32 = 65535;
