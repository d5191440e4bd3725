//! The rows for checks of the output, and for limits on the input.

use gltfpack_document::Limits;

use super::Takes::Required;
use super::{Rows, float, option, switch, toggle, unless_default};
use crate::options::flags::{Command, Scope};

pub(super) const CHECKS: Rows = &[
    toggle("", "verify", "Check that each output looks like its source", |all| &mut all.checks.verify).common(),
    switch(
        "",
        "no-verify",
        "Override --verify, such as that of a config file",
        |to| to.options.checks.verify = false,
        |_| false,
    ),
    option(
        "",
        "max-distance",
        Required("D"),
        "Accept surfaces this far apart, as a ratio of the diagonal (default: 0.001)",
        |to, value| value.at_least(0.0).and(value.parsed()).map(|ratio| to.options.checks.max_distance = Some(ratio)),
        |from| float(from.checks.max_distance),
    )
    .commands(&[Command::Pack, Command::Compare]),
    option(
        "",
        "min-psnr",
        Required("DB"),
        "Accept rendered pictures with this PSNR (default: 30)",
        |to, value| value.within(0.0..=100.0).and(value.parsed()).map(|psnr| to.options.checks.min_psnr = Some(psnr)),
        |from| float(from.checks.min_psnr),
    )
    .commands(&[Command::Pack, Command::Compare]),
];

pub(super) const LIMITS: Rows = &[
    option(
        "",
        "root",
        Required("DIR"),
        "Let models read files only in DIR (default: the input's folder)",
        |to, value| value.path().map(|path| to.options.reading.root = Some(path)),
        |from| from.reading.root.as_ref().map(|path| path.to_string_lossy()).into(),
    )
    .scope(Scope::Run)
    .commands(Command::ALL),
    option(
        "",
        "max-growth",
        Required("SIZE"),
        "Limit the bytes that decoding or -mm adds (default: 2GiB)",
        |to, value| value.size_with_unit().map(|bytes| to.options.reading.limits.max_growth = bytes),
        |from| {
            let bytes = unless_default(from.reading.limits.max_growth, Limits::default().max_growth);
            bytes.map(|bytes| format!("{bytes}B")).into()
        },
    )
    .commands(Command::ALL),
    option(
        "",
        "max-objects",
        Required("N"),
        "Limit the objects in the JSON (default: 10000000)",
        |to, value| {
            to.options.reading.limits.max_objects = value.parsed().map_err(|_| "expected a whole number from 0 up")?;
            Ok(())
        },
        |from| unless_default(from.reading.limits.max_objects, Limits::default().max_objects).into(),
    )
    .commands(Command::ALL),
    option(
        "",
        "max-depth",
        Required("N"),
        "Limit the nesting of the JSON, up to 512 (default: 128)",
        |to, value| value.clamped(1..=Limits::DEPTH_CEILING).map(|depth| to.options.reading.limits.max_depth = depth),
        |from| unless_default(from.reading.limits.max_depth, Limits::default().max_depth).into(),
    )
    .commands(Command::ALL),
    option(
        "",
        "max-image-side",
        Required("N"),
        "Limit the width and height of images, up to 65535 (default: 16384)",
        |to, value| value.clamped(1..=u16::MAX.into()).map(|side| to.options.reading.limits.max_image_side = side),
        |from| unless_default(from.reading.limits.max_image_side, Limits::default().max_image_side).into(),
    )
    .commands(Command::ALL),
    option(
        "",
        "max-face-corners",
        Required("N"),
        "Limit the corners of one polygon (default: 10000)",
        |to, value| value.clamped(3..=1 << 24).map(|corners| to.options.reading.limits.max_face_corners = corners),
        |from| unless_default(from.reading.limits.max_face_corners, Limits::default().max_face_corners).into(),
    )
    .commands(Command::ALL),
];
