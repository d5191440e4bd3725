//! Finds meshes that are equal up to a rotation and a translation, and draws them all from one.
//!
//! CAD and building exporters apply each part's transform to its vertices, but keep their order. So the vertices of two
//! copies correspond by index, and three of them give the transform.

use std::borrow::Cow;
use std::hash::Hash;

use foldhash::HashSet;
use glam::{DAffine3, DMat3, DQuat, DVec3, Vec3};
use gltfpack_document::{Attribute, Document, Geometry, Id, Mesh, Node, Pin, Primitive, Transform, Trs};
use rayon::prelude::*;

use super::{instancing, move_mesh_to_child};
use crate::analysis::{MeshInstances, mesh_users, shared_borders};
use crate::support::{group_by, identity};
use crate::{Options, PositionFormat, Quantization, Report};

/// A copy keeps its draw calls, which joining might have saved. That pays from this many vertices for each.
const MIN_VERTICES: usize = 48;
/// Smaller copies pay as instances, if they have this many vertices together for each draw call.
const MIN_INSTANCED_VERTICES: usize = 512;
/// Positions may differ by an exporter's rounding: a few steps of a float, and six decimal places of text.
const ROUNDING: [f64; 2] = [1e-6, 3e-6];
/// They may never differ by more than this ratio of the mesh's radius, however coarse floats are far from the origin.
const MAX_DEVIATION: f64 = 5e-4;
/// A normal or a tangent may differ by this much, which is below one step of its default quantization.
const DIRECTION_TOLERANCE: f64 = 4e-3;
/// A mesh is compared with this many others of the nearest radius, which keeps the work linear.
const MAX_COMPARISONS: usize = 8;

/// Gives each copy the vertices of its original, and moves it to a child of its node that has the transform. Equal
/// streams must already share their bytes.
pub(crate) fn merge_congruent_meshes(document: &mut Document, options: &Options, report: &mut Report) {
    let Options { bake, copies, textures, .. } = options;
    let wants_joined = copies.merge || copies.apply_transforms || textures.palette || bake.atlas.is_some();
    let needs_own_textures = bake.maps || bake.occlusion;
    if wants_joined && !copies.instance || needs_own_textures || !super::may_restructure(document, options) {
        return;
    }
    let users = mesh_users(document);
    let candidates = document.meshes.entries().filter(|(id, mesh)| {
        let users = &users[id.index()];
        can_be_transformed(mesh)
            && !users.is_empty()
            && users.iter().all(|&node| can_give_up_mesh(&document.nodes[node], options))
    });
    let groups = group_by(candidates.map(|(id, mesh)| (invariants(mesh), id)));
    let groups =
        groups.into_par_iter().filter(|group| group.len() > 1 && pays(document, group[0], group.len() - 1, options));
    let found: Vec<RigidCopy> = groups.flat_map_iter(|group| find_copies(document, group)).collect();
    let mut found = group_by(found.into_iter().map(|copy| (copy.original, copy)));
    found.retain(|copies| pays(document, copies[0].original, copies.len(), options));
    if found.is_empty() {
        return;
    }

    // Each copy is rounded in its own frame, which would open a crack where its border meets another mesh.
    let borders = shared_borders(document, &MeshInstances::of(document));
    let is_apart = |copy: &RigidCopy| [copy.mesh, copy.original].iter().all(|mesh| borders[mesh.index()].is_empty());
    let found = Vec::from_iter(found.into_iter().flatten().filter(is_apart));
    for RigidCopy { mesh, original, transform } in &found {
        for index in 0..document.meshes[*mesh].primitives.len() {
            document.meshes[*mesh].primitives[index].geometry =
                document.meshes[*original].primitives[index].geometry.clone();
        }
        let rotation = DQuat::from_mat3(&transform.matrix3).normalize();
        let transform = Trs { translation: transform.translation, rotation, scale: DVec3::ONE };
        for &node in &users[mesh.index()] {
            move_mesh_to_child(document, node, Transform::Trs(transform));
        }
    }
    super::merge_equal_meshes(document);
    if !found.is_empty() && !copies.instance {
        let advice = "-mi draws them as instances, and -mm joins them";
        report.notes.add(
            "copies-found",
            format_args!("found {} meshes that are moved copies of others; {advice}", found.len()),
        );
    }
}

