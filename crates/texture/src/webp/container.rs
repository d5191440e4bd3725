//! Wraps a VP8 frame and its alpha plane in the RIFF container.

/// The bit of the `VP8X` chunk that announces an `ALPH` chunk.
const HAS_ALPHA: u8 = 0x10;

pub(super) fn write(size: [u32; 2], frame: &[u8], alpha: Option<&[u8]>) -> Vec<u8> {
    let mut file = b"RIFF\0\0\0\0WEBP".to_vec();
    if let Some(alpha) = alpha {
        let [width, height] = size.map(|side| (side - 1).to_le_bytes());
        append_chunk(&mut file, b"VP8X", &[&[HAS_ALPHA, 0, 0, 0], &width[..3], &height[..3]].concat());
        append_chunk(&mut file, b"ALPH", alpha);
    }
    append_chunk(&mut file, b"VP8 ", frame);
    let length = file.len() as u32 - 8;
    file[4..8].copy_from_slice(&length.to_le_bytes());
    file
}

fn append_chunk(file: &mut Vec<u8>, name: &[u8; 4], payload: &[u8]) {
    file.extend(name);
    file.extend((payload.len() as u32).to_le_bytes());
    file.extend(payload);
    file.resize(file.len().next_multiple_of(2), 0);
}
