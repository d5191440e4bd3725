//! Static batching: bakes the meshes of one rigid group into a single mesh with one primitive per material.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use glam::{DMat4, DVec3};
use gltfpack_document::{Attribute, Document, Id, Limits, Mesh, Node, Pin, Primitive, Result, Stream, Transform, Trs};
use rayon::prelude::*;

use super::origins::clusters;
use super::partition::{NewNode, Partition, Placement};
use crate::Options;
use crate::analysis::mesh_users;
use crate::passes::mesh::{Piece, join};
use crate::support::{group_by, identity};

/// A merged primitive stops growing at this many indices, so that counts fit their types and loaders can allocate it.
const MAX_INDICES: usize = 1 << 30;
/// This many vertices take about as many bytes as one small texture.
const MAX_COPIED_VERTICES: usize = 1 << 15;

/// Describes which primitives of one mesh can be batched.
struct Eligibility {
    /// The index of each primitive that may move to another mesh, and an id that it shares with all compatible
    /// primitives.
    movable: Vec<(usize, usize)>,
    /// Batching the mesh has a cost, such as duplicated or dequantized vertices, so it must save a draw call.
    must_save_draw_call: bool,
}

/// Removes the primitives that can be batched from their nodes, and returns a node for each batch. With `copies.merge`,
/// shared and blended primitives are batched too.
pub(super) fn bake(
    document: &mut Document,
    partition: &Partition,
    placements: &[Placement],
    options: &Options,
) -> Result<Vec<NewNode>> {
    if options.copies.merge {
        check_growth(document, placements, &options.reading.limits)?;
    }
    let eligibility = eligibility(
        document,
        options.copies.merge,
        options.bake.atlas.is_some() && are_copies_cheap(document, placements),
    );
    let candidates = placements.iter().filter(|placement| {
        let is_invertible = placement.matrix.determinant().is_normal() && placement.matrix.is_finite();
        is_invertible && !eligibility[placement.mesh.index()].movable.is_empty()
    });
    let groups = group_by(candidates.map(|placement| ((placement.rigid_group, placement.skin), placement)));
    let batches: Vec<_> = (groups.into_par_iter())
        .flat_map(|group| match options.copies.apply_transforms {
            true => StaticBatch::around_origins(group),
            false => StaticBatch::partition(group, &eligibility, partition),
        })
        .map(|batch| (batch.mesh(document, &eligibility), batch))
        .collect();

    let mut unbatched_meshes: HashMap<Id<Mesh>, Option<Id<Mesh>>> = HashMap::default();
    let mut new_nodes = Vec::new();
    for (mesh, StaticBatch { members, transform, .. }) in batches {
        for member in &members {
            let unbatched_mesh = || unbatched_mesh(document, member.mesh, &eligibility[member.mesh.index()]);
            let unbatched_mesh = *unbatched_meshes.entry(member.mesh).or_insert_with(unbatched_mesh);
            let node = &mut document.nodes[member.node];
            node.mesh = unbatched_mesh;
            node.skin = member.skin.filter(|_| unbatched_mesh.is_some());
        }
        let mesh = Some(document.meshes.add(mesh));
        let skin = members[0].skin;
        new_nodes.push((members[0].rigid_group, Node { transform, mesh, skin, ..Node::default() }));
    }
    Ok(new_nodes)
}

/// Checks the size of the baked copies against the limits, since a small file can draw a large mesh many times.
fn check_growth(document: &Document, placements: &[Placement], limits: &Limits) -> Result<()> {
    let size = |Primitive { geometry, .. }: &Primitive| {
        let streams = geometry.streams().map(|(_, stream)| stream).chain(&geometry.indices);
        streams.map(|stream| 4 * (stream.count() * stream.format().accessor_type.width()) as u64).sum::<u64>()
    };
    let sizes: Vec<u64> = document.meshes.iter().map(|mesh| mesh.primitives.iter().map(size).sum()).collect();
    // Any mesh may have its own primitives merged, so each counts at least once.
    let mut copies = vec![0u64; sizes.len()];
    placements.iter().for_each(|placement| copies[placement.mesh.index()] += 1);
    let baked = sizes.iter().zip(copies).map(|(size, copies)| size.saturating_mul(copies.max(1)));
    let mut seen = HashSet::default();
    let stored = document.primitives().filter(|primitive| seen.insert(identity(&primitive.geometry))).map(size).sum();
    limits.check_growth("the copies that -mm bakes", baked.fold(0, u64::saturating_add), stored)
}

