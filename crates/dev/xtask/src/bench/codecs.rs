//! Benchmarks the codecs and filters against the `meshopt` crate.

use bytemuck::{Pod, cast_slice};
use gltfpack_core::codec::vertex::{self, Effort, Version};
use gltfpack_core::codec::{DecodeError, sequence, triangles};
use gltfpack_core::filter::{self, ExponentMode};
use gltfpack_core::{VertexStream, order};
use gltfpack_peer as peer;

use super::measure::{Pair, brotli_size, time_both};
use super::model::{Mesh, Model};
use super::table;

type Row = [String; 8];

pub(crate) fn run(models: &[Model], repeat: usize) {
    let meshes: Vec<Mesh> = models.iter().flat_map(|model| &model.meshes).map(ordered).collect();
    let print = |title, rows: Vec<Row>| {
        let heading = format!("{title} on one thread, over {} models", models.len());
        let header =
            ["Format", "Encoding", "Time", "Decoding", "Time", "Encoded", "After brotli", "Plain over encoded"];
        table::print(&heading, header, rows);
    };
    print("Vertex codec", vertex_rows(&meshes, repeat));
    print("Index codecs", index_rows(&meshes, repeat));
    print("Filters", filter_rows(&meshes, repeat));
}

/// Returns the mesh in the order in which the codecs get it, with stand-in normals if it has none.
fn ordered(mesh: &Mesh) -> Mesh {
    let mut indices = mesh.indices.clone();
    order::for_compression(&mut indices, VertexStream::new(&mesh.positions));
    let remap = order::for_vertex_fetch(&mut indices, mesh.positions.len());
    let normals = if mesh.normals.is_empty() { &mesh.positions } else { &mesh.normals };
    Mesh {
        indices,
        positions: remap.apply_to_vertices(&mesh.positions),
        normals: remap.apply_to_vertices(normals).into_iter().map(normalized).collect(),
        uvs: if mesh.uvs.is_empty() { Vec::new() } else { remap.apply_to_vertices(&mesh.uvs) },
    }
}

fn normalized<const N: usize>(vector: [f32; N]) -> [f32; N] {
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.map(|x| x / length)
}

/// Formats our speeds in uncompressed bytes per second, and the ratios of the times and of the encoded sizes.
fn row(name: &str, bytes: usize, [encoding, decoding]: [Pair; 2], [ours, peer]: [Vec<u8>; 2]) -> Row {
    let speed = |time: Pair| format!("{:.2} GB/s", bytes as f64 / time.ours / 1e9);
    let size = |size: fn(&[u8]) -> usize| table::ratio(size(&ours) as f64 / size(&peer) as f64);
    let time = |time: Pair| table::ratio(time.ratio());
    [
        name.into(),
        speed(encoding),
        time(encoding),
        speed(decoding),
        time(decoding),
        size(<[u8]>::len),
        size(brotli_size),
        table::ratio(bytes as f64 / ours.len() as f64),
    ]
}

/// Times two codecs over `buffers`. Each side decodes what it has encoded.
fn codec_row<T: Pod>(
    name: &str,
    buffers: &[Vec<T>],
    repeat: usize,
    (encode, decode): (impl Fn(&[T]) -> Vec<u8>, impl Fn(&mut [T], &[u8]) -> Result<(), DecodeError>),
    (peer_encode, peer_decode): (impl Fn(&[T]) -> Vec<u8>, impl Fn(&mut [T], &[u8])),
) -> Row {
    // A round covers all the buffers, because the branch predictor would memorize a small one.
    let buffers = || buffers.iter().filter(|buffer| !buffer.is_empty());
    let mut ours = Vec::new();
    let mut peers = Vec::new();
    let encoding = time_both(
        repeat,
        || ours = buffers().map(|buffer| encode(buffer)).collect(),
        || peers = buffers().map(|buffer| peer_encode(buffer)).collect(),
    );

    let mut output = vec![T::zeroed(); buffers().map(Vec::len).max().unwrap_or(0)];
    let mut peer_output = output.clone();
    let decoding = time_both(
        repeat,
        || buffers().zip(&ours).for_each(|(buffer, stream)| decode(&mut output[..buffer.len()], stream).unwrap()),
        || buffers().zip(&peers).for_each(|(buffer, stream)| peer_decode(&mut peer_output[..buffer.len()], stream)),
    );
    let bytes = buffers().map(|buffer| size_of_val(buffer.as_slice())).sum();
    row(name, bytes, [encoding, decoding], [ours.concat(), peers.concat()])
}

