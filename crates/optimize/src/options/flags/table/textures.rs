//! The rows for textures.

use std::ffi::OsStr;

use super::Takes::{Classes, ClassesAndValue, Required};
use super::{Builder, Json, Rows, Value, float, name_of, option, switch, texts, toggle, unless_default};
use crate::options::{BasisEncoder, Codec, Options, Quality, TextureSettings};

pub(crate) const CLASSES: [&str; 3] = ["color", "normal", "attrib"];
const ENCODERS: [(&str, BasisEncoder); 2] = [("native", BasisEncoder::Native), ("reference", BasisEncoder::Reference)];

pub(super) const TEXTURES: Rows = &[
    option(
        "tc",
        "etc1s",
        Classes,
        "Write KTX2 with ETC1S, for the least GPU memory",
        |to, classes| set_codec(to, classes, Codec::Etc1s),
        |from| classes_with_codec(from, Codec::Etc1s),
    )
    .common(),
    option(
        "tu",
        "uastc",
        Classes,
        "Write KTX2 with UASTC, which is better but larger",
        |to, classes| set_codec(to, classes, Codec::Uastc),
        |from| classes_with_codec(from, Codec::Uastc),
    )
    .common(),
    option(
        "tw",
        "webp",
        Classes,
        "Write WebP, which is smaller than JPEG and PNG",
        |to, classes| set_codec(to, classes, Codec::Webp),
        |from| classes_with_codec(from, Codec::Webp),
    )
    .common(),
    option(
        "",
        "jpeg",
        Classes,
        "Write JPEG, or PNG where alpha is used",
        |to, classes| set_codec(to, classes, Codec::Jpeg),
        |from| classes_with_codec(from, Codec::Jpeg),
    ),
    option(
        "",
        "png",
        Classes,
        "Write losslessly optimized PNG",
        |to, classes| set_codec(to, classes, Codec::Png),
        |from| classes_with_codec(from, Codec::Png),
    ),
    option(
        "tq",
        "texture-quality",
        ClassesAndValue("N"),
        "Set the quality of textures, 1 to 10 (default: 8)",
        |to, value| {
            let classes = split_classes(value);
            let level = value.clamped(1..=10)?;
            set(to, &classes, |class| class.quality = Some(Quality::Level(level as u8)))
        },
        |from| {
            by_class(
                from,
                |class| if let Some(Quality::Level(level)) = class.quality { level.into() } else { Json::Null },
            )
        },
    )
    .common(),
    option(
        "",
        "texture-psnr",
        ClassesAndValue("DB"),
        "Choose the smallest encoding that has this PSNR",
        |to, value| {
            let classes = split_classes(value);
            let psnr = value.within(1.0..=100.0)?;
            set(to, &classes, |class| class.quality = Some(Quality::Psnr(psnr)))
        },
        |from| {
            by_class(
                from,
                |class| if let Some(Quality::Psnr(psnr)) = class.quality { float(Some(psnr)) } else { Json::Null },
            )
        },
    ),
    option(
        "ts",
        "texture-scale",
        ClassesAndValue("R"),
        "Scale the width and height by 0 to 1",
        |to, value| {
            let classes = split_classes(value);
            let scale = value.up_to(1.0)?;
            set(to, &classes, |class| class.resize.scale = Some(scale))
        },
        |from| by_class(from, |class| float(class.resize.scale)),
    ),
    option(
        "tl",
        "texture-limit",
        ClassesAndValue("N"),
        "Shrink textures to at most N pixels; 0 is no limit",
        |to, value| {
            let classes = split_classes(value);
            let limit = value.clamped(0..=u32::MAX)?;
            set(to, &classes, |class| class.resize.limit = (limit > 0).then_some(limit))
        },
        |from| by_class(from, |class| class.resize.limit.into()),
    )
    .common(),
    option(
        "tp",
        "power-of-two",
        Classes,
        "Round the width and height to the nearest power of two",
        |to, classes| set(to, classes, |class| class.resize.power_of_two = true),
        |from| classes_where(from, |class| class.resize.power_of_two),
    ),
    option(
        "tfy",
        "flip-textures",
        Classes,
        "Flip images vertically, for engines that expect it",
        |to, classes| set(to, classes, |class| class.flip = true),
        |from| classes_where(from, |class| class.flip),
    ),
    option(
        "",
        "texture-rule",
        Required("GLOB=SETTINGS"),
        "Override by image, material or slot name: 'logo*=webp-lossless,limit=512'",
        |to, value| value.parsed().map(|rule| to.options.textures.rules.push(rule)),
        |from| texts(&from.textures.rules),
    )
    .repeats(),
    option(
        "",
        "basis-encoder",
        Required("native|reference"),
        "Encode KTX2 with our encoder or with Basis Universal (default: native)",
        |to, value| value.one_of(&ENCODERS).map(|encoder| to.options.textures.basis_encoder = encoder),
        |from| name_of(&ENCODERS, unless_default(from.textures.basis_encoder, BasisEncoder::default())),
    ),
    toggle("", "texture-fallback", "Keep a PNG or JPEG beside each KTX2 or WebP", |all| &mut all.textures.fallback),
    toggle("", "unpack-textures", "Convert KTX2 and WebP to PNG", |all| &mut all.textures.unpack),
    toggle("tr", "link-textures", "Refer to the files of unchanged images, and do not copy them", |all| {
        &mut all.textures.link_files
    }),
    switch(
        "",
        "palette",
        "Merge flat-coloured materials into one with a palette texture",
        |to| {
            to.options.keep.scene = false;
            to.editing().textures.palette = true;
        },
        |from| from.textures.palette,
    ),
    toggle("", "keep-texels", "Keep texels that no mesh samples, for code that moves textures", |all| {
        &mut all.textures.keep_texels
    }),
    toggle("", "keep-bad-images", "Keep images that cannot be decoded, with a warning", |all| {
        &mut all.textures.keep_bad
    }),
    option(
        "",
        "texture-dir",
        Required("DIR"),
        "Write images to DIR, named by content, so that models share them",
        |to, value| value.path().map(|folder| to.options.textures.folder = Some(folder)),
        |from| from.textures.folder.as_ref().map(|path| path.to_string_lossy()).into(),
    ),
];

