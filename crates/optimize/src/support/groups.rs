//! Grouping items by a key.

use foldhash::HashMap;

/// Groups items by their keys. The groups are in the order of their first members.
pub(crate) fn group_by<K: std::hash::Hash + Eq, T>(items: impl IntoIterator<Item = (K, T)>) -> Vec<Vec<T>> {
    let mut groups = Vec::<Vec<T>>::new();
    let mut indices = HashMap::default();
    for (key, item) in items {
        let index = *indices.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(item);
    }
    groups
}
