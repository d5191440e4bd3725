//! Pictures for people to look at.

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::DMat4;
use gltfpack_document::extensions::LOD;
use gltfpack_document::{Clusters, Document, Error, Geometry, Id, Node, Result};
use gltfpack_texture::{Pixels, encode_jpeg};
use serde::{Deserialize, Serialize};

use crate::images::Images;
use crate::measure::Views;
use crate::model::Model;
use crate::picture;
use crate::pose::Values;
use crate::raster::Camera;
use crate::shape::Shape;
use crate::world::World;

const QUALITY: u8 = 90;
/// Differences are magnified by this.
const GAIN: u8 = 8;
const MAX_LEVELS: usize = 3;

/// One picture of a comparison.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Picture {
    /// What it shows.
    pub caption: String,
    /// A JPEG, as a data URL.
    pub url: String,
}

impl Picture {
    fn new(caption: impl Into<String>, pixels: &Pixels) -> Result<Self> {
        let file = encode_jpeg(pixels, QUALITY).map_err(Error::input)?;
        Ok(Self { caption: caption.into(), url: format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(file)) })
    }
}

pub(crate) fn of_views(Views { pictures: [before, after], .. }: &Views) -> Result<[Picture; 3]> {
    let change = |(a, b): (&[u8; 4], &[u8; 4])| std::array::from_fn(|at| a[at].abs_diff(b[at]).saturating_mul(GAIN));
    let difference = Pixels::new(before.size(), before.texels().iter().zip(after.texels()).map(change).collect());
    let difference = Picture::new(format!("difference × {GAIN}"), &difference)?;
    Ok([Picture::new("before", before)?, Picture::new("after", after)?, difference])
}

/// The meshlets and the levels of detail that a document has, in colours.
pub(crate) fn of_details(document: &Document, scene: usize, space: DMat4, camera: &Camera) -> Result<Vec<Picture>> {
    let draw = |caption: String, document: &Document, label: &(dyn Fn(&Geometry, &mut Shape) + Sync)| {
        let no_images = Images::default();
        let model = Model::edited(document, &no_images, |geometry, shape| {
            shape.material = None;
            label(geometry, shape);
        });
        let cast = model.cast(scene);
        let group = model.group(&[cast.still, cast.restless].concat(), &model.pose(&Values::default()), &space);
        Picture::new(caption, &picture::take(camera, World(&[&group])))
    };
    let mut pictures = Vec::new();
    let clusters = document.primitives().filter_map(|primitive| primitive.geometry.clusters.as_deref());
    let levels = clusters.map(|clusters| clusters.lod().map_or(1, |lod| lod.level_count())).max().unwrap_or(0);
    for level in (0..levels).step_by(levels.div_ceil(MAX_LEVELS + 1).max(1)) {
        let caption = if level == 0 { "meshlets".to_owned() } else { format!("clusters of level {level}") };
        pictures.push(draw(caption, document, &|geometry, shape| {
            if let Some(clusters) = &geometry.clusters {
                (shape.corners, shape.labels) = labelled_clusters(clusters, level as u32);
            }
        })?);
    }
    let levels = document.nodes.iter().map(|node| coarser_nodes(node).len()).max().unwrap_or(0);
    for level in 1..=levels.min(MAX_LEVELS) {
        let each_its_own = |_: &Geometry, shape: &mut Shape| shape.labels = (0..shape.corners.len() as u32).collect();
        pictures.push(draw(format!("triangles of level {level}"), &at_level(document, level), &each_its_own)?);
    }
    Ok(pictures)
}

/// The triangles of the cut at a level, each with the number of its cluster.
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

/// Each node with `MSFT_lod` shows the mesh of a level, or of its last one.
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
