//! Resolves the mesh rules, which select meshes by name, into overrides for each mesh.

use foldhash::HashMap;
use gltfpack_document::{Document, Hierarchy, Mesh, Meta};

use super::{GeometryTuning, MeshTuning};
use crate::analysis;
use crate::options::MeshSetting;
use crate::{MeshRule, Options, Report};

/// The combined effect of all rules that match one mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MeshOverride {
    /// The mesh is not simplified at any level of detail.
    pub(crate) is_exempt: bool,
    /// The target ratio of triangles that simplification keeps.
    pub(crate) ratio: Option<f32>,
    /// The largest error that simplification may introduce.
    pub(crate) error: Option<f32>,
    /// The number of bits for quantized positions.
    pub(crate) position_bits: Option<u32>,
    /// A search has chosen this where the rules leave a choice.
    pub(crate) tuning: MeshTuning,
}

/// The settings that differ between the meshes of a document.
#[derive(Default)]
pub(crate) struct MeshOverrides {
    /// These are indexed by [`Mesh::tag`].
    distinct: Vec<MeshOverride>,
    /// See [`GeometryTuning::position_scale`].
    pub(crate) position_scale: Option<f32>,
    /// See [`GeometryTuning::ignores_small_parts`].
    pub(crate) ignores_small_parts: bool,
}

