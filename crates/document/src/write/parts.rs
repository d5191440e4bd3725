//! Collects byte arrays so that each is copied only once, into its final position.

use rayon::prelude::*;

use crate::Bytes;

/// One task copies this many bytes of a large array.
const COPY_CHUNK: usize = 1 << 20;

/// The parts are consecutive arrays with zeros in the gaps.
#[derive(Default)]
pub(super) struct Parts {
    /// Each array is paired with its offset.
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

    /// Copies the arrays into `zeros`, which must be large enough. Each array is freed as soon as it is copied.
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
