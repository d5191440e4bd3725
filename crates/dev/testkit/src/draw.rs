//! Computes what a viewer draws, in world space.

use glam::{DMat3, DMat4, DVec2, DVec3, DVec4};
use serde_json::{Value, json};

use crate::json::{index, list, numbers};
use crate::model::Model;
use crate::pose::{Pose, compose};

/// A point, a line or a triangle.
#[derive(Clone, Debug)]
pub struct Element {
    /// The vertices of the element. Those of a triangle are counter-clockwise, seen from the front.
    pub corners: Vec<Corner>,
    /// The index of the scene that shows the element, with the base colour factor and the alpha mode of its material.
    pub look: Value,
}

/// A vertex after morphing, skinning and all transforms.
#[derive(Clone, Debug)]
pub struct Corner {
    /// The position in world space.
    pub position: DVec3,
    /// The unit normal in world space, or zero if there is none.
    pub normal: DVec3,
    /// The tangent in world space, or zero if there is none or no normal map uses it.
    pub tangent: DVec4,
    /// The UV at which the base colour texture is sampled, or zero if there is no such texture.
    pub uv: DVec2,
    /// The vertex colour, or white if there is none.
    pub color: DVec4,
}

impl Model {
    /// Returns every element that the scenes show in a pose.
    pub fn draw(&self, pose: Pose) -> Vec<Element> {
        let mut elements = Vec::new();
        for (number, scene) in list(&self["scenes"]).iter().enumerate() {
            let mut pending: Vec<_> = list(&scene["nodes"]).iter().rev().map(|root| (root, DMat4::IDENTITY)).collect();
            while let Some((reference, parent_world)) = pending.pop() {
                let node = self.follow("nodes", reference);
                let world = parent_world * self.local(index(reference), pose);
                if node["extensions"]["KHR_node_visibility"]["visible"] != false {
                    pending.extend(list(&node["children"]).iter().rev().map(|child| (child, world)));
                    elements.extend(self.draw_node(index(reference), world, pose, number));
                }
            }
        }
        elements
    }

    fn draw_node(&self, id: usize, world: DMat4, pose: Pose, scene: usize) -> Vec<Element> {
        let node = &self["nodes"][id];
        let Some(mesh) = node.get("mesh").map(|reference| self.follow("meshes", reference)) else { return Vec::new() };
        let node_weights = self.property(id, "weights", pose);
        let weights = if node_weights.is_empty() { numbers(&mesh["weights"]) } else { node_weights };
        let joints = node.get("skin").map(|reference| self.joint_matrices(self.follow("skins", reference), pose));
        let mut elements = Vec::new();
        for instance in self.instance_matrices(node) {
            for primitive in list(&mesh["primitives"]) {
                let material =
                    primitive.get("material").map_or(&Value::Null, |reference| self.follow("materials", reference));
                let corners = self.corners(primitive, material, &weights, joints.as_deref(), world * instance);
                let color = numbers(&material["pbrMetallicRoughness"]["baseColorFactor"]);
                let look = json!([scene, color, material["alphaMode"]]);
                for mut vertices in self.assemble(primitive, corners.len()) {
                    // The node's matrix decides the winding, even for instances and skinned meshes.
                    if world.determinant() < 0.0 && vertices.len() == 3 {
                        vertices.reverse();
                    }
                    let corners = vertices.iter().map(|&vertex| corners[vertex].clone()).collect();
                    elements.push(Element { corners, look: look.clone() });
                }
            }
        }
        elements
    }

    fn instance_matrices(&self, node: &Value) -> Vec<DMat4> {
        let attributes = &node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
        let Some(first) = attributes.as_object().and_then(|values| values.values().next()) else {
            return vec![DMat4::IDENTITY];
        };
        let trs = ["TRANSLATION", "ROTATION", "SCALE"]
            .map(|name| attributes.get(name).map(|reference| self.values(reference)));
        let instance = |at: usize| {
            compose(trs.each_ref().map(|part| part.as_ref().map_or(Vec::new(), |values| values[at].clone())))
        };
        (0..self.values(first).len()).map(instance).collect()
    }

    fn joint_matrices(&self, skin: &Value, pose: Pose) -> Vec<DMat4> {
        let inverse_binds = skin.get("inverseBindMatrices").map(|reference| self.values(reference));
        let inverse_bind = |joint: usize| {
            inverse_binds.as_ref().map_or(DMat4::IDENTITY, |values| DMat4::from_cols_slice(&values[joint]))
        };
        list(&skin["joints"])
            .iter()
            .enumerate()
            .map(|(at, joint)| self.world(index(joint), pose) * inverse_bind(at))
            .collect()
    }

