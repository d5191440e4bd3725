//! Evaluates animations and node transforms.

use glam::{DMat4, DQuat, DVec3};
use serde_json::Value;

use crate::json::{index, list, numbers};
use crate::model::Model;

/// The state of the animations in which a model is evaluated.
#[derive(Clone, Copy, Debug)]
pub enum Pose {
    /// No clip plays.
    Rest,
    /// The clip with this index plays, at this time in seconds.
    At(usize, f64),
}

impl Model {
    /// Returns the first and the last keyframe time of a clip.
    pub fn span(&self, clip: usize) -> (f64, f64) {
        let times =
            list(&self["animations"][clip]["samplers"]).iter().flat_map(|sampler| self.values(&sampler["input"]));
        times.fold((f64::MAX, f64::MIN), |(start, end), time| (start.min(time[0]), end.max(time[0])))
    }

    /// Returns the animated or stored value of a node's property, which is empty if there is neither.
    pub fn property(&self, node: usize, path: &str, pose: Pose) -> Vec<f64> {
        let Pose::At(clip, time) = pose else { return numbers(&self["nodes"][node][path]) };
        let clip = &self["animations"][clip];
        let targets_property = |channel: &&Value| {
            let target = &channel["target"];
            let pointer = &target["extensions"]["KHR_animation_pointer"]["pointer"];
            target["node"] == node && target["path"] == path || *pointer == format!("/nodes/{node}/{path}")
        };
        match list(&clip["channels"]).iter().find(targets_property) {
            Some(channel) => self.sample(&clip["samplers"][index(&channel["sampler"])], time, path == "rotation"),
            None => self.property(node, path, Pose::Rest),
        }
    }

    /// Returns the value of an animation sampler at a time.
    pub fn sample(&self, sampler: &Value, time: f64, is_rotation: bool) -> Vec<f64> {
        let times = self.values(&sampler["input"]).concat();
        let values = self.values(&sampler["output"]).concat();
        let keys: Vec<&[f64]> = values.chunks(values.len() / times.len()).collect();
        let next = times.partition_point(|&key| key <= time);
        let a = next.saturating_sub(1);
        let b = next.min(times.len() - 1);
        let length = times[b] - times[a];
        let t = if a == b { 0.0 } else { (time - times[a]) / length };
        match sampler["interpolation"].as_str() {
            Some("STEP") => keys[a].to_vec(),
            Some("CUBICSPLINE") => {
                let width = keys[a].len() / 3;
                let s = 1.0 - t;
                let component = |at: usize| {
                    let start = keys[a][width + at];
                    let end = keys[b][width + at];
                    let control_points =
                        [start + keys[a][2 * width + at] * length / 3.0, end - keys[b][at] * length / 3.0];
                    s * s * (s * start + 3.0 * t * control_points[0]) + t * t * (3.0 * s * control_points[1] + t * end)
                };
                (0..width).map(component).collect()
            }
            _ if is_rotation => {
                let [from, to] = [a, b].map(|key| DQuat::from_slice(keys[key]).normalize());
                from.slerp(to, t).to_array().to_vec()
            }
            _ => keys[a].iter().zip(keys[b]).map(|(from, to)| from + (to - from) * t).collect(),
        }
    }

    /// Returns the parent of a node.
    pub fn parent(&self, node: usize) -> Option<usize> {
        list(&self["nodes"]).iter().position(|parent| list(&parent["children"]).iter().any(|child| *child == node))
    }

    /// Returns the world matrix of a node.
    pub fn world(&self, node: usize, pose: Pose) -> DMat4 {
        self.parent(node).map_or(DMat4::IDENTITY, |parent| self.world(parent, pose)) * self.local(node, pose)
    }

    pub(crate) fn local(&self, node: usize, pose: Pose) -> DMat4 {
        match self["nodes"][node].get("matrix") {
            Some(matrix) => DMat4::from_cols_slice(&numbers(matrix)),
            None => compose(["translation", "rotation", "scale"].map(|path| self.property(node, path, pose))),
        }
    }
}

/// Returns the matrix of a translation, a rotation and a scale, any of which may be empty.
pub(crate) fn compose([translation, rotation, scale]: [Vec<f64>; 3]) -> DMat4 {
    let vector = |values: &[f64], default: DVec3| if values.is_empty() { default } else { DVec3::from_slice(values) };
    let rotation = if rotation.is_empty() { DQuat::IDENTITY } else { DQuat::from_slice(&rotation).normalize() };
    DMat4::from_scale_rotation_translation(vector(&scale, DVec3::ONE), rotation, vector(&translation, DVec3::ZERO))
}
