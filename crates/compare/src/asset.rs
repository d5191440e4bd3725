//! Checks what no pose shows: lost objects and values, declarations, and the files that a model names.

use gltfpack_document::{Document, Resolver, Source};
use percent_encoding::percent_decode_str;

use crate::bindings;
use crate::comparison::{Comparison, describe_list};
use crate::extension_values::{self, ExtensionValues};
use crate::inventory::shown_meshes;
use crate::lost::Lost;
use crate::raw_json::RawJson;
use crate::requirements::{self, SINGLE_ROOT};

/// A document together with the files that it was read from.
#[derive(Clone, Copy)]
pub struct Asset<'a> {
    /// The document that was read from `file`.
    pub document: &'a Document,
    /// The main file of the model, such as a `.gltf`, a GLB or an OBJ.
    pub file: &'a Source,
    /// The resolver that opens the files which the model names.
    pub resolver: &'a dyn Resolver,
}

/// Fills in the losses and the defects of a comparison.
pub(crate) fn add_losses(Comparison { lost, defects, diagonal, .. }: &mut Comparison, assets: [Asset; 2]) {
    let documents @ [before, after] = assets.map(|asset| asset.document);
    let [old, new] = documents.map(ExtensionValues::of);
    let raw_jsons = assets.map(|asset| RawJson::read(asset.file));
    *lost = Lost { values: extension_values::changed(documents, [&old, &new]), ..Lost::between(before, after) };
    defects.extend(bindings::defects(documents, raw_jsons.each_ref().map(Option::as_ref)));
    defects.extend(requirements::defects(documents, *diagonal));

    let opens = |asset: &Asset, uri: &str| asset.resolver.open(&percent_decode_str(uri).decode_utf8_lossy()).is_ok();
    let is_dangling = |uri: &str| !opens(&assets[1], uri) && (!old.uris.contains_key(uri) || opens(&assets[0], uri));
    let dangling = new.uris.iter().filter(|(uri, _)| is_dangling(uri));
    defects
        .extend(describe_list("referenced files are missing", dangling.map(|(uri, name)| format!("{uri} ({name})"))));

    let [Some(old_json), Some(new_json)] = &raw_jsons else { return };
    defects.extend(old_json.defects(new_json, shown_meshes(before).into_iter().map(|mesh| mesh.index())));
    if new_json.declares(SINGLE_ROOT) && documents.map(requirements::has_single_root) == [true, false] {
        defects.push(format!("it declares {SINGLE_ROOT}, but node 0 is not the only root, or has a transform"));
    }
    let unused = new_json.unused_new_declarations(old_json, after, &new);
    defects.extend(describe_list("it declares extensions that no object has", unused));
    // An extension on an object counts as lost only if a scene shows that object.
    let undeclared = old_json.lost_declarations(new_json).filter(|name| !old.has(name) || new.has(name));
    lost.extensions.extend(undeclared.cloned());
}
