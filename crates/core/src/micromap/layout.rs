//! The numbering and storage of microtriangle states.

use std::ops::Range;

use glam::Vec2;

/// The highest subdivision level that Vulkan and DirectX define. A device may allow less.
pub const MAX_LEVEL: u8 = 12;

/// The opacity state of a microtriangle, which decides what happens to a ray that reaches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// The ray passes through.
    Transparent,
    /// The ray hits.
    Opaque,
    /// The ray runs the any-hit shader, or passes through if it is traced with two states.
    UnknownTransparent,
    /// The ray runs the any-hit shader, or hits if it is traced with two states.
    UnknownOpaque,
}

impl State {
    const ALL: [Self; 4] = [Self::Transparent, Self::Opaque, Self::UnknownTransparent, Self::UnknownOpaque];

    /// Returns the special index, from -1 to -4, of a triangle that has this state everywhere and needs no map.
    pub const fn special_index(self) -> i32 {
        -1 - self as i32
    }

    pub(super) fn new(is_known: bool, is_opaque: bool) -> Self {
        Self::ALL[usize::from(!is_known) * 2 + usize::from(is_opaque)]
    }
}

/// The set of states that a map can hold. The values match the graphics APIs, and equal the bits per state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Format {
    /// A microtriangle is transparent or opaque, and three samples decide where it is both. No shader runs, and edges
    /// look jagged.
    TwoState = 1,
    /// A microtriangle is unknown unless the alpha test gives one result all over it, so the image does not change.
    #[default]
    FourState = 2,
}

impl Format {
    /// Returns the size in bytes of a map of this format at `level`.
    ///
    /// # Panics
    /// Panics if `level` is over [`MAX_LEVEL`].
    pub const fn map_size(self, level: u8) -> usize {
        assert!(level <= MAX_LEVEL, "a micromap has at most 12 levels");
        ((self as usize) << (2 * level)).div_ceil(8)
    }

    /// Returns a byte that is filled with one state.
    #[inline]
    pub(super) fn filled_with(self, state: u8) -> u8 {
        state * if self == Self::TwoState { 0xff } else { 0x55 }
    }
}

/// The location and format of one map, laid out as `VkMicromapTriangleEXT` and
/// `D3D12_RAYTRACING_OPACITY_MICROMAP_DESC`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Map {
    /// The offset of the map's first byte in [`Micromaps::data`].
    pub offset: u32,
    /// The subdivision level, from 0 to [`MAX_LEVEL`].
    pub level: u16,
    /// The map's [`Format`], as an integer.
    pub format: u16,
}

impl Map {
    pub(super) fn new(offset: usize, level: u8, format: Format) -> Self {
        Self { offset: checked_offset(offset), level: level.into(), format: format as u16 }
    }

    /// Returns the range of the map's bytes in [`Micromaps::data`].
    ///
    /// # Panics
    /// Panics if the map's level or format is invalid.
    #[inline]
    pub fn range(self) -> Range<usize> {
        let start = self.offset as usize;
        start..start + self.known_format().map_size(self.level.try_into().unwrap_or(u8::MAX))
    }

    #[inline]
    pub(super) fn known_format(self) -> Format {
        match self.format {
            1 => Format::TwoState,
            2 => Format::FourState,
            other => panic!("{other} is not a format of micromaps"),
        }
    }
}

fn checked_offset(offset: usize) -> u32 {
    offset.try_into().expect("micromaps take at most 4 GiB")
}

/// The opacity micromaps of one or more meshes, ready to upload.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Micromaps {
    /// The states of all maps. Each map starts at the lowest bits of its first byte.
    pub data: Vec<u8>,
    /// The descriptions of the maps, which are the triangle array of a micromap build.
    pub maps: Vec<Map>,
    /// The index of each triangle's map, or a [special index](State::special_index).
    pub indices: Vec<i32>,
}

impl Micromaps {
    /// Appends the maps and the triangles of another mesh.
    ///
    /// # Panics
    /// Panics if the maps would take over 4 GiB.
    pub fn append(&mut self, other: &Self) {
        let start = self.data.len();
        let first = self.maps.len() as i32;
        self.data.extend_from_slice(&other.data);
        self.maps
            .extend(other.maps.iter().map(|&map| Map { offset: checked_offset(start + map.offset as usize), ..map }));
        self.indices.extend(other.indices.iter().map(|&index| if index < 0 { index } else { index + first }));
    }

    /// Returns the state that a ray finds in a triangle. `barycentrics` are the weights of the second and third corner.
    ///
    /// # Panics
    /// Panics if there is no such triangle, or an index or a map is out of range.
    pub fn state(&self, triangle: usize, barycentrics: [f32; 2]) -> State {
        let index = self.indices[triangle];
        let Ok(index) = usize::try_from(index) else { return State::ALL[(-1 - index) as usize] };
        let map = self.maps[index];
        let states = &self.data[map.range()];
        State::ALL[usize::from(read(states, map.known_format(), microtriangle_at(barycentrics, map.level)))]
    }
}

#[inline]
pub(super) fn read(states: &[u8], format: Format, microtriangle: usize) -> u8 {
    let bit = microtriangle * format as usize;
    states[bit / 8] >> (bit % 8) & ((1 << format as u8) - 1)
}

/// Returns the four subtriangles in the order of their states. The corners of each are in the order that numbers its
/// own subtriangles.
#[inline]
pub(super) fn children([a, b, c]: [Vec2; 3]) -> [[Vec2; 3]; 4] {
    let ab = a.midpoint(b);
    let bc = b.midpoint(c);
    let ca = c.midpoint(a);
    [[a, ab, ca], [ca, bc, ab], [ab, b, bc], [bc, ca, c]]
}

fn microtriangle_at(barycentrics: [f32; 2], level: u16) -> usize {
    let mut point = Vec2::from(barycentrics);
    let mut number = 0;
    let parts = children([Vec2::ZERO, Vec2::X, Vec2::Y]);
    for _ in 0..level {
        let child = match point {
            _ if point.x >= 0.5 => 2,
            _ if point.y >= 0.5 => 3,
            _ => usize::from(point.x + point.y >= 0.5),
        };
        let [a, b, c] = parts[child];
        point = glam::Mat2::from_cols(b - a, c - a).inverse() * (point - a);
        number = number * 4 + child;
    }
    number
}
