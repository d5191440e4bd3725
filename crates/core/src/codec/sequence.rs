//! meshoptimizer's codec for index sequences that are not triangle lists (mode `INDICES`).
//!
//! Each index is stored as a delta from one of two baselines, which it then replaces. The two baselines can follow the
//! two interleaved runs that strips and line lists have.

use super::triangles::Version;
use super::{DecodeError, expect_tail, varint};
use crate::Index;

const HEADER: u8 = 0xd1;
/// Streams that predate the specification differ only in this header byte.
const OLD_HEADER: u8 = 0xd0;
const TAIL: [u8; 4] = [0; 4];
/// Zigzag deltas below this fit in one byte together with the baseline bit.
const ONE_BYTE_LIMIT: u32 = 64;
/// For a delta below this, the other baseline is not tried, which saves time and costs almost no size.
const SMALL_DELTA: u32 = 32;
/// This many indices are encoded at a time.
const BATCH: usize = 256;

/// Returns the most bytes that [`encode`] produces for `index_count` indices below `vertex_count`.
pub fn encoded_size_bound(index_count: usize, vertex_count: usize) -> usize {
    1 + index_count * varint::difference_len_bound(vertex_count, 1) + TAIL.len()
}

/// Returns the version in a stream's header, or `None` if it is not an index sequence. The two versions differ only in
/// the header.
pub fn version(encoded: &[u8]) -> Option<Version> {
    match *encoded.first()? {
        OLD_HEADER => Some(Version::V0),
        HEADER => Some(Version::V1),
        _ => None,
    }
}

/// Encodes any sequence of indices.
///
/// ```
/// use gltfpack_core::codec::sequence;
///
/// let encoded = sequence::encode(&[7u32, 8, 500, 9]);
/// assert!(encoded.len() <= sequence::encoded_size_bound(4, 501) && sequence::version(&encoded).is_some());
///
/// let mut decoded = [0u16; 4];
/// sequence::decode(&mut decoded, &encoded)?;
/// assert_eq!(decoded, [7, 8, 500, 9]);
/// # Ok::<(), gltfpack_core::codec::DecodeError>(())
/// ```
///
/// # Panics
///
/// Panics if an index is 2^30 or more away from its baseline, which the format cannot store. That never happens with
/// indices below 2^30.
pub fn encode<I: Index>(indices: &[I]) -> Vec<u8> {
    let mut output = Vec::with_capacity(1 + indices.len() + indices.len() / 2 + TAIL.len());
    output.push(HEADER);

    // Bytes are gathered on the stack, where their count can stay in a register.
    let mut baselines = Baselines::default();
    let mut bytes = [0; BATCH * varint::MAX_LEN];
    for batch in indices.chunks(BATCH) {
        let mut len = 0;
        for &index in batch {
            baselines.write(index.into(), |byte| {
                bytes[len] = byte;
                len += 1;
            });
        }
        output.extend_from_slice(&bytes[..len]);
    }

    output.extend(TAIL);
    output
}

#[derive(Default)]
struct Baselines {
    recent: u32,
    older: u32,
    /// This says which of the decoder's two baselines `recent` is.
    recent_bit: u32,
}

impl Baselines {
    /// Moves a baseline to `index`, and emits the bytes that make the decoder do the same.
    #[inline(always)]
    fn write(&mut self, index: u32, mut emit: impl FnMut(u8)) {
        let from_recent = varint::zigzag(index.wrapping_sub(self.recent));
        // The first two branches do the same, but the benchmark is slower when they are joined with `||`.
        if from_recent < SMALL_DELTA {
            emit((from_recent << 1 | self.recent_bit) as u8);
        } else {
            let from_older = varint::zigzag(index.wrapping_sub(self.older));
            if from_recent < ONE_BYTE_LIMIT.min(from_older) {
                emit((from_recent << 1 | self.recent_bit) as u8);
            } else {
                // A jump replaces the older baseline even if that is further away, so that the current run can continue
                // later.
                assert!(from_older < 1 << 31, "an index is too far from those before it");
                self.older = self.recent;
                self.recent_bit ^= 1;
                varint::write(from_older << 1 | self.recent_bit, emit);
            }
        }
        self.recent = index;
    }
}

/// Decodes as many indices as `destination` holds.
///
/// ```
/// use gltfpack_core::codec::sequence;
///
/// let mut loaded = [0u32; 2];
/// assert_eq!((sequence::decode(&mut loaded, &sequence::encode(&[9u16, 3])), loaded), (Ok(()), [9, 3]));
/// ```
///
/// # Errors
///
/// Returns an error if `encoded` is not a valid stream of exactly that many indices.
pub fn decode<I: Index>(destination: &mut [I], encoded: &[u8]) -> Result<(), DecodeError> {
    let (_, mut input) = encoded.split_first().ok_or(DecodeError::Truncated)?;
    if version(encoded).is_none() {
        return Err(DecodeError::UnknownHeader);
    }

    let mut baselines = [0u32; 2];
    let mut step = |code: u32| {
        let baseline = &mut baselines[code as usize & 1];
        *baseline = baseline.wrapping_add(varint::unzigzag(code >> 1));
        I::truncate(*baseline)
    };
    let mut rest = destination;
    while !rest.is_empty() {
        // Most codes take one byte, so those get a loop of their own.
        let short = rest.iter_mut().zip(input).take_while(|&(_, &byte)| byte < varint::CONTINUATION);
        let count = short.fold(0, |count, (index, &byte)| {
            *index = step(byte.into());
            count + 1
        });
        rest = &mut rest[count..];
        input = &input[count..];
        if let Some(index) = rest.split_off_first_mut() {
            *index = step(varint::read(&mut input)?);
        }
    }
    expect_tail(input.len(), TAIL.len())
}
