//! The list of nodes, which is most of the JSON of a large scene. It is parsed on all cores, and goes straight to and
//! from the model, so that it never exists twice.

use std::sync::atomic::{AtomicBool, Ordering};

use glam::{DMat4, DQuat, DVec3};
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{HasMeta, Real, Uint};
use crate::{Node, Transform, Trs};

/// Instances need accessors, so at this stage they are JSON among the node's extensions.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Nodes(pub(crate) Vec<Node>);

impl Nodes {
    /// Parses the nodes, or returns `None` if any is invalid. `bounds` are the start of the array and the end of each
    /// node.
    pub(crate) fn parse(text: &str, bounds: &[usize]) -> Option<Self> {
        let has_failed = AtomicBool::new(false);
        let parse = |(index, span): (usize, &[usize])| {
            let own = text[span[0]..span[1]].trim_start_matches([' ', '\t', '\r', '\n']);
            let json = own.strip_prefix(if index == 0 { "" } else { "," }).and_then(|own| crate::json::parse(own).ok());
            from_json(json.unwrap_or_else(|| {
                has_failed.store(true, Ordering::Relaxed);
                super::Node::default()
            }))
        };
        let nodes = bounds.par_windows(2).enumerate().with_min_len(1024).map(parse).collect();
        (!has_failed.into_inner()).then_some(Self(nodes))
    }
}

impl<'de> Deserialize<'de> for Nodes {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(transparent)]
        struct Converted(#[serde(deserialize_with = "convert")] Node);
        fn convert<'de, D: Deserializer<'de>>(json: D) -> Result<Node, D::Error> {
            super::Node::deserialize(json).map(from_json)
        }
        Ok(Self(Vec::<Converted>::deserialize(json)?.into_iter().map(|node| node.0).collect()))
    }
}

impl Serialize for Nodes {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        json.collect_seq(self.0.iter().map(to_json))
    }
}

fn from_json(mut json: super::Node) -> Node {
    let vector = |value: [Real; 3]| DVec3::from(value.map(|value| value.0));
    let meta = json.take_meta();
    let matrix = json.matrix.map(|matrix| DMat4::from_cols_array(&matrix.map(|value| value.0)));
    let transform = match matrix.filter(|matrix| *matrix != DMat4::IDENTITY) {
        Some(matrix) => Transform::Matrix(Box::new(matrix)),
        None => Transform::Trs(Trs {
            translation: json.translation.map_or(DVec3::ZERO, vector),
            rotation: json.rotation.map_or(DQuat::IDENTITY, |value| DQuat::from_array(value.map(|value| value.0))),
            scale: json.scale.map_or(DVec3::ONE, vector),
        }),
    };
    Node {
        transform,
        children: json.children.into_iter().map(Uint::id).collect(),
        mesh: json.mesh.map(Uint::id),
        skin: json.skin.map(Uint::id),
        camera: json.camera.map(Uint::id),
        weights: json.weights.into_iter().map(|weight| weight.0).collect(),
        instances: None,
        meta,
    }
}

fn to_json(node: &Node) -> super::Node {
    let mut json = super::Node {
        mesh: node.mesh.map(Uint::from),
        skin: node.skin.map(Uint::from),
        camera: node.camera.map(Uint::from),
        weights: node.weights.iter().copied().map(Real).collect(),
        children: node.children.iter().copied().map(Uint::from).collect(),
        ..Default::default()
    };
    match node.transform {
        Transform::Matrix(ref matrix) => json.matrix = Some(Box::new(matrix.to_cols_array().map(Real))),
        Transform::Trs(Trs { translation, rotation, scale }) => {
            json.translation = (translation != DVec3::ZERO).then(|| translation.to_array().map(Real));
            json.rotation = (rotation != DQuat::IDENTITY).then(|| rotation.to_array().map(Real));
            json.scale = (scale != DVec3::ONE).then(|| scale.to_array().map(Real));
        }
    }
    if node.meta.is_empty() { json } else { json.with_meta(node.meta.clone()) }
}
