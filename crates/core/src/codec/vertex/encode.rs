//! Writes a vertex stream.
//!
//! A block depends on the vertex before it but not on how that vertex was stored, so chunks of blocks are encoded in
//! parallel.

use std::ops::Range;

use bytemuck::Zeroable;

use super::format::{Control, Delta, GROUP_LEN, Layout, MAX_BLOCK_LEN, Plane, Word, width_bytes};
use super::kernel::{ColumnAfterPrevious, Kernel, PACK_WINDOW, Vector};
use super::plan::{Groups, Plan};
use super::{Effort, Version};
use crate::parallel::*;
use crate::simd::{self, Scalar, Simd, Task};

/// One parallel task encodes this many blocks, which is up to a megabyte of vertices.
const CHUNK_BLOCKS: usize = 128;
/// A channel's delta mode is chosen from at least this many evenly spaced blocks, or from all blocks if the stream has
/// fewer than twice as many.
const SAMPLE_BLOCKS: usize = 64;

pub(super) fn encode(vertices: &[u8], layout: Layout, effort: Effort, min_saving: f32) -> Vec<u8> {
    assert!(vertices.len().is_multiple_of(layout.stride), "the bytes must be whole vertices");
    let source = Source { vertices, layout, effort, min_saving, count: vertices.len() / layout.stride };
    let deltas = simd::run(ChooseDeltas(source));
    let write = |blocks, output: &mut Vec<u8>| simd::run(WriteBlocks { source, deltas: &deltas, blocks, output });

    let mut output = Vec::new();
    if source.blocks() <= CHUNK_BLOCKS {
        output.reserve_exact(layout.stream_bound(source.count) + PACK_WINDOW);
        output.push(layout.version.header());
        write(0..source.blocks(), &mut output);
    } else {
        let write_chunk = |first| {
            let mut chunk = Vec::with_capacity(layout.blocks_bound(CHUNK_BLOCKS * layout.block_len()) + PACK_WINDOW);
            write(first..source.blocks().min(first + CHUNK_BLOCKS), &mut chunk);
            chunk
        };
        let chunks: Vec<Vec<u8>> =
            (0..source.blocks()).into_par_iter().step_by(CHUNK_BLOCKS).map(write_chunk).collect();
        output.reserve_exact(1 + chunks.iter().map(Vec::len).sum::<usize>() + layout.tail_bytes());
        output.push(layout.version.header());
        chunks.into_iter().for_each(|chunk| output.extend(chunk));
    }

    // The first vertex is its own baseline, which makes its deltas zero.
    let baseline = vertices.get(..layout.stride).unwrap_or_default();
    output.resize(output.len() + layout.tail_bytes() - baseline.len() - layout.channel_bytes(), 0);
    output.extend(baseline);
    output.extend(deltas[..layout.channel_bytes()].iter().map(|delta| delta.to_byte()));
    output.shrink_to_fit();
    output
}

#[derive(Clone, Copy)]
struct Source<'a> {
    vertices: &'a [u8],
    count: usize,
    layout: Layout,
    effort: Effort,
    min_saving: f32,
}

impl Source<'_> {
    fn blocks(self) -> usize {
        self.count.div_ceil(self.layout.block_len())
    }

    /// Returns the range of vertices in a block.
    #[inline(always)]
    fn block(self, block: usize) -> Range<usize> {
        let len = self.layout.block_len();
        block * len..self.count.min((block + 1) * len)
    }

    #[inline(always)]
    fn gather(self, column: &mut ColumnAfterPrevious, block: Range<usize>, channel: usize) {
        let channels = self.layout.channels();
        let words: &[Word] = &self.vertices.as_chunks().0[channel..];
        column[0] = words[block.start.saturating_sub(1) * channels];
        for (word, vertex) in column[1..].iter_mut().zip(block.clone()) {
            *word = words[vertex * channels];
        }
        // Repeating the last vertex pads its group with zero deltas.
        let last = column[block.len()];
        column[1 + block.len()..1 + block.len().next_multiple_of(GROUP_LEN)].fill(last);
    }

    #[inline(always)]
    fn plan(self, kernel: impl Kernel, plane: &Plane, count: usize) -> Plan {
        let escapes = kernel.count_escapes(plane, count.div_ceil(GROUP_LEN));
        Plan::shortest(&escapes, count, self.layout.version, self.effort)
    }
}

/// Finds the delta mode that makes each channel shortest.
struct ChooseDeltas<'a>(Source<'a>);

