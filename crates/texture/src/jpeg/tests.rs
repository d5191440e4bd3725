use super::encode;
use crate::{Importance, Pixels, decode};

const COLORS: [bool; 4] = [true, true, true, false];

fn paint(size: [u32; 2], color: impl Fn(u32, u32) -> [u8; 3]) -> Pixels {
    let texel = |at: u32| color(at % size[0], at / size[0]);
    Pixels::new(size, (0..size[0] * size[1]).map(texel).map(|[red, green, blue]| [red, green, blue, 255]).collect())
}

fn noise(x: u32, y: u32, seed: u32) -> u8 {
    fastrand::Rng::with_seed(u64::from(seed) << 32 | u64::from(y) << 16 | u64::from(x)).u8(..)
}

/// Each channel has noise of its own, at several scales.
fn clouds(size: [u32; 2]) -> Pixels {
    let octaves = |x: u32, y: u32, seed: u32| {
        (0..4).map(|shift| noise(x >> shift, y >> shift, seed + shift) >> (4 - shift)).sum()
    };
    paint(size, |x, y| [0, 4, 8].map(|seed| octaves(x, y, seed)))
}

fn with_channels([red, green, blue]: [f32; 3]) -> Importance {
    Importance::default().with_channels([red, green, blue, 0.0])
}

/// Returns the sampling factors of each component.
fn sampling(file: &[u8]) -> Vec<u8> {
    let frame = &file[file.array_windows().position(|marker| marker == &[0xff, 0xc2]).unwrap()..];
    (0..usize::from(frame[9])).map(|component| frame[11 + 3 * component]).collect()
}

fn psnr(source: &Pixels, file: &[u8], channels: [bool; 4]) -> f64 {
    source.psnr(&decode(file).unwrap(), channels)
}

#[test]
fn every_size_is_nearly_lossless_at_a_small_lambda() {
    for size in [[1, 1], [1, 40], [40, 1], [7, 9], [17, 33], [136, 20]] {
        let source = clouds(size);
        assert!(psnr(&source, &encode(&source, &Importance::default(), 0.02).unwrap(), COLORS) > 48.0, "{size:?}");
    }
}

#[test]
fn the_largest_coefficients_fit_their_categories() {
    let source = paint([32, 16], |x, y| [x / 8, x / 4, x + y].map(|stripe| if stripe % 2 == 0 { 0 } else { 255 }));
    let grey = paint([32, 16], |x, y| [if (x / 8 + y / 8 * (x / 4)) % 2 == 0 { 0 } else { 255 }; 3]);
    for source in [source, grey] {
        assert!(psnr(&source, &encode(&source, &Importance::default(), 0.0).unwrap(), COLORS) > 48.0);
    }
}

#[test]
fn size_and_quality_fall_as_lambda_rises() {
    let source = clouds([64, 64]);
    let results = [0.1, 0.5, 2.0, 8.0, 30.0, 120.0, 500.0, 2000.0].map(|lambda| {
        let file = encode(&source, &Importance::default(), lambda).unwrap();
        (file.len(), psnr(&source, &file, COLORS))
    });
    assert!(results.array_windows().all(|[a, b]| a.0 > b.0 && a.1 > b.1), "{results:?}");
}

#[test]
fn chroma_is_halved_only_if_it_is_smooth() {
    for size in [[96, 64], [81, 39]] {
        let smooth = paint(size, |x, y| [2 * x, 3 * y, 200 - x - y].map(|ramp| ramp as u8 + noise(x, y, 0) / 8));
        let file = encode(&smooth, &Importance::default(), 2.0).unwrap();
        assert_eq!(sampling(&file), [0x22, 0x11, 0x11]);
        assert!(psnr(&smooth, &file, COLORS) > 39.0, "{size:?}");
        assert_eq!(sampling(&encode(&clouds(size), &Importance::default(), 10.0).unwrap()), [0x11; 3]);
    }
}

#[test]
fn a_single_signal_is_stored_as_grey() {
    let grey = paint([16, 16], |x, y| [noise(x, y, 0); 3]);
    assert_eq!(sampling(&encode(&grey, &Importance::default(), 1.0).unwrap()), [0x11]);
    let source = clouds([16, 16]);
    let file = encode(&source, &with_channels([0.0, 0.0, 1.0]), 1.0).unwrap();
    assert_eq!(sampling(&file), [0x11]);
    assert!(psnr(&source, &file, [false, false, true, false]) > 42.0);
}

#[test]
fn two_channels_cost_two_signals() {
    let source = clouds([96, 96]);
    let one = encode(&source, &with_channels([1.0, 0.0, 0.0]), 4.0).unwrap();
    for free in 0..3 {
        let is_used = [0, 1, 2, 3].map(|channel| channel != free && channel != 3);
        let two = encode(&source, &with_channels([0, 1, 2].map(|at| f32::from(is_used[at]))), 2.0).unwrap();
        assert!((two.len() as f32) < 2.2 * one.len() as f32, "{free}: {} {}", two.len(), one.len());
        assert!(psnr(&source, &two, is_used) > psnr(&source, &one, [true, false, false, false]) - 1.5, "{free}");
    }
}

#[test]
fn a_flat_channel_beside_a_free_one_costs_little() {
    let source = paint([96, 96], |x, y| [noise(x, y, 0), 100 + noise(x, y, 1) / 4, 60]);
    let one = encode(&source, &with_channels([0.0, 1.0, 0.0]), 4.0).unwrap();
    let two = encode(&source, &with_channels([0.0, 1.0, 1.0]), 2.0).unwrap();
    assert!((two.len() as f32) < 1.2 * one.len() as f32, "{} {}", two.len(), one.len());
    assert!(psnr(&source, &two, [false, true, true, false]) > 42.0);
}

#[test]
fn blocks_of_weight_zero_cost_next_to_nothing() {
    let alone = encode(&clouds([64, 64]), &Importance::default(), 10.0).unwrap();
    let padded = encode(&clouds([64, 128]), &Importance::new([1, 2], vec![1.0, 0.0]), 10.0).unwrap();
    assert!((padded.len() as f32) < 1.06 * alone.len() as f32, "{} {}", padded.len(), alone.len());
}

#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    let source = clouds([72, 72]);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| [[1.0; 3], [0.0, 1.0, 1.0]].map(|channels| encode(&source, &with_channels(channels), 20.0)))
    });
    assert_eq!(one, three);
}
