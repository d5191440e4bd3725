//! Meshlets and cluster LOD.

use std::collections::HashMap;
use std::f32::consts::TAU;
use std::ops::Range;

use glam::{DVec3, Vec3};
use gltfpack_core::lod::Camera;
use gltfpack_document::Folder;
use gltfpack_pipeline::{MeshletKind, MeshletLimits, MeshletOptions};

use crate::meshlet_spec::*;
use crate::support::*;

const KINDS: [MeshletKind; 3] = [MeshletKind::Raster, MeshletKind::RayTracing, MeshletKind::Scan];

/// Returns a range of turns of a bumpy torus. A whole turn is closed, with UV seams where it closes.
fn torus(turns: Range<f32>) -> Value {
    surface(48, |uv| {
        let [u, v] = [turns.start + uv.x * (turns.end - turns.start), uv.y].map(|turn| turn.fract() * TAU);
        let width = 1.0 + 0.1 * (5.0 * u).sin();
        Vec3::new((2.0 + width * v.cos()) * u.cos(), (2.0 + width * v.cos()) * u.sin(), width * v.sin())
    })
}

fn meshlets(options: &mut Options) -> &mut MeshletOptions {
    options.meshlets.get_or_insert_default()
}

fn with_meshlets(options: &mut Options) {
    meshlets(options);
}

fn with_lod(options: &mut Options) {
    meshlets(options).cluster_lod = true;
}

fn triangles_of(model: &Model, primitive: &Value) -> Vec<Triangle> {
    let corners = Vec::from_iter(model.values(&primitive["indices"]).iter().map(|index| index[0] as u32));
    corners.as_chunks().0.to_vec()
}

/// Reads the meshlets of each primitive, and asserts that they hold exactly its triangles.
fn read_all(model: &Model) -> Vec<Clustered> {
    let read = |primitive: &Value| {
        let clustered = Clustered::read(model, primitive);
        assert_eq!(canonical(clustered.finest_triangles()), canonical(triangles_of(model, primitive)));
        clustered
    };
    model.primitives().into_iter().map(read).collect()
}

/// Returns camera positions among the given positions, near them and far from them.
fn cameras(positions: &[DVec3]) -> impl Iterator<Item = DVec3> {
    let mut rng = fastrand::Rng::with_seed(1);
    let size = positions.iter().map(|to| to.distance(positions[0])).fold(0.0, f64::max);
    (0..100).map(move |step| {
        let offset = DVec3::from([(); 3].map(|()| rng.f64() - 0.5));
        positions[rng.usize(..positions.len())] + offset * size * 1.1f64.powi(step - 30)
    })
}

#[test]
fn a_reader_of_the_specification_rebuilds_the_triangles_and_culls_no_front_face() {
    let gltf = with_materials(single(painted(torus(0.0..1.0), 0)), &[textured(json!({}))]);
    let variants: [fn(&mut Options); 6] = [
        |_| {},
        |options| {
            options.compression.level = Level::High;
            options.compression.extension = Meshopt::Khr;
        },
        |options| {
            options.compression.level = Level::Off;
            options.quantization.enabled = false;
        },
        |options| {
            options.quantization.position_format = PositionFormat::Normalized;
            options.mesh.interleave = true;
        },
        |options| {
            options.quantization.position_format = PositionFormat::Float;
            options.compression.level = Level::High;
        },
        with_lod,
    ];
    for (kind, variant) in KINDS.into_iter().flat_map(|kind| variants.map(|variant| (kind, variant))) {
        let (model, report) = run(&gltf, |options| {
            meshlets(options).kind = kind;
            variant(options);
        });
        let Clustered { meshlets, positions, finest_count, .. } = read_all(&model).remove(0);
        assert_eq!(
            [report.output.meshlets, report.output.coarse_meshlets],
            [finest_count, meshlets.len() - finest_count]
        );
        let max_triangles = if kind == MeshletKind::RayTracing { 64 } else { 124 };
        assert!(meshlets.iter().all(|meshlet| meshlet.vertex_count <= 64 && meshlet.triangles.len() <= max_triangles));
        let mut culled = 0;
        for camera in cameras(&positions) {
            for triangle in
                meshlets.iter().filter(|meshlet| meshlet.faces_away(camera)).flat_map(|meshlet| &meshlet.triangles)
            {
                let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
                assert!((b - a).cross(c - a).dot(camera - a) <= 0.0);
                culled += 1;
            }
        }
        assert!(culled > 1000, "{kind:?}: {culled}");
    }
}

