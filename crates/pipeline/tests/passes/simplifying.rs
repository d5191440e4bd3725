//! Simplification, triangle budgets and levels of detail.

use std::collections::BTreeMap;

use gltfpack_pipeline::{ErrorKind, SimplifyEffort, Target};

use crate::support::*;

fn ratio(fraction: f32) -> impl Fn(&mut Options) {
    move |options| options.simplify.target = Some(Target::Ratio(fraction))
}

fn budget(triangles: u64) -> impl Fn(&mut Options) {
    move |options| options.simplify.target = Some(Target::Budget(triangles))
}

/// Returns the part of a rolling terrain from `x` to `x + 1`.
fn terrain(side: u32, x: f32) -> Value {
    surface(side, |uv| uv.with_x(uv.x + x).extend(0.1 * ((uv.x + x) * 5.0).sin() * (uv.y * 4.0).cos()))
}

/// Returns a copy of a primitive with face normals and without UVs.
fn faceted(primitive: Value) -> Value {
    let corners: Vec<Corner> =
        Model::of(&single(primitive)).draw(Pose::Rest).into_iter().flat_map(|face| face.corners).collect();
    let normal = |face: &[Corner]| {
        [(face[1].position - face[0].position).cross(face[2].position - face[0].position).normalize(); 3]
    };
    let positions = Vec::from_iter(corners.iter().map(|corner| corner.position.as_vec3().to_array()));
    let normals = Vec::from_iter(corners.chunks(3).flat_map(normal).map(|normal| normal.as_vec3().to_array()));
    json!({ "attributes": { "POSITION": floats(&positions), "NORMAL": floats(&normals) } })
}

/// Returns the length of the border edges, projected onto the XY plane.
fn border_length(model: &Model) -> f64 {
    let mut balances = BTreeMap::new();
    for face in model.draw(Pose::Rest) {
        let points = Vec::from_iter(
            face.corners
                .iter()
                .map(|corner| corner.position.truncate().to_array().map(|value| (value * 500.0).round() as i32)),
        );
        for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (points[from], points[to])) {
            *balances.entry((from.min(to), from.max(to))).or_insert(0) += if from < to { 1 } else { -1 };
        }
    }
    let length = |([x, y], [u, v]): ([i32; 2], [i32; 2])| f64::from(x - u).hypot(f64::from(y - v)) / 500.0;
    balances.into_iter().filter(|&(_, balance)| balance != 0).map(|(edge, _)| length(edge)).sum()
}

fn triangles_beyond(model: &Model, x: f64) -> usize {
    model
        .draw(Pose::Rest)
        .iter()
        .filter(|face| face.corners.iter().map(|corner| corner.position.x).sum::<f64>() > 3.0 * x)
        .count()
}

fn note(report: &Report, code: &str) -> String {
    report.notes().iter().find(|note| note.code == code).expect(code).to_string()
}

#[test]
fn a_ratio_is_met_near_the_reported_error_and_the_texture_stays_in_place() {
    let gltf = with_materials(single(painted(bump(40), 0)), &[textured(json!({}))]);
    let errors = [false, true].map(|update| {
        let (output, report) = run(&gltf, |options| {
            options.simplify.target = Some(Target::Ratio(0.1));
            options.simplify.update = update;
        });
        let level = &report.simplification[0];
        let deviation = deviation(&Model::of(&gltf), &output, Pose::Rest);
        assert!(
            (319..=320).contains(&report.output.triangles)
                && (level.triangles, level.target) == (report.output.triangles, 320)
        );
        assert!(
            (0.3..2.0).contains(&(deviation.max / f64::from(level.error))) && deviation.uv < 0.003,
            "{deviation:?} {level:?}"
        );
        deviation.rms
    });
    assert!(errors[1] < 0.8 * errors[0]);
}

#[test]
fn the_border_between_materials_stays_closed_and_gets_simpler() {
    let both = json!({ "primitives": [painted(terrain(30, 0.0), 0), painted(terrain(30, 1.0), 1)] });
    let gltf = json!({ "nodes": [{ "mesh": 0 }], "meshes": [both], "materials": [red(0.2), red(0.8)] });
    let (output, _) = run(&gltf, ratio(0.05));
    let on_border =
        |face: &&Element| face.corners.iter().filter(|corner| (corner.position.x - 1.0).abs() < STEP).count() == 2;
    assert!(
        (border_length(&output) - 6.0).abs() < 0.02 && output.draw(Pose::Rest).iter().filter(on_border).count() < 30
    );
}

