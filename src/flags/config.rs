//! `gltfpack.toml`: the long flags as keys, for all models and in rules for some.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf, absolute};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::confinement::Confinement;
use super::flag::{Flag, Given, Reach, Takes};
use super::{ModelSettings, Settings, closest, table};
use crate::arguments::{PathGlob, is_standard_stream};

const PRESET: &str = "preset";
/// Its limits add up, so that a rule with one does not lift the others.
const GATE: &str = "fail-above";
const CACHE: &str = "cache-dir";
const OUTPUT: &str = "output";
const RULE: &str = "rule";
const MATCH: &str = "match";
/// A later flag wins by itself, but for these. Each also takes back the others from the layers below it.
const RIVALS: [(&str, &[&str]); 7] = [
    ("animations", &["animations"]),
    ("input", &["input"]),
    ("output", &["output"]),
    ("include", &["include"]),
    ("compress", &["compress-more", "compress-most"]),
    ("simplify", &["triangle-budget"]),
    ("triangle-budget", &["simplify"]),
];

/// The flags of the config file, and over them those that were typed.
#[derive(Default)]
pub(crate) struct Config {
    /// Absolute.
    folder: PathBuf,
    defaults: Layer,
    rules: Vec<(Vec<PathGlob>, Layer)>,
    typed: Vec<Given>,
    /// Some if the file was merely found.
    confinement: Option<Confinement>,
}

#[derive(Default)]
struct Layer {
    flags: Vec<Given>,
    /// Those of its preset, if it has one.
    preset: Option<Vec<Given>>,
    /// The keys that are set to false.
    switched_off: Vec<&'static str>,
}

impl Config {
    /// A file that `is_found`, and was not named by the user, may name no path outside its own folder.
    pub(super) fn new(path: Option<&Path>, is_found: bool, typed: Vec<Given>) -> Result<Self, String> {
        let Some(path) = path else { return Ok(Self { typed, ..Self::default() }) };
        let confinement = is_found.then(|| Confinement::of(path)).transpose()?;
        let bytes = fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
        let recipes = Self::parse_confined(path, &bytes, typed, confinement.as_ref())?;
        Ok(Self { confinement, ..recipes })
    }

    pub(crate) fn parse(path: &Path, bytes: &[u8], typed: Vec<Given>) -> Result<Self, String> {
        Self::parse_confined(path, bytes, typed, None)
    }

    fn parse_confined(
        path: &Path,
        bytes: &[u8],
        typed: Vec<Given>,
        confinement: Option<&Confinement>,
    ) -> Result<Self, String> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let file = File { path, text: &text, confinement };
        let root = DeTable::parse(&text).map_err(|error| file.blame(error.span().unwrap_or(0..0), error.message()))?;

        let folder = absolute(path).ok().and_then(|path| Some(path.parent()?.to_owned())).unwrap_or_default();
        let mut recipes = Self { folder, defaults: file.layer(root.get_ref(), RULE)?, typed, ..Self::default() };
        for rule in root.get_ref().get(RULE).map_or(&[][..], items) {
            let DeValue::Table(keys) = rule.get_ref() else {
                return Err(file.blame(rule.span(), "write a rule as [[rule]]"));
            };
            let globs = keys.get(MATCH).ok_or_else(|| file.blame(rule.span(), "a rule needs match = \"GLOB\""))?;
            let glob = |value: &Spanned<DeValue>| text_of(value.get_ref())?.parse();
            let parsed: Result<_, String> = items(globs).iter().map(glob).collect();
            recipes
                .rules
                .push((parsed.map_err(|problem| file.blame(globs.span(), &problem))?, file.layer(keys, MATCH)?));
        }
        Ok(recipes)
    }

    /// Fails if a file that was merely found chose the output folder, and a symlink in that leads `folder` elsewhere.
    pub(crate) fn check_output_folder(&self, folder: &Path) -> Result<(), String> {
        let is_typed = self.typed.iter().any(|given| given.flag.long == OUTPUT);
        self.confinement.iter().filter(|_| !is_typed).try_for_each(|confinement| confinement.check(folder))
    }

    /// The numbers of the rules that match a model.
    pub(crate) fn rules_for(&self, input: &Path) -> Vec<usize> {
        let from_file = || pathdiff::diff_paths(absolute(input).ok()?, &self.folder);
        let path = &(!self.rules.is_empty()).then(from_file).flatten().unwrap_or(input.to_owned());
        (0..self.rules.len()).filter(|&rule| self.rules[rule].0.iter().any(|glob| glob.matches(path))).collect()
    }

    /// A warning for each rule that is not among `used`.
    pub(crate) fn unused_rules(&self, used: &[usize]) -> impl Iterator<Item = String> {
        let idle = self.rules.iter().enumerate().filter(move |(rule, _)| !used.contains(rule));
        idle.filter_map(|(_, (globs, _))| Some(format!("no model matches the rule for {}", globs.first()?)))
    }

    pub(super) fn settings(&self, rules: &[usize]) -> Result<Settings, String> {
        // Each with whether it came from a preset.
        let mut flags: Vec<(&Given, bool)> = Vec::new();
        for layer in [&self.defaults].into_iter().chain(rules.iter().map(|&rule| &self.rules[rule].1)) {
            let drops_preset = layer.preset.is_some() || layer.switched_off.contains(&PRESET);
            let is_replaced = |long: &str| long != GATE && layer.flags.iter().any(|own| own.flag.long == long);
            flags.retain(|&(below, is_preset)| if is_preset { !drops_preset } else { !is_replaced(below.flag.long) });
            flags.extend(layer.preset.iter().flatten().map(|given| (given, true)));
            flags.retain(|(below, _)| {
                !layer.switched_off.contains(&below.flag.long) && !is_taken_back(below, &layer.flags)
            });
            flags.extend(layer.flags.iter().map(|given| (given, false)));
        }
        let drops_preset = self.typed.iter().any(|given| given.flag.long == PRESET);
        flags.retain(|&(below, is_preset)| !(is_taken_back(below, &self.typed) || is_preset && drops_preset));
        let mut settings = Settings::default();
        settings.apply_as_defaults(flags.into_iter().map(|(given, _)| given))?;
        settings.apply(&self.typed).map(|()| settings)
    }

    pub(crate) fn model_settings(&self, rules: &[usize], output: &Path) -> Result<ModelSettings, String> {
        self.settings(rules)?.into_recipe(output)
    }
}