    fn morphed(&self, primitive: &Value, name: &str, weights: &[f64]) -> Option<Vec<Vec<f64>>> {
        let mut values = self.values(primitive["attributes"].get(name)?);
        for (target, weight) in list(&primitive["targets"]).iter().zip(weights) {
            for (value, delta) in
                values.iter_mut().zip(target.get(name).map_or(Vec::new(), |reference| self.values(reference)))
            {
                value.iter_mut().zip(delta).for_each(|(value, delta)| *value += weight * delta);
            }
        }
        Some(values)
    }

    fn corners(
        &self,
        primitive: &Value,
        material: &Value,
        weights: &[f64],
        joints: Option<&[DMat4]>,
        world: DMat4,
    ) -> Vec<Corner> {
        let read = |name: &str| self.morphed(primitive, name, weights);
        let texture = &material["pbrMetallicRoughness"]["baseColorTexture"];
        let transform = &texture["extensions"]["KHR_texture_transform"];
        let set = index(transform.get("texCoord").unwrap_or(&texture["texCoord"]));
        let uvs = read(&format!("TEXCOORD_{set}")).filter(|_| texture.is_object());
        let normals = read("NORMAL").filter(|_| material["extensions"]["KHR_materials_unlit"].is_null());
        let tangents = read("TANGENT").filter(|_| material["normalTexture"].is_object());
        let colors = read("COLOR_0");
        let sets: Vec<_> =
            (0..).map_while(|set| read(&format!("JOINTS_{set}")).zip(read(&format!("WEIGHTS_{set}")))).collect();

        let corner = |(vertex, position): (usize, Vec<f64>)| {
            let influences = sets.iter().flat_map(|(joints, weights)| joints[vertex].iter().zip(&weights[vertex]));
            let matrix = joints
                .map_or(world, |values| influences.map(|(&joint, &weight)| values[joint as usize] * weight).sum());
            let linear = DMat3::from_mat4(matrix);
            let transform_direction =
                |matrix: DMat3, vector: &[f64]| (matrix * DVec3::from_slice(vector)).normalize_or_zero();
            let tangent = |tangent: &[f64]| {
                transform_direction(linear, tangent).extend(tangent[3] * linear.determinant().signum())
            };
            let color = |color: &[f64]| DVec3::from_slice(color).extend(color.get(3).copied().unwrap_or(1.0));
            Corner {
                position: matrix.transform_point3(DVec3::from_slice(&position)),
                normal: normals
                    .as_ref()
                    .map_or(DVec3::ZERO, |values| transform_direction(linear.inverse().transpose(), &values[vertex])),
                tangent: tangents.as_ref().map_or(DVec4::ZERO, |values| tangent(&values[vertex])),
                uv: uvs
                    .as_ref()
                    .map_or(DVec2::ZERO, |values| transform_uv(transform, DVec2::from_slice(&values[vertex]))),
                color: colors.as_ref().map_or(DVec4::ONE, |values| color(&values[vertex])),
            }
        };
        read("POSITION").unwrap_or_default().into_iter().enumerate().map(corner).collect()
    }

    /// Returns the vertex indices of each element.
    fn assemble(&self, primitive: &Value, vertex_count: usize) -> Vec<Vec<usize>> {
        let mut order: Vec<usize> = match primitive.get("indices") {
            Some(reference) => self.values(reference).iter().map(|index| index[0] as usize).collect(),
            None => (0..vertex_count).collect(),
        };
        let mode = primitive.get("mode").map_or(4, index);
        order.extend(order.first().copied().filter(|_| mode == 2));
        let strip_triangle = |(at, window): (usize, &[usize])| vec![window[at % 2], window[1 - at % 2], window[2]];
        match mode {
            2 | 3 => order.windows(2).map(<[usize]>::to_vec).collect(),
            5 => order.windows(3).enumerate().map(strip_triangle).collect(),
            6 => order[1..].windows(2).map(|window| vec![order[0], window[0], window[1]]).collect(),
            _ => order.chunks_exact((mode + 1).min(3)).map(<[usize]>::to_vec).collect(),
        }
    }
}

fn transform_uv(transform: &Value, uv: DVec2) -> DVec2 {
    let vector =
        |key: &str, default: DVec2| transform.get(key).map_or(default, |value| DVec2::from_slice(&numbers(value)));
    let rotation = DVec2::from_angle(-transform["rotation"].as_f64().unwrap_or(0.0));
    vector("offset", DVec2::ZERO) + rotation.rotate(uv * vector("scale", DVec2::ONE))
}
