//! Finding the images whose single texels are whole faces: palettes, swatch strips and pixel art.
//!
//! A lossy codec or a resize mixes neighbouring texels. In a photograph those are alike and small. Here they have
//! nothing to do with each other, and an error in one recolours a face.

use foldhash::{HashMap, HashSet};
use glam::{DAffine2, DVec2};
use gltfpack_document::{Document, Id, Image, PerObject};
use gltfpack_texture::{Class, Pixels, Usage};

use super::islands::{UvBounds, UvLayout};
use super::uses::Use;
use crate::support::identity;

/// An image with so few texels, or with so few details, is about as small without loss as with it.
const FEW_TEXELS: usize = 64 * 64;
const TEXELS_PER_DETAIL: usize = 16;
/// In such an image, this share of one primitive's faces on single texels is enough.
const SOME_FACES: f64 = 0.25;
/// Any other needs this share of all its faces, since ordinary models often map hidden faces to one point.
const MOST_FACES: f64 = 0.75;
/// In an image of up to so many texels, any island of one colour is on a swatch. A larger one may be a mask with wide
/// flat areas, which survive a lossy codec, so there an island must also be at most so many texels wide.
const PALETTE_TEXELS: usize = 256 * 256;
const SWATCH_SIDE: f64 = 16.0;
/// Unless an image has few texels, its swatches show at least so many colours.
const FEWEST_SWATCHES: usize = 3;
/// A swatch stands out if a texel within so many of it, which a codec puts in the same block, is so many levels off.
const BLOCK_REACH: u8 = 3;
const CONTRAST: u8 = 48;
/// This share of one primitive's faces on such swatches is enough in an image of up to [`PALETTE_TEXELS`]. A larger
/// one costs more to keep, and needs [`SOME_FACES`] of all.
const FEW_FACES: f64 = 1.0 / 16.0;

/// With `NEAREST` magnification, an image is pixel art if it has so few texels, or so few colours.
const SPRITE_TEXELS: usize = 128 * 128;
const SPRITE_COLORS: usize = 256;
/// With any filter, so is a colour image of few texels that has many details in up to so many colours. Each colour
/// must have so many texels on average, which those of a tiny photograph do not.
const DRAWN_COLORS: usize = 64;
const TEXELS_PER_COLOR: usize = 4;
/// With `NEAREST`, so is an atlas whose UV islands are mostly tiles of up to this side, in texels.
const TILE_SIDE: f64 = 64.0;
/// UVs may miss the edge or the centre of a texel by this share of it.
const TEXEL_TOLERANCE: f64 = 1.0 / 16.0;
/// The colour under an island is probed at up to this many texels along each side.
const PROBES: usize = 9;

/// How the faces of a document sample its images.
pub(super) struct Mappings<'a> {
    layouts: Vec<UvLayout<'a>>,
    by_image: HashMap<Id<Image>, Vec<Mapping>>,
}

/// One slot of one material.
#[derive(Clone)]
struct Mapping {
    usage: Usage,
    transform: DAffine2,
    /// Indices of the layouts of the primitives that it is drawn on.
    layouts: Vec<usize>,
}

impl<'a> Mappings<'a> {
    pub(super) fn of(document: &'a Document, reached: &PerObject<bool>, uses: &[Use]) -> Self {
        let mut drawn_on: HashMap<_, Vec<_>> = HashMap::default();
        let meshes = document.meshes.entries().filter(|&(id, _)| reached[id]);
        for primitive in meshes.flat_map(|(_, mesh)| &mesh.primitives) {
            for material in primitive.materials() {
                drawn_on.entry(material).or_default().push(&primitive.geometry);
            }
        }
        let mut mappings = Self { layouts: Vec::new(), by_image: HashMap::default() };
        let mut numbers = HashMap::default();
        for found in uses.iter().filter(|found| found.is_optimized()) {
            let Some((material, slot)) = found.slot else { continue };
            let mut own = document.materials[material].textures().into_iter();
            let Some(info) = own.find(|info| info.slot == slot) else { continue };
            let number = |geometry| {
                let layout = UvLayout::new(geometry, info.uv_set).filter(|_| slot.reads_uvs)?;
                Some(*numbers.entry((identity(geometry), info.uv_set)).or_insert_with(|| {
                    mappings.layouts.push(layout);
                    mappings.layouts.len() - 1
                }))
            };
            let layouts = drawn_on.get(&material).into_iter().flatten().copied().filter_map(number).collect();
            let mapping = Mapping { usage: found.usage, transform: info.transform.matrix(), layouts };
            found.sources.iter().for_each(|&image| mappings.by_image.entry(image).or_default().push(mapping.clone()));
        }
        mappings
    }

