//! Bytes that are put together only once, in their final place.

use rayon::prelude::*;

use crate::Bytes;

/// The share of a large copy that one task does.
const COPY_CHUNK: usize = 1 << 20;

/// Arrays in a row, with zeros in the gaps.
#[derive(Default)]
pub(super) struct Parts {
    /// Each with its offset.
    arrays: Vec<(usize, Bytes)>,
    len: usize,
}

impl Parts {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn pad_to_multiple_of(&mut self, size: usize) {
        self.len = self.len.next_multiple_of(size);
    }

    /// Returns where `other` starts.
    pub(super) fn append(&mut self, other: Self, alignment: usize) -> usize {
        let start = self.len.next_multiple_of(alignment);
        self.arrays.extend(other.arrays.into_iter().map(|(offset, bytes)| (start + offset, bytes)));
        self.len = start + other.len;
        start
    }

    pub(super) fn zeros(len: usize) -> Self {
        Self { arrays: Vec::new(), len }
    }

    pub(super) fn into_bytes(mut self) -> Bytes {
        if let [(_, only)] = &mut self.arrays[..]
            && only.len() == self.len
        {
            return std::mem::take(only);
        }
        let mut joined = Bytes::zeroed(self.len);
        self.move_to(joined.make_mut());
        joined
    }

    /// `zeros` has room for all. Each array is freed as soon as it is copied.
    pub(super) fn move_to(self, mut zeros: &mut [u8]) {
        let is_large = self.len > COPY_CHUNK;
        let place = |(offset, bytes): (usize, Bytes)| (zeros.split_off_mut(offset..).expect("offsets ascend"), bytes);
        let places: Vec<_> = self.arrays.into_iter().rev().map(place).collect();
        places.into_par_iter().with_min_len(if is_large { 1 } else { usize::MAX }).for_each(|(place, bytes)| {
            let chunks = place[..bytes.len()].par_chunks_mut(COPY_CHUNK).zip(bytes.par_chunks(COPY_CHUNK));
            chunks.for_each(|(to, from)| to.copy_from_slice(from));
        });
    }
}

impl From<Bytes> for Parts {
    fn from(bytes: Bytes) -> Self {
        Self { len: bytes.len(), arrays: vec![(0, bytes)] }
    }
}
