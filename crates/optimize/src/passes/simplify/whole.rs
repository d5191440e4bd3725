//! The triangle primitives of one mesh as one surface, so that their shared borders stay closed and still get simpler.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use gltfpack_core::simplify::{Moved, VertexFlags, Vertices};
use gltfpack_core::{VertexStream, weld};
use gltfpack_document::{Attribute, Geometry, Stream};

use super::poses;
use super::signals::Signals;

/// A position as a key.
pub(super) type Place = [u32; 3];

pub(super) fn place(position: [f32; 3]) -> Place {
    position.map(|value| (value + 0.0).to_bits())
}

/// What the scene needs of a mesh.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Locks {
    /// Where it closes against another.
    pub(super) places: BTreeSet<Place>,
    /// Those that an animation magnifies.
    pub(super) joints: Vec<u16>,
}

pub(super) struct Whole {
    geometries: Vec<Geometry>,
    /// The first vertex of each primitive.
    starts: Vec<u32>,
    pub(super) indices: Vec<u32>,
    /// Triangles that every level has as they are.
    held: Vec<u32>,
    positions: Vec<[f32; 3]>,
    signals: Signals,
    flags: Vec<VertexFlags>,
    /// For each primitive, its [`face_ids`].
    ids: Vec<Vec<Attribute>>,
    /// For each kind of [`Seams`].
    groups: [OnceCell<Vec<u32>>; 2],
}

/// The seams that must hold.
#[derive(Clone, Copy)]
pub(super) enum Seams {
    /// Those between primitives, and between the features of one.
    Materials,
    /// Also those of UVs, skins, morph targets and custom attributes, where a wrong value is not just a wrong shade.
    Mapping,
}

impl Whole {
    /// `share` of the triangles are to stay.
    pub(super) fn new(mut geometries: Vec<Geometry>, share: f32, locks: &Locks, keeps_order: bool) -> Self {
        let signals = Signals::of(&geometries, share);
        let ids = geometries.iter().map(face_ids).collect();
        let [mut starts, mut indices, mut held, mut magnified] = [(); 4].map(|()| Vec::new());
        let mut positions = Vec::new();
        for geometry in &mut geometries {
            let start = positions.len() as u32;
            let mut own =
                geometry.indices.as_mut().map(|stream| stream.edit_indices(std::mem::take)).unwrap_or_default();
            let own_magnified = poses::magnified(geometry, &own, &locks.joints);
            held.extend(
                poses::take_held(geometry, &mut own, &own_magnified, keeps_order).iter().map(|index| index + start),
            );
            magnified.extend(own_magnified.iter().map(|index| index + start));
            match start {
                0 => indices = own,
                _ => indices.extend(own.iter().map(|index| index + start)),
            }
            positions.extend_from_slice(&geometry.attributes[&Attribute::Position].vectors::<3>());
            starts.push(start);
        }
        let mut flags = vec![VertexFlags::NONE; positions.len()];
        let in_contact = (0..)
            .zip(&positions)
            .filter(|(_, position)| !locks.places.is_empty() && locks.places.contains(&place(**position)));
        let locked = in_contact.map(|(vertex, _)| vertex).chain(magnified).chain(held.iter().copied());
        locked.for_each(|vertex| flags[vertex as usize] = VertexFlags::LOCK);
        Self { geometries, starts, indices, held, positions, signals, flags, ids, groups: Default::default() }
    }

    /// The number of triangles that stay for the sake of a pose.
    pub(super) fn held_count(&self) -> usize {
        self.held.len() / 3
    }

    pub(super) fn vertex_count(&self) -> usize {
        self.positions.len()
    }