#[test]
fn chunks_stay_closed_even_if_one_is_exempt() {
    let nodes = json!([{ "mesh": 0, "name": "west" }, { "mesh": 1, "name": "east", "translation": [0.3, 0, 0] }]);
    let east = surface(30, |uv| uv.with_x(uv.x + 0.7).extend(0.1 * ((uv.x + 1.0) * 5.0).sin() * (uv.y * 4.0).cos()));
    let gltf = json!({ "nodes": nodes, "meshes": [mesh(terrain(30, 0.0)), mesh(east)] });
    for rule in ["west=ratio=0.1", "east=keep"] {
        let (output, _) = run(&gltf, |options| {
            options.simplify.target = Some(Target::Ratio(0.1));
            options.simplify.update = true;
            options.mesh.rules = vec![rule.parse().unwrap()];
            options.quantization.enabled = false;
        });
        assert!((border_length(&output) - 6.0).abs() < 0.05, "{}", border_length(&output));
        assert_eq!(triangles_beyond(&output, 1.0) == 1800, rule == "east=keep");
    }
}

#[test]
fn a_missed_target_names_its_cause_and_the_flag_that_helps() {
    let gltf = single(faceted(bump(20)));
    assert!(note(&run(&gltf, ratio(0.2)).1, "simplify-short").contains("-sp"));
    let permissive = |fraction: f32, change: fn(&mut Options)| {
        let both = |options: &mut Options| {
            options.simplify.target = Some(Target::Ratio(fraction));
            options.simplify.permissive = true;
            change(options);
        };
        run(&gltf, both).1
    };
    assert!(permissive(0.3, |_| {}).output.triangles <= 240);
    assert!(note(&permissive(0.01, |_| {}), "simplify-short").contains("-se"));
    assert!(
        note(
            &permissive(0.01, |options| {
                options.simplify.lock_borders = true;
                options.simplify.error = Some(1.0);
            }),
            "simplify-short"
        )
        .contains("-slb")
    );
    let forced = permissive(0.01, |options| options.simplify.at_any_cost = true);
    assert!(forced.output.triangles <= 8 && !codes(forced.notes()).contains(&"simplify-short"));
}

#[test]
fn rules_match_the_names_of_meshes_and_their_ancestor_nodes() {
    let nodes = json!([{ "mesh": 0 }, { "name": "far", "children": [2] }, { "mesh": 0, "translation": [2, 0, 0] }]);
    let gltf = json!({ "nodes": nodes, "meshes": [{ "name": "hill", "primitives": [bump(20)] }] });
    let with_rules = |rules: &[&str]| {
        run(&gltf, |options| options.mesh.rules = rules.iter().map(|rule| rule.parse().unwrap()).collect())
    };
    let (output, report) = with_rules(&["h*=ratio=0.5", "far=ratio=0.01,error=1", "tree=keep"]);
    assert!((407..=408).contains(&report.output.triangles) && triangles_beyond(&output, 1.5) <= 8);
    assert_eq!(codes(report.warnings()), ["no-such-name"]);

    let (output, _) = with_rules(&["hill=bits=6"]);
    let steps = output.values(&output.primitives()[0]["attributes"]["POSITION"]);
    assert_eq!(steps.concat().into_iter().fold(0.0, f64::max), 63.0);
}

#[test]
fn a_budget_counts_instances_and_favours_large_meshes() {
    let small = (0..4).map(|i| json!({ "mesh": 1, "translation": [20 + i, 0, 0] }));
    let nodes = Vec::from_iter(small.chain([json!({ "mesh": 0, "scale": [10, 10, 10] })]));
    let gltf = json!({ "nodes": nodes, "meshes": [mesh(bump(30)), mesh(bump(31))] });
    for instance in [false, true] {
        let (output, report) = run(&gltf, |options| {
            options.simplify.target = Some(Target::Budget(1500));
            options.copies.instance = instance;
        });
        let all = report.output.triangles as usize;
        let of_small = triangles_beyond(&output, 15.0);
        assert!((1490..=1500).contains(&all) && all - of_small > 5 * of_small / 4, "{of_small} of {all}");
        assert_eq!(report.simplification[0].effort, SimplifyEffort::Permissive);
    }
    assert_eq!(run(&gltf, budget(10_000)).1.output.triangles, 9488);
}

