//! The symbols of a slice, from the BasisLZ appendix of the KTX 2.0 specification.

use super::image::Pick;

/// Where a block's endpoint comes from: the block to the left, above, or above and to the left, or else a step.
pub(super) const STEP: usize = 3;
/// Stands for a run of the last symbol of sources.
pub(super) const REPEAT: usize = 256;
/// The shortest run, of sources and of selectors.
const RUN: usize = 3;
/// The symbol for the length of a run of selectors whose length follows.
pub(super) const LONG_RUN: usize = 63;
pub(super) const RECENT: usize = 64;

/// The Huffman tables, in the order of the file.
#[derive(Clone, Copy)]
pub(super) enum Table {
    /// Those of 2 by 2 blocks.
    Sources,
    Steps,
    /// An index, a place among the recent ones after those, and last a run of the first place.
    Selectors,
    RunLengths,
}

pub(super) trait Sink {
    fn symbol(&mut self, table: Table, symbol: usize);
    /// A number in chunks of `chunk_bits`.
    fn number(&mut self, number: usize, chunk_bits: u32);
}

/// The selectors that were used lately. One that is used again moves halfway to the front.
#[derive(Clone)]
pub(super) struct Recent {
    pub(super) indices: [u16; RECENT],
    next: usize,
}

impl Recent {
    pub(super) fn new() -> Self {
        Self { indices: [0; RECENT], next: RECENT / 2 }
    }

    #[inline(always)]
    pub(super) fn find(&self, index: u16) -> Option<usize> {
        let is_there = self.indices.iter().fold(false, |is_there, &own| is_there | (own == index));
        is_there.then(|| self.indices.iter().position(|&own| own == index)).flatten()
    }

    /// `place` is what [`Recent::find`] gave. Returns the places that have changed.
    #[inline(always)]
    pub(super) fn note(&mut self, index: u16, place: Option<usize>) -> [usize; 2] {
        if let Some(place) = place {
            self.indices.swap(place, place / 2);
            return [place, place / 2];
        }
        let place = self.next;
        self.indices[place] = index;
        self.next = if place + 1 == RECENT { RECENT / 2 } else { place + 1 };
        [place; 2]
    }
}

/// The endpoints that the block in column `x` can name without a step. `above` is empty for the first row.
#[inline(always)]
pub(super) fn sources(above: &[Pick], before: Pick, x: usize) -> [Option<u16>; STEP] {
    let at = |x: usize| above.get(x).map(|pick| pick.endpoint);
    [(x > 0).then_some(before.endpoint), at(x), at(x.wrapping_sub(1))]
}

/// The source of each block of a slice.
pub(super) fn sources_of(picks: &[Pick], across: usize) -> Vec<u8> {
    let mut all = Vec::with_capacity(picks.len());
    let mut above = &picks[..0];
    for row in picks.chunks(across) {
        all.extend(row.iter().enumerate().map(|(x, pick)| {
            let sources = sources(above, row[x.saturating_sub(1)], x);
            sources.iter().position(|&source| source == Some(pick.endpoint)).unwrap_or(STEP) as u8
        }));
        above = row;
    }
    all
}

/// `counts` are the lengths of the codebooks of endpoints and of selectors.
pub(super) fn emit(picks: &[Pick], across: usize, [endpoints, selectors]: [usize; 2], sink: &mut impl Sink) {
    let sources = sources_of(picks, across);
    let squares = sources.chunks(2 * across).flat_map(|rows| {
        let source = move |x: usize, y: usize| {
            rows.get(y * across + x).filter(|_| x < across).map_or(0, |&own| usize::from(own))
        };
        (0..across)
            .step_by(2)
            .map(move |x| source(x, 0) | source(x + 1, 0) << 2 | source(x, 1) << 4 | source(x + 1, 1) << 6)
    });
    let (squares, mut square, mut squares_covered): (Vec<usize>, _, _) = (squares.collect(), 0, 0);
    let mut recent = Recent::new();
    let mut last_endpoint = 0;
    let mut blocks_covered = 0;
    for (y, row) in picks.chunks(across).enumerate() {
        for (x, &Pick { endpoint, selector }) in row.iter().enumerate() {
            let block = y * across + x;
            if (x | y) % 2 == 0 {
                if square >= squares_covered {
                    let last = if square > 0 { squares[square - 1] } else { REPEAT };
                    let run = squares[square..].iter().take_while(|&&own| own == last).count();
                    sink.symbol(Table::Sources, if run < RUN { squares[square] } else { REPEAT });
                    if run >= RUN {
                        sink.number(run - RUN, 4);
                        squares_covered = square + run;
                    }
                }
                square += 1;
            }

            let (endpoint, last) =
                (usize::from(endpoint), usize::from(std::mem::replace(&mut last_endpoint, endpoint)));
            if usize::from(sources[block]) == STEP {
                sink.symbol(Table::Steps, if endpoint < last { endpoint + endpoints - last } else { endpoint - last });
            }

            if block >= blocks_covered {
                let run = picks[block..].iter().take_while(|pick| pick.selector == recent.indices[0]).count();
                if run >= RUN {
                    sink.symbol(Table::Selectors, selectors + RECENT);
                    sink.symbol(Table::RunLengths, (run - RUN).min(LONG_RUN));
                    if run - RUN >= LONG_RUN {
                        sink.number(run - RUN, 7);
                    }
                    blocks_covered = block + run;
                } else {
                    let place = recent.find(selector);
                    sink.symbol(Table::Selectors, place.map_or(selector.into(), |place| selectors + place));
                    recent.note(selector, place);
                }
            }
        }
    }
}

/// How often each symbol of each [`Table`] occurs.
pub(super) struct Counts(pub(super) [Vec<u32>; 4]);

impl Counts {
    pub(super) fn new([endpoints, selectors]: [usize; 2]) -> Self {
        Self([REPEAT + 1, endpoints, selectors + RECENT + 1, LONG_RUN + 1].map(|symbols| vec![0; symbols]))
    }

    /// For when no block has a selector yet: `shares` of them take each index, and a third as many a recent one.
    pub(super) fn expect_selectors(&mut self, shares: &[u32]) {
        let recent = shares.iter().sum::<u32>() / (3 * RECENT as u32);
        self.0[Table::Selectors as usize] = [shares, &[recent; RECENT + 1]].concat();
    }
}

impl Sink for Counts {
    #[inline]
    fn symbol(&mut self, table: Table, symbol: usize) {
        self.0[table as usize][symbol] += 1;
    }

    fn number(&mut self, _: usize, _: u32) {}
}
