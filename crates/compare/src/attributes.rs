//! Compares the vertex colours and the UVs of single triangles, whose changes the mean error of a picture hides.
//!
//! A triangle is compared with the triangles of the other model that have the same corners. A triangle that
//! simplification has removed has no match, and is not counted.

mod palettes;

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4Swizzles};
use rayon::prelude::*;

use crate::comparison::{Details, Tally};
use crate::instance::{Face, length_and_width};
use crate::material::{SampledMaterial, TextureMap};
use crate::shading::srgb_levels;
use crate::world::World;
use palettes::{Kind, Palettes};

/// A vertex colour may change by this many 8-bit sRGB levels: two, plus half a level of rounding.
const VERTEX_COLOR_TOLERANCE: f32 = 2.5;
/// The colour of a face that samples a palette may change by this many 8-bit levels.
const SWATCH_TOLERANCE: f32 = 8.5;
/// A UV within this many texels of a texel's edge counts as lying on it.
const ON_EDGE: f32 = 1.0 / 512.0;
/// A UV on a texel's edge may move by this many texels.
const EDGE_TOLERANCE: f32 = 1.0 / 32.0;
/// The corners of matching triangles may be this far apart, as a ratio of the diagonal.
const MAX_CORNER_DISTANCE: f64 = 5e-4;
/// Triangles narrower than this ratio of the diagonal are skipped, since quantization can turn one into its neighbour.
const MIN_WIDTH: f64 = 1e-4;

/// These texture slots may hold a palette. `levels` applies the material's factors to a linear texel.
const SWATCH_SLOTS: [SwatchSlot; 3] = [
    SwatchSlot {
        map: |material| &material.base_color_map,
        is_color: true,
        levels: |material, texel| srgb_levels(material.color.xyz() * texel),
    },
    SwatchSlot {
        map: |material| &material.emissive_map,
        is_color: true,
        levels: |material, texel| srgb_levels(material.emissive.min(Vec3::ONE) * texel),
    },
    SwatchSlot {
        map: |material| &material.metallic_roughness_map,
        is_color: false,
        levels: |material, texel| Vec3::new(0.0, material.roughness, material.metallic) * texel * 255.0,
    },
];

struct SwatchSlot {
    map: for<'a> fn(&'a SampledMaterial<'a>) -> &'a Option<TextureMap<'a>>,
    is_color: bool,
    levels: fn(&SampledMaterial, Vec3) -> Vec3,
}

/// A triangle whose vertices are ordered like those of the triangle that it is compared with.
#[derive(Clone, Copy)]
struct Triangle<'a> {
    face: Face<'a>,
    vertices: [u32; 3],
}

/// The way in which the colours of two triangles are compared in one texture slot.
#[derive(Clone, Copy)]
enum SwatchTest {
    /// The magnified texture is sampled at each centroid.
    Filtered,
    /// The texels nearest to the centroid and the corners are read, so that UV quantization plays no part.
    NearestTexels,
}

pub(crate) fn compare(faces: &[Face], [before, after]: [World; 2], diagonal: f64) -> Details {
    let is_wide = |face: &&Face| face.is_triangle() && length_and_width(face.corners()).1 > MIN_WIDTH * diagonal;
    let palettes = Palettes::of(faces);
    let of_face = |&face: &Face| {
        let original = Triangle { face, vertices: face.vertices() };
        let swatches = original.swatches(&palettes);
        let has_edges =
            face.instance.material.maps().into_iter().flatten().any(|map| original.texel_edges(map).next().is_some());
        let colors = original.colors().filter(|_| face.instance.primitive.has_colors());
        if face.instance.primitive.is_overbright || colors.is_none() && swatches.is_empty() && !has_edges {
            return Details::default();
        }
        let matches = original.matches_in(after, diagonal);
        // Where triangles coincide, the matching one may be missing from the output, which is not a change of colour.
        let tally = |applies: bool, agrees: &dyn Fn(&Triangle) -> bool| match applies && !matches.is_empty() {
            false => Tally::default(),
            true => {
                Tally::of(!matches.iter().any(agrees) && matches.len() >= original.matches_in(before, diagonal).len())
            }
        };
        Details {
            vertex_colors: tally(colors.is_some(), &|other| original.has_colors_of(other)),
            swatches: tally(!swatches.is_empty(), &|other| {
                swatches.iter().all(|&(slot, test)| original.has_swatch_of(other, slot, test))
            }),
            texel_edges: tally(has_edges, &|other| original.has_texel_edges_of(other)),
            ..Details::default()
        }
    };
    faces.par_iter().filter(is_wide).map(of_face).reduce(Details::default, Details::merged)
}

fn centroid([a, b, c]: [Vec2; 3]) -> Vec2 {
    (a + b + c) / 3.0
}

