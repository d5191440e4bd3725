//! Tests what every decoder guarantees: it returns an error for invalid data, does not allocate, and does not read its
//! destination.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use bytemuck::Pod;
use fastrand::Rng;
use gltfpack_core::codec::vertex::{self, Effort};
use gltfpack_core::codec::{DecodeError, sequence, triangles};
use gltfpack_core::filter;

use crate::samples;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the ones that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the memory came from `System`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn without_allocating<T>(work: impl FnOnce() -> T) -> T {
    let before = ALLOCATIONS.get();
    let result = work();
    assert_eq!(ALLOCATIONS.get(), before, "a decoder allocated");
    result
}

/// Runs `decode` into `len` values on a valid stream, and on many corrupted copies of it.
fn check<T: Pod + PartialEq>(
    rng: &mut Rng,
    stream: &[u8],
    len: usize,
    decode: impl Fn(&mut [T], &[u8]) -> Result<(), DecodeError>,
) {
    let decode_over = |byte: u8, stream: &[u8]| {
        let mut destination = vec![T::zeroed(); len];
        bytemuck::cast_slice_mut(&mut destination).fill(byte);
        without_allocating(|| decode(&mut destination, stream)).map(|()| destination)
    };
    assert!(decode_over(0, stream).is_ok());
    assert!(decode_over(0, stream) == decode_over(0xff, stream));

    let ends = (0..stream.len()).filter(|&end| end < 50 || end + 50 > stream.len() || rng.u8(..50) == 0);
    for end in ends {
        assert!(decode_over(0, &stream[..end]).is_err(), "{end} of {} bytes pass", stream.len());
    }
    assert!(decode_over(0, &[stream, &[0]].concat()).is_err(), "a byte too many passes");

    // There is no checksum, so corruption can produce another valid stream. That must fill the destination too.
    for _ in 0..100 {
        let damaged = samples::damaged(rng, stream);
        assert!(decode_over(0, &damaged) == decode_over(0xff, &damaged));
    }
}

#[test]
fn vertex_decoder() {
    samples::for_seeds(200, |rng| {
        let count = samples::count(rng);
        let stride = 4 * if rng.u8(..5) == 0 { rng.usize(1..=64) } else { rng.usize(1..=6) };
        let version = if rng.bool() { vertex::Version::V0 } else { vertex::Version::V1 };
        let stream = vertex::encode(&samples::vertices(rng, count, stride), stride, version, Effort::Best);
        check(rng, &stream, count * stride, |destination, stream| vertex::decode(destination, stride, stream));
    });
}

#[test]
fn triangle_decoder() {
    samples::for_seeds(200, |rng| {
        let count = 3 * samples::count(rng);
        let version = if rng.bool() { triangles::Version::V0 } else { triangles::Version::V1 };
        let stream = triangles::encode(&samples::indices(rng, count, u32::MAX), version);
        check::<u32>(rng, &stream, count, triangles::decode);
    });
}

#[test]
fn sequence_decoder() {
    samples::for_seeds(200, |rng| {
        let count = samples::count(rng);
        let stream = sequence::encode(&samples::indices(rng, count, 1 << 30));
        check::<u16>(rng, &stream, count, sequence::decode);
    });
}

#[test]
fn filter_decoders_allocate_nothing() {
    without_allocating(|| {
        filter::decode_octahedral(&mut [[1i8; 4]; 99]);
        filter::decode_octahedral(&mut [[1i16; 4]; 99]);
        filter::decode_quaternion(&mut [[1; 4]; 99]);
        filter::decode_exponential(&mut [1; 99]);
        filter::decode_color(&mut [[2u8; 4]; 99]);
        filter::decode_color(&mut [[2u16; 4]; 99]);
    });
}