#[test]
fn a_budget_raises_the_effort_only_when_it_must() {
    let gltf = single(faceted(bump(20)));
    for (triangles, effort) in [(300, SimplifyEffort::Permissive), (6, SimplifyEffort::Sloppy)] {
        let (_, report) = run(&gltf, budget(triangles));
        assert!(report.output.triangles <= triangles);
        assert_eq!(codes(report.notes()).contains(&"budget-effort"), effort == SimplifyEffort::Sloppy);
        assert_eq!(report.simplification[0].effort, effort);
    }
    let failure = |change: fn(&mut Options)| {
        let mut options = options(budget(6));
        change(&mut options);
        let error = try_pack(&glb(&gltf), &options).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::CheckFailed);
        error.to_string()
    };
    assert!(
        failure(|options| options.simplify.lock_borders = true).contains("-slb")
            && failure(|options| options.simplify.error = Some(0.001)).contains("-se")
    );
}

/// Returns a flat sheet. A joint bends it along one line, and a morph target raises a ridge along another.
fn deforming_sheet() -> Value {
    let uvs = || (0..33 * 33).map(|i| [i % 33, i / 33].map(|step| step as f32 / 32.0));
    let weights =
        uvs().map(|[u, _]| ((u - 0.6) * 5.0).clamp(0.0, 1.0)).map(|fraction| [1.0 - fraction, fraction, 0.0, 0.0]);
    let ridge = uvs().map(|[_, v]| [0.0, 0.0, (0.2 - (v - 0.25).abs() * 1.6).max(0.0)]);
    let rig = json!({
        "attributes": { "JOINTS_0": accessor::<u8, 4>(&[[0, 1, 0, 0]; 33 * 33]), "WEIGHTS_0": floats(&Vec::from_iter(weights)) },
        "targets": [{ "POSITION": floats(&Vec::from_iter(ridge)) }],
    });
    let lift = floats(&[[0.0; 3], [0.0, 0.0, 0.3]]);
    json!({
        "nodes": [{ "mesh": 0, "skin": 0, "children": [1] }, { "children": [2] }, {}],
        "meshes": [mesh(with(surface(32, |uv| uv.extend(0.0)), rig))],
        "skins": [{ "joints": [1, 2] }],
        "animations": [clip(&[(2, "translation", &[0.0, 1.0], lift), (0, "weights", &[0.0, 1.0], scalars(&[0.0, 1.0]))])],
    })
}

/// Returns the model that a viewer shows when it selects this level for every node.
fn at_level(model: &Model, level: usize) -> Model {
    let mut shown = Model::new(model.bytes.clone());
    for (id, node) in list(&model["nodes"]).iter().enumerate() {
        let Some(lod_node) = list(&node["extensions"]["MSFT_lod"]["ids"]).get(level - 1) else { continue };
        for (kind, key) in [("nodes", "children"), ("scenes", "nodes")] {
            let links = shown.json[kind]
                .as_array_mut()
                .unwrap()
                .iter_mut()
                .filter_map(|holder| holder.get_mut(key)?.as_array_mut());
            links.flatten().filter(|link| **link == id).for_each(|link| *link = lod_node.clone());
        }
    }
    shown
}

#[test]
fn each_level_follows_the_skin_and_the_morph_targets() {
    let gltf = deforming_sheet();
    for update in [false, true] {
        let (output, report) = run(&gltf, |options| {
            options.simplify.levels = vec![0.3, 0.06];
            options.simplify.update = update;
        });
        for (level, result) in report.simplification.iter().enumerate().skip(1) {
            let shown = at_level(&output, level);
            assert!(shown.draw(Pose::Rest).len() as u64 == result.triangles && result.triangles <= result.target);
            for pose in [Pose::Rest, Pose::At(0, 0.5), Pose::At(0, 1.0)] {
                assert!(deviation(&Model::of(&gltf), &shown, pose).max < 0.02, "level {level} in {pose:?}");
            }
        }
    }
}