impl<'a> Triangle<'a> {
    /// Returns the triangles of `world` that have the same corners, within the error of quantization.
    fn matches_in(&self, world: World<'a>, diagonal: f64) -> Vec<Self> {
        let corners @ [a, b, c] = self.face.corners();
        let centre = (a + b + c) / 3.0;
        let tolerance = (length_and_width(corners).1 / 4.0).min(MAX_CORNER_DISTANCE * diagonal);
        let normal = self.face.oriented().area_normal();
        let mut matches = Vec::new();
        let try_face = |face: Face<'a>, others: [DVec3; 3]| {
            let find = |corner: DVec3| others.iter().position(|other| other.distance(corner - centre) <= tolerance);
            if let Some(first) = find(a)
                && let [Some(second), Some(third)] = [b, c].map(find)
                && face.oriented().area_normal().dot(normal) > 0.0
            {
                matches.push(Self { face, vertices: [first, second, third].map(|corner| face.vertices()[corner]) });
            }
        };
        world.visit(
            &DAffine3::from_translation(-centre),
            |extent| extent.overlaps_origin_box(DVec3::splat(tolerance)),
            try_face,
        );
        matches
    }

    /// Returns the vertex colours in sRGB levels, or `None` if one is not finite.
    fn colors(&self) -> Option<[Vec3; 3]> {
        let colors = self.face.instance.primitive.colors(self.vertices);
        colors.iter().all(|color| color.is_finite()).then(|| colors.map(|color| srgb_levels(color.xyz())))
    }

    fn has_colors_of(&self, other: &Self) -> bool {
        let mut pairs = self.colors().into_iter().flatten().zip(other.colors().into_iter().flatten());
        pairs.all(|(original, other)| original.abs_diff_eq(other, VERTEX_COLOR_TOLERANCE))
    }

    fn uvs(&self, map: &TextureMap) -> [Vec2; 3] {
        map.uvs(self.face.instance.primitive, self.vertices)
    }

    fn is_in_one_texel(&self, map: &TextureMap) -> bool {
        let texel_coords = self.uvs(map).map(|uv| uv * map.mips.size);
        let texel = centroid(texel_coords).floor();
        let is_inside = |texel_coord: &Vec2| {
            ((*texel_coord - texel - 0.5).abs().cmple(Vec2::splat(0.5 + ON_EDGE)) | map.mips.size.cmpeq(Vec2::ONE))
                .all()
        };
        texel_coords.iter().all(is_inside)
    }

    /// Returns the slots in which the triangle samples a palette or pixel art.
    fn swatches(&self, palettes: &Palettes) -> Vec<(&'static SwatchSlot, SwatchTest)> {
        let test = |map: &TextureMap| {
            let kind = palettes.kind(map)?;
            let texel_coord = centroid(self.uvs(map)) * map.mips.size;
            match map.is_nearest_filtered() {
                // Near a texel's edge, the slightest quantization error picks another texel.
                true => ((texel_coord - texel_coord.round()).abs().min_element() > 0.2).then_some(SwatchTest::Filtered),
                false if kind == Kind::Palette && self.is_in_one_texel(map) => Some(SwatchTest::Filtered),
                false => Some(SwatchTest::NearestTexels),
            }
        };
        SWATCH_SLOTS
            .iter()
            .filter_map(|slot| Some((slot, test((slot.map)(self.face.instance.material).as_ref()?)?)))
            .collect()
    }

    fn has_swatch_of(&self, other: &Self, slot: &SwatchSlot, test: SwatchTest) -> bool {
        let Some(original_map) = (slot.map)(self.face.instance.material) else { return true };
        let size = original_map.mips.size;
        let centred = |uv: Vec2| ((uv * size).floor() + 0.5) / size;
        let agrees_at = |pick: fn([Vec2; 3]) -> Vec2| {
            let original_uv = pick(self.uvs(original_map));
            let texel_coord = |uv: Vec2| match test {
                SwatchTest::Filtered => uv,
                SwatchTest::NearestTexels => centred(uv - original_uv + centred(original_uv)),
            };
            let [original, other] = [self, other].map(|triangle| {
                let material = triangle.face.instance.material;
                let sample = |map: &TextureMap| map.magnified(texel_coord(pick(triangle.uvs(map)))).xyz();
                (slot.levels)(material, (slot.map)(material).as_ref().map_or(Vec3::ONE, sample))
            });
            original.abs_diff_eq(other, SWATCH_TOLERANCE)
        };
        match test {
            SwatchTest::Filtered => agrees_at(centroid),
            SwatchTest::NearestTexels => {
                [centroid, |uvs: [Vec2; 3]| uvs[0], |uvs: [Vec2; 3]| uvs[1], |uvs: [Vec2; 3]| uvs[2]]
                    .into_iter()
                    .all(agrees_at)
            }
        }
    }

    /// Returns each corner and axis whose UV lies on a texel's edge in a texture with nearest filtering.
    fn texel_edges(&self, map: &TextureMap) -> impl Iterator<Item = (usize, usize)> {
        let size = map.mips.size;
        let texel_coords = map.is_nearest_filtered().then(|| self.uvs(map).map(|uv| uv * size));
        let is_on_edge = move |&(corner, axis): &(usize, usize)| {
            let texel_coord = texel_coords.map_or(0.5, |texel_coords| texel_coords[corner][axis]);
            size[axis] > 1.0 && (texel_coord - texel_coord.round()).abs() < ON_EDGE
        };
        (0..3).flat_map(|corner| [(corner, 0), (corner, 1)]).filter(is_on_edge)
    }

    /// Slots that `other` lacks are skipped, since a single-colour texture may have become a material factor.
    fn has_texel_edges_of(&self, other: &Self) -> bool {
        let maps = self.face.instance.material.maps().into_iter().zip(other.face.instance.material.maps());
        maps.filter_map(|(original, other)| original.zip(other)).all(|(original_map, other_map)| {
            let [original_uvs, other_uvs] = [self.uvs(original_map), other.uvs(other_map)];
            self.texel_edges(original_map).all(|(corner, axis)| {
                let shift = other_uvs[corner][axis] - original_uvs[corner][axis];
                // Whole repeats of the image do not show.
                (shift - shift.round()).abs() * original_map.mips.size[axis] <= EDGE_TOLERANCE
            })
        })
    }
}
