//! Writes a key frame: its headers, the modes, and the token partitions (sections 9 and 19).

use std::array::from_fn;

use rayon::prelude::*;

use super::bool_coder::{BoolCoder, bits, probability};
use super::chroma::Chroma;
use super::luma::Luma;
use super::modes::{MAX_FIRST_PARTITION, Symbol, subblock_context};
use super::segments::Segments;
use super::tables::{DEFAULT_TOKEN_PROBABILITIES, TOKEN_UPDATE_PROBABILITIES};
use super::tokens::{Counts, PerBranch, Sink, Writer};
use super::wavefront::Grid;
use crate::{Error, Result};

/// The frame tag's bits for a key frame of version 0 that is shown.
const SHOWN_KEY_FRAME: u32 = 0x10;
const START_CODE: [u8; 3] = [0x9d, 0x01, 0x2a];
/// The size of a token partition has 24 bits.
const MAX_PARTITION: usize = (1 << 24) - 1;
/// Partitions are written in parallel. Each costs a few bytes, so it gets at least this many macroblocks.
const MACROBLOCKS_PER_PARTITION: usize = 2048;

/// All the decisions for an image.
pub(super) struct Frame {
    pub(super) size: [u32; 2],
    pub(super) segments: Segments,
    pub(super) has_skip_flags: bool,
    pub(super) luma: Grid<Luma>,
    pub(super) chroma: Grid<Chroma>,
}

impl Frame {
    pub(super) fn write(&self) -> Result<Vec<u8>> {
        let count = 1 << (self.luma.len() * self.luma[0].len() / MACROBLOCKS_PER_PARTITION).clamp(1, 8).ilog2();
        let probabilities = self.token_probabilities(count);
        let write_partition = |partition| {
            let mut writer = Writer { coder: BoolCoder::new(), probabilities: &probabilities };
            self.put_tokens(&mut writer, partition, count);
            writer.coder.finish()
        };
        let (first, partitions): (_, Vec<_>) = rayon::join(
            || self.first_partition(&probabilities, count),
            || (0..count).into_par_iter().map(write_partition).collect(),
        );
        if first.len() > MAX_FIRST_PARTITION || partitions.iter().any(|partition| partition.len() > MAX_PARTITION) {
            return Err(Error::encoder("it has too much detail for a lossy WebP of this size and quality"));
        }

        let mut bytes = (SHOWN_KEY_FRAME | (first.len() as u32) << 5).to_le_bytes()[..3].to_vec();
        bytes.extend(START_CODE);
        bytes.extend(self.size.into_iter().flat_map(|side| (side as u16).to_le_bytes()));
        bytes.extend(first);
        for partition in &partitions[..count - 1] {
            bytes.extend(&(partition.len() as u32).to_le_bytes()[..3]);
        }
        partitions.iter().for_each(|partition| bytes.extend(partition));
        Ok(bytes)
    }

    fn is_skipped(&self, [x, y]: [usize; 2]) -> bool {
        self.has_skip_flags && self.chroma[y][x].is_empty() && self.luma[y][x].is_empty()
    }

    /// Returns the places of the macroblocks in one of `count` partitions, which take turns by rows.
    fn places(&self, partition: usize, count: usize) -> impl Iterator<Item = [usize; 2]> {
        (partition..self.luma.len()).step_by(count).flat_map(|y| (0..self.luma[y].len()).map(move |x| [x, y]))
    }

    fn put_tokens(&self, sink: &mut impl Sink, partition: usize, count: usize) {
        for [x, y] in self.places(partition, count).filter(|&at| !self.is_skipped(at)) {
            self.luma[y][x].put_tokens(sink);
            self.chroma[y][x].put_tokens(sink);
        }
    }

    /// Fits each probability to the frame's tokens, where that saves more bits than the update takes.
    fn token_probabilities(&self, count: usize) -> PerBranch<u8> {
        let count_partition = |partition| {
            let mut counts = Counts::default();
            self.put_tokens(&mut counts, partition, count);
            counts
        };
        let counts = (0..count).into_par_iter().map(count_partition).reduce(Counts::default, |mut total, counts| {
            total.add(&counts);
            total
        });
        let choose = |counts: [u32; 2], default: u8, keeps: u8| {
            let total = |p: u8| counts[0] as f32 * bits(false, p) + counts[1] as f32 * bits(true, p);
            let fitted = probability(counts);
            let is_worth_it = total(fitted) + 8.0 + bits(true, keeps) < total(default) + bits(false, keeps);
            if is_worth_it { fitted } else { default }
        };
        let (defaults, keeps) = (&DEFAULT_TOKEN_PROBABILITIES, &TOKEN_UPDATE_PROBABILITIES);
        from_fn(|i| {
            from_fn(|j| from_fn(|k| from_fn(|l| choose(counts.0[i][j][k][l], defaults[i][j][k][l], keeps[i][j][k][l]))))
        })
    }

