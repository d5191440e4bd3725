//! Telling palettes and pixel art from ordinary textures.
//!
//! Each rule is narrower than the one by which an optimizer must keep an image's texels, so that a doubtful image is
//! never a fault.

use foldhash::{HashMap, HashSet};
use glam::{Vec2, Vec3, Vec4Swizzles};

use super::SWATCH_SLOTS;
use crate::light::encoded;
use crate::look::Map;
use crate::part::Face;
use crate::shape::Shape;

/// In texels, how far an island may reach over the edge of a texel.
const OVERHANG: f32 = 1.0 / 512.0;
/// An image of which faces sample more texels than this is the texture of a dense mesh, and no palette.
const MAX_SWATCHES: usize = 1024;
/// The swatches of a palette show at least so many colours, and so does pixel art.
const FEWEST_COLORS: usize = 3;
/// In an image of up to so many texels, two swatches make a palette, and few colours make pixel art.
const TINY: f32 = 64.0 * 64.0;
const MAX_PIXEL_ART_COLORS: usize = 32;
/// An image of up to so many texels that is magnified without a filter is pixel art.
const MAX_PIXEL_ART: f32 = 128.0 * 128.0;
/// In an image of up to so many texels, this share of the faces on swatches that stand out is enough.
const SMALL: f32 = 256.0 * 256.0;
const SOME_FACES: f32 = 0.125;
const MOST_FACES: f32 = 0.9;
/// In levels, by how much such a swatch differs from a texel beside it.
const CONTRAST: f32 = 64.0;
/// In texels.
const MAX_SWATCH_SIDE: f32 = 16.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Nearly all its faces lie in UV islands of one texel.
    Palette,
    /// It is pixel art, or some of its faces lie on swatches.
    Detailed,
}

/// By the addresses of their images.
pub(super) struct Palettes(HashMap<usize, Kind>);

impl Palettes {
    pub(super) fn of(faces: &[Face]) -> Self {
        let mut seen = HashSet::default();
        let mut by_image: HashMap<usize, Vec<Mapped>> = HashMap::default();
        for part in faces.iter().filter(|face| face.is_triangle()).map(|face| face.part) {
            if !seen.insert((address(part.shape), address(part.look))) {
                continue;
            }
            for slot in &SWATCH_SLOTS {
                let Some(map) = (slot.map)(part.look) else { continue };
                let mapped = Mapped { shape: part.shape, map, is_color: slot.is_color };
                by_image.entry(address(map.mips)).or_default().push(mapped);
            }
        }
        Self(by_image.into_iter().filter_map(|(image, uses)| Some((image, kind(&uses)?))).collect())
    }

    pub(super) fn kind(&self, map: &Map) -> Option<Kind> {
        self.0.get(&address(map.mips)).copied()
    }
}

fn address<T>(item: &T) -> usize {
    std::ptr::from_ref(item).addr()
}

/// All `uses` are of one image.
fn kind(uses: &[Mapped]) -> Option<Kind> {
    let texels = uses[0].map.mips.size.element_product();
    let total = uses.iter().map(|mapped| mapped.shape.corners.len()).sum::<usize>() as f32;
    let is_small = texels <= SMALL;
    let flat_faces = || uses.iter().flat_map(Mapped::faces).filter(Patch::is_one_texel).count() as f32;
    let may_have_swatches = is_small || flat_faces() > MOST_FACES * total;
    let with_islands = uses.iter().filter(|_| may_have_swatches);
    let islands = Vec::from_iter(with_islands.flat_map(|mapped| mapped.islands().map(move |island| (mapped, island))));
    // The share of the faces in the islands that pass a test, their number of places, and their number of colours.
    let census = |test: &dyn Fn(&Mapped, &Patch) -> bool| {
        let mut faces = 0;
        let mut colors = HashMap::default();
        for (mapped, island) in islands.iter().filter(|(mapped, island)| test(mapped, island)) {
            faces += island.faces;
            let place = island.centre().floor().rem_euclid(mapped.map.mips.size).as_ivec2();
            colors.entry(place).or_insert_with(|| mapped.levels(island.centre()).as_ivec3());
        }
        (faces as f32 / total, colors.len(), HashSet::from_iter(colors.values()).len())
    };

    let (share, places, colors) = census(&|_, island| island.is_one_texel());
    if share > MOST_FACES && (2..=MAX_SWATCHES).contains(&places) && (texels <= TINY || colors >= FEWEST_COLORS) {
        return Some(Kind::Palette);
    }
    let (share, _, colors) = census(&|mapped, island| is_small && mapped.stands_out(island));
    let is_detailed = share >= SOME_FACES && colors >= FEWEST_COLORS
        || texels <= MAX_PIXEL_ART && uses.iter().any(|mapped| mapped.map.is_pixelated())
        || texels <= TINY && uses.iter().find(|mapped| mapped.is_color).is_some_and(Mapped::is_drawn_by_texel);
    is_detailed.then_some(Kind::Detailed)
}

