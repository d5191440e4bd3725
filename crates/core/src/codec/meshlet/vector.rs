//! The vector kernel of the meshlet decoder. Each control byte or pair of triangle codes selects shuffles from a table
//! that is computed from the format at compile time.

use bytemuck::{Pod, Zeroable, bytes_of, cast, cast_slice_mut, pod_read_unaligned};

use super::Triangle;
use super::decode::Input;
use super::format::{self, GROUP_LEN, Source, WINDOW};
use crate::Index;
use crate::codec::DecodeError;
use crate::simd::Simd;

/// This shuffle index gives a zero byte.
const ZERO_INDEX: u8 = 0x80;
/// This many pairs of triangles share one bounds check of the destination.
const BLOCK: usize = 4;

#[inline(always)]
pub(super) fn references<S: Simd, I: Index>(
    simd: S,
    references: &mut [I],
    controls: &[u8],
    input: &mut Input,
) -> Result<(), DecodeError> {
    let Some((&last_control, controls)) = controls.split_last() else { return Ok(()) };
    let (groups, rest) = references.split_at_mut(controls.len() * GROUP_LEN);
    let mut previous = simd.splat(-1);
    for (group, &control) in groups.as_chunks_mut().0.iter_mut().zip(controls) {
        *group = next_group(simd, &mut previous, control, input)?;
    }
    write_rest(rest, next_group(simd, &mut previous, last_control, input)?);
    Ok(())
}

#[inline(always)]
fn next_group<S: Simd, I: Index>(
    simd: S,
    previous: &mut S::Register,
    control: u8,
    input: &mut Input,
) -> Result<[I; GROUP_LEN], DecodeError> {
    let widening = &WIDENINGS[usize::from(control)];
    let codes = simd.shuffle(simd.load_group(input.take(widening.len)?), simd.load_group(&widening.shuffle));
    let signs = simd.shift_right(simd.shift_left(codes, 31), 31);
    let deltas = simd.add(simd.xor(simd.shift_right_unsigned(codes, 1), signs), simd.splat(1));
    let group = simd.add(
        *previous,
        simd.scan(
            deltas,
            #[inline(always)]
            |a, b| simd.add(a, b),
        ),
    );
    *previous = simd.splat_last_lane(group);

    let low_halves = simd.load_group(&[0, 1, 4, 5, 8, 9, 12, 13, 0, 0, 0, 0, 0, 0, 0, 0]);
    let group = if size_of::<I>() == 2 { simd.shuffle(group, low_halves) } else { group };
    Ok(pod_read_unaligned(&simd.first_group(group)[..size_of::<[I; GROUP_LEN]>()]))
}

#[inline(always)]
pub(super) fn triangles<S: Simd, T: Triangle>(
    simd: S,
    triangles: &mut [T],
    codes: &[u8],
    input: &mut Input,
) -> Result<(), DecodeError> {
    let Some((&last_pair, pairs)) = codes.split_last() else { return Ok(()) };
    let size = size_of::<T>();
    let table = if size == 3 { &NARROW_PAIRS } else { &WIDE_PAIRS };
    let mut state = simd.splat(0);
    let mut output: &mut [u8] = cast_slice_mut(triangles);
    // The 8-byte store of two 3-byte triangles spills into the next triangle, which exists because the last pair is
    // written separately.
    let (blocks, single_pairs) = pairs.as_chunks::<BLOCK>();
    for block in blocks {
        let window = &mut output[..2 * size * (BLOCK - 1) + 8];
        for (index, &pair) in block.iter().enumerate() {
            let bytes = table[usize::from(pair)].apply(simd, &mut state, input)?.to_le_bytes();
            window[2 * size * index..][..8].copy_from_slice(&bytes);
        }
        output = &mut output[2 * size * BLOCK..];
    }
    for &pair in single_pairs {
        output[..8].copy_from_slice(&table[usize::from(pair)].apply(simd, &mut state, input)?.to_le_bytes());
        output = &mut output[2 * size..];
    }
    let last = table[usize::from(last_pair)].apply(simd, &mut state, input)?;
    write_rest(
        &mut triangles[2 * pairs.len()..],
        [last, last >> (8 * size)].map(|bits| T::from_low_bytes(bits as u32)),
    );
    Ok(())
}

