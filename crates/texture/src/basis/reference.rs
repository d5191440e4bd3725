//! Binomial's encoder, through `basis-universal-sys`. The safe crate above that cannot reach the fast UASTC levels.
//!
//! Each compressor gets one thread, since its own threads would change the bytes.
#![allow(unsafe_code, reason = "calls into C++")]

use basis_universal_sys as sys;
use rayon::prelude::*;

use super::file::BasisFile;
use super::{Etc1s, Payload, Slices, Uastc};
use crate::{Error, MAX_SIDE, Pixels, Result};

/// Rate optimization tries the 256 blocks before each one, takes most of the time, and has no setter. But it stays
/// within an image, so blocks are handed over as images of this many.
const STRIP_BLOCKS: usize = 128;
/// Strips that one compressor takes.
const TASK_STRIPS: usize = 8;

pub(super) fn etc1s(levels: &[Pixels], settings: Etc1s, is_color: bool) -> Result<Payload> {
    // The crate's effort is fixed one step above gltfpack's. Where no error is traded, that fills larger codebooks, and
    // a twelfth less quality gives the same size and PSNR again.
    let quality = if settings.trades_error { settings.quality } else { settings.quality - settings.quality / 12 };
    let mut job = Job::new();
    // SAFETY: the parameters are alive, and these are plain setters.
    unsafe {
        sys::compressor_params_set_quality_level(job.0, quality.into());
        sys::compressor_params_set_perceptual(job.0, is_color);
        sys::compressor_params_set_no_endpoint_rdo(job.0, !settings.trades_error);
        sys::compressor_params_set_no_selector_rdo(job.0, !settings.trades_error);
    }
    levels.iter().zip(0..).for_each(|(pixels, level)| job.set_image(0, level, pixels));
    let file = job.run()?;

    let slices: Vec<&[u8]> = file.slices().collect();
    let level = |own: &[&[u8]]| Slices { color: own[0].to_vec(), alpha: own[1..].concat() };
    Ok(Payload::Etc1s(file.codebooks(), slices.chunks(slices.len() / levels.len()).map(level).collect()))
}

/// UASTC blocks stand alone, so one image is spread over all cores.
pub(super) fn uastc(levels: &[Pixels], settings: Uastc) -> Result<Payload> {
    let encode_level = |pixels: &Pixels| {
        let blocks = pixels.size().iter().map(|side| side.div_ceil(4) as usize).product();
        let tasks = (0..blocks).into_par_iter().step_by(STRIP_BLOCKS * TASK_STRIPS).with_max_len(1).map(|first| {
            let mut job = Job::new();
            // SAFETY: as above.
            unsafe {
                sys::compressor_params_set_uastc(job.0, true);
                sys::compressor_params_set_pack_uastc_flags(job.0, settings.effort.into());
                sys::compressor_params_set_rdo_uastc(job.0, settings.rate_weight > 0.0);
                sys::compressor_params_set_rdo_uastc_quality_scalar(job.0, settings.rate_weight);
            }
            for (start, index) in (first..blocks).step_by(STRIP_BLOCKS).take(TASK_STRIPS).zip(0..) {
                job.set_image(index, 0, &strip(pixels, start, STRIP_BLOCKS.min(blocks - start)));
            }
            Ok(job.run()?.slices().flatten().copied().collect())
        });
        Ok(tasks.collect::<Result<Vec<Vec<u8>>>>()?.concat())
    };
    levels.par_iter().map(encode_level).collect::<Result<_>>().map(Payload::Uastc)
}

/// `count` blocks from `first` on, side by side. One that hangs over an edge repeats the edge.
fn strip(pixels: &Pixels, first: usize, count: usize) -> Pixels {
    let [width, height] = pixels.size().map(|side| side as usize);
    let across = width.div_ceil(4);
    let rows = (0..4).flat_map(|y| {
        (first..first + count).flat_map(move |block| {
            let row = pixels.row((block / across * 4 + y).min(height - 1));
            (0..4).map(move |x| row[(block % across * 4 + x).min(width - 1)])
        })
    });
    Pixels::new([4 * count as u32, 4], rows.collect())
}

/// The parameters of one run, which own copies of its images.
struct Job(*mut sys::CompressorParams);

impl Job {
    fn new() -> Self {
        // SAFETY: the initializer takes a lock and runs once. The new parameters are freed only on drop.
        unsafe {
            sys::basisu_encoder_init();
            let parameters = sys::compressor_params_new();
            sys::compressor_params_set_status_output(parameters, false);
            Self(parameters)
        }
    }

    fn set_image(&mut self, index: u32, level: u32, pixels: &Pixels) {
        let [width, height] = pixels.size();
        assert!(width.max(height) <= MAX_SIDE);
        // SAFETY: the handle is used before anything can move it, and `Pixels` has four bytes for each texel.
        unsafe {
            let image = match level {
                0 => sys::compressor_params_get_or_create_source_image(self.0, index),
                _ => sys::compressor_params_get_or_create_source_mipmap_image(self.0, index, level - 1),
            };
            sys::image_init(image, pixels.bytes().as_ptr(), width, height, 4);
        }
    }

    fn run(self) -> Result<BasisFile> {
        // SAFETY: the compressor copies the parameters, and its output is copied before it is deleted.
        let file = unsafe {
            let compressor = sys::compressor_new(1);
            let is_ready = sys::compressor_init(compressor, self.0);
            drop(self);
            let is_done =
                is_ready && sys::compressor_process(compressor) == sys::basisu_basis_compressor_error_code_cECSuccess;
            let output = sys::compressor_get_output_basis_file(compressor);
            let file = is_done.then(|| std::slice::from_raw_parts(output.pData, output.length).to_vec());
            sys::compressor_delete(compressor);
            file
        };
        file.map(BasisFile).ok_or_else(|| Error::Encoder("Basis Universal failed".to_owned()))
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // SAFETY: they came from `compressor_params_new`, and nothing uses them after this.
        unsafe { sys::compressor_params_delete(self.0) }
    }
}
