//! The options for images.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use gltfpack_document::Error;
use gltfpack_document::extensions::TextureClass;
use gltfpack_texture::{BasisEncoder, Codec, Quality, Resize};

use super::Pattern;
use super::rule::{self, Setting};

/// The options for images. The default leaves their bytes unchanged.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TextureOptions {
    /// These settings apply to sRGB textures, such as base colour and emission.
    pub color: TextureSettings,
    /// These settings apply to normal maps.
    pub normal: TextureSettings,
    /// These settings apply to all other textures, such as roughness and occlusion.
    pub attrib: TextureSettings,
    /// These rules override the settings of a texture's class. A later rule wins.
    pub rules: Vec<TextureRule>,
    /// This encoder writes KTX2. [`Effort::Max`](crate::Effort::Max) widens the search of the native one.
    pub basis_encoder: BasisEncoder,
    /// This flag keeps a PNG or a JPEG beside each KTX2 or WebP, which makes their extensions optional.
    pub fallback: bool,
    /// This flag converts KTX2 and WebP to PNG, unless a codec is chosen.
    pub unpack: bool,
    /// With this flag, the output refers to the source's file of each unchanged image.
    pub link_files: bool,
    /// This flag keeps an image that cannot be decoded, with a warning in place of an error.
    pub keep_bad: bool,
    /// This flag keeps the texels and colour channels that no surface samples, and resolution that holds no detail.
    /// Code that moves textures or gives them to other meshes needs it.
    pub keep_texels: bool,
    /// This flag merges materials that differ only in flat colours into one with a palette texture.
    pub palette: bool,
    /// This flag fills [`Report::images`](crate::Report::images), for which each new image has to be decoded.
    pub describe: bool,
    /// Images go into this folder and not into the output, each named after its content, so that models share them.
    pub folder: Option<PathBuf>,
    /// A search chooses what these options leave open.
    pub(crate) search: Option<SearchedFormats>,
    /// The viewers read these formats, so an image in any other is converted.
    pub(crate) readable: ReadableImages,
}

/// Which image formats the viewers read. All of them read PNG.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ReadableImages {
    pub(crate) jpeg: bool,
    pub(crate) webp: bool,
    pub(crate) ktx2: bool,
}

impl ReadableImages {
    const ALL: Self = Self { jpeg: true, webp: true, ktx2: true };

    pub(crate) fn has(self, codec: Codec) -> bool {
        match codec {
            Codec::Png => true,
            Codec::Jpeg => self.jpeg,
            _ if codec.is_ktx2() => self.ktx2,
            _ => self.webp,
        }
    }
}

impl Default for ReadableImages {
    fn default() -> Self {
        Self::ALL
    }
}

/// The formats that a search may choose for an image that has no codec of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SearchedFormats {
    /// The search chooses among these formats and PNG.
    pub(crate) allowed: ReadableImages,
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
        let settings = if has_only_quality && any_has_codec { TextureSettings::default() } else { own };
        TextureSettings { search: self.search, ..settings }
    }

    /// Returns whether any image may be encoded again.
    pub fn may_change_images(&self) -> bool {
        self.any_class(TextureSettings::is_set)
            || !self.rules.is_empty()
            || self.fallback
            || self.may_unpack()
            || self.search.is_some()
    }

    /// Returns whether an image may be converted only because of its format.
    pub(crate) fn may_unpack(&self) -> bool {
        self.unpack || self.readable != ReadableImages::ALL
    }

    /// Returns whether an image with `codec` has to get another format, unless a flag chooses one.
    pub(crate) fn unpacks(&self, codec: Codec) -> bool {
        self.unpack && !codec.is_plain() || !self.readable.has(codec)
    }

    /// Returns the lossless codec that an unpacked image gets.
    pub(crate) fn unpacked_codec(&self) -> Codec {
        let takes_webp = !self.unpacks(Codec::LosslessWebp) && !self.fallback && Codec::LosslessWebp.can_be_written();
        if takes_webp { Codec::LosslessWebp } else { Codec::Png }
    }

    /// Iterates over the codecs that classes and rules ask for.
    pub(super) fn codecs(&self) -> impl Iterator<Item = Codec> {
        let changes = self.rules.iter().flat_map(|rule| &rule.changes);
        let of_rules = changes.filter_map(|change| if let Change::Codec(codec) = change { Some(*codec) } else { None });
        self.classes().into_iter().filter_map(|class| class.codec).chain(of_rules)
    }

    pub(crate) fn any_class(&self, test: impl Fn(TextureSettings) -> bool) -> bool {
        self.classes().into_iter().any(test)
    }

    pub(super) fn classes(&self) -> [TextureSettings; 3] {
        [self.color, self.normal, self.attrib]
    }
}

/// The settings for one class of textures, or for one image.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TextureSettings {
    /// The image is encoded with this codec, or else with the source's. If its alpha is used, PNG replaces JPEG.
    pub codec: Option<Codec>,
    /// The quality defaults to level 8. As the only setting of a class, it applies only if no class has a codec.
    pub quality: Option<Quality>,
    /// The image is resized by these rules.
    pub resize: Resize,
    /// This flag flips the image vertically.
    pub flip: bool,
    pub(crate) search: Option<SearchedFormats>,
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
    text: String,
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
    /// Returns the settings after this rule. None stands for an image that is left unchanged.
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

impl fmt::Display for TextureRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl FromStr for TextureRule {
    type Err = Error;

    fn from_str(rule: &str) -> Result<Self, Error> {
        rule::parse(rule, parse_change).map(|(pattern, changes)| Self { text: rule.to_owned(), pattern, changes })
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