/// Returns whether storing a mesh once is worth the nodes and the draw calls of its copies.
fn pays(document: &Document, mesh: Id<Mesh>, copies: usize, options: &Options) -> bool {
    let mesh = &document.meshes[mesh];
    let vertices = mesh.primitives.iter().map(|primitive| primitive.geometry.vertex_count()).sum::<usize>();
    let is_instanced = options.copies.instance && instancing::can_instance(document, mesh);
    vertices >= MIN_VERTICES * mesh.primitives.len()
        || is_instanced && copies * vertices >= MIN_INSTANCED_VERTICES * mesh.primitives.len()
}

fn can_be_transformed(mesh: &Mesh) -> bool {
    let is_plain = |Primitive { geometry, meta, .. }: &Primitive| {
        // A custom attribute may hold positions or directions.
        let is_custom = |attribute: &Attribute| matches!(attribute, Attribute::Custom(_));
        !meta.pinned(Pin::DATA | Pin::MESH_SPACE)
            && geometry.targets.is_empty()
            && geometry.positions().is_some()
            && !geometry.attributes.keys().any(is_custom)
    };
    !mesh.primitives.is_empty() && !mesh.meta.pinned(Pin::MESH_SPACE) && mesh.primitives.iter().all(is_plain)
}

/// A kept node loses its mesh to a child only where dequantization would do that anyway.
fn can_give_up_mesh(node: &Node, options: &Options) -> bool {
    let Quantization { enabled, position_format, .. } = options.quantization;
    let has_integers = enabled && position_format != PositionFormat::Float && !options.compression.draco;
    let is_fixed = node.meta.pinned(Pin::MESH_SPACE) || node.meta.pinned(Pin::IDENTITY) && !has_integers;
    node.skin.is_none() && node.instances.is_none() && !is_fixed
}

/// Returns all that a rigid transform leaves unchanged.
fn invariants(mesh: &Mesh) -> impl Hash + Eq {
    let of_primitive = |primitive| {
        let Primitive { geometry, .. }: &Primitive = primitive;
        let streams = geometry.attributes.iter().map(|(attribute, stream)| {
            let is_spatial = matches!(attribute, Attribute::Position | Attribute::Normal | Attribute::Tangent);
            (attribute, if is_spatial { stream.count() } else { stream.bytes().address() })
        });
        let indices = geometry.indices.as_ref().map(|indices| indices.bytes().address());
        (geometry.mode, indices, Vec::from_iter(streams))
    };
    Vec::from_iter(mesh.primitives.iter().map(of_primitive))
}

/// A mesh that is the `original` after a `transform`.
struct RigidCopy {
    mesh: Id<Mesh>,
    original: Id<Mesh>,
    transform: DAffine3,
}

fn find_copies(document: &Document, group: Vec<Id<Mesh>>) -> Vec<RigidCopy> {
    // Meshes that already share their vertices need no transform.
    let mut seen = HashSet::default();
    let has_own_vertices = |id: &Id<Mesh>| {
        seen.insert(Vec::from_iter(document.meshes[*id].primitives.iter().map(|it| identity(&it.geometry))))
    };
    let group = Vec::from_iter(group.into_iter().filter(has_own_vertices));
    let mut shapes: Vec<Shape> = group.into_par_iter().map(|id| Shape::new(id, &document.meshes[id])).collect();
    shapes.sort_by(|a, b| a.radius.total_cmp(&b.radius));
    let mut originals = Vec::<(Shape, [usize; 2])>::new();
    let mut copies = Vec::new();
    for shape in shapes {
        let as_copy_of = |(original, anchors): &(Shape, [usize; 2])| {
            let transform = shape.frame(*anchors)? * original.frame(*anchors)?.inverse();
            original.matches(&shape, &transform).then_some(RigidCopy {
                mesh: shape.id,
                original: original.id,
                transform,
            })
        };
        if let Some(copy) = originals.iter().rev().take(MAX_COMPARISONS).find_map(as_copy_of) {
            copies.push(copy);
        } else {
            let anchors = shape.anchors();
            originals.push((shape, anchors));
        }
    }
    copies
}

