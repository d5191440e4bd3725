//! Bakes the dequantization transform of positions from nodes, instances and inverse bind matrices into the vertices.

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

/// Numbers that differ by at most this ratio are assumed to have been equal before they were printed.
pub(super) const TOLERANCE: f64 = 2e-6;
/// A translation larger than this multiple of the grid's size stays on its node, since floats would lose precision.
const MAX_OFFSET_IN_GRID_SIZES: f64 = 128.0;

/// A uniform scale followed by a translation, which maps stored positions to dequantized ones.
#[derive(Clone, Copy)]
struct Dequantization {
    origin: DVec3,
    scale: f64,
    /// The largest distance of a dequantized position from the origin of its grid.
    radius: f64,
}

/// The place where a node stores the dequantization transform of its mesh.
#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Node,
    /// The instance transforms hold it, together with this scale of their node.
    Instances(f64),
    Skin(Id<Skin>),
}

/// The nodes whose meshes have one quantization grid, because they share a mesh or a skin.
struct Group {
    users: Vec<(Id<Node>, Storage)>,
    meshes: Vec<Id<Mesh>>,
    dequantization: Dequantization,
}

/// Dequantizes the meshes of the nodes that `is_selected` accepts, and the meshes that share a grid with them.
pub(super) fn dequantize(document: &mut Document, is_selected: impl Fn(&Node) -> bool) {
    let is_ours = document.asset.generator.as_ref().is_some_and(|name| name.starts_with(GENERATOR_PREFIX));
    let is_in_grid_units = Vec::from_iter(document.meshes.iter().map(|mesh| is_in_grid_units(mesh, is_ours)));
    if !is_in_grid_units.contains(&true) {
        return;
    }
    let is_mesh_only = mesh_only_nodes(document);
    let mut groups = groups(document, &is_in_grid_units, &is_mesh_only, is_selected);
    let scales = Vec::from_iter(
        index_by_mesh(document, &groups).iter().map(|group| group.map(|index| groups[index].dequantization.scale)),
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
                // Morph deltas are scaled but not translated.
                let origin = if index == 0 { origin } else { DVec3::ZERO };
                let dequantized =
                    |stored: &[f32]| (origin + Vec3::from_slice(stored).as_dvec3() * scale).as_vec3().to_array();
                stream.set(convert(stream, Format::float(AccessorType::Vec3), dequantized));
            }
        },
    );
    let mut is_done = vec![false; document.skins.len()];
    for Group { users, dequantization, .. } in &groups {
        for &(id, storage) in users {
            match storage {
                Storage::Node => {
                    let transform = &mut document.nodes[id].transform;
                    *transform = Transform::Trs(dequantization.remove_from(&transform.parts()));
                }
                Storage::Instances(node_scale) => {
                    dequantization.remove_from_instances(&mut document.nodes[id], node_scale)
                }
                Storage::Skin(skin) => {
                    if !std::mem::replace(&mut is_done[skin.index()], true) {
                        dequantization.remove_from_skin(&mut document.skins[skin]);
                    }
                    // gltfpack also puts the dequantization transform on a skinned node, where viewers ignore it.
                    let node = &mut document.nodes[id];
                    if is_mesh_only[id.index()] && dequantization.has_scale_of(&node.transform) {
                        node.transform = Transform::default();
                    }
                }
            }
        }
    }
}

/// Returns whether a mesh's positions are in grid units. In our own outputs, refined positions are floats in those
/// units.
fn is_in_grid_units(mesh: &Mesh, is_ours: bool) -> bool {
    let streams = || mesh.primitives.iter().filter_map(|primitive| primitive.geometry.positions());
    let is_refined = |stream: &Stream| stream.values().iter().all(|&value| refinement::could_be_refined(value));
    let is_pinned = mesh.primitives.iter().any(|primitive| primitive.meta.pinned(Pin::VALUES));
    !is_pinned && (streams().any(|stream| !stream.format().is_float()) || is_ours && streams().all(is_refined))
}