#[test]
fn levels_share_vertices_coarsest_first_and_have_falling_coverages() {
    let (output, _) = run(&single(bump(30)), |options| options.simplify.levels = vec![0.5, 0.25, 0.1]);
    let coverages = Vec::from_iter(
        list(&output["nodes"][0]["extras"]["MSFT_screencoverage"]).iter().map(|fraction| fraction.as_f64().unwrap()),
    );
    assert!(
        coverages.len() == 4 && coverages[0] <= 1.0 && coverages.is_sorted_by(|a, b| a > b) && output.uses("MSFT_lod")
    );
    for primitive in output.primitives() {
        let used: std::collections::BTreeSet<u64> =
            output.values(&primitive["indices"]).iter().map(|index| index[0] as u64).collect();
        assert_eq!(
            (&primitive["attributes"], used.last()),
            (&output.primitives()[0]["attributes"], Some(&(used.len() as u64 - 1)))
        );
    }
}

#[test]
fn degenerate_triangles_that_a_morph_target_opens_are_kept() {
    let shape = floats(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    let point = json!({ "attributes": { "POSITION": floats(&[[0.0; 3]; 3]) }, "targets": [{ "POSITION": shape }] });
    survives_with(&with(single(point), json!({ "nodes": [{ "mesh": 0, "weights": [1] }] })), STEP, ratio(0.1));
}

#[test]
fn point_clouds_are_simplified_and_lines_are_not() {
    let with_mode = |mode: u32| with(bump(19), json!({ "mode": mode, "indices": null }));
    let gltf = json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [with_mode(0), with_mode(1)] }] });
    let (output, _) = run(&gltf, |options| {
        options.simplify.target = Some(Target::Ratio(0.5));
        options.simplify.levels = vec![0.25];
    });
    let count = |model: &Model, corners: usize| {
        model.draw(Pose::Rest).iter().filter(|element| element.corners.len() == corners).count()
    };
    assert_eq!(
        [&output, &at_level(&output, 1)].map(|model| [count(model, 1), count(model, 2)]),
        [[200, 200], [50, 200]]
    );
}

#[test]
fn geometry_without_size_or_area_survives_every_mode() {
    let flat =
        [[[1.0; 3]; 6], [[0.0; 3], [1.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0; 3], [1.0, 0.0, 0.0], [2.0, 0.0, 0.0]]];
    for positions in flat {
        for target in [Target::Ratio(0.0), Target::Budget(1)] {
            let (output, _) = run(&single(json!({ "attributes": { "POSITION": floats(&positions) } })), |options| {
                options.simplify.target = Some(target);
                options.simplify.levels = vec![0.5];
                options.simplify.update = true;
                options.simplify.at_any_cost = true;
                options.mesh.crease_angle = Some(30.0);
            });
            assert!(
                output.draw(Pose::Rest).len() == 1
                    && output.draw(Pose::Rest)[0].corners.iter().all(|corner| corner.position.is_finite())
            );
        }
    }
}

#[test]
fn missing_normals_are_generated_across_materials_and_follow_targets() {
    let bare =
        |x: f32, material: usize| with(painted(terrain(20, x), material), json!({ "attributes": { "NORMAL": null } }));
    let both = json!({ "primitives": [bare(0.0, 0), bare(1.0, 1)] });
    let gltf = json!({ "nodes": [{ "mesh": 0 }], "meshes": [both], "materials": [red(0.2), red(0.8)] });
    let (smooth, report) = run(&gltf, |options| options.mesh.crease_angle = Some(60.0));
    let corners = Vec::from_iter(smooth.draw(Pose::Rest).into_iter().flat_map(|face| face.corners));
    let on_border =
        Vec::from_iter(corners.iter().filter(|corner| corner.position.truncate().distance([1.0, 0.5].into()) < STEP));
    assert!(report.output.vertices == 882 && on_border.iter().all(|corner| corner.normal == on_border[0].normal));
    assert!(run(&gltf, |options| options.mesh.crease_angle = Some(0.0)).1.output.vertices > 4000);

    let tilt = json!({ "attributes": { "NORMAL": null }, "targets": [{ "POSITION": floats(&[[0.0; 3], [0.0, 0.0, 1.0]].repeat(2)) }] });
    let tilted = with(single(with(square(), tilt)), json!({ "nodes": [{ "mesh": 0, "weights": [1] }] }));
    let normal = run(&tilted, |options| options.mesh.crease_angle = Some(60.0)).0.draw(Pose::Rest)[0].corners[0].normal;
    assert!(normal.distance([-0.707, 0.0, 0.707].into()) < 0.02);
}

