//! Dropping names and extras.

use std::collections::BTreeSet;

use foldhash::HashSet;
use gltfpack_document::{Attributes, Document, Kind, Mesh, Meta, Node, Owner, Pin};
use serde_json::{Value, json};

use crate::analysis;
use crate::{Keep, Pattern, Report};

const TARGET_NAMES: &str = "targetNames";
/// Extras that loaders act on.
const MEANINGFUL_EXTRAS: [&str; 2] = [TARGET_NAMES, "MSFT_screencoverage"];

/// The kinds of object whose names one option keeps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Family {
    Nodes,
    Materials,
}

impl Family {
    /// Scenes and animations are chosen by name, so theirs always stay.
    fn of(owner: Owner) -> Option<Self> {
        match owner.handle()?.kind {
            Kind::Scene | Kind::Animation => None,
            Kind::Material | Kind::Texture | Kind::Sampler | Kind::Image => Some(Self::Materials),
            _ => Some(Self::Nodes),
        }
    }

    fn flag(self) -> &'static str {
        match self {
            Self::Nodes => "-kn",
            Self::Materials => "-km",
        }
    }
}

pub(crate) fn keeps_name(owner: Owner, name: &str, keep: &Keep) -> bool {
    let by_kind = match Family::of(owner) {
        Some(Family::Nodes) => keep.named_nodes,
        Some(Family::Materials) => keep.named_materials,
        None => true,
    };
    !name.is_empty() && (by_kind || keep.scene || keep.names.iter().any(|pattern| pattern.matches(name)))
}

pub(crate) fn drop_unwanted(document: &mut Document, keep: &Keep, report: &mut Report) {
    if !keep.scene {
        document.meshes.iter_mut().for_each(keep_target_names);
    }
    // Engines match skeletons, and bind the clips of other files, by the names of joints.
    let is_joint = analysis::joints(document);
    let is_joint =
        |owner: Owner| owner.handle().and_then(|own| own.of::<Node>()).is_some_and(|id| is_joint[id.index()]);
    let mut names = 0;
    let mut extras = 0;
    let mut families = BTreeSet::new();
    // Asset stores put the author and the licence there.
    let credits = document.asset.meta.extras.take();
    let mut pinned = HashSet::default();
    let mut previous = None;
    let mut unmatched: Vec<&Pattern> = keep.names.iter().collect();
    document.visit_metas(|owner, meta| {
        let is_own = previous.replace(owner) != Some(owner);
        meta.name.iter().for_each(|name| unmatched.retain(|pattern| !pattern.matches(name)));
        if is_own && meta.pinned(Pin::LABELS) {
            pinned.insert(owner);
        }
        if pinned.contains(&owner) {
            return;
        }
        // The other names under an owner are those of accessors and views, which the writer makes anew.
        let is_pinned = keep.scene || meta.pinned(Pin::NAME);
        let is_wanted = |name: &str| is_own && (keeps_name(owner, name, keep) || is_joint(owner) && !name.is_empty());
        let dropped = meta.name.take_if(|name| !is_pinned && !is_wanted(name));
        if let Some(family) = Family::of(owner).filter(|_| is_own && dropped.is_some_and(|name| !name.is_empty())) {
            names += 1;
            families.insert(family);
        }
        extras += usize::from(!keep.extras && drop_extras(meta));
    });
    document.retain_nested_extras(|owner| {
        keep.extras || pinned.contains(&owner) || {
            extras += 1;
            false
        }
    });
    document.asset.meta.extras = credits;

    for pattern in unmatched {
        report.warnings.add("no-such-name", format_args!("nothing is called {pattern}, so --keep does not apply"));
    }
    if names > 0 {
        let flags = families.into_iter().map(Family::flag).collect::<Vec<_>>().join(" ");
        report.notes.add(
            "names-dropped",
            format_args!("dropped the names of {names} objects; {flags} or --keep GLOB keeps them"),
        );
    }
    if extras > 0 {
        report.notes.add("extras-dropped", format_args!("dropped the extras of {extras} objects; -ke keeps them"));
    }
}

/// Some exporters name a morph target only by its accessors. Those names stay, and the mesh also gets them as
/// `targetNames`, which every loader reads and which outlive the sharing of equal accessors.
fn keep_target_names(mesh: &mut Mesh) {
    let has_names = |meta: &Meta| meta.extras.as_ref().is_some_and(|extras| extras.get(TARGET_NAMES).is_some());
    if has_names(&mesh.meta) || mesh.primitives.iter().any(|primitive| has_names(&primitive.meta)) {
        return;
    }
    let mut names: Vec<Option<String>> = Vec::new();
    for primitive in &mut mesh.primitives {
        names.resize(primitive.geometry.targets.len(), None);
        for (name, target) in names.iter_mut().zip(&mut primitive.geometry.targets) {
            let own = pin_target_name(target);
            *name = name.take().or(own);
        }
    }
    // Loaders look targets up by these names, so each target needs one of its own.
    let distinct: HashSet<&String> = names.iter().flatten().collect();
    if !names.is_empty()
        && distinct.len() == names.len()
        && let Value::Object(extras) = &mut **mesh.meta.extras.get_or_insert_with(|| Box::new(json!({})))
    {
        extras.insert(TARGET_NAMES.to_owned(), json!(names));
    }
}

/// Pins and returns the name of the first accessor of a target that has one. Positions come first.
fn pin_target_name(target: &mut Attributes) -> Option<String> {
    let mut accessors = target.values_mut().filter_map(|stream| stream.meta_mut());
    let named = accessors.find(|meta| meta.name.as_ref().is_some_and(|name| !name.is_empty()))?;
    named.pins |= Pin::NAME;
    named.name.clone()
}

/// Returns whether anything was lost.
fn drop_extras(meta: &mut Meta) -> bool {
    let Some(Value::Object(members)) = meta.extras.as_deref_mut() else { return meta.extras.take().is_some() };
    let before = members.len();
    members.retain(|key, _| MEANINGFUL_EXTRAS.contains(&key.as_str()));
    let after = members.len();
    meta.extras.take_if(|_| after == 0);
    after < before
}
