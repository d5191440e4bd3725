//! How the tables of a config file and the command line override each other.

use super::{Flag, Given, Preset, Value};

const PRESET: &str = "preset";

/// The keys of one table of a config file.
#[derive(Default)]
pub struct Layer {
    flags: Vec<Given>,
    preset: Option<Preset>,
    /// These keys are set to false.
    switched_off: Vec<&'static str>,
}

impl Layer {
    /// Adds a key with the uses of its flag. A key without any removes the flag from the layers before this one.
    ///
    /// # Errors
    /// If the key names an unknown preset.
    pub fn add(&mut self, flag: &'static Flag, uses: Vec<Given>) -> Result<(), String> {
        match &uses[..] {
            [] => self.switched_off.push(flag.long),
            [given] if flag.long == PRESET => {
                let choose = |value: &mut Value| Preset::parse(value).map(|preset| self.preset = Some(preset));
                given.read(choose)?;
            }
            _ => self.flags.extend(uses),
        }
        Ok(())
    }
}

/// Returns the flags of `layers` that neither a later layer nor the `typed` flags remove, in the order to apply them.
///
/// The preset of a layer comes before its other keys, and replaces any earlier preset.
pub fn merge<'a>(layers: impl IntoIterator<Item = &'a Layer>, typed: &[Given]) -> Vec<Given> {
    // Each flag is paired with whether it came from a preset.
    let mut flags: Vec<(Given, bool)> = Vec::new();
    for layer in layers {
        let drops_preset = layer.preset.is_some() || layer.switched_off.contains(&PRESET);
        let is_replaced = |flag: &Flag| !flag.accumulates && layer.flags.iter().any(|own| own.flag.long == flag.long);
        flags.retain(|(earlier, is_preset)| if *is_preset { !drops_preset } else { !is_replaced(earlier.flag) });
        flags.extend(layer.preset.into_iter().flat_map(Preset::flags).map(|given| (given, true)));
        flags.retain(|(earlier, _)| {
            !layer.switched_off.contains(&earlier.flag.long) && !is_overridden(earlier, &layer.flags)
        });
        flags.extend(layer.flags.iter().map(|given| (given.clone(), false)));
    }
    let drops_preset = typed.iter().any(|given| given.flag.long == PRESET);
    flags.retain(|(earlier, is_preset)| !(is_overridden(earlier, typed) || *is_preset && drops_preset));
    flags.into_iter().map(|(given, _)| given).collect()
}

fn is_overridden(earlier: &Given, later: &[Given]) -> bool {
    later.iter().any(|given| given.flag.overrides.contains(&earlier.flag.long))
}
