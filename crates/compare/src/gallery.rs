//! Renders the pictures of a comparison that people look at. No figure depends on them.

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::{DMat4, DVec2};
use gltfpack_document::extensions::LOD;
use gltfpack_document::{Clusters, Document, Error, ErrorKind, Geometry, Id, Node, Primitive, Result};
use gltfpack_texture::{Pixels, encode_jpeg};
use serde::{Deserialize, Serialize};

use crate::images::Images;
use crate::measure::ScenePair;
use crate::model::Model;
use crate::pose::AnimatedProperties;
use crate::primitive::DecodedPrimitive;
use crate::raster::Camera;
use crate::render::{SUPERSAMPLING, render};
use crate::world::World;

/// Every picture has this many pixels along each side.
const SIDE: usize = 512;
const JPEG_QUALITY: u8 = 90;
/// Differences are multiplied by this, so that small ones can be seen.
const GAIN: u8 = 8;
/// A close-up is magnified by this factor.
const ZOOM: usize = 4;
/// The region of a close-up is chosen on a grid with this spacing, in pixels.
const TILE: usize = 16;
/// A close-up is worth showing if the mean squared error in its region exceeds this, which is a PSNR of 45 dB.
const MIN_CLOSE_UP_ERROR: u64 = 2;
/// At most this many coarser levels of detail are drawn.
const MAX_LEVELS: usize = 3;

/// One picture of a comparison, 512 pixels square.
///
/// A gallery starts with the first model, the second model and their difference. If those differ visibly, the same
/// three follow as close-ups of the largest difference. Last come the second model's meshlets and levels of detail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Picture {
    /// A few words that say what the picture shows, such as `before` or `after, close-up`.
    pub caption: String,
    /// The picture as a JPEG in a data URL.
    pub url: String,
}

impl Picture {
    fn new(caption: String, pixels: &Pixels) -> Result<Self> {
        let file = encode_jpeg(pixels, JPEG_QUALITY).map_err(|error| {
            Error::new(ErrorKind::Internal, format!("the picture {caption:?} cannot be encoded: {error}"))
                .with_source(error)
        })?;
        Ok(Self { caption, url: format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(file)) })
    }
}

/// Returns all pictures of one scene in its rest pose.
pub(crate) fn draw(documents: [&Document; 2], images: &Images, scene: usize) -> Result<Vec<Picture>> {
    let models = Model::pair(documents, images);
    let pair = ScenePair::new(models.each_ref(), scene);
    let of_splats = pair.front_splat_pictures().map(|splats| side_by_side(&splats, ", splats")).transpose()?;
    let of_splats = of_splats.map_or(Vec::new(), Vec::from);
    if !of_splats.is_empty() && documents[0].primitives().all(Primitive::is_splats) {
        return Ok(of_splats);
    }
    let normalization = pair.normalization;
    let posed = pair.at_rest();
    let camera = posed.front_camera(SIDE);
    // The models are rendered one after the other, since the plan has room for the samples of only one picture.
    let render_both = |camera: &Camera| posed.worlds().map(|world| render(camera, world));

    let overview = render_both(&camera);
    let mut pictures = Vec::from(side_by_side(&overview, "")?);
    if let Some(centre) = largest_difference(&overview) {
        let close_up = render_both(&camera.zoomed(centre * SUPERSAMPLING as f64, ZOOM as f64));
        pictures.extend(side_by_side(&close_up, ", close-up")?);
    }
    pictures.extend(of_splats);
    // Each false-colour picture builds a model of its own, so the memory of these is released first.
    drop(pair);
    drop(models);
    pictures.extend(in_false_colors(documents[1], scene, normalization, &camera)?);
    Ok(pictures)
}

fn side_by_side([before, after]: &[Pixels; 2], suffix: &str) -> Result<[Picture; 3]> {
    let amplified = |(a, b): (&[u8; 4], &[u8; 4])| std::array::from_fn(|i| a[i].abs_diff(b[i]).saturating_mul(GAIN));
    let difference = Pixels::new(before.size(), before.texels().iter().zip(after.texels()).map(amplified).collect());
    Ok([
        Picture::new(format!("before{suffix}"), before)?,
        Picture::new(format!("after{suffix}"), after)?,
        Picture::new(format!("difference × {GAIN}{suffix}"), &difference)?,
    ])
}

/// Returns the centre in pixels of the region that differs most, or `None` if no region differs visibly.
fn largest_difference([before, after]: &[Pixels; 2]) -> Option<DVec2> {
    const TILES: usize = SIDE / TILE;
    const REGION_TILES: usize = TILES / ZOOM;
    let mut errors = [[0u64; TILES]; TILES];
    for (pixel, (a, b)) in before.texels().iter().zip(after.texels()).enumerate() {
        let squared_error: u64 = (0..3).map(|channel| u64::from(a[channel].abs_diff(b[channel])).pow(2)).sum();
        errors[pixel / SIDE / TILE][pixel % SIDE / TILE] += squared_error;
    }
    let error_in = |[left, top]: [usize; 2], tiles: usize| -> u64 {
        errors[top..][..tiles].iter().flat_map(|row| &row[left..][..tiles]).sum()
    };
    // The middle half of a region counts twice, so that a small difference ends up in the middle of the close-up.
    let score = |&corner: &[usize; 2]| {
        error_in(corner, REGION_TILES) + error_in(corner.map(|tile| tile + REGION_TILES / 4), REGION_TILES / 2)
    };
    let starts = || 0..=TILES - REGION_TILES;
    let corner = starts().flat_map(|top| starts().map(move |left| [left, top])).max_by_key(score)?;
    let is_visible = error_in(corner, REGION_TILES) > MIN_CLOSE_UP_ERROR * 3 * (SIDE / ZOOM).pow(2) as u64;
    is_visible.then(|| corner.map(|tile| ((tile + REGION_TILES / 2) * TILE) as f64).into())
}

