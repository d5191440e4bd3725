//! Adds the animations of one file to the model of another, by the names of their nodes.

use std::collections::BTreeSet;

use foldhash::HashMap;
use gltfpack_document::extensions::ANIMATION_POINTER;
use gltfpack_document::{
    AccessorType, Animation, AnimationSampler, Channel, Document, Error, Handle, Hierarchy, Id, JsonMap, Node,
    Property, Result, Stream, Transform,
};

use super::Part;
use crate::Report;
use crate::analysis::target_names;
use crate::support::UniqueNames;

/// Exporters give these names to an animation that the user has not named.
const PLACEHOLDER_NAMES: [&str; 4] = ["", "mixamo.com", "Take 001", "Animation"];
/// A warning names this many of the targets that were not found.
const MAX_LISTED: usize = 8;

/// Adds the animations of each of `sources` to `document`, and warns of the tracks that find no target.
///
/// An animation without a name of its own is named after its file.
///
/// # Errors
/// If a source has no animation, or one of which no track finds its target. The error names that source.
pub fn add_animations(document: &mut Document, sources: Vec<Part>, report: &mut Report) -> Result<()> {
    let mut names = UniqueNames::from_iter(document.animations.iter().filter_map(|clip| clip.meta.name.clone()));
    for mut source in sources {
        if source.document.animations.is_empty() {
            return Err(Error::input("has no animation to add").in_file(&source.name));
        }
        let stem = source.stem();
        for animation in source.document.animations.iter_mut() {
            // Blender puts the name of the armature before that of an imported take, and its layer after it.
            let is_own = |name: &String| !name.split('|').any(|word| PLACEHOLDER_NAMES.contains(&word));
            let name = animation.meta.name.take().filter(is_own).unwrap_or_else(|| stem.clone());
            animation.meta.name = Some(names.claim_or(&name, &format!("{name} ({stem})")));
        }
        join_animations(document, source, report)?;
    }
    Ok(())
}

/// Adds the animations of `source` as [`add_animations`] does, but under the names that they have.
///
/// # Errors
/// If `source` has an animation of which no track finds its target.
pub fn join_animations(
    document: &mut Document,
    Part { name, document: mut source }: Part,
    report: &mut Report,
) -> Result<()> {
    let animations = std::mem::take(&mut source.animations);
    let binding = Binding::new(&source, document);
    let mut added = Vec::new();
    for (id, animation) in animations.entries() {
        let label =
            animation.meta.name.as_ref().map_or_else(|| id.to_string(), |name| format!("the animation {name:?}"));
        let (bound, missing) = binding.bind(animation);
        let mut listed = Vec::from_iter(missing.iter().take(MAX_LISTED).cloned());
        listed.extend((missing.len() > MAX_LISTED).then(|| format!("{} more", missing.len() - MAX_LISTED)));
        let listed = listed.join(", ");
        if !missing.is_empty() && !bound.channels.iter().any(has_target) {
            let message = format_args!("no track of {label} finds its node in the model, which lacks {listed}");
            return Err(Error::input(message).in_file(name));
        } else if !missing.is_empty() {
            let message = format_args!("{name}: tracks of {label} were left out, since the model lacks {listed}");
            report.warnings.add("track-unbound", message);
        }
        added.push(bound);
    }
    for animation in added {
        // glTF animates only nodes that have no matrix.
        for (node, _) in animation.channels.iter().filter_map(Channel::node_property) {
            let transform = &mut document.nodes[node].transform;
            *transform = Transform::Trs(transform.parts());
        }
        document.animations.add(animation);
    }
    Ok(())
}

fn has_target(channel: &Channel) -> bool {
    channel.node.is_some() || channel.target.extensions.contains_key(ANIMATION_POINTER)
}

/// The objects of a model that correspond to those of the file which has the animations.
struct Binding<'a> {
    source: &'a Document,
    model: &'a Document,
    /// Each node of the source has its counterpart here, if there is one.
    nodes: Vec<Option<Id<Node>>>,
}

impl<'a> Binding<'a> {
    fn new(source: &'a Document, model: &'a Document) -> Self {
        Self { source, model, nodes: match_nodes(source, model) }
    }

    /// Returns the animation with the model's targets, and a description of each target that the model lacks.
    fn bind(&self, animation: &Animation) -> (Animation, BTreeSet<String>) {
        let mut bound = animation.clone();
        let mut missing = BTreeSet::new();
        for channel in &mut bound.channels {
            if let Err(target) = self.retarget(channel, &mut bound.samplers) {
                missing.insert(target);
                channel.node = None;
                channel.target = Default::default();
            }
        }
        bound.remove_channels(|channel| !has_target(channel));
        bound.drop_unused_samplers();
        (bound, missing)
    }

    fn retarget(&self, channel: &mut Channel, samplers: &mut Vec<AnimationSampler>) -> Result<(), String> {
        if let Some((from, Property::Weights)) = channel.node_property() {
            let sampler = self.with_model_targets(&samplers[channel.sampler], from, self.node(from)?);
            let sampler = sampler.ok_or_else(|| format!("the morph targets of {}", self.describe(from)))?;
            channel.sampler = samplers.len();
            samplers.push(sampler);
        }
        channel.node = channel.node.map(|node| self.node(node)).transpose()?;
        if let Some(extension) = channel.target.extensions.get(ANIMATION_POINTER) {
            let lacking = || format!("the target of {}", extension["pointer"]);
            let (object, path) = channel.pointer().ok_or_else(lacking)?;
            let pointer = format!("{}{path}", self.object(object, path).ok_or_else(lacking)?);
            channel.target.extensions[ANIMATION_POINTER]["pointer"] = pointer.into();
        }
        Ok(())
    }

