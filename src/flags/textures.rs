//! The rows of the flag table for textures.

use gltfpack_pipeline::{BasisEncoder, Codec, Quality, TextureSettings};

use super::Settings;
use super::flag::Takes::{self, Classes, ClassesAndValue};
use super::flag::{Flag, option, switch};
use super::value::Value;

pub(super) const TEXTURES: &[Flag] = &[
    option("tc", "etc1s", Classes, "write KTX2 with ETC1S: small files, and small on the GPU", |to, classes| {
        set_codec(to, classes, Codec::Etc1s)
    }),
    option("tu", "uastc", Classes, "write KTX2 with UASTC: much better, and much larger", |to, classes| {
        set_codec(to, classes, Codec::Uastc)
    }),
    option("tw", "webp", Classes, "write WebP", |to, classes| set_codec(to, classes, Codec::Webp)),
    option("", "jpeg", Classes, "write JPEG, or PNG where alpha is in use", |to, classes| {
        set_codec(to, classes, Codec::Jpeg)
    }),
    option("", "png", Classes, "write PNG, as small as it gets without loss", |to, classes| {
        set_codec(to, classes, Codec::Png)
    }),
    option("tq", "texture-quality", ClassesAndValue("N"), "1 to 10 (default: 8)", |to, value| {
        let classes = value.split_classes();
        let level = value.clamped(1..=10)?;
        set(to, &classes, |class| class.quality = Some(Quality::Level(level as u8)))
    }),
    option("", "texture-psnr", ClassesAndValue("DB"), "the smallest encoding that holds this PSNR", |to, value| {
        let classes = value.split_classes();
        let least = value.within(1.0..=100.0)?;
        set(to, &classes, |class| class.quality = Some(Quality::Psnr(least)))
    }),
    option("ts", "texture-scale", ClassesAndValue("R"), "multiply the sides by 0 to 1", |to, value| {
        let classes = value.split_classes();
        let scale = value.up_to(1.0)?;
        set(to, &classes, |class| class.resize.scale = Some(scale))
    }),
    option(
        "tl",
        "texture-limit",
        ClassesAndValue("N"),
        "shrink until no side is over N; 0 is no limit",
        |to, value| {
            let classes = value.split_classes();
            let limit = value.clamped(0..=u32::MAX)?;
            set(to, &classes, |class| class.resize.limit = (limit > 0).then_some(limit))
        },
    ),
    option("tp", "power-of-two", Classes, "take each side to the nearest power of two", |to, classes| {
        set(to, classes, |class| class.resize.power_of_two = true)
    }),
    option("tfy", "flip-textures", Classes, "turn images upside down, for engines that want that", |to, classes| {
        set(to, classes, |class| class.flip = true)
    }),
    option(
        "",
        "texture-rule",
        Takes::Value("GLOB=SETTINGS"),
        "for an image, material or slot by name: 'logo*=webp-lossless,limit=512'",
        |to, value| value.parsed().map(|rule| to.options.textures.rules.push(rule)),
    )
    .repeating(),
    option(
        "",
        "basis-encoder",
        Takes::Value("native|reference"),
        "for KTX2: ours, or Basis Universal (default: native)",
        |to, value| {
            let choices = [("native", BasisEncoder::Native), ("reference", BasisEncoder::Reference)];
            value.one_of(&choices).map(|choice| to.options.textures.basis_encoder = choice)
        },
    ),
    switch("", "texture-fallback", "keep a PNG or JPEG beside each KTX2 or WebP", |to| {
        to.options.textures.fallback = true
    }),
    switch("", "unpack-textures", "turn KTX2 and WebP into PNG", |to| to.options.textures.unpack = true),
    switch("tr", "link-textures", "link to the files of unchanged images, and do not copy them", |to| {
        to.options.textures.link_files = true
    }),
    switch("", "palette", "merge flat-coloured materials into one with a small texture", |to| {
        to.options.keep.scene = false;
        to.editing().textures.palette = true;
    }),
    switch("", "keep-bad-images", "pass an image that cannot be read through, with a warning", |to| {
        to.options.textures.keep_bad = true
    }),
    option(
        "",
        "texture-dir",
        Takes::Value("DIR"),
        "put images there, named by content, for models to share",
        |to, value| value.path().map(|folder| to.options.textures.folder = Some(folder)),
    ),
];

fn set(to: &mut Settings, classes: &Value, change: impl Fn(&mut TextureSettings)) -> Result<(), String> {
    classes.classes(&mut to.options.textures).map(|listed| listed.into_iter().for_each(change))
}

fn set_codec(to: &mut Settings, classes: &Value, codec: Codec) -> Result<(), String> {
    set(to, classes, |class| class.codec = Some(codec))
}
