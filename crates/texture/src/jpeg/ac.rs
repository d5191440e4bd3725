//! Chooses the AC levels of a block that have the least distortion plus bits.
//!
//! The choice is a shortest path through the coefficients that may be kept, as in Ramchandran and Vetterli,
//! "Rate-distortion optimal fast thresholding with complete JPEG/MPEG decoder compatibility", 1994.

use std::array::from_fn;

use super::dct::Spectrum;
use super::scan::{Band, Block, ZRL, category, count_symbols, expected_lengths, positions};
use super::signal::Transformed;

const MAX_CATEGORY: usize = 10;
const MAX_LEVEL: i32 = (1 << MAX_CATEGORY) - 1;
/// A coefficient with less distortion than this, in bits, hardly ever pays for its symbol and its sign.
const MIN_DISTORTION: f32 = 1.5;

/// The bits that AC symbols take, together with their extra bits.
pub(super) struct Rates {
    /// The bits of a level, by its category and by the number of zeros before it.
    levels: [[f32; 64]; MAX_CATEGORY + 1],
    /// The mean bits of an end-of-band run. A block starts one if it has levels, and else only extends one.
    end: f32,
}

impl Rates {
    pub(super) fn typical() -> Self {
        let bits = |category: usize, run: usize| 0.5 + 1.7 * category as f32 + 1.6 * (run as f32).sqrt();
        Self { levels: from_fn(|category| from_fn(|run| bits(category, run))), end: 3.0 }
    }

    /// Returns the rates of a Huffman code for `blocks`, and the bits that they take with it.
    pub(super) fn fitted(blocks: &[Block]) -> (Self, f32) {
        let counts = count_symbols(blocks, Band::Ac);
        let lengths = expected_lengths(&counts);
        let is_end = |symbol: usize| symbol.is_multiple_of(16) && symbol != ZRL;
        let bits = |symbol: usize| {
            f32::from(lengths[symbol]) + (if is_end(symbol) { symbol / 16 } else { symbol % 16 }) as f32
        };
        let total = |symbol: usize| counts[symbol] as f32 * bits(symbol);
        let ends = (0..256).filter(|&symbol| is_end(symbol));
        let end_count: u32 = ends.clone().map(|symbol| counts[symbol]).sum();
        let end = ends.map(total).sum::<f32>() / end_count.max(1) as f32;
        let levels =
            from_fn(|category| from_fn(|run| (run / 16) as f32 * bits(ZRL) + bits((run % 16) << 4 | category)));
        (Self { levels, end }, (0..256).map(total).sum())
    }
}

/// The cheapest path that ends with a level at some position. The path without levels ends at DC.
#[derive(Clone, Copy, Default)]
struct Path {
    /// The cost is relative to that of the path without levels.
    cost: f32,
    position: usize,
}

/// The last step of a path.
#[derive(Clone, Copy, Default)]
struct Link {
    previous: u8,
    level: i16,
}

pub(super) struct Trellis<'a> {
    rates: &'a Rates,
    inverse_steps: Spectrum,
    /// The bits that an error of one step is worth at each frequency.
    step_costs: Spectrum,
}

impl<'a> Trellis<'a> {
    pub(super) fn new(rates: &'a Rates, steps: &[u8; 64], frequencies: &Spectrum) -> Self {
        let steps = steps.map(f32::from);
        let step_costs = from_fn(|at| frequencies[at] * steps[at] * steps[at]);
        Self { rates, inverse_steps: steps.map(|step| 1.0 / step), step_costs }
    }

    /// Sets the AC levels of `block`, which are zero so far.
    pub(super) fn quantize(&self, source: &Transformed, block: &mut Block) {
        let magnitudes: Spectrum = from_fn(|at| source.spectrum[at].abs() * self.inverse_steps[at]);
        let costs: Spectrum = from_fn(|at| source.weight * self.step_costs[at]);
        let distortion = |at: usize| costs[at] * magnitudes[at] * magnitudes[at];
        let candidates = mask(&from_fn(|at| u8::from((magnitudes[at] > 0.5) & (distortion(at) > MIN_DISTORTION)))) & !1;
        if candidates == 0 {
            return;
        }
        let mut links = [Link::default(); 64];
        let mut position = self.shortest_path(candidates, &magnitudes, &costs, &mut links);
        while position > 0 {
            let Link { previous, level } = links[position];
            block.levels[position] = if source.spectrum[position] < 0.0 { -level } else { level };
            block.nonzero |= 1 << position;
            position = usize::from(previous);
        }
    }

    /// Sets the link of each candidate, and returns the position at which the cheapest path ends.
    fn shortest_path(&self, candidates: u64, magnitudes: &Spectrum, costs: &Spectrum, links: &mut [Link; 64]) -> usize {
        // Longer runs rarely have shorter codes, so a path is dropped once a later one is as cheap. That leaves a short
        // stack, and the search takes about linear time.
        let mut paths = [Path::default(); 64];
        let mut count = 1;
        let mut best = Path::default();
        for position in positions(candidates) {
            let magnitude = magnitudes[position];
            let mut cost = f32::INFINITY;
            let mut try_level = |level: i32| {
                let gain = costs[position] * level as f32 * (2.0 * magnitude - level as f32);
                let bits = &self.rates.levels[category(level)];
                for path in &paths[..count] {
                    let extended = path.cost + bits[position - path.position - 1] - gain;
                    if extended < cost {
                        cost = extended;
                        links[position] = Link { previous: path.position as u8, level: level as i16 };
                    }
                }
            };
            let nearest = ((magnitude + 0.5) as i32).min(MAX_LEVEL);
            try_level(nearest);
            // A smaller level saves bits only if it has a smaller category.
            if (nearest > 1) & (nearest & (nearest - 1) == 0) {
                try_level(nearest - 1);
            }
            while count > 0 && paths[count - 1].cost >= cost {
                count -= 1;
            }
            paths[count] = Path { cost, position };
            count += 1;
            let ended = if position < 63 { cost + self.rates.end } else { cost };
            if ended < best.cost {
                best = Path { cost: ended, position };
            }
        }
        best.position
    }
}

/// Packs flags of 0 or 1 into bits. The multiplication gathers the low bits of eight bytes in the highest one.
fn mask(flags: &[u8; 64]) -> u64 {
    let pack = |byte: usize| u64::from_le_bytes(flags.as_chunks().0[byte]).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    (0..8).fold(0, |mask, byte| mask | pack(byte) << (8 * byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_is_kept_if_it_removes_more_distortion_than_it_takes_bits() {
        let mut spectrum = [0.0; 64];
        [spectrum[1], spectrum[2], spectrum[3], spectrum[60]] = [-52.0, 10.0, 15.5, 10.0];
        let levels = |weight: f32| {
            let mut block = Block::ZERO;
            Trellis::new(&Rates::typical(), &[10; 64], &[0.06; 64])
                .quantize(&Transformed { spectrum, weight }, &mut block);
            Vec::from_iter(positions(block.nonzero).map(|position| (position, block.levels[position])))
        };
        assert_eq!(levels(10.0), [(1, -5), (2, 1), (3, 2), (60, 1)]);
        assert_eq!(levels(1.0), [(1, -5), (2, 1), (3, 1)]);
        assert_eq!(levels(0.1), [(1, -5)]);
        assert_eq!(levels(0.0), []);
    }
}
