//! The lengths of Huffman codes.

/// Returns the length of each symbol's code, which is zero if its count is zero. Decoders reject an empty table, so at
/// least one symbol gets a length. Of the rarest symbols, the last has the longest code.
pub(crate) fn code_lengths(counts: &[u32], max_length: u8) -> Vec<u8> {
    // Raising the counts of rare symbols flattens the tree. The loss is too small to justify the package-merge
    // algorithm.
    let mut attempts = (0..u32::BITS).map(|floor| lengths(counts, 1 << floor));
    attempts.find(|lengths| lengths.iter().all(|&length| length <= max_length)).expect("a flat tree fits")
}

/// Returns the code lengths of a Huffman tree in which each non-zero count is raised to at least `floor`.
fn lengths(counts: &[u32], floor: u32) -> Vec<u8> {
    let mut leaves: Vec<usize> = (0..counts.len()).filter(|&symbol| counts[symbol] > 0).collect();
    let mut lengths = vec![0; counts.len()];
    if leaves.len() < 2 {
        lengths[leaves.first().copied().unwrap_or(0)] = 1;
        return lengths;
    }
    // Internal nodes are also created in ascending order of weight, so two queues can replace a heap.
    leaves.sort_by_key(|&symbol| (counts[symbol], std::cmp::Reverse(symbol)));
    let mut weights: Vec<u64> = leaves.iter().map(|&symbol| counts[symbol].max(floor).into()).collect();
    let mut parents = vec![0; 2 * leaves.len() - 1];
    let mut heads = [0, leaves.len()];
    for node in leaves.len()..parents.len() {
        let mut weight = 0;
        for _ in 0..2 {
            let takes_leaf =
                heads[0] < leaves.len() && weights.get(heads[1]).is_none_or(|&other| weights[heads[0]] <= other);
            let head = &mut heads[usize::from(!takes_leaf)];
            weight += weights[*head];
            parents[*head] = node;
            *head += 1;
        }
        weights.push(weight);
    }
    let mut depths = vec![0; parents.len()];
    (0..parents.len() - 1).rev().for_each(|node| depths[node] = depths[parents[node]] + 1);
    leaves.iter().zip(depths).for_each(|(&symbol, depth)| lengths[symbol] = depth);
    lengths
}
