//! Wraps meshoptimizer's codecs and filters in the signatures of ours, for the tests and the benchmarks.
//!
//! The `meshopt` crate's own wrappers take the stride from a type and allocate what they decode into.

#![allow(unsafe_code, reason = "this is a C boundary")]
#![allow(missing_docs, reason = "the function of the same name in the core crate documents each")]

use std::ffi::{c_int, c_void};
use std::sync::Mutex;

use bytemuck::Pod;
use gltfpack_core::Index;
use gltfpack_core::codec::vertex::Effort;
use gltfpack_core::codec::{meshlet, triangles, vertex};
use gltfpack_core::filter::ExponentMode;
use meshopt::ffi;

/// Returns the bytes that `encode` writes into a buffer of `bound` bytes.
///
/// # Safety
///
/// `encode` must return how many bytes it has written at the start of the buffer.
unsafe fn encoded(bound: usize, encode: impl FnOnce(*mut u8) -> usize) -> Vec<u8> {
    let mut output = Vec::with_capacity(bound);
    let len = encode(output.as_mut_ptr());
    // SAFETY: the caller guarantees that `encode` has written this many bytes.
    unsafe { output.set_len(len) };
    output
}

pub fn encode_vertices(vertices: &[u8], stride: usize, version: vertex::Version, effort: Effort) -> Vec<u8> {
    let source = vertices.as_ptr().cast();
    let count = vertices.len() / stride;
    // SAFETY: the sizes are those of the buffers.
    unsafe {
        let bound = ffi::meshopt_encodeVertexBufferBound(count, stride);
        encoded(bound, |output| {
            ffi::meshopt_encodeVertexBufferLevel(output, bound, source, count, stride, effort as _, version as _)
        })
    }
}

pub fn encode_triangles(indices: &[u32], version: triangles::Version) -> Vec<u8> {
    static VERSION_IS_GLOBAL: Mutex<()> = Mutex::new(());
    let _guard = VERSION_IS_GLOBAL.lock();
    // SAFETY: the sizes are those of the buffers.
    unsafe {
        ffi::meshopt_encodeIndexVersion(version as _);
        let bound = ffi::meshopt_encodeIndexBufferBound(indices.len(), u32::MAX as usize);
        encoded(bound, |output| ffi::meshopt_encodeIndexBuffer(output, bound, indices.as_ptr(), indices.len()))
    }
}

pub fn encode_sequence(indices: &[u32]) -> Vec<u8> {
    // SAFETY: the sizes are those of the buffers.
    unsafe {
        let bound = ffi::meshopt_encodeIndexSequenceBound(indices.len(), u32::MAX as usize);
        encoded(bound, |output| ffi::meshopt_encodeIndexSequence(output, bound, indices.as_ptr(), indices.len()))
    }
}

type Decoder = unsafe extern "C" fn(*mut c_void, usize, usize, *const u8, usize) -> c_int;

fn decode<T>(decoder: Decoder, destination: &mut [T], stride: usize, encoded: &[u8]) {
    let count = size_of_val(destination) / stride;
    // SAFETY: the sizes are those of the buffers, and the destination holds integers.
    let status = unsafe { decoder(destination.as_mut_ptr().cast(), count, stride, encoded.as_ptr(), encoded.len()) };
    assert_eq!(status, 0, "meshoptimizer rejects the stream");
}

pub fn decode_vertices(destination: &mut [u8], stride: usize, encoded: &[u8]) {
    decode(ffi::meshopt_decodeVertexBuffer, destination, stride, encoded);
}

pub fn decode_triangles<I: Index>(destination: &mut [I], encoded: &[u8]) {
    decode(ffi::meshopt_decodeIndexBuffer, destination, size_of::<I>(), encoded);
}

pub fn decode_sequence<I: Index>(destination: &mut [I], encoded: &[u8]) {
    decode(ffi::meshopt_decodeIndexSequence, destination, size_of::<I>(), encoded);
}

type Filter = unsafe extern "C" fn(*mut c_void, usize, usize, c_int, *const f32);

fn filter<T: Pod>(filter: Filter, destination: &mut [[T; 4]], source: &[[f32; 4]], bits: u32) {
    assert_eq!(destination.len(), source.len());
    let stride = size_of::<[T; 4]>();
    // SAFETY: both buffers have this many elements, and every bit pattern is a valid `T`.
    unsafe { filter(destination.as_mut_ptr().cast(), source.len(), stride, bits as _, source.as_ptr().cast()) }
}

