//! The SIMD backends that kernels run on, and the dispatch between them at run time.
//!
//! A kernel is written once, generic over [`Lanes`] or [`Simd`]. A value of an implementing type is a token that proves
//! that the processor has the instructions, which makes every operation safe to call. Each operation gives the same
//! bits on every backend.
//!
//! Every function that a [`Task`] calls with a backend must be `#[inline(always)]`. It is compiled for the instruction
//! set only if it is inlined into the one function that has the `target_feature` attribute.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;
mod number;
mod prefetch;
mod scalar;
#[cfg(target_feature = "simd128")]
mod wasm;

pub(crate) use number::{Float, Int};
pub(crate) use prefetch::prefetch;
pub(crate) use scalar::Scalar;

#[cfg(target_endian = "big")]
compile_error!("the kernels take components out of little-endian words");

#[cfg(test)]
thread_local! {
    /// Tests set this flag to make [`run`] use the scalar backend.
    pub(crate) static SCALAR_ONLY: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// A computation with a scalar and a vector implementation, which give the same result.
pub(crate) trait Task {
    type Output;

    fn scalar(self) -> Self::Output;
    fn vector<S: Simd>(self, simd: S) -> Self::Output;
}

/// Runs `task` on the fastest backend that this processor supports.
pub(crate) fn run<T: Task>(task: T) -> T::Output {
    #[cfg(test)]
    if SCALAR_ONLY.get() {
        return task.scalar();
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = avx2::Avx2::detect() {
        return avx2.run(task);
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(neon) = neon::Neon::detect() {
        return neon.run(task);
    }
    #[cfg(target_feature = "simd128")]
    return task.vector(wasm::Simd128);
    #[cfg(not(target_feature = "simd128"))]
    task.scalar()
}

/// The operations on a register of 32-bit lanes. [`Int`] and [`Float`] wrap them in operators.
///
/// Integers are signed and wrap on overflow. A comparison returns a mask, which is all ones in the lanes where it holds
/// and zero in the others.
pub(crate) trait Lanes: Copy {
    type Register: Copy;
    const LANES: usize;
    const BYTES: usize = 4 * Self::LANES;

    fn splat(self, word: i32) -> Self::Register;
    /// Loads a register from the start of `bytes`, and panics if the slice is too short.
    fn load(self, bytes: &[u8]) -> Self::Register;
    /// Stores a register at the start of `bytes`, and panics if the slice is too short.
    fn store(self, bytes: &mut [u8], a: Self::Register);
    /// Interleaves the lanes of `a` and `b`.
    fn zip(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2];
    /// Deinterleaves two registers, which is the inverse of [`zip`](Self::zip).
    fn unzip(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2];

    fn and(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn or(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn xor(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn select(self, mask: Self::Register, set: Self::Register, clear: Self::Register) -> Self::Register;

    fn add(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sub(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn min(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn max(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// Shifts each lane left. `count` must be below 32, here and in the other shifts.
    fn shift_left(self, a: Self::Register, count: u32) -> Self::Register;
    fn shift_right(self, a: Self::Register, count: u32) -> Self::Register;
    fn shift_right_unsigned(self, a: Self::Register, count: u32) -> Self::Register;

    fn add_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sub_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn mul_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn div_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sqrt_f32(self, a: Self::Register) -> Self::Register;
    /// Computes `if a < b { a } else { b }`, so a NaN in `a` gives `b`.
    fn min_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// Computes `if a > b { a } else { b }`, so a NaN in `a` gives `b`.
    fn max_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn greater_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn convert_to_f32(self, a: Self::Register) -> Self::Register;
    /// Rounds to the nearest integer, with ties to even. The backends agree only if the result fits in an `i32`.
    fn round_f32(self, a: Self::Register) -> Self::Register;
}

/// The byte and cross-lane operations, which only the vector backends have.
///
/// A register holds one or two *groups* of 16 bytes. Moving data between groups is slow.
pub(crate) trait Simd: Lanes {
    /// Broadcasts the first 16 of `bytes` to every group of the register, and panics if there are fewer.
    fn load_group(self, bytes: &[u8]) -> Self::Register;
    /// Stores the groups `spacing` bytes apart, and panics if `bytes` is too short.
    fn store_groups(self, bytes: &mut [u8], spacing: usize, a: Self::Register);
    fn first_group(self, a: Self::Register) -> [u8; 16];
    /// Shuffles bytes within each group. Each index must be below 16, or else at least 128, which gives zero.
    fn shuffle(self, bytes: Self::Register, indices: Self::Register) -> Self::Register;
    /// Returns one bit for each byte of a mask, with the first byte in the lowest bit.
    fn bitmask(self, mask: Self::Register) -> u32;

    fn add_u8(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sub_u8(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn min_u8(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn equal_u8(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn add_u16(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sub_u16(self, a: Self::Register, b: Self::Register) -> Self::Register;

    /// Transposes four registers of words into registers of their first, second, third and fourth bytes.
    fn split_bytes(self, words: [Self::Register; 4]) -> [Self::Register; 4];
    /// Transposes first, second, third and fourth bytes into words, within each group. The 16 words of a group end up
    /// in that same group of the four registers.
    fn join_bytes(self, bytes: [Self::Register; 4]) -> [Self::Register; 4];
    /// Computes an inclusive prefix scan within each group. `combine` must be associative, with zero as its identity.
    fn scan(
        self,
        a: Self::Register,
        combine: impl Fn(Self::Register, Self::Register) -> Self::Register,
    ) -> Self::Register;
    /// Broadcasts the last lane of each group to that whole group.
    fn splat_last_lane(self, a: Self::Register) -> Self::Register;
    /// Broadcasts the last group to every group.
    fn splat_last_group(self, a: Self::Register) -> Self::Register;
    /// Moves each group up by one, and fills the first group with zeros.
    fn previous_group(self, a: Self::Register) -> Self::Register;
}

/// Defines operations that are a single intrinsic, casting the registers to and from the intrinsic's types.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_feature = "simd128"))]
macro_rules! intrinsics {
    ($($name:ident($($argument:ident),+) = $intrinsic:expr;)+) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self::Register),+) -> Self::Register {
            // SAFETY: `self` proves that the processor has the instruction, which touches no memory.
            bytemuck::cast(unsafe { $intrinsic($(bytemuck::cast($argument)),+) })
        }
    )+};
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_feature = "simd128"))]
use intrinsics;
