//! Runs a filter's formula over a slice, as many elements at a time as a register has lanes.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::simd::{self, Float, Int, Lanes, Scalar, Simd, Task};

/// A formula that maps an element of `IN` 32-bit words to one of `OUT` words. Each count is 1, 2 or 4.
pub(super) trait Transform<const IN: usize, const OUT: usize>: Copy {
    fn apply<L: Lanes>(self, element: [Int<L>; IN]) -> [Int<L>; OUT];
}

/// Transforms the elements of `source` into those of `destination`.
pub(super) fn convert<const IN: usize, const OUT: usize>(
    transform: impl Transform<IN, OUT>,
    destination: &mut [impl Pod],
    source: &[impl Pod],
) {
    assert_eq!(destination.len(), source.len(), "the destination must be as long as the source");
    simd::run(Job { transform, destination: cast_slice_mut(destination), source: Some(cast_slice(source)) });
}

/// Transforms the elements of `data` in place.
pub(super) fn in_place<const WORDS: usize>(transform: impl Transform<WORDS, WORDS>, data: &mut [impl Pod]) {
    simd::run(Job { transform, destination: cast_slice_mut(data), source: None });
}

struct Job<'a, T, const IN: usize, const OUT: usize> {
    transform: T,
    destination: &'a mut [u8],
    /// If this is `None`, the input is read from the destination.
    source: Option<&'a [u8]>,
}

impl<T: Transform<IN, OUT>, const IN: usize, const OUT: usize> Task for Job<'_, T, IN, OUT> {
    type Output = ();

    #[inline(always)]
    fn scalar(self) {
        self.fill_registers(Scalar);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        self.fill_registers(simd).scalar();
    }
}

impl<T: Transform<IN, OUT>, const IN: usize, const OUT: usize> Job<'_, T, IN, OUT> {
    /// Transforms as many elements as fill whole registers, and returns a job for the rest.
    #[inline(always)]
    fn fill_registers<L: Lanes>(self, lanes: L) -> Self {
        let Self { transform, destination, source } = self;
        let mut outputs = destination.chunks_exact_mut(OUT * L::BYTES);
        let inputs = source.map(|source| source.chunks_exact(IN * L::BYTES));
        let source = inputs.as_ref().map(|inputs| inputs.remainder());
        if let Some(inputs) = inputs {
            for (output, input) in outputs.by_ref().zip(inputs) {
                store(lanes, output, transform.apply(load(lanes, input)));
            }
        } else {
            for element in outputs.by_ref() {
                store(lanes, element, transform.apply(load(lanes, element)));
            }
        }
        Self { transform, destination: outputs.into_remainder(), source }
    }
}

/// Reads one element into each lane.
#[inline(always)]
fn load<L: Lanes, const WORDS: usize>(lanes: L, elements: &[u8]) -> [Int<L>; WORDS] {
    let mut words = [Int(lanes, lanes.splat(0)); WORDS];
    for (index, word) in words.iter_mut().enumerate() {
        word.1 = lanes.load(&elements[index * L::BYTES..]);
    }
    match words.as_mut_slice() {
        [_] => {}
        [x, y] => [x.1, y.1] = lanes.unzip(x.1, y.1),
        [x, y, z, w] => {
            let [xz_low, yw_low] = lanes.unzip(x.1, y.1);
            let [xz_high, yw_high] = lanes.unzip(z.1, w.1);
            [x.1, z.1] = lanes.unzip(xz_low, xz_high);
            [y.1, w.1] = lanes.unzip(yw_low, yw_high);
        }
        _ => unreachable!("an input has 1, 2 or 4 words"),
    }
    words
}

/// Writes one element from each lane.
#[inline(always)]
fn store<L: Lanes, const WORDS: usize>(lanes: L, elements: &mut [u8], words: [Int<L>; WORDS]) {
    match *words.as_slice() {
        [x] => lanes.store(elements, x.1),
        [x, y] => {
            let [low, high] = lanes.zip(x.1, y.1);
            lanes.store(elements, low);
            lanes.store(&mut elements[L::BYTES..], high);
        }
        _ => unreachable!("an output has 1 or 2 words"),
    }
}

/// Returns the bits per component of an element that has four components in `words` words.
pub(super) const fn component_bits(words: usize) -> u32 {
    8 * words as u32
}

/// Splits an element into four signed components.
#[inline(always)]
pub(super) fn unpack<L: Lanes, const WORDS: usize>(element: [Int<L>; WORDS]) -> [Int<L>; 4] {
    let bits = component_bits(WORDS);
    let mut components = [element[0]; 4];
    for (index, component) in components.iter_mut().enumerate() {
        *component = element[index * WORDS / 4].signed_field(index as u32 * bits % 32, bits);
    }
    components
}

/// Packs the low bits of four components into an element.
#[inline(always)]
pub(super) fn pack<L: Lanes, const WORDS: usize>(components: [Int<L>; 4]) -> [Int<L>; WORDS] {
    let bits = component_bits(WORDS);
    let mut element = [components[0].splat(0); WORDS];
    for (index, component) in components.into_iter().enumerate() {
        let word = &mut element[index * WORDS / 4];
        *word = *word | (component & super::unorm_one(bits)) << (index as u32 * bits % 32);
    }
    element
}

/// Reads an element of four floats, each clamped to `-limit..=limit`.
#[inline(always)]
pub(super) fn floats<L: Lanes>(element: [Int<L>; 4], limit: f32) -> [Float<L>; 4] {
    let mut floats = [Float::from_bits(element[0]); 4];
    for (float, bits) in floats.iter_mut().zip(element) {
        *float = Float::from_bits(bits).limit(limit);
    }
    floats
}
