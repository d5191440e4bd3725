//! Dropping names and extras.

use std::collections::BTreeSet;

use foldhash::HashSet;
use gltfpack_document::{Document, Kind, Meta, Owner, Pin};
use serde_json::Value;

use crate::{Keep, Pattern, Report};

/// Extras that loaders act on.
const MEANINGFUL_EXTRAS: [&str; 2] = ["targetNames", "MSFT_screencoverage"];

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
    let (mut names, mut extras, mut families) = (0, 0, BTreeSet::new());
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
        let dropped = meta.name.take_if(|name| !(is_own && keeps_name(owner, name, keep) || keep.scene));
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

/// Returns whether anything was lost.
fn drop_extras(meta: &mut Meta) -> bool {
    let Some(Value::Object(members)) = meta.extras.as_deref_mut() else { return meta.extras.take().is_some() };
    let before = members.len();
    members.retain(|key, _| MEANINGFUL_EXTRAS.contains(&key.as_str()));
    let after = members.len();
    meta.extras.take_if(|_| after == 0);
    after < before
}
