//! Detecting images in which single texels cover whole faces: palettes, swatch strips and pixel art.
//!
//! A lossy codec or a resize mixes neighbouring texels. In a photograph those are similar, and small on the screen. In
//! these images they are unrelated, and an error in one recolours a whole face.

use foldhash::{HashMap, HashSet};
use glam::{DAffine2, DVec2};
use gltfpack_document::{Document, Id, Image, PerObject};
use gltfpack_texture::{Class, Pixels, Usage};

use super::islands::{UvBounds, UvLayout};
use super::uses::SlotUse;
use crate::support::identity;

/// An image is simple if it has this few texels, or this many texels per detail. It is about as small lossless as
/// lossy.
const FEW_TEXELS: usize = 64 * 64;
const TEXELS_PER_DETAIL: usize = 16;
/// A simple image is a palette if this ratio of one primitive's faces map to single texels.
const SOME_FACES: f64 = 0.25;
/// Any other image needs this ratio of all its faces, since ordinary models often map hidden faces to one point.
const MOST_FACES: f64 = 0.75;
/// In an image of up to this many texels, any island of one colour is on a swatch. A larger image may be a mask with
/// wide flat areas, which survive a lossy codec, so there an island must also be at most [`SWATCH_SIDE`] texels wide.
const PALETTE_TEXELS: usize = 256 * 256;
const SWATCH_SIDE: f64 = 16.0;
/// Unless an image has few texels, its swatches must show at least this many colours.
const MIN_SWATCH_COLORS: usize = 3;
/// A swatch has contrast if a texel within this distance, which a codec puts in the same block, differs from it by at
/// least [`CONTRAST`] levels.
const BLOCK_RADIUS: u8 = 3;
const CONTRAST: u8 = 48;
/// An image of up to [`PALETTE_TEXELS`] is a palette if this ratio of one primitive's faces are on swatches with
/// contrast. A larger image costs more to keep lossless, so it needs [`SOME_FACES`] of all its faces.
const FEW_FACES: f64 = 1.0 / 16.0;

/// With `NEAREST` magnification, an image is pixel art if it has at most this many texels, or [`SPRITE_COLORS`]
/// colours.
const SPRITE_TEXELS: usize = 128 * 128;
const SPRITE_COLORS: usize = 256;
/// With any filter, a colour image of few texels is pixel art if it has many details in up to this many colours. Each
/// colour must cover [`TEXELS_PER_COLOR`] texels on average, which those of a tiny photograph do not.
const PIXEL_ART_COLORS: usize = 64;
const TEXELS_PER_COLOR: usize = 4;
/// With `NEAREST` magnification, an atlas is pixel art if most of its UV islands are tiles of up to this side, in
/// texels.
const TILE_SIDE: f64 = 64.0;
/// UVs may miss the edge or the centre of a texel by this fraction of a texel.
const TEXEL_TOLERANCE: f64 = 1.0 / 16.0;
/// The colour under an island is probed at up to this many texels along each side.
const PROBES: usize = 9;

/// The ways in which the faces of a document sample its images.
pub(super) struct TexelMappings<'a> {
    layouts: Vec<UvLayout<'a>>,
    by_image: HashMap<Id<Image>, Vec<Mapping>>,
}

/// The sampling of an image by one slot of one material.
#[derive(Clone)]
struct Mapping {
    usage: Usage,
    transform: DAffine2,
    /// These are the indices of the UV layouts of the primitives that use the material.
    layouts: Vec<usize>,
}