    /// Whether every texel must keep its value and its place. All `images` have these `pixels`.
    pub(super) fn needs_exact_texels(&self, images: &[Id<Image>], pixels: &Pixels) -> bool {
        // With one colour there is nothing to mix.
        if pixels.has_at_most_colors(1) {
            return false;
        }
        let mappings = Vec::from_iter(images.iter().filter_map(|image| self.by_image.get(image)).flatten());
        let mut seen = HashSet::default();
        let mut surfaces = Vec::new();
        for mapping in &mappings {
            let key = |layout: usize| (layout, mapping.transform.to_cols_array().map(f64::to_bits));
            let new = mapping.layouts.iter().filter(|&&layout| seen.insert(key(layout)));
            surfaces.extend(new.map(|&layout| Surface { layout: &self.layouts[layout], mapping, pixels }));
        }
        let texels = pixels.texels().len();
        let is_simple = texels <= FEW_TEXELS || pixels.has_at_most_details(texels / TEXELS_PER_DETAIL);

        let mut pixelated = mappings.iter().filter(|mapping| mapping.usage.is_pixelated).peekable();
        let is_pixel_art = pixelated.peek().is_some()
            && (is_simple
                || texels <= SPRITE_TEXELS
                || pixelated.any(|mapping| mapping.usage.class == Class::Color)
                    && pixels.has_at_most_colors(SPRITE_COLORS)
                || holds_for(&surfaces, 0.5, Surface::is_small, Surface::is_tile));
        let is_on_texels = |surface| holds_for(surface, SOME_FACES, Surface::is_one_texel, Surface::is_one_texel);
        let is_swatch = if texels <= PALETTE_TEXELS { Surface::is_one_color } else { Surface::is_small_swatch };
        let has_swatches = || {
            is_simple && surfaces.chunks(1).any(is_on_texels) || holds_for(&surfaces, MOST_FACES, is_swatch, is_swatch)
        };
        is_pixel_art
            || mappings.iter().any(|mapping| mapping.usage.class == Class::Color) && is_drawn_by_texel(pixels)
            || has_swatches() && (texels <= FEW_TEXELS || shows_several_colors(&surfaces, is_swatch))
            || has_distinct_swatches(&surfaces, texels)
    }
}

/// Whether an image is pixel art by its content alone. A chequerboard or a mask has fewer colours, or fewer details.
fn is_drawn_by_texel(pixels: &Pixels) -> bool {
    let texels = pixels.texels().len();
    if texels > FEW_TEXELS {
        return false;
    }
    let colors = HashSet::from_iter(pixels.texels()).len();
    // Pixel art comes back to its colours, where a gradient has a new one at each detail.
    (FEWEST_SWATCHES..=DRAWN_COLORS.min(texels / TEXELS_PER_COLOR)).contains(&colors)
        && !pixels.has_at_most_details((texels / TEXELS_PER_DETAIL).max(2 * colors))
}

/// Whether enough faces lie on swatches that a codec would mix with quite other colours.
fn has_distinct_swatches(surfaces: &[Surface], texels: usize) -> bool {
    let are_enough = if texels <= PALETTE_TEXELS {
        surfaces.chunks(1).any(|surface| holds_for(surface, FEW_FACES, Surface::is_flat, Surface::stands_out))
    } else {
        holds_for(surfaces, SOME_FACES, Surface::stands_out, Surface::stands_out)
    };
    are_enough && shows_several_colors(surfaces, Surface::stands_out)
}

/// Whether the islands that pass a `test` differ in colour. A label or a mask has its other faces on the background.
fn shows_several_colors<'a>(surfaces: &[Surface<'a>], test: fn(&Surface<'a>, TexelBounds) -> bool) -> bool {
    let mut colors = HashSet::default();
    surfaces.iter().any(|surface| {
        let swatches = surface.layout.all_islands().map(|bounds| surface.in_texels(bounds));
        swatches.filter(|&bounds| test(surface, bounds)).any(|[least, greatest]| {
            colors.insert(surface.color_at(least.midpoint(greatest)));
            colors.len() >= FEWEST_SWATCHES
        })
    })
}