fn is_taken_back(below: &Given, above: &[Given]) -> bool {
    let mut winners = RIVALS.iter().filter(|(_, losers)| losers.contains(&below.flag.long));
    winners.any(|(winner, _)| above.iter().any(|given| given.flag.long == *winner))
}

struct File<'a> {
    path: &'a Path,
    text: &'a str,
    confinement: Option<&'a Confinement>,
}

impl File<'_> {
    fn blame(&self, place: Range<usize>, problem: &str) -> String {
        let line = 1 + self.text.bytes().take(place.start).filter(|&byte| byte == b'\n').count();
        format!("{}: line {line}: {problem}", self.path.display())
    }

    /// All keys but `own`, which tells a rule from the top of the file.
    fn layer(&self, keys: &DeTable, own: &str) -> Result<Layer, String> {
        let mut entries: Vec<_> = keys.iter().filter(|(key, _)| key.get_ref() != own).collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let mut layer = Layer::default();
        let mut trial = Settings::default();
        for (key, value) in entries {
            let mut add = || {
                let flag = flag_named(key.get_ref(), own)?;
                let texts = values(flag, value).map_err(|problem| format!("{}: {problem}", flag.long))?;
                let flags: Vec<Given> = texts.into_iter().map(|text| self.given(flag, text)).collect();
                trial.apply(&flags)?;
                flags.iter().try_for_each(|given| self.check_path(given))?;
                match &flags[..] {
                    [] => layer.switched_off.push(flag.long),
                    [preset] if flag.long == PRESET => layer.preset = Some(super::preset_flags(&preset.value)?),
                    _ => layer.flags.extend(flags),
                }
                Ok(())
            };
            add().map_err(|problem: String| self.blame(key.span(), &problem))?;
        }
        Ok(layer)
    }

    fn check_path(&self, Given { flag, value }: &Given) -> Result<(), String> {
        let Some(confinement) = self.confinement.filter(|_| flag.takes_path()) else { return Ok(()) };
        let path = Path::new(value);
        let checked = if flag.long == CACHE { confinement.check_cache(path) } else { confinement.check(path) };
        checked.map_err(|problem| format!("{}: {problem}", flag.long))
    }

    /// A path starts at the file's own folder.
    fn given(&self, flag: &'static Flag, text: String) -> Given {
        let is_path = flag.takes_path() && !is_standard_stream(text.as_ref());
        let folder = self.path.parent().filter(|_| is_path);
        Given { flag, value: folder.map_or_else(|| text.clone().into(), |folder| folder.join(&text).into()) }
    }
}

fn flag_named(key: &str, own: &str) -> Result<&'static Flag, String> {
    let Some(flag) = table::find(&format!("--{key}")) else {
        let known = table::flags().map(|flag| flag.long).chain([own]).map(str::to_owned);
        let meant = table::find(&format!("-{key}")).map(|flag| flag.long.to_owned()).or_else(|| closest(key, known));
        let advice =
            meant.map_or("the keys are the long flags of -h".to_owned(), |name| format!("did you mean {name}?"));
        return Err(format!("unknown key {key:?}; {advice}"));
    };
    match flag.reach {
        Reach::Typed => Err(format!("{key} works only on the command line")),
        Reach::Run | Reach::Batch if own == MATCH => {
            Err(format!("{key} is for the whole run; put it above the first rule"))
        }
        _ => Ok(flag),
    }
}

/// One for each use of the flag that `value` stands for.
fn values(flag: &Flag, value: &Spanned<DeValue>) -> Result<Vec<String>, String> {
    match (value.get_ref(), flag.takes) {
        (DeValue::Boolean(false), _) => Ok(Vec::new()),
        (DeValue::Boolean(true), Takes::Nothing | Takes::Optional(_) | Takes::Classes) => Ok(vec![String::new()]),
        (_, Takes::Nothing) => Err("expected true or false".to_owned()),
        (DeValue::Table(members), takes) => {
            let separator = if matches!(takes, Takes::ClassesAndValue(_)) { ' ' } else { '=' };
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|(key, _)| key.span().start);
            members
                .iter()
                .map(|(key, value)| Ok(format!("{}{separator}{}", key.get_ref(), text_of(value.get_ref())?)))
                .collect()
        }
        _ => {
            let texts = items(value).iter().map(|item| text_of(item.get_ref())).collect::<Result<Vec<_>, _>>()?;
            Ok(if flag.repeats || texts.is_empty() { texts } else { vec![texts.join(",")] })
        }
    }
}

/// Those of an array, or else the value itself.
fn items<'a, 'i>(value: &'a Spanned<DeValue<'i>>) -> &'a [Spanned<DeValue<'i>>] {
    if let DeValue::Array(items) = value.get_ref() { items } else { std::slice::from_ref(value) }
}

fn text_of(value: &DeValue) -> Result<String, String> {
    match value {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(number) => Ok(number.to_string()),
        DeValue::Float(number) => Ok(number.to_string()),
        _ => Err("expected a number or a string".to_owned()),
    }
}
