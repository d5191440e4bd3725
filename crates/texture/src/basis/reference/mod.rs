//! Binomial's Basis Universal encoder, called through `basis-universal-sys`. The safe wrapper crate does not expose the
//! fast UASTC levels.
//!
//! Each compressor gets one thread, because its output depends on its thread count.
#![allow(unsafe_code, reason = "calls into C++")]

mod file;

use basis_universal_sys as sys;
use rayon::prelude::*;

use super::{Payload, Slices, blocks};
use crate::{Class, Error, MAX_SIDE, Pixels, Result};
use file::BasisFile;

/// Rate-distortion optimization compares each block with the 256 before it, which takes most of the time and cannot be
/// configured. It never looks outside one image, so blocks are passed as strips of this many.
const STRIP_BLOCKS: usize = 128;
/// One compressor encodes this many strips.
const TASK_STRIPS: usize = 8;

/// The ETC1S quality, the UASTC effort and the UASTC RDO lambda for each level. They match gltfpack's `-tq`.
const LEVELS: [(u8, u8, f32); 10] = [
    (1, 0, 4.0),
    (32, 0, 3.0),
    (64, 1, 2.0),
    (96, 1, 1.5),
    (128, 1, 1.0),
    (150, 1, 0.8),
    (170, 1, 0.6),
    (192, 1, 0.4),
    (224, 2, 0.2),
    (255, 2, 0.0),
];

pub(super) fn etc1s(levels: &[Pixels], quality: u8, class: Class) -> Result<Payload> {
    let (quality, ..) = LEVELS[usize::from(quality - 1)];
    // Normal maps skip RDO, because their errors show as facets in every highlight.
    let uses_rdo = class != Class::Normal;
    // The bindings fix the compression level one step above gltfpack's. Without RDO, that fills larger codebooks, and a
    // quality that is one twelfth lower restores the same size and PSNR.
    let quality = if uses_rdo { quality } else { quality - quality / 12 };
    let mut job = Job::new();
    // SAFETY: the parameters are alive, and these are plain setters.
    unsafe {
        sys::compressor_params_set_quality_level(job.0, quality.into());
        sys::compressor_params_set_perceptual(job.0, class == Class::Color);
        sys::compressor_params_set_no_endpoint_rdo(job.0, !uses_rdo);
        sys::compressor_params_set_no_selector_rdo(job.0, !uses_rdo);
    }
    levels.iter().zip(0..).for_each(|(pixels, level)| job.set_image(0, level, pixels));
    let file = job.run()?;

    let slices: Vec<&[u8]> = file.slices().collect();
    let level = |slices: &[&[u8]]| Slices { color: slices[0].to_vec(), alpha: slices[1..].concat() };
    Ok(Payload::Etc1s(file.codebooks(), slices.chunks(slices.len() / levels.len()).map(level).collect()))
}

/// Encodes UASTC. Its blocks are independent, so one image is spread over all cores.
pub(super) fn uastc(levels: &[Pixels], quality: u8) -> Result<Payload> {
    let (_, effort, rdo_lambda) = LEVELS[usize::from(quality - 1)];
    let encode_level = |pixels: &Pixels| {
        let blocks = blocks::counts(pixels).iter().product();
        let tasks = (0..blocks).into_par_iter().step_by(STRIP_BLOCKS * TASK_STRIPS).with_max_len(1).map(|first| {
            let mut job = Job::new();
            // SAFETY: the parameters are alive, and these are plain setters.
            unsafe {
                sys::compressor_params_set_uastc(job.0, true);
                sys::compressor_params_set_pack_uastc_flags(job.0, effort.into());
                sys::compressor_params_set_rdo_uastc(job.0, rdo_lambda > 0.0);
                sys::compressor_params_set_rdo_uastc_quality_scalar(job.0, rdo_lambda);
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

/// Returns an image of one row of `count` blocks, starting with the block `first`.
fn strip(pixels: &Pixels, first: usize, count: usize) -> Pixels {
    let blocks: Vec<_> = (first..first + count).map(|index| blocks::texels(pixels, index)).collect();
    let texel = |i: usize| blocks[i / 4 % count].map(|channel| channel[i / (4 * count) * 4 + i % 4]);
    Pixels::new([4 * count as u32, 4], (0..16 * count).map(texel).collect())
}

/// The parameters of one compressor run. They own copies of their images.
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
            let is_encoded =
                is_ready && sys::compressor_process(compressor) == sys::basisu_basis_compressor_error_code_cECSuccess;
            let output = sys::compressor_get_output_basis_file(compressor);
            let file = is_encoded.then(|| std::slice::from_raw_parts(output.pData, output.length).to_vec());
            sys::compressor_delete(compressor);
            file
        };
        file.map(BasisFile).ok_or_else(|| Error::Encoder("Basis Universal failed".to_owned()))
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // SAFETY: the parameters came from `compressor_params_new`, and nothing uses them after this.
        unsafe { sys::compressor_params_delete(self.0) }
    }
}
