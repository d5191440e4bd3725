//! The colours and the UVs of single triangles, whose changes the mean error of a picture hides.
//!
//! A triangle is compared with the triangles of the other model that have the same corners. One that has been
//! simplified away has none, and does not count.

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DVec2, DVec3, IVec2, Vec2, Vec3, Vec4Swizzles};
use rayon::prelude::*;

use crate::images::Mips;
use crate::light::encoded;
use crate::look::{Look, Map};
use crate::part::{Face, front, length_and_width};
use crate::world::World;
use crate::{Details, Tally};

/// In levels of sRGB, for a vertex colour. It is two levels, and the half that rounding to them hides.
const VERTEX_COLOR_TOLERANCE: f32 = 2.5;
/// In levels, for a face that has the colour of one texel.
const SWATCH_TOLERANCE: f32 = 8.5;
/// In texels. A UV that is nearer to an edge is on it.
const ON_EDGE: f32 = 1.0 / 512.0;
/// In texels, for such a UV.
const EDGE_TOLERANCE: f32 = 1.0 / 32.0;
/// An image of which faces sample more texels than this is the texture of a dense mesh, and no palette.
const MAX_SWATCHES: usize = 1024;
/// An image of up to so many texels that is magnified without a filter is pixel art.
const MAX_PIXEL_ART: f32 = 128.0 * 128.0;
/// As a ratio of the diagonal, how far a corner may have moved.
const MAX_MOVE: f64 = 5e-4;
/// Rounding can turn a narrower triangle into its neighbour.
const LEAST_WIDTH: f64 = 1e-4;

/// The slots whose texels a palette may hold, each with the levels that a linear texel comes to in a material.
const SWATCH_SLOTS: [SwatchSlot; 3] = [
    SwatchSlot { map: |look| &look.color_map, levels: |look, texel| encoded(look.color.xyz() * texel) },
    SwatchSlot { map: |look| &look.emission_map, levels: |look, texel| encoded(look.emission.min(Vec3::ONE) * texel) },
    SwatchSlot {
        map: |look| &look.roughness_map,
        levels: |look, texel| Vec3::new(0.0, look.roughness, look.metalness) * texel * 255.0,
    },
];

struct SwatchSlot {
    map: for<'a> fn(&'a Look<'a>) -> &'a Option<Map<'a>>,
    levels: fn(&Look, Vec3) -> Vec3,
}

/// A triangle, with its vertices in the order of the triangle that it is compared with.
#[derive(Clone, Copy)]
struct Triangle<'a> {
    face: Face<'a>,
    vertices: [u32; 3],
}

/// The images that are palettes, by their addresses.
type Palettes = HashSet<usize>;

pub(crate) fn compare(faces: &[Face], [before, after]: [World; 2], diagonal: f64) -> Details {
    let is_wide = |face: &&Face| face.is_triangle() && length_and_width(face.corners()).1 > LEAST_WIDTH * diagonal;
    let palettes = palettes(faces);
    let of_face = |&face: &Face| {
        let own = Triangle { face, vertices: face.vertices() };
        let swatches = own.swatches(&palettes);
        let has_edges = face.part.look.maps().into_iter().flatten().any(|map| own.texel_edges(map).next().is_some());
        let colors = own.colors().filter(|_| face.part.shape.has_colors());
        if face.part.shape.is_overbright || colors.is_none() && swatches.is_empty() && !has_edges {
            return Details::default();
        }
        let equals = own.equals_in(after, diagonal);
        // Of triangles that lie on one another, the right one may be missing.
        let tally = |applies: bool, agrees: &dyn Fn(&Triangle) -> bool| match applies && !equals.is_empty() {
            false => Tally::default(),
            true => Tally::of(!equals.iter().any(agrees) && equals.len() >= own.equals_in(before, diagonal).len()),
        };
        Details {
            vertex_colors: tally(colors.is_some(), &|other| own.has_colors_of(other)),
            swatches: tally(!swatches.is_empty(), &|other| {
                swatches.iter().all(|swatch| own.has_swatch_of(other, swatch))
            }),
            texel_edges: tally(has_edges, &|other| own.has_texel_edges_of(other)),
            ..Details::default()
        }
    };
    faces.par_iter().filter(is_wide).map(of_face).reduce(Details::default, Details::merged)
}

fn address(mips: &Mips) -> usize {
    std::ptr::from_ref(mips).addr()
}

/// The images of which nearly all faces sample one of a few texels each. Pixel art is among them.
fn palettes(faces: &[Face]) -> Palettes {
    #[derive(Default)]
    struct Usage {
        /// The area of its faces, and their number.
        all: DVec2,
        /// The same, for those that lie in one texel.
        flat: DVec2,
        texels: HashSet<IVec2>,
        is_pixel_art: bool,
    }
    let mut usages: HashMap<usize, Usage> = HashMap::default();
    for &face in faces.iter().filter(|face| face.is_triangle()) {
        for map in SWATCH_SLOTS.iter().filter_map(|slot| (slot.map)(face.part.look).as_ref()) {
            let usage = usages.entry(address(map.mips)).or_default();
            let amount = DVec2::new(front(face.corners()).length(), 1.0);
            usage.all += amount;
            usage.is_pixel_art |= map.is_pixelated() && map.mips.size.element_product() <= MAX_PIXEL_ART;
            if let Some(texel) = (Triangle { face, vertices: face.vertices() }).only_texel(map) {
                usage.flat += amount;
                usage.texels.extend((usage.texels.len() <= MAX_SWATCHES).then_some(texel));
            }
        }
    }
    let is_palette =
        |usage: &Usage| usage.flat.cmpgt(0.9 * usage.all).all() && (2..=MAX_SWATCHES).contains(&usage.texels.len());
    usages.into_iter().filter(|(_, usage)| usage.is_pixel_art || is_palette(usage)).map(|(image, _)| image).collect()
}