impl MeshOverrides {
    /// Tags each mesh that a rule matches with the index of its override.
    ///
    /// A mesh whose nodes match different rules is copied for each override. If an unknown extension may link to the
    /// mesh it is not copied, and the rules of all its nodes apply to it.
    pub(crate) fn settle(document: &mut Document, options: &Options, report: &mut Report) -> Self {
        let rules = &options.mesh.rules;
        let mut overrides = Self::default();
        if rules.is_empty() {
            return overrides;
        }
        let matches = |meta: &Meta, inherited: &[bool]| -> Vec<bool> {
            let is_named = |rule: &MeshRule| meta.name.as_ref().is_some_and(|name| rule.pattern.matches(name));
            rules.iter().zip(inherited).map(|(rule, &inherited)| inherited || is_named(rule)).collect()
        };
        let mut is_used = vec![false; rules.len()];
        let hierarchy = Hierarchy::new(&document.nodes);
        let by_name =
            hierarchy.inherit(is_used.clone(), |id, from_parent| matches(&document.nodes[id].meta, from_parent));
        // An `MSFT_lod` node is not a child of the node that it replaces, but it inherits that node's rules.
        let owners: HashMap<_, _> =
            analysis::existing_levels(document).into_iter().map(|(owner, level)| (level, owner)).collect();
        let of_nodes = hierarchy.inherit(is_used.clone(), |id, from_parent| {
            matches(&document.nodes[id].meta, owners.get(&id).map_or(from_parent, |owner| &by_name[owner.index()]))
        });
        for (mesh, users) in document.meshes.ids().zip(analysis::mesh_users(document)) {
            let mut tag = |document: &Document, inherited: &[bool]| {
                let matched = matches(&document.meshes[mesh].meta, inherited);
                is_used.iter_mut().zip(&matched).for_each(|(is_used, matched)| *is_used |= matched);
                overrides
                    .tag(rules.iter().zip(matched).filter(|(_, matched)| *matched).flat_map(|(rule, _)| &rule.changes))
            };
            let deciding_nodes = &users[..if document.stable_indices { users.len() } else { users.len().min(1) }];
            let is_any = |rule: usize| deciding_nodes.iter().any(|node| of_nodes[node.index()][rule]);
            let first_tag = tag(document, &Vec::from_iter((0..rules.len()).map(is_any)));
            document.meshes[mesh].tag = first_tag;
            let mut copies = HashMap::from_iter([(first_tag, mesh)]);
            for &node in &users[deciding_nodes.len()..] {
                let tag = tag(document, &of_nodes[node.index()]);
                let copy = || document.meshes.add(Mesh { tag, ..document.meshes[mesh].clone() });
                document.nodes[node].mesh = Some(*copies.entry(tag).or_insert_with(copy));
            }
        }
        for (MeshRule { pattern, .. }, _) in rules.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
            let text = format_args!("no mesh or node above a mesh is called {pattern}, so --mesh-rule does not apply");
            report.warnings.add("no-such-name", text);
        }
        overrides.warn_of_ineffective_settings(options, report);
        overrides
    }

    fn warn_of_ineffective_settings(&self, options: &Options, report: &mut Report) {
        let simplifies_all = options.simplify.target.is_some() || !options.simplify.levels.is_empty();
        for entry in &self.distinct {
            if entry.error.is_some() && entry.ratio.is_none() && !simplifies_all {
                report.warnings.add("rule-error-idle", "a rule's error has no effect on a mesh that is not simplified");
            }
            if entry.position_bits.is_some() && !options.quantization.enabled {
                report.warnings.add("rule-bits-idle", "a rule's bits have no effect without quantization");
            }
        }
    }

    /// Combines `changes` into one override and returns its tag, or `None` if they override nothing.
    fn tag<'a>(&mut self, changes: impl Iterator<Item = &'a MeshSetting>) -> Option<u32> {
        let combined = changes.fold(MeshOverride::default(), |combined, change| match *change {
            MeshSetting::Keep => MeshOverride { is_exempt: true, ..combined },
            MeshSetting::Ratio(ratio) => MeshOverride { is_exempt: false, ratio: Some(ratio), ..combined },
            MeshSetting::Error(error) => MeshOverride { error: Some(error), ..combined },
            MeshSetting::Bits(bits) => MeshOverride { position_bits: Some(bits), ..combined },
        });
        self.intern(combined)
    }

    fn intern(&mut self, entry: MeshOverride) -> Option<u32> {
        (entry != MeshOverride::default()).then(|| {
            let index = self.distinct.iter().position(|other| *other == entry).unwrap_or(self.distinct.len());
            self.distinct.resize(self.distinct.len().max(index + 1), entry);
            index as u32
        })
    }

    /// Returns these overrides together with the choices of a search, and tags the meshes for them.
    pub(crate) fn with_tuning(&self, document: &mut Document, tuning: &GeometryTuning) -> Self {
        let GeometryTuning { position_scale, ignores_small_parts, .. } = *tuning;
        let mut tuned = Self { distinct: Vec::new(), position_scale, ignores_small_parts };
        for (index, mesh) in document.meshes.iter_mut().enumerate() {
            let rule = self.of(mesh);
            let mut tuning = tuning.meshes.get(index).copied().unwrap_or_default();
            tuning.error.take_if(|_| rule.is_exempt || rule.ratio.is_some());
            mesh.tag = tuned.intern(MeshOverride { tuning, ..rule });
        }
        tuned
    }

    /// Returns the override for a mesh, which is the default one if no rule matches it.
    pub(crate) fn of(&self, mesh: &Mesh) -> MeshOverride {
        mesh.tag.map_or_else(MeshOverride::default, |tag| self.distinct[tag as usize])
    }

    /// Marks the exempt meshes in the document for cluster LOD, which is built after the overrides have been dropped.
    pub(crate) fn mark_exempt(&self, document: &mut Document) {
        document.meshes.iter_mut().for_each(|mesh| mesh.keeps_detail = self.of(mesh).is_exempt);
    }

    /// Returns whether any override simplifies its meshes.
    pub(crate) fn any_simplifies(&self) -> bool {
        self.distinct.iter().any(MeshOverride::simplifies)
    }
}

impl MeshOverride {
    /// Returns whether the mesh is simplified even if the options set no target.
    pub(crate) fn simplifies(&self) -> bool {
        self.ratio.is_some() || self.tuning.error.is_some()
    }
}
