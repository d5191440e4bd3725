//! Textures, samplers and images.

use imagesize::ImageType;

use crate::{Bytes, Id, JsonMap, Kind, Meta, extensions};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Texture {
    pub source: Option<Id<Image>>,
    pub sampler: Option<Id<Sampler>>,
    pub meta: Meta,
}

impl Texture {
    /// The plain source, then those that extensions name.
    pub fn images(&self) -> Vec<Id<Image>> {
        self.source.into_iter().chain(extensions::linked(&self.meta, Kind::Image).into_iter().map(Id::new)).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// The JSON properties, but for those in `meta`.
    pub fields: JsonMap,
    pub meta: Meta,
}

#[derive(Clone, Debug)]
pub struct Image {
    pub data: ImageData,
    /// The unescaped path of the image's own file, if it has one. A `.gltf` output writes it under this name.
    pub path: Option<String>,
    /// What the source claims. It is used only for formats that [`Image::format`] does not know.
    pub mime_type: Option<String>,
    /// The index of the buffer view that held it in the source.
    pub view: Option<u32>,
    pub meta: Meta,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ImageData {
    /// The encoded file.
    Bytes(Bytes),
    /// A URI that is written as it is and never read.
    Remote(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageFormat {
    Png,
    Jpeg,
    Webp,
    Ktx2,
    Avif,
    Dds,
}

impl ImageFormat {
    pub fn mime_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Webp => "image/webp",
            Self::Ktx2 => "image/ktx2",
            Self::Avif => "image/avif",
            Self::Dds => "image/vnd-ms.dds",
        }
    }
}

impl Image {
    /// An image that is stored inside the model.
    pub fn embedded(bytes: Bytes) -> Self {
        Self { data: ImageData::Bytes(bytes), path: None, mime_type: None, view: None, meta: Meta::default() }
    }

    pub fn bytes(&self) -> Option<&Bytes> {
        match &self.data {
            ImageData::Bytes(bytes) => Some(bytes),
            ImageData::Remote(_) => None,
        }
    }

    /// What the bytes are, whatever the source claims.
    pub fn format(&self) -> Option<ImageFormat> {
        match imagesize::image_type(self.bytes()?).ok()? {
            ImageType::Png => Some(ImageFormat::Png),
            ImageType::Jpeg => Some(ImageFormat::Jpeg),
            ImageType::Webp => Some(ImageFormat::Webp),
            ImageType::Ktx2 => Some(ImageFormat::Ktx2),
            ImageType::Heif(imagesize::Compression::Av1) => Some(ImageFormat::Avif),
            ImageType::Dds(_) => Some(ImageFormat::Dds),
            _ => None,
        }
    }

    /// Width and height, from the header.
    pub fn size(&self) -> Option<[usize; 2]> {
        imagesize::blob_size(self.bytes()?).ok().map(|size| [size.width, size.height])
    }
}
