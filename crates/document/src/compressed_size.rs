//! Measures data after the compression that a web server applies.

use brotli::enc::BrotliEncoderParams;

/// Returns the size of `bytes` after brotli at quality 9. The highest quality, 11, takes a minute for a large model.
pub fn brotli_size(bytes: &[u8]) -> u64 {
    compressed_size(bytes, BrotliEncoderParams { quality: 9, ..Default::default() })
}

/// Estimates the size several times faster than [`brotli_size`]. Both rank encodings of the same data almost alike.
pub fn quick_brotli_size(bytes: &[u8]) -> u64 {
    estimate(bytes, 5)
}

/// Estimates the size faster again. That is enough to choose among encodings, but the result itself is too large.
pub fn rough_brotli_size(bytes: &[u8]) -> u64 {
    estimate(bytes, 3)
}

fn estimate(bytes: &[u8], quality: i32) -> u64 {
    // A small window is quicker to clear, but below 17 bits the library allocates 32 MB of tables.
    let lgwin = (bytes.len().max(1).ilog2() as i32 + 1).clamp(17, 22);
    compressed_size(bytes, BrotliEncoderParams { quality, lgwin, ..Default::default() })
}

fn compressed_size(mut bytes: &[u8], parameters: BrotliEncoderParams) -> u64 {
    let parameters = BrotliEncoderParams { size_hint: bytes.len(), ..parameters };
    brotli::BrotliCompress(&mut bytes, &mut std::io::sink(), &parameters).expect("memory can be read") as u64
}