impl<'a> Triangle<'a> {
    /// The triangles that have its corners, but for rounding.
    fn equals_in(&self, world: World<'a>, diagonal: f64) -> Vec<Self> {
        let corners @ [a, b, c] = self.face.corners();
        let centre = (a + b + c) / 3.0;
        let tolerance = (length_and_width(corners).1 / 4.0).min(MAX_MOVE * diagonal);
        let normal = self.face.facet().front();
        let mut equals = Vec::new();
        let try_face = |face: Face<'a>, others: [DVec3; 3]| {
            let find = |corner: DVec3| others.iter().position(|other| other.distance(corner - centre) <= tolerance);
            if let Some(first) = find(a)
                && let [Some(second), Some(third)] = [b, c].map(find)
                && face.facet().front().dot(normal) > 0.0
            {
                equals.push(Self { face, vertices: [first, second, third].map(|corner| face.vertices()[corner]) });
            }
        };
        world.visit(&DAffine3::from_translation(-centre), |extent| extent.meets(DVec3::splat(tolerance)), try_face);
        equals
    }

    /// In levels of sRGB. None if they are not all numbers.
    fn colors(&self) -> Option<[Vec3; 3]> {
        let colors = self.face.part.shape.colors(self.vertices);
        colors.iter().all(|color| color.is_finite()).then(|| colors.map(|color| encoded(color.xyz())))
    }

    fn has_colors_of(&self, other: &Self) -> bool {
        let mut pairs = self.colors().into_iter().flatten().zip(other.colors().into_iter().flatten());
        pairs.all(|(own, other)| own.abs_diff_eq(other, VERTEX_COLOR_TOLERANCE))
    }

    fn uvs(&self, map: &Map) -> [Vec2; 3] {
        map.uvs(self.face.part.shape, self.vertices)
    }

    /// The texel that all of it lies in, if there is one.
    fn only_texel(&self, map: &Map) -> Option<IVec2> {
        let places = self.uvs(map).map(|uv| uv * map.mips.size);
        let texel = ((places[0] + places[1] + places[2]) / 3.0).floor();
        let is_inside = |place: &Vec2| {
            ((*place - texel - 0.5).abs().cmple(Vec2::splat(0.5 + ON_EDGE)) | map.mips.size.cmpeq(Vec2::ONE)).all()
        };
        places.iter().all(is_inside).then(|| texel.rem_euclid(map.mips.size).as_ivec2())
    }

    /// The slots in which it samples a palette, clear of the edges where the least rounding picks another texel.
    fn swatches(&self, palettes: &Palettes) -> Vec<&'static SwatchSlot> {
        let is_clear = |map: &Map| {
            let place = self.uvs(map).into_iter().sum::<Vec2>() / 3.0 * map.mips.size;
            match map.is_pixelated() {
                true => (place - place.round()).abs().min_element() > 0.2,
                false => self.only_texel(map).is_some(),
            }
        };
        let is_swatch = |map: &Map| palettes.contains(&address(map.mips)) && is_clear(map);
        SWATCH_SLOTS.iter().filter(|slot| (slot.map)(self.face.part.look).as_ref().is_some_and(is_swatch)).collect()
    }

    fn has_swatch_of(&self, other: &Self, slot: &SwatchSlot) -> bool {
        let [own, other] = [self, other].map(|triangle| {
            let look = triangle.face.part.look;
            let sample = |map: &Map| map.magnified(triangle.uvs(map).into_iter().sum::<Vec2>() / 3.0).xyz();
            (slot.levels)(look, (slot.map)(look).as_ref().map_or(Vec3::ONE, sample))
        });
        own.abs_diff_eq(other, SWATCH_TOLERANCE)
    }

    /// Each corner and axis whose UV is on the edge of a texel that is magnified without a filter.
    fn texel_edges(&self, map: &Map) -> impl Iterator<Item = (usize, usize)> {
        let size = map.mips.size;
        let places = map.is_pixelated().then(|| self.uvs(map).map(|uv| uv * size));
        let is_on_edge = move |&(corner, axis): &(usize, usize)| {
            let place = places.map_or(0.5, |places| places[corner][axis]);
            size[axis] > 1.0 && (place - place.round()).abs() < ON_EDGE
        };
        (0..3).flat_map(|corner| [(corner, 0), (corner, 1)]).filter(is_on_edge)
    }

    /// A texture of one colour may have become a factor, which has no edges to miss.
    fn has_texel_edges_of(&self, other: &Self) -> bool {
        let maps = self.face.part.look.maps().into_iter().zip(other.face.part.look.maps());
        maps.filter_map(|(own, other)| own.zip(other)).all(|(own_map, other_map)| {
            let [own_uvs, other_uvs] = [self.uvs(own_map), other.uvs(other_map)];
            self.texel_edges(own_map).all(|(corner, axis)| {
                let shift = other_uvs[corner][axis] - own_uvs[corner][axis];
                // Whole repeats of the image do not show.
                (shift - shift.round()).abs() * own_map.mips.size[axis] <= EDGE_TOLERANCE
            })
        })
    }
}