    fn describe(&self, node: Id<Node>) -> String {
        name_of(&self.source.nodes[node]).map_or_else(|| format!("a name for {node}"), |name| format!("{name:?}"))
    }

    fn node(&self, node: Id<Node>) -> Result<Id<Node>, String> {
        self.nodes[node.index()].ok_or_else(|| self.describe(node))
    }

    /// Returns the node or the material that a pointer leads to in the model, if that has the property's parent.
    fn object(&self, object: Handle, path: &str) -> Option<Handle> {
        if let Some(node) = object.of() {
            return self.node(node).ok().map(Handle::from);
        }
        let name = self.source.materials[object.of()?].meta.name.as_ref()?;
        let (id, material) =
            self.model.materials.entries().find(|(_, material)| material.meta.name.as_ref() == Some(name))?;
        let mut json = material.fields.clone();
        json.insert("extensions".to_owned(), JsonMap::clone(&material.meta.extensions).into());
        serde_json::Value::from(json).pointer(path.rsplit_once('/')?.0).map(|_| id.into())
    }

    /// Returns morph weights in the order of the model's targets, which are matched by name if both meshes name them.
    fn with_model_targets(&self, sampler: &AnimationSampler, from: Id<Node>, to: Id<Node>) -> Option<AnimationSampler> {
        let mesh = &self.model.meshes[self.model.nodes[to].mesh?];
        let count = mesh.primitives.first()?.geometry.targets.len();
        let source_count = sampler.values.count() / (sampler.times.count() * sampler.interpolation.values_per_key());
        let source_names = self.source.nodes[from].mesh.and_then(|mesh| target_names(&self.source.meshes[mesh]));
        let sources: Vec<Option<usize>> = match source_names.zip(target_names(mesh)) {
            Some((theirs, ours)) if theirs != ours => {
                ours.iter().map(|name| theirs.iter().position(|other| other == name)).collect()
            }
            _ => return (count == source_count).then(|| sampler.clone()),
        };
        sources.iter().flatten().next()?;
        let values = sampler.values.values();
        let reordered = values.chunks_exact(source_count).flat_map(|weights| {
            sources.iter().map(|source| source.and_then(|index| weights.get(index)).copied().unwrap_or(0.0))
        });
        let values = Stream::from_floats(AccessorType::Scalar, &Vec::from_iter(reordered));
        Some(AnimationSampler { values, ..sampler.clone() })
    }
}

fn name_of(node: &Node) -> Option<&str> {
    node.meta.name.as_deref().filter(|name| !name.is_empty())
}

/// Returns the node of `model` that has the name of each node of `source`.
///
/// Among nodes of one name, the counterpart is one whose parent has been matched too. A namespace, such as the
/// `mixamorig:` before each joint, counts only if the whole name is found.
fn match_nodes(source: &Document, model: &Document) -> Vec<Option<Id<Node>>> {
    fn without_namespace(name: &str) -> &str {
        name.rsplit(':').next().unwrap_or(name)
    }
    let model_hierarchy = Hierarchy::new(&model.nodes);
    // The lists are in reverse, so that each yields its first node first.
    let mut by_parent = HashMap::<_, Vec<Id<Node>>>::default();
    let mut by_name = HashMap::<_, Vec<Id<Node>>>::default();
    let mut by_local_name = HashMap::<_, Vec<Id<Node>>>::default();
    for &id in model_hierarchy.top_down().iter().rev() {
        by_parent.entry((model_hierarchy.parent(id), name_of(&model.nodes[id]))).or_default().push(id);
        let Some(name) = name_of(&model.nodes[id]) else { continue };
        by_name.entry(name).or_default().push(id);
        by_local_name.entry(without_namespace(name)).or_default().push(id);
    }
    let mut is_taken = vec![false; model.nodes.len()];
    let mut take = |candidates: Option<&mut Vec<Id<Node>>>| {
        let candidates = candidates?;
        std::iter::from_fn(|| candidates.pop()).find(|id| !std::mem::replace(&mut is_taken[id.index()], true))
    };
    let hierarchy = Hierarchy::new(&source.nodes);
    let mut matches = vec![None; source.nodes.len()];
    for &id in hierarchy.top_down() {
        let name = name_of(&source.nodes[id]);
        let parent = hierarchy.parent(id).map_or(Some(None), |parent| matches[parent.index()].map(Some));
        matches[id.index()] = parent
            .and_then(|parent| take(by_parent.get_mut(&(parent, name))))
            .or_else(|| take(by_name.get_mut(name?)))
            .or_else(|| {
                take(by_local_name.get_mut(without_namespace(name.filter(|name| !by_name.contains_key(name))?)))
            });
    }
    // An unnamed node only connects its descendants to their counterparts, and is not a target itself.
    source.nodes.iter().zip(matches).map(|(node, found)| name_of(node).and(found)).collect()
}
