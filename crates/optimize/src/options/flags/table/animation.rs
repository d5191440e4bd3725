//! The rows for animation.

use serde_json::Value as Json;

use super::Takes::Required;
use super::{Rows, option, switch, texts, toggle};
use crate::options::Keys;

pub(super) const ANIMATION: Rows = &[
    option(
        "",
        "animations",
        Required("GLOB"),
        "Keep only the animations whose names match; can be repeated",
        |to, value| value.parsed().map(|pattern| to.options.animation.clips.push(pattern)),
        |from| texts(&from.animation.clips),
    )
    .repeats()
    .overrides(&["animations"]),
    option(
        "at",
        "translation-bits",
        Required("N"),
        "Use 1 to 24 bits (default: as many as the model needs)",
        |to, value| value.clamped(1..=24).map(|bits| to.editing().animation.translation_bits = Some(bits)),
        |from| from.animation.translation_bits.into(),
    ),
    option(
        "ar",
        "rotation-bits",
        Required("N"),
        "Use 4 to 16 bits (default: as many as each node needs)",
        |to, value| value.clamped(4..=16).map(|bits| to.editing().animation.rotation_bits = Some(bits)),
        |from| from.animation.rotation_bits.into(),
    ),
    option(
        "as",
        "scale-bits",
        Required("N"),
        "Use 1 to 24 bits (default: as many as each node needs)",
        |to, value| value.clamped(1..=24).map(|bits| to.editing().animation.scale_bits = Some(bits)),
        |from| from.animation.scale_bits.into(),
    ),
    option(
        "af",
        "frame-rate",
        Required("N"),
        "Resample at 1 to 100 keyframes a second; 0 turns resampling off",
        |to, value| {
            let rate = value.clamped(0..=100)?;
            to.editing().animation.keys = if rate == 0 { Keys::AtSourceTimes } else { Keys::PerSecond(rate) };
            Ok(())
        },
        |from| match from.animation.keys {
            Keys::AtSourceTimes => 0.into(),
            Keys::PerSecond(rate) => rate.into(),
            Keys::Smallest | Keys::All => Json::Null,
        },
    ),
    toggle("ac", "keep-constant", "Keep channels that only repeat the rest pose", |all| {
        &mut all.animation.keep_constant
    }),
    switch(
        "",
        "keep-keys",
        "Keep every channel and every keyframe",
        |to| to.options.animation.keys = Keys::All,
        |from| from.animation.keys == Keys::All,
    ),
];