/// Fills `rest` with the first elements of `values`. A branch on its length would be hard to predict, so the surplus
/// values are written first and then overwritten.
#[inline(always)]
fn write_rest<T: Copy, const N: usize>(rest: &mut [T], values: [T; N]) {
    let Some(last) = rest.len().checked_sub(1) else { return };
    for index in (0..N).rev() {
        rest[index.min(last)] = values[index];
    }
}

/// The shuffle that widens the deltas of one control byte to four words, and the number of bytes that they take.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Widening {
    shuffle: [u8; WINDOW],
    len: usize,
}

static WIDENINGS: [Widening; 256] = {
    let mut table = [Widening { shuffle: [ZERO_INDEX; WINDOW], len: 0 }; 256];
    let mut index = 0;
    while index < 256 * WINDOW {
        let control = index / WINDOW;
        let byte = index % WINDOW;
        if byte % 4 < format::delta_len(control as u8, byte / 4) {
            table[control].shuffle[byte] = table[control].len as u8;
            table[control].len += 1;
        }
        index += 1;
    }
    table
};

/// The effect of a pair of codes on the decoder's state. The state holds the last two triangles in their output layout,
/// the triangle before them, and the counter.
///
/// Each byte of the new state is the sum of a byte of the old state, a byte of the input and a constant.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Transition {
    from_state: [u8; WINDOW],
    from_input: [u8; WINDOW],
    added: [u8; WINDOW],
    len: u64,
    padding: u64,
}

static NARROW_PAIRS: [Transition; 256] = Transition::table(3);
static WIDE_PAIRS: [Transition; 256] = Transition::table(4);

impl Transition {
    const OLDEST: usize = 8;
    const COUNTER: usize = 11;

    /// Returns the bytes of the two triangles.
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, state: &mut S::Register, input: &mut Input) -> Result<u64, DecodeError> {
        // Only the first group matters. A full register is loaded because that folds into the instruction as a memory
        // operand.
        let row = bytes_of(self);
        let explicit = simd.shuffle(simd.load_group(input.take(self.len as usize)?), simd.load(&row[WINDOW..]));
        let addend = simd.add_u8(explicit, simd.load(&row[2 * WINDOW..]));
        *state = simd.add_u8(simd.shuffle(*state, simd.load(row)), addend);
        Ok(cast::<_, [u64; 2]>(simd.first_group(*state))[0])
    }

    const fn table(size: usize) -> [Self; 256] {
        let mut table = [Self::new(0, size); 256];
        let mut pair = 1;
        while pair < 256 {
            table[pair] = Self::new(pair as u8, size);
            pair += 1;
        }
        table
    }

    const fn new(pair: u8, size: usize) -> Self {
        let mut this = Self {
            from_state: [ZERO_INDEX; WINDOW],
            from_input: [ZERO_INDEX; WINDOW],
            added: [0; WINDOW],
            len: 0,
            padding: 0,
        };
        // These are the offsets of the triangles in the old state, most recent first.
        let earlier = [size, 0, Self::OLDEST];
        let mut index = 0;
        let mut counted = 0;
        while index < 6 {
            let triangle = index / 3;
            let byte = index / 3 * size + index % 3;
            match format::sources(pair >> (4 * triangle) & 15)[index % 3] {
                Source::Counter => {
                    this.from_state[byte] = Self::COUNTER as u8;
                    this.added[byte] = counted;
                    counted += 1;
                }
                Source::Explicit => {
                    this.from_input[byte] = this.len as u8;
                    this.len += 1;
                }
                // The second triangle of the pair refers to the first, which is not in the old state.
                Source::Earlier { age, corner } if age < triangle => {
                    this.from_state[byte] = this.from_state[corner];
                    this.from_input[byte] = this.from_input[corner];
                    this.added[byte] = this.added[corner];
                }
                Source::Earlier { age, corner } => this.from_state[byte] = (earlier[age - triangle] + corner) as u8,
            }
            this.from_state[Self::OLDEST + index % 3] = (earlier[0] + index % 3) as u8;
            index += 1;
        }
        this.from_state[Self::COUNTER] = Self::COUNTER as u8;
        this.added[Self::COUNTER] = counted;
        this
    }
}
