//! Writes models of one image each, for the texture benchmarks.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gltfpack_document::extensions::CORE_MATERIAL;
use gltfpack_document::{AlphaMode, Bytes, TextureUse};
use gltfpack_testkit::shapes::{square, with};
use gltfpack_texture::{Header, Pixels, decode};
use serde_json::json;

use super::model::read;

/// Smaller images are skipped, since starting the program would be much of their time.
const MIN_SIDE: u32 = 512;

/// A model of one square with one image.
pub(crate) struct Sample {
    pub(crate) name: String,
    pub(crate) model: PathBuf,
    pub(crate) image: Bytes,
    /// The channels that the image's material slot samples.
    pub(crate) sampled: [bool; 4],
}

/// Writes a sample for each image in a core material slot that neither tool would resize or turn into a factor.
pub(crate) fn write(files: &[PathBuf], scratch: &Path) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    let mut seen = HashSet::new();
    for file in files {
        let document = read(file)?;
        for material in document.materials.iter() {
            for TextureUse { slot, texture, .. } in material.textures() {
                let Some(image) = document.textures[texture].source.and_then(|image| document.images[image].bytes())
                else {
                    continue;
                };
                let Header { codec, size, .. } = Header::read(image)?;
                let is_core = CORE_MATERIAL.textures.iter().any(|core| core.path == slot.path);
                let is_suitable = codec.is_plain() && size.iter().all(|&side| side >= MIN_SIDE && side % 4 == 0);
                if !is_core || !is_suitable || !seen.insert(image.clone()) {
                    continue;
                }
                let is_blended = material.alpha_mode() != AlphaMode::Opaque;
                let [min, max] = decode(image)?.bounds();
                let sampled: [bool; 4] = std::array::from_fn(|channel| {
                    slot.channel_groups.iter().any(|group| group.channels.contains(&channel))
                        && (channel < 3 || is_blended && min[3] < u8::MAX)
                });
                if (0..4).all(|channel| !sampled[channel] || max[channel] - min[channel] <= 2) {
                    continue;
                }
                let uri = format!("{}.{}", samples.len(), codec.file_extension());
                let model = scratch.join(format!("{uri}.glb"));
                fs::write(scratch.join(&uri), &image[..])?;
                fs::write(&model, square_with(&uri, slot.path, is_blended))?;
                let stem = file.file_stem().unwrap_or_default().display();
                let [width, height] = size;
                let name = format!("{stem} {} {width}x{height}", slot.name().trim_end_matches("Texture"));
                samples.push(Sample { name, model, image: image.clone(), sampled });
            }
        }
    }
    if samples.is_empty() {
        eprintln!("Left out the textures: no model has a PNG or a JPEG with sides of {MIN_SIDE} or more.");
    }
    Ok(samples)
}

fn square_with(uri: &str, slot: &str, is_blended: bool) -> Vec<u8> {
    let material = slot.rsplit('/').fold(json!({ "index": 0 }), |inner, key| json!({ key: inner }));
    let mode = if is_blended { "BLEND" } else { "OPAQUE" };
    gltfpack_testkit::glb(&json!({
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [with(square(), json!({ "material": 0 }))] }],
        "materials": [with(material, json!({ "alphaMode": mode, "emissiveFactor": [1, 1, 1] }))],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": uri }],
    }))
}

/// The image of a sample, as a tool has written it.
pub(crate) struct Encoding {
    pub(crate) file: Bytes,
    /// The material multiplies these channels by zero, so the tool was free to store anything in them.
    has_zero_factor: [bool; 4],
}

impl Encoding {
    pub(crate) fn read(output: &Path) -> Result<Self> {
        let document = read(output)?;
        let file = document.images.first().and_then(|image| image.bytes().cloned());
        let mut has_zero_factor = [false; 4];
        for material in document.materials.iter() {
            for TextureUse { slot, .. } in material.textures() {
                for group in slot.channel_groups {
                    let factor = material.slot_parent(slot).and_then(|parent| group.factor_in(parent));
                    for (channel, component) in group.channels.clone().zip(factor.into_iter().flatten()) {
                        has_zero_factor[channel] = component == 0.0;
                    }
                }
            }
        }
        Ok(Self { file: file.context("the output has no image")?, has_zero_factor })
    }

    /// Returns the PSNR of the `channels` of this image's decoded `texels`. A channel with a zero factor counts as zero.
    /// A colour that alpha hides does not count, since encoders may change it.
    pub(crate) fn psnr(&self, source: &Pixels, texels: &[[u8; 4]], channels: [bool; 4], is_blended: bool) -> f64 {
        let texel = |(stored, &[red, green, blue, alpha]): (&[u8; 4], &[u8; 4])| {
            let new = std::array::from_fn(|channel| if self.has_zero_factor[channel] { 0 } else { stored[channel] });
            if is_blended && alpha == 0 { [red, green, blue, new[3]] } else { new }
        };
        source.psnr(&Pixels::new(source.size(), texels.iter().zip(source.texels()).map(texel).collect()), channels)
    }
}

#[cfg(test)]
mod tests {
    use gltfpack_testkit::pictures::{photo, png_file};

    use super::*;

    #[test]
    fn a_channel_with_a_zero_factor_is_measured_as_zero() {
        let folder = tempfile::tempdir().unwrap();
        let grey = Pixels::new([1, 1], vec![[100, 100, 100, 255]]);
        fs::write(folder.path().join("image.png"), png_file(&photo(4, 4))).unwrap();
        let psnr = |factor: f64, metalness: u8| {
            let factors = json!({ "metallicRoughnessTexture": { "index": 0 }, "metallicFactor": factor });
            let model = json!({
                "materials": [{ "pbrMetallicRoughness": factors }],
                "textures": [{ "source": 0 }],
                "images": [{ "uri": "image.png" }],
            });
            let output = folder.path().join("output.glb");
            fs::write(&output, gltfpack_testkit::glb(&model)).unwrap();
            let source = Pixels::new([1, 1], vec![[255, 100, metalness, 255]]);
            Encoding::read(&output).unwrap().psnr(&source, grey.texels(), [false, true, true, false], false)
        };
        assert_eq!(psnr(0.0, 0), psnr(1.0, 100));
        assert_eq!(psnr(0.0, 100), psnr(1.0, 0));
        assert!(psnr(0.0, 0) > 60.0 && psnr(0.0, 100) < 12.0);
    }
}
