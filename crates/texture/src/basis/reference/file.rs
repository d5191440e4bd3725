//! Reads the `.basis` container, which is the only output that the bindings of the reference encoder offer.

use crate::basis::Codebooks;

/// A file that the encoder has just written, so its offsets are trusted.
pub(super) struct BasisFile(pub(super) Vec<u8>);

/// The offset and the width of a little-endian field.
type Field = (usize, usize);

const SLICE_COUNT: Field = (14, 3);
const ENDPOINT_COUNT: Field = (39, 2);
const ENDPOINTS: [Field; 2] = [(41, 4), (45, 3)];
const SELECTOR_COUNT: Field = (48, 2);
const SELECTORS: [Field; 2] = [(50, 4), (54, 3)];
const TABLES: [Field; 2] = [(57, 4), (61, 4)];
const SLICE_TABLE: Field = (65, 4);
const SLICE_ENTRY_BYTES: usize = 23;
/// The offset and length of a slice's data, relative to its entry in the slice table.
const SLICE_DATA: [Field; 2] = [(13, 4), (17, 4)];

impl BasisFile {
    pub(super) fn codebooks(&self) -> Codebooks {
        Codebooks {
            endpoint_count: self.number(ENDPOINT_COUNT) as u16,
            selector_count: self.number(SELECTOR_COUNT) as u16,
            endpoints: self.section(ENDPOINTS).to_vec(),
            selectors: self.section(SELECTORS).to_vec(),
            tables: self.section(TABLES).to_vec(),
        }
    }

    /// Returns the slices, ordered by image and then by level, with colour before alpha.
    pub(super) fn slices(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.number(SLICE_COUNT)).map(|slice| {
            let entry = self.number(SLICE_TABLE) + slice * SLICE_ENTRY_BYTES;
            self.section(SLICE_DATA.map(|(offset, width)| (entry + offset, width)))
        })
    }

    fn number(&self, (offset, width): Field) -> usize {
        self.0[offset..][..width].iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    fn section(&self, [start, length]: [Field; 2]) -> &[u8] {
        &self.0[self.number(start)..][..self.number(length)]
    }
}
