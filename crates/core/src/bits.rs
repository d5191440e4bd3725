//! Sets of numbers, kept as one bit each.

/// The numbers of the bits that are set, in ascending order.
pub(crate) fn set_bits(words: impl Iterator<Item = u64>) -> impl Iterator<Item = u32> {
    words.enumerate().flat_map(|(number, word)| {
        let some = |bits: u64| (bits != 0).then_some(bits);
        std::iter::successors(some(word), move |bits| some(bits & (bits - 1)))
            .map(move |bits| number as u32 * 64 + bits.trailing_zeros())
    })
}