/// Whether a `share` of all faces lie in islands that pass `of_island`. The faces of such an island pass `of_face`,
/// which rules out most ordinary meshes before their islands are found.
fn holds_for<'a>(
    surfaces: &[Surface<'a>],
    share: f64,
    of_face: fn(&Surface<'a>, TexelBounds) -> bool,
    of_island: fn(&Surface<'a>, TexelBounds) -> bool,
) -> bool {
    let total: f64 = surfaces.iter().map(|surface| surface.layout.triangle_count() as f64).sum();
    let faces = || surfaces.iter().map(|surface| surface.count(surface.layout.faces(), of_face)).sum::<f64>();
    let islands = || surfaces.iter().map(|surface| surface.count(surface.layout.islands(), of_island)).sum::<f64>();
    total > 0.0 && faces() >= share * total && islands() >= share * total
}

/// The least and the greatest coordinates of something, in texels.
type TexelBounds = [DVec2; 2];

/// One primitive under one image.
struct Surface<'a> {
    layout: &'a UvLayout<'a>,
    mapping: &'a Mapping,
    pixels: &'a Pixels,
}

impl Surface<'_> {
    /// How many of its triangles the `samples` that pass a `test` stand for.
    fn count(&self, samples: &[UvBounds], test: fn(&Self, TexelBounds) -> bool) -> f64 {
        let passed = samples.iter().filter(|&&bounds| test(self, self.in_texels(bounds))).count();
        (passed * self.layout.triangle_count()) as f64 / samples.len().max(1) as f64
    }

    fn in_texels(&self, [least, greatest]: UvBounds) -> TexelBounds {
        let size = DVec2::from(self.pixels.size().map(f64::from));
        let transform = self.mapping.transform;
        let centre = transform.transform_point2(least.midpoint(greatest).as_dvec2());
        let reach = transform.matrix2.abs() * (greatest - least).as_dvec2() / 2.0;
        [(centre - reach) * size, (centre + reach) * size]
    }

    fn is_one_texel(&self, [least, greatest]: TexelBounds) -> bool {
        (greatest - least).max_element() <= 1.0 + TEXEL_TOLERANCE
    }

    /// A swatch may be several texels wide.
    fn is_one_color(&self, bounds @ [least, greatest]: TexelBounds) -> bool {
        let probes = |axis: usize| {
            let [first, last] = [least[axis] + TEXEL_TOLERANCE, greatest[axis] - TEXEL_TOLERANCE];
            // The uneven steps keep a regular pattern from showing the same colour at each probe.
            let place = move |step: usize| first + (last - first) * (step as f64 / (PROBES - 1) as f64).sqrt();
            (0..PROBES).map(place)
        };
        let mut colors = probes(1).flat_map(|y| probes(0).map(move |x| self.color_at(DVec2::new(x, y))));
        self.is_one_texel(bounds) || colors.next().is_some_and(|first| colors.all(|color| color == first))
    }

    fn is_small_swatch(&self, bounds @ [least, greatest]: TexelBounds) -> bool {
        (greatest - least).max_element() <= SWATCH_SIDE + TEXEL_TOLERANCE && self.is_one_color(bounds)
    }

    /// A swatch may also be a gradient that is one texel wide.
    fn is_flat(&self, bounds @ [least, greatest]: TexelBounds) -> bool {
        (greatest - least).min_element() <= 1.0 + TEXEL_TOLERANCE || self.is_small_swatch(bounds)
    }

    /// Whether it is flat across an axis, and has quite another colour beside it there.
    fn stands_out(&self, bounds @ [least, greatest]: TexelBounds) -> bool {
        let centre = least.midpoint(greatest);
        let own = self.color_at(centre);
        (0..2).any(|axis| {
            let differs = |coordinate: f64| {
                let mut point = centre;
                point[axis] = coordinate;
                self.color_at(point).into_iter().zip(own).any(|(other, own)| other.abs_diff(own) >= CONTRAST)
            };
            let has_contrast = |step: f64| differs(least[axis] - step) || differs(greatest[axis] + step);
            let is_thin = greatest[axis] - least[axis] <= 1.0 + TEXEL_TOLERANCE;
            (is_thin || self.is_small_swatch(bounds))
                && (0..=BLOCK_REACH).any(|step| has_contrast(f64::from(step) + TEXEL_TOLERANCE))
        })
    }

    fn is_small(&self, [least, greatest]: TexelBounds) -> bool {
        (greatest - least).max_element() <= TILE_SIDE + TEXEL_TOLERANCE
    }

    /// The corners of a tile lie on the edges of texels, or on their centres.
    fn is_tile(&self, bounds: TexelBounds) -> bool {
        let off_grid = |corner: DVec2| (corner - (corner * 2.0).round() / 2.0).abs().max_element();
        self.is_small(bounds) && bounds.into_iter().all(|corner| off_grid(corner) <= TEXEL_TOLERANCE)
    }

    fn color_at(&self, point: DVec2) -> [u8; 4] {
        let size = self.pixels.size().map(|side| side as usize);
        let [x, y] = [0, 1].map(|axis| self.mapping.usage.wrap[axis].apply(point[axis].floor() as isize, size[axis]));
        self.pixels.texels()[y * size[0] + x]
    }
}
