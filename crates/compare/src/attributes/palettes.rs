//! Tells palettes and pixel art from ordinary textures.
//!
//! Each rule is stricter than the rule by which the optimizer keeps an image lossless, so a borderline image never
//! fails verification.

use foldhash::{HashMap, HashSet};
use glam::{Vec2, Vec3, Vec4Swizzles};

use super::SWATCH_SLOTS;
use crate::instance::Face;
use crate::material::TextureMap;
use crate::primitive::DecodedPrimitive;
use crate::shading::srgb_levels;

/// A UV island may extend this many texels past a texel's edge and still count as inside it.
const OVERHANG: f32 = 1.0 / 512.0;
/// If faces sample more distinct texels than this, the image is the texture of a dense mesh and not a palette.
const MAX_SWATCHES: usize = 1024;
/// A palette or pixel art has at least this many colours.
const MIN_COLORS: usize = 3;
/// In an image of up to this many texels, two swatches make a palette, and few colours make pixel art.
const TINY_IMAGE_TEXELS: f32 = 64.0 * 64.0;
const MAX_PIXEL_ART_COLORS: usize = 32;
/// An image of up to this many texels is pixel art if it is magnified with nearest filtering.
const MAX_PIXEL_ART_TEXELS: f32 = 128.0 * 128.0;
/// An image of up to this many texels is detailed if `MIN_SWATCH_FACE_RATIO` of its faces lie on contrasting swatches.
const SMALL_IMAGE_TEXELS: f32 = 256.0 * 256.0;
const MIN_SWATCH_FACE_RATIO: f32 = 0.125;
const MIN_PALETTE_FACE_RATIO: f32 = 0.9;
/// A contrasting swatch differs from an adjacent texel by more than this many 8-bit levels.
const MIN_CONTRAST: f32 = 64.0;
/// A single-colour swatch is at most this many texels wide and high.
const MAX_SWATCH_SIDE: f32 = 16.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Nearly all faces that sample the image lie in UV islands of one texel.
    Palette,
    /// The image is pixel art, or some of the faces that sample it lie on swatches.
    Detailed,
}

/// The kind of each palette or pixel art, keyed by the address of its mip chain.
pub(super) struct Palettes(HashMap<usize, Kind>);

impl Palettes {
    pub(super) fn of(faces: &[Face]) -> Self {
        let mut seen = HashSet::default();
        let mut by_image: HashMap<usize, Vec<TextureUse>> = HashMap::default();
        for instance in faces.iter().filter(|face| face.is_triangle()).map(|face| face.instance) {
            if !seen.insert((address(instance.primitive), address(instance.material))) {
                continue;
            }
            for slot in &SWATCH_SLOTS {
                let Some(map) = (slot.map)(instance.material) else { continue };
                let usage = TextureUse { primitive: instance.primitive, map, is_color: slot.is_color };
                by_image.entry(address(map.mips)).or_default().push(usage);
            }
        }
        Self(by_image.into_iter().filter_map(|(image, uses)| Some((image, kind(&uses)?))).collect())
    }

    pub(super) fn kind(&self, map: &TextureMap) -> Option<Kind> {
        self.0.get(&address(map.mips)).copied()
    }
}

fn address<T>(item: &T) -> usize {
    std::ptr::from_ref(item).addr()
}

/// Classifies the one image that all `uses` sample.
fn kind(uses: &[TextureUse]) -> Option<Kind> {
    let texels = uses[0].map.mips.size.element_product();
    let total = uses.iter().map(|usage| usage.primitive.indices.len()).sum::<usize>() as f32;
    let is_small = texels <= SMALL_IMAGE_TEXELS;
    let flat_faces = || uses.iter().flat_map(TextureUse::faces).filter(UvBounds::is_one_texel).count() as f32;
    let may_have_swatches = is_small || flat_faces() > MIN_PALETTE_FACE_RATIO * total;
    let with_islands = uses.iter().filter(|_| may_have_swatches);
    let islands = Vec::from_iter(with_islands.flat_map(|usage| usage.islands().map(move |island| (usage, island))));
    // Returns the ratio of faces in the islands that pass `test`, and those islands' distinct texels and colours.
    let count_islands = |test: &dyn Fn(&TextureUse, &UvBounds) -> bool| {
        let mut faces = 0;
        let mut colors = HashMap::default();
        for (usage, island) in islands.iter().filter(|(usage, island)| test(usage, island)) {
            faces += island.faces;
            let coord = island.centre().floor().rem_euclid(usage.map.mips.size).as_ivec2();
            colors.entry(coord).or_insert_with(|| usage.levels(island.centre()).as_ivec3());
        }
        (faces as f32 / total, colors.len(), HashSet::from_iter(colors.values()).len())
    };

    let (ratio, swatches, colors) = count_islands(&|_, island| island.is_one_texel());
    if ratio > MIN_PALETTE_FACE_RATIO
        && (2..=MAX_SWATCHES).contains(&swatches)
        && (texels <= TINY_IMAGE_TEXELS || colors >= MIN_COLORS)
    {
        return Some(Kind::Palette);
    }
    let (ratio, _, colors) = count_islands(&|usage, island| is_small && usage.is_contrasting_swatch(island));
    let is_detailed = ratio >= MIN_SWATCH_FACE_RATIO && colors >= MIN_COLORS
        || texels <= MAX_PIXEL_ART_TEXELS && uses.iter().any(|usage| usage.map.is_nearest_filtered())
        || texels <= TINY_IMAGE_TEXELS
            && uses.iter().find(|usage| usage.is_color).is_some_and(TextureUse::is_pixel_art);
    is_detailed.then_some(Kind::Detailed)
}

