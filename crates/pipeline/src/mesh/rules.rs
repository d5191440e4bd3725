//! Settings for meshes that are chosen by name.

use std::str::FromStr;

use foldhash::HashMap;
use gltfpack_document::{Document, Error, Hierarchy, Mesh, Meta};

use crate::rule::{self, Setting};
use crate::{Options, Pattern, Report, scene};

/// Settings for the meshes that have a matching name, or that a node with one draws or has below it.
///
/// It is parsed from `GLOB=SETTINGS`, such as `face=keep` or `tree*=ratio=0.1,error=0.05,bits=10`.
#[derive(Clone, Debug)]
pub struct MeshRule {
    pattern: Pattern,
    changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Keep,
    Ratio(f32),
    Error(f32),
    Bits(u32),
}

impl MeshRule {
    /// Whether it simplifies what it matches, even if nothing else is simplified.
    pub fn has_ratio(&self) -> bool {
        self.changes.iter().any(|change| matches!(change, Change::Ratio(_)))
    }

    /// The limit on the error that it sets.
    pub(crate) fn error(&self) -> Option<f32> {
        self.changes.iter().rev().find_map(|change| if let Change::Error(error) = change { Some(*error) } else { None })
    }

    /// The bits that it gives to positions.
    pub(crate) fn position_bits(&self) -> Option<u32> {
        self.changes.iter().rev().find_map(|change| if let Change::Bits(bits) = change { Some(*bits) } else { None })
    }
}

impl FromStr for MeshRule {
    type Err = Error;

    fn from_str(rule: &str) -> Result<Self, Error> {
        let change = |setting: Setting| match (setting.key, setting.value) {
            ("keep", "") => Ok(Change::Keep),
            ("ratio", _) => setting.number(0.0, 1.0).map(Change::Ratio),
            ("error", _) => setting.number(0.0, 1.0).map(Change::Error),
            ("bits", _) => match setting.value.parse() {
                Ok(bits @ 1..=16) => Ok(Change::Bits(bits)),
                _ => Err(Error::input("bits takes a whole number from 1 to 16, as in bits=12")),
            },
            _ => Err(Error::input(format_args!("{:?} is none of keep, ratio=R, error=E, bits=N", setting.text))),
        };
        rule::parse(rule, change).map(|(pattern, changes)| Self { pattern, changes })
    }
}

/// What the rules come to for one mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Ruling {
    /// It is not simplified, in any level.
    pub(crate) is_exempt: bool,
    pub(crate) ratio: Option<f32>,
    pub(crate) error: Option<f32>,
    pub(crate) position_bits: Option<u32>,
}

/// By the tag of a mesh.
pub(crate) struct Rulings(Vec<Ruling>);

impl Rulings {
    /// Tags the meshes that rules apply to. Nodes that want different things of one mesh get a copy each,
    /// unless an unknown extension may link to that mesh. The rules of all its nodes then apply to it.
    pub(crate) fn settle(document: &mut Document, options: &Options, report: &mut Report) -> Self {
        let rules = &options.mesh.rules;
        let mut rulings = Self(Vec::new());
        if rules.is_empty() {
            return rulings;
        }
        let matches = |meta: &Meta, outer: &[bool]| -> Vec<bool> {
            let is_named = |rule: &MeshRule| meta.name.as_ref().is_some_and(|name| rule.pattern.matches(name));
            rules.iter().zip(outer).map(|(rule, &outer)| outer || is_named(rule)).collect()
        };
        let mut is_used = vec![false; rules.len()];
        let hierarchy = Hierarchy::new(&document.nodes);
        let by_name = hierarchy.inherit(is_used.clone(), |id, above| matches(&document.nodes[id].meta, above));
        // A level of detail is no child of the node that it stands in for, but follows its rules.
        let owners: HashMap<_, _> =
            scene::existing_levels(document).into_iter().map(|(owner, level)| (level, owner)).collect();
        let of_nodes = hierarchy.inherit(is_used.clone(), |id, above| {
            matches(&document.nodes[id].meta, owners.get(&id).map_or(above, |owner| &by_name[owner.index()]))
        });
        for (mesh, users) in document.meshes.ids().zip(scene::mesh_users(document)) {
            let mut tag = |document: &Document, outer: &[bool]| {
                let matched = matches(&document.meshes[mesh].meta, outer);
                is_used.iter_mut().zip(&matched).for_each(|(is_used, matched)| *is_used |= matched);
                rulings
                    .tag(rules.iter().zip(matched).filter(|(_, matched)| *matched).flat_map(|(rule, _)| &rule.changes))
            };
            let deciding = &users[..if document.stable_indices { users.len() } else { users.len().min(1) }];
            let is_any = |rule: usize| deciding.iter().any(|node| of_nodes[node.index()][rule]);
            let own = tag(document, &Vec::from_iter((0..rules.len()).map(is_any)));
            document.meshes[mesh].tag = own;
            let mut copies = HashMap::from_iter([(own, mesh)]);
            for &node in &users[deciding.len()..] {
                let tag = tag(document, &of_nodes[node.index()]);
                let copy = || document.meshes.add(Mesh { tag, ..document.meshes[mesh].clone() });
                document.nodes[node].mesh = Some(*copies.entry(tag).or_insert_with(copy));
            }
        }
        for (MeshRule { pattern, .. }, _) in rules.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
            let text =
                format_args!("no mesh, and no node over one, is called {pattern}, so --mesh-rule does not apply");
            report.warnings.add("no-such-name", text);
        }
        rulings.warn_of_idle_settings(options, report);
        rulings
    }

    fn warn_of_idle_settings(&self, options: &Options, report: &mut Report) {
        let simplifies_all = options.simplify.target.is_some() || !options.simplify.levels.is_empty();
        for ruling in &self.0 {
            if ruling.error.is_some() && ruling.ratio.is_none() && !simplifies_all {
                report.warnings.add("rule-error-idle", "a rule's error has no effect on a mesh that is not simplified");
            }
            if ruling.position_bits.is_some() && !options.quantization.enabled {
                report.warnings.add("rule-bits-idle", "a rule's bits have no effect without quantization");
            }
        }
    }

    fn tag<'a>(&mut self, changes: impl Iterator<Item = &'a Change>) -> Option<u32> {
        let ruling = changes.fold(Ruling::default(), |ruling, change| match *change {
            Change::Keep => Ruling { is_exempt: true, ..ruling },
            Change::Ratio(ratio) => Ruling { is_exempt: false, ratio: Some(ratio), ..ruling },
            Change::Error(error) => Ruling { error: Some(error), ..ruling },
            Change::Bits(bits) => Ruling { position_bits: Some(bits), ..ruling },
        });
        (ruling != Ruling::default()).then(|| {
            let known = self.0.iter().position(|other| *other == ruling).unwrap_or(self.0.len());
            self.0.resize(self.0.len().max(known + 1), ruling);
            known as u32
        })
    }

    pub(crate) fn of(&self, mesh: &Mesh) -> Ruling {
        mesh.tag.map_or_else(Ruling::default, |tag| self.0[tag as usize])
    }

    /// For cluster LOD, which is built when the rulings are gone.
    pub(crate) fn mark_exempt(&self, document: &mut Document) {
        document.meshes.iter_mut().for_each(|mesh| mesh.keeps_detail = self.of(mesh).is_exempt);
    }

    pub(crate) fn any_has_ratio(&self) -> bool {
        self.0.iter().any(|ruling| ruling.ratio.is_some())
    }
}
