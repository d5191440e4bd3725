//! Applying flags to options, in order.

use super::{Given, Preset, table};
use crate::options::{Copies, Level, Meshopt, Options, Quantization};

/// Options that are being set by a sequence of flags. Where two flags contradict each other, the later one wins.
#[derive(Default)]
#[non_exhaustive]
pub struct Builder {
    /// These are the options so far.
    pub options: Options,
    /// There is a warning for each value that was clamped.
    pub warnings: Vec<String>,
    /// `-noq` was given directly, and not by a preset or a config file. As in gltfpack, it then stays in force even if
    /// a later flag sets a precision.
    floats_are_final: bool,
    /// The level of compression comes from a preset, so `--for` and `--draco` replace it.
    level_is_preset: bool,
}

impl Builder {
    /// Applies one flag.
    ///
    /// # Errors
    /// If the flag is not in [`TOPICS`](super::TOPICS), or its value is invalid.
    pub fn apply(&mut self, given: &Given) -> Result<(), String> {
        let row = table::find(given.flag.long).ok_or_else(|| format!("{} is not an option", given.flag.name()))?;
        let warning = given.read(|value| row.action.set(self, value))?;
        self.warnings.extend(warning);
        Ok(())
    }

    /// Applies the flags of a preset or a config file, all of which a later flag can override.
    ///
    /// # Errors
    /// It fails in the same cases as [`Builder::apply`].
    pub fn apply_defaults<'a>(&mut self, flags: impl IntoIterator<Item = &'a Given>) -> Result<(), String> {
        let were_final = self.floats_are_final;
        flags.into_iter().try_for_each(|given| self.apply(given))?;
        if self.floats_are_final && !were_final {
            self.floats_are_final = false;
            self.options.quantization.explicit = false;
        }
        Ok(())
    }

    /// Applies a preset. Its meshopt compression yields to `--for` and `--draco`, whichever comes first.
    pub(super) fn apply_preset(&mut self, preset: Preset) -> Result<(), String> {
        let was_open = self.options.compression.level == Level::Auto || self.level_is_preset;
        self.apply_defaults(&preset.flags())?;
        self.level_is_preset = was_open && self.options.compression.level > Level::Off;
        if self.options.compression.draco || !self.options.viewers.is_empty() {
            self.replacing_preset_compression();
        }
        Ok(())
    }

    /// Returns the options for a flag that chooses the compression in place of a preset.
    pub(super) fn replacing_preset_compression(&mut self) -> &mut Options {
        if std::mem::take(&mut self.level_is_preset) {
            self.options.compression.level = Level::Auto;
        }
        &mut self.options
    }

    pub(super) fn stop_compressing(&mut self) {
        self.options.compression.level = Level::Off;
        self.level_is_preset = false;
    }

    /// Raises the level of compression. As in gltfpack, `-cc` stays in force after `-c`.
    pub(super) fn compress(&mut self, level: Level) {
        self.options.compression.level = self.options.compression.level.max(level);
        self.level_is_preset = false;
    }

    pub(super) fn compress_with(&mut self, extension: Meshopt, level: Level) {
        self.options.compression.extension = extension;
        self.compress(level);
    }

    pub(super) fn keep_floats(&mut self) {
        self.options.quantization.enabled = false;
        self.floats_are_final = true;
    }

    /// Returns the options for a flag that changes vertices or keyframes, which overrides `--keep-data`.
    pub(super) fn editing(&mut self) -> &mut Options {
        self.options.keep.data = false;
        &mut self.options
    }

    /// Returns the options for a flag that sets a precision, which asks for quantization.
    pub(super) fn precision(&mut self) -> &mut Quantization {
        self.options.quantization.explicit = true;
        self.options.quantization.enabled = !self.floats_are_final;
        &mut self.editing().quantization
    }

    /// Returns the options for a flag that replaces nodes, which overrides `--keep-scene`.
    pub(super) fn copies(&mut self) -> &mut Copies {
        self.options.keep.scene = false;
        &mut self.editing().copies
    }
}
