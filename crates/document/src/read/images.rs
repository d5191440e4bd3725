//! The bytes of images.

use super::buffers::Views;
use super::uri::{self, Resource};
use super::{Resolver, Source, try_each};
use crate::schema::{self, Labelled};
use crate::{Arena, Error, Image, ImageData, Result, Warnings};

pub(super) fn load(
    images: Vec<schema::Image>,
    views: &Views,
    resolver: &dyn Resolver,
    warnings: &mut Warnings,
) -> Result<Arena<Image>> {
    let images = Arena(try_each(images, |index, image| load_one(image, views, resolver, &format!("/images/{index}")))?);
    for (id, image) in images.entries() {
        if let ImageData::Remote(uri) = &image.data {
            warnings.add("remote-image", format_args!("{id}: {uri:?} is not fetched, and stays a link"));
        }
    }
    Ok(images)
}

fn load_one(mut json: schema::Image, views: &Views, resolver: &dyn Resolver, place: &str) -> Result<Image> {
    let read = |source: Source| source.read().map(ImageData::Bytes).map_err(|error| Error::at(place, error));
    let (meta, mut mime_type, mut path) = (json.take_meta(), json.mime_type, None);
    let data = match (json.buffer_view, json.uri) {
        (Some(view), _) => {
            let view = views.get(view, place)?;
            ImageData::Bytes(view.read(0, view.size(), place)?)
        }
        (None, Some(uri)) => match uri::open(&uri, resolver).map_err(|problem| Error::at(place, problem))? {
            Resource::Remote => ImageData::Remote(uri),
            Resource::Inline { source, mime_type: claimed } => {
                mime_type.get_or_insert(claimed);
                read(source)?
            }
            Resource::File { source, path: found } => {
                path = Some(found);
                read(source)?
            }
        },
        (None, None) => return Err(Error::at(place, "has neither a uri nor a bufferView")),
    };
    if matches!(&data, ImageData::Bytes(bytes) if bytes.is_empty()) {
        return Err(Error::at(place, "the image is empty"));
    }
    Ok(Image { data, path, mime_type, view: json.buffer_view.map(|view| view.0 as u32), meta })
}
