//! Reads `gltfpack.toml`, which has the long flags as keys: at the top for all models, and in rules for some.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf, absolute};

use gltfpack_pipeline::flags::{Flag, Given, Layer, Scope, merge, texts_of_key, unknown_key};
use serde_json::Value as Json;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::confinement::Confinement;
use super::settings::{ModelSettings, Settings};
use super::table;
use crate::arguments::{PathGlob, is_standard_stream};

const CACHE: &str = "cache-dir";
const OUTPUT: &str = "output";
const RULE: &str = "rule";
const MATCH: &str = "match";

/// The flags of the config file, and those of the command line, which override them.
#[derive(Default)]
pub(crate) struct Config {
    /// The folder of the file is an absolute path.
    folder: PathBuf,
    defaults: Layer,
    rules: Vec<Rule>,
    typed: Vec<Given>,
    /// A file is confined unless the user named it.
    confinement: Option<Confinement>,
}

struct Rule {
    globs: Vec<PathGlob>,
    layer: Layer,
}

impl Config {
    /// Reads the file at `path`. One that `is_found`, and not named by the user, may name no path outside its folder.
    pub(super) fn new(path: Option<&Path>, is_found: bool, typed: Vec<Given>) -> Result<Self, String> {
        let Some(path) = path else { return Ok(Self { typed, ..Self::default() }) };
        let confinement = is_found.then(|| Confinement::of(path)).transpose()?;
        let bytes = fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
        Self::parse_confined(path, &bytes, typed, confinement)
    }

    pub(crate) fn parse(path: &Path, bytes: &[u8], typed: Vec<Given>) -> Result<Self, String> {
        Self::parse_confined(path, bytes, typed, None)
    }

    fn parse_confined(
        path: &Path,
        bytes: &[u8],
        typed: Vec<Given>,
        confinement: Option<Confinement>,
    ) -> Result<Self, String> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let file = File { path, text: &text, confinement: confinement.as_ref() };
        let root = DeTable::parse(&text).map_err(|error| file.error(error.span().unwrap_or(0..0), error.message()))?;
        let defaults = file.layer(root.get_ref(), RULE)?;
        let rules = root.get_ref().get(RULE).map_or(&[][..], items);
        let rules = rules.iter().map(|rule| file.rule(rule)).collect::<Result<_, _>>()?;
        let folder = absolute(path).ok().and_then(|path| Some(path.parent()?.to_owned())).unwrap_or_default();
        Ok(Self { folder, defaults, rules, typed, confinement })
    }

    /// Fails if a confined file chose the output folder, and a symlink in that leads `folder` elsewhere.
    pub(crate) fn check_output_folder(&self, folder: &Path) -> Result<(), String> {
        let is_typed = self.typed.iter().any(|given| given.flag.long == OUTPUT);
        self.confinement.iter().filter(|_| !is_typed).try_for_each(|confinement| confinement.check(folder))
    }

    /// Returns the indices of the rules that match a model.
    pub(crate) fn rules_for(&self, input: &Path) -> Vec<usize> {
        let from_file = || pathdiff::diff_paths(absolute(input).ok()?, &self.folder);
        let path = &(!self.rules.is_empty()).then(from_file).flatten().unwrap_or(input.to_owned());
        (0..self.rules.len()).filter(|&rule| self.rules[rule].globs.iter().any(|glob| glob.matches(path))).collect()
    }

    /// Returns a warning for each rule that is not among `used`.
    pub(crate) fn unused_rules(&self, used: &[usize]) -> impl Iterator<Item = String> {
        let unused = self.rules.iter().enumerate().filter(move |(index, _)| !used.contains(index));
        unused.filter_map(|(_, rule)| Some(format!("no model matches the rule for {}", rule.globs.first()?)))
    }

    /// Applies the defaults, then `rules`, and then the command line.
    pub(super) fn settings(&self, rules: &[usize]) -> Result<Settings, String> {
        let layers = [&self.defaults].into_iter().chain(rules.iter().map(|&rule| &self.rules[rule].layer));
        let mut settings = Settings::default();
        settings.apply_defaults(&merge(layers, &self.typed))?;
        settings.apply(&self.typed)?;
        Ok(settings)
    }

    pub(crate) fn model_settings(&self, rules: &[usize], output: &Path) -> Result<ModelSettings, String> {
        self.settings(rules)?.for_output(output)
    }
}

struct File<'a> {
    path: &'a Path,
    text: &'a str,
    confinement: Option<&'a Confinement>,
}

