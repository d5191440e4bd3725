//! Repairs the objects that are kept as JSON according to [their rules](crate::extensions::properties).

use std::fmt::{self, Display};

use serde_json::Value;

use crate::extensions::properties::{Allowed, CAMERA, FLOAT_MAX, Host, MATERIAL, Property, SAMPLER, TEXTURE_INFO};
use crate::extensions::{self, CORE_MATERIAL, TextureSlot};
use crate::schema::coerce::{BAD_PROPERTY, excerpt, quote_number, unquote_number};
use crate::{Document, Error, JsonMap, Owner, Result, Warnings, json, number};

/// This JSON pointer is formatted only if a message needs it.
#[derive(Clone, Copy)]
struct JsonPointer<'a>(&'a dyn Display, &'a dyn Display);

impl Display for JsonPointer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.0, self.1)
    }
}

struct Checker<'a>(&'a mut Warnings);

pub(super) fn repair(document: &mut Document, warnings: &mut Warnings) -> Result<()> {
    let mut checker = Checker(warnings);
    for (id, material) in document.materials.entries_mut() {
        checker.object(&mut material.fields, MATERIAL, Host::Other, &id)?;
        checker.slots(&mut material.fields, CORE_MATERIAL.textures, &id);
    }
    for (id, sampler) in document.samplers.entries_mut() {
        checker.object(&mut sampler.fields, SAMPLER, Host::Other, &id)?;
    }
    for (id, camera) in document.cameras.entries_mut() {
        checker.object(&mut camera.fields, CAMERA, Host::Other, &id)?;
    }
    // The walk does not distinguish the parts of an animation, so channel targets are taken out and checked separately.
    let channels = document.animations.iter_mut().flat_map(|clip| &mut clip.channels);
    let targets: Vec<_> = channels.map(|channel| std::mem::take(&mut channel.target)).collect();
    let mut last = None;
    document.visit_metas(|owner, meta| {
        let host = match owner {
            _ if last.replace(owner) == Some(owner) => Host::Other,
            Owner::Root => Host::Root,
            Owner::Object(handle) => Host::Object(handle.kind),
            Owner::Primitive(..) => Host::Primitive,
        };
        if !meta.extensions.is_empty() {
            checker.extensions(&mut meta.extensions, host, &owner);
        }
    });
    let mut targets = targets.into_iter();
    for (id, clip) in document.animations.entries_mut() {
        for (channel, mut target) in clip.channels.iter_mut().zip(&mut targets) {
            if !target.extensions.is_empty() {
                checker.extensions(&mut target.extensions, Host::ChannelTarget, &id);
            }
            channel.target = target;
        }
    }
    Ok(())
}

