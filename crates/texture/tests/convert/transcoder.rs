//! Calls Binomial's transcoder. The `-sys` crate exposes it only for `.basis` files, so each KTX2 is repackaged as one.
#![allow(unsafe_code, reason = "calls into C++")]

use basis_universal_sys as sys;

const HEADER_BYTES: usize = 77;
const SLICE_ENTRY_BYTES: usize = 23;

/// Returns the RGBA bytes of each level of a KTX2.
pub(crate) fn levels(file: &[u8], has_alpha: bool) -> Vec<Vec<u8>> {
    let ktx = ktx2::Reader::new(file).unwrap();
    let header = ktx.header();
    let basis = as_basis(&ktx, has_alpha);
    let start = basis.as_ptr().cast();
    let length = basis.len() as u32;
    let level = |level: u32| {
        let texels = (header.pixel_width >> level).max(1) * (header.pixel_height >> level).max(1);
        let mut bytes = vec![0; 4 * texels as usize];
        let format = sys::basist_transcoder_texture_format_cTFRGBA32;
        // SAFETY: the lengths are those of the buffers, and the transcoder is deleted after its last use.
        unsafe {
            sys::basisu_encoder_init();
            let transcoder = sys::transcoder_new();
            let output = bytes.as_mut_ptr().cast();
            let state = std::ptr::null_mut();
            assert!(sys::transcoder_start_transcoding(transcoder, start, length));
            let read = sys::transcoder_transcode_image_level;
            assert!(read(transcoder, start, length, 0, level, output, texels, format, 0, 0, state, 0));
            sys::transcoder_delete(transcoder);
        }
        bytes
    };
    (0..header.level_count).map(level).collect()
}

/// Repackages a KTX2 as a `.basis` file. The checksums are left zero, because transcoding ignores them.
fn as_basis(ktx: &ktx2::Reader<&[u8]>, has_alpha: bool) -> Vec<u8> {
    let header = ktx.header();
    let global = ktx.supercompression_global_data();
    let word = |i: usize| global.as_chunks().0.get(i).map_or(0, |&bytes| u32::from_le_bytes(bytes) as usize);
    let is_etc1s = !global.is_empty();
    let level_count = ktx.levels().len();
    let slice_count = level_count << usize::from(is_etc1s && has_alpha);
    let mut data = global.get(20 + 20 * level_count..).unwrap_or_default().to_vec();
    let data_start = HEADER_BYTES + SLICE_ENTRY_BYTES * slice_count;

    // Each field is a value and its width in bytes.
    let mut fields = vec![(0x4273, 2), (0x13, 2), (HEADER_BYTES, 2), (0, 8), (slice_count, 3), (1, 3)];
    fields.extend([((!is_etc1s).into(), 1), (usize::from(is_etc1s) | usize::from(has_alpha) << 2, 2), (0, 8), (0, 8)]);
    fields.extend([(word(0) & 0xffff, 2), (data_start, 4), (word(1), 3)]);
    fields.extend([(word(0) >> 16, 2), (data_start + word(1), 4), (word(2), 3)]);
    fields.extend([(data_start + word(1) + word(2), 4), (word(3), 4), (HEADER_BYTES, 4), (0, 8)]);
    for (level, stored) in ktx.levels().enumerate() {
        let sides = [header.pixel_width, header.pixel_height].map(|side| (side as usize >> level).max(1));
        let slices = match is_etc1s {
            true => <[_; 2]>::from(stored.data.split_at(word(7 + 5 * level))).map(<[u8]>::to_vec),
            false => [zstd::decode_all(stored.data).unwrap(), Vec::new()],
        };
        for (index, slice) in slices.iter().enumerate().filter(|(_, slice)| !slice.is_empty()) {
            fields.extend([(0, 3), (level, 1), (index | usize::from(!is_etc1s && has_alpha), 1)]);
            fields.extend(sides.into_iter().chain(sides.map(|side| side.div_ceil(4))).map(|side| (side, 2)));
            fields.extend([(data_start + data.len(), 4), (slice.len(), 4), (0, 2)]);
            data.extend(slice);
        }
    }
    let bytes = |(value, width): (usize, usize)| (value as u64).to_le_bytes().into_iter().take(width);
    fields.into_iter().flat_map(bytes).chain(data).collect()
}
