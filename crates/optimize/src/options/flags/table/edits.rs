//! The rows for edits.

use super::Takes::{Optional, Required};
use super::{Builder, Json, Rows, Value, float, name_of, names, option, toggle};
use crate::options::{Axis, Merge, Pivot, Scale};

const MERGES: [(&str, Merge); 2] = [("nodes", Merge::Nodes), ("scenes", Merge::Scenes)];
const PIVOTS: [(&str, Pivot); 3] = [("center", Pivot::Center), ("bottom", Pivot::Bottom), ("top", Pivot::Top)];
const AXES: [(&str, Axis); 6] = [
    ("x", Axis::X),
    ("y", Axis::Y),
    ("z", Axis::Z),
    ("-x", Axis::NegativeX),
    ("-y", Axis::NegativeY),
    ("-z", Axis::NegativeZ),
];

pub(super) const EDITS: Rows = &[
    option(
        "",
        "merge",
        Optional("AS"),
        "Make one output of all inputs, as nodes (the default) or scenes",
        |to, value| value.one_of_or_default(&MERGES).map(|merge| to.options.edits.merge = Some(merge)),
        |from| name_of(&MERGES, from.edits.merge),
    )
    .choices(|| names(&MERGES)),
    option(
        "",
        "add-animations",
        Required("FILE"),
        "Add the animations of other files, by the names of nodes",
        |to, value| value.path().map(|path| to.options.edits.animation_files.push(path)),
        |from| from.edits.animation_files.iter().map(|path| path.to_string_lossy()).collect(),
    )
    .repeats(),
    toggle("", "split-animations", "Write each animation to its own file, such as scene.clip-Walk.glb", |all| {
        &mut all.animation.clip_files
    }),
    option(
        "",
        "up-axis",
        Required("AXIS"),
        "Turn the model upright if its x, z, -x, -y or -z axis points up",
        |to, value| value.one_of(&AXES).map(|axis| to.options.edits.up_axis = Some(axis)),
        |from| name_of(&AXES, from.edits.up_axis),
    )
    .choices(|| names(&AXES)),
    option(
        "",
        "rotate",
        Required("X,Y,Z"),
        "Rotate the model by these degrees about each axis, in that order",
        |to, value| parse_angles(value).map(|angles| to.options.edits.rotation = Some(angles)),
        |from| from.edits.rotation.iter().flatten().map(|angle| float(Some(angle))).collect(),
    ),
    option(
        "",
        "scale",
        Required("F"),
        "Scale the model by a factor, such as 0.01 for centimetres",
        |to, value| set_scale(to, Scale::Factor(parse_positive(value)?)),
        |from| if let Some(Scale::Factor(factor)) = from.edits.scale { float(Some(factor)) } else { Json::Null },
    )
    .overrides(&["fit"]),
    option(
        "",
        "fit",
        Required("SIZE"),
        "Scale the model until its longest side is SIZE metres",
        |to, value| set_scale(to, Scale::Fit(parse_positive(value)?)),
        |from| if let Some(Scale::Fit(size)) = from.edits.scale { float(Some(size)) } else { Json::Null },
    )
    .overrides(&["scale"]),
    option(
        "",
        "center",
        Optional("POINT"),
        "Move the center (the default), bottom or top of the model to the origin",
        |to, value| value.one_of_or_default(&PIVOTS).map(|pivot| to.options.edits.center = Some(pivot)),
        |from| name_of(&PIVOTS, from.edits.center),
    )
    .choices(|| names(&PIVOTS)),
    toggle("", "metal-rough", "Convert specular-glossiness materials to metallic-roughness", |all| {
        &mut all.edits.metal_rough
    }),
    toggle("", "unlit", "Make every material unlit, and drop what only lighting needs", |all| &mut all.edits.unlit),
    option(
        "",
        "variant",
        Required("NAME"),
        "Keep only this material variant",
        |to, value| value.parsed().map(|name| to.options.edits.variant = Some(name)),
        |from| from.edits.variant.clone().into(),
    ),
];

fn set_scale(to: &mut Builder, scale: Scale) -> Result<(), String> {
    match (to.options.edits.scale.replace(scale), scale) {
        (Some(Scale::Factor(_)), Scale::Fit(_)) | (Some(Scale::Fit(_)), Scale::Factor(_)) => {
            Err("give --scale or --fit, not both".to_owned())
        }
        _ => Ok(()),
    }
}

/// Viewers hold a scale in single precision, so it has to fit that.
fn parse_positive(value: &Value) -> Result<f64, String> {
    let number = value.parsed().ok().filter(|&number: &f64| number > 0.0 && (number as f32).is_normal());
    number.ok_or_else(|| "expected a number above 0".to_owned())
}

fn parse_angles(value: &Value) -> Result<[f64; 3], String> {
    let angle = |text: &str| text.trim().parse().ok().filter(|angle: &f64| angle.is_finite());
    let angles: Option<Vec<f64>> = value.text.to_string_lossy().split(',').map(angle).collect();
    let angles = angles.and_then(|angles| angles.try_into().ok());
    angles.ok_or_else(|| "expected degrees about the X, Y and Z axes, such as 0,90,0".to_owned())
}