impl Checker<'_> {
    /// Returns whether a property is valid, and warns otherwise. A dropped property takes its default.
    fn keeps(&mut self, outcome: Result<()>) -> bool {
        outcome.map_err(|problem| self.0.add(BAD_PROPERTY, format_args!("{problem}; dropped"))).is_ok()
    }

    fn extensions(&mut self, all: &mut JsonMap, host: Host, owner: &dyn Display) {
        all.retain(|name, json| {
            let place = JsonPointer(&JsonPointer(owner, &"extensions"), name);
            let outcome = match (extensions::find(name), json) {
                (_, Value::Null) => return false,
                (Some(row), Value::Object(object)) => {
                    match row
                        .placements
                        .map(|placements| placements.into_iter().flatten().find(|placement| placement.0 == host))
                    {
                        None => Ok(()),
                        Some(None) => Err(Error::at(place, "has no meaning on this object")),
                        Some(Some((_, properties))) => {
                            self.slots(object, row.textures, &place);
                            self.object(object, properties, Host::Other, &place)
                        }
                    }
                }
                (None, Value::Object(_)) => Ok(()),
                _ => Err(Error::at(place, "is not an object")),
            };
            self.keeps(outcome)
        });
    }

    fn slots(&mut self, layer: &mut JsonMap, slots: &[TextureSlot], place: &dyn Display) {
        for slot in slots {
            let parent = match slot.path.split_once('/') {
                Some((parent, _)) => layer.get_mut(parent).and_then(Value::as_object_mut),
                None => Some(&mut *layer),
            };
            let Some(parent) = parent else { continue };
            let Some(info) = parent.get_mut(slot.name()) else { continue };
            let outcome = self.value(info, TEXTURE_INFO, Host::TextureInfo, &JsonPointer(place, &slot.path));
            if info.is_null() || !self.keeps(outcome) {
                parent.shift_remove(slot.name());
            }
        }
    }

    /// Fails if a required property is absent or beyond repair.
    fn object(&mut self, object: &mut JsonMap, properties: &[Property], host: Host, place: &dyn Display) -> Result<()> {
        object.retain(|key, member| match member {
            Value::Null => false,
            Value::Object(all) if key == "extensions" => {
                self.extensions(all, host, place);
                !all.is_empty()
            }
            _ if key == "extensions" => self.keeps(Err(Error::at(JsonPointer(place, key), "is not an object"))),
            _ => true,
        });
        for &Property { key, allowed, is_required } in properties {
            if key == "name" {
                quote_number(object, key, place, self.0);
            }
            let outcome = match object.get_mut(key) {
                Some(member) => self.value(member, allowed, Host::Other, &JsonPointer(place, &key)),
                None if is_required => Err(Error::at(place, format!("has no {key}"))),
                None => continue,
            };
            if is_required {
                outcome?;
            } else if !self.keeps(outcome) {
                object.shift_remove(key);
            }
        }
        Ok(())
    }

    fn value(&mut self, value: &mut Value, allowed: Allowed, host: Host, place: &dyn Display) -> Result<()> {
        if matches!(allowed, Allowed::Satisfying(_) | Allowed::Index | Allowed::Code(_)) {
            unquote_number(value, place, self.0);
        }
        let is_allowed = match (allowed, &mut *value) {
            (Allowed::Object(properties), Value::Object(object)) => {
                return self.object(object, properties, host, place);
            }
            (Allowed::List(&allowed), Value::Array(items)) if !items.is_empty() => {
                let mut items = items.iter_mut().enumerate();
                return items.try_for_each(|(at, item)| self.value(item, allowed, host, &JsonPointer(place, &at)));
            }
            (Allowed::Numbers(count, min, max), Value::Array(items)) => {
                items.len() == count && items.iter_mut().all(|item| self.clamp(item, min, max, place))
            }
            (Allowed::Number(min, max), value) => self.clamp(value, min, max, place),
            (Allowed::Satisfying(holds), value) => {
                value.as_f64().is_some_and(holds) && self.clamp(value, -FLOAT_MAX, FLOAT_MAX, place)
            }
            (Allowed::Index, value) => json::as_index(value).map(|index| *value = index.into()).is_some(),
            (Allowed::Code(codes), value) => {
                json::as_index(value).filter(|code| codes.contains(code)).map(|code| *value = code.into()).is_some()
            }
            (Allowed::Word(words), Value::String(word)) => words.contains(&word.as_str()),
            (Allowed::Flag, Value::Bool(_)) | (Allowed::Text, Value::String(_)) => true,
            _ => false,
        };
        if is_allowed { Ok(()) } else { Err(Error::at(place, format!("cannot be {}", excerpt(value)))) }
    }

    /// Clamps a number. Returns false if the value is not a number.
    fn clamp(&mut self, value: &mut Value, min: f64, max: f64, place: &dyn Display) -> bool {
        unquote_number(value, place, self.0);
        let Some(found) = value.as_f64() else { return false };
        let nearest = found.clamp(min, max);
        if nearest != found {
            self.0.add("out-of-range", format_args!("{place}: {found} is out of range; using {nearest}"));
            *value = number(nearest);
        }
        true
    }
}
