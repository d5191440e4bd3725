//! What is to become of images.

use std::path::PathBuf;
use std::str::FromStr;

use gltfpack_document::Error;
use gltfpack_document::extensions::TextureClass;
use gltfpack_texture::{BasisEncoder, Codec, Quality, Resize};

use super::Pattern;
use super::rule::{self, Setting};

/// What is to become of images. The default leaves their bytes alone.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TextureOptions {
    /// For sRGB slots, such as base colour and emission.
    pub color: TextureSettings,
    /// For normal maps.
    pub normal: TextureSettings,
    /// For all other slots, such as roughness and occlusion.
    pub attrib: TextureSettings,
    /// Laid over the settings of the class, in order.
    pub rules: Vec<TextureRule>,
    /// What encodes KTX2. [`Effort::Max`](crate::Effort::Max) makes the native one thorough.
    pub basis_encoder: BasisEncoder,
    /// Keeps a PNG or a JPEG beside each KTX2 or WebP, which makes their extensions optional.
    pub fallback: bool,
    /// Turns KTX2 and WebP into PNG, where no codec is asked for.
    pub unpack: bool,
    /// An unchanged image that has a file of its own stays a link to that file.
    pub link_files: bool,
    /// An image that cannot be read stays as it is, with a warning in place of an error.
    pub keep_bad: bool,
    /// Texels and colour channels that no surface samples are kept, and so is resolution that holds no detail. Code
    /// that moves textures or gives them to other meshes needs this.
    pub keep_texels: bool,
    /// Merges materials that differ only in flat colours into one with a small texture.
    pub palette: bool,
    /// Fills [`Report::images`](crate::Report::images), which takes decoding each new image.
    pub describe: bool,
    /// Images go into this folder and not into the output, each named after its content, so that models share them.
    pub folder: Option<PathBuf>,
}

impl TextureOptions {
    /// Returns whether any colour texture may be flipped vertically.
    pub fn may_flip_colors(&self) -> bool {
        self.color.flip || self.rules.iter().flat_map(|rule| &rule.changes).any(|change| matches!(change, Change::Flip))
    }

    pub(crate) fn of_class(&self, class: TextureClass) -> TextureSettings {
        let own = match class {
            TextureClass::Color => self.color,
            TextureClass::Normal => self.normal,
            TextureClass::Data => self.attrib,
        };
        // As in gltfpack, `-tc color -tq 3` is about colour alone.
        let has_only_quality = own == TextureSettings { quality: own.quality, ..TextureSettings::default() };
        let any_has_codec = self.any_class(|class| class.codec.is_some());
        if has_only_quality && any_has_codec { TextureSettings::default() } else { own }
    }

    /// Returns whether any image may be encoded again.
    pub fn may_change_images(&self) -> bool {
        self.any_class(TextureSettings::is_set) || !self.rules.is_empty() || self.fallback || self.unpack
    }

    pub(crate) fn any_class(&self, test: impl Fn(TextureSettings) -> bool) -> bool {
        [self.color, self.normal, self.attrib].into_iter().any(test)
    }
}

/// What is to become of one image.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TextureSettings {
    /// None keeps the source's. An image whose alpha is in use becomes a PNG in place of a JPEG.
    pub codec: Option<Codec>,
    /// None is level 8. Alone, it counts only if no class has a codec.
    pub quality: Option<Quality>,
    /// Its size.
    pub resize: Resize,
    /// Turns it upside down.
    pub flip: bool,
}

impl TextureSettings {
    pub(crate) fn is_set(self) -> bool {
        self != Self::default()
    }
}

/// Settings for the textures whose image, file, material or slot has a matching name.
///
/// It is parsed from `GLOB=SETTINGS`, such as `logo*=webp-lossless` or `normalTexture=uastc,quality=9,limit=1024`.
#[derive(Clone, Debug)]
pub struct TextureRule {
    pub(crate) pattern: Pattern,
    changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Keep,
    Codec(Codec),
    Quality(Quality),
    Scale(f32),
    Limit(Option<u32>),
    PowerOfTwo,
    Flip,
}

impl TextureRule {
    /// None stands for an image that is left alone.
    pub(crate) fn apply(&self, settings: Option<TextureSettings>) -> Option<TextureSettings> {
        self.changes.iter().fold(settings, |settings, &change| {
            let mut settings = settings.unwrap_or_default();
            match change {
                Change::Keep => return None,
                Change::Codec(codec) => settings.codec = Some(codec),
                Change::Quality(quality) => settings.quality = Some(quality),
                Change::Scale(scale) => settings.resize.scale = Some(scale),
                Change::Limit(limit) => settings.resize.limit = limit,
                Change::PowerOfTwo => settings.resize.power_of_two = true,
                Change::Flip => settings.flip = true,
            }
            Some(settings)
        })
    }
}

impl FromStr for TextureRule {
    type Err = Error;

    fn from_str(rule: &str) -> Result<Self, Error> {
        rule::parse(rule, parse_change).map(|(pattern, changes)| Self { pattern, changes })
    }
}

fn parse_change(setting: Setting) -> Result<Change, Error> {
    let Setting { text, key, value } = setting;
    let number = |least: f32, most: f32| setting.number(least, most);
    match (key, value) {
        ("keep", "") => Ok(Change::Keep),
        ("pow2", "") => Ok(Change::PowerOfTwo),
        ("flip", "") => Ok(Change::Flip),
        ("quality", _) => number(1.0, 10.0).map(|level| Change::Quality(Quality::Level(level.round() as u8))),
        ("psnr", _) => number(1.0, 100.0).map(|least| Change::Quality(Quality::Psnr(least))),
        ("scale", _) => number(0.0, 1.0).map(Change::Scale),
        ("limit", _) => match value.parse() {
            Ok(side) => Ok(Change::Limit((side > 0).then_some(side))),
            Err(_) => Err(Error::input("limit takes a whole number, as in limit=1024")),
        },
        _ => Codec::ALL.into_iter().find(|codec| codec.name() == text).map(Change::Codec).ok_or_else(|| {
            let codecs = Codec::ALL.map(Codec::name).join(", ");
            let others = "quality=N, psnr=DB, scale=R, limit=N";
            Error::input(format_args!("{text:?} is none of {codecs}, keep, pow2, flip, {others}"))
        }),
    }
}
