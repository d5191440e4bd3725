//! Reads and writes the skinning influences of a primitive across all its `JOINTS_n` and `WEIGHTS_n` sets.

use gltfpack_document::{AccessorType, Attribute, Component, Format, Geometry, Stream};

/// The `(joint, weight)` pairs of a primitive. Every vertex has the same number of them, which is a multiple of four.
pub(crate) struct Influences {
    pairs: Vec<(u16, f32)>,
    per_vertex: usize,
}

impl Influences {
    /// Returns the influences of a geometry, or `None` if it has no matching sets of joints and weights.
    pub(crate) fn read(geometry: &Geometry) -> Option<Self> {
        let get = |attribute: Attribute| geometry.attributes.get(&attribute).map(Stream::vectors::<4>);
        let sets: Vec<_> =
            (0..).map_while(|set| get(Attribute::Joints(set)).zip(get(Attribute::Weights(set)))).collect();
        let mut pairs = Vec::with_capacity(geometry.vertex_count() * sets.len() * 4);
        for vertex in 0..geometry.vertex_count() * sets.len().min(1) {
            for (joints, weights) in &sets {
                pairs.extend(joints[vertex].map(|joint| joint as u16).into_iter().zip(weights[vertex]));
            }
        }
        (!pairs.is_empty()).then_some(Self { pairs, per_vertex: sets.len() * 4 })
    }

    /// Returns the influences of each vertex.
    pub(crate) fn vertices(&self) -> impl ExactSizeIterator<Item = &[(u16, f32)]> {
        self.pairs.chunks_exact(self.per_vertex)
    }

    /// Returns the influences of each vertex for editing.
    pub(crate) fn vertices_mut(&mut self) -> impl Iterator<Item = &mut [(u16, f32)]> {
        self.pairs.chunks_exact_mut(self.per_vertex)
    }

    /// Returns the highest joint index that has a positive weight.
    pub(crate) fn max_joint(&self) -> u16 {
        self.pairs.iter().filter(|(_, weight)| *weight > 0.0).map(|(joint, _)| *joint).max().unwrap_or(0)
    }

    /// Replaces the geometry's joints and weights, and stores the weights as floats.
    pub(crate) fn write_floats(&self, geometry: &mut Geometry) {
        self.write(geometry, Format::float(AccessorType::Vec4), |weight| weight);
    }

    /// Replaces the geometry's joints and weights, and drops trailing sets without any weight. `store` converts each
    /// weight to `format`.
    pub(crate) fn write<T: bytemuck::Pod>(
        &self,
        geometry: &mut Geometry,
        format: Format,
        store: impl Fn(f32) -> T + Copy,
    ) {
        let slots_used =
            |vertex: &[(u16, f32)]| vertex.iter().rposition(|(_, weight)| *weight > 0.0).map_or(1, |slot| slot + 1);
        let sets_used = self.vertices().map(slots_used).max().unwrap_or(1).div_ceil(4);
        let fits_bytes = self.max_joint() <= u8::MAX.into();
        // The specification asks for joint 0 where there is no weight.
        let joint = |(joint, weight): (u16, f32)| if weight > 0.0 { joint } else { 0 };
        for set in 0..self.per_vertex / 4 {
            let attributes = [Attribute::Joints(set as u32), Attribute::Weights(set as u32)];
            if set >= sets_used {
                attributes.iter().for_each(|attribute| _ = geometry.attributes.remove(attribute));
                continue;
            }
            let joints = match fits_bytes {
                true => self.stream(set, Format::plain(Component::U8, AccessorType::Vec4), |pair| joint(pair) as u8),
                false => self.stream(set, Format::plain(Component::U16, AccessorType::Vec4), joint),
            };
            for (attribute, stream) in
                attributes.into_iter().zip([joints, self.stream(set, format, |(_, weight)| store(weight))])
            {
                geometry.attributes.entry(attribute).and_modify(|stored| stored.set(stream));
            }
        }
    }

    fn stream<T: bytemuck::Pod>(&self, set: usize, format: Format, component: impl Fn((u16, f32)) -> T) -> Stream {
        Stream::build(format, self.vertices().len(), |elements: &mut [[T; 4]]| {
            for (element, vertex) in elements.iter_mut().zip(self.vertices()) {
                *element = std::array::from_fn(|index| component(vertex[set * 4 + index]));
            }
        })
    }
}
