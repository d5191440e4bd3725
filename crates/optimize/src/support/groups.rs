//! Sorting items into groups.

use foldhash::HashMap;

/// Gathers items by a key, with the groups in the order of their first members.
pub(crate) fn group_by<K: std::hash::Hash + Eq, T>(items: impl IntoIterator<Item = (K, T)>) -> Vec<Vec<T>> {
    let mut groups = Vec::<Vec<T>>::new();
    let mut numbers = HashMap::default();
    for (key, item) in items {
        let number = *numbers.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(item);
    }
    groups
}
