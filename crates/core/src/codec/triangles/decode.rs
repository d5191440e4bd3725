//! Reads a triangle stream.

use std::hint::select_unpredictable;

use super::fifo::{Entries, Fifo};
use super::{
    BEFORE_LAST, EXPLICIT, FIRST_IS_EXPLICIT, FIRST_IS_NEXT, NEXT, PAIR_IN_TABLE, RESTART, TABLE_LEN, TABLE_SLOTS,
    fits_table,
};
use crate::Index;
use crate::codec::{DecodeError, expect_tail, varint};

/// Decodes as many triangles as `destination` holds, from a stream of either version.
///
/// ```
/// use gltfpack_core::codec::triangles::{self, Version};
///
/// let encoded = triangles::encode(&[0u16, 1, 2], Version::V1);
/// let mut loaded = [0u32; 3];
/// assert!(triangles::decode(&mut loaded, &encoded[..9]).is_err());
/// assert_eq!((triangles::decode(&mut loaded, &encoded), loaded), (Ok(()), [0, 1, 2]));
/// ```
///
/// # Errors
///
/// Returns an error if the length of `destination` is not a multiple of 3, or `encoded` is not a valid stream of
/// exactly that many indices.
pub fn decode<I: Index>(destination: &mut [I], encoded: &[u8]) -> Result<(), DecodeError> {
    let (triangles, []) = destination.as_chunks_mut::<3>() else {
        return Err(DecodeError::InvalidLength);
    };
    let (_, body) = encoded.split_first().ok_or(DecodeError::Truncated)?;
    let version = super::version(encoded);
    let recent_limit = version.ok_or(DecodeError::UnknownHeader)?.recent_limit();
    let (codes, data) = body.split_at_checked(triangles.len()).ok_or(DecodeError::Truncated)?;
    let table = data.last_chunk::<TABLE_LEN>().ok_or(DecodeError::Truncated)?;
    if !table.iter().all(|&pair| fits_table(pair)) || table[TABLE_SLOTS..] != [0, 0] {
        return Err(DecodeError::Malformed);
    }

    let steps = &std::array::from_fn(|nibble| Step::of(nibble as u8, recent_limit));
    let mut edges = Entries::default();
    let mut vertices = Entries::default();
    let mut decoder =
        Decoder { data, edges: Fifo::new(&mut edges), vertices: Fifo::new(&mut vertices), next: 0, last: 0 };
    let mut rest = triangles.iter_mut().zip(codes);
    // A code can refer to a missing entry only until the FIFOs are full, and the edge FIFO fills first.
    while !decoder.vertices.is_full()
        && let Some((triangle, &code)) = rest.next()
    {
        *triangle = decoder.triangle::<I, true>(code, recent_limit, steps, table)?;
    }
    for (triangle, &code) in rest {
        *triangle = decoder.triangle::<I, false>(code, recent_limit, steps, table)?;
    }
    expect_tail(decoder.data.len(), TABLE_LEN)
}

/// The effect of a third vertex's nibble: what it adds to the two counters, and whether it pushes the vertex.
#[derive(Clone, Copy)]
#[repr(align(4))]
struct Step {
    next: u8,
    last: i8,
    is_new: bool,
}

impl Step {
    fn of(nibble: u8, recent_limit: u8) -> Self {
        let last = match nibble {
            _ if nibble < recent_limit => 0,
            BEFORE_LAST => -1,
            _ => 1,
        };
        Self { next: u8::from(nibble == NEXT), last, is_new: nibble == NEXT || last != 0 }
    }
}

struct Decoder<'a> {
    /// This holds the unread data, followed by the table.
    data: &'a [u8],
    edges: Fifo<'a, [u32; 2]>,
    vertices: Fifo<'a, u32>,
    next: u32,
    last: u32,
}

