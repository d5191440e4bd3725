//! Nodes and their instances.

use std::collections::BTreeMap;

use glam::{DQuat, DVec3, Vec3, Vec4};

use crate::{AccessorType, Camera, Id, Mesh, Meta, Skin, Stream, Transform, Trs};

/// A node places a mesh, a camera and child nodes in a scene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub transform: Transform,
    pub children: Vec<Id<Node>>,
    pub mesh: Option<Id<Mesh>>,
    pub skin: Option<Id<Skin>>,
    pub camera: Option<Id<Camera>>,
    pub weights: Vec<f64>,
    /// The instances come from `EXT_mesh_gpu_instancing`.
    pub instances: Option<Box<Instances>>,
    pub meta: Meta,
}

/// This holds the per-instance attributes of `EXT_mesh_gpu_instancing`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instances {
    /// There is at least one attribute, and all have the same count.
    pub attributes: BTreeMap<String, Stream>,
    pub meta: Meta,
}

impl Instances {
    /// This attribute holds the translation of each instance.
    pub const TRANSLATION: &str = "TRANSLATION";
    /// This attribute holds the rotation of each instance, as a quaternion.
    pub const ROTATION: &str = "ROTATION";
    /// This attribute holds the scale of each instance.
    pub const SCALE: &str = "SCALE";

    /// Returns the number of instances.
    pub fn count(&self) -> usize {
        self.attributes.values().next().map_or(0, Stream::count)
    }

    pub(crate) fn transform_streams(&self) -> impl Iterator<Item = &Stream> {
        [Self::TRANSLATION, Self::ROTATION, Self::SCALE].into_iter().filter_map(|name| self.attributes.get(name))
    }

    /// Returns the transform of each instance, relative to the node.
    pub fn transforms(&self) -> Vec<Trs> {
        let translations = self.attributes.get(Self::TRANSLATION).map(Stream::vectors::<3>);
        let rotations = self.attributes.get(Self::ROTATION).map(Stream::vectors::<4>);
        let scales = self.attributes.get(Self::SCALE).map(Stream::vectors::<3>);
        let transform = |copy: usize| Trs {
            translation: translations.as_ref().map_or(DVec3::ZERO, |all| Vec3::from(all[copy]).as_dvec3()),
            rotation: rotations
                .as_ref()
                .map_or(DQuat::IDENTITY, |all| DQuat::from_vec4(Vec4::from(all[copy]).as_dvec4())),
            scale: scales.as_ref().map_or(DVec3::ONE, |all| Vec3::from(all[copy]).as_dvec3()),
        };
        (0..self.count()).map(transform).collect()
    }

    /// Stores an attribute as floats, adding it if it is absent.
    pub fn set(&mut self, name: &str, accessor_type: AccessorType, components: impl IntoIterator<Item = f64>) {
        let values: Vec<f32> = components.into_iter().map(|value| value as f32).collect();
        let stream = Stream::from_floats(accessor_type, &values);
        match self.attributes.get_mut(name) {
            Some(existing) => existing.set(stream),
            None => _ = self.attributes.insert(name.to_owned(), stream),
        }
    }
}