struct Shape<'a> {
    id: Id<Mesh>,
    geometries: Vec<&'a Geometry>,
    positions: Cow<'a, [[f32; 3]]>,
    centroid: DVec3,
    /// This is the root mean square distance from the centroid.
    radius: f64,
}

impl<'a> Shape<'a> {
    fn new(id: Id<Mesh>, mesh: &'a Mesh) -> Self {
        let geometries = Vec::from_iter(mesh.primitives.iter().map(|primitive| &primitive.geometry));
        let lists = geometries.iter().filter_map(|geometry| Some(geometry.positions()?.vectors::<3>()));
        let positions = lists.reduce(|mut all, more| {
            all.to_mut().extend_from_slice(&more);
            all
        });
        let mut shape =
            Self { id, geometries, positions: positions.unwrap_or_default(), centroid: DVec3::ZERO, radius: 0.0 };
        let count = shape.positions.len() as f64;
        shape.centroid = shape.offsets().sum::<DVec3>() / count;
        shape.radius = (shape.offsets().map(DVec3::length_squared).sum::<f64>() / count).sqrt();
        shape
    }

    fn offset(&self, vertex: usize) -> DVec3 {
        Vec3::from(self.positions[vertex]).as_dvec3() - self.centroid
    }

    fn offsets(&self) -> impl Iterator<Item = DVec3> {
        (0..self.positions.len()).map(|vertex| self.offset(vertex))
    }

    /// Returns the vertex that is furthest from the centroid, and the one that is furthest from the line through both.
    fn anchors(&self) -> [usize; 2] {
        let furthest = |distance: &dyn Fn(DVec3) -> f64| {
            self.offsets().map(distance).enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(vertex, _)| vertex)
        };
        let first = furthest(&DVec3::length_squared);
        [first, furthest(&|offset| offset.cross(self.offset(first)).length_squared())]
    }

    /// Returns the orthonormal frame that two vertices span with the centroid.
    fn frame(&self, [first, second]: [usize; 2]) -> Option<DAffine3> {
        let x = self.offset(first).try_normalize()?;
        let z = x.cross(self.offset(second)).try_normalize()?;
        Some(DAffine3::from_mat3_translation(DMat3::from_cols(x, z.cross(x), z), self.centroid))
    }

    fn matches(&self, other: &Self, transform: &DAffine3) -> bool {
        let magnitude = self.centroid.length().max(other.centroid.length()) + self.radius;
        let tolerance = (ROUNDING[0] * magnitude + ROUNDING[1]).min(MAX_DEVIATION * self.radius);
        let is_near = |from: DVec3, to: DVec3, tolerance: f64| (transform.matrix3 * from).distance(to) <= tolerance;
        let has_same_directions = |(from, to): (&&Geometry, &&Geometry)| {
            [(Attribute::Normal, 3), (Attribute::Tangent, 4)].iter().all(|(attribute, width)| {
                let [from, to] =
                    [from, to].map(|it| it.attributes.get(attribute).map(|it| it.values()).unwrap_or_default());
                from.chunks(*width).zip(to.chunks(*width)).all(|(from, to)| {
                    let [a, b] = [from, to].map(|vector| Vec3::from_slice(vector).as_dvec3());
                    is_near(a, b, DIRECTION_TOLERANCE) && from[3..] == to[3..]
                })
            })
        };
        self.offsets().zip(other.offsets()).all(|(from, to)| is_near(from, to, tolerance))
            && self.geometries.iter().zip(&other.geometries).all(has_same_directions)
    }
}
