//! Measures what a GLB costs to download, decode and draw.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use flate2::write::GzEncoder;
use gltfpack_peer as peer;
use serde_json::Value;

use super::measure::{brotli_size, cache_misses};
use super::model;

pub(crate) struct Glb {
    bytes: Vec<u8>,
    json: Value,
    /// The offset of the binary chunk's content.
    binary: usize,
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap_or(0) as usize
}

impl Glb {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let length = bytes.get(12..).and_then(<[u8]>::first_chunk).context("the file is not a GLB")?;
        let end = 20 + u32::from_le_bytes(*length) as usize;
        let json = serde_json::from_slice(bytes.get(20..end).context("the GLB is truncated")?)?;
        Ok(Self { bytes, json, binary: end + 8 })
    }

    fn list(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.json[name].as_array().into_iter().flatten()
    }

    fn range(&self, view: &Value) -> Range<usize> {
        let start = self.binary + number(&view["byteOffset"]);
        start..start + number(&view["byteLength"])
    }

    /// Returns the size of everything but the images: uncompressed, after gzip and after brotli.
    pub(crate) fn geometry_sizes(&self) -> Result<[f64; 3]> {
        let views = self.list("images").filter_map(|image| image.get("bufferView"));
        let mut images = Vec::from_iter(views.map(|view| self.range(&self.json["bufferViews"][number(view)])));
        images.sort_by_key(|image| image.start);
        let mut geometry = Vec::new();
        let mut offset = 0;
        for image in images {
            geometry.extend(&self.bytes[offset..image.start.max(offset)]);
            offset = image.end;
        }
        geometry.extend(&self.bytes[offset..]);
        let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::default());
        gzip.write_all(&geometry)?;
        Ok([geometry.len(), gzip.finish()?.len(), brotli_size(&geometry)].map(|size| size as f64))
    }

    /// Returns a task that runs meshoptimizer's decoders over the compressed buffer views.
    pub(crate) fn decoding(&self) -> impl FnMut() {
        let extensions = self.list("bufferViews").filter_map(|view| view["extensions"].as_object()).flatten();
        let packed = extensions.filter(|(name, _)| name.ends_with("meshopt_compression")).map(|(_, json)| json);
        let view = |json: &Value| {
            let stride = number(&json["byteStride"]);
            let encoded = &self.bytes[self.range(json)];
            (json["mode"].as_str().unwrap_or_default().to_owned(), stride, stride * number(&json["count"]), encoded)
        };
        let views = Vec::from_iter(packed.map(view));
        let mut words = vec![1u32; views.iter().map(|&(_, _, size, _)| size.div_ceil(4)).max().unwrap_or(0)];
        move || {
            for (mode, stride, size, encoded) in &views {
                let output = &mut bytemuck::cast_slice_mut::<u32, u8>(&mut words)[..*size];
                match (mode.as_str(), stride) {
                    ("TRIANGLES", 2) => peer::decode_triangles::<u16>(bytemuck::cast_slice_mut(output), encoded),
                    ("TRIANGLES", _) => peer::decode_triangles::<u32>(bytemuck::cast_slice_mut(output), encoded),
                    ("INDICES", 2) => peer::decode_sequence::<u16>(bytemuck::cast_slice_mut(output), encoded),
                    ("INDICES", _) => peer::decode_sequence::<u32>(bytemuck::cast_slice_mut(output), encoded),
                    _ => peer::decode_vertices(output, *stride, encoded),
                }
            }
        }
    }
}

/// Returns the average cache miss ratio: the vertices that are transformed per triangle.
pub(crate) fn acmr(path: &Path) -> Result<f64> {
    let meshes = model::load(path)?.meshes;
    let misses: f64 = meshes.iter().map(|mesh| cache_misses(&mesh.indices, mesh.positions.len())).sum();
    Ok(misses / meshes.iter().map(|mesh| mesh.indices.len() / 3).sum::<usize>() as f64)
}
