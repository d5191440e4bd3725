//! A list in which some places are taken already and others are reserved.

/// The slots hold the accessors or buffer views of the output. If indices must be stable, there is a slot for each
/// entry of the input, and an item returns to the slot that it came from.
pub(super) struct Slots<T>(Vec<Option<T>>);

impl<T> Slots<T> {
    pub(super) fn new(places: impl IntoIterator<Item = Option<T>>) -> Self {
        Self(places.into_iter().collect())
    }

    /// Puts `item` at `preferred` if that place is vacant, and otherwise at the end.
    pub(super) fn insert(&mut self, preferred: Option<u32>, item: T) -> usize {
        let vacant = preferred.map(|index| index as usize).filter(|&index| matches!(self.0.get(index), Some(None)));
        let index = vacant.unwrap_or_else(|| {
            self.0.push(None);
            self.0.len() - 1
        });
        self.0[index] = Some(item);
        index
    }

    pub(super) fn get_mut(&mut self, index: usize) -> &mut T {
        self.0[index].as_mut().expect("the index came from `insert`")
    }

    pub(super) fn into_entries(self) -> Vec<Option<T>> {
        self.0
    }
}
