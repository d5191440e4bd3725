//! The AVX2 backend for x86-64, with eight lanes.
//!
//! Most AVX2 shuffles work on each 128-bit half of a register separately, so the full-width ones here begin or end with
//! a permutation across the halves.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{Lanes, Simd, Task, intrinsics};

/// A token that proves that the processor has AVX2, BMI1, BMI2 and POPCNT.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }

    pub(super) fn run<T: Task>(self, task: T) -> T::Output {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn enabled<T: Task>(avx2: Avx2, task: T) -> T::Output {
            task.vector(avx2)
        }
        // SAFETY: `self` proves that `detect` found these features.
        unsafe { enabled(self, task) }
    }
}

impl Lanes for Avx2 {
    type Register = __m256i;
    const LANES: usize = 8;

    intrinsics! {
        and(a, b) = _mm256_and_si256;
        or(a, b) = _mm256_or_si256;
        xor(a, b) = _mm256_xor_si256;
        add(a, b) = _mm256_add_epi32;
        sub(a, b) = _mm256_sub_epi32;
        min(a, b) = _mm256_min_epi32;
        max(a, b) = _mm256_max_epi32;
        add_f32(a, b) = _mm256_add_ps;
        sub_f32(a, b) = _mm256_sub_ps;
        mul_f32(a, b) = _mm256_mul_ps;
        div_f32(a, b) = _mm256_div_ps;
        sqrt_f32(a) = _mm256_sqrt_ps;
        min_f32(a, b) = _mm256_min_ps;
        max_f32(a, b) = _mm256_max_ps;
        greater_f32(a, b) = _mm256_cmp_ps::<_CMP_GT_OQ>;
        convert_to_f32(a) = _mm256_cvtepi32_ps;
        round_f32(a) = _mm256_cvtps_epi32;
    }

    #[inline(always)]
    fn select(self, mask: __m256i, set: __m256i, clear: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        cast(unsafe { _mm256_blendv_ps(cast(clear), cast(set), cast(mask)) })
    }

    #[inline(always)]
    fn splat(self, word: i32) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_set1_epi32(word) }
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> __m256i {
        // SAFETY: `self` proves AVX2, the slice has the 32 bytes, and they need no alignment.
        unsafe { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8], a: __m256i) {
        // SAFETY: `self` proves AVX2, the slice has the 32 bytes, and they need no alignment.
        unsafe { _mm256_storeu_si256(bytes[..32].as_mut_ptr().cast(), a) }
    }

    #[inline(always)]
    fn zip(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let low = _mm256_unpacklo_epi32(a, b);
            let high = _mm256_unpackhi_epi32(a, b);
            [_mm256_permute2x128_si256::<0x20>(low, high), _mm256_permute2x128_si256::<0x31>(low, high)]
        }
    }

    #[inline(always)]
    fn unzip(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let low = _mm256_permute2x128_si256::<0x20>(a, b);
            let high = _mm256_permute2x128_si256::<0x31>(a, b);
            let even = _mm256_shuffle_ps::<0b10_00_10_00>(cast(low), cast(high));
            let odd = _mm256_shuffle_ps::<0b11_01_11_01>(cast(low), cast(high));
            [cast(even), cast(odd)]
        }
    }

    #[inline(always)]
    fn shift_left(self, a: __m256i, count: u32) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_sllv_epi32(a, self.splat(count as i32)) }
    }

    #[inline(always)]
    fn shift_right(self, a: __m256i, count: u32) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_srav_epi32(a, self.splat(count as i32)) }
    }

    #[inline(always)]
    fn shift_right_unsigned(self, a: __m256i, count: u32) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_srlv_epi32(a, self.splat(count as i32)) }
    }
}

