//! Wraps registers in number types with operators, so that a kernel reads like the scalar formula that it computes.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Shl, Shr, Sub};

use super::Lanes;

/// A vector with an `i32` in every lane. Its arithmetic wraps on overflow.
#[derive(Clone, Copy)]
pub(crate) struct Int<L: Lanes>(pub(crate) L, pub(crate) L::Register);

/// A vector with an `f32` in every lane.
#[derive(Clone, Copy)]
pub(crate) struct Float<L: Lanes>(L, L::Register);

/// The right-hand side of an operation on `N`, which is another `N` or a scalar that is broadcast to all lanes.
pub(crate) trait Operand<N>: Copy {
    fn broadcast_like(self, other: N) -> N;
}

macro_rules! number {
    ($number:ident of $scalar:ty { $($trait:ident::$method:ident = $operation:ident),+ } $min:ident $max:ident) => {
        impl<L: Lanes> Operand<Self> for $number<L> {
            #[inline(always)]
            fn broadcast_like(self, _: Self) -> Self {
                self
            }
        }

        impl<L: Lanes> Operand<$number<L>> for $scalar {
            #[inline(always)]
            fn broadcast_like(self, other: $number<L>) -> $number<L> {
                $number(other.0, other.0.splat(bytemuck::cast(self)))
            }
        }

        $(impl<L: Lanes, R: Operand<Self>> $trait<R> for $number<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: R) -> Self {
                Self(self.0, self.0.$operation(self.1, other.broadcast_like(self).1))
            }
        })+

        impl<L: Lanes> $number<L> {
            /// Returns a vector of the same backend with `value` in every lane.
            #[inline(always)]
            pub(crate) fn splat(self, value: $scalar) -> Self {
                value.broadcast_like(self)
            }

            #[inline(always)]
            pub(crate) fn min(self, other: impl Operand<Self>) -> Self {
                Self(self.0, self.0.$min(self.1, other.broadcast_like(self).1))
            }

            #[inline(always)]
            pub(crate) fn max(self, other: impl Operand<Self>) -> Self {
                Self(self.0, self.0.$max(self.1, other.broadcast_like(self).1))
            }

            /// Clamps each lane to `low..=high`. A quiet NaN gives `low`. Compilers for AArch64 treat a signalling NaN
            /// differently, so clamp the result of arithmetic, and not raw input.
            #[inline(always)]
            pub(crate) fn clamp(self, low: $scalar, high: $scalar) -> Self {
                self.max(low).min(high)
            }

            /// Returns `other` in the lanes where `mask` is set, and `self` in the others.
            #[inline(always)]
            pub(crate) fn replace(self, mask: Int<L>, other: impl Operand<Self>) -> Self {
                Self(self.0, self.0.select(mask.1, other.broadcast_like(self).1, self.1))
            }
        }
    };
}

number!(Int of i32 {
    Add::add = add, Sub::sub = sub, BitAnd::bitand = and, BitOr::bitor = or, BitXor::bitxor = xor
} min max);
number!(Float of f32 {
    Add::add = add_f32, Sub::sub = sub_f32, Mul::mul = mul_f32, Div::div = div_f32
} min_f32 max_f32);

impl<L: Lanes> Shl<u32> for Int<L> {
    type Output = Self;

    #[inline(always)]
    fn shl(self, count: u32) -> Self {
        Self(self.0, self.0.shift_left(self.1, count))
    }
}

impl<L: Lanes> Shr<u32> for Int<L> {
    type Output = Self;

    #[inline(always)]
    fn shr(self, count: u32) -> Self {
        Self(self.0, self.0.shift_right(self.1, count))
    }
}

impl<L: Lanes> Int<L> {
    /// Extracts the `bits` bits from bit `start` upwards, and sign-extends them.
    #[inline(always)]
    pub(crate) fn signed_field(self, start: u32, bits: u32) -> Self {
        self << (32 - start - bits) >> (32 - bits)
    }

    /// Returns a mask of the lanes in which this bit is set.
    #[inline(always)]
    pub(crate) fn has_bit(self, bit: u32) -> Self {
        self.signed_field(bit, 1)
    }

    #[inline(always)]
    pub(crate) fn to_float(self) -> Float<L> {
        Float(self.0, self.0.convert_to_f32(self.1))
    }
}

impl<L: Lanes> Float<L> {
    #[inline(always)]
    pub(crate) fn from_bits(bits: Int<L>) -> Self {
        Self(bits.0, bits.1)
    }

    #[inline(always)]
    pub(crate) fn to_bits(self) -> Int<L> {
        Int(self.0, self.1)
    }

    /// Rounds to the nearest integer, which must fit in an `i32`.
    #[inline(always)]
    pub(crate) fn round(self) -> Int<L> {
        Int(self.0, self.0.round_f32(self.1))
    }

    #[inline(always)]
    pub(crate) fn sqrt(self) -> Self {
        Self(self.0, self.0.sqrt_f32(self.1))
    }

    #[inline(always)]
    pub(crate) fn abs(self) -> Self {
        Self::from_bits(self.to_bits() & i32::MAX)
    }

    /// Negates the lanes in which `other` has its sign bit set.
    #[inline(always)]
    pub(crate) fn times_sign_of(self, other: Self) -> Self {
        Self::from_bits(self.to_bits() ^ (other.to_bits() & i32::MIN))
    }

    /// Clamps to `-limit..=limit`. A NaN gives zero.
    #[inline(always)]
    pub(crate) fn limit(self, limit: f32) -> Self {
        let is_number = self.abs().greater(-1.0);
        Self::from_bits(self.clamp(-limit, limit).to_bits() & is_number)
    }

    /// Returns a mask of the lanes that are greater than `other`.
    #[inline(always)]
    pub(crate) fn greater(self, other: impl Operand<Self>) -> Int<L> {
        Int(self.0, self.0.greater_f32(self.1, other.broadcast_like(self).1))
    }
}
