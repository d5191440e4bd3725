//! Gaussian splats: reading PLY and SPZ, and what the passes make of them.

use fastrand::Rng;
use glam::{DMat3, DQuat, DVec3};

use crate::support::formats::{gzip, splat_ply, spz};
use crate::support::*;

const PREFIX: &str = "KHR_gaussian_splatting:";

fn convert(file: &[u8], config: Value) -> (Model, Report) {
    try_pack(file, &keys(config)).unwrap()
}

fn values(model: &Model, name: &str) -> Vec<Vec<f64>> {
    let attributes = &model.primitives()[0]["attributes"];
    model.values(attributes.get(name).unwrap_or(&attributes[format!("{PREFIX}{name}")]))
}

#[track_caller]
fn assert_first(model: &Model, name: &str, expected: &[f64]) {
    let actual = &values(model, name)[0];
    assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.01), "{name} is {actual:?}");
}

/// Returns the covariance of the first splat.
fn covariance(model: &Model) -> DMat3 {
    let axes = DMat3::from_quat(DQuat::from_slice(&values(model, "ROTATION")[0]))
        * DMat3::from_diagonal(DVec3::from_slice(&values(model, "SCALE")[0]));
    axes * axes.transpose()
}

/// Returns flat splats on a sphere, with smooth colours and noisy harmonics.
fn ball(count: usize) -> Vec<[f64; 59]> {
    let mut rng = Rng::with_seed(1);
    let splat = |_| {
        let mut noise = || rng.f64() + rng.f64() - 1.0;
        let mut record = [(); 59].map(|()| 0.1 * noise());
        let normal = DVec3::new(noise(), noise(), noise()).normalize();
        let DQuat { x, y, z, w } = DQuat::from_rotation_arc(DVec3::Z, normal);
        record[..6].copy_from_slice(&[normal.to_array(); 2].concat());
        record[51..].copy_from_slice(&[2.0 * noise(), noise() - 3.0, noise() - 3.0, -6.0, w, x, y, z]);
        record
    };
    (0..count).map(splat).collect()
}

#[test]
fn a_training_ply_is_activated_and_turned_upright() {
    let mut record = [0.0; 59];
    record[..6].copy_from_slice(&[1.0, 2.0, 3.0, 0.1, 0.2, 0.3]);
    // These are the red of the first harmonic, the green of the second, and the blue of the last.
    (record[6], record[6 + 15 + 1], record[50]) = (0.4, 0.5, 0.6);
    record[51..].copy_from_slice(&[0.0, 0.0, -1.0, -2.0, 1.6, 1.2, 0.0, 0.0]);
    let (model, report) = convert(&splat_ply(&[record]), json!({ "no-quantize": true }));
    assert!(report.warnings().is_empty() && model.primitives()[0]["mode"] == 0);
    assert_first(&model, "POSITION", &[-1.0, -2.0, 3.0]);
    assert_first(&model, "ROTATION", &[-0.6, 0.0, 0.0, 0.8]);
    assert_first(&model, "SCALE", &[1.0, 0.368, 0.135]);
    assert_first(&model, "OPACITY", &[0.5]);
    assert_first(&model, "SH_DEGREE_0_COEF_0", &[0.1, 0.2, 0.3]);
    assert_first(&model, "SH_DEGREE_1_COEF_0", &[-0.4, 0.0, 0.0]);
    assert_first(&model, "SH_DEGREE_1_COEF_1", &[0.0, 0.5, 0.0]);
    assert_first(&model, "SH_DEGREE_3_COEF_6", &[0.0, 0.0, -0.6]);
}

#[test]
fn each_version_of_spz_gives_the_same_splat() {
    for file in [gzip(&spz(2)), gzip(&spz(3)), spz(4)] {
        let (model, _) = convert(&file, json!({ "no-quantize": true }));
        assert_first(&model, "POSITION", &[-1.0, -2.0, -0.5]);
        assert_first(&model, "ROTATION", &[0.0, 0.0, -0.5, 0.866]);
        assert_first(&model, "SCALE", &[1.0, 0.368, 0.135]);
        assert_first(&model, "OPACITY", &[0.8]);
        assert_first(&model, "SH_DEGREE_0_COEF_0", &[1.007, 0.013, -1.007]);
        assert_first(&model, "SH_DEGREE_1_COEF_0", &[0.5, 0.0, 0.0]);
        assert_first(&model, "SH_DEGREE_1_COEF_1", &[0.0, -0.25, 0.0]);
        assert_first(&model, "SH_DEGREE_1_COEF_2", &[0.0, 0.0, -0.125]);
    }
}

#[test]
fn a_damaged_spz_is_an_error_with_its_place() {
    let claiming = [&spz(3)[..8], &u32::MAX.to_le_bytes(), &spz(3)[12..]].concat();
    assert!(error_of(&gzip(&claiming)).contains("--max-growth"));
    assert!(error_of(&gzip(&spz(3)[..27])).contains("colours: the file is cut short"));
    assert!(error_of(spz(4).split_last().unwrap().1).contains("harmonics: the file is cut short"));
}

#[test]
fn rounding_renames_the_axes_and_keeps_the_ellipsoid() {
    for record in ball(20) {
        let [exact, rounded] = [true, false]
            .map(|is_exact| covariance(&convert(&splat_ply(&[record]), json!({ "no-quantize": is_exact })).0));
        assert!(exact.abs_diff_eq(rounded, 0.15 * exact.diagonal().element_sum()), "{exact} became {rounded}");
    }
}

#[test]
fn splats_shrink_and_look_the_same() {
    let (model, report) = convert(&splat_ply(&ball(2000)), json!({ "verify": true, "min-psnr": 36 }));
    assert!(report.output_size < 45 * 2000, "{}", report.output_size);
    assert!(
        values(&model, "ROTATION").iter().all(|rotation| (DQuat::from_slice(rotation).length() - 1.0).abs() < 1e-3)
    );
    convert(&model.bytes, json!({ "verify": true, "min-psnr": 40, "up-axis": "z", "scale": 3 }));
}

#[test]
fn splats_that_cannot_show_are_dropped() {
    let mut records = ball(4);
    (records[0][51], records[1][20]) = (-7.0, f64::NAN);
    let (model, report) = convert(&splat_ply(&records), json!({}));
    assert_eq!((values(&model, "POSITION").len(), codes(report.warnings())), (2, vec!["not-finite"]));
}

#[test]
fn flags_reduce_the_harmonics_and_the_splats() {
    let (model, report) =
        convert(&splat_ply(&ball(2000)), json!({ "splat-degree": 1, "simplify": 0.5, "verify": true, "min-psnr": 24 }));
    assert_eq!(attribute_names(model.primitives()[0]).iter().filter(|name| name.contains("SH_")).count(), 4);
    assert_eq!((values(&model, "POSITION").len(), codes(report.notes())), (1000, vec!["splats", "splats-merged"]));
}

#[test]
fn a_search_claims_no_look_for_splats() {
    let (_, report) = convert(&splat_ply(&ball(100)), json!({ "preset": "web" }));
    assert!(report.look.is_none() && codes(report.notes()).contains(&"search-idle"));
}

#[test]
fn verification_sees_the_harmonics() {
    let mut records = ball(500);
    records.iter_mut().for_each(|record| record[6] = 1.0);
    let error = try_pack(&splat_ply(&records), &keys(json!({ "splat-degree": 0, "verify": true, "min-psnr": 30 })));
    assert!(error.err().unwrap().to_string().contains("the pictures agree to"));
}
