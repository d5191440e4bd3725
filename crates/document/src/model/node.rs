//! Nodes and their transforms.

use std::collections::BTreeMap;

use glam::{DMat4, DQuat, DVec3, Vec3, Vec4};

use crate::{Camera, Id, Mesh, Meta, Shape, Skin, Stream};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub transform: Transform,
    pub children: Vec<Id<Node>>,
    pub mesh: Option<Id<Mesh>>,
    pub skin: Option<Id<Skin>>,
    pub camera: Option<Id<Camera>>,
    pub weights: Vec<f64>,
    /// `EXT_mesh_gpu_instancing`.
    pub instances: Option<Box<Instances>>,
    pub meta: Meta,
}

/// Translation, rotation and scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trs {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Trs {
    pub const IDENTITY: Self = Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    /// The rotation is normalized first, since files round it.
    pub fn matrix(&self) -> DMat4 {
        if self.rotation == DQuat::IDENTITY {
            return DMat4 { w_axis: self.translation.extend(1.0), ..DMat4::from_diagonal(self.scale.extend(1.0)) };
        }
        let rotation = glam::DVec4::from(self.rotation).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4);
        DMat4::from_scale_rotation_translation(self.scale, rotation, self.translation)
    }

    /// The parts of a matrix that neither shears nor collapses space.
    pub fn of(matrix: &DMat4) -> Option<Self> {
        /// Rotations in files are rounded to floats.
        const MAX_SHEAR: f64 = 2e-6;
        let (scale, translation) = (matrix.diagonal().truncate(), matrix.w_axis.truncate());
        let unturned = Self { translation, scale, ..Self::IDENTITY };
        if scale.min_element() > 0.0 && matrix.is_finite() && *matrix == unturned.matrix() {
            return Some(unturned);
        }
        let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.truncate().try_normalize());
        let (x, y, z) = (x?, y?, z?);
        let is_square = [x.dot(y), y.dot(z), z.dot(x)].iter().all(|cosine| cosine.abs() <= MAX_SHEAR);
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        (is_square && matrix.is_finite()).then(|| Self { translation, rotation: rotation.normalize(), scale })
    }
}

/// A node's transform, in the form that its file has.
#[derive(Clone, Debug, PartialEq)]
pub enum Transform {
    Trs(Trs),
    Matrix(Box<DMat4>),
}

impl Transform {
    pub fn matrix(&self) -> DMat4 {
        match self {
            Self::Trs(trs) => trs.matrix(),
            Self::Matrix(matrix) => **matrix,
        }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::Trs(Trs::IDENTITY)
    }
}

/// The copies of a node's mesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instances {
    /// At least one, all of the same count.
    pub attributes: BTreeMap<String, Stream>,
    pub meta: Meta,
}

impl Instances {
    pub const TRANSLATION: &str = "TRANSLATION";
    pub const ROTATION: &str = "ROTATION";
    pub const SCALE: &str = "SCALE";

    pub fn count(&self) -> usize {
        self.attributes.values().next().map_or(0, Stream::count)
    }

    /// The transform of each copy, relative to the node.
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
    pub fn set(&mut self, name: &str, shape: Shape, components: impl IntoIterator<Item = f64>) {
        let values: Vec<f32> = components.into_iter().map(|value| value as f32).collect();
        let stream = Stream::from_floats(shape, &values);
        match self.attributes.get_mut(name) {
            Some(existing) => existing.set(stream),
            None => _ = self.attributes.insert(name.to_owned(), stream),
        }
    }
}
