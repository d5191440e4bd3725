//! The two types of vertex indices.
//!
//! The algorithms are compiled once, for 32-bit indices. Their entry points widen 16-bit indices on the way in and
//! narrow them on the way out, which costs little compared with the algorithm itself.

use std::borrow::Cow;

/// A vertex index, which is either `u16` or `u32`.
pub trait Index: sealed::Index {}
impl Index for u16 {}
impl Index for u32 {}

mod sealed {
    pub trait Index: bytemuck::Pod + Into<u32> + Eq + Send + Sync {
        /// Converts a 32-bit index by keeping its low bits.
        fn truncate(index: u32) -> Self;
    }

    impl Index for u16 {
        #[inline]
        fn truncate(index: u32) -> Self {
            index as u16
        }
    }

    impl Index for u32 {
        #[inline]
        fn truncate(index: u32) -> Self {
            index
        }
    }
}

const fn is_wide<I>() -> bool {
    size_of::<I>() == size_of::<u32>()
}

pub(crate) fn widen<I: Index>(indices: &[I]) -> Cow<'_, [u32]> {
    if is_wide::<I>() {
        bytemuck::cast_slice(indices).into()
    } else {
        indices.iter().map(|&index| index.into()).collect()
    }
}

/// Converts indices by keeping their low bits, so `u32::MAX` becomes the largest value of `I`.
pub(crate) fn narrow<I: Index>(indices: Vec<u32>) -> Vec<I> {
    bytemuck::try_cast_vec(indices).unwrap_or_else(|(_, wide)| wide.into_iter().map(I::truncate).collect())
}

/// Calls `change` on the indices as 32-bit values, and stores the result back.
pub(crate) fn edit<I: Index, R>(indices: &mut [I], change: impl FnOnce(&mut [u32]) -> R) -> R {
    if is_wide::<I>() {
        return change(bytemuck::cast_slice_mut(indices));
    }
    let mut wide = widen(indices).into_owned();
    let result = change(&mut wide);
    for (index, wide) in indices.iter_mut().zip(wide) {
        assert!(wide <= u16::MAX.into(), "the index {wide} does not fit 16 bits");
        *index = I::truncate(wide);
    }
    result
}
