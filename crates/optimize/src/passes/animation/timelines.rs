//! Choosing the times at which a track has keys.
//!
//! Fewer keys are not always fewer bytes: times that many tracks share are almost free, and keys that lie close
//! together have small differences. So each track makes several offers, and the cheapest of all wins.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use foldhash::HashMap;
use gltfpack_document::{Interpolation, Property};

use super::track::{Track, unit};

/// The share of a tolerance that dropping keys may use. Rounding gets what is left.
const SHARE: f64 = 0.7;
/// Evenly spaced keys are tried at these multiples of the source's mean interval.
const STRIDES: [usize; 7] = [2, 3, 4, 6, 8, 12, 16];
/// A viewer takes the short way between rotations, so no step that we make comes near half a turn.
const MAX_TURN: f64 = FRAC_PI_2;
/// What a list of times costs after a general-purpose compressor, for its accessor and for each time.
const ACCESSOR_BITS: f64 = 120.0;
const TIME_BITS: f64 = 16.0;

/// One way to store a track.
pub(super) struct Offer {
    pub(super) times: Vec<f32>,
    /// What is left of the tolerance.
    pub(super) slack: f64,
    /// About the size of the values.
    bits: f64,
}

impl Offer {
    /// An offer that has no rival.
    pub(super) fn only(times: Vec<f32>, slack: f64) -> Vec<Self> {
        vec![Self { times, slack, bits: 0.0 }]
    }

    fn new(source: &Track, times: Vec<f32>, tolerance: f64) -> Option<Self> {
        let track = source.resampled(times);
        let error = source.error_of(&track);
        let spins =
            *source.property == Property::Rotation && track.longest_step() > MAX_TURN.max(source.longest_step());
        let slack = tolerance - error;
        (error <= tolerance * SHARE && !spins).then(|| Self {
            bits: value_bits(&track, slack),
            times: track.times.into(),
            slack,
        })
    }

    fn key(&self) -> &[u32] {
        bytemuck::cast_slice(&self.times)
    }
}

/// The ways to store a track that moves, within `tolerance`. There is at least one.
pub(super) fn offers(track: &Track, tolerance: f64, may_add_times: bool) -> Vec<Offer> {
    let all = || track.times.to_vec();
    let own = match track.interpolation {
        Interpolation::CubicSpline => return Offer::only(all(), tolerance),
        Interpolation::Step => needed_times(track, 0.0),
        Interpolation::Linear => needed_times(track, tolerance * SHARE),
    };
    let intervals = STRIDES.iter().map(|stride| (track.len() - 1).div_ceil(*stride));
    let mut intervals: Vec<usize> = intervals.filter(|&count| count + 1 >= own.len()).collect();
    intervals.dedup();
    let is_smooth = may_add_times && tolerance > 0.0 && track.interpolation == Interpolation::Linear;
    let even = intervals.into_iter().filter(|_| is_smooth).filter_map(|count| {
        let start = track.times[0];
        let end = track.times[track.len() - 1];
        even_times(start, end, (f64::from(end) - f64::from(start)) / count as f64)
    });
    let mut offers = vec![Offer { times: all(), slack: tolerance, bits: value_bits(track, tolerance) }];
    let others = even.chain((own.len() < track.len()).then(|| own.clone()));
    offers.extend(others.filter_map(|times| Offer::new(track, times, tolerance)));
    offers
}

/// Times `interval` apart, and then `end` itself. None if there are too many for floats to tell apart.
pub(super) fn even_times(start: f32, end: f32, interval: f64) -> Option<Vec<f32>> {
    const MAX_KEYS: f64 = (1 << 20) as f64;
    let count =
        Some(((f64::from(end) - f64::from(start)) / interval).round().max(1.0)).filter(|&count| count < MAX_KEYS)?;
    let times = (0..count as u32).map(|key| (f64::from(start) + f64::from(key) * interval) as f32).chain([end]);
    Some(Vec::from_iter(times)).filter(|times| times.is_sorted_by(|a, b| a < b))
}

/// The times of the keys that interpolation does not restore. Each reaches as far as a search by doubling finds.
fn needed_times(track: &Track, tolerance: f64) -> Vec<f32> {
    let mut blended = vec![0.0; track.width];
    let mut bridges = |from: usize, to: usize| {
        let spins = *track.property == Property::Rotation && track.distance(track.key(from), track.key(to)) > MAX_TURN;
        !spins
            && (from + 1..to).all(|key| {
                track.blend((from, to), track.times[key], &mut blended);
                track.distance(track.key(key), &blended) <= tolerance
            })
    };
    let mut times = vec![track.times[0]];
    let mut from = 0;
    while from + 1 < track.len() {
        let mut to = from + 1;
        let mut leap = 1;
        let mut grows = true;
        while leap > 0 {
            let fits = to + leap < track.len() && bridges(from, to + leap);
            to += if fits { leap } else { 0 };
            grows &= fits;
            leap = if grows { leap * 2 } else { leap / 2 };
        }
        times.push(track.times[to]);
        from = to;
    }
    times
}

/// The codec stores differences, so a component costs about the logarithm of its change in steps.
fn value_bits(track: &Track, step: f64) -> f64 {
    // From half a bit to the 24 of a float.
    let choices = |change: f64| {
        if change == 0.0 { SQRT_2 } else { (1.0 + 3.0 * change.abs() / step).clamp(SQRT_2, f64::from(1 << 24)) }
    };
    let of_key = |key: usize| -> f64 {
        let before = track.key(key - 1);
        let after = track.key(key);
        if *track.property != Property::Rotation {
            return before.iter().zip(after).map(|(&before, &after)| choices((after - before).into()).log2()).sum();
        }
        // A change of a quaternion is half its angle, and one component of four is not stored.
        let before = unit(before);
        let after = unit(after);
        let change = after * before.dot(after).signum() - before;
        0.75 * change.to_array().map(|change| choices(2.0 * change)).iter().product::<f64>().log2()
    };
    (1..track.len()).map(of_key).sum()
}

/// Picks one of each track's offers. The cost of a list of times is split among the tracks that use it: first among
/// all that could, then among those that chose it.
pub(super) fn choose<'a>(tracks: &[&'a [Offer]]) -> Vec<&'a Offer> {
    let mut chosen: Vec<&Offer> = tracks.iter().copied().flatten().collect();
    for _ in 0..3 {
        let mut users = HashMap::default();
        chosen.iter().for_each(|offer| *users.entry(offer.key()).or_insert(0.0) += 1.0);
        let cost = |offer: &Offer| {
            offer.bits + (ACCESSOR_BITS + TIME_BITS * offer.times.len() as f64) / users.get(offer.key()).unwrap_or(&1.0)
        };
        let cheapest =
            |offers: &&'a [Offer]| offers.iter().map(|offer| (cost(offer), offer)).min_by(|a, b| a.0.total_cmp(&b.0));
        chosen = tracks.iter().filter_map(cheapest).map(|(_, offer)| offer).collect();
    }
    chosen
}
