//! Aligns quantized UVs with texel edges, which atlas tiles and palette textures rely on.

use glam::DVec2;
use gltfpack_document::{Document, Sampler, TextureUse};

/// A UV within this many texels of an edge counts as on it, since text formats round their numbers.
const EDGE_TOLERANCE: f64 = 1.0 / 512.0;
/// A texel with nearest filtering gets at least this many steps, since any shift of its edges is visible.
const NEAREST_STEPS: f64 = 16.0;
/// A step may grow by this factor so that it divides a texel evenly.
const MAX_GROWTH: f64 = 1.25;
/// A grid shared by two textures has at most this many times the edges of the denser one.
const MAX_SHARED_DENSITY: f64 = 8.0;

/// Chance puts one value in 256 on an edge, so more than this ratio of them is by design.
const MIN_RATIO_ON_EDGES: f64 = 1.0 / 16.0;

/// The texel edges of a texture in UV space. On each axis there is one at `origin`, and there are `density` per unit.
#[derive(Clone, Copy, Debug)]
pub(super) struct TexelGrid {
    origin: DVec2,
    density: DVec2,
    /// The texture has nearest magnification, so a UV must not leave its texel.
    pub(super) is_nearest: bool,
}

impl TexelGrid {
    /// Returns the texel grid of a texture, or `None` if the texture is rotated or its size is unknown.
    pub(super) fn of(document: &Document, texture_use: &TextureUse) -> Option<Self> {
        let transform = Some(texture_use.transform).filter(|transform| transform.rotation == 0.0)?;
        let texture = &document.textures[texture_use.texture];
        let size = texture.images().into_iter().filter_map(|image| document.images[image].size()).max()?;
        let density = DVec2::from(size.map(|side| side as f64)) * transform.scale.abs();
        let filter = texture.sampler.and_then(|sampler| document.samplers[sampler].fields.get("magFilter"));
        let is_nearest = filter.is_some_and(|filter| *filter == Sampler::NEAREST);
        let grid = Self { origin: -transform.offset / transform.scale, density, is_nearest };
        (grid.origin.is_finite() && density.x.is_normal() && density.y.is_normal()).then_some(grid)
    }

    /// Returns a grid with the edges of both, or else the one whose edges are more visible.
    pub(super) fn shared_with(self, other: Self) -> Self {
        let rank = |grid: &Self| (grid.is_nearest, grid.density.element_product());
        let (first, second) = if rank(&other) > rank(&self) { (other, self) } else { (self, other) };
        if first.origin != second.origin || first.is_nearest != second.is_nearest {
            return first;
        }
        let common_multiple = |axis: usize| {
            let mut multiples = (1..=MAX_SHARED_DENSITY as u32).map(|factor| f64::from(factor) * first.density[axis]);
            multiples.find(|multiple| multiple % second.density[axis] == 0.0).unwrap_or(first.density[axis])
        };
        Self { density: DVec2::from([0, 1].map(common_multiple)), ..first }
    }

    /// Returns an origin at or below `min` and a step close to `step` that put a grid point on every texel edge. An
    /// axis with a step of zero is unchanged.
    pub(super) fn align(&self, min: DVec2, step: DVec2) -> (DVec2, DVec2) {
        let min_steps = if self.is_nearest { NEAREST_STEPS } else { 1.0 };
        let wanted = (step * self.density).recip();
        let per_texel = wanted.round().max((wanted / MAX_GROWTH).ceil()).max(DVec2::splat(min_steps));
        // An even number of steps also puts a grid point on the centre of each texel.
        let per_texel = per_texel.map(|steps| if steps > 1.0 { (steps / 2.0).ceil() * 2.0 } else { steps });
        let aligned = (per_texel * self.density).recip();
        let origin = self.origin + ((min + EDGE_TOLERANCE / self.density - self.origin) / aligned).floor() * aligned;
        let has_step = step.cmpgt(DVec2::ZERO);
        (DVec2::select(has_step, origin, min), DVec2::select(has_step, aligned, step))
    }

    /// Moves a UV that must not round onto a texel edge to one `step` inside its texel.
    pub(super) fn keep_in_texel(&self, uv: DVec2, step: DVec2) -> DVec2 {
        if !self.is_nearest {
            return uv;
        }
        let on_axis = |axis: usize| match self.offset_from_edge(axis, uv[axis]) {
            offset if offset.abs() > self.tolerance(axis, uv[axis]) && offset.abs() < step[axis] => {
                uv[axis] - offset + step[axis].copysign(offset)
            }
            _ => uv[axis],
        };
        DVec2::from([0, 1].map(on_axis))
    }

    /// Returns the exponent of a step that keeps a float UV on its edge or in its texel. For most values that is
    /// `exponent`.
    pub(super) fn exponent_for(&self, axis: usize, value: f64, exponent: i32) -> i32 {
        let step = 2f64.powi(exponent);
        let before = self.offset_from_edge(axis, value);
        let after = before + (value / step).round() * step - value;
        let is_on_edge = |offset: f64| offset.abs() <= self.tolerance(axis, value);
        let leaves_texel = is_on_edge(after) || after.signum() != before.signum();
        let needs_precision = if is_on_edge(before) { !is_on_edge(after) } else { self.is_nearest && leaves_texel };
        if needs_precision { exponent.min(super::exponent_below(self.tolerance(axis, value) / 16.0)) } else { exponent }
    }

    /// Returns whether UVs, as a flat list of components, depend on the edges, and do not meet them only by chance.
    pub(super) fn is_followed_by(&self, values: &[f32]) -> bool {
        let is_on_edge = |&(at, &value): &(usize, &f32)| {
            self.offset_from_edge(at % 2, value.into()).abs() <= self.tolerance(at % 2, value.into())
        };
        self.is_nearest
            || values.iter().enumerate().filter(is_on_edge).count() as f64 > MIN_RATIO_ON_EDGES * values.len() as f64
    }

    /// Returns the distance within which a value counts as on an edge. It grows with the spacing of floats far from
    /// zero.
    fn tolerance(&self, axis: usize, value: f64) -> f64 {
        (EDGE_TOLERANCE / self.density[axis]).max(2.0 * f64::from(f32::EPSILON) * value.abs())
    }

    /// Returns the signed distance from the nearest texel edge.
    fn offset_from_edge(&self, axis: usize, value: f64) -> f64 {
        let texels = (value - self.origin[axis]) * self.density[axis];
        (texels - texels.round()) / self.density[axis]
    }
}
