//! Writing WebP, through libwebp, which is told to leave colour under zero alpha alone.
#![allow(unsafe_code, reason = "calls into C")]

use std::ffi::c_int;

use libwebp_sys as sys;

use crate::{Error, Pixels, Result};

/// `quality` goes up to 100, and none is lossless.
pub(crate) fn encode(pixels: &Pixels, quality: Option<u8>) -> Result<Vec<u8>> {
    let other_version = |()| Error::Encoder("libwebp is not the version that its bindings expect".to_owned());
    let mut config = sys::WebPConfig::new().map_err(other_version)?;
    config.exact = 1;
    // A second thread takes alpha and half of the analysis, which changes no byte.
    config.thread_level = (rayon::current_num_threads() > 1).into();
    match quality {
        // The scale of JPEG spends more bytes on smooth images, where a GPU's magnification shows every flaw.
        Some(quality) => (config.quality, config.emulate_jpeg_size) = (quality.into(), 1),
        None => config.lossless = 1,
    }

    let mut file: Vec<u8> = Vec::new();
    let mut picture = sys::WebPPicture::new().map_err(other_version)?;
    [picture.width, picture.height] = pixels.size().map(|side| side as c_int);
    picture.use_argb = config.lossless;
    picture.custom_ptr = (&raw mut file).cast();
    picture.writer = Some(append);
    // libwebp's own import would weigh chroma by alpha, so a lossy image gets its alpha plane afterwards.
    let has_plane = quality.is_some() && !pixels.is_opaque();
    let mut alpha: Vec<u8> =
        if has_plane { pixels.texels().iter().map(|texel| texel[3]).collect() } else { Vec::new() };
    let import = if quality.is_some() { sys::WebPPictureImportRGBX } else { sys::WebPPictureImportRGBA };

    // SAFETY: the texels and the plane have the picture's size. The plane and the file outlive the encoder's use of
    // them, and the picture frees only what it has allocated itself.
    let is_done = unsafe {
        let is_imported = import(&raw mut picture, pixels.bytes().as_ptr(), picture.width * 4) != 0;
        if has_plane {
            (picture.a, picture.a_stride) = (alpha.as_mut_ptr(), picture.width);
            picture.colorspace = sys::WebPEncCSP::WEBP_YUV420A;
        }
        let is_done = is_imported && sys::WebPEncode(&raw const config, &raw mut picture) != 0;
        sys::WebPPictureFree(&raw mut picture);
        is_done
    };
    if is_done { Ok(file) } else { Err(Error::Encoder(format!("libwebp: {:?}", picture.error_code))) }
}

unsafe extern "C" fn append(bytes: *const u8, length: usize, picture: *const sys::WebPPicture) -> c_int {
    if length > 0 {
        // SAFETY: libwebp passes `length` bytes and the picture of `encode`, whose pointer is to the file.
        unsafe { (*(*picture).custom_ptr.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(bytes, length)) };
    }
    1
}