impl Task for ChooseDeltas<'_> {
    type Output = Vec<Delta>;

    fn scalar(self) -> Vec<Delta> {
        self.run(Scalar)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Vec<Delta> {
        self.run(Vector(simd))
    }
}

impl ChooseDeltas<'_> {
    /// Rotating by eight more bits would only reorder the planes.
    const CANDIDATES: [Delta; 10] = {
        const fn xor(rotation: u8) -> Delta {
            Delta::Xor { rotation }
        }
        [Delta::Bytes, Delta::Halves, xor(0), xor(1), xor(2), xor(3), xor(4), xor(5), xor(6), xor(7)]
    };

    #[inline(always)]
    fn run(self, kernel: impl Kernel) -> Vec<Delta> {
        let source = self.0;
        let mut deltas = vec![Delta::Bytes; source.layout.channels()];
        let candidates = match (source.layout.version, source.effort) {
            (Version::V0, _) | (_, Effort::Fastest | Effort::Fast) => return deltas,
            (_, Effort::Default) => &Self::CANDIDATES[..2],
            (_, Effort::Best) => &Self::CANDIDATES,
        };

        let mut column = [Word::default(); 1 + MAX_BLOCK_LEN];
        let mut planes = Zeroable::zeroed();
        for (channel, delta) in deltas.iter_mut().enumerate() {
            let mut sizes = [0; Self::CANDIDATES.len()];
            for block in (0..source.blocks()).step_by((source.blocks() / SAMPLE_BLOCKS).max(1)) {
                let block = source.block(block);
                source.gather(&mut column, block.clone(), channel);
                for (size, &candidate) in sizes.iter_mut().zip(candidates) {
                    kernel.split(&mut planes, &column, candidate, block.len().div_ceil(GROUP_LEN));
                    for plane in &planes {
                        *size += source.plan(kernel, plane, block.len()).bytes;
                    }
                }
            }
            *delta = candidates[(0..candidates.len()).min_by_key(|&index| sizes[index]).unwrap_or(0)];
        }
        deltas
    }
}

/// Appends a range of blocks to `output`.
struct WriteBlocks<'a> {
    source: Source<'a>,
    deltas: &'a [Delta],
    blocks: Range<usize>,
    output: &'a mut Vec<u8>,
}

impl Task for WriteBlocks<'_> {
    type Output = ();

    fn scalar(self) {
        self.run(Scalar);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        self.run(Vector(simd));
    }
}

impl WriteBlocks<'_> {
    #[inline(always)]
    fn run(self, kernel: impl Kernel) {
        let Self { source, deltas, blocks, output } = self;
        let mut column = [Word::default(); 1 + MAX_BLOCK_LEN];
        let mut planes = Zeroable::zeroed();
        for block in blocks {
            let block = source.block(block);
            let start = output.len();
            output.resize(start + source.layout.blocks_bound(block.len()) + PACK_WINDOW, 0);

            let mut end = start + source.layout.channel_bytes();
            for (channel, &delta) in deltas.iter().enumerate() {
                source.gather(&mut column, block.clone(), channel);
                kernel.split(&mut planes, &column, delta, block.len().div_ceil(GROUP_LEN));
                for (index, plane) in planes.iter().enumerate() {
                    let plan = source.plan(kernel, plane, block.len()).with_min_saving(block.len(), source.min_saving);
                    if let Some(control) = plan.control {
                        output[start + channel] |= (control as u8) << (2 * index);
                    }
                    write_plane(kernel, &mut output[end..], plane, &plan, block.len());
                    end += plan.bytes;
                }
            }
            output.truncate(end);
        }
    }
}

#[inline(always)]
fn write_plane(kernel: impl Kernel, output: &mut [u8], plane: &Plane, plan: &Plan, count: usize) {
    if plan.control == Some(Control::Literal) {
        output[..count].copy_from_slice(&plane.as_flattened()[..count]);
    }
    let Some(Groups { widths, choices }) = &plan.groups else { return };

    for (byte, [a, b, c, d]) in output.iter_mut().zip(choices.as_chunks().0) {
        *byte = a | b << 2 | c << 4 | d << 6;
    }
    let groups = &plane[..count.div_ceil(GROUP_LEN)];
    let mut end = width_bytes(groups.len());
    // If all groups have zero width, there is nothing more to write.
    if end < plan.bytes {
        for (group, &choice) in groups.iter().zip(choices) {
            let window = output[end..].first_chunk_mut().expect("the output has a window to spare");
            end += kernel.pack(window, group, widths[usize::from(choice & 3)]);
        }
    }
}