impl<'a> TexelMappings<'a> {
    pub(super) fn of(document: &'a Document, reachable: &PerObject<bool>, uses: &[SlotUse]) -> Self {
        let mut geometries_by_material: HashMap<_, Vec<_>> = HashMap::default();
        let meshes = document.meshes.entries().filter(|&(id, _)| reachable[id]);
        for primitive in meshes.flat_map(|(_, mesh)| &mesh.primitives) {
            for material in primitive.materials() {
                geometries_by_material.entry(material).or_default().push(&primitive.geometry);
            }
        }
        let mut mappings = Self { layouts: Vec::new(), by_image: HashMap::default() };
        let mut layout_indices = HashMap::default();
        for slot_use in uses.iter().filter(|slot_use| slot_use.is_optimized()) {
            let Some((material, slot)) = slot_use.slot else { continue };
            let mut infos = document.materials[material].textures().into_iter();
            let Some(info) = infos.find(|info| info.slot == slot) else { continue };
            let layout_index = |geometry| {
                let layout = UvLayout::new(geometry, info.uv_set).filter(|_| slot.reads_uvs)?;
                Some(*layout_indices.entry((identity(geometry), info.uv_set)).or_insert_with(|| {
                    mappings.layouts.push(layout);
                    mappings.layouts.len() - 1
                }))
            };
            let layouts =
                geometries_by_material.get(&material).into_iter().flatten().copied().filter_map(layout_index).collect();
            let mapping = Mapping { usage: slot_use.usage, transform: info.transform.matrix(), layouts };
            slot_use
                .sources
                .iter()
                .for_each(|&image| mappings.by_image.entry(image).or_default().push(mapping.clone()));
        }
        mappings
    }

    /// Returns whether every texel must keep its value and its position. All of `images` decode to `pixels`.
    pub(super) fn needs_exact_texels(&self, images: &[Id<Image>], pixels: &Pixels) -> bool {
        // An image of one colour has nothing that could be mixed.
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
                || ratio_passes(&surfaces, 0.5, Surface::is_small, Surface::is_tile));
        let is_on_texels = |surface| ratio_passes(surface, SOME_FACES, Surface::is_one_texel, Surface::is_one_texel);
        let is_swatch = if texels <= PALETTE_TEXELS { Surface::is_one_color } else { Surface::is_small_swatch };
        let has_swatches = || {
            is_simple && surfaces.chunks(1).any(is_on_texels)
                || ratio_passes(&surfaces, MOST_FACES, is_swatch, is_swatch)
        };
        is_pixel_art
            || mappings.iter().any(|mapping| mapping.usage.class == Class::Color) && has_pixel_art_content(pixels)
            || has_swatches() && (texels <= FEW_TEXELS || shows_several_colors(&surfaces, is_swatch))
            || has_distinct_swatches(&surfaces, texels)
    }
}

/// Returns whether an image is pixel art by its content alone. A chequerboard or a mask has fewer colours or fewer
/// details.
fn has_pixel_art_content(pixels: &Pixels) -> bool {
    let texels = pixels.texels().len();
    if texels > FEW_TEXELS {
        return false;
    }
    let colors = HashSet::from_iter(pixels.texels()).len();
    // Pixel art reuses its colours, whereas a gradient has a new colour at each detail.
    (MIN_SWATCH_COLORS..=PIXEL_ART_COLORS.min(texels / TEXELS_PER_COLOR)).contains(&colors)
        && !pixels.has_at_most_details((texels / TEXELS_PER_DETAIL).max(2 * colors))
}

/// Returns whether enough faces lie on swatches that a codec would mix with very different colours.
fn has_distinct_swatches(surfaces: &[Surface], texels: usize) -> bool {
    let are_enough = if texels <= PALETTE_TEXELS {
        surfaces.chunks(1).any(|surface| ratio_passes(surface, FEW_FACES, Surface::is_flat, Surface::has_contrast))
    } else {
        ratio_passes(surfaces, SOME_FACES, Surface::has_contrast, Surface::has_contrast)
    };
    are_enough && shows_several_colors(surfaces, Surface::has_contrast)
}

/// Returns whether the islands that pass `test` show several colours. A label or a mask fails this, since its other
/// faces all lie on the background.
fn shows_several_colors<'a>(surfaces: &[Surface<'a>], test: fn(&Surface<'a>, TexelBounds) -> bool) -> bool {
    let mut colors = HashSet::default();
    surfaces.iter().any(|surface| {
        let swatches = surface.layout.all_islands().map(|bounds| surface.in_texels(bounds));
        swatches.filter(|&bounds| test(surface, bounds)).any(|[min, max]| {
            colors.insert(surface.color_at(min.midpoint(max)));
            colors.len() >= MIN_SWATCH_COLORS
        })
    })
}

