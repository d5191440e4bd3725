//! Makes one model of several.

use gltfpack_document::extensions;
use gltfpack_document::{Asset, Document, Hierarchy, Id, Meta, Node, PerObject, Pin, Result, Scene};
use serde_json::{Map, Value};

use super::{Part, dropping_released, roots};
use crate::passes::{pins, scene};
use crate::support::UniqueNames;
use crate::{Keep, Merge, Options, Report};

/// Merges models as [`Edits::merge`](crate::options::Edits::merge) says. Equal objects are stored once.
///
/// Each part's default scene is the one that is merged. Its other scenes stay scenes of their own.
///
/// # Errors
/// If an extension of a part cannot be combined with the others. The error names that part.
pub fn merge(parts: Vec<Part>, options: &Options, report: &mut Report) -> Result<Document> {
    let mode = options.edits.merge.unwrap_or_default();
    let mut merged = Document::default();
    let mut part_names = UniqueNames::default();
    let mut animation_names = UniqueNames::default();
    let mut assets = Vec::new();
    let mut default_scenes = Vec::new();
    for mut part in parts {
        let name = part_names.claim(&part.stem());
        let document = &mut part.document;
        if options.drop_unknown {
            pins::drop_unknown_extensions(document, report);
        }
        for taken in document.animations.iter_mut().filter_map(|animation| animation.meta.name.as_mut()) {
            *taken = animation_names.claim_or(taken, &format!("{taken} ({name})"));
        }
        let scene = label(document, &name, mode);
        default_scenes.push(Id::new(merged.scenes.len() + scene.index()));
        assets.push((name, std::mem::take(&mut document.asset)));
        merged.append(part.document).map_err(|error| error.in_file(&part.name))?;
    }
    merged.asset = merge_assets(assets);
    merged.scene = default_scenes.first().copied();
    if mode == Merge::Nodes {
        join_scenes(&mut merged, &default_scenes, report);
    }
    for name in merged.drop_false_declarations() {
        report
            .warnings
            .add("declaration-dropped", format_args!("the merged model has several roots, so {name} was dropped"));
    }
    dropping_released(&mut merged, options, report, |document, _| {
        deduplicate(document, &options.keep);
        Ok(())
    })?;
    Ok(merged)
}

/// Gives a part a node or a scene with its name, and returns its default scene.
///
/// What describes the part as a whole moves to that object, since the merged model has only one root.
fn label(document: &mut Document, name: &str, mode: Merge) -> Id<Scene> {
    let has_list = |name: &str| extensions::find(name).is_some_and(|row| row.has_root_list());
    let mut meta = Meta { name: Some(name.to_owned()), extras: document.meta.extras.take(), ..Meta::default() };
    document.asset.meta.extensions.retain(|name, json| {
        meta.extensions.extend(has_list(name).then(|| (name.clone(), json.clone())));
        !has_list(name)
    });
    if document.scenes.is_empty() {
        let hierarchy = Hierarchy::new(&document.nodes);
        let nodes = document.nodes.ids().filter(|&id| hierarchy.parent(id).is_none()).collect();
        document.scenes.add(Scene { nodes, ..Scene::default() });
    }
    let default = document.scene.unwrap_or(Id::new(0));
    for (id, scene) in document.scenes.entries_mut().filter(|(id, _)| *id != default) {
        let own = scene.meta.name.take().unwrap_or_else(|| id.index().to_string());
        scene.meta.name = Some(format!("{name}: {own}"));
    }
    match mode {
        Merge::Nodes => {
            meta.pins = Pin::IDENTITY | Pin::NAME;
            roots::add_parents(document, &Node { meta, ..Node::default() });
        }
        Merge::Scenes => {
            let own = &mut document.scenes[default].meta;
            own.name = meta.name;
            own.extras = own.extras.take().or(meta.extras);
            own.extensions.extend(std::mem::take(&mut *meta.extensions));
        }
    }
    default
}

/// Joins the default scenes of all parts into the first of them.
fn join_scenes(document: &mut Document, scenes: &[Id<Scene>], report: &mut Report) {
    let mut joined = Scene::default();
    let mut keep = PerObject::new(document, |_| true);
    for &id in scenes {
        let Scene { nodes, mut meta } = std::mem::take(&mut document.scenes[id]);
        for &root in &nodes {
            let extras = &mut document.nodes[root].meta.extras;
            *extras = extras.take().or_else(|| meta.extras.clone());
        }
        for (name, json) in std::mem::take(&mut *meta.extensions) {
            if *joined.meta.extensions.entry(&name).or_insert_with(|| json.clone()) != json {
                let advice = "--merge scenes keeps them all";
                report
                    .warnings
                    .add("scene-extension", format_args!("the merged scene has only the first {name}; {advice}"));
            }
        }
        joined.nodes.extend(nodes);
        keep[id] = document.scene == Some(id);
    }
    if let Some(first) = document.scene {
        document.scenes[first] = joined;
    }
    scene::delete_unlinked(document, keep);
}

/// Keeps every copyright. Asset stores put the author and the licence in the extras, which go under each part's name.
fn merge_assets(assets: Vec<(String, Asset)>) -> Asset {
    let mut merged = Asset::default();
    let mut copyrights = Vec::new();
    let mut extras = Map::new();
    for (name, Asset { copyright, mut meta, .. }) in assets {
        copyrights.extend(copyright.filter(|text| !copyrights.contains(text)));
        extras.extend(meta.extras.map(|json| (name, *json)));
        merged.meta.extensions.extend(std::mem::take(&mut *meta.extensions));
    }
    merged.copyright = (!copyrights.is_empty()).then(|| copyrights.join("; "));
    merged.meta.extras = (!extras.is_empty()).then(|| Box::new(Value::Object(extras)));
    merged
}

/// Merges objects that are equal even in their names. Later passes would keep those apart if names are kept.
fn deduplicate(document: &mut Document, keep: &Keep) {
    let mut own_pins = Vec::new();
    document.visit_metas(|_, meta| own_pins.push(meta.pins));
    pins::pin(document, &Keep { scene: keep.scene, ..Keep::default() }, &mut Report::default());
    scene::merge_equal_materials(document);
    scene::merge_equal_meshes(document);
    let mut own_pins = own_pins.into_iter();
    document.visit_metas(|_, meta| meta.pins = own_pins.next().unwrap_or_default());
}
