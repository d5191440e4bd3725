//! The hierarchy.

use glam::{DQuat, DVec3};
use gltfpack_document::extensions::LOD;
use gltfpack_document::{Document, Id, JsonMap, Meta, Node, Transform, Trs, Warnings};
use serde_json::{Value, json};
use ufbx::PropType;

use super::{attachments, is_from_blender, quaternion, vector};
use crate::geometry::{named, scene};
use crate::material::float;

/// This maps the nodes of ufbx, of which the root is the first, to those of the document.
#[derive(Clone, Copy)]
pub(super) struct NodeIds {
    /// The root is kept only where joints need a common one.
    skipped: usize,
}

impl NodeIds {
    pub(super) fn new(scene: &ufbx::Scene) -> Self {
        Self { skipped: usize::from(scene.skin_deformers.is_empty() && scene.root_node.all_attribs.is_empty()) }
    }

    pub(super) fn get(self, typed_id: u32) -> Option<Id<Node>> {
        (typed_id as usize).checked_sub(self.skipped).map(Id::new)
    }

    pub(super) fn of(self, node: &ufbx::Node) -> Option<Id<Node>> {
        self.get(node.element.typed_id)
    }
}

pub(super) fn add(fbx: &ufbx::Scene, ids: NodeIds, document: &mut Document, warnings: &mut Warnings) {
    let hides_nodes = shows_a_mesh(fbx);
    let children_of = |node: &ufbx::Node| Vec::from_iter(node.children.iter().filter_map(|child| ids.of(child)));
    for source in fbx.nodes.iter().skip(ids.skipped) {
        let mut node = Node {
            transform: transform(source, warnings),
            children: children_of(source),
            meta: meta(source),
            ..Node::default()
        };
        if hides_nodes && is_hidden(source, fbx) {
            node.meta.extensions.insert("KHR_node_visibility".to_owned(), json!({ "visible": false }));
        }
        attachments::add(source, &mut node, document, warnings);
        document.nodes.add(node);
    }
    scene(document).nodes = ids.of(&fbx.root_node).map_or_else(|| children_of(&fbx.root_node), |root| vec![root]);
    for group in
        fbx.nodes.iter().filter(|node| node.attrib_type == ufbx::ElementType::LodGroup).filter_map(|node| ids.of(node))
    {
        link_levels(document, group);
    }
}

/// Returns whether a node is hidden with all below it. In Blender, and for a joint, the flag concerns the node alone.
fn is_hidden(node: &ufbx::Node, fbx: &ufbx::Scene) -> bool {
    let is_for_itself = node.bone.is_some() || is_from_blender(fbx) && node.children.iter().any(|child| child.visible);
    !node.visible && !node.is_root && !is_for_itself
}

/// A file that hides every mesh is meant to show them: old files have their flags inverted.
fn shows_a_mesh(fbx: &ufbx::Scene) -> bool {
    let mut is_shown = vec![true; fbx.nodes.len()];
    // ufbx lists parents before their children.
    for (index, node) in fbx.nodes.iter().enumerate() {
        is_shown[index] = !is_hidden(node, fbx)
            && node.parent.as_ref().is_none_or(|parent| is_shown[parent.element.typed_id as usize]);
    }
    fbx.nodes.iter().zip(is_shown).any(|(node, is_shown)| is_shown && node.mesh.is_some())
}

/// The children of a LOD group are alternatives, so only the first stays in the scene.
fn link_levels(document: &mut Document, group: Id<Node>) {
    if let [finest, _, ..] = document.nodes[group].children[..] {
        let coarser = Vec::from_iter(document.nodes[group].children.drain(1..).map(Id::index));
        document.nodes[finest].meta.extensions.insert(LOD.to_owned(), json!({ "ids": coarser }));
    }
}

fn transform(node: &ufbx::Node, warnings: &mut Warnings) -> Transform {
    let ufbx::Transform { translation, rotation, scale } = node.local_transform;
    let (translation, rotation, scale) = (vector(translation), quaternion(rotation), vector(scale));
    let fits_floats = |vector: DVec3| vector.as_vec3().is_finite();
    if fits_floats(translation) && fits_floats(scale) && rotation.is_finite() {
        let rotation = if rotation.length_squared() > 0.0 { rotation.normalize() } else { DQuat::IDENTITY };
        return Transform::Trs(Trs { translation, rotation, scale });
    }
    warnings.add(
        "not-finite",
        format_args!("the transform of {:?} has NaN or infinite values; dropped", &*node.element.name),
    );
    Transform::Trs(Trs::IDENTITY)
}

/// A helper node is named after its parent, so that the clips of another file find it.
fn meta(node: &ufbx::Node) -> Meta {
    let parent = node.parent.as_ref().map_or("", |parent| &parent.element.name);
    let meta = match (node.is_geometry_transform_helper, node.is_scale_helper) {
        (true, _) => named(&format!("{parent}_geometry")),
        (_, true) => named(&format!("{parent}_scale")),
        _ => named(&node.element.name),
    };
    let user_defined =
        node.element.props.props.iter().filter(|property| property.flags.has_any(ufbx::PropFlags::USER_DEFINED));
    let extras =
        JsonMap::from_iter(user_defined.filter_map(|property| Some((property.name.to_string(), value(property)?))));
    Meta { extras: (!extras.is_empty()).then(|| Box::new(extras.into())), ..meta }
}

fn value(property: &ufbx::Prop) -> Option<Value> {
    let ufbx::Vec4 { x, y, z, .. } = property.value_vec4;
    Some(match property.type_ {
        PropType::Boolean => (property.value_int != 0).into(),
        PropType::Integer => property.value_int.into(),
        PropType::Number | PropType::Distance => float(x),
        PropType::Vector | PropType::Color | PropType::ColorWithAlpha => [x, y, z].map(float).into(),
        PropType::String => property.value_str.to_string().into(),
        _ => return None,
    })
}
