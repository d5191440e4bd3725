//! The size of bytes as a web server sends them.

use brotli::enc::BrotliEncoderParams;

/// After brotli at quality 9. The highest, 11, takes a minute for a large model.
pub fn brotli_size(bytes: &[u8]) -> u64 {
    compressed_size(bytes, BrotliEncoderParams { quality: 9, ..Default::default() })
}

/// Several times faster than [`brotli_size`], and puts encodings of the same data in nearly the same order.
pub(crate) fn trial_size(bytes: &[u8]) -> u64 {
    // Clearing the window would be most of the time for a short stream. Below 17 the library takes 32 MB of tables.
    let lgwin = (bytes.len().max(1).ilog2() as i32 + 1).clamp(17, 22);
    compressed_size(bytes, BrotliEncoderParams { quality: 5, lgwin, ..Default::default() })
}

fn compressed_size(mut bytes: &[u8], parameters: BrotliEncoderParams) -> u64 {
    let parameters = BrotliEncoderParams { size_hint: bytes.len(), ..parameters };
    brotli::BrotliCompress(&mut bytes, &mut std::io::sink(), &parameters).expect("memory can be read") as u64
}
