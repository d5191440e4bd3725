//! The minimum and the maximum of vectors that hold no NaN, for the hot loops.
//!
//! WebAssembly's own operations propagate NaN, which takes an x86 processor eight instructions in place of one. Its
//! pseudo-minimum and pseudo-maximum do not.

use fearless_simd::prelude::*;

use super::lanes::Floats;

macro_rules! extremum {
    ($name:ident, $pseudo:ident) => {
        #[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
        #[inline(always)]
        pub(crate) fn $name<S: Simd>(a: Floats<S>, b: Floats<S>) -> Floats<S> {
            a.$name(b)
        }

        #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
        #[inline(always)]
        pub(crate) fn $name<S: Simd>(a: Floats<S>, b: Floats<S>) -> Floats<S> {
            use std::arch::wasm32::$pseudo;
            let [a0, a1, a2, a3] = bytemuck::cast(a.to_array());
            let [b0, b1, b2, b3] = bytemuck::cast(b.to_array());
            let quarters = [$pseudo(a0, b0), $pseudo(a1, b1), $pseudo(a2, b2), $pseudo(a3, b3)];
            Floats::load_array(a.token(), bytemuck::cast(quarters))
        }
    };
}

extremum!(min, f32x4_pmin);
extremum!(max, f32x4_pmax);
