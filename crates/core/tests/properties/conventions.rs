//! Tests the conventions that all functions share: input types, empty meshes, panics on misuse, and stack use.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use gltfpack_core::bounds::{Cone, Sphere};
use gltfpack_core::codec::{self, sequence, triangles, vertex};
use gltfpack_core::meshlet::{self, Limits};
use gltfpack_core::simplify::{self, Limit, Vertices};
use gltfpack_core::*;

use crate::shapes::Shape;

struct Mesh<'a, I> {
    indices: Vec<I>,
    positions: Vectors<'a, 3>,
    uvs: Vectors<'a, 2>,
}

type Call<I> = (&'static str, fn(&Mesh<I>) -> Box<dyn Debug>);

/// Returns a call of every function that takes a triangle list and its vertices.
fn calls<I: Index + Debug + 'static>() -> Vec<Call<I>> {
    macro_rules! calls {
        (|$indices:ident, $positions:ident, $uvs:ident| $($call:expr,)+) => {
            vec![$((stringify!($call), |mesh: &Mesh<I>| {
                #[allow(unused_mut, reason = "only some calls work in place")]
                let mut $indices = mesh.indices.clone();
                #[allow(unused, reason = "only some calls need positions and UVs")]
                let Mesh { positions: $positions, uvs: $uvs, .. } = *mesh;
                Box::new(($call, $indices))
            })),+]
        };
    }
    fn shaded(positions: Vectors<'_, 3>) -> Vertices<'_> {
        Vertices::new(positions).with_attribute_stream(positions.into(), &[0.5; 3])
    }
    fn every_option() -> simplify::Options {
        let mut options = simplify::Options::default();
        options.update = true;
        options.permissive = true;
        options.prune = true;
        options.sparse = true;
        options
    }
    let calls: Vec<Call<I>> = calls!(
        |list, positions, uvs| weld::remove_degenerate_triangles(&mut list, &[positions.into()]),
        weld::remove_duplicate_triangles(&mut list, positions.len()),
        weld::remove_redundant_triangles(&mut list, &[positions.into(), uvs.into()]),
        order::for_vertex_cache(&mut list, positions.len()),
        order::for_fifo(&mut list, positions.len(), 16),
        order::for_compression(&mut list, positions.into()),
        order::for_overdraw(&mut list, positions, 1.05),
        order::triangles_spatially(&mut list, positions),
        analyze::vertex_cache(&list, positions.len(), &Default::default()),
        analyze::overdraw(&list, positions),
        analyze::coverage(&list, positions),
        strip::to_list(
            &strip::from_list(&list, positions.len(), &strip::Options::new(strip::Join::Restart)),
            strip::Join::Restart
        ),
        indices::adjacency(&list, positions),
        indices::tessellation(&list, positions),
        indices::provoking(&list, positions.len()),
        shading::normals(&list, positions, 1.0, 1),
        shading::tangents(&list, positions, positions, uvs),
        simplify::simplify(&list, &shaded(positions), list.len() / 12, &Default::default()),
        simplify::simplify(&list, &shaded(positions), list.len() / 12, &every_option()),
        simplify::sloppy(&list, &shaded(positions), list.len() / 12, None),
        simplify::prune(&list, positions, Limit::Relative(0.1)),
        simplify::uv_weight(&list, uvs, 10),
        meshlet::greedy(&list, positions, Limits::MAX, 0.5).reorder(3),
        meshlet::flexible(&list, positions, &Default::default()),
        meshlet::spatial(&list, positions, &Default::default()),
        Cone::around_triangles(&list, positions, Sphere::around_triangles(&list, positions)),
        cluster_lod::build(&list, &shaded(positions), &cluster_lod::Options::raster(Limits::default())),
        micromap::build(&list, uvs, &micromap::AlphaTexture::new(&[0, 255, 255, 0], [2, 2], 0.5), &Default::default())
            .compact(),
        remesh::surface(&list, positions, &remesh::Options::new(20)),
        remesh::painted(&list, positions, &remesh::Options::new(8), |_| Some([1.0; 4])),
    );
    let others: Vec<Call<I>> = calls!(
        |list, positions, uvs| weld::exact(&[positions.into(), uvs.into()]).apply_to_indices(&mut list),
        weld::by_position(positions).apply_to_indices(&mut list),
        weld::within(positions, 0.01, |_, _| true).apply_to_indices(&mut list),
        order::points_spatially(positions).apply_to_indices(&mut list),
        partition::points(positions, 16).apply_to_indices(&mut list),
        order::for_vertex_fetch(&mut list, positions.len()),
        analyze::vertex_fetch(&list, positions.len(), 20),
        indices::shadow(&list, &[positions.into()]),
        partition::clusters(&Vec::from_iter(list.chunks(90)), Some(positions), 8),
        (simplify::points::<I>(&shaded(positions), 9), simplify::scale(positions), Sphere::around_points(positions)),
        meshlet::scan(&list, Limits::MAX)
            .iter()
            .map(|meshlet| codec::meshlet::encode(meshlet.vertices, meshlet.triangles))
            .collect::<Vec<_>>(),
        sequence::decode(&mut list.clone(), &sequence::encode(&list)),
        triangles::decode(&mut list.clone(), &triangles::encode(&list, triangles::Version::V1)),
    );
    assert_eq!(calls.len(), LIST_CALLS);
    [calls, others].concat()
}

/// This many of the first calls need whole triangles and check the range of the indices.
const LIST_CALLS: usize = 30;

fn packed<'a>(shape: &'a Shape) -> Mesh<'a, u32> {
    let uvs = Vectors::strided(bytemuck::cast_slice(&shape.positions), 12);
    Mesh { indices: shape.indices.clone(), positions: Vectors::new(&shape.positions), uvs }
}

