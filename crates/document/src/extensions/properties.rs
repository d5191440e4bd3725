//! The types and ranges that the specifications allow in the objects that are kept as JSON.

use crate::Kind;

/// A host is a kind of object that can have an extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    Root,
    Object(Kind),
    Primitive,
    TextureInfo,
    ChannelTarget,
    /// Any other part of an object.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Property {
    pub(crate) key: &'static str,
    pub(crate) allowed: Allowed,
    pub(crate) is_required: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Allowed {
    /// The value is a number, and is clamped to this minimum and maximum.
    Number(f64, f64),
    /// The value is an array of this many numbers, which are clamped likewise.
    Numbers(usize, f64, f64),
    /// The value is a number that passes this test. Any other is invalid, and is not clamped.
    Satisfying(fn(f64) -> bool),
    Index,
    Code(&'static [u32]),
    Word(&'static [&'static str]),
    Flag,
    Text,
    Object(&'static [Property]),
    /// The value is an array with at least one item.
    List(&'static Allowed),
}

/// Viewers store numbers as 32-bit floats.
pub(crate) const FLOAT_MAX: f64 = f32::MAX as f64;

pub(super) const fn optional(key: &'static str, allowed: Allowed) -> Property {
    Property { key, allowed, is_required: false }
}

pub(super) const fn required(key: &'static str, allowed: Allowed) -> Property {
    Property { key, allowed, is_required: true }
}

pub(super) const fn any(key: &'static str) -> Property {
    optional(key, Allowed::Number(-FLOAT_MAX, FLOAT_MAX))
}

pub(super) const fn unit(key: &'static str) -> Property {
    optional(key, Allowed::Number(0.0, 1.0))
}

pub(super) const fn at_least(min: f64, key: &'static str) -> Property {
    optional(key, Allowed::Number(min, FLOAT_MAX))
}

pub(super) const fn units(count: usize, key: &'static str) -> Property {
    optional(key, Allowed::Numbers(count, 0.0, 1.0))
}

pub(super) const POSITIVE: Allowed = Allowed::Satisfying(|value| value > 0.0);
const NOT_ZERO: Allowed = Allowed::Satisfying(|value| value != 0.0);
const WRAP: Allowed = Allowed::Code(&[33071, 33648, 10497]);

/// Any `alphaMode` is accepted, since extensions may define new ones.
pub(crate) const MATERIAL: &[Property] = &[
    optional(
        "pbrMetallicRoughness",
        Allowed::Object(&[units(4, "baseColorFactor"), unit("metallicFactor"), unit("roughnessFactor")]),
    ),
    units(3, "emissiveFactor"),
    optional("alphaMode", Allowed::Text),
    at_least(0.0, "alphaCutoff"),
    optional("doubleSided", Allowed::Flag),
];

/// This covers plain, normal and occlusion texture infos.
pub(crate) const TEXTURE_INFO: Allowed = Allowed::Object(&[
    required("index", Allowed::Index),
    optional("texCoord", Allowed::Index),
    any("scale"),
    unit("strength"),
]);

pub(super) const TEXTURE_TRANSFORM: &[Property] = &[
    optional("offset", Allowed::Numbers(2, -FLOAT_MAX, FLOAT_MAX)),
    any("rotation"),
    optional("scale", Allowed::Numbers(2, -FLOAT_MAX, FLOAT_MAX)),
    optional("texCoord", Allowed::Index),
];

pub(crate) const SAMPLER: &[Property] = &[
    optional("magFilter", Allowed::Code(&[9728, 9729])),
    optional("minFilter", Allowed::Code(&[9728, 9729, 9984, 9985, 9986, 9987])),
    optional("wrapS", WRAP),
    optional("wrapT", WRAP),
];

pub(crate) const CAMERA: &[Property] = &[
    required("type", Allowed::Word(&["perspective", "orthographic"])),
    optional(
        "perspective",
        Allowed::Object(&[
            optional("aspectRatio", POSITIVE),
            required("yfov", POSITIVE),
            optional("zfar", POSITIVE),
            required("znear", Allowed::Number(1e-30, FLOAT_MAX)),
        ]),
    ),
    optional(
        "orthographic",
        Allowed::Object(&[
            required("xmag", NOT_ZERO),
            required("ymag", NOT_ZERO),
            required("zfar", POSITIVE),
            required("znear", Allowed::Number(0.0, FLOAT_MAX)),
        ]),
    ),
];

const CONE_ANGLE: Allowed = Allowed::Number(0.0, std::f64::consts::FRAC_PI_2);

pub(super) const LIGHT: Allowed = Allowed::Object(&[
    required("type", Allowed::Text),
    optional("name", Allowed::Text),
    units(3, "color"),
    at_least(0.0, "intensity"),
    optional("range", POSITIVE),
    optional(
        "spot",
        Allowed::Object(&[optional("innerConeAngle", CONE_ANGLE), optional("outerConeAngle", CONE_ANGLE)]),
    ),
]);

pub(super) const VARIANT: Allowed = Allowed::Object(&[required("name", Allowed::Text)]);

pub(super) const MAPPING: Allowed = Allowed::Object(&[
    required("material", Allowed::Index),
    required("variants", Allowed::List(&Allowed::Index)),
    optional("name", Allowed::Text),
]);
