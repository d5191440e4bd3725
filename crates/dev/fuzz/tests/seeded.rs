//! Runs every fuzz target and the random scenes briefly, with fixed seeds.

use std::ops::Range;

use fastrand::Rng;
use gltfpack_fuzz::{TARGETS, Trial, corrupt_bytes};
use rayon::prelude::*;

#[test]
fn every_target_survives_edits_of_its_seeds() {
    TARGETS.par_iter().for_each(|target| {
        let seeds = (target.seeds)();
        let mut rng = Rng::with_seed(1);
        for seed in seeds.iter().cycle().take(600) {
            (target.run)(&(target.mutate)(seed, &mut rng).unwrap_or_else(|| corrupt_bytes(seed, &mut rng)));
        }
    });
}

fn assert_valid_scenes_pass(seeds: Range<u64>, is_lossy: bool) {
    seeds.into_par_iter().for_each(|seed| {
        let trial = Trial::valid(seed, is_lossy);
        let error = trial.run().err().filter(|error| !Trial::is_flag_conflict(error));
        assert_eq!(error.map(|error| error.to_string()), None, "seed {seed} with {}", trial.flags);
    });
}

#[test]
fn random_scenes_stay_the_same_under_random_flags() {
    assert_valid_scenes_pass(0..60, false);
}

#[test]
fn random_scenes_stay_valid_under_lossy_flags() {
    assert_valid_scenes_pass(0..300, true);
}

#[test]
fn damaged_scenes_are_rejected_or_repaired() {
    let repaired = (0..1000).into_par_iter().filter(|&seed| Trial::damaged(seed).run().is_ok()).count();
    assert!((200..800).contains(&repaired), "{repaired}");
}
