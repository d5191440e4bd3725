//! Reading the word after a flag.

use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use gltfpack_pipeline::{TextureOptions, TextureSettings};

const MAX_LEVELS: usize = 16;

pub(super) struct Value<'a> {
    pub(super) text: &'a OsStr,
    /// Becomes a warning.
    pub(super) remark: Option<String>,
}

impl Value<'_> {
    pub(super) fn path(&self) -> Result<PathBuf, String> {
        if self.text.is_empty() { Err("needs a file name".to_owned()) } else { Ok(self.text.into()) }
    }

    pub(super) fn parsed<T: FromStr<Err: ToString>>(&self) -> Result<T, String> {
        self.text.to_string_lossy().parse().map_err(|error: T::Err| error.to_string())
    }

    /// A number, which loses its fraction and is brought into `range` as in gltfpack.
    pub(super) fn clamped(&mut self, range: RangeInclusive<u32>) -> Result<u32, String> {
        let asked = self.at_least(0.0).map_err(|_| "expected a whole number from 0 up")?;
        let (least, most) = range.into_inner();
        let allowed = (asked as u32).clamp(least, most);
        let rule = if asked.fract() == 0.0 {
            format!("the range is {least} to {most}")
        } else {
            "not a whole number".to_owned()
        };
        self.remark = (allowed as f32 != asked).then(|| format!("{rule}; using {allowed}"));
        Ok(allowed)
    }

    /// A number from 0 up, which is brought down to `most` as in gltfpack.
    pub(super) fn up_to(&mut self, most: f32) -> Result<f32, String> {
        let asked = self.at_least(0.0)?;
        self.remark = (asked > most).then(|| format!("the range is 0 to {most}; using {most}"));
        Ok(asked.min(most))
    }

    /// A list with commas.
    pub(super) fn falling_shares(&self) -> Result<Vec<f32>, String> {
        let shares: Option<Vec<f32>> =
            self.text.to_string_lossy().split(',').map(|share| share.trim().parse().ok()).collect();
        let is_sound = |shares: &Vec<f32>| {
            shares.len() <= MAX_LEVELS && [&[1.0], &shares[..], &[0.0]].concat().is_sorted_by(|a, b| a > b)
        };
        let expected = || format!("expected up to {MAX_LEVELS} falling numbers between 1 and 0, such as 0.5,0.25,0.1");
        shares.filter(is_sound).ok_or_else(expected)
    }

    pub(super) fn at_least(&self, least: f32) -> Result<f32, String> {
        let number = self.parsed().ok().filter(|number: &f32| number.is_finite() && *number >= least);
        number.ok_or_else(|| format!("expected a number from {least} up"))
    }

    pub(super) fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, String> {
        let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        let chosen = choices.iter().find(|(name, _)| self.text.eq_ignore_ascii_case(name));
        chosen.map(|(_, choice)| *choice).ok_or_else(|| format!("expected one of {}", names()))
    }

    /// A list with commas.
    pub(super) fn some_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<Vec<T>, String> {
        let choose = |name: &str| Value { text: name.trim().as_ref(), remark: None }.one_of(choices);
        self.text
            .to_string_lossy()
            .split(',')
            .map(choose)
            .collect::<Result<_, _>>()
            .map_err(|problem| problem + ", with commas between several")
    }

    pub(super) fn within(&self, range: RangeInclusive<f32>) -> Result<f32, String> {
        let number = self.parsed().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }

    /// The settings of the texture classes that it lists, or of all if it lists none.
    pub(super) fn classes<'a>(&self, all: &'a mut TextureOptions) -> Result<Vec<&'a mut TextureSettings>, String> {
        let list = self.text.to_string_lossy().to_lowercase();
        let listed: Vec<&str> = list.split_terminator(',').collect();
        let classes = [("color", &mut all.color), ("normal", &mut all.normal), ("attrib", &mut all.attrib)];
        if let Some(unknown) = listed.iter().find(|name| classes.iter().all(|(known, _)| known != *name)) {
            return Err(format!("{unknown:?} is no class; expected color, normal or attrib, with commas between"));
        }
        let is_listed = |name: &str| listed.is_empty() || listed.contains(&name);
        Ok(classes.into_iter().filter(|(name, _)| is_listed(name)).map(|(_, settings)| settings).collect())
    }

    /// Takes a list of classes off the front of `CLASSES VALUE`.
    pub(super) fn split_classes(&mut self) -> Self {
        let (classes, rest) = self.text.to_str().and_then(|text| text.split_once(' ')).unzip();
        self.text = rest.map_or(self.text, OsStr::new);
        Self { text: classes.unwrap_or_default().as_ref(), remark: None }
    }

    /// A number of bytes with a unit, since a bare number is likely to mean megabytes.
    pub(super) fn bytes(&self) -> Result<u64, String> {
        let has_unit = self.text.to_string_lossy().ends_with(char::is_alphabetic);
        let bytes = parse_size::parse_size(self.text.as_encoded_bytes()).ok().filter(|&bytes| has_unit && bytes > 0);
        bytes.ok_or_else(|| "expected a size with its unit, such as 2GB or 512MiB".to_owned())
    }

    /// A number of bytes, perhaps with a unit.
    pub(super) fn size(&self) -> Result<u64, String> {
        let bytes = parse_size::parse_size(self.text.as_encoded_bytes()).ok().filter(|&bytes| bytes > 0);
        bytes.ok_or_else(|| "expected a size, such as 2MB or 500kB".to_owned())
    }

    /// Whether an optional value was left out.
    pub(super) fn is_absent(&self) -> bool {
        self.text.is_empty()
    }
}