#[test]
fn the_primitive_stays_an_ordinary_one_and_the_views_are_compressed() {
    let gltf = single(torus(0.0..1.0));
    let with = survives_with(&gltf, 2.0 * STEP, with_lod);
    let without = run(&gltf, |_| {}).0;
    assert_eq!(triangles_of(&with, with.primitives()[0]), triangles_of(&without, without.primitives()[0]));
    let view = with.follow("bufferViews", &with.primitives()[0]["extensions"]["GPRS_meshlets"]["triangles"]);
    let packed = &view["extensions"]["EXT_meshopt_compression"];
    assert!(packed["mode"] == "ATTRIBUTES" && packed["byteStride"] == 4);
    assert!(index(&packed["byteLength"]) < index(&view["byteLength"]));
}

#[test]
fn limits_and_the_cone_weight_are_obeyed() {
    let gltf = single(torus(0.0..1.0));
    for (kind, [vertices, triangles]) in
        KINDS.into_iter().flat_map(|kind| [[3, 1], [256, 512], [200, 9]].map(|limits| (kind, limits)))
    {
        let (model, _) = run(&gltf, |options| {
            with_lod(options);
            meshlets(options).kind = kind;
            meshlets(options).limits = Some(MeshletLimits { vertices, triangles });
        });
        let built = read_all(&model).remove(0).meshlets;
        assert!(built.iter().all(|meshlet| meshlet.vertex_count <= vertices && meshlet.triangles.len() <= triangles));
        assert!(built.iter().any(|meshlet| meshlet.triangles.len() > triangles / 2));
    }
    let narrowness = |weight: f32| {
        let built = read_all(&run(&gltf, |options| meshlets(options).cone_weight = Some(weight)).0).remove(0).meshlets;
        built.iter().map(|meshlet| meshlet.cutoff).sum::<f64>() / built.len() as f64
    };
    assert!(narrowness(0.9) > narrowness(0.0));
    let too_large = options(|options| meshlets(options).limits = Some(MeshletLimits { vertices: 257, triangles: 1 }));
    assert!(try_pack(&glb(&gltf), &too_large).is_err_and(|error| error.to_string().contains("256 vertices")));
}

/// Asserts that no cut through all primitives has a crack, and that distant cuts are coarse.
fn assert_cuts_are_closed(gltf: &Value, change: fn(&mut Options)) {
    let (model, _) = run(gltf, |options| {
        with_lod(options);
        change(options);
    });
    let primitives = read_all(&model);
    let mut sizes = Vec::new();
    for camera in cameras(&primitives[0].positions) {
        let mut balance = HashMap::<_, i32>::new();
        let mut size = 0;
        for (number, clustered) in primitives.iter().enumerate() {
            let cut = clustered.cut(camera, clustered.top().radius / 1000.0, 4.0 * 9f64.powi(number as i32));
            for triangle in cut.iter().flat_map(|&cluster| &clustered.meshlets[cluster].triangles) {
                let [a, b, c] =
                    triangle.map(|vertex| clustered.positions[vertex as usize].to_array().map(f64::to_bits));
                for (from, to) in [(a, b), (b, c), (c, a)] {
                    *balance.entry([from.min(to), from.max(to)]).or_default() += from.cmp(&to) as i32;
                }
                size += 1;
            }
        }
        assert!(balance.values().all(|&count| count == 0), "a crack from {camera}");
        sizes.push(size);
    }
    assert!(sizes[99] > 0 && sizes[99] * 5 < sizes[0], "{sizes:?}");
}

#[test]
fn cuts_are_closed_across_seams_materials_and_meshes() {
    let closed = with_materials(single(painted(torus(0.0..1.0), 0)), &[textured(json!({}))]);
    assert_cuts_are_closed(&closed, |_| {});
    assert_cuts_are_closed(&closed, |options| meshlets(options).kind = MeshletKind::RayTracing);

    let halves = [painted(torus(0.0..0.5), 0), painted(torus(0.5..1.0), 1)];
    let materials = [red(1.0), red(0.5)];
    assert_cuts_are_closed(
        &json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": halves }], "materials": materials }),
        |_| {},
    );
    let nodes = json!([{ "mesh": 0, "name": "a" }, { "mesh": 1, "name": "b" }]);
    let apart = json!({ "nodes": nodes, "meshes": halves.map(mesh), "materials": materials });
    assert_cuts_are_closed(&apart, |options| options.keep.named_nodes = true);
}