#[test]
fn tangents_are_generated_where_a_normal_map_reads_them() {
    let gltf = gallery(&[json!({ "normalTexture": { "index": 0 } }), textured(json!({}))], &[png(4, [128, 128, 255])]);
    let (output, _) = run(&gltf, |options| options.mesh.tangents = true);
    assert_eq!(
        output.primitives().iter().filter(|primitive| attribute_names(primitive).contains(&"TANGENT")).count(),
        1
    );
    // The top of the image is at y = 0, so the bitangent points that way.
    assert!(
        output
            .draw(Pose::Rest)
            .iter()
            .any(|face| face.corners[0].tangent.distance([1.0, 0.0, 0.0, -1.0].into()) < 0.01)
    );
}

/// Returns two scenes with a hill of 1800 triangles and a tiny ball, which a morph target magnifies in one and a joint
/// in the other. Each comes with the pose that shows the ball.
fn hills_with_a_tiny_part() -> [(Value, Pose); 2] {
    let tiny_part = ball([0.0; 3], 0.001);
    let positions = Model::of(&single(tiny_part.clone()));
    let inflate = positions.values(&positions.primitives()[0]["attributes"]["POSITION"]);
    let inflate = Vec::from_iter(inflate.iter().map(|point| [0, 1, 2].map(|axis| point[axis] as f32 * 300.0)));
    let morphed =
        |primitive: Value, deltas: &[[f32; 3]]| with(primitive, json!({ "targets": [{ "POSITION": floats(deltas) }] }));
    let skinned = |primitive: Value, count: usize, joint: u8| {
        let sets = json!({ "JOINTS_0": accessor(&vec![[joint, 0, 0, 0]; count]), "WEIGHTS_0": floats(&vec![[1.0, 0.0, 0.0, 0.0]; count]) });
        with(primitive, json!({ "attributes": sets }))
    };
    let by_target = json!({
        "nodes": [{ "mesh": 0, "weights": [1] }],
        "meshes": [{ "primitives": [morphed(bump(30), &[[0.0; 3]; 961]), morphed(tiny_part.clone(), &inflate)] }],
    });
    let by_joint = json!({
        "nodes": [{ "mesh": 0, "skin": 0 }, { "children": [2] }, { "children": [3, 4] }, {}, {}],
        "meshes": [{ "primitives": [skinned(bump(30), 961, 0), skinned(tiny_part, 81, 1)] }],
        "skins": [{ "joints": [1, 2, 3, 4] }],
        "animations": [clip(&[(2, "scale", &[0.0, 1.0], floats(&[[1.0; 3], [300.0; 3]]))])],
    });
    [(by_target, Pose::Rest), (by_joint, Pose::At(0, 1.0))]
}

#[test]
fn parts_that_a_pose_magnifies_are_kept_without_ruining_the_body() {
    for (gltf, pose) in hills_with_a_tiny_part() {
        for (fraction, at_any_cost) in [(0.3, false), (0.06, true)] {
            let (output, report) = run(&gltf, |options| {
                options.simplify.target = Some(Target::Ratio(fraction));
                options.simplify.at_any_cost = at_any_cost;
            });
            assert!(
                deviation(&Model::of(&gltf), &output, pose).max < if at_any_cost { 0.04 } else { 0.01 },
                "{fraction}"
            );
            assert!(!at_any_cost || note(&report, "simplify-short").ends_with("magnifies are not simplified"));
        }
        let locked = options(|options| {
            options.simplify.target = Some(Target::Budget(50));
            options.simplify.error = Some(1.0);
        });
        let message = try_pack(&glb(&gltf), &locked).err().unwrap().to_string();
        assert!(message.ends_with("magnifies are not simplified"), "{message}");
    }
}

#[test]
fn quantization_is_fine_enough_for_parts_that_a_joint_magnifies() {
    let [_, (gltf, pose)] = hills_with_a_tiny_part();
    assert!(deviation(&Model::of(&gltf), &run(&gltf, |_| {}).0, pose).max < 0.001);
}

