//! Planning images after a pass that makes or drops them.

use gltfpack_document::{Document, Image, ImageData, ImageFormat, Material, Pin, Texture};
use gltfpack_texture::{Pixels, encode_png};
use serde_json::json;

use super::textures::{self, Plan, unplanned_tag};
use crate::{Codec, Context, Options, Report};

/// Adds a material with a detailed texture of its own, as a baking pass would.
fn add_textured_material(document: &mut Document, seed: u32, tag: Option<u32>) {
    let texel =
        |index: u32| [3, 5, 7, 0].map(|step| !(((index % 128) * (index / 128) * step + seed * step) / 64) as u8);
    let png = encode_png(&Pixels::new([128, 128], (0..128 * 128).map(texel).collect())).unwrap();
    let source = Some(document.images.add(Image::new(ImageData::Bytes(png[..].into()))));
    let texture = document.textures.add(Texture { source, tag, ..Texture::default() });
    let mut material = Material::default();
    material.fields.insert("emissiveTexture".to_owned(), json!({ "index": texture.index() }));
    material.meta.pins = Pin::IDENTITY;
    document.materials.add(material);
}

/// Plans a document with one image, runs `pass`, and returns the formats of all images after encoding.
fn formats_after(pass: impl FnOnce(&mut Document)) -> Vec<Option<ImageFormat>> {
    let mut options = Options::default();
    options.textures.color.codec = Some(Codec::Etc1s);
    let context = Context::default();
    let mut report = Report::default();
    let mut document = Document::default();
    add_textured_material(&mut document, 0, None);

    let mut plan = Plan::new(&mut document, &options, &context, &mut report).unwrap();
    pass(&mut document);
    plan.update(&mut document, &options, &mut report).unwrap();
    textures::finish(&mut document, plan.encode(&|_| {}).unwrap(), &options.textures, &mut report);
    document.images.iter().map(Image::format).collect()
}

#[test]
fn an_image_that_a_pass_makes_is_encoded_like_those_of_the_source() {
    let formats = formats_after(|document| add_textured_material(document, 100, Some(unplanned_tag(Codec::Png))));
    assert_eq!(formats, [Some(ImageFormat::Ktx2); 2]);
}

#[test]
fn an_image_that_a_pass_replaces_is_planned_again() {
    let formats = formats_after(|document| {
        *document = Document::default();
        add_textured_material(document, 100, Some(unplanned_tag(Codec::Png)));
    });
    assert_eq!(formats, [Some(ImageFormat::Ktx2)]);
}

#[test]
fn an_image_that_a_pass_has_finished_is_left_alone() {
    let formats = formats_after(|document| add_textured_material(document, 100, None));
    assert_eq!(formats, [Some(ImageFormat::Ktx2), Some(ImageFormat::Png)]);
}