#[test]
fn locked_borders_are_in_every_cut() {
    let coarsest_border_vertices = |locks: bool| {
        let (model, _) = run(&single(bump(48)), |options| {
            with_lod(options);
            options.simplify.lock_borders = locks;
        });
        let clustered = read_all(&model).remove(0);
        let cut = clustered.cut(DVec3::splat(1e12), 1.0, 1.0);
        let vertices = cut.iter().flat_map(|&cluster| clustered.meshlets[cluster].triangles.as_flattened());
        std::collections::HashSet::<&u32>::from_iter(
            vertices.filter(|&&vertex| clustered.positions[vertex as usize].x == 0.0),
        )
        .len()
    };
    assert!(coarsest_border_vertices(true) == 49 && coarsest_border_vertices(false) < 25);
}

#[test]
fn a_mesh_gets_no_coarser_levels_only_for_a_reason() {
    let level_counts = |gltf: &Value, change: fn(&mut Options)| {
        let (model, report) = run(gltf, |options| {
            with_lod(options);
            change(options);
        });
        let counts = Vec::from_iter(read_all(&model).iter().map(|clustered| clustered.level_count.min(2)));
        (counts, codes(report.notes()).contains(&"cluster-lod-stuck"))
    };
    let named = with(single(bump(40)), json!({ "nodes": [{ "mesh": 0, "name": "hill" }] }));
    assert_eq!(
        level_counts(&named, |options| options.mesh.rules = vec!["hill=keep".parse().unwrap()]),
        (vec![0], false)
    );

    let source = Model::of(&named);
    let triangles = triangles_of(&source, source.primitives()[0]);
    let in_parts = |part: fn(usize) -> usize| {
        let primitives = [0, 1].map(|half| {
            let corners =
                triangles.iter().enumerate().filter(|(i, _)| part(*i) == half).flat_map(|(_, triangle)| *triangle);
            with(bump(40), json!({ "indices": indices(&Vec::from_iter(corners)) }))
        });
        let gltf = json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": primitives }] });
        level_counts(&gltf, |options| options.keep.data = true)
    };
    assert_eq!(in_parts(|i| i / 1600), (vec![2, 2], false));
    assert_eq!(in_parts(|i| usize::from(i % 3 == 0)), (vec![1, 1], true));
}

#[test]
fn a_model_of_many_charts_is_coarse_when_it_is_a_few_pixels_wide() {
    let source = Model::of(&single(torus(0.0..1.0)));
    let corners = Vec::from_iter(source.draw(Pose::Rest).into_iter().flat_map(|face| face.corners));
    let positions = Vec::from_iter(corners.iter().map(|corner| corner.position.as_vec3().to_array()));
    // Each quad samples one cell of a palette.
    let cell_uv = |i: usize| [(i / 6 % 7) as f32 / 7.0 + (i % 3 / 2) as f32 / 500.0, (i % 3 % 2) as f32 / 500.0];
    let uvs = Vec::from_iter((0..corners.len()).map(cell_uv));
    let primitive =
        json!({ "attributes": { "POSITION": floats(&positions), "TEXCOORD_0": floats(&uvs) }, "material": 0 });
    let clustered = read_all(&run(&with_materials(single(primitive), &[textured(json!({}))]), with_lod).0).remove(0);
    let cut = clustered.cut(clustered.top().centre + DVec3::Z * clustered.top().radius * 1000.0, 1.0, 1.0);
    let drawn: usize = cut.iter().map(|&cluster| clustered.meshlets[cluster].triangles.len()).sum();
    assert!(drawn < 300, "{drawn}");
}

#[test]
fn blended_triangles_keep_their_order() {
    let gltf = with(single(painted(torus(0.0..1.0), 0)), json!({ "materials": [{ "alphaMode": "BLEND" }] }));
    let (model, _) = run(&gltf, with_meshlets);
    let drawn = triangles_of(&model, model.primitives()[0]).into_iter().map(least_rotation);
    assert!(read_all(&model)[0].finest_triangles().map(least_rotation).eq(drawn));
}

