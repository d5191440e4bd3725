//! Works through a large file in pieces, on all cores and in bounded memory.

use gltfpack_document::Result;
use rayon::prelude::*;

/// A piece has about this many bytes, so that it stays in the cache while it is parsed.
pub(crate) const PIECE_SIZE: u64 = 256 << 10;
/// This many pieces are parsed while those before them are consumed.
const WINDOW: usize = 64;

/// Runs `parse` on the pieces in parallel, and passes its results to `consume` in the order of the file.
///
/// The error is that of the first piece which has one, whatever the scheduling.
pub(crate) fn in_order<P: Sync, T: Send>(
    pieces: &[P],
    parse: impl Fn(&P) -> Result<T> + Sync,
    mut consume: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let mut parsed: Vec<Result<T>> = Vec::new();
    for window in pieces.chunks(WINDOW).chain([&[][..]]) {
        let (consumed, next) = rayon::join(
            || parsed.drain(..).try_for_each(|result| consume(result?)),
            || window.par_iter().with_max_len(1).map(&parse).collect(),
        );
        consumed?;
        parsed = next;
    }
    Ok(())
}

/// Returns the result of `parse` for each piece.
pub(crate) fn map<P: Sync, T: Send>(pieces: &[P], parse: impl Fn(&P) -> Result<T> + Sync) -> Result<Vec<T>> {
    pieces.par_iter().map(&parse).collect::<Vec<_>>().into_iter().collect()
}
