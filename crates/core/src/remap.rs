//! Remap tables, which renumber vertices.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::Pod;

use crate::chunks::{CHUNK, atomic_array, for_each_chunk};
use crate::parallel::*;
use crate::{Index, index, prefetch};

/// A renumbering of vertices, which may also merge some and drop others.
///
/// Welding and vertex ordering return one; apply it to the indices and to every attribute.
///
/// ```
/// use gltfpack_core::{VertexStream, weld};
///
/// let vertices = [7u32, 7, 9];
/// let mut indices = [2u16, 1, 0];
/// let remap = weld::exact(&[VertexStream::new(&vertices)]);
/// remap.apply_to_indices(&mut indices);
/// assert_eq!((remap.apply_to_vertices(&vertices), indices), (vec![7, 9], [1, 0, 0]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remap {
    table: Vec<u32>,
    sources: Vec<u32>,
    /// This is set if the table drops a vertex.
    drops_vertices: bool,
}

impl Remap {
    /// The entry in [`table`](Self::table) for a vertex that the remap drops.
    pub const UNUSED: u32 = u32::MAX;

    /// Creates a remap that merges no vertices.
    pub(crate) fn new(table: Vec<u32>, sources: Vec<u32>) -> Self {
        Self { drops_vertices: sources.len() < table.len(), table, sources }
    }

    /// Merges each vertex into its representative, which is the vertex itself or an earlier one that represents itself.
    pub(crate) fn from_representatives(mut table: Vec<u32>) -> Self {
        let mut sources = Vec::with_capacity(table.len());
        for vertex in 0..table.len() {
            let representative = table[vertex];
            if representative as usize == vertex {
                table[vertex] = sources.len() as u32;
                sources.push(representative);
            } else {
                table[vertex] = table[representative as usize];
            }
        }
        Self { table, sources, drops_vertices: false }
    }

    /// Puts some of `count` vertices in the order of `sources`, which must not repeat a vertex.
    pub(crate) fn from_order(sources: Vec<u32>, count: usize) -> Self {
        let table = atomic_array(count, |_| Self::UNUSED);
        sources.par_chunks(CHUNK).enumerate().for_each(|(chunk_index, chunk)| {
            ((chunk_index * CHUNK) as u32..).zip(chunk).for_each(|(new, &old)| table[old as usize].store(new, Relaxed));
        });
        Self::new(table.into_iter().map(AtomicU32::into_inner).collect(), sources)
    }

    /// Returns the new index of each old vertex, or [`UNUSED`](Self::UNUSED) if the vertex is dropped.
    pub fn table(&self) -> &[u32] {
        &self.table
    }

    pub(crate) fn into_table(self) -> Vec<u32> {
        self.table
    }

    /// Returns, for each new vertex, the lowest index of the old vertices that map to it.
    pub fn sources(&self) -> &[u32] {
        &self.sources
    }

    /// Returns the number of vertices after remapping.
    pub fn vertex_count(&self) -> usize {
        self.sources.len()
    }

    /// Returns whether applying the remap would change nothing.
    pub fn is_identity(&self) -> bool {
        self.sources.len() == self.table.len() && (0..).zip(&self.table).all(|(old, &new)| old == new)
    }

    /// Replaces each index with the new index of its vertex.
    ///
    /// # Panics
    /// Panics if an index is out of range or refers to a dropped vertex, or if a new index does not fit the index type.
    pub fn apply_to_indices(&self, indices: &mut [impl Index]) {
        index::edit(indices, |indices| self.renumber(indices));
    }

    fn renumber(&self, indices: &mut [u32]) {
        for_each_chunk(indices, |_, chunk| {
            let table = self.table();
            for batch in chunk.chunks_mut(3 * prefetch::BATCH) {
                if table.len() > prefetch::MIN_TABLE_LEN {
                    prefetch::sample(batch, |old| table[old as usize]);
                }
                let (quads, rest) = batch.as_chunks_mut::<4>();
                quads.iter_mut().for_each(|quad| *quad = quad.map(|index| table[index as usize]));
                rest.iter_mut().for_each(|index| *index = table[*index as usize]);
                let drops_vertices = self.drops_vertices && batch.contains(&Self::UNUSED);
                assert!(!drops_vertices, "an index names a vertex that the remap drops");
            }
        });
    }

    /// Returns the values of the new vertices. Where several vertices merge, the one with the lowest index supplies the
    /// value.
    ///
    /// # Panics
    /// Panics if there is not one value for each old vertex.
    pub fn apply_to_vertices<T: Pod>(&self, vertices: &[T]) -> Vec<T> {
        assert_eq!(vertices.len(), self.table.len(), "there must be one value for each old vertex");
        let mut remapped = bytemuck::zeroed_vec(self.vertex_count());
        self.apply_to_bytes(bytemuck::cast_slice_mut(&mut remapped), bytemuck::cast_slice(vertices), size_of::<T>());
        remapped
    }

    /// Does the same as [`apply_to_vertices`](Self::apply_to_vertices) for tightly packed values of `size` bytes each.
    ///
    /// # Panics
    /// Panics if `source` is not one value for each old vertex, or `destination` not one for each new vertex.
    pub fn apply_to_bytes(&self, destination: &mut [u8], source: &[u8], size: usize) {
        assert_eq!(source.len(), self.table.len() * size, "the source must hold one value for each old vertex");
        assert_eq!(destination.len(), self.vertex_count() * size, "the destination must fit the new vertices");
        match size {
            0 => {}
            4 => self.gather::<4>(destination, source),
            8 => self.gather::<8>(destination, source),
            12 => self.gather::<12>(destination, source),
            16 => self.gather::<16>(destination, source),
            _ => destination.par_chunks_exact_mut(size).zip(&self.sources).with_min_len(CHUNK).for_each(
                |(value, &old)| {
                    value.copy_from_slice(&source[old as usize * size..][..size]);
                },
            ),
        }
    }

    fn gather<const SIZE: usize>(&self, destination: &mut [u8], source: &[u8]) {
        let source = source.as_chunks::<SIZE>().0;
        for_each_chunk(destination.as_chunks_mut::<SIZE>().0, |start, chunk| {
            for (value, &old) in chunk.iter_mut().zip(&self.sources[start..]) {
                *value = source[old as usize];
            }
        });
    }
}
