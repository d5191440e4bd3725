//! Runs one model with its flags, and checks what must hold for every run.

use std::io;

use fastrand::Rng;
use gltfpack_document::{Error, ErrorKind, Resolver, Result, Source};
use gltfpack_pipeline::{Destination, InputLimits, Options, Origin, Report, pack};

use crate::corrupt::corrupt_glb;
use crate::flags::{self, Loss};
use crate::scene;

/// A model, and the flags to pack it with.
pub struct Trial {
    /// The model as a GLB.
    pub model: Vec<u8>,
    /// The command-line flags, separated by spaces.
    pub flags: String,
}

/// Returns small limits, so that every input which they admit is quick to process.
pub(crate) fn limits() -> InputLimits {
    let mut limits = InputLimits::default();
    limits.max_growth = 256 << 10;
    limits.max_image_side = 128;
    limits
}

pub(crate) fn no_files(_: &str) -> io::Result<Source> {
    Err(io::ErrorKind::NotFound.into())
}

impl Trial {
    /// Returns a valid scene with random flags. Unless `is_lossy` is set, the flags cause no visible loss and include
    /// `--verify`.
    pub fn valid(seed: u64, is_lossy: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let model = gltfpack_testkit::glb(&scene::generate(&mut rng));
        let flags = flags::random(&mut rng, if is_lossy { Loss::Any } else { Loss::None });
        Self { model, flags: if is_lossy { flags } else { flags + " --verify" } }
    }

    /// Returns a scene that was valid before a few random edits, with random flags.
    pub fn damaged(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut model = gltfpack_testkit::glb(&scene::generate(&mut rng));
        for _ in 0..rng.usize(1..4) {
            model = corrupt_glb(&model, &mut rng).unwrap_or(model);
        }
        Self { model, flags: flags::random(&mut rng, Loss::Any) }
    }

    /// Returns whether a valid scene was rejected because its flags contradict each other, or ask for the impossible.
    pub fn is_flag_conflict(error: &Error) -> bool {
        [
            "would undo the earlier flags",
            "cannot meet a",
            "a flipped texture",
            "--draco cannot go with",
            "contradicts --for",
            "which the model requires",
        ]
        .iter()
        .any(|reason| error.to_string().contains(reason))
    }

    /// Optimizes the model, and returns the output and its report.
    ///
    /// # Errors
    /// Returns an error if the model or the flags are rejected.
    ///
    /// # Panics
    /// Panics if the optimizer does, or if its output cannot be read or needs a repair.
    pub fn run(&self) -> Result<(Vec<u8>, Report)> {
        let words: Vec<&str> = self.flags.split_whitespace().collect();
        let options =
            gltfpack_rs::options(&words, &[], "in.glb".as_ref(), "out.glb".as_ref()).map_err(Error::options)?;
        pack_and_check(&self.model, &no_files, options)
    }
}

pub(crate) fn pack_and_check(model: &[u8], resolver: &dyn Resolver, mut options: Options) -> Result<(Vec<u8>, Report)> {
    options.reading.limits = limits();
    let origin = Origin::Memory { bytes: model.to_vec(), name: "in", resolver: Some(resolver) };
    let mut output = vec![];
    let report = pack(origin, Destination::Stream(&mut output), &options, &())
        .inspect_err(|error| assert_ne!(error.kind(), ErrorKind::Internal, "{error}"))?;
    let reread = gltfpack_document::read(output.clone().into(), &no_files, &InputLimits::NONE);
    let warnings = reread.unwrap_or_else(|error| panic!("the output cannot be read: {error}")).warnings;
    let repairs = Vec::from_iter(warnings.iter().filter(|warning| warning.code != "remote-image"));
    assert!(repairs.is_empty(), "the output needs repairs: {repairs:?}");
    Ok((output, report))
}
