//! Moving the dequantization of positions from nodes, instances and inverse bind matrices into the vertices.

use glam::{DMat3, DMat4, DVec3, Vec3};
use gltfpack_document::extensions::LOD;
use gltfpack_document::{
    AccessorType, Attribute, Document, Format, Hierarchy, Id, Instances, Mesh, Node, Pin, Skin, Stream, Transform, Trs,
};

use super::lengths;
use crate::GENERATOR_PREFIX;
use crate::analysis;
use crate::passes::quantize::encode::convert;
use crate::passes::quantize::refinement;
use crate::support::{Bounds, UnionFind, for_each_geometry, group_by, shortest_within};

/// Numbers that differ by this ratio were equal before they were printed.
pub(super) const TOLERANCE: f64 = 2e-6;
/// A translation of more than this many times the size of the grid stays on its node, since floats would lose steps.
const MAX_OFFSET_IN_GRIDS: f64 = 128.0;

/// A uniform scale and then a translation, which turn stored positions into real ones.
#[derive(Clone, Copy)]
struct Dequantization {
    origin: DVec3,
    scale: f64,
    /// How far the real positions reach from the origin of their grid.
    reach: f64,
}

/// Where a node keeps the dequantization of its mesh.
#[derive(Clone, Copy, PartialEq)]
enum Carrier {
    Node,
    /// The instances hold it, together with this scale of their node.
    Instances(f64),
    Skin(Id<Skin>),
}

/// The nodes whose meshes share one grid, because the nodes share a mesh or a skin.
struct Group {
    users: Vec<(Id<Node>, Carrier)>,
    meshes: Vec<Id<Mesh>>,
    dequantization: Dequantization,
}

/// Dequantizes the meshes that a `chosen` node draws, and those that share their grid.
pub(super) fn dequantize(document: &mut Document, chosen: impl Fn(&Node) -> bool) {
    let is_ours = document.asset.generator.as_ref().is_some_and(|name| name.starts_with(GENERATOR_PREFIX));
    let is_in_steps = Vec::from_iter(document.meshes.iter().map(|mesh| is_in_steps(mesh, is_ours)));
    if !is_in_steps.contains(&true) {
        return;
    }
    let is_free = free_nodes(document);
    let mut groups = groups(document, &is_in_steps, &is_free, chosen);
    let scales = Vec::from_iter(
        index_by_mesh(document, &groups).iter().map(|group| group.map(|at| groups[at].dequantization.scale)),
    );
    let sets = sets_of(document, &groups);
    let scales = lengths::dequantize(document, &sets, &scales);
    groups.retain_mut(|group| {
        let Some(scale) = scales[group.meshes[0].index()] else { return false };
        group.dequantization.rescale(scale);
        true
    });
    let by_mesh = index_by_mesh(document, &groups);

    for_each_geometry(
        document,
        |_, mesh, _, _| by_mesh[mesh.index()],
        |geometry, &group| {
            let Dequantization { origin, scale, .. } = groups[group].dequantization;
            let streams = geometry.streams_mut().filter(|(attribute, _)| **attribute == Attribute::Position);
            for (index, (_, stream)) in streams.enumerate() {
                // Morph deltas take the scale alone.
                let origin = if index == 0 { origin } else { DVec3::ZERO };
                let real = |stored: &[f32]| (origin + Vec3::from_slice(stored).as_dvec3() * scale).as_vec3().to_array();
                stream.set(convert(stream, Format::float(AccessorType::Vec3), real));
            }
        },
    );
    let mut is_done = vec![false; document.skins.len()];
    for Group { users, dequantization, .. } in &groups {
        for &(id, carrier) in users {
            match carrier {
                Carrier::Node => {
                    let transform = &mut document.nodes[id].transform;
                    *transform = Transform::Trs(dequantization.remove_from(&transform.parts()));
                }
                Carrier::Instances(of_node) => dequantization.remove_from_instances(&mut document.nodes[id], of_node),
                Carrier::Skin(skin) => {
                    if !std::mem::replace(&mut is_done[skin.index()], true) {
                        dequantization.remove_from_skin(&mut document.skins[skin]);
                    }
                    // gltfpack puts the grid on a skinned node too, where viewers ignore it.
                    let node = &mut document.nodes[id];
                    if is_free[id.index()] && dequantization.has_scale_of(&node.transform) {
                        node.transform = Transform::default();
                    }
                }
            }
        }
    }
}

/// Whether the positions of a mesh are steps of a grid. In our own files, refined positions are floats in such steps.
fn is_in_steps(mesh: &Mesh, is_ours: bool) -> bool {
    let streams = || mesh.primitives.iter().filter_map(|primitive| primitive.geometry.positions());
    let is_refined = |stream: &Stream| stream.values().iter().all(|&value| refinement::could_hold(value));
    let is_pinned = mesh.primitives.iter().any(|primitive| primitive.meta.pinned(Pin::VALUES));
    !is_pinned && (streams().any(|stream| !stream.format().is_float()) || is_ours && streams().all(is_refined))
}

