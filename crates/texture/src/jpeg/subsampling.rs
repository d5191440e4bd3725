//! Halves chroma for 4:2:0, and doubles it as decoders do, with the weights 3/4 and 1/4 on each axis.

use super::plane::Plane;

/// The pseudo-inverse of the decoder's filter weighs the samples at a distance of 2n + 1/2 by 2/3 · (-1/3)ⁿ, and the
/// others by zero. The last tap here is the sum of all further ones.
const TAPS: [f32; 4] = [2.0 / 3.0, -2.0 / 9.0, 2.0 / 27.0, -1.0 / 54.0];
/// The number of samples that the filter reads on each side of the pair that it replaces.
const REACH: usize = 2 * (TAPS.len() - 1);

/// The factor by which doubling an axis multiplies the energy of each frequency: 5/4 + 3/4 · cos(nπ/8).
pub(super) const GAINS: [f32; 8] = [2.0, 1.943, 1.78, 1.537, 1.25, 0.963, 0.72, 0.557];

/// Returns the plane of half the size that comes closest to `plane` when a decoder doubles it.
pub(super) fn halved(plane: &Plane) -> Plane {
    let width = plane.size[0];
    Plane::from_strips(plane.size.map(|side| side.div_ceil(2)), 1, |y, halved| {
        let mut padded = vec![0.0; 2 * (halved.len() + REACH)];
        for (n, tap) in TAPS.into_iter().enumerate() {
            let pairs = plane.row(2 * y.saturating_sub(n)).iter().zip(plane.row(2 * (y + n) + 1));
            padded[REACH..].iter_mut().zip(pairs).for_each(|(sum, (above, below))| *sum += tap * (above + below));
        }
        let [first, last] = [padded[REACH], padded[REACH + width - 1]];
        padded[..REACH].fill(first);
        padded[REACH + width..].fill(last);
        let pairs = padded.as_chunks::<2>().0;
        for (n, tap) in TAPS.into_iter().enumerate() {
            let pairs = pairs[REACH / 2 - n..].iter().zip(&pairs[REACH / 2 + n..]);
            halved.iter_mut().zip(pairs).for_each(|(sum, ([left, _], [_, right]))| *sum += tap * (left + right));
        }
    })
}

/// Returns the plane of `size` that a decoder makes of `halved`.
pub(super) fn doubled(halved: &Plane, size: [usize; 2]) -> Plane {
    let mix = |near: f32, far: f32| 0.75 * near + 0.25 * far;
    Plane::from_strips(size, 1, |y, doubled| {
        let far = if y % 2 == 0 { (y / 2).saturating_sub(1) } else { y / 2 + 1 };
        let row = Vec::from_iter(halved.row(y / 2).iter().zip(halved.row(far)).map(|(&near, &far)| mix(near, far)));
        doubled[size[0] - 1] = row[row.len() - 1];
        doubled[0] = row[0];
        for (pair, &[left, right]) in doubled[1..].as_chunks_mut().0.iter_mut().zip(row.array_windows()) {
            *pair = [mix(left, right), mix(right, left)];
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubling_interpolates_between_the_centres_of_samples() {
        let plane = Plane { size: [2, 1], samples: vec![0.0, 8.0] };
        assert_eq!(doubled(&plane, [4, 1]).samples, [0.0, 2.0, 6.0, 8.0]);
        assert_eq!(doubled(&plane, [3, 2]).samples, [0.0, 2.0, 6.0, 0.0, 2.0, 6.0]);
    }

    #[test]
    fn halving_undoes_doubling() {
        let mut plane = Plane { size: [9, 9], samples: vec![10.0; 81] };
        plane.samples[40] = 110.0;
        let restored = halved(&doubled(&plane, [18, 17]));
        assert!(plane.samples.iter().zip(&restored.samples).all(|(a, b)| (a - b).abs() < 1.0));
    }
}
