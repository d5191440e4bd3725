//! Drops the names and extras that the options do not keep.

use std::collections::BTreeSet;

use foldhash::HashSet;
use gltfpack_document::{Attributes, Document, Kind, Mesh, Meta, Node, Owner, Pin};
use serde_json::{Value, json};

use crate::analysis;
use crate::{Keep, Pattern, Report};

const TARGET_NAMES: &str = "targetNames";
/// Loaders act on these keys of `extras`, so they are always kept.
const LOADER_EXTRAS: [&str; 2] = [TARGET_NAMES, "MSFT_screencoverage"];

/// A category of objects whose names one option keeps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NameCategory {
    Nodes,
    Materials,
}

impl NameCategory {
    /// Returns the category of an object. Scenes and animations have none: they are selected by name, so their names
    /// are always kept.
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

/// Returns whether the options keep `name` on this object.
pub(crate) fn keeps_name(owner: Owner, name: &str, keep: &Keep) -> bool {
    let by_kind = match NameCategory::of(owner) {
        Some(NameCategory::Nodes) => keep.named_nodes,
        Some(NameCategory::Materials) => keep.named_materials,
        None => true,
    };
    !name.is_empty() && (by_kind || keep.scene || keep.names.iter().any(|pattern| pattern.matches(name)))
}

/// Drops the names and extras that neither an option nor a pin keeps, and reports how many objects lost them.
pub(crate) fn drop_unwanted(document: &mut Document, keep: &Keep, report: &mut Report) {
    if !keep.scene {
        document.meshes.iter_mut().for_each(keep_target_names);
    }
    // Engines match skeletons, and bind animations from other files, by joint names.
    let is_joint = analysis::joints(document);
    let is_joint =
        |owner: Owner| owner.handle().and_then(|handle| handle.of::<Node>()).is_some_and(|id| is_joint[id.index()]);
    let mut names = 0;
    let mut extras = 0;
    let mut categories = BTreeSet::new();
    // Asset stores put the author and the licence in the asset's extras, so those are kept.
    let asset_extras = document.asset.meta.extras.take();
    let mut pinned = HashSet::default();
    let mut previous = None;
    let mut unmatched: Vec<&Pattern> = keep.names.iter().collect();
    document.visit_metas(|owner, meta| {
        let is_top_level = previous.replace(owner) != Some(owner);
        meta.name.iter().for_each(|name| unmatched.retain(|pattern| !pattern.matches(name)));
        if is_top_level && meta.pinned(Pin::NAME_AND_EXTRAS) {
            pinned.insert(owner);
        }
        if pinned.contains(&owner) {
            return;
        }
        // The nested names are those of accessors and buffer views, which the writer recreates.
        let is_pinned = keep.scene || meta.pinned(Pin::NAME);
        let is_wanted =
            |name: &str| is_top_level && (keeps_name(owner, name, keep) || is_joint(owner) && !name.is_empty());
        let dropped = meta.name.take_if(|name| !is_pinned && !is_wanted(name));
        if let Some(category) =
            NameCategory::of(owner).filter(|_| is_top_level && dropped.is_some_and(|name| !name.is_empty()))
        {
            names += 1;
            categories.insert(category);
        }
        extras += usize::from(!keep.extras && drop_extras(meta));
    });
    document.retain_nested_extras(|owner| {
        keep.extras || pinned.contains(&owner) || {
            extras += 1;
            false
        }
    });
    document.asset.meta.extras = asset_extras;

    for pattern in unmatched {
        report.warnings.add("no-such-name", format_args!("nothing is called {pattern}, so --keep does not apply"));
    }
    if names > 0 {
        let flags = categories.into_iter().map(NameCategory::flag).collect::<Vec<_>>().join(" ");
        report.notes.add(
            "names-dropped",
            format_args!("dropped the names of {names} objects; {flags} or --keep GLOB keeps them"),
        );
    }
    if extras > 0 {
        report.notes.add("extras-dropped", format_args!("dropped the extras of {extras} objects; -ke keeps them"));
    }
}

/// Keeps the morph target names that some exporters store only on accessors. The mesh also gets them as `targetNames`,
/// which every loader reads and which survive the deduplication of accessors.
fn keep_target_names(mesh: &mut Mesh) {
    let has_names = |meta: &Meta| meta.extras.as_ref().is_some_and(|extras| extras.get(TARGET_NAMES).is_some());
    if has_names(&mesh.meta) || mesh.primitives.iter().any(|primitive| has_names(&primitive.meta)) {
        return;
    }
    let mut names: Vec<Option<String>> = Vec::new();
    for primitive in &mut mesh.primitives {
        names.resize(primitive.geometry.targets.len(), None);
        for (name, target) in names.iter_mut().zip(&mut primitive.geometry.targets) {
            let accessor_name = pin_target_name(target);
            *name = name.take().or(accessor_name);
        }
    }
    // Loaders look morph targets up by these names, so each must be unique.
    let distinct: HashSet<&String> = names.iter().flatten().collect();
    if !names.is_empty()
        && distinct.len() == names.len()
        && let Value::Object(extras) = &mut **mesh.meta.extras.get_or_insert_with(|| Box::new(json!({})))
    {
        extras.insert(TARGET_NAMES.to_owned(), json!(names));
    }
}

/// Pins and returns the name of a morph target's first named accessor. `POSITION` is checked first.
fn pin_target_name(target: &mut Attributes) -> Option<String> {
    let mut accessors = target.values_mut().filter_map(|stream| stream.meta_mut());
    let named = accessors.find(|meta| meta.name.as_ref().is_some_and(|name| !name.is_empty()))?;
    named.pins |= Pin::NAME;
    named.name.clone()
}

/// Drops all extras except [`LOADER_EXTRAS`], and returns whether anything was dropped.
fn drop_extras(meta: &mut Meta) -> bool {
    let Some(Value::Object(members)) = meta.extras.as_deref_mut() else { return meta.extras.take().is_some() };
    let before = members.len();
    members.retain(|key, _| LOADER_EXTRAS.contains(&key.as_str()));
    let after = members.len();
    meta.extras.take_if(|_| after == 0);
    after < before
}