/// Removes the list of classes from the front of `CLASSES VALUE`, and returns it.
fn split_classes<'a>(value: &mut Value<'a>) -> Value<'a> {
    let (classes, rest) = value.text.to_str().and_then(|text| text.split_once(' ')).unzip();
    value.text = rest.map_or(value.text, OsStr::new);
    Value::new(classes.unwrap_or_default().as_ref())
}

/// Changes the listed classes, or all if none is listed.
fn set(to: &mut Builder, classes: &Value, change: impl Fn(&mut TextureSettings)) -> Result<(), String> {
    let list = classes.text.to_string_lossy().to_lowercase();
    let listed: Vec<&str> = list.split_terminator(',').collect();
    if let Some(unknown) = listed.iter().find(|name| !CLASSES.contains(name)) {
        return Err(format!(
            "{unknown:?} is not a texture class; expected color, normal or attrib, or several with commas"
        ));
    }
    let textures = &mut to.options.textures;
    for (name, class) in CLASSES.iter().zip([&mut textures.color, &mut textures.normal, &mut textures.attrib]) {
        if listed.is_empty() || listed.contains(name) {
            change(class);
        }
    }
    Ok(())
}

fn set_codec(to: &mut Builder, classes: &Value, codec: Codec) -> Result<(), String> {
    set(to, classes, |class| class.codec = Some(codec))
}

/// Returns one value if all classes have the same, and otherwise a table of those that have one.
fn by_class(from: &Options, get: impl Fn(TextureSettings) -> Json) -> Json {
    let values = from.textures.classes().map(get);
    if values.iter().all(|value| *value == values[0]) {
        return values[0].clone();
    }
    CLASSES.into_iter().zip(values).filter(|(_, value)| !value.is_null()).collect()
}

/// Returns true if all classes pass `test`, and otherwise a list of those that do.
fn classes_where(from: &Options, test: impl Fn(TextureSettings) -> bool) -> Json {
    let passes = from.textures.classes().map(test);
    if passes == [true; 3] {
        return true.into();
    }
    CLASSES.into_iter().zip(passes).filter_map(|(name, passes)| passes.then_some(name)).collect()
}

fn classes_with_codec(from: &Options, codec: Codec) -> Json {
    classes_where(from, |class| class.codec == Some(codec))
}
