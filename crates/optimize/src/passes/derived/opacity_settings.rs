//! The settings that opacity maps were built with, which are stored in the `extras` of `GPRS_opacity_maps`.

use gltfpack_core::micromap::{Format, Options};
use gltfpack_document::OpacityMaps;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    states: u8,
    max_level: u8,
    edge: f32,
}

pub(super) fn to_json(options: &Options) -> Value {
    let states = if options.format == Format::TwoState { 2 } else { 4 };
    json!(Settings { states, max_level: options.max_level, edge: options.edge })
}

/// Returns the options that rebuild the source's opacity maps, or `None` if it has none.
pub(crate) fn of_source<'a>(mut sources: impl Iterator<Item = &'a OpacityMaps>) -> Option<Options> {
    // The primitives of one file share their array of maps.
    let maps = sources.next()?;
    let stored = maps.extras().and_then(|extras| Settings::deserialize(extras).ok());
    let stored = stored.map(|settings| settings.options()).filter(Options::is_valid);
    Some(stored.unwrap_or_else(|| Settings::inferred_from(maps).options()))
}

impl Settings {
    /// Infers the settings of a source that stores none. The maps reveal all of them except the edge length.
    fn inferred_from(maps: &OpacityMaps) -> Self {
        let records = maps.to_micromaps().maps;
        let default = Options::default();
        Self {
            states: if records.iter().any(|map| map.format == Format::TwoState as u16) { 2 } else { 4 },
            max_level: records.iter().map(|map| map.level as u8).max().unwrap_or(default.max_level),
            edge: default.edge,
        }
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        options.format = if self.states == 2 { Format::TwoState } else { Format::FourState };
        options.max_level = self.max_level;
        options.edge = self.edge;
        options
    }
}
