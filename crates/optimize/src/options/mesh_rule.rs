//! Settings for meshes that are chosen by name.

use std::fmt;
use std::str::FromStr;

use gltfpack_document::Error;

use super::Pattern;
use super::rule::{self, Setting};

/// Settings for the meshes that have a matching name, or that a node with one draws or has below it.
///
/// It is parsed from `GLOB=SETTINGS`, such as `face=keep` or `tree*=ratio=0.1,error=0.05,bits=10`.
#[derive(Clone, Debug)]
pub struct MeshRule {
    text: String,
    pub(crate) pattern: Pattern,
    pub(crate) changes: Vec<MeshSetting>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum MeshSetting {
    Keep,
    Ratio(f32),
    Error(f32),
    Bits(u32),
}

impl MeshRule {
    /// Returns whether the rule simplifies the meshes that it matches, even if nothing else is simplified.
    pub fn has_ratio(&self) -> bool {
        self.changes.iter().any(|change| matches!(change, MeshSetting::Ratio(_)))
    }

    /// Returns the limit on the error of simplification, if the rule sets one.
    pub fn error(&self) -> Option<f32> {
        self.changes
            .iter()
            .rev()
            .find_map(|change| if let MeshSetting::Error(error) = change { Some(*error) } else { None })
    }

    /// Returns the bits of positions, if the rule sets them.
    pub fn position_bits(&self) -> Option<u32> {
        self.changes
            .iter()
            .rev()
            .find_map(|change| if let MeshSetting::Bits(bits) = change { Some(*bits) } else { None })
    }
}

impl fmt::Display for MeshRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl FromStr for MeshRule {
    type Err = Error;

    fn from_str(rule: &str) -> Result<Self, Error> {
        let change = |setting: Setting| match (setting.key, setting.value) {
            ("keep", "") => Ok(MeshSetting::Keep),
            ("ratio", _) => setting.number(0.0, 1.0).map(MeshSetting::Ratio),
            ("error", _) => setting.number(0.0, 1.0).map(MeshSetting::Error),
            ("bits", _) => match setting.value.parse() {
                Ok(bits @ 1..=16) => Ok(MeshSetting::Bits(bits)),
                _ => Err(Error::input("bits takes a whole number from 1 to 16, as in bits=12")),
            },
            _ => Err(Error::input(format_args!("{:?} is none of keep, ratio=R, error=E, bits=N", setting.text))),
        };
        rule::parse(rule, change).map(|(pattern, changes)| Self { text: rule.to_owned(), pattern, changes })
    }
}
