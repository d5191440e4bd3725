//! Textures, samplers and images.

use std::path::Path;

use imagesize::ImageType;
use serde_json::json;

use crate::{Bytes, Id, JsonMap, Kind, Meta, extensions};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Texture {
    pub source: Option<Id<Image>>,
    pub sampler: Option<Id<Sampler>>,
    /// Not stored in files. A caller's mark for what is to become of the texture, which sets it apart from its equals.
    pub tag: Option<u32>,
    pub meta: Meta,
}

impl Texture {
    /// The plain source, then those that extensions name.
    pub fn images(&self) -> Vec<Id<Image>> {
        self.source.into_iter().chain(extensions::linked(&self.meta, Kind::Image).into_iter().map(Id::new)).collect()
    }

    /// Takes away all of [`Texture::images`].
    pub fn clear_images(&mut self) {
        self.source = None;
        self.meta.extensions.retain(|name, _| extensions::find(name).is_none_or(|row| row.image_format.is_none()));
    }

    /// Adds an image in the place that its format calls for.
    pub fn add_image(&mut self, image: Id<Image>, format: ImageFormat) {
        match format.extension() {
            Some(name) => _ = self.meta.extensions.entry(name).or_insert_with(|| json!({ "source": image.index() })),
            None => self.source = Some(image),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// The JSON properties, but for those in `meta`.
    pub fields: JsonMap,
    pub meta: Meta,
}

impl Sampler {
    pub const NEAREST: u32 = 9728;
    pub const LINEAR: u32 = 9729;
    pub const REPEAT: u32 = 10497;
    pub const CLAMP_TO_EDGE: u32 = 33071;
    pub const MIRRORED_REPEAT: u32 = 33648;
}

#[derive(Clone, Debug)]
pub struct Image {
    pub data: ImageData,
    /// The unescaped path of the image's own file, if it has one. A `.gltf` output writes it under this name.
    pub path: Option<String>,
    /// The file at `path` holds these very bytes.
    pub is_on_disk: bool,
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
    /// A URI that leads to no image, and why. It is written as it is.
    Unreadable { uri: String, problem: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageFormat {
    Png,
    Jpeg,
    Webp,
    Ktx2,
    Avif,
    Dds,
    /// A KTX2 file with ASTC blocks, and not with Basis Universal.
    Astc,
}

impl ImageFormat {
    /// The extension without which a texture cannot have such an image.
    pub fn extension(self) -> Option<&'static str> {
        extensions::TABLE.iter().find(|row| row.image_format == Some(self)).map(|row| row.name)
    }

    /// Of a file's name.
    pub fn file_extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::Webp => "webp",
            Self::Ktx2 | Self::Astc => "ktx2",
            Self::Avif => "avif",
            Self::Dds => "dds",
        }
    }

    pub fn mime_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Webp => "image/webp",
            Self::Ktx2 | Self::Astc => "image/ktx2",
            Self::Avif => "image/avif",
            Self::Dds => "image/vnd-ms.dds",
        }
    }
}

impl Image {
    /// An image without a file of its own.
    pub fn new(data: ImageData) -> Self {
        Self { data, path: None, is_on_disk: false, mime_type: None, view: None, meta: Meta::default() }
    }

    /// Gives the image other bytes, and its path the ending that goes with them.
    pub fn replace(&mut self, bytes: Bytes, ending: &str) {
        self.path =
            self.path.as_ref().map(|path| Path::new(path).with_extension(ending).to_string_lossy().into_owned());
        self.data = ImageData::Bytes(bytes);
        self.is_on_disk = false;
    }

    /// Drops the bytes and leaves a link to the file that holds them. Returns its path, if there is such a file.
    pub fn link_to_file(&mut self) -> Option<&str> {
        let path = self.path.as_deref().filter(|_| self.is_on_disk)?;
        self.mime_type = self.format().map(|format| format.mime_type().to_owned());
        self.data = ImageData::Remote(crate::uri::path_to_uri(path));
        Some(path)
    }

    pub fn bytes(&self) -> Option<&Bytes> {
        match &self.data {
            ImageData::Bytes(bytes) => Some(bytes),
            ImageData::Remote(_) | ImageData::Unreadable { .. } => None,
        }
    }

    /// What the bytes are, whatever the source claims.
    pub fn format(&self) -> Option<ImageFormat> {
        match imagesize::image_type(self.bytes()?).ok()? {
            ImageType::Png => Some(ImageFormat::Png),
            ImageType::Jpeg => Some(ImageFormat::Jpeg),
            ImageType::Webp => Some(ImageFormat::Webp),
            ImageType::Ktx2 if has_astc_blocks(self.bytes()?) => Some(ImageFormat::Astc),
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

fn has_astc_blocks(ktx2: &[u8]) -> bool {
    /// From `VK_FORMAT_ASTC_4x4_UNORM_BLOCK` to `VK_FORMAT_ASTC_12x12_SRGB_BLOCK`.
    const ASTC_FORMATS: std::ops::RangeInclusive<u32> = 157..=184;
    const VK_FORMAT_OFFSET: usize = 12;
    let vk_format = ktx2.get(VK_FORMAT_OFFSET..).and_then(<[u8]>::first_chunk);
    vk_format.is_some_and(|&word| ASTC_FORMATS.contains(&u32::from_le_bytes(word)))
}