pub fn encode_octahedral<T: Pod>(destination: &mut [[T; 4]], vectors: &[[f32; 4]], bits: u32) {
    filter(ffi::meshopt_encodeFilterOct, destination, vectors, bits);
}

pub fn encode_quaternion(destination: &mut [[i16; 4]], rotations: &[[f32; 4]], bits: u32) {
    filter(ffi::meshopt_encodeFilterQuat, destination, rotations, bits);
}

pub fn encode_color<T: Pod>(destination: &mut [[T; 4]], colors: &[[f32; 4]], bits: u32) {
    filter(ffi::meshopt_encodeFilterColor, destination, colors, bits);
}

pub fn encode_exponential(output: &mut [u32], values: &[f32], components: usize, bits: u32, mode: ExponentMode) {
    assert_eq!(output.len(), values.len());
    let output = output.as_mut_ptr().cast();
    let count = values.len() / components;
    let stride = 4 * components;
    // SAFETY: both buffers have this many vectors.
    unsafe { ffi::meshopt_encodeFilterExp(output, count, stride, bits as _, values.as_ptr(), mode as _) }
}

pub fn decode_exponential(data: &mut [u32]) {
    meshopt::decode_filter_exp::<1>(data.as_chunks_mut().0);
}

/// The largest number of triangles that meshoptimizer's meshlet codec accepts.
pub const MESHLET_TRIANGLES: usize = 256;

pub fn encode_meshlet(vertices: &[u32], triangles: &[[u8; 3]]) -> Vec<u8> {
    assert!(vertices.len() <= 256 && triangles.len() <= MESHLET_TRIANGLES);
    let corners = triangles.as_ptr().cast();
    // SAFETY: the sizes are those of the buffers, and within the peer's limits.
    unsafe {
        let bound = ffi::meshopt_encodeMeshletBound(vertices.len(), triangles.len());
        encoded(bound, |output| {
            ffi::meshopt_encodeMeshlet(output, bound, vertices.as_ptr(), vertices.len(), corners, triangles.len())
        })
    }
}

/// Decodes the given numbers of `I` and `T` into the start of each array. The arrays hold words, because meshoptimizer
/// writes whole words.
pub fn decode_meshlet<I: Index, T: meshlet::Triangle>(
    (vertices, vertex_count): (&mut [u32; 256], usize),
    (triangles, triangle_count): (&mut [u32; MESHLET_TRIANGLES], usize),
    encoded: &[u8],
) {
    assert!(vertex_count <= vertices.len() && triangle_count <= triangles.len());
    // SAFETY: the arrays hold that many elements of up to four bytes.
    let status = unsafe {
        ffi::meshopt_decodeMeshlet(
            vertices.as_mut_ptr().cast(),
            vertex_count,
            size_of::<I>(),
            triangles.as_mut_ptr().cast(),
            triangle_count,
            size_of::<T>(),
            encoded.as_ptr(),
            encoded.len(),
        )
    };
    assert_eq!(status, 0);
}

/// Returns three positions for each new triangle, of which there may be up to `max_triangles`.
///
/// The `meshopt` crate's wrapper is not used, because it remeshes twice to find the size.
pub fn remesh(
    indices: &[u32],
    positions: &[[f32; 3]],
    resolution: u32,
    options: u32,
    max_triangles: usize,
) -> Vec<[f32; 3]> {
    assert!(indices.iter().all(|&index| (index as usize) < positions.len()));
    let mut corners = Vec::<[f32; 3]>::with_capacity(max_triangles * 3);
    // SAFETY: the sizes are those of the buffers, and `count` triangles have been written unless it exceeds the
    // maximum.
    unsafe {
        let output = corners.as_mut_ptr().cast();
        let source = positions.as_ptr().cast();
        let index_count = indices.len();
        let vertex_count = positions.len();
        let count = ffi::meshopt_remesh(
            output,
            max_triangles,
            indices.as_ptr(),
            index_count,
            source,
            vertex_count,
            12,
            resolution as _,
            options,
        );
        assert!(count <= max_triangles);
        corners.set_len(count * 3);
    }
    corners
}
