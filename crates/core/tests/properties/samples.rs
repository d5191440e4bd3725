//! Seeded inputs for the tests of the codecs and filters.

use fastrand::Rng;

/// Runs `case` with each of `count` seeds. A failure shows the seeds so far, with the failing one last.
pub(crate) fn for_seeds(count: u64, mut case: impl FnMut(&mut Rng)) {
    for seed in 0..count {
        print!("{seed} ");
        case(&mut Rng::with_seed(seed));
    }
}

/// Iterates over every stride that the vertex codec accepts.
pub(crate) fn strides() -> impl Iterator<Item = usize> {
    (4..=256).step_by(4)
}

/// Returns an element count that is often at the boundary of a group or a block.
pub(crate) fn count(rng: &mut Rng) -> usize {
    match rng.u8(..4) {
        0 => rng.usize(..4),
        1 => 16 * rng.usize(1..35) + rng.usize(..3) - 1,
        _ => rng.usize(..700),
    }
}

/// Returns vertices in which each channel changes in its own way, so that every delta mode and width is used.
pub(crate) fn vertices(rng: &mut Rng, count: usize, stride: usize) -> Vec<u8> {
    let channels = stride / 4;
    let mut words = vec![0; count * channels];
    for channel in 0..channels {
        let kind = rng.u8(..5);
        let rotation = rng.u32(..32);
        let jumps = rng.f32().powi(6);
        let mut word = rng.u32(..);
        let mut max_step = 0;
        for vertex in 0..count {
            if vertex == 0 || rng.u8(..60) == 0 {
                max_step = (1 << rng.u32(..9)) / 2;
            }
            let mut step = || rng.i32(-max_step..=max_step);
            word = match kind {
                0 => word,
                1 => u32::from_le_bytes(word.to_le_bytes().map(|byte| byte.wrapping_add(step() as u8))),
                2 => bytemuck::cast(bytemuck::cast::<_, [u16; 2]>(word).map(|half| half.wrapping_add(step() as u16))),
                3 => word ^ (step().unsigned_abs() * 0x101).rotate_left(rotation),
                _ => (vertex as f32 / 50.0).sin().to_bits(),
            };
            if rng.f32() < jumps {
                word = rng.u32(..);
            }
            words[vertex * channels + channel] = word;
        }
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Returns indices that mostly count up or repeat a recent one, and sometimes restart or jump to a value below `limit`.
pub(crate) fn indices(rng: &mut Rng, count: usize, limit: u32) -> Vec<u32> {
    let mut indices = Vec::<u32>::new();
    let mut next = 0;
    let mut far = 0;
    let jumps = rng.f32().powi(3);
    let sharing = rng.f32();
    while indices.len() < count {
        let len = indices.len();
        let at_triangle = len.is_multiple_of(3);
        if at_triangle && rng.u8(..100) == 0 {
            indices.extend([0, 1, 2]);
            next = if rng.bool() { 3 } else { next };
        } else if at_triangle && len > 0 && rng.f32() < sharing {
            let triangle = len - 3 * rng.usize(1..=9.min(len / 3));
            let corner = rng.usize(..3);
            indices.extend([indices[triangle + (corner + 1) % 3], indices[triangle + corner]]);
        } else if rng.f32() < jumps {
            far = if rng.bool() { rng.u32(..limit) } else { u32::saturating_add_signed(far, rng.i32(-1..=1)) };
            indices.push(far);
        } else if len > 0 && rng.bool() {
            indices.push(indices[len - rng.usize(1..=40.min(len))]);
        } else {
            indices.push(next);
            next += 1;
        }
    }
    indices.into_iter().take(count).map(|index| index % limit).collect()
}

/// Returns vertex references with deltas of every length, and unrelated triangles. Either list may be empty.
pub(crate) fn meshlet(rng: &mut Rng) -> (Vec<u32>, Vec<[u8; 3]>) {
    let vertex_count = count(rng).min(256);
    let triangle_count = count(rng).min(512);
    let mut reference = 0u32;
    let min_bits = rng.u32(..=32);
    let step = |_| {
        let bits = rng.u32(min_bits..=32.min(min_bits + 12));
        reference = reference.wrapping_add(1).wrapping_add_signed(rng.i32(..).unbounded_shr(32 - bits));
        reference
    };
    let vertices = (0..vertex_count).map(step).collect();
    let corners = indices(rng, 3 * triangle_count, 256);
    (vertices, corners.as_chunks().0.iter().map(|triangle| triangle.map(|corner| corner as u8)).collect())
}

/// Returns a copy of a stream with a few bytes changed, inserted or removed.
pub(crate) fn damaged(rng: &mut Rng, stream: &[u8]) -> Vec<u8> {
    let mut bytes = stream.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..bytes.len());
        match rng.u8(..6) {
            0 => bytes.insert(at, rng.u8(..)),
            1 => drop(bytes.remove(at)),
            2 => bytes[at..].iter_mut().take(rng.usize(1..40)).for_each(|byte| *byte = 0xff),
            3 => bytes[at] ^= 1 << rng.u8(..8),
            _ => bytes[at] = rng.u8(..),
        }
    }
    bytes
}

/// Returns vectors whose first `dimensions` components have unit length, many on an axis or a diagonal. The other
/// components are ±1.
pub(crate) fn unit_vectors(rng: &mut Rng, count: usize, dimensions: usize) -> Vec<[f32; 4]> {
    let vector = |_| {
        let mut vector = [(); 4].map(|()| if rng.bool() { 1.0 } else { -1.0 });
        let kept = rng.usize(..dimensions);
        for axis in (0..dimensions).filter(|&axis| axis != kept) {
            vector[axis] *= [0.0, 1.0, rng.f32(), rng.f32()][rng.usize(..4)];
        }
        let length = vector[..dimensions].iter().map(|x| x * x).sum::<f32>().sqrt();
        vector[..dimensions].iter_mut().for_each(|x| *x /= length);
        vector
    };
    (0..count).map(vector).collect()
}

/// Returns floats with any bits, in which the special values are far more frequent than by chance.
pub(crate) fn any_floats(rng: &mut Rng, count: usize) -> Vec<f32> {
    let float = |_| {
        let special = [0.0, 0.5, 1.0, 1e-42, f32::MIN_POSITIVE, f32::MAX, f32::INFINITY, f32::NAN][rng.usize(..8)];
        [special, -special, f32::from_bits(rng.u32(..)), rng.f32(), -rng.f32()][rng.usize(..5)]
    };
    (0..count).map(float).collect()
}
