//! The marker segments of a progressive JFIF file, as in T.81, annex B.

use super::scan::{Band, MAX_CODE_LENGTH, Scan};

const SOF2: u8 = 0xc2;
const DHT: u8 = 0xc4;
const SOI: u8 = 0xd8;
const EOI: u8 = 0xd9;
const SOS: u8 = 0xda;
const DQT: u8 = 0xdb;
const APP0: u8 = 0xe0;

/// Version 1.1, with square pixels and no thumbnail.
const JFIF: &[u8] = b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0";

pub(super) struct Component {
    /// The quantization table, in zig-zag order.
    pub(super) steps: [u8; 64],
    pub(super) dc: Scan,
    pub(super) ac: Scan,
}

/// Returns the file for Y alone, or for Y, Cb and Cr.
pub(super) fn write(size: [u16; 2], components: &[Component], halves_chroma: bool) -> Vec<u8> {
    let mut tables = Vec::new();
    let mut frame = [&[8][..], &size[1].to_be_bytes(), &size[0].to_be_bytes(), &[components.len() as u8]].concat();
    for (index, component) in (0..).zip(components) {
        tables.push(index);
        tables.extend(component.steps);
        frame.extend([index + 1, if index == 0 && halves_chroma { 0x22 } else { 0x11 }, index]);
    }
    let mut file = vec![0xff, SOI];
    put_segment(&mut file, APP0, JFIF);
    put_segment(&mut file, DQT, &tables);
    put_segment(&mut file, SOF2, &frame);

    (1..).zip(components).for_each(|(id, component)| put_scan(&mut file, id, Band::Dc, &component.dc));
    // Even an empty scan is written, because some decoders smooth the blocks of a component that lacks one.
    (1..).zip(components).for_each(|(id, component)| put_scan(&mut file, id, Band::Ac, &component.ac));
    file.extend([0xff, EOI]);
    file
}

/// Each scan redefines Huffman table 0 of its class.
fn put_scan(file: &mut Vec<u8>, component_id: u8, band: Band, scan: &Scan) {
    let (class, first, last) = match band {
        Band::Dc => (0x00, 0, 0),
        Band::Ac => (0x10, 1, 63),
    };
    let count = |length: u8| scan.table.iter().filter(|code| code.0 == length).count() as u8;
    let mut table = vec![class];
    table.extend((1..=MAX_CODE_LENGTH).map(count));
    table.extend(scan.table.iter().map(|&(_, symbol)| symbol));
    put_segment(file, DHT, &table);
    put_segment(file, SOS, &[1, component_id, 0, first, last, 0]);
    file.extend(&scan.data);
}

fn put_segment(file: &mut Vec<u8>, marker: u8, payload: &[u8]) {
    file.extend([0xff, marker]);
    file.extend((payload.len() as u16 + 2).to_be_bytes());
    file.extend(payload);
}
