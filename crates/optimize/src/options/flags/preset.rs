//! Named lists of flags.

use super::{Builder, Given, Value, table};
use crate::options::Options;

/// A named list of flags for a common task. [`Options::preset`] gives its options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// This preset is for a web page. It searches for the smallest download that looks like the source at close range,
    /// within the GPU memory of a phone, and it keeps names and extras.
    Web,
    /// This preset is [`Preset::Web`] for one object that is seen whole in a viewer.
    Product,
    /// This preset runs every stage: high compression, invisible simplification, meshlets and KTX2.
    Full,
    /// This preset quantizes and does not compress, as gltfpack does by default.
    Gltfpack,
    /// This preset is for editors. It writes floats, no compression, and PNG in place of KTX2 and WebP.
    Plain,
    /// This preset only compresses, so every vertex and keyframe keeps its exact value.
    Lossless,
}

impl Preset {
    /// This array lists every preset.
    pub const ALL: [Self; 6] = [Self::Web, Self::Product, Self::Full, Self::Gltfpack, Self::Plain, Self::Lossless];

    /// Returns the name, the purpose and the flags.
    fn definition(self) -> [&'static str; 3] {
        match self {
            Self::Web => {
                ["web", "For a web page", "-cc -kn -km -ke --gpu-memory-budget 128MB --never-larger --target-psnr 40"]
            }
            Self::Product => [
                "product",
                "For one object in a viewer",
                "-cc -kn -km -ke --gpu-memory-budget 128MB --never-larger --target-psnr 40 --screen-size 1280",
            ],
            Self::Full => ["full", "Every stage", "-cc --simplify-to-error --meshlets -tc -tu normal"],
            Self::Gltfpack => ["gltfpack", "As gltfpack without -c", "--no-compress"],
            Self::Plain => {
                ["plain", "For editors", "--no-compress -noq --keep-scene --keep-keys -ke -kv --unpack-textures"]
            }
            Self::Lossless => ["lossless", "Compression only", "-c -noq --keep-scene --keep-keys --keep-data -ke -kv"],
        }
    }

    /// Returns the name that `--preset` takes.
    pub fn name(self) -> &'static str {
        self.definition()[0]
    }

    /// Returns the purpose of the preset in a few words.
    pub fn purpose(self) -> &'static str {
        self.definition()[1]
    }

    /// Returns the flags that the preset stands for, as they would be typed.
    pub fn command_line(self) -> &'static str {
        self.definition()[2]
    }

    pub(super) fn parse(value: &Value) -> Result<Self, String> {
        value.one_of(&Self::ALL.map(|preset| (preset.name(), preset)))
    }

    pub(super) fn flags(self) -> Vec<Given> {
        let mut words = self.command_line().split(' ').peekable();
        let mut flags = Vec::new();
        while let Some(word) = words.next() {
            let name = word.trim_start_matches('-');
            let row = table::rows().find(|row| [row.flag.short, row.flag.long].contains(&name));
            let value = words.next_if(|next| !next.starts_with('-')).unwrap_or_default();
            flags.push(Given { flag: &row.expect("presets have only known flags").flag, value: value.into() });
        }
        flags
    }
}

impl Options {
    /// Returns the options that `--preset` gives.
    ///
    /// ```
    /// use gltfpack_optimize::options::{Level, Options, Preset};
    ///
    /// let mut options = Options::preset(Preset::Web);
    /// options.keep.extras = false;
    /// assert_eq!(options.compression.level, Level::High);
    /// ```
    pub fn preset(preset: Preset) -> Self {
        let mut builder = Builder::default();
        builder.apply_defaults(&preset.flags()).expect("presets have only valid values");
        builder.options
    }
}
