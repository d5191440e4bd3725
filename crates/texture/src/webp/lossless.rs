//! Encodes lossless WebP with libwebp.
#![allow(unsafe_code, reason = "calls into C")]

use std::ffi::c_int;

use libwebp_sys as sys;

use crate::{Error, Pixels, Result};

/// Encodes a lossless WebP, preserving the colour of fully transparent texels.
pub(crate) fn encode(pixels: &Pixels) -> Result<Vec<u8>> {
    write(pixels, 4, 75.0)
}

/// Encodes a lossless WebP that has `values` in its green channel. A low effort keeps up with the lossy encoder.
pub(super) fn encode_green(values: &[u8], size: [u32; 2]) -> Result<Vec<u8>> {
    write(&Pixels::new(size, values.iter().map(|&value| [0, value, 0, u8::MAX]).collect()), 3, 30.0)
}

/// Both `method`, up to 6, and `effort`, up to 100, trade time for size.
fn write(pixels: &Pixels, method: c_int, effort: f32) -> Result<Vec<u8>> {
    let version_mismatch = |()| Error::encoder("libwebp is not the version that its bindings expect");
    let mut config = sys::WebPConfig::new().map_err(version_mismatch)?;
    config.lossless = 1;
    config.exact = 1;
    config.method = method;
    config.quality = effort;
    // A second thread does half of the analysis. The output is the same.
    config.thread_level = (rayon::current_num_threads() > 1).into();

    let mut file: Vec<u8> = Vec::new();
    let mut picture = sys::WebPPicture::new().map_err(version_mismatch)?;
    [picture.width, picture.height] = pixels.size().map(|side| side as c_int);
    picture.use_argb = 1;
    picture.custom_ptr = (&raw mut file).cast();
    picture.writer = Some(append);

    // SAFETY: the texels have the picture's size, and the file outlives the encoder's use of it.
    let is_encoded = unsafe {
        let is_imported = sys::WebPPictureImportRGBA(&raw mut picture, pixels.bytes().as_ptr(), picture.width * 4) != 0;
        let is_encoded = is_imported && sys::WebPEncode(&raw const config, &raw mut picture) != 0;
        sys::WebPPictureFree(&raw mut picture);
        is_encoded
    };
    if is_encoded { Ok(file) } else { Err(Error::Encoder(format!("libwebp: {:?}", picture.error_code))) }
}

unsafe extern "C" fn append(bytes: *const u8, length: usize, picture: *const sys::WebPPicture) -> c_int {
    if length > 0 {
        // SAFETY: libwebp passes `length` bytes and the picture of `write`, whose pointer is to the file.
        unsafe { (*(*picture).custom_ptr.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(bytes, length)) };
    }
    1
}