fn groups(document: &Document, is_in_steps: &[bool], is_free: &[bool], chosen: impl Fn(&Node) -> bool) -> Vec<Group> {
    let mesh_count = document.meshes.len();
    let sets = UnionFind::new(mesh_count + document.skins.len());
    for (mesh, skin) in document.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)) {
        sets.join(mesh.index(), mesh_count + skin.index());
    }
    let world = Hierarchy::new(&document.nodes).world_matrices(&document.nodes);
    let group = |nodes: Vec<Id<Node>>| {
        let mut meshes = Vec::from_iter(nodes.iter().filter_map(|&id| document.nodes[id].mesh));
        meshes.sort_unstable();
        meshes.dedup();
        let is_quantized = meshes.iter().all(|mesh| is_in_steps[mesh.index()]);
        if !is_quantized || !nodes.iter().any(|&id| chosen(&document.nodes[id])) {
            return None;
        }
        let user = |id: Id<Node>| Some((id, carrier(document, &document.nodes[id], is_free[id.index()])?));
        let users: Vec<_> = nodes.into_iter().map(user).collect::<Option<_>>()?;
        let primitives = meshes.iter().flat_map(|&mesh| &document.meshes[mesh].primitives);
        let stored: Bounds = primitives.map(|primitive| analysis::rest_bounds(&primitive.geometry)).collect();
        Some(Group { dequantization: estimate(document, &users, &stored, &world)?, users, meshes })
    };
    let keyed = document.nodes.entries().filter_map(|(id, node)| Some((sets.find(node.mesh?.index()), id)));
    group_by(keyed).into_iter().filter_map(group).collect()
}

/// Whether nothing but its mesh depends on the transform of each node.
fn free_nodes(document: &mut Document) -> Vec<bool> {
    let moves = analysis::moving_nodes(document);
    let is_joint = analysis::joints(document);
    let is_free = |(id, node): (Id<Node>, &Node)| {
        let has_more = node.camera.is_some() || node.meta.extensions.keys().any(|name| name != LOD);
        node.children.is_empty() && !has_more && !moves[id.index()] && !is_joint[id.index()]
    };
    let mut is_free = Vec::from_iter(document.nodes.entries().map(is_free));
    document.visit_links(|owner, link| {
        let is_from_node = owner.handle().is_some_and(|owner| owner.of::<Node>().is_some());
        let target = link.target().of::<Node>().filter(|_| !link.pins.is_empty() && !is_from_node);
        target.into_iter().for_each(|node| is_free[node.index()] = false);
    });
    is_free
}

fn carrier(document: &Document, node: &Node, is_free: bool) -> Option<Carrier> {
    if let Some(skin) = node.skin {
        let is_skinned = document.meshes[node.mesh?].primitives.iter().all(|primitive| primitive.geometry.is_skinned());
        let own = &document.skins[skin];
        let has_matrices = own.inverse_bind_matrices.is_some() && !own.meta.pinned(Pin::VALUES);
        return (is_skinned && has_matrices).then_some(Carrier::Skin(skin));
    }
    let Some(instances) = &node.instances else { return is_free.then_some(Carrier::Node) };
    let of_node = Some(uniform_scale(&node.transform.matrix())).filter(|scale| is_free && scale.is_normal());
    let can_change = !node.meta.pinned(Pin::VALUES) && !instances.meta.pinned(Pin::VALUES);
    can_change.then_some(Carrier::Instances(of_node.unwrap_or(1.0)))
}

/// Finds the dequantization that leaves a typical user with a scale of 1 and, if the users agree, no translation.
fn estimate(
    document: &Document,
    users: &[(Id<Node>, Carrier)],
    stored: &Bounds,
    world: &[DMat4],
) -> Option<Dequantization> {
    let skin = users.iter().find_map(|(_, carrier)| if let Carrier::Skin(skin) = carrier { Some(*skin) } else { None });
    let (scale, placements) = match skin.map(|skin| &document.skins[skin]) {
        Some(skin) => {
            let matrices = skin.inverse_bind_matrices.as_ref()?.vectors::<16>();
            let scales = matrices.iter().map(|matrix| uniform_scale(&DMat4::from_cols_array(&matrix.map(f64::from))));
            (median(scales)?, Vec::from_iter(analysis::bind_matrices(skin, world)))
        }
        None => {
            let of_user = |&(id, carrier): &(Id<Node>, Carrier)| match (&document.nodes[id].instances, carrier) {
                (Some(all), Carrier::Instances(of_node)) => {
                    all.transforms().iter().map(|copy| scaled(copy, of_node).matrix()).collect()
                }
                _ => vec![document.nodes[id].transform.matrix()],
            };
            let placements = Vec::from_iter(users.iter().flat_map(of_user));
            (median(placements.iter().map(uniform_scale))?, placements)
        }
    };
    let reach = stored.radius() * scale;
    let origin_for = |matrix: &DMat4| DMat3::from_mat4(*matrix).inverse() * matrix.w_axis.truncate() * scale;
    let origins = Vec::from_iter(placements.iter().map(origin_for));
    let on_axis = |axis: usize| median(origins.iter().map(|origin| origin[axis])).unwrap_or(f64::NAN);
    let typical = DVec3::from([0, 1, 2].map(on_axis));

    // Joints that are not in their bind pose disagree, but only copies have places of their own.
    let is_instanced = users.iter().any(|&(id, _)| document.nodes[id].instances.is_some());
    let agree = skin.is_some() || !is_instanced && origins.iter().all(|own| own.distance(typical) <= TOLERANCE * reach);
    let fits = agree && typical.length() <= MAX_OFFSET_IN_GRIDS * reach;
    let origin = if fits { typical } else { -stored.centre() * scale };
    // A scale of 1 undoes no grid, and its translation is the author's.
    (scale != 1.0 && (reach as f32).is_normal()).then_some(Dequantization { origin, scale, reach })
}

