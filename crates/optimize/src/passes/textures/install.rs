//! Assigning the encoded images to the tagged textures.

use foldhash::{HashMap, HashSet};
use gltfpack_document::{Document, Id, Image, ImageFormat, PerObject, Sampler, Texture};
use gltfpack_texture::{Codec, Header};

use super::job::EncodedImage;
use crate::Report;
use crate::analysis::{has_mips, min_filter};
use crate::passes::scene;

/// The images that a [`Plan`](super::Plan) produced.
#[derive(Default)]
pub(crate) struct Results {
    pub(super) images: Vec<EncodedImage>,
    /// For each tag, these are indices into `images`.
    pub(super) tags: Vec<Vec<usize>>,
}

impl Results {
    /// Gives each tagged texture its images. A new image replaces its source, unless something still links to the
    /// source.
    pub(super) fn install(&self, document: &mut Document, report: &mut Report) {
        if self.tags.is_empty() {
            return;
        }
        let mut assignments = Vec::new();
        let mut released = HashSet::default();
        for (id, texture) in document.textures.entries_mut() {
            let (Some(tag), old) = (texture.tag.take(), texture.images()) else { continue };
            // An image that missed its PSNR may have become a PNG or a JPEG, and then it replaces its own fallback.
            let indices = &self.tags[tag as usize];
            let last_plain = indices.iter().rposition(|&index| self.images[index].codec.is_plain());
            for &index in &indices[last_plain.unwrap_or(0)..] {
                let is_source = |&image: &Id<Image>| document.images[image].bytes() == Some(&self.images[index].source);
                assignments.push((
                    id,
                    index,
                    old.iter().copied().find(is_source).expect("passes merge only equal images"),
                ));
            }
            released.extend(old);
            texture.clear_images();
        }
        let mut in_use = document.unknown_image_links();
        document.visit_links(|_, link| in_use.extend(link.target().of::<Image>()));
        in_use.extend(
            assignments
                .iter()
                .filter(|(_, index, _)| self.images[*index].is_unchanged())
                .map(|assignment| assignment.2),
        );

        self.keep_without_mips(document, &assignments);
        let mut installed = HashMap::default();
        for (texture, index, source) in assignments {
            let encoded = &self.images[index];
            let image =
                *installed.entry((index, source)).or_insert_with(|| encoded.insert_into(document, source, &mut in_use));
            document.textures[texture].add_image(image, format_of(encoded.codec));
        }
        update_required_extensions(document);
        let keep = PerObject::new(document, |object| object.of().is_none_or(|image| !released.contains(&image)));
        scene::delete_unlinked(document, keep);
        for psnr_warning in self.images.iter().filter_map(|encoded| encoded.psnr_warning.as_ref()) {
            report.warnings.add("psnr-unreached", psnr_warning);
        }
    }

    /// Viewers generate no mip levels for a KTX2 that has none, but would for the image that replaces it.
    fn keep_without_mips(&self, document: &mut Document, assignments: &[(Id<Texture>, usize, Id<Image>)]) {
        let mut samplers = HashMap::default();
        for of_texture in assignments.chunk_by(|a, b| a.0 == b.0) {
            let texture = of_texture[0].0;
            let filter_to_keep = |&(_, index, _): &(_, usize, _)| {
                let EncodedImage { source, codec, .. } = &self.images[index];
                let filter = min_filter(document, &document.textures[texture], &Header::read(source).ok()?);
                (!codec.is_ktx2() && !Sampler::reads_mips(filter)).then_some(filter)
            };
            if let Some(filter) = of_texture.iter().try_fold(0, |_, assignment| filter_to_keep(assignment))
                && has_mips(document, &document.textures[texture])
            {
                let old = document.textures[texture].sampler;
                let without_mips = || {
                    let mut sampler = old.map(|id| document.samplers[id].clone()).unwrap_or_default();
                    sampler.fields.insert("minFilter".to_owned(), filter.into());
                    document.samplers.add(sampler)
                };
                document.textures[texture].sampler = Some(*samplers.entry(old).or_insert_with(without_mips));
            }
        }
    }
}

impl EncodedImage {
    fn is_unchanged(&self) -> bool {
        self.bytes.address() == self.source.address()
    }

    fn insert_into(&self, document: &mut Document, source: Id<Image>, in_use: &mut HashSet<Id<Image>>) -> Id<Image> {
        if self.is_unchanged() {
            return source;
        }
        let mut image = document.images[source].clone();
        image.replace(self.bytes.clone(), self.codec.file_extension());
        if !in_use.insert(source) {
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

/// Marks an image extension as required exactly if some texture uses it without a fallback.
fn update_required_extensions(document: &mut Document) {
    for name in [ImageFormat::Ktx2, ImageFormat::Webp].into_iter().filter_map(ImageFormat::extension) {
        let mut textures = document.textures.iter();
        if textures.any(|texture| texture.source.is_none() && texture.meta.extensions.contains_key(name)) {
            document.required.insert(name.to_owned());
        } else {
            document.required.remove(name);
        }
    }
}
