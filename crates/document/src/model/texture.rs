//! Textures, samplers and images.

use std::path::Path;

use imagesize::ImageType;

use crate::{Bytes, Id, JsonMap, Meta};

/// A texture pairs an image with a sampler.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Texture {
    pub source: Option<Id<Image>>,
    pub sampler: Option<Id<Sampler>>,
    /// The caller may tag a texture to keep it apart from otherwise equal ones. The tag is not written to files.
    pub tag: Option<u32>,
    pub meta: Meta,
}

/// A texture sampler is kept as JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// These are the sampler's JSON properties, except for those in `meta`.
    pub fields: JsonMap,
    pub meta: Meta,
}

impl Sampler {
    /// This filter takes the nearest texel.
    pub const NEAREST: u32 = 9728;
    /// This filter interpolates between texels.
    pub const LINEAR: u32 = 9729;
    /// This minification filter interpolates between texels and between mip levels.
    pub const LINEAR_MIPMAP_LINEAR: u32 = 9987;
    /// This wrap mode tiles the texture.
    pub const REPEAT: u32 = 10497;
    /// This wrap mode extends the edge texels.
    pub const CLAMP_TO_EDGE: u32 = 33071;
    /// This wrap mode tiles the texture and mirrors every other tile.
    pub const MIRRORED_REPEAT: u32 = 33648;

    /// Returns whether a minification filter reads mip levels.
    pub fn reads_mips(min_filter: u32) -> bool {
        !matches!(min_filter, Self::NEAREST | Self::LINEAR)
    }
}

/// An image holds an encoded file, or the URI of one that was not loaded.
#[derive(Clone, Debug)]
pub struct Image {
    pub data: ImageData,
    /// This is the percent-decoded path of an external image. A `.gltf` output writes the image under this name.
    pub path: Option<String>,
    /// If this is set, the file at `path` has exactly these bytes.
    pub is_on_disk: bool,
    /// This is the MIME type that the input states. It is used only for formats that [`Image::format`] does not know.
    pub mime_type: Option<String>,
    /// This is the index of the buffer view that held the image in the input.
    pub view: Option<u32>,
    pub meta: Meta,
}

/// The data of an image is either loaded, or left behind a URI.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ImageData {
    /// These bytes are the encoded file.
    Bytes(Bytes),
    /// This URI is never fetched, and is written unchanged.
    Remote(String),
    /// The image could not be read because of `problem`. Its URI is written unchanged.
    Unreadable { uri: String, problem: String },
}

/// An image format is a file format that glTF or a known extension allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageFormat {
    Png,
    Jpeg,
    Webp,
    Ktx2,
    Avif,
    Dds,
    /// The image is a KTX2 file with ASTC blocks instead of Basis Universal data.
    Astc,
}

impl ImageFormat {
    /// Returns the usual file extension, without the dot.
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

    /// Returns the MIME type that glTF uses for the format.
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
    /// Creates an image that has no external file.
    pub fn new(data: ImageData) -> Self {
        Self { data, path: None, is_on_disk: false, mime_type: None, view: None, meta: Meta::default() }
    }

    /// Replaces the bytes of the image, and changes the file extension of its path to match.
    pub fn replace(&mut self, bytes: Bytes, file_extension: &str) {
        self.path = self
            .path
            .as_ref()
            .map(|path| Path::new(path).with_extension(file_extension).to_string_lossy().into_owned());
        self.data = ImageData::Bytes(bytes);
        self.is_on_disk = false;
    }

    /// Drops the bytes and refers to their file by URI instead. Returns the path, or `None` if they are not on disk.
    pub fn reference_file(&mut self) -> Option<&str> {
        let path = self.path.as_deref().filter(|_| self.is_on_disk)?;
        self.mime_type = self.format().map(|format| format.mime_type().to_owned());
        self.data = ImageData::Remote(crate::uri::path_to_uri(path));
        Some(path)
    }

    /// Returns the encoded file, if it is loaded.
    pub fn bytes(&self) -> Option<&Bytes> {
        match &self.data {
            ImageData::Bytes(bytes) => Some(bytes),
            ImageData::Remote(_) | ImageData::Unreadable { .. } => None,
        }
    }

    /// Detects the format from the bytes, and ignores the stated MIME type.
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

    /// Returns the width and the height in pixels, from the header.
    pub fn size(&self) -> Option<[usize; 2]> {
        imagesize::blob_size(self.bytes()?).ok().map(|size| [size.width, size.height])
    }
}

fn has_astc_blocks(ktx2: &[u8]) -> bool {
    /// The range is from `VK_FORMAT_ASTC_4x4_UNORM_BLOCK` to `VK_FORMAT_ASTC_12x12_SRGB_BLOCK`.
    const ASTC_FORMATS: std::ops::RangeInclusive<u32> = 157..=184;
    const VK_FORMAT_OFFSET: usize = 12;
    let vk_format = ktx2.get(VK_FORMAT_OFFSET..).and_then(<[u8]>::first_chunk);
    vk_format.is_some_and(|&word| ASTC_FORMATS.contains(&u32::from_le_bytes(word)))
}