#[test]
fn narrow_indices_and_unaligned_interleaved_vertices_change_no_result() {
    let mut rng = Rng::with_seed(1);
    let mut broken = Shape::torus(5, &mut rng);
    broken.positions[3][0] = f32::NAN;
    broken.positions[9] = [f32::INFINITY; 3];
    broken.positions[20][1] = f32::MAX;
    for shape in [
        Shape::torus(20, &mut rng),
        Shape::random_soup(&mut rng),
        broken,
        Shape::of(0, [].into_iter()),
        Shape::of(5, [].into_iter()),
    ] {
        let bytes: Vec<u8> = shape
            .positions
            .iter()
            .flat_map(|position| [&[7][..], bytemuck::bytes_of(position), &[9; 4]].concat())
            .collect();
        let bytes = bytes.get(1..).unwrap_or_default();
        let indices = shape.indices.iter().map(|&index| index as u16).collect();
        let narrow = Mesh { indices, positions: Vectors::strided(bytes, 17), uvs: Vectors::strided(bytes, 17) };
        for ((name, wide_call), (_, narrow_call)) in calls().into_iter().zip(calls()) {
            assert_eq!(format!("{:?}", wide_call(&packed(&shape))), format!("{:?}", narrow_call(&narrow)), "{name}");
        }
    }
}

#[test]
fn misuse_panics() {
    let shape = Shape::torus(6, &mut Rng::with_seed(2));
    let mut out_of_range = packed(&shape);
    let mut partial_triangle = packed(&shape);
    out_of_range.indices[100] = shape.positions.len() as u32;
    partial_triangle.indices.pop();
    for (name, call) in calls().into_iter().take(LIST_CALLS) {
        assert!(
            [&out_of_range, &partial_triangle]
                .iter()
                .all(|mesh| catch_unwind(AssertUnwindSafe(|| call(mesh))).is_err()),
            "{name}"
        );
    }
    let outside = [0.0f32; 3];
    let outside: &'static [f32; 3] = Box::leak(Box::new(outside));
    assert!(catch_unwind(|| Vectors::<3>::field(&shape.positions, |_| outside).len()).is_err());
    let far: Vec<[f32; 3]> = (0..70_000).map(|at| [-at as f32, 0.0, 0.0]).collect();
    assert!(catch_unwind(|| order::points_spatially(&far).apply_to_indices(&mut [0u16])).is_err());
}

/// A stack overflow aborts the test. The meshes are large enough to take the paths that split them.
#[test]
fn nothing_needs_more_than_32_kb_of_stack() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(32 << 10).build().unwrap();
    let shapes = [Shape::torus(370, &mut Rng::with_seed(3))].into_iter().chain(Shape::pathological(5000));
    for shape in shapes {
        for (name, call) in calls() {
            eprintln!("{name}");
            pool.install(|| drop(call(&packed(&shape))));
        }
    }
    let floats: Vec<[f32; 4]> = (0..4096).map(|at| [at as f32, 1.0, 2.0, 3.0]).collect();
    let bytes = bytemuck::cast_slice(&floats);
    let mut decoded = vec![0; 4096 * 16];
    for (stride, version) in [(4, vertex::Version::V0), (16, vertex::Version::V1), (256, vertex::Version::V1)] {
        let encoded = pool.install(|| vertex::encode(bytes, stride, version, vertex::Effort::Best));
        pool.install(|| vertex::decode(&mut decoded, stride, &encoded)).unwrap();
        assert_eq!(decoded, bytes);
    }
    let mut shorts = vec![[0i16; 4]; 4096];
    let mut words = vec![0; 4096 * 4];
    pool.install(|| {
        filter::encode_octahedral(&mut shorts, &floats, 12);
        filter::decode_octahedral(&mut shorts);
        filter::encode_quaternion(&mut shorts, &floats, 12);
        filter::decode_quaternion(&mut shorts);
        filter::encode_color::<u16>(bytemuck::cast_slice_mut(&mut shorts), &floats, 12);
        filter::decode_color::<u16>(bytemuck::cast_slice_mut(&mut shorts));
        for mode in
            [filter::ExponentMode::SharedComponent, filter::ExponentMode::SharedVector, filter::ExponentMode::Separate]
        {
            filter::encode_exponential(&mut words, floats.as_flattened(), 64, 15, mode);
        }
        filter::decode_exponential(&mut words);
        let encoded = codec::meshlet::encode(&[1u32; 256], &[[0, 1, 2]; 512]);
        codec::meshlet::decode(&mut words[..256], &mut vec![[0u8; 3]; 512], &encoded).unwrap();
        let texture = micromap::AlphaTexture::new(&[0, 255], [2, 1], 0.5);
        let mut map = vec![0; micromap::Format::FourState.map_size(12)];
        micromap::rasterize(&mut map, 12, micromap::Format::FourState, [[0.0, 0.0], [0.5, 0.0], [0.0, 1.0]], &texture);
    });
}

#[test]
fn stream_versions_match_meshoptimizer() {
    for header in 0..=u8::MAX {
        let index_version = triangles::version(&[header]).or(sequence::version(&[header]));
        assert_eq!(index_version.map(|version| version as i32), meshopt::decode_index_version(&[header]));
        assert_eq!(vertex::version(&[header]).map(|version| version as i32), meshopt::decode_vertex_version(&[header]));
    }
    assert!(triangles::version(&[]).is_none() && sequence::version(&[]).is_none() && vertex::version(&[]).is_none());
}
