//! Baking the meshes of one frame into one, with a primitive for each material.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use glam::{DMat4, DVec3};
use gltfpack_document::{Attribute, Document, Id, Limits, Mesh, Node, Pin, Primitive, Result, Stream, Transform, Trs};
use rayon::prelude::*;

use super::anchors::{Anchors, Holder, Placement};
use super::origins::clusters;
use crate::Options;
use crate::analysis::is_blended;
use crate::analysis::mesh_users;
use crate::passes::mesh::{Piece, join};
use crate::support::{group_by, identity};

/// No primitive grows past this, so that counts fit their types and a loader can still allocate it.
const MAX_CORNERS: usize = 1 << 30;

/// What can be done with the primitives of one mesh.
struct Prospects {
    /// For each primitive that may move to another mesh, its position and a number for all that it could be joined to.
    movable: Vec<(usize, usize)>,
    /// Moving them costs something, so it has to save a draw call.
    is_reluctant: bool,
}

/// Takes the primitives that can be baked off their nodes. Merging allows copies and blended primitives.
pub(super) fn bake(
    document: &mut Document,
    anchors: &Anchors,
    placements: &[Placement],
    options: &Options,
) -> Result<Vec<Holder>> {
    if options.copies.merge {
        check_growth(document, placements, &options.reading.limits)?;
    }
    let prospects = prospects(document, options.copies.merge);
    let candidates = placements.iter().filter(|placement| {
        let is_invertible = placement.matrix.determinant().is_normal() && placement.matrix.is_finite();
        is_invertible && !prospects[placement.mesh.index()].movable.is_empty()
    });
    let groups = group_by(candidates.map(|placement| ((placement.frame, placement.skin), placement)));
    let pools: Vec<_> = (groups.into_par_iter())
        .flat_map(|group| Pool::divide(group, &prospects, anchors))
        .map(|pool| (pool.mesh(document, &prospects), pool))
        .collect();

    let mut remainders: HashMap<Id<Mesh>, Option<Id<Mesh>>> = HashMap::default();
    let mut holders = Vec::new();
    for (mesh, Pool { members, transform, .. }) in pools {
        for member in &members {
            let remainder = || remainder(document, member.mesh, &prospects[member.mesh.index()]);
            let remainder = *remainders.entry(member.mesh).or_insert_with(remainder);
            let node = &mut document.nodes[member.node];
            node.mesh = remainder;
            node.skin = member.skin.filter(|_| remainder.is_some());
        }
        let mesh = Some(document.meshes.add(mesh));
        let skin = members[0].skin;
        holders.push((members[0].frame, Node { transform, mesh, skin, ..Node::default() }));
    }
    Ok(holders)
}

/// A small file can draw a large mesh very often.
fn check_growth(document: &Document, placements: &[Placement], limits: &Limits) -> Result<()> {
    let size = |Primitive { geometry, .. }: &Primitive| {
        let streams = geometry.streams().map(|(_, stream)| stream).chain(&geometry.indices);
        streams.map(|stream| 4 * (stream.count() * stream.format().accessor_type.width()) as u64).sum::<u64>()
    };
    let sizes: Vec<u64> = document.meshes.iter().map(|mesh| mesh.primitives.iter().map(size).sum()).collect();
    // Every mesh may be joined within itself, placed or not.
    let mut copies = vec![0u64; sizes.len()];
    placements.iter().for_each(|placement| copies[placement.mesh.index()] += 1);
    let baked = sizes.iter().zip(copies).map(|(size, copies)| size.saturating_mul(copies.max(1)));
    let mut seen = HashSet::default();
    let stored = document.primitives().filter(|primitive| seen.insert(identity(&primitive.geometry))).map(size).sum();
    limits.check_growth("the copies that -mm bakes", baked.fold(0, u64::saturating_add), stored)
}

fn prospects(document: &Document, merges: bool) -> Vec<Prospects> {
    let mut uses = HashMap::default();
    for (mesh, users) in document.meshes.iter().zip(mesh_users(document)) {
        mesh.primitives
            .iter()
            .for_each(|primitive| *uses.entry(identity(&primitive.geometry)).or_insert(0) += users.len());
    }
    let mut kinds = HashMap::default();
    let of_mesh = |mesh| {
        let Mesh { primitives, meta, tag, .. }: &Mesh = mesh;
        let mut prospects = Prospects { movable: Vec::new(), is_reluctant: false };
        for (index, primitive) in primitives.iter().enumerate() {
            let is_shared = uses[&identity(&primitive.geometry)] > 1;
            let is_held = tag.is_some() || meta.pinned(Pin::IDENTITY) || primitive.meta.pinned(Pin::MESH_SPACE);
            let kind =
                kind(primitive).filter(|_| !is_held && (merges || !is_shared && !is_blended(document, primitive)));
            let moves = kind.is_some();
            let next = kinds.len();
            prospects.movable.extend(kind.map(|kind| (index, *kinds.entry(kind).or_insert(next))));
            prospects.is_reluctant |=
                !moves || is_shared || primitive.geometry.positions().is_some_and(Stream::is_quantized);
        }
        prospects
    };
    document.meshes.iter().map(of_mesh).collect()
}

