//! The backend for WebAssembly's SIMD instructions, with four lanes.

#![allow(unsafe_code, unused_unsafe, reason = "`intrinsics!` is written for backends whose instructions are unsafe")]

use std::arch::wasm32::*;

use bytemuck::{bytes_of, cast, pod_read_unaligned};

use super::{Lanes, Simd, intrinsics};

/// An engine validates a module before it runs it, so there is nothing to detect.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Simd128;

/// Deinterleaves the bytes of two registers.
#[inline(always)]
fn unzip_bytes(a: v128, b: v128) -> [v128; 2] {
    [
        u8x16_shuffle::<0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30>(a, b),
        u8x16_shuffle::<1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31>(a, b),
    ]
}

/// Interleaves the bytes of two registers.
#[inline(always)]
fn zip_bytes(a: v128, b: v128) -> [v128; 2] {
    [
        u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(a, b),
        u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(a, b),
    ]
}

impl Lanes for Simd128 {
    type Register = v128;
    const LANES: usize = 4;

    intrinsics! {
        and(a, b) = v128_and;
        or(a, b) = v128_or;
        xor(a, b) = v128_xor;
        select(mask, set, clear) = |mask, set, clear| v128_bitselect(set, clear, mask);
        add(a, b) = i32x4_add;
        sub(a, b) = i32x4_sub;
        min(a, b) = i32x4_min;
        max(a, b) = i32x4_max;
        add_f32(a, b) = f32x4_add;
        sub_f32(a, b) = f32x4_sub;
        mul_f32(a, b) = f32x4_mul;
        div_f32(a, b) = f32x4_div;
        sqrt_f32(a) = f32x4_sqrt;
        min_f32(a, b) = |a, b| f32x4_pmin(b, a);
        max_f32(a, b) = |a, b| f32x4_pmax(b, a);
        greater_f32(a, b) = f32x4_gt;
        convert_to_f32(a) = f32x4_convert_i32x4;
        round_f32(a) = |a| i32x4_trunc_sat_f32x4(f32x4_nearest(a));
    }

    #[inline(always)]
    fn splat(self, word: i32) -> v128 {
        i32x4_splat(word)
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> v128 {
        pod_read_unaligned(&bytes[..16])
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8], a: v128) {
        bytes[..16].copy_from_slice(bytes_of(&a));
    }

    #[inline(always)]
    fn zip(self, a: v128, b: v128) -> [v128; 2] {
        [u32x4_shuffle::<0, 4, 1, 5>(a, b), u32x4_shuffle::<2, 6, 3, 7>(a, b)]
    }

    #[inline(always)]
    fn unzip(self, a: v128, b: v128) -> [v128; 2] {
        [u32x4_shuffle::<0, 2, 4, 6>(a, b), u32x4_shuffle::<1, 3, 5, 7>(a, b)]
    }

    #[inline(always)]
    fn shift_left(self, a: v128, count: u32) -> v128 {
        i32x4_shl(a, count)
    }

    #[inline(always)]
    fn shift_right(self, a: v128, count: u32) -> v128 {
        i32x4_shr(a, count)
    }

    #[inline(always)]
    fn shift_right_unsigned(self, a: v128, count: u32) -> v128 {
        u32x4_shr(a, count)
    }
}

impl Simd for Simd128 {
    intrinsics! {
        shuffle(bytes, indices) = u8x16_swizzle;
        add_u8(a, b) = u8x16_add;
        sub_u8(a, b) = u8x16_sub;
        min_u8(a, b) = u8x16_min;
        equal_u8(a, b) = u8x16_eq;
        add_u16(a, b) = u16x8_add;
        sub_u16(a, b) = u16x8_sub;
        splat_last_lane(a) = |a| u32x4_shuffle::<3, 3, 3, 3>(a, a);
    }

    #[inline(always)]
    fn load_group(self, bytes: &[u8]) -> v128 {
        self.load(bytes)
    }

    #[inline(always)]
    fn store_groups(self, bytes: &mut [u8], _spacing: usize, a: v128) {
        self.store(bytes, a);
    }

    #[inline(always)]
    fn first_group(self, a: v128) -> [u8; 16] {
        cast(a)
    }

    #[inline(always)]
    fn bitmask(self, mask: v128) -> u32 {
        u8x16_bitmask(mask).into()
    }

    #[inline(always)]
    fn split_bytes(self, [a, b, c, d]: [v128; 4]) -> [v128; 4] {
        let [ab, cd] = [unzip_bytes(a, b), unzip_bytes(c, d)];
        let [even, odd] = [unzip_bytes(ab[0], cd[0]), unzip_bytes(ab[1], cd[1])];
        [even[0], odd[0], even[1], odd[1]]
    }

    #[inline(always)]
    fn join_bytes(self, [a, b, c, d]: [v128; 4]) -> [v128; 4] {
        let [even, odd] = [zip_bytes(a, c), zip_bytes(b, d)];
        cast([zip_bytes(even[0], odd[0]), zip_bytes(even[1], odd[1])])
    }

    #[inline(always)]
    fn scan(self, a: v128, combine: impl Fn(v128, v128) -> v128) -> v128 {
        let zero = self.splat(0);
        let pairs = combine(a, u32x4_shuffle::<3, 4, 5, 6>(zero, a));
        combine(pairs, u32x4_shuffle::<2, 3, 4, 5>(zero, pairs))
    }

    #[inline(always)]
    fn splat_last_group(self, a: v128) -> v128 {
        a
    }

    #[inline(always)]
    fn previous_group(self, _: v128) -> v128 {
        self.splat(0)
    }
}