/// The UV bounds of some faces, in texels.
#[derive(Clone, Copy)]
struct UvBounds {
    min: Vec2,
    max: Vec2,
    faces: usize,
}

impl UvBounds {
    fn centre(&self) -> Vec2 {
        self.min.midpoint(self.max)
    }

    /// Returns the first and the last texel that the bounds cover.
    fn texels(&self) -> [Vec2; 2] {
        let centre = self.centre();
        [(self.min + OVERHANG).min(centre).floor(), (self.max - OVERHANG).max(centre).floor()]
    }

    fn is_one_texel(&self) -> bool {
        let [first, last] = self.texels();
        first == last
    }

    fn union(self, other: Self) -> Self {
        let faces = self.faces + other.faces;
        Self { min: self.min.min(other.min), max: self.max.max(other.max), faces }
    }
}

/// A primitive and one image that it samples.
struct TextureUse<'a> {
    primitive: &'a DecodedPrimitive<'a>,
    map: &'a TextureMap<'a>,
    is_color: bool,
}

impl TextureUse<'_> {
    fn faces(&self) -> impl Iterator<Item = UvBounds> {
        self.primitive.indices.iter().map(|&corners| {
            let [a, b, c] = self.map.uvs(self.primitive, corners).map(|uv| uv * self.map.mips.size);
            UvBounds { min: a.min(b).min(c), max: a.max(b).max(c), faces: 1 }
        })
    }

    /// Returns the UV islands, whose faces are connected by vertices with the same position and UV.
    ///
    /// Islands are tested and not faces, because each face of a dense mesh lies within one texel of any image.
    fn islands(&self) -> impl Iterator<Item = UvBounds> {
        let mut parents = Vec::from_iter(0..self.primitive.indices.len());
        let mut bounds = Vec::from_iter(self.faces());
        let mut first_faces = HashMap::default();
        for (face, &corners) in self.primitive.indices.iter().enumerate() {
            for (vertex, uv) in corners.into_iter().zip(self.map.uvs(self.primitive, corners)) {
                let position = self.primitive.vertices.positions[vertex as usize];
                let key = (position.map(f32::to_bits), uv.to_array().map(f32::to_bits));
                let first = find_root(&mut parents, *first_faces.entry(key).or_insert(face));
                let current = find_root(&mut parents, face);
                if current != first {
                    parents[current] = first;
                    bounds[first] = bounds[first].union(bounds[current]);
                }
            }
        }
        bounds.into_iter().enumerate().filter(move |&(face, _)| parents[face] == face).map(|(_, island)| island)
    }

    /// Returns the 8-bit levels that the file stores for the texel at `coord`.
    fn levels(&self, coord: Vec2) -> Vec3 {
        let texel = self.map.magnified((coord.floor() + 0.5) / self.map.mips.size).xyz();
        if self.is_color { srgb_levels(texel) } else { texel * 255.0 }.round()
    }

    /// Returns whether an island has one colour or is one texel wide, and a very different colour is adjacent to it.
    fn is_contrasting_swatch(&self, island: &UvBounds) -> bool {
        let [first, last] = island.texels();
        let color = self.levels(island.centre());
        let span = last - first;
        let is_one_color = || {
            let row = |y: u32| (0..=span.x as u32).map(move |x| first + Vec2::new(x as f32, y as f32));
            span.cmplt(Vec2::splat(MAX_SWATCH_SIDE)).all()
                && (0..=span.y as u32).flat_map(row).all(|coord| self.levels(coord) == color)
        };
        (0..2).any(|axis| {
            let differs = |coordinate: f32| {
                let mut coord = island.centre();
                coord[axis] = coordinate;
                !self.levels(coord).abs_diff_eq(color, MIN_CONTRAST)
            };
            (differs(first[axis] - 1.0) || differs(last[axis] + 1.0)) && (span[axis] == 0.0 || is_one_color())
        })
    }

    /// Returns whether the image has few colours, and many texels that differ from both their left and upper
    /// neighbours.
    fn is_pixel_art(&self) -> bool {
        let [width, height] = self.map.mips.size.to_array().map(|side| side as usize);
        let color = |at: usize| {
            let coord = Vec2::new((at % width) as f32, (at / width) as f32);
            let alpha = self.map.magnified((coord + 0.5) / self.map.mips.size).w;
            self.levels(coord).extend((alpha * 255.0).round()).as_ivec4()
        };
        let texels = Vec::from_iter((0..width * height).map(color));
        let is_detail =
            |&at: &usize| at % width > 0 && texels[at] != texels[at - 1] && texels[at] != texels[at - width];
        let colors = HashSet::from_iter(&texels).len();
        // A gradient also has many such texels, but with a new colour at each.
        (MIN_COLORS..=MAX_PIXEL_ART_COLORS.min(texels.len() / 8)).contains(&colors)
            && (width..texels.len()).filter(is_detail).count() > (texels.len() / 8).max(2 * colors)
    }
}

/// Returns the root of an item's set in a union-find forest, with path halving.
fn find_root(parents: &mut [usize], mut item: usize) -> usize {
    while parents[item] != item {
        parents[item] = parents[parents[item]];
        item = parents[item];
    }
    item
}