/// Equal for primitives that can be joined. None for one that must stay as it is.
fn kind(primitive: &Primitive) -> Option<impl Hash + Eq + Send> {
    let Primitive { geometry, material, meta } = primitive;
    let layout = geometry.streams().map(|(attribute, stream)| {
        // Other attributes can be converted to floats, but an id has to stay exact.
        let format = matches!(attribute, Attribute::Custom(_)).then_some(stream.format());
        (attribute, stream.format().accessor_type, format)
    });
    let sizes = geometry.targets.iter().map(|target| target.len());
    (!meta.pinned(Pin::IDENTITY | Pin::DATA))
        .then(|| (*material, meta, geometry.mode, Vec::from_iter(layout), Vec::from_iter(sizes)))
}

/// Placements that become one mesh.
struct Pool<'a> {
    members: Vec<&'a Placement>,
    /// Of the node that draws it.
    transform: Transform,
    /// From the frame into that node. None if the members are there already.
    inward: Option<DMat4>,
}

impl<'a> Pool<'a> {
    fn divide(mut members: Vec<&'a Placement>, prospects: &[Prospects], anchors: &Anchors) -> Vec<Self> {
        let kinds = |member: &Placement| prospects[member.mesh.index()].movable.iter().map(|&(_, kind)| kind);
        let mut counts = HashMap::default();
        members.iter().flat_map(|member| kinds(member)).for_each(|kind| *counts.entry(kind).or_insert(0) += 1);
        members.retain(|member| {
            !prospects[member.mesh.index()].is_reluctant || kinds(member).any(|kind| counts[&kind] > 1)
        });

        let Some(&first) = members.first() else { return Vec::new() };
        if members.len() == 1 && anchors.is_anchor[first.node.index()] {
            return Vec::new();
        }
        if let Some(trs) = Trs::of(&first.matrix).filter(|_| members.iter().all(|member| member.matrix == first.matrix))
        {
            return vec![Self { members, transform: super::flatten::shortened(trs), inward: None }];
        }
        let pool = |(translation, members): (DVec3, _)| Self {
            members,
            transform: Transform::Trs(Trs { translation, ..Trs::IDENTITY }),
            inward: Some(DMat4::from_translation(-translation)),
        };
        clusters(members).into_iter().map(pool).collect()
    }

    fn mesh(&self, document: &Document, prospects: &[Prospects]) -> Mesh {
        let pieces = self.members.iter().flat_map(|member| {
            let matrix = self.inward.map(|inward| inward * member.matrix).filter(|matrix| *matrix != DMat4::IDENTITY);
            let movable = prospects[member.mesh.index()].movable.iter();
            movable.map(move |&(index, kind)| {
                (kind, Piece { primitive: &document.meshes[member.mesh].primitives[index], matrix })
            })
        });
        Mesh { primitives: join_each(group_by(pieces)), ..Mesh::default() }
    }
}

fn join_each(groups: Vec<Vec<Piece>>) -> Vec<Primitive> {
    let batches = groups.iter().flat_map(|pieces| {
        let size =
            |piece: &Piece| piece.primitive.geometry.vertex_count().max(piece.primitive.geometry.element_count() * 3);
        let mut rest = pieces.as_slice();
        std::iter::from_fn(move || {
            let totals = rest.iter().scan(0, |total, piece| Some(std::mem::replace(total, *total + size(piece))));
            rest.split_off(..totals.take_while(|&before| before < MAX_CORNERS).count())
                .filter(|batch| !batch.is_empty())
        })
    });
    batches.collect::<Vec<_>>().into_par_iter().map(join).collect()
}

/// A mesh of the primitives that cannot move, if there are any.
fn remainder(document: &mut Document, mesh: Id<Mesh>, prospects: &Prospects) -> Option<Id<Mesh>> {
    let has_moved = |index: usize| prospects.movable.binary_search_by_key(&index, |&(index, _)| index).is_ok();
    let all = document.meshes[mesh].primitives.iter().enumerate();
    let primitives: Vec<Primitive> =
        all.filter(|(index, _)| !has_moved(*index)).map(|(_, kept)| kept.clone()).collect();
    (!primitives.is_empty()).then(|| document.meshes.add(Mesh { primitives, ..Mesh::default() }))
}

/// Joins the like primitives of each mesh that is drawn, but for those that share their geometry with others.
pub(super) fn join_within_meshes(document: &mut Document, merges: bool) {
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
            let joins = merges || uses[&identity(&primitive.geometry)] == 1 && !is_blended(document, primitive);
            (kind(primitive).filter(|_| joins).ok_or(index), Piece { primitive, matrix: None })
        });
        let groups = group_by(keyed);
        (groups.len() < mesh.primitives.len()).then(|| (id, join_each(groups)))
    };
    // A pointer may name a primitive by its position.
    let open: Vec<_> =
        drawn().filter(|(_, mesh)| mesh.primitives.len() > 1 && !mesh.meta.pinned(Pin::LABELS)).collect();
    for (id, primitives) in open.into_par_iter().filter_map(regroup).collect::<Vec<_>>() {
        document.meshes[id].primitives = primitives;
    }
}
