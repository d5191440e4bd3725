//! The instruction sets that kernels run on, and the choice between them at run time.
//!
//! A kernel is written once, generic over [`Lanes`] or [`Simd`]. A value of an implementing type is proof that the
//! processor has the instructions, which makes every operation safe to call. Each operation gives the same bits on
//! every backend.
//!
//! Whatever a [`Task`] calls with a backend must be `#[inline(always)]`: it gets the instruction set only by becoming
//! part of the one function that enables it.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;
mod number;
mod prefetch;
mod scalar;
#[cfg(test)]
mod tests;

pub(crate) use number::{Float, Int};
pub(crate) use prefetch::prefetch;
pub(crate) use scalar::Scalar;

#[cfg(target_endian = "big")]
compile_error!("the kernels take components out of little-endian words");

/// Work that can be done with or without vector instructions.
pub(crate) trait Task {
    type Output;

    fn scalar(self) -> Self::Output;
    fn vector<S: Simd>(self, simd: S) -> Self::Output;
}

/// Does `task` with the fastest instructions that this processor has.
pub(crate) fn run<T: Task>(task: T) -> T::Output {
    #[cfg(test)]
    if tests::SCALAR_ONLY.get() {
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
    task.scalar()
}

/// Operations on a register of 32-bit lanes. [`Int`] and [`Float`] put operators on them.
///
/// Integers are signed and wrap. A comparison gives a mask: all ones in the lanes where it holds, zero in the rest.
pub(crate) trait Lanes: Copy {
    type Register: Copy;
    const LANES: usize;
    const BYTES: usize = 4 * Self::LANES;

    fn splat(self, word: i32) -> Self::Register;
    /// Reads the start of `bytes`, and panics if they do not fill a register.
    fn load(self, bytes: &[u8]) -> Self::Register;
    /// Writes the start of `bytes`, and panics if they cannot hold a register.
    fn store(self, bytes: &mut [u8], a: Self::Register);
    /// Alternates the lanes of `a` and `b`.
    fn zip(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2];
    /// Undoes [`zip`](Self::zip).
    fn unzip(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2];

    fn and(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn or(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn xor(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn select(self, mask: Self::Register, set: Self::Register, clear: Self::Register) -> Self::Register;

    fn add(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sub(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn min(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn max(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// `count` is below 32, here and in the other shifts.
    fn shift_left(self, a: Self::Register, count: u32) -> Self::Register;
    fn shift_right(self, a: Self::Register, count: u32) -> Self::Register;
    fn shift_right_unsigned(self, a: Self::Register, count: u32) -> Self::Register;

    fn add_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sub_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn mul_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn div_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sqrt_f32(self, a: Self::Register) -> Self::Register;
    /// `if a < b { a } else { b }`, so a NaN in `a` gives `b`.
    fn min_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// `if a > b { a } else { b }`, so a NaN in `a` gives `b`.
    fn max_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn greater_f32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn convert_to_f32(self, a: Self::Register) -> Self::Register;
    /// The nearest integer, with ties to even. Backends agree only where it fits an `i32`.
    fn round_f32(self, a: Self::Register) -> Self::Register;
}

/// The operations on bytes and across lanes that only a real vector register has.
///
/// A register holds one or two *groups* of 16 bytes. Moving data between them is slow.
pub(crate) trait Simd: Lanes {
    /// Puts the first 16 of `bytes` in every group of the register, and panics if there are fewer.
    fn load_group(self, bytes: &[u8]) -> Self::Register;
    /// Writes the groups `spacing` bytes apart, and panics if `bytes` cannot hold them.
    fn store_groups(self, bytes: &mut [u8], spacing: usize, a: Self::Register);
    fn first_group(self, a: Self::Register) -> [u8; 16];
    /// Picks bytes within each group. An index is below 16, or is 128 or more and gives zero.
    fn shuffle(self, bytes: Self::Register, indices: Self::Register) -> Self::Register;
    /// One bit for each byte of a mask, lowest first.
    fn bitmask(self, mask: Self::Register) -> u32;

    fn add_u8(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sub_u8(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn min_u8(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn equal_u8(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn add_u16(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sub_u16(self, a: Self::Register, b: Self::Register) -> Self::Register;

    /// Turns four registers of words into the words' first, second, third and fourth bytes.
    fn split_bytes(self, words: [Self::Register; 4]) -> [Self::Register; 4];
    /// Turns first, second, third and fourth bytes into words, within each group: the 16 words that a group makes
    /// are in that same group of the four registers.
    fn join_bytes(self, bytes: [Self::Register; 4]) -> [Self::Register; 4];
    /// Folds each lane with those before it in its group. `combine` is associative, and zero is its identity.
    fn scan(
        self,
        a: Self::Register,
        combine: impl Fn(Self::Register, Self::Register) -> Self::Register,
    ) -> Self::Register;
    /// Fills each group with its last lane.
    fn splat_last_lane(self, a: Self::Register) -> Self::Register;
    /// Puts the last group in every group.
    fn splat_last_group(self, a: Self::Register) -> Self::Register;
    /// Gives each group the one before it, and the first zero.
    fn previous_group(self, a: Self::Register) -> Self::Register;
}

/// Defines operations that are a single intrinsic, whatever types it gives its registers.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! intrinsics {
    ($($name:ident($($argument:ident),+) = $intrinsic:expr;)+) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self::Register),+) -> Self::Register {
            // SAFETY: `self` proves that the processor has the instruction, which touches no memory.
            bytemuck::cast(unsafe { $intrinsic($(bytemuck::cast($argument)),+) })
        }
    )+};
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use intrinsics;
