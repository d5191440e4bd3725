//! The kind, the place and the source of errors.

use std::error::Error as _;
use std::io;

use gltfpack_pipeline::{Destination, Error, ErrorKind, Options, Origin, Target, pack, pack_bytes};
use serde_json::json;

use crate::model;

fn error_with(change: impl FnOnce(&mut Options)) -> Error {
    let mut options = Options::default();
    change(&mut options);
    pack_bytes(model(json!({})), &options).unwrap_err()
}

#[test]
fn bad_input_has_its_file_and_its_place() {
    let error = pack_bytes(model(json!({ "nodes": [{ "mesh": 7 }] })), &Options::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BadInput);
    assert_eq!(error.file(), Some("input"));
    assert!(error.place().unwrap().starts_with("/nodes/0"), "{error}");
}

#[test]
fn an_exceeded_limit_is_not_bad_input() {
    assert_eq!(error_with(|options| options.reading.limits.max_objects = 2).kind(), ErrorKind::LimitExceeded);
    assert_eq!(error_with(|options| options.reading.limits.max_image_side = 8).kind(), ErrorKind::LimitExceeded);
}

#[test]
fn a_failure_to_read_or_write_keeps_its_source() {
    let folder = tempfile::tempdir().unwrap();
    let missing = folder.path().join("missing/a.glb");
    let in_memory = Origin::Memory { bytes: model(json!({})), name: "in", resolver: None };
    let errors = [
        pack(Origin::File(&missing), Destination::Stream(&mut io::sink()), &Options::default(), &()),
        pack(in_memory, Destination::File(&missing), &Options::default(), &()),
    ];
    for error in errors.map(Result::unwrap_err) {
        assert_eq!(error.kind(), ErrorKind::Io);
        assert_eq!(error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(), io::ErrorKind::NotFound);
    }
}

#[test]
fn options_that_the_command_refuses_are_refused() {
    let changes: [fn(&mut Options); 4] = [
        |options| options.compression.fallback = true,
        |options| options.simplify.target = Some(Target::Ratio(50.0)),
        |options| options.quantization.position_bits = Some(99),
        |options| {
            options.simplify.target = Some(Target::Ratio(0.5));
            options.keep.data = true;
        },
    ];
    for change in changes {
        assert_eq!(error_with(change).kind(), ErrorKind::InvalidOptions);
    }
}

#[test]
fn a_missed_budget_and_a_failed_verification_are_failed_checks() {
    let changes: [fn(&mut Options); 3] = [
        |options| options.size_budget = Some(10),
        |options| {
            options.simplify.target = Some(Target::Budget(2));
            options.simplify.error = Some(1e-6);
        },
        |options| {
            options.checks.verify = true;
            options.checks.max_distance = Some(1e-12);
        },
    ];
    for change in changes {
        assert_eq!(error_with(change).kind(), ErrorKind::CheckFailed);
    }
}
