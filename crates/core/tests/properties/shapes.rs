//! Seeded meshes for the tests.

use std::f32::consts::TAU;

use fastrand::Rng;

#[derive(Clone)]
pub(crate) struct Shape {
    pub(crate) positions: Vec<[f32; 3]>,
    pub(crate) indices: Vec<u32>,
}

impl Shape {
    /// Returns a torus of `side` by `side` quads, each split along a random diagonal, with a seam where it closes.
    pub(crate) fn torus(side: u32, rng: &mut Rng) -> Self {
        let point = |vertex: u32| {
            let [u, v] =
                [vertex % (side + 1), vertex / (side + 1)].map(|step| (step % side) as f32 / side as f32 * TAU);
            [(2.0 + v.cos()) * u.cos(), (2.0 + v.cos()) * u.sin(), v.sin()]
        };
        let quad = |quad: u32| {
            let [a, b, c, d] = [0, 1, side + 2, side + 1].map(|offset| quad + quad / side + offset);
            if rng.bool() { [a, b, c, a, c, d] } else { [a, b, d, b, c, d] }
        };
        Self {
            positions: (0..(side + 1).pow(2)).map(point).collect(),
            indices: (0..side * side).flat_map(quad).collect(),
        }
    }

    /// Returns triangles over vertices at random points of a coarse grid, so that many share a position.
    pub(crate) fn of(vertex_count: u32, triangles: impl Iterator<Item = [u32; 3]>) -> Self {
        let mut rng = Rng::with_seed(vertex_count.into());
        let positions = (0..vertex_count).map(|_| [(); 3].map(|()| f32::from(rng.i8(-3..3)))).collect();
        Self { positions, indices: triangles.flatten().collect() }
    }

    /// Returns random triangles, which are degenerate, duplicated and far from a manifold.
    pub(crate) fn random_soup(rng: &mut Rng) -> Self {
        let vertex_count = rng.u32(1..40);
        Self::of(vertex_count, (0..rng.u32(0..120)).map(|_| [(); 3].map(|()| rng.u32(..vertex_count))))
    }

    /// Returns shapes of `count` triangles on which a naive algorithm takes quadratic time.
    pub(crate) fn pathological(count: u32) -> [Self; 6] {
        let islands = Self::of(count * 3, (0..count).map(|at| [at * 3, at * 3 + 1, at * 3 + 2]));
        [
            Self::of(count + 2, (0..count).map(|at| [0, at + 1, at + 2])),
            Self::of(count * 2 + 1, (0..count).map(|at| [0, at * 2 + 1, at * 2 + 2])),
            Self::of(count + 2, (0..count).map(|at| [at % 2, 1 - at % 2, at + 2])),
            Self::of(1, (0..count).map(|_| [0; 3])),
            Self { positions: vec![[1.0; 3]; islands.positions.len()], ..islands.clone() },
            islands,
        ]
    }

    /// Returns the same surface with its triangles and vertices in a random order.
    pub(crate) fn shuffled(mut self, rng: &mut Rng) -> Self {
        let mut numbers: Vec<u32> = (0..self.positions.len() as u32).collect();
        rng.shuffle(&mut numbers);
        rng.shuffle(self.indices.as_chunks_mut::<3>().0);
        for (&number, position) in numbers.iter().zip(self.positions.clone()) {
            self.positions[number as usize] = position;
        }
        self.indices.iter_mut().for_each(|index| *index = numbers[*index as usize]);
        self
    }

    /// Returns the same surface with three separate vertices for each triangle.
    pub(crate) fn faceted(&self) -> Self {
        let positions = self.indices.iter().map(|&index| self.positions[index as usize]).collect();
        Self { positions, indices: (0..self.indices.len() as u32).collect() }
    }

    pub(crate) fn meshopt_view(&self) -> meshopt::VertexDataAdapter<'_> {
        meshopt::VertexDataAdapter::new(bytemuck::cast_slice(&self.positions), 12, 0).unwrap()
    }
}

/// Returns the lexicographically smallest rotation of a triangle.
pub(crate) fn canonical([a, b, c]: [u32; 3]) -> [u32; 3] {
    [a, b, c].min([b, c, a]).min([c, a, b])
}

/// Runs `work` on one thread and on several, and returns the result that both must give.
pub(crate) fn on_1_and_5_threads<T: PartialEq + Send>(work: impl Fn() -> T + Sync) -> T {
    let [one, many] =
        [1, 5].map(|count| rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(&work));
    assert!(one == many, "the result depends on the thread count");
    one
}