/// The bounds of some faces, in texels.
#[derive(Clone, Copy)]
struct Patch {
    least: Vec2,
    greatest: Vec2,
    faces: usize,
}

impl Patch {
    fn centre(&self) -> Vec2 {
        self.least.midpoint(self.greatest)
    }

    /// The first and the last texel that it covers.
    fn texels(&self) -> [Vec2; 2] {
        let centre = self.centre();
        [(self.least + OVERHANG).min(centre).floor(), (self.greatest - OVERHANG).max(centre).floor()]
    }

    fn is_one_texel(&self) -> bool {
        let [first, last] = self.texels();
        first == last
    }

    fn joined(self, other: Self) -> Self {
        let faces = self.faces + other.faces;
        Self { least: self.least.min(other.least), greatest: self.greatest.max(other.greatest), faces }
    }
}

/// One shape under one image.
struct Mapped<'a> {
    shape: &'a Shape<'a>,
    map: &'a Map<'a>,
    is_color: bool,
}

impl Mapped<'_> {
    fn faces(&self) -> impl Iterator<Item = Patch> {
        self.shape.corners.iter().map(|&corners| {
            let [a, b, c] = self.map.uvs(self.shape, corners).map(|uv| uv * self.map.mips.size);
            Patch { least: a.min(b).min(c), greatest: a.max(b).max(c), faces: 1 }
        })
    }

    /// The faces of an island are joined by vertices with the same position and UVs. A dense mesh has each face in one
    /// texel of any image, but not each island.
    fn islands(&self) -> impl Iterator<Item = Patch> {
        let mut parents = Vec::from_iter(0..self.shape.corners.len());
        let mut patches = Vec::from_iter(self.faces());
        let mut first_faces = HashMap::default();
        for (face, &corners) in self.shape.corners.iter().enumerate() {
            for (vertex, uv) in corners.into_iter().zip(self.map.uvs(self.shape, corners)) {
                let position = self.shape.vertices.positions[vertex as usize];
                let key = (position.map(f32::to_bits), uv.to_array().map(f32::to_bits));
                let first = root(&mut parents, *first_faces.entry(key).or_insert(face));
                let own = root(&mut parents, face);
                if own != first {
                    parents[own] = first;
                    patches[first] = patches[first].joined(patches[own]);
                }
            }
        }
        patches.into_iter().enumerate().filter(move |&(face, _)| parents[face] == face).map(|(_, patch)| patch)
    }

    /// What the file stores for the texel at a place.
    fn levels(&self, place: Vec2) -> Vec3 {
        let texel = self.map.magnified((place.floor() + 0.5) / self.map.mips.size).xyz();
        if self.is_color { encoded(texel) } else { texel * 255.0 }.round()
    }

    /// Whether an island has one colour or is one texel wide, and has quite another colour right beside it.
    fn stands_out(&self, island: &Patch) -> bool {
        let [first, last] = island.texels();
        let own = self.levels(island.centre());
        let span = last - first;
        let is_one_color = || {
            let row = |y: u32| (0..=span.x as u32).map(move |x| first + Vec2::new(x as f32, y as f32));
            span.cmplt(Vec2::splat(MAX_SWATCH_SIDE)).all()
                && (0..=span.y as u32).flat_map(row).all(|place| self.levels(place) == own)
        };
        (0..2).any(|axis| {
            let differs = |coordinate: f32| {
                let mut place = island.centre();
                place[axis] = coordinate;
                !self.levels(place).abs_diff_eq(own, CONTRAST)
            };
            (differs(first[axis] - 1.0) || differs(last[axis] + 1.0)) && (span[axis] == 0.0 || is_one_color())
        })
    }

    /// Whether the image has few colours, and many texels that differ from both the one to their left and the one above.
    fn is_drawn_by_texel(&self) -> bool {
        let [width, height] = self.map.mips.size.to_array().map(|side| side as usize);
        let color = |at: usize| {
            let place = Vec2::new((at % width) as f32, (at / width) as f32);
            let alpha = self.map.magnified((place + 0.5) / self.map.mips.size).w;
            self.levels(place).extend((alpha * 255.0).round()).as_ivec4()
        };
        let texels = Vec::from_iter((0..width * height).map(color));
        let is_detail =
            |&at: &usize| at % width > 0 && texels[at] != texels[at - 1] && texels[at] != texels[at - width];
        let colors = HashSet::from_iter(&texels).len();
        // A gradient has a new colour at each detail.
        (FEWEST_COLORS..=MAX_PIXEL_ART_COLORS.min(texels.len() / 8)).contains(&colors)
            && (width..texels.len()).filter(is_detail).count() > (texels.len() / 8).max(2 * colors)
    }
}

/// Of the tree that an item is in. The way there is halved.
fn root(parents: &mut [usize], mut item: usize) -> usize {
    while parents[item] != item {
        parents[item] = parents[parents[item]];
        item = parents[item];
    }
    item
}