#[test]
fn a_blended_triangle_that_a_morph_target_opens_keeps_its_draw_order() {
    let positions = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let layers = |depths: [f32; 3]| depths.map(|z| positions.map(|[x, y, _]| [x, y, z])).concat();
    let mut rest = layers([0.0, 1.0, 2.0]);
    let mut deltas = vec![[0.0; 3]; 9];
    rest[3..6].fill([0.0, 0.0, 1.0]);
    deltas[3..6].copy_from_slice(&positions);
    let primitive = json!({ "attributes": { "POSITION": floats(&rest) }, "targets": [{ "POSITION": floats(&deltas) }], "material": 0 });
    let gltf = json!({
        "nodes": [{ "mesh": 0, "weights": [1] }], "meshes": [mesh(primitive)], "materials": [{ "alphaMode": "BLEND" }],
    });
    let drawn = run(&gltf, ratio(0.9)).0.draw(Pose::Rest);
    assert_eq!(Vec::from_iter(drawn.iter().map(|face| face.corners[0].position.z.round())), [0.0, 1.0, 2.0]);
}

#[test]
fn a_level_is_a_ratio_of_the_simplified_finest_level() {
    let (_, report) = run(&single(bump(30)), |options| {
        options.simplify.target = Some(Target::Ratio(0.01));
        options.simplify.error = Some(0.001);
        options.simplify.levels = vec![0.5];
    });
    assert!(
        report.simplification[0].triangles > 100
            && report.simplification[1].target == report.simplification[0].triangles / 2
    );
}

#[test]
fn the_error_of_a_rule_holds_under_a_budget() {
    let gltf = json!({ "nodes": [{ "mesh": 0, "name": "hill" }], "meshes": [mesh(bump(20))] });
    let attempt = |at_any_cost: bool| {
        let change = |options: &mut Options| {
            options.simplify.target = Some(Target::Budget(20));
            options.simplify.at_any_cost = at_any_cost;
            options.mesh.rules = vec!["hill=error=0.0001".parse().unwrap()];
        };
        try_pack(&glb(&gltf), &options(change))
    };
    assert!(attempt(false).err().unwrap().to_string().contains("--mesh-rule") && attempt(true).is_ok());
}

#[test]
fn source_lods_follow_the_rules_of_their_node() {
    let nodes = json!([{ "mesh": 0, "name": "hill", "extensions": { "MSFT_lod": { "ids": [1] } } }, { "mesh": 1 }]);
    let gltf = json!({ "scenes": [{ "nodes": [0] }], "nodes": nodes, "meshes": [mesh(bump(30)), mesh(bump(20))] });
    let (output, _) = run(&gltf, |options| {
        options.simplify.target = Some(Target::Ratio(0.5));
        options.mesh.rules = vec!["hill=keep".parse().unwrap()];
    });
    assert_eq!(at_level(&output, 1).draw(Pose::Rest).len(), 800);
}

#[test]
fn a_two_sided_sheet_is_simplified_like_a_one_sided_one() {
    let back = surface(20, |uv| uv.with_x(1.0 - uv.x).extend(0.0));
    let both = json!({ "primitives": [surface(20, |uv| uv.extend(0.0)), back] });
    let welded = |options: &mut Options| {
        options.simplify.target = Some(Target::Ratio(0.5));
        options.mesh.weld_tolerance = Some(1e-4);
    };
    let (_, report) = run(&json!({ "nodes": [{ "mesh": 0 }], "meshes": [both] }), welded);
    assert!(report.output.triangles <= 800 && report.simplification[0].error < 1e-3);
}

