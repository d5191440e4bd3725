//! The kind, the place and the source of the importers' errors.

use std::error::Error as _;
use std::io;

use gltfpack_import::{Error, ErrorKind, Limits, Source, read};

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n";

fn source(text: &str) -> Source {
    text.as_bytes().to_vec().into()
}

/// Reads an OBJ whose resolver has two libraries, and refuses every other file.
fn error_of(obj: &str, limits: &Limits) -> Error {
    let resolver = |path: &str| match path {
        "textured.mtl" => Ok(source("newmtl paint\nmap_Kd paint.png\n")),
        "comma.mtl" => Ok(source("newmtl paint\nKd 0,5 0 0\n")),
        _ => Err(io::ErrorKind::PermissionDenied.into()),
    };
    read(source(obj), &resolver, limits).unwrap_err()
}

#[test]
fn invalid_files_are_bad_input() {
    for (text, place) in [
        ("", None),
        ("solid cube", None),
        ("v 0 0 0\nv 0,5 0 0\n", Some("line 2")),
        ("v 0 0 0\nf 1 2 3\n", Some("line 2")),
        ("mtllib comma.mtl\nv 0 0 0\n", Some("comma.mtl, line 2")),
    ] {
        let error = error_of(text, &Limits::default());
        assert_eq!((error.kind(), error.place()), (ErrorKind::BadInput, place), "{error}");
    }
}

#[test]
fn a_face_with_too_many_corners_exceeds_a_limit() {
    let mut limits = Limits::default();
    limits.max_face_corners = 3;
    let error = error_of(SQUARE, &limits);
    assert_eq!((error.kind(), error.place()), (ErrorKind::LimitExceeded, Some("line 5")));
}

#[test]
fn a_refused_library_or_map_is_an_io_error() {
    for (library, place) in [("other.mtl", "line 1"), ("textured.mtl", "textured.mtl, line 2")] {
        let error = error_of(&format!("mtllib {library}\nusemtl paint\n{SQUARE}"), &Limits::default());
        assert_eq!((error.kind(), error.place()), (ErrorKind::Io, Some(place)), "{error}");
        let cause = error.source().unwrap().downcast_ref::<io::Error>().unwrap();
        assert_eq!(cause.kind(), io::ErrorKind::PermissionDenied);
    }
}
