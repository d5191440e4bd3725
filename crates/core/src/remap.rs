//! Renumbering of vertices.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::Pod;

use crate::parallel::*;
use crate::runs::{RUN, for_each_run, shared_cells};
use crate::{Index, index, warm};

/// A renumbering of vertices, which may also merge some and drop others.
///
/// Welding and vertex ordering return one; apply it to the indices and to every attribute.
///
/// ```
/// use gltfpack_core::{VertexStream, weld};
///
/// let (vertices, mut indices) = ([7u32, 7, 9], [2u16, 1, 0]);
/// let remap = weld::exact(&[VertexStream::new(&vertices)]);
/// remap.apply_to_indices(&mut indices);
/// assert_eq!((remap.apply_to_vertices(&vertices), indices), (vec![7, 9], [1, 0, 0]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remap {
    table: Vec<u32>,
    sources: Vec<u32>,
    /// Whether the table has a vertex that is dropped.
    drops: bool,
}

impl Remap {
    /// The entry of [`table`](Self::table) for a vertex that is dropped.
    pub const UNUSED: u32 = u32::MAX;

    /// Merges none.
    pub(crate) fn new(table: Vec<u32>, sources: Vec<u32>) -> Self {
        Self { drops: sources.len() < table.len(), table, sources }
    }

    /// Merges each vertex into its leader: itself, or an earlier vertex that leads itself.
    pub(crate) fn from_leaders(mut table: Vec<u32>) -> Self {
        let mut sources = Vec::with_capacity(table.len());
        for vertex in 0..table.len() {
            let leader = table[vertex];
            if leader as usize == vertex {
                table[vertex] = sources.len() as u32;
                sources.push(leader);
            } else {
                table[vertex] = table[leader as usize];
            }
        }
        Self { table, sources, drops: false }
    }

    /// Puts some of `count` vertices in the order of `sources`, which has none twice.
    pub(crate) fn from_order(sources: Vec<u32>, count: usize) -> Self {
        let table = shared_cells(count, |_| Self::UNUSED);
        sources.par_chunks(RUN).enumerate().for_each(|(number, run)| {
            ((number * RUN) as u32..).zip(run).for_each(|(new, &old)| table[old as usize].store(new, Relaxed));
        });
        Self::new(table.into_iter().map(AtomicU32::into_inner).collect(), sources)
    }

    /// The new number of each old vertex, or [`UNUSED`](Self::UNUSED).
    pub fn table(&self) -> &[u32] {
        &self.table
    }

    pub(crate) fn into_table(self) -> Vec<u32> {
        self.table
    }

    /// For each new vertex, the lowest-numbered old one that maps to it.
    pub fn sources(&self) -> &[u32] {
        &self.sources
    }

    /// The number of vertices after remapping.
    pub fn vertex_count(&self) -> usize {
        self.sources.len()
    }

    /// Whether applying this would change nothing.
    pub fn is_identity(&self) -> bool {
        self.sources.len() == self.table.len() && (0..).zip(&self.table).all(|(old, &new)| old == new)
    }

    /// Replaces each index by the new number of its vertex.
    ///
    /// # Panics
    /// If an index is out of range or names a vertex that is dropped, or its new number does not fit its type.
    pub fn apply_to_indices(&self, indices: &mut [impl Index]) {
        index::edit(indices, |indices| self.renumber(indices));
    }

    fn renumber(&self, indices: &mut [u32]) {
        for_each_run(indices, |_, run| {
            let table = self.table();
            for batch in run.chunks_mut(3 * warm::BATCH) {
                if table.len() > warm::LARGE {
                    warm::sample(batch, |old| table[old as usize]);
                }
                let (quads, rest) = batch.as_chunks_mut::<4>();
                quads.iter_mut().for_each(|quad| *quad = quad.map(|index| table[index as usize]));
                rest.iter_mut().for_each(|index| *index = table[*index as usize]);
                let drops = self.drops && batch.contains(&Self::UNUSED);
                assert!(!drops, "an index names a vertex that the remap drops");
            }
        });
    }

    /// Returns the values of the new vertices. Of several that merge, the lowest-numbered gives its value.
    ///
    /// # Panics
    /// If there is not one value for each old vertex.
    pub fn apply_to_vertices<T: Pod>(&self, vertices: &[T]) -> Vec<T> {
        assert_eq!(vertices.len(), self.table.len(), "there must be one value for each old vertex");
        let mut remapped = bytemuck::zeroed_vec(self.vertex_count());
        self.apply_to_bytes(bytemuck::cast_slice_mut(&mut remapped), bytemuck::cast_slice(vertices), size_of::<T>());
        remapped
    }

    /// As [`apply_to_vertices`](Self::apply_to_vertices), for tightly packed values of `size` bytes each.
    ///
    /// # Panics
    /// If `source` is not one value for each old vertex, or `destination` not one for each new vertex.
    pub fn apply_to_bytes(&self, destination: &mut [u8], source: &[u8], size: usize) {
        assert_eq!(source.len(), self.table.len() * size, "the source must hold one value for each old vertex");
        assert_eq!(destination.len(), self.vertex_count() * size, "the destination must fit the new vertices");
        match size {
            0 => {}
            4 => self.gather::<4>(destination, source),
            8 => self.gather::<8>(destination, source),
            12 => self.gather::<12>(destination, source),
            16 => self.gather::<16>(destination, source),
            _ => {
                destination.par_chunks_exact_mut(size).zip(&self.sources).with_min_len(RUN).for_each(|(value, &old)| {
                    value.copy_from_slice(&source[old as usize * size..][..size]);
                })
            }
        }
    }

    fn gather<const SIZE: usize>(&self, destination: &mut [u8], source: &[u8]) {
        let source = source.as_chunks::<SIZE>().0;
        for_each_run(destination.as_chunks_mut::<SIZE>().0, |start, run| {
            for (value, &old) in run.iter_mut().zip(&self.sources[start..]) {
                *value = source[old as usize];
            }
        });
    }
}