#[test]
fn deforming_meshes_are_never_cone_culled() {
    let lift = floats(&Vec::from_iter((0..81).map(|vertex| [0.0, 0.0, (vertex % 2) as f32])));
    let morphed = single(with(bump(8), json!({ "targets": [{ "POSITION": lift }] })));
    let weights = json!({ "JOINTS_0": accessor(&[[0u8; 4]; 81]), "WEIGHTS_0": floats(&[[1.0, 0.0, 0.0, 0.0]; 81]) });
    let skinned = json!({
        "nodes": [{ "mesh": 0, "skin": 0 }, {}],
        "skins": [{ "joints": [1] }],
        "meshes": [mesh(with(bump(8), json!({ "attributes": weights })))],
    });
    for (gltf, is_rigid) in [(morphed, false), (skinned, false), (single(bump(8)), true)] {
        assert!(read_all(&run(&gltf, with_lod).0)[0].meshlets.iter().any(|meshlet| meshlet.cutoff > 0.0) == is_rigid);
    }
}

#[test]
fn kept_data_gets_meshlets_in_every_triangle_mode() {
    let modes = [1, 4, 5, 6].map(|mode| with(square(), json!({ "mode": mode, "indices": null })));
    let (model, _) = run(&json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": modes }] }), |options| {
        with_lod(options);
        options.keep.data = true;
    });
    let primitives = model.primitives();
    assert!(primitives[0].get("extensions").is_none());
    let triangles = [1, 2, 3].map(|i| canonical(Clustered::read(&model, primitives[i]).finest_triangles()));
    assert_eq!(triangles, [&[[0, 1, 2]][..], &[[0, 1, 2], [1, 3, 2]], &[[0, 1, 2], [0, 2, 3]]]);
}

#[test]
fn each_lod_has_its_own_meshlets_and_equal_primitives_share_theirs() {
    let twins = [0, 1].map(|material| painted(torus(0.0..1.0), material));
    let gltf =
        json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": twins }], "materials": [red(1.0), red(0.5)] });
    let (model, _) = run(&gltf, with_meshlets);
    assert_eq!(model.primitives()[0]["extensions"], model.primitives()[1]["extensions"]);

    let (model, _) = run(&single(torus(0.0..1.0)), |options| {
        with_meshlets(options);
        options.simplify.levels = vec![0.25];
    });
    assert!(matches!(&read_all(&model)[..], [fine, coarse] if fine.finest_count > 2 * coarse.finest_count));
}

#[test]
fn a_second_run_keeps_meshlets_or_rebuilds_them_with_their_settings() {
    let linking = json!({ "extensions": { "ACME_tool": { "id": 0 } } });
    for gltf in [single(torus(0.0..1.0)), with(single(torus(0.0..1.0)), linking)] {
        let (first, _) = run(&gltf, |options| {
            with_lod(options);
            meshlets(options).kind = MeshletKind::RayTracing;
            meshlets(options).limits = Some(MeshletLimits { vertices: 40, triangles: 48 });
        });
        let again = |change: fn(&mut Options)| try_pack(&first.bytes, &options(change)).unwrap().0;
        let extension = |model: &Model| model.primitives()[0]["extensions"]["GPRS_meshlets"].clone();
        let settings = json!({ "kind": "raytrace", "maxVertices": 40, "maxTriangles": 48 });
        for model in
            [again(|_| {}), again(|options| options.simplify.target = Some(gltfpack_pipeline::Target::Ratio(0.3)))]
        {
            assert!(read_all(&model)[0].level_count > 2 && extension(&model)["extras"] == settings);
        }
        assert!(read_all(&again(with_meshlets))[0].level_count > 2, "--meshlets does not drop the coarser levels");

        let lossless = again(|options| options.keep.data = true);
        let records = |model: &Model| model.view(&extension(model)["meshlets"]).to_vec();
        assert!(records(&lossless) == records(&first) && read_all(&lossless)[0].level_count > 2);

        for model in [
            again(|options| options.drop_derived = true),
            again(|options| {
                options.keep.data = true;
                options.drop_meshlets = true;
            }),
        ] {
            assert!(!model.json.to_string().contains("GPRS") && model.bytes.len() * 2 < first.bytes.len());
        }
    }
}

