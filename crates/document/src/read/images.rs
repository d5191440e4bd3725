//! The bytes of images.

use std::io::Cursor;

use image::{ImageFormat, ImageReader, ImageResult};

use super::buffers::{View, Views};
use super::uri::{self, Resource};
use super::{Limits, Resolver, Source, limits, try_each};
use crate::schema::{self, HasMeta};
use crate::{Arena, Error, Id, Image, ImageData, Kind, Result, Warnings};

pub(super) fn load(
    images: Vec<schema::Image>,
    views: &Views,
    resolver: &dyn Resolver,
    warnings: &mut Warnings,
) -> Result<Arena<Image>> {
    let found = try_each(images, |index, mut image| Ok((find(&mut image, views, resolver, index)?, image)))?;
    let files = found
        .iter()
        .filter_map(|(found, _)| if let ImageLocation::File(source, _) = found { Some(source) } else { None });
    let claimed = limits::total(found.iter().map(|(found, _)| found.size()));
    views.limits.check_growth(Kind::Image.pointer(), claimed, views.stored + limits::stored_size(files))?;

    let mut images = Arena(try_each(found, |index, (found, json)| load_one(found, json, index))?);
    let is_unsupported = |image: &Image| image.bytes().is_some() && image.format().is_none();
    let mut pixel_budget = PixelBudget::new(views.limits);
    images
        .entries()
        .filter(|(_, image)| is_unsupported(image))
        .try_for_each(|(id, image)| pixel_budget.admit(image, &id.to_string()))?;
    for (id, image) in images.entries_mut() {
        if let ImageData::Remote(uri) = &image.data {
            warnings.add("remote-image", format_args!("{id}: {uri:?} is not fetched, so the output keeps its URI"));
        } else if is_unsupported(image) && convert_to_png(image).is_ok() {
            warnings.add("image-converted", format_args!("{id}: glTF does not allow its format, so it is now a PNG"));
        }
    }
    Ok(images)
}

/// This says where the bytes of an image are.
enum ImageLocation<'a> {
    View(&'a View),
    /// The path is `None` for a data URI.
    File(Source, Option<String>),
    NotLoaded(ImageData),
}

impl ImageLocation<'_> {
    fn size(&self) -> u64 {
        match self {
            Self::View(view) => view.size() as u64,
            Self::File(source, _) => source.size(),
            Self::NotLoaded(_) => 0,
        }
    }
}

fn find<'a>(
    json: &mut schema::Image,
    views: &'a Views,
    resolver: &dyn Resolver,
    index: usize,
) -> Result<ImageLocation<'a>> {
    let place = Id::<Image>::new(index);
    let uri = match (json.buffer_view, &json.uri) {
        (Some(view), _) => return views.get(view, place).map(ImageLocation::View),
        (None, Some(uri)) => uri,
        (None, None) => return Err(Error::at(place, "has neither a uri nor a bufferView")),
    };
    Ok(match uri::resolve(uri, resolver) {
        Ok(Resource::Remote(uri)) => ImageLocation::NotLoaded(ImageData::Remote(uri)),
        Ok(Resource::File { source, path }) => ImageLocation::File(source, Some(path)),
        Ok(Resource::Inline { source, mime_type }) => {
            json.mime_type.get_or_insert(mime_type);
            ImageLocation::File(source, None)
        }
        Err(error) if uri::is_refusal(&error) => return Err(error.with_place(place)),
        Err(error) => ImageLocation::NotLoaded(ImageData::Unreadable { uri: uri.clone(), problem: error.to_string() }),
    })
}

fn load_one(found: ImageLocation, mut json: schema::Image, index: usize) -> Result<Image> {
    let place = Id::<Image>::new(index).to_string();
    let meta = json.take_meta();
    let (data, path) = match found {
        ImageLocation::View(view) if view.size() == 0 => return Err(Error::at(place, "the image is empty")),
        ImageLocation::View(view) => (ImageData::Bytes(view.read(0, view.size(), &place)?), None),
        ImageLocation::File(source, path) => {
            let bytes = source.read_shared().map_err(|error| error.to_string());
            let bytes =
                bytes.and_then(|bytes| if bytes.is_empty() { Err("it is empty".to_owned()) } else { Ok(bytes) });
            let unreadable = |problem| ImageData::Unreadable { uri: json.uri.unwrap_or_default(), problem };
            (bytes.map_or_else(unreadable, ImageData::Bytes), path)
        }
        ImageLocation::NotLoaded(data) => (data, None),
    };
    let is_on_disk = path.is_some() && matches!(data, ImageData::Bytes(_));
    let view = json.buffer_view.map(|view| view.0 as u32);
    Ok(Image { data, path, is_on_disk, mime_type: json.mime_type, view, meta })
}

/// A pixel budget checks images against the [`Limits`] before they are decoded.
#[derive(Debug)]
pub struct PixelBudget {
    limits: Limits,
    /// This is the total size of the files so far.
    encoded: u64,
    /// This is the total size of their pixels.
    decoded: u64,
}

impl PixelBudget {
    /// Creates a budget to which no image has been charged.
    pub fn new(limits: Limits) -> Self {
        Self { limits, encoded: 0, decoded: 0 }
    }

    /// Charges an image to the budget by the size in its header, and fails at `place` if that exceeds a limit. An image
    /// without a readable header is accepted here, and fails in [`convert_to_png`].
    pub fn admit(&mut self, image: &Image, place: &str) -> Result<()> {
        let Ok((width, height)) = reader(image).and_then(ImageReader::into_dimensions) else { return Ok(()) };
        let max_side = self.limits.max_image_side;
        if width.max(height) > max_side {
            let problem = format!("is {width} by {height} pixels, and --max-image-side allows {max_side}");
            return Err(Error::limit(problem).with_place(place));
        }
        let texel_count = u64::from(width) * u64::from(height);
        self.encoded = self.encoded.saturating_add(image.bytes().map_or(0, |bytes| bytes.len() as u64));
        self.decoded = self.decoded.saturating_add(texel_count.saturating_mul(4));
        self.limits.check_growth(place, self.decoded, self.encoded)
    }
}

fn reader(image: &Image) -> ImageResult<ImageReader<Cursor<&[u8]>>> {
    let bytes = image.bytes().map_or(&[][..], |bytes| bytes);
    let path = image.path.as_deref().unwrap_or_default();
    // A TGA has no signature.
    let format = image::guess_format(bytes).or_else(|_| ImageFormat::from_path(path))?;
    Ok(ImageReader::with_format(Cursor::new(bytes), format))
}

/// Converts an image to PNG. Check its size with [`PixelBudget::admit`] first.
pub fn convert_to_png(image: &mut Image) -> ImageResult<()> {
    let mut reader = reader(image)?;
    let mut png = Cursor::new(Vec::new());
    // A frame of a GIF can claim to be larger than the image.
    let (width, height) = self::reader(image)?.into_dimensions()?;
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(16 * u64::from(width) * u64::from(height) + (1 << 20));
    reader.limits(limits);
    reader.decode()?.write_to(&mut png, ImageFormat::Png)?;
    image.replace(png.get_ref()[..].into(), "png");
    Ok(())
}