fn groups(
    document: &Document,
    is_in_grid_units: &[bool],
    is_mesh_only: &[bool],
    is_selected: impl Fn(&Node) -> bool,
) -> Vec<Group> {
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
        let is_quantized = meshes.iter().all(|mesh| is_in_grid_units[mesh.index()]);
        if !is_quantized || !nodes.iter().any(|&id| is_selected(&document.nodes[id])) {
            return None;
        }
        let user = |id: Id<Node>| Some((id, storage(document, &document.nodes[id], is_mesh_only[id.index()])?));
        let users: Vec<_> = nodes.into_iter().map(user).collect::<Option<_>>()?;
        let primitives = meshes.iter().flat_map(|&mesh| &document.meshes[mesh].primitives);
        let stored: Bounds = primitives.map(|primitive| analysis::rest_bounds(&primitive.geometry)).collect();
        Some(Group { dequantization: estimate(document, &users, &stored, &world)?, users, meshes })
    };
    let keyed = document.nodes.entries().filter_map(|(id, node)| Some((sets.find(node.mesh?.index()), id)));
    group_by(keyed).into_iter().filter_map(group).collect()
}

/// Returns for each node whether only its mesh depends on its transform.
fn mesh_only_nodes(document: &mut Document) -> Vec<bool> {
    let is_animated = analysis::moving_nodes(document);
    let is_joint = analysis::joints(document);
    let is_mesh_only = |(id, node): (Id<Node>, &Node)| {
        let has_attachments = node.camera.is_some() || node.meta.extensions.keys().any(|name| name != LOD);
        node.children.is_empty() && !has_attachments && !is_animated[id.index()] && !is_joint[id.index()]
    };
    let mut is_mesh_only = Vec::from_iter(document.nodes.entries().map(is_mesh_only));
    document.visit_links(|owner, link| {
        let is_from_node = owner.handle().is_some_and(|owner| owner.of::<Node>().is_some());
        let target = link.target().of::<Node>().filter(|_| !link.pins.is_empty() && !is_from_node);
        target.into_iter().for_each(|node| is_mesh_only[node.index()] = false);
    });
    is_mesh_only
}

fn storage(document: &Document, node: &Node, is_mesh_only: bool) -> Option<Storage> {
    if let Some(skin) = node.skin {
        let is_skinned = document.meshes[node.mesh?].primitives.iter().all(|primitive| primitive.geometry.is_skinned());
        let definition = &document.skins[skin];
        let has_matrices = definition.inverse_bind_matrices.is_some() && !definition.meta.pinned(Pin::VALUES);
        return (is_skinned && has_matrices).then_some(Storage::Skin(skin));
    }
    let Some(instances) = &node.instances else { return is_mesh_only.then_some(Storage::Node) };
    let node_scale = Some(uniform_scale(&node.transform.matrix())).filter(|scale| is_mesh_only && scale.is_normal());
    let can_change = !node.meta.pinned(Pin::VALUES) && !instances.meta.pinned(Pin::VALUES);
    can_change.then_some(Storage::Instances(node_scale.unwrap_or(1.0)))
}

/// Estimates the dequantization transform that leaves a typical node with a scale of 1 and, if all nodes agree, no
/// translation.
fn estimate(
    document: &Document,
    users: &[(Id<Node>, Storage)],
    stored: &Bounds,
    world: &[DMat4],
) -> Option<Dequantization> {
    let skin = users.iter().find_map(|(_, storage)| if let Storage::Skin(skin) = storage { Some(*skin) } else { None });
    let (scale, placements) = match skin.map(|skin| &document.skins[skin]) {
        Some(skin) => {
            let matrices = skin.inverse_bind_matrices.as_ref()?.vectors::<16>();
            let scales = matrices.iter().map(|matrix| uniform_scale(&DMat4::from_cols_array(&matrix.map(f64::from))));
            (median(scales)?, Vec::from_iter(analysis::bind_matrices(skin, world)))
        }
        None => {
            let of_user = |&(id, storage): &(Id<Node>, Storage)| match (&document.nodes[id].instances, storage) {
                (Some(instances), Storage::Instances(node_scale)) => {
                    instances.transforms().iter().map(|copy| scaled(copy, node_scale).matrix()).collect()
                }
                _ => vec![document.nodes[id].transform.matrix()],
            };
            let placements = Vec::from_iter(users.iter().flat_map(of_user));
            (median(placements.iter().map(uniform_scale))?, placements)
        }
    };
    let radius = stored.radius() * scale;
    let origin_for = |matrix: &DMat4| DMat3::from_mat4(*matrix).inverse() * matrix.w_axis.truncate() * scale;
    let origins = Vec::from_iter(placements.iter().map(origin_for));
    let on_axis = |axis: usize| median(origins.iter().map(|origin| origin[axis])).unwrap_or(f64::NAN);
    let typical = DVec3::from([0, 1, 2].map(on_axis));

    // Joints outside their bind pose disagree too, but only the copies of a rigid mesh have translations of their own.
    let is_instanced = users.iter().any(|&(id, _)| document.nodes[id].instances.is_some());
    let agree =
        skin.is_some() || !is_instanced && origins.iter().all(|origin| origin.distance(typical) <= TOLERANCE * radius);
    let fits = agree && typical.length() <= MAX_OFFSET_IN_GRID_SIZES * radius;
    let origin = if fits { typical } else { -stored.centre() * scale };
    // A scale of 1 is not a dequantization, so the translation is authored.
    (scale != 1.0 && (radius as f32).is_normal()).then_some(Dequantization { origin, scale, radius })
}

