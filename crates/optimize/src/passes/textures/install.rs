//! Giving the tagged textures their new images.

use foldhash::{HashMap, HashSet};
use gltfpack_document::{Document, Id, Image, ImageFormat, PerObject};
use gltfpack_texture::Codec;

use super::job::Made;
use crate::Report;
use crate::passes::scene;

/// What a [`Plan`](super::Plan) came to.
#[derive(Default)]
pub(crate) struct Results {
    pub(super) images: Vec<Made>,
    /// For each tag, indices into `images`.
    pub(super) tags: Vec<Vec<usize>>,
}

impl Results {
    /// A new image takes the place of its source unless something still links to that.
    pub(super) fn install(&self, document: &mut Document, report: &mut Report) {
        if self.tags.is_empty() {
            return;
        }
        let mut orders = Vec::new();
        let mut released = HashSet::default();
        for (id, texture) in document.textures.entries_mut() {
            let (Some(tag), old) = (texture.tag.take(), texture.images()) else { continue };
            // An image that fell short of its PSNR may be plain itself, and then takes the place of its fallback.
            let numbers = &self.tags[tag as usize];
            let last_plain = numbers.iter().rposition(|&number| self.images[number].codec.is_plain());
            for &number in &numbers[last_plain.unwrap_or(0)..] {
                let is_source =
                    |&image: &Id<Image>| document.images[image].bytes() == Some(&self.images[number].source);
                orders.push((id, number, old.iter().copied().find(is_source).expect("only equal images are merged")));
            }
            released.extend(old);
            texture.clear_images();
        }
        let mut taken = document.unknown_image_links();
        document.visit_links(|_, link| taken.extend(link.target().of::<Image>()));
        taken.extend(orders.iter().filter(|(_, number, _)| self.images[*number].is_unchanged()).map(|order| order.2));

        let mut places = HashMap::default();
        for (texture, number, source) in orders {
            let made = &self.images[number];
            let place = *places.entry((number, source)).or_insert_with(|| made.place(document, source, &mut taken));
            document.textures[texture].add_image(place, format_of(made.codec));
        }
        settle_required(document);
        let keep = PerObject::new(document, |object| object.of().is_none_or(|image| !released.contains(&image)));
        scene::delete_unlinked(document, keep);
        for shortfall in self.images.iter().filter_map(|made| made.shortfall.as_ref()) {
            report.warnings.add("psnr-unreached", shortfall);
        }
    }
}

impl Made {
    fn is_unchanged(&self) -> bool {
        self.bytes.address() == self.source.address()
    }

    fn place(&self, document: &mut Document, source: Id<Image>, taken: &mut HashSet<Id<Image>>) -> Id<Image> {
        if self.is_unchanged() {
            return source;
        }
        let mut image = document.images[source].clone();
        image.replace(self.bytes.clone(), self.codec.file_extension());
        if !taken.insert(source) {
            return document.images.add(Image { view: None, ..image });
        }
        document.images[source] = image;
        source
    }
}

fn format_of(codec: Codec) -> ImageFormat {
    match codec {
        Codec::Png => ImageFormat::Png,
        Codec::Jpeg => ImageFormat::Jpeg,
        _ if codec.is_ktx2() => ImageFormat::Ktx2,
        _ => ImageFormat::Webp,
    }
}

/// An extension is required exactly if some texture has it and no plain source.
fn settle_required(document: &mut Document) {
    for name in [ImageFormat::Ktx2, ImageFormat::Webp].into_iter().filter_map(ImageFormat::extension) {
        let mut textures = document.textures.iter();
        if textures.any(|texture| texture.source.is_none() && texture.meta.extensions.contains_key(name)) {
            document.required.insert(name.to_owned());
        } else {
            document.required.remove(name);
        }
    }
}
