//! Measures times and sizes in the same way for both sides.

use std::hint::black_box;
use std::time::Instant;

/// One measurement of ours, and the same of the peer.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pair {
    pub(crate) ours: f64,
    pub(crate) peer: f64,
}

impl Pair {
    pub(crate) fn ratio(self) -> f64 {
        self.ours / self.peer
    }
}

impl std::iter::Sum for Pair {
    fn sum<I: Iterator<Item = Self>>(pairs: I) -> Self {
        pairs.fold(Self::default(), |sum, pair| Self { ours: sum.ours + pair.ours, peer: sum.peer + pair.peer })
    }
}

/// Returns each side's best time in seconds over `repeat` rounds. The sides alternate, so a busy machine slows both.
pub(crate) fn time_both<A, B>(repeat: usize, mut ours: impl FnMut() -> A, mut peer: impl FnMut() -> B) -> Pair {
    (0..repeat).fold(Pair { ours: f64::INFINITY, peer: f64::INFINITY }, |best, _| Pair {
        ours: best.ours.min(seconds(&mut ours)),
        peer: best.peer.min(seconds(&mut peer)),
    })
}

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}

/// Returns the geometric mean of the ratios, leaving out pairs in which either side had nothing to measure.
pub(crate) fn mean_ratio(pairs: impl IntoIterator<Item = Pair>) -> f64 {
    let logarithms: Vec<f64> = pairs.into_iter().map(|pair| pair.ratio().ln()).filter(|log| log.is_finite()).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

pub(crate) fn brotli_size(bytes: &[u8]) -> usize {
    gltfpack_document::brotli_size(bytes) as usize
}

/// Returns the misses of a 16-entry FIFO vertex cache, according to the peer's analyzer.
pub(crate) fn cache_misses(indices: &[u32], vertex_count: usize) -> f64 {
    meshopt::analyze_vertex_cache(indices, vertex_count, 16, 0, 0).vertices_transformed.into()
}
