//! Shades the pixels of views, and measures them against those of the reference.

use std::ops::Range;

use glam::Vec3A;
use rayon::prelude::*;

use super::distortion::Weights;
use super::point::{Frame, Point};
use super::probes::squared_error;
use super::raster::rasterize;
use super::scene::Scene;
use super::views::View;
use super::{Distortion, brdf, display};

/// A region is a square of this many rendered pixels along each side, about a sixteenth of the picture's side.
pub(super) const REGION_SIDE: usize = 6;
/// One task renders this many rows.
const BAND_ROWS: usize = 4 * REGION_SIDE;

/// A rendered pixel.
#[derive(Clone, Copy)]
pub(super) struct Shaded {
    levels: [f32; 3],
    /// The pixel shows this mesh, unless it shows only the backdrop.
    pub(super) mesh: Option<u32>,
}

/// Some rows of one view.
pub(super) struct Band {
    pub(super) view: View,
    rows: Range<usize>,
}

/// Splits views into the bands that are rendered in parallel.
pub(super) fn bands(views: Vec<View>) -> Vec<Band> {
    let of_view = |view: View| {
        let height = view.size.y as usize;
        (0..height).step_by(BAND_ROWS).map(move |top| Band { view, rows: top..height.min(top + BAND_ROWS) })
    };
    views.into_iter().flat_map(of_view).collect()
}

impl Band {
    /// Returns the indices of the pixels in each region.
    fn regions(&self) -> impl Iterator<Item = impl Iterator<Item = usize> + Clone> {
        let [width, height] = [self.view.size.x as usize, self.rows.len()];
        let span = |start: usize, side: usize| start..side.min(start + REGION_SIDE);
        let corners =
            (0..height).step_by(REGION_SIDE).flat_map(move |y| (0..width).step_by(REGION_SIDE).map(move |x| (x, y)));
        corners
            .map(move |(left, top)| span(top, height).flat_map(move |y| span(left, width).map(move |x| y * width + x)))
    }

    /// Counts the pixels that the model covers.
    pub(super) fn coverage(&self, scene: &Scene) -> usize {
        rasterize(scene, &self.view, self.rows.clone()).iter().filter(|pixel| pixel.composite(|_, _| 1.0) < 1.0).count()
    }

    /// Returns the pixels, region by region. `observe` gets each visible point, with the index of its region and the
    /// ratio of the pixel that it has.
    pub(super) fn render<'a>(
        &self,
        scene: &Scene<'a>,
        mut observe: impl FnMut(&Point<'a>, &Frame, usize, f32),
    ) -> Vec<Shaded> {
        let pixels = rasterize(scene, &self.view, self.rows.clone());
        let mut shade = |region: usize, pixel: usize| {
            let mut levels = Vec3A::ZERO;
            let mut mesh = None;
            // Web viewers blend and resolve display levels, and not radiance.
            let backdrop = pixels[pixel].composite(|point, ratio| {
                let material = scene.material_of(point.face);
                let frame = point.frame(material, &self.view.rotation);
                let (color, alpha) = brdf::shade(material, &frame, &scene.texels(material, point));
                observe(point, &frame, region, ratio);
                levels += color * (alpha * ratio);
                mesh.get_or_insert(point.face.instance.primitive.mesh);
                alpha
            });
            Shaded { levels: (levels + display::BACKDROP * backdrop).into(), mesh }
        };
        let mut shaded = Vec::with_capacity(pixels.len());
        for (index, region) in self.regions().enumerate() {
            shaded.extend(region.map(|pixel| shade(index, pixel)));
        }
        shaded
    }

    /// Returns the distortion in each region, split by the meshes that the pixels show.
    fn compare(&self, [mut old, mut new]: [&[Shaded]; 2], weights: Weights) -> Vec<(u32, Distortion)> {
        let mut parts: Vec<(u32, Distortion)> = Vec::new();
        for count in self.regions().map(Iterator::count) {
            let [old, new] = [&mut old, &mut new].map(|pixels| pixels.split_off(..count).unwrap_or_default());
            let error = |(old, new): (&Shaded, &Shaded)| {
                Some((old.mesh.or(new.mesh)?, squared_error(old.levels.into(), new.levels.into())))
            };
            let errors = Vec::from_iter(old.iter().zip(new).filter_map(error));
            let sum: f32 = errors.iter().map(|(_, error)| error).sum();
            let of_pixel =
                |&(_, error): &(u32, f32)| weights.apply(error, (sum - error) / (REGION_SIDE * REGION_SIDE) as f32);
            for run in errors.chunk_by(|a, b| a.0 == b.0) {
                parts.push((run[0].0, run.iter().map(of_pixel).sum()));
            }
        }
        parts
    }
}

/// The pictures of the reference model.
pub(super) struct Pictures {
    pub(super) bands: Vec<(Band, Vec<Shaded>)>,
    /// These are the weights of one pixel of an outside view, and of a cutaway view.
    pub(super) weights: [Weights; 2],
}

impl Pictures {
    /// Renders `scene` in the same views, and adds the distortion of each mesh to `by_mesh`, which is not empty.
    pub(super) fn compare(&self, scene: &Scene, by_mesh: &mut [Distortion]) {
        let of_band = |(band, reference): &(Band, Vec<Shaded>)| {
            let weights = self.weights[usize::from(band.view.is_cutaway())];
            band.compare([reference, &band.render(scene, |_, _, _, _| {})], weights)
        };
        let parts: Vec<_> = self.bands.par_iter().with_max_len(1).map(of_band).collect();
        for (mesh, part) in parts.into_iter().flatten() {
            let sum = &mut by_mesh[(mesh as usize).min(by_mesh.len() - 1)];
            *sum = *sum + part;
        }
    }
}
