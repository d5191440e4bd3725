//! Bit sets, stored as 64-bit words.

/// Returns the indices of the set bits in ascending order.
pub(crate) fn set_bits(words: impl Iterator<Item = u64>) -> impl Iterator<Item = u32> {
    words.enumerate().flat_map(|(word_index, word)| {
        let nonzero = |bits: u64| (bits != 0).then_some(bits);
        std::iter::successors(nonzero(word), move |bits| nonzero(bits & (bits - 1)))
            .map(move |bits| word_index as u32 * 64 + bits.trailing_zeros())
    })
}
