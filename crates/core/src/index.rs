//! The two types of vertex indices.
//!
//! Algorithms are compiled once, for 32 bits. Their entry points widen 16-bit indices on the way in and narrow them on
//! the way out, which costs a copy that is small beside any of them.

use std::borrow::Cow;

/// A vertex index: `u16` or `u32`.
pub trait Index: sealed::Index {}
impl Index for u16 {}
impl Index for u32 {}

mod sealed {
    pub trait Index: bytemuck::Pod + Into<u32> + Eq + Send + Sync {
        /// Keeps the low bits.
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
    if is_wide::<I>() { bytemuck::cast_slice(indices).into() } else { indices.iter().map(|&at| at.into()).collect() }
}

/// Keeps the low bits, so the highest number stays the highest.
pub(crate) fn narrow<I: Index>(indices: Vec<u32>) -> Vec<I> {
    bytemuck::try_cast_vec(indices).unwrap_or_else(|(_, wide)| wide.into_iter().map(I::truncate).collect())
}

/// Lets `change` work on the indices as if they were wide.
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