#[test]
fn unlocked_meshes_make_up_for_locked_ones_under_a_budget() {
    let nodes = [0, 1, 2].map(|i| json!({ "mesh": i, "name": "kept" }));
    let gltf =
        json!({ "nodes": nodes, "meshes": [mesh(terrain(20, 0.0)), mesh(terrain(20, 1.0)), mesh(terrain(20, 5.0))] });
    let attempt = |triangles: u64| {
        try_pack(
            &glb(&gltf),
            &options(|options| {
                options.simplify.target = Some(Target::Budget(triangles));
                options.keep.named_nodes = true;
            }),
        )
    };
    let message = attempt(5).err().unwrap().to_string();
    let minimum: u64 = message.split("triangles: ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(message.contains("-mm") && attempt(minimum).unwrap().1.output.triangles <= minimum, "{message}");
}

#[test]
fn source_lods_are_simplified_and_get_no_further_levels() {
    let (first, _) = run(&single(bump(30)), |options| options.simplify.levels = vec![0.5, 0.25]);
    let again = |change: fn(&mut Options)| try_pack(&first.bytes, &options(change)).unwrap();
    let (output, report) = again(|options| options.simplify.levels = vec![0.5]);
    assert!(output.count("nodes") == 3 && note(&report, "lods-skipped").contains("already"));
    assert_eq!((report.simplification[1].triangles, report.simplification[1].error), (1800, 0.0));
    let (output, report) = again(|options| options.simplify.target = Some(Target::Budget(200)));
    assert!(at_level(&output, 1).draw(Pose::Rest).len() < 260 && report.simplification[0].relative_error < 0.01);
}

#[test]
fn levels_of_a_faceted_scene_keep_its_small_parts() {
    let both = json!({ "primitives": [faceted(bump(30)), faceted(ball([0.5, 0.5, 1.0], 0.08))] });
    let gltf = json!({ "nodes": [{ "mesh": 0 }], "meshes": [both] });
    let (output, _) = run(&gltf, |options| options.simplify.levels = vec![0.3]);
    assert!(deviation(&Model::of(&gltf), &at_level(&output, 1), Pose::Rest).max < 0.03);
}

#[test]
fn an_error_target_simplifies_flat_areas_and_keeps_points() {
    let cloud = with(bump(9), json!({ "mode": 0, "indices": null }));
    let gltf = json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [surface(20, |uv| uv.extend(-1.0)), bump(10), cloud] }] });
    let (output, report) = run(&gltf, |options| {
        options.simplify.target = Some(Target::Error);
        options.simplify.at_any_cost = true;
    });
    let result = &report.simplification[0];
    assert!((190..=202).contains(&result.triangles) && result.target == result.triangles, "{result:?}");
    assert!(result.points == 100 && !codes(report.notes()).contains(&"simplify-short"));
    assert!(deviation(&Model::of(&gltf), &output, Pose::Rest).max < STEP);
    let (_, report) = run(&gltf, |options| {
        options.simplify.target = Some(Target::Error);
        options.simplify.error = Some(0.05);
    });
    assert!(report.output.triangles < 100);
}

#[test]
fn each_level_has_the_features_of_its_instances() {
    let attributes =
        json!({ "TRANSLATION": floats(&[[0.0; 3], [2.0, 0.0, 0.0]]), "_FEATURE_ID_0": scalars(&[0.0, 1.0]) });
    let features = json!({ "featureIds": [{ "featureCount": 2, "attribute": 0 }] });
    let extensions =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes }, "EXT_instance_features": features });
    let gltf = with(single(bump(12)), json!({ "nodes": [{ "mesh": 0, "extensions": extensions }] }));
    let (output, _) = run(&gltf, |options| options.simplify.levels = vec![0.3]);
    assert!(output.count("nodes") == 2 && output.uses("MSFT_lod"));
    for node in list(&output["nodes"]) {
        assert_eq!(node["extensions"]["EXT_instance_features"], features);
        assert!(node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"].get("_FEATURE_ID_0").is_some());
    }
}

#[test]
fn no_triangle_mixes_feature_ids() {
    let faces = Model::of(&single(bump(16))).draw(Pose::Rest);
    let id = |x: f64| (x * 4.0).floor() as f32;
    let ids = faces.iter().flat_map(|face| [id(face.corners.iter().map(|i| i.position.x).sum::<f64>() / 3.0); 3]);
    let features = json!({ "EXT_mesh_features": { "featureIds": [{ "featureCount": 4, "attribute": 0 }] } });
    let primitive = attribute(faceted(bump(16)), "_FEATURE_ID_0", scalars(&Vec::from_iter(ids)));
    let gltf = single(with(primitive, json!({ "extensions": features })));
    for fraction in [0.2, 0.02, 0.008] {
        let (output, report) = run(&gltf, |options| {
            ratio(fraction)(options);
            options.simplify.at_any_cost = true;
            options.simplify.update = true;
        });
        let primitive = output.primitives()[0];
        let ids = output.values(&primitive["attributes"]["_FEATURE_ID_0"]).concat();
        let corners = output.values(&primitive["indices"]).concat();
        let agrees = |face: &[f64]| face.iter().all(|&vertex| ids[vertex as usize] == ids[face[0] as usize]);
        assert!(corners.chunks(3).all(agrees) && report.output.triangles < 128, "{fraction}");
    }
}