#[test]
fn meshlets_without_stored_settings_are_built_again_no_larger() {
    let limits = MeshletLimits { vertices: 20, triangles: 24 };
    let (first, _) = run(&single(torus(0.0..1.0)), |options| meshlets(options).limits = Some(limits));
    let (again, _) = try_pack(&without_key(&first.bytes, "extras"), &Options::default()).unwrap();
    let meshlets = read_all(&again).remove(0).meshlets;
    assert!(meshlets.iter().all(|meshlet| meshlet.triangles.len() <= 24));
    assert!(meshlets.len() * 10 < read_all(&first)[0].meshlets.len() * 11);
}

fn open(bytes: &[u8]) -> gltfpack_document::Input {
    gltfpack_document::read(bytes.to_vec().into(), &Folder::beside("".as_ref()), &Default::default()).unwrap()
}

#[test]
fn the_library_reads_what_the_specification_says() {
    let (model, _) = run(&single(torus(0.0..1.0)), with_lod);
    let expected = read_all(&model).remove(0);
    let document = open(&model.bytes).document;
    let clusters = document.primitives().next().unwrap().geometry.clusters.as_ref().unwrap();
    assert!(clusters.to_meshlets().iter().flat_map(|meshlet| meshlet.corners()).eq(expected.finest_triangles()));
    let lod = clusters.to_cluster_lod().unwrap();
    assert_eq!([lod.meshlets.len(), clusters.bounds().count()], [expected.meshlets.len(); 2]);
    for ((meshlet, (_, cone)), expected) in lod.meshlets.iter().zip(clusters.bounds()).zip(&expected.meshlets) {
        assert!(meshlet.corners().eq(expected.triangles.iter().copied()) && f64::from(cone.cosine) == expected.cutoff);
    }
    for camera in cameras(&expected.positions).map(|camera| camera.as_vec3()) {
        let cut = lod.cut(&Camera::perspective(camera.into(), 2.0 * 0.5f32.atan(), 10.0, 1000.0), 3.0);
        assert!(cut.into_iter().map(|cluster| cluster as usize).eq(expected.cut(camera.as_dvec3(), 10.0, 3.0)));
    }
}

#[test]
fn broken_meshlets_are_dropped_with_a_warning_and_the_rest_are_safe_to_use() {
    let (model, _) = run(&single(bump(24)), |options| {
        with_lod(options);
        options.compression.level = Level::Off;
    });
    let mut rng = fastrand::Rng::with_seed(1);
    let mut dropped = 0;
    let binary_start = model.bytes.len() - index(&model["buffers"][0]["byteLength"]);
    let first = index(&model.primitives()[0]["extensions"]["GPRS_meshlets"]["meshlets"]);
    for view in list(&model["bufferViews"])[first..].iter().cycle().take(2000) {
        let mut bytes = model.bytes.clone();
        bytes[binary_start + index(&view["byteOffset"]) + rng.usize(..index(&view["byteLength"]))] ^= 1 << rng.u8(..8);
        let input = open(&bytes);
        let Some(clusters) = &input.document.primitives().next().unwrap().geometry.clusters else {
            assert_eq!(codes(&input.warnings), ["meshlets-broken"]);
            dropped += 1;
            continue;
        };
        let lod = clusters.to_cluster_lod().unwrap();
        let cut = lod.cut(&Camera::orthographic(1e4, 100.0), 1.0);
        assert!(
            cut.iter()
                .flat_map(|&cluster| lod.meshlets.get(cluster as usize).corners())
                .flatten()
                .all(|vertex| vertex < 625)
        );
    }
    assert!((500..1800).contains(&dropped), "{dropped}");

    let dangling = json!({ "count": 1, "meshlets": 9, "cones": 0, "vertices": 0, "triangles": 0 });
    for extensions in
        [json!({ "GPRS_meshlets": dangling }), json!({ "GPRS_meshlets": 1 }), json!({ "GPRS_cluster_lod": {} })]
    {
        let (model, report) = run(&single(with(square(), json!({ "extensions": extensions }))), with_meshlets);
        assert!(codes(report.warnings()) == ["meshlets-broken"] && read_all(&model).len() == 1);
    }
}