/// Returns whether at least `ratio` of all faces lie in islands that pass `island_test`. The faces of such an island
/// pass `face_test`, which rules out most ordinary meshes before their islands are computed.
fn ratio_passes<'a>(
    surfaces: &[Surface<'a>],
    ratio: f64,
    face_test: fn(&Surface<'a>, TexelBounds) -> bool,
    island_test: fn(&Surface<'a>, TexelBounds) -> bool,
) -> bool {
    let total: f64 = surfaces.iter().map(|surface| surface.layout.triangle_count() as f64).sum();
    let faces = || surfaces.iter().map(|surface| surface.count(surface.layout.faces(), face_test)).sum::<f64>();
    let islands = || surfaces.iter().map(|surface| surface.count(surface.layout.islands(), island_test)).sum::<f64>();
    total > 0.0 && faces() >= ratio * total && islands() >= ratio * total
}

/// The minimum and the maximum corner of a box, in texels.
type TexelBounds = [DVec2; 2];

/// One primitive, with one image mapped onto it.
struct Surface<'a> {
    layout: &'a UvLayout<'a>,
    mapping: &'a Mapping,
    pixels: &'a Pixels,
}

impl Surface<'_> {
    /// Estimates the number of triangles that pass `test`, from the bounds of some `samples`.
    fn count(&self, samples: &[UvBounds], test: fn(&Self, TexelBounds) -> bool) -> f64 {
        let passed = samples.iter().filter(|&&bounds| test(self, self.in_texels(bounds))).count();
        (passed * self.layout.triangle_count()) as f64 / samples.len().max(1) as f64
    }

    fn in_texels(&self, [min, max]: UvBounds) -> TexelBounds {
        let size = DVec2::from(self.pixels.size().map(f64::from));
        let transform = self.mapping.transform;
        let centre = transform.transform_point2(min.midpoint(max).as_dvec2());
        let half_extent = transform.matrix2.abs() * (max - min).as_dvec2() / 2.0;
        [(centre - half_extent) * size, (centre + half_extent) * size]
    }

    fn is_one_texel(&self, [min, max]: TexelBounds) -> bool {
        (max - min).max_element() <= 1.0 + TEXEL_TOLERANCE
    }

    /// Returns whether a box covers a single colour. A swatch may be several texels wide.
    fn is_one_color(&self, bounds @ [min, max]: TexelBounds) -> bool {
        let probes = |axis: usize| {
            let [first, last] = [min[axis] + TEXEL_TOLERANCE, max[axis] - TEXEL_TOLERANCE];
            // The uneven steps keep a regular pattern from showing the same colour at each probe.
            let coordinate = move |step: usize| first + (last - first) * (step as f64 / (PROBES - 1) as f64).sqrt();
            (0..PROBES).map(coordinate)
        };
        let mut colors = probes(1).flat_map(|y| probes(0).map(move |x| self.color_at(DVec2::new(x, y))));
        self.is_one_texel(bounds) || colors.next().is_some_and(|first| colors.all(|color| color == first))
    }

    fn is_small_swatch(&self, bounds @ [min, max]: TexelBounds) -> bool {
        (max - min).max_element() <= SWATCH_SIDE + TEXEL_TOLERANCE && self.is_one_color(bounds)
    }

    /// Returns whether a box is a small swatch, or a gradient that is one texel wide.
    fn is_flat(&self, bounds @ [min, max]: TexelBounds) -> bool {
        (max - min).min_element() <= 1.0 + TEXEL_TOLERANCE || self.is_small_swatch(bounds)
    }

    /// Returns whether a box is constant along one axis, and has a very different colour next to it on that axis.
    fn has_contrast(&self, bounds @ [min, max]: TexelBounds) -> bool {
        let centre = min.midpoint(max);
        let color = self.color_at(centre);
        (0..2).any(|axis| {
            let differs = |coordinate: f64| {
                let mut point = centre;
                point[axis] = coordinate;
                self.color_at(point).into_iter().zip(color).any(|(other, color)| other.abs_diff(color) >= CONTRAST)
            };
            let differs_at = |step: f64| differs(min[axis] - step) || differs(max[axis] + step);
            let is_thin = max[axis] - min[axis] <= 1.0 + TEXEL_TOLERANCE;
            (is_thin || self.is_small_swatch(bounds))
                && (0..=BLOCK_RADIUS).any(|step| differs_at(f64::from(step) + TEXEL_TOLERANCE))
        })
    }

    fn is_small(&self, [min, max]: TexelBounds) -> bool {
        (max - min).max_element() <= TILE_SIDE + TEXEL_TOLERANCE
    }

    /// Returns whether a box is small and has its corners on the edges or the centres of texels.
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
