//! The vector kernel. A control or a pair of codes picks shuffles from a table, which is computed from the format.

use bytemuck::{Pod, Zeroable, bytes_of, cast, cast_slice_mut, pod_read_unaligned};

use super::Triangle;
use super::decode::Input;
use super::format::{self, GROUP_LEN, Source, WINDOW};
use crate::Index;
use crate::codec::DecodeError;
use crate::simd::Simd;

/// The shuffle index that gives zero.
const NOTHING: u8 = 0x80;
/// The pairs of triangles that share a check of the destination's length.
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
    let steps = simd.add(simd.xor(simd.shift_right_unsigned(codes, 1), signs), simd.splat(1));
    let group = simd.add(
        *previous,
        simd.scan(
            steps,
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
    // Narrow triangles spill into the one that follows, which the last pair is sure to have.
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

/// Fills `rest` with the first of `values`. Its length is hard to predict, so the others go first and are overwritten.
#[inline(always)]
fn write_rest<T: Copy, const N: usize>(rest: &mut [T], values: [T; N]) {
    let Some(last) = rest.len().checked_sub(1) else { return };
    for index in (0..N).rev() {
        rest[index.min(last)] = values[index];
    }
}

/// Spreads the steps of a control over four words.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Widening {
    shuffle: [u8; WINDOW],
    len: usize,
}

static WIDENINGS: [Widening; 256] = {
    let mut table = [Widening { shuffle: [NOTHING; WINDOW], len: 0 }; 256];
    let mut index = 0;
    while index < 256 * WINDOW {
        let control = index / WINDOW;
        let byte = index % WINDOW;
        if byte % 4 < format::step_len(control as u8, byte / 4) {
            table[control].shuffle[byte] = table[control].len as u8;
            table[control].len += 1;
        }
        index += 1;
    }
    table
};

/// What a pair of codes does to the state: the last two triangles as they are written, the one before, and the counter.
///
/// Each byte of the new state is a byte of the old one, plus a byte of the input, plus a constant.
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
        // Only the first group counts, and a whole register loads as an operand, without an instruction of its own.
        let row = bytes_of(self);
        let spelled = simd.shuffle(simd.load_group(input.take(self.len as usize)?), simd.load(&row[WINDOW..]));
        let fresh = simd.add_u8(spelled, simd.load(&row[2 * WINDOW..]));
        *state = simd.add_u8(simd.shuffle(*state, simd.load(row)), fresh);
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
            from_state: [NOTHING; WINDOW],
            from_input: [NOTHING; WINDOW],
            added: [0; WINDOW],
            len: 0,
            padding: 0,
        };
        // Where the triangles are in the old state, latest first.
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
                Source::Spelled => {
                    this.from_input[byte] = this.len as u8;
                    this.len += 1;
                }
                // The second of the pair builds on the first, which is not in the old state.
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
