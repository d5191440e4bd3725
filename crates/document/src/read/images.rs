//! The bytes of images.

use std::io::Cursor;
use std::path::Path;

use super::buffers::Views;
use super::uri::{self, Resource};
use super::{Resolver, try_each};
use crate::schema::{self, Labelled};
use crate::{Arena, Error, Image, ImageData, Result, Warnings};

pub(super) fn load(
    images: Vec<schema::Image>,
    views: &Views,
    resolver: &dyn Resolver,
    warnings: &mut Warnings,
) -> Result<Arena<Image>> {
    let mut images =
        Arena(try_each(images, |index, image| load_one(image, views, resolver, &format!("/images/{index}")))?);
    for (id, image) in images.entries_mut() {
        if let ImageData::Remote(uri) = &image.data {
            warnings.add("remote-image", format_args!("{id}: {uri:?} is not fetched, and stays a link"));
        } else if image.bytes().is_some() && image.format().is_none() && convert_to_png(image).is_ok() {
            warnings.add("image-converted", format_args!("{id}: glTF does not allow its format, so it is now a PNG"));
        }
    }
    Ok(images)
}

fn load_one(mut json: schema::Image, views: &Views, resolver: &dyn Resolver, place: &str) -> Result<Image> {
    let (meta, mut mime_type, mut path) = (json.take_meta(), json.mime_type, None);
    let mut follow = |uri: &str| {
        let source = match uri::open(uri, resolver)? {
            Resource::Remote => return Ok(ImageData::Remote(uri.to_owned())),
            Resource::Inline { source, mime_type: claimed } => {
                mime_type.get_or_insert(claimed);
                source
            }
            Resource::File { source, path: found } => {
                path = Some(found);
                source
            }
        };
        let bytes = source.read().map_err(|error| error.to_string())?;
        if bytes.is_empty() { Err("it is empty".to_owned()) } else { Ok(ImageData::Bytes(bytes)) }
    };
    let data = match (json.buffer_view, json.uri) {
        (Some(view), _) => {
            let view = views.get(view, place)?;
            let bytes = Some(view.read(0, view.size(), place)?).filter(|bytes| !bytes.is_empty());
            ImageData::Bytes(bytes.ok_or_else(|| Error::at(place, "the image is empty"))?)
        }
        (None, Some(uri)) => follow(&uri).unwrap_or_else(|problem| ImageData::Unreadable { uri, problem }),
        (None, None) => return Err(Error::at(place, "has neither a uri nor a bufferView")),
    };
    let is_on_disk = path.is_some() && matches!(data, ImageData::Bytes(_));
    Ok(Image { data, path, is_on_disk, mime_type, view: json.buffer_view.map(|view| view.0 as u32), meta })
}

/// For the formats that modelling tools use and glTF does not allow.
pub(super) fn convert_to_png(image: &mut Image) -> image::ImageResult<()> {
    let Some(bytes) = image.bytes() else { return Ok(()) };
    let path = image.path.as_deref().map(Path::new);
    // A TGA has no signature.
    let format = image::guess_format(bytes).or_else(|_| image::ImageFormat::from_path(path.unwrap_or("".as_ref())))?;
    let mut png = Cursor::new(Vec::new());
    image::load_from_memory_with_format(bytes, format)?.write_to(&mut png, image::ImageFormat::Png)?;
    image.replace(png.get_ref()[..].into(), "png");
    Ok(())
}
