//! Runs libFuzzer on the target that `FUZZ` names. The target's seeds are written to the first folder on the command
//! line.
#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use fastrand::Rng;
use gltfpack_fuzz::{TARGETS, Target};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == wanted).unwrap_or_else(|| {
        eprintln!("set FUZZ to one of {:?}", TARGETS.map(|target| target.name));
        std::process::exit(2)
    })
});

fn prepare() {
    // libFuzzer traces only one thread.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("the first pool");
    // libFuzzer's hook would abort on panics in third-party decoders, which the product turns into errors.
    drop(std::panic::take_hook());
    if let Some(corpus) = std::env::args_os().skip(1).map(PathBuf::from).find(|path| path.is_dir()) {
        for (number, seed) in (TARGET.seeds)().iter().enumerate() {
            std::fs::write(corpus.join(format!("seed-{number}")), seed).expect("a corpus that can be written");
        }
    }
}

fuzz_target!(init: prepare(), |input: &[u8]| (TARGET.run)(input));

fuzz_mutator!(|input: &mut [u8], size: usize, max_size: usize, seed: u32| {
    match (TARGET.mutate)(&input[..size], &mut Rng::with_seed(seed.into())).filter(|new| new.len() <= max_size) {
        Some(new) => {
            input[..new.len()].copy_from_slice(&new);
            new.len()
        }
        None => fuzzer_mutate(input, size, max_size),
    }
});