/// Returns the median axis length, which an authored stretch along one axis does not affect.
fn uniform_scale(matrix: &DMat4) -> f64 {
    median((0..3).map(|axis| matrix.col(axis).truncate().length())).unwrap_or(0.0)
}

pub(super) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values.filter(|value| value.is_finite()));
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// Returns the sets of meshes that share a quantization grid.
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
    /// Scales the dequantized positions about their origin. The transforms that draw them compensate for it.
    fn rescale(&mut self, scale: f64) {
        let ratio = scale / self.scale;
        *self = Self { origin: self.origin * ratio, scale, radius: self.radius * ratio };
    }

    /// Returns whether `transform` has about this scale. An estimate from a skin may include an authored scale, so the
    /// two need not be equal.
    fn has_scale_of(&self, transform: &Transform) -> bool {
        let Trs { scale, .. } = transform.parts();
        scale == DVec3::splat(scale.x) && scale.x > 0.0 && (scale.x - self.scale).abs() < (scale.x - 1.0).abs()
    }

    /// Returns the transform that maps the dequantized positions to where `outer` maps the stored ones.
    fn remove_from(&self, outer: &Trs) -> Trs {
        let scale = outer.scale / self.scale;
        let translation = outer.matrix().transform_point3(-self.origin / self.scale);
        let tolerance = TOLERANCE * self.radius * scale.abs().min_element();
        Trs {
            translation: translation.map(|value| shortest_within(value, tolerance)),
            rotation: outer.rotation,
            scale: scale.map(|value| shortest_within(value, value.abs() * TOLERANCE)),
        }
    }

    fn remove_from_instances(&self, node: &mut Node, node_scale: f64) {
        let Some(instances) = &mut node.instances else { return };
        let copies =
            Vec::from_iter(instances.transforms().iter().map(|copy| self.remove_from(&scaled(copy, node_scale))));
        instances.set(
            Instances::TRANSLATION,
            AccessorType::Vec3,
            copies.iter().flat_map(|copy| copy.translation.to_array()),
        );
        if instances.attributes.contains_key(Instances::SCALE) || copies.iter().any(|copy| copy.scale != DVec3::ONE) {
            instances.set(Instances::SCALE, AccessorType::Vec3, copies.iter().flat_map(|copy| copy.scale.to_array()));
        }
        if node_scale != 1.0 {
            let trs = node.transform.parts();
            node.transform = Transform::Trs(Trs { scale: trs.scale / node_scale, ..trs });
        }
    }

    fn remove_from_skin(&self, skin: &mut Skin) {
        let Some(stream) = &mut skin.inverse_bind_matrices else { return };
        let inverse = DMat4::from_scale(DVec3::splat(self.scale.recip())) * DMat4::from_translation(-self.origin);
        let dequantized =
            |matrix: &[f32; 16]| (DMat4::from_cols_array(&matrix.map(f64::from)) * inverse).as_mat4().to_cols_array();
        let values = Vec::from_iter(stream.vectors().iter().flat_map(dequantized));
        stream.set(Stream::from_floats(AccessorType::Mat4, &values));
    }
}