impl Decoder<'_> {
    #[inline(always)]
    fn triangle<I: Index, const FILLING: bool>(
        &mut self,
        code: u8,
        recent_limit: u8,
        steps: &[Step; 16],
        table: &[u8; TABLE_LEN],
    ) -> Result<[I; 3], DecodeError> {
        let [a, b, c] = if code < PAIR_IN_TABLE {
            self.with_shared_edge::<FILLING>(code, recent_limit, steps)?
        } else {
            self.without_shared_edge::<FILLING>(code, table)?
        };
        Ok([I::truncate(a), I::truncate(b), I::truncate(c)])
    }

    #[inline(always)]
    fn with_shared_edge<const FILLING: bool>(
        &mut self,
        code: u8,
        recent_limit: u8,
        steps: &[Step; 16],
    ) -> Result<[u32; 3], DecodeError> {
        let edge = usize::from(code >> 4);
        let third = code & 15;
        if FILLING && edge >= self.edges.pushed() {
            return Err(DecodeError::Malformed);
        }
        let [a, b] = self.edges.get(edge);

        // An edge was pushed, so a vertex was too, and `NEXT` passes this check.
        if FILLING && third < recent_limit && usize::from(third) >= self.vertices.pushed() {
            return Err(DecodeError::Malformed);
        }
        let c;
        if third == EXPLICIT {
            c = self.explicit()?;
            self.vertices.push(c);
        } else {
            // Only an explicit index is worth a branch, because the other kinds alternate unpredictably.
            let Step { next, last, is_new } = steps[usize::from(third)];
            self.last = self.last.wrapping_add_signed(last.into());
            let known = select_unpredictable(next != 0, self.next, self.vertices.get(third.into()));
            c = select_unpredictable(last != 0, self.last, known);
            self.next = self.next.wrapping_add(next.into());
            self.vertices.push_if(is_new, c);
        }

        self.edges.push([c, b]);
        self.edges.push([a, c]);
        Ok([a, b, c])
    }

    #[inline(always)]
    fn without_shared_edge<const FILLING: bool>(
        &mut self,
        code: u8,
        table: &[u8; TABLE_LEN],
    ) -> Result<[u32; 3], DecodeError> {
        let pair = if code < FIRST_IS_NEXT {
            table[usize::from(code & 15)]
        } else {
            let pair = *self.data.split_off_first().ok_or(DecodeError::Truncated)?;
            if pair == RESTART {
                self.next = 0;
            }
            pair
        };
        let second = pair >> 4;
        let third = pair & 15;

        let a = self.vertex_of_pair::<FILLING>(if code == FIRST_IS_EXPLICIT { EXPLICIT } else { NEXT })?;
        let b = self.vertex_of_pair::<FILLING>(second)?;
        let c = self.vertex_of_pair::<FILLING>(third)?;

        self.vertices.push(a);
        self.vertices.push_if(matches!(second, NEXT | EXPLICIT), b);
        self.vertices.push_if(matches!(third, NEXT | EXPLICIT), c);
        self.edges.push([b, a]);
        self.edges.push([c, b]);
        self.edges.push([a, c]);
        Ok([a, b, c])
    }

    #[inline(always)]
    fn vertex_of_pair<const FILLING: bool>(&mut self, nibble: u8) -> Result<u32, DecodeError> {
        if nibble == EXPLICIT {
            self.explicit()
        } else if !FILLING || usize::from(nibble) <= self.vertices.pushed() {
            Ok(self.next_or_recent(nibble, usize::from(nibble.max(1) - 1)))
        } else {
            Err(DecodeError::Malformed)
        }
    }

    /// Returns the next vertex or a recent one. It is branchless, because the two alternate unpredictably in most
    /// meshes.
    #[inline(always)]
    fn next_or_recent(&mut self, nibble: u8, age: usize) -> u32 {
        let vertex = select_unpredictable(nibble == NEXT, self.next, self.vertices.get(age));
        self.next = self.next.wrapping_add(u32::from(nibble == NEXT));
        vertex
    }

    #[inline(always)]
    fn explicit(&mut self) -> Result<u32, DecodeError> {
        self.last = self.last.wrapping_add(varint::unzigzag(varint::read(&mut self.data)?));
        Ok(self.last)
    }
}
