//! One model with its flags, and what must hold of the run.

use std::io;

use fastrand::Rng;
use gltfpack_document::{Error, Resolver, Result, Source};
use gltfpack_pipeline::{Destination, InputLimits, Options, Origin, Report, pack};

use crate::flags::{self, Loss};
use crate::{damage_glb, scene};

/// A model, and the flags to pack it with.
pub struct Trial {
    /// A GLB.
    pub model: Vec<u8>,
    /// Separated by spaces.
    pub flags: String,
}

/// Small, so that what they admit is quick.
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
    /// A valid scene. Unless it may `lose`, the flags leave its look as it is, and ask for that to be verified.
    pub fn valid(seed: u64, lose: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let model = gltfpack_testkit::glb(&scene::random(&mut rng));
        let flags = flags::random(&mut rng, if lose { Loss::Any } else { Loss::None });
        Self { model, flags: if lose { flags } else { flags + " --verify" } }
    }

    /// A valid scene after a few random edits.
    pub fn damaged(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut model = gltfpack_testkit::glb(&scene::random(&mut rng));
        for _ in 0..rng.usize(1..4) {
            model = damage_glb(&model, &mut rng).unwrap_or(model);
        }
        Self { model, flags: flags::random(&mut rng, Loss::Any) }
    }

    /// Whether a valid scene was refused because its flags contradict each other, or ask for more than it can give.
    pub fn is_about_flags(error: &Error) -> bool {
        ["would undo the earlier flags", "cannot meet a", "a flipped texture"]
            .iter()
            .any(|reason| error.to_string().contains(reason))
    }

    /// The output, and its report.
    ///
    /// # Errors
    /// If the model or the flags are refused.
    ///
    /// # Panics
    /// If the run does, or its output cannot be read or needs a repair.
    pub fn run(&self) -> Result<(Vec<u8>, Report)> {
        let words: Vec<&str> = self.flags.split_whitespace().collect();
        let options = gltfpack_rs::options(&words, &[], "in.glb".as_ref(), "out.glb".as_ref()).map_err(Error::input)?;
        pack_and_check(&self.model, &no_files, options)
    }
}

pub(crate) fn pack_and_check(model: &[u8], resolver: &dyn Resolver, mut options: Options) -> Result<(Vec<u8>, Report)> {
    options.reading.limits = limits();
    let origin = Origin::Memory { bytes: model.to_vec(), name: "in", resolver: Some(resolver) };
    let mut output = vec![];
    let report = pack(origin, Destination::Stream(&mut output), &options, &())
        .inspect_err(|error| assert!(!error.to_string().contains("hit a fault"), "{error}"))?;
    let again = gltfpack_document::read(output.clone().into(), &no_files, &InputLimits::NONE);
    let warnings = again.unwrap_or_else(|error| panic!("the output cannot be read: {error}")).warnings;
    let repairs = Vec::from_iter(warnings.iter().filter(|warning| warning.code != "remote-image"));
    assert!(repairs.is_empty(), "the output needs repairs: {repairs:?}");
    Ok((output, report))
}
