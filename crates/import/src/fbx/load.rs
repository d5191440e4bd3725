//! Has ufbx load a scene within the limits, in glTF's axes and units.

use std::cell::Cell;

use gltfpack_document::importer::decode_text;
use gltfpack_document::{Error, Limits, Result, Source, Warnings};
use ufbx::{AllocatorOpts, ErrorType, LoadOpts, ProgressCb, ProgressResult, SceneRoot, WarningType};

use crate::files::has_invalid_characters;
use crate::text::lines;

const BINARY_MAGIC: &[u8] = b"Kaydara";
const FIRST_WITH_CONNECTIONS: u32 = 6000;
/// A scene in memory takes up to this many times the bytes of its file, before any of it counts as growth.
const MEMORY_PER_BYTE: u64 = 8;
/// The place of an error is known to within this many bytes.
const PROGRESS_INTERVAL: u64 = 1 << 10;

/// Returns the options of an allocator that refuses to exceed the limits.
pub(super) fn allocator(limits: &Limits, file_size: u64) -> AllocatorOpts {
    let bytes = limits.max_growth.saturating_add(file_size.saturating_mul(MEMORY_PER_BYTE));
    AllocatorOpts { memory_limit: usize::try_from(bytes).unwrap_or(usize::MAX).max(1), ..AllocatorOpts::default() }
}

pub(super) fn load(source: &Source, limits: &Limits, warnings: &mut Warnings) -> Result<SceneRoot> {
    let file = source.read_shared()?;
    let text = (!file.starts_with(BINARY_MAGIC)).then(|| decode_text(&file, None).0);
    // ufbx ends a comment only at a line feed.
    let text = text.map(|text| if text.contains('\n') { text } else { text.replace('\r', "\n").into() });
    let bytes = text.as_ref().map_or(&*file, |text| text.as_bytes());
    let bytes_read = Cell::new(0);
    let record_progress = |progress: &ufbx::Progress| {
        bytes_read.set(progress.bytes_read);
        ProgressResult::Continue
    };
    let axes = ufbx::CoordinateAxes::right_handed_y_up();
    let options = LoadOpts {
        temp_allocator: allocator(limits, source.size()),
        result_allocator: allocator(limits, source.size()),
        progress_cb: ProgressCb::Ref(&record_progress),
        progress_interval_hint: PROGRESS_INTERVAL,
        file_format: ufbx::FileFormat::Fbx,
        target_axes: axes,
        target_camera_axes: axes,
        target_light_axes: axes,
        target_unit_meters: 1.0,
        handedness_conversion_axis: ufbx::MirrorAxis::X,
        // Scaling the vertices and the translations leaves no scale of 0.01 in the hierarchy.
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        generate_missing_normals: true,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        ..LoadOpts::default()
    };
    let scene = ufbx::load_memory(bytes, options).map_err(|error| {
        let offset = if error.type_ == ErrorType::TruncatedFile {
            bytes.len()
        } else {
            bytes.len().min(bytes_read.get() as usize)
        };
        convert_error(&error).with_place(match text {
            Some(_) => format!("near line {}", 1 + memchr::memchr_iter(b'\n', &bytes[..offset]).count()),
            None => format!("near byte {offset}"),
        })
    })?;
    if let Some(text) = text.as_ref().filter(|text| !is_whole(text, scene.metadata.version)) {
        return Err(Error::at(format!("line {}", lines(text).count()), "the file is cut short"));
    }
    // MotionBuilder stores binary data in strings, so only a name can show that text was lost.
    if scene.elements.iter().any(|element| has_invalid_characters(&element.name)) {
        warnings.add("text-encoding", "some names are not UTF-8; the bad characters became U+FFFD");
    }
    let is_harmless = |kind| {
        matches!(kind, WarningType::BadUnicode | WarningType::DuplicateConnection | WarningType::BadVertexWAttribute)
    };
    for warning in scene.metadata.warnings.iter().filter(|warning| !is_harmless(warning.type_)) {
        warnings.add("fbx-repaired", format_args!("the file has a defect that was skipped: {}", warning.description));
    }
    Ok(scene)
}

/// ufbx accepts text that ends between two statements. A whole file closes its braces, and connects its objects.
fn is_whole(text: &str, version: u32) -> bool {
    let mut depth = 0i64;
    let mut has_connections = false;
    for line in lines(text).map(str::trim_ascii_start).filter(|line| !line.starts_with(';')) {
        has_connections |= depth == 0 && line.starts_with("Connections:");
        for unquoted in line.split('"').step_by(2) {
            let braces = memchr::memchr2_iter(b'{', b'}', unquoted.as_bytes());
            depth += braces.map(|at| if unquoted.as_bytes()[at] == b'{' { 1 } else { -1 }).sum::<i64>();
        }
    }
    depth <= 0 && (has_connections || version < FIRST_WITH_CONNECTIONS)
}

pub(super) fn convert_error(error: &ufbx::Error) -> Error {
    match error.type_ {
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => {
            Error::limit("the FBX file needs more memory than --max-growth allows")
        }
        ErrorType::TruncatedFile => Error::input("the file is cut short"),
        ErrorType::UnsupportedVersion => {
            Error::input("this version of FBX cannot be read; export it as FBX 2020 or earlier")
        }
        ErrorType::Unknown => Error::input("the FBX file is cut short or corrupt"),
        _ => Error::input(format!("the FBX file is corrupt: {}", error.description)),
    }
}
