//! Fuzzes the decoders of the core crate. The first two bytes of an input say what to decode.
//!
//! Whatever decodes must survive a round trip through the encoder.

use bytemuck::{cast_slice, cast_slice_mut};
use gltfpack_core::codec::vertex::{self, Effort, Version};
use gltfpack_core::codec::{meshlet, sequence, triangles};
use gltfpack_core::filter;

fn sample(len: usize) -> Vec<u32> {
    (0..len as u32).map(|at| at / 2 + at * at % 7 + if at % 11 == 10 { 70_000 } else { 0 }).collect()
}

fn vertex_layout(count: u8, stride: u8) -> (usize, usize) {
    (2 * usize::from(count), 4 + 4 * usize::from(stride % 64))
}

pub(super) fn vertex_seeds() -> Vec<Vec<u8>> {
    let seed = |(count, stride): (u8, u8), version: Version| {
        let (len, size) = vertex_layout(count, stride);
        [vec![count, stride], vertex::encode(cast_slice(&sample(len * size / 4)), size, version, Effort::Best)].concat()
    };
    [(0, 0), (1, 63), (9, 1), (20, 2), (140, 0)]
        .iter()
        .flat_map(|&layout| [seed(layout, Version::V0), seed(layout, Version::V1)])
        .collect()
}

/// Fuzzes the vertex codec, and runs every filter on what it decodes.
pub(super) fn vertices(input: &[u8]) {
    let &[count, stride, ref stream @ ..] = input else { return };
    let (count, stride) = vertex_layout(count, stride);
    let mut decoded = vec![0u32; count * stride / 4];
    let mut round_trip = vec![1u32; count * stride / 4];
    if vertex::decode(cast_slice_mut(&mut decoded), stride, stream).is_err() {
        return;
    }
    let version = if stream.len() % 2 == 0 { Version::V0 } else { Version::V1 };
    let encoded = vertex::encode(cast_slice(&decoded), stride, version, Effort::Default);
    assert!(vertex::decode(cast_slice_mut(&mut round_trip), stride, &encoded).is_ok() && round_trip == decoded);
    filter::decode_octahedral::<i8>(cast_slice_mut(&mut decoded.clone()));
    filter::decode_octahedral::<i16>(cast_slice_mut(&mut decoded.clone()));
    filter::decode_quaternion(cast_slice_mut(&mut decoded.clone()));
    filter::decode_color::<u8>(cast_slice_mut(&mut decoded.clone()));
    filter::decode_color::<u16>(cast_slice_mut(&mut decoded.clone()));
    filter::decode_exponential(cast_slice_mut(&mut decoded));
}

pub(super) fn index_seeds() -> Vec<Vec<u8>> {
    let seeds = |count: u8| {
        let list = sample(3 * usize::from(count));
        let as_triangles =
            [triangles::Version::V0, triangles::Version::V1].map(|version| triangles::encode(&list, version));
        as_triangles.into_iter().chain([sequence::encode(&list)]).map(move |stream| [vec![count, 0], stream].concat())
    };
    [0, 1, 7, 60].into_iter().flat_map(seeds).collect()
}

/// Fuzzes the triangle codec and the index sequence codec, whose streams differ in their first byte.
pub(super) fn indices(input: &[u8]) {
    let &[count, _, ref stream @ ..] = input else { return };
    let mut wide = vec![0u32; 3 * usize::from(count)];
    let mut narrow = vec![0u16; 3 * usize::from(count)];
    let outcomes = [
        (triangles::decode(&mut wide, stream), triangles::decode(&mut narrow, stream)),
        (sequence::decode(&mut wide.clone(), stream), sequence::decode(&mut narrow.clone(), stream)),
    ];
    assert!(outcomes.iter().all(|(wide, narrow)| wide.is_ok() == narrow.is_ok()));
    if outcomes[0].0.is_ok() && !wide.contains(&u32::MAX) {
        assert!(wide.iter().zip(narrow).all(|(&wide, narrow)| wide as u16 == narrow));
        let mut round_trip = vec![0u32; wide.len()];
        triangles::decode(&mut round_trip, &triangles::encode(&wide, triangles::Version::V1)).expect("our own stream");
        assert!(same_triangles(round_trip.as_chunks().0, wide.as_chunks().0));
    }
}

/// Compares triangles up to rotation, since the codecs may choose another first corner.
fn same_triangles<T: Copy + PartialEq>(a: &[[T; 3]], b: &[[T; 3]]) -> bool {
    a.iter().zip(b).all(|(triangle, &[x, y, z])| [[x, y, z], [y, z, x], [z, x, y]].contains(triangle))
}

pub(super) fn meshlet_seeds() -> Vec<Vec<u8>> {
    let seed = |(vertices, triangles): (u8, u8)| {
        let corners =
            Vec::from_iter((0..triangles).map(|at| [at / 2, at / 2 + 1, at % 7 + 2].map(|vertex| vertex % vertices)));
        [vec![vertices, triangles], meshlet::encode(&sample(vertices.into()), &corners)].concat()
    };
    [(3, 1), (13, 20), (64, 124), (255, 255)].map(seed).into()
}

pub(super) fn meshlet(input: &[u8]) {
    let &[vertex_count, triangle_count, ref stream @ ..] = input else { return };
    let vertex_count = usize::from(vertex_count);
    let triangle_count = usize::from(triangle_count);
    let mut vertices = vec![0u32; vertex_count];
    let mut corners = vec![[0u8; 3]; triangle_count];
    let outcome = meshlet::decode(&mut vertices, &mut corners, stream);
    assert_eq!(outcome, meshlet::decode(&mut vec![0u16; vertex_count], &mut vec![0u32; triangle_count], stream));
    if outcome.is_ok() {
        let mut references = vec![0u32; vertex_count];
        let mut round_trip = vec![[0u8; 3]; triangle_count];
        meshlet::decode(&mut references, &mut round_trip, &meshlet::encode(&vertices, &corners))
            .expect("our own stream");
        assert!(references == vertices && same_triangles(&round_trip, &corners));
    }
}