/// The length of the middle axis, which an author's stretch along one axis leaves alone.
fn uniform_scale(matrix: &DMat4) -> f64 {
    median((0..3).map(|axis| matrix.col(axis).truncate().length())).unwrap_or(0.0)
}

pub(super) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values.filter(|value| value.is_finite()));
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// The sets of meshes that share a grid.
fn sets_of(document: &Document, groups: &[Group]) -> UnionFind {
    let sets = UnionFind::new(document.meshes.len());
    groups.iter().for_each(|group| sets.join_all(group.meshes.iter().map(|mesh| mesh.index())));
    sets
}

fn index_by_mesh(document: &Document, groups: &[Group]) -> Vec<Option<usize>> {
    let mut by_mesh = vec![None; document.meshes.len()];
    for (index, group) in groups.iter().enumerate() {
        group.meshes.iter().for_each(|mesh| by_mesh[mesh.index()] = Some(index));
    }
    by_mesh
}

/// Returns the transform that applies `copy` and then a uniform scale.
fn scaled(copy: &Trs, scale: f64) -> Trs {
    Trs { translation: copy.translation * scale, rotation: copy.rotation, scale: copy.scale * scale }
}

impl Dequantization {
    /// Makes the real positions larger or smaller about their origin, which their users then make up for.
    fn rescale(&mut self, scale: f64) {
        let ratio = scale / self.scale;
        *self = Self { origin: self.origin * ratio, scale, reach: self.reach * ratio };
    }

    /// The scale that was estimated from a skin may include one of its author's, so the two need only be near.
    fn has_scale_of(&self, transform: &Transform) -> bool {
        let Trs { scale, .. } = transform.parts();
        scale == DVec3::splat(scale.x) && scale.x > 0.0 && (scale.x - self.scale).abs() < (scale.x - 1.0).abs()
    }

    /// Returns the transform that puts the real positions where `outer` puts the stored ones.
    fn remove_from(&self, outer: &Trs) -> Trs {
        let scale = outer.scale / self.scale;
        let translation = outer.matrix().transform_point3(-self.origin / self.scale);
        let tolerance = TOLERANCE * self.reach * scale.abs().min_element();
        Trs {
            translation: translation.map(|value| shortest_within(value, tolerance)),
            rotation: outer.rotation,
            scale: scale.map(|value| shortest_within(value, value.abs() * TOLERANCE)),
        }
    }

    fn remove_from_instances(&self, node: &mut Node, of_node: f64) {
        let Some(instances) = &mut node.instances else { return };
        let copies = Vec::from_iter(instances.transforms().iter().map(|copy| self.remove_from(&scaled(copy, of_node))));
        instances.set(
            Instances::TRANSLATION,
            AccessorType::Vec3,
            copies.iter().flat_map(|copy| copy.translation.to_array()),
        );
        if instances.attributes.contains_key(Instances::SCALE) || copies.iter().any(|copy| copy.scale != DVec3::ONE) {
            instances.set(Instances::SCALE, AccessorType::Vec3, copies.iter().flat_map(|copy| copy.scale.to_array()));
        }
        if of_node != 1.0 {
            let own = node.transform.parts();
            node.transform = Transform::Trs(Trs { scale: own.scale / of_node, ..own });
        }
    }

    fn remove_from_skin(&self, skin: &mut Skin) {
        let Some(stream) = &mut skin.inverse_bind_matrices else { return };
        let inverse = DMat4::from_scale(DVec3::splat(self.scale.recip())) * DMat4::from_translation(-self.origin);
        let real =
            |matrix: &[f32; 16]| (DMat4::from_cols_array(&matrix.map(f64::from)) * inverse).as_mat4().to_cols_array();
        let values = Vec::from_iter(stream.vectors().iter().flat_map(real));
        stream.set(Stream::from_floats(AccessorType::Mat4, &values));
    }
}