fn vertex_rows(meshes: &[Mesh], repeat: usize) -> Vec<Row> {
    let [mut positions, mut attributes, mut interleaved] = [const { Vec::<Vec<u8>>::new() }; 3];
    for mesh in meshes {
        let quantized = mesh.quantized();
        let floats: Vec<_> =
            mesh.positions.iter().zip(&mesh.normals).map(|(&point, &normal)| [point, normal]).collect();
        positions.push(cast_slice(&quantized.positions).to_vec());
        attributes.extend([cast_slice(&quantized.normals).to_vec(), cast_slice(&quantized.uvs).to_vec()]);
        interleaved.push(cast_slice(&floats).to_vec());
    }

    let efforts = [Effort::Fastest, Effort::Fast, Effort::Default, Effort::Best].map(|effort| (Version::V1, effort));
    let mut rows = Vec::new();
    for (name, stride, buffers) in
        [("Positions", 8, &positions), ("Normals and UVs", 4, &attributes), ("Interleaved floats", 24, &interleaved)]
    {
        for (version, effort) in [(Version::V0, Effort::Default)].into_iter().chain(efforts) {
            rows.push(codec_row(
                &format!("{name}, {version:?}, {effort:?}"),
                buffers,
                repeat,
                (
                    |vertices| vertex::encode(vertices, stride, version, effort),
                    |output, encoded| vertex::decode(output, stride, encoded),
                ),
                (
                    |vertices| peer::encode_vertices(vertices, stride, version, effort),
                    |output, encoded| peer::decode_vertices(output, stride, encoded),
                ),
            ));
        }
    }
    rows
}

fn index_rows(meshes: &[Mesh], repeat: usize) -> Vec<Row> {
    let buffers: Vec<Vec<u32>> = meshes.iter().map(|mesh| mesh.indices.clone()).collect();
    let triangles = |version| {
        codec_row(
            &format!("Triangles, {version:?}"),
            &buffers,
            repeat,
            (|indices| triangles::encode(indices, version), triangles::decode),
            (|indices| peer::encode_triangles(indices, version), peer::decode_triangles),
        )
    };
    let ours = (sequence::encode, sequence::decode);
    let peer = (peer::encode_sequence, peer::decode_sequence);
    vec![
        triangles(triangles::Version::V0),
        triangles(triangles::Version::V1),
        codec_row("Sequence", &buffers, repeat, ours, peer),
    ]
}

/// Times two filters over `source`, and measures the size of their output after our vertex codec.
fn filter_row<S, T: Pod>(
    name: &str,
    (source, stride): (&[S], usize),
    repeat: usize,
    (encode, decode): (impl Fn(&mut [T], &[S]), fn(&mut [T])),
    (peer_encode, peer_decode): (impl Fn(&mut [T], &[S]), fn(&mut [T])),
) -> Row {
    let [mut ours, mut peers] = [(); 2].map(|()| vec![T::zeroed(); source.len()]);
    let encoding = time_both(repeat, || encode(&mut ours, source), || peer_encode(&mut peers, source));

    // Decoding is in place, so each round gets fresh copies.
    let round = |_| {
        let mut copy = ours.clone();
        let mut peer_copy = peers.clone();
        time_both(1, || decode(&mut copy), || peer_decode(&mut peer_copy))
    };
    let best = |a: Pair, b: Pair| Pair { ours: a.ours.min(b.ours), peer: a.peer.min(b.peer) };
    let decoding = (0..repeat).map(round).reduce(best).unwrap_or_default();

    let bytes = size_of_val(ours.as_slice());
    let compress = |filtered: Vec<T>| vertex::encode(cast_slice(&filtered), stride, Version::V1, Effort::Default);
    row(name, bytes, [encoding, decoding], [ours, peers].map(compress))
}

fn filter_rows(meshes: &[Mesh], repeat: usize) -> Vec<Row> {
    // Rotations and colours are derived from normals, which vary about as smoothly along a buffer.
    let normals = || meshes.iter().flat_map(|mesh| &mesh.normals);
    let vectors: Vec<_> = normals().map(|&[x, y, z]| [x, y, z, 1.0]).collect();
    let rotations: Vec<_> = normals().map(|&[x, y, z]| normalized([x, y, z, 0.5])).collect();
    let colors: Vec<_> = vectors.iter().map(|vector| vector.map(|x| x / 2.0 + 0.5)).collect();
    let floats: Vec<f32> = meshes.iter().flat_map(|mesh| mesh.positions.as_flattened()).copied().collect();

    macro_rules! row {
        ($name:expr, $source:expr, $element:ty, $encode:ident($($argument:expr),+), $decode:ident, $peer_decode:path) => {
            filter_row::<_, $element>(
                $name,
                $source,
                repeat,
                (|output, source| filter::$encode(output, source, $($argument),+), filter::$decode),
                (|output, source| peer::$encode(output, source, $($argument),+), $peer_decode),
            )
        };
    }
    use meshopt::{decode_filter_color as color, decode_filter_oct as octahedral, decode_filter_quat as quaternion};
    let mut rows = vec![
        row!("Octahedral, 8 bits", (&vectors, 4), [i8; 4], encode_octahedral(8), decode_octahedral, octahedral),
        row!("Octahedral, 12 bits", (&vectors, 8), [i16; 4], encode_octahedral(12), decode_octahedral, octahedral),
        row!("Quaternion, 12 bits", (&rotations, 8), [i16; 4], encode_quaternion(12), decode_quaternion, quaternion),
        row!("Colour, 8 bits", (&colors, 4), [u8; 4], encode_color(8), decode_color, color),
        row!("Colour, 12 bits", (&colors, 8), [u16; 4], encode_color(12), decode_color, color),
    ];
    use ExponentMode::{Clamped, Separate, SharedComponent, SharedVector};
    rows.extend([Separate, SharedVector, SharedComponent, Clamped].map(|mode| {
        let name = format!("Exponential, 15 bits, {mode:?}");
        row!(&name, (&floats, 12), u32, encode_exponential(3, 15, mode), decode_exponential, peer::decode_exponential)
    }));
    rows
}
