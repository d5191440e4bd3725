//! Adding the objects of one document to another.

use std::fmt::Display;

use foldhash::HashMap;
use serde_json::{Value, json};

use crate::extensions::{self, LIGHTS, VARIANTS, vrm};
use crate::{Document, Error, JsonMap, Kind, Result, json};

impl Document {
    /// Adds all objects of `other` after those of this document, and renumbers the links between them.
    ///
    /// Material variants of the same name become one. The default scene, the `asset` and the root's extras stay those of
    /// this document.
    ///
    /// # Errors
    /// If an extension of `other` cannot be combined with this document, which must then be discarded.
    pub fn append(&mut self, mut other: Self) -> Result<()> {
        check_extensions(self, &mut other)?;
        let variants = merge_variants(self, &mut other);
        let offsets = Kind::ALL.map(|kind| self.count(kind) as u32);
        other.visit_links(|_, link| match link.kind {
            Kind::Variant => *link.index = variants[*link.index as usize],
            kind => *link.index += offsets[kind as usize],
        });
        shift_list_indices(self, &mut other);
        for (name, json) in std::mem::take(&mut *other.meta.extensions) {
            merge_root_extension(&mut self.meta.extensions, name, json)?;
        }

        // Paths are relative to each model, so equal ones may name different files.
        let paths =
            HashMap::from_iter(self.images.iter().filter_map(|image| Some((image.path.as_ref()?, &image.data))));
        for image in other.images.iter_mut() {
            image.is_on_disk &=
                image.path.as_ref().and_then(|path| paths.get(path)).is_none_or(|data| **data == image.data);
        }

        self.scenes.0.extend(other.scenes.0);
        self.nodes.0.extend(other.nodes.0);
        self.meshes.0.extend(other.meshes.0);
        self.skins.0.extend(other.skins.0);
        self.cameras.0.extend(other.cameras.0);
        self.animations.0.extend(other.animations.0);
        self.materials.0.extend(other.materials.0);
        self.textures.0.extend(other.textures.0);
        self.samplers.0.extend(other.samplers.0);
        self.images.0.extend(other.images.0);
        self.accessors.0.extend(other.accessors.0);
        self.views.0.extend(other.views.0);
        self.required.extend(other.required);
        self.declared.extend(other.declared);
        Ok(())
    }
}

fn check_extensions(document: &Document, other: &mut Document) -> Result<()> {
    if let Some(name) = other.unknown_linking_extensions().first() {
        return Err(refusal(format_args!(
            "the unknown extension {name} may refer to objects by their indices; --drop-unknown drops it"
        )));
    }
    if vrm::is_avatar(document) && vrm::is_avatar(other) {
        return Err(refusal("it is a VRM avatar, as an earlier model is, and a file can hold only one"));
    }
    let mut obstacle = None;
    other.visit_extensions(|_, name, _| {
        obstacle = obstacle.or(extensions::find(name).and_then(|row| Some((row.name, row.merge_obstacle?))));
    });
    obstacle.map_or(Ok(()), |(name, reason)| Err(refusal(format_args!("its extension {name} {reason}"))))
}

/// Moves the variants of `other` to `document`, and returns the new index of each.
fn merge_variants(document: &mut Document, other: &mut Document) -> Vec<u32> {
    let Some(Value::Array(added)) =
        other.meta.extensions.shift_remove(VARIANTS).map(|mut json| json["variants"].take())
    else {
        return Vec::new();
    };
    let extension = document.meta.extensions.entry(VARIANTS).or_insert_with(|| json!({ "variants": [] }));
    let Some(variants) = extension["variants"].as_array_mut() else { return Vec::new() };
    // Each earlier variant is matched once, so that no primitive gets two materials for one variant.
    let mut unmatched = HashMap::from_iter(variants.iter().map(|variant| variant["name"].to_string()).zip(0..));
    let index_of = |variant: Value| {
        unmatched.remove(&variant["name"].to_string()).unwrap_or_else(|| {
            variants.push(variant);
            variants.len() as u32 - 1
        })
    };
    added.into_iter().map(index_of).collect()
}

/// Renumbers the indices of `other` that refer to the own lists of extensions, such as metadata packets.
fn shift_list_indices(document: &Document, other: &mut Document) {
    other.retain_extensions(|_, name, value| {
        if let Some([list, key]) = extensions::find(name).and_then(|row| row.root_list)
            && let Some(earlier) = document.meta.extensions.get(name).and_then(|json| json[list].as_array())
            && let Some(index) = json::as_index(&value[key])
        {
            value[key] = (index as usize + earlier.len()).into();
        }
        true
    });
}

fn merge_root_extension(all: &mut JsonMap, name: String, mut added: Value) -> Result<()> {
    let Some(earlier) = all.get_mut(&name) else {
        all.insert(name, added);
        return Ok(());
    };
    // Punctual lights are objects of the document, so their row needs no list of its own.
    let list = extensions::find(&name).and_then(|row| row.root_list).map(|[list, _]| list);
    let list = list.or((name == LIGHTS).then_some("lights"));
    if let Some(list) = list
        && let Some(earlier) = earlier.get_mut(list).and_then(Value::as_array_mut)
        && let Some(added) = added.get_mut(list).and_then(Value::as_array_mut)
    {
        earlier.append(added);
    } else if *earlier != added {
        return Err(refusal(format_args!(
            "an earlier model has {name} too, with other content, and a file can hold only one"
        )));
    }
    Ok(())
}

fn refusal(reason: impl Display) -> Error {
    Error::input(format_args!("cannot be merged: {reason}"))
}