    fn first_partition(&self, probabilities: &PerBranch<u8>, partitions: usize) -> Vec<u8> {
        let mut coder = BoolCoder::new();
        // The colour space is BT.601, and the decoder clamps samples.
        coder.literal(0, 2);
        let segment_probabilities = self.write_segment_header(&mut coder);
        // The loop filter is the normal one, without sharpness, and no mode adjusts its level. A level of zero here
        // would turn it off for all segments.
        coder.flag(false);
        coder.literal(self.segments.quantizers.iter().map(|quantizer| quantizer.filter_level).max().unwrap_or(0), 6);
        coder.literal(0, 3);
        coder.flag(false);
        coder.literal(partitions.ilog2() as u8, 2);
        coder.literal(self.segments.quantizers[0].index, 7);
        self.segments.deltas.into_iter().for_each(|delta| coder.optional_signed(delta, 4));
        // No later frame needs the probabilities.
        coder.flag(false);
        write_token_probabilities(&mut coder, probabilities);

        let mut skips = [0; 2];
        self.places(0, 1).for_each(|at| skips[usize::from(self.is_skipped(at))] += 1);
        let skip_probability = (skips[1] > 0).then(|| probability(skips));
        coder.flag(skip_probability.is_some());
        if let Some(probability) = skip_probability {
            coder.literal(probability, 8);
        }

        for at in self.places(0, 1) {
            if let Some(probabilities) = segment_probabilities {
                let id = usize::from(self.segments.id(at));
                coder.put(id >= 2, probabilities[0]);
                coder.put(id % 2 == 1, probabilities[1 + id / 2]);
            }
            if let Some(probability) = skip_probability {
                coder.put(self.is_skipped(at), probability);
            }
            self.write_modes(&mut coder, at);
        }
        coder.finish()
    }

    /// Returns the probabilities of the segment tree, if there is more than one segment.
    fn write_segment_header(&self, coder: &mut BoolCoder) -> Option<[u8; 3]> {
        let quantizers = &self.segments.quantizers;
        coder.flag(quantizers.len() > 1);
        if quantizers.len() == 1 {
            return None;
        }
        // The map and the segments' settings follow, and the settings are absolute.
        coder.literal(0b111, 3);
        quantizers.iter().for_each(|quantizer| coder.optional_signed(quantizer.index as i8, 7));
        quantizers.iter().for_each(|quantizer| coder.optional_signed(quantizer.filter_level as i8, 6));
        let [a, b, c, d] = self.segments.counts();
        let probabilities = [[a + b, c + d], [a, b], [c, d]].map(probability);
        for probability in probabilities {
            coder.flag(true);
            coder.literal(probability, 8);
        }
        Some(probabilities)
    }

    fn write_modes(&self, coder: &mut BoolCoder, [x, y]: [usize; 2]) {
        let luma = &self.luma[y][x];
        Symbol::luma(luma.mode).write(coder);
        if luma.mode.is_none() {
            let above = y.checked_sub(1).map(|y| &self.luma[y][x].subblock_modes);
            let left = x.checked_sub(1).map(|x| &self.luma[y][x].subblock_modes);
            for (index, &mode) in luma.subblock_modes.iter().enumerate() {
                Symbol::subblock(mode, subblock_context(index, &luma.subblock_modes, [above, left])).write(coder);
            }
        }
        Symbol::chroma(self.chroma[y][x].mode).write(coder);
    }
}

fn write_token_probabilities(coder: &mut BoolCoder, probabilities: &PerBranch<u8>) {
    let [probabilities, defaults, keeps] = [probabilities, &DEFAULT_TOKEN_PROBABILITIES, &TOKEN_UPDATE_PROBABILITIES]
        .map(|table| table.as_flattened().as_flattened().as_flattened());
    for ((&probability, &default), &keeps) in probabilities.iter().zip(defaults).zip(keeps) {
        coder.put(probability != default, keeps);
        if probability != default {
            coder.literal(probability, 8);
        }
    }
}