/// Returns pictures of a document's meshlets and levels of detail, with a colour for each cluster or triangle.
fn in_false_colors(document: &Document, scene: usize, normalization: DMat4, camera: &Camera) -> Result<Vec<Picture>> {
    let draw = |caption: String, document: &Document, label: &(dyn Fn(&Geometry, &mut DecodedPrimitive) + Sync)| {
        let no_images = Images::default();
        let model = Model::with_edited_primitives(document, &no_images, |geometry, primitive| {
            primitive.material = None;
            label(geometry, primitive);
        });
        let group =
            model.group(&model.scene_nodes(scene).all(), &model.pose(&AnimatedProperties::default()), &normalization);
        Picture::new(caption, &render(camera, World(&[&group])))
    };
    let mut pictures = Vec::new();
    let clusters = document.primitives().filter_map(|primitive| primitive.geometry.clusters.as_deref());
    let levels = clusters.map(|clusters| clusters.lod().map_or(1, |lod| lod.level_count())).max().unwrap_or(0);
    for level in (0..levels).step_by(levels.div_ceil(MAX_LEVELS + 1).max(1)) {
        let caption = if level == 0 { "meshlets".to_owned() } else { format!("clusters of level {level}") };
        pictures.push(draw(caption, document, &|geometry, primitive| {
            if let Some(clusters) = &geometry.clusters {
                (primitive.indices, primitive.labels) = labelled_clusters(clusters, level as u32);
            }
        })?);
    }
    let levels = document.nodes.iter().map(|node| coarser_nodes(node).len()).max().unwrap_or(0);
    for level in 1..=levels.min(MAX_LEVELS) {
        let label_triangles = |_: &Geometry, primitive: &mut DecodedPrimitive| {
            primitive.labels = (0..primitive.indices.len() as u32).collect()
        };
        pictures.push(draw(format!("triangles of level {level}"), &at_level(document, level), &label_triangles)?);
    }
    Ok(pictures)
}

/// Returns the triangles of the cluster hierarchy's cut at a level, and the index of the cluster of each.
fn labelled_clusters(clusters: &Clusters, level: u32) -> (Vec<[u32; 3]>, Vec<u32>) {
    let (meshlets, drawn): (_, Vec<usize>) = match clusters.to_cluster_lod() {
        None => (clusters.to_meshlets(), (0..clusters.finest().count()).collect()),
        Some(lod) => {
            let is_replaced =
                |group: u32| lod.groups[group as usize].level < level && lod.groups[group as usize].error < f32::MAX;
            let is_drawn =
                |&at: &usize| !is_replaced(lod.clusters[at].group) && lod.clusters[at].refined.is_none_or(is_replaced);
            let drawn = (0..lod.clusters.len()).filter(is_drawn).collect();
            (lod.meshlets, drawn)
        }
    };
    drawn.into_iter().flat_map(|at| meshlets.get(at).corners().map(move |corners| (corners, at as u32))).unzip()
}

fn coarser_nodes(node: &Node) -> Vec<Id<Node>> {
    let ids = node.meta.extensions.get(LOD).and_then(|levels| levels["ids"].as_array()).into_iter().flatten();
    ids.filter_map(|id| Some(Id::new(id.as_u64()? as usize))).collect()
}

/// Returns a copy in which each node with `MSFT_lod` shows the mesh of a level, or of its coarsest one if it has fewer.
fn at_level(document: &Document, level: usize) -> Document {
    let mut coarse = document.clone();
    for node in coarse.nodes.iter_mut() {
        if let Some(&id) = coarser_nodes(node).iter().take(level).next_back() {
            let Node { mesh, transform, .. } = &document.nodes[id];
            node.mesh = *mesh;
            node.transform = transform.clone();
        }
    }
    coarse
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a grey image with a square of 32 pixels whose levels are raised by `step`.
    fn with_square(corner: [usize; 2], step: u8) -> Pixels {
        let is_inside = |pixel: usize| {
            (corner[0]..corner[0] + 32).contains(&(pixel % SIDE))
                && (corner[1]..corner[1] + 32).contains(&(pixel / SIDE))
        };
        let pixels = (0..SIDE * SIDE).map(|pixel| [100 + if is_inside(pixel) { step } else { 0 }; 4]);
        Pixels::new([SIDE as u32; 2], pixels.collect())
    }

    #[test]
    fn a_close_up_shows_a_visible_difference_and_stays_inside_the_picture() {
        let centre = |corner, step| largest_difference(&[with_square(corner, 0), with_square(corner, step)]);
        assert!(centre([320, 96], 40).unwrap().abs_diff_eq(DVec2::new(336.0, 112.0), TILE as f64));
        assert_eq!(centre([480, 0], 40), Some(DVec2::new(448.0, 64.0)));
        assert_eq!(centre([320, 96], 2), None);
    }
}
