//! The NEON backend for AArch64, with four lanes.

#![allow(unsafe_code)]

use std::arch::aarch64::*;

use bytemuck::cast;

use super::{Lanes, Simd, Task, intrinsics};

/// A token that proves that the processor has NEON.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neon(());

impl Neon {
    pub(super) fn detect() -> Option<Self> {
        std::arch::is_aarch64_feature_detected!("neon").then_some(Self(()))
    }

    pub(super) fn run<T: Task>(self, task: T) -> T::Output {
        #[target_feature(enable = "neon")]
        fn enabled<T: Task>(neon: Neon, task: T) -> T::Output {
            task.vector(neon)
        }
        // SAFETY: `self` proves that `detect` found NEON.
        unsafe { enabled(self, task) }
    }
}

impl Lanes for Neon {
    type Register = uint8x16_t;
    const LANES: usize = 4;

    intrinsics! {
        and(a, b) = vandq_u8;
        or(a, b) = vorrq_u8;
        xor(a, b) = veorq_u8;
        select(mask, set, clear) = vbslq_u8;
        add(a, b) = vaddq_s32;
        sub(a, b) = vsubq_s32;
        min(a, b) = vminq_s32;
        max(a, b) = vmaxq_s32;
        add_f32(a, b) = vaddq_f32;
        sub_f32(a, b) = vsubq_f32;
        mul_f32(a, b) = vmulq_f32;
        div_f32(a, b) = vdivq_f32;
        sqrt_f32(a) = vsqrtq_f32;
        greater_f32(a, b) = vcgtq_f32;
        convert_to_f32(a) = vcvtq_f32_s32;
        round_f32(a) = vcvtnq_s32_f32;
    }

    // NEON's own minimum and maximum treat NaN and signed zeros differently from the other backends.
    #[inline(always)]
    fn min_f32(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        self.select(self.greater_f32(b, a), a, b)
    }

    #[inline(always)]
    fn max_f32(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        self.select(self.greater_f32(a, b), a, b)
    }

    #[inline(always)]
    fn splat(self, word: i32) -> uint8x16_t {
        cast([word; 4])
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> uint8x16_t {
        // SAFETY: `self` proves NEON, the slice has the 16 bytes, and they need no alignment.
        unsafe { vld1q_u8(bytes[..16].as_ptr()) }
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8], a: uint8x16_t) {
        // SAFETY: `self` proves NEON, the slice has the 16 bytes, and they need no alignment.
        unsafe { vst1q_u8(bytes[..16].as_mut_ptr(), a) }
    }

    #[inline(always)]
    fn zip(self, a: uint8x16_t, b: uint8x16_t) -> [uint8x16_t; 2] {
        // SAFETY: `self` proves NEON.
        cast(unsafe { vzipq_u32(cast(a), cast(b)) })
    }

    #[inline(always)]
    fn unzip(self, a: uint8x16_t, b: uint8x16_t) -> [uint8x16_t; 2] {
        // SAFETY: `self` proves NEON.
        cast(unsafe { vuzpq_u32(cast(a), cast(b)) })
    }

    #[inline(always)]
    fn shift_left(self, a: uint8x16_t, count: u32) -> uint8x16_t {
        // SAFETY: `self` proves NEON.
        cast(unsafe { vshlq_s32(cast(a), vdupq_n_s32(count as i32)) })
    }

    #[inline(always)]
    fn shift_right(self, a: uint8x16_t, count: u32) -> uint8x16_t {
        // SAFETY: `self` proves NEON.
        cast(unsafe { vshlq_s32(cast(a), vdupq_n_s32(-(count as i32))) })
    }

    #[inline(always)]
    fn shift_right_unsigned(self, a: uint8x16_t, count: u32) -> uint8x16_t {
        // SAFETY: `self` proves NEON.
        cast(unsafe { vshlq_u32(cast(a), vdupq_n_s32(-(count as i32))) })
    }
}

impl Simd for Neon {
    intrinsics! {
        shuffle(bytes, indices) = vqtbl1q_u8;
        add_u8(a, b) = vaddq_u8;
        sub_u8(a, b) = vsubq_u8;
        min_u8(a, b) = vminq_u8;
        equal_u8(a, b) = vceqq_u8;
        add_u16(a, b) = vaddq_u16;
        sub_u16(a, b) = vsubq_u16;
        splat_last_lane(a) = vdupq_laneq_u32::<3>;
    }

    #[inline(always)]
    fn load_group(self, bytes: &[u8]) -> uint8x16_t {
        self.load(bytes)
    }

    #[inline(always)]
    fn store_groups(self, bytes: &mut [u8], _spacing: usize, a: uint8x16_t) {
        self.store(bytes, a);
    }

    #[inline(always)]
    fn first_group(self, a: uint8x16_t) -> [u8; 16] {
        cast(a)
    }

    #[inline(always)]
    fn bitmask(self, mask: uint8x16_t) -> u32 {
        let bits = self.and(mask, self.load_group(&[1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128]));
        // SAFETY: `self` proves NEON.
        u32::from(unsafe { vaddvq_u16(cast(vzip1q_u8(bits, vextq_u8::<8>(bits, bits)))) })
    }

    #[inline(always)]
    fn split_bytes(self, [a, b, c, d]: [uint8x16_t; 4]) -> [uint8x16_t; 4] {
        // SAFETY: `self` proves NEON.
        unsafe {
            let ab = vuzpq_u8(a, b);
            let cd = vuzpq_u8(c, d);
            let even = vuzpq_u8(ab.0, cd.0);
            let odd = vuzpq_u8(ab.1, cd.1);
            [even.0, odd.0, even.1, odd.1]
        }
    }

    #[inline(always)]
    fn join_bytes(self, [a, b, c, d]: [uint8x16_t; 4]) -> [uint8x16_t; 4] {
        // SAFETY: `self` proves NEON.
        unsafe {
            let even = vzipq_u8(a, c);
            let odd = vzipq_u8(b, d);
            let low = vzipq_u8(even.0, odd.0);
            let high = vzipq_u8(even.1, odd.1);
            [low.0, low.1, high.0, high.1]
        }
    }

    #[inline(always)]
    fn scan(self, a: uint8x16_t, combine: impl Fn(uint8x16_t, uint8x16_t) -> uint8x16_t) -> uint8x16_t {
        let zero = self.splat(0);
        // SAFETY: `self` proves NEON.
        unsafe {
            let pairs = combine(a, vextq_u8::<12>(zero, a));
            combine(pairs, vextq_u8::<8>(zero, pairs))
        }
    }

    #[inline(always)]
    fn splat_last_group(self, a: uint8x16_t) -> uint8x16_t {
        a
    }

    #[inline(always)]
    fn previous_group(self, _: uint8x16_t) -> uint8x16_t {
        self.splat(0)
    }
}
