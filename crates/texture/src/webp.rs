//! Encodes WebP with libwebp, preserving the colour of fully transparent texels.
#![allow(unsafe_code, reason = "calls into C")]

use std::ffi::c_int;

use libwebp_sys as sys;

use crate::{Error, Pixels, Result};

/// Encodes a lossy WebP at a `quality` of up to 100, or a lossless one if `quality` is `None`.
pub(crate) fn encode(pixels: &Pixels, quality: Option<u8>) -> Result<Vec<u8>> {
    let version_mismatch = |()| Error::Encoder("libwebp is not the version that its bindings expect".to_owned());
    let mut config = sys::WebPConfig::new().map_err(version_mismatch)?;
    config.exact = 1;
    // A second thread encodes alpha and does half of the analysis. The output is the same.
    config.thread_level = (rayon::current_num_threads() > 1).into();
    match quality {
        // JPEG's quality scale spends more bytes on smooth images, where magnification on a GPU shows every artefact.
        Some(quality) => {
            config.quality = quality.into();
            config.emulate_jpeg_size = 1;
        }
        None => config.lossless = 1,
    }

    let mut file: Vec<u8> = Vec::new();
    let mut picture = sys::WebPPicture::new().map_err(version_mismatch)?;
    [picture.width, picture.height] = pixels.size().map(|side| side as c_int);
    picture.use_argb = config.lossless;
    picture.custom_ptr = (&raw mut file).cast();
    picture.writer = Some(append);
    // libwebp's RGBA import would weight chroma by alpha, so a lossy image gets its alpha plane after the import.
    let has_alpha_plane = quality.is_some() && !pixels.is_opaque();
    let mut alpha: Vec<u8> =
        if has_alpha_plane { pixels.texels().iter().map(|texel| texel[3]).collect() } else { Vec::new() };
    let import = if quality.is_some() { sys::WebPPictureImportRGBX } else { sys::WebPPictureImportRGBA };

    // SAFETY: the texels and the plane have the picture's size. The plane and the file outlive the encoder's use of
    // them, and the picture frees only what it has allocated itself.
    let is_encoded = unsafe {
        let is_imported = import(&raw mut picture, pixels.bytes().as_ptr(), picture.width * 4) != 0;
        if has_alpha_plane {
            picture.a = alpha.as_mut_ptr();
            picture.a_stride = picture.width;
            picture.colorspace = sys::WebPEncCSP::WEBP_YUV420A;
        }
        let is_encoded = is_imported && sys::WebPEncode(&raw const config, &raw mut picture) != 0;
        sys::WebPPictureFree(&raw mut picture);
        is_encoded
    };
    if is_encoded { Ok(file) } else { Err(Error::Encoder(format!("libwebp: {:?}", picture.error_code))) }
}

unsafe extern "C" fn append(bytes: *const u8, length: usize, picture: *const sys::WebPPicture) -> c_int {
    if length > 0 {
        // SAFETY: libwebp passes `length` bytes and the picture of `encode`, whose pointer is to the file.
        unsafe { (*(*picture).custom_ptr.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(bytes, length)) };
    }
    1
}