impl File<'_> {
    fn error(&self, span: Range<usize>, problem: &str) -> String {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        format!("{}: line {line}: {problem}", self.path.display())
    }

    fn rule(&self, rule: &Spanned<DeValue>) -> Result<Rule, String> {
        let DeValue::Table(keys) = rule.get_ref() else {
            return Err(self.error(rule.span(), "write a rule as [[rule]]"));
        };
        let patterns = keys.get(MATCH).ok_or_else(|| self.error(rule.span(), "a rule needs match = \"GLOB\""))?;
        let glob = |value: &Spanned<DeValue>| to_json(value).as_str().ok_or("expected a glob as a string")?.parse();
        let globs: Result<_, String> = items(patterns).iter().map(glob).collect();
        let globs = globs.map_err(|problem| self.error(patterns.span(), &problem))?;
        Ok(Rule { globs, layer: self.layer(keys, MATCH)? })
    }

    /// Reads all keys except `own_key`, which is `rule` at the top of the file and `match` in a rule.
    fn layer(&self, keys: &DeTable, own_key: &str) -> Result<Layer, String> {
        let mut layer = Layer::default();
        // Each value is applied once here, so that an error has its line even if its rule matches no model.
        let mut trial = Settings::default();
        for (key, value) in in_file_order(keys).into_iter().filter(|(key, _)| key.get_ref() != own_key) {
            let mut add = || {
                let flag = flag_named(key.get_ref(), own_key)?;
                let texts = texts_of_key(flag, &to_json(value))?;
                let uses: Vec<Given> = texts.into_iter().map(|text| self.given(flag, text)).collect();
                trial.apply(&uses)?;
                uses.iter().try_for_each(|given| self.check_path(given))?;
                layer.add(flag, uses)
            };
            add().map_err(|problem| self.error(key.span(), &problem))?;
        }
        Ok(layer)
    }

    fn check_path(&self, Given { flag, value }: &Given) -> Result<(), String> {
        let Some(confinement) = self.confinement.filter(|_| flag.takes_path()) else { return Ok(()) };
        let path = Path::new(value);
        let checked = if flag.long == CACHE { confinement.check_cache(path) } else { confinement.check(path) };
        checked.map_err(|problem| format!("{}: {problem}", flag.long))
    }

    /// Returns one use of a flag. A path is relative to the file's folder.
    fn given(&self, flag: &'static Flag, text: String) -> Given {
        let is_path = flag.takes_path() && !is_standard_stream(text.as_ref());
        let folder = self.path.parent().filter(|_| is_path);
        Given { flag, value: folder.map_or_else(|| text.clone().into(), |folder| folder.join(&text).into()) }
    }
}

fn flag_named(key: &str, own_key: &str) -> Result<&'static Flag, String> {
    let flag = table::find(key).ok_or_else(|| unknown_key(key, &Vec::from_iter(table::flags()), &[own_key]))?;
    match flag.scope {
        Scope::CommandLine => Err(format!("{key} works only on the command line")),
        Scope::Run | Scope::Batch if own_key == MATCH => {
            Err(format!("{key} is for the whole run; put it above the first rule"))
        }
        _ => Ok(flag),
    }
}

fn in_file_order<'a, 'i>(table: &'a DeTable<'i>) -> Vec<(&'a Spanned<DeString<'i>>, &'a Spanned<DeValue<'i>>)> {
    let mut entries = Vec::from_iter(table.iter());
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}

/// Returns the items of an array, or else the value itself.
fn items<'a, 'i>(value: &'a Spanned<DeValue<'i>>) -> &'a [Spanned<DeValue<'i>>] {
    if let DeValue::Array(items) = value.get_ref() { items } else { std::slice::from_ref(value) }
}

/// Converts a value for the library. Numbers stay text, as they are on a command line.
fn to_json(value: &Spanned<DeValue>) -> Json {
    match value.get_ref() {
        DeValue::Boolean(is_on) => Json::Bool(*is_on),
        DeValue::String(text) => text.to_string().into(),
        DeValue::Integer(number) => number.to_string().into(),
        DeValue::Float(number) => number.to_string().into(),
        DeValue::Datetime(_) => Json::Null,
        DeValue::Array(items) => items.iter().map(to_json).collect(),
        DeValue::Table(table) => {
            in_file_order(table).into_iter().map(|(key, value)| (key.get_ref().to_string(), to_json(value))).collect()
        }
    }
}
