//! The limits that the 3D Commerce working group of Khronos publishes for product models.

use serde::Serialize;

use super::Inspection;

/// A set of limits for a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// These are the recommended settings of the glTF Asset Auditor 1.0.
    Commerce,
    /// This is the publishing target for one item in mobile AR, or in a web catalogue. This profile and the following
    /// ones are from the Asset Creation Guidelines 1.0.
    Mobile,
    /// This is the publishing target for one item on a desktop web page.
    Desktop,
    /// This is the publishing target for one of many items in a planning tool.
    Planner,
    /// This is the publishing target for a banner advertisement.
    Banner,
}

/// The result of holding a model to one limit of a [`Profile`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ProfileCheck {
    /// The measure is a stable name, such as `draw-calls`.
    pub measure: &'static str,
    /// This describes the value that the model has.
    pub value: String,
    /// This describes the values that the profile allows.
    pub limit: String,
    /// This is true if the model is within the limit.
    pub passed: bool,
    /// These flags would bring a model that failed within the limit, or closer to it. For some limits there are none.
    pub flags: Option<String>,
}

/// The limits that every profile has.
struct Limits {
    bytes: u64,
    triangles: u64,
    draw_calls: u64,
    texture_side: u32,
}

const MIN_TEXTURE_SIDE: u32 = 512;
const MAX_MATERIALS: u64 = 5;
const MAX_TEXELS_PER_METRE: f64 = 100_000.0;
/// Each side of the bounding box has to be in this range, in metres.
const SIDES: [f64; 2] = [0.01, 100.0];

impl Profile {
    /// This array lists every profile.
    pub const ALL: [Self; 5] = [Self::Commerce, Self::Mobile, Self::Desktop, Self::Planner, Self::Banner];

    /// Returns the name that `--profile` takes.
    pub fn name(self) -> &'static str {
        self.definition().0
    }

    /// The guidelines give a target and a maximum for draw calls, and the limit here is the target.
    fn definition(self) -> (&'static str, Limits) {
        let limits = |bytes, triangles, draw_calls, texture_side| Limits { bytes, triangles, draw_calls, texture_side };
        match self {
            Self::Commerce => ("3d-commerce", limits(5120 << 10, 100_000, 5, 2048)),
            Self::Mobile => ("mobile", limits(3_000_000, 150_000, 20, 2048)),
            Self::Desktop => ("desktop", limits(3_000_000, 250_000, 100, 2048)),
            Self::Planner => ("planner", limits(1_000_000, 40_000, 5, 1024)),
            Self::Banner => ("banner", limits(500_000, 30_000, 5, 512)),
        }
    }

    /// Holds a model to each limit of the profile.
    pub fn check(self, model: &Inspection) -> Vec<ProfileCheck> {
        let (_, Limits { bytes, triangles, draw_calls, texture_side }) = self.definition();
        let statistics = &model.statistics;
        let mut checks = vec![
            at_most("size", model.size, bytes, " bytes", &format!("--size-budget {bytes}")),
            at_most("triangles", statistics.triangles, triangles, "", &format!("--triangle-budget {triangles}")),
            at_most("draw-calls", statistics.draw_calls, draw_calls, "", "-mm --palette"),
        ];
        let longest = sides(model).max();
        checks.extend(longest.map(|side| {
            at_most("longest-texture-side", side.into(), texture_side.into(), "", &format!("-tl {texture_side}"))
        }));
        if self == Self::Commerce {
            checks.push(at_most("materials", statistics.materials as u64, MAX_MATERIALS, "", "--palette"));
            checks.extend(texture_checks(model));
            checks.extend(placement_checks(model));
        }
        checks
    }
}

fn check(measure: &'static str, value: String, limit: String, passed: bool, flags: Option<String>) -> ProfileCheck {
    ProfileCheck { measure, value, limit, passed, flags: flags.filter(|_| !passed) }
}

fn at_most(measure: &'static str, value: u64, limit: u64, unit: &str, flags: &str) -> ProfileCheck {
    check(measure, format!("{value}{unit}"), format!("at most {limit}"), value <= limit, Some(flags.to_owned()))
}

fn sides(model: &Inspection) -> impl Iterator<Item = u32> {
    model.images.iter().flat_map(|image| [image.width, image.height])
}

fn texture_checks(model: &Inspection) -> Vec<ProfileCheck> {
    let Some((shortest, longest)) = sides(model).min().zip(sides(model).max()) else { return Vec::new() };
    let odd =
        model.images.iter().filter(|image| !(image.width.is_power_of_two() && image.height.is_power_of_two())).count();
    let mut checks = vec![
        // Enlarging a texture would only add bytes.
        check(
            "shortest-texture-side",
            shortest.to_string(),
            format!("at least {MIN_TEXTURE_SIDE}"),
            shortest >= MIN_TEXTURE_SIDE,
            None,
        ),
        at_most("non-power-of-two-textures", odd as u64, 0, "", "-tp"),
    ];
    checks.extend(model.dimensions.texel_density.map(|density| {
        let side = ((f64::from(longest) * MAX_TEXELS_PER_METRE / density) as u32).max(1);
        at_most(
            "texel-density",
            density.round() as u64,
            MAX_TEXELS_PER_METRE as u64,
            " per metre",
            &format!("-tl {}", 1 << side.ilog2()),
        )
    }));
    checks
}

fn placement_checks(model: &Inspection) -> [ProfileCheck; 2] {
    let size = model.dimensions.size;
    let [min, max] = SIDES;
    let shortest = size.into_iter().fold(f64::INFINITY, f64::min);
    let longest = size.into_iter().fold(0.0, f64::max);
    // A wrong unit is off by a power of ten, so the nearest one that fits is the likeliest.
    let fits = |factor: &f64| shortest * factor >= min && longest * factor <= max;
    let factor = [1.0, 0.01, 100.0, 0.001, 1000.0, 0.1, 10.0, 1e-4, 1e4].into_iter().find(fits);
    let described = size.map(|side| format!("{}", (side * 1e4).round() / 1e4)).join(" x ") + " metres";
    let is_clean = model.dimensions.has_clean_roots;
    let transform = if is_clean { "none" } else { "a root node has one" };
    [
        check(
            "dimensions",
            described,
            format!("{min} to {max}"),
            factor == Some(1.0),
            factor.map(|factor| format!("--scale {factor}")),
        ),
        check(
            "root-transform",
            transform.to_owned(),
            "none".to_owned(),
            is_clean,
            Some("--apply-transforms".to_owned()),
        ),
    ]
}
