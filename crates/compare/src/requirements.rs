//! Checks what extensions and viewers require of the objects around them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use glam::DVec3;
use gltfpack_document::extensions::{INSTANCING, LOD};
use gltfpack_document::{Document, Hierarchy, Id, Image, ImageFormat, Material, Node};
use serde_json::Value;

use crate::comparison::describe_list;
use crate::inventory::{is_shown, paired_clips, shown_meshes};

/// Godot imports only node 0 of a file that declares this extension.
pub(crate) const SINGLE_ROOT: &str = "GODOT_single_root";
const INSTANCE_FEATURES: &str = "EXT_instance_features";
/// These bytes of a KTX2 header hold the length of the key/value data.
const KEY_VALUE_LENGTH: std::ops::Range<usize> = 60..64;
/// A node with an extension may move by this ratio of the scene's size.
const MAX_MOVE: f64 = 1e-3;

/// Returns a sentence for each requirement that `before` meets and `after` does not.
pub(crate) fn defects([before, after]: [&Document; 2], diagonal: f64) -> Vec<String> {
    let breaks = |is_met: fn(&Document) -> bool| is_met(before) && !is_met(after);
    let lists = [
        breaks(has_features_on_instances).then(|| format!("{INSTANCE_FEATURES} is not on the node with {INSTANCING}")),
        breaks(has_plain_thumbnail).then(|| "the thumbnail of the VRM is not a PNG or a JPEG".to_owned()),
        describe_list("extensions are on nodes in other places", moved_extensions(before, after, diagonal)),
        describe_list("animation pointers or their targets are lost", lost_pointers(before, after)),
        describe_list(
            "KTX2 images have no key/value data, which hangs PlayCanvas",
            ktx2_without_key_values(before, after),
        ),
    ];
    lists.into_iter().flatten().collect()
}

pub(crate) fn has_single_root(document: &Document) -> bool {
    let root = Id::new(0);
    document.scenes.len() == 1
        && document.scenes.iter().all(|scene| scene.nodes == [root])
        && document.nodes[root].transform.matrix() == glam::DMat4::IDENTITY
}

fn has_features_on_instances(document: &Document) -> bool {
    let has_features = |node: &&Node| node.meta.extensions.contains_key(INSTANCE_FEATURES);
    document.nodes.iter().filter(has_features).all(|node| node.instances.is_some())
}

/// Returns whether a VRM's thumbnail is a PNG or a JPEG. VRM 1.0 refers to an image, and VRM 0 to a texture.
fn has_plain_thumbnail(document: &Document) -> bool {
    let index =
        |extension: &str, key: &str| Some(document.meta.extensions.get(extension)?["meta"][key].as_u64()? as usize);
    let is_plain =
        |image: Option<&Image>| matches!(image.and_then(Image::format), Some(ImageFormat::Png | ImageFormat::Jpeg));
    let source = |texture: usize| Some(&document.images[document.textures.get(texture)?.source?]);
    index("VRMC_vrm", "thumbnailImage").is_none_or(|image| is_plain(document.images.get(image)))
        && index("VRM", "texture").is_none_or(|texture| is_plain(source(texture)))
}

/// For each extension on the nodes of a scene, returns the number of those nodes and the sum of their world positions.
fn position_sums(document: &Document) -> BTreeMap<&str, (usize, DVec3)> {
    let matrices = Hierarchy::new(&document.nodes).world_matrices(&document.nodes);
    let mut position_sums = BTreeMap::new();
    for ((node, matrix), _) in document.nodes.iter().zip(matrices).zip(is_shown(document)).filter(|(_, shown)| *shown) {
        for name in node.meta.extensions.keys().filter(|name| *name != LOD) {
            let (count, sum) = position_sums.entry(name.as_str()).or_insert((0, DVec3::ZERO));
            *count += 1;
            *sum += matrix.w_axis.truncate();
        }
    }
    position_sums
}

fn moved_extensions<'a>(before: &'a Document, after: &Document, diagonal: f64) -> Vec<&'a str> {
    let new = position_sums(after);
    let has_moved = |(name, (count, sum)): &(&str, (usize, DVec3))| {
        let tolerance = MAX_MOVE * if diagonal > 0.0 { diagonal * *count as f64 } else { sum.length() + 1.0 };
        new.get(name).is_some_and(|(new_count, new_sum)| new_count != count || new_sum.distance(*sum) > tolerance)
    };
    position_sums(before).into_iter().filter(has_moved).map(|(name, _)| name).collect()
}

/// Returns the properties of drawn materials that a clip animates in `before`, but that have lost their channel or
/// their parent object in `after`.
fn lost_pointers<'a>(before: &'a Document, after: &'a Document) -> BTreeSet<&'a str> {
    let primitives = shown_meshes(before).into_iter().flat_map(|mesh| &before.meshes[mesh].primitives);
    let drawn: HashSet<Id<Material>> = primitives.flat_map(|primitive| primitive.materials()).collect();
    let mut lost = BTreeSet::new();
    for (_, old, new) in paired_clips(before, after) {
        let Some(new) = new else { continue };
        let [old, new] = [(before, old), (after, new)].map(|(document, clip)| {
            let pointers = clip.channels.iter().filter_map(|channel| channel.pointer());
            let pointers = pointers.filter_map(|(target, path)| Some((target.of::<Material>()?, path)));
            pointers.filter(move |&(material, path)| has_parent_object(&document.materials[material], path))
        });
        let kept: HashSet<&str> = new.map(|(_, path)| path).collect();
        // A pointer into an unknown extension is dropped with it, and that counts as the loss of the extension.
        let has_extensions =
            |path: &str| extensions_in(path).all(|name| gltfpack_document::extensions::find(name).is_some());
        let paths = old.filter(|(material, _)| drawn.contains(material)).map(|(_, path)| path);
        lost.extend(paths.filter(|path| !kept.contains(path) && has_extensions(path)));
    }
    lost
}

fn extensions_in(path: &str) -> impl Iterator<Item = &str> {
    path.split("/extensions/").skip(1).filter_map(|rest| rest.split('/').next())
}

/// Returns whether the object that holds the property at `path` exists. The property itself may have its default.
fn has_parent_object(material: &Material, path: &str) -> bool {
    let mut segments = path.rsplit_once('/').map_or("", |(parent, _)| parent).split('/').skip(1);
    let first = match segments.next() {
        None => return true,
        Some("extensions") => segments.next().and_then(|name| material.meta.extensions.get(name)),
        Some(key) => material.fields.get(key),
    };
    first.and_then(|first| segments.try_fold(first, |value: &Value, segment| value.get(segment))).is_some()
}

/// Returns the KTX2 images of `after` that have no key/value data, unless `before` has the same file.
fn ktx2_without_key_values(before: &Document, after: &Document) -> Vec<Id<Image>> {
    let lacks_key_values = |image: &Image| {
        image.format() == Some(ImageFormat::Ktx2)
            && image.bytes().is_some_and(|file| file.get(KEY_VALUE_LENGTH) == Some(&[0; 4]))
    };
    let known: HashSet<_> = before.images.iter().filter(|image| lacks_key_values(image)).map(Image::bytes).collect();
    after
        .images
        .entries()
        .filter(|(_, image)| lacks_key_values(image) && !known.contains(&image.bytes()))
        .map(|(id, _)| id)
        .collect()
}