/// Returns whether batching the copies of meshes adds few vertices. An atlas is made to save draw calls, so it does then.
fn are_copies_cheap(document: &Document, placements: &[Placement]) -> bool {
    let primitives = placements.iter().flat_map(|placement| &document.meshes[placement.mesh].primitives);
    let mut seen = HashSet::default();
    let copies = primitives.filter(|primitive| !seen.insert(identity(&primitive.geometry)));
    copies.map(|primitive| primitive.geometry.vertex_count()).sum::<usize>() <= MAX_COPIED_VERTICES
}

fn eligibility(document: &Document, force: bool, joins_copies: bool) -> Vec<Eligibility> {
    let mut uses = HashMap::default();
    for (mesh, users) in document.meshes.iter().zip(mesh_users(document)) {
        mesh.primitives
            .iter()
            .for_each(|primitive| *uses.entry(identity(&primitive.geometry)).or_insert(0) += users.len());
    }
    let mut merge_keys = HashMap::default();
    let of_mesh = |mesh| {
        let Mesh { primitives, meta, tag, .. }: &Mesh = mesh;
        let mut eligibility = Eligibility { movable: Vec::new(), must_save_draw_call: false };
        for (index, primitive) in primitives.iter().enumerate() {
            let is_shared = uses[&identity(&primitive.geometry)] > 1;
            let is_pinned = tag.is_some() || meta.pinned(Pin::IDENTITY) || primitive.meta.pinned(Pin::MESH_SPACE);
            let merge_key = merge_key(primitive).filter(|_| {
                !is_pinned && (force || (joins_copies || !is_shared) && !primitive.is_blended(&document.materials))
            });
            let is_movable = merge_key.is_some();
            let next = merge_keys.len();
            eligibility
                .movable
                .extend(merge_key.map(|merge_key| (index, *merge_keys.entry(merge_key).or_insert(next))));
            eligibility.must_save_draw_call |=
                !is_movable || is_shared || primitive.geometry.positions().is_some_and(Stream::is_quantized);
        }
        eligibility
    };
    document.meshes.iter().map(of_mesh).collect()
}

/// Returns a key that is equal for primitives that can be merged, or `None` if the primitive is pinned.
fn merge_key(primitive: &Primitive) -> Option<impl Hash + Eq + Send> {
    let Primitive { geometry, material, meta } = primitive;
    let layout = geometry.streams().map(|(attribute, stream)| {
        // Other attributes can be converted to floats, but a custom one may be an id that has to stay exact.
        let format = matches!(attribute, Attribute::Custom(_)).then_some(stream.format());
        (attribute, stream.format().accessor_type, format)
    });
    let sizes = geometry.targets.iter().map(|target| target.len());
    (!meta.pinned(Pin::IDENTITY | Pin::DATA))
        .then(|| (*material, meta, geometry.mode, Vec::from_iter(layout), Vec::from_iter(sizes)))
}

/// The placements that are baked into one mesh.
struct StaticBatch<'a> {
    members: Vec<&'a Placement>,
    /// The transform of the node that draws the batch.
    transform: Transform,
    /// The matrix from the rigid group's space to that node's. It is `None` if all members already have that transform.
    to_node: Option<DMat4>,
}

impl<'a> StaticBatch<'a> {
    fn partition(mut members: Vec<&'a Placement>, eligibility: &[Eligibility], partition: &Partition) -> Vec<Self> {
        let merge_keys =
            |member: &Placement| eligibility[member.mesh.index()].movable.iter().map(|&(_, merge_key)| merge_key);
        let mut counts = HashMap::default();
        members
            .iter()
            .flat_map(|member| merge_keys(member))
            .for_each(|merge_key| *counts.entry(merge_key).or_insert(0) += 1);
        members.retain(|member| {
            !eligibility[member.mesh.index()].must_save_draw_call
                || merge_keys(member).any(|merge_key| counts[&merge_key] > 1)
        });

        let Some(&first) = members.first() else { return Vec::new() };
        if members.len() == 1 && partition.is_referenced[first.node.index()] {
            return Vec::new();
        }
        if let Some(trs) = Trs::of(&first.matrix).filter(|_| members.iter().all(|member| member.matrix == first.matrix))
        {
            return vec![Self { members, transform: super::flatten::shortened(trs), to_node: None }];
        }
        Self::around_origins(members)
    }

