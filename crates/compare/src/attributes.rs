//! The colours and the UVs of single triangles, whose changes the mean error of a picture hides.
//!
//! A triangle is compared with the triangles of the other model that have the same corners. One that has been
//! simplified away has none, and does not count.

mod palettes;

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4Swizzles};
use rayon::prelude::*;

use crate::light::encoded;
use crate::look::{Look, Map};
use crate::part::{Face, length_and_width};
use crate::world::World;
use crate::{Details, Tally};
use palettes::{Kind, Palettes};

/// In levels of sRGB, for a vertex colour. It is two levels, and the half that rounding to them hides.
const VERTEX_COLOR_TOLERANCE: f32 = 2.5;
/// In levels, for a face that has the colour of one texel.
const SWATCH_TOLERANCE: f32 = 8.5;
/// In texels. A UV that is nearer to an edge is on it.
const ON_EDGE: f32 = 1.0 / 512.0;
/// In texels, for such a UV.
const EDGE_TOLERANCE: f32 = 1.0 / 32.0;
/// As a ratio of the diagonal, how far a corner may have moved.
const MAX_MOVE: f64 = 5e-4;
/// Rounding can turn a narrower triangle into its neighbour.
const LEAST_WIDTH: f64 = 1e-4;

/// The slots whose texels a palette may hold, each with the levels that a linear texel comes to in a material.
const SWATCH_SLOTS: [SwatchSlot; 3] = [
    SwatchSlot { map: |look| &look.color_map, is_color: true, levels: |look, texel| encoded(look.color.xyz() * texel) },
    SwatchSlot {
        map: |look| &look.emission_map,
        is_color: true,
        levels: |look, texel| encoded(look.emission.min(Vec3::ONE) * texel),
    },
    SwatchSlot {
        map: |look| &look.roughness_map,
        is_color: false,
        levels: |look, texel| Vec3::new(0.0, look.roughness, look.metalness) * texel * 255.0,
    },
];

struct SwatchSlot {
    map: for<'a> fn(&'a Look<'a>) -> &'a Option<Map<'a>>,
    is_color: bool,
    levels: fn(&Look, Vec3) -> Vec3,
}

/// A triangle, with its vertices in the order of the triangle that it is compared with.
#[derive(Clone, Copy)]
struct Triangle<'a> {
    face: Face<'a>,
    vertices: [u32; 3],
}

/// How the colours of two triangles are compared in one slot.
#[derive(Clone, Copy)]
enum Probe {
    /// By what a close view shows in their middles.
    Shown,
    /// By the texels nearest to their middles and corners, so that the rounding of UVs plays no part.
    Texels,
}

pub(crate) fn compare(faces: &[Face], [before, after]: [World; 2], diagonal: f64) -> Details {
    let is_wide = |face: &&Face| face.is_triangle() && length_and_width(face.corners()).1 > LEAST_WIDTH * diagonal;
    let palettes = Palettes::of(faces);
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
                swatches.iter().all(|&(slot, probe)| own.has_swatch_of(other, slot, probe))
            }),
            texel_edges: tally(has_edges, &|other| own.has_texel_edges_of(other)),
            ..Details::default()
        }
    };
    faces.par_iter().filter(is_wide).map(of_face).reduce(Details::default, Details::merged)
}

fn middle([a, b, c]: [Vec2; 3]) -> Vec2 {
    (a + b + c) / 3.0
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

    fn is_in_one_texel(&self, map: &Map) -> bool {
        let places = self.uvs(map).map(|uv| uv * map.mips.size);
        let texel = middle(places).floor();
        let is_inside = |place: &Vec2| {
            ((*place - texel - 0.5).abs().cmple(Vec2::splat(0.5 + ON_EDGE)) | map.mips.size.cmpeq(Vec2::ONE)).all()
        };
        places.iter().all(is_inside)
    }

    /// The slots in which it samples a palette or pixel art.
    fn swatches(&self, palettes: &Palettes) -> Vec<(&'static SwatchSlot, Probe)> {
        let probe = |map: &Map| {
            let kind = palettes.kind(map)?;
            let place = middle(self.uvs(map)) * map.mips.size;
            match map.is_pixelated() {
                // Near an edge, the least rounding picks another texel.
                true => ((place - place.round()).abs().min_element() > 0.2).then_some(Probe::Shown),
                false if kind == Kind::Palette && self.is_in_one_texel(map) => Some(Probe::Shown),
                false => Some(Probe::Texels),
            }
        };
        SWATCH_SLOTS.iter().filter_map(|slot| Some((slot, probe((slot.map)(self.face.part.look).as_ref()?)?))).collect()
    }

    fn has_swatch_of(&self, other: &Self, slot: &SwatchSlot, probe: Probe) -> bool {
        let Some(own_map) = (slot.map)(self.face.part.look) else { return true };
        let size = own_map.mips.size;
        let centred = |uv: Vec2| ((uv * size).floor() + 0.5) / size;
        let agrees_at = |pick: fn([Vec2; 3]) -> Vec2| {
            let own_uv = pick(self.uvs(own_map));
            let place = |uv: Vec2| match probe {
                Probe::Shown => uv,
                Probe::Texels => centred(uv - own_uv + centred(own_uv)),
            };
            let [own, other] = [self, other].map(|triangle| {
                let look = triangle.face.part.look;
                let sample = |map: &Map| map.magnified(place(pick(triangle.uvs(map)))).xyz();
                (slot.levels)(look, (slot.map)(look).as_ref().map_or(Vec3::ONE, sample))
            });
            own.abs_diff_eq(other, SWATCH_TOLERANCE)
        };
        match probe {
            Probe::Shown => agrees_at(middle),
            Probe::Texels => [middle, |uvs: [Vec2; 3]| uvs[0], |uvs: [Vec2; 3]| uvs[1], |uvs: [Vec2; 3]| uvs[2]]
                .into_iter()
                .all(agrees_at),
        }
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
