//! Settings for meshes that are chosen by name.

use foldhash::HashMap;
use gltfpack_document::{Document, Hierarchy, Mesh, Meta};

use crate::analysis;
use crate::options::MeshSetting;
use crate::{MeshRule, Options, Report};

/// What the rules come to for one mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MeshOverride {
    /// It is not simplified, in any level.
    pub(crate) is_exempt: bool,
    pub(crate) ratio: Option<f32>,
    pub(crate) error: Option<f32>,
    pub(crate) position_bits: Option<u32>,
}

/// By the tag of a mesh.
pub(crate) struct MeshOverrides(Vec<MeshOverride>);

impl MeshOverrides {
    /// Tags the meshes that rules apply to. Nodes that want different things of one mesh get a copy each,
    /// unless an unknown extension may link to that mesh. The rules of all its nodes then apply to it.
    pub(crate) fn settle(document: &mut Document, options: &Options, report: &mut Report) -> Self {
        let rules = &options.mesh.rules;
        let mut overrides = Self(Vec::new());
        if rules.is_empty() {
            return overrides;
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
            analysis::existing_levels(document).into_iter().map(|(owner, level)| (level, owner)).collect();
        let of_nodes = hierarchy.inherit(is_used.clone(), |id, above| {
            matches(&document.nodes[id].meta, owners.get(&id).map_or(above, |owner| &by_name[owner.index()]))
        });
        for (mesh, users) in document.meshes.ids().zip(analysis::mesh_users(document)) {
            let mut tag = |document: &Document, outer: &[bool]| {
                let matched = matches(&document.meshes[mesh].meta, outer);
                is_used.iter_mut().zip(&matched).for_each(|(is_used, matched)| *is_used |= matched);
                overrides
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
        overrides.warn_of_idle_settings(options, report);
        overrides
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

    fn tag<'a>(&mut self, changes: impl Iterator<Item = &'a MeshSetting>) -> Option<u32> {
        let ruling = changes.fold(MeshOverride::default(), |ruling, change| match *change {
            MeshSetting::Keep => MeshOverride { is_exempt: true, ..ruling },
            MeshSetting::Ratio(ratio) => MeshOverride { is_exempt: false, ratio: Some(ratio), ..ruling },
            MeshSetting::Error(error) => MeshOverride { error: Some(error), ..ruling },
            MeshSetting::Bits(bits) => MeshOverride { position_bits: Some(bits), ..ruling },
        });
        (ruling != MeshOverride::default()).then(|| {
            let known = self.0.iter().position(|other| *other == ruling).unwrap_or(self.0.len());
            self.0.resize(self.0.len().max(known + 1), ruling);
            known as u32
        })
    }

    pub(crate) fn of(&self, mesh: &Mesh) -> MeshOverride {
        mesh.tag.map_or_else(MeshOverride::default, |tag| self.0[tag as usize])
    }

    /// For cluster LOD, which is built when the overrides are gone.
    pub(crate) fn mark_exempt(&self, document: &mut Document) {
        document.meshes.iter_mut().for_each(|mesh| mesh.keeps_detail = self.of(mesh).is_exempt);
    }

    pub(crate) fn any_has_ratio(&self) -> bool {
        self.0.iter().any(|ruling| ruling.ratio.is_some())
    }
}
