//! The triangle primitives of a mesh, merged so that their shared borders can be simplified without opening cracks.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use gltfpack_core::simplify::{Moved, VertexFlags, Vertices};
use gltfpack_core::{VertexStream, weld};
use gltfpack_document::{Attribute, Geometry, Stream};

use super::attributes::WeightedAttributes;
use super::fit::Fitter;
use super::{importance, poses};
use crate::support::{PositionKey, position_key};

/// The parts of a mesh that simplification must not change.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Locks {
    /// The mesh meets another mesh at these positions.
    pub(super) positions: BTreeSet<PositionKey>,
    /// An animation magnifies these joints.
    pub(super) joints: Vec<u16>,
}

/// The triangle primitives of one mesh, with a single vertex numbering and a single index list.
pub(super) struct MergedMesh {
    geometries: Vec<Geometry>,
    /// These are the indices of each primitive's first vertex.
    starts: Vec<u32>,
    pub(super) indices: Vec<u32>,
    /// Every level has these triangles unchanged.
    fixed: Vec<u32>,
    positions: Vec<[f32; 3]>,
    attributes: WeightedAttributes,
    flags: Vec<VertexFlags>,
    /// This is empty if all vertices are equally important.
    importance: Vec<f32>,
    /// These are the [`face_ids`] of each primitive.
    ids: Vec<Vec<Attribute>>,
    /// The vertex groups are computed on demand for each kind of [`Seams`].
    groups: [OnceCell<Vec<u32>>; 2],
}

/// The seams that must be preserved.
#[derive(Clone, Copy)]
pub(super) enum Seams {
    /// The seams between primitives, and between the features of one primitive, are preserved.
    Materials,
    /// So are those of UVs, skins, morph targets and custom attributes, where a wrong value does more than change a
    /// shade.
    Mapping,
}

impl MergedMesh {
    /// Merges the geometries, of whose triangles about `ratio` will remain.
    pub(super) fn new(mut geometries: Vec<Geometry>, ratio: f32, locks: &Locks, keeps_order: bool) -> Self {
        let importance = importance::take(&mut geometries);
        let attributes = WeightedAttributes::of(&geometries, ratio);
        let ids = geometries.iter().map(face_ids).collect();
        let [mut starts, mut indices, mut fixed, mut magnified] = [(); 4].map(|()| Vec::new());
        let mut positions = Vec::new();
        for geometry in &mut geometries {
            let start = positions.len() as u32;
            let mut local =
                geometry.indices.as_mut().map(|stream| stream.edit_indices(std::mem::take)).unwrap_or_default();
            let local_magnified = poses::magnified(geometry, &local, &locks.joints);
            fixed.extend(
                poses::take_fixed_triangles(geometry, &mut local, &local_magnified, keeps_order)
                    .iter()
                    .map(|index| index + start),
            );
            magnified.extend(local_magnified.iter().map(|index| index + start));
            match start {
                0 => indices = local,
                _ => indices.extend(local.iter().map(|index| index + start)),
            }
            positions.extend_from_slice(&geometry.attributes[&Attribute::Position].vectors::<3>());
            starts.push(start);
        }
        let mut flags = vec![VertexFlags::NONE; positions.len()];
        let shared = foldhash::HashSet::from_iter(&locks.positions);
        let on_shared_border = (0..)
            .zip(&positions)
            .filter(|(_, position)| !shared.is_empty() && shared.contains(&position_key(**position)));
        let locked = on_shared_border.map(|(vertex, _)| vertex).chain(magnified).chain(fixed.iter().copied());
        locked.for_each(|vertex| flags[vertex as usize] = VertexFlags::LOCK);
        Self {
            geometries,
            starts,
            indices,
            fixed,
            positions,
            attributes,
            flags,
            importance,
            ids,
            groups: Default::default(),
        }
    }

    /// Returns the number of triangles that are left unsimplified because a pose needs them.
    pub(super) fn fixed_triangle_count(&self) -> usize {
        self.fixed.len() / 3
    }

    pub(super) fn vertex_count(&self) -> usize {
        self.positions.len()
    }