    /// Returns batches whose vertices take the transforms of all members. Only a distant one keeps a translation.
    fn around_origins(members: Vec<&'a Placement>) -> Vec<Self> {
        let batch = |(translation, members): (DVec3, _)| Self {
            members,
            transform: Transform::Trs(Trs { translation, ..Trs::IDENTITY }),
            to_node: Some(DMat4::from_translation(-translation)),
        };
        clusters(members).into_iter().map(batch).collect()
    }

    fn mesh(&self, document: &Document, eligibility: &[Eligibility]) -> Mesh {
        let pieces = self.members.iter().flat_map(|member| {
            let matrix =
                self.to_node.map(|to_node| to_node * member.matrix).filter(|matrix| *matrix != DMat4::IDENTITY);
            let movable = eligibility[member.mesh.index()].movable.iter();
            movable.map(move |&(index, merge_key)| {
                (merge_key, Piece { primitive: &document.meshes[member.mesh].primitives[index], matrix })
            })
        });
        Mesh { primitives: join_each(group_by(pieces)), ..Mesh::default() }
    }
}

/// Merges each group into one primitive, or into several if it exceeds [`MAX_INDICES`].
fn join_each(groups: Vec<Vec<Piece>>) -> Vec<Primitive> {
    let batches = groups.iter().flat_map(|pieces| {
        let size =
            |piece: &Piece| piece.primitive.geometry.vertex_count().max(piece.primitive.geometry.element_count() * 3);
        let mut rest = pieces.as_slice();
        std::iter::from_fn(move || {
            let totals = rest.iter().scan(0, |total, piece| Some(std::mem::replace(total, *total + size(piece))));
            rest.split_off(..totals.take_while(|&before| before < MAX_INDICES).count())
                .filter(|batch| !batch.is_empty())
        })
    });
    batches.collect::<Vec<_>>().into_par_iter().map(join).collect()
}

/// Adds a mesh with the primitives that were not batched, if there are any.
fn unbatched_mesh(document: &mut Document, mesh: Id<Mesh>, eligibility: &Eligibility) -> Option<Id<Mesh>> {
    let has_moved = |index: usize| eligibility.movable.binary_search_by_key(&index, |&(index, _)| index).is_ok();
    let entries = document.meshes[mesh].primitives.iter().enumerate();
    let primitives: Vec<Primitive> =
        entries.filter(|(index, _)| !has_moved(*index)).map(|(_, kept)| kept.clone()).collect();
    (!primitives.is_empty()).then(|| document.meshes.add(Mesh { primitives, ..Mesh::default() }))
}

/// Merges the compatible primitives within each drawn mesh. Blended primitives, and those that share their geometry
/// with another, are merged only if `force` is set.
pub(super) fn join_within_meshes(document: &mut Document, force: bool) {
    let drawn = || {
        document
            .meshes
            .entries()
            .zip(mesh_users(document))
            .filter(|(_, users)| !users.is_empty())
            .map(|(entry, _)| entry)
    };
    let mut uses = HashMap::default();
    for primitive in drawn().flat_map(|(_, mesh)| &mesh.primitives) {
        *uses.entry(identity(&primitive.geometry)).or_insert(0) += 1;
    }
    let regroup = |(id, mesh): (Id<Mesh>, &Mesh)| {
        let keyed = mesh.primitives.iter().enumerate().map(|(index, primitive)| {
            let may_merge =
                force || uses[&identity(&primitive.geometry)] == 1 && !primitive.is_blended(&document.materials);
            (merge_key(primitive).filter(|_| may_merge).ok_or(index), Piece { primitive, matrix: None })
        });
        let groups = group_by(keyed);
        (groups.len() < mesh.primitives.len()).then(|| (id, join_each(groups)))
    };
    // An animation pointer may refer to a primitive by its index.
    let candidates: Vec<_> =
        drawn().filter(|(_, mesh)| mesh.primitives.len() > 1 && !mesh.meta.pinned(Pin::NAME_AND_EXTRAS)).collect();
    for (id, primitives) in candidates.into_par_iter().filter_map(regroup).collect::<Vec<_>>() {
        document.meshes[id].primitives = primitives;
    }
}
