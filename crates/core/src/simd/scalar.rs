//! The scalar backend, with one lane in plain Rust. It is the reference for each operation.

use super::Lanes;

/// The token of the scalar backend, which runs on every processor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scalar;

macro_rules! operations {
    ($($name:ident($($argument:ident: $type:ty),+) = $result:expr;)+) => {$(
        #[inline(always)]
        fn $name(self, $($argument: i32),+) -> i32 {
            $(let $argument: $type = bytemuck::cast($argument);)+
            bytemuck::cast($result)
        }
    )+};
}

impl Lanes for Scalar {
    type Register = i32;
    const LANES: usize = 1;

    operations! {
        splat(word: i32) = word;
        and(a: i32, b: i32) = a & b;
        or(a: i32, b: i32) = a | b;
        xor(a: i32, b: i32) = a ^ b;
        select(mask: i32, set: i32, clear: i32) = mask & set | !mask & clear;
        add(a: i32, b: i32) = a.wrapping_add(b);
        sub(a: i32, b: i32) = a.wrapping_sub(b);
        min(a: i32, b: i32) = a.min(b);
        max(a: i32, b: i32) = a.max(b);
        add_f32(a: f32, b: f32) = a + b;
        sub_f32(a: f32, b: f32) = a - b;
        mul_f32(a: f32, b: f32) = a * b;
        div_f32(a: f32, b: f32) = a / b;
        sqrt_f32(a: f32) = a.sqrt();
        min_f32(a: f32, b: f32) = if a < b { a } else { b };
        max_f32(a: f32, b: f32) = if a > b { a } else { b };
        greater_f32(a: f32, b: f32) = -i32::from(a > b);
        convert_to_f32(a: i32) = a as f32;
        round_f32(a: f32) = a.round_ties_even() as i32;
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> i32 {
        bytemuck::pod_read_unaligned(&bytes[..4])
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8], a: i32) {
        bytes[..4].copy_from_slice(&a.to_le_bytes());
    }

    #[inline(always)]
    fn zip(self, a: i32, b: i32) -> [i32; 2] {
        [a, b]
    }

    #[inline(always)]
    fn unzip(self, a: i32, b: i32) -> [i32; 2] {
        [a, b]
    }

    #[inline(always)]
    fn shift_left(self, a: i32, count: u32) -> i32 {
        a << count
    }

    #[inline(always)]
    fn shift_right(self, a: i32, count: u32) -> i32 {
        a >> count
    }

    #[inline(always)]
    fn shift_right_unsigned(self, a: i32, count: u32) -> i32 {
        (a as u32 >> count) as i32
    }
}