    /// With the groups that tell which `seams` must hold, if some may be crossed.
    pub(super) fn vertices(&self, seams: Option<Seams>) -> Vertices<'_> {
        let groups = seams.map_or(&[][..], |seams| self.groups[seams as usize].get_or_init(|| self.groups(seams)));
        let vertices = Vertices::new(&self.positions).with_attributes(&self.signals.values, &self.signals.weights);
        vertices.with_flags(&self.flags).with_groups(groups)
    }

    /// Makes the seams of [`Seams::Mapping`] hold in permissive mode, but not in sloppy simplification.
    pub(super) fn protect_mapping(&mut self) {
        let points = weld::by_position(&self.positions);
        let groups = self.groups(Seams::Mapping);
        let first_groups = points.apply_to_vertices(&groups);
        for ((flags, group), &point) in self.flags.iter_mut().zip(groups).zip(points.table()) {
            if group != first_groups[point as usize] {
                *flags = *flags | VertexFlags::PROTECT;
            }
        }
    }

    /// They have no indices.
    pub(super) fn into_geometries(self) -> Vec<Geometry> {
        self.geometries
    }

    /// A group for each vertex. Two at one place are in the same one unless a seam that must hold parts them.
    fn groups(&self, seams: Seams) -> Vec<u32> {
        let of_primitive = |((geometry, &start), ids): ((&Geometry, &u32), &Vec<Attribute>)| {
            let holds = |attribute: &Attribute| match seams {
                Seams::Materials => ids.contains(attribute),
                Seams::Mapping => !matches!(attribute, Attribute::Normal | Attribute::Tangent | Attribute::Color(_)),
            };
            let streams = geometry.streams().skip(1).filter(|(attribute, _)| holds(attribute));
            let keys: Vec<VertexStream> = streams.map(|(_, stream)| stream.view()).collect();
            match keys.is_empty() {
                true => vec![start; geometry.vertex_count()],
                false => weld::exact(&keys).table().iter().map(|group| group + start).collect(),
            }
        };
        self.geometries.iter().zip(&self.starts).zip(&self.ids).flat_map(of_primitive).collect()
    }

    fn owner(&self, vertex: u32) -> usize {
        self.starts.partition_point(|&start| start <= vertex) - 1
    }

    /// Triangles of the whole, after the held ones, as a list for each primitive.
    pub(super) fn split(&self, indices: &[u32]) -> Vec<Vec<u32>> {
        let mut lists = vec![Vec::new(); self.starts.len()];
        for triangle in self.held.chunks_exact(3).chain(indices.chunks_exact(3)) {
            let owner = self.owner(triangle[0]);
            lists[owner].extend(triangle.iter().map(|vertex| vertex - self.starts[owner]));
        }
        lists
    }

    /// Each primitive with its vertices `moved`.
    pub(super) fn moved(&self, moved: &Moved) -> Vec<Geometry> {
        let mut changes = vec![Vec::new(); self.starts.len()];
        moved.vertices.iter().enumerate().for_each(|(at, &vertex)| changes[self.owner(vertex)].push(at));
        let mut geometries = self.geometries.clone();
        let row = self.signals.weights.len();
        for (number, (geometry, changes)) in
            geometries.iter_mut().zip(changes).enumerate().filter(|(_, (_, changes))| !changes.is_empty())
        {
            let vertex = |at: usize| (moved.vertices[at] - self.starts[number]) as usize;
            let place = |values: &mut [f32]| {
                changes.iter().for_each(|&at| values.as_chunks_mut().0[vertex(at)] = moved.positions[at])
            };
            geometry.attributes.entry(Attribute::Position).and_modify(|stream: &mut Stream| stream.edit_values(place));
            self.signals.store(
                number,
                geometry,
                changes.iter().map(|&at| (vertex(at), &moved.attributes[at * row..][..row])),
            );
        }
        geometries
    }
}

/// The custom attributes that have one value on each triangle, as feature ids do. No triangle may come to mix them.
fn face_ids(geometry: &Geometry) -> Vec<Attribute> {
    let is_id = |(attribute, stream): &(&Attribute, &Stream)| {
        let value = |vertex: u32| &stream.bytes()[vertex as usize * stream.stride()..][..stream.format().size()];
        let agrees = |&[a, b, c]: &[u32; 3]| value(a) == value(b) && value(b) == value(c);
        matches!(attribute, Attribute::Custom(_)) && geometry.index_list().as_chunks().0.iter().all(agrees)
    };
    geometry.attributes.iter().filter(is_id).map(|(attribute, _)| attribute.clone()).collect()
}