    /// Returns the simplifier's view of the vertices. Only the given `seams` are preserved, or all of them for `None`.
    pub(super) fn vertices(&self, seams: Option<Seams>) -> Vertices<'_> {
        let groups = seams.map_or(&[][..], |seams| self.groups[seams as usize].get_or_init(|| self.groups(seams)));
        let vertices =
            Vertices::new(&self.positions).with_attributes(&self.attributes.values, &self.attributes.weights);
        vertices.with_flags(&self.flags).with_groups(groups).with_importance(&self.importance)
    }

    /// Returns the source for fitting. The vertices must have been given their importance.
    pub(super) fn fitter(&self) -> Fitter<'_> {
        Fitter::new(&self.indices, &self.positions, &self.importance, self.attributes.weights.is_empty())
    }

    /// Preserves the seams of [`Seams::Mapping`] in permissive mode, but not in sloppy simplification.
    pub(super) fn protect_mapping_seams(&mut self) {
        let points = weld::by_position(&self.positions);
        let groups = self.groups(Seams::Mapping);
        let first_groups = points.apply_to_vertices(&groups);
        for ((flags, group), &point) in self.flags.iter_mut().zip(groups).zip(points.table()) {
            if group != first_groups[point as usize] {
                *flags = *flags | VertexFlags::PROTECT;
            }
        }
    }

    /// Returns the geometries, whose index lists are empty.
    pub(super) fn into_geometries(self) -> Vec<Geometry> {
        self.geometries
    }

    /// Returns a group for each vertex. Two vertices at one position share a group unless a preserved seam separates
    /// them.
    fn groups(&self, seams: Seams) -> Vec<u32> {
        let of_primitive = |((geometry, &start), ids): ((&Geometry, &u32), &Vec<Attribute>)| {
            let is_preserved = |attribute: &Attribute| match seams {
                Seams::Materials => ids.contains(attribute),
                Seams::Mapping => !matches!(attribute, Attribute::Normal | Attribute::Tangent | Attribute::Color(_)),
            };
            let streams = geometry.streams().skip(1).filter(|(attribute, _)| is_preserved(attribute));
            let keys: Vec<VertexStream> = streams.map(|(_, stream)| stream.view()).collect();
            match keys.is_empty() {
                true => vec![start; geometry.vertex_count()],
                false => weld::exact(&keys).table().iter().map(|group| group + start).collect(),
            }
        };
        self.geometries.iter().zip(&self.starts).zip(&self.ids).flat_map(of_primitive).collect()
    }

    fn primitive_of(&self, vertex: u32) -> usize {
        self.starts.partition_point(|&start| start <= vertex) - 1
    }

    /// Splits merged indices into a list per primitive. The fixed triangles come first.
    pub(super) fn split(&self, indices: &[u32]) -> Vec<Vec<u32>> {
        let mut lists = vec![Vec::new(); self.starts.len()];
        for triangle in self.fixed.chunks_exact(3).chain(indices.chunks_exact(3)) {
            let primitive = self.primitive_of(triangle[0]);
            lists[primitive].extend(triangle.iter().map(|vertex| vertex - self.starts[primitive]));
        }
        lists
    }

    /// Returns each primitive with the simplifier's updated positions and attributes.
    pub(super) fn with_moved_vertices(&self, moved: &Moved) -> Vec<Geometry> {
        let mut changes = vec![Vec::new(); self.starts.len()];
        moved.vertices.iter().enumerate().for_each(|(change, &vertex)| changes[self.primitive_of(vertex)].push(change));
        let mut geometries = self.geometries.clone();
        let row = self.attributes.weights.len();
        for (index, (geometry, changes)) in
            geometries.iter_mut().zip(changes).enumerate().filter(|(_, (_, changes))| !changes.is_empty())
        {
            let vertex = |change: usize| (moved.vertices[change] - self.starts[index]) as usize;
            let set_positions = |values: &mut [f32]| {
                changes.iter().for_each(|&change| values.as_chunks_mut().0[vertex(change)] = moved.positions[change])
            };
            geometry
                .attributes
                .entry(Attribute::Position)
                .and_modify(|stream: &mut Stream| stream.edit_values(set_positions));
            self.attributes.store(
                index,
                geometry,
                changes.iter().map(|&change| (vertex(change), &moved.attributes[change * row..][..row])),
            );
        }
        geometries
    }
}

/// Returns the custom attributes that are constant on each triangle, as feature IDs are. No triangle may mix their
/// values.
fn face_ids(geometry: &Geometry) -> Vec<Attribute> {
    let is_id = |(attribute, stream): &(&Attribute, &Stream)| {
        let value = |vertex: u32| &stream.bytes()[vertex as usize * stream.stride()..][..stream.format().size()];
        let is_constant = |&[a, b, c]: &[u32; 3]| value(a) == value(b) && value(b) == value(c);
        matches!(attribute, Attribute::Custom(_)) && geometry.index_list().as_chunks().0.iter().all(is_constant)
    };
    geometry.attributes.iter().filter(is_id).map(|(attribute, _)| attribute.clone()).collect()
}