#[test]
fn the_requested_error_bounds_the_true_distance() {
    // One corner of a square is the middle of two degenerate triangles, and a tiny triangle floats far above it.
    let flat = [[0, 0], [1, 0], [1, 1], [0, 1], [-1, 0], [0, -1]].map(|[x, y]| [x as f32, y as f32, 0.0]);
    let tiny_part = [[0.5, 0.5, 1.0], [0.51, 0.5, 1.0], [0.5, 0.51, 1.0]];
    let corners = indices(&[0, 1, 2, 0, 2, 3, 1, 0, 4, 0, 3, 5, 6, 7, 8]);
    let degenerate =
        json!({ "attributes": { "POSITION": floats(&[&flat[..], &tiny_part].concat()) }, "indices": corners });
    let bare = with(bump(24), json!({ "attributes": { "NORMAL": null, "TEXCOORD_0": null } }));
    for (primitive, side) in [(degenerate, 2.0), (bare, 1.0)] {
        let gltf = single(primitive);
        for (error, update) in [(1e-4, false), (0.004, true), (0.02, false)] {
            let (output, _) = run(&gltf, |options| {
                options.simplify.target = Some(Target::Error);
                options.simplify.error = Some(error);
                options.simplify.update = update;
                options.quantization.enabled = false;
            });
            let distance = deviation(&Model::of(&gltf), &output, Pose::Rest).max;
            assert!(distance <= f64::from(error) * side * 1.001, "{distance} at {error}");
        }
    }
}

#[test]
fn messages_name_the_extension_that_prevents_simplification() {
    let outline = json!({ "extensions": { "CESIUM_primitive_outline": {} } });
    let unrelated = json!({ "materials": [{ "extensions": { "KHR_materials_unlit": {} } }] });
    let input = with(single(with(bump(8), outline)), unrelated);
    let reason = "since CESIUM_primitive_outline depends on its vertices";
    assert!(note(&run(&input, ratio(0.5)).1, "simplify-pinned").ends_with(reason));
    assert!(note(&run(&input, |options| options.simplify.remesh = Some(8)).1, "remesh-skipped").ends_with(reason));
    let error = try_pack(&glb(&input), &options(budget(2))).err().unwrap();
    assert!(error.message().contains("a rule or CESIUM_primitive_outline excludes"), "{error}");
}

#[test]
fn a_note_names_the_extension_that_prevents_levels_of_detail() {
    let nodes = json!([{ "mesh": 0, "children": [1], "extensions": { "AGI_stk_metadata": {} } }, {}]);
    let input = with(single(bump(8)), json!({ "nodes": nodes }));
    let (_, report) = run(&input, |options| options.simplify.levels = vec![0.5]);
    assert!(note(&report, "lods-skipped").contains("since AGI_stk_metadata needs its mesh to stay on that node"));
}

#[test]
fn primitives_that_lie_on_each_other_reach_the_ratio() {
    // The heights and the steps are exact, so the strips have equal positions where they overlap.
    let strip = |part: usize| {
        let point = |uv: glam::Vec2| uv.with_x(uv.x + part as f32 / 4.0);
        painted(surface(32, |uv| point(uv).extend(0.02 * (point(uv).x * 3.0).sin() * (uv.y * 2.0).cos())), part)
    };
    let input = json!({
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [strip(0), strip(1), strip(2), strip(3)] }],
        "materials": [red(0.2), red(0.4), red(0.6), red(0.8)],
    });
    let (output, report) = run(&input, ratio(0.02));
    assert!(report.output.triangles <= 164 && output.primitives().len() == 4, "{}", report.output.triangles);
    let area = |face: &Element| {
        let [a, b, c] = [0, 1, 2].map(|corner| face.corners[corner].position);
        (b - a).cross(c - a).z / 2.0
    };
    let drawn = |model: &Model| model.draw(Pose::Rest).iter().map(area).sum::<f64>();
    assert!((drawn(&output) - 1.75).abs() < 0.01, "{}", drawn(&output));

    // The back of a double-sided strip shows under the others, and so does anything under glass.
    for change in [
        json!({ "doubleSided": true }),
        json!({ "extensions": { "KHR_materials_transmission": { "transmissionFactor": 1 } } }),
    ] {
        let mut input = input.clone();
        input["materials"][1] = with(red(0.4), change);
        assert!((drawn(&run(&input, ratio(0.5)).0) - 4.0).abs() < 0.01);
    }
}
