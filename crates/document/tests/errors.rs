//! The kind, the place and the source of the reader's and the writer's errors.

use std::error::Error as _;
use std::io;

use gltfpack_document::{
    Document, Error, ErrorKind, Limits, Node, ReadAt, Source, Transform, Trs, WriteOptions, read, write,
};
use serde_json::{Value, json};

fn gltf(mut root: Value) -> Source {
    root["asset"] = json!({ "version": "2.0" });
    root.to_string().into_bytes().into()
}

fn no_files(_: &str) -> io::Result<Source> {
    Err(io::ErrorKind::NotFound.into())
}

fn error_of(source: Source) -> Error {
    read(source, &no_files, &Limits::default()).unwrap_err()
}

fn with_buffer(uri: &str) -> Value {
    json!({
        "buffers": [{ "uri": uri, "byteLength": 12 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 12 }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 1 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 0 }] }],
    })
}

#[track_caller]
fn assert_error(error: &Error, kind: ErrorKind, place: &str) {
    assert_eq!((error.kind(), error.place()), (kind, Some(place)), "{error}");
}

fn io_source(error: &Error) -> Option<io::ErrorKind> {
    error.source()?.downcast_ref::<io::Error>().map(io::Error::kind)
}

#[test]
fn invalid_models_are_bad_input_with_a_place() {
    for (root, place) in [
        (json!({ "nodes": [{ "mesh": 7 }] }), "/nodes/0/mesh"),
        (json!({ "nodes": [{ "children": [0] }] }), "/nodes/0"),
        (with_buffer("data:;base64,AAAA"), "/bufferViews/0"),
        (with_buffer("data:;base64,!"), "/buffers/0"),
    ] {
        assert_error(&error_of(gltf(root)), ErrorKind::BadInput, place);
    }
    assert_error(&error_of(b"glTF\x02\0".to_vec().into()), ErrorKind::BadInput, "byte 0");
}

#[test]
fn a_json_error_is_the_source() {
    let truncated = error_of(br#"{"asset":{"version":"2.0"},"nodes":["#.to_vec().into());
    assert_error(&truncated, ErrorKind::BadInput, "/nodes");
    let incomplete = error_of(gltf(json!({ "skins": [{}] })));
    assert_error(&incomplete, ErrorKind::BadInput, "/skins/0");
    for error in [truncated, incomplete] {
        assert!(error.source().unwrap().is::<serde_json::Error>(), "{error}");
    }
}

#[test]
fn a_meshopt_error_is_the_source() {
    let mut root = with_buffer("data:;base64,AAAAAAAAAAAAAAAA");
    let compression = json!({ "buffer": 0, "byteLength": 12, "byteStride": 12, "count": 1, "mode": "ATTRIBUTES" });
    root["bufferViews"][0]["extensions"] = json!({ "EXT_meshopt_compression": compression });
    let error = error_of(gltf(root));
    assert_error(&error, ErrorKind::BadInput, "/bufferViews/0");
    assert!(error.source().unwrap().is::<gltfpack_core::codec::DecodeError>());
}

#[test]
fn each_limit_gives_limit_exceeded() {
    let root = json!({
        "accessors": [{ "componentType": 5126, "type": "VEC3", "count": 100 }],
        "images": [{ "uri": "a.tga" }],
    });
    // This is an uncompressed TGA of 2 by 1 pixels.
    let tga = |_: &str| Ok([&[0, 0, 2][..], &[0; 9], &[2, 0, 1, 0, 24, 0], &[0; 6]].concat().into());
    let assert_exceeded = |lower: fn(&mut Limits), place: &str| {
        let mut limits = Limits::default();
        lower(&mut limits);
        assert_error(&read(gltf(root.clone()), &tga, &limits).unwrap_err(), ErrorKind::LimitExceeded, place);
    };
    assert!(read(gltf(root.clone()), &tga, &Limits::default()).is_ok());
    assert_exceeded(|limits| limits.max_objects = 2, "line 1");
    assert_exceeded(|limits| limits.max_depth = 2, "line 1");
    assert_exceeded(|limits| limits.max_growth = 100, "/accessors");
    assert_exceeded(|limits| limits.max_image_side = 1, "/images/0");
}

#[test]
fn a_missing_buffer_is_an_io_error() {
    let error = error_of(gltf(with_buffer("a.bin")));
    assert_error(&error, ErrorKind::Io, "/buffers/0");
    assert_eq!(io_source(&error), Some(io::ErrorKind::NotFound));
}

#[test]
fn a_refused_file_is_an_io_error() {
    let refuse = |_: &str| Err(io::ErrorKind::PermissionDenied.into());
    for (root, place) in [
        (with_buffer("a.bin"), "/buffers/0"),
        (json!({ "images": [{ "uri": "a.png" }] }), "/images/0"),
        (json!({ "extensions": { "ACME_audio": { "uri": "a.mp3" } } }), "/extensions/ACME_audio"),
    ] {
        let error = read(gltf(root), &refuse, &Limits::default()).unwrap_err();
        assert_error(&error, ErrorKind::Io, place);
        assert_eq!(io_source(&error), Some(io::ErrorKind::PermissionDenied));
    }
}

#[test]
fn a_read_that_fails_after_opening_is_an_io_error() {
    /// Only the first read succeeds, which is the check for a Git LFS pointer.
    #[derive(Debug, Default)]
    struct FailingStorage(std::sync::OnceLock<()>);

    impl ReadAt for FailingStorage {
        fn read_exact_at(&self, _: &mut [u8], _: u64) -> io::Result<()> {
            self.0.set(()).map_err(|()| io::ErrorKind::UnexpectedEof.into())
        }
    }
    let resolver = |_: &str| Ok(Source::on_demand(FailingStorage::default(), 12));
    let error = read(gltf(with_buffer("a.bin")), &resolver, &Limits::default()).unwrap_err();
    assert_error(&error, ErrorKind::Io, "/accessors/0");
    assert_eq!(io_source(&error), Some(io::ErrorKind::UnexpectedEof));
}

#[cfg(feature = "fs")]
#[test]
fn a_missing_model_is_an_io_error_that_names_the_file() {
    let error = gltfpack_document::read_file("no-such-model.glb".as_ref()).unwrap_err();
    assert_eq!((error.kind(), error.file()), (ErrorKind::Io, Some("no-such-model.glb")));
    assert_eq!(io_source(&error), Some(io::ErrorKind::NotFound));
}

#[test]
fn a_transform_that_overflows_floats_is_not_written() {
    let mut document = Document::default();
    let transform = Transform::Trs(Trs { scale: [1e39; 3].into(), ..Trs::IDENTITY });
    document.nodes.add(Node { transform, ..Node::default() });
    assert_error(&write(document, &WriteOptions::default()).unwrap_err(), ErrorKind::BadInput, "/nodes/0");
}
