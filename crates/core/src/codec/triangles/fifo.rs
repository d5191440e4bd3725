//! The FIFOs of recent edges and vertices, which the encoder and the decoder update identically.

const CAPACITY: usize = 16;

/// The last 16 values pushed. The entries are borrowed so that the count can stay in a register.
pub(super) struct Fifo<'a, T> {
    entries: &'a mut Entries<T>,
    pushed: usize,
}

pub(super) type Entries<T> = [T; CAPACITY];

impl<'a, T: Copy> Fifo<'a, T> {
    #[inline]
    pub(super) fn new(entries: &'a mut Entries<T>) -> Self {
        Self { entries, pushed: 0 }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.pushed = 0;
    }

    #[inline]
    pub(super) fn push(&mut self, value: T) {
        self.push_if(true, value);
    }

    /// Pushes a value if `condition` holds, without branching. Either way the oldest entry is overwritten, which no
    /// code can refer to.
    #[inline]
    pub(super) fn push_if(&mut self, condition: bool, value: T) {
        self.entries[self.pushed % CAPACITY] = value;
        self.pushed += usize::from(condition);
    }

    /// Returns how many values have been pushed.
    #[inline]
    pub(super) fn pushed(&self) -> usize {
        self.pushed
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.pushed >= CAPACITY
    }

    /// Returns the value that was pushed `age` pushes before the latest. The result is meaningless if there were fewer
    /// pushes.
    #[inline]
    pub(super) fn get(&self, age: usize) -> T {
        self.entries[self.pushed.wrapping_sub(age + 1) % CAPACITY]
    }
}

impl Fifo<'_, u32> {
    /// Returns the smallest age in `ages` at which `vertex` was pushed. All entries are compared at once.
    #[inline(always)]
    pub(super) fn find(&self, vertex: u32, ages: std::ops::Range<u8>) -> Option<u8> {
        if !self.entries.iter().fold(false, |is_present, &entry| is_present | (entry == vertex)) {
            return None;
        }
        let slots = (0..CAPACITY).fold(0u16, |slots, slot| slots | u16::from(self.entries[slot] == vertex) << slot);
        let latest_first = slots.rotate_right(self.pushed as u32) & u16::MAX >> ages.start;
        Some(latest_first.leading_zeros() as u8).filter(|&age| age < ages.end && usize::from(age) < self.pushed)
    }
}

/// An edge packed into one word, so that it is compared and moved in one instruction.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Edge(u64);

impl Edge {
    #[inline]
    pub(super) fn new(from: u32, to: u32) -> Self {
        Self(u64::from(from) | u64::from(to) << 32)
    }

    #[inline]
    pub(super) fn ends(self) -> (u32, u32) {
        (self.0 as u32, (self.0 >> 32) as u32)
    }
}