impl Simd for Avx2 {
    intrinsics! {
        shuffle(bytes, indices) = _mm256_shuffle_epi8;
        add_u8(a, b) = _mm256_add_epi8;
        sub_u8(a, b) = _mm256_sub_epi8;
        min_u8(a, b) = _mm256_min_epu8;
        equal_u8(a, b) = _mm256_cmpeq_epi8;
        add_u16(a, b) = _mm256_add_epi16;
        sub_u16(a, b) = _mm256_sub_epi16;
        splat_last_lane(a) = _mm256_shuffle_epi32::<0b11_11_11_11>;
        splat_last_group(a) = _mm256_permute4x64_epi64::<0b11_10_11_10>;
    }

    #[inline(always)]
    fn load_group(self, bytes: &[u8]) -> __m256i {
        // SAFETY: `self` proves AVX2, the slice has the 16 bytes, and they need no alignment.
        unsafe { _mm256_broadcastsi128_si256(_mm_loadu_si128(bytes[..16].as_ptr().cast())) }
    }

    #[inline(always)]
    fn store_groups(self, bytes: &mut [u8], spacing: usize, a: __m256i) {
        // SAFETY: `self` proves AVX2, each slice has the 16 bytes, and they need no alignment.
        unsafe {
            _mm_storeu_si128(bytes[..16].as_mut_ptr().cast(), _mm256_castsi256_si128(a));
            _mm_storeu_si128(bytes[spacing..][..16].as_mut_ptr().cast(), _mm256_extracti128_si256::<1>(a));
        }
    }

    #[inline(always)]
    fn first_group(self, a: __m256i) -> [u8; 16] {
        // SAFETY: `self` proves AVX2.
        cast(unsafe { _mm256_castsi256_si128(a) })
    }

    #[inline(always)]
    fn bitmask(self, mask: __m256i) -> u32 {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_movemask_epi8(mask) as u32 }
    }

    #[inline(always)]
    fn split_bytes(self, words: [__m256i; 4]) -> [__m256i; 4] {
        let by_byte = self.load_group(&[0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]);
        let a = self.shuffle(words[0], by_byte);
        let b = self.shuffle(words[1], by_byte);
        let c = self.shuffle(words[2], by_byte);
        let d = self.shuffle(words[3], by_byte);
        // SAFETY: `self` proves AVX2.
        unsafe {
            let ab_low = _mm256_unpacklo_epi32(a, b);
            let ab_high = _mm256_unpackhi_epi32(a, b);
            let cd_low = _mm256_unpacklo_epi32(c, d);
            let cd_high = _mm256_unpackhi_epi32(c, d);
            let alternate_halves = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
            [
                _mm256_permutevar8x32_epi32(_mm256_unpacklo_epi64(ab_low, cd_low), alternate_halves),
                _mm256_permutevar8x32_epi32(_mm256_unpackhi_epi64(ab_low, cd_low), alternate_halves),
                _mm256_permutevar8x32_epi32(_mm256_unpacklo_epi64(ab_high, cd_high), alternate_halves),
                _mm256_permutevar8x32_epi32(_mm256_unpackhi_epi64(ab_high, cd_high), alternate_halves),
            ]
        }
    }

    #[inline(always)]
    fn join_bytes(self, [a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let ab_low = _mm256_unpacklo_epi8(a, b);
            let ab_high = _mm256_unpackhi_epi8(a, b);
            let cd_low = _mm256_unpacklo_epi8(c, d);
            let cd_high = _mm256_unpackhi_epi8(c, d);
            [
                _mm256_unpacklo_epi16(ab_low, cd_low),
                _mm256_unpackhi_epi16(ab_low, cd_low),
                _mm256_unpacklo_epi16(ab_high, cd_high),
                _mm256_unpackhi_epi16(ab_high, cd_high),
            ]
        }
    }

    #[inline(always)]
    fn scan(self, a: __m256i, combine: impl Fn(__m256i, __m256i) -> __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let pairs = combine(a, _mm256_slli_si256::<4>(a));
            combine(pairs, _mm256_slli_si256::<8>(pairs))
        }
    }

    #[inline(always)]
    fn previous_group(self, a: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_permute2x128_si256::<0x08>(a, a) }
    }
}
